//! The way from one of the child's output streams to the same stream of ours.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;

use anyhow::{Context, Result};
use filedescriptor::FileDescriptor;
use portable_pty::{MasterPty, PtySize};
use rustix::termios::{self, OptionalActions, OutputModes};

pub struct Channel {
    /// What the child writes to. We keep it open, since no end of file is waited for.
    pub writer: OwnedFd,
    pub reader: OwnedFd,
    pub destination: OwnedFd,
    pty: Option<Box<dyn MasterPty + Send>>,
}

/// crossterm would ask `/dev/tty`, which need not be this stream.
fn size_of_terminal(terminal: BorrowedFd) -> io::Result<PtySize> {
    let size = termios::tcgetwinsize(terminal)?;
    Ok(PtySize {
        rows: size.ws_row,
        cols: size.ws_col,
        pixel_width: size.ws_xpixel,
        pixel_height: size.ws_ypixel,
    })
}

pub fn is_same_file(a: impl AsFd, b: impl AsFd) -> bool {
    let identity = |fd| rustix::fs::fstat(fd).map(|file| (file.st_dev, file.st_ino));
    identity(a.as_fd()).is_ok_and(|a| Ok(a) == identity(b.as_fd()))
}

impl Channel {
    /// A PTY if `destination` is a terminal, else a pipe.
    pub fn to(destination: impl AsFd) -> Result<Self> {
        let destination = destination.as_fd().try_clone_to_owned()?;
        if !destination.is_terminal() {
            let (reader, writer) = io::pipe()?;
            return Ok(Self {
                writer: writer.into(),
                reader: reader.into(),
                destination,
                pty: None,
            });
        }
        let pair =
            portable_pty::native_pty_system().openpty(size_of_terminal(destination.as_fd())?)?;
        let name = pair.master.tty_name().context("the PTY has no name")?;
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
        let master = FileDescriptor::dup(
            &pair
                .master
                .as_raw_fd()
                .context("the PTY has no descriptor")?,
        )?;
        let reader = master.as_fd().try_clone_to_owned()?;
        Ok(Self {
            writer: writer.into(),
            reader,
            destination,
            pty: Some(pair.master),
        })
    }

    /// From a named pipe that is open at both ends.
    pub fn through(pipe: &File, destination: &File) -> io::Result<Self> {
        Ok(Self {
            writer: pipe.try_clone()?.into(),
            reader: pipe.try_clone()?.into(),
            destination: destination.try_clone()?.into(),
            pty: None,
        })
    }

    /// Copies our terminal's size. If that has gone, there is no size to keep up.
    pub fn keep_size(&self) {
        if let (Some(pty), Ok(size)) = (&self.pty, size_of_terminal(self.destination.as_fd())) {
            let _ = pty.resize(size);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// Also stderr, where ours are the same file: two channels would lose the order of lines.
    Stdout,
    Stderr,
    Log,
}
