//! Gets back the marks that `terraform_remote_state` drops, from the other state itself.
//!
//! A local file is read at once. A backend is asked only when the answer matters: until then, the
//! copies that our own state or plan has of its outputs are *unconfirmed*.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use aho_corasick::AhoCorasick;
use anyhow::{Result, anyhow};
use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::exposure::Receivers;
use crate::config::{JsonSource, Member, Planned, Traced, Values};
use crate::hidden::Hidden;
use crate::limits::STATE_BYTES;
use crate::locking::lock;
use crate::policy::{Candidate, Claim, Gap, GapKind, REMOTE_STATE, Report, StoreEntry};
use crate::syntax::{Address, parse_json_tree};
use crate::terraform::{Mode, Object, Record, State, StateLocation, json_in};
use crate::value::for_each_scalar;
use crate::{files, parallel};

/// Whether each output is sensitive, and its value.
type Outputs = BTreeMap<String, (bool, Hidden<Value>)>;

/// A state's number is its place in the list.
#[derive(Default)]
pub struct OtherStates {
    states: Mutex<Vec<OtherState>>,
    has_news: AtomicBool,
}

struct OtherState {
    location: Option<StateLocation>,
    readers: Vec<RemoteState>,
    /// `None` if it could not be read.
    outputs: Arc<OnceLock<Option<Outputs>>>,
}

/// All that is known of the other states at one moment.
#[derive(Default)]
pub struct OtherSecrets {
    pub report: Report,
    /// By the number of their state.
    pub unconfirmed: Vec<(usize, Vec<Candidate>)>,
}

/// One `terraform_remote_state`, with the outputs that the run could print.
#[derive(PartialEq)]
pub struct RemoteState {
    address: Address,
    location: Option<StateLocation>,
    /// As our own state or plan has them, which may be older.
    copies: Map<String, Value>,
    /// `None` is all of them.
    wanted: Option<BTreeSet<String>>,
}

impl RemoteState {
    /// Those whose settings the configuration gives.
    pub fn configured(receivers: &Receivers) -> Vec<Self> {
        let reference = |(name, location): &(String, Hidden<StateLocation>)| Self {
            address: Address::parse(name),
            location: Some(location.expose().clone()),
            copies: Map::new(),
            wanted: receivers.used_outputs(name),
        };
        receivers.other_states.iter().map(reference).collect()
    }

    /// Those in a state or plan. `shows_all`: the command prints data sources too.
    pub fn recorded(record: &Record, receivers: &Receivers, shows_all: bool) -> Result<Vec<Self>> {
        let (readers, others): (Vec<&Object>, Vec<&Object>) = record
            .objects
            .iter()
            .partition(|object| object.resource_type() == REMOTE_STATE);
        let mut references = Vec::new();
        for object in readers {
            for side in object.sides() {
                let mut attributes = side.value()?;
                let Value::Object(copies) = attributes["outputs"].take() else {
                    continue;
                };
                let mut wanted = receivers
                    .used_outputs(object.address.in_module())
                    .filter(|_| !shows_all);
                // One that has left the configuration still shows as the old value of what it went into.
                if let Some(wanted) = &mut wanted {
                    wanted.extend(copied_into(&copies, &others)?);
                }
                references.push(Self {
                    address: object.address.clone(),
                    location: StateLocation::of_data_source(&attributes),
                    copies,
                    wanted,
                });
            }
        }
        Ok(references)
    }

    fn candidate(&self, claim: Claim, name: &str, value: &Value) -> Candidate {
        let address = format!("{}.outputs.{name}", self.address);
        Candidate::new(claim, &*address, name, value.clone()).at(address)
    }

    fn candidates(&self, outputs: Option<&Outputs>) -> Vec<Candidate> {
        let sensitive = outputs
            .into_iter()
            .flatten()
            .filter(|(name, (is_sensitive, _))| *is_sensitive && self.wants(name));
        let current = sensitive
            .map(|(name, (_, value))| self.candidate(Claim::Declared, name, value.expose()));
        let copies = self.copies.iter().filter(|(name, _)| self.wants(name));
        let copies = copies.filter_map(|(name, copy)| {
            let claim = match outputs.and_then(|outputs| outputs.get(name)) {
                Some((true, _)) => Claim::Declared,
                Some((false, _)) => return None,
                // Its mark is not known, so it may be a secret or a setting, as in a store.
                None => Claim::Stored(StoreEntry {
                    name: Hidden::new(name.clone()),
                    ..StoreEntry::default()
                }),
            };
            Some(self.candidate(claim, name, copy))
        });
        current.chain(copies).collect()
    }

    fn wants(&self, name: &str) -> bool {
        self.wanted
            .as_ref()
            .is_none_or(|wanted| wanted.contains(name))
    }
}

