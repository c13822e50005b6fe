//! What detectors and sources ask about a value that nothing marks.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::evidence::Evidence;
use super::guesses::could_be_secret;
use super::looks;
use super::names::{self, Key};
use super::report::{Candidate, Claim};
use super::rules::{Policy, Reach};
use super::tables::{
    AUTHORIZATION_SCHEMES, DESCRIBING_DOCUMENTS, SECRET_FILES, SECRET_FLAGS, SECRET_TYPES, Weight,
    has_in_any_case, has_word, is_program_name, is_prose_word, is_terraform_word, secret_store,
};
use crate::syntax::leaves_of_text;
use crate::value::for_each_scalar;

/// A token with fewer different characters is a placeholder, such as `ghp_xxxx…`.
const FEWEST_DISTINCT: usize = 10;

pub struct Guess {
    /// Of the value.
    pub range: Range<usize>,
    /// It is masked wherever else it stands, too.
    pub is_remembered: bool,
}

/// How sure a detector is that what follows a key is its value, and no prose or code.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Value,
    /// A value that something beside it flags as secret.
    Flagged,
    /// The rest of a line, without quotes, in what may be prose.
    RestOfLine,
    /// The word after a flag, or after the name of a setting.
    Argument,
    /// Any other word without quotes.
    Word,
}

impl Policy {
    /// Whether Terraform calls the value sensitive, however ordinary it is, and nothing allows it.
    pub fn is_marked(&self, candidate: &Candidate) -> bool {
        let mut has_text = false;
        for_each_scalar("", candidate.value.expose(), &mut |_, text| {
            has_text |= !text.is_empty() && !self.allows_value(text)
        });
        let is_marked = matches!(
            candidate.claim,
            Claim::Declared | Claim::Marked(_) | Claim::Stored(_)
        );
        is_marked && has_text && !self.allow_list.frees(candidate)
    }

    /// Whether a value would be secret that is not known yet, such as the answer to a prompt.
    pub fn expects_secret(&self, candidate: &Candidate) -> bool {
        let is_guessed = || self.makes_guesses && self.is_secret_key(candidate.name.expose());
        !self.allow_list.frees(candidate) && (candidate.claim != Claim::Unmarked || is_guessed())
    }

    /// Whether some unmarked value under this name would be masked.
    pub fn guesses_under(&self, name: &str) -> bool {
        self.makes_guesses && names::weigh(name) != Weight::None && !self.allow_list.has_name(name)
    }

    /// Whether an ordinary secret is masked under this name, guessing or not.
    pub fn is_secret_key(&self, name: &str) -> bool {
        names::weigh(name).says_secret() && !self.allow_list.has_name(name)
    }

    /// The secret in an unmarked `value` under `key`. A header's scheme is no part of it.
    pub fn guess(&self, key: &str, value: &str, placement: Placement) -> Option<Guess> {
        let scheme = value
            .split_once(' ')
            .filter(|(scheme, _)| has_word(AUTHORIZATION_SCHEMES, &scheme.to_ascii_lowercase()));
        let text = scheme.map_or(value, |(_, rest)| rest);
        let mut key = self.key(key);
        key.weight = key.weight.max(match placement {
            Placement::Flagged => Weight::Flagged,
            _ if scheme.is_some() && Self::is_header(key.name) => Weight::Password,
            _ => Weight::None,
        });
        let is_value = match placement {
            Placement::Value | Placement::Flagged => true,
            Placement::RestOfLine => {
                !value.contains(' ') && !value.ends_with("...") && !is_terraform_word(value)
            }
            Placement::Argument if key.weight.leaves_no_doubt() => !is_prose_word(text),
            Placement::Argument | Placement::Word => looks::is_generated(text),
        };
        if !is_value {
            return None;
        }
        let (_, reach) = self.question(Evidence::UNMARKED, key, text).search();
        (reach != Reach::Nowhere).then_some(Guess {
            range: value.len() - text.len()..value.len(),
            is_remembered: reach == Reach::Everywhere,
        })
    }

    /// SOPS writes this in the place of each value, so that the file can be committed.
    pub fn is_ciphertext(text: &str) -> bool {
        text.starts_with("ENC[AES256_GCM")
    }

    /// Whether a value under this name starts with a scheme, such as `Bearer`.
    pub fn is_header(name: &str) -> bool {
        names::ends_in(name, "authorization")
    }

    /// Whether a text that matches a row of `TOKENS` is masked.
    pub fn guesses_token(&self, text: &str) -> bool {
        let distinct = text
            .bytes()
            .fold(0_u128, |seen, byte| seen | 1 << (byte & 127));
        distinct.count_ones() as usize >= FEWEST_DISTINCT
            && self.makes_guesses
            && !self.allows_value(text)
    }

