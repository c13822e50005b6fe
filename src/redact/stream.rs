//! Masks a stream of bytes, wherever the reads cut it.
//!
//! 1. One buffer holds a little released text, as context, and all that is not yet released.
//! 2. Each scan runs the detectors over the buffer. They report spans, and the first byte that
//!    is still undecided.
//! 3. The buffer is released up to that byte. While text is flowing, the unfinished line and a
//!    margin are kept as well, which spares most detectors from reasoning about cuts, and the
//!    release stops at the end of a line if it can.
//! 4. When the writer pauses, the margin goes too, and only what may be the start of a secret
//!    stays. No pause releases that; the end of the stream does.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::detect::{PACKED_SECRET, Positions};
use super::masker::Masker;
use super::output::{JsonFit, Sink, Writer, split_into_lines};
use super::redactor::Redactor;
use super::span::{self, Findings, MaskReason, Pace, Span};
use super::view::{View, length_before_open_colour, unescape};
use crate::byte_search::positions_of;
use crate::parallel::{Job, run_beside};
use crate::syntax::pem_blocks;

const CONTEXT: usize = 1024;
const MARGIN: usize = 1024;
/// The most that is scanned at once, so that the views stay in the processor's cache.
const BATCH: usize = 256 * 1024;
/// From this much text on, a second thread saves more than it costs.
const BULK: usize = 32 * 1024;
/// A line longer than this is not waited for, and only its start is read as part of a plan.
const LONG_LINE: usize = 32 * 1024;
/// How far back a PEM block's first line is remembered.
const LONGEST_PEM_BLOCK: usize = 16 * 1024;
/// What is still undecided after this many bytes, besides room for the longest secret, is masked
/// to the end of its line.
const MOST_HELD: usize = 4 * 1024 * 1024;
/// A blob inside this many others is masked unread.
const DEEPEST_PACKING: usize = 3;
const PROMPT: &[u8] = b"Enter a value: ";

/// What their place says of some ranges of a text.
#[derive(Debug, Default)]
pub struct Places {
    /// These may be a secret that tfsafe does not hold.
    pub suspected: Vec<Range<usize>>,
    /// No secret can reach these.
    pub unreached: Vec<Range<usize>>,
}

pub struct Stream {
    /// Where the newest redactor is to be had, and guesses are remembered. Without one, the
    /// stream keeps the redactor that it started with.
    masker: Option<Arc<Masker>>,
    redactor: Arc<Redactor>,
    /// The text is only searched, for guesses and unconfirmed values, and is released as it is.
    pub keeps_text: bool,
    /// It has masked a part of a JSON string, and left the rest of that string.
    pub has_masked_inside_string: bool,
    /// It releases no unconfirmed value until its owner has had the chance to read that value's state.
    pub awaits_states: bool,
    /// The groups of unconfirmed values that it is waiting for, and all that it has ever waited for.
    awaited: Vec<usize>,
    asked: FxHashSet<usize>,
    /// The ranges of the buffer in which no downstream secret is masked, in order.
    unreached: Vec<Range<usize>>,
    /// How many blobs were unpacked to get at this text.
    depth: usize,
    buffer: Vec<u8>,
    released: usize,
    /// How much the last scan had to leave.
    held: usize,
    /// Spans that reach past `released` and would not be found again.
    settled: Vec<Span>,
    /// Where the user's patterns go on searching.
    patterns_from: usize,
    /// The first byte that `positions` has not read.
    laid_out: usize,
    /// Set within a long line: why the rest of it is masked, if it is.
    long_line: Option<Option<MaskReason>>,
    positions: Positions,
    json: JsonFit,
    writer: Writer,
}

impl Stream {
    /// One that catches up with the inventory before it releases anything.
    pub fn following(masker: &Arc<Masker>, is_json: bool) -> Self {
        Self {
            masker: Some(Arc::clone(masker)),
            ..Self::new(masker.redactor(), is_json)
        }
    }

    /// Masks a text that is all there.
    pub fn mask(redactor: &Arc<Redactor>, text: &str) -> String {
        Self::new(Arc::clone(redactor), false).masked(text)
    }

    /// As `mask`, for the type and name of a block, which no downstream secret can reach.
    pub fn mask_names(redactor: &Arc<Redactor>, text: &str) -> String {
        let mut stream = Self::new(Arc::clone(redactor), false);
        stream.unreached.push(0..text.len());
        stream.masked(text)
    }

    /// As `mask`, with the numbers of `--explain`, and with `hidden` masked besides. Nothing is masked as a
    /// downstream secret in the ranges that are `unreached`.
    pub fn mask_for_user(
        masker: &Arc<Masker>,
        text: &str,
        hidden: Vec<Span>,
        unreached: Vec<Range<usize>>,
    ) -> String {
        let stream = Self {
            settled: hidden,
            unreached,
            ..Self::following(masker, false)
        };
        stream.masked(text)
    }

