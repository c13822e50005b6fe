//! Spawning, terminals and signals. Nothing here knows of Terraform, or what a secret is.

pub mod capture;
pub mod channel;
pub mod feeds;
pub mod log_file;
pub mod private;
pub mod program;
pub mod pump;
pub mod scratch;
pub mod sentinel;
pub mod session;
pub mod signals;
pub mod supervisor;
pub mod terminal;
