//! Which of the texts that are masked are findings of `scan`. A finding tells someone to rotate a secret, so a
//! doubtful text is masked but not reported.
//!
//! Of `{ password = "fennel44", seat = "Vq7mZ2kTr9xWp4Ln", user = "shop_rw" }` in a store, `fennel44` is reported
//! where it is assigned, the seat wherever it stands, and the user nowhere.

use super::guesses::is_no_value;
use super::names;
use super::rules::{Policy, Question};
use super::tables::{Weight, is_stand_in_word, is_stock_word};
use super::targets::DISTINCTIVE_LENGTH;
use super::{harmless, looks, shapes};
use crate::inventory::{Reported, Rule};
use crate::syntax::{parse_connection_string, url_password};

/// Few words or names are this long.
const LONGER_THAN_WORDS: usize = 16;
/// What prose, Markdown and code put around a value.
const PUNCTUATION: [char; 9] = [',', ';', ':', '.', '\'', '"', '`', '(', ')'];

impl Question<'_> {
    /// Where `scan` reports a text that `rule` masks.
    pub fn reported(&self, rule: Rule) -> Reported {
        if rule == Rule::Given {
            Reported::Everywhere
        } else if !self.is_credential() {
            Reported::Nowhere
        } else if rule != Rule::Ordinary && is_distinctive(self.text) {
            Reported::Everywhere
        } else {
            Reported::WhereAssigned
        }
    }

    fn is_credential(&self) -> bool {
        let key = self.position.key.name;
        let text = self.text;
        if self.is_declared() {
            let may_be_setting = Policy::is_setting(key, text) || harmless::is_harmless(key, text);
            return could_unlock_if_declared(text) && (self.key_says_secret() || !may_be_setting);
        }
        let has_evidence = self.key_says_secret()
            || self.is_generated() && !is_product_name(text)
            || text.contains("-----BEGIN ");
        has_evidence && !Policy::is_setting(key, text) && Policy::is_likely_credential(text)
    }

    /// All that is in `passwords = { … }` is masked, but a host in there is no password. In a value that nothing
    /// marks, the keys above say too little: much that is under `vault_secrets` only says where to put them.
    fn key_says_secret(&self) -> bool {
        let key = self.position.key;
        names::weigh(key.name).says_secret()
            || key.weight.says_secret()
                && (!self.is_unmarked()
                    || !(looks::is_name(self.text) || is_numbered_word(self.text)))
                && !harmless::is_harmless("", self.text)
    }
}

impl Policy {
    /// Whether a text that nobody has called a secret could unlock something. `db-password`, `root` and
    /// `ops@shop.example` are names, whatever key they stand under.
    pub fn is_likely_credential(text: &str) -> bool {
        let bare = text.trim_matches(PUNCTUATION);
        let names_a_secret = || {
            let mut words = plain_words(bare).into_iter();
            words.any(|word| names::weigh(&word) > Weight::Hint || word == "key")
        };
        let is_path = bare.contains('/') && looks::is_name(bare);
        could_unlock(text)
            && !Self::has_structure(bare)
            && !is_path
            && !is_stock_word(bare)
            && !names_a_secret()
            && !harmless::is_harmless("", &bare.to_lowercase())
    }

    /// Whether it is a document, a connection string or an expression. Only a secret inside it is a finding.
    pub fn has_structure(text: &str) -> bool {
        parse_connection_string(text).is_some()
            || text.matches(['"', '\'']).count() > 1 && !looks::is_random_between_signs(text)
    }

    /// Whether the text names something, as in `db_name = "OrdersDB2"` and `account_key = "shop_eu1"`.
    /// `url = "https://chat.example/Vt6wQ2xLm9Rk4"` does more than that.
    pub fn is_setting(key: &str, text: &str) -> bool {
        let may_pick_an_entry = matches!(names::weigh(key), Weight::Hint | Weight::SecretOrEntry);
        (names::names_a_setting(key) || may_pick_an_entry && is_product_name(text))
            && !Self::looks_random(text)
            && url_password(text).is_none()
    }

