//! Which leaves of each block a secret flows into, as the configuration and the marks in a state or
//! plan have it.

use std::collections::BTreeSet;
use std::sync::MutexGuard;

use rustc_hash::FxHashMap;

use super::flows::Flows;
use super::place::{NOT_OF_MEMBERS, Place, TraceFlags};
use crate::config::{Link, Reference, Shape, Trace, Traced};
use crate::locking::lock;
use crate::policy::{
    MarkCause, REMOTE_STATE, identifies_resource, secret_store, type_suggests_secret,
};
use crate::syntax::{Step, is_a_pairs_value, names_a_pair};
use crate::terraform::{Address, Marks};

// The flags of a trace.
/// It is a secret.
const IS_SECRET: u8 = NOT_OF_MEMBERS;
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
        Link::Member { .. } => !IS_SECRET,
        Link::Made | Link::Failed(_) => !(IS_SECRET | IS_PART),
        Link::Unmarked => !IS_MARKED,
        Link::MarksOnly => IS_MARKED | IS_REACHED,
        Link::Omitted(_) => 0,
        Link::Resource(_) => IS_REACHED | IS_SHARED,
        _ => !0,
    }
}

/// The flags of every trace.
pub struct Spread<'a> {
    pub flows: &'a Flows,
    pub marks: MutexGuard<'a, FxHashMap<String, Marks>>,
    flags: Vec<u8>,
}

impl Flows {
    pub fn spread(&self) -> Spread<'_> {
        let (marks, traces) = (lock(&self.marks), &self.traces);
        let own_flags = |(_, link)| match link {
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
    let address = Address::parse(&reference.address);
    let kind = address.resource_type();
    // Without a mark or a schema at hand, the type's name is all that there is to go by.
    let seems_secret = address.is_ephemeral()
        || type_suggests_secret(kind) && !identifies_resource(kind, &reference.steps);
    match kind {
        REMOTE_STATE => IS_REACHED,
        _ if !seems_secret && marks.is_empty() => 0,
        _ if secret_store(kind).is_some() || reference.steps.is_empty() => IS_MARKED | IS_REACHED,
        _ if !seems_secret && !marks.is_whole => HOLDS_SECRET | IS_MARKED | IS_REACHED,
        _ if reference.steps.len() > 1 => OF_A_SECRET & !IS_SECRET,
        _ => OF_A_SECRET,
    }
}

impl Spread<'_> {
    fn flags(&self) -> TraceFlags<'_> {
        TraceFlags {
            flows: self.flows,
            by_trace: &self.flags,
        }
    }

    pub fn inherited(&self, value: &Traced) -> u8 {
        self.flags().inherited(value)
    }

    pub fn of(&self, value: &Traced) -> u8 {
        self.flags().of(value)
    }

    pub fn arguments(&self, address: &Address) -> Place<'_> {
        self.flags().arguments(address)
    }

    /// Sets `IS_SHARED`, given the values that Terraform hides.
    pub fn share(&mut self, hidden: Vec<Trace>) {
        let traces = &self.flows.traces;
        let ends = hidden.into_iter().chain(self.flows.secrets.iter().copied());
        for trace in traces.upstream(ends, Link::is_data_flow) {
            if matches!(traces.link(trace), Link::Text | Link::Resource(_)) {
                self.flags[trace.index()] |= IS_SHARED;
            }
        }
        traces.spread(&mut self.flags, lets_through);
    }
}

impl Place<'_> {
    /// Why the value at `path` is marked.
    pub fn cause(&self, path: &[Step]) -> MarkCause {
        let place = self.at_steps(path);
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
        let mut keys = BTreeSet::from([""]);
        for (value, _) in &self.values {
            value.walk("", &mut |_, value| {
                let holds_secret = self.source.of(value) & HOLDS_SECRET != 0;
                let entries = || {
                    value
                        .children()
                        .filter(|_| holds_secret)
                        .filter_map(|(key, member)| Some((key?, member)))
                };
                let name = entries()
                    .find(|(key, _)| names_a_pair(key.as_bytes()))
                    .and_then(|(_, name)| name.text());
                let secrets = entries().filter(|(_, member)| {
                    // A number that is worked out from a secret has none of its text to be told by.
                    let is_number = matches!(member.shape(), Shape::Number(_));
                    let telling = IS_PART | if is_number { HOLDS_SECRET } else { 0 };
                    self.source.of(member) & telling != 0
                });
                keys.extend(
                    secrets.map(|(key, _)| name.filter(|_| is_a_pairs_value(key)).unwrap_or(key)),
                );
                holds_secret
            });
        }
        keys.into_iter().map(str::to_owned).collect()
    }
}