    fn masked(mut self, text: &str) -> String {
        let mut masked = Vec::new();
        self.push(text.as_bytes(), &mut masked);
        self.finish(&mut masked);
        String::from_utf8_lossy(&masked).into_owned()
    }

    /// What would be masked in a text that is all there, and why.
    pub fn reasons_in(self, text: &[u8]) -> Vec<MaskReason> {
        let (mut stream, mut reasons) = (self, Vec::new());
        stream.push(text, &mut reasons);
        stream.finish(&mut reasons);
        reasons
    }

    pub fn new(redactor: Arc<Redactor>, is_json: bool) -> Self {
        Self {
            masker: None,
            keeps_text: false,
            has_masked_inside_string: false,
            awaits_states: false,
            awaited: Vec::new(),
            asked: FxHashSet::default(),
            unreached: Vec::new(),
            depth: 0,
            redactor,
            buffer: Vec::new(),
            released: 0,
            held: 0,
            settled: Vec::new(),
            patterns_from: 0,
            laid_out: 0,
            long_line: None,
            positions: Positions::default(),
            json: if is_json {
                JsonFit::declared()
            } else {
                JsonFit::default()
            },
            writer: Writer::default(),
        }
    }

    /// As `add`, with what is known of the `places` in `bytes`.
    pub fn add_placed(&mut self, bytes: &[u8], places: Places, sink: &mut impl Sink) {
        let offset = self.buffer.len();
        let in_buffer = |range: Range<usize>| offset + range.start..offset + range.end;
        let reason = MaskReason::SUSPECTED_WORD;
        let suspected = places.suspected.into_iter().map(in_buffer);
        self.settled
            .extend(suspected.map(|range| Span::new(range, reason)));
        self.unreached
            .extend(places.unreached.into_iter().map(in_buffer));
        self.add(bytes, sink);
    }

    /// The numbers of the other stacks' states that must be read before more can be released.
    pub fn take_awaited_states(&mut self) -> Vec<usize> {
        mem::take(&mut self.awaited)
    }

    pub fn push(&mut self, bytes: &[u8], sink: &mut impl Sink) {
        self.add(bytes, sink);
        self.flow(sink);
    }

    /// Takes one of many small pieces. Each scan reads a margin again, so it waits for `flow`.
    pub fn add(&mut self, bytes: &[u8], sink: &mut impl Sink) {
        for batch in bytes.chunks(BATCH) {
            if self.buffer.len() - self.released >= BATCH {
                self.flow(sink);
            }
            self.buffer.extend_from_slice(batch);
        }
    }

    /// Releases what is decided, while more is on its way.
    pub fn flow(&mut self, sink: &mut impl Sink) {
        // Waiting until the held text has doubled keeps the rescanning linear.
        if self.buffer.len() - self.released >= 2 * self.held.max(MARGIN) {
            self.scan(Pace::Flowing, sink);
        }
    }

