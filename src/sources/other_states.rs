//! Gets back the marks that `terraform_remote_state` drops, from the other state itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use aho_corasick::AhoCorasick;
use anyhow::Result;
use serde_json::{Map, Value};

use super::receivers::Receivers;
use super::suppliers::Supplier;
use crate::hidden::Hidden;
use crate::locking::lock;
use crate::notice;
use crate::policy::providers::REMOTE_STATE;
use crate::policy::{Candidate, Claim, Report, StoreEntry};
use crate::syntax::json;
use crate::terraform::{Address, Mode, Object, Record, StateLocation, unwrapped};
use crate::value::for_each_scalar;

/// Whether each output is sensitive, and its value.
pub type Outputs = BTreeMap<String, (bool, Hidden<Value>)>;

#[derive(Default)]
pub struct OtherStates {
    /// `None` for one that could not be read.
    read: Mutex<Vec<(StateLocation, Option<Outputs>)>>,
    has_warned: AtomicBool,
}

/// One `terraform_remote_state`, with the outputs that the run could print.
pub struct RemoteState {
    address: String,
    location: Option<StateLocation>,
    /// As our own state or plan has them, which may be older.
    copies: Map<String, Value>,
    /// `None` is all of them.
    wanted: Option<BTreeSet<String>>,
}

/// The outputs that the configuration takes from the data source `name`.
fn used_outputs(receivers: &Receivers, name: &str) -> Option<BTreeSet<String>> {
    let suppliers = receivers
        .iter()
        .flat_map(|(_, receiver)| &receiver.suppliers);
    let outputs = suppliers.filter_map(|supplier| match supplier {
        Supplier::OtherState(source, output) if source == name => Some(output.clone()),
        _ => None,
    });
    outputs.collect()
}

impl RemoteState {
    /// Those whose settings the configuration gives.
    pub fn configured(receivers: &Receivers) -> Vec<Self> {
        let reference = |(name, location): &(String, Hidden<StateLocation>)| Self {
            address: name.clone(),
            location: Some(location.expose().clone()),
            copies: Map::new(),
            wanted: used_outputs(receivers, name),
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
                let mut attributes = unwrapped(json::parse_tree(&side.json)?);
                let Value::Object(copies) = attributes["outputs"].take() else {
                    continue;
                };
                let mut wanted =
                    used_outputs(receivers, Address::parse(&object.address).in_module())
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

impl OtherStates {
    /// `read` is called once for each state, however often it is referred to.
    pub fn report(
        &self,
        references: Vec<RemoteState>,
        read: &dyn Fn(&StateLocation) -> Result<Outputs>,
        report: &mut Report,
    ) {
        let mut known = lock(&self.read);
        for reference in references.iter().filter(|reference| {
            reference
                .wanted
                .as_ref()
                .is_none_or(|wanted| !wanted.is_empty())
        }) {
            if let Some(location) = reference
                .location
                .as_ref()
                .filter(|location| known.iter().all(|(other, _)| other != *location))
            {
                known.push((location.clone(), read(location).ok()));
            }
            let outputs = known
                .iter()
                .find(|(location, _)| Some(location) == reference.location.as_ref())
                .and_then(|(_, outputs)| outputs.as_ref());
            let mut add = |claim: Claim, name: &str, value: &Value| {
                let address = format!("{}.outputs.{name}", reference.address);
                report
                    .candidates
                    .push(Candidate::new(claim, &*address, name, value.clone()).at(address));
            };
            for (name, (_, value)) in outputs
                .into_iter()
                .flatten()
                .filter(|(name, (is_sensitive, _))| *is_sensitive && reference.wants(name))
            {
                add(Claim::Declared, name, value.expose());
            }
            for (name, copy) in reference
                .copies
                .iter()
                .filter(|(name, _)| reference.wants(name))
            {
                match outputs.and_then(|outputs| outputs.get(name)) {
                    Some((true, _)) => add(Claim::Declared, name, copy),
                    Some((false, _)) => {}
                    // Its mark could not be read, so it may be a secret or a setting, as in a store.
                    None => {
                        let entry = StoreEntry {
                            name: Hidden::new(name.clone()),
                            ..StoreEntry::default()
                        };
                        add(Claim::Stored(entry), name, copy)
                    }
                }
            }
            if outputs.is_none() && !self.has_warned.swap(true, Ordering::SeqCst) {
                let name = Address::parse(&reference.address).unkeyed;
                notice::warn(format_args!(
                    "can't read the state behind {name}, so those of its outputs that could be secrets are masked"
                ));
            }
        }
    }

    /// Whether the state behind the data source `name` is one that has been read.
    pub fn has_read(&self, receivers: &Receivers, name: &str) -> bool {
        let known = lock(&self.read);
        let mut locations = receivers
            .other_states
            .iter()
            .filter(|(source, _)| source == name)
            .peekable();
        locations.peek().is_some()
            && locations.all(|(_, location)| {
                known
                    .iter()
                    .any(|(other, outputs)| other == location.expose() && outputs.is_some())
            })
    }
}

pub fn outputs_of(record: &Record) -> Result<Outputs> {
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
                    Hidden::new(json::parse_tree(&side.json)?),
                ),
            ))
        })
        .collect()
}
