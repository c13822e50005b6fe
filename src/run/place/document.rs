//! What no secret can reach in a plan or state that is printed as JSON.

use std::ops::Range;

use super::reach::Reachability;
use crate::syntax::{Step, range_in};
use crate::terraform::{Next, Part, ShownJson};

/// The unreached ranges of `document`, in order. One that can't be read has none, and so is free text.
pub fn unreached_in_document(document: &[u8], reach: &Reachability) -> Vec<Range<usize>> {
    let Ok(text) = str::from_utf8(document) else {
        return Vec::new();
    };
    let Ok(shown) = ShownJson::parse(text) else {
        return Vec::new();
    };
    let mut ranges = Vec::new();
    for (name, value) in shown.variable_values() {
        if reach.is_unreached_variable(name) {
            ranges.extend_from_slice(reach.settings_in(range_in(text, value)));
        }
    }
    for object in shown.all_objects() {
        let address = &object.address;
        let mut visit = |part: &Part| {
            let path = Vec::from_iter(Step::keys(part.path));
            let range = range_in(text, part.json);
            if reach.is_unreached(address, &path) {
                ranges.push(range);
            } else if part.json.starts_with(['{', '[']) {
                return Ok(Next::Enter);
            } else {
                ranges.extend(reach.unreached_settings(range, address, &path));
            }
            Ok(Next::Skip)
        };
        for side in object.sides() {
            // A walk that fails has only found fewer ranges.
            let _ = side.walk(&mut visit);
        }
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}