    pub(super) fn allows_value(&self, text: &str) -> bool {
        self.allow_list.has_value(text) || self.allow_list.has_text(text)
    }

    /// Whether the word after `Bearer`, under no key, is masked.
    pub fn guesses_bearer(&self, text: &str) -> bool {
        text.len() >= looks::SHORTEST_KEY_MATERIAL
            && looks::is_random(text)
            && self.guesses_token(text)
    }

    /// Whether the words after the first in `NAME=value …` are a command, not more of a passphrase.
    pub fn precedes_a_command(value: &str) -> bool {
        let is_plain =
            |word: &str| word.chars().all(char::is_alphanumeric) && !is_program_name(word);
        value.split_once(' ').is_some_and(|(first, rest)| {
            !first.chars().all(char::is_alphabetic) || !rest.split(' ').all(is_plain)
        })
    }

    /// Whether an entry such as `sensitive = true` says that the `value` beside it is secret.
    pub fn flags_value(key: &str, value: &str) -> bool {
        let is_flag =
            |&(keys, values, _): &_| has_in_any_case(values, value) && names::ends_in(key, keys);
        SECRET_FLAGS.iter().any(is_flag)
    }

    /// Whether the type of a resource says that this attribute of it is secret.
    pub fn type_flags_value(resource_type: &str, attribute: &str) -> bool {
        attribute.ends_with("value")
            && resource_type
                .split('_')
                .any(|word| has_word(SECRET_TYPES, word))
            && secret_store(resource_type).is_none()
    }

    /// Whether the text may hold a secret that only something beside it gives away.
    pub fn may_hold_flagged_values(resource_type: &str, text: &str) -> bool {
        static CLUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let keys = SECRET_FLAGS
                .iter()
                .filter(|(_, values, _)| *values == "true")
                .flat_map(|(keys, ..)| keys.split(' '));
            let flags = keys.flat_map(|key| {
                ["\":true", "\": true", "\\\":true", ": true"].map(|rest| format!("{key}{rest}"))
            });
            let kinds = [
                "\"Secret",
                ": Secret",
                "\"SECRET",
                ": SECRET",
                "secret_text",
            ]
            .map(String::from);
            AhoCorasick::new(flags.chain(kinds)).expect("the clues are few")
        });
        Self::type_flags_value(resource_type, "value") || CLUES.is_match(text)
    }

    /// Whether an attribute that a state does not mark looks as if its schema would.
    pub fn seems_sensitive(attribute: &str, text: &str) -> bool {
        let key = Key {
            name: attribute,
            weight: names::weigh(attribute),
            ..Key::default()
        };
        could_be_secret(key, text)
    }

    /// Whether a value that can't be read, in a broken or very large file, may be a secret by its name.
    pub fn may_name_a_secret(name: &str) -> bool {
        names::weigh(name).says_secret()
    }

    /// A quick test that most texts fail. If it is false, nothing is guessed in `text` under `key`.
    pub fn may_guess_in(key: &str, text: &str) -> bool {
        names::weigh(key) != Weight::None || Self::may_guess_under_any_key(text)
    }

    /// Whether the text may be a URL with a login, or a document that flags a value.
    pub(super) fn may_guess_under_any_key(text: &str) -> bool {
        text.contains('@') || Self::may_hold_flagged_values("", text)
    }

    /// Whether a file that the configuration reads is a store, by its `name`.
    pub fn is_file_of_secrets(name: &str, text: &str) -> bool {
        if !name
            .split('.')
            .any(|part| names::ends_in(part, SECRET_FILES))
        {
            return false;
        }
        match leaves_of_text(text) {
            Some(leaves) => {
                let mut top_keys = leaves.iter().filter_map(|leaf| leaf.keys().next());
                !top_keys.any(|key| has_word(DESCRIBING_DOCUMENTS, key))
            }
            // Several lines of words are a script, such as `rotate-secrets.sh`.
            None => !text.trim().contains('\n') || !text.contains(' '),
        }
    }

    /// Whether the text could turn out to be public, as the name of something else.
    pub fn may_be_a_name(text: &str) -> bool {
        looks::has_name_characters(text) && !looks::is_generated(text)
    }

    /// Whether nobody would choose the text as a name. `Tr0ub4dor&3` is such a text, and `svcOrders01` is not.
    pub fn is_unlike_a_name(text: &str) -> bool {
        looks::is_generated(text) && !looks::is_name(text)
    }

    /// Whether masking the text inside other words, as a CI runner does, would spoil a log.
    pub fn is_plain_word(text: &str) -> bool {
        text.chars().all(char::is_alphabetic)
            && text.chars().skip(1).all(char::is_lowercase)
            && !looks::is_random(text)
    }
}
