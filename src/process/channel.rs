//! The way from one of the child's output streams to the same stream of ours.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;

use anyhow::{Context, Result};
use filedescriptor::FileDescriptor;
use portable_pty::PtySize;
use rustix::termios::{self, OptionalActions, OutputModes};

use crate::files::FileIdentity;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// Also stderr, where the two share a channel.
    Stdout,
    Stderr,
    Log,
}

impl Output {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Log => "the log file",
        }
    }
}

#[derive(Debug)]
pub struct Channel {
    pub inlet: Inlet,
    pub outlet: Outlet,
}

/// The child's end of a channel. While we hold it, the channel has no end of file.
#[derive(Debug)]
pub struct Inlet {
    pub output: Output,
    pub writer: OwnedFd,
    /// Our terminal, if the channel is a PTY that keeps its size.
    terminal: Option<OwnedFd>,
}

/// Our end of a channel, and where its text goes.
#[derive(Debug)]
pub struct Outlet {
    pub output: Output,
    pub reader: OwnedFd,
    pub destination: OwnedFd,
}

pub fn is_same_file(a: impl AsFd, b: impl AsFd) -> bool {
    let identity = |descriptor| FileIdentity::of_descriptor(descriptor).ok();
    identity(a.as_fd()).is_some_and(|a| Some(a) == identity(b.as_fd()))
}

impl Channel {
    /// A PTY if `destination` is a terminal, else a pipe.
    pub fn to(output: Output, destination: impl AsFd) -> Result<Self> {
        let destination = destination.as_fd();
        if destination.is_terminal() {
            let (reader, writer) = open_pty()?;
            let mut channel = Self::new(output, reader, writer, destination)?;
            channel.inlet.terminal = Some(destination.try_clone_to_owned()?);
            return Ok(channel);
        }
        let (reader, writer) = io::pipe()?;
        Ok(Self::new(
            output,
            reader.into(),
            writer.into(),
            destination,
        )?)
    }

    /// From a named pipe that is open at both ends.
    pub fn for_log(pipe: &File, destination: &File) -> io::Result<Self> {
        let end = || pipe.try_clone().map(OwnedFd::from);
        Self::new(Output::Log, end()?, end()?, destination.as_fd())
    }

    fn new(
        output: Output,
        reader: OwnedFd,
        writer: OwnedFd,
        destination: BorrowedFd,
    ) -> io::Result<Self> {
        Ok(Self {
            inlet: Inlet {
                output,
                writer,
                terminal: None,
            },
            outlet: Outlet {
                output,
                reader,
                destination: destination.try_clone_to_owned()?,
            },
        })
    }
}

/// The end to read from, and the end to write to.
fn open_pty() -> Result<(OwnedFd, OwnedFd)> {
    let pair = portable_pty::native_pty_system().openpty(PtySize::default())?;
    let master = &pair.master;
    let name = master.tty_name().context("the PTY has no name")?;
    // It must not become anyone's controlling terminal: prompts and job control stay on ours.
    let writer = File::options()
        .read(true)
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(name)?;
    let mut modes = termios::tcgetattr(&writer)?;
    // Our terminal turns `\n` into `\r\n`; once is enough.
    modes.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&writer, OptionalActions::Now, &modes)?;
    let reader = FileDescriptor::dup(&master.as_raw_fd().context("the PTY has no descriptor")?)?;
    Ok((reader.as_fd().try_clone_to_owned()?, writer.into()))
}

impl Inlet {
    /// Copies our terminal's size. If that has gone, there is no size to keep up.
    pub fn keep_size(&self) {
        // crossterm would ask `/dev/tty`, which need not be this stream.
        if let Some(terminal) = &self.terminal
            && let Ok(size) = termios::tcgetwinsize(terminal)
        {
            let _ = termios::tcsetwinsize(&self.writer, size);
        }
    }
}

impl Outlet {
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            output: self.output,
            reader: self.reader.try_clone()?,
            destination: self.destination.try_clone()?,
        })
    }
}
