//! Keeps text back until the secrets that it may show are known.
//!
//! `classifier` says what a piece of text could show, `step` decides what becomes of it, and `queue`
//! carries that out. `late_secrets` makes the reads that they wait for.

mod background;
mod classifier;
mod late_secrets;
mod queue;
mod step;
#[cfg(test)]
mod tests;

pub use self::late_secrets::{LateSecrets, PlanSource, SecretSource};
pub use self::queue::Queue;
