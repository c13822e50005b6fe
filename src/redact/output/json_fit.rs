//! Keeps JSON valid: fits spans inside strings, and turns a secret number into a string.
//!
//! It follows the tokens of any line that starts like JSON, and stops following at the first
//! byte that is not, so that spans in other text are left as they are.

use std::ops::Range;

use memchr::{memchr, memchr3};

use crate::byte_search::positions_of;
use crate::redact::detect::KeyedValues;
use crate::redact::span::{Span, Style};

/// A string or number shorter than this is kept back until it is whole, to be judged by its path.
const LONGEST_JUDGED: usize = 16 * 1024;
const LONGEST_KEY: usize = 256;
/// Containers below this depth are only counted.
const DEEPEST: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    LineStart,
    /// In a line that is not JSON.
    Text,
    BetweenTokens,
    InLongString,
}

#[derive(Default)]
pub struct JsonFit {
    /// The stream is known to be JSON, so a bare string or number on a line is too.
    is_declared: bool,
    state: State,
    /// Where each open container's key starts in `keys`, and whether it is an object.
    open: Vec<(usize, bool)>,
    uncounted: usize,
    keys: Vec<u8>,
    expects_key: bool,
}

/// The spans being fitted, in order, and the result.
struct Fitting<'a> {
    raw: &'a [u8],
    spans: &'a [Span],
    fitted: Vec<Span>,
}

impl<'a> Fitting<'a> {
    fn overlapping(&mut self, range: &Range<usize>) -> &'a [Span] {
        while self
            .spans
            .first()
            .is_some_and(|span| span.range.end <= range.start)
        {
            self.spans = &self.spans[1..];
        }
        &self.spans[..self
            .spans
            .iter()
            .take_while(|span| span.range.start < range.end)
            .count()]
    }

    fn text(&mut self, range: Range<usize>) {
        for span in self.overlapping(&range) {
            self.fitted.push(
                span.with_range(span.range.start.max(range.start)..span.range.end.min(range.end)),
            );
        }
    }

    fn string(&mut self, content: Range<usize>, is_key: bool) {
        let mut boundary = content.start;
        for span in self.overlapping(&content) {
            // A span that runs on past a key is a copy of a document, which keeps its keys.
            if is_key && span.range.end > content.end + 1 {
                continue;
            }
            let mut start = boundary;
            while boundary < span.range.end.min(content.end) {
                boundary = content
                    .end
                    .min(boundary + unit_length(&self.raw[boundary..]));
                if boundary <= span.range.start {
                    start = boundary;
                }
            }
            self.fitted.push(Span {
                range: start..boundary,
                style: if span.style == Style::Unquoted {
                    Style::NumberInJsonString
                } else {
                    Style::InJsonString
                },
                ..*span
            });
        }
    }
}

/// The length of the character or escape that `text` starts with.
fn unit_length(text: &[u8]) -> usize {
    match text {
        [
            b'\\',
            b'u',
            b'd' | b'D',
            b'8' | b'9' | b'a' | b'b' | b'A' | b'B',
            _,
            _,
            b'\\',
            b'u',
            ..,
        ] => 12,
        [b'\\', b'u', ..] => 6,
        [b'\\', ..] => 2,
        [_, rest @ ..] => {
            1 + rest
                .iter()
                .take(3)
                .take_while(|&&b| b & 0xc0 == 0x80)
                .count()
        }
        [] => 1,
    }
}

/// Where the string content from `at` stops: at a quote, a line end, or the last whole escape.
fn string_end(raw: &[u8], mut at: usize) -> usize {
    while let Some(length) = memchr3(b'"', b'\\', b'\n', &raw[at..]) {
        at += length;
        let next = at + unit_length(&raw[at..]);
        if raw[at] != b'\\' || next > raw.len() || raw[at..next].contains(&b'\n') {
            return at;
        }
        at = next;
    }
    raw.len()
}

impl JsonFit {
    pub fn declared() -> Self {
        Self {
            is_declared: true,
            ..Self::default()
        }
    }

    /// Fits `spans` to `raw[from..]`, and says how far that could be done. Unless `is_last`, an
    /// unfinished token is left for the next call.
    pub fn fit(
        &mut self,
        raw: &[u8],
        from: usize,
        is_last: bool,
        spans: &[Span],
        values: &KeyedValues,
    ) -> (usize, Vec<Span>) {
        let mut fitting = Fitting {
            raw,
            spans,
            fitted: Vec::new(),
        };
        let mut at = from;
        while at < raw.len() {
            let next = match self.state {
                State::LineStart => self.start_line(&raw[at..], is_last).then_some(at),
                State::Text => Some(self.skip_text(&mut fitting, at)),
                State::InLongString => self.string(&mut fitting, at, at, is_last, values),
                State::BetweenTokens => self.token(&mut fitting, at, is_last, values),
            };
            let Some(next) = next else { break };
            at = next;
        }
        (at, fitting.fitted)
    }

