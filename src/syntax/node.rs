//! A document as a tree whose scalars know where they stand in its text.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::value::insert_keeping_all;

pub enum Node {
    Scalar(Scalar),
    List(Vec<Node>),
    /// In order, with repeated keys.
    Map(Vec<(String, Node)>),
}

#[derive(Clone)]
pub struct Scalar {
    /// A number or boolean where the notation says so, with its text unchanged.
    pub value: Value,
    /// Without its quotes.
    pub range: Range<usize>,
    /// Only a quoted text could take its place.
    pub needs_quotes: bool,
    /// What its value does not tell of YAML: a tag, or an alias that is not followed.
    pub markup: Option<String>,
}

impl Node {
    /// Its scalars stand in no text.
    pub fn of_value(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self::List(items.iter().map(Self::of_value).collect()),
            Value::Object(entries) => Self::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), Self::of_value(value)))
                    .collect(),
            ),
            scalar => Self::Scalar(Scalar {
                value: scalar.clone(),
                range: 0..0,
                needs_quotes: !scalar.is_string(),
                markup: None,
            }),
        }
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Scalar(scalar) => scalar.value,
            Self::List(items) => items.into_iter().map(Self::into_value).collect(),
            Self::Map(entries) => {
                let mut map = Map::new();
                for (key, node) in entries {
                    insert_keeping_all(&mut map, key, node.into_value());
                }
                map.into()
            }
        }
    }
}

/// Where `part`, which is a slice of `whole`, stands in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - whole.as_ptr() as usize;
    start..start + part.len()
}

/// The ranges of `text` between those that are `shown`, less white space, joined with `hidden`. The `shown`
/// ones are in the order of their starts, and may overlap.
pub fn ranges_outside(
    text: &str,
    shown: impl Iterator<Item = Range<usize>>,
    mut hidden: Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    let mut start = 0;
    for range in shown.chain(Some(text.len()..text.len())) {
        hidden.push(range_in(text, text[start..range.start.max(start)].trim()));
        start = range.end.max(start);
    }
    hidden.retain(|range| !range.is_empty());
    hidden.sort_by_key(|range| range.start);
    hidden.dedup_by(|next, merged| {
        let touches = next.start <= merged.end;
        if touches {
            merged.end = merged.end.max(next.end);
        }
        touches
    });
    hidden
}
