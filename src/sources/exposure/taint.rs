//! One pass over the traces, which says for each value what it has to do with a secret.

use std::sync::Arc;

use bitflags::bitflags;

use super::flows::{Flows, MarksByBlock};
use crate::config::{Link, Reference, Trace, Traced};
use crate::policy::{identifies_resource, mirror_of_type, secret_store, type_suggests_secret};
use crate::syntax::Address;
use crate::terraform::Marks;

bitflags! {
    /// What is known of a value. In the examples, `var.s` is sensitive.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        // Where a secret's text may be.

        /// A secret is in it: `"a ${var.s}"`, but not `sha256(var.s)`.
        const PRESENT = 1;
        /// A secret may have been in it in an earlier run: `false ? var.s : ""`.
        const LEFT_OUT = 1 << 1;
        /// It comes from a secret collection, which may have had more members: `[for x in var.s : x]`.
        const FROM_COLLECTION = 1 << 2;
        /// Something on its way drops marks, so Terraform may print it: `nonsensitive(var.s)`.
        const UNMARKED = 1 << 3;

        // What it depends on, if only through a condition or through what a provider computes.

        /// A secret that no file has, such as an ephemeral one.
        const UNHELD = 1 << 4;
        /// A secret that this run reads or makes, and that no plan tells.
        const NEW = 1 << 5;
        /// Anything that may be a secret. Such a value can't make a text public.
        const DOUBTFUL = 1 << 6;
        /// As `DOUBTFUL`, and also in a branch that is not taken.
        const NEAR = 1 << 7;
        /// Something that also goes into a secret or a hidden value.
        const SHARED = 1 << 8;

        // Why Terraform marks it.

        const MARKED = 1 << 9;
        /// It is a secret as a whole: `var.s`.
        const WHOLE = 1 << 10;
        /// It is a secret or a member of one: `var.s.user`.
        const PART = 1 << 11;
        /// A secret went into it. An entry of a store does not count, since many are settings.
        const INSIDE = 1 << 12;

        // How it got there, which tells `audit` how to make it sensitive.

        const BY_NONSENSITIVE = 1 << 13;
        const BY_REMOTE_STATE = 1 << 14;
        const BY_VARIABLE = 1 << 15;
        const BY_OTHER = 1 << 16;
    }
}

impl Flags {
    const TEXT: Self = Self::PRESENT
        .union(Self::LEFT_OUT)
        .union(Self::FROM_COLLECTION)
        .union(Self::UNMARKED);
    const ROUTE: Self = Self::BY_NONSENSITIVE
        .union(Self::BY_REMOTE_STATE)
        .union(Self::BY_VARIABLE)
        .union(Self::BY_OTHER);
    const MARKED_SECRET: Self = Self::MARKED
        .union(Self::WHOLE)
        .union(Self::PART)
        .union(Self::INSIDE)
        .union(Self::DOUBTFUL);
    pub const NOT_HELD: Self = Self::UNHELD.union(Self::NEW);

    /// Whether Terraform would print a secret in it.
    pub fn shows_secret(self) -> bool {
        self.contains(Self::PRESENT | Self::UNMARKED)
    }

    /// Whether an earlier run may have put a secret here that is now left out. One that keeps its mark does
    /// not count beside a present one, or a script with an optional secret would lose each edited line.
    pub fn left_out_secret(self) -> bool {
        self.contains(Self::LEFT_OUT)
            && (self.contains(Self::UNMARKED) || !self.contains(Self::PRESENT))
    }
}

/// The flags of every trace.
#[derive(Clone)]
pub struct Taint {
    pub flows: Arc<Flows>,
    /// As they were when the pass was made.
    pub marks: Arc<MarksByBlock>,
    flags: Vec<Flags>,
}

impl Taint {
    /// Of the secrets that the configuration and the records so far tell.
    pub fn new(flows: &Arc<Flows>) -> Self {
        Self::with_secrets(flows, |_| Flags::empty())
    }

    /// As `new`, where `more` gives `PRESENT` for each further attribute that is a secret.
    pub fn with_secrets(flows: &Arc<Flows>, more: impl Fn(&Reference) -> Flags) -> Self {
        let marks = flows.marks();
        Self {
            flags: flags_of_traces(flows, &marks, more),
            flows: Arc::clone(flows),
            marks,
        }
    }

