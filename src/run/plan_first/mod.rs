//! Runs in which tfsafe has the plan saved, to learn what its data sources read.

mod apply;
mod approval;
mod private_plan;

pub use self::apply::{applies_to, apply};
pub use self::private_plan::plan;
