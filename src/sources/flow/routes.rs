//! Where the configuration lets some secrets arrive, whatever their values are.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::flows::{Flows, Unheld};
use super::place::{Place, TraceFlags};
use crate::config::{Link, Reference, Trace, Traced};
use crate::locking::lock;
use crate::policy::{identifies_resource, mirror_of_type};
use crate::terraform::Address;

// The flags of a trace.
/// The text of a secret may be in it.
pub const HOLDS: u8 = 2;
/// A secret has a part in it, if only as a condition, so an error about it may quote one.
const DEPENDS: u8 = 4;
/// Something on its way has dropped a mark.
pub const IS_UNMARKED: u8 = 8;
/// A loop, an index or a function took it from a list or map that is secret as a whole.
pub const IS_MEMBER: u8 = 16;

#[derive(Default)]
pub struct Routes {
    /// Empty if no secret starts anywhere.
    flags: Vec<u8>,
    /// By block, the arguments that an instance which is gone may have had.
    of_any_instance: Mutex<FxHashMap<String, Vec<(Traced, u8)>>>,
}

fn lets_through(flows: &Flows, link: &Link) -> u8 {
    match link {
        Link::MarksOnly | Link::About => DEPENDS,
        Link::Omitted(_) => 0,
        Link::Resource(reference) => through_resource(flows, reference),
        _ => !0,
    }
}

/// Any attribute may repeat an argument, but only these are expected to.
fn through_resource(flows: &Flows, Reference { address, steps }: &Reference) -> u8 {
    let is_argument = |name: &String| {
        let instances = flows.blocks.get(address).into_iter();
        let mut instances = instances.flat_map(|block| block.by_keys.values()).flatten();
        instances
            .next()
            .is_some_and(|(arguments, _)| arguments.get(name).is_some())
    };
    let is_copy = |kind: &str, name: &String| {
        mirror_of_type(kind.as_bytes()).is_some_and(|mirror| mirror.copy[0] == name)
    };
    let address = Address::parse(address);
    match (address.kind(), steps.first()) {
        (kind, _) if kind.contains('.') => !0,
        (kind, Some(name)) if is_argument(name) || is_copy(kind, name) => !0,
        (kind, _) if identifies_resource(kind, steps) => 0,
        _ => DEPENDS,
    }
}

impl Routes {
    pub fn find(flows: &Flows, is_secret: impl Fn(&Link) -> bool) -> Self {
        Self::find_with(flows, &[], is_secret)
    }

