//! Works out what an argument will be once a plan is applied, as far as that is certain.
//!
//! `evaluate` gives all that a value may be, so that nothing goes unmasked. This gives the one value that
//! it is, with Terraform's conversions, and leaves open whatever it is not sure of.

mod collections;
mod configuration;
mod decode;
mod encode;
mod expressions;
mod functions;
mod names;
mod operations;
mod types;
mod value;

pub use self::configuration::{Configuration, Planned};
pub use self::value::{Exact, Type, UnknownCause, UnknownCauses};
