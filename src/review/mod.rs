//! What `audit`, `diff` and `--explain` tell. Nothing here gives a secret or its length away.

pub mod audit;
pub mod diff;
pub mod explain;
mod markdown;
pub mod paths;
