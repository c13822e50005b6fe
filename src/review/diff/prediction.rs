//! Puts what the configuration says in the place of each value that a plan leaves unknown.

use std::borrow::Cow;

use anyhow::Result;
use serde_json::Value;

use crate::config::{Member, Predictor, Shape, Traced, UnknownCauses};
use crate::syntax::{is_compound, parse_json_tree};
use crate::terraform::{Marks, Mode, Object};
use crate::value::{members, scalar_text};

/// What stands for a value that is left open. Digits keep a document valid, with or without quotes.
/// It is as long as `(known after apply)`, which takes its place.
pub const HOLE: &str = "7091446382551093726";

pub struct Prediction<'a> {
    /// The JSON of the object after the apply.
    pub after: Option<Cow<'a, str>>,
    /// In the order of their paths.
    pub unknowns: Vec<Unknown>,
}

/// A value that the plan leaves unknown.
pub struct Unknown {
    pub path: Vec<String>,
    /// Of what is still open in it. `None` if it is the provider that computes it.
    pub causes: Option<UnknownCauses>,
    /// Nothing of it could be worked out.
    pub is_open: bool,
    /// The configuration sets it, and its old or new value is JSON, YAML, a script or the like, or it
    /// is a list or map of which more is known than the plan says.
    pub is_document: bool,
}

impl Unknown {
    /// Whether some hole in it may stand for any number of lines or entries.
    pub fn lacks_structure(&self) -> bool {
        self.causes
            .as_ref()
            .is_some_and(|causes| causes.lacks_structure)
    }
}

impl<'a> Prediction<'a> {
    pub fn of(object: &'a Object, predictor: &mut Predictor) -> Result<Self> {
        let mut unknowns = Vec::new();
        let Some(side) = object
            .after
            .as_ref()
            .filter(|side| !side.unknown.is_empty())
        else {
            let after = object.after.as_ref().map(|side| Cow::from(&*side.json));
            return Ok(Self { after, unknowns });
        };
        let address = &object.address;
        let mut argument = |name: &str| predictor.argument(address.unkeyed(), address.keys(), name);
        let arguments = match object.mode {
            Mode::Output => argument("value"),
            _ => {
                let names = side.unknown.inside.keys();
                let members = names.filter_map(|name| Some(Member::named(name, argument(name)?)));
                let members = members.collect();
                Some(predictor.object(members))
            }
        };
        let before = object
            .before
            .as_ref()
            .map(|side| parse_json_tree(&side.json));
        let (before, mut after) = (
            before.transpose()?.unwrap_or_default(),
            parse_json_tree(&side.json)?,
        );
        let place = Place {
            path: Vec::new(),
            before: &before,
            configured: arguments.as_ref(),
        };
        place.fill(&mut after, &side.unknown, &mut unknowns);
        Ok(Self {
            after: Some(after.to_string().into()),
            unknowns,
        })
    }
}

struct Place<'a> {
    path: Vec<String>,
    before: &'a Value,
    configured: Option<&'a Traced>,
}

impl Place<'_> {
    fn fill(self, planned: &mut Value, unknown: &Marks, found: &mut Vec<Unknown>) {
        if unknown.is_whole {
            let configured = self.configured.filter(|configured| !configured.is_null());
            *planned = configured.map_or(HOLE.into(), |configured| configured.to_json(HOLE));
            if configured.is_some_and(Traced::is_collection) && has_only_strings(self.before) {
                *planned = with_strings(planned.take());
            }
            return found.push(Unknown {
                causes: configured.map(|one| one.causes().cloned().unwrap_or_default()),
                is_open: configured.is_none_or(Traced::is_unknown),
                is_document: configured.is_some()
                    && (holds_document(self.before)
                        || holds_document(planned)
                        || has_known_member(planned)),
                path: self.path,
            });
        }
        let items = match (&*planned, self.configured) {
            (Value::Array(items), Some(configured)) => configured_items(items, unknown, configured),
            _ => Vec::new(),
        };
        for (step, inner) in &unknown.inside {
            let (member, before, configured) = match (&mut *planned, step.parse::<usize>()) {
                (Value::Array(all), Ok(at)) if at < all.len() => {
                    (&mut all[at], &self.before[at], items.get(at).cloned())
                }
                (Value::Object(entries), _) => {
                    let configured = self
                        .configured
                        .and_then(|configured| configured_entry(configured, step));
                    (
                        entries.entry(step).or_insert(Value::Null),
                        &self.before[step],
                        configured,
                    )
                }
                _ => continue,
            };
            let path = [&self.path[..], std::slice::from_ref(step)].concat();
            Place {
                path,
                before,
                configured: configured.as_ref(),
            }
            .fill(member, inner, found);
        }
    }
}

