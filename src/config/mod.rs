//! The configuration: its files, modules and expressions. Nothing here knows what a secret is.
//!
//! `hcl/` parses files into `tree.rs`, and `modules.rs` loads them. `evaluate/` gives all that a value
//! may be, and `exact/` the one value that it will be.

mod assignments;
mod evaluate;
mod exact;
mod hcl;
mod modules;
mod scalars;
mod tree;
mod variable;

pub use self::assignments::{Assignments, GivenValue};
pub use self::evaluate::{
    Certainty, Evaluated, Instance, Link, MadeBy, Marked, MarkedBy, Reference, RootInputs,
    SHARED_WEIGHT, Shape, Trace, Traced, Values, evaluate,
};
pub use self::exact::{Configuration, Exact, Planned, Type, UnknownCause, UnknownCauses};
pub use self::hcl::{VariablesFile, parse_body, parse_configuration, parse_value, parse_variables};
pub use self::modules::{
    Module, ModuleFile, ROOT, declares_anything, files_in, has_configuration, is_configuration,
    load_modules, load_test_modules, missing_call, modules_from_copies,
};
pub use self::tree::{Block, Body, Expr, into_value, is_constant, to_value};
pub use self::variable::Variable;
