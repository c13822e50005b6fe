//! Terraform's conversions, which decide whether a document has `6` or `"6"`, and in what order.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::value::{EvaluationError, Exact, Outcome, Type, UnknownCause};
use crate::config::hcl;
use crate::config::tree::{Expr, is_constant, to_value};

impl Type {
    /// From a type constraint.
    pub fn of_expr(expr: &Expr) -> Option<Self> {
        let (name, arguments) = match expr {
            // The JSON syntax has it in a string.
            Expr::Literal(text) => return Self::of_expr(&hcl::parse_expression(text.as_str()?)?),
            Expr::Reference(name, _) => (name, &[][..]),
            Expr::Call(name, arguments) => (name, &arguments[..]),
            _ => return None,
        };
        let member = || {
            Some(Rc::new(
                arguments.first().map_or(Some(Self::Any), Self::of_expr)?,
            ))
        };
        Some(match (&**name, arguments) {
            ("any", _) => Self::Any,
            ("string", _) => Self::String,
            ("number", _) => Self::Number,
            ("bool", _) => Self::Bool,
            ("list", _) => Self::List(member()?),
            ("set", _) => Self::Set(member()?),
            ("map", _) => Self::Map(member()?),
            ("optional", [kind, ..]) => Self::of_expr(kind)?,
            ("tuple", [Expr::List(items)]) => {
                Self::Tuple(items.iter().map(Self::of_expr).collect::<Option<_>>()?)
            }
            ("object", [Expr::Object(attributes)]) => {
                let attribute = |(key, kind): &(Expr, Expr)| {
                    let default = match kind {
                        Expr::Call(name, arguments) if name == "optional" => arguments.get(1),
                        _ => None,
                    };
                    let default = default.map(|default| match is_constant(default) {
                        true => Exact::of_json(&to_value(default), &Self::Any),
                        false => Exact::not_worked_out("a default in a type", &[]),
                    });
                    Some((key.as_str()?.to_owned(), (Self::of_expr(kind)?, default)))
                };
                Self::Object(attributes.iter().map(attribute).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    pub fn of(value: &Exact) -> Self {
        match value {
            Exact::Null(kind) | Exact::List(_, Some(kind)) | Exact::Map(_, Some(kind)) => {
                kind.clone()
            }
            Exact::Bool(_) => Self::Bool,
            Exact::Number(_) => Self::Number,
            Exact::Text(..) => Self::String,
            Exact::List(items, None) => Self::Tuple(items.iter().map(Self::of).collect()),
            Exact::Map(entries, None) => {
                let entry = |(key, item): (&String, _)| (key.clone(), (Self::of(item), None));
                Self::Object(entries.iter().map(entry).collect())
            }
            Exact::Open(_) => Self::Unsure,
        }
    }

    /// The one to which Terraform converts all of `values`.
    pub fn common_to<'v>(values: impl IntoIterator<Item = &'v Exact>) -> Self {
        let types: Vec<Self> = values.into_iter().map(Self::of).collect();
        Self::common(types.iter().collect())
    }

    fn members(&self) -> Vec<&Self> {
        match self {
            Self::List(member) | Self::Set(member) | Self::Map(member) => vec![member],
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(attributes) => attributes.values().map(|(kind, _)| kind).collect(),
            _ => Vec::new(),
        }
    }

    fn common(mut types: Vec<&Self>) -> Self {
        let has_null = types.contains(&&Self::Any);
        types.retain(|kind| **kind != Self::Any);
        let all = |holds: &dyn Fn(&Self) -> bool| types.iter().all(|kind| holds(kind));
        let Some(&first) = types.first() else {
            return Self::Any;
        };
        let pooled = || {
            Rc::new(Self::common(
                types.iter().flat_map(|kind| kind.members()).collect(),
            ))
        };
        let side_by_side = || {
            let members: Vec<Vec<&Self>> = types.iter().map(|kind| kind.members()).collect();
            let column = move |at| Self::common(members.iter().map(|own| own[at]).collect());
            (0..first.members().len()).map(column)
        };
        match first {
            _ if all(&|kind| kind == first) => first.clone(),
            _ if types.contains(&&Self::String) => Self::String,
            _ if has_null => Self::Unsure,
            Self::Tuple(items)
                if all(
                    &|kind| matches!(kind, Self::Tuple(other) if other.len() == items.len()),
                ) =>
            {
                Self::Tuple(side_by_side().collect())
            }
            Self::Object(own)
                if all(
                    &|kind| matches!(kind, Self::Object(other) if other.keys().eq(own.keys())),
                ) =>
            {
                let kinds = side_by_side().map(|kind| (kind, None));
                Self::Object(own.keys().cloned().zip(kinds).collect())
            }
            _ if all(&|kind| matches!(kind, Self::Tuple(_) | Self::List(_))) => {
                Self::List(pooled())
            }
            _ if all(&|kind| matches!(kind, Self::Tuple(_) | Self::Set(_))) => Self::Set(pooled()),
            _ if all(&|kind| matches!(kind, Self::Object(_) | Self::Map(_))) => Self::Map(pooled()),
            _ => Self::Unsure,
        }
    }

    fn has_any(&self) -> bool {
        *self == Self::Any || self.members().into_iter().any(Self::has_any)
    }
}

impl Exact {
    pub fn converted(&self, to: &Type) -> Outcome {
        let unsure = || {
            Self::open(
                &[],
                [UnknownCause::NotWorkedOut("a type conversion".into())],
            )
        };
        Ok(match (self, to) {
            (_, Type::Any) | (Self::Open(_), _) | (Self::Text(..), Type::String | Type::Unsure) => {
                self.clone()
            }
            (Self::Null(_), _) => Self::Null(to.clone()),
            (Self::Bool(_), Type::Bool) | (Self::Number(_), Type::Number) => self.clone(),
            (Self::Bool(_) | Self::Number(_), Type::String) => {
                Self::text(self.spelling().unwrap_or_default())
            }
            (Self::Text(_, causes), _) if !causes.is_empty() => Self::Open(Rc::clone(causes)),
            (Self::Text(text, _), Type::Number) => Self::number(text).unwrap_or_else(unsure),
            (Self::Text(text, _), Type::Bool) => match &**text {
                "true" | "1" => Self::Bool(true),
                "false" | "0" => Self::Bool(false),
                _ => return Err(EvaluationError),
            },
            (Self::Bool(_) | Self::Number(_), Type::Unsure) => unsure(),
            (Self::List(items, _), Type::List(member)) => {
                let (items, member) = alike(items.iter(), member)?;
                Self::list_of(member, items)
            }
            (Self::List(items, _), Type::Set(member)) => {
                let (items, member) = alike(items.iter(), member)?;
                set(items, member)
            }
            (Self::List(items, _), Type::Tuple(kinds)) if items.len() == kinds.len() => {
                let items = items
                    .iter()
                    .zip(kinds)
                    .map(|(item, kind)| item.converted(kind));
                Self::List(items.collect::<Result<_, _>>()?, None)
            }
            // A tuple may become a set.
            (Self::List(items, None), Type::Unsure) if items.len() > 1 => {
                Self::not_worked_out("a type conversion", items)
            }
            (Self::List(items, _), Type::Unsure) => {
                Self::List(alike(items.iter(), to)?.0.into(), Some(Type::Unsure))
            }
            (Self::Map(entries, _), Type::Map(_) | Type::Unsure) => {
                let (items, member) = alike(entries.values(), to.members().first().unwrap_or(&to))?;
                let kind = if *to == Type::Unsure {
                    member
                } else {
                    Type::Map(member.into())
                };
                Self::Map(
                    Rc::new(entries.keys().cloned().zip(items).collect()),
                    Some(kind),
                )
            }
            (Self::Map(entries, _), Type::Object(attributes)) => {
                let mut converted = BTreeMap::new();
                for (key, (kind, default)) in attributes {
                    let given = entries.get(key).filter(|given| !given.is_null());
                    let value = given.or(default.as_ref()).unwrap_or(&Self::Null(Type::Any));
                    converted.insert(key.clone(), value.converted(kind)?);
                }
                Self::Map(converted.into(), None)
            }
            _ => return Err(EvaluationError),
        })
    }
}

/// The members of one collection, and their type. Where that has `any` in it, they decide it.
fn alike<'v>(
    items: impl Iterator<Item = &'v Exact>,
    member: &Type,
) -> Result<(Vec<Exact>, Type), EvaluationError> {
    let items: Vec<Exact> = items
        .map(|item| item.converted(member))
        .collect::<Result<_, _>>()?;
    if !member.has_any() {
        return Ok((items, member.clone()));
    }
    let common = Type::common_to(&items);
    let items = items.iter().map(|item| item.converted(&common));
    Ok((items.collect::<Result<_, _>>()?, common))
}

/// Terraform orders strings and numbers by value, and anything else by a hash.
fn set(mut items: Vec<Exact>, member: Type) -> Exact {
    let is_ordered = |item: &Exact| match item {
        Exact::Number(_) => item.as_whole().is_some(),
        _ => item.known_text().is_some(),
    };
    if items.len() > 1 && !items.iter().all(is_ordered) {
        return match items.iter().all(|item| item.causes().is_empty()) {
            true => Exact::not_worked_out("the order of a set", &items),
            false => Exact::open_structure(&items),
        };
    }
    match member {
        Type::Number => items.sort_by_key(Exact::as_whole),
        _ => items.sort_by(|a, b| a.spelling().cmp(&b.spelling())),
    }
    items.dedup();
    Exact::List(items.into(), Some(Type::Set(member.into())))
}
