//! Tells the tfsafe whose `exec` we run under what we have learnt.

use std::env;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Mutex, Once};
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

/// It is sent as one line of JSON. The answer comes once `secrets` are in the outer inventory.
#[derive(Default, Serialize, Deserialize)]
pub struct Message {
    pub secrets: SharedSecrets,
    pub is_first: bool,
    /// Unless this is set, the answer holds no secret.
    pub asks_for_secrets: bool,
}

pub struct OuterRun {
    socket: PathBuf,
    /// `None` after a failure.
    told: Mutex<Option<SharingProgress>>,
    /// The outer tfsafe waits to hear from the first run, even if that has no secrets.
    first_word: Once,
}

impl OuterRun {
    pub fn inherited() -> Option<Self> {
        let named = || env::var_os(SOCKET_VARIABLE).filter(|path| !path.is_empty());
        Some(Self {
            socket: stand_ins::own_socket().or_else(|| named().map(PathBuf::from))?,
            told: Mutex::new(Some(SharingProgress::default())),
            first_word: Once::new(),
        })
    }

    /// Returns once the outer tfsafe masks all that `masker` does.
    pub fn tell(&self, masker: &Masker) {
        let mut guard = lock(&self.told);
        let Some(told) = &mut *guard else { return };
        let before = *told;
        let mut message = Message {
            is_first: false,
            secrets: masker.inspect(|inventory| inventory.share(told)),
            asks_for_secrets: false,
        };
        self.first_word.call_once(|| message.is_first = true);
        if (message.is_first || *told != before)
            && let Err(error) = self.send(&message)
        {
            *guard = None;
            notice::warn(format_args!(
                "can't reach the outer tfsafe: {error}; it may show this run's secrets"
            ));
        }
    }

    pub fn is_listening(&self) -> bool {
        lock(&self.told).is_some()
    }

    /// All that the outer tfsafe knows. If it can't be reached, `tell` has said so.
    pub fn secrets(&self) -> SharedSecrets {
        let message = Message {
            asks_for_secrets: true,
            ..Message::default()
        };
        self.send(&message).unwrap_or_default()
    }

    fn send(&self, message: &Message) -> Result<SharedSecrets> {
        let (mut socket, mut answer) = (UnixStream::connect(&self.socket)?, String::new());
        socket.set_read_timeout(Some(ANSWER_TIME))?;
        socket.write_all(&[serde_json::to_vec(message)?, b"\n".to_vec()].concat())?;
        socket.read_to_string(&mut answer)?;
        ensure!(!answer.is_empty(), "it gave no answer");
        parse_json(&answer)
    }
}
