//! tfsafe runs Terraform or OpenTofu with secrets masked in its output.

mod byte_search;
mod cli;
mod config;
mod files;
mod hidden;
mod inventory;
mod limits;
mod locking;
mod notice;
mod parallel;
mod policy;
mod process;
mod redact;
mod review;
mod run;
mod sources;
mod syntax;
mod terraform;
mod value;
mod walk;

use std::process::ExitCode;

use crate::cli::{FAILURE, run_command_line};
use crate::process::survive_file_size_limit;

fn main() -> ExitCode {
    notice::keep_panics_quiet();
    survive_file_size_limit();
    let code = std::panic::catch_unwind(|| run_command_line(std::env::args_os().skip(1).collect()));
    code.unwrap_or(FAILURE).into()
}
