//! The text that an expression has itself, beside its secrets: `join ` and ` now` in `"join ${var.s} now"`.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::syntax::{is_flag, range_in, ranges_outside};

/// A word this long, such as the host in a URL, is not inside a secret by chance.
const LONG_WORD: usize = 16;

/// Many candidates share one, so its hash is computed once.
#[derive(Default)]
pub struct OwnText {
    /// A line break stands where it is interrupted.
    text: String,
    hash: u64,
    /// In small letters, since a function may have changed their case.
    words: OnceLock<FxHashSet<String>>,
    /// `None` if it has none.
    long_words: OnceLock<Option<AhoCorasick>>,
}

impl OwnText {
    pub fn new(text: String) -> Self {
        Self {
            hash: FxBuildHasher.hash_one(&text),
            text,
            ..Self::default()
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// The pieces of `line` between its own long words. Such a word may be part of a longer one, as
    /// `@db.example.com/main` is of `app:marigold@db.example.com/main`.
    pub fn split_at_long_words<'t>(&self, line: &'t str) -> Vec<&'t str> {
        let long_words = self.long_words.get_or_init(|| {
            let words = self.text.split_whitespace();
            // The value in `--url=VALUE` may have stood after another name, or alone.
            let values = words.clone().filter_map(|word| word.split_once('='));
            let words = words.chain(values.map(|(_, value)| value));
            let long = FxHashSet::from_iter(words.filter(|word| word.len() >= LONG_WORD));
            if long.is_empty() {
                return None;
            }
            let mut builder = AhoCorasick::builder();
            builder
                .match_kind(MatchKind::LeftmostLongest)
                .build(long)
                .ok()
        });
        let Some(long_words) = long_words else {
            return vec![line];
        };
        let own = long_words.find_iter(line).map(|word| word.range());
        let own = own.filter(|word| has_clear_edges(line, word));
        let pieces = ranges_outside(line, own, Vec::new()).into_iter();
        pieces.map(|piece| &line[piece]).collect()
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

/// Whether `line` can be cut at both ends of `word`. An end that is a letter or digit must touch white space,
/// a quote, `=` or nothing. Otherwise `production-cluster` would be cut out of the secret `production-cluster2024!`.
fn has_clear_edges(line: &str, word: &Range<usize>) -> bool {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, '=' | '"' | '\'');
    let is_clear = |inside: Option<char>, outside: Option<char>| {
        !inside.is_some_and(char::is_alphanumeric) || outside.is_none_or(is_separator)
    };
    let own = &line[word.clone()];
    is_clear(own.chars().next(), line[..word.start].chars().next_back())
        && is_clear(own.chars().next_back(), line[word.end..].chars().next())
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
