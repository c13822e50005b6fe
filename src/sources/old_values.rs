//! The unmarked copies of secrets in a state or plan. Once a secret is rotated, they may be all that
//! is left of its old value.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::copies::{Copies, Spot, Surroundings};
use super::flows::Flows;
use super::other_states::OtherStates;
use super::place::Place;
use super::recorded_values::RecordedValues;
use super::routes::Routes;
use super::templates;
use crate::config::evaluate::{Link, Reference};
use crate::locking::lock;
use crate::policy::Candidate;
use crate::policy::providers::REMOTE_STATE;
use crate::syntax::{json, leaves};
use crate::terraform::{Address, Marks, Mode, Object, Record, Role, unwrapped};
use crate::value::{for_each_scalar, scalar_text};

/// A shorter secret may be found in a block by chance.
const SHORTEST_TELLING: usize = 6;
const LONG_LIST: usize = 64;

/// The instances of one block.
struct Block<'a, 'r> {
    objects: &'a [(Address, &'r Object<'r>)],
    recorded: &'a mut RecordedValues<'r>,
    /// The secrets whose old values stand where they can't be mistaken. `None` while those are looked for.
    rotated: Option<&'a FxHashSet<usize>>,
    /// All its texts before the change, once they are needed.
    old_text: Option<String>,
    /// Whether that has each secret, by its value's id.
    has_secret: FxHashMap<usize, bool>,
}

/// `flows` must have noted the record's marks. Other states are found from `folder`.
pub fn find(
    record: &Record,
    flows: &Flows,
    other_states: &OtherStates,
    folder: &Path,
) -> Vec<Candidate> {
    let is_marked = |Reference { address, steps }: &Reference| {
        if address.contains(REMOTE_STATE) {
            return other_states.is_sensitive(
                Address::parse(address).in_module(),
                steps.get(1),
                folder,
            );
        }
        let marks = lock(&flows.marks);
        marks
            .get(&**address)
            .is_some_and(|marks| !marks.at_path(steps.iter().map(String::as_str)).is_empty())
    };
    let routes = Routes::find(flows, |link| match link {
        Link::Resource(reference) => is_marked(reference),
        _ => matches!(link, Link::Marked),
    });
    let objects = record.objects.iter().filter(|_| !routes.is_empty());
    let mut objects =
        Vec::from_iter(objects.map(|object| (Address::parse(&object.address), object)));
    objects.sort_by(|a, b| a.0.unkeyed.cmp(&b.0.unkeyed));
    let mut recorded = RecordedValues::new(&record.objects);
    let mut search = |known: Option<&FxHashSet<usize>>| {
        let (mut found, mut rotated) = (Vec::new(), FxHashSet::default());
        for objects in objects.chunk_by(|a, b| a.0.unkeyed == b.0.unkeyed) {
            let mut block = Block {
                objects,
                recorded: &mut recorded,
                rotated: known,
                old_text: None,
                has_secret: FxHashMap::default(),
            };
            let mut copies = Copies::new(&mut block);
            for (address, object) in objects {
                copies.in_instance_keys(&routes, flows, address);
                routes
                    .arguments(flows, address)
                    .inspect(|arguments| in_object(&mut copies, address, object, arguments));
            }
            found.append(&mut copies.found);
            rotated.extend(copies.rotated);
        }
        (found, rotated)
    };
    let (_, rotated) = search(None);
    search(Some(&rotated)).0
}

/// One that can't be read is reported with the marks.
fn value_of(text: &str) -> Value {
    json::parse_tree(text).map(unwrapped).unwrap_or_default()
}

fn in_object(copies: &mut Copies, address: &Address, object: &Object, arguments: &Place) {
    for side in object.sides() {
        match value_of(&side.json) {
            value if object.mode == Mode::Output => {
                let spot = Spot {
                    address: &address.unkeyed,
                    key: &object.kind,
                };
                in_value(copies, spot, &arguments.below("value"), &value, &side.marks);
            }
            Value::Object(attributes) => {
                for (key, value) in &attributes {
                    let address = &format!("{}.{key}", address.unkeyed);
                    in_value(
                        copies,
                        Spot { address, key },
                        &arguments.below(key),
                        value,
                        &side.marks.below(key),
                    );
                }
            }
            _ => {}
        }
    }
}

fn in_value(copies: &mut Copies, spot: Spot, place: &Place, value: &Value, marks: &Marks) {
    match value {
        _ if !place.may_hold_secret() => {}
        Value::String(text) if marks.is_whole => copies.in_marked_text(spot, place, text),
        _ if marks.is_whole => {}
        Value::Array(items) => {
            let (known, mut choices) = (templates::known_texts(place), place.choices());
            // Of many items that are all secret, one stands for the rest.
            let is_uniform = choices.len() > LONG_LIST && choices.iter().all(Place::is_all_secret);
            let place = &if is_uniform {
                choices.swap_remove(0)
            } else {
                place.clone()
            };
            let is_new = |(_, item): &(usize, &Value)| {
                let mut is_new = false;
                for_each_scalar("", item, &mut |_, text| is_new |= !known.contains(text));
                is_new
            };
            for (index, item) in items.iter().enumerate().filter(is_new) {
                in_value(copies, spot, place, item, &marks.below(&index.to_string()));
            }
        }
        Value::Object(entries) => {
            let pair = leaves::name_of_pair(entries).map(|(_, name)| name);
            for (key, item) in entries {
                let (spot, marks) = (Spot { key, ..spot }, marks.below(key));
                match (place.at([key], pair), scalar_text(item)) {
                    (gone, Some(text)) if gone.is_empty() && marks.is_empty() => {
                        copies.beside(spot, place, text)
                    }
                    (member, _) => in_value(copies, spot, &member, item, &marks),
                }
            }
        }
        // A secret that keeps its mark may have lacked it before, but says nothing of the other items of a list.
        scalar if place.may_show_secret() || place.choices().iter().all(Place::may_hold_secret) => {
            scalar_text(scalar).inspect(|text| copies.in_text(spot, place, text));
        }
        _ => {}
    }
}

impl Surroundings for Block<'_, '_> {
    /// What another resource has in the same record is judged there.
    fn accounts_for(&mut self, place: &Place, text: &str) -> bool {
        place
            .references()
            .any(|reference| self.recorded.holds(reference, text))
    }

    /// A secret that the block has as it is now has not been rotated.
    fn knows_secrets_of(&mut self, place: &Place) -> bool {
        let Some(rotated) = self.rotated else {
            return true;
        };
        let old_text = self.old_text.get_or_insert_with(|| old_text(self.objects));
        let is_there = |text: &str| text.len() >= SHORTEST_TELLING && old_text.contains(text);
        templates::secrets(place).iter().all(|secret| {
            rotated.contains(&secret.id())
                || *self.has_secret.entry(secret.id()).or_insert_with(|| {
                    match secret.known_text() {
                        Some(text) => is_there(text),
                        None => secret
                            .references()
                            .any(|reference| self.recorded.has_leaf(reference, is_there)),
                    }
                })
        })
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
            let value = value_of(&side.json);
            all.extend(address.keys.iter().flat_map(|key| [key, "\n"]));
            for_each_scalar("", &value, &mut |_, text| all.extend([text, "\n"]));
            leaves::of_value(&value)
                .iter()
                .for_each(|leaf| all.extend([leaf.text(), "\n"]));
        }
    }
    all
}
