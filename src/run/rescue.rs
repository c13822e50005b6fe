//! Saves the state that Terraform prints when it can write it nowhere else. Masking that copy
//! would destroy it.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::parse::{BOX_BOTTOM, Event, EventReader};
use crate::notice;
use crate::process::Filter;
use crate::syntax::parse_json;

/// How a state starts, without white space. OpenTofu prints it on one line, encrypted or not.
const STATE_STARTS: [&[u8]; 3] = [br#"{"version":4,"#, br#"{"serial":"#, br#"{"meta":"#];
const CONFIRMATION: &str = "Failed to persist state to backend";

#[derive(Default)]
pub struct PrintedState {
    /// The state that the event is a dump of.
    pub state: Option<Vec<u8>>,
    /// It could not be saved, so it must be shown as it is.
    pub is_only_copy: bool,
    /// An earlier dump that this event confirms, and that could not be saved.
    pub unsaved: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Rescue {
    /// An apply prints a state on lines of its own for no other reason. Another program's is saved
    /// only once Terraform's error confirms it.
    is_apply: bool,
    is_off: bool,
    /// A state here is a value that someone put in an output.
    is_in_outputs: bool,
    /// A state here may be a part of that warning.
    follows_warning: bool,
    unconfirmed: Option<Vec<u8>>,
}

#[derive(Deserialize)]
struct DumpEvent<'a> {
    #[serde(borrow)]
    state: &'a RawValue,
}

fn is_state(text: &[u8]) -> bool {
    let start: Vec<u8> = text
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .take(16)
        .collect();
    STATE_STARTS.iter().any(|wanted| start.starts_with(wanted)) && text.contains_str("\"lineage\"")
}

impl Rescue {
    pub fn new(is_apply: bool) -> Self {
        Self {
            is_apply,
            ..Self::default()
        }
    }

    pub fn never() -> Self {
        Self {
            is_off: true,
            ..Self::default()
        }
    }

    pub fn read(&mut self, event: &Event, bytes: &[u8]) -> PrintedState {
        let (state, is_sure) = match event {
            _ if self.is_off => return PrintedState::default(),
            Event::StateDump => {
                let text = bytes.to_str_lossy();
                (
                    parse_json::<DumpEvent>(&text)
                        .map_or(bytes.to_vec(), |dump| dump.state.get().into()),
                    self.is_apply,
                )
            }
            Event::Document if !self.is_in_outputs && is_state(bytes) => {
                (bytes.to_vec(), self.is_apply && !self.follows_warning)
            }
            Event::Diagnostic { is_error, summary } => {
                self.follows_warning = !is_error && !bytes.contains_str(BOX_BOTTOM);
                let confirmed = self
                    .unconfirmed
                    .take_if(|_| *is_error && summary.starts_with(CONFIRMATION));
                return PrintedState {
                    unsaved: confirmed.filter(|state| !save(state)),
                    ..PrintedState::default()
                };
            }
            Event::Outputs | Event::Read | Event::Change => {
                (self.is_in_outputs, self.follows_warning) = (*event == Event::Outputs, false);
                return PrintedState::default();
            }
            _ => return PrintedState::default(),
        };
        self.unconfirmed = (!is_sure).then(|| state.clone());
        PrintedState {
            is_only_copy: is_sure && !save(&state),
            state: Some(state).filter(|_| is_sure || *event == Event::StateDump),
            unsaved: None,
        }
    }
}

/// For output that no one will see, because tfsafe has died: it only looks for a dump.
pub fn salvager() -> Box<dyn Filter> {
    Box::new(Salvager(EventReader::default(), Rescue::new(false)))
}

struct Salvager(EventReader, Rescue);

impl Filter for Salvager {
    fn push(&mut self, bytes: &[u8], _: &mut Vec<u8>) {
        self.0
            .push(bytes, &mut |event, bytes| _ = self.1.read(&event, bytes));
    }

    fn finish(&mut self, _: &mut Vec<u8>) {
        self.0
            .finish(&mut |event, bytes| _ = self.1.read(&event, bytes));
    }
}

/// Writes `state` to a file that only the user can read, and says where, or why not.
fn save(state: &[u8]) -> bool {
    let write = |folder: PathBuf| -> io::Result<PathBuf> {
        let mut file = tempfile::Builder::new()
            .prefix("rescued-")
            .suffix(".tfstate")
            .tempfile_in(folder)?;
        file.write_all(state)?;
        file.as_file().sync_all()?;
        Ok(file.keep()?.1)
    };
    let folders = [Some(".".into()), Some(env::temp_dir()), dirs::home_dir()];
    let saved = folders
        .into_iter()
        .flatten()
        .find_map(|folder| write(folder).ok());
    notice::say(match &saved {
        Some(path) => format!(
            "the state could not be stored, and the copy below is masked; the real one is in {0}\n\
             store it with `state push {0}`, then delete that file",
            path.display()
        ),
        None => {
            "the state could not be stored, and no file can be written in the working, temporary \
                 or home folder; its only copy is printed UNMASKED"
                .to_owned()
        }
    });
    saved.is_some()
}
