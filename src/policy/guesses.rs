//! Whether a value could be a secret, given the name that it stands under.

use super::names::{self, Key};
use super::tables::{Weight, is_about_a_secret, is_permission};
use super::{harmless, looks, shapes};
use crate::syntax::{parse_connection_string, url_password};

/// Ports, sizes and time-outs have no more digits than this.
const LIMIT_DIGITS: usize = 6;
/// Under a name that only hints at a secret, a shorter mixed value is a name.
const SHORTEST_HINTED: usize = 12;

/// Weighs the name together with the value.
pub fn could_be_secret(key: Key, text: &str) -> bool {
    if key.weight == Weight::None || is_no_value(text) {
        return false;
    }
    let is_limit = || {
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        looks::is_number(number)
            && looks::digits(number) <= LIMIT_DIGITS
            && text.len() - number.len() <= 2
    };
    let is_name = || {
        looks::is_name(text) && (!looks::is_mixed(text) || text.contains('/'))
            // People choose passwords that read like an e-mail address.
            || harmless::is_harmless("", text) && !text.contains('@')
    };
    let has_no_secret_field = |fields: serde_json::Value| {
        fields
            .as_object()
            .is_some_and(|fields| fields.keys().all(|name| names::weigh(name) == Weight::None))
    };
    match key.weight {
        Weight::Password => true,
        Weight::Flagged => !harmless::is_harmless(key.name, text),
        // A password in a URL is found on its own, and the rest stays.
        _ if text.contains("://") && !text.contains(char::is_whitespace) => {
            url_password(text).is_none()
                && names::ends_in(key.name, "dsn secret token uri url webhook")
                && has_generated_path(text)
        }
        // Most things called `key` are the names of objects or entries.
        Weight::Hint if matches!(&*key.name.to_ascii_lowercase(), "key" | "keys") => {
            let starts_with_folder = text
                .split_once('/')
                .is_some_and(|(first, _)| first.len() > 3 && looks::is_name(first));
            text.len() >= looks::SHORTEST_KEY_MATERIAL
                && looks::is_mixed(text)
                && looks::is_random(text)
                && !text.contains('.')
                && !starts_with_folder
        }
        Weight::Hint => {
            text.bytes().all(|b| b.is_ascii_alphanumeric())
                && looks::has_both_cases(text.as_bytes())
                || looks::is_generated(text)
                    && (looks::is_random(text)
                        || text.len() >= SHORTEST_HINTED
                            && !looks::is_phrase(text)
                            && !looks::is_name(text))
        }
        _ if is_limit()
            || is_permission(text)
            || parse_connection_string(text).is_some_and(has_no_secret_field) =>
        {
            false
        }
        Weight::SecretOrName => !is_name(),
        Weight::SecretOrEntry => !is_name() || looks::digits(text) > 1,
        _ => true,
    }
}

/// Whether it is a switch, a placeholder, code, or the place where a secret is kept.
pub fn is_no_value(text: &str) -> bool {
    let bare = text.trim_matches([',', ';', '\'', '"', '[', ']']);
    // A generated password may start with a dollar sign too.
    let is_random_after_dollar =
        || bare.starts_with('$') && !bare.contains(['(', '{']) && looks::is_random(bare);
    !text.contains(char::is_alphanumeric)
        || looks::is_trivial(bare)
        || is_about_a_secret(bare)
        || looks::is_public_key(text)
        || !bare.bytes().all(|b| b.is_ascii_alphanumeric())
            && shapes::REFERENCES.matches("", bare)
            && !is_random_after_dollar()
}

fn has_generated_path(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let is_generated =
        |step: &str| looks::is_random(step) || looks::is_mixed(step) && !looks::is_name(step);
    rest.split(['/', '?', '&', '=']).skip(1).any(is_generated)
}
