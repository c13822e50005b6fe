//! The texts that Terraform rightly prints in the clear: names, and the unmarked leaves of resources
//! and outputs into which no secret flows.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::exposure::{Exposures, Flags, Found, Place, RecordedValues, Taint};
use crate::config::{SHARED_WEIGHT, Trace, Traced};
use crate::hidden::Hidden;
use crate::policy::{
    OpenLeaf, is_secret_argument, is_secret_data, secret_store, type_suggests_secret,
};
use crate::syntax::{Address, Step};
use crate::terraform::{Marks, Mode, Next, Object, Role, Side};

/// Each text takes many times its size to index. Leaving one out only masks more.
const MOST_BYTES: usize = 4_000_000;
const LONGEST_TEXT: usize = 64 * 1024;
/// A shorter value is part of many texts by chance.
const SHORTEST_PART: usize = 3;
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
struct Leaves {
    /// It looks only for the `hidden` values. Otherwise it looks only for `leaves`.
    is_first_pass: bool,
    leaves: Vec<OpenLeaf>,
    /// The values that Terraform hides.
    hidden: Vec<Trace>,
    seen: FxHashSet<u64>,
    bytes: usize,
}

/// Those of the configuration, and of the `objects` of a state or plan.
pub fn find(taint: &Taint, objects: &[Object]) -> Vec<OpenLeaf> {
    let mut first_pass = Leaves {
        is_first_pass: true,
        ..Leaves::default()
    };
    first_pass.in_configuration(taint);
    let exposures = Exposures::new(taint.with_shared(first_pass.hidden));
    let mut found = Leaves::default();
    found.in_configuration(&exposures.taint);
    found.in_record(&exposures, objects);
    found.leaves
}

/// What a walk carries down.
#[derive(Clone, Copy)]
struct WalkContext<'a> {
    key: &'a str,
    flags: Flags,
    marks: Option<&'a Marks>,
    is_printed: bool,
}

impl Leaves {
    fn add(&mut self, key: Option<&str>, text: &str, flags: Flags) {
        let is_shared = flags.contains(Flags::SHARED);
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

    fn in_configuration(&mut self, taint: &Taint) {
        for (address, instances) in &taint.flows.blocks {
            let name = Address::parse(address);
            let (kind, label) = name.in_module().split_once('.').unwrap_or_default();
            if instances.is_printed || matches!(kind, "action" | "data" | "ephemeral" | "module") {
                self.add(None, address, Flags::empty());
            }
            let store = secret_store(kind);
            // Such a type may hide any argument, and only a state or plan would tell.
            let flags = if type_suggests_secret(kind) {
                Flags::SHARED
            } else {
                Flags::empty()
            };
            for (arguments, exists) in instances.by_keys.values().flatten() {
                for (key, value) in arguments.children() {
                    let (key, marks) = (key.unwrap_or_default(), taint.marks.get(&**address));
                    let is_stored = store.is_some_and(|store| store.attributes.contains(&key));
                    if key == "for_each" && *exists && !taint.of(value).contains(Flags::DOUBTFUL) {
                        value.text().inspect(|instance_key| {
                            self.add(Some(""), instance_key, taint.of(value))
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
                    self.in_value(taint, value, above);
                }
            }
        }
    }

    fn in_value(&mut self, taint: &Taint, value: &Traced, above: WalkContext) {
        let flags = above.flags | taint.inherited(value);
        let all_flags = flags | taint.of(value);
        let has_marks = all_flags.contains(Flags::MARKED) || above.marks.is_some();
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
            || (if is_text { all_flags } else { flags }).contains(Flags::MARKED)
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
            && !all_flags.contains(Flags::DOUBTFUL)
        {
            self.add(Some(above.key), text, all_flags);
        } else if !all_flags.contains(Flags::DOUBTFUL) {
            // The known parts of a template will be printed with the rest.
            value.parts().iter().for_each(|part| {
                self.in_value(
                    taint,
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
                above.is_printed && !(flags | taint.inherited(member)).contains(Flags::DOUBTFUL)
            }) {
                self.add(Some(""), key, flags);
            }
            self.in_value(
                taint,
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
    fn in_record(&mut self, exposures: &Exposures, objects: &[Object]) {
        let recorded = RecordedValues::new(objects);
        let planned: FxHashSet<&str> = objects
            .iter()
            .filter(|object| object.role == Role::Change && object.after.is_some())
            .map(|object| object.address.as_str())
            .collect();
        let mut budget = MOST_BYTES;
        for object in objects.iter().filter(|object| object.mode != Mode::Data) {
            let is_wanted = object.role == Role::Change
                || object.role == Role::State && !planned.contains(object.address.as_str());
            if let Some(side) = &object.after
                && is_wanted
                && side.json.len() <= budget.min(LONGEST_TEXT)
                && !exposures.arguments(&object.address).is_empty()
            {
                budget -= side.json.len();
                self.in_object(exposures, &recorded, object, side);
            }
        }
    }

    fn in_object(
        &mut self,
        exposures: &Exposures,
        recorded: &RecordedValues,
        object: &Object,
        side: &Side,
    ) {
        let address = &object.address;
        let arguments = exposures.arguments(address);
        let no_marks = Marks::default();
        let marks = exposures.taint.marks.get(address.unkeyed());
        let marks = marks.unwrap_or(&no_marks);
        let is_planned = object.role == Role::Change;
        // A provider may repeat any argument, and an old one too, in what it computes.
        let has_secret_argument = arguments.flags.contains(Flags::DOUBTFUL)
            || (marks.inside.keys()).any(|key| !arguments.member(key).is_empty());
        let trusts_computed =
            is_planned && !has_secret_argument && !type_suggests_secret(&object.kind);
        // What can't be read makes nothing public.
        let _ = side.walk(|part| {
            let path = Vec::from_iter(Step::keys(part.path));
            let key = path.last().copied().unwrap_or(&object.kind);
            let marks = marks.at_path(path.iter().copied());
            match (exposures.find(address, &path, None), part.text()?) {
                _ if marks.is_whole => {}
                (Found::Own(_), None) => return Ok(Next::Enter),
                (Found::Own(place), Some(text))
                    // A state may be older than the configuration, so its text must still follow from that.
                    if !place.flags.contains(Flags::DOUBTFUL)
                        && place.is_unknown()
                        && (is_planned || follows_from(&place, recorded, &text))
                    => {
                        self.add(Some(key), &text, place.flags);
                    }
                (Found::Computed(_), Some(text)) if trusts_computed && path.len() == 1 => {
                    // An id may be all that a resource makes, as that of `random_string` is.
                    self.add(
                        Some(if key == "id" { "" } else { key }),
                        &text,
                        Flags::SHARED,
                    );
                }
                _ => {}
            }
            Ok(Next::Skip)
        });
    }
}

/// Whether the value of an attribute that goes into `place` is part of `text`.
fn follows_from(place: &Place, recorded: &RecordedValues, text: &str) -> bool {
    let is_part = |value: &String| value.len() >= SHORTEST_PART && text.contains(value);
    let mut references = place.references();
    references.any(|reference| recorded.of(reference).texts.iter().any(is_part))
}
