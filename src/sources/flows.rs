//! Which leaves of each block a secret flows into, as the configuration and the marks in a state or
//! plan have it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;

use super::suppliers::Supplier;
use crate::config::evaluate::{Evaluated, Link, Reference, Shape, Trace, Traced, Values};
use crate::locking::lock;
use crate::policy::{MarkCause, providers};
use crate::syntax::leaves::{self, Step};
use crate::terraform::{Address, Marks, Record};

// The flags of a trace.
/// It is a secret.
const IS_SECRET: u8 = 1;
/// It is a secret or a member of one.
const IS_PART: u8 = 2;
/// A secret is in it. An entry of a store does not count, since many are settings.
const HOLDS_SECRET: u8 = 4;
/// Terraform marks it.
pub const IS_MARKED: u8 = 8;
/// A secret may be in it, by whatever way.
pub const IS_REACHED: u8 = 16;
/// It is made of something that also goes into a secret or a hidden value.
pub const IS_SHARED: u8 = 32;
const OF_A_SECRET: u8 = IS_SECRET | IS_PART | HOLDS_SECRET | IS_MARKED | IS_REACHED;

fn lets_through(link: &Link) -> u8 {
    match link {
        Link::Member => !IS_SECRET,
        Link::Made | Link::Failed(_) => !(IS_SECRET | IS_PART),
        Link::Unmarked => !IS_MARKED,
        Link::MarksOnly => IS_MARKED | IS_REACHED,
        Link::Resource(_) => IS_REACHED | IS_SHARED,
        _ => !0,
    }
}

#[derive(Default)]
pub struct Flows {
    pub values: Values,
    /// By address, less any instance keys.
    pub blocks: FxHashMap<Arc<str>, Instances>,
    /// The values that are declared secret, or go into a store.
    secrets: Vec<Trace>,
    /// What the states and plans so far mark in each block, without list indices.
    marks: Mutex<FxHashMap<String, Marks>>,
}

#[derive(Default)]
pub struct Instances {
    /// The arguments of each, and whether it exists, by its keys where they are known.
    pub by_keys: FxHashMap<Option<Vec<String>>, Vec<(Traced, bool)>>,
    /// It is a resource or a root output.
    pub is_printed: bool,
}

/// The flags of every trace.
pub struct Spread<'a> {
    pub flows: &'a Flows,
    pub marks: MutexGuard<'a, FxHashMap<String, Marks>>,
    flags: Vec<u8>,
}

/// What the configuration may put at one path of a block, each with the flags that it inherits.
#[derive(Clone)]
pub struct Place<'a> {
    spread: &'a Spread<'a>,
    values: Vec<(Traced, u8)>,
}

impl Flows {
    pub fn new(evaluated: Evaluated, secrets: Vec<Trace>) -> Self {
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
        let (values, marks) = (evaluated.values, Mutex::default());
        Self {
            values,
            blocks,
            secrets,
            marks,
        }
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

    /// The blocks that a value of the resources for which `is_source` holds can get to, by any way.
    pub fn reached_from(&self, is_source: impl Fn(&Address) -> bool) -> Vec<&str> {
        let traces = &self.values.traces;
        let starts = traces.iter().map(|(_, link, _)| match link {
            Link::Resource(reference) => is_source(&Address::parse(&reference.address)).into(),
            Link::Failed(_) => 1,
            _ => 0,
        });
        let mut flags: Vec<u8> = starts.collect();
        traces.spread(&mut flags, |link| (!matches!(link, Link::MarksOnly)).into());
        let reached = self.blocks.iter().filter(|(_, instances)| {
            let arguments = instances.by_keys.values().flatten();
            arguments
                .flat_map(|&(arguments, _)| self.values.traces_of(arguments))
                .any(|trace| flags[trace.index()] != 0)
        });
        reached.map(|(address, _)| &**address).collect()
    }

    pub fn spread(&self) -> Spread<'_> {
        let (marks, traces) = (lock(&self.marks), &self.values.traces);
        let own_flags = |(_, link, _)| match link {
            &Link::Marked => OF_A_SECRET,
            Link::Unmarked | Link::Unseen | Link::Failed(_) => IS_REACHED,
            Link::Resource(reference) => flags_of(reference, marks.get(&*reference.address)),
            _ => 0,
        };
        let mut flags: Vec<u8> = traces.iter().map(own_flags).collect();
        traces.spread(&mut flags, lets_through);
        Spread {
            flows: self,
            marks,
            flags,
        }
    }
}

fn flags_of(reference: &Reference, marks: Option<&Marks>) -> u8 {
    let marks = marks
        .map(|marks| marks.at_path(reference.steps.iter().map(String::as_str)))
        .unwrap_or_default();
    let name = Address::parse(&reference.address);
    let kind = name
        .in_module()
        .trim_start_matches("data.")
        .split('.')
        .next();
    let is_store = kind.and_then(providers::secret_store).is_some();
    match Supplier::of(reference) {
        Some(Supplier::OtherState(..)) => IS_REACHED,
        None if marks.is_empty() => 0,
        _ if is_store || reference.steps.is_empty() => IS_MARKED | IS_REACHED,
        None if !marks.is_whole => HOLDS_SECRET | IS_MARKED | IS_REACHED,
        _ if reference.steps.len() > 1 => OF_A_SECRET & !IS_SECRET,
        _ => OF_A_SECRET,
    }
}

