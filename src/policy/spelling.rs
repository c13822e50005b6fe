//! What the configuration spells out in the open.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::looks;
use crate::syntax::node::range_in;

/// A longer text is not tried as a join of open pieces: that takes the square of its words.
const LONGEST_BUILT: usize = 512;

/// Each open text takes many times its size to index. Leaving one out only masks more.
const MOST_ENTRIES: usize = 200_000;
const MOST_BYTES: usize = 4_000_000;

/// Where an open text stands.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Spelled {
    /// A block label or a key, which addresses and plans are made of.
    Name,
    /// A literal, with the key that it stands under.
    Literal(String),
    Variable,
    /// In a file that the configuration reads, which may be a file of secrets.
    File,
}

#[derive(Default)]
pub struct Spelling {
    entries: Vec<(Spelled, String)>,
    bytes: usize,
    seen: FxHashSet<(Spelled, String)>,
    entries_by_word: FxHashMap<String, Vec<usize>>,
    /// What a longer text can be joined from, and whether only files have it.
    pieces: FxHashMap<String, bool>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn core(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_alphanumeric())
}

impl Spelling {
    pub fn add(&mut self, place: &Spelled, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if self.entries.len() == MOST_ENTRIES || self.bytes + line.len() > MOST_BYTES {
                return;
            }
            let entry = (place.clone(), line.to_owned());
            if !self.seen.insert(entry.clone()) {
                continue;
            }
            let index = self.entries.len();
            self.bytes += line.len();
            for word in words(line) {
                let entries = self.entries_by_word.entry(word.to_owned()).or_default();
                if entries.last() != Some(&index) {
                    entries.push(index);
                }
            }
            self.entries.push(entry);
            if *place != Spelled::Name {
                self.add_piece(place, line);
            }
        }
    }

    /// A stretch of a template, whose first and last words may be joined to other values.
    pub fn add_fragment(&mut self, place: &Spelled, text: &str) {
        self.add(place, text);
        let mut tokens = text.split(|c: char| c.is_whitespace() || "\"'=,".contains(c));
        for token in [tokens.next(), tokens.next_back()].into_iter().flatten() {
            self.add_piece(place, token);
        }
    }

    fn add_piece(&mut self, place: &Spelled, text: &str) {
        *self.pieces.entry(core(text).to_owned()).or_insert(true) &= *place == Spelled::File;
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.places_of(word)
            .any(|place| matches!(place, Spelled::Name | Spelled::Literal(_)))
    }

    pub fn has_name(&self, text: &str) -> bool {
        self.places_of(text).any(|place| *place == Spelled::Name)
    }

    /// A literal under the secret's own name is where the secret comes from, not another use.
    pub fn has_elsewhere(&self, text: &str, own_name: &str) -> bool {
        self.places_of(text).any(|place| match place {
            Spelled::Literal(key) => key != own_name,
            other => *other == Spelled::Name,
        })
    }

    /// Whether `text` stands in a literal or open variable, or is a join of such.
    pub fn builds(&self, text: &str) -> bool {
        self.builds_with(text, false)
    }

    fn builds_with(&self, text: &str, files: bool) -> bool {
        let text = core(text);
        if self
            .places_of(text)
            .any(|place| files || *place != Spelled::File)
        {
            return true;
        }
        if text.is_empty() || text.len() > LONGEST_BUILT {
            return false;
        }
        // Pieces join only between words, or `admin` and `123` would spell out a password.
        let words: Vec<Range<usize>> = words(text).map(|word| range_in(text, word)).collect();
        let mut is_reached = vec![true];
        for last in &words {
            let is_piece = |first: &Range<usize>| {
                self.pieces
                    .get(&text[first.start..last.end])
                    .is_some_and(|&is_in_files| files || !is_in_files)
            };
            let reaches = is_reached
                .iter()
                .zip(&words)
                .any(|(&is_reached, first)| is_reached && is_piece(first));
            is_reached.push(reaches);
        }
        is_reached.last() == Some(&true)
    }

    /// Each entry that holds `text` as whole words.
    fn places_of<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Spelled> {
        let entries_of = |word| {
            self.entries_by_word
                .get(word)
                .map_or(&[][..], Vec::as_slice)
        };
        let rarest = words(text)
            .map(entries_of)
            .min_by_key(|entries| entries.len());
        rarest.unwrap_or_default().iter().filter_map(move |&index| {
            let (place, entry) = &self.entries[index];
            entry
                .match_indices(text)
                .any(|(at, _)| looks::stands_alone(entry, &(at..at + text.len())))
                .then_some(place)
        })
    }
}
