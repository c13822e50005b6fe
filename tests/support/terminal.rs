//! A script on a terminal of its own, as a user would run it.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::Sandbox;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    chunks: Receiver<Vec<u8>>,
    screen: Vec<u8>,
    /// How much of the screen `expect` has passed.
    seen: usize,
}

fn size(cols: u16) -> PtySize {
    PtySize {
        cols,
        ..PtySize::default()
    }
}

impl Sandbox {
    pub fn on_terminal(&self, script: &str) -> Terminal {
        let pair = native_pty_system().openpty(size(100)).unwrap();
        let mut command = CommandBuilder::new("bash");
        command.args(["-c", script]);
        command.cwd(&self.work);
        command.env_clear();
        self.env
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, chunks) = channel();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Terminal {
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            chunks,
            screen: Vec::new(),
            seen: 0,
        }
    }
}

impl Terminal {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.screen).replace("\r\n", "\n")
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        loop {
            if let Some(at) = memchr::memmem::find(&self.screen[self.seen..], text.as_bytes()) {
                self.seen += at + text.len();
                return self;
            }
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.screen.extend(chunk),
                Err(_) => panic!("no {text:?} in:\n{}", self.text()),
            }
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn echoes(&self) -> bool {
        let modes = self.master.get_termios().unwrap();
        modes.local_flags.bits() & libc::ECHO != 0
    }

    pub fn resize(&mut self, cols: u16) -> &mut Self {
        self.master.resize(size(cols)).unwrap();
        self
    }

    /// The exit code, and all that was shown.
    #[track_caller]
    pub fn finish(&mut self) -> (i32, String) {
        loop {
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.screen.extend(chunk),
                Err(RecvTimeoutError::Timeout) => panic!("no end to:\n{}", self.text()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        (self.child.wait().unwrap().exit_code() as i32, self.text())
    }
}
