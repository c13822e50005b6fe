//! What the name of a variable or key says about its value.

use std::cell::RefCell;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use super::allow_list::AllowList;
use super::tables::{
    AMOUNT_WORDS, DESCRIBING, ID_WORDS, LOCATING, NAMING, PLURALS, QUALIFIERS, RUN_TOGETHER,
    SECRET_NAMES, SWITCHES, UNLOCKING_WORDS, Weight, has_word,
};

/// A repository uses a few thousand names again and again, and weighing one takes it apart.
const MOST_REMEMBERED: usize = 10_000;
const LONGEST_REMEMBERED: usize = 128;

/// The key of a value, with what the keys above it pass down.
#[derive(Clone, Copy, Default)]
pub struct Key<'a> {
    pub name: &'a str,
    pub weight: Weight,
    pub user_choice: UserChoice,
}

/// What the user's options say of a value and of all below it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum UserChoice {
    #[default]
    Nothing,
    Allowed,
    Given,
}

impl<'a> Key<'a> {
    pub fn unnamed(user_choice: UserChoice) -> Self {
        let (name, weight) = Default::default();
        Self {
            name,
            weight,
            user_choice,
        }
    }

    /// In `credentials = { db = …, host = … }`, `db` says secret too, but `host` has a meaning of its own.
    /// Directly under a plural such as `passwords`, a key only says what the password is for.
    pub fn below(self, name: &'a str, allow_list: &AllowList) -> Self {
        let inherits =
            self.weight.says_secret() && (ends_in(self.name, PLURALS) || !names_a_setting(name));
        let weight = weigh(name).max(if inherits { self.weight } else { Weight::None });
        let user_choice = match self.user_choice {
            UserChoice::Nothing if allow_list.has_name(name) => UserChoice::Allowed,
            user_choice => user_choice,
        };
        Self {
            name,
            weight,
            user_choice,
        }
    }
}

/// The words of a name in snake, kebab, dotted or camel case, in lower case.
pub fn words(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(String::from).collect()
}

pub fn ends_in(name: &str, table: &str) -> bool {
    let snake_case = name.to_snake_case();
    let last = snake_case.rsplit('_').next().unwrap_or_default();
    has_word(table, last)
}

/// Whether the key says name, id or setting.
pub fn is_naming(name: &str) -> bool {
    (ends_in(name, NAMING) || is_id(name)) && weigh(name) == Weight::None
}

/// As `is_naming`, but also for an amount, a place or a description: `port`, `url`, `comment`.
pub fn names_a_setting(name: &str) -> bool {
    let is_listed = |table: &&str| ends_in(name, table);
    is_naming(name) || [AMOUNT_WORDS, LOCATING].iter().any(is_listed) && weigh(name) == Weight::None
}

/// `tenant_id`, but not `secret_id` or `token_id`, which may unlock something.
pub fn is_id(name: &str) -> bool {
    ends_in(name, ID_WORDS)
        && !words(name)
            .iter()
            .any(|word| has_word(UNLOCKING_WORDS, word))
}

/// Every name with any weight holds one of these, in some letter case.
pub fn name_clues() -> &'static [&'static str] {
    static CLUES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut clues: Vec<&str> = Vec::new();
        // Rows of one word come last, and often make those of two need no clue of their own.
        for row in RUN_TOGETHER.iter().chain(SECRET_NAMES).rev() {
            let has_clue = |word: &str| clues.iter().any(|clue| word.contains(clue));
            let words = if row.after.is_empty() {
                row.last
            } else {
                row.after
            };
            if row.weight != Weight::None && !row.last.split(' ').all(has_clue) {
                clues.extend(Vec::from_iter(
                    words.split(' ').filter(|word| !has_clue(word)),
                ));
            }
        }
        clues
    });
    &CLUES
}

pub fn weigh(name: &str) -> Weight {
    static CLUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let built = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(name_clues());
        built.expect("the clues are few")
    });
    // The shell's own variables, and Terraform's for a registry's token.
    if !CLUES.is_match(name) || matches!(name, "PWD" | "OLDPWD") {
        return Weight::None;
    } else if name.starts_with("TF_TOKEN_") {
        return Weight::Password;
    }
    thread_local! {
        static WEIGHED: RefCell<FxHashMap<String, Weight>> = RefCell::default();
    }
    WEIGHED.with_borrow_mut(|weighed| {
        if let Some(weight) = weighed.get(name) {
            return *weight;
        }
        let weight = weigh_words(name);
        if weighed.len() < MOST_REMEMBERED && name.len() <= LONGEST_REMEMBERED {
            weighed.insert(name.to_owned(), weight);
        }
        weight
    })
}

fn weigh_words(name: &str) -> Weight {
    let all = words(name);
    let all: Vec<&str> = all
        .iter()
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()))
        .collect();
    let mut words = &all[..];
    while let [before @ .., last] = words
        && weigh_end(words).is_none()
        && (has_word(QUALIFIERS, last) || matches!(*last, "" | "v"))
    {
        words = before;
    }
    let describes = |last: &&str| {
        [NAMING, DESCRIBING, AMOUNT_WORDS, ID_WORDS]
            .iter()
            .any(|table| has_word(table, last))
    };
    match weigh_end(words) {
        // A weak password can be had from its hash, but a key can't.
        Some(weight) if all.last() == Some(&"hash") && weight != Weight::Password => Weight::None,
        _ if words.contains(&"public")
            && words.last().is_some_and(|last| last.starts_with("key")) =>
        {
            Weight::None
        }
        _ if words.first() == Some(&"checksum") => Weight::None,
        Some(weight) if words.len() > 1 && has_word(SWITCHES, words[0]) => weight.min(Weight::Hint),
        Some(weight) => weight,
        // `BEARER_TOKEN_BEDROCK`, but not `token_url`.
        None if words.last().is_some_and(describes) => Weight::None,
        None if (1..words.len())
            .any(|end| weigh_end(&words[..end]).is_some_and(Weight::says_secret)) =>
        {
            Weight::Hint
        }
        None => Weight::None,
    }
}

fn weigh_end(words: &[&str]) -> Option<Weight> {
    let (last, before) = words.split_last()?;
    let mut whole = SECRET_NAMES.iter().filter(|row| has_word(row.last, last));
    let whole = whole.find(|row| {
        row.after.is_empty()
            || before
                .last()
                .is_some_and(|before| has_word(row.after, before))
    });
    let run_together = || {
        RUN_TOGETHER.iter().find(|row| {
            let mut starts = row
                .last
                .split(' ')
                .filter_map(|ending| last.strip_suffix(ending));
            starts.any(|start| row.after.is_empty() || has_word(row.after, start))
        })
    };
    whole.or_else(run_together).map(|row| row.weight)
}
