//! A temporary folder that no other user can enter, and files and pipes in it that stay off the disk.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{self, Path};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{env, mem, thread};

use filedescriptor::POLLIN;
use rustix::process::geteuid;
use tempfile::TempDir;

use super::pump::ready;
use crate::locking::lock;

pub const FOLDER_PREFIX: &str = "tfsafe-";
/// A folder in memory, which Linux has.
const SHARED_MEMORY: &str = "/dev/shm";
const POLL: Duration = Duration::from_millis(50);

pub fn private_folder() -> io::Result<TempDir> {
    private_folder_in(&path::absolute(env::temp_dir())?)
}

/// A private folder in which `set_up` has worked. The usual place may be missing, or too long for a socket's path.
pub fn in_private_folder<T>(
    mut set_up: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(TempDir, T)> {
    let mut try_in = |folder: TempDir| set_up(folder.path()).map(|made| (folder, made));
    private_folder()
        .and_then(&mut try_in)
        .or_else(|_| private_folder_in(Path::new("/tmp")).and_then(try_in))
}

/// As `in_private_folder`, but if possible not in the temporary folder, which a script may empty.
pub fn in_lasting_folder<T>(
    mut set_up: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(TempDir, T)> {
    if let Ok(folder) = private_folder_in(Path::new(SHARED_MEMORY))
        && let Ok(made) = set_up(folder.path())
    {
        return Ok((folder, made));
    }
    in_private_folder(set_up)
}

fn private_folder_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(FOLDER_PREFIX)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
}

/// Makes a private folder again, if it has been deleted. It fails if another user has taken its name.
pub fn restore_private_folder(path: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o700).create(path) {
        Err(_) if fs::symlink_metadata(path)?.uid() == geteuid().as_raw() => Ok(()),
        created => created,
    }
}

pub fn private_file(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

/// A file that is gone when the result is, even if tfsafe is killed. Without Linux's `/proc`, it is
/// only a private one.
pub fn file_in_memory(path: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(file) = link_to_memory(path) {
        return Ok(file);
    }
    private_file(path)
}

#[cfg(target_os = "linux")]
fn link_to_memory(path: &Path) -> io::Result<File> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{MemfdFlags, memfd_create};

    let file = File::from(memfd_create("tfsafe", MemfdFlags::CLOEXEC)?);
    file.set_permissions(Permissions::from_mode(0o600))?;
    // In a container, `/proc` may know this process by another number than it does itself.
    let target = fs::canonicalize("/proc/self")?.join(format!("fd/{}", file.as_raw_fd()));
    File::open(&target)?;
    std::os::unix::fs::symlink(target, path)?;
    Ok(file)
}

/// Keeps in memory what is written to a named pipe, so that it never touches a disk.
#[derive(Clone)]
pub struct MemoryPipe(Arc<PipeContent>);

struct PipeContent {
    pipe: File,
    limit: usize,
    bytes: Mutex<Vec<u8>>,
}

/// A new named pipe.
pub fn named_pipe(path: &Path) -> io::Result<File> {
    make_fifo(path).and_then(|()| open(path))
}

/// Open for writing too, so that neither side ever waits for the other to open it.
fn open(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
}

impl MemoryPipe {
    /// What comes after `limit` bytes is dropped.
    pub fn create(path: &Path, limit: usize) -> io::Result<Self> {
        Self::draining(named_pipe(path)?, limit)
    }

    fn draining(pipe: File, limit: usize) -> io::Result<Self> {
        let shared = Arc::new(PipeContent {
            pipe,
            limit,
            bytes: Mutex::default(),
        });
        let weak = Arc::downgrade(&shared);
        thread::Builder::new().spawn(move || {
            while let Some(shared) = weak.upgrade() {
                ready([shared.pipe.as_fd()], POLLIN, Some(POLL));
                drop(shared.drain());
            }
        })?;
        Ok(Self(shared))
    }

    /// All that has been written since the last call.
    pub fn take(&self) -> Vec<u8> {
        mem::take(&mut self.0.drain())
    }

    /// Looks at what `take` would give.
    pub fn peek<T>(&self, look: impl FnOnce(&[u8]) -> T) -> T {
        look(&self.0.drain())
    }

    /// Keeps the writers of the named pipes in `folder` from waiting, for as long as the result lives.
    pub fn discard_all_in(folder: &Path) -> Vec<Self> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let pipes = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_fifo()));
        pipes
            .filter_map(|pipe| Self::draining(open(&pipe.path()).ok()?, 0).ok())
            .collect()
    }
}

impl PipeContent {
    fn drain(&self) -> MutexGuard<'_, Vec<u8>> {
        let mut bytes = lock(&self.bytes);
        // It ends with `WouldBlock`.
        let _ = (&self.pipe).read_to_end(&mut bytes);
        bytes.truncate(self.limit);
        bytes
    }
}

/// rustix has no such call on macOS.
#[allow(unsafe_code)]
fn make_fifo(path: &Path) -> io::Result<()> {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path is a valid C string for the length of the call.
    match unsafe { libc::mkfifo(path.as_ptr(), 0o600) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
