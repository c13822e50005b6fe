//! Finds `key = value` inside a line, at any depth of quoting: in HCL, in JSON within a string,
//! in a connection string or on a command line.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::keyed_values::KeyedValues;
use crate::policy::{KEY_PREFIXES, Placement, Policy, name_clues};
use crate::redact::search::ShortTextFinder;
use crate::redact::span::{Findings, Pace};
use crate::syntax::{PairCursor, Separator};

const LONGEST_KEY: usize = 128;

pub struct Pairs {
    hints: ShortTextFinder,
}

impl Pairs {
    pub fn new(values: &KeyedValues) -> Self {
        let hints = name_clues()
            .iter()
            .copied()
            .chain(values.own_names.iter().map(String::as_str));
        Self {
            hints: ShortTextFinder::new(hints, true),
        }
    }

    pub fn find(&self, values: &KeyedValues, text: &[u8], pace: Pace, found: &mut Findings) {
        if !values.policy.makes_guesses && !values.has_places() {
            return;
        }
        // A plan has few different keys, and weighing one takes it apart.
        let mut is_of_interest: FxHashMap<&[u8], bool> = FxHashMap::default();
        let mut from = 0;
        for (_, hint) in self.hints.find(text) {
            if hint.start < from {
                continue;
            }
            let key = key_around(text, hint);
            from = key.end;
            let name = &text[key.clone()];

            let mut cursor = PairCursor::new(text, key.end);
            let Some(separator) = cursor.separator(&key) else {
                continue;
            };
            let key_text = name.to_str_lossy();
            let ask = || {
                values.policy.guesses_under(&key_text)
                    || values.policy.is_secret_key(&key_text)
                    || values.own_names.contains(&*key_text)
            };
            if !*is_of_interest.entry(name).or_insert_with(ask) {
                continue;
            }

            for (value, is_certain) in cursor.values(&key, separator, Policy::is_header(&key_text))
            {
                if value.end == text.len() && pace != Pace::Ended {
                    found.hold_from(if pace == Pace::Paused {
                        value.start
                    } else {
                        key.start
                    });
                }
                let placement = match separator {
                    Separator::Space if text[value.clone()].starts_with(b"-") => continue,
                    _ if is_certain => Placement::Value,
                    Separator::Space => Placement::Argument,
                    _ => Placement::Word,
                };
                for span in values.judge(name, text, value, placement) {
                    from = span.range.end;
                    found.spans.push(span);
                }
            }
        }
    }
}

fn key_around(text: &[u8], hint: Range<usize>) -> Range<usize> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let start = hint.start
        - text[..hint.start]
            .iter()
            .rev()
            .take(LONGEST_KEY)
            .take_while(is_part)
            .count();
    let end = hint.end + text[hint.end..].iter().take_while(is_part).count();
    // The `n` of a `\n` is no part of the key.
    let follows_escape = start > 0 && text[start - 1] == b'\\' && start < hint.start;
    let mut prefixes = KEY_PREFIXES.iter();
    match prefixes.find(|prefix| text[..start].ends_with_str(prefix)) {
        Some(prefix) => start - prefix.len()..end,
        None => start + usize::from(follows_escape)..end,
    }
}
