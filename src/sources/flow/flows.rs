//! The arguments of each block, with the traces that say what flows into them.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::dropped_marks;
use crate::config::{Evaluated, Reference, Trace, Traced, Traces};
use crate::locking::lock;
use crate::terraform::{Address, Marks, Record};

#[derive(Default)]
pub struct Flows {
    pub traces: Traces,
    /// By address, less any instance keys.
    pub blocks: FxHashMap<Arc<str>, Instances>,
    /// The values that are declared secret, or go into a store.
    pub secrets: Vec<Trace>,
    pub unheld: Vec<Unheld>,
    /// What the states and plans so far mark in each block, without list indices.
    pub marks: Mutex<FxHashMap<String, Marks>>,
    /// The attributes whose mark comes from the configuration and is dropped again.
    pub dropped_marks: FxHashSet<Reference>,
    /// Where an earlier run may have put secrets, if that is more than this one does.
    pub earlier: Option<Box<Self>>,
}

/// A secret whose value the evaluator could not tell.
#[derive(Clone, Copy, Debug)]
pub struct Unheld {
    pub trace: Trace,
    /// What it is made of has lost its mark already, so Terraform prints it.
    pub is_unmarked: bool,
}

#[derive(Default)]
pub struct Instances {
    /// The arguments of each, and whether it exists, by its keys where they are known.
    pub by_keys: FxHashMap<Option<Vec<String>>, Vec<(Traced, bool)>>,
    /// It is a resource or a root output.
    pub is_printed: bool,
}

impl Flows {
    pub fn new(evaluated: Evaluated) -> Self {
        let dropped_marks = dropped_marks::find(&evaluated);
        let mut blocks = FxHashMap::<_, Instances>::default();
        for instance in evaluated.instances {
            let instances = blocks.entry(instance.address).or_default();
            instances.is_printed = instance.block.kind == "resource"
                || instance.block.kind == "output" && instance.is_in_root;
            instances
                .by_keys
                .entry(instance.keys)
                .or_default()
                .push((instance.arguments, instance.exists));
        }
        Self {
            traces: evaluated.traces,
            blocks,
            dropped_marks,
            ..Self::default()
        }
    }

    /// Whether a state or plan so far marks any of that attribute.
    pub fn is_marked(&self, Reference { address, steps }: &Reference) -> bool {
        let all = lock(&self.marks);
        all.get(&**address)
            .is_some_and(|marks| !marks.at_path(steps.iter().map(String::as_str)).is_empty())
    }

    /// Only a state or plan tells which attributes a provider's schema marks.
    pub fn note_marks(&self, record: &Record) {
        let mut all = lock(&self.marks);
        for object in &record.objects {
            for side in object.sides().filter(|side| !side.marks.is_empty()) {
                all.entry(Address::parse(&object.address).unkeyed)
                    .or_default()
                    .merge_without_indices(&side.marks);
            }
        }
    }
}
