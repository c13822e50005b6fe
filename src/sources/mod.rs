//! Where secrets come from, one file a source. A source reports what it sees; `policy` decides.

pub mod collector;
pub mod configuration;
pub mod environment;
pub mod flows;
pub mod marked;
pub mod mirrors;
pub mod mistyped;
pub mod open_leaves;
pub mod other_states;
pub mod project;
pub mod receivers;
pub mod recorded;
pub mod schema_marks;
pub mod supply;
#[cfg(test)]
mod tests;
pub mod variable_claims;
pub mod variables;
