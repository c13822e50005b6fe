//! The values that the engine prints outside a plan's blocks, with a name that tells their place:
//! instance keys, and the locals and variables that a diagnostic quotes.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;
use serde_json::Value;

use crate::redact::plain_text;
use crate::sources::{Attribute, Copies, Flows, Routes};
use crate::syntax::{parse_json_tree, unescape_quoted, unquote};
use crate::terraform::Address;
use crate::value::{for_each_scalar, members};

const STRING: &str = r#""(?:[^"\\\n]|\\.)*""#;

static KEYED_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?:[\w-]+(?:\[(?:\d+|{STRING})\])?\.)+[\w-]+\[{STRING}\]");
    Regex::new(&pattern).expect("a built-in pattern is valid")
});

/// `local.NAME["key"] is "value"`
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"\b(local|var)\.((?:[\w.\[\]-]|{STRING})+) is ({STRING})");
    Regex::new(&pattern).expect("a built-in pattern is valid")
});

/// The text of an event, if it may have such a value. That of a JSON event is its strings.
pub fn text_of(bytes: &[u8], is_diagnostic: bool) -> Option<String> {
    if !is_diagnostic && !bytes.contains_str("[\"") && !bytes.contains_str("[\\\"") {
        return None;
    }
    let text = plain_text(bytes).to_str_lossy().into_owned();
    let Ok(event) = parse_json_tree::<Value>(&text) else {
        return Some(text);
    };
    let mut lines = String::new();
    for_each_scalar("", &event, &mut |_, text| lines.extend([text, "\n"]));
    for quoted in members(&event["diagnostic"]["snippet"]["values"]) {
        let [name, statement] =
            ["traversal", "statement"].map(|key| quoted[key].as_str().unwrap_or_default());
        lines.extend([name, " ", statement, "\n"]);
    }
    Some(lines)
}

pub fn find(text: &str, routes: &Routes, flows: &Flows, copies: &mut Copies) {
    for address in KEYED_ADDRESS.find_iter(text).filter(|_| !routes.is_empty()) {
        copies.in_instance_keys(routes, flows, &Address::parse(address.as_str()));
    }
    for (_, [root, steps, value]) in QUOTED.captures_iter(text).map(|found| found.extract()) {
        let keys = steps
            .split(['.', '[', ']'])
            .filter(|step| step.parse::<usize>().is_err());
        let keys: Vec<&str> = keys.filter(|step| !step.is_empty()).map(unquote).collect();
        let (Some(name), Some(key)) = (keys.first(), keys.last()) else {
            continue;
        };
        let block = if root == "var" {
            format!("variable.{name}")
        } else {
            "locals".into()
        };
        if let Some(arguments) = routes.arguments_of_all(flows, &block) {
            let attribute = Attribute {
                address: &format!("{root}.{name}"),
                key,
            };
            copies.in_text(
                attribute,
                &arguments.at(&keys, None),
                &unescape_quoted(unquote(value)),
            );
        }
    }
}
