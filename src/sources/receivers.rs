//! Which resources receive which secrets, as the configuration has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Map, Value};

use super::flows::Flows;
use super::suppliers::{Supplier, suppliers_by_trace};
use crate::config::evaluate::{Evaluated, Instance, Trace, Values};
use crate::config::tree::{Block, Body};
use crate::files;
use crate::hidden::Hidden;
use crate::policy::providers::REMOTE_STATE;
use crate::terraform::{Address, StateLocation};

/// A resource, output or provider.
#[derive(Default)]
pub struct Receiver {
    pub suppliers: BTreeSet<Supplier>,
    pub position: Position,
}

#[derive(Default)]
pub struct Position {
    pub file: String,
    pub line: Option<usize>,
    /// The arguments and blocks that it sets, with their lines.
    pub arguments: Vec<(String, Option<usize>)>,
}

#[derive(Default)]
pub struct Receivers {
    /// By address, less any instance keys.
    by_address: BTreeMap<String, Receiver>,
    /// Each `terraform_remote_state` whose settings can be worked out, as `data.TYPE.NAME`.
    pub other_states: Vec<(String, Hidden<StateLocation>)>,
    /// Of the configuration that was added last.
    pub flows: Flows,
}

impl Receivers {
    /// `secrets` are the traces of the values that it declares secret or puts into a store.
    pub fn add(&mut self, evaluated: Evaluated, secrets: Vec<Trace>) {
        let suppliers = suppliers_by_trace(&evaluated.values.traces);
        for instance in &evaluated.instances {
            let kind = &*instance.block.kind;
            if !(matches!(
                kind,
                "resource" | "data" | "ephemeral" | "provider" | "action" | "check"
            ) || kind == "output" && instance.is_in_root)
            {
                continue;
            }
            let receiver = self
                .by_address
                .entry(instance.address.to_string())
                .or_default();
            for trace in evaluated.values.traces_of(instance.arguments) {
                receiver
                    .suppliers
                    .extend(suppliers[trace.index()].iter().cloned());
            }
            if receiver.position.file.is_empty() {
                receiver.position = position(instance.file, instance.block);
            }
            if kind == "data"
                && instance.exists
                && instance
                    .block
                    .labels
                    .first()
                    .is_some_and(|kind| kind == REMOTE_STATE)
            {
                let name = Address::parse(&instance.address).in_module().to_owned();
                self.other_states.extend(
                    location(&evaluated.values, instance)
                        .map(|location| (name, Hidden::new(location))),
                );
            }
        }
        self.flows = Flows::new(evaluated, secrets);
    }

    pub fn get(&self, address: &Address) -> Option<&Receiver> {
        self.by_address.get(&address.unkeyed)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Receiver)> {
        self.by_address
            .iter()
            .map(|(address, receiver)| (address.as_str(), receiver))
    }
}

impl Receiver {
    pub fn gets_ephemeral_values(&self) -> bool {
        self.suppliers
            .iter()
            .any(|supplier| matches!(supplier, Supplier::Ephemeral(_)))
    }
}

fn position(path: &Path, block: &Block) -> Position {
    let Body {
        attributes,
        blocks,
        lines,
    } = &block.body;
    let line = |index: usize| lines.get(index).copied().filter(|_| block.line.is_some());
    let attributes = attributes
        .iter()
        .enumerate()
        .map(|(index, (name, _))| (name.clone(), line(index)));
    let blocks = blocks
        .iter()
        .map(|inner| (inner.key().to_owned(), block.line.and(inner.line)));
    Position {
        file: files::shown(path),
        line: block.line,
        arguments: attributes.chain(blocks).collect(),
    }
}

fn location(values: &Values, instance: &Instance) -> Option<StateLocation> {
    let mut settings = Map::new();
    for name in ["backend", "workspace", "config"] {
        if let Some(setting) = values.get(instance.arguments, name) {
            settings.insert(name.to_owned(), values.known_json(setting)?);
        }
    }
    settings.entry("config").or_insert(Map::new().into());
    StateLocation::of_data_source(&Value::Object(settings))
}
