//! The functions that pick from lists and maps, or rearrange them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::operations::{are_equal, index, object};
use super::value::{EvaluationError, Exact, HOLE, Outcome, Type};

/// Terraform's own limit for `range`.
const LONGEST_RANGE: i64 = 1024;

/// `None` for any other function, and where the result is not certain.
pub fn call(function: &str, arguments: &[Exact]) -> Option<Outcome> {
    let strings = |items: Vec<Exact>| Exact::list_of(Type::String, items);
    Some(Ok(match (function, arguments) {
        ("lookup", [map @ Exact::Map(_, kind), key, default @ ..]) => {
            return Some(index(map, key).or_else(|EvaluationError| {
                let default = default.first().ok_or(EvaluationError)?;
                default.converted(&member_type(kind))
            }));
        }
        ("element", [Exact::List(items, _), at]) => {
            let at = usize::try_from(at.as_whole()?)
                .ok()?
                .checked_rem(items.len());
            return Some(at.map(|at| items[at].clone()).ok_or(EvaluationError));
        }
        ("one", [Exact::List(items, kind)]) => match &items[..] {
            [] => Exact::Null(member_type(kind)),
            [only] => only.clone(),
            _ => return Some(Err(EvaluationError)),
        },
        ("coalesce", _) => return coalesce(arguments),
        ("merge", _) => merge(arguments)?,
        ("concat", _) => return concat(arguments),
        ("flatten", [list @ Exact::List(..)]) => {
            let mut flat = Vec::new();
            flatten(list, &mut flat)?;
            Exact::tuple(flat)
        }
        ("length", [Exact::List(items, _)]) => Exact::whole(items.len()),
        ("length", [Exact::Map(entries, _)]) => Exact::whole(entries.len()),
        ("keys", [Exact::Map(entries, _)]) => {
            strings(entries.keys().map(|key| Exact::text(key)).collect())
        }
        ("values", [Exact::Map(entries, None)]) => Exact::tuple(entries.values().cloned()),
        ("values", [Exact::Map(entries, kind)]) => {
            Exact::list_of(member_type(kind), entries.values().cloned())
        }
        ("zipmap", [Exact::List(keys, _), Exact::List(items, None)]) => object(
            keys.iter().cloned().zip(items.iter().cloned()).collect(),
            false,
        ),
        ("zipmap", [keys @ Exact::List(..), Exact::List(items, kind)]) => {
            let zipped = call(function, &[keys.clone(), Exact::List(items.clone(), None)])?;
            return Some(
                zipped.and_then(|map| map.converted(&Type::Map(member_type(kind).into()))),
            );
        }
        ("slice", [Exact::List(items, kind), start, end]) => {
            let [start, end] = [start, end].map(|at| usize::try_from(at.as_whole()?).ok());
            Exact::List(items.get(start?..end?)?.into(), kind.clone())
        }
        ("contains", [Exact::List(items, _), wanted]) => {
            let matches = items.iter().map(|item| are_equal(item, wanted));
            Exact::Bool(matches.collect::<Option<Vec<bool>>>()?.contains(&true))
        }
        ("compact", [Exact::List(items, _)]) => {
            let items = items.iter().filter(|item| !item.is_null());
            let mut kept = Vec::new();
            for item in items {
                kept.extend(
                    (!is_empty(item)?)
                        .then(|| item.converted(&Type::String).ok())
                        .flatten(),
                );
            }
            strings(kept)
        }
        ("sort", [Exact::List(items, _)]) => {
            let mut texts: Vec<&str> =
                items.iter().map(Exact::known_text).collect::<Option<_>>()?;
            texts.sort_unstable();
            strings(texts.into_iter().map(Exact::text).collect())
        }
        ("distinct", [list]) => {
            let Exact::List(items, kind) = list.converted(&Type::List(Type::Any.into())).ok()?
            else {
                return None;
            };
            let (mut seen, mut kept) = (FxHashSet::default(), Vec::new());
            for item in items.iter() {
                kept.extend(seen.insert(item.known_text()?).then(|| item.clone()));
            }
            Exact::List(kept.into(), kind)
        }
        ("range", [start @ .., end]) if start.len() < 2 => {
            let (start, end) = (
                start.first().map_or(Some(0), Exact::as_whole)?,
                end.as_whole()?,
            );
            let fits = (0..=LONGEST_RANGE).contains(&end.checked_sub(start)?);
            Exact::list_of(Type::Number, fits.then_some(start..end)?.map(Exact::whole))
        }
        _ => return None,
    }))
}

fn member_type(collection: &Option<Type>) -> Type {
    match collection {
        Some(Type::List(member) | Type::Set(member) | Type::Map(member)) => Type::clone(member),
        Some(_) => Type::Unsure,
        None => Type::Any,
    }
}

fn is_empty(value: &Exact) -> Option<bool> {
    match value.spelling() {
        Some("") => Some(true),
        Some(text) => text.contains(|c| c != HOLE).then_some(false),
        None => (!value.is_open()).then(|| value.is_null()),
    }
}

fn coalesce(arguments: &[Exact]) -> Option<Outcome> {
    for argument in arguments {
        if !is_empty(argument)? {
            return Some(argument.converted(&Type::common_to(arguments)));
        }
    }
    Some(Err(EvaluationError))
}

/// Maps of one type stay a map.
fn merge(arguments: &[Exact]) -> Option<Exact> {
    let (mut merged, mut kinds) = (BTreeMap::new(), Vec::new());
    for argument in arguments.iter().filter(|argument| !argument.is_null()) {
        let Exact::Map(entries, kind) = argument else {
            return None;
        };
        merged.extend(
            entries
                .iter()
                .map(|(key, item)| (key.clone(), item.clone())),
        );
        kinds.push(kind);
    }
    kinds.dedup();
    let kind = match kinds[..] {
        [kind] => kind.clone(),
        _ if kinds.contains(&&Some(Type::Unsure)) && !kinds.contains(&&None) => Some(Type::Unsure),
        _ => None,
    };
    Some(Exact::Map(merged.into(), kind))
}

/// Lists are converted to one type, unless a tuple is among them.
fn concat(arguments: &[Exact]) -> Option<Outcome> {
    let (mut all, mut has_tuple) = (Vec::new(), false);
    for argument in arguments {
        let Exact::List(items, kind) = argument else {
            return None;
        };
        all.extend(items.iter().cloned());
        has_tuple |= kind.is_none();
    }
    Some(match has_tuple {
        true => Ok(Exact::tuple(all)),
        false => Exact::List(all.into(), Some(Type::Unsure)).converted(&Type::common_to(arguments)),
    })
}

fn flatten(value: &Exact, flat: &mut Vec<Exact>) -> Option<()> {
    match value {
        Exact::Open(_) => return None,
        Exact::List(items, _) => items.iter().try_for_each(|item| flatten(item, flat))?,
        _ => flat.push(value.clone()),
    }
    Some(())
}
