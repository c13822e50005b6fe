//! Finds the words that must not show in free text where a secret can arrive that tfsafe does not hold.

use std::ops::Range;

use crate::policy::Policy;
use crate::redact::view::{View, unescape};

/// Their places in `bytes`, which may have colours and escapes. A word that `is_shown` is left.
pub fn find_suspected_words(
    policy: &Policy,
    bytes: &[u8],
    is_shown: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    find_in_views(bytes, |text| {
        let mut words = policy.suspected_words(text);
        words.retain(|word| !is_shown(&text[word.clone()]));
        words
    })
}

/// The places of the values that `bytes` quote from a store's answer.
pub fn find_suspected_entries(policy: &Policy, bytes: &[u8]) -> Vec<Range<usize>> {
    find_in_views(bytes, |text| policy.suspected_entries(text))
}

/// What `find` gives for `bytes` without their colours and escapes, as ranges of `bytes`.
fn find_in_views(bytes: &[u8], find: impl Fn(&str) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let plain = View::plain(bytes);
    let unescaped = unescape(&plain.text);
    let mut found = Vec::new();
    let mut start = 0;
    for chunk in unescaped.as_ref().unwrap_or(&plain).text.utf8_chunks() {
        for range in find(chunk.valid()) {
            let range = start + range.start..start + range.end;
            let range = unescaped
                .as_ref()
                .map_or(range.clone(), |view| view.source(range));
            found.push(plain.source(range));
        }
        start += chunk.valid().len() + chunk.invalid().len();
    }
    found
}
