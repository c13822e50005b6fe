//! Keeps text back until the secrets that it may show are known.

mod late_secrets;
mod suspects;

pub use late_secrets::{Content, LateSecrets, PlanSource, Release, SecretSource};
