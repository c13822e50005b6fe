//! Runs the examples of every row.

use fastrand::Rng;
use regex::{Captures, Regex};
use std::sync::LazyLock;

use super::commands::{PASSWORD_FLAGS, PASSWORD_PHRASES};
use super::names::{RUN_TOGETHER, SECRET_FLAGS, SECRET_NAMES};
use super::tokens::{KEY_FILE_STARTS, TOKENS};
use super::values::{
    CODE_PATTERNS, HARMLESS_PATTERNS, ID_PATTERNS, LOCATOR_PATTERNS, PLACEHOLDER_PATTERNS,
    REFERENCE_PATTERNS,
};
use crate::policy::names::{name_clues, weigh, words};
use crate::policy::rules::Policy;
use crate::policy::shapes::Matcher;
use crate::redact::Setup;

const FILLINGS: u64 = 5;

fn filled(example: &str, seed: u64) -> String {
    let (lower, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
    let (upper, mut dice) = (lower.to_uppercase(), Rng::with_seed(seed));
    let fill = |blank: &Captures| -> String {
        let alphabet = match &blank[1] {
            "a" => format!("{lower}{upper}{digits}"),
            "b" => format!("{lower}{upper}{digits}+/"),
            "u" => format!("{lower}{upper}{digits}-_"),
            "h" => format!("abcdef{digits}"),
            "c" => format!("{upper}{digits}"),
            "d" => digits[1..].to_owned(),
            _ => lower.to_owned(),
        };
        (0..blank[2].parse().unwrap())
            .map(|_: usize| char::from(dice.choice(alphabet.bytes()).unwrap()))
            .collect()
    };
    static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([abcdhlu])(\d+)\}").unwrap());
    BLANK.replace_all(example, fill).into_owned()
}

/// A name in snake, kebab and camel case.
fn spellings(name: &str) -> [String; 3] {
    let words = words(name);
    let capitalised = words[1..]
        .iter()
        .map(|word| word[..1].to_uppercase() + &word[1..]);
    [
        words.join("_"),
        words.join("-"),
        words[0].clone() + &capitalised.collect::<String>(),
    ]
}

#[test]
fn each_row_matches_its_first_example_and_not_its_second() {
    let mut wrong = Vec::new();
    let mut check = |examples: [&str; 2], matches: &dyn Fn(&str) -> bool| {
        for (example, seed) in examples
            .into_iter()
            .flat_map(|example| (0..FILLINGS).map(move |seed| (example, seed)))
        {
            if matches(&filled(example, seed)) != (example == examples[0]) {
                wrong.push(example.to_owned());
            }
        }
    };
    for row in SECRET_NAMES.iter().chain(RUN_TOGETHER) {
        let has_clue = |name: &str| {
            name_clues()
                .iter()
                .any(|clue| name.to_lowercase().contains(clue))
        };
        check(row.examples, &|name| {
            spellings(name)
                .iter()
                .all(|name| has_clue(name) && weigh(name) == row.weight)
        });
    }
    for (.., examples) in SECRET_FLAGS {
        check(*examples, &|entry| {
            entry
                .split_once(" = ")
                .is_some_and(|(key, value)| Policy::flags_value(key, value.trim_matches('"')))
        });
    }
    for row in [
        HARMLESS_PATTERNS,
        CODE_PATTERNS,
        ID_PATTERNS,
        LOCATOR_PATTERNS,
        PLACEHOLDER_PATTERNS,
        REFERENCE_PATTERNS,
    ]
    .into_iter()
    .flat_map(|table| table.chunks(1))
    {
        let (matcher, key) = (Matcher::new(row), row[0].under.split(' ').next().unwrap());
        check(row[0].examples, &|text| matcher.matches(key, text));
    }
    let in_output = TOKENS
        .iter()
        .map(|row| row.examples)
        .chain(KEY_FILE_STARTS.iter().map(|row| row.1))
        .chain(PASSWORD_FLAGS.iter().map(|row| row.3))
        .chain(PASSWORD_PHRASES.iter().map(|row| row.2));
    let setup = Setup::default();
    for example in in_output.flatten() {
        let is_right = |seed| setup.is_masked_as(&format!("a {}\n", filled(example, seed)));
        wrong.extend((!(0..FILLINGS).all(is_right)).then(|| example.to_owned()));
    }
    wrong.dedup();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
