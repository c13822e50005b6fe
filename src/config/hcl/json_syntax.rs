//! The JSON syntax of configuration files.

use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{parser, salvage};
use crate::config::tree::{Block, Body, Expr};

/// How many labels each kind of block has. Any other key is an attribute.
fn label_count(parent: &str, kind: &str) -> Option<usize> {
    match (parent, kind) {
        ("", "resource" | "data" | "ephemeral") => Some(2),
        ("", "variable" | "module" | "provider" | "output" | "run") | ("terraform", "backend") => {
            Some(1)
        }
        ("", _) | ("terraform", "cloud" | "encryption") | ("run", "variables") => Some(0),
        _ => None,
    }
}

/// The line from which `text` is not JSON.
pub fn fault(text: &str) -> Option<usize> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    Some(error.line())
}

/// Unlike serde, the salvaging reader keeps the repeated keys that stand for repeated blocks.
pub fn body(text: &str) -> Result<Body> {
    Ok(to_body("", salvage::data(text)?))
}

fn to_body(parent: &str, object: Expr) -> Body {
    let mut body = Body::default();
    let Expr::Object(entries) = object else {
        return body;
    };
    for (key, value) in entries {
        let key = key.as_str().unwrap_or_default();
        match label_count(parent, key) {
            Some(labels) => add_blocks(&mut body.blocks, key, Vec::new(), labels, value),
            None if parent == "variable" && key == "type" => {
                let kind = value.as_str().and_then(parser::parse_expression);
                body.attributes
                    .push((key.to_owned(), kind.unwrap_or(value)));
            }
            None if parent == "variable" => body.attributes.push((key.to_owned(), value)),
            None => body
                .attributes
                .push((key.to_owned(), with_templates(value))),
        }
    }
    body
}

fn add_blocks(
    blocks: &mut Vec<Block>,
    kind: &str,
    labels: Vec<String>,
    wanted: usize,
    value: Expr,
) {
    match value {
        Expr::List(items) => items
            .into_iter()
            .for_each(|item| add_blocks(blocks, kind, labels.clone(), wanted, item)),
        Expr::Object(entries) if labels.len() < wanted => {
            for (label, value) in entries {
                let labels = [
                    &labels[..],
                    &[label.as_str().unwrap_or_default().to_owned()],
                ]
                .concat();
                add_blocks(blocks, kind, labels, wanted, value);
            }
        }
        Expr::Object(_) => blocks.push(Block {
            kind: kind.to_owned(),
            labels,
            body: to_body(kind, value),
            line: None,
        }),
        _ => {}
    }
}

/// In this syntax, every string is a template, and so is every key.
fn with_templates(value: Expr) -> Expr {
    match value {
        Expr::Literal(Value::String(text)) if text.contains('{') => {
            parser::parse_template(&text).unwrap_or_else(|| Expr::text(&text))
        }
        Expr::List(items) => Expr::List(items.into_iter().map(with_templates).collect()),
        Expr::Object(entries) => Expr::Object(
            entries
                .into_iter()
                .map(|(key, value)| (with_templates(key), with_templates(value)))
                .collect(),
        ),
        other => other,
    }
}
