//! The socket on which `exec` hears from each tfsafe below it, in a folder that only this user can enter.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use super::outer_run::{Answer, Message, SOCKET_VARIABLE};
use super::stand_ins::{SOCKET_NAME, StandIns};
use crate::limits::STATE_BYTES;
use crate::locking::lock;
use crate::process::{in_lasting_folder, restore_private_folder};
use crate::syntax::parse_json;

/// How often the folder is looked at. Without it, PATH leads to the real Terraform.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// `None` turns the sender away.
type Responder = dyn Fn(Message) -> Option<Answer> + Send + Sync;

pub struct Listener {
    contents: Arc<Mutex<Contents>>,
    /// The thread that checks the folder. It ends when the sender is dropped.
    watcher: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    folder: TempDir,
}

/// What the folder must hold.
struct Contents {
    folder: PathBuf,
    stand_ins: StandIns,
    respond: Arc<Responder>,
    on_loss: Box<dyn Fn() + Send>,
}

impl Listener {
    /// Tells `command` where the socket and the stand-ins are. If they are deleted, they are put back, and
    /// `on_loss` is called.
    pub fn open(
        command: &mut Command,
        respond: impl Fn(Message) -> Option<Answer> + Send + Sync + 'static,
        on_loss: impl Fn() + Send + 'static,
    ) -> io::Result<Self> {
        let mut contents = Contents {
            folder: PathBuf::new(),
            stand_ins: StandIns::for_installed_engines()?,
            respond: Arc::new(respond),
            on_loss: Box::new(on_loss),
        };
        let (folder, ()) = in_lasting_folder(|folder| {
            contents.folder = folder.to_owned();
            contents.add_missing()
        })?;
        contents.stand_ins.put_on_path(folder.path(), command)?;
        command.env(SOCKET_VARIABLE, contents.socket());

        let contents = Arc::new(Mutex::new(contents));
        let watched = Arc::clone(&contents);
        let (running, stopped) = mpsc::channel();
        let watcher = thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                lock(&watched).check();
            }
        })?;
        Ok(Self {
            contents,
            watcher: Some((running, watcher)),
            folder,
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Looks at the folder now.
    pub fn check(&self) {
        lock(&self.contents).check();
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((running, watcher)) = self.watcher.take() {
            drop(running);
            let _ = watcher.join();
        }
    }
}

impl Contents {
    fn socket(&self) -> PathBuf {
        self.folder.join(SOCKET_NAME)
    }

    fn check(&self) {
        if !self.socket().exists() || !self.stand_ins.are_in(&self.folder) {
            (self.on_loss)();
            // If this fails, the next check tries again.
            let _ = restore_private_folder(&self.folder).and_then(|()| self.add_missing());
        }
    }

    fn add_missing(&self) -> io::Result<()> {
        if !self.socket().exists() {
            let listener = UnixListener::bind(self.socket())?;
            let respond = Arc::clone(&self.respond);
            thread::Builder::new().spawn(move || serve(&listener, &respond))?;
        }
        self.stand_ins.add_to(&self.folder)
    }
}

fn serve(listener: &UnixListener, respond: &Arc<Responder>) {
    for socket in listener.incoming().flatten() {
        let respond = Arc::clone(respond);
        // The sender deals with getting no answer.
        let _ = thread::Builder::new().spawn(move || receive(&socket, &*respond));
    }
}

fn receive(mut socket: &UnixStream, respond: &Responder) -> Result<()> {
    let mut line = String::new();
    BufReader::new(socket.take(STATE_BYTES)).read_line(&mut line)?;
    if let Some(answer) = respond(parse_json(&line)?) {
        socket.write_all(&serde_json::to_vec(&answer)?)?;
    }
    Ok(())
}