    /// The writer has gone quiet: releases all that can't be the start of a secret.
    pub fn pause(&mut self, sink: &mut impl Sink) {
        if self.released < self.buffer.len() {
            self.scan(Pace::Paused, sink);
        }
    }

    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.scan(Pace::Ended, sink);
    }

    #[cfg(test)]
    pub fn buffered(&self) -> usize {
        self.buffer.len()
    }

    fn scan(&mut self, pace: Pace, sink: &mut impl Sink) {
        if !self.awaited.is_empty() {
            return;
        }
        self.catch_up();
        let end = match pace {
            Pace::Ended => self.buffer.len(),
            _ => length_before_open_colour(&self.buffer).max(self.released),
        };
        let plain = View::plain(&self.buffer[..end]);
        let unconfirmed = self.find_unconfirmed(&plain, pace);
        if !self.awaited.is_empty() {
            return;
        }
        let (redactor, settled_before) = (Arc::clone(&self.redactor), self.settled.len());
        let mut found = self.detect(&redactor, &plain, end, pace);
        if self.learn_guesses(&plain, &found, settled_before, pace) {
            found.add(
                self.redactor
                    .known
                    .find(&plain.text, unescape(&plain.text).as_ref(), pace),
            );
        }
        found.add(unconfirmed);
        let limit = self.limit(&plain, end, pace, &mut found);

        // A span that starts later is found again, when more is known.
        let is_due = |span: &&Span| plain.source_start(span.range.start) < limit;
        for span in found.spans.iter().filter(is_due) {
            let settle = |part: Span| {
                self.settled
                    .push(part.with_range(plain.source(part.range.clone())))
            };
            split_into_lines(&plain.text, span, settle);
            if span.reason == MaskReason::Pattern {
                self.patterns_from = self.patterns_from.max(plain.source(span.range.clone()).end);
            }
        }
        self.patterns_from = self.patterns_from.max(limit);
        // Only what the user sees is numbered, not a text that tfsafe masks for its own use.
        let legend = redactor
            .options
            .legend
            .as_deref()
            .filter(|_| self.masker.is_some());
        let combine = |first: MaskReason, second| {
            legend.map_or(first.min(second), |legend| legend.combine(first, second))
        };
        self.settled.retain(|span| sink.wants(&self.buffer, span));
        span::merge(&mut self.settled, combine);

        let (raw, is_last) = (&self.buffer[..limit], pace == Pace::Ended);
        let (upto, mut spans) =
            self.json
                .fit(raw, self.released, is_last, &self.settled, &redactor.values);
        spans.retain(|span| sink.wants(&self.buffer, span));
        span::merge(&mut spans, combine);
        if self.keeps_text {
            spans.clear();
        }
        self.has_masked_inside_string |=
            spans.iter().any(|span| span.is_inside_string(&self.buffer));
        self.writer.write(
            &raw[..upto],
            self.released,
            &spans,
            &redactor.options.replacement,
            legend,
            sink,
        );
        self.released = upto;
        self.forget_released(&plain);
    }

    fn detect(
        &mut self,
        redactor: &Arc<Redactor>,
        plain: &View,
        end: usize,
        pace: Pace,
    ) -> Findings {
        let unescaped = unescape(&plain.text);
        let (text, unescaped, depth) = (&plain.text, unescaped.as_ref(), self.depth + 1);
        let secret_in = |unpacked: &[u8]| match depth > DEEPEST_PACKING {
            true => Some(PACKED_SECRET),
            false => Self {
                depth,
                ..Self::new(Arc::clone(redactor), false)
            }
            .reasons_in(unpacked)
            .into_iter()
            .min(),
        };
        let patterns_from = plain.position(self.patterns_from);
        let searches: [Job<Findings>; 3] = [
            &|| redactor.known.find(text, unescaped, pace),
            &|| redactor.find_by_keys(text, patterns_from, pace),
            &|| redactor.find_by_shapes(text, unescaped, pace, &secret_in),
        ];
        let mut found = Findings::default();
        let lay_out = || self.lay_out(plain, end, pace, &mut found);
        let results = run_beside(lay_out, searches, text.len() >= BULK);
        results.into_iter().for_each(|result| found.add(result));
        let mut downstream = redactor.downstream.find(text, unescaped, pace);
        downstream
            .spans
            .retain(|span| !self.is_unreached(plain.source(span.range.clone())));
        found.add(downstream);
        found
    }

    fn is_unreached(&self, range: Range<usize>) -> bool {
        let next = self.unreached.partition_point(|one| one.end < range.end);
        let around = self.unreached.get(next);
        around.is_some_and(|around| around.start <= range.start)
    }

    /// Finds the unconfirmed values in the text, and notes the states that are awaited for them.
    fn find_unconfirmed(&mut self, plain: &View, pace: Pace) -> Findings {
        let known = &self.redactor.unconfirmed.known;
        if known.longest() == 0 {
            return Findings::default();
        }
        let mut found = known.find(&plain.text, unescape(&plain.text).as_ref(), pace);
        let caution = MaskReason::Caution("an output of another stack, whose state was not read");
        for span in &mut found.spans {
            if let MaskReason::Secret(group) = mem::replace(&mut span.reason, caution)
                && self.awaits_states
                && self.asked.insert(group)
            {
                self.awaited.push(group);
            }
        }
        found
    }

    /// Whether there is a newer redactor.
    fn catch_up(&mut self) -> bool {
        let newest = self.masker.as_ref().map(|masker| masker.redactor());
        newest.is_some_and(|newest| {
            !Arc::ptr_eq(&mem::replace(&mut self.redactor, newest), &self.redactor)
        })
    }

    /// Tells the inventory of the whole values that this scan has guessed, and says whether it has grown.
    fn learn_guesses(
        &mut self,
        plain: &View,
        found: &Findings,
        settled_before: usize,
        pace: Pace,
    ) -> bool {
        let Some(masker) = &self.masker else {
            return false;
        };
        let key_of = |span: &Span| match span.reason {
            MaskReason::Guess {
                key,
                is_remembered: true,
                ..
            } => Some(key),
            _ => None,
        };
        let is_whole = |span: &&Span| pace == Pace::Ended || span.range.end + 1 < plain.text.len();
        let detected = found.spans.iter().filter(is_whole);
        let detected =
            detected.filter_map(|span| Some((key_of(span)?, &plain.text[span.range.clone()])));
        let placed = self.settled[settled_before..].iter();
        let placed =
            placed.filter_map(|span| Some((key_of(span)?, &self.buffer[span.range.clone()])));
        masker.learn(detected.chain(placed).collect());
        self.catch_up()
    }

    /// How far the buffer can be released.
    fn limit(&mut self, plain: &View, end: usize, pace: Pace, found: &mut Findings) -> usize {
        let Redactor {
            known, downstream, ..
        } = &*self.redactor;
        let most_held = MOST_HELD + 8 * known.longest().max(downstream.longest());
        let mut is_cut_short = false;
        let undecided = match found.undecided {
            Some(at) if end - plain.source_start(at) > most_held => {
                let reason = MaskReason::Caution("text that may be a very long secret");
                found.spans.push(Span::new(at..plain.text.len(), reason));
                (self.long_line, self.laid_out) = (Some(Some(reason)), end);
                is_cut_short = true;
                end
            }
            Some(at) => plain.source_start(at),
            None => end,
        };
        let limit = match pace {
            _ if is_cut_short => end,
            Pace::Ended => end,
            Pace::Paused if plain.text.ends_with(PROMPT) => end,
            Pace::Paused => undecided,
            Pace::Flowing => {
                let margin = length_before_open_colour(&self.buffer[..end.saturating_sub(MARGIN)]);
                self.whole_lines_before(undecided.min(self.laid_out).min(margin))
            }
        };
        limit.max(self.released)
    }

    /// Moves `limit` back to the end of a line. stdout, stderr and tfsafe's warnings may share a
    /// terminal, where one would otherwise land inside a line of another. If no unreleased line ends
    /// before `limit`, it stays, so that a long line is not held whole.
    fn whole_lines_before(&self, limit: usize) -> usize {
        let due = &self.buffer[self.released.min(limit)..limit];
        memchr::memrchr(b'\n', due).map_or(limit, |newline| self.released + newline + 1)
    }

    /// Hands each finished line to `positions`, once.
    fn lay_out(&mut self, plain: &View, end: usize, pace: Pace, found: &mut Findings) {
        let text = &plain.text;
        let from = plain.position(self.laid_out);
        let mut start = from;
        for newline in positions_of(&text[from..], [b'\n']).map(|at| from + at) {
            self.lay_out_line(plain, start..newline);
            self.long_line = None;
            start = newline + 1;
        }
        if start > 0 {
            self.laid_out = self.laid_out.max(plain.source(0..start).end);
        }
        if pace == Pace::Ended || self.long_line.is_some() || end - self.laid_out > LONG_LINE {
            self.lay_out_line(plain, start..text.len());
            self.laid_out = end;
        } else if pace == Pace::Paused {
            let Redactor {
                values, mirrors, ..
            } = &*self.redactor;
            if let Some(at) = self.positions.undecided(&text[start..], values, mirrors) {
                found.hold_from(start + at);
            }
        }
    }

    fn lay_out_line(&mut self, plain: &View, line: Range<usize>) {
        let mut last = None;
        let mut settle = |span: Span| {
            let range = line.start + span.range.start..line.start + span.range.end;
            last = plain.text[range.end..line.end]
                .trim_ascii()
                .is_empty()
                .then_some(span.reason);
            self.settled.push(span.with_range(plain.source(range)));
        };
        match self.long_line {
            Some(Some(reason)) => settle(Span::new(0..line.len(), reason)),
            Some(None) => {}
            None => {
                let Redactor {
                    values, mirrors, ..
                } = &*self.redactor;
                self.positions
                    .read(&plain.text[line.clone()], values, mirrors, &mut settle);
            }
        }
        self.long_line = Some(last);
    }

    fn forget_released(&mut self, plain: &View) {
        let mut keep_from = self.released.saturating_sub(CONTEXT).min(self.laid_out);
        let nearby = plain.position(keep_from.saturating_sub(LONGEST_PEM_BLOCK));
        let cut = plain.position(keep_from) - nearby;
        if let Some(block) = pem_blocks(&plain.text[nearby..]).find(|block| block.body.end >= cut) {
            keep_from = keep_from.min(plain.source_start(nearby + block.start));
        }
        self.buffer.drain(..keep_from);
        let released = self.released;
        self.settled.retain(|span| span.range.end > released);
        for span in &mut self.settled {
            span.range = span.range.start.max(released) - keep_from..span.range.end - keep_from;
        }
        self.unreached.retain(|range| range.end > keep_from);
        for range in &mut self.unreached {
            *range = range.start.saturating_sub(keep_from)..range.end - keep_from;
        }
        self.released -= keep_from;
        self.laid_out -= keep_from;
        self.patterns_from -= keep_from;
        self.held = self.buffer.len() - self.released;
    }
}
