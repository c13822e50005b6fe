//! The functions on sets.

use rustc_hash::FxHashSet;

use super::call::Call;
use crate::config::evaluate::value::{Outcome, Stop, Traced, Type, Values, sort_key};

pub fn toset(call: &mut Call) -> Outcome {
    let list = &call.arguments[0];
    if list.is_opaque() || list.is_choice() {
        // Even where its members are not known, each is its own key.
        let members = call.values.members(list)?.all;
        let items = members.into_iter().map(|member| member.value).collect();
        return Ok(call.values.set_outline(items, Values::causes_of([list])));
    }
    call.values.convert(list, &Type::set_of(Type::Any))
}

/// The members of each argument, converted to one type, and that type.
fn unified(call: &mut Call) -> Outcome<(Vec<Vec<Traced>>, Type)> {
    let mut sets = Vec::new();
    let mut kinds = Vec::new();
    for at in 0..call.arguments.len() {
        let (items, kind) = call.items_as(at, Type::Any)?;
        if !items.is_empty() || kind != Type::Any {
            kinds.push(kind);
        }
        sets.push(items);
    }
    let kind = Type::unify(&kinds).ok_or(Stop::Fails)?;
    if kind.has(&Type::Unsure) || kind.has(&Type::Any) && sets.iter().any(|set| !set.is_empty()) {
        return Err(Stop::Unknown);
    }
    let sets = sets.iter().map(|set| call.values.convert_all(set, &kind));
    Ok((sets.collect::<Outcome<_>>()?, kind))
}

pub fn setunion(call: &mut Call) -> Outcome {
    let (sets, kind) = unified(call)?;
    call.values.set(sets.concat(), kind)
}

pub fn setintersection(call: &mut Call) -> Outcome {
    filtered(call, true)
}

pub fn setsubtract(call: &mut Call) -> Outcome {
    filtered(call, false)
}

/// The members of the first set that are in all the others, or in none of them.
fn filtered(call: &mut Call, keeps_shared: bool) -> Outcome {
    let (sets, kind) = unified(call)?;
    let mut keyed = Vec::new();
    for set in &sets {
        call.values.spend(set.iter().map(Traced::weight).sum())?;
        let keys = set.iter().map(sort_key).collect::<Option<Vec<String>>>();
        keyed.push(keys.ok_or(Stop::Unknown)?);
    }
    let others = Vec::from_iter(keyed[1..].iter().map(FxHashSet::from_iter));
    let is_kept = |key: &String| others.iter().all(|set| set.contains(key) == keeps_shared);
    let kept = sets[0]
        .iter()
        .zip(&keyed[0])
        .filter(|(_, key)| is_kept(key));
    let kept = kept.map(|(item, _)| item.clone()).collect();
    call.values.set(kept, kind)
}

pub fn setproduct(call: &mut Call) -> Outcome {
    let mut rows: Vec<Vec<Traced>> = vec![Vec::new()];
    let mut kinds = Vec::new();
    for (at, argument) in call.arguments.iter().enumerate() {
        let items = if argument.is_unknown() {
            kinds.push(Type::Unsure);
            vec![call.values.stand_in_member(argument).value]
        } else {
            let (items, kind) = call.items_as(at, Type::Any)?;
            kinds.push(kind);
            items
        };
        let count = rows.len().saturating_mul(items.len());
        call.values.spend_on_members(count.saturating_mul(at + 1))?;
        let longer = |row: &[Traced], item: &Traced| [row, std::slice::from_ref(item)].concat();
        let all = rows.iter();
        rows = Vec::from_iter(all.flat_map(|row| items.iter().map(|item| longer(row, item))));
    }
    let rows = rows.into_iter();
    let rows = Vec::from_iter(rows.map(|row| call.values.tuple(row)));
    let kind = Type::Tuple(kinds.into());
    let has_sure_order = |list: &Traced| *list.kind() != Type::Unsure;
    if !call.arguments.iter().all(has_sure_order) {
        let causes = Values::causes_of(call.arguments);
        Ok(call.values.list_outline(rows, causes))
    } else if call.arguments.iter().any(Traced::is_set) {
        call.values.set(rows, kind)
    } else {
        Ok(call.values.list_of(kind, rows))
    }
}