fn holds_document(value: &Value) -> bool {
    value.is_string() && is_compound(value) || members(value).into_iter().any(holds_document)
}

fn has_known_member(value: &Value) -> bool {
    members(value).into_iter().any(|member| member != HOLE)
}

/// A sign that the provider converts each member to a string.
fn has_only_strings(collection: &Value) -> bool {
    let all = members(collection);
    !all.is_empty() && all.into_iter().all(Value::is_string)
}

fn with_strings(collection: Value) -> Value {
    let string = |member: Value| scalar_text(&member).map(Value::from).unwrap_or(member);
    match collection {
        Value::Array(items) => items.into_iter().map(string).collect(),
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, member)| (key, string(member)))
            .collect(),
        other => other,
    }
}

fn unmatched(configured: &Traced) -> Traced {
    if configured.is_unknown() || configured.is_null() {
        return configured.clone();
    }
    let mut causes = configured.causes().cloned().unwrap_or_default();
    causes.add(&UnknownCauses::not_evaluated("which block this is"));
    Traced::unknown(causes)
}

fn configured_entry(configured: &Traced, key: &str) -> Option<Traced> {
    match configured.shape() {
        Shape::Map(..) => configured.get(key).cloned(),
        // A block of which there can be only one.
        Shape::List(blocks, _) if blocks.len() == 1 => configured_entry(&blocks[0], key),
        _ => Some(unmatched(configured)),
    }
}

/// One for each item that is `planned`. A set has an order of its own, so its items are told by what is known of them.
fn configured_items(planned: &[Value], unknown: &Marks, configured: &Traced) -> Vec<Traced> {
    let items = match configured.shape() {
        Shape::List(items, _) => &items[..],
        // The JSON syntax has one block as an object.
        Shape::Map(..) => std::slice::from_ref(configured),
        _ => &[],
    };
    let agrees_at =
        |at: usize, item: &Traced| agrees(&planned[at], unknown.inside.get(&at.to_string()), item);
    let is_in_order = || {
        items
            .iter()
            .enumerate()
            .all(|(at, item)| agrees_at(at, item))
    };
    if items.len() == planned.len() && (items.len() == 1 || is_in_order()) {
        return items.to_vec();
    }
    let other = unmatched(configured);
    let only_match = |at: usize| {
        unknown.inside.get(&at.to_string())?;
        let mut matching = items.iter().filter(|item| agrees_at(at, item));
        matching.next().filter(|_| matching.next().is_none())
    };
    (0..planned.len())
        .map(|at| only_match(at).unwrap_or(&other).clone())
        .collect()
}

fn agrees(planned: &Value, unknown: Option<&Marks>, configured: &Traced) -> bool {
    let is_unknown = unknown.is_some_and(|unknown| unknown.is_whole);
    match configured.shape() {
        Shape::Map(members, _) if planned.is_object() => members.iter().all(|member| {
            let unknown = unknown.and_then(|unknown| unknown.inside.get(member.name()));
            agrees(&planned[member.name()], unknown, &member.value)
        }),
        Shape::Text(_) | Shape::Number(_) | Shape::Bool(_) => match configured.text() {
            Some(text) => !is_unknown && scalar_text(planned).unwrap_or_default() == text,
            None => is_unknown,
        },
        _ => true,
    }
}
