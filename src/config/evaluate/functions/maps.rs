//! The functions that pick from maps and objects, or rearrange them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::call::{Call, text_of};
use crate::config::evaluate::value::{
    Member, Members, Outcome, Shape, Stop, Traced, Type, UnknownCauses, Values,
};

/// Those of a map or object, or those that an unknown one may have.
fn members(call: &mut Call, at: usize) -> Outcome<Members> {
    let map = &call.arguments[at];
    if !map.is_map() && !map.is_unknown() {
        return Err(Stop::Fails);
    }
    call.values.spend_on_members(map.size())?;
    call.values.members(map)
}

pub fn keys(call: &mut Call) -> Outcome {
    let Members { all, are_certain } = members(call, 0)?;
    let keys = Vec::from_iter(all.into_iter().map(|member| member.key));
    Ok(match call.arguments[0].shape() {
        _ if !are_certain => {
            let causes = Values::causes_of(call.arguments);
            call.values.list_outline(keys, causes)
        }
        Shape::Map(_, None) => call.values.tuple(keys),
        Shape::Map(_, Some(Type::Unsure)) => call.values.list(keys, Some(Type::Unsure)),
        _ => call.values.list_of(Type::String, keys),
    })
}

pub fn values(call: &mut Call) -> Outcome {
    let Members { all, are_certain } = members(call, 0)?;
    let items = Vec::from_iter(all.into_iter().map(|member| member.value));
    Ok(match call.arguments[0].kind() {
        _ if !are_certain => return Err(Stop::Unknown),
        Type::Object(_) => call.values.tuple(items),
        Type::Unsure => call.values.list(items, Some(Type::Unsure)),
        kind => call.values.list_of(kind.of_members(), items),
    })
}

pub fn lookup(call: &mut Call) -> Outcome {
    let map = &call.arguments[0];
    if !map.is_map() && !map.is_unknown() {
        return Err(Stop::Fails);
    }
    let key = call.converted(1, &Type::String)?;
    let default = match call.arguments.get(2) {
        Some(default) => Some(as_member(call.values, map, default)?),
        None => None,
    };
    let is_certain = map.is_collection() && key.is_known();
    // A literal key has picked the same member in any earlier run.
    let found = if call.is_literal(1) {
        call.values.step(map, &key)
    } else {
        call.values.index(map, &key)
    };
    match (found, default) {
        (Ok(found), Some(default)) if is_certain => {
            let found = call.values.with_marks_of(found, [&default]);
            Ok(call.values.with_omitted(found, &[default]))
        }
        (Ok(found), Some(default)) => {
            let causes = Values::causes_of([map, &key]);
            Ok(call.values.perhaps_one_of(vec![found, default], &causes))
        }
        (Err(Stop::Fails), Some(default)) => {
            let default = call.values.with_marks_of(default, [map]);
            Ok(call.values.with_omitted(default, &call.arguments[..1]))
        }
        (found, _) => found,
    }
}

/// The default of `lookup`, converted to the type of the members of `map`.
fn as_member(values: &mut Values, map: &Traced, default: &Traced) -> Outcome {
    let converted = values.convert(default, &map.kind().of_members())?;
    let first = map.map_members().first();
    let has_strings = first.is_some_and(|one| *one.value.kind() == Type::String);
    if *map.kind() != Type::Unsure || has_strings && default.kind().is_primitive() {
        return Ok(converted);
    }
    // A plan does not say whether the map is one of numbers or switches.
    values.may_fail();
    let is_convertible = [Type::Number, Type::Bool]
        .iter()
        .any(|kind| values.convert(default, kind).is_ok());
    if *default.kind() == Type::String && is_convertible {
        return Ok(values.perhaps(converted, UnknownCauses::not_evaluated("a type conversion")));
    }
    Ok(converted)
}

