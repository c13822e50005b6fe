//! The configuration: its files, modules and expressions. Nothing here knows what a secret is.

pub mod assignments;
pub mod evaluate;
pub mod exact;
pub mod hcl;
pub mod modules;
mod scalars;
pub mod tree;
pub mod variable;
