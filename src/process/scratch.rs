//! A private folder that is removed however tfsafe ends, and whose files are kept in memory.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempDir;

use super::private::{file_in_memory, private_folder};
use super::sentinel::{SENTINEL_NAME, Sentinel};

pub struct ScratchFolder {
    folder: TempDir,
    files: Vec<File>,
    _cleaner: Sentinel,
}

impl ScratchFolder {
    pub fn create() -> io::Result<Self> {
        let folder = private_folder()?;
        Ok(Self {
            _cleaner: Sentinel::start(SENTINEL_NAME, &[], &[folder.path()])?,
            folder,
            files: Vec::new(),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// What a program later writes to this file stays in memory too.
    pub fn add_file(&mut self, name: &str, text: &str) -> io::Result<()> {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let mut file = file_in_memory(&path)?;
        file.write_all(text.as_bytes())?;
        self.files.push(file);
        Ok(())
    }
}
