//! What a value looks like, judged from its characters alone.

use super::tables::{CLOUD_DOMAINS, PUBLIC_KEY_STARTS, is_switch_word};
use super::{names, shapes};
use crate::syntax::{decode_base64, pem_blocks};

/// A run of letters and digits shorter than this can't be told from a word.
const SHORTEST_RANDOM: usize = 12;
/// From this length on, three changes between letters and digits are no word's.
const LONG_RUN: usize = 16;
/// From this length on, many capitals are no camel case.
pub const SHORTEST_KEY_MATERIAL: usize = 20;
/// The shortest password that a policy of mixed characters would accept.
const SHORTEST_MIXED: usize = 8;
/// Code has a pair of brackets or quotes here and there.
const FEWEST_STREWN: usize = 3;
/// A number with more digits may be a PIN.
const SMALL_DIGITS: usize = 3;
/// From this many words on, a text may be a passphrase.
pub const PASSPHRASE_WORDS: usize = 3;

pub fn word_count(text: &str) -> usize {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).count()
}

pub fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

pub fn is_number(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.bytes().all(|b| b.is_ascii_digit() || b == b'.')
}

/// A switch or a small number.
pub fn is_trivial(text: &str) -> bool {
    is_switch_word(text) || is_number(text) && digits(text) <= SMALL_DIGITS
}

/// Up to two characters, or a little punctuation.
pub fn is_too_short_to_tell(text: &str) -> bool {
    text.chars().nth(2).is_none()
        || text.len() < SHORTEST_MIXED && !text.contains(char::is_alphanumeric)
}

/// Whether a run of letters and digits reads like no word: a key, a hash, a generated password.
fn is_random_run(run: &[u8]) -> bool {
    if run.len() < SHORTEST_RANDOM {
        return false;
    }
    if run.iter().all(u8::is_ascii_digit) {
        return run.len() >= LONG_RUN;
    }
    // Words and camel case change from letters to digits, or from lower to upper case, rarely.
    let count = |is_break: fn(u8, u8) -> bool| {
        run.windows(2)
            .filter(|pair| is_break(pair[0], pair[1]))
            .count()
    };
    let to_digits = count(|a, b| a.is_ascii_digit() != b.is_ascii_digit());
    let to_upper = count(|a, b| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let to_lower = count(|a, b| a.is_ascii_uppercase() && b.is_ascii_lowercase());
    let vowels = run.iter().filter(|b| b"aeiouyAEIOUY".contains(b)).count();
    let letters = run.iter().filter(|b| b.is_ascii_alphabetic()).count();
    (to_digits + to_upper) * 4 >= run.len()
        || letters >= 10 && vowels * 4 < letters
        || run.len() >= LONG_RUN
            && (to_digits >= 3 || to_digits > 0 && run.iter().all(u8::is_ascii_hexdigit))
        || has_both_cases(run) && (to_upper + to_lower) * 3 >= run.len()
}

/// Long, and with more capitals than camel case has.
pub fn has_both_cases(run: &[u8]) -> bool {
    run.len() >= SHORTEST_KEY_MATERIAL && has_many_capitals(run)
}

fn has_many_capitals(run: &[u8]) -> bool {
    let capitals = run.iter().filter(|b| b.is_ascii_uppercase()).count();
    capitals * 4 > run.len() && run.iter().any(u8::is_ascii_lowercase)
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36
        && text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|b| b == b'-' || b.is_ascii_hexdigit())
}

/// Surely made by a machine.
pub fn is_random(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|b| !b.is_ascii_alphanumeric());
    !text.contains(char::is_whitespace) && (is_uuid(text) || runs.any(is_random_run))
}

/// Its letters and digits are random, and signs are strewn between them.
pub fn is_random_between_signs(text: &str) -> bool {
    let run: Vec<u8> = text.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let signs = text
        .bytes()
        .filter(|b| b.is_ascii_punctuation() && !b"-_./:".contains(b));
    signs.count() >= FEWEST_STREWN && has_many_capitals(&run) && is_random_run(&run)
}

