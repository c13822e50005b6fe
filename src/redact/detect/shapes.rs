//! Finds what is a secret by its shape alone. One pass finds every place worth a closer look.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};

use super::command_line::CommandLine;
use super::secret_data::{self, DataEntry};
use super::{packed, private_keys};
use crate::policy::{
    Guess, KEY_FILE_CLUES, PASSWORD_FLAGS, PASSWORD_PHRASES, Placement, Policy, TOKENS,
};
use crate::redact::search::ShortTextFinder;
use crate::redact::span::{Findings, MaskReason, Pace, Span};
use crate::syntax::{is_base64_byte, range_in, url_password_range};

const BEARER: &str = "Bearer ";
const LONGEST_CREDENTIALS: usize = 512;
/// How far a token may start before the text that gives it away.
const LONGEST_LEAD: usize = 128;
/// No more of an unfinished word is held for the sake of a token in it.
const LONGEST_TOKEN: usize = 64 * 1024;
const LONGEST_COMMAND: usize = 1024;

#[derive(Clone, Copy)]
enum Trigger {
    /// A row of `TOKENS`.
    Token(usize),
    /// A row of `PASSWORD_PHRASES`.
    Phrase(usize),
    Bearer,
    Url,
    Program,
    KeyFile,
    Packed,
    SecretData,
    StringData,
}

struct Triggers {
    finder: ShortTextFinder,
    triggers: Vec<Trigger>,
    /// Each is compiled when it is first needed.
    patterns: Vec<OnceLock<Regex>>,
}

impl Triggers {
    fn pattern(&self, trigger: usize, pattern: &str) -> &Regex {
        self.patterns[trigger].get_or_init(|| {
            RegexBuilder::new(pattern)
                .unicode(false)
                .build()
                .expect("a built-in pattern is valid")
        })
    }
}

static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    let tokens = TOKENS
        .iter()
        .enumerate()
        .map(|(row, token)| (token.clue.to_owned(), Trigger::Token(row)));
    let phrases = PASSWORD_PHRASES
        .iter()
        .enumerate()
        .map(|(row, (clue, ..))| (clue.to_string(), Trigger::Phrase(row)));
    let programs: BTreeSet<String> = PASSWORD_FLAGS
        .iter()
        .flat_map(|(programs, ..)| programs.split(' '))
        .map(|program| format!("{program} "))
        .collect();
    let (texts, triggers): (Vec<String>, Vec<Trigger>) = tokens
        .chain(phrases)
        .chain([
            (BEARER.into(), Trigger::Bearer),
            ("://".into(), Trigger::Url),
            (secret_data::CLUE.into(), Trigger::SecretData),
            (secret_data::STRING_DATA_CLUE.into(), Trigger::StringData),
        ])
        .chain(
            programs
                .into_iter()
                .map(|program| (program, Trigger::Program)),
        )
        .chain(KEY_FILE_CLUES.map(|clue| (clue.into(), Trigger::KeyFile)))
        .chain(packed::clues().map(|clue| (clue, Trigger::Packed)))
        .unzip();

    Triggers {
        finder: ShortTextFinder::new(texts, false),
        patterns: triggers.iter().map(|_| OnceLock::new()).collect(),
        triggers,
    }
});

struct Search<'a> {
    policy: &'a Policy,
    text: &'a [u8],
    pace: Pace,
    found: Findings,
}

