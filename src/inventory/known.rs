//! The texts that must not show inside a hidden value: secrets, and all parts of declared values.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::FxHashSet;

use crate::hidden::Hidden;
use crate::syntax::{decode_base64, stands_alone};

/// A longer secret is found only as the whole of a text.
const LONGEST_SOUGHT: usize = 8 * 1024;

/// A shorter run of letters and digits, such as `sha256`, is in many names.
const SHORTEST_PIECE: usize = 8;

/// All of `text`, and its long runs that have a digit, in lower case.
fn pieces(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let runs = runs.filter(|run| run.contains(|c: char| c.is_ascii_digit()));
    let all = runs
        .chain([text])
        .filter(|piece| piece.len() >= SHORTEST_PIECE);
    all.map(str::to_lowercase)
}

#[derive(Default)]
pub struct KnownTexts {
    secrets: FxHashSet<u64>,
    /// The entries of stores and the words of declared values that were judged to be no secrets.
    spared: FxHashSet<u64>,
    /// Of the secrets that are sought.
    pieces: FxHashSet<u64>,
    sought: Vec<Hidden<String>>,
    /// Built when it is next needed.
    finder: OnceLock<Option<AhoCorasick>>,
    hasher: RandomState,
}

impl KnownTexts {
    /// One that `is_distinctive` is found inside longer texts too.
    pub fn add_secret(&mut self, text: &str, is_distinctive: bool) {
        let is_new = self.secrets.insert(self.hasher.hash_one(text));
        if is_new && is_distinctive && text.len() <= LONGEST_SOUGHT {
            self.sought.push(Hidden::new(text.to_owned()));
            self.finder.take();
            self.pieces
                .extend(pieces(text).map(|piece| self.hasher.hash_one(piece)));
        }
    }

    pub fn add_spared(&mut self, text: &str) {
        self.spared.insert(self.hasher.hash_one(text));
    }

    pub(super) fn withdraw(&mut self, text: &str) {
        self.secrets.remove(&self.hasher.hash_one(text));
    }

    pub fn is_secret(&self, text: &str) -> bool {
        self.secrets.contains(&self.hasher.hash_one(text))
    }

    /// Whether it is a secret that is found inside longer texts too.
    pub fn is_sought(&self, text: &str) -> bool {
        self.is_secret(text) && self.shares_a_piece(text)
    }

    /// Whether it may have been cut out of a secret, or be one in another letter case.
    pub fn shares_a_piece(&self, text: &str) -> bool {
        pieces(text).any(|piece| self.pieces.contains(&self.hasher.hash_one(piece)))
    }

    pub fn is_spared(&self, text: &str) -> bool {
        self.spared.contains(&self.hasher.hash_one(text)) && !self.is_secret(text)
    }

    /// Where secrets stand in `text` as whole words.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let finder = self.finder.get_or_init(|| {
            let mut builder = AhoCorasick::builder();
            builder
                .match_kind(MatchKind::LeftmostLongest)
                .kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.build(self.sought.iter().map(Hidden::expose)).ok()
        });
        let hits = finder
            .iter()
            .flat_map(|finder| finder.find_iter(text))
            .map(|hit| hit.range());
        hits.filter(|hit| stands_alone(text, hit) && self.is_secret(&text[hit.clone()]))
            .collect()
    }

    /// Whether `text` is or holds a secret, perhaps encoded.
    pub fn is_in(&self, text: &str) -> bool {
        let spaced = text.replace('+', " ");
        let unescaped = percent_encoding::percent_decode_str(&spaced).decode_utf8_lossy();
        let decoded = decode_base64(text).unwrap_or_default();
        self.is_secret(text)
            || [text, &unescaped, &decoded]
                .iter()
                .any(|text| !self.find(text).is_empty())
    }
}
