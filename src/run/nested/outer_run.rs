//! Tells the tfsafe whose `exec` we run under what we have learnt.

use std::env;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Mutex, Once};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::locking::lock;
use crate::notice;
use crate::redact::masker::Masker;
use crate::store::ledger::Generation;
use crate::store::secret::{MirrorRule, Secret, Target, Targets};

/// The path of that tfsafe's socket.
pub const SOCKET_VARIABLE: &str = "TFSAFE_INTERNAL_SOCKET";
const ANSWER_TIME: Duration = Duration::from_secs(60);

/// With its texts.
type ToldSecret = (Secret, Targets);

/// It is sent as one line of JSON, and answered with one byte once it is in the outer store.
#[derive(Default, Serialize, Deserialize)]
pub struct SharedSecrets {
    pub secrets: Vec<ToldSecret>,
    pub mirrors: Vec<MirrorRule>,
}

pub struct OuterRun {
    socket: PathBuf,
    /// How much has been told. `None` after a failure.
    told: Mutex<Option<Generation>>,
    /// The outer tfsafe waits to hear from the first run, even if that has no secrets.
    first_word: Once,
}

impl OuterRun {
    pub fn inherited() -> Option<Self> {
        let socket = env::var_os(SOCKET_VARIABLE)
            .filter(|path| !path.is_empty())?
            .into();
        Some(Self {
            socket,
            told: Mutex::new(Some(Generation::default())),
            first_word: Once::new(),
        })
    }

    /// Returns once the outer tfsafe masks all that `masker` does.
    pub fn tell(&self, masker: &Masker) {
        let mut told = lock(&self.told);
        let Some(since) = *told else { return };
        let (shared, generation) = masker.inspect(|store| {
            let of_secret = |targets: &[Target]| {
                let secret = &store.secrets()[targets[0].secret];
                let texts = targets
                    .iter()
                    .map(|target| (target.text.expose().clone(), target.reach.clone()));
                (secret.clone(), texts.collect())
            };
            let secrets = store.targets()[since.targets..]
                .chunk_by(|a, b| a.secret == b.secret)
                .map(of_secret);
            (
                SharedSecrets {
                    secrets: secrets.collect(),
                    mirrors: store.mirrors()[since.mirrors..].to_vec(),
                },
                store.generation(),
            )
        });
        *told = Some(generation);
        let mut has_news = generation != since;
        self.first_word.call_once(|| has_news = true);
        if has_news && let Err(error) = self.send(&shared) {
            *told = None;
            notice::warn(format_args!(
                "can't reach the tfsafe that this one runs under: {error}; other units may show this one's secrets"
            ));
        }
    }

    fn send(&self, shared: &SharedSecrets) -> io::Result<()> {
        let mut socket = UnixStream::connect(&self.socket)?;
        socket.set_read_timeout(Some(ANSWER_TIME))?;
        socket.write_all(&[serde_json::to_vec(shared)?, b"\n".to_vec()].concat())?;
        socket.read_exact(&mut [0])
    }
}
