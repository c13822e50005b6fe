//! Values that can't be credentials.

use super::tables::is_well_known_word;
use super::{looks, names, shapes};

/// No id, host or image is longer.
const LONGEST: usize = 2048;

/// That the key does not say secret is for the caller to know.
pub fn is_harmless(key: &str, text: &str) -> bool {
    let is_one = |text: &str| {
        looks::is_trivial(text)
            || is_well_known_word(text)
            || !text.contains(char::is_alphanumeric) && text.len() <= 2
            || shapes::HARMLESS.matches(key, text) && !looks::has_random_label(text)
            || names::is_id(key) && shapes::IDS.matches(key, text)
    };
    let is_list = || {
        text.contains(',')
            && text
                .split(',')
                .all(|item| !item.is_empty() && is_one(item.trim()))
    };
    // A token before a host reads like an e-mail address.
    let has_token = || {
        !text.contains(['/', ':'])
            && text
                .split_once('@')
                .is_some_and(|(user, _)| looks::is_random(user))
    };
    text.len() <= LONGEST && !has_token() && (is_one(text) || is_list())
}