    /// Whether a value without quotes is an expression of some programming language. `next` is the
    /// character after it.
    pub fn is_code(text: &str, next: Option<char>) -> bool {
        let text = String::from_iter(text.chars().chain(next));
        shapes::CODE.matches("", text.trim_end()) && !looks::is_random_between_signs(&text)
    }

    /// Whether nobody would write the text by chance: it looks generated, or may be a passphrase.
    pub fn is_unmistakable(text: &str) -> bool {
        looks::is_generated(text) || looks::word_count(text) >= looks::PASSPHRASE_WORDS
    }

    pub fn looks_generated(text: &str) -> bool {
        looks::is_generated(text)
    }

    /// Stricter than `looks_generated`, which holds for `OU=Users,DC=i2n` and `mssqlserver1` too.
    pub fn looks_random(text: &str) -> bool {
        looks::is_random(text) && !is_numbered_word(text)
    }
}

/// As `GP_Gen5_2` and `mssqlserver1` are, though they look generated.
fn is_product_name(text: &str) -> bool {
    is_numbered_word(text)
        || text.contains(['_', '-', ':'])
            && looks::has_name_characters(text)
            && !looks::is_random(text)
}

fn is_numbered_word(text: &str) -> bool {
    let word = text.trim_end_matches(|c: char| c.is_ascii_digit());
    text.len() < LONGER_THAN_WORDS
        && !word.is_empty()
        && word.bytes().all(|b| b.is_ascii_lowercase())
}

/// Where the copies of a guess from a text are reported. If the guess is wrong, each is one more false alarm.
pub fn of_copies_of_guess(text: &str) -> Reported {
    if Policy::looks_random(text) && Policy::is_likely_credential(text) {
        Reported::Everywhere
    } else {
        Reported::Nowhere
    }
}

/// Whether nobody would write a copy of this credential by chance. It adds random letters, and words that are run
/// together, to what `is_unmistakable` accepts.
fn is_distinctive(text: &str) -> bool {
    Policy::is_unmistakable(text)
        || text.len() >= LONGER_THAN_WORDS
        || text.len() >= DISTINCTIVE_LENGTH && names::words(text).len() >= looks::PASSPHRASE_WORDS
}

/// With a digit in it, `$ummer2024` is no shell variable, and `Password123` no placeholder.
fn could_unlock_if_declared(text: &str) -> bool {
    let has_digit = looks::digits(text) > 0 && !text.contains(['/', '{']);
    could_unlock(text) || has_digit && !is_blank(text)
}

/// Whether the text could be a credential at all. A switch, a placeholder, a reference or a ciphertext can't.
fn could_unlock(text: &str) -> bool {
    let bare = text.trim_matches(PUNCTUATION);
    !is_blank(bare)
        && !text.ends_with("...")
        && !is_no_value(text)
        && !shapes::PLACEHOLDERS.matches("", bare)
        && !plain_words(bare).iter().any(|word| is_stand_in_word(word))
}

/// It holds nothing that could be used.
fn is_blank(text: &str) -> bool {
    looks::is_too_short_to_tell(text)
        || looks::is_trivial(text)
        || is_one_character_repeated(text)
        || Policy::is_ciphertext(text)
}

/// As in `00000000-0000-0000-0000-000000000000`.
fn is_one_character_repeated(text: &str) -> bool {
    let mut characters = text.chars().filter(|c| c.is_alphanumeric());
    let first = characters.next();
    characters.all(|other| Some(other) == first)
}

/// In lower case. There are none if the text has digits or symbols, as a password may.
fn plain_words(text: &str) -> Vec<String> {
    let is_plain = |c: char| c.is_ascii_alphabetic() || "_- .:@".contains(c);
    let words = names::words(text);
    // Random letters make words of one or two.
    if text.chars().all(is_plain) && text.len() >= 3 * words.len() {
        words
    } else {
        Vec::new()
    }
}
