//! Works out every block of every module instance, without running anything.
//!
//! Each leaf of a value has a trace, which leads back to the texts, resources and marks that it
//! came from. Values share their parts, so handing on a large map or picking from it copies nothing.
//! What only a run can tell is unknown, and keeps its trace.

mod blocks;
mod calls;
mod collections;
mod data;
mod expressions;
mod left_out;
mod loops;
mod names;
#[cfg(test)]
mod tests;
mod traces;
mod values;

pub use self::blocks::{Evaluated, Instance, evaluate};
pub use self::expressions::{Marked, MarkedBy, RootInputs};
pub use self::traces::{Link, Reference, Trace};
pub use self::values::{Certainty, MadeBy, SHARED_WEIGHT, Shape, Traced, Values};
