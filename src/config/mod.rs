//! The configuration: its files, modules and expressions. Nothing here knows what a secret is.
//!
//! `hcl/` parses files into `tree.rs`, `modules.rs` loads them, and `evaluate/` gives their values.

mod assignments;
mod evaluate;
mod hcl;
mod modules;
mod parsed_files;
mod tree;
mod variable;

pub use self::assignments::{Assignments, GivenValue};
pub use self::evaluate::{
    Evaluated, Extent, Input, Inputs, Instance, JsonSource, Link, Location, MadeBy, Marked,
    MarkedBy, Member, Number, Omissions, Planned, Predictor, ReadFile, Recipe, Reference,
    SHARED_WEIGHT, Shape, Templates, Trace, TraceSet, Traced, Traces, Type, UnknownCause,
    UnknownCauses, Values, evaluate,
};
pub use self::hcl::{VariablesFile, parse_body, parse_configuration, parse_value, parse_variables};
pub use self::modules::{
    Module, ModuleFile, ROOT, declares_anything, files_in, has_configuration, is_configuration,
    load_modules, load_test_modules, missing_call, modules_from_copies,
};
pub use self::tree::{Block, Body, Expr, into_value, is_constant, to_value};
pub use self::variable::Variable;