impl Spread<'_> {
    /// The flags that a value passes on to its members.
    pub fn inherited(&self, value: Traced) -> u8 {
        self.flags[value.trace.index()]
    }

    /// The flags of a value and of all that is in it.
    pub fn of(&self, value: Traced) -> u8 {
        let traces = self.flows.values.traces_of(value);
        self.flags[traces[0].index()] | self.flags[traces[1].index()]
    }

    /// Sets `IS_SHARED`, given the values that Terraform hides.
    pub fn share(&mut self, hidden: Vec<Trace>) {
        let traces = &self.flows.values.traces;
        let ends = hidden.into_iter().chain(self.flows.secrets.iter().copied());
        for trace in traces.upstream(ends, |link| !matches!(link, Link::MarksOnly)) {
            if matches!(traces.link(trace), Link::Text | Link::Resource(_)) {
                self.flags[trace.index()] |= IS_SHARED;
            }
        }
        traces.spread(&mut self.flags, lets_through);
    }

    /// The arguments of an instance. One that is gone may have had those of any other.
    pub fn arguments(&self, address: &Address) -> Place<'_> {
        let by_keys = self
            .flows
            .blocks
            .get(&*address.unkeyed)
            .map(|instances| &instances.by_keys);
        let own = by_keys.and_then(|by_keys| by_keys.get(&Some(address.keys.clone())));
        let all = by_keys
            .filter(|_| own.is_none())
            .into_iter()
            .flat_map(|by_keys| by_keys.values());
        let values = own
            .into_iter()
            .chain(all)
            .flatten()
            .map(|&(arguments, _)| (arguments, 0));
        Place {
            spread: self,
            values: values.collect(),
        }
    }
}

impl Place<'_> {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn flags(&self) -> u8 {
        self.values.iter().fold(0, |all, &(value, inherited)| {
            all | inherited | self.spread.of(value)
        })
    }

    /// Blocks and sets have an order of their own in a plan, so an item may be any of a list's.
    pub fn below(&self, key: &str) -> Self {
        self.descend(Some(key), None)
    }

    fn descend(&self, key: Option<&str>, index: Option<usize>) -> Self {
        let (mut pending, mut values) = (self.values.clone(), Vec::new());
        while let Some((value, inherited)) = pending.pop() {
            let flags = inherited | self.spread.inherited(value);
            let member = |member: &Traced| (*member, flags & !IS_SECRET);
            match (&**self.spread.flows.values.shape(value), key, index) {
                (Shape::OneOf(choices), ..) => {
                    pending.extend(choices.iter().map(|choice| (*choice, flags)))
                }
                (Shape::Object(entries, rest), Some(key), _) => {
                    values.extend(entries.get(key).into_iter().chain(rest).map(member))
                }
                (Shape::List(items, None), _, Some(index)) if index < items.len() => {
                    values.push(member(&items[index]))
                }
                (list @ Shape::List(..), None, _) => {
                    values.extend(list.members().iter().map(member))
                }
                (list @ Shape::List(..), ..) => pending.extend(list.members().iter().map(member)),
                // What is unknown may have anything below it.
                _ => values.push((value, inherited)),
            }
        }
        Self { values, ..*self }
    }

    /// Why the value at `path` is marked.
    pub fn cause(&self, path: &[Step]) -> MarkCause {
        let step = |place: Self, (at, step): (usize, &Step)| match step {
            Step::Key(key) => place.below(key),
            Step::Item(index, _) if at + 1 == path.len() => place.descend(None, Some(*index)),
            _ => place,
        };
        let place = path.iter().enumerate().fold(self.clone(), step);
        match place.flags() {
            flags if flags & IS_SECRET != 0 => MarkCause::Whole,
            flags if flags & IS_PART != 0 => MarkCause::Part,
            flags if flags & HOLDS_SECRET != 0 => MarkCause::Inside(place.secret_keys()),
            flags if flags & IS_MARKED != 0 => MarkCause::Inside(Vec::new()),
            _ => MarkCause::Unknown,
        }
    }

    /// The keys, or names of pairs, whose values are secrets; and an empty one for the value itself.
    fn secret_keys(&self) -> Vec<String> {
        let (values, mut keys) = (&self.spread.flows.values, BTreeSet::from([""]));
        for &(value, _) in &self.values {
            values.walk("", value, &mut |_, value| {
                let holds_secret = self.spread.of(value) & HOLDS_SECRET != 0;
                let entries = || {
                    values
                        .shape(value)
                        .keyed_members()
                        .filter(|_| holds_secret)
                        .filter_map(|(key, member)| Some((key?, member)))
                };
                let name = entries()
                    .find(|(key, _)| leaves::names_a_pair(key.as_bytes()))
                    .and_then(|(_, name)| values.text(name));
                let secrets =
                    entries().filter(|(_, member)| self.spread.of(*member) & IS_PART != 0);
                keys.extend(secrets.map(|(key, _)| {
                    name.filter(|_| leaves::is_a_pairs_value(key))
                        .unwrap_or(key)
                }));
                holds_secret
            });
        }
        keys.into_iter().map(str::to_owned).collect()
    }

    /// Whether only a run can tell what is here.
    pub fn is_unknown(&self) -> bool {
        let values = &self.spread.flows.values;
        let choices = self
            .values
            .iter()
            .flat_map(|(value, _)| values.alternatives(*value));
        choices.into_iter().any(|choice| {
            matches!(
                **values.shape(choice),
                Shape::Unknown | Shape::Resource(..) | Shape::Encoded(_)
            )
        })
    }

    /// The attributes of other resources that go into it.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let values = &self.spread.flows.values;
        let ends = self
            .values
            .iter()
            .flat_map(|(value, _)| values.traces_of(*value));
        let upstream = values.traces.upstream(ends, |link| {
            !matches!(link, Link::Resource(_) | Link::MarksOnly)
        });
        upstream.filter_map(|trace| match values.traces.link(trace) {
            Link::Resource(reference) => Some(reference),
            _ => None,
        })
    }
}
