//! A stand-in is a link to tfsafe that `exec` puts on its program's PATH under an engine's name.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::terraform::{Engine, invoked_as_engine};

pub const SOCKET_NAME: &str = "socket";
/// Beside the socket.
const LINKS_FOLDER: &str = "tfsafe-stand-ins";

/// Only for the engines that are installed, since programs choose by what they find.
pub fn put_on_path(folder: &Path, command: &mut Command) -> io::Result<()> {
    let (links, mut names) = (folder.join(LINKS_FOLDER), Engine::installed().peekable());
    let Some(path) = env::var_os("PATH").filter(|_| names.peek().is_some()) else {
        return Ok(());
    };
    let tfsafe = fs::canonicalize(env::current_exe()?)?;
    fs::create_dir(&links)?;
    names.try_for_each(|name| symlink(&tfsafe, links.join(name)))?;
    let folders = [links].into_iter().chain(env::split_paths(&path));
    command.env("PATH", env::join_paths(folders).map_err(io::Error::other)?);
    Ok(())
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
