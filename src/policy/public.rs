//! What Terraform rightly prints in the clear.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::looks;
use super::names::{self, Key};
use super::report::OpenLeaf;
use crate::hidden::Hidden;
use crate::syntax::leaves;

#[derive(Default)]
pub struct PublicText {
    leaves: Vec<OpenLeaf>,
    /// Built when it is first needed.
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// Each line of each leaf, and how far it can be trusted.
    lines: Vec<(Hidden<String>, Trust)>,
    by_word: FxHashMap<Hidden<String>, Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Trust {
    /// It may be a copy of a secret's own source.
    Shared,
    Open,
    /// It is a name, or its key says name, id or setting.
    Named,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

impl PublicText {
    pub fn new(leaves: Vec<OpenLeaf>) -> Self {
        let index = OnceLock::new();
        Self { leaves, index }
    }

    /// A password may be pasted into the open by mistake, so what looks like one or stands under a
    /// secret's key needs a key that says it is a name.
    pub fn has(&self, key: Key, text: &str) -> bool {
        let is_like_a_password = looks::is_generated(text)
            || text.contains(char::is_numeric)
                && text.contains(char::is_alphabetic)
                && text.chars().all(char::is_alphanumeric);
        let needed = match (is_like_a_password, key.weight.says_secret()) {
            (true, _) if !looks::has_name_characters(text) => return false,
            _ if names::is_naming(key.name) && !key.weight.says_secret() => Trust::Shared,
            (false, false) => Trust::Open,
            _ => Trust::Named,
        };
        self.finds(text, needed)
    }

    pub fn has_anywhere(&self, text: &str) -> bool {
        self.finds(text, Trust::Shared)
    }

    /// Whether a line that is trusted this far holds `text` as a run of whole words.
    fn finds(&self, text: &str, needed: Trust) -> bool {
        let Index { lines, by_word } = self.index.get_or_init(|| Index::of(&self.leaves));
        let with_word = |word: &str| {
            by_word
                .get(&Hidden::new(word.to_owned()))
                .map_or(&[][..], Vec::as_slice)
        };
        let rarest = words(text).map(with_word).min_by_key(|lines| lines.len());
        rarest.unwrap_or_default().iter().any(|&number| {
            let (line, trust) = (lines[number].0.expose(), lines[number].1);
            let stands_alone = |(at, _)| {
                !line[..at].ends_with(char::is_alphanumeric)
                    && !line[at + text.len()..].starts_with(char::is_alphanumeric)
            };
            trust >= needed && line.match_indices(text).any(stands_alone)
        })
    }
}

impl Index {
    fn of(open_leaves: &[OpenLeaf]) -> Self {
        let mut index = Self::default();
        for OpenLeaf {
            key,
            text,
            is_shared,
        } in open_leaves
        {
            let Some(key) = key else {
                index.add(text.expose(), Trust::Named);
                continue;
            };
            let mut add = |key: &str, text: &str| {
                let trust = match is_shared {
                    _ if names::weigh(key).says_secret() => return,
                    // The login or path in a URL is no name, whatever its key says.
                    _ if names::is_naming(key)
                        && !text.contains([' ', '\n', '?'])
                        && !text.contains("://") =>
                    {
                        Trust::Named
                    }
                    true => Trust::Shared,
                    false => Trust::Open,
                };
                text.lines().for_each(|line| index.add(line, trust));
            };
            match leaves::of_text(text.expose()) {
                Some(leaves) => leaves
                    .iter()
                    .for_each(|leaf| add(leaf.meaning(), leaf.text())),
                None => add(key, text.expose()),
            }
        }
        index
    }

    fn add(&mut self, line: &str, trust: Trust) {
        let number = self.lines.len();
        for word in words(line) {
            let lines = self
                .by_word
                .entry(Hidden::new(word.to_owned()))
                .or_default();
            lines.extend((lines.last() != Some(&number)).then_some(number));
        }
        self.lines.push((Hidden::new(line.to_owned()), trust));
    }
}
