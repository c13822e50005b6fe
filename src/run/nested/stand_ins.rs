//! A stand-in is a link to tfsafe that `exec` puts on its program's PATH under an engine's name.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use crate::terraform::{Engine, invoked_as_engine};

pub const SOCKET_NAME: &str = "socket";
/// Beside the socket.
const LINKS_FOLDER: &str = "tfsafe-stand-ins";

#[derive(Debug)]
pub struct StandIns {
    names: Vec<&'static str>,
    tfsafe: PathBuf,
}

impl StandIns {
    /// An engine that is not installed gets no stand-in, since programs choose one by what is on PATH.
    pub fn for_installed_engines() -> io::Result<Self> {
        Ok(Self {
            names: Engine::installed().collect(),
            tfsafe: fs::canonicalize(env::current_exe()?)?,
        })
    }

    /// Adds those that `folder` lacks.
    pub fn add_to(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder.join(LINKS_FOLDER))?;
        self.missing_in(folder)
            .try_for_each(|link| symlink(&self.tfsafe, link))
    }

    pub fn are_in(&self, folder: &Path) -> bool {
        self.missing_in(folder).next().is_none()
    }

    pub fn put_on_path(&self, folder: &Path, command: &mut Command) -> io::Result<()> {
        if let Some(path) = env::var_os("PATH")
            && !self.names.is_empty()
        {
            let folders = iter::once(folder.join(LINKS_FOLDER)).chain(env::split_paths(&path));
            command.env("PATH", env::join_paths(folders).map_err(io::Error::other)?);
        }
        Ok(())
    }

    fn missing_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let links = folder.join(LINKS_FOLDER);
        let paths = self.names.iter().map(move |name| links.join(name));
        paths.filter(|link| !link.is_symlink())
    }
}

/// If this tfsafe is a stand-in, the socket of its `exec`. It goes by the link, since some programs
/// pass on no variable but PATH.
pub fn own_socket() -> Option<PathBuf> {
    invoked_as_engine()?;
    let link = which::which(env::args_os().next()?).ok()?;
    let links = link
        .parent()
        .filter(|links| links.ends_with(LINKS_FOLDER))?;
    Some(links.with_file_name(SOCKET_NAME))
}

pub fn is_stand_in() -> bool {
    own_socket().is_some()
}
