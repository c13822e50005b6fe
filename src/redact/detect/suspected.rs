//! Finds the words that must not show in prose where a secret can arrive that tfsafe does not hold.

use std::ops::Range;

use crate::policy::Policy;
use crate::redact::view::{View, unescape};

/// Their places in `bytes`, which may have colours and escapes. A word that `is_open` is left.
pub fn find_suspected_words(
    policy: &Policy,
    bytes: &[u8],
    is_open: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    let plain = View::plain(bytes);
    let unescaped = unescape(&plain.text);
    let (mut found, mut start) = (Vec::new(), 0);
    for chunk in unescaped.as_ref().unwrap_or(&plain).text.utf8_chunks() {
        let text = chunk.valid();
        for word in policy.suspected_words(text) {
            let range = start + word.start..start + word.end;
            let range = unescaped
                .as_ref()
                .map_or(range.clone(), |view| view.source(range));
            found.extend((!is_open(&text[word])).then(|| plain.source(range)));
        }
        start += text.len() + chunk.invalid().len();
    }
    found
}
