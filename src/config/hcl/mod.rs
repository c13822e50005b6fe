//! Turns HCL and its JSON syntax into the tree of `tree.rs`.
//!
//! There are two readers. The parser accepts what Terraform accepts, in time and memory that grow in
//! step with the text; hcl-edit does neither. `salvage.rs` reads what is left, however broken.
//! A fault is reported as a line number alone, since the text there may be a secret.

mod blocks;
mod cursor;
mod expressions;
mod files;
mod json_syntax;
mod parser;
mod salvage;
mod templates;
#[cfg(test)]
mod tests;

pub use self::files::{VariablesFile, is_json, parse_configuration, parse_value, parse_variables};
pub use self::parser::{parse_body, parse_template};
