//! The values that no secret can reach in a plan or state that is printed as JSON.

use std::ops::Range;

use crate::syntax::{Address, Step, range_in};
use crate::terraform::{Next, Part, ShownJson};

/// The ranges of the values in `document` that no secret can reach, in order. What can't be read gives none, and so counts as free text.
pub fn unreached_values(
    document: &[u8],
    is_unreached: impl Fn(&Address, &[&str]) -> bool,
) -> Vec<Range<usize>> {
    let Ok(text) = str::from_utf8(document) else {
        return Vec::new();
    };
    let Ok(shown) = ShownJson::parse(text) else {
        return Vec::new();
    };
    let mut ranges = Vec::new();
    for object in shown.all_objects() {
        let mut visit = |part: &Part| {
            if !is_unreached(&object.address, &Vec::from_iter(Step::keys(part.path))) {
                return Ok(Next::Enter);
            }
            ranges.push(range_in(text, part.json));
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
