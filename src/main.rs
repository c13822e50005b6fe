//! tfsafe runs Terraform or OpenTofu with secrets masked in its output.

mod cli;
mod config;
mod files;
mod hidden;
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
mod store;
mod syntax;
mod terraform;
mod value;
mod walk;

use std::process::ExitCode;

fn main() -> ExitCode {
    notice::keep_panics_quiet();
    process::signals::survive_file_size_limit();
    let code =
        std::panic::catch_unwind(|| cli::dispatch::run(std::env::args_os().skip(1).collect()));
    code.unwrap_or(cli::output::FAILURE).into()
}
