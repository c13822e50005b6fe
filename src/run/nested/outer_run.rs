//! Shares secrets with the tfsafe whose `exec` we run under.

use std::env;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::stand_ins;
use crate::inventory::{SharedSecrets, SharingProgress};
use crate::locking::lock;
use crate::notice;
use crate::redact::Masker;
use crate::syntax::parse_json;

/// The path of that tfsafe's socket.
pub const SOCKET_VARIABLE: &str = "TFSAFE_INTERNAL_SOCKET";
const ANSWER_TIME: Duration = Duration::from_secs(60);
/// Of `--explain`. Each run below an `exec` has its own range, so that a number means one thing in the log.
const NUMBERS_PER_RUN: usize = 1000;

/// It is sent as one line of JSON. The answer comes once the message has been dealt with.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// A run is about to start.
    Start {
        /// The real path of its stack, if the run reads that state.
        stack: Option<OsString>,
        secrets: SharedSecrets,
    },
    More(SharedSecrets),
}

/// The outer tfsafe's reply. It is empty, except after `Message::Start`.
#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    /// All that the outer tfsafe knows.
    pub secrets: SharedSecrets,
    /// From 1.
    pub run_number: usize,
}

pub struct OuterRun {
    socket: PathBuf,
    /// `None` after a failure.
    told: Mutex<Option<SharingProgress>>,
}

impl OuterRun {
    pub fn inherited() -> Option<Self> {
        let named = || env::var_os(SOCKET_VARIABLE).filter(|path| !path.is_empty());
        Some(Self {
            socket: stand_ins::own_socket().or_else(|| named().map(PathBuf::from))?,
            told: Mutex::new(Some(SharingProgress::default())),
        })
    }

    /// Tells the outer tfsafe all that `masker` knows, and has `masker` borrow each of the outer
    /// secrets that `is_wanted`. The error is for secrets that are too many to hold.
    pub fn start(
        &self,
        masker: &Masker,
        stack: Option<PathBuf>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let mut guard = lock(&self.told);
        let Some(told) = &mut *guard else {
            return Ok(());
        };
        let message = Message::Start {
            stack: stack.map(OsString::from),
            secrets: masker.inspect(|inventory| inventory.share(told)),
        };
        let Some(mut answer) = self.send(&message) else {
            *guard = None;
            return Ok(());
        };
        if let Some(legend) = &masker.redactor().options.legend {
            legend.skip_numbers(answer.run_number * NUMBERS_PER_RUN);
        }
        answer.secrets.retain(|_, _, text, _| is_wanted(text));
        masker.change(|inventory| inventory.borrow(answer.secrets, told))
    }

    /// Returns once the outer tfsafe masks all that `masker` does, or has failed to answer.
    pub fn tell(&self, masker: &Masker) {
        let mut guard = lock(&self.told);
        let Some(told) = &mut *guard else { return };
        let before = *told;
        let secrets = masker.inspect(|inventory| inventory.share(told));
        if *told != before && self.send(&Message::More(secrets)).is_none() {
            *guard = None;
        }
    }

    /// Whether every message so far has been answered.
    pub fn is_listening(&self) -> bool {
        lock(&self.told).is_some()
    }

    fn send(&self, message: &Message) -> Option<Answer> {
        let exchange = || -> Result<Answer> {
            let mut socket = UnixStream::connect(&self.socket)?;
            socket.set_read_timeout(Some(ANSWER_TIME))?;
            socket.write_all(&[serde_json::to_vec(message)?, b"\n".to_vec()].concat())?;
            let mut answer = String::new();
            socket.read_to_string(&mut answer)?;
            ensure!(!answer.is_empty(), "it gave no answer");
            parse_json(&answer)
        };
        exchange()
            .inspect_err(|error| {
                notice::warn(format_args!(
                    "can't reach the outer tfsafe: {error}; it may show this run's secrets"
                ))
            })
            .ok()
    }
}
