//! The functions that pick from lists, or rearrange them.

use rustc_hash::FxHashSet;
use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, text_of};
use crate::config::evaluate::value::{
    HOLE, Outcome, Shape, Stop, Traced, Type, UnknownCauses, Values, are_equal, sort_key,
};

/// A list or tuple, and its type. A set has no order to go by.
fn sequence(call: &mut Call, at: usize) -> Outcome<Option<Type>> {
    match call.arguments[at].shape() {
        Shape::List(_, Some(Type::Set(_))) => Err(Stop::Fails),
        Shape::List(_, kind) => {
            call.values.use_as_list(&call.arguments[at]);
            Ok(kind.clone())
        }
        Shape::Unknown(_) => Err(Stop::Unknown),
        _ => Err(Stop::Fails),
    }
}

pub fn length(call: &mut Call) -> Outcome {
    let argument = &call.arguments[0];
    match argument.shape() {
        Shape::List(..) | Shape::Map(..) => Ok(argument.size().into()),
        Shape::Text(_) => Ok(call.text(0)?.graphemes(true).count().into()),
        Shape::Unknown(_) => Err(Stop::Unknown),
        _ => Err(Stop::Fails),
    }
}

pub fn element(call: &mut Call) -> Outcome {
    let list = &call.arguments[0];
    let position = match (sequence(call, 0), call.whole(1)) {
        (Err(Stop::Fails), _) | (_, Err(Stop::Fails)) => return Err(Stop::Fails),
        (Ok(_), _) if list.size() == 0 => return Err(Stop::Fails),
        (Ok(_), Ok(index)) => {
            // Before Terraform 1.10, a negative index was an error.
            if index < 0 {
                call.values.may_fail();
            }
            Traced::from(index.rem_euclid(list.size() as i64) as usize)
        }
        _ => Traced::unknown(Values::causes_of(&call.arguments[1..])),
    };
    call.values.index(list, &position)
}

pub fn one(call: &mut Call) -> Outcome {
    let list = &call.arguments[0];
    if list.is_unknown() {
        let item = call.values.stand_in_member(list).value;
        let choices = vec![item, Traced::null(Type::Any)];
        let mut causes = Values::causes_of([list]);
        causes.lacks_structure = false;
        return Ok(call.values.perhaps_one_of(choices, &causes));
    }
    match &call.items(0)?[..] {
        [] => Ok(Traced::null(list.kind().of_members())),
        [only] => Ok(only.clone()),
        _ => Err(Stop::Fails),
    }
}

pub fn slice(call: &mut Call) -> Outcome {
    let kind = sequence(call, 0)?;
    let list = &call.arguments[0];
    let range = call.count(1)?..call.count(2)?;
    let items = list.items().get(range).ok_or(Stop::Fails)?;
    call.values.spend_on_members(items.len())?;
    let items = items.iter();
    let items = Vec::from_iter(items.map(|item| call.values.member_of(list, item.clone())));
    Ok(call.values.list(items, kind))
}

/// Lists are converted to one type, unless a tuple is among them.
pub fn concat(call: &mut Call) -> Outcome {
    let mut kinds = Vec::new();
    let mut items = Vec::new();
    for at in 0..call.arguments.len() {
        kinds.push(sequence(call, at)?);
        items.extend(call.items(at)?);
    }
    let kinds: Option<Vec<Type>> = kinds.into_iter().collect();
    let Some(kind) = kinds.and_then(|kinds| Type::unify(&kinds)) else {
        return Ok(call.values.tuple(items));
    };
    let all = call.values.list(items, Some(Type::Unsure));
    call.values.convert(&all, &kind)
}

pub fn reverse(call: &mut Call) -> Outcome {
    let mut items = call.items(0)?;
    items.reverse();
    Ok(match call.arguments[0].kind() {
        Type::Tuple(_) => call.values.tuple(items),
        kind => call.values.list_of(kind.of_members(), items),
    })
}

pub fn sort(call: &mut Call) -> Outcome {
    let (mut items, _) = call.items_as(0, Type::String)?;
    for item in &items {
        text_of(item)?;
    }
    items.sort_by(|left, right| left.text().cmp(&right.text()));
    Ok(call.values.list_of(Type::String, items))
}

