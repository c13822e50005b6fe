//! Takes the marked values out of an object, building no tree for the rest of it.

use anyhow::Result;
use serde_json::Value;
use serde_json::value::RawValue;

use super::marks::{EVERY, Marks};
use super::record::Side;
use crate::limits;
use crate::syntax::{Entries, Step, parse_json, parse_json_tree};

/// A marked value.
pub struct Extract {
    pub path: Vec<Step>,
    pub value: Value,
}

impl Extract {
    /// Without list indices.
    pub fn keys(&self) -> Vec<&str> {
        Step::keys(&self.path).collect()
    }
}

#[derive(Default)]
pub struct Extraction {
    pub marked: Vec<Extract>,
    /// If asked for: the unmarked values that stand beside a marked one in a list.
    pub clear: Vec<Value>,
    wants_clear: bool,
    path: Vec<Step>,
}

impl Extraction {
    pub fn of(json: &str, marks: &Marks, wants_clear: bool) -> Result<Self> {
        let mut extraction = Self {
            wants_clear,
            ..Self::default()
        };
        if !marks.is_empty() {
            extraction.visit(json, marks, 0)?;
        }
        Ok(extraction)
    }

    fn visit(&mut self, text: &str, marks: &Marks, depth: usize) -> Result<()> {
        limits::check_nesting(depth)?;
        if marks.is_whole {
            let value = unwrapped(parse_json_tree(text)?);
            self.marked.push(Extract {
                path: self.path.clone(),
                value,
            });
        } else if text.starts_with('[') {
            for (index, item) in parse_json::<Vec<&RawValue>>(text)?.into_iter().enumerate() {
                self.step(
                    &index.to_string(),
                    || Step::Item(index, None),
                    item,
                    marks,
                    depth,
                )?;
            }
        } else if text.starts_with('{') {
            let entries: Entries = parse_json(text)?;
            if let (2, Some(value), Some(kind)) =
                (entries.0.len(), entries.get("value"), entries.get("type"))
                && depth > 0
                && is_type(kind.get())
                && value.get().starts_with(['{', '['])
            {
                return self.visit(value.get(), marks, depth + 1);
            }
            for (key, value) in &entries.0 {
                self.step(key, || Step::Key((**key).into()), value, marks, depth)?;
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        name: &str,
        step: impl Fn() -> Step,
        value: &RawValue,
        marks: &Marks,
        depth: usize,
    ) -> Result<()> {
        let matching = [name, EVERY].map(|name| marks.inside.get(name));
        let is_item = |step: &Step| matches!(step, Step::Item(..));
        if self.wants_clear
            && matching.iter().all(Option::is_none)
            && (is_item(&step()) || self.path.iter().any(is_item))
        {
            self.clear.extend(parse_json_tree(value.get()).ok());
        }
        for inner in matching.into_iter().flatten() {
            self.path.push(step());
            self.visit(value.get(), inner, depth + 1)?;
            self.path.pop();
        }
        Ok(())
    }
}

/// The values at `keys`, whether or not a list stands between two of them.
pub fn values_at(side: &Side, keys: &[&str]) -> Result<impl Iterator<Item = Value> + use<>> {
    let found = Extraction::of(&side.json, &Marks::at(keys), false)?.marked;
    let depth = keys.len();
    Ok(found
        .into_iter()
        .filter(move |extract| extract.keys().len() == depth)
        .map(|extract| extract.value))
}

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

impl Side<'_> {
    pub fn value(&self) -> Result<Value> {
        parse_json_tree(&self.json).map(unwrapped)
    }
}

/// The type in `value`, if that is the `{"value", "type"}` in which the state wraps a value of dynamic type.
pub fn wrapped_type(value: &Value) -> Option<&Value> {
    let entries = value.as_object()?;
    let kind = entries.get("type")?;
    let is_wrapper =
        entries.len() == 2 && entries.contains_key("value") && is_type(&kind.to_string());
    is_wrapper.then_some(kind)
}

/// `value` without any such wrappers.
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
