//! Files that are pipes, such as `-var-file=<(sops -d …)`.
//!
//! Reading one uses it up, so its content is served again under the same name, from memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use super::pump::write_all;
use crate::files;

const FIFO_POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Default)]
pub struct PipedFiles(Vec<(PathBuf, Arc<[u8]>)>);

/// Named pipes are served for as long as this lives.
pub struct AttachedFiles {
    _alive: Arc<()>,
}

/// The descriptor that a path such as `/dev/fd/63` stands for.
fn descriptor_of(path: &Path) -> Option<RawFd> {
    let number = path
        .strip_prefix("/dev/fd")
        .or_else(|_| path.strip_prefix("/proc/self/fd"));
    number.map_or((path == Path::new("/dev/stdin")).then_some(0), |number| {
        number.to_str()?.parse().ok()
    })
}

impl PipedFiles {
    /// Reads a file, and remembers it if it can't be read twice.
    pub fn read(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let bytes = files::read_named(path, limit)?;
        // On macOS, `/dev/fd/N` shares its position even in a regular file.
        if files::is_pipe(path) || descriptor_of(path).is_some() {
            self.0.push((path.to_owned(), bytes.as_slice().into()));
        }
        Ok(bytes)
    }

    pub fn attach(&self, command: &mut Command) -> io::Result<AttachedFiles> {
        let alive = Arc::new(());
        for (path, content) in self.0.clone() {
            let Some(descriptor) = descriptor_of(&path) else {
                let alive = Arc::downgrade(&alive);
                thread::spawn(move || serve_fifo(&path, &content, &alive));
                continue;
            };
            let (reader, mut writer) = io::pipe()?;
            thread::spawn(move || writer.write_all(&content));
            // SAFETY: `dup2` is async-signal-safe, and the closure owns the descriptor it copies.
            #[allow(unsafe_code)]
            unsafe {
                command.pre_exec(move || match libc::dup2(reader.as_raw_fd(), descriptor) {
                    -1 => Err(io::Error::last_os_error()),
                    _ => Ok(()),
                });
            }
        }
        Ok(AttachedFiles { _alive: alive })
    }
}

/// A blocking `open` would outlive a child that never reads the file, and serve the next twice.
fn serve_fifo(path: &Path, content: &[u8], alive: &Weak<()>) -> io::Result<()> {
    while alive.strong_count() > 0 {
        match File::options()
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
        {
            Ok(fifo) => return write_all(std::os::fd::AsFd::as_fd(&fifo), content),
            Err(_) => thread::sleep(FIFO_POLL),
        }
    }
    Ok(())
}
