//! Drops the characters that layout and quoting add or double: white space, diff markers,
//! quotes, backslashes, and the `$` and `%` of HCL. What is left of a secret is the same whether
//! it was wrapped, indented, or quoted for YAML, SQL or a shell.

use std::ops::Range;

use wide::{CmpGt, CmpLt, i8x16};

use crate::byte_search::{BLOCK, append_start, is_any_of, matching_bits};

/// Besides white space and control characters.
const DROPPED: [u8; 9] = *b"\\'\"$%+-~\x7f";

pub fn is_kept_by_folding(byte: u8) -> bool {
    byte > b' ' && !DROPPED.contains(&byte)
}

/// The same for sixteen bytes, of which those past ASCII count as negative.
fn are_kept(lanes: i8x16) -> i8x16 {
    let is_above_space = lanes.cmp_gt(i8x16::splat(b' '.cast_signed())) | lanes.cmp_lt(i8x16::ZERO);
    is_above_space & !is_any_of(lanes, DROPPED)
}

pub struct Folded {
    pub text: Vec<u8>,
    /// Where each run of kept bytes starts: in `text`, and in the source.
    runs: Vec<(u32, u32)>,
}

impl Folded {
    pub fn new(source: &[u8]) -> Self {
        let (mut text, mut runs) = (
            Vec::with_capacity(source.len() + BLOCK),
            Vec::with_capacity(source.len() / 8),
        );
        for block in (0..source.len()).step_by(BLOCK) {
            let mut bits = matching_bits(&source[block..], are_kept);
            while bits != 0 {
                let offset = bits.trailing_zeros();
                let (start, length) = (block + offset as usize, (bits >> offset).trailing_ones());
                runs.push((text.len() as u32, start as u32));
                append_start::<16>(&mut text, &source[start..], length as usize);
                bits &= bits.wrapping_add(1 << offset);
            }
        }
        Self { text, runs }
    }

    /// Where the byte at `at` stood in the source.
    pub fn position(&self, at: usize) -> usize {
        let (folded, source) = self.runs[self.run_of(at)];
        source as usize + at - folded as usize
    }

    /// How many bytes are kept of the source before `at`.
    pub fn kept_before(&self, at: usize) -> usize {
        let next = self
            .runs
            .partition_point(|&(_, source)| source as usize <= at);
        let end = self
            .runs
            .get(next)
            .map_or(self.text.len(), |&(folded, _)| folded as usize);
        next.checked_sub(1).map_or(0, |run| {
            end.min(self.runs[run].0 as usize + at - self.runs[run].1 as usize)
        })
    }

    fn run_of(&self, at: usize) -> usize {
        self.runs
            .partition_point(|&(folded, _)| folded as usize <= at)
            - 1
    }

    /// What was dropped inside `range`: before which of its bytes, and where in the source.
    pub fn gaps(&self, range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let pairs = self.runs[self.run_of(range.start)..].windows(2);
        let inside = pairs.take_while(move |pair| (pair[1].0 as usize) < range.end);
        let gaps = inside.map(move |pair| {
            let after_run = pair[0].1 + (pair[1].0 - pair[0].0);
            (
                pair[1].0 as usize - range.start,
                after_run as usize..pair[1].1 as usize,
            )
        });
        gaps.filter(|(_, gap)| !gap.is_empty())
    }
}
