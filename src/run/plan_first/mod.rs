//! Runs in which tfsafe has the plan saved, to learn what its data sources read.

mod apply;
mod approval;
mod private_plan;

pub use apply::{applies_to, apply};
pub use private_plan::plan;
