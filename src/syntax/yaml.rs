//! YAML from its events. A loader would turn `007123` into a number and expand aliases.

use granit_parser::{Event, Parser, ScalarStyle};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::node::{Node, Scalar, range_in};
use super::{number, pair};
use crate::limits::NESTING;
use crate::value::scalar_text;

/// An alias repeats its anchor only if that is a scalar this short, so none can multiply.
const LONGEST_ALIASED: usize = 256;

enum Open {
    List(Vec<Node>),
    Map(Vec<(String, Node)>, Option<String>),
}

/// The list of the documents in `text`, if it is YAML and holds a mapping.
pub fn parse_yaml(text: &str) -> Option<Node> {
    let mut open = vec![Open::List(Vec::new())];
    let mut anchors: FxHashMap<usize, Value> = FxHashMap::default();
    let mut has_mapping = false;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let finished = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() > NESTING => {
                return None;
            }
            Event::SequenceStart { .. } => {
                open.push(Open::List(Vec::new()));
                continue;
            }
            Event::MappingStart { .. } => {
                has_mapping = true;
                open.push(Open::Map(Vec::new(), None));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => close(open.pop()?),
            Event::Scalar {
                value,
                anchor_id,
                style,
                tag,
                ..
            } => {
                let written = text.get(span.byte_range()?)?.trim();
                let scalar = scalar(text, written, &value, style);
                if anchor_id != 0 && value.len() <= LONGEST_ALIASED {
                    anchors.insert(anchor_id, scalar.value.clone());
                }
                let markup = tag.map(|tag| tag.to_string());
                Node::Scalar(Scalar { markup, ..scalar })
            }
            Event::Alias { anchor_id, .. } => Node::Scalar(Scalar {
                value: anchors.get(&anchor_id).cloned().unwrap_or_default(),
                range: span.byte_range()?,
                needs_quotes: false,
                markup: text
                    .get(span.byte_range()?)
                    .filter(|_| !anchors.contains_key(&anchor_id))
                    .map(str::to_owned),
            }),
            _ => continue,
        };
        match open.last_mut()? {
            Open::List(items) => items.push(finished),
            Open::Map(entries, key) => match key.take() {
                Some(key) => entries.push((key, finished)),
                None => {
                    *key = Some(
                        scalar_text(&finished.into_value())
                            .unwrap_or_default()
                            .to_owned(),
                    )
                }
            },
        }
    }
    open.pop().filter(|_| has_mapping).map(close)
}

fn scalar(text: &str, written: &str, value: &str, style: ScalarStyle) -> Scalar {
    let (value, written) = match (style, value) {
        (ScalarStyle::Plain { .. }, "" | "~" | "null") => (Value::Null, written),
        (ScalarStyle::Plain { .. }, "true" | "false") => ((value == "true").into(), written),
        (ScalarStyle::Plain { .. }, _) => (number::number_as_typed(value), written),
        (ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }, _) => {
            (value.into(), pair::unquote(written))
        }
        _ => (value.into(), written),
    };
    Scalar {
        value,
        range: range_in(text, written),
        needs_quotes: false,
        markup: None,
    }
}

fn close(open: Open) -> Node {
    match open {
        Open::List(items) => Node::List(items),
        Open::Map(entries, _) => Node::Map(entries),
    }
}
