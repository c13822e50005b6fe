//! Text that can hold no new secret, because a state or plan that has been read has it already.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::{LazyLock, Mutex};

use bstr::ByteVec;
use regex::Regex;
use rustc_hash::FxHashSet;

use crate::locking::lock;
use crate::policy::Policy;
use crate::redact::unescape;
use crate::terraform::{Mode, Record};

/// What the engine prints around the values of outputs.
#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    "<<EOT", "<<-EOT", "EOT", "Outputs", "null", "tobool", "tolist", "tomap",
    "tonumber", "toset", "tostring",
];

static ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""id": ?"(?:[^"\\]|\\.)*""#).expect("a built-in pattern is valid")
});

/// The words of outputs, ids and instance keys at least, by their hashes.
#[derive(Default)]
pub struct RecordedText {
    words: Mutex<FxHashSet<u64>>,
    hasher: RandomState,
}

/// A state, the engine and a provider each escape a text in their own way.
fn unescaped(text: &str) -> Cow<'_, str> {
    unescape(text.as_bytes()).map_or(text.into(), |view| view.text.into_string_lossy().into())
}

/// They are cut alike in JSON and in what the engine prints.
fn words(unescaped: &str) -> impl Iterator<Item = &str> {
    let pieces = unescaped.split(|c: char| c.is_whitespace() || "\"=,[](){}".contains(c));
    pieces
        .map(|word| word.trim_matches(':'))
        .filter(|word| !word.is_empty())
}

impl RecordedText {
    /// With `all_attributes`, also what data sources have read, and the other words that might be suspected.
    pub fn add(&self, record: &Record, all_attributes: bool) {
        let mut known = lock(&self.words);
        let mut add = |text: &str| {
            known.extend(words(&unescaped(text)).map(|word| self.hasher.hash_one(word)))
        };
        for object in &record.objects {
            if object.mode == Mode::Output {
                add(&object.kind);
                object.sides().for_each(|side| add(&side.json));
            } else {
                object.address.keys().iter().for_each(|key| add(key));
                let ids = object.sides().flat_map(|side| ID.find_iter(&side.json));
                ids.for_each(|id| add(id.as_str()));
                for side in object.sides().filter(|_| all_attributes) {
                    words(&unescaped(&side.json))
                        .filter(|word| object.mode == Mode::Data || Policy::may_be_suspected(word))
                        .for_each(&mut add);
                }
            }
        }
    }

    pub fn has(&self, text: &str) -> bool {
        let known = lock(&self.words);
        words(&unescaped(text))
            .all(|word| SYNTAX.contains(&word) || known.contains(&self.hasher.hash_one(word)))
    }
}
