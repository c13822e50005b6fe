//! How far a text reaches that was masked only because of where it stood.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks;
use super::reach::{DISTINCTIVE_LENGTH, everywhere};
use super::rules::Policy;
use crate::inventory::{KnownTexts, LeafRange, Reach, Rule};
use crate::syntax::indentation;

/// Enough for a key, and no more than a program is likely to keep of a long line.
const MOST_BEFORE: usize = 48;
const MOST_AFTER: usize = 16;

impl Policy {
    /// For `range` of `text`. One that `is_given` or looks generated is masked everywhere, and any other
    /// between its neighbours on the line. `None` if it is searched for already.
    pub fn target_for_place(
        text: &[u8],
        range: Range<usize>,
        is_given: bool,
        known: &KnownTexts,
    ) -> Option<(String, Reach)> {
        let masked = text[range.clone()].to_str_lossy();
        if !masked.contains(char::is_alphanumeric) || known.is_sought(&masked) {
            return None;
        }
        if is_given && masked.len() >= DISTINCTIVE_LENGTH || looks::is_generated(&masked) {
            return Some(everywhere(&masked, Rule::Suspected));
        }
        let before = &text[range.start.saturating_sub(MOST_BEFORE)..range.start];
        let before = before.rsplit_str("\n").next().unwrap_or_default();
        let after = &text[range.end..text.len().min(range.end + MOST_AFTER)];
        let after = after.lines().next().unwrap_or_default();
        // A character may have been cut in two at either end.
        let [before, after] = [&before[indentation(before)..], after]
            .map(|side| side.to_str_lossy().trim_matches('\u{fffd}').to_owned());
        let whole = format!("{before}{masked}{after}");
        if whole.trim() == masked.trim() && masked.len() < DISTINCTIVE_LENGTH {
            return Some((whole, Reach::Line));
        }
        let leaf_range = LeafRange::of_text(before.len()..before.len() + masked.len());
        Some((whole, Reach::Leaves(vec![leaf_range])))
    }
}
