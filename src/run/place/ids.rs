//! The ids and instance keys in progress lines. Each is one value, so it shows whole or not at all.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::run::context::RunContext;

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
