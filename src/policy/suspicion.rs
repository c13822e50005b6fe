//! What must not show where a secret can arrive that tfsafe does not hold.

use std::mem;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

use super::evidence::Evidence;
use super::public::Trust;
use super::rules::{Policy, Reach};
use super::tables::{Weight, is_terraform_word};
use super::{harmless, looks, names};
use crate::syntax::range_in;

const QUOTES: [char; 3] = ['"', '\'', '`'];
const OPENERS: [char; 7] = ['"', '\'', '`', '(', '[', '{', '<'];
const CLOSERS: [char; 11] = ['"', '\'', '`', ')', ']', '}', '>', '.', ',', ';', ':'];
const BETWEEN_STEPS: [char; 5] = ['/', '?', '&', '=', '@'];
/// Labels in a row, as in `error:detail:value=`. Any more count as part of the value.
const MOST_LABELS: usize = 8;
/// Passwords have these, and URLs do not.
const NOT_IN_URLS: &str = "\"<>\\^`{|}";

/// Without white space, only a long run of syntax parts two values, since a password may hold any short one.
static BETWEEN_VALUES: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?: ^ | "?[\]}]*,[\[{]* | [\[{]+ ) "(?<key>[\w@./-]+)":   # a key of JSON
        | ","                                                      # the next item of its list
        | ;(?<setting>[A-Za-z][a-z_]{3,}(?:[A-Z][a-z]+)*)=         # a connection string's next setting
        | (?:"\]\.)? [a-z_][\w-]+\.[\w.-]+\["                      # an address, before an instance key
        | "\]\.[a-z_][\w.-]{2,}                                    # and after one"#,
    )
});
/// A string of JSON, with the key before it or the bracket or comma that starts an item.
static JSON_STRING: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"[:,\[\{\n] \x20* (?: "(?<key>[^"\n]*)" \x20* : \x20* )? "(?<value>[^"\n]+)""#)
});
const WORDS: &str = r"(?:[A-Z]?[a-z]{2,} | [A-Z]{2,}) (?:[A-Z][a-z]+ | [A-Z]+ | [_.-][A-Za-z]+)*";
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"^[@-]* (?<label>{WORDS}) [=:(\[{{]")));
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{WORDS}$")));
/// A regular expression, as validation errors quote them.
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\[ [^\]]* (?:a-z | A-Z | 0-9 | a-f) .* \] | \\[dw]\{[\d,]+\} | \[\\[pw]")
});
/// Versions, times, interpolations and a user agent's `md/GOOS#`, whose digits and signs make a word look generated.
static NO_EVIDENCE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"20\d\d-?\d\d-?\d\dT[\d:.]+Z? | (?:@v)?\d+(?:\.\d+)+ (?:-[\d.]*20\d{12}-[0-9a-f]{12})? | \$\{(?:[a-z]\w+\.[\w.]+)? | ^[a-z]{2,4}/[A-Za-z_-]+\#",
    )
});

fn regex(pattern: &str) -> Regex {
    let built = RegexBuilder::new(pattern).ignore_whitespace(true).build();
    built.expect("a built-in pattern is valid")
}

impl Policy {
    /// Whether an id or an instance key shows although such a secret may be in it. If not, all of it goes.
    pub fn shows_suspected_id(&self, id: &str) -> bool {
        harmless::is_harmless("id", id)
            || self.is_public(id, Trust::Shared)
            || self.allows_value(id)
    }

    pub fn is_harmless_anywhere(text: &str) -> bool {
        harmless::is_harmless("", text)
    }

    /// A quick test that most words fail.
    pub fn may_be_suspected(word: &str) -> bool {
        looks::may_hold_generated(word)
            && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    }

    /// Each value in the prose `text` that looks generated and is not harmless, public or labelled as an id.
    pub fn suspected_words(&self, text: &str) -> Vec<Range<usize>> {
        let (mut found, mut key) = (Vec::new(), "");
        // A log may quote protobuf, which has control characters between its fields.
        let tokens = text.split(|c: char| c.is_whitespace() || c.is_control());
        for token in tokens.filter(|token| !token.is_empty()) {
            let separators = token
                .contains(['"', ';'])
                .then(|| BETWEEN_VALUES.captures_iter(token));
            let separators = separators.into_iter().flatten().map(|syntax| {
                (
                    syntax.get_match().range(),
                    syntax.name("key").or(syntax.name("setting")),
                )
            });
            let mut start = 0;
            for (separator, next_key) in separators.chain([(token.len()..token.len(), None)]) {
                let word = &token[mem::replace(&mut start, separator.end)..separator.start];
                if word.contains(char::is_alphanumeric) {
                    found.extend(
                        self.suspected_in(key, word, MOST_LABELS)
                            .map(|secret| range_in(text, secret)),
                    );
                    key = bare(word);
                }
                key = next_key.map_or(key, |name| name.as_str());
            }
        }
        found
    }

