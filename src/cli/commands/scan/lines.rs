//! Turns the masked stream of one text into the numbers of the lines that have a finding.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::judge::Judge;
use crate::redact::{MaskReason, Sink, Span, plain_text};

static ALLOW_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)tfsafe *: *allow\b").expect("a built-in pattern is valid"));
/// Of a long line, this much of the start and of the end is searched for the comment.
const LINE_EDGE: usize = 4096;
/// PEM has 64 characters on a line.
const SHORTEST_WRAPPED: usize = 60;

/// Each line once, with the first reason in the order of `MaskReason`.
pub type Found = Vec<(u64, MaskReason)>;

pub struct Lines<'a> {
    judge: Judge<'a>,
    /// The number of the current line.
    number: u64,
    /// Its text, without what was masked.
    text: Vec<u8>,
    reason: Option<MaskReason>,
    masked_bytes: usize,
    /// The secret of the line before may go on in this one.
    is_wrapped: bool,
    found: Found,
}

impl<'a> Lines<'a> {
    pub fn new(judge: Judge<'a>) -> Self {
        Self {
            judge,
            number: 1,
            text: Vec::new(),
            reason: None,
            masked_bytes: 0,
            is_wrapped: false,
            found: Found::new(),
        }
    }

    pub fn finish(mut self) -> Found {
        self.end_line();
        self.found
    }

    fn add_to_line(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
        if self.text.len() > 4 * LINE_EDGE {
            self.text.drain(LINE_EDGE..self.text.len() - LINE_EDGE);
        }
    }

    fn end_line(&mut self) {
        // A private key is one thing to rotate, however many lines it takes.
        let is_all_masked = !self.text.iter().any(u8::is_ascii_alphanumeric);
        let goes_on = is_all_masked && self.is_wrapped;
        if let Some(reason) = self.reason
            && !goes_on
            && !ALLOW_COMMENT.is_match(&plain_text(&self.text))
        {
            self.found.push((self.number, reason));
        }
        self.is_wrapped = is_all_masked && self.masked_bytes >= SHORTEST_WRAPPED;
        self.reason = None;
        self.masked_bytes = 0;
        self.text.clear();
        self.number += 1;
    }
}

impl Sink for Lines<'_> {
    fn text(&mut self, bytes: &[u8]) {
        let (Some(first), Some(last)) =
            (memchr::memchr(b'\n', bytes), memchr::memrchr(b'\n', bytes))
        else {
            return self.add_to_line(bytes);
        };
        self.add_to_line(&bytes[..first]);
        self.end_line();
        if first < last {
            self.number += memchr::memchr_iter(b'\n', &bytes[first + 1..]).count() as u64;
            self.is_wrapped = false;
        }
        self.add_to_line(&bytes[last + 1..]);
    }

    fn replacement(&mut self, _: &[u8], masked: &[u8], reason: MaskReason) {
        self.masked_bytes += masked.len();
        self.reason = Some(self.reason.map_or(reason, |earlier| earlier.min(reason)));
    }

    fn wants(&self, text: &[u8], span: &Span) -> bool {
        self.judge.is_finding(text, span)
    }
}
