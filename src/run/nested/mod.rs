//! A tfsafe below `exec` tells the outer one what it learns.

mod inner_runs;
mod outer_run;
mod stand_ins;

pub use self::inner_runs::InnerRuns;
pub use self::outer_run::{Message, OuterRun};
pub use self::stand_ins::is_stand_in;
