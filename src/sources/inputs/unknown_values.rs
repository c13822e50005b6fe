//! What can still be said of a secret whose value is not known in full.

use rustc_hash::FxHashSet;

use crate::config::{Link, Traced, Traces};

/// Up to this many, a template is spelt out with every combination of its parts' alternatives.
const MOST_COMBINATIONS: usize = 64;
/// A longer text is not spelt out in several ways.
const LONGEST_COMBINED: u64 = 64 * 1024;

/// Each text that it may be, if they are few: `"a-${unknown ? "x" : "y"}"` gives `a-x` and `a-y`.
pub fn possible_texts(value: &Traced) -> Option<Vec<String>> {
    if let Some(text) = value.text() {
        return Some(vec![text.to_owned()]);
    }
    if value.weight() > LONGEST_COMBINED {
        return None;
    }
    if value.is_choice() {
        let choices = value.alternatives().iter();
        let texts = Vec::from_iter(choices.filter_map(Traced::text).map(str::to_owned));
        return (1..=MOST_COMBINATIONS)
            .contains(&texts.len())
            .then_some(texts);
    }
    value.parts().first()?;
    let mut texts = vec![String::new()];
    for part in value.parts() {
        let endings = possible_texts(part)?;
        if let [only] = &endings[..] {
            texts.iter_mut().for_each(|text| text.push_str(only));
        } else if texts.len() * endings.len() <= MOST_COMBINATIONS {
            let longer =
                |text: &String| Vec::from_iter(endings.iter().map(|end| format!("{text}{end}")));
            texts = texts.iter().flat_map(longer).collect();
        } else {
            return None;
        }
        if texts[0].len() as u64 > LONGEST_COMBINED {
            return None;
        }
    }
    Some(texts)
}

/// The children and inputs of `value`, at any depth, that can't be judged by their own text.
pub fn unknown_texts_in(value: &Traced) -> Vec<&Traced> {
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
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
        steps.any(|trace| matches!(traces.link(trace), Link::Made | Link::About))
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
