//! Picking from lists and objects, and the functions that rearrange them. Each member keeps its trace.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::data::{Data, SMALL_INPUT_BYTES};
use super::traces::{Link, Trace};
use super::values::{Shape, Traced, Values};
use crate::config::tree::{Expr, to_value};
use crate::limits;
use crate::value::{scalar_text, weight};

/// How many steps into a resource's attribute a reference is told apart.
const MOST_STEPS: usize = 2;

/// Enough to take an input apart and loop over it a few times.
const BUDGET_PER_INPUT_BYTE: u64 = 4;

/// A member with its key, which is `None` where it is not known.
pub struct Member {
    pub key: Option<Value>,
    pub value: Traced,
}

impl Values {
    /// Where larger files than `SMALL_INPUT_BYTES` may be read, data of any size is taken apart.
    pub(super) fn of_data(&mut self, data: Data, most_bytes: u64) -> Traced {
        let Some(json) = data.json() else {
            return self.one_of(Vec::new());
        };
        let bytes = weight(json);
        if most_bytes <= SMALL_INPUT_BYTES
            && let Err(limit) = limits::check_size(bytes, most_bytes)
        {
            let unknown = self.failed(limit.into(), &[]);
            self.unopened_data.insert(unknown.id, data);
            return unknown;
        }
        self.extra_budget += BUDGET_PER_INPUT_BYTE * bytes;
        self.of_json(json, data.is_traced)
    }

    /// `None` unless `collection` stands for data that was too large.
    fn pick_from_data(&mut self, collection: Traced, key: &str) -> Option<Traced> {
        let data = self.unopened_data.get(&collection.id)?;
        let place = (collection.id, key.to_owned());
        if let Some(member) = self.picked_from_data.get(&place) {
            return Some(*member);
        }
        let member = self.of_data(data.member(key), SMALL_INPUT_BYTES);
        self.picked_from_data.insert(place, member);
        Some(member)
    }

    /// The member at `key`. Under an unknown key, it may be any member.
    pub(super) fn pick(&mut self, collection: Traced, key: Option<&str>) -> Traced {
        self.pick_by(collection, key, key.is_some())
    }

    fn pick_by(&mut self, collection: Traced, key: Option<&str>, is_named: bool) -> Traced {
        self.map(collection, |values, collection| {
            let link = Link::Member { is_named };
            let shape = Arc::clone(values.shape(collection));
            let of_data = key.and_then(|key| values.pick_from_data(collection, key));
            let found = match (&*shape, key) {
                _ if of_data.is_some() => Vec::from_iter(of_data),
                (Shape::Object(entries, rest), Some(key)) => {
                    entries.get(key).into_iter().chain(rest).copied().collect()
                }
                (Shape::List(items, None), Some(key)) => Vec::from_iter(
                    key.parse()
                        .ok()
                        .and_then(|index: usize| items.get(index))
                        .copied(),
                ),
                (Shape::Object(..) | Shape::List(..), _) => {
                    let all = shape.members();
                    if let Err(limit) = values.spend_on(all.len()) {
                        return values.failed(limit, &[collection]);
                    }
                    // An unknown key may also be one that it lacks.
                    [all, vec![values.make(Shape::Missing, Trace::NONE)]].concat()
                }
                (Shape::Resource(reference, true), _) => {
                    vec![values.resource(reference.clone(), false)]
                }
                (Shape::Resource(reference, false), Some(key))
                    if reference.steps.len() < MOST_STEPS =>
                {
                    let mut reference = reference.clone();
                    reference.steps.push(key.to_owned());
                    vec![values.resource(reference, false)]
                }
                (Shape::Resource(..) | Shape::Unknown, _) => {
                    return values.made_from(Shape::Unknown, link, &[collection]);
                }
                _ => Vec::new(),
            };
            let found = found.iter().map(|member| member.one_of_many(false));
            let found = values.one_of(found.collect());
            let whole = values.through(link, collection);
            values.within(whole, found).one_of_many(false)
        })
    }

    pub(super) fn index(&mut self, collection: Traced, key: Traced) -> Traced {
        self.map(key, |values, key| {
            let text = values.text(key).map(str::to_owned);
            let member = values.pick_by(collection, text.as_deref(), false);
            values.with_marks_of(member, &[key])
        })
    }

