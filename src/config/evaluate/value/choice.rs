//! One value for a choice that can't be decided, so that alternatives never multiply.
//!
//! `unknown ? { a = 1, b = "x" } : { a = 1, b = "y" }` is an object whose `a` is 1, and whose `b` is
//! unknown. That `b` keeps `"x"` and `"y"` for whoever looks for secrets, but nothing is predicted from them.

use std::collections::BTreeMap;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::causes::UnknownCauses;
use super::traced::{Member, Outline, Shape, Traced};
use super::traces::Link;
use super::types::Type;
use super::values::{Stop, Values};

/// A sparing evaluation keeps no more alternatives than this. Past it, only their traces are left.
const MOST_ALTERNATIVES: usize = 32;

/// A function is tried on no more alternatives than this, nor on heavier ones.
const MOST_TRIED: usize = 16;
const HEAVIEST_TRIED: u64 = 256 * 1024;

/// What several maps have under one key.
#[derive(Default)]
struct Column {
    keys: Vec<Traced>,
    values: Vec<Traced>,
}

impl Values {
    /// What `choices` share, and unknown for these `causes` where they differ.
    pub fn one_of(&mut self, choices: Vec<Traced>, causes: &UnknownCauses) -> Traced {
        if let [only] = &choices[..] {
            return only.clone();
        }
        let is_certain = !choices.iter().any(Traced::is_choice);
        let mut merged = self.merged(&choices, causes);
        if is_certain && merged.len() == 1 {
            return merged.remove(0);
        }
        self.unknown_among(merged, causes)
    }

    /// As `one_of`, where it is not certain that the value is any of them: nothing is known of it.
    pub fn perhaps_one_of(&mut self, choices: Vec<Traced>, causes: &UnknownCauses) -> Traced {
        if let [only] = &choices[..]
            && only.is_choice()
            && causes.is_empty()
        {
            return only.clone();
        }
        let mut merged = self.merged(&choices, causes);
        let is_lone_attribute = merged.len() == 1 && merged[0].is_opaque() && causes.is_empty();
        if is_lone_attribute {
            return merged.remove(0);
        }
        self.unknown_among(merged, causes)
    }

    /// An unknown value that may well be `value`.
    pub fn perhaps(&mut self, value: Traced, causes: UnknownCauses) -> Traced {
        if value.is_choice() {
            return value;
        }
        self.unknown_among(vec![value], &causes)
    }

    /// A few values that an unknown one may be. `None` if it is known, or may be anything or too many things.
    pub fn possible_values(&mut self, unknown: &Traced) -> Option<Vec<Traced>> {
        let [_, inner] = unknown.traces();
        let values = match unknown.shape() {
            _ if unknown.is_known() || unknown.weight() > HEAVIEST_TRIED => return None,
            Shape::Unknown(Outline::OneOf(choices)) => choices.clone(),
            Shape::Unknown(Outline::List { items, .. }) => vec![self.tuple(items.clone())],
            _ => {
                let texts = unknown.possible_texts()?.into_iter();
                texts
                    .map(|text| Traced::from(text).with_inner_trace(inner))
                    .collect()
            }
        };
        if values.len() > MOST_TRIED {
            return None;
        }
        Some(
            values
                .into_iter()
                .map(|one| self.within(unknown, one))
                .collect(),
        )
    }

    /// An error in the place of `value`. Its secrets are still found in it.
    pub fn failed_with(&mut self, value: Traced) -> Traced {
        let error = self.stopped(Stop::Fails, &[]);
        self.perhaps(value, Self::causes_of([&error]))
    }

    fn unknown_among(&mut self, merged: Vec<Traced>, causes: &UnknownCauses) -> Traced {
        let mut causes = causes.clone();
        causes.lacks_structure |= merged.iter().any(Traced::has_structure);
        if merged.is_empty() || self.is_sparing && merged.len() > MOST_ALTERNATIVES {
            causes.add(&Self::causes_of(&merged).without_structure());
            return Traced::unknown(causes).with_inner_trace(self.trace_of(Link::Same, &merged));
        }
        self.make(Shape::Unknown(Outline::OneOf(merged)), Some(causes))
    }