/// Mixed as a password policy demands. Product names such as `Standard_D2s_v3` are too.
pub fn is_mixed(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| u8::from(text.as_bytes().iter().any(class));
    let classes = has(u8::is_ascii_lowercase)
        + has(u8::is_ascii_uppercase)
        + has(u8::is_ascii_digit)
        + has(|b| b"!@#$%^&*?~<>".contains(b));
    text.len() >= SHORTEST_MIXED && classes >= 3 && !text.contains(char::is_whitespace)
}

/// Random or mixed, and no URL, path or the like. A host counts if it has a random label.
pub fn is_generated(text: &str) -> bool {
    let is_locator = || {
        text.contains(['.', ':', '/', '-', '_'])
            && (shapes::LOCATORS.matches("", text) || shapes::HARMLESS.matches("", text))
    };
    let is_random_host = || !text.contains('/') && has_random_label(text);
    (is_mixed(text) || is_random(text)) && (!is_locator() || is_random_host())
}

/// Whether the host, URL or e-mail address has a random label, which may be all that it takes to call a webhook.
pub fn has_random_label(text: &str) -> bool {
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    let host = rest.split(['/', ':']).next().unwrap_or_default();
    let is_random_label = |label: &str| digits(label) > 0 && is_random(label);
    host.contains('.')
        && host.split(['.', '@']).any(is_random_label)
        && !CLOUD_DOMAINS.iter().any(|domain| host.ends_with(domain))
}

/// A quick test that most words fail. If it is false, `is_generated` holds for no part of `word`.
pub fn may_hold_generated(word: &str) -> bool {
    word.len() >= SHORTEST_RANDOM
        || word.len() >= SHORTEST_MIXED && !word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Words in camel or snake case with a digit here and there, as error codes and policy names are.
pub fn is_phrase(text: &str) -> bool {
    let words = names::words(text);
    let is_word = |word: &&String| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        letters.len() >= 3
            && letters.bytes().all(|b| b.is_ascii_alphabetic())
            && letters.contains(['a', 'e', 'i', 'o', 'u', 'y'])
    };
    let wordy: usize = words.iter().filter(is_word).map(String::len).sum();
    let mut later_words = words.iter().filter(|word| word.len() >= 5).filter(is_word);
    text.bytes()
        .all(|b| b.is_ascii_alphanumeric() || b"._:".contains(&b))
        && digits(text) <= 3
        && wordy * 4 >= text.len() * 3
        && later_words.next().is_some()
        && !is_random(text)
}

/// Whether it could be a name: it has none of the symbols that passwords are given.
pub fn has_name_characters(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphanumeric() || " _-./:@".contains(c))
}

/// Words joined as people name things: `orders-db-url`, `prod/orders/db`, `s3Bucket`, `*.orders_v2`.
pub fn is_name(text: &str) -> bool {
    let is_word = |word: &str| {
        let runs = word
            .split(|c: char| !c.is_ascii_digit())
            .filter(|run| !run.is_empty());
        word == "*"
            || word.chars().all(char::is_alphanumeric)
                && (word.len() <= 3
                    || digits(word) == 0
                    || digits(word) <= 4 && runs.count() == 1 && !has_both_cases(word.as_bytes()))
    };
    text.contains(char::is_alphabetic)
        && !is_random(text)
        && text.split(['-', '_', '.', '/', ':']).all(is_word)
}

/// A name in which no word is mixed as a password is.
pub fn is_plain_name(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    is_name(text) && !words.any(|word| is_mixed(word) && !is_phrase(word))
}

/// A certificate or a public key, perhaps in base64.
pub fn is_public_key(text: &str) -> bool {
    let is_plainly_one = |text: &str| {
        let mut blocks = pem_blocks(text.as_bytes()).peekable();
        text.starts_with("-----") && blocks.peek().is_some() && blocks.all(|block| block.is_public)
            || PUBLIC_KEY_STARTS
                .iter()
                .any(|start| text.starts_with(start))
    };
    is_plainly_one(text) || decode_base64(text).is_some_and(|inner| is_plainly_one(&inner))
}