/// The outputs of which a text stands in one of `objects`.
fn copied_into(outputs: &Map<String, Value>, objects: &[&Object]) -> Result<BTreeSet<String>> {
    let (mut names, mut words) = (Vec::new(), Vec::new());
    for (name, value) in outputs {
        // The longest word is spelled alike however the text is escaped.
        for_each_scalar("", value, &mut |_, text| {
            if let Some(word) = text
                .split(|c: char| !c.is_ascii_alphanumeric())
                .max_by_key(|word| word.len())
                .filter(|word| word.len() >= 4)
            {
                names.push(name);
                words.push(word);
            }
        });
    }
    let finder = AhoCorasick::new(words)?;
    let hits = objects
        .iter()
        .flat_map(|object| object.sides())
        .flat_map(|side| finder.find_overlapping_iter(&*side.json));
    let found: BTreeSet<&String> = hits.map(|hit| names[hit.pattern().as_usize()]).collect();
    Ok(found.into_iter().cloned().collect())
}

impl OtherState {
    fn is_behind(&self, name: &str) -> bool {
        let is_named = |reader: &RemoteState| reader.address.in_module() == name;
        self.readers.iter().any(is_named)
    }

    /// A local file is read for this. `None` if nothing has been tried.
    fn outputs_at_hand(&self, folder: &Path) -> Option<&Option<Outputs>> {
        let unread = self
            .location
            .as_ref()
            .filter(|_| self.outputs.get().is_none());
        if let Some(Ok(outputs)) = unread.and_then(|location| read_file(location, folder)) {
            let _ = self.outputs.set(Some(outputs));
        }
        self.outputs.get()
    }
}

impl OtherStates {
    pub fn add(&self, readers: Vec<RemoteState>) {
        let mut states = lock(&self.states);
        for reader in readers
            .into_iter()
            .filter(|reader| reader.wanted != Some(BTreeSet::new()))
        {
            self.has_news.store(true, Ordering::SeqCst);
            match states
                .iter_mut()
                .find(|state| state.location == reader.location)
            {
                Some(state) if state.readers.contains(&reader) => {}
                Some(state) => state.readers.push(reader),
                None => states.push(OtherState {
                    location: reader.location.clone(),
                    readers: vec![reader],
                    outputs: Arc::default(),
                }),
            }
        }
    }

    /// The number of each state behind the data source `name`, which is `data.TYPE.NAME`, and whether
    /// it could be read, if that has been tried.
    fn behind(&self, name: &str) -> Vec<(usize, Option<bool>)> {
        let states = lock(&self.states);
        let behind = states
            .iter()
            .enumerate()
            .filter(|(_, state)| state.is_behind(name));
        behind
            .map(|(number, state)| (number, state.outputs.get().map(Option::is_some)))
            .collect()
    }

    /// Whether a state or plan has copies of what the data source `name` has read.
    pub fn is_recorded(&self, name: &str) -> bool {
        let states = lock(&self.states);
        let mut readers = states
            .iter()
            .filter(|state| state.is_behind(name))
            .flat_map(|state| &state.readers);
        readers.any(|reader| !reader.copies.is_empty())
    }

    pub fn untried(&self, name: &str) -> impl Iterator<Item = usize> + use<> {
        self.behind(name)
            .into_iter()
            .filter_map(|(number, outcome)| outcome.is_none().then_some(number))
    }

    pub fn has_read(&self, name: &str) -> bool {
        let states = self.behind(name);
        !states.is_empty() && states.iter().all(|(_, outcome)| *outcome == Some(true))
    }

    /// Whether a state that has been read says so of this output of the data source `name`, or of any.
    pub fn is_sensitive(&self, name: &str, output: Option<&String>, folder: &Path) -> bool {
        let states = lock(&self.states);
        let behind = states.iter().filter(|state| state.is_behind(name));
        let mut outputs = behind
            .filter_map(|state| state.outputs_at_hand(folder)?.as_ref())
            .flatten();
        outputs.any(|(name, (is_sensitive, _))| {
            *is_sensitive && output.is_none_or(|output| output == name)
        })
    }

