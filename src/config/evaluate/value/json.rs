//! Values from JSON, and as JSON.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::causes::UnknownCauses;
use super::number::Number;
use super::traced::{HOLE, Member, Outline, Shape, Traced};
use super::types::Type;
use super::values::Values;
use crate::limits::SMALL_INPUT_BYTES;
use crate::value::weight;

/// Where JSON comes from, which decides the traces and types of what is in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JsonSource {
    /// A constant, a variable or a document. Each text in it starts a trace.
    Data,
    /// A marked variable. Its mark says all that the traces of its texts would.
    MarkedData,
    /// A resource in a plan, which has no types.
    Plan,
}

impl Values {
    /// A variable or a large constant. Taking one apart costs many times its size, so a sparing
    /// evaluation leaves a large one unopened.
    pub fn of_input(&mut self, json: &Arc<Value>, source: JsonSource) -> Traced {
        let bytes = weight(json);
        if self.is_sparing && bytes > SMALL_INPUT_BYTES {
            return self.unopened(json, Vec::new());
        }
        self.budget.add_input(bytes);
        self.of_json(json, source)
    }

    fn unopened(&mut self, root: &Arc<Value>, path: Vec<String>) -> Traced {
        let unseen = self.unseen("an input this large");
        let root = Arc::clone(root);
        let shape = Shape::Unknown(Outline::Unopened { root, path });
        Traced::new(shape, unseen.traces()[1], unseen.causes().cloned())
    }

    /// What an unopened input has at `path`. That is not certain, since no type has converted it.
    pub(super) fn part_of_input(&mut self, root: &Arc<Value>, path: Vec<String>) -> Option<Traced> {
        let json = path.iter().try_fold(&**root, |json, key| match json {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        })?;
        let bytes = weight(json);
        if bytes > SMALL_INPUT_BYTES {
            return Some(self.unopened(root, path));
        }
        self.budget.add_input(bytes);
        let part = self.of_json(json, JsonSource::Data);
        Some(self.perhaps(part, UnknownCauses::default()))
    }

    pub fn of_json(&mut self, json: &Value, source: JsonSource) -> Traced {
        self.of_json_with_keys(json, source, &mut FxHashMap::default())
    }

    /// The many objects of a large list share their `keys`.
    fn of_json_with_keys<'j>(
        &mut self,
        json: &'j Value,
        source: JsonSource,
        keys: &mut FxHashMap<&'j str, Traced>,
    ) -> Traced {
        let kind = (source == JsonSource::Plan).then_some(Type::Unsure);
        let scalar = match json {
            Value::Null => Traced::null(kind.unwrap_or(Type::Any)),
            Value::Bool(truth) => (*truth).into(),
            Value::String(text) => text.as_str().into(),
            Value::Number(number) => match Number::parse(number.as_str()) {
                Some(number) if source == JsonSource::Plan => number.of_unknown_precision().into(),
                Some(number) => number.saved_in_plan().into(),
                None => return self.odd_number(number.as_str()),
            },
            Value::Array(items) => {
                let item = |item| self.of_json_with_keys(item, source, keys);
                let items = items.iter().map(item).collect();
                return self.list(items, kind);
            }
            Value::Object(entries) => {
                let member = |(key, item): (&'j String, _)| Member {
                    key: keys.entry(key).or_insert_with(|| (&**key).into()).clone(),
                    value: self.of_json_with_keys(item, source, keys),
                };
                let members = entries.iter().map(member).collect();
                return self.map(members, kind);
            }
        };
        if source == JsonSource::Data {
            return self.with_own_trace(scalar);
        }
        scalar
    }

    /// A number that tfsafe can't hold. It may still be a secret as it was typed.
    pub fn odd_number(&mut self, typed: &str) -> Traced {
        let typed = self.with_own_trace(typed.into());
        self.perhaps(typed, UnknownCauses::not_evaluated("a very long number"))
    }
}

impl Traced {
    /// What is certain of it, with `hole` in the place of all that is not.
    pub fn to_json(&self, hole: &str) -> Value {
        match self.shape() {
            Shape::Null(_) => Value::Null,
            Shape::Bool(truth) => (*truth).into(),
            Shape::Number(number) => number.as_str().parse().map_or(Value::Null, Value::Number),
            Shape::Text(text) if self.is_known() => Value::from(&**text),
            Shape::Text(text) => text.replace(HOLE, hole).into(),
            Shape::List(items, _) => items.iter().map(|item| item.to_json(hole)).collect(),
            Shape::Map(members, _) => {
                let entry =
                    |member: &Member| (member.name().to_owned(), member.value.to_json(hole));
                members.iter().map(entry).collect()
            }
            Shape::Unknown(_) => hole.into(),
        }
    }

    /// Its value, if all of that is known.
    pub fn known_json(&self) -> Option<Value> {
        self.is_known().then(|| self.to_json(""))
    }

    /// All that it may hold. Alternatives become a list, and the rest is null.
    pub fn possible_json(&self) -> Value {
        let known = self.known_json();
        known.unwrap_or_else(|| self.possible_json_with(Self::possible_json))
    }

    /// As `possible_json`, with null in the place of each value for which `is_left_out` holds.
    pub fn possible_json_without(&self, is_left_out: &mut impl FnMut(&Self) -> bool) -> Value {
        if is_left_out(self) {
            return Value::Null;
        }
        self.possible_json_with(|child| child.possible_json_without(is_left_out))
    }

    fn possible_json_with(&self, mut json_of: impl FnMut(&Self) -> Value) -> Value {
        if let Some(inner) = self.encoded() {
            // JSON is YAML too, and it is the parts of a document that are looked for.
            json_of(inner).to_string().into()
        } else if self.is_map() {
            let unnamed = self.unnamed_members();
            let named = self.children().filter_map(|(key, one)| Some((key?, one)));
            let mut entries = Vec::from_iter(named.map(|(key, one)| (key, json_of(one))));
            if !unnamed.is_empty() {
                entries.push(("", unnamed.iter().map(|one| json_of(&one.value)).collect()));
            }
            entries.into_iter().collect()
        } else if let (true, [only]) = (self.is_choice(), self.alternatives()) {
            json_of(only)
        } else if self.is_list() || self.is_choice() {
            self.children().map(|(_, one)| json_of(one)).collect()
        } else {
            self.known_json().unwrap_or_default()
        }
    }
}
