//! Variables and constants that may be too large to take apart. Such a one is unknown as a whole,
//! but a member can still be picked from it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::values::{Traced, Values};
use crate::limits;
use crate::value::weight;

/// The largest file or variable that is worked out unless a secret is made from it.
pub const SMALL_INPUT_BYTES: u64 = 4_000_000;

/// The member of `root` at `path`.
#[derive(Clone)]
pub struct Data {
    root: Arc<Value>,
    path: Vec<String>,
    is_traced: bool,
}

#[derive(Default)]
pub struct LargeData {
    /// By the id of the unknown value that stands for it.
    unopened: FxHashMap<usize, Data>,
    picked: FxHashMap<(usize, String), Traced>,
}

impl Data {
    pub fn new(root: &Arc<Value>, is_traced: bool) -> Self {
        Self {
            root: Arc::clone(root),
            path: Vec::new(),
            is_traced,
        }
    }

    fn json(&self) -> Option<&Value> {
        let mut keys = self.path.iter();
        keys.try_fold(&*self.root, |json, key| match json {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        })
    }
}

impl Values {
    pub(super) fn of_data(&mut self, data: Data, most_bytes: u64) -> Traced {
        let Some(json) = data.json() else {
            return self.one_of(Vec::new());
        };
        let bytes = weight(json);
        let is_small = limits::check_size(bytes, most_bytes).map_err(Into::into);
        match is_small.and_then(|()| self.spend(bytes)) {
            Ok(()) => self.of_json(json, data.is_traced),
            Err(limit) => {
                let unknown = self.failed(limit, &[]);
                self.large_data.unopened.insert(unknown.id, data);
                unknown
            }
        }
    }

    /// `None` unless `collection` stands for data that was too large.
    pub(super) fn pick_from_data(&mut self, collection: Traced, key: &str) -> Option<Traced> {
        let mut data = self.large_data.unopened.get(&collection.id)?.clone();
        let place = (collection.id, key.to_owned());
        if let Some(member) = self.large_data.picked.get(&place) {
            return Some(*member);
        }
        data.path.push(key.to_owned());
        let member = self.of_data(data, SMALL_INPUT_BYTES);
        self.large_data.picked.insert(place, member);
        Some(member)
    }
}