    /// Each string value of the JSON that `text` quotes from a store, unless it would show as a part of a
    /// stored secret. A log may cut the document anywhere, so it is not parsed.
    pub fn suspected_entries(&self, text: &str) -> Vec<Range<usize>> {
        let is_value = |found: &Captures| {
            let rest = text[found.get_match().end()..].trim_start_matches([' ', '\r']);
            rest.is_empty() || rest.starts_with([',', ']', '}', '\n'])
        };
        let secret = |found: Captures| {
            let key = self.key(found.name("key").map_or("", |key| key.as_str()));
            let value = found.name("value")?;
            let (_, reach) = self.question(Evidence::PART, key, value.as_str()).search();
            (reach >= Reach::Downstream).then(|| value.range())
        };
        let entries = JSON_STRING.captures_iter(text);
        entries.filter(is_value).filter_map(secret).collect()
    }

    /// It goes whole, but for its label, its quotes, and the plain start and end of an address.
    fn suspected_in<'a>(&self, key: &'a str, word: &'a str, labels_left: usize) -> Option<&'a str> {
        let value = bare(word);
        if !looks::may_hold_generated(value) || self.is_open(key, value) {
            return None;
        }
        if is_address(value) {
            return self.suspected_steps(key, value, labels_left);
        }
        let label = LABEL
            .captures(value)
            .filter(|found| found["label"].len() > 2 || &found["label"] == "id");
        if let Some(found) = label.filter(|_| labels_left > 0) {
            let (label, rest) = (
                found.name("label")?.as_str(),
                &word[range_in(word, value).start + found[0].len()..],
            );
            let secret = self.suspected_in(label, rest, labels_left - 1)?;
            // A password with signs may start with what reads like a label.
            let is_surely_label = value.starts_with("--")
                || rest.starts_with(['"', '\'']) && label.len() > 3
                || names::weigh(label) != Weight::None;
            return Some(if has_signs(secret) && !is_surely_label {
                unquoted(word)
            } else {
                secret
            });
        }
        let is_pattern = PATTERN.is_match(word) && !looks::is_random(value);
        let is_generated = value
            .split(QUOTES)
            .any(|piece| self.seems_generated(bare(piece)))
            || looks::is_random_between_signs(value);

        // A bracket or stop at the edge may be the password's own.
        (is_generated && !is_pattern).then(|| {
            if has_signs(value) {
                unquoted(word)
            } else {
                value
            }
        })
    }

    /// The steps of a URL or a path are each other's keys.
    fn suspected_steps<'a>(
        &self,
        mut key: &'a str,
        address: &'a str,
        labels_left: usize,
    ) -> Option<&'a str> {
        let mut unclear = Vec::new();
        for step in address.split(BETWEEN_STEPS).filter(|step| !step.is_empty()) {
            let is_name = looks::is_name(step.trim_end_matches(':'))
                && (!step.contains(char::is_uppercase) || NAME.is_match(step));
            let key = mem::replace(&mut key, step);
            unclear.extend((!is_name && !self.is_open(key, step)).then_some(step));
        }
        let middle = &address
            [range_in(address, unclear.first()?).start..range_in(address, unclear.last()?).end];
        match unclear[..] {
            [only] => self.suspected_in("", only, labels_left),
            _ if middle.contains(|c| NOT_IN_URLS.contains(c)) && self.seems_generated(middle) => {
                Some(middle)
            }
            _ => unclear
                .iter()
                .any(|step| self.suspected_in("", step, labels_left).is_some())
                .then_some(middle),
        }
    }

    fn is_open(&self, key: &str, text: &str) -> bool {
        harmless::is_harmless(key, text)
            || names::is_id(key.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'))
                && text
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-_.:/+=".contains(c))
            || text.strip_suffix('!').is_some_and(is_terraform_word)
            || self.allow_list.has_name(key)
            || self.allows_value(text)
    }

    fn seems_generated(&self, text: &str) -> bool {
        looks::is_generated(text)
            // Go puts a star before the name of a type.
 && !looks::is_phrase(text.trim_start_matches('*'))
            && looks::is_generated(&NO_EVIDENCE.replace_all(text, "_"))
            && !self.is_public(text, Trust::Shared)
    }
}

/// Other than those of names and of base64.
fn has_signs(text: &str) -> bool {
    text.contains(|c: char| !c.is_alphanumeric() && !"-_.+/=".contains(c))
}

/// Without the quotes, brackets and stops around it.
fn bare(word: &str) -> &str {
    word.trim_start_matches(OPENERS).trim_end_matches(CLOSERS)
}

/// Without the outermost quotes, and what stands outside those.
fn unquoted(word: &str) -> &str {
    let Range { start, end } = range_in(word, bare(word));
    let first = word[..start].find(QUOTES).map_or(0, |quote| quote + 1);
    let last = word[end..]
        .rfind(QUOTES)
        .map_or(word.len(), |quote| end + quote);
    &word[first..last]
}

fn is_address(text: &str) -> bool {
    let is_word = |word: &str| word.len() > 2 && NAME.is_match(word);
    let is_scheme = |scheme: &str| {
        scheme
            .bytes()
            .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"+.:-".contains(&b))
    };
    text.split_once("://")
        .is_some_and(|(scheme, _)| is_scheme(scheme))
        || text
            .strip_prefix('/')
            .and_then(|path| path.split_once('/'))
            .is_some_and(|(first, _)| is_word(first))
}
