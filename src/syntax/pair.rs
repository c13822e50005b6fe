//! Keys and values, as a whole line has them: in a plan, or in YAML, JSON or dotenv text.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::pair_cursor::{PairCursor, Separator};

const LONGEST_KEY: usize = 256;

static ARROW: LazyLock<Finder> = LazyLock::new(|| Finder::new(" -> "));

pub struct Entry {
    /// Without its quotes. Empty where the line has no key.
    pub key: Range<usize>,
    pub separator: Separator,
    /// All that follows the separator.
    pub rest: Range<usize>,
}

const IS_KEY_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'-'..=b'9' | b'_');
        byte += 1;
    }
    table
};

/// A letter, a digit, or one of `_-./`.
pub fn is_key_byte(byte: u8) -> bool {
    IS_KEY_BYTE[usize::from(byte)]
}

/// The closing quote of the string that opens at `open`.
pub fn closing_quote(line: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr2(line[open], b'\\', line.get(at..)?)?;
        if line[at] != b'\\' {
            return Some(at);
        }
        at += 2;
    }
}

impl Entry {
    /// Reads `line` from `start`, where its lead ends.
    pub fn read(line: &[u8], start: usize) -> Self {
        let end = line.trim_ascii_end().len().max(start);
        Self::with_key(&line[..end], start).unwrap_or(Self {
            key: start..start,
            separator: Separator::None,
            rest: start..end,
        })
    }

    fn with_key(line: &[u8], start: usize) -> Option<Self> {
        let start = start
            + if line[start..].starts_with(b"export ") {
                7
            } else {
                0
            };
        let (key, after) = if matches!(line.get(start)?, b'"' | b'\'') {
            let close = closing_quote(line, start)?;
            (start + 1..close, close + 1)
        } else {
            let end = start + line[start..].iter().position(|&b| !is_key_byte(b))?;
            (start..end, end)
        };
        let mut cursor = PairCursor::new(line, after);
        let sign = cursor.sign()?;
        let (next, is_quoted) = (line.get(cursor.at), key.start > start);
        let separator = match (sign, next) {
            _ if key.is_empty() || key.len() > LONGEST_KEY => return None,
            (Separator::Assignment, Some(b' ')) | (Separator::Colon, None | Some(b' ')) => sign,
            (Separator::Colon, _) if is_quoted => sign,
            (Separator::Assignment | Separator::Equals, Some(_)) => Separator::Equals,
            _ => return None,
        };
        cursor.spaces();
        Some(Self {
            key,
            separator,
            rest: cursor.at..line.len(),
        })
    }

    pub fn is_assignment(&self) -> bool {
        matches!(self.separator, Separator::Assignment | Separator::Equals)
    }

    /// The value of a line of YAML, JSON or dotenv, without quotes. Brackets are no value.
    pub fn text_value(&self, line: &[u8]) -> Option<Range<usize>> {
        let rest = &line[self.rest.clone()];
        if rest.iter().all(|b| b"{}[],|>+-".contains(b)) {
            return None;
        }
        let Range { start, end } = self.rest;
        let is_quoted = matches!(rest[0], b'"' | b'\'');
        let end_without_comma = end - usize::from(rest.ends_with(b","));
        Some(match is_quoted {
            true if end_without_comma > start + 1 && line[end_without_comma - 1] == rest[0] => {
                start + 1..end_without_comma - 1
            }
            _ => start..end,
        })
    }

    /// The strings, numbers and booleans of a line of a plan: two, where it shows a change.
    pub fn hcl_values<'a>(&self, line: &'a [u8]) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (mut next, line) = (Some(self.rest.start), &line[..self.rest.end]);
        std::iter::from_fn(move || {
            loop {
                let at = next?;
                let (value, end) = if *line.get(at)? == b'"' {
                    let close = closing_quote(line, at).unwrap_or(line.len());
                    (Some(at + 1..close), line.len().min(close + 1))
                } else {
                    let length = line[at..].find_byteset(" ,").unwrap_or(line.len() - at);
                    let word = &line[at..at + length];
                    let is_number = word.last().is_some_and(u8::is_ascii_digit)
                        && word.iter().all(|b| b"0123456789.-+e".contains(b));
                    let is_scalar = is_number || word == b"true" || word == b"false";
                    (is_scalar.then_some(at..at + length), at + length)
                };
                next = ARROW.find(&line[end..]).map(|arrow| end + arrow + 4);
                if value.is_some() {
                    return value;
                }
            }
        })
    }
}

/// The two sides of `key=value` or `key = value`.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let entry = Some(Entry::read(text.as_bytes(), 0)).filter(Entry::is_assignment)?;
    Some((text.get(entry.key)?, text.get(entry.rest)?))
}

pub fn unquote(text: &str) -> &str {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// The inside of a quoted string. An escape that JSON lacks leaves all of it as it is.
pub fn unescape_quoted(text: &str) -> String {
    let decoded = text
        .contains('\\')
        .then(|| serde_json::from_str(&format!("\"{text}\"")));
    decoded
        .and_then(Result::ok)
        .unwrap_or_else(|| text.to_owned())
}

/// As shell scripts write one: `DB_HOST`.
pub fn is_variable_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text
            .bytes()
            .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
}
