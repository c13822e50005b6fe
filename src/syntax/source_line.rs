//! The values in one line of HCL or JSON that may be mistyped in any way.

use std::ops::Range;

use super::pair;

/// Words of the language, which are no one's value.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "any", "bool", "false", "for", "if", "in", "list", "map", "null", "number", "object", "optional",
    "set", "string", "true", "tuple", "EOF", "EOT",
];
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "backend", "check", "data", "dynamic", "ephemeral", "import", "lifecycle", "locals", "module",
    "output", "provider", "provisioner", "resource", "run", "terraform", "validation", "variable",
    "variables",
];
const REFERENCES: [&str; 6] = ["var.", "local.", "module.", "data.", "each.", "path."];

/// All but keys, block headers, references and the names for which `is_name` holds.
pub fn values_in_source_line(line: &str, is_name: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let (mut values, mut at) = (Vec::new(), 0);
    // A key or a block's header can stand here.
    let mut starts_entry = true;
    let mut labels_left = 0;
    while let Some(&byte) = line.as_bytes().get(at) {
        if is_punctuation(byte) {
            starts_entry = b"{,".contains(&byte) || starts_entry && byte.is_ascii_whitespace();
            labels_left *= usize::from(byte == b' ');
            at += 1;
            continue;
        }
        let (token, end) = token(line, at);
        let (word, after) = (&line[token.clone()], &line[end..]);
        let is_bare = token.start == at;
        let is_word = word.len() <= 64
            && word.bytes().all(pair::is_key_byte)
            && !word.starts_with(|c: char| c.is_ascii_digit());
        let is_key = is_word
            && (after.trim_start().starts_with('=')
                && after.starts_with(' ')
                && !after.trim_start().starts_with("==")
                || starts_entry
                    && (after.trim_start().starts_with("=\"")
                        || after.starts_with(" {")
                        || !is_bare && after.trim_start().starts_with(':')));
        let starts_block = starts_entry && is_bare && BLOCKS.contains(&word);
        let is_language = is_bare
            && (KEYWORDS.contains(&word) || REFERENCES.iter().any(|root| word.starts_with(root)));
        if !(is_key
            || starts_block
            || is_language
            || is_word && labels_left > 0
            || starts_entry && is_name(word))
        {
            values.push(token);
        }
        labels_left = if starts_block {
            2
        } else {
            labels_left.saturating_sub(1)
        };
        (starts_entry, at) = (false, end);
    }
    values
}

fn is_punctuation(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"{}[](),=:".contains(&byte)
}

/// The content of the string or word at `at`, and where it ends.
fn token(line: &str, at: usize) -> (Range<usize>, usize) {
    let bytes = line.as_bytes();
    if bytes[at] == b'"' {
        let close = pair::closing_quote(bytes, at).unwrap_or(line.len());
        return (at + 1..close, line.len().min(close + 1));
    }
    let length = bytes[at..]
        .iter()
        .position(|&b| is_punctuation(b) || b == b'"');
    let end = length.map_or(line.len(), |length| at + length);
    (at..end, end)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_and_values_are_found_whatever_the_typo() {
        for (line, expected) in [
            (r#"gate = "one", "two""#, &["one", "two"][..]),
            (
                r#"variable "gate" { type = string default = "one" sensitive = true }"#,
                &["one"],
            ),
            (r#"gate "one"#, &["one"]),
            (r#"gate = one=two"three"#, &["one", "two", "three"]),
            (r#"{"gate":"one" "next": 17}"#, &["one", "next", "17"]),
            ("user:one", &["user", "one"]),
        ] {
            let values = super::values_in_source_line(line, |name| name == "gate");
            assert_eq!(
                values
                    .into_iter()
                    .map(|range| &line[range])
                    .collect::<Vec<_>>(),
                expected
            );
        }
    }
}
