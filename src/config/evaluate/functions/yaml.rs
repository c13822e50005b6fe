//! `yamldecode`, which reads YAML 1.1 with its aliases and merged keys.

use std::sync::LazyLock;

use granit_parser::{Event, Parser, ScalarStyle};
use regex::Regex;
use rustc_hash::FxHashMap;

use super::call::Call;
use super::encodings::reencoded;
use crate::config::evaluate::value::{
    Member, Number, Outcome, Stop, Traced, Type, UnknownCauses, Values,
};
use crate::limits::NESTING;

/// A decimal number, as every version reads it.
static DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?$").expect("a built-in pattern is valid")
});
/// The other words that Terraform may take for a number or a time, unless they are quoted.
static ODD_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix-u)^([-+]?\.(inf|nan)|\d{4}-\d\d?-\d[-+:.\dtz\ ]*
        |[-+]?(0[box][0-9a-f_]+|(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(e[-+]?\d+)?))$";
    Regex::new(pattern).expect("a built-in pattern is valid")
});

/// A list or map whose end is yet to come.
struct Unfinished {
    is_map: bool,
    anchor: usize,
    /// In a map, keys and values take turns.
    contents: Vec<Traced>,
}

pub fn yamldecode(call: &mut Call) -> Outcome {
    if let Some(value) = reencoded(call, |_| true)? {
        return Ok(value);
    }
    let text = call.text_with_holes(0)?;
    let value = document(call.values, text.trim_start_matches('\u{feff}'))?;
    Ok(call.values.decoded_from(&call.arguments[0], value))
}

/// Parsers differ in what they refuse, so no error here is certain.
fn document(values: &mut Values, text: &str) -> Outcome {
    let mut unfinished: Vec<Unfinished> = Vec::new();
    let mut anchors: FxHashMap<usize, Traced> = FxHashMap::default();
    let mut documents = Vec::new();
    // As in Terraform, a `|` block at the end of a file has a last line break only if the file has one.
    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, _) = event.map_err(|_| Stop::Unknown)?;
        values.spend_on_members(1)?;
        let (value, anchor) = match event {
            Event::SequenceStart {
                anchor_id, ref tag, ..
            }
            | Event::MappingStart {
                anchor_id, ref tag, ..
            } => {
                if tag.is_some() || unfinished.len() >= NESTING {
                    return Err(Stop::Unknown);
                }
                unfinished.push(Unfinished {
                    is_map: matches!(event, Event::MappingStart { .. }),
                    anchor: anchor_id,
                    contents: Vec::new(),
                });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let finished = unfinished.pop().ok_or(Stop::Unknown)?;
                let value = if finished.is_map {
                    map(values, &finished.contents)?
                } else {
                    values.tuple(finished.contents)
                };
                (value, finished.anchor)
            }
            Event::Scalar {
                value,
                anchor_id,
                style,
                tag,
                ..
            } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                (scalar(values, &value, is_plain, tag.is_some()), anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                (anchors.get(&anchor_id).cloned().ok_or(Stop::Unknown)?, 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        match unfinished.last_mut() {
            Some(outer) => outer.contents.push(value),
            None => documents.push(value),
        }
    }
    match documents.len() {
        0 => Err(Stop::Unknown),
        1 => Ok(documents.remove(0)),
        _ => Err(Stop::Fails),
    }
}

fn map(values: &mut Values, contents: &[Traced]) -> Outcome {
    let mut members = Vec::new();
    for pair in contents.chunks_exact(2) {
        let key = &pair[0];
        let value = &pair[1];
        if key.text() == Some("<<") {
            // Terraform merges only a single map, which overrides what came before it.
            if !value.is_map() {
                return Err(Stop::Unknown);
            }
            values.spend_on_members(value.size())?;
            members.extend_from_slice(value.map_members());
        } else if key.is_null() || key.is_collection() {
            return Err(Stop::Unknown);
        } else {
            members.push(Member {
                key: key.spelling().map_or(key.clone(), Traced::from),
                value: value.clone(),
            });
        }
    }
    Ok(values.object(members))
}

fn scalar(values: &mut Values, text: &str, is_plain: bool, has_tag: bool) -> Traced {
    let may_be_odd = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    let value = match text {
        _ if has_tag => None,
        _ if !is_plain => Some(text.into()),
        "" | "~" | "null" | "Null" | "NULL" => Some(Traced::null(Type::Any)),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true.into())
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false.into())
        }
        _ if may_be_odd && DECIMAL.is_match(text) => {
            Number::parse(text).map(|number| number.saved_in_plan().into())
        }
        _ if may_be_odd && ODD_NUMBER.is_match(text) => None,
        _ => Some(text.into()),
    };
    match value {
        Some(value) => values.with_own_trace(value),
        None => {
            let word = values.with_own_trace(text.into());
            values.perhaps(
                word,
                UnknownCauses::not_evaluated("an unquoted word in YAML"),
            )
        }
    }
}
