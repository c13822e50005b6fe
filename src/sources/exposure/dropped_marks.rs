//! The attributes that the configuration marks, where `nonsensitive()` drops that mark again.
//! No state or plan need say that they hold a secret.

use rustc_hash::FxHashSet;

use crate::config::{Evaluated, Link, Reference, Trace};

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
        Link::Resource(from) => Some(Reference::clone(from)),
        _ => None,
    };
    let inputs = traces.upstream(dropped, keeps_text);
    inputs.filter_map(attribute).collect()
}