pub fn find_shapes(
    policy: &Policy,
    text: &[u8],
    pace: Pace,
    secret_in: &dyn Fn(&[u8]) -> Option<MaskReason>,
) -> Findings {
    let mut search = Search {
        policy,
        text,
        pace,
        found: Findings::default(),
    };
    // How far each trigger has been dealt with, so that a long word is not read again and again.
    let mut done = vec![0; TRIGGERS.triggers.len()];
    for (index, hit) in TRIGGERS.finder.find(text) {
        let trigger = TRIGGERS.triggers[index];
        if hit.start < done[index] || !policy.makes_guesses && !matches!(trigger, Trigger::Packed) {
            continue;
        }
        let read = match trigger {
            Trigger::Token(row) => search.token(TRIGGERS.pattern(index, TOKENS[row].pattern), hit),
            Trigger::Phrase(row) => {
                search.phrase(TRIGGERS.pattern(index, PASSWORD_PHRASES[row].1), hit)
            }
            Trigger::Bearer => search.bearer(hit),
            Trigger::Url => search.url(hit),
            Trigger::Program => search.command(hit),
            Trigger::SecretData => {
                let entries = secret_data::entries(text, hit.start, pace, &mut search.found);
                search.secret_data(entries, hit)
            }
            Trigger::StringData => {
                search.secret_data(secret_data::string_entries(text, hit.end), hit)
            }
            Trigger::KeyFile => packed::key_file(text, hit.start, &mut search.found),
            Trigger::Packed => packed::blob(text, hit.start, pace, secret_in, &mut search.found),
        };
        if matches!(text[read.end..], [] | [b'.']) && pace != Pace::Ended {
            let is_unbounded = matches!(trigger, Trigger::Packed | Trigger::KeyFile);
            search.found.hold_from(if is_unbounded {
                read.start
            } else {
                read.start.max(text.len().saturating_sub(LONGEST_TOKEN))
            });
        }
        done[index] = if matches!(trigger, Trigger::Url | Trigger::Phrase(_)) {
            0
        } else {
            read.end
        };
    }
    if policy.makes_guesses {
        private_keys::find(text, pace, &mut search.found);
        search.hold_begun_token();
    }
    search.found
}

fn ends_word(byte: &u8) -> bool {
    *byte <= b' ' || b"\"'`<>".contains(byte)
}

