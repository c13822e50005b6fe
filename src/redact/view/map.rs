//! A rewritten copy of some text, with a map back to it.

use std::ops::Range;

use crate::byte_search::{append_start, positions_of};

/// The error box's `│`.
const GUTTER: &[u8] = "│".as_bytes();
const ESCAPE: u8 = 0x1b;
const LONGEST_COLOUR_CODE: usize = 48;

/// A stretch of the source that was dropped or replaced. All else is copied byte for byte.
struct Edit {
    view: Range<u32>,
    source: Range<u32>,
}

#[derive(Default)]
pub struct View {
    pub text: Vec<u8>,
    edits: Vec<Edit>,
}

impl View {
    /// `raw` without what a reader doesn't see as text: colour codes, gutters, and the zero
    /// bytes of UTF-16.
    pub fn plain(raw: &[u8]) -> Self {
        let (mut view, mut copied) = (Self::with_capacity(raw.len()), 0);
        for_each_invisible(raw, |range| view.skip(raw, &mut copied, range));
        view.text.extend_from_slice(&raw[copied..]);
        view
    }

    pub fn without(source: &[u8], dropped: Vec<Range<usize>>) -> Self {
        let (mut view, mut copied) = (Self::with_capacity(source.len()), 0);
        for range in dropped {
            view.skip(source, &mut copied, range);
        }
        view.text.extend_from_slice(&source[copied..]);
        view
    }

    /// Copies `source` up to `dropped`, and goes on behind that.
    #[inline(always)]
    fn skip(&mut self, source: &[u8], copied: &mut usize, dropped: Range<usize>) {
        append_start::<64>(&mut self.text, &source[*copied..], dropped.start - *copied);
        *copied = dropped.end;
        self.push(&[], dropped);
    }

    pub fn with_capacity(length: usize) -> Self {
        Self {
            text: Vec::with_capacity(length),
            edits: Vec::with_capacity(length / 16),
        }
    }

    /// Appends `bytes`, which stand for `source`.
    #[inline]
    pub fn push(&mut self, bytes: &[u8], source: Range<usize>) {
        let start = self.text.len() as u32;
        self.text.extend_from_slice(bytes);
        let view = start..self.text.len() as u32;
        self.edits.push(Edit {
            view,
            source: source.start as u32..source.end as u32,
        });
    }

    /// Replaces the last `length` bytes, whose source ends at `source_end`.
    pub fn replace_tail(&mut self, length: usize, bytes: &[u8], source_end: usize) {
        let start = self.text.len() - length;
        let mut source_start = None;
        while let Some(edit) = self.edits.pop_if(|edit| edit.view.start as usize >= start) {
            source_start = Some(edit.source.start as usize - (edit.view.start as usize - start));
        }
        self.text.truncate(start);
        let source_start = source_start.unwrap_or(source_end - length);
        self.push(bytes, source_start..source_end);
    }

    pub fn is_edited(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Where the byte at `at` starts in the source.
    pub fn source_start(&self, at: usize) -> usize {
        let before = self
            .edits
            .partition_point(|edit| edit.view.start as usize <= at);
        match before.checked_sub(1).map(|index| &self.edits[index]) {
            Some(edit) if at < edit.view.end as usize => edit.source.start as usize,
            Some(edit) => edit.source.end as usize + (at - edit.view.end as usize),
            None => at,
        }
    }

    /// Where the byte before `at` ends in the source.
    fn source_end(&self, at: usize) -> usize {
        let before = self
            .edits
            .partition_point(|edit| (edit.view.start as usize) < at);
        before.checked_sub(1).map_or(at, |index| {
            let edit = &self.edits[index];
            edit.source.end as usize + at.saturating_sub(edit.view.end as usize)
        })
    }

    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        self.source_start(range.start)..self.source_end(range.end)
    }

    /// The first byte that comes from `source_at` or later.
    pub fn position(&self, source_at: usize) -> usize {
        let before = self
            .edits
            .partition_point(|edit| (edit.source.start as usize) < source_at);
        before.checked_sub(1).map_or(source_at, |index| {
            let edit = &self.edits[index];
            edit.view.end as usize + source_at.saturating_sub(edit.source.end as usize)
        })
    }
}

fn for_each_invisible(raw: &[u8], mut take: impl FnMut(Range<usize>)) {
    let mut end = 0;
    for start in positions_of(raw, [ESCAPE, 0, GUTTER[0]]) {
        if start >= end {
            end = start + invisible_start(&raw[start..]);
            if end > start {
                take(start..end);
            }
        }
    }
}

/// How many of the first bytes the plain view drops.
#[inline(always)]
pub fn invisible_start(raw: &[u8]) -> usize {
    let mut end = 0;
    while let Some(length) = invisible_length(&raw[end..]) {
        end += length;
    }
    end
}

/// All that the plain view drops.
pub fn invisible_bytes(raw: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for_each_invisible(raw, |range| bytes.extend_from_slice(&raw[range]));
    bytes
}

fn is_colour_parameter(byte: &u8) -> bool {
    (b'0'..=b'?').contains(byte)
}

#[inline(always)]
pub fn invisible_length(raw: &[u8]) -> Option<usize> {
    match raw {
        [ESCAPE, b'[', b'0'..=b'9', b'm', ..] => Some(4),
        [ESCAPE, b'[', b'0'..=b'9', b'0'..=b'9', b'm', ..] => Some(5),
        [ESCAPE, b'[', rest @ ..] => {
            let parameters = rest
                .iter()
                .take(LONGEST_COLOUR_CODE)
                .position(|b| !is_colour_parameter(b))?;
            rest[parameters]
                .is_ascii_alphabetic()
                .then_some(parameters + 3)
        }
        [0, ..] => Some(1),
        _ => raw.starts_with(GUTTER).then_some(GUTTER.len()),
    }
}

/// The length of `raw` without a colour code or gutter that has only begun.
pub fn length_before_open_colour(raw: &[u8]) -> usize {
    let from = raw.len().saturating_sub(LONGEST_COLOUR_CODE);
    let last = memchr::memrchr2(ESCAPE, GUTTER[0], &raw[from..]).map(|at| from + at);
    let has_only_begun = |at: &usize| match &raw[*at..] {
        [ESCAPE] => true,
        [ESCAPE, b'[', rest @ ..] => rest.iter().all(is_colour_parameter),
        tail => tail.len() < GUTTER.len() && GUTTER.starts_with(tail),
    };
    last.filter(has_only_begun).unwrap_or(raw.len())
}

/// `raw` as a reader sees it: without colour codes and gutters.
pub fn plain_text(raw: &[u8]) -> Vec<u8> {
    View::plain(raw).text
}
