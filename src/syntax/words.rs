//! Runs of whole words: `acme-prod` in `acme-prod-logs`, but not in `acme-production`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::hidden::Hidden;

/// Lines of text, each with a tag, that can be searched for a run of words.
pub struct WordIndex<T> {
    lines: Vec<(Hidden<String>, T)>,
    by_word: FxHashMap<Hidden<String>, Vec<usize>>,
}

fn words(text: &str) -> impl Iterator<Item = Hidden<String>> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.map(|word| Hidden::new(word.to_owned()))
}

/// Whether no letter or digit touches `range` of `text`.
pub fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric)
        && !text[range.end..].starts_with(char::is_alphanumeric)
}

impl<T: Copy> WordIndex<T> {
    pub fn new() -> Self {
        let (lines, by_word) = Default::default();
        Self { lines, by_word }
    }

    pub fn add(&mut self, text: &str, tag: T) {
        for line in text.lines() {
            let number = self.lines.len();
            for word in words(line) {
                let lines = self.by_word.entry(word).or_default();
                lines.extend((lines.last() != Some(&number)).then_some(number));
            }
            self.lines.push((Hidden::new(line.to_owned()), tag));
        }
    }

    /// The tags of the lines that hold `run`.
    pub fn find(&self, run: &str) -> impl Iterator<Item = T> {
        let with_word = |word| self.by_word.get(&word).map_or(&[][..], Vec::as_slice);
        let rarest = words(run).map(with_word).min_by_key(|lines| lines.len());
        rarest.into_iter().flatten().filter_map(move |&number| {
            let (line, tag) = (self.lines[number].0.expose(), self.lines[number].1);
            let mut starts = line.match_indices(run);
            starts
                .any(|(at, _)| stands_alone(line, &(at..at + run.len())))
                .then_some(tag)
        })
    }
}