pub fn distinct(call: &mut Call) -> Outcome {
    let (items, kind) = call.items_as(0, Type::Any)?;
    call.values.spend(call.arguments[0].weight())?;
    let mut seen = FxHashSet::default();
    let mut kept = Vec::new();
    for item in items {
        if seen.insert(sort_key(&item).ok_or(Stop::Unknown)?) {
            kept.push(item);
        }
    }
    Ok(call.values.list_of(kind, kept))
}

/// Whether it is null or `""`, if that is certain.
fn is_blank(value: &Traced) -> Option<bool> {
    match (value.shape(), value.text()) {
        (Shape::Null(_), _) => Some(true),
        (Shape::Text(text), None) => text.contains(|c| c != HOLE).then_some(false),
        (_, Some(text)) => Some(text.is_empty()),
        _ => (!value.is_opaque() && !value.is_choice()).then_some(false),
    }
}

pub fn compact(call: &mut Call) -> Outcome {
    let (items, _) = call.items_as(0, Type::String)?;
    let mut kept = Vec::new();
    for item in items {
        if !is_blank(&item).ok_or(Stop::Unknown)? {
            kept.push(item);
        }
    }
    Ok(call.values.list_of(Type::String, kept))
}

pub fn coalesce(call: &mut Call) -> Outcome {
    let kind = Type::unify(call.arguments.iter().map(Traced::kind)).ok_or(Stop::Fails)?;
    if !call.arguments.iter().all(Traced::has_sure_type) {
        call.values.may_fail();
    }
    let is_taken = |argument: &Traced| is_blank(argument) == Some(false);
    let first = call.arguments.iter().position(is_taken);
    let (reached, passed_over) = call
        .arguments
        .split_at(first.map_or(call.arguments.len(), |first| first + 1));
    let mut choices = Vec::new();
    for argument in reached.iter().filter(|one| is_blank(one) != Some(true)) {
        // Terraform passes over an argument that it can't convert, in some versions.
        let converted = call.values.convert(argument, &kind);
        let converted = converted.map_err(|_| Stop::Unknown)?;
        if argument.is_collection() && argument.kind() != &kind && kind.has(&Type::Unsure) {
            choices.push(call.values.of_unsure_type(argument));
        } else {
            choices.push(converted);
        }
    }
    let result = match &choices[..] {
        [] => return Err(Stop::Fails),
        [only] => only.clone(),
        _ => {
            let causes = Values::causes_of(reached);
            call.values.perhaps_one_of(choices, &causes)
        }
    };
    let result = call.values.with_marks_of(result, call.arguments);
    Ok(call.values.with_omitted(result, passed_over))
}

pub fn coalescelist(call: &mut Call) -> Outcome {
    for (at, argument) in call.arguments.iter().enumerate() {
        let is_typed_null = argument.is_null() && matches!(argument.kind(), Type::List(_));
        if argument.is_null() && *argument.kind() != Type::Unsure && !is_typed_null {
            // An untyped null makes the whole result unknown in some versions.
            return Err(Stop::Unknown);
        } else if !argument.is_null() {
            sequence(call, at)?;
        } else if !is_typed_null {
            call.values.may_fail();
        }
    }
    let first = call.arguments.iter().find(|list| list.size() > 0);
    first.cloned().ok_or(Stop::Fails)
}

pub fn flatten(call: &mut Call) -> Outcome {
    let list = &call.arguments[0];
    if !list.is_list() && !list.is_unknown() {
        return Err(Stop::Fails);
    }
    let mut flat = Vec::new();
    let mut unknown = Vec::new();
    add_flattened(call.values, list, &mut flat, &mut unknown)?;
    if unknown.is_empty() {
        return Ok(call.values.tuple(flat));
    }
    Ok(call.values.list_outline(flat, Values::causes_of(&unknown)))
}

