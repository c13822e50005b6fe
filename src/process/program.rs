//! Starting a program, and what is said when that fails.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

/// A program that isn't there, for which the exit code is 127.
#[derive(Clone, Debug)]
pub struct NotFound(pub String);

impl fmt::Display for NotFound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for NotFound {}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1) as u8
}

/// A program's name for a message, cut where it stops looking like a path: an assignment, a URL
/// or a whole command line given in its place may hold a secret.
pub fn shown_program(program: &OsStr) -> String {
    let program = program.to_string_lossy();
    match program.split_once(|c: char| !c.is_alphanumeric() && !"/._-+~".contains(c)) {
        Some((start, _)) => format!("{start}..."),
        None => program.into_owned(),
    }
}

pub fn start_error(command: &Command, error: std::io::Error) -> anyhow::Error {
    let program = shown_program(command.get_program());
    let message = format!("can't start {program}: {error}");
    match error.kind() {
        std::io::ErrorKind::NotFound => NotFound(message).into(),
        _ => anyhow::anyhow!(message),
    }
}

/// Becomes `command`. It returns only if that fails.
pub fn replace_with(mut command: Command) -> anyhow::Error {
    let error = command.exec();
    start_error(&command, error)
}
