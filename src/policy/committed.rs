//! The literal text of the files that git has. A reviewer can read it there, so hidden text may show it.
//!
//! With the line `echo "JOIN=${token}" > /etc/app.env` in a committed template, the leaf
//! `echo "JOIN=tulip" > /etc/app.env` has two committed pieces: what stands before `tulip`, and after it.
//!
//! A piece runs from the leaf's start or an interpolation to the leaf's end or an interpolation. Its words
//! must be committed as one run, since those of a passphrase may each be committed somewhere else. A leaf of one
//! word is such a run, in whichever of the stack's files that word stands.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::hidden::Hidden;
use crate::syntax::range_in;

/// Stands for an interpolation.
const GAP: &str = "\0";
/// A longer leaf or line is none that a person has written.
const LONGEST_LINE: usize = 4096;

/// Each version of each file.
pub type CommittedFiles = Arc<[Hidden<String>]>;

#[derive(Default)]
pub struct CommittedText {
    files: OnceLock<CommittedFiles>,
    /// Built when it is first needed.
    index: OnceLock<Index>,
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
        if files.is_empty() || leaf.len() > LONGEST_LINE {
            return Vec::new();
        }
        let index = self.index.get_or_init(|| Index::of(files));
        let tokens = tokens(leaf);
        let mut pieces = Vec::new();
        let mut first = 0;
        while first < tokens.len() {
            let rest = &tokens[first..];
            let count = index.length_of_piece(rest, first > 0);
            // Signs alone, as in `"${a}-${b}"`, would cut any passphrase into its words.
            if rest[..count]
                .iter()
                .any(|token| token.starts_with(char::is_alphanumeric))
            {
                pieces.push(range_in(leaf, rest[0]).start..range_in(leaf, rest[count - 1]).end);
                first += count;
            } else {
                first += 1;
            }
        }
        pieces
    }
}

/// The words of `text`, and each character between them.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// A suffix array, so that a search costs little however often a word is repeated.
#[derive(Default)]
struct Index {
    /// The hash of each token, line after line.
    hashes: Vec<u64>,
    /// From each token to the end of its line, in the order of their hashes.
    suffixes: Vec<Range<u32>>,
}

impl Index {
    fn of(files: &[Hidden<String>]) -> Self {
        let mut index = Self::default();
        let mut seen = FxHashSet::default();
        for line in files.iter().flat_map(|file| file.expose().lines()) {
            if !seen.insert(line) {
                continue;
            }
            // `file()` takes a line as it is, and a template or a string of HCL does not.
            index.add(line);
            let template = as_template(line);
            if template != line {
                template.lines().for_each(|part| index.add(part));
            }
        }
        let Self { hashes, suffixes } = &mut index;
        suffixes.sort_unstable_by_key(|suffix| &hashes[suffix.start as usize..suffix.end as usize]);
        index
    }

    fn add(&mut self, line: &str) {
        if line.len() > LONGEST_LINE {
            return;
        }
        let start = self.hashes.len() as u32;
        self.hashes
            .extend(tokens(line.trim()).into_iter().map(hash));
        let end = self.hashes.len() as u32;
        self.suffixes.extend((start..end).map(|first| first..end));
    }

    /// How many of the `tokens` stand in a row in some line, up to the last of them or to an interpolation.
    fn length_of_piece(&self, tokens: &[&str], follows_gap: bool) -> usize {
        let mut matching = &self.suffixes[..];
        let mut depth = 0;
        if follows_gap {
            matching = self.with_token(matching, depth, GAP);
            depth += 1;
        }
        let mut length = 0;
        for (count, token) in (1..).zip(tokens) {
            matching = self.with_token(matching, depth, token);
            depth += 1;
            if matching.is_empty() {
                break;
            }
            if count == tokens.len() || !self.with_token(matching, depth, GAP).is_empty() {
                length = count;
            }
        }
        length
    }

    /// Of `suffixes` that agree in their first `depth` tokens, those that go on with this one.
    fn with_token<'s>(
        &self,
        suffixes: &'s [Range<u32>],
        depth: usize,
        token: &str,
    ) -> &'s [Range<u32>] {
        let wanted = Some(hash(token));
        let next =
            |suffix: &Range<u32>| suffix.clone().nth(depth).map(|at| self.hashes[at as usize]);
        let rest = &suffixes[suffixes.partition_point(|suffix| next(suffix) < wanted)..];
        &rest[..rest.partition_point(|suffix| next(suffix) == wanted)]
    }
}

fn hash(token: &str) -> u64 {
    FxBuildHasher.hash_one(token)
}

/// `line` with a `GAP` for each interpolation and directive, and without its escapes.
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
            text += GAP;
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
            name    = "${var.a}-${var.b}"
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
            ("marigold-ferry", &[]),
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