/// Maps of one type stay a map.
pub fn merge(call: &mut Call) -> Outcome {
    let is_certain = !call.arguments.iter().any(Traced::is_unknown);
    let causes = Values::causes_of(call.arguments.iter().filter(|map| map.is_unknown()));
    let mut merged: Vec<Member> = Vec::new();
    // What each key has so far. A member of an unknown map may or may not override that.
    let mut latest: FxHashMap<String, Traced> = FxHashMap::default();
    for (at, map) in call.arguments.iter().enumerate() {
        if map.is_null() {
            // Versions differ in which types of null they take.
            if !matches!(map.kind(), Type::Any | Type::Map(_) | Type::Object(_)) {
                call.values.may_fail();
            }
            continue;
        }
        // After a null that has no type, Terraform no longer checks the types, and takes a set for a map.
        if map.is_list() && call.arguments[..at].iter().any(|one| !one.is_collection()) {
            return Err(Stop::Unknown);
        }
        for mut member in members(call, at)?.all {
            // A key that is written in the map stays a literal.
            if let Some(own) = map.member_named(member.name()) {
                member.key = own.key.clone();
            }
            if !is_certain && let Some(name) = member.key.text() {
                if map.is_unknown()
                    && let Some(earlier) = latest.remove(name)
                {
                    member.value = call.values.one_of(vec![earlier, member.value], &causes);
                }
                latest.insert(name.to_owned(), member.value.clone());
            }
            merged.push(member);
        }
    }
    if !is_certain {
        return Ok(call.values.map_outline(merged, causes));
    }
    let kind = kind_of_merged(call.arguments)?;
    Ok(call.values.map(merged, kind))
}

fn kind_of_merged(maps: &[Traced]) -> Outcome<Option<Type>> {
    let is_typed = |map: &Traced| matches!(map.kind(), Type::Map(_) | Type::Unsure);
    let Some(first) = maps.first() else {
        return Ok(None);
    };
    if maps.iter().all(Traced::is_null) && !maps.iter().all(|map| *map.kind() == Type::Any) {
        return Err(Stop::Unknown);
    }
    Ok(if !maps.iter().all(is_typed) {
        None
    } else if !maps.iter().all(Traced::has_sure_type) {
        Some(Type::Unsure)
    } else {
        let are_alike = maps.iter().all(|map| map.kind() == first.kind());
        are_alike.then(|| first.kind().clone())
    })
}

pub fn zipmap(call: &mut Call) -> Outcome {
    let keys = &call.arguments[0];
    let items = &call.arguments[1];
    if keys.is_unknown() || items.is_unknown() {
        let member = Member {
            key: call.values.stand_in_member(keys).value,
            value: call.values.stand_in_member(items).value,
        };
        let causes = Values::causes_of(call.arguments);
        let key = call.values.perhaps(member.key, causes.clone());
        return Ok(call
            .values
            .map_outline(vec![Member { key, ..member }], causes));
    }
    call.values.use_as_list(items);
    let kind = match items.kind() {
        Type::Tuple(_) => None,
        Type::List(member) => Some(Type::Map(member.clone())),
        Type::Unsure => Some(Type::Unsure),
        _ => return Err(Stop::Fails),
    };
    let (keys, _) = call.items_as(0, Type::String)?;
    let items = call.items(1)?;
    if keys.len() != items.len() || keys.iter().any(Traced::is_null) {
        return Err(Stop::Fails);
    }
    let member = |(key, value): (Traced, Traced)| call.values.under_key(key, value);
    let members = keys.into_iter().zip(items).map(member).collect();
    Ok(call.values.map(members, kind))
}

pub fn transpose(call: &mut Call) -> Outcome {
    let kind = Type::map_of(Type::list_of(Type::String));
    let map = call.converted(0, &kind)?;
    if !map.is_known() {
        return Err(Stop::Unknown);
    }
    let mut transposed: BTreeMap<String, (Traced, Vec<Traced>)> = BTreeMap::new();
    for Member { key, value } in call.values.members(&map)?.all {
        for item in call.items_of(&value)? {
            let entry = transposed.entry(text_of(&item)?.to_owned());
            entry.or_insert((item, Vec::new())).1.push(key.clone());
        }
    }
    let member = |(key, items)| Member {
        key,
        value: call.values.list_of(Type::String, items),
    };
    let members = transposed.into_values().map(member).collect();
    Ok(call.values.map(members, Some(kind)))
}
