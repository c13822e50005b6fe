//! Descriptors that pass from one process to the next: handing one on, and letting go of those that
//! were inherited.
//!
//! A pipe ends, and a lock is released, only when the last process has closed it. So a process of
//! ours that outlives the command must hold nothing of its caller's.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};

/// Scripts use the numbers below 10, and bash those from 10 and up to 63.
const OUT_OF_THE_WAY: RawFd = 100;

/// Has the process that `command` starts inherit `descriptor`, and gives its number there.
pub fn hand_on(command: &mut Command, descriptor: OwnedFd) -> RawFd {
    // A low `ulimit -n` leaves it where it is.
    let descriptor = fcntl_dupfd_cloexec(&descriptor, OUT_OF_THE_WAY).unwrap_or(descriptor);
    let number = descriptor.as_raw_fd();
    // SAFETY: `fcntl` is async-signal-safe, and the closure owns the descriptor.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(move || Ok(fcntl_setfd(&descriptor, FdFlags::empty())?));
    }
    number
}

/// Takes an inherited descriptor other than the standard streams, so that no child gets it.
#[allow(unsafe_code)]
pub fn take_inherited(number: RawFd) -> Option<OwnedFd> {
    // SAFETY: all that this program opens is closed on exec. So an open descriptor without that flag
    // has no owner here, and once it has the flag it can't be taken again.
    unsafe {
        let is_inherited = number > libc::STDERR_FILENO
            && libc::fcntl(number, libc::F_GETFD) == 0
            && libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) == 0;
        is_inherited.then(|| OwnedFd::from_raw_fd(number))
    }
}

/// Closes all that was inherited but the standard streams.
pub fn close_inherited() {
    let Ok(entries) = fs::read_dir("/dev/fd") else {
        return;
    };
    for entry in entries.flatten() {
        if let Ok(number) = entry.file_name().to_string_lossy().parse() {
            drop(take_inherited(number));
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum StandardStream {
    Input,
    Output,
    Error,
}

impl StandardStream {
    pub const ALL: [Self; 3] = [Self::Input, Self::Output, Self::Error];

    /// Closes it, and puts `/dev/null` in its place.
    pub fn let_go(self) -> io::Result<()> {
        let null = File::options().read(true).write(true).open("/dev/null")?;
        Ok(match self {
            Self::Input => rustix::stdio::dup2_stdin(null),
            Self::Output => rustix::stdio::dup2_stdout(null),
            Self::Error => rustix::stdio::dup2_stderr(null),
        }?)
    }
}
