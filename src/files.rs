//! Reading files up to a limit, and telling files apart.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

use crate::limits;

/// A file that tfsafe has come upon by itself. A named pipe is an error: nobody may ever write to it.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    if is_pipe(path) {
        return Err(io::Error::other("it is a named pipe"));
    }
    read_named(path, limit)
}

/// A file that the user has named, which may be a pipe such as `<(sops -d …)`.
pub fn read_named(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_from(file, size, limit)
}

pub fn is_pipe(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.file_type().is_fifo())
}

/// Whether there is a regular file at `path`, or a link to one. The error is for not being able to tell.
pub fn is_regular(path: &Path) -> io::Result<bool> {
    match fs::metadata(path) {
        Ok(file) => Ok(file.is_file()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(error),
        // It is missing, or a link that leads nowhere.
        Err(_) => Ok(false),
    }
}

/// All of `source`, which claims to hold `size` bytes.
pub fn read_from(source: impl Read, size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let check = |size| {
        limits::check_size(size, limit)
            .map_err(|past| io::Error::new(ErrorKind::FileTooLarge, past))
    };
    check(size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1)?;
    source.take(limit + 1).read_to_end(&mut bytes)?;
    check(bytes.len() as u64).map(|()| bytes)
}

/// The last bytes of a file.
pub fn read_end<const LENGTH: usize>(path: &Path) -> io::Result<[u8; LENGTH]> {
    let (mut file, mut end) = (File::open(path)?, [0; LENGTH]);
    file.seek(SeekFrom::End(-(LENGTH as i64)))?;
    file.read_exact(&mut end).map(|()| end)
}

/// The text of a file that a person wrote, in the encoding that its byte order mark names.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn read_text(path: &Path) -> io::Result<String> {
    read(path, limits::FILE_BYTES).map(|bytes| decode(&bytes))
}

pub fn read_named_text(path: &Path) -> io::Result<String> {
    read_named(path, limits::FILE_BYTES).map(|bytes| decode(&bytes))
}

/// The top of the nearest git repository that the real `folder` is in.
pub fn top_of_repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|one| one.join(".git").exists())
}

/// A path as the user would type it.
pub fn shown(path: &Path) -> String {
    match path.strip_prefix(".").unwrap_or(path).display().to_string() {
        here if here.is_empty() => ".".to_owned(),
        shown => shown,
    }
}

/// What tells one file from another, whatever path or descriptor leads to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileIdentity {
    device: u64,
    inode: u64,
}

impl FileIdentity {
    pub fn of_path(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(Self::of)
    }

    pub fn of_descriptor(descriptor: BorrowedFd) -> io::Result<Self> {
        let file = File::from(descriptor.try_clone_to_owned()?);
        file.metadata().map(Self::of)
    }

    fn of(file: Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
        }
    }
}

/// What tells one version of a file from the next.
pub type Stamp = (SystemTime, u64);

pub fn stamp(path: &Path) -> Option<Stamp> {
    let file = fs::metadata(path).ok()?;
    Some((file.modified().ok()?, file.len()))
}
