//! A tfsafe below `exec` tells the outer one what it learns.

mod inner_runs;
mod outer_run;

pub use inner_runs::InnerRuns;
pub use outer_run::{OuterRun, SharedSecrets};
