//! How far a text reaches, once a rule has said where it is masked.

use std::sync::LazyLock;

use regex::Regex;

use super::names::Key;
use super::public::Trust;
use super::rules::{Basis, Masked, Question};
use super::tables::{GENERIC, has_word, is_switch_word};
use super::{harmless, looks};
use crate::hidden::Hidden;
use crate::inventory::{Reach, Rule, Targets, targets_of_private_keys};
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
pub fn everywhere(text: &str, rule: Rule) -> (String, Reach) {
    let length = text.chars().count();
    let may_be_word =
        length < DISTINCTIVE_LETTERS || rule == Rule::Guessed && !looks::is_random(text);
    let is_word = length < DISTINCTIVE_LENGTH
        || looks::is_number(text)
        || may_be_word && text.chars().all(char::is_alphabetic);
    let reach = if is_word {
        Reach::Word
    } else {
        Reach::Anywhere
    };
    (text.to_owned(), reach)
}

impl Question<'_> {
    pub fn targets(&self, rule: Rule, masked: Masked) -> Targets {
        let (name, text) = (self.key.name, self.text);
        let name = if has_word(GENERIC, name) { "" } else { name }.to_owned();
        match masked {
            Masked::Nowhere => Vec::new(),
            Masked::InPlace => {
                let reach = Reach::At {
                    path: Hidden::new(vec![name]),
                    // A switch stands under many a secret-like key.
                    under_secret_keys: !is_switch_word(text),
                };
                vec![(text.into(), reach)]
            }
            _ if text.contains('\n') || text.contains("-----BEGIN ") => self.lines(),
            _ if parse_fields(text).is_some() => vec![everywhere(text, rule)],
            _ => [vec![everywhere(text, rule)], self.pieces()].concat(),
        }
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
        let target = |leaf_range: &str| (leaf_range.to_owned(), Reach::Pieces);
        leaf_ranges.into_iter().map(target).collect()
    }

    /// A secret of several lines, which a diff takes apart. A script's lines are common commands.
    fn lines(&self) -> Targets {
        let (mut targets, outside) = targets_of_private_keys(self.text);
        let is_all_secret = outside == self.text && !outside.starts_with("#!");
        targets.extend((outside == self.text).then(|| (outside.clone(), Reach::Anywhere)));
        let mut follows_token = false;
        for line in outside.lines().map(str::trim) {
            let question = self.policy.question(Key::default(), line, Basis::Part);
            let is_boilerplate = line.starts_with("#!") || line.starts_with("set -");
            let is_telling = question.search().0 == Rule::Part && !is_boilerplate;
            if is_telling && is_all_secret && line.len() >= DISTINCTIVE_LENGTH {
                targets.push(everywhere(line, Rule::Part));
            } else if is_telling || follows_token && line.contains(char::is_alphanumeric) {
                targets.push((line.to_owned(), Reach::Line));
            }
            follows_token = is_telling && !line.contains(' ');
        }
        targets
    }
}
