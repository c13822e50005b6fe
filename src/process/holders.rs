//! Finds the programs that hold some of our pipes, and so descend from our child.

use std::fs;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::files::FileIdentity;

/// The processes that have one of some files open. Without Linux's `/proc`, none is found.
#[derive(Debug)]
pub struct Holders {
    files: Vec<FileIdentity>,
}

impl Holders {
    pub fn of<'a>(descriptors: impl Iterator<Item = BorrowedFd<'a>>) -> io::Result<Self> {
        let files = descriptors
            .map(FileIdentity::of_descriptor)
            .collect::<io::Result<_>>()?;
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
            FileIdentity::of_path(&descriptor.path()).is_ok_and(|file| self.files.contains(&file))
        })
    }
}

/// A process may end, or be another user's, so what can't be read is left out.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
