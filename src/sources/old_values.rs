//! The unmarked copies of secrets in a state or plan. Once a secret is rotated, they may be all that
//! is left of its old value.

use std::path::Path;

use serde_json::Value;

use super::copies::Copies;
use super::flows::Flows;
use super::other_states::OtherStates;
use super::place::Place;
use super::recorded_values::RecordedValues;
use super::routes::Routes;
use crate::config::evaluate::{Link, Reference};
use crate::locking::lock;
use crate::policy::Candidate;
use crate::policy::providers::REMOTE_STATE;
use crate::syntax::json;
use crate::terraform::{Address, Marks, Mode, Record, unwrapped};
use crate::value::scalar_text;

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
    // What another resource has in the same record is judged there.
    let mut recorded = RecordedValues::new(&record.objects);
    let mut is_recorded = |place: &Place, text: &str| {
        place
            .references()
            .any(|reference| recorded.holds(reference, text))
    };
    let mut copies = Copies::new(&mut is_recorded);
    for object in record.objects.iter().filter(|_| !routes.is_empty()) {
        let address = Address::parse(&object.address);
        copies.in_instance_keys(&routes, flows, &address);
        let Some(arguments) = routes.arguments(flows, &address) else {
            continue;
        };
        for side in object.sides().filter(|side| !side.marks.is_whole) {
            // One that can't be read is reported with the marks.
            let value = json::parse_tree(&side.json)
                .map(unwrapped)
                .unwrap_or_default();
            if object.mode == Mode::Output {
                let place = arguments.below("value");
                in_value(
                    &mut copies,
                    &address.unkeyed,
                    &place,
                    &object.kind,
                    &value,
                    &side.marks,
                );
                continue;
            }
            for (name, value) in value.as_object().into_iter().flatten() {
                let address = format!("{}.{name}", address.unkeyed);
                in_value(
                    &mut copies,
                    &address,
                    &arguments.below(name),
                    name,
                    value,
                    &side.marks.below(name),
                );
            }
        }
    }
    copies.found
}

fn in_value(
    copies: &mut Copies,
    address: &str,
    place: &Place,
    key: &str,
    value: &Value,
    marks: &Marks,
) {
    match value {
        _ if marks.is_whole || !place.may_hold_secret() => {}
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                in_value(
                    copies,
                    address,
                    place,
                    key,
                    item,
                    &marks.below(&index.to_string()),
                );
            }
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                in_value(
                    copies,
                    address,
                    &place.member(key),
                    key,
                    item,
                    &marks.below(key),
                );
            }
        }
        // A secret that keeps its mark may have lacked it before, but says nothing of the other items of a list.
        scalar if place.may_show_secret() || place.choices().iter().all(Place::may_hold_secret) => {
            scalar_text(scalar).inspect(|text| copies.in_text(address, place, key, text));
        }
        _ => {}
    }
}
