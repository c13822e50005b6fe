//! Which of the places that `mask` would mask are findings.

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use crate::files::FileIdentity;
use crate::inventory::{Origin, Reported, Secret};
use crate::policy::Policy;
use crate::redact::{MaskReason, Masker, Sink, Span, Stream, plain_text};

/// The key of a value is looked for this far back.
const LONGEST_KEY: usize = 128;

/// Judges the places in one text.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub masker: &'a Masker,
    /// The file that has the text, if one does.
    pub file: Option<&'a Path>,
    /// False for a binary file, whose random bytes spell `pw:` now and then.
    pub trusts_guesses: bool,
}

impl Judge<'_> {
    pub fn is_finding(&self, text: &[u8], span: &Span) -> bool {
        let place = Place::of(text, span.range.clone());
        let masked = place.masked.to_str_lossy();
        // Text that was masked before is none, though its own marks call it sensitive.
        if masked == self.masker.redactor().options.replacement.text() {
            return false;
        }
        match span.reason {
            MaskReason::Secret(_) if span.is_piece && !Policy::looks_random(&masked) => false,
            MaskReason::Secret(index) => self.masker.inspect(|inventory| {
                let mut owners = [&inventory.secrets()[index]]
                    .into_iter()
                    .chain(inventory.twins(index));
                owners.any(|secret| self.reports(secret, place))
            }),
            MaskReason::Pattern => true,
            _ if !self.trusts_guesses => false,
            // A detector does not look inside what it has found.
            MaskReason::Guess { .. } if Policy::has_structure(&masked) => {
                place.masked.len() < text.len()
                    && with_findings_masked(self.masker, &masked) != masked
            }
            MaskReason::Guess { .. } => {
                !place.is_code_or_prose()
                    && !place.is_setting()
                    && Policy::is_likely_credential(&masked)
            }
            MaskReason::Mirror(_)
            | MaskReason::HiddenLeaf(_)
            | MaskReason::Caution(_)
            | MaskReason::Several(_) => Policy::looks_generated(&masked),
        }
    }

    fn reports(&self, secret: &Secret, place: Place) -> bool {
        // An encoded secret looks generated, and may stand in a longer run of base64.
        let is_unmistakable = || Policy::looks_generated(&place.masked.to_str_lossy());
        match secret.reported {
            Reported::Nowhere => false,
            Reported::WhereAssigned => self.assigns(&secret.origin, place) || is_unmistakable(),
            Reported::Everywhere => !place.is_inside_word() || is_unmistakable(),
        }
    }

    /// As `word = "tulip"` does for `var.word`, and `getenv("DB_PASSWORD", "tulip")` for any secret.
    fn assigns(&self, origin: &Origin, place: Place) -> bool {
        let key = place.key();
        if place.is_whole_value() && (origin.names(&key) || self.is_source_of(origin)) {
            return true;
        }
        Policy::may_name_a_secret(&key) && place.is_delimited()
    }

    fn is_source_of(&self, origin: &Origin) -> bool {
        let identity = |path| FileIdentity::of_path(path).ok();
        let own = self.file.and_then(identity);
        own.is_some() && own == origin.file().and_then(identity)
    }
}

/// Paths and origins are printed so. A word that some stack keeps in a store would otherwise make a path that
/// can't be opened.
pub fn with_findings_masked(masker: &Masker, text: &str) -> String {
    let mut sink = OnlyFindings {
        judge: Judge {
            masker,
            file: None,
            trusts_guesses: true,
        },
        masked: Vec::new(),
    };
    let mut stream = Stream::new(masker.redactor(), false);
    stream.push(text.as_bytes(), &mut sink);
    stream.finish(&mut sink);
    sink.masked.to_str_lossy().into_owned()
}

struct OnlyFindings<'a> {
    judge: Judge<'a>,
    masked: Vec<u8>,
}

impl Sink for OnlyFindings<'_> {
    fn text(&mut self, bytes: &[u8]) {
        self.masked.text(bytes);
    }

    fn replacement(&mut self, bytes: &[u8], masked: &[u8], reason: MaskReason) {
        self.masked.replacement(bytes, masked, reason);
    }

    fn wants(&self, text: &[u8], span: &Span) -> bool {
        self.judge.is_finding(text, span)
    }
}

/// A masked range with the text that is nearest to it on its line.
#[derive(Clone, Copy)]
struct Place<'a> {
    before: &'a [u8],
    masked: &'a [u8],
    after: &'a [u8],
}

impl<'a> Place<'a> {
    fn of(text: &'a [u8], range: Range<usize>) -> Self {
        let before = &text[range.start.saturating_sub(LONGEST_KEY)..range.start];
        let after = &text[range.end..text.len().min(range.end + LONGEST_KEY)];
        Self {
            before: before.rsplit_str("\n").next().unwrap_or_default(),
            masked: &text[range],
            after: after.lines().next().unwrap_or_default(),
        }
    }

    /// As `marigold` is in `word = "marigold"`, `WORD=marigold` and a line of its own.
    fn is_whole_value(self) -> bool {
        let before = plain_text(self.before);
        let after = plain_text(self.after);
        let last = before.trim_ascii_end().last();
        let next = after.trim_ascii_start().first();
        last.is_none_or(|byte| b"\"'=:".contains(byte))
            && next.is_none_or(|byte| b"\"'\\,;#".contains(byte))
    }

    /// It is neither a word of a sentence nor a piece of a name.
    fn is_delimited(self) -> bool {
        let goes_on = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let is_opened = |byte: &u8| b"\"'=:-".contains(byte);
        self.before.last().is_some_and(is_opened) && !self.after.first().is_some_and(goes_on)
    }

    /// As `url: https://git.example/shop` is in a Kubernetes Secret, and `-u user:tulip` is not.
    fn is_setting(self) -> bool {
        self.is_whole_value()
            && !self.before.ends_with(b":")
            && Policy::is_setting(&self.key(), &self.masked.to_str_lossy())
    }

    /// As in `password=args.word,` and in `--api-key  Key to sign with`.
    fn is_code_or_prose(self) -> bool {
        let is_quoted = self.before.ends_with(b"\"") || self.before.ends_with(b"'");
        let is_in_sentence = self.before.ends_with(b" ")
            && self.masked.iter().all(u8::is_ascii_alphabetic)
            && matches!(self.after, [b' ', next, ..] if next.is_ascii_alphabetic());
        let masked = self.masked.to_str_lossy();
        let is_prose = is_in_sentence && !Policy::looks_generated(&masked);
        !is_quoted && (is_prose || Policy::is_code(&masked, self.after.chars().next()))
    }

    /// The last name before it, less any `TF_VAR_`.
    fn key(self) -> String {
        let before = plain_text(self.before);
        let before = before.to_str_lossy();
        let mut words = before.rsplit(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        let key = words
            .find(|word| word.contains(char::is_alphanumeric))
            .unwrap_or_default();
        key.trim_start_matches("TF_VAR_").to_owned()
    }

    fn is_inside_word(self) -> bool {
        let before = plain_text(self.before);
        let follows_letter = match before[..] {
            // The letter of an escape, such as `\n` or `%20`, is no part of a word.
            [.., b'\\', _] | [.., b'%', _, _] | [] => false,
            [.., last] => last.is_ascii_alphanumeric(),
        };
        follows_letter || self.after.first().is_some_and(u8::is_ascii_alphanumeric)
    }
}
