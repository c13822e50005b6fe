//! Variables and constants that may be too large to take apart. Such a one is unknown as a whole,
//! but a member can still be picked from it.

use std::sync::Arc;

use serde_json::Value;

/// The largest file or variable that is worked out unless a secret is made from it.
pub const SMALL_INPUT_BYTES: u64 = 4_000_000;

/// The member of `root` at `path`.
pub struct Data {
    root: Arc<Value>,
    path: Vec<String>,
    pub is_traced: bool,
}

impl Data {
    pub fn new(root: &Arc<Value>, is_traced: bool) -> Self {
        Self {
            root: Arc::clone(root),
            path: Vec::new(),
            is_traced,
        }
    }

    pub fn member(&self, key: &str) -> Self {
        Self {
            path: [&self.path[..], &[key.to_owned()]].concat(),
            ..Self::new(&self.root, self.is_traced)
        }
    }

    pub fn json(&self) -> Option<&Value> {
        let mut keys = self.path.iter();
        keys.try_fold(&*self.root, |json, key| match json {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        })
    }
}
