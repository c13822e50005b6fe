//! The evaluator: what an expression gives, and what went into it. Masking reads the traces, and `diff`
//! reads the values.
//!
//! A value is known, or it is unknown, and either way it has a trace. Take this, before any plan:
//!
//! ```hcl
//! variable "login" { sensitive = true }       # "app:tulip"
//! locals { word = split(":", var.login)[1] }
//! resource "acme_job" "a" {
//!   line = data.acme_flag.b.is_on ? "join ${local.word} as ${acme_user.c.id}" : "idle"
//!   note = false ? local.word : "none"
//! }
//! ```
//!
//! 1. Nothing is evaluated until something asks. `line` asks for `local.word`, which asks for `var.login`.
//!    Each name is evaluated once in each instance of its module.
//! 2. `split` has known arguments, so it gives just what Terraform gives. `local.word` is `"tulip"`, and its
//!    trace leads back to the mark on `var.login`.
//! 3. `acme_user.c.id` is unknown, so the template is `"join tulip as "` and a hole. With a plan, the
//!    attribute is read from that.
//! 4. The condition is unknown too. `line` is then one unknown value with the traces of both branches. It
//!    keeps them as its outline, in which masking looks for secrets. Nothing makes an outline with more
//!    alternatives than its inputs have together, so they do not multiply.
//! 5. `note` is `"none"`. Its trace says that `local.word` is omitted: no secret is there now, but one may
//!    be in the state.
//!
//! An error, a function whose result is not certain, and work past the budget all give an unknown value
//! with the traces of its inputs. Evaluation itself never fails.
//!
//! `value/` has the values and traces, and `functions/` the functions. `evaluator.rs` has the state, to
//! which the other files add their methods, starting from `expressions.rs`. There are two ways in:
//! `instances.rs` goes through the blocks for masking, and `predictor.rs` gives `diff` one argument at a time.

mod bodies;
mod calls;
mod conditions;
mod definitions;
mod errors;
mod evaluator;
mod expressions;
mod functions;
mod inputs;
mod instances;
mod loops;
mod names;
mod predictor;
mod repetition;
mod results;
mod scope;
mod template_calls;
#[cfg(test)]
mod tests;
mod value;
mod variables;

pub use self::evaluator::{Marked, MarkedBy};
pub use self::functions::ReadFile;
pub use self::inputs::{Inputs, Planned, Templates};
pub use self::instances::{Evaluated, Extent, Instance, evaluate};
pub use self::predictor::Predictor;
pub use self::scope::Location;
pub use self::value::{
    Input, JsonSource, Link, MadeBy, Member, Number, Omissions, Recipe, Reference, SHARED_WEIGHT,
    Shape, Trace, TraceSet, Traced, Traces, Type, UnknownCause, UnknownCauses, Values,
};
