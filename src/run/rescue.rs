//! Saves the state that Terraform prints when it can write it nowhere else. Masking that copy
//! would destroy it.
//!
//! A state may be printed for other reasons, as by a backend's debug log. So a printed state, a *dump*,
//! is only kept in mind until Terraform says that it is the last copy.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::parse::{BOX_BOTTOM, Event, EventReader};
use crate::notice;
use crate::process::Filter;
use crate::syntax::parse_json;

/// How a state starts, without white space. OpenTofu prints it on one line, encrypted or not.
const STATE_STARTS: [&[u8]; 3] = [br#"{"version":4,"#, br#"{"serial":"#, br#"{"meta":"#];
/// Terraform's error when `errored.tfstate` can't be written, so that it prints the state.
const NO_LOCAL_FILE: &str = "Failed to create local state file";
/// Its error when the backend refuses the state. It comes even if `errored.tfstate` is written.
const NOT_PERSISTED: &str = "Failed to persist state to backend";
/// By this a tfsafe further out knows that the dump which it has seen is masked, and saved already.
const SAVED: &str = "the state could not be stored, and its printed copy is masked";
const NOT_SAVED: &str = "the state could not be stored, and no file can be written in the working, \
    temporary or home folder; its only copy is printed UNMASKED";

/// A state in the output.
pub struct Dump {
    pub state: Vec<u8>,
    /// The event of a JSON stream that holds it, if it came in one.
    event: Option<Vec<u8>>,
    /// Whether it was printed inside a warning, which may only be quoting a state.
    follows_warning: bool,
}

/// Watches one stream for a state that was lost.
#[derive(Default)]
pub struct Rescue {
    last_dump: Option<Dump>,
    /// The debug log goes to this stream, and may quote each state that a backend reads or stores.
    has_log: bool,
    is_in_warning: bool,
}

pub enum Sighting<'a> {
    /// The event is a dump.
    Printed(&'a Dump),
    /// The event says that this earlier dump is the only copy of the state.
    Lost(Dump),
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
    pub fn read(&mut self, event: &Event, bytes: &[u8]) -> Option<Sighting<'_>> {
        if let Some(dump) = self.dump_in(event, bytes) {
            return Some(Sighting::Printed(self.last_dump.insert(dump)));
        }
        if self.last_dump.is_some() && bytes.contains_str(SAVED) {
            self.last_dump = None;
        }
        match event {
            Event::Log => self.has_log = true,
            Event::Read | Event::Change => self.is_in_warning = false,
            Event::Diagnostic { is_error, summary } => {
                self.is_in_warning = !is_error && !bytes.contains_str(BOX_BOTTOM);
                let confirms = summary.starts_with(NO_LOCAL_FILE)
                    || summary.starts_with(NOT_PERSISTED) && !self.has_log;
                if *is_error && confirms {
                    return self.last_dump.take().map(Sighting::Lost);
                }
            }
            _ => {}
        }
        None
    }

    /// At the end of an apply that has failed: a dump for which there is no other reason. Terraform may have
    /// been killed before it could say so, or may say it in other words.
    pub fn unexplained_dump(&mut self) -> Option<Dump> {
        let dump = self.last_dump.take()?;
        let is_explained = dump.event.is_none() && (self.has_log || dump.follows_warning);
        (!is_explained).then_some(dump)
    }

    fn dump_in(&self, event: &Event, bytes: &[u8]) -> Option<Dump> {
        let (state, event) = match event {
            Event::StateDump => {
                let state = parse_json::<DumpEvent>(&bytes.to_str_lossy())
                    .map_or(bytes.to_vec(), |dump| dump.state.get().into());
                (state, Some(bytes.to_vec()))
            }
            Event::Document if is_state(bytes) => (bytes.to_vec(), None),
            _ => return None,
        };
        Some(Dump {
            state,
            event,
            follows_warning: self.is_in_warning,
        })
    }
}

impl Dump {
    /// Writes the state to a file that only the user can read. It gives what is to be printed, unmasked,
    /// on the dump's own stream: where the file is or, if there can be none, the dump itself.
    pub fn save(self) -> Vec<u8> {
        let Some(path) = write_somewhere(&self.state) else {
            let mut text = self.announce(NOT_SAVED);
            text.extend(self.event.unwrap_or(self.state));
            return text;
        };
        self.announce(&format!(
            "{SAVED}; the real one is in {0}\nstore it with `state push {0}`, then delete that file",
            path.display()
        ))
    }

    /// A JSON stream gets the message as an event, and people get it on stderr.
    fn announce(&self, message: &str) -> Vec<u8> {
        let lines = notice::as_lines(message);
        if self.event.is_none() {
            return lines.into();
        }
        notice::pass_on(&lines);
        let event = json!({"@level": "warn", "@message": lines.trim_end(), "type": "log"});
        format!("{event}\n").into()
    }
}

fn write_somewhere(state: &[u8]) -> Option<PathBuf> {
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
    folders
        .into_iter()
        .flatten()
        .find_map(|folder| write(folder).ok())
}

/// For output that no one will see, because tfsafe has died: it only looks for a lost state.
pub fn salvager() -> Box<dyn Filter> {
    Box::<Salvager>::default()
}

#[derive(Default)]
struct Salvager {
    events: EventReader,
    rescue: Rescue,
}

fn salvage(rescue: &mut Rescue, event: &Event, bytes: &[u8]) {
    if let Some(Sighting::Lost(dump)) = rescue.read(event, bytes) {
        dump.save();
    }
}

impl Filter for Salvager {
    fn push(&mut self, bytes: &[u8], _: &mut Vec<u8>) {
        self.events.push(bytes, &mut |event, bytes| {
            salvage(&mut self.rescue, &event, bytes)
        });
    }

    /// Text may be left that no more will follow for a long time.
    fn pause(&mut self, _: &mut Vec<u8>) {
        self.events
            .pause(&mut |event, bytes| salvage(&mut self.rescue, &event, bytes));
    }

    fn finish(&mut self, _: &mut Vec<u8>) {
        self.events
            .finish(&mut |event, bytes| salvage(&mut self.rescue, &event, bytes));
    }
}
