//! What `audit`, `diff` and `--explain` tell. Nothing here gives a secret or its length away.

pub mod blind_spots;
pub mod changes;
pub mod explain;
pub mod exposures;
pub mod paths;
