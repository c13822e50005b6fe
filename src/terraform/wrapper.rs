//! The `{"value", "type"}` in which a state wraps a value of dynamic type.

use serde_json::Value;

use crate::syntax::{Entries, parse_json};

/// Whether JSON text is one of Terraform's type descriptions.
fn is_type(text: &str) -> bool {
    let kind = text.strip_prefix('[').map_or(text, str::trim_start);
    [
        "string", "number", "bool", "object", "tuple", "list", "set", "map", "dynamic",
    ]
    .iter()
    .any(|name| {
        kind.strip_prefix('"')
            .and_then(|kind| kind.strip_prefix(name))
            .is_some_and(|rest| rest.starts_with('"'))
    })
}

/// The JSON of the value in `json`, if that is a wrapper.
pub fn inside_wrapper(json: &str) -> Option<&str> {
    // Looking at the first key spares most objects from being parsed.
    let first_key = json.strip_prefix('{')?.trim_start();
    if !first_key.starts_with("\"value\"") && !first_key.starts_with("\"type\"") {
        return None;
    }
    let entries: Entries = parse_json(json).ok()?;
    let is_wrapper = entries.0.len() == 2 && is_type(entries.get("type")?.get());
    is_wrapper.then_some(entries.get("value")?.get())
}

/// The type in `value`, if that is a wrapper.
pub fn wrapped_type(value: &Value) -> Option<&Value> {
    let entries = value.as_object()?;
    let kind = entries.get("type")?;
    let is_wrapper =
        entries.len() == 2 && entries.contains_key("value") && is_type(&kind.to_string());
    is_wrapper.then_some(kind)
}

/// `value` without any wrappers.
pub fn unwrapped(mut value: Value) -> Value {
    if wrapped_type(&value).is_some() {
        return unwrapped(value["value"].take());
    }
    match value {
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, unwrapped(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(unwrapped).collect(),
        scalar => scalar,
    }
}
