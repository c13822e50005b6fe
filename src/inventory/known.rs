//! The texts that must not show inside a hidden value: secrets, and all parts of declared values.

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::FxHashSet;

use crate::hidden::Hidden;
use crate::syntax::{decode_base64, stands_alone};

/// A longer secret is found only as the whole of a text.
const LONGEST_SOUGHT: usize = 8 * 1024;

/// A shorter run of letters and digits, such as `sha256`, is in many names.
const SHORTEST_PIECE: usize = 8;

/// An automaton of all secrets costs about as much as looking for each in this many short texts.
const SEARCHES_PER_AUTOMATON: usize = 32;
const SHORT_TEXT: usize = 256;
/// This many secrets are added before the automaton is built anew.
const MOST_UNINDEXED: usize = 256;

/// All of `text`, and its long runs that have a digit, in lower case.
fn pieces(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let runs = runs.filter(|run| run.contains(|c: char| c.is_ascii_digit()));
    let all = runs
        .chain([text])
        .filter(|piece| piece.len() >= SHORTEST_PIECE);
    all.map(str::to_lowercase)
}

fn finder_of<'a>(secrets: impl Iterator<Item = &'a String>) -> Option<AhoCorasick> {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(secrets)
        .ok()
}

/// What such an automaton would find, by looking for one secret after another.
fn find_each<'a>(secrets: impl Iterator<Item = &'a String>, text: &str) -> Vec<Range<usize>> {
    let places = secrets.flat_map(|secret| text.match_indices(secret.as_str()));
    leftmost_longest(places.map(|(at, hit)| at..at + hit.len()).collect())
}

fn leftmost_longest(mut hits: Vec<Range<usize>>) -> Vec<Range<usize>> {
    hits.sort_by_key(|hit| (hit.start, Reverse(hit.end)));
    hits.dedup_by(|next, kept| next.start < kept.end);
    hits
}

#[derive(Default)]
pub struct KnownTexts {
    secrets: FxHashSet<u64>,
    /// Those of the `secrets` that are masked wherever they stand.
    masked: FxHashSet<u64>,
    /// The entries of stores and the words of declared values that were judged to be no secrets.
    spared: FxHashSet<u64>,
    /// Those of the `secrets` that are only a store's settings. Hidden text may show them.
    stored_settings: FxHashSet<u64>,
    /// Of the secrets that are sought.
    pieces: FxHashSet<u64>,
    sought: Vec<Hidden<String>>,
    /// Built once enough has been searched to pay for it. It is `None` if the secrets are too many for one.
    finder: OnceLock<Option<AhoCorasick>>,
    /// How many of the `sought` the finder has or will have. The later ones are looked for one by one, so
    /// that adding and searching in turns does not build it anew each time.
    indexed: usize,
    /// Since the finder was last dropped. A long text counts as several.
    searches: AtomicUsize,
    hasher: RandomState,
}

impl KnownTexts {
    /// One that `is_distinctive` is found inside longer texts too.
    pub fn add_secret(&mut self, text: &str, is_distinctive: bool) {
        let hash = self.hasher.hash_one(text);
        self.stored_settings.remove(&hash);
        let is_new = self.secrets.insert(hash);
        if is_new && is_distinctive && text.len() <= LONGEST_SOUGHT {
            self.sought.push(Hidden::new(text.to_owned()));
            let has_room = self.sought.len() - self.indexed <= MOST_UNINDEXED;
            if !has_room || self.finder.get().is_none() {
                self.finder.take();
                self.indexed = self.sought.len();
                *self.searches.get_mut() = 0;
            }
            self.pieces
                .extend(pieces(text).map(|piece| self.hasher.hash_one(piece)));
        }
    }

    pub fn add_stored_setting(&mut self, text: &str) {
        if !self.is_secret(text) {
            self.add_secret(text, true);
            self.stored_settings.insert(self.hasher.hash_one(text));
        }
    }

    /// Whether it is a secret, and more than a store's setting.
    pub fn never_shows(&self, text: &str) -> bool {
        self.is_secret(text) && !self.is_stored_setting(text)
    }

    pub fn is_stored_setting(&self, text: &str) -> bool {
        self.stored_settings.contains(&self.hasher.hash_one(text))
    }

    pub fn add_masked(&mut self, text: &str) {
        self.masked.insert(self.hasher.hash_one(text));
    }

    pub fn is_masked(&self, text: &str) -> bool {
        self.masked.contains(&self.hasher.hash_one(text)) && self.is_secret(text)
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

    /// Whether it may have been cut out of a secret, or be one in another letter case.
    pub fn shares_a_piece(&self, text: &str) -> bool {
        pieces(text).any(|piece| self.pieces.contains(&self.hasher.hash_one(piece)))
    }

    pub fn is_spared(&self, text: &str) -> bool {
        self.spared.contains(&self.hasher.hash_one(text)) && !self.is_secret(text)
    }

    /// Where secrets stand in `text` as whole words.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let (indexed, later) = self.sought.split_at(self.indexed);
        let cost = 1 + text.len() / SHORT_TEXT;
        let searches = self.searches.fetch_add(cost, Ordering::Relaxed) + cost;
        let mut finder = None;
        if searches > SEARCHES_PER_AUTOMATON {
            finder = self
                .finder
                .get_or_init(|| finder_of(indexed.iter().map(Hidden::expose)))
                .as_ref();
        }
        let unindexed = if finder.is_some() {
            later
        } else {
            &self.sought
        };
        let unindexed = unindexed.iter().map(Hidden::expose);
        let mut hits = find_each(unindexed.filter(|secret| text.contains(*secret)), text);
        if let Some(finder) = finder {
            hits.extend(finder.find_iter(text).map(|hit| hit.range()));
            hits = leftmost_longest(hits);
        }
        hits.retain(|hit| stands_alone(text, hit) && self.is_secret(&text[hit.clone()]));
        hits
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_secrets_are_found_before_and_after_the_automaton_is_built() {
        let mut known = KnownTexts::default();
        let text = "a Zr5-made-up-2 b xQ7-made-up c Q7-made-up d late-9Kw";
        let assert_finds = |known: &KnownTexts, expected: &[&str]| {
            for _ in 0..2 * SEARCHES_PER_AUTOMATON {
                let found = known.find(text).into_iter().map(|range| &text[range]);
                assert_eq!(found.collect::<Vec<_>>(), expected);
            }
            assert!(known.finder.get().is_some());
        };
        for secret in ["Zr5-made-up", "Zr5-made-up-2", "Q7-made-up", "absent-4Tm"] {
            known.add_secret(secret, true);
        }
        assert_finds(&known, &["Zr5-made-up-2", "Q7-made-up"]);
        known.add_secret("late-9Kw", true);
        assert_finds(&known, &["Zr5-made-up-2", "Q7-made-up", "late-9Kw"]);
    }

    #[test]
    fn a_secret_is_found_though_no_automaton_can_be_built() {
        let mut known = KnownTexts::default();
        known.add_secret("Zr5-made-up", true);
        known.finder = OnceLock::from(None);
        known.searches = AtomicUsize::new(SEARCHES_PER_AUTOMATON);
        assert!(known.is_in("a Zr5-made-up b"));
    }
}
