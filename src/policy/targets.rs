//! The texts to search for, once a rule has said how far a value reaches.

use std::sync::LazyLock;

use regex::Regex;

use super::evidence::Evidence;
use super::names::Key;
use super::public::Trust;
use super::rules::{Question, Reach};
use super::tables::{GENERIC, has_word, is_switch_word};
use super::{harmless, looks};
use crate::hidden::Hidden;
use crate::inventory::{Matching, Rule, Targets, targets_of_private_keys};
use crate::syntax::parse_fields;

/// Fewer characters than this turn up inside other words by chance.
pub const DISTINCTIVE_LENGTH: usize = 6;
/// As `DISTINCTIVE_LENGTH`, for a text of letters alone.
const DISTINCTIVE_LETTERS: usize = 8;
/// A name or region in a secret comes first, and has at least four characters.
const FIRST_WORDS: usize = 8;

/// Words with underscores between them, which a generator rarely makes by chance.
static KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[a-z]{3,}(?:_[a-z]{3,})+").expect("a built-in pattern is valid"));

/// A short text, or a guess that may be a word, is matched only as a whole word.
pub fn everywhere(text: &str, rule: Rule) -> (String, Matching) {
    let length = text.chars().count();
    let may_be_word =
        length < DISTINCTIVE_LETTERS || rule == Rule::Guessed && !looks::is_random(text);
    let is_word = length < DISTINCTIVE_LENGTH
        || looks::is_number(text)
        || may_be_word && text.chars().all(char::is_alphabetic);
    let matching = if is_word {
        Matching::Word
    } else {
        Matching::Anywhere
    };
    (text.to_owned(), matching)
}

/// As the whole value of `name`, or of a key that says secret.
pub fn in_place(name: &str, text: &str) -> Matching {
    let name = if has_word(GENERIC, name) { "" } else { name };
    Matching::At {
        path: Hidden::new(vec![name.to_owned()]),
        // A switch stands under many a secret-like key.
        under_secret_keys: !is_switch_word(text),
    }
}

impl Question<'_> {
    pub fn targets(&self, rule: Rule, reach: Reach) -> Targets {
        match reach {
            Reach::Nowhere => Vec::new(),
            Reach::InPlace => vec![(
                self.text.into(),
                in_place(self.position.key.name, self.text),
            )],
            Reach::Downstream => {
                let mut targets = self.in_any_text(rule);
                for (_, matching) in &mut targets {
                    matching.limit_to_downstream();
                }
                targets
            }
            Reach::Everywhere => self.in_any_text(rule),
        }
    }

    fn in_any_text(&self, rule: Rule) -> Targets {
        let text = self.text;
        if text.contains('\n') || text.contains("-----BEGIN ") {
            return self.lines();
        }
        let mut targets = vec![everywhere(text, rule)];
        if parse_fields(text).is_none() {
            targets.extend(self.pieces());
        }
        targets
    }

    /// The generated stretches. A region, a host, a name that the plan shows, or a key such as `shop_admin`
    /// is no piece of a secret.
    fn pieces(&self) -> Targets {
        let text = self.text;
        let is_region = |word: &str| word.contains('-') && harmless::is_harmless("", word);
        let is_open = |word: &&str| {
            (4..text.len()).contains(&word.len())
                && (self.policy.is_public(word, Trust::Shared) || is_region(word))
        };
        let runs = text.split(|c: char| !c.is_ascii_alphanumeric());
        let steps = text.split(['_', ':', '.', '/']).take(FIRST_WORDS);
        let mut leaf_ranges = match looks::is_generated(text) {
            true => vec![text],
            false => runs.clone().filter(|run| looks::is_random(run)).collect(),
        };
        let is_host = |word: &&str| {
            word.len() < text.len()
                && word.contains('.')
                && word.contains(char::is_alphabetic)
                && harmless::is_harmless("", word)
        };
        let hosts = text
            .split(['@', ',', ';', '=', '/'])
            .take(FIRST_WORDS)
            .filter(is_host);
        leaf_ranges = leaf_ranges.iter().flat_map(|all| KEY.split(all)).collect();
        for word in hosts.chain(steps.chain(runs.take(FIRST_WORDS)).filter(is_open)) {
            leaf_ranges = leaf_ranges.iter().flat_map(|all| all.split(word)).collect();
        }
        let target = |leaf_range: &str| (leaf_range.to_owned(), Matching::Pieces);
        leaf_ranges.into_iter().map(target).collect()
    }

    /// A secret of several lines, which a diff takes apart. A script's lines are common commands.
    fn lines(&self) -> Targets {
        let (mut targets, outside) = targets_of_private_keys(self.text);
        let is_all_secret = outside == self.text && !outside.starts_with("#!");
        targets.extend((outside == self.text).then(|| (outside.clone(), Matching::Anywhere)));
        let mut follows_token = false;
        for line in outside.lines().map(str::trim) {
            let question = self.policy.question(Evidence::PART, Key::default(), line);
            let is_boilerplate = line.starts_with("#!") || line.starts_with("set -");
            let is_telling = question.search().0 == Rule::Part && !is_boilerplate;
            if is_telling && is_all_secret && line.len() >= DISTINCTIVE_LENGTH {
                targets.push(everywhere(line, Rule::Part));
            } else if is_telling || follows_token && line.contains(char::is_alphanumeric) {
                targets.push((line.to_owned(), Matching::Line));
            }
            follows_token = is_telling && !line.contains(' ');
        }
        targets
    }
}
