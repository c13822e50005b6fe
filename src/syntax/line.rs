//! What stands before the text of a printed line: prefixes, indentation and diff markers.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

/// How the prefixes end that Terraform puts before a provisioner's lines, and Terragrunt before
/// Terraform's.
const PREFIX_ENDS: &[&str] = &["-exec): ", " terraform: ", " tofu: "];

/// The range of each such prefix in `text`, in order.
pub fn line_prefixes(text: &[u8]) -> Vec<Range<usize>> {
    static FINDERS: LazyLock<Vec<Finder>> =
        LazyLock::new(|| PREFIX_ENDS.iter().map(Finder::new).collect());
    let mut found: Vec<Range<usize>> = Vec::new();
    for finder in FINDERS.iter() {
        let mut from = 0;
        while let Some(at) = finder.find(&text[from..]).map(|at| from + at) {
            let start = text[..at]
                .rfind_byte(b'\n')
                .map_or(0, |newline| newline + 1);
            let before = &text[start..at];
            let is_terragrunt = before.contains_str("STDOUT") || before.contains_str("STDERR");
            if is_terragrunt || before.ends_with(b"(local") || before.ends_with(b"(remote") {
                found.push(start..at + finder.needle().len());
            }
            from = text[at..]
                .find_byte(b'\n')
                .map_or(text.len(), |length| at + length);
        }
    }
    found.sort_by_key(|prefix| (prefix.start, usize::MAX - prefix.end));
    found.dedup_by_key(|prefix| prefix.start);
    found
}

/// The length of a line's indentation, diff markers and list dashes.
pub fn indentation(line: &[u8]) -> usize {
    let mut at = 0;
    loop {
        match line[at..] {
            [b' ' | b'\t', ..] => at += 1,
            [b'+' | b'-' | b'~', b' ', ..] => at += 2,
            [b'+' | b'-' | b'~'] => at += 1,
            _ => return at,
        }
    }
}

/// The length of all that comes before a line's own text.
pub fn line_lead(line: &[u8]) -> usize {
    let prefix = line_prefixes(line).first().map_or(0, |prefix| prefix.end);
    prefix + indentation(&line[prefix..])
}
