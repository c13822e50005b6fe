//! The unmarked copies of secrets in a state or plan. Once a secret is rotated, they may be all that
//! is left of its old value.

use std::iter;
use std::path::Path;

use anyhow::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::in_text::{Attribute, Copies, OtherEvidence, SecretsFound};
use super::recorded_values::RecordedValues;
use crate::config::{Link, Reference};
use crate::policy::Candidate;
use crate::sources::flow::{Flows, Place, Routes, SHORTEST_TELLING, known_texts, secrets};
use crate::sources::other_states::OtherStates;
use crate::syntax::{decode_base64, leaves_of_value, name_of_pair};
use crate::terraform::{Address, Marks, Object, Record, Role, Side};
use crate::value::{for_each_scalar, scalar_text};

/// The instances of one block.
struct Block<'a, 'r> {
    objects: &'a [(Address, &'r Object<'r>)],
    recorded: &'a mut RecordedValues<'r>,
    /// The secrets whose old values stand where they can't be mistaken. `None` while those are looked for.
    rotated: Option<&'a FxHashSet<usize>>,
    /// Whether the search has wanted to know of those.
    needs_rotated: bool,
    /// All its texts before the change, once they are needed.
    old_text: Option<String>,
    /// Whether that has each secret, by its value's id.
    has_secret: FxHashMap<usize, SecretsFound>,
}

#[derive(Default)]
pub struct OldValues {
    pub candidates: Vec<Candidate>,
    /// Why an object that a secret reaches could not be searched.
    pub unread: Vec<Error>,
}

/// `flows` must have noted the record's marks. Other states are found from `folder`.
pub fn find(
    record: &Record,
    flows: &Flows,
    other_states: &OtherStates,
    folder: &Path,
) -> OldValues {
    let is_marked = |from: &Reference| match Address::parse(&from.address) {
        state if state.is_remote_state() => {
            other_states.is_sensitive(state.in_module(), from.steps.get(1), folder)
        }
        _ => flows.is_marked(from),
    };
    let mut all = OldValues::default();
    for (flows, are_left_out) in
        iter::once((flows, false)).chain(flows.earlier.as_deref().map(|earlier| (earlier, true)))
    {
        let routes = &Routes::find(flows, |link| match link {
            Link::Resource(reference) => is_marked(reference),
            _ => matches!(link, Link::Marked),
        });
        if !routes.is_empty() {
            all.append(in_record(
                record,
                Search {
                    flows,
                    routes,
                    are_left_out,
                },
            ));
        }
    }
    all
}

/// Where to look for which secrets.
#[derive(Clone, Copy)]
struct Search<'a> {
    flows: &'a Flows,
    routes: &'a Routes,
    /// Some are not there now, and may never have been.
    are_left_out: bool,
}

/// A block whose result depends on what is found in the others is searched again after them.
fn in_record(record: &Record, search: Search) -> OldValues {
    let objects = record.objects.iter();
    let mut objects =
        Vec::from_iter(objects.map(|object| (Address::parse(&object.address), object)));
    objects.sort_by(|a, b| a.0.unkeyed.cmp(&b.0.unkeyed));
    let mut recorded = RecordedValues::new(&record.objects);
    let (mut all, mut rotated, mut undecided) =
        (OldValues::default(), FxHashSet::default(), Vec::new());
    for objects in objects.chunk_by(|a, b| a.0.unkeyed == b.0.unkeyed) {
        let mut block = Block::new(objects, &mut recorded, None);
        let found = block.search(search, &mut rotated);
        match block.needs_rotated {
            true => undecided.push(objects),
            false => all.append(found),
        }
    }
    for objects in undecided {
        let mut block = Block::new(objects, &mut recorded, Some(&rotated));
        all.append(block.search(search, &mut FxHashSet::default()));
    }
    all
}

impl OldValues {
    fn append(&mut self, more: Self) {
        self.candidates.extend(more.candidates);
        self.unread.extend(more.unread);
    }
}

impl<'a, 'r> Block<'a, 'r> {
    fn new(
        objects: &'a [(Address, &'r Object<'r>)],
        recorded: &'a mut RecordedValues<'r>,
        rotated: Option<&'a FxHashSet<usize>>,
    ) -> Self {
        let (needs_rotated, old_text, has_secret) = Default::default();
        Self {
            objects,
            recorded,
            rotated,
            needs_rotated,
            old_text,
            has_secret,
        }
    }

    /// It adds to `rotated` the secrets whose old values it finds.
    fn search(
        &mut self,
        Search {
            flows,
            routes,
            are_left_out,
        }: Search,
        rotated: &mut FxHashSet<usize>,
    ) -> OldValues {
        let (objects, mut unread) = (self.objects, Vec::new());
        let mut copies = Copies::new(self);
        copies.needs_a_fit = are_left_out;
        for (address, object) in objects {
            copies.in_instance_keys(routes, flows, address);
            if let Some(arguments) = routes.arguments(flows, address) {
                let sides = object.sides();
                unread.extend(
                    sides.filter_map(|side| in_side(&mut copies, address, side, &arguments).err()),
                );
            }
        }
        rotated.extend(copies.rotated);
        OldValues {
            candidates: copies.found,
            unread,
        }
    }
}

