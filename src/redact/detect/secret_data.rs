//! Finds the data of a Kubernetes Secret as `kubectl` prints it, in YAML or JSON. The keys are in
//! alphabetical order, so `kind: Secret` comes only after the data. An annotation may repeat the
//! Secret as it was applied, with its `stringData`, in one line of JSON.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::policy::SECRET_KIND;
use crate::redact::span::{Findings, Pace};

/// The key with which such an object starts.
pub const CLUE: &str = "apiVersion";

/// The end of a longer entry of `stringData` is not looked for.
const LONGEST_ENTRY: usize = 16 * 1024;
/// Only a Secret has this key.
pub const STRING_DATA_CLUE: &str = "\"stringData\":{";

/// An entry of `stringData`. Its escapes have been undone, so a quote ends it only before the next entry.
static STRING_ENTRY: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\A"(?<key>[\w.-]+)":"(?<value>(?s:.*?))"(,"[\w.-]+":"|\})"#));
/// From the clue to the first entry of the data.
static OPENING: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\AapiVersion"?: \s* "?v1"?,? \s* "?data"?: \s* \{?"#));
/// One entry whose value is a single word, as base64 is.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"\A[\s,}]* "?(?<key>[\w.-]+)"?: \x20* "?(?<value>[\w+/=]*)"? [,}\r\n]"#)
});
/// What may yet become the opening or an entry.
static BEGUN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"\A( apiVersion"?: \s* "?(v1?)?"?,? \s* "?(d|da|dat|data)?"?
             | [\s,}]* "?[\w.-]*"?:? \x20* "?[\w+/=]*"? )\z"#,
    )
});

fn regex(pattern: &str) -> Regex {
    let mut builder = RegexBuilder::new(pattern);
    let built = builder.unicode(false).ignore_whitespace(true).build();
    built.expect("a built-in pattern is valid")
}

/// An entry of a Secret's data.
pub struct DataEntry {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

impl DataEntry {
    /// `entry` was found in the text from `offset` on.
    fn of(entry: &Captures, offset: usize) -> Self {
        let range_of = |name| {
            let range = entry.name(name).map_or(0..0, |group| group.range());
            offset + range.start..offset + range.end
        };
        Self {
            key: range_of("key"),
            value: range_of("value"),
        }
    }
}

/// The entries that follow a `STRING_DATA_CLUE`, which ends at `start`.
pub fn string_entries(text: &[u8], start: usize) -> Vec<DataEntry> {
    let mut at = start;
    let mut entries = Vec::new();
    while let Some(found) = STRING_ENTRY.captures(&text[at..text.len().min(at + LONGEST_ENTRY)]) {
        let entry = DataEntry::of(&found, at);
        // Past its closing quote and the comma.
        at = entry.value.end + 2;
        entries.push(entry);
        if text[at - 1] == b'}' {
            break;
        }
    }
    entries
}

/// The data of the object whose `CLUE` is at `start`, if it is a Secret. Until its kind has come, it is held.
pub fn entries(text: &[u8], start: usize, pace: Pace, found: &mut Findings) -> Vec<DataEntry> {
    let mut at = start;
    let mut entries = Vec::new();
    if let Some(opening) = OPENING.find(&text[start..]) {
        at += opening.end();
        while let Some(entry) = ENTRY.captures(&text[at..]) {
            // The data may have a key `kind` of its own, but in a Secret its value is in base64.
            match (&entry["key"], &entry["value"]) {
                (b"kind", kind) if kind == SECRET_KIND.as_bytes() => return entries,
                (b"kind", b"ConfigMap") => return Vec::new(),
                _ => {}
            }
            entries.push(DataEntry::of(&entry, at));
            at += entry.get_match().end();
        }
    }
    if pace != Pace::Ended && BEGUN.is_match(&text[at..]) {
        found.hold_from(start);
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_is_held_only_until_its_kind_has_come() {
        let is_held = |text: &str| {
            let mut found = Findings::default();
            entries(text.as_bytes(), 0, Pace::Paused, &mut found);
            found.undecided.is_some()
        };
        let data = "apiVersion: v1\ndata:\n  level: verbose\n";
        assert!(is_held(data));
        assert!(!is_held(&format!("{data}kind: ConfigMap\n")));
        assert!(!is_held("apiVersion: v1\nkind: Pod\n"));
    }
}
