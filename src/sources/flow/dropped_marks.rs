//! The attributes that the configuration marks, where `nonsensitive()` drops that mark again.
//! No state or plan need say that they hold a secret.

use rustc_hash::FxHashSet;

use crate::config::{Evaluated, Link, Reference, Trace};
use crate::policy::{identifies_resource, secret_store};
use crate::terraform::Address;

pub fn find(Evaluated { values, marked, .. }: &Evaluated) -> FxHashSet<Reference> {
    let traces = &values.traces;
    let keeps_text =
        |link: &Link| !matches!(link, Link::Resource(_) | Link::MarksOnly | Link::About);
    let calls = traces
        .iter()
        .filter_map(|(trace, link, _)| matches!(link, Link::Unmarked).then_some(trace));
    let unmarked: FxHashSet<Trace> = traces.upstream(calls, keeps_text).collect();
    let dropped = marked
        .iter()
        .filter(|one| unmarked.contains(&one.value.trace))
        .flat_map(|one| values.traces_of(one.value));
    let attribute = |trace| match traces.link(trace) {
        Link::Resource(from) if needs_the_mark(from) => Some(from.clone()),
        _ => None,
    };
    let inputs = traces.upstream(dropped, keeps_text);
    inputs.filter_map(attribute).collect()
}

/// A store's entries and another stack's outputs say themselves which are secret.
fn needs_the_mark(Reference { address, steps }: &Reference) -> bool {
    let address = Address::parse(address);
    let kind = address.resource_type();
    !steps.is_empty()
        && !address.is_remote_state()
        && secret_store(kind).is_none()
        && !identifies_resource(kind, steps)
}
