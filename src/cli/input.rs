//! The files that `mask` and `scan` are given.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::terraform::PromptAccess;

pub const STDIN: &str = "-";

/// Nothing would be found in a compressed text, and it could still be unpacked.
pub const COMPRESSED: &str = "it is compressed; unpack it first";

pub fn open(path: &Path) -> io::Result<File> {
    match path == Path::new(STDIN) {
        true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        false => File::open(path),
    }
}

pub fn is_compressed(start: &[u8]) -> bool {
    use infer::archive::{is_bz2, is_gz, is_xz, is_zip, is_zst};
    [is_bz2, is_gz, is_xz, is_zip, is_zst]
        .iter()
        .any(|is_format| is_format(start))
}

/// Without reading on. A pipe can't be told.
pub fn is_compressed_file(file: &File) -> bool {
    let mut start = [0; 64];
    file.read_at(&mut start, 0)
        .is_ok_and(|length| is_compressed(&start[..length]))
}

/// A credential helper must not read the text.
pub fn prompt_access(paths: &[PathBuf]) -> PromptAccess {
    match paths
        .iter()
        .any(|path| path == STDIN || path == "/dev/stdin")
    {
        true => PromptAccess::TerminalDevice,
        false => PromptAccess::Stdin,
    }
}
