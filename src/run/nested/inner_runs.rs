//! Learns from each tfsafe below `exec`, through a socket in a folder that only this user can enter.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use tempfile::TempDir;

use super::outer_run::{SOCKET_VARIABLE, SharedSecrets};
use crate::limits::STATE_BYTES;
use crate::notice;
use crate::process::private::{private_folder, private_folder_in};
use crate::syntax::json;

/// A socket's path may have about a hundred bytes.
const SHORT_FOLDER: &str = "/tmp";

pub struct InnerRuns(TempDir);

impl InnerRuns {
    /// Tells `command` where the socket is. Without one, the program is still run.
    pub fn open(
        command: &mut Command,
        learn: impl Fn(SharedSecrets) -> Result<()> + Send + Sync + 'static,
    ) -> Option<Self> {
        let listen =
            |folder: TempDir| Ok((UnixListener::bind(folder.path().join("socket"))?, folder));
        let opened = private_folder()
            .and_then(listen)
            .or_else(|_| private_folder_in(SHORT_FOLDER.as_ref()).and_then(listen));
        let warn = |error: &io::Error| {
            notice::warn(format_args!(
                "can't open a socket: {error}; what a tfsafe inside the program learns stays with that one"
            ))
        };
        let (listener, folder) = opened.inspect_err(warn).ok()?;
        command.env(SOCKET_VARIABLE, folder.path().join("socket"));
        let learn = Arc::new(learn);
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let learn = Arc::clone(&learn);
                // The sender warns if it gets no answer.
                thread::spawn(move || receive(&socket, &*learn));
            }
        });
        Some(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }
}

fn receive(mut socket: &UnixStream, learn: &dyn Fn(SharedSecrets) -> Result<()>) -> Result<()> {
    let mut line = String::new();
    io::BufRead::read_line(&mut BufReader::new(socket.take(STATE_BYTES)), &mut line)?;
    learn(json::parse(&line)?)?;
    Ok(socket.write_all(&[1])?)
}
