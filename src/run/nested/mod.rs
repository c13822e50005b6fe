//! A tfsafe below `exec` tells the outer one what it learns.

mod inner_runs;
mod outer_run;
mod stand_ins;

pub use inner_runs::InnerRuns;
pub use outer_run::{Message, OuterRun};
pub use stand_ins::is_stand_in;