    /// The members of a collection that is no choice of several.
    pub(super) fn entries(&mut self, collection: Traced) -> Vec<Member> {
        let shape = Arc::clone(self.shape(collection));
        let (known, rest): (Vec<(Value, Traced)>, _) = match &*shape {
            Shape::List(items, rest) => {
                let items = items.iter().enumerate();
                (
                    items.map(|(index, item)| (index.into(), *item)).collect(),
                    rest,
                )
            }
            Shape::Object(entries, rest) => {
                let entries = entries.iter();
                (
                    entries
                        .map(|(key, item)| (key.as_str().into(), *item))
                        .collect(),
                    rest,
                )
            }
            Shape::Scalar(_) | Shape::Missing => return Vec::new(),
            _ => {
                let value = self.pick(collection, None).one_of_many(true);
                return vec![Member { key: None, value }];
            }
        };
        if let Err(limit) = self.spend_on(known.len()) {
            let value = self.failed(limit, &[collection]);
            return vec![Member { key: None, value }];
        }
        let known = known.into_iter().map(|(key, value)| (Some(key), value));
        let all = known.chain(rest.map(|rest| (None, rest)));
        all.map(|(key, value)| Member {
            key,
            value: self.member_of(collection, value),
        })
        .collect()
    }

    /// A member whose key is worked out.
    pub(super) fn under_key(&mut self, key: Traced, value: Traced) -> Member {
        let text = self.text(key).map(str::to_owned);
        for choice in self.alternatives(value) {
            self.keys.insert((choice.id, text.clone()), key);
        }
        let value = self.with_marks_of(value, &[key]);
        Member {
            key: text.map(Value::from),
            value,
        }
    }

    /// A member's key as a value. One that was worked out is that value again. Any other has the marks
    /// of its collection, but not those of any member.
    pub(super) fn key_of(&mut self, collection: Traced, member: &Member) -> Traced {
        let worked_out = self.keys_of_member(member);
        match &member.key {
            _ if !worked_out.is_empty() => {
                let key = self.one_of(worked_out);
                let whole = self.through(Link::About, collection);
                self.member_of(whole, key)
            }
            Some(key) => {
                let key = self.of_json(key, true);
                let key = self.member_of(collection, key);
                self.through(Link::About, key)
            }
            None => {
                let key = self.unknown(&[collection]);
                self.made_from(Shape::Unknown, Link::About, &[key])
            }
        }
    }

    fn keys_of_member(&self, member: &Member) -> Vec<Traced> {
        let text = member
            .key
            .as_ref()
            .map(|key| key.as_str().unwrap_or_default().to_owned());
        let choices = self.alternatives(member.value).into_iter();
        choices
            .filter_map(|choice| self.keys.get(&(choice.id, text.clone())).copied())
            .collect()
    }

    fn rest_of(&mut self, members: &[Member]) -> Option<Traced> {
        let rest: Vec<Traced> = members
            .iter()
            .filter(|member| member.key.is_none())
            .map(|member| member.value)
            .collect();
        (!rest.is_empty()).then(|| self.one_of(rest))
    }

    pub(super) fn list(&mut self, members: Vec<Member>) -> Traced {
        let rest = self.rest_of(&members);
        let known = members.iter().filter(|member| member.key.is_some());
        self.make(
            Shape::List(known.map(|member| member.value).collect(), rest),
            Trace::NONE,
        )
    }

    /// `combine` makes one value of those that share a key.
    pub(super) fn object(
        &mut self,
        members: Vec<Member>,
        combine: fn(&mut Self, Vec<Traced>) -> Traced,
    ) -> Traced {
        let (rest, mut groups) = (
            self.rest_of(&members),
            BTreeMap::<String, Vec<Traced>>::new(),
        );
        let keys = Vec::from_iter(
            members
                .iter()
                .flat_map(|member| self.keys_of_member(member)),
        );
        for Member { key, value } in members {
            if let Some(key) = key.as_ref().and_then(scalar_text) {
                groups.entry(key.to_owned()).or_default().push(value);
            }
        }
        let entries = groups
            .into_iter()
            .map(|(key, group)| (key, combine(self, group)));
        let shape = Shape::Object(entries.collect(), rest);
        let trace = self.trace_of(Link::Made, &keys);
        let object = self.make(shape, trace);
        if !keys.is_empty() {
            let keys = self.tuple(keys);
            self.keys_of_objects.insert(object.id, keys);
        }
        object
    }

    pub(super) fn tuple(&mut self, items: Vec<Traced>) -> Traced {
        self.make(Shape::List(items, None), Trace::NONE)
    }

    fn flattened(&mut self, member: Member, flat: &mut Vec<Member>) {
        for value in self.choices(member.value) {
            let key = member.key.clone().filter(|_| value.id == member.value.id);
            match **self.shape(value) {
                Shape::List(..) => {
                    for inner in self.entries(value) {
                        let key = inner.key.filter(|_| key.is_some());
                        self.flattened(Member { key, ..inner }, flat);
                    }
                }
                Shape::Unknown | Shape::Resource(..) => flat.push(Member { key: None, value }),
                _ => flat.push(Member { key, value }),
            }
        }
    }

