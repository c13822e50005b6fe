//! `jsondecode` and `yamldecode` of a text that may have holes.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::operations::object;
use super::value::{Exact, HOLE, Type, UnknownCause};
use crate::syntax::{Node, Scalar, parse_json_tree, parse_yaml};

/// Aliases, tags and merged keys, which the parser does not follow.
static ADVANCED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)(^|[-:\[{,])\s*[*!]\S|<<\s*:").expect("a built-in pattern is valid")
});
/// Words that Terraform takes for a switch, a number or a time, unless they are quoted.
static NO_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix)^(y|n|yes|no|on|off|true|false|null|~|[-+]?\.(inf|nan)|\d{4}-\d\d?-\d.*
        |[-+]?(0[box][0-9a-f_]+|(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?))$";
    Regex::new(pattern).expect("a built-in pattern is valid")
});

/// The holes in `text` are those of the `inputs`.
pub fn json(text: &str, inputs: &[Exact]) -> Option<Exact> {
    let tree = Node::of_value(&parse_json_tree(text).ok()?);
    Some(convert(&tree, None, inputs))
}

pub fn yaml(text: &str, inputs: &[Exact]) -> Option<Exact> {
    match parse_yaml(text).filter(|_| !ADVANCED.is_match(text))? {
        Node::List(documents) if documents.len() == 1 => {
            Some(convert(&documents[0], Some(text), inputs))
        }
        _ => None,
    }
}

fn convert(node: &Node, yaml: Option<&str>, inputs: &[Exact]) -> Exact {
    let text = |text: &str, may_be_plain: bool| {
        if may_be_plain && NO_TEXT.is_match(text) {
            Exact::open(
                &[],
                [UnknownCause::NotWorkedOut(
                    "an unquoted word in YAML".into(),
                )],
            )
        } else if !text.is_empty() && text.chars().all(|c| c == HOLE) {
            Exact::open(inputs, [])
        } else {
            Exact::text_from(text, inputs)
        }
    };
    match node {
        Node::Scalar(Scalar {
            value: Value::String(word),
            range,
            ..
        }) => text(
            word,
            yaml.is_some_and(|yaml| !yaml[..range.start].ends_with(['"', '\''])),
        ),
        Node::Scalar(scalar) => Exact::of_json(&scalar.value, &Type::Any),
        Node::List(items) => Exact::tuple(items.iter().map(|item| convert(item, yaml, inputs))),
        Node::Map(entries) => {
            let entry = |(key, item): &(String, Node)| {
                (text(key, yaml.is_some()), convert(item, yaml, inputs))
            };
            object(entries.iter().map(entry).collect(), false)
        }
    }
}
