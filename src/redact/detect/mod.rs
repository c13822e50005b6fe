//! The detectors of what a key, a position or a shape gives away.

pub mod command_line;
pub mod mirrors;
pub mod packed;
pub mod pairs;
pub mod patterns;
pub mod positions;
pub mod private_keys;
pub mod shapes;
pub mod suspected;
pub mod values;
