//! Other values that the root variables have had, or may have. A secret that is computed from one may
//! still be printed, so the secrets alone are evaluated again with each set of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::config::{Assignments, GivenValue, Link, Module, Trace, Traced, Traces};

/// Of more sets of values than this, the rest are not evaluated.
const MOST_VARIANTS: usize = 64;

/// One value, at most, for each variable. A variable that has none takes its default.
pub struct Variant {
    pub given: Assignments,
    /// The variables in which it differs from the values that count.
    changed: BTreeSet<String>,
}

impl Variant {
    /// The values that count, with `others` in their place. `None` stands for the default.
    pub fn new<'v>(
        given: &Assignments,
        others: impl IntoIterator<Item = (&'v str, Option<&'v GivenValue>)>,
    ) -> Self {
        let last = |(name, values): (&String, &Vec<GivenValue>)| {
            (name.clone(), Vec::from_iter(values.last().cloned()))
        };
        let mut variant = Self {
            given: given.iter().map(last).collect(),
            changed: BTreeSet::new(),
        };
        for (name, other) in others {
            let own = variant.given.entry(name.to_owned()).or_default();
            if own.first().map(|one| &one.value) != other.map(|one| &one.value) {
                *own = Vec::from_iter(other.cloned());
                variant.changed.insert(name.to_owned());
            }
        }
        variant
    }

    /// The values of one `run` of a test, among all that are `given`.
    pub fn of_run(given: &Assignments, run: &Assignments) -> Self {
        let value = |name: &String| run.get(name).and_then(|values| values.last());
        Self::new(given, given.keys().map(|name| (name.as_str(), value(name))))
    }

    /// Whether the text of a changed variable goes into each value. One that only tips a condition
    /// makes no secret of the other branch.
    pub fn changes(&self, traces: &Traces) -> impl Fn(&Traced) -> bool + use<> {
        let is_changed =
            |_, link: &Link| root_variable(link).is_some_and(|name| self.changed.contains(name));
        let changed = traces.downstream(is_changed, Link::is_data_flow_in_expressions);
        move |value| value.traces().into_iter().any(|trace| changed.has(trace))
    }
}

fn root_variable(link: &Link) -> Option<&str> {
    match link {
        Link::Named {
            name,
            is_root_variable: true,
        } => Some(name),
        _ => None,
    }
}

/// The defaults, and what each file, flag or environment variable assigns where a later one overrides it.
pub fn overridden(root: &Module, given: &Assignments) -> Vec<Variant> {
    let variables = root.variables();
    let with_default = variables.iter().filter(|(_, one)| !one.defaults.is_empty());
    let mut variants = vec![Variant::new(
        given,
        with_default.map(|(name, _)| (*name, None)),
    )];
    // One flag may be given several times for one variable.
    let mut by_source: BTreeMap<(&str, usize), Vec<_>> = BTreeMap::new();
    for (name, values) in given {
        for (at, value) in values.iter().enumerate().rev().skip(1) {
            let earlier = values[..at].iter().filter(|one| one.source == value.source);
            let of_source = by_source
                .entry((&value.source, earlier.count()))
                .or_default();
            of_source.push((name.as_str(), Some(value)));
        }
    }
    variants.extend(
        by_source
            .into_values()
            .map(|values| Variant::new(given, values)),
    );
    variants
}

/// Those of `variants` that differ, from each other too, in a variable that goes into the `secrets`.
pub fn relevant(variants: Vec<Variant>, traces: &Traces, secrets: &[Trace]) -> Vec<Variant> {
    let upstream = traces.upstream(secrets.iter().copied(), Link::is_data_flow_in_expressions);
    let names =
        FxHashSet::from_iter(upstream.filter_map(|trace| root_variable(traces.link(trace))));
    let mut seen = FxHashSet::default();
    let is_new = |variant: &Variant| {
        let changed = variant
            .changed
            .iter()
            .filter(|name| names.contains(name.as_str()));
        let value = |name: &String| {
            variant.given[name]
                .first()
                .map(|one| Arc::clone(&one.value))
        };
        let changes = Vec::from_iter(changed.map(|name| (name.clone(), value(name))));
        !changes.is_empty() && seen.insert(changes)
    };
    variants
        .into_iter()
        .filter(is_new)
        .take(MOST_VARIANTS)
        .collect()
}
