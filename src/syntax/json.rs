//! Reading JSON that may hold secrets or nest without end.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::node::{Node, Scalar, range_in};
use super::pair;
use crate::limits;

/// Parses a document whose deep parts are skipped or kept raw.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(describe)
}

/// Parses a document into a tree, up to the limit on nesting.
pub fn parse_json_tree<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    limits::check_nesting(nesting(text))?;
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let tree = T::deserialize(&mut reader).map_err(describe)?;
    reader.end().map_err(describe)?;
    Ok(tree)
}

fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

/// serde's own messages quote the value that they stumbled on.
fn describe(error: serde_json::Error) -> anyhow::Error {
    let fault = match error.classify() {
        Category::Eof => "the JSON ends too early",
        Category::Data => "the JSON has an unexpected shape",
        Category::Syntax | Category::Io => "the JSON is not valid",
    };
    anyhow!(
        "{fault} at line {}, column {}",
        error.line(),
        error.column()
    )
}

/// The document `json`, which is a slice of `text`, with the place of each scalar in that. `None` if it
/// nests deeper than `deepest`.
pub fn parse_node(text: &str, json: &str, deepest: usize) -> Option<Node> {
    (nesting(json) <= deepest).then(|| node(text, parse_json(json).ok()?))?
}

fn node(text: &str, raw: &RawValue) -> Option<Node> {
    let written = raw.get();
    Some(match written.as_bytes().first()? {
        b'[' => {
            let items = parse_json::<Vec<&RawValue>>(written).ok()?.into_iter();
            Node::List(items.map(|item| node(text, item)).collect::<Option<_>>()?)
        }
        b'{' => {
            let entries = parse_json::<Entries>(written).ok()?.0.into_iter();
            let entry = |(key, value): (Cow<str>, _)| Some((key.into_owned(), node(text, value)?));
            Node::Map(entries.map(entry).collect::<Option<_>>()?)
        }
        &first => Node::Scalar(Scalar {
            value: parse_json(written).ok()?,
            range: range_in(text, pair::unquote(written)),
            needs_quotes: first != b'"',
            markup: None,
        }),
    })
}

/// The entries of an object, in order and with repeated keys, their values unread.
#[derive(Default)]
pub struct Entries<'a>(pub Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Entries<'a> {
    pub fn get(&self, wanted: &str) -> Option<&'a RawValue> {
        self.0
            .iter()
            .find(|(key, _)| key == wanted)
            .map(|&(_, value)| value)
    }
}

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: serde::Deserializer<'a>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(Self::default())
    }
}

impl<'a> serde::de::Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: serde::de::MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        /// Borrowed from the document unless it has escapes.
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        while let Some((Key(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}
