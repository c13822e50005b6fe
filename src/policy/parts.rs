//! Takes a value apart, asks the rules about each part, and lists the texts to search for.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::names::{Key, Weight};
use super::rules::{Basis, Masked, Policy, Question};
use super::tables::names::{GENERIC, has};
use super::tables::words;
use super::{harmless, looks};
use crate::hidden::Hidden;
use crate::store::secret::{Evidence, Reach, Rule};
use crate::syntax::encoding::decode_base64;
use crate::syntax::{document, leaves, pair, pem, url};
use crate::value::scalar_text;

/// Documents inside documents are opened this many levels down, and masked whole below.
const DEEPEST_DOCUMENT: usize = 12;
/// Fewer characters than this turn up inside other words by chance.
const DISTINCTIVE_LENGTH: usize = 6;
/// As `DISTINCTIVE_LENGTH`, for a text of letters alone.
const DISTINCTIVE_LETTERS: usize = 8;
/// A shorter line of a private key is too short to be found by its pieces.
const SHORTEST_PIECE: usize = 12;

/// What the rules have said of one part.
pub struct Ruling {
    pub rule: Rule,
    pub evidence: Evidence,
    pub key: String,
    pub text: String,
    /// The forms to search for. A part that is spared has none.
    pub targets: Vec<(String, Reach)>,
    /// It is masked only because it is not known to be public.
    pub may_become_public: bool,
}

pub struct Splitter<'a> {
    pub policy: &'a Policy,
    pub evidence: Evidence,
    /// The keys under which the configuration puts a secret.
    pub secret_keys: &'a [String],
    pub depth: usize,
    pub rulings: Vec<Ruling>,
}

/// The members of a declared value are its parts.
fn inside(basis: Basis) -> Basis {
    if basis == Basis::Declared {
        Basis::Part
    } else {
        basis
    }
}

