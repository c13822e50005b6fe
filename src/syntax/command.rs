//! Flags, and the words of a command that they name.
//!
//! One dash and a word is ambiguous: `-password` is a flag for a Go program, and `-pmarigold` is a flag with
//! its value for `mysql`. So `is_flag` says what is safe to show, and `may_be_flag` what may name the next word.

use super::pair::{is_variable_name, split};

/// The words of a line that has no known structure, each with the word that may be its key.
pub fn labelled_words(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let line_key = split(line.trim_start()).map(|(key, _)| key);
    let mut label = "";
    line.split_whitespace()
        .filter(|word| *word != "=")
        .map(move |word| {
            let (key, value) = split(word).unwrap_or((label, word));
            let is_label = word.starts_with("--") && value == word
                || word.ends_with(':')
                || line_key == Some(word);
            label = if is_label { word } else { "" };
            (
                key,
                value.trim_end_matches([',', ';']).trim_matches(['"', '\'']),
            )
        })
}

/// `--name` or `-n`, with no value attached.
pub fn is_flag(word: &str) -> bool {
    match word.as_bytes() {
        [b'-', letter] => letter.is_ascii_alphabetic(),
        [b'-', b'-', b'a'..=b'z', rest @ ..] => rest
            .iter()
            .all(|b| b.is_ascii_lowercase() || b"-_.".contains(b)),
        _ => false,
    }
}

/// As `is_flag`, but also `-name` and `--dbName`.
pub fn may_be_flag(word: &str) -> bool {
    word.starts_with('-') && !word.contains(['=', ' '])
}

/// A word of a command, as it is written.
pub struct Word<'a> {
    /// The flag before it, or the name in its `lead`. Empty if it has neither.
    pub name: &'a str,
    /// `NAME=` or `--name=`, where it starts so.
    pub lead: Option<&'a str>,
    pub value: &'a str,
}

/// White space within quotes ends no word.
pub fn command_words(line: &str) -> impl Iterator<Item = Word<'_>> {
    let mut quote = None;
    let ends_word = move |c: char| {
        match quote {
            None if matches!(c, '"' | '\'') => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        quote.is_none() && c.is_whitespace()
    };
    let words = line.split(ends_word).filter(|word| !word.is_empty());
    let mut flag = "";
    words.map(move |word| {
        let has_name = |(name, value): &(&str, &str)| {
            !value.is_empty() && (is_flag(name) || is_variable_name(name))
        };
        let named = word.split_once('=').filter(has_name);
        let (name, value) = named.unwrap_or((flag, word));
        flag = if may_be_flag(word) { word } else { "" };
        let lead = named.map(|_| &word[..=name.len()]);
        Word { name, lead, value }
    })
}