    fn start_line(&mut self, line: &[u8], is_last: bool) -> bool {
        let is_json = match line {
            [b'{' | b'['] if !is_last => return false,
            [b'{', b'"' | b'\r' | b'\n', ..] | [b'[', b'{' | b'"' | b'\r' | b'\n', ..] => true,
            _ => self.is_declared,
        };
        self.state = if is_json {
            State::BetweenTokens
        } else {
            State::Text
        };
        (self.uncounted, self.expects_key) = (0, false);
        self.open.clear();
        self.keys.clear();
        true
    }

    /// Passes over text up to the next line that may be JSON.
    fn skip_text(&mut self, fitting: &mut Fitting, start: usize) -> usize {
        let raw = fitting.raw;
        let may_be_json =
            |line: &usize| self.is_declared || matches!(raw.get(*line), None | Some(b'{' | b'['));
        let next = positions_of(&raw[start..], [b'\n'])
            .map(|at| start + at + 1)
            .find(may_be_json);
        if next.is_some() {
            self.state = State::LineStart;
        }
        let end = next.unwrap_or(raw.len());
        fitting.text(start..end);
        end
    }

    fn token(
        &mut self,
        fitting: &mut Fitting,
        at: usize,
        is_last: bool,
        values: &KeyedValues,
    ) -> Option<usize> {
        let is_inside = !self.open.is_empty();
        match fitting.raw[at] {
            b'\n' if !is_inside => self.state = State::LineStart,
            b' ' | b'\t' | b'\r' | b'\n' => {}
            b':' if is_inside => self.expects_key = false,
            b',' if is_inside => {
                self.expects_key = self.open.last().is_some_and(|&(_, is_object)| is_object)
            }
            b'{' | b'[' if self.open.len() == DEEPEST => self.uncounted += 1,
            bracket @ (b'{' | b'[') => {
                self.expects_key = bracket == b'{';
                self.open.push((self.keys.len(), self.expects_key));
            }
            b'}' | b']' if self.uncounted > 0 => self.uncounted -= 1,
            b'}' | b']' if is_inside => {
                self.keys
                    .truncate(self.open.pop().map_or(0, |(start, _)| start));
                self.expects_key = false;
            }
            b'"' => return self.string(fitting, at, at + 1, is_last, values),
            _ => return self.scalar(fitting, at, is_last, values),
        }
        Some(at + 1)
    }

    /// A string whose token starts at `at` and whose content, or what is left of it, at `start`.
    fn string(
        &mut self,
        fitting: &mut Fitting,
        at: usize,
        start: usize,
        is_last: bool,
        values: &KeyedValues,
    ) -> Option<usize> {
        let raw = fitting.raw;
        let end = string_end(raw, start);
        let is_closed = raw.get(end) == Some(&b'"');
        if !is_closed && (is_last || memchr(b'\n', &raw[end..]).is_some()) {
            self.state = State::Text;
            return Some(at);
        }
        if !is_closed && (end == start || start > at && end - start < LONGEST_JUDGED) {
            return None;
        }
        fitting.string(start..end, self.expects_key);
        if self.expects_key
            && let Some(&(key_start, _)) = self.open.last()
        {
            self.keys.truncate(key_start);
            self.keys
                .extend_from_slice(&raw[start..end.min(start + LONGEST_KEY)]);
        } else if is_closed && start > at {
            let span = values.judge_json(self.path(), raw, start..end, true);
            fitting.fitted.extend(span.map(|span| Span {
                style: Style::InJsonString,
                ..span
            }));
        }
        self.state = if is_closed {
            State::BetweenTokens
        } else {
            State::InLongString
        };
        Some(end + usize::from(is_closed))
    }

    fn scalar(
        &mut self,
        fitting: &mut Fitting,
        at: usize,
        is_last: bool,
        values: &KeyedValues,
    ) -> Option<usize> {
        let raw = fitting.raw;
        let length = raw[at..]
            .iter()
            .take(LONGEST_JUDGED)
            .take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b))
            .count();
        let range = at..at + length;
        if range.end == raw.len() && !is_last {
            return None;
        }
        let word = &raw[range.clone()];
        let is_number = matches!(word, [b'-' | b'0'..=b'9', ..])
            && word.iter().all(|b| b"0123456789+-.eE".contains(b));
        if is_number {
            let found = fitting.overlapping(&range).first().cloned();
            let span = found.or_else(|| values.judge_json(self.path(), raw, range.clone(), false));
            fitting.fitted.extend(span.map(|span| Span {
                range: range.clone(),
                style: Style::JsonNumber,
                ..span
            }));
        } else if !matches!(word, b"true" | b"false" | b"null") {
            self.state = State::Text;
            return Some(at);
        }
        Some(range.end)
    }

    fn path(&self) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
        let end = |depth: usize| {
            self.open
                .get(depth + 1)
                .map_or(self.keys.len(), |&(start, _)| start)
        };
        let keys =
            (0..self.open.len()).map(move |depth| &self.keys[self.open[depth].0..end(depth)]);
        keys.filter(|key| !key.is_empty())
    }
}