impl Splitter<'_> {
    fn key<'k>(&self, name: &'k str) -> Key<'k> {
        Key::new(name, self.policy.allowances())
    }

    pub fn value(&mut self, key: Key, value: &Value, basis: Basis) {
        match value {
            Value::Array(items) => {
                let mut flag = None;
                for item in items {
                    let key = flag.map_or(key, |flag| key.below(flag, self.policy.allowances()));
                    flag = item.as_str().filter(|text| leaves::is_flag(text));
                    if flag.is_none() {
                        self.value(key, item, inside(basis));
                    }
                }
            }
            Value::Object(entries) => self.entries(key, entries, inside(basis), ""),
            scalar => self.text(key, scalar_text(scalar).unwrap_or_default(), basis),
        }
    }

    /// `resource_type` is that of the block whose arguments these are, if they are.
    pub fn entries(
        &mut self,
        outer: Key,
        entries: &Map<String, Value>,
        basis: Basis,
        resource_type: &str,
    ) {
        let texts = || {
            entries
                .iter()
                .filter_map(|(key, value)| Some((key.as_str(), scalar_text(value)?)))
        };
        let pair = texts().find(|(key, _)| leaves::names_a_pair(key.as_bytes()));
        let pair = pair.filter(|_| entries.keys().any(|key| leaves::holds_a_pairs_value(key)));
        let is_flagged = texts().any(|(key, text)| Policy::flags_value(key, text));
        let is_kubernetes_secret = texts().any(|entry| entry == ("kind", "Secret"));
        for (name, value) in entries {
            let is_pairs_name = pair.is_some_and(|(key, _)| key == name);
            // A key, or the name of a pair, may be a secret itself.
            let as_key = if is_pairs_name {
                pair.map_or("", |(_, text)| text)
            } else {
                name
            };
            if basis != Basis::Unmarked && !looks::is_name(as_key) {
                self.text(
                    Key {
                        is_allowed: outer.is_allowed,
                        ..Key::default()
                    },
                    as_key,
                    basis,
                );
            }
            let is_value = name.eq_ignore_ascii_case("value");
            let meaning = pair
                .filter(|_| is_value)
                .map_or(name.as_str(), |(_, text)| text);
            let (mut key, mut basis) = (outer.below(meaning, self.policy.allowances()), basis);
            if is_value && is_flagged || Policy::type_flags_value(resource_type, name) {
                key = key.at_least(Weight::Flagged);
            }
            if self.secret_keys.iter().any(|secret| secret == meaning) && basis > Basis::Given {
                basis = Basis::Part;
            }
            let evidence = self.evidence;
            if is_kubernetes_secret
                && matches!(&**name, "data" | "stringData")
                && basis > Basis::Part
            {
                (self.evidence, basis) = (evidence.max(Evidence::Marked), Basis::Part);
            }
            if !is_pairs_name {
                self.value(key, value, basis);
            }
            self.evidence = evidence;
        }
    }

    pub fn text(&mut self, key: Key, text: &str, basis: Basis) {
        let text = text.trim().trim_start_matches('\u{feff}');
        let is_worth_opening = basis != Basis::Unmarked
            || key.weight != Weight::None
            || Policy::may_hold_flagged_values("", text);
        if text.is_empty() || !is_worth_opening && !text.contains('@') {
            return;
        }
        self.depth += 1;
        let is_opened = is_worth_opening && self.depth < DEEPEST_DOCUMENT;
        let is_allowed =
            || self.evidence != Evidence::Given && self.policy.allowances().has_value(text);
        match is_opened
            .then(|| document::parse(text))
            .flatten()
            .filter(|_| !is_allowed())
        {
            Some(document) => self.value(key, &document, basis),
            None => self.single(key, text, basis),
        }
        self.depth -= 1;
    }

    /// A text that is no document of keys and values.
    fn single(&mut self, key: Key, text: &str, basis: Basis) {
        let may_be_allowed = self.evidence != Evidence::Given;
        let question = Question {
            may_be_allowed,
            ..self.policy.question(key, text, basis)
        };
        let (rule, masked) = question.search();
        let targets = match masked {
            Masked::Nowhere => Vec::new(),
            Masked::InPlace => vec![(text.to_owned(), in_place(key.name, text))],
            Masked::Everywhere if text.contains('\n') || text.contains("-----BEGIN ") => {
                self.lines(text)
            }
            Masked::Everywhere => self.forms(text, rule),
        };
        if rule != Rule::NoGuess || key.weight != Weight::None {
            self.rulings.push(Ruling {
                rule,
                evidence: self.evidence,
                key: key.name.to_owned(),
                text: text.to_owned(),
                targets,
                may_become_public: rule == Rule::Part && !key.weight.says_secret(),
            });
        }
        if self.depth < DEEPEST_DOCUMENT
            && !matches!(rule, Rule::Allowed | Rule::Certificate)
            && masked != Masked::InPlace
        {
            self.look_inside(key, text, basis, masked == Masked::Everywhere);
        }
    }

    /// A password in a URL or a command may be printed on its own, whatever became of the whole.
    fn look_inside(&mut self, key: Key, text: &str, basis: Basis, is_secret: bool) {
        if basis == Basis::Unmarked && !is_secret {
            return url::password_of(text)
                .into_iter()
                .for_each(|password| self.text(self.key("password"), password, basis));
        }
        if is_secret && !text.is_ascii() {
            // Terraform normalises strings, and bytes that were not UTF-8 are printed as they were.
            let composed: String = text.nfc().collect();
            let spellings = composed
                .split(char::REPLACEMENT_CHARACTER)
                .filter(|spelling| *spelling != text);
            spellings.for_each(|spelling| self.text(key, spelling, basis));
        }
        if let Some(fields) = document::fields(text) {
            self.value(Key::default(), &fields, Basis::Explained);
        } else if let Some(entry) = document::one_line(text).filter(|_| basis <= Basis::Declared) {
            self.value(key, &entry, Basis::Part);
        } else if let Some(decoded) = decode_base64(text) {
            self.text(
                key,
                &decoded,
                if is_secret { basis } else { Basis::Explained },
            );
            let login = decoded
                .split_once(':')
                .filter(|_| is_secret && !decoded.contains([' ', '\n', '{', '/']));
            login.inspect(|(_, password)| self.text(self.key("password"), password, Basis::Part));
        } else if text.contains(char::is_whitespace)
            || pair::split(text).is_some_and(|(name, _)| self.key(name).weight.says_secret())
        {
            let (private_keys, outside) = private_keys(text);
            if !is_secret && !private_keys.is_empty() {
                let (rule, evidence, key, text) = (
                    Rule::Part,
                    self.evidence,
                    key.name.to_owned(),
                    String::new(),
                );
                self.rulings.push(Ruling {
                    rule,
                    evidence,
                    key,
                    text,
                    targets: private_keys,
                    may_become_public: false,
                });
            }
            for (label, word) in outside.lines().flat_map(pair::labelled_words) {
                if word.len() < text.len()
                    && !word.contains("${")
                    && !word.contains("$(")
                    && !word.starts_with('$')
                {
                    self.text(self.key(label), word, Basis::Explained);
                }
            }
        }
    }

    /// A one-line secret, and the stretches of it whose pieces give it away.
    fn forms(&self, text: &str, rule: Rule) -> Vec<(String, Reach)> {
        let mut forms = vec![everywhere(text, rule)];
        if document::fields(text).is_some() {
            return forms;
        }
        // A region, or a name that the plan shows, is not masked for being a piece of a secret.
        let is_open = |word: &str| {
            word.len() >= 4
                && word.len() < text.len()
                && (self.policy.is_in_the_open(word)
                    || word.contains('-') && harmless::is_harmless("", word))
        };
        let runs = || text.split(|c: char| !c.is_ascii_alphanumeric());
        let mut stretches: Vec<&str> = runs()
            .filter(|run| looks::is_random(run) && !is_open(run))
            .collect();
        if looks::is_generated(text) {
            let steps = text.split(['_', ':', '.', '/']).take(4);
            stretches = vec![text];
            for word in steps
                .chain(runs().take(SHORTEST_PIECE))
                .filter(|word| is_open(word))
            {
                stretches = stretches
                    .iter()
                    .flat_map(|stretch| stretch.split(word))
                    .collect();
            }
        }
        forms.extend(
            stretches
                .into_iter()
                .map(|stretch| (stretch.to_owned(), Reach::Pieces)),
        );
        forms
    }

    /// A secret of several lines, which a diff takes apart. A script's lines are common commands.
    fn lines(&self, text: &str) -> Vec<(String, Reach)> {
        let (mut targets, outside) = private_keys(text);
        let is_all_secret = outside == text && !text.starts_with("#!");
        targets.extend((outside == text).then(|| (text.to_owned(), Reach::Anywhere)));
        let mut follows_token = false;
        for line in outside.lines().map(str::trim) {
            let (rule, _) = self
                .policy
                .question(Key::default(), line, Basis::Part)
                .search();
            let is_telling =
                rule == Rule::Part && !line.starts_with("#!") && !line.starts_with("set -");
            if is_telling && is_all_secret && line.len() >= DISTINCTIVE_LENGTH {
                targets.push(everywhere(line, rule));
            } else if is_telling || follows_token && line.contains(char::is_alphanumeric) {
                targets.push((line.to_owned(), Reach::Line));
            }
            follows_token = is_telling && !line.contains(' ');
        }
        targets
    }
}

