//! The blocks that can receive a secret, and the other states that they take values from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::flows::Flows;
use crate::config::{Block, Body, Evaluated, Instance, Link};
use crate::files;
use crate::hidden::Hidden;
use crate::syntax::Address;
use crate::terraform::StateLocation;

/// Where a resource, output or provider is declared.
#[derive(Default)]
pub struct Position {
    file: String,
    line: Option<usize>,
    /// The arguments and blocks that it sets, with their lines.
    pub arguments: Vec<(String, Option<usize>)>,
}

impl Position {
    /// The file and line of an argument, or else of the block.
    pub fn of(&self, argument: &str) -> Option<String> {
        let own = self.arguments.iter().find(|(name, _)| name == argument);
        let line = own.and_then(|(_, line)| *line).or(self.line)?;
        Some(format!("{}:{line}", self.file))
    }
}

#[derive(Default)]
pub struct Receivers {
    /// By address, less any instance keys.
    by_address: BTreeMap<String, (Arc<Address>, Position)>,
    /// Those of them that have an instance, or may have one.
    with_instances: BTreeSet<Arc<Address>>,
    /// What they take from each `data.terraform_remote_state.NAME`. `None` is all of its outputs.
    used_outputs: BTreeMap<String, BTreeSet<Option<String>>>,
    /// Each `terraform_remote_state` whose settings can be worked out, as `data.TYPE.NAME`.
    pub other_states: Vec<(String, Hidden<StateLocation>)>,
    /// Of the configuration that was added last.
    pub flows: Arc<Flows>,
}

impl Receivers {
    pub fn add(&mut self, evaluated: &Evaluated) {
        let traces = &evaluated.traces;
        let mut received = Vec::new();
        for instance in &evaluated.instances {
            // An error may quote any value, also that of a local which no block uses.
            received.extend(instance.arguments.traces());
            let kind = &*instance.block.kind;
            if !(matches!(
                kind,
                "resource" | "data" | "ephemeral" | "provider" | "action" | "check"
            ) || kind == "output" && instance.is_in_root)
            {
                continue;
            }
            self.by_address
                .entry(instance.address.to_string())
                .or_insert_with(|| {
                    let position = position(instance.location.file, instance.block);
                    (Arc::clone(&instance.address), position)
                });
            if instance.exists {
                self.with_instances.insert(Arc::clone(&instance.address));
            }
            if instance.exists && instance.address.is_remote_state() {
                let name = instance.address.in_module().to_owned();
                self.other_states
                    .extend(location(instance).map(|location| (name, Hidden::new(location))));
            }
        }
        // An output that a condition now leaves out may still be in the state.
        let is_followed = |link: &Link| !matches!(link, Link::MarksOnly | Link::Resource(_));
        for trace in traces.upstream(received, is_followed) {
            if let Link::Resource(reference) = traces.link(trace)
                && reference.address.is_remote_state()
            {
                let name = reference.address.in_module().to_owned();
                let outputs = self.used_outputs.entry(name).or_default();
                outputs.insert(reference.steps.get(1).cloned());
            }
        }
    }

    pub fn position(&self, address: &Address) -> Option<&Position> {
        let (_, position) = self.by_address.get(address.unkeyed())?;
        Some(position)
    }

    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.by_address.values().map(|(address, _)| &**address)
    }

    /// Without the blocks that are switched off.
    pub fn addresses_with_instances(&self) -> impl Iterator<Item = &Address> {
        self.with_instances.iter().map(|address| &**address)
    }

    /// Those of the data source `name`. `None` is all of them.
    pub fn used_outputs(&self, name: &str) -> Option<BTreeSet<String>> {
        self.used_outputs
            .get(name)
            .into_iter()
            .flatten()
            .cloned()
            .collect()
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

fn location(instance: &Instance) -> Option<StateLocation> {
    let mut settings = Map::new();
    for name in ["backend", "workspace", "config"] {
        if let Some(setting) = instance.arguments.get(name) {
            settings.insert(name.to_owned(), setting.known_json()?);
        }
    }
    settings.entry("config").or_insert(Map::new().into());
    StateLocation::of_data_source(&Value::Object(settings))
}
