//! The attributes that the configuration marks, where `nonsensitive()` drops that mark again.
//! No state or plan need say that they hold a secret.

use rustc_hash::FxHashSet;

use crate::config::{Evaluated, Link, Reference, Trace};
use crate::policy::{identifies_resource, secret_store};

pub fn find(Evaluated { traces, marked, .. }: &Evaluated) -> FxHashSet<Reference> {
    let keeps_text =
        |link: &Link| link.is_data_flow_in_expressions() && !matches!(link, Link::About);
    let calls = traces
        .iter()
        .filter_map(|(trace, link)| matches!(link, Link::Unmarked).then_some(trace));
    let unmarked: FxHashSet<Trace> = traces.upstream(calls, keeps_text).collect();
    let dropped = marked
        .iter()
        .filter(|one| unmarked.contains(&one.value.trace))
        .flat_map(|one| one.value.traces());
    let attribute = |trace| match traces.link(trace) {
        Link::Resource(from) if needs_the_mark(from) => Some(Reference::clone(from)),
        _ => None,
    };
    let inputs = traces.upstream(dropped, keeps_text);
    inputs.filter_map(attribute).collect()
}

/// A store's entries and another stack's outputs say themselves which are secret.
fn needs_the_mark(Reference { address, steps }: &Reference) -> bool {
    let kind = address.resource_type();
    !steps.is_empty()
        && !address.is_remote_state()
        && secret_store(kind).is_none()
        && !identifies_resource(kind, steps)
}
