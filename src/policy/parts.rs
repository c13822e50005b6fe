//! Takes a value apart, and asks the rules about each part.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::evidence::{Depth, Evidence, Position};
use super::ingredients::Ingredients;
use super::looks;
use super::names::{self, UserChoice};
use super::own_text::OwnText;
use super::report::{Candidate, Claim};
use super::rules::{Policy, Question, Reach};
use super::tables::{Weight, is_secret_data};
use crate::inventory::{Decision, KnownTexts, Reported, Rule, targets_of_private_keys};
use crate::syntax::{
    assignments_in_script, decode_base64, is_a_pairs_value, is_flag, is_json_or_yaml,
    labelled_words, leaves_of_text, name_of_pair, other_number_spellings, parse_document,
    parse_fields, parse_one_line_yaml, ranges_outside, url_password,
};
use crate::value::{for_each_scalar, scalar_text};

/// Documents inside documents are opened this many levels down, and masked whole below.
const DEEPEST_DOCUMENT: usize = 12;

/// Goes through one candidate's value, and gathers what the rules say of its parts.
pub struct Splitter<'a> {
    pub policy: &'a Policy,
    pub known: &'a KnownTexts,
    pub evidence: Evidence<'a>,
    /// Where the whole value stands.
    pub root: Position<'a>,
    pub decisions: Vec<Decision>,
    /// How many documents the text at hand is inside.
    layers: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(policy: &'a Policy, known: &'a KnownTexts, candidate: &'a Candidate) -> Self {
        let evidence = Evidence::of(candidate, known, &policy.allow_list);
        Self {
            policy,
            known,
            evidence,
            root: Position::of(candidate, &evidence, &policy.allow_list),
            decisions: Vec::new(),
            layers: 0,
        }
    }

    fn question<'q>(&self, position: Position<'q>, text: &'q str) -> Question<'q>
    where
        'a: 'q,
    {
        Question {
            policy: self.policy,
            evidence: self.evidence,
            position,
            text,
        }
    }

    fn below<'q>(&self, position: Position<'q>, name: &'q str) -> Position<'q> {
        position.below(name, &self.policy.allow_list)
    }

    pub fn value(&mut self, position: Position, value: &Value) {
        match value {
            Value::Array(items) => self.items(position.inside(), items),
            Value::Object(entries) => self.entries(position.inside(), entries, ""),
            scalar => self.text(position, scalar_text(scalar).unwrap_or_default()),
        }
    }

    /// A flag among the items is the key of the next one.
    fn items(&mut self, list: Position, items: &[Value]) {
        let is_given = self.question(list, "").is_given();
        let mut flag = None;
        for item in items {
            let position = flag.map_or(list, |flag| self.below(list, flag));
            flag = item.as_str().filter(|text| is_flag(text));
            if flag.is_none() || is_given {
                self.value(position, item);
            }
        }
    }

    /// `resource_type` is that of the resource whose arguments these are, if they are.
    pub fn entries(&mut self, map: Position, entries: &Map<String, Value>, resource_type: &str) {
        let is_given = self.question(map, "").is_given();
        let is_unmarked = self.question(map, "").is_unmarked();
        let mut pair = None;
        if !is_given {
            let name = name_of_pair(entries.iter().map(|(key, value)| (&**key, value)));
            pair = name.and_then(|(key, name)| Some((key, name.as_str()?)));
        }
        let is_flag = |(key, value): (&String, _)| {
            Policy::flags_value(key, scalar_text(value).unwrap_or_default())
        };
        let is_flagged = entries.contains_key("value") && entries.iter().any(is_flag);
        let kind = entries.get("kind").and_then(Value::as_str);
        let says_secret = |key: &String| names::weigh(key).says_secret();
        let has_secret_sibling = !is_unmarked && entries.keys().any(says_secret);

        for (name, value) in entries {
            let own_pair = pair.filter(|(key, _)| key == name);
            // A key, or the name of a pair, may be a secret itself.
            let as_key = own_pair.map_or(name.as_str(), |(_, text)| text);
            if !is_unmarked && !looks::is_name(as_key) {
                self.text(map.unnamed(), as_key);
            }
            if own_pair.is_some() {
                continue;
            }
            let meaning = match pair {
                Some((_, pair_name)) if is_a_pairs_value(name) => pair_name,
                _ => name,
            };
            let mut position = self.below(map, meaning);
            position.has_secret_sibling = has_secret_sibling;
            if is_flagged && name == "value" || Policy::type_flags_value(resource_type, name) {
                position.key.weight = position.key.weight.max(Weight::Flagged);
            }
            let secret_keys = self.evidence.secret_keys();
            if is_secret_data(kind.unwrap_or_default(), name)
                || secret_keys.iter().any(|key| key == meaning)
            {
                position.is_in_secret_member = true;
                position.depth = Depth::Member;
            }
            self.value(position, value);
        }
    }

    pub fn text(&mut self, position: Position, text: &str) {
        let text = text.trim().trim_start_matches('\u{feff}');
        let is_of_interest = !self.question(position, text).is_unmarked()
            || position.key.weight != Weight::None
            || Policy::may_guess_under_any_key(text);
        if text.is_empty() || !is_of_interest {
            return;
        }
        self.layers += 1;
        let is_allowed =
            position.key.user_choice != UserChoice::Given && self.policy.allow_list.has_value(text);
        let is_opened = self.layers < DEEPEST_DOCUMENT && !is_allowed;
        match is_opened.then(|| parse_document(text)).flatten() {
            Some(document) => self.value(position, &document),
            None => self.single(position, text, is_opened),
        }
        self.layers -= 1;
    }

    /// The values of a given file that a shell or a dotenv loader would set. Such a file often has other
    /// lines too, such as `set -a`, and is then no document.
    pub fn assignments(&mut self, text: &str) {
        if is_json_or_yaml(text.trim()) {
            return;
        }
        for (name, value) in assignments_in_script(text) {
            // In a list of passwords, a `=` may be a password's own.
            if !looks::is_generated(&name) && value.contains(char::is_alphanumeric) {
                self.text(self.below(self.root, &name), &value);
            }
        }
    }

    /// The `texts` that a function has made of its `arguments`. Where it has changed or cut a secret in
    /// those, all that is not from their other text is a part of that secret.
    pub fn derived(mut self, texts: &Value, arguments: &[Vec<String>]) -> Vec<Decision> {
        let Some(ingredients) = Ingredients::of(arguments, self.known) else {
            return Vec::new();
        };
        let derived = self.evidence;
        let mut decisions = Vec::new();
        for_each_scalar("", texts, &mut |key, text| {
            let position = self.below(self.root, key);
            let text = ingredients.without_own_ends(text);
            if ingredients.is_secret_in_other_case(text) {
                self.evidence = Evidence::of_claim(&Claim::Declared);
                self.text(position, text);
                self.evidence = derived;
            } else if ingredients.has_changed_secret(text) {
                self.without(position, text, &ingredients.own_text);
            }
            decisions.append(&mut self.decisions);
        });
        decisions
    }

    /// Judges all of `text` that is not in `own_text`.
    pub fn without(&mut self, position: Position, text: &str, own_text: &OwnText) {
        let known = self.known;
        let is_new = |part: &str| !known.is_secret(part.trim()) && !own_text.contains(part.trim());
        if text.contains("-----BEGIN ") || leaves_of_text(text).is_some() {
            self.text(position, text);
        } else {
            // A known secret does not make the text around it look generated.
            let pieces = ranges_outside(text, known.find(text).into_iter(), Vec::new());
            for line in pieces.into_iter().flat_map(|piece| text[piece].lines()) {
                let other = own_text.trim(line);
                if !other.is_empty() && is_new(line) {
                    self.text(position, other);
                }
            }
        }
        self.decisions.retain(|decision| {
            !decision.targets.is_empty() && (decision.text.is_empty() || is_new(&decision.text))
        });
    }

    /// A text that is no document of keys and values.
    fn single(&mut self, position: Position, text: &str, is_opened: bool) {
        let key = position.key;
        let question = self.question(position, text);
        let (rule, reach) = question.search();
        if rule != Rule::NoGuess || key.weight != Weight::None {
            let mut targets = question.targets(rule, reach);
            for text in &other_number_spellings(text) {
                let reach = if looks::is_trivial(text) {
                    reach.min(Reach::InPlace)
                } else {
                    reach
                };
                targets.extend(Question { text, ..question }.targets(rule, reach));
            }
            let mut decision = Decision::new(rule, key.name, text, targets);
            if reach != Reach::Nowhere {
                decision.reported = question.reported(rule);
            }
            decision.may_become_public =
                matches!(rule, Rule::Part | Rule::Setting | Rule::Suspected)
                    && !key.weight.says_secret();
            self.decisions.push(decision);
        }
        match (rule, reach) {
            (Rule::Allowed | Rule::Certificate | Rule::Ordinary, _) => {}
            (_, Reach::Everywhere | Reach::Downstream) if is_opened => {
                self.within_secret(position, text)
            }
            (Rule::NoGuess, _) => self.password(position, url_password(text)),
            _ if is_opened => self.within(position, text),
            _ => {}
        }
    }

    fn password(&mut self, login: Position, password: Option<&str>) {
        self.text(self.below(login, "password"), password.unwrap_or_default());
    }

    /// The other spellings of a secret, and what it encodes.
    fn within_secret(&mut self, position: Position, text: &str) {
        // Terraform normalises strings, and bytes that were not UTF-8 are printed as they were.
        if !text.is_ascii() {
            let composed: String = text.nfc().collect();
            let spellings = composed.split(char::REPLACEMENT_CHARACTER);
            for spelling in spellings.filter(|spelling| *spelling != text) {
                self.text(position, spelling);
            }
        }
        let question = self.question(position, text);
        let is_whole_secret = question.is_given() || question.is_declared();
        if let Some(decoded) = decode_base64(text) {
            self.text(position, &decoded);
            let is_login = !decoded.contains([' ', '\n', '{', '/']);
            if is_login && let Some((_, password)) = decoded.split_once(':') {
                self.password(position, Some(password));
            }
        } else if is_whole_secret && let Some(entry) = parse_one_line_yaml(text) {
            self.value(position, &entry);
        } else {
            self.within(position, text);
        }
    }

    /// A password in a URL, a command or a blob may be printed on its own.
    fn within(&mut self, whole: Position, text: &str) {
        let piece = whole.unnamed().piece();
        if let Some(fields) = parse_fields(text) {
            return self.value(piece, &fields);
        } else if let Some(decoded) = decode_base64(text) {
            return self.text(piece, &decoded);
        }
        let (private_keys, outside) = targets_of_private_keys(text);
        if !private_keys.is_empty() && !self.question(whole, text).is_unmarked() {
            let rule = match self.evidence.claim {
                Claim::Placed { .. } => Rule::Suspected,
                _ => Rule::Part,
            };
            let decision = Decision::new(rule, whole.key.name, "", private_keys);
            self.decisions.push(decision.reported(Reported::Everywhere));
        }
        for (label, word) in outside.lines().flat_map(labelled_words) {
            let position = self.below(piece, label);
            let is_code = word.starts_with('$') || word.contains("${") || word.contains("$(");
            // In `ab=cd` alone, the `=` may be a password's own.
            let is_word = text.contains(char::is_whitespace) || position.key.weight.says_secret();
            if is_word && !is_code && word.len() < text.len() {
                self.text(position, word);
            }
        }
    }
}
