//! Learns from each tfsafe below `exec`, through a socket in a folder that only this user can enter.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use anyhow::Result;
use tempfile::TempDir;

use super::outer_run::{Message, SOCKET_VARIABLE};
use super::stand_ins::{self, SOCKET_NAME};
use crate::inventory::SharedSecrets;
use crate::limits::STATE_BYTES;
use crate::notice;
use crate::process::{hangup_flag, in_private_folder};
use crate::syntax::parse_json;

pub struct InnerRuns(TempDir);

impl InnerRuns {
    /// Tells `command` where the socket and the stand-ins are. Without them, the program is still run.
    pub fn open(
        command: &mut Command,
        answer: impl Fn(Message) -> SharedSecrets + Send + Sync + 'static,
    ) -> Option<Self> {
        let opened = in_private_folder(|folder| {
            let listener = UnixListener::bind(folder.join(SOCKET_NAME))?;
            stand_ins::put_on_path(folder, command).map(|()| listener)
        });
        let warn = |error: &io::Error| {
            notice::warn(format_args!(
                "can't open a socket: {error}; if the program starts Terraform, its secrets may show"
            ))
        };
        let (folder, listener) = opened.inspect_err(warn).ok()?;
        command.env(SOCKET_VARIABLE, folder.path().join(SOCKET_NAME));
        // The program ignores SIGHUP, for the sake of its engines' states, but is to start no more of them.
        let has_hung_up = hangup_flag();
        let answer = Arc::new(move |message: Message| {
            let is_too_late = message.is_first && has_hung_up.load(Ordering::SeqCst);
            (!is_too_late).then(|| answer(message))
        });
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let answer = Arc::clone(&answer);
                // The sender warns if it gets no answer.
                thread::spawn(move || receive(&socket, &*answer));
            }
        });
        Some(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }
}

fn receive(
    mut socket: &UnixStream,
    answer: &dyn Fn(Message) -> Option<SharedSecrets>,
) -> Result<()> {
    let mut line = String::new();
    io::BufRead::read_line(&mut BufReader::new(socket.take(STATE_BYTES)), &mut line)?;
    if let Some(secrets) = answer(parse_json(&line)?) {
        socket.write_all(&serde_json::to_vec(&secrets)?)?;
    }
    Ok(())
}
