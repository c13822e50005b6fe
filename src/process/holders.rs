//! Finds the programs that hold some of our pipes, and so descend from our child.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
struct FileIdentity {
    device: u64,
    inode: u64,
}

/// The processes that have one of some files open. Without Linux's `/proc`, none is found.
#[derive(Debug)]
pub struct Holders {
    files: Vec<FileIdentity>,
}

impl From<Metadata> for FileIdentity {
    fn from(file: Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
        }
    }
}

impl Holders {
    pub fn of<'a>(descriptors: impl Iterator<Item = BorrowedFd<'a>>) -> io::Result<Self> {
        let mut files = Vec::new();
        for descriptor in descriptors {
            let file = File::from(descriptor.try_clone_to_owned()?);
            files.push(file.metadata()?.into());
        }
        Ok(Self { files })
    }

    /// Whether one of them runs a program, other than tfsafe, whose file `is_wanted`.
    pub fn any_runs(&self, is_wanted: fn(&Path) -> bool) -> bool {
        let own = fs::read_link("/proc/self/exe").ok();
        entries("/proc".as_ref()).any(|process| {
            let program = fs::read_link(process.path().join("exe")).ok();
            program != own
                && program.is_some_and(|program| is_wanted(&program))
                && self.includes(&process.path())
        })
    }

    fn includes(&self, process: &Path) -> bool {
        entries(&process.join("fd")).any(|descriptor| {
            fs::metadata(descriptor.path()).is_ok_and(|file| self.files.contains(&file.into()))
        })
    }
}

/// A process may end, or be another user's, so what can't be read is left out.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
