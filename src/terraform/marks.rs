//! Which parts of a value are sensitive, as a state, a plan or a schema says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The step that stands for every element of a list, set or map.
pub const EVERY: &str = "*";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    pub is_whole: bool,
    pub inside: BTreeMap<String, Marks>,
}

impl Marks {
    /// The value at `keys`, whether or not a list stands between two of them.
    pub fn at(keys: &[&str]) -> Self {
        let mut marks = Self {
            is_whole: keys.is_empty(),
            ..Self::default()
        };
        if let [key, rest @ ..] = keys {
            let mut inner = Self::at(rest);
            inner.add(EVERY, inner.clone());
            marks.add(key, inner);
        }
        marks
    }

    pub fn whole_if(is_whole: bool) -> Self {
        Self {
            is_whole,
            ..Self::default()
        }
    }

    pub fn add_path<'a>(&mut self, steps: impl Iterator<Item = &'a str>) {
        steps
            .fold(self, |marks, step| {
                marks.inside.entry(step.to_owned()).or_default()
            })
            .is_whole = true;
    }

    pub fn at_path<'a>(&self, steps: impl Iterator<Item = &'a str>) -> Self {
        let mut marks = self;
        for step in steps {
            match marks.inside.get(step).filter(|_| !marks.is_whole) {
                Some(inner) => marks = inner,
                None => return Self::whole_if(marks.is_whole),
            }
        }
        marks.clone()
    }

    /// As `merge`, but the marks on the items of a list count for the list.
    pub fn merge_without_indices(&mut self, other: &Self) {
        self.is_whole |= other.is_whole;
        for (step, inner) in &other.inside {
            match step == EVERY || step.bytes().all(|b| b.is_ascii_digit()) {
                true => self.merge_without_indices(inner),
                false => self
                    .inside
                    .entry(step.clone())
                    .or_default()
                    .merge_without_indices(inner),
            }
        }
    }

    /// Whether a mark covers the value at `path`, or some of it.
    pub fn touches(&self, path: &[String]) -> bool {
        let Some((step, rest)) = path.split_first().filter(|_| !self.is_whole) else {
            return !self.is_empty();
        };
        let mut inner = [step, EVERY]
            .into_iter()
            .filter_map(|step| self.inside.get(step));
        inner.any(|inner| inner.touches(rest))
    }

    /// Whether a mark's path has `key` in it.
    pub fn mentions(&self, key: &str) -> bool {
        self.inside.contains_key(key) || self.inside.values().any(|inner| inner.mentions(key))
    }

    pub fn is_empty(&self) -> bool {
        !self.is_whole && self.inside.is_empty()
    }

    pub fn add(&mut self, step: &str, marks: Self) {
        if !marks.is_empty() {
            self.inside.entry(step.to_owned()).or_default().merge(marks);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.is_whole |= other.is_whole;
        other
            .inside
            .into_iter()
            .for_each(|(step, marks)| self.add(&step, marks));
    }

    /// From a plan's `sensitive_values`, which has `true` in the place of each.
    pub fn from_shape(shape: &Value) -> Self {
        let mut marks = Self {
            is_whole: *shape == true,
            ..Self::default()
        };
        match shape {
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| marks.add(&index.to_string(), Self::from_shape(item))),
            Value::Object(entries) => entries
                .iter()
                .for_each(|(key, item)| marks.add(key, Self::from_shape(item))),
            _ => {}
        }
        marks
    }
}
