//! Text that can hold no new secret, because a state or plan that has been read has it already.

use std::hash::{BuildHasher, RandomState};
use std::sync::{LazyLock, Mutex};

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::locking::lock;
use crate::policy::Policy;
use crate::terraform::{Address, Mode, Record};

/// What the engine prints around the values of outputs.
#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    "<<EOT", "<<-EOT", "EOT", "Outputs", "null", "tobool", "tolist", "tomap",
    "tonumber", "toset", "tostring",
];

static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""id": ?"[^"]*""#).expect("a built-in pattern is valid"));

/// The words of outputs, ids and instance keys at least, by their hashes.
#[derive(Default)]
pub struct FamiliarText {
    words: Mutex<FxHashSet<u64>>,
    hasher: RandomState,
}

/// They are cut alike in JSON and in what the engine prints. Where the two escape a word in
/// different ways, it only counts as new.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || "\"=,[](){}".contains(c));
    pieces
        .flat_map(|piece| piece.split("\\n"))
        .map(|word| word.trim_matches(':'))
        .filter(|word| !word.is_empty())
}

impl FamiliarText {
    /// With `all_attributes`, also what data sources have read, and the other words that might be suspected.
    pub fn add(&self, record: &Record, all_attributes: bool) {
        let mut known = lock(&self.words);
        let mut add = |text: &str| known.extend(words(text).map(|word| self.hasher.hash_one(word)));
        for object in &record.objects {
            if object.mode == Mode::Output {
                add(&object.kind);
                object.sides().for_each(|side| add(&side.json));
            } else {
                Address::parse(&object.address)
                    .keys
                    .iter()
                    .for_each(|key| add(key));
                let ids = object.sides().flat_map(|side| ID.find_iter(&side.json));
                ids.for_each(|id| add(id.as_str()));
                let all = object.sides().filter(|_| all_attributes);
                let words = all.flat_map(|side| words(&side.json));
                words
                    .filter(|word| object.mode == Mode::Data || Policy::may_be_suspected(word))
                    .for_each(&mut add);
            }
        }
    }

    pub fn has(&self, text: &str) -> bool {
        let known = lock(&self.words);
        words(text)
            .all(|word| SYNTAX.contains(&word) || known.contains(&self.hasher.hash_one(word)))
    }
}
