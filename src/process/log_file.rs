//! A third output of a child: a file that it finds in an environment variable.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::channel::Channel;
use super::private::{in_private_folder, named_pipe};

const PIPE_NAME: &str = "log";

/// The child is given a named pipe in the file's stead, so its own text never touches a disk.
pub struct LogFile {
    variable: &'static str,
    folder: TempDir,
    pipe: File,
    file: File,
}

impl LogFile {
    pub fn new(variable: &'static str, file: File) -> io::Result<Self> {
        let (folder, pipe) = in_private_folder(|folder| named_pipe(&folder.join(PIPE_NAME)))?;
        Ok(Self {
            variable,
            folder,
            pipe,
            file,
        })
    }

    pub fn channel(&self) -> io::Result<Channel> {
        Channel::for_log(&self.pipe, &self.file)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn hand_to(&self, command: &mut Command) {
        command.env(self.variable, self.folder().join(PIPE_NAME));
    }
}