/// Each method gives the stretch that it read.
impl Search<'_> {
    fn report(&mut self, range: Range<usize>, what: &'static str) {
        self.found
            .spans
            .push(Span::new(range, MaskReason::shape(what, true)));
    }

    /// `start` is where the value that was guessed from starts.
    fn report_guess(&mut self, start: usize, guess: Option<Guess>, what: &'static str) {
        let span = |Guess {
                        range,
                        is_remembered,
                    }| {
            Span::new(
                start + range.start..start + range.end,
                MaskReason::shape(what, is_remembered),
            )
        };
        self.found.spans.extend(guess.map(span));
    }

    fn guess_password(&mut self, range: Range<usize>, placement: Placement, what: &'static str) {
        let guess = self.policy.guess(
            "password",
            &self.text[range.clone()].to_str_lossy(),
            placement,
        );
        let guess = guess.map(|guess| Guess {
            range: 0..range.len(),
            ..guess
        });
        self.report_guess(range.start, guess, what);
    }

    fn phrase(&mut self, pattern: &Regex, hit: Range<usize>) -> Range<usize> {
        let nearby = hit.start.saturating_sub(LONGEST_LEAD)
            ..self.text.len().min(hit.end + LONGEST_CREDENTIALS);
        let mut read = hit.clone();
        let text = &self.text[nearby.clone()];
        // The statements before and after this one have hits of their own.
        let own = pattern
            .find_iter(text)
            .find(|phrase| nearby.start + phrase.end() > hit.start);
        if let Some(phrase) = own.and_then(|own| pattern.captures_at(text, own.start()))
            && let Some(password) = phrase.iter().skip(1).flatten().next()
        {
            let range = nearby.start + password.start()..nearby.start + password.end();
            read.end = read.end.max(range.end);
            self.guess_password(range, Placement::Argument, "a password in a statement");
        }
        read
    }

    fn secret_data(&mut self, entries: Vec<DataEntry>, hit: Range<usize>) -> Range<usize> {
        let text = self.text;
        for entry in entries {
            let key = text[entry.key].to_str_lossy();
            let value = text[entry.value.clone()].to_str_lossy();
            let guess = self.policy.guess(&key, &value, Placement::Flagged);
            self.report_guess(entry.value.start, guess, "the data of a Kubernetes Secret");
        }
        hit
    }

    fn word_end(&self, from: usize) -> usize {
        self.text[from..]
            .iter()
            .position(ends_word)
            .map_or(self.text.len(), |length| from + length)
    }

    fn token(&mut self, pattern: &Regex, hit: Range<usize>) -> Range<usize> {
        let text = self.text;
        let before = text[..hit.start]
            .iter()
            .rev()
            .take(LONGEST_LEAD)
            .take_while(|byte| !ends_word(byte));
        let word = hit.start - before.count()..self.word_end(hit.end);
        for token in pattern.captures_iter(&text[word.clone()]) {
            let Some(secret) = token.iter().flatten().last() else {
                continue;
            };
            let range = word.start + secret.start()..word.start + secret.end();
            // A short prefix such as `sk-` is also the end of many names.
            let is_inside_word = text[..range.start]
                .last()
                .is_some_and(|b| b.is_ascii_alphanumeric() || hit.len() < 4 && b"-_".contains(b));
            if !is_inside_word && self.policy.guesses_token(&secret.as_bytes().to_str_lossy()) {
                self.report(range, "a well-known token");
            }
        }
        word
    }

    fn bearer(&mut self, hit: Range<usize>) -> Range<usize> {
        let is_part = |byte: &&u8| is_base64_byte(**byte) || b"_-.~".contains(byte);
        let body =
            &self.text[hit.end..hit.end + self.text[hit.end..].iter().take_while(is_part).count()];
        let end = hit.end + body.strip_suffix(b".").unwrap_or(body).len();
        if self
            .policy
            .guesses_bearer(&self.text[hit.end..end].to_str_lossy())
        {
            self.report(hit.end..end, "a bearer token");
        }
        hit.start..end
    }

    /// Escapes have been undone, so a `/` may be part of the password.
    fn url(&mut self, hit: Range<usize>) -> Range<usize> {
        let rest = self.text[hit.end..].iter().take(LONGEST_CREDENTIALS);
        let end = hit.end + rest.take_while(|&&b| b > b' ' && b != b'"').count();
        let password = url_password_range(&self.text[hit.end..end])
            .map(|range| hit.end + range.start..hit.end + range.end);
        if let Some(range) = password {
            self.guess_password(range, Placement::Value, "a password in a URL");
        }
        hit.start..end
    }

    fn command(&mut self, hit: Range<usize>) -> Range<usize> {
        if self.text[..hit.start]
            .last()
            .is_some_and(|b| b.is_ascii_alphanumeric() || b"-_".contains(b))
        {
            return hit.start..hit.start;
        }
        let rest = &self.text[hit.start..self.text.len().min(hit.start + LONGEST_COMMAND)];
        let line = rest[..rest.find_byte(b'\n').unwrap_or(rest.len())]
            .utf8_chunks()
            .next()
            .map_or("", |chunk| chunk.valid());
        let (mut command, mut read) = (CommandLine::default(), hit.start..hit.start);
        for word in line
            .split(' ')
            .filter(|word| !word.is_empty())
            .take_while(|word| !matches!(*word, "|" | "&&" | "||" | ";"))
        {
            // The quote that ends the printed string ends the word.
            let length = word
                .char_indices()
                .skip(1)
                .find(|&(at, c)| c == '"' && !word[..at].ends_with([':', 'p']))
                .map_or(word.len(), |(at, _)| at);
            let start = hit.start + range_in(line, word).start;
            read = if command.is_awaiting() || word.starts_with('-') {
                start..start + length
            } else {
                read
            };
            let guess = command.read(self.policy, word[..length].trim_end_matches(';'));
            self.report_guess(start, guess, "a password on a command line");
        }
        read
    }

    fn hold_begun_token(&mut self) {
        let word = self
            .text
            .iter()
            .rev()
            .take(LONGEST_LEAD)
            .take_while(|b| b.is_ascii_alphanumeric() || b"_-".contains(b))
            .count();
        let last_word = &self.text[self.text.len() - word..];
        if self.pace == Pace::Paused
            && word > 0
            && TOKENS
                .iter()
                .any(|token| token.pattern.as_bytes().starts_with(last_word))
        {
            self.found.hold_from(self.text.len() - word);
        }
    }
}
