//! The texts that Terraform rightly prints in the clear: names, and the unmarked leaves of resources
//! and outputs into which no secret flows.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::copies::RecordedValues;
use super::flow::{IS_MARKED, IS_REACHED, IS_SHARED, Place, Spread};
use crate::config::{SHARED_WEIGHT, Trace, Traced};
use crate::hidden::Hidden;
use crate::policy::{
    OpenLeaf, is_secret_argument, is_secret_data, secret_store, type_suggests_secret,
};
use crate::terraform::{Address, Marks, Mode, Object, Role};
use crate::value::scalar_text;

/// Each text takes many times its size to index. Leaving one out only masks more.
const MOST_BYTES: usize = 4_000_000;
const LONGEST_TEXT: usize = 64 * 1024;
/// A plan does not print these.
const UNPRINTED: [&str; 7] = [
    "connection",
    "count",
    "for_each",
    "lifecycle",
    "provider",
    "provisioner",
    "timeouts",
];

#[derive(Default)]
struct Found {
    /// It looks only for the `hidden` values. Otherwise it looks only for `leaves`.
    is_first_pass: bool,
    leaves: Vec<OpenLeaf>,
    /// The values that Terraform hides.
    hidden: Vec<Trace>,
    seen: FxHashSet<u64>,
    bytes: usize,
}

/// Those of the configuration, and of the `objects` of a state or plan.
pub fn find(mut spread: Spread, objects: &[Object]) -> Vec<OpenLeaf> {
    let mut first_pass = Found {
        is_first_pass: true,
        ..Found::default()
    };
    first_pass.in_configuration(&spread);
    spread.share(first_pass.hidden);
    let mut found = Found::default();
    found.in_configuration(&spread);
    found.in_record(&spread, objects);
    found.leaves
}

/// What a walk carries down.
#[derive(Clone, Copy)]
struct WalkContext<'a> {
    key: &'a str,
    flags: u8,
    marks: Option<&'a Marks>,
    is_printed: bool,
}

impl Found {
    fn add(&mut self, key: Option<&str>, text: &str, flags: u8) {
        let is_shared = flags & IS_SHARED != 0;
        let fits = text.len() <= LONGEST_TEXT && self.bytes + text.len() < MOST_BYTES;
        if fits
            && !self.is_first_pass
            && self
                .seen
                .insert(FxBuildHasher.hash_one((key, text, is_shared)))
        {
            self.bytes += text.len() + size_of::<OpenLeaf>();
            let (key, text) = (key.map(str::to_owned), Hidden::new(text.to_owned()));
            self.leaves.push(OpenLeaf {
                key,
                text,
                is_shared,
            });
        }
    }

    fn in_configuration(&mut self, spread: &Spread) {
        for (address, instances) in &spread.flows.blocks {
            let name = Address::parse(address);
            let (kind, label) = name.in_module().split_once('.').unwrap_or_default();
            if instances.is_printed || matches!(kind, "action" | "data" | "ephemeral" | "module") {
                self.add(None, address, 0);
            }
            let store = secret_store(kind);
            // Such a type may hide any argument, and only a state or plan would tell.
            let flags = if type_suggests_secret(kind) {
                IS_SHARED
            } else {
                0
            };
            for (arguments, exists) in instances.by_keys.values().flatten() {
                for (key, value) in arguments.children() {
                    let (key, marks) = (key.unwrap_or_default(), spread.marks.get(&**address));
                    let is_stored = store.is_some_and(|store| store.attributes.contains(&key));
                    if key == "for_each" && *exists && spread.of(value) & IS_REACHED == 0 {
                        value.text().inspect(|instance_key| {
                            self.add(Some(""), instance_key, spread.of(value))
                        });
                    }
                    let above = WalkContext {
                        key: if kind == "output" { label } else { key },
                        flags,
                        marks: if kind == "output" {
                            marks
                        } else {
                            marks.and_then(|marks| marks.inside.get(key))
                        },
                        is_printed: instances.is_printed
                            && *exists
                            && !is_stored
                            && !UNPRINTED.contains(&key),
                    };
                    self.in_value(spread, value, above);
                }
            }
        }
    }

