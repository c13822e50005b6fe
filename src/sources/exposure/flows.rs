//! The arguments of each block, with the traces that say what flows into them.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::dropped_marks;
use super::moves::Moves;
use crate::config::{Evaluated, Link, Omissions, Reference, Trace, Traced, Traces};
use crate::hidden::Hidden;
use crate::locking::lock;
use crate::syntax::Address;
use crate::terraform::{Marks, Record};

/// What states and plans mark in each block, without list indices.
pub type MarksByBlock = FxHashMap<String, Marks>;

#[derive(Default)]
pub struct Flows {
    pub traces: Traces,
    pub omissions: Omissions,
    /// By address, less any instance keys.
    pub blocks: FxHashMap<String, Instances>,
    pub moves: Moves,
    /// The values that are declared secret, or go into a store.
    pub secrets: Vec<Trace>,
    /// The texts of the files that are stores by their names. Terraform does not mark them.
    pub stored_files: Vec<Trace>,
    /// The secrets whose values no file has.
    pub unheld: Vec<Trace>,
    /// The results of functions that could not be evaluated without a record.
    pub unknown_results: Vec<Trace>,
    /// The attributes whose mark comes from the configuration and is dropped again.
    pub dropped_marks: FxHashSet<Reference>,
    /// For each recorded instance that a secret reaches, the JSON of the arguments that it reaches.
    pub(super) secret_arguments: Mutex<FxHashMap<Address, FxHashSet<Hidden<String>>>>,
    /// Of all the records that have been read. A change makes a new `Arc`.
    marks: Mutex<Arc<MarksByBlock>>,
}

#[derive(Default)]
pub struct Instances {
    pub address: Arc<Address>,
    /// The arguments of each, and whether it exists, by its keys where they are known.
    pub by_keys: FxHashMap<Option<Vec<String>>, Vec<(Traced, bool)>>,
    /// It is a resource or a root output.
    pub is_printed: bool,
}

impl Instances {
    /// Of all instances.
    pub fn arguments(&self) -> impl Iterator<Item = &Traced> {
        let all = self.by_keys.values().flatten();
        all.map(|(arguments, _)| arguments)
    }
}

impl Flows {
    pub fn new(evaluated: Evaluated) -> Self {
        let dropped_marks = dropped_marks::find(&evaluated);
        let moves = Moves::find(&evaluated.instances);
        let mut blocks = FxHashMap::<_, Instances>::default();
        for instance in evaluated.instances {
            let instances = blocks.entry(instance.address.to_string()).or_default();
            instances.address = instance.address;
            instances.is_printed = instance.block.kind == "resource"
                || instance.block.kind == "output" && instance.is_in_root;
            instances
                .by_keys
                .entry(instance.keys)
                .or_default()
                .push((instance.arguments, instance.exists));
        }
        let is_ephemeral = |(trace, link): (Trace, &Link)| match link {
            Link::Resource(from) if from.address.is_ephemeral() => Some(trace),
            _ => None,
        };
        Self {
            unheld: evaluated.traces.iter().filter_map(is_ephemeral).collect(),
            traces: evaluated.traces,
            omissions: evaluated.omissions,
            blocks,
            moves,
            dropped_marks,
            ..Self::default()
        }
    }

    /// The addresses of the blocks that have an instance for whose arguments `is_wanted` holds.
    pub fn blocks_with(
        &self,
        is_wanted: impl Fn(&Traced) -> bool,
    ) -> impl Iterator<Item = &Address> {
        let blocks = self.blocks.values();
        let wanted = blocks.filter(move |block| block.arguments().any(&is_wanted));
        wanted.map(|block| &*block.address)
    }

    /// The block that `address` is an instance of.
    pub fn block(&self, address: &Address) -> Option<&Instances> {
        self.blocks.get(address.unkeyed())
    }

    pub fn marks(&self) -> Arc<MarksByBlock> {
        Arc::clone(&lock(&self.marks))
    }

    /// Only a state or plan tells which attributes a provider's schema marks.
    pub fn note_marks(&self, record: &Record) {
        let mut all = lock(&self.marks);
        for object in &record.objects {
            for side in object.sides().filter(|side| !side.marks.is_empty()) {
                Arc::make_mut(&mut all)
                    .entry(object.address.unkeyed().to_owned())
                    .or_default()
                    .merge_without_indices(&side.marks);
            }
        }
    }
}
