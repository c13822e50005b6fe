//! Terraform's functions and operators.
//!
//! Each is written once, for known arguments, and gives what Terraform gives or a `Stop`. It need not
//! care for traces: its row in `table.rs` says how the result comes from the arguments. To add one,
//! write it in the file of its kind, add its row, and give it a pattern in `tests/grammar.rs`.

mod call;
mod encodings;
mod files;
mod format;
mod hashes;
mod lists;
mod maps;
mod networks;
mod numbers;
mod patterns;
mod sets;
mod table;
mod texts;
mod times;
mod yaml;
mod yaml_layout;

pub use self::call::{Call, ReadFile, Resources};
pub use self::table::{Flow, Function, find};
#[cfg(test)]
pub use self::table::{IN_THE_EVALUATOR, LEFT_UNKNOWN, names};