    fn in_value(&mut self, spread: &Spread, value: &Traced, above: WalkContext) {
        let flags = above.flags | spread.inherited(value);
        let all_flags = flags | spread.of(value);
        let has_marks = all_flags & IS_MARKED != 0 || above.marks.is_some();
        let is_wanted = if self.is_first_pass {
            has_marks
        } else {
            above.is_printed
        };
        if !is_wanted {
            return;
        }
        let is_text = !value.is_list() && !value.is_map() && !value.is_choice();
        if above.marks.is_some_and(|marks| marks.is_whole)
            || (if is_text { all_flags } else { flags }) & IS_MARKED != 0
        {
            return self.hidden.extend(value.traces());
        }
        let identity = (
            value.id(),
            flags,
            above.is_printed,
            above.marks.map(std::ptr::from_ref),
        );
        if is_secret_argument(above.key)
            || value.weight() > SHARED_WEIGHT && !self.seen.insert(FxBuildHasher.hash_one(identity))
        {
            return;
        }
        if let Some(text) = value.text().filter(|_| value.encoded().is_none())
            && above.is_printed
            && all_flags & IS_REACHED == 0
        {
            self.add(Some(above.key), text, all_flags);
        } else if all_flags & IS_REACHED == 0 {
            // The known parts of a template will be printed with the rest.
            value.parts().iter().for_each(|part| {
                self.in_value(
                    spread,
                    part,
                    WalkContext {
                        flags: all_flags,
                        ..above
                    },
                )
            });
        }
        let kind = value.get("kind").and_then(Traced::text).unwrap_or_default();
        for (key, member) in value.children() {
            let is_printed = above.is_printed && !is_secret_data(kind, key.unwrap_or_default());
            let marks = key.map_or(above.marks, |key| above.marks?.inside.get(key));
            if let Some(key) = key.filter(|_| {
                above.is_printed && (flags | spread.inherited(member)) & IS_REACHED == 0
            }) {
                self.add(Some(""), key, flags);
            }
            self.in_value(
                spread,
                member,
                WalkContext {
                    key: key.unwrap_or(above.key),
                    flags,
                    marks,
                    is_printed,
                },
            );
        }
    }

    /// What the configuration leaves unknown.
    fn in_record(&mut self, spread: &Spread, objects: &[Object]) {
        let mut recorded = RecordedValues::new(objects);
        let planned: FxHashSet<&str> = objects
            .iter()
            .filter(|object| object.role == Role::Change && object.after.is_some())
            .map(|object| &*object.address)
            .collect();
        let mut budget = MOST_BYTES;
        for object in objects.iter().filter(|object| object.mode != Mode::Data) {
            let is_planned = object.role == Role::Change;
            let is_wanted =
                is_planned || object.role == Role::State && !planned.contains(&*object.address);
            let Some(side) = object
                .after
                .as_ref()
                .filter(|side| is_wanted && side.json.len() <= budget.min(LONGEST_TEXT))
            else {
                continue;
            };
            let address = Address::parse(&object.address);
            let arguments = spread.arguments(&address);
            if arguments.is_empty() {
                continue;
            }
            budget -= side.json.len();
            let (value, no_marks) = (side.value().unwrap_or_default(), Marks::default());
            let marks = spread.marks.get(&address.unkeyed).unwrap_or(&no_marks);
            let Value::Object(attributes) = &value else {
                if object.mode == Mode::Output && !marks.is_whole {
                    self.in_json(
                        &object.kind,
                        &value,
                        None,
                        &arguments.below("value"),
                        (!is_planned).then_some(&mut recorded),
                    );
                }
                continue;
            };
            // A provider may repeat any argument, and an old one too, in what it computes.
            let has_secret_argument = arguments.flags() & IS_REACHED != 0
                || marks
                    .inside
                    .keys()
                    .any(|key| !arguments.below(key).is_empty());
            let trusts_computed =
                is_planned && !has_secret_argument && !type_suggests_secret(&object.kind);
            for (key, value) in attributes
                .iter()
                .filter(|_| object.mode == Mode::Managed && !marks.is_whole)
            {
                let (place, marks) = (arguments.below(key), marks.inside.get(key));
                if !place.is_empty() {
                    self.in_json(
                        key,
                        value,
                        marks,
                        &place,
                        (!is_planned).then_some(&mut recorded),
                    );
                } else if let Some(text) =
                    scalar_text(value).filter(|_| trusts_computed && marks.is_none())
                {
                    // An id may be all that a resource makes, as that of `random_string` is.
                    self.add(Some(if key == "id" { "" } else { key }), text, IS_SHARED);
                }
            }
        }
    }

    /// A `state` may be older than the configuration, so a text in it must still follow from that.
    fn in_json(
        &mut self,
        key: &str,
        value: &Value,
        marks: Option<&Marks>,
        place: &Place,
        mut state: Option<&mut RecordedValues>,
    ) {
        match value {
            _ if place.is_empty() || marks.is_some_and(|marks| marks.is_whole) => {}
            Value::Array(items) => items
                .iter()
                .for_each(|item| self.in_json(key, item, marks, place, state.as_deref_mut())),
            Value::Object(entries) => {
                for (key, item) in entries {
                    let marks = marks.and_then(|marks| marks.inside.get(key));
                    self.in_json(key, item, marks, &place.below(key), state.as_deref_mut());
                }
            }
            scalar => {
                let text = scalar_text(scalar)
                    .filter(|_| place.flags() & IS_REACHED == 0 && place.is_unknown());
                let follows = |text: &&str| {
                    state.is_none_or(|state| {
                        place
                            .references()
                            .any(|reference| state.is_part_of(reference, text))
                    })
                };
                text.filter(follows)
                    .inspect(|text| self.add(Some(key), text, place.flags()));
            }
        }
    }
}
