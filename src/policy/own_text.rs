//! The text that an expression has itself, beside its secrets: `join ` and ` now` in `"join ${var.s} now"`.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::syntax::{is_flag, range_in};

/// Many candidates share one, so its hash is computed once.
#[derive(Default)]
pub struct OwnText {
    /// A line break stands where it is interrupted.
    text: String,
    hash: u64,
    /// In small letters, since a function may have changed their case.
    words: OnceLock<FxHashSet<String>>,
}

impl OwnText {
    pub fn new(text: String) -> Self {
        Self {
            hash: FxBuildHasher.hash_one(&text),
            text,
            words: OnceLock::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// `line` from the first to the last of its words that is neither its own nor a flag.
    pub fn trim<'t>(&self, line: &'t str) -> &'t str {
        let words = self.words.get_or_init(|| {
            let words = self.text.split_whitespace();
            words.map(str::to_ascii_lowercase).collect()
        });
        let is_other = |word: &&str| !words.contains(&word.to_ascii_lowercase()) && !is_flag(word);
        let mut others = line.split_whitespace().filter(is_other);
        let Some(first) = others.next() else {
            return "";
        };
        let last = others.next_back().unwrap_or(first);
        &line[range_in(line, first).start..range_in(line, last).end]
    }
}

impl PartialEq for OwnText {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for OwnText {}

impl Hash for OwnText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}