    /// Reads these states side by side, each once in a run. `ask` gives a backend's `output -json`,
    /// for the data source at an address.
    pub fn read(
        &self,
        numbers: &[usize],
        folder: &Path,
        ask: &(dyn Fn(&StateLocation, &Address) -> Result<String> + Sync),
    ) {
        let read = |location: &StateLocation, address: &Address| {
            read_file(location, folder).unwrap_or_else(|| outputs_in(&ask(location, address)?))
        };
        let wanted: Vec<_> = {
            let states = lock(&self.states);
            let wanted = numbers.iter().map(|&number| &states[number]);
            wanted
                .filter(|state| state.outputs.get().is_none())
                .map(|state| {
                    (
                        state.location.clone(),
                        state.readers[0].address.clone(),
                        Arc::clone(&state.outputs),
                    )
                })
                .collect()
        };
        let waiting = wanted.len();
        parallel::map(wanted, waiting, |(location, address, outputs)| {
            outputs.get_or_init(|| read(&location?, &address).ok());
        });
        self.has_news.store(true, Ordering::SeqCst);
    }

    /// The readers of the states that have not been tried.
    pub fn into_untried(self) -> Vec<RemoteState> {
        let states = std::mem::take(&mut *lock(&self.states)).into_iter();
        let untried = states.filter(|state| state.outputs.get().is_none());
        untried.flat_map(|state| state.readers).collect()
    }

    /// `None` if nothing has changed since the last call. Local files are found from `folder`.
    pub(super) fn secrets(&self, folder: &Path) -> Option<OtherSecrets> {
        if !self.has_news.swap(false, Ordering::SeqCst) {
            return None;
        }
        let mut secrets = OtherSecrets::default();
        for (number, state) in lock(&self.states).iter().enumerate() {
            let outputs = state.outputs_at_hand(folder);
            let candidates = state
                .readers
                .iter()
                .flat_map(|reader| reader.candidates(outputs.and_then(Option::as_ref)));
            match outputs {
                Some(_) => secrets.report.candidates.extend(candidates),
                None => secrets.unconfirmed.push((number, candidates.collect())),
            }
            if let Some(None) = outputs {
                let name = state.readers[0].address.unkeyed();
                let cause = anyhow!(
                    "can't read the state behind {name}, so its outputs are masked if they could be secrets"
                );
                secrets
                    .report
                    .gaps
                    .push(Gap::new(GapKind::OtherState, cause));
            }
        }
        Some(secrets)
    }
}

/// The outputs of the states that have been read.
impl Planned for OtherStates {
    fn variable(&self, _: &str) -> Option<Arc<Value>> {
        None
    }

    fn instances(
        &self,
        values: &mut Values,
        address: &str,
        module_keys: &[String],
    ) -> Vec<(Option<String>, Traced)> {
        let address = Address::parse(address);
        let mut instances = BTreeMap::new();
        for state in lock(&self.states).iter() {
            let Some(Some(outputs)) = state.outputs.get() else {
                continue;
            };
            for reader in &state.readers {
                if reader.address.in_module() == address.in_module() {
                    let key = reader.address.keys().get(module_keys.len()).cloned();
                    instances
                        .entry(key)
                        .or_insert_with(|| as_attributes(outputs, values));
                }
            }
        }
        instances.into_iter().collect()
    }
}

/// What a `terraform_remote_state` has that has read these `outputs`.
fn as_attributes(outputs: &Outputs, values: &mut Values) -> Traced {
    let members = outputs.iter().map(|(name, (_, value))| {
        Member::named(name, values.of_json(value.expose(), JsonSource::Data))
    });
    let members = members.collect();
    let outputs = values.object(members);
    values.object(vec![Member::named("outputs", outputs)])
}

/// `None` if only the engine can read it: the backend is not local, or the file is encrypted.
fn read_file(location: &StateLocation, folder: &Path) -> Option<Result<Outputs>> {
    let read = |path: &Path| {
        let bytes = files::read(path, STATE_BYTES)?;
        let text = bytes.to_str_lossy();
        let state = Some(State::parse(&text)?).filter(State::is_readable);
        state.map(|state| outputs_of(&state.record()?)).transpose()
    };
    read(&location.backend.file_of(&location.workspace, folder)?).transpose()
}

/// Each must have its flag, so that other JSON is not taken for outputs that are all open.
fn outputs_in(answer: &str) -> Result<Outputs> {
    #[derive(Deserialize)]
    struct Output {
        sensitive: bool,
        value: Hidden<Value>,
    }
    let outputs: BTreeMap<String, Output> = parse_json_tree(json_in(answer))?;
    Ok(outputs
        .into_iter()
        .map(|(name, output)| (name, (output.sensitive, output.value)))
        .collect())
}

fn outputs_of(record: &Record) -> Result<Outputs> {
    let outputs = record
        .objects
        .iter()
        .filter(|object| object.mode == Mode::Output);
    let sides = outputs.flat_map(|object| object.sides().map(move |side| (object, side)));
    sides
        .map(|(object, side)| {
            Ok((
                object.kind.clone(),
                (
                    side.marks.is_whole,
                    Hidden::new(parse_json_tree(&side.json)?),
                ),
            ))
        })
        .collect()
}
