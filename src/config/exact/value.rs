//! A value that is known but for its holes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Number, Value};
use unicode_normalization::UnicodeNormalization;

use crate::syntax::plain_decimal;

/// What stands in a text for a value that is open. Unicode reserves it for such use.
pub const HOLE: char = '\u{fdd0}';

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownCause {
    /// Only the apply will tell this attribute of a resource.
    WaitsFor(String),
    /// A function, or a kind of expression, whose result would not be certain.
    NotWorkedOut(String),
    /// What is open may be any number of lines or entries.
    Structure,
}

pub type UnknownCauses = BTreeSet<UnknownCause>;

#[derive(Clone, PartialEq)]
pub enum Type {
    /// That of `null`, which takes on any other.
    Any,
    /// It has one, but a plan does not say which.
    Unsure,
    String,
    Number,
    Bool,
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>),
    Tuple(Vec<Type>),
    /// With the default of each optional attribute.
    Object(BTreeMap<String, (Type, Option<Exact>)>),
}

/// A list or map without a type is a tuple or an object.
#[derive(Clone, PartialEq)]
pub enum Exact {
    Null(Type),
    Bool(bool),
    Number(Number),
    /// With the causes of its holes.
    Text(Rc<str>, Rc<UnknownCauses>),
    List(Rc<[Exact]>, Option<Type>),
    Map(Rc<BTreeMap<String, Exact>>, Option<Type>),
    Open(Rc<UnknownCauses>),
}

/// Terraform would certainly report an error, which `try` catches.
#[derive(Clone, Copy)]
pub struct EvaluationError;

pub type Outcome = Result<Exact, EvaluationError>;

impl Exact {
    pub fn text(text: &str) -> Self {
        Self::text_from(text, &[])
    }

    /// Its holes are those of the `inputs`. Terraform normalises every string.
    pub fn text_from(text: &str, inputs: &[Self]) -> Self {
        let causes = match text.contains(HOLE) {
            true => causes_of(inputs),
            false => UnknownCauses::new(),
        };
        let text = match text.is_ascii() {
            true => text.into(),
            false => text.nfc().collect::<String>().into(),
        };
        Self::Text(text, causes.into())
    }

    /// As Terraform spells it, if `typed` is a decimal number.
    pub fn number(typed: &str) -> Option<Self> {
        Some(Self::Number(plain_decimal(typed)?.parse().ok()?))
    }

    pub fn whole(number: impl Into<Number>) -> Self {
        Self::Number(number.into())
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect(), None)
    }

    pub fn list_of(kind: Type, items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect(), Some(Type::List(kind.into())))
    }

    pub fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::Map(Rc::new(entries.into_iter().collect()), None)
    }

    /// Open because some of the `inputs` are, and for `more` causes.
    pub fn open(inputs: &[Self], more: impl IntoIterator<Item = UnknownCause>) -> Self {
        let mut causes = causes_of(inputs);
        causes.extend(more);
        Self::Open(causes.into())
    }

    pub fn open_structure(inputs: &[Self]) -> Self {
        Self::open(inputs, [UnknownCause::Structure])
    }

    /// For what may have been any structure.
    pub fn not_worked_out(what: &str, inputs: &[Self]) -> Self {
        Self::open(
            inputs,
            [
                UnknownCause::NotWorkedOut(what.into()),
                UnknownCause::Structure,
            ],
        )
    }

    /// Its nulls, lists and maps have the type `kind`, unless that is `Any`.
    pub fn of_json(json: &Value, kind: &Type) -> Self {
        let own = || Some(kind.clone()).filter(|kind| *kind != Type::Any);
        match json {
            Value::Null => Self::Null(kind.clone()),
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::number(number.as_str())
                .unwrap_or_else(|| Self::not_worked_out("a very long number", &[])),
            Value::String(text) => Self::text(text),
            Value::Array(items) => {
                let items = items.iter().map(|item| Self::of_json(item, kind));
                Self::List(items.collect(), own())
            }
            Value::Object(entries) => {
                let entry = |(key, item): (&String, _)| (key.clone(), Self::of_json(item, kind));
                Self::Map(Rc::new(entries.iter().map(entry).collect()), own())
            }
        }
    }

    /// With `hole` in the place of each.
    pub fn to_json(&self, hole: &str) -> Value {
        match self {
            Self::Null(_) => Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Number(number) => number.clone().into(),
            Self::Text(text, _) => text.replace(HOLE, hole).into(),
            Self::List(items, _) => items.iter().map(|item| item.to_json(hole)).collect(),
            Self::Map(entries, _) => {
                let entries = entries.iter();
                entries
                    .map(|(key, item)| (key, item.to_json(hole)))
                    .collect()
            }
            Self::Open(_) => hole.into(),
        }
    }

    /// The text of a string, number or switch, holes and all.
    pub fn spelling(&self) -> Option<&str> {
        match self {
            Self::Bool(true) => Some("true"),
            Self::Bool(false) => Some("false"),
            Self::Number(number) => Some(number.as_str()),
            Self::Text(text, _) => Some(text),
            _ => None,
        }
    }

    pub fn known_text(&self) -> Option<&str> {
        self.spelling().filter(|text| !text.contains(HOLE))
    }

    pub fn as_whole(&self) -> Option<i64> {
        self.known_text()?.parse().ok()
    }

    pub fn as_truth(&self) -> Option<bool> {
        self.known_text()?.parse().ok()
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null(_))
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::List(..) | Self::Map(..))
    }

    /// Of all that is open in it.
    pub fn causes(&self) -> UnknownCauses {
        causes_of(std::slice::from_ref(self))
    }
}

fn causes_of(values: &[Exact]) -> UnknownCauses {
    let (mut causes, mut pending) = (UnknownCauses::new(), Vec::from_iter(values));
    while let Some(value) = pending.pop() {
        match value {
            Exact::Text(_, own) | Exact::Open(own) => causes.extend(own.iter().cloned()),
            Exact::List(items, _) => pending.extend(items.iter()),
            Exact::Map(entries, _) => pending.extend(entries.values()),
            _ => {}
        }
    }
    causes
}