    /// `None` for any other function. No argument is a choice of several.
    pub(super) fn call_on_collections(
        &mut self,
        function: &str,
        arguments: &[Traced],
    ) -> Option<Traced> {
        let mut all_entries = || -> Vec<Member> {
            arguments
                .iter()
                .flat_map(|argument| self.entries(*argument))
                .collect()
        };
        Some(match (function, arguments) {
            ("merge", _) => {
                let members = all_entries();
                self.object(members, |_, group| group[group.len() - 1])
            }
            ("concat" | "values", _) => {
                let members = all_entries();
                self.list(members)
            }
            ("keys", &[object]) => {
                let members = all_entries().into_iter();
                let keys = members.map(|member| Member {
                    value: self.key_of(object, &member),
                    ..member
                });
                let keys = keys.collect();
                self.list(keys)
            }
            ("flatten", [_]) => {
                let mut flat = Vec::new();
                all_entries()
                    .into_iter()
                    .for_each(|member| self.flattened(member, &mut flat));
                self.list(flat)
            }
            ("zipmap", &[keys, items]) => {
                let members = self
                    .entries(items)
                    .into_iter()
                    .map(|Member { key, value }| {
                        let key = self.pick(keys, key.as_ref().and_then(scalar_text));
                        self.under_key(key, value)
                    });
                let members = members.collect();
                self.object(members, Self::one_of)
            }
            ("length", &[collection]) => {
                let length = match &**self.shape(collection) {
                    Shape::List(items, None) => items.len(),
                    Shape::Object(entries, None) => entries.len(),
                    _ => return None,
                };
                let length = self.of_json(&length.into(), false);
                self.with_marks_of(length, &[collection])
            }
            ("contains", &[list, wanted]) => {
                if !self.texts_of_lists.contains_key(&list.id) {
                    let members = self.entries(list);
                    let text = |member: &Member| self.text(member.value).map(str::to_owned);
                    let texts = members.iter().map(text).collect();
                    self.texts_of_lists.insert(list.id, texts);
                }
                let texts = self.texts_of_lists[&list.id].as_ref()?;
                let is_in = texts.contains(self.text(wanted)?);
                self.made_from(Shape::Scalar(is_in.into()), Link::MarksOnly, arguments)
            }
            _ => return None,
        })
    }

    /// Fills in the `optional()` attributes of a variable's type.
    pub(super) fn with_optional_attributes(&mut self, value: Traced, kind: &Expr) -> Traced {
        let Expr::Call(name, arguments) = kind else {
            return value;
        };
        self.map(value, |values, value| {
            let (shape, bare) = (
                Arc::clone(values.shape(value)),
                Traced {
                    trace: Trace::NONE,
                    ..value
                },
            );
            let filled = match (&**name, &arguments[..], &*shape) {
                ("optional", [kind, default], Shape::Scalar(Value::Null)) => {
                    let default = values.of_json(&to_value(default), true);
                    values.with_optional_attributes(default, kind)
                }
                ("optional", [kind, ..], _) => return values.with_optional_attributes(value, kind),
                ("object", [Expr::Object(attributes)], Shape::Object(entries, rest)) => {
                    let mut entries = entries.clone();
                    for (key, kind) in attributes {
                        let key = key.as_str().unwrap_or_default();
                        let given = entries
                            .get(key)
                            .copied()
                            .unwrap_or_else(|| values.of_json(&Value::Null, false));
                        entries
                            .insert(key.to_owned(), values.with_optional_attributes(given, kind));
                    }
                    values.make(Shape::Object(entries, *rest), Trace::NONE)
                }
                ("map" | "list" | "set", [kind], Shape::Object(..) | Shape::List(..)) => {
                    values.with_optional_members(bare, kind, name == "map")
                }
                _ => return value,
            };
            values.within(value, filled)
        })
    }

    /// It is worked out once, however many instances of a module are handed the collection.
    fn with_optional_members(&mut self, collection: Traced, kind: &Expr, is_map: bool) -> Traced {
        let place = (collection, std::ptr::from_ref(kind).addr());
        if let Some(filled) = self.filled_collections.get(&place) {
            return *filled;
        }
        let mut members = self.entries(collection);
        for member in &mut members {
            member.value = self.with_optional_attributes(member.value, kind);
        }
        let filled = match is_map {
            true => self.object(members, Self::one_of),
            false => self.list(members),
        };
        *self.filled_collections.entry(place).or_insert(filled)
    }
}
