//! The steps that expressions and functions share.

use std::collections::BTreeMap;

use serde_json::Value;

use super::value::{EvaluationError, Exact, HOLE, Outcome, Type, UnknownCause};
use crate::syntax::is_compound;

/// A value that is open leaves a hole, unless it may be more than one value.
pub fn concatenate(parts: &[Exact]) -> Outcome {
    let mut text = String::new();
    for part in parts {
        match part {
            Exact::Open(causes) if causes.contains(&UnknownCause::Structure) => {
                return Ok(Exact::open_structure(parts));
            }
            Exact::Open(_) => text.push(HOLE),
            _ => text += part.spelling().ok_or(EvaluationError)?,
        }
    }
    Ok(Exact::text_from(&text, parts))
}

pub fn index(collection: &Exact, key: &Exact) -> Outcome {
    match (collection, key.known_text()) {
        (Exact::Open(_), Some(_)) => Ok(collection.clone()),
        (Exact::List(_, Some(Type::Set(_))), _) => Err(EvaluationError),
        (Exact::List(items, _), Some(_)) => {
            let at = key.as_whole().and_then(|at| usize::try_from(at).ok());
            at.and_then(|at| items.get(at))
                .cloned()
                .ok_or(EvaluationError)
        }
        (Exact::Map(entries, _), Some(key)) => entries.get(key).cloned().ok_or(EvaluationError),
        (_, None) if !key.causes().is_empty() => {
            Ok(Exact::open_structure(&[collection.clone(), key.clone()]))
        }
        _ => Err(EvaluationError),
    }
}

/// The keys and members that a loop goes through.
pub fn entries(collection: &Exact) -> Result<Vec<(Exact, Exact)>, EvaluationError> {
    match collection {
        Exact::List(items, kind) => {
            let key = |at: usize, item: &Exact| match kind {
                Some(Type::Set(_)) => item.clone(),
                Some(Type::Unsure) => {
                    let what = "the keys of a resource's list or set";
                    Exact::open(&[], [UnknownCause::NotWorkedOut(what.into())])
                }
                _ => Exact::whole(at),
            };
            let items = items.iter().enumerate();
            Ok(items
                .map(|(at, item)| (key(at, item), item.clone()))
                .collect())
        }
        Exact::Map(entries, _) => {
            let entries = entries.iter();
            Ok(entries
                .map(|(key, item)| (Exact::text(key), item.clone()))
                .collect())
        }
        _ => Err(EvaluationError),
    }
}

/// Of the members that share a key it keeps the last or, if it `groups_by_key`, all.
pub fn object(members: Vec<(Exact, Exact)>, groups_by_key: bool) -> Exact {
    let mut groups: BTreeMap<String, Vec<Exact>> = BTreeMap::new();
    for (key, member) in &members {
        let Some(key) = key.known_text() else {
            let all = members
                .iter()
                .flat_map(|(key, member)| [key.clone(), member.clone()]);
            return Exact::open_structure(&Vec::from_iter(all));
        };
        groups
            .entry(key.to_owned())
            .or_default()
            .push(member.clone());
    }
    let combine = |mut group: Vec<Exact>| match groups_by_key {
        true => Exact::tuple(group),
        false => group.swap_remove(group.len() - 1),
    };
    Exact::object(groups.into_iter().map(|(key, group)| (key, combine(group))))
}

/// Whether it is a structure or a document.
pub fn has_parts(value: &Exact) -> bool {
    match value {
        Exact::Text(text, _) => text.contains('\n') || is_compound(&Value::from(&**text)),
        _ => value.is_collection(),
    }
}

/// What is made of something that has parts may have some too.
pub fn open_result(arguments: &[Exact], not_worked_out: Option<String>) -> Exact {
    let structure = arguments
        .iter()
        .any(has_parts)
        .then_some(UnknownCause::Structure);
    Exact::open(
        arguments,
        not_worked_out
            .map(UnknownCause::NotWorkedOut)
            .into_iter()
            .chain(structure),
    )
}

/// Collections are equal only if their types are, which is not known of all.
pub fn are_equal(left: &Exact, right: &Exact) -> Option<bool> {
    match (left, right) {
        (Exact::Open(_), _) | (_, Exact::Open(_)) => None,
        (Exact::Null(_), other) | (other, Exact::Null(_)) => Some(other.is_null()),
        _ => left
            .known_text()
            .and(right.known_text())
            .map(|_| left == right),
    }
}
