//! What is known of providers, names, values and commands. Teaching tfsafe one more is one row.
//!
//! A row has a text that it matches and one that it does not, and `tests.rs` runs them all. In those,
//! `{a36}` is 36 random letters and digits, and `«…»` is what must be masked.

pub mod commands;
pub mod names;
pub mod providers;
#[cfg(test)]
mod tests;
pub mod tokens;
pub mod values;
pub mod words;

/// A text that a row matches, and one that it does not.
pub type Examples = [&'static str; 2];