/// Each value that leaves the number of items `unknown` is added to that.
fn add_flattened(
    values: &mut Values,
    value: &Traced,
    flat: &mut Vec<Traced>,
    unknown: &mut Vec<Traced>,
) -> Outcome<()> {
    if value.is_unknown() && !value.is_map() {
        unknown.push(value.clone());
    }
    if value.is_null() && !value.kind().is_primitive() {
        // A null list is an error in some versions.
        values.may_fail();
    }
    if !value.alternatives().iter().take(2).any(Traced::is_list) {
        flat.push(value.clone());
        return Ok(());
    }
    for one in value.alternatives() {
        let one = values.within(value, one.clone());
        if !one.is_list() {
            flat.push(one);
            continue;
        }
        for item in values.items(&one)? {
            add_flattened(values, &item, flat, unknown)?;
        }
    }
    Ok(())
}

pub fn chunklist(call: &mut Call) -> Outcome {
    let (items, kind) = call.items_as(0, Type::Any)?;
    let size = match call.count(1)? {
        0 => usize::MAX,
        size => size,
    };
    let chunk = |items: &[Traced]| call.values.list_of(kind.clone(), items.to_vec());
    let chunks = items.chunks(size).map(chunk).collect();
    Ok(call.values.list_of(Type::list_of(kind), chunks))
}

/// Where `wanted` first is among `items`.
fn position(values: &mut Values, items: &[Traced], wanted: &Traced) -> Outcome<Option<usize>> {
    // Most comparisons end at once.
    values.spend(items.len() as u64 * (1 + wanted.weight() / 256))?;
    for (at, item) in items.iter().enumerate() {
        if are_equal(item, wanted).ok_or(Stop::Unknown)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

pub fn contains(call: &mut Call) -> Outcome {
    let list = &call.arguments[0];
    let wanted = &call.arguments[1];
    // Versions differ in whether null can be looked for.
    if list.is_unknown() || wanted.is_null() {
        return Err(Stop::Unknown);
    }
    if !list.is_list() {
        return Err(Stop::Fails);
    }
    let found = position(call.values, list.items(), wanted)?;
    Ok(found.is_some().into())
}

pub fn index(call: &mut Call) -> Outcome {
    sequence(call, 0)?;
    let wanted = call.converted(1, &Type::Any)?;
    let found = position(call.values, call.arguments[0].items(), &wanted)?;
    found.map(Traced::from).ok_or(Stop::Fails)
}

pub fn matchkeys(call: &mut Call) -> Outcome {
    let (items, kind) = call.items_as(0, Type::Any)?;
    let (keys, of_keys) = call.items_as(1, Type::Any)?;
    let (wanted, of_wanted) = call.items_as(2, Type::Any)?;
    let common = Type::unify([&of_keys, &of_wanted]).ok_or(Stop::Fails)?;
    if items.len() != keys.len() {
        return Err(Stop::Fails);
    }
    let keys = call.values.convert_all(&keys, &common)?;
    let wanted = call.values.convert_all(&wanted, &common)?;
    let mut kept = Vec::new();
    for (item, key) in items.into_iter().zip(&keys) {
        if position(call.values, &wanted, key)?.is_some() {
            kept.push(item);
        }
    }
    Ok(call.values.list_of(kind, kept))
}

/// Whether any item of a list of switches is `wanted`. A null counts as false.
fn has_switch(call: &mut Call, wanted: bool) -> Outcome<bool> {
    let (items, _) = call.items_as(0, Type::Bool)?;
    let is_wanted = |item: &Traced| item.is_known() && (item.truth() == Some(true)) == wanted;
    if items.iter().any(is_wanted) {
        Ok(true)
    } else if items.iter().all(Traced::is_known) {
        Ok(false)
    } else {
        Err(Stop::Unknown)
    }
}

pub fn alltrue(call: &mut Call) -> Outcome {
    Ok((!has_switch(call, false)?).into())
}

pub fn anytrue(call: &mut Call) -> Outcome {
    Ok(has_switch(call, true)?.into())
}

/// Only a literal is certainly not ephemeral.
pub fn ephemeralasnull(call: &mut Call) -> Outcome {
    let value = call.arguments[0].clone();
    let traces = &call.values.traces;
    if !value.traces().iter().any(|one| traces.may_be_secret(*one)) {
        return Ok(value);
    }
    let causes = UnknownCauses::not_evaluated("ephemeralasnull()");
    Ok(call.values.perhaps(value, causes))
}
