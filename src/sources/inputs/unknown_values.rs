//! What can still be said of a secret whose value is not known in full.

use rustc_hash::FxHashSet;

use crate::config::{Link, Traced, Traces};

/// The children and inputs of `value`, at any depth, that can't be judged by their own text. It passes
/// over the values whose ids are in `seen`, and adds the others there.
pub fn unknown_texts_in<'v>(value: &'v Traced, seen: &mut FxHashSet<usize>) -> Vec<&'v Traced> {
    let mut pending = vec![value];
    let mut found = Vec::new();
    while let Some(inner) = pending.pop() {
        if inner.is_known() || !seen.insert(inner.id()) {
            continue;
        }
        pending.extend(inner.children().map(|(_, child)| child));
        pending.extend(inner.inputs().iter().map(|input| &input.value));
        if inner.id() != value.id() && !inner.inputs().is_empty() {
            found.push(inner);
        }
    }
    found
}

/// Whether some part of `value` is computed from what is unknown, as `upper(data.acme_page.a.word)` is.
/// No state or plan has such a text under a mark of its own, as it has the attribute itself.
pub fn computed_unknown(traces: &Traces, value: &Traced) -> bool {
    let is_computed = |opaque: &Traced| {
        let [_, inner] = opaque.traces();
        let mut steps = traces.upstream([inner], Link::is_data_flow_in_expressions);
        opaque.recipe().is_some()
            || steps.any(|trace| matches!(traces.link(trace), Link::Made | Link::About))
    };
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(inner) = pending.pop() {
        if inner.is_known() || !seen.insert(inner.id()) {
            continue;
        }
        let before = pending.len();
        pending.extend(inner.children().map(|(_, child)| child));
        pending.extend(inner.parts());
        pending.extend(inner.original().map(|original| &original.value));
        if pending.len() == before && !inner.is_list() && !inner.is_map() && is_computed(inner) {
            return true;
        }
    }
    false
}