    /// The same with `SHARED` set, given the values that Terraform hides.
    pub fn with_shared(&self, hidden: Vec<Trace>) -> Self {
        let mut taint = self.clone();
        let Flows {
            traces, secrets, ..
        } = &*self.flows;
        let ends = hidden.into_iter().chain(secrets.iter().copied());
        for trace in traces.upstream(ends, Link::is_data_flow) {
            if matches!(traces.link(trace), Link::Text | Link::Resource(_)) {
                taint.flags[trace.index()] |= Flags::SHARED;
            }
        }
        traces.propagate(&mut taint.flags, |link, arriving| {
            pass(&self.flows, link, arriving)
        });
        taint
    }

    /// Whether any value has one of these `flags`.
    pub fn has_any(&self, flags: Flags) -> bool {
        self.flags.iter().any(|own| own.intersects(flags))
    }

    pub fn of_trace(&self, trace: Trace) -> Flags {
        self.flags[trace.index()]
    }

    /// The flags of a value as a whole, which its members inherit.
    pub fn inherited(&self, value: &Traced) -> Flags {
        self.of_trace(value.trace)
    }

    /// The flags of a value and of all that is in it.
    pub fn of(&self, value: &Traced) -> Flags {
        let [whole, inside] = value.traces();
        self.of_trace(whole) | self.of_trace(inside)
    }

    /// The blocks whose arguments have one of these `flags`, without instance keys.
    pub fn blocks_with(&self, flags: Flags) -> impl Iterator<Item = &Address> {
        let has_any = move |arguments: &Traced| self.of(arguments).intersects(flags);
        self.flows.blocks_with(has_any)
    }
}

/// The blocks that depend on a value for which `is_start` holds, or on one that could not be evaluated.
pub fn blocks_after(flows: &Flows, is_start: impl Fn(&Link) -> bool) -> Vec<&Address> {
    let reached = flows.traces.downstream(
        |_, link| is_start(link) || matches!(link, Link::Failed(_)),
        |link| pass(flows, link, Flags::NEW).contains(Flags::NEW),
    );
    let blocks = flows.blocks_with(|arguments| reached.has_any(arguments.traces()));
    blocks.collect()
}

/// The ephemeral resources, and the blocks that depend on a secret which no file has.
pub fn blocks_with_unheld_secrets(taint: &Taint) -> impl Iterator<Item = &Address> {
    let all = taint.flows.blocks.values().map(|block| &*block.address);
    let ephemeral = all.filter(|address| address.is_ephemeral());
    taint.blocks_with(Flags::UNHELD).chain(ephemeral)
}

/// The unknown results of functions that a secret of the configuration goes into.
pub fn made_of_secrets(flows: &Flows) -> Vec<Trace> {
    let mut results = flows.unknown_results.clone();
    if !results.is_empty() {
        let flags = flags_of_traces(flows, &flows.marks(), |_| Flags::empty());
        results.retain(|result| flags[result.index()].contains(Flags::PRESENT));
    }
    results
}

fn flags_of_traces(
    flows: &Flows,
    marks: &MarksByBlock,
    more: impl Fn(&Reference) -> Flags,
) -> Vec<Flags> {
    let start = |(_, link): (Trace, &Link)| match link {
        Link::Marked => Flags::MARKED_SECRET | Flags::PRESENT | Flags::BY_OTHER,
        Link::Unmarked => Flags::DOUBTFUL | Flags::UNMARKED | Flags::BY_NONSENSITIVE,
        Link::Unseen | Link::Failed(_) => Flags::DOUBTFUL | Flags::BY_OTHER,
        Link::Resource(from) => of_attribute(from, marks.get(from.address.unkeyed()), more(from)),
        Link::Named {
            is_root_variable: true,
            ..
        } => Flags::BY_VARIABLE,
        _ => Flags::empty(),
    };
    let mut flags = Vec::from_iter(flows.traces.iter().map(start));
    for trace in flows.unheld.iter().filter(|trace| **trace != Trace::NONE) {
        flags[trace.index()] |= Flags::PRESENT | Flags::UNHELD;
    }
    for trace in &flows.stored_files {
        flags[trace.index()] |=
            Flags::PRESENT | Flags::UNMARKED | Flags::DOUBTFUL | Flags::BY_OTHER;
    }
    for own in &mut flags {
        if own.intersects(Flags::PRESENT | Flags::DOUBTFUL) {
            *own |= Flags::NEAR;
        }
    }
    flows
        .traces
        .propagate(&mut flags, |link, arriving| pass(flows, link, arriving));
    flags
}

