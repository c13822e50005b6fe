//! The literal text of the files that git has. A reviewer can read it there, so hidden text may show it.
//!
//! With the line `echo "JOIN=${token}" > /etc/app.env` in a committed template, the leaf
//! `echo "JOIN=tulip" > /etc/app.env` has two committed pieces: what stands before `tulip`, and after it.
//!
//! A piece runs from the leaf's start or an interpolation to the leaf's end or an interpolation. Single
//! words do not count, since those of a passphrase may each be committed somewhere else.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use crate::hidden::Hidden;
use crate::syntax::WordIndex;

/// Stands for an interpolation in a query. The index has it twice, so that a match ends at no letter.
const GAP: &str = "\0";
/// A longer leaf is no line that a person has written.
const LONGEST_LEAF: usize = 4096;

/// Each version of each file.
pub type CommittedFiles = Arc<[Hidden<String>]>;

#[derive(Default)]
pub struct CommittedText {
    files: OnceLock<CommittedFiles>,
    /// Built when it is first needed.
    index: OnceLock<WordIndex<()>>,
}

impl CommittedText {
    /// Git is asked once in a run, so a later answer is the same.
    pub fn set(&self, files: CommittedFiles) {
        self.files.get_or_init(|| files);
    }

    pub fn is_empty(&self) -> bool {
        self.files.get().is_none_or(|files| files.is_empty())
    }

    /// The committed pieces of `leaf`, in order.
    pub fn pieces(&self, leaf: &str) -> Vec<Range<usize>> {
        let Some(files) = self.files.get() else {
            return Vec::new();
        };
        if files.is_empty() || leaf.len() > LONGEST_LEAF {
            return Vec::new();
        }
        let index = self.index.get_or_init(|| index(files));
        let edges = word_edges(leaf);
        let mut pieces: Vec<Range<usize>> = Vec::new();
        for (number, &start) in edges.iter().enumerate() {
            if pieces.last().is_some_and(|last| start < last.end) {
                continue;
            }
            if let Some(end) = end_of_piece(index, leaf, start, &edges[number + 1..]) {
                pieces.push(start..end);
            }
        }
        pieces
    }
}

/// The places in `text` that are not inside a word.
fn word_edges(text: &str) -> Vec<usize> {
    let is_edge = |&at: &usize| {
        !text[..at].ends_with(char::is_alphanumeric)
            || !text[at..].starts_with(char::is_alphanumeric)
    };
    let places = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    places.filter(is_edge).collect()
}

/// The last of the `ends` up to which `leaf` has a committed piece from `start` on.
fn end_of_piece(index: &WordIndex<()>, leaf: &str, start: usize, ends: &[usize]) -> Option<usize> {
    let lead = if start == 0 { "" } else { GAP };
    let has = |end: usize, trail: &str| index.has(&[lead, &leaf[start..end], trail].concat());
    // Most leaves are committed whole or not at all.
    if has(leaf.len(), "") {
        return Some(leaf.len());
    }
    let mut longest = None;
    for &end in ends {
        // The index is one of words, so signs alone tell nothing yet.
        if !leaf[start..end].contains(char::is_alphanumeric) {
            continue;
        }
        if has(end, GAP) {
            longest = Some(end);
        }
        // A match can't end between a sign and a word, so only the end of a word can rule out more.
        if leaf[..end].ends_with(char::is_alphanumeric) && !has(end, "") {
            break;
        }
    }
    longest
}

fn index(files: &[Hidden<String>]) -> WordIndex<()> {
    let mut index = WordIndex::new();
    let mut seen = FxHashSet::default();
    for line in files.iter().flat_map(|file| file.expose().lines()) {
        if !seen.insert(line) {
            continue;
        }
        // `file()` takes a line as it is, and a template or a string of HCL does not.
        index.add(line, ());
        if line.contains(['{', '\\']) {
            index.add(&as_template(line), ());
        }
    }
    index
}

/// `line` with a double `GAP` for each interpolation and directive, and without its escapes.
fn as_template(line: &str) -> String {
    const ESCAPES: [(&str, &str); 5] = [
        ("$${", "${"),
        ("%%{", "%{"),
        ("\\\"", "\""),
        ("\\\\", "\\"),
        ("\\n", "\n"),
    ];
    let mut text = String::new();
    let mut rest = line;
    while let Some(next) = rest.chars().next() {
        if let Some((escape, meaning)) = ESCAPES.iter().find(|(one, _)| rest.starts_with(one)) {
            text += meaning;
            rest = &rest[escape.len()..];
        } else if rest.starts_with("${") || rest.starts_with("%{") {
            text.extend([GAP, GAP]);
            rest = after_closing_brace(rest);
        } else {
            text.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    text
}

/// What follows the brace that closes the first one in `text`.
fn after_closing_brace(text: &str) -> &str {
    let mut depth = 0;
    for (at, brace) in text.match_indices(['{', '}']) {
        depth += if brace == "{" { 1 } else { -1 };
        if depth == 0 {
            return &text[at + 1..];
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_ends_at_the_edge_of_the_leaf_or_at_an_interpolation() {
        let file = r#"
            user    = "shopper"
            bucket  = "${lookup({ a = 1 }, "a")}-uploads"
            command = "set -e\nrun \"$${HOME}\" as ${var.user}"
            # a marigold by the ferry
            echo "JOIN=${token}" > /etc/app.env
        "#;
        let committed = CommittedText::default();
        committed.set([Hidden::new(file.to_owned())].into());
        for (leaf, wanted) in [
            ("shopper", &["shopper"][..]),
            ("shop", &[]),
            ("prod-uploads", &["-uploads"]),
            ("prod-uploads-old", &[]),
            ("run \"${HOME}\" as ann", &["run \"${HOME}\" as "]),
            ("marigold ferry", &[]),
            (
                "echo \"JOIN=tulip\" > /etc/app.env",
                &["echo \"JOIN=", "\" > /etc/app.env"],
            ),
        ] {
            let pieces = committed.pieces(leaf).into_iter();
            assert_eq!(Vec::from_iter(pieces.map(|piece| &leaf[piece])), wanted);
        }
    }
}