    /// The distinct alternatives among `choices`, with all lists made into one, and all maps too.
    fn merged(&mut self, choices: &[Traced], causes: &UnknownCauses) -> Vec<Traced> {
        let count = choices.iter().map(|one| one.alternatives().len()).sum();
        if let Err(stop) = self.spend_on_members(count) {
            return vec![self.stopped(stop, choices)];
        }
        let mut merged = self.distinct(choices, count);
        let lists = Vec::from_iter(merged.extract_if(.., |one| one.is_list()));
        let maps = Vec::from_iter(merged.extract_if(.., |one| one.is_map()));
        for alike in [lists, maps] {
            let size = alike.iter().map(|one| one.size()).sum();
            let one = match &alike[..] {
                [] => continue,
                [only] => only.clone(),
                [first, ..] => match self.spend_on_members(size) {
                    Err(stop) => self.stopped(stop, &alike),
                    Ok(()) if first.is_list() => self.merged_lists(&alike, causes),
                    Ok(()) => self.merged_maps(&alike, causes),
                },
            };
            merged.insert(0, one);
        }
        merged
    }

    /// Of the `count` alternatives in `choices`. A value that is there twice has the traces of both.
    fn distinct(&mut self, choices: &[Traced], count: usize) -> Vec<Traced> {
        #[derive(PartialEq, Eq, Hash)]
        enum Identity<'a> {
            Text(&'a str),
            NumberOrSwitch(&'a str),
            Value(usize),
        }
        let mut places = FxHashMap::with_capacity_and_hasher(count, FxBuildHasher);
        let mut distinct: Vec<Traced> = Vec::new();
        for choice in choices {
            for one in choice.alternatives() {
                let identity = match (one.shape(), one.text()) {
                    (Shape::Text(_), Some(text)) => Identity::Text(text),
                    (_, Some(text)) => Identity::NumberOrSwitch(text),
                    (_, None) => Identity::Value(one.id()),
                };
                let place = *places.entry(identity).or_insert(distinct.len());
                let Some(first) = distinct.get_mut(place) else {
                    distinct.push(self.within(choice, one.clone()));
                    continue;
                };
                let trace = self.traces.join(one.trace, choice.trace);
                first.trace = self.traces.join(first.trace, trace);
                let [_, inner] = first.traces();
                if one.traces()[1] != inner {
                    let inner = self.traces.join(inner, one.traces()[1]);
                    *first = first.clone().with_inner_trace(inner);
                }
            }
        }
        distinct
    }

    /// Item by item, so that the result is no longer than the longest.
    fn merged_lists(&mut self, lists: &[Traced], causes: &UnknownCauses) -> Traced {
        let mut columns: Vec<Vec<Traced>> = Vec::new();
        for list in lists {
            for (at, item) in list.items().iter().enumerate() {
                columns.resize_with(columns.len().max(at + 1), Vec::new);
                columns[at].push(self.member_of(list, item.clone()));
            }
        }
        let is_full = columns.iter().all(|column| column.len() == lists.len());
        let items = columns.into_iter();
        let items = items.map(|column| self.one_of(column, causes)).collect();
        match shared_kind(lists) {
            Some(kind) if is_full => self.list(items, kind),
            _ => {
                let is_set = lists.iter().any(Traced::is_set);
                self.outline(Outline::List { items, is_set }, with_own(causes, lists))
            }
        }
    }

    /// Key by key. Members whose keys are not known go side by side, as the items of lists do.
    fn merged_maps(&mut self, maps: &[Traced], causes: &UnknownCauses) -> Traced {
        let mut columns: BTreeMap<Result<&str, usize>, Column> = BTreeMap::new();
        for map in maps {
            let named = map.map_members().len() - map.unnamed_members().len();
            for (at, Member { key, value }) in map.map_members().iter().enumerate() {
                let place = key.text().ok_or_else(|| at - named);
                let column = columns.entry(place).or_default();
                column.keys.push(key.clone());
                column.values.push(self.member_of(map, value.clone()));
            }
        }
        let is_full = columns
            .values()
            .all(|column| column.keys.len() == maps.len());
        let member = |Column { keys, values }| Member {
            key: self.one_of(keys, causes),
            value: self.one_of(values, causes),
        };
        let members = columns.into_values().map(member).collect();
        match shared_kind(maps) {
            Some(kind) if is_full => self.map(members, kind),
            _ => self.map_outline(members, with_own(causes, maps)),
        }
    }
}

/// The type of all these collections, or `Some(None)` for tuples and objects. `None` if they differ.
fn shared_kind(collections: &[Traced]) -> Option<Option<Type>> {
    let mut kinds = collections.iter().map(|one| match one.shape() {
        Shape::List(_, kind) | Shape::Map(_, kind) => Some(kind),
        _ => None,
    });
    let first = kinds.next()??;
    kinds.all(|kind| kind == Some(first)).then(|| first.clone())
}

fn with_own(causes: &UnknownCauses, choices: &[Traced]) -> UnknownCauses {
    let mut all = Values::causes_of(choices);
    all.add(causes);
    all
}