    /// Of the `secrets`, and of those that start where `is_secret` holds.
    pub fn find_with(flows: &Flows, secrets: &[Unheld], is_secret: impl Fn(&Link) -> bool) -> Self {
        let traces = &flows.traces;
        let start = |(_, link)| if is_secret(link) { HOLDS | DEPENDS } else { 0 };
        let mut flags: Vec<u8> = traces.iter().map(start).collect();
        for secret in secrets.iter().filter(|secret| secret.trace != Trace::NONE) {
            flags[secret.trace.index()] |= HOLDS | DEPENDS;
            if secret.is_unmarked {
                flags[secret.trace.index()] |= IS_UNMARKED;
            }
        }
        if flags.iter().all(|flags| *flags == 0) {
            return Self::default();
        }
        traces.spread(&mut flags, |link| lets_through(flows, link));
        for (trace, link) in traces.iter() {
            let drops_marks = match link {
                Link::Resource(reference)
                    if Address::parse(&reference.address).is_remote_state() =>
                {
                    true
                }
                Link::Resource(reference) => {
                    traces
                        .inputs(trace)
                        .any(|input| flags[input.index()] & HOLDS != 0)
                        && through_resource(flows, reference) & HOLDS != 0
                }
                _ => matches!(link, Link::Unmarked),
            };
            let is_member = matches!(link, Link::Member { is_named: false })
                && flags[trace.index()] & HOLDS != 0;
            flags[trace.index()] |= if drops_marks { IS_UNMARKED } else { 0 };
            flags[trace.index()] |= if is_member { IS_MEMBER } else { 0 };
        }
        traces.spread(&mut flags, |link| lets_through(flows, link));
        Self {
            flags,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.flags.is_empty()
    }

    pub fn may_hold_secret(&self, trace: Trace) -> bool {
        self.has_flag(trace, HOLDS)
    }

    pub fn is_unmarked(&self, trace: Trace) -> bool {
        self.has_flag(trace, IS_UNMARKED)
    }

    fn has_flag(&self, trace: Trace, flag: u8) -> bool {
        self.flags
            .get(trace.index())
            .is_some_and(|flags| flags & flag != 0)
    }

    fn flags<'a>(&'a self, flows: &'a Flows) -> Option<TraceFlags<'a>> {
        let by_trace = &self.flags;
        (!self.is_empty()).then_some(TraceFlags { flows, by_trace })
    }

    /// The blocks that depend on a secret, without instance keys.
    pub fn blocks<'a>(&'a self, flows: &'a Flows) -> impl Iterator<Item = &'a str> {
        let reached = flows.blocks.iter().filter(|(_, block)| {
            let mut instances = block.by_keys.values().flatten();
            self.flags(flows).is_some_and(|flags| {
                instances.any(|(arguments, _)| flags.of(arguments) & DEPENDS != 0)
            })
        });
        reached.map(|(address, _)| &**address)
    }

    /// The arguments of an instance, if a secret may be in any.
    pub fn arguments<'a>(&'a self, flows: &'a Flows, address: &Address) -> Option<Place<'a>> {
        let (source, block) = (self.flags(flows)?, &address.unkeyed);
        let of_any = || {
            let mut known = lock(&self.of_any_instance);
            let values = known
                .entry(block.clone())
                .or_insert_with(|| source.arguments_of_any(block).sample().values);
            Place {
                source,
                values: values.clone(),
            }
        };
        Some(source.own_arguments(address).unwrap_or_else(of_any)).filter(Place::may_hold_secret)
    }

    /// Those of every block, in any module, whose address there is `name`.
    pub fn arguments_of_all<'a>(&'a self, flows: &'a Flows, name: &str) -> Option<Place<'a>> {
        let is_named =
            |address: &str| address.ends_with(name) && Address::parse(address).in_module() == name;
        let blocks = flows.blocks.iter().filter(|(address, _)| is_named(address));
        let instances = blocks
            .flat_map(|(_, block)| block.by_keys.values())
            .flatten();
        Some(
            self.flags(flows)?
                .place(instances.map(|(arguments, _)| arguments.clone())),
        )
    }
}

/// For a place that has the flags of some routes.
impl Place<'_> {
    pub fn may_hold_secret(&self) -> bool {
        self.flags() & HOLDS != 0
    }

    /// Whether Terraform would print that secret.
    pub fn may_show_secret(&self) -> bool {
        self.may_hold_secret() && self.flags() & IS_UNMARKED != 0
    }

    /// Whether all that is here, and all below it, may be the secret's.
    pub fn is_all_secret(&self) -> bool {
        let mut values = self.values.iter();
        values.any(|(value, inherited)| (inherited | self.source.inherited(value)) & HOLDS != 0)
    }

    pub fn secret_references(&self) -> impl Iterator<Item = &Reference> {
        self.flagged_references()
            .filter_map(|(reference, flags)| (flags & HOLDS != 0).then_some(reference))
    }

    /// Whether its one value is a resource's attribute or a member of one, with nothing put around it.
    pub fn is_picked_from_attribute(&self) -> bool {
        let traces = &self.source.flows.traces;
        let mut steps = traces.upstream(self.value().traces(), Link::is_data_flow_in_expressions);
        self.value().is_opaque() && steps.all(|trace| !matches!(traces.link(trace), Link::Made))
    }
}