/// A short text, or a guess that may be a word, is matched only as a whole word.
pub fn everywhere(text: &str, rule: Rule) -> (String, Reach) {
    let length = text.chars().count();
    let may_be_word =
        length < DISTINCTIVE_LETTERS || rule == Rule::Guessed && !looks::is_random(text);
    let is_word = length < DISTINCTIVE_LENGTH
        || looks::is_number(text)
        || may_be_word && text.chars().all(char::is_alphabetic);
    (
        text.to_owned(),
        if is_word {
            Reach::Word
        } else {
            Reach::Anywhere
        },
    )
}

/// A switch stands under many a secret-like key, and a name such as `value` above anything.
fn in_place(name: &str, text: &str) -> Reach {
    let name = if has(GENERIC, name) { "" } else { name }.to_owned();
    if words::is_switch(text) {
        Reach::Copy(Hidden::new(vec![name]))
    } else {
        Reach::Named(Hidden::new(name))
    }
}

/// The bodies of the private PEM blocks, and the text outside all blocks.
fn private_keys(text: &str) -> (Vec<(String, Reach)>, String) {
    let (mut targets, mut outside, mut at) = (Vec::new(), String::new(), 0);
    for block in pem::blocks(text.as_bytes()) {
        outside += text.get(at..block.start).unwrap_or_default();
        let rest = &text[block.body.end..];
        at = block.body.end + rest.find('\n').unwrap_or(rest.len());
        if !block.is_public {
            let body = text[block.body].replace("\\n", "\n");
            let lines: Vec<&str> = body
                .lines()
                .map(str::trim)
                .filter(|line| !line.contains(": "))
                .collect();
            targets.push((lines.join("\n").trim().to_owned(), Reach::Anywhere));
            targets.push((lines.concat().replace(' ', ""), Reach::KeyPieces));
            let short = lines
                .iter()
                .filter(|line| (1..SHORTEST_PIECE).contains(&line.len()));
            targets.extend(short.map(|line| (line.to_string(), Reach::Line)));
        }
    }
    (targets, outside + &text[at..])
}
