//! Takes a value apart, and asks the rules about each part.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::ingredients::Ingredients;
use super::looks;
use super::names::{Key, UserChoice};
use super::own_text::OwnText;
use super::rules::{Basis, Masked, Policy, Question};
use super::subject::Subject;
use super::tables::{Weight, is_secret_data};
use crate::hidden::Hidden;
use crate::inventory::{Decision, Rule, targets_of_private_keys};
use crate::syntax::{
    assignments_in_script, decode_base64, is_a_pairs_value, is_flag, is_json_or_yaml,
    labelled_words, leaves_of_text, name_of_pair, other_number_spellings, parse_document,
    parse_fields, parse_one_line_yaml, ranges_outside, url_password,
};
use crate::value::{for_each_scalar, scalar_text};

/// Documents inside documents are opened this many levels down, and masked whole below.
const DEEPEST_DOCUMENT: usize = 12;

pub struct Splitter<'a> {
    pub subject: Subject<'a>,
    pub depth: usize,
    pub decisions: Vec<Decision>,
}

impl Splitter<'_> {
    pub fn value(&mut self, key: Key, value: &Value, basis: Basis) {
        let (policy, mut flag) = (self.subject.policy, None);
        match value {
            Value::Array(items) => {
                for item in items {
                    let key = flag.map_or(key, |flag| policy.below(key, flag));
                    flag = item.as_str().filter(|text| is_flag(text));
                    if flag.is_none() || basis == Basis::Given {
                        self.value(key, item, basis.of_members());
                    }
                }
            }
            Value::Object(entries) => self.entries(key, entries, basis.of_members(), ""),
            scalar => self.text(key, scalar_text(scalar).unwrap_or_default(), basis),
        }
    }

    /// `kind` is the type of the resource whose arguments these are, if they are.
    pub fn entries(&mut self, outer: Key, entries: &Map<String, Value>, basis: Basis, kind: &str) {
        let pair = name_of_pair(entries.iter().map(|(key, value)| (&**key, value)));
        let pair = pair.and_then(|(key, name)| Some((key, name.as_str()?)));
        let pair = pair.filter(|_| basis != Basis::Given);
        let is_flag = |(key, value): (&String, _)| {
            Policy::flags_value(key, scalar_text(value).unwrap_or_default())
        };
        let is_flagged = entries.contains_key("value") && entries.iter().any(is_flag);
        let object_kind = entries
            .get("kind")
            .and_then(Value::as_str)
            .unwrap_or_default();
        for (name, value) in entries {
            let own_pair = pair.filter(|(key, _)| key == name);
            // A key, or the name of a pair, may be a secret itself.
            let as_key = own_pair.map_or(name.as_str(), |(_, text)| text);
            if basis != Basis::Unmarked && !looks::is_name(as_key) {
                self.text(Key::unnamed(outer.user_choice), as_key, basis);
            }
            let named_by = pair.filter(|_| is_a_pairs_value(name));
            let meaning = named_by.map_or(name.as_str(), |(_, text)| text);
            let mut key = self.subject.policy.below(outer, meaning);
            if is_flagged && name == "value" || Policy::type_flags_value(kind, name) {
                key.weight = key.weight.max(Weight::Flagged);
            }
            let is_part = is_secret_data(object_kind, name)
                || self.subject.secret_keys.iter().any(|key| key == meaning);
            if own_pair.is_none() {
                self.value(
                    key,
                    value,
                    if is_part {
                        basis.min(Basis::Part)
                    } else {
                        basis
                    },
                );
            }
        }
    }

    pub fn text(&mut self, key: Key, text: &str, basis: Basis) {
        let text = text.trim().trim_start_matches('\u{feff}');
        let is_of_interest = basis != Basis::Unmarked
            || key.weight != Weight::None
            || text.contains('@')
            || Policy::may_hold_flagged_values("", text);
        if text.is_empty() || !is_of_interest {
            return;
        }
        self.depth += 1;
        let is_allowed =
            key.user_choice != UserChoice::Given && self.subject.policy.allow_list.has_value(text);
        let is_opened = self.depth < DEEPEST_DOCUMENT && !is_allowed;
        match is_opened.then(|| parse_document(text)).flatten() {
            Some(document) => self.value(key, &document, basis),
            None => self.single(key, text, basis, is_opened),
        }
        self.depth -= 1;
    }

    /// The values of a given file that a shell or a dotenv loader would set. Such a file often has other
    /// lines too, such as `set -a`, and is then no document.
    pub fn assignments(&mut self, outer: Key, text: &str) {
        if is_json_or_yaml(text.trim()) {
            return;
        }
        for (name, value) in assignments_in_script(text) {
            // In a list of passwords, a `=` may be a password's own.
            if !looks::is_generated(&name) && value.contains(char::is_alphanumeric) {
                let key = self.subject.policy.below(outer, &name);
                self.text(key, &value, self.subject.basis);
            }
        }
    }

    /// The `texts` that a function has made of its `arguments`. Where it has changed or cut a secret in
    /// those, all that is not from their other text is a part of that secret.
    pub fn derived(mut self, texts: &Value, arguments: &[Vec<String>]) -> Vec<Decision> {
        let Subject { known, policy, .. } = self.subject;
        let Some(ingredients) = Ingredients::of(arguments, known) else {
            return Vec::new();
        };
        let mut decisions = Vec::new();
        for_each_scalar("", texts, &mut |key, text| {
            let key = policy.below(self.subject.key, key);
            let text = ingredients.without_own_ends(text);
            if ingredients.is_secret_in_other_case(text) {
                self.text(key, text, Basis::Declared);
            } else if ingredients.has_changed_secret(text) {
                self.without(key, text, &ingredients.own_text);
            }
            decisions.append(&mut self.decisions);
        });
        decisions
    }

    /// What stands in a secret's place, less all that is in the expression's `own_text`. It is masked
    /// everywhere if it looks generated, or if its `successor` is. Otherwise it may as well be a word that
    /// was removed there, so it is masked only downstream.
    pub fn placed(
        mut self,
        text: &str,
        own_text: &OwnText,
        successor: Option<&Hidden<String>>,
    ) -> Vec<Decision> {
        let known = self.subject.known;
        let was_rotated = successor.is_some_and(|now| known.is_masked(now.expose().trim()));
        self.without(self.subject.key, text, own_text);
        for decision in &mut self.decisions {
            if decision.rule != Rule::Part {
                continue;
            }
            decision.rule = Rule::Suspected;
            let is_private_key = decision.text.is_empty() || decision.text.contains("-----BEGIN ");
            if !was_rotated && !is_private_key && !looks::is_generated(&decision.text) {
                for (_, reach) in &mut decision.targets {
                    reach.limit_to_downstream();
                }
            }
        }
        self.decisions
    }

    /// Judges all of `text` that is not in `own_text`.
    fn without(&mut self, key: Key, text: &str, own_text: &OwnText) {
        let Subject { basis, known, .. } = self.subject;
        let is_new = |part: &str| !known.is_secret(part.trim()) && !own_text.contains(part.trim());
        if text.contains("-----BEGIN ") || leaves_of_text(text).is_some() {
            self.text(key, text, basis);
        } else {
            // A known secret does not make the text around it look generated.
            let pieces = ranges_outside(text, known.find(text).into_iter(), Vec::new());
            for line in pieces.into_iter().flat_map(|piece| text[piece].lines()) {
                let other = own_text.trim(line);
                if !other.is_empty() && is_new(line) {
                    self.text(key, other, basis);
                }
            }
        }
        self.decisions.retain(|decision| {
            !decision.targets.is_empty() && (decision.text.is_empty() || is_new(&decision.text))
        });
    }

    /// A text that is no document of keys and values.
    fn single(&mut self, key: Key, text: &str, basis: Basis, is_opened: bool) {
        let question = self.subject.policy.question(key, text, basis);
        let (rule, masked) = question.search();
        if rule != Rule::NoGuess || key.weight != Weight::None {
            let mut targets = question.targets(rule, masked);
            for text in &other_number_spellings(text) {
                let masked = if looks::is_trivial(text) {
                    masked.min(Masked::InPlace)
                } else {
                    masked
                };
                targets.extend(Question { text, ..question }.targets(rule, masked));
            }
            let mut decision = Decision::new(rule, key.name, text, targets);
            decision.may_become_public = rule == Rule::Part && !key.weight.says_secret();
            self.decisions.push(decision);
        }
        match (rule, masked) {
            (Rule::Allowed | Rule::Certificate | Rule::Ordinary, _) => {}
            (_, Masked::Everywhere) if is_opened => self.within_secret(key, text, basis),
            (Rule::NoGuess, _) => self.password(key, url_password(text), basis),
            _ if is_opened => self.within(key, text, basis.max(Basis::Explained)),
            _ => {}
        }
    }

    fn password(&mut self, outer: Key, password: Option<&str>, basis: Basis) {
        let key = self.subject.policy.below(outer, "password");
        self.text(key, password.unwrap_or_default(), basis);
    }

    /// The other spellings of a secret, and what it encodes.
    fn within_secret(&mut self, key: Key, text: &str, basis: Basis) {
        // Terraform normalises strings, and bytes that were not UTF-8 are printed as they were.
        if !text.is_ascii() {
            let composed: String = text.nfc().collect();
            let spellings = composed.split(char::REPLACEMENT_CHARACTER);
            for spelling in spellings.filter(|spelling| *spelling != text) {
                self.text(key, spelling, basis);
            }
        }
        if let Some(decoded) = decode_base64(text) {
            self.text(key, &decoded, basis);
            let is_login = !decoded.contains([' ', '\n', '{', '/']);
            let login = decoded.split_once(':').filter(|_| is_login);
            self.password(key, login.map(|(_, password)| password), basis);
        } else if let Some(entry) = parse_one_line_yaml(text).filter(|_| basis <= Basis::Declared) {
            self.value(key, &entry, basis);
        } else {
            self.within(key, text, basis.max(Basis::Explained));
        }
    }

    /// A password in a URL, a command or a blob may be printed on its own.
    fn within(&mut self, outer: Key, text: &str, basis: Basis) {
        let (policy, unnamed) = (self.subject.policy, Key::unnamed(outer.user_choice));
        if let Some(fields) = parse_fields(text) {
            return self.value(unnamed, &fields, basis);
        } else if let Some(decoded) = decode_base64(text) {
            return self.text(unnamed, &decoded, basis);
        }
        let (private_keys, outside) = targets_of_private_keys(text);
        if !private_keys.is_empty() && basis != Basis::Unmarked {
            self.decisions
                .push(Decision::new(Rule::Part, outer.name, "", private_keys));
        }
        for (label, word) in outside.lines().flat_map(labelled_words) {
            let key = policy.below(unnamed, label);
            let is_code = word.starts_with('$') || word.contains("${") || word.contains("$(");
            // In `ab=cd` alone, the `=` may be a password's own.
            let is_word = text.contains(char::is_whitespace) || key.weight.says_secret();
            if is_word && !is_code && word.len() < text.len() {
                self.text(key, word, basis);
            }
        }
    }
}
