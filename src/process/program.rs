//! Starting a program, and what is said when that fails.

use std::ffi::OsStr;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::{env, fmt, io};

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

pub fn start_error(command: &Command, error: io::Error) -> anyhow::Error {
    let program = shown_program(command.get_program());
    let message = format!("can't start {program}: {error}");
    match error.kind() {
        io::ErrorKind::NotFound => NotFound(message).into(),
        _ => anyhow::anyhow!(message),
    }
}

/// Becomes `command`. It returns only if that fails.
pub fn replace_with(mut command: Command) -> anyhow::Error {
    let error = command.exec();
    start_error(&command, error)
}

/// A command that starts tfsafe again.
pub fn this_program() -> io::Result<Command> {
    let path = env::current_exe()?;
    // Once an upgrade has replaced the program, Linux gives the name of a file that is gone.
    if path.exists() {
        Ok(Command::new(path))
    } else {
        Ok(Command::new("/proc/self/exe"))
    }
}