/// The flags that start at a resource's attribute. `marks` are those of the resource.
fn of_attribute(from: &Reference, marks: Option<&Marks>, mut flags: Flags) -> Flags {
    let address = &from.address;
    if address.is_remote_state() {
        flags.set(Flags::UNMARKED, flags.contains(Flags::PRESENT));
        return flags | Flags::DOUBTFUL | Flags::BY_REMOTE_STATE;
    }
    let steps = from.steps.iter().map(String::as_str);
    let marks = marks.map(|marks| marks.at_path(steps)).unwrap_or_default();
    flags |= Flags::BY_OTHER;
    if !marks.is_empty() {
        flags |= Flags::PRESENT;
    }
    let kind = address.resource_type();
    // Without a mark or a schema at hand, the type's name is all that there is to go by.
    let seems_secret = address.is_ephemeral()
        || type_suggests_secret(kind) && !identifies_resource(kind, &from.steps);
    if !seems_secret && marks.is_empty() {
        flags
    } else if secret_store(kind).is_some() || from.steps.is_empty() {
        flags | Flags::MARKED | Flags::DOUBTFUL
    } else if !seems_secret && !marks.is_whole {
        flags | Flags::MARKED | Flags::DOUBTFUL | Flags::INSIDE
    } else if from.steps.len() > 1 {
        flags | (Flags::MARKED_SECRET - Flags::WHOLE)
    } else {
        flags | Flags::MARKED_SECRET
    }
}

/// The flags that leave `link`, for those that are `arriving` at it.
fn pass(flows: &Flows, link: &Link, arriving: Flags) -> Flags {
    let if_present = |flags: Flags| {
        if arriving.contains(Flags::PRESENT) {
            flags
        } else {
            Flags::empty()
        }
    };
    match link {
        Link::Member { is_named: true } => arriving - Flags::WHOLE,
        Link::Member { .. } => (arriving - Flags::WHOLE) | if_present(Flags::FROM_COLLECTION),
        Link::Made | Link::Failed(_) => arriving - Flags::WHOLE - Flags::PART,
        Link::Marked => arriving - Flags::ROUTE,
        Link::Unmarked => arriving - Flags::MARKED,
        Link::About => arriving - Flags::TEXT,
        Link::MarksOnly => {
            arriving & (Flags::MARKED | Flags::DOUBTFUL | Flags::NEAR | Flags::NOT_HELD)
        }
        Link::Omitted => {
            let kept = arriving & (Flags::LEFT_OUT | Flags::UNMARKED | Flags::NEAR);
            kept | if_present(Flags::LEFT_OUT)
        }
        Link::Resource(from) => through_resource(flows, from, arriving),
        _ => arriving,
    }
}

/// The flags of an attribute, for those of the arguments. Any attribute may repeat an argument, but only
/// a data source's and a mirror are expected to.
fn through_resource(flows: &Flows, from: &Reference, arriving: Flags) -> Flags {
    let address = &from.address;
    let kind = address.kind();
    let is_argument = from.steps.first().is_some_and(|name| {
        let block = flows.block(&from.address);
        let arguments = block.and_then(|block| block.arguments().next());
        arguments.is_some_and(|arguments| arguments.get(name).is_some())
    });
    let mirror = mirror_of_type(kind.as_bytes());
    let is_copy = address.is_data_source()
        || address.is_ephemeral()
        || mirror.is_some_and(|mirror| mirror.overlaps_copy(&from.steps));

    let mut kept = Flags::DOUBTFUL | Flags::NEAR | Flags::SHARED;
    if is_argument || is_copy {
        kept |= Flags::TEXT | Flags::NOT_HELD;
    } else if !identifies_resource(kind, &from.steps) {
        kept |= Flags::NOT_HELD;
    }
    let mut flags = arriving & kept;
    if is_copy && arriving.intersects(Flags::PRESENT | Flags::LEFT_OUT) {
        flags |= Flags::UNMARKED;
    }
    flags
}