fn in_side(copies: &mut Copies, block: &Address, side: &Side, arguments: &Place) -> Result<()> {
    let value = side.value()?;
    if let Some(key) = block.unkeyed.strip_prefix("output.") {
        let (address, place) = (&block.unkeyed, arguments.below("value"));
        in_attribute(
            copies,
            Attribute { address, key },
            &place,
            &value,
            &side.marks,
        );
        return Ok(());
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        let (address, marks) = (&format!("{}.{key}", block.unkeyed), side.marks.below(key));
        in_attribute(
            copies,
            Attribute { address, key },
            &arguments.below(key),
            value,
            &marks,
        );
    }
    Ok(())
}

fn in_attribute(
    copies: &mut Copies,
    attribute: Attribute,
    place: &Place,
    value: &Value,
    marks: &Marks,
) {
    copies.in_all_keys(attribute.address, place, vec![(value, marks.clone())]);
    in_value(copies, attribute, place, value, marks);
}

fn in_value(
    copies: &mut Copies,
    attribute: Attribute,
    place: &Place,
    value: &Value,
    marks: &Marks,
) {
    match value {
        _ if !place.may_hold_secret() => {}
        Value::String(text) if marks.is_whole => copies.in_marked_text(attribute, place, text),
        Value::Array(items) => in_list(copies, attribute, place, items, marks),
        Value::Object(entries) => {
            let pair = name_of_pair(entries).map(|(_, name)| name);
            for (key, item) in entries {
                let (attribute, marks) = (Attribute { key, ..attribute }, marks.below(key));
                match (place.at([key], pair), scalar_text(item)) {
                    (gone, Some(text)) if gone.is_empty() && marks.is_empty() => {
                        copies.beside(attribute, place, text)
                    }
                    (member, _) => in_value(copies, attribute, &member, item, &marks),
                }
            }
        }
        _ if marks.is_whole => {}
        // A secret that keeps its mark may have lacked it before, but says nothing of the other items of a list.
        scalar if place.may_show_secret() || place.choices().iter().all(Place::may_hold_secret) => {
            scalar_text(scalar).inspect(|text| copies.in_text(attribute, place, text));
        }
        _ => {}
    }
}

fn in_list(
    copies: &mut Copies,
    attribute: Attribute,
    list: &Place,
    items: &[Value],
    marks: &Marks,
) {
    let (known, any_item) = (known_texts(list), list.sample());
    let by_flag = list.items_by_flag();
    let is_new = |(_, item): &(usize, &Value)| {
        let mut is_new = false;
        for_each_scalar("", item, &mut |_, text| is_new |= !known.contains(text));
        is_new
    };
    for (index, item) in items.iter().enumerate().filter(is_new) {
        let before = index.checked_sub(1).and_then(|at| items[at].as_str());
        // A flag may take no value, so it speaks for an open item only if no old secret is missing.
        let place = before
            .and_then(|flag| by_flag.get(flag))
            .filter(|after| after.may_hold_secret() || !copies.misses_a_secret(&any_item))
            .unwrap_or(&any_item);
        in_value(
            copies,
            attribute,
            place,
            item,
            &marks.below(&index.to_string()),
        );
    }
}

impl OtherEvidence for Block<'_, '_> {
    /// What another resource has in the same record is judged there, unless only the configuration marks it.
    fn accounts_for(&mut self, place: &Place, text: &str) -> bool {
        let flows = place.source.flows;
        let is_judged = |from| !flows.dropped_marks.contains(from) || flows.is_marked(from);
        let mut references = place.references();
        references.any(|from| is_judged(from) && self.recorded.holds(from, text))
    }

    /// A secret that the block has as it is now has not been rotated.
    fn secrets_found(&mut self, place: &Place) -> SecretsFound {
        let Some(rotated) = self.rotated else {
            self.needs_rotated = true;
            return SecretsFound::Yes;
        };
        let old_text = self.old_text.get_or_insert_with(|| old_text(self.objects));
        let is_there = |text: &str| text.len() >= SHORTEST_TELLING && old_text.contains(text);
        let mut find = |secret: &Place| match secret.known_text() {
            Some(text) if is_there(text) => SecretsFound::Yes,
            Some(_) => SecretsFound::No,
            None => {
                let sources = secret
                    .secret_references()
                    .map(|from| self.recorded.found(from, is_there));
                sources.min().unwrap_or(SecretsFound::No)
            }
        };
        let secrets = secrets(place);
        let others = secrets
            .iter()
            .filter(|secret| !rotated.contains(&secret.id()));
        let found = others.map(|secret| {
            *self
                .has_secret
                .entry(secret.id())
                .or_insert_with(|| find(secret))
        });
        let at_best = match secrets.iter().any(Place::has_siblings) {
            true => SecretsFound::Perhaps,
            false => SecretsFound::Yes,
        };
        found.fold(at_best, SecretsFound::min)
    }
}

/// The state in a plan has the new values of outputs already.
fn old_text(objects: &[(Address, &Object)]) -> String {
    let (is_planned, mut all) = (
        objects
            .iter()
            .any(|(_, object)| object.role == Role::Change),
        String::new(),
    );
    for (address, object) in objects {
        let side = if is_planned {
            &object.before
        } else {
            &object.after
        };
        if let Some(side) = side {
            let value = side.value().unwrap_or_default();
            all.extend(address.keys.iter().flat_map(|key| [key, "\n"]));
            for_each_scalar("", &value, &mut |_, text| {
                all.extend([text, "\n", &decode_base64(text).unwrap_or_default(), "\n"])
            });
            leaves_of_value(&value)
                .iter()
                .for_each(|leaf| all.extend([leaf.text(), "\n"]));
        }
    }
    all
}
