//! The ids and instance keys in progress lines.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::policy::OwnText;
use crate::run::context::RunContext;
use crate::syntax::range_in;

/// `[id=…]`, up to the end of the line or of a JSON event's message; and `["key"]`.
static ID_OR_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let id = r#" \[\w+=(.+?)(?:, \S+ elapsed)?\](?:\x1b|\r?$|","@)"#;
    Regex::new(&format!(r#"(?m-u){id}|\[\\?"(.+?)\\?"\]"#)).expect("a built-in pattern is valid")
});

/// Where `lines` have one that could be a secret, and that no state has shown.
pub fn new_ids(context: &RunContext, lines: &[u8]) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    for line in lines.lines_with_terminator() {
        for id in ID_OR_KEY
            .captures_iter(line)
            .filter_map(|found| found.get(1).or(found.get(2)))
        {
            let text = id.as_bytes().to_str_lossy();
            if context.sources.recorded_text.has(&text)
                || context.masker.policy.shows_suspected_id(&text)
            {
                continue;
            }
            // A JSON event has it again, in a field of its own.
            let field = format!("\"{text}\"");
            let again = line
                .find_iter(&field)
                .map(|at| at + 1..at + field.len() - 1);
            ranges.extend(
                again
                    .chain([id.range()])
                    .map(|range| start + range.start..start + range.end),
            );
        }
        start += line.len();
    }
    ranges
}

/// The ranges of `ids` in `line` that are left when the long words of `own_text` are cut out.
pub fn without_own_text(
    line: &[u8],
    ids: &[Range<usize>],
    own_text: &OwnText,
) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for id in ids {
        let Ok(text) = str::from_utf8(&line[id.clone()]) else {
            ranges.push(id.clone());
            continue;
        };
        for piece in own_text.split_at_long_words(text) {
            if piece == text || !own_text.contains(piece.trim()) {
                let range = range_in(text, piece);
                ranges.push(id.start + range.start..id.start + range.end);
            }
        }
    }
    ranges
}
