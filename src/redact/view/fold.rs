//! Drops the characters that layout and quoting add or double: white space, diff markers,
//! quotes, backslashes, and the `$` and `%` of HCL. What is left of a secret is the same whether
//! it was wrapped, indented, or quoted for YAML, SQL or a shell.

use std::ops::Range;

pub fn is_kept_by_folding(byte: u8) -> bool {
    let is = |other: u8| byte == other;
    let is_quoting = is(b'\\') | is(b'\'') | is(b'"') | is(b'$') | is(b'%');
    (byte > b' ') & !(is_quoting | is(b'+') | is(b'-') | is(b'~') | is(0x7f))
}

pub struct Folded {
    pub text: Vec<u8>,
    /// Where each run of kept bytes starts: in `text`, and in the source.
    runs: Vec<(u32, u32)>,
}

const BLOCK: usize = 64;

/// A bit for each kept byte. It is written so that the compiler can use vector instructions.
fn kept_bits(block: &[u8; BLOCK]) -> u64 {
    let flags = block.map(|byte| u8::from(is_kept_by_folding(byte)));
    flags
        .as_chunks::<8>()
        .0
        .iter()
        .rev()
        .fold(0, |bits, &eight| {
            bits << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
}

impl Folded {
    pub fn new(source: &[u8]) -> Self {
        let (mut text, mut runs) = (
            Vec::with_capacity(source.len() + BLOCK),
            Vec::with_capacity(source.len() / 8),
        );
        let (blocks, rest) = source.as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        for (index, block) in blocks.iter().chain([&last]).enumerate() {
            let mut bits = kept_bits(block);
            while bits != 0 {
                let offset = bits.trailing_zeros();
                let (start, length) = (
                    index * BLOCK + offset as usize,
                    (bits >> offset).trailing_ones() as usize,
                );
                runs.push((text.len() as u32, start as u32));
                let end = text.len() + length;
                // Copying a fixed amount and cutting it back is faster than copying exactly.
                match source[start..].first_chunk::<16>() {
                    Some(ample) if length <= 16 => text.extend_from_slice(ample),
                    _ => text.extend_from_slice(&source[start..start + length]),
                }
                text.truncate(end);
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
