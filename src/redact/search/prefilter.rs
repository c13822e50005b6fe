//! Says where in a text the automaton's anchors may be, several times faster than it finds them.
//!
//! It knows each run of four bytes in each anchor, and looks at every third position of the text.

use std::ops::Range;

use memchr::memmem;

const RUN: usize = 4;
const STRIDE: usize = 3;
/// The length that an anchor needs for one of its runs to be looked at.
pub const ANCHOR: usize = RUN + STRIDE - 1;

/// With more short anchors than this, searching for each is no faster than the automaton.
const MOST_SHORT: usize = 16;

pub struct Prefilter {
    words: Vec<u64>,
    /// The anchors that are too short to be filtered for.
    short: Vec<memmem::Finder<'static>>,
}

impl Prefilter {
    /// `None` if too many anchors are short.
    pub fn new<'a>(anchors: impl ExactSizeIterator<Item = &'a [u8]>) -> Option<Self> {
        let mut prefilter = Self {
            words: vec![0; (2 * anchors.len()).next_power_of_two().max(1024)],
            short: Vec::new(),
        };
        for anchor in anchors {
            if anchor.len() < ANCHOR {
                prefilter
                    .short
                    .push(memmem::Finder::new(anchor).into_owned());
                continue;
            }
            for run in anchor.windows(RUN) {
                let (word, bits) = prefilter.slot(run);
                prefilter.words[word] |= bits;
            }
        }
        (prefilter.short.len() <= MOST_SHORT).then_some(prefilter)
    }

    fn slot(&self, run: &[u8]) -> (usize, u64) {
        let run = u32::from_le_bytes([run[0], run[1], run[2], run[3]]);
        let hash = u64::from(run).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (
            (hash >> 32) as usize & (self.words.len() - 1),
            1 << (hash >> 58) | 1 << (hash >> 52 & 63),
        )
    }

    /// Disjoint stretches, in order, that hold every anchor in `text` whole.
    pub fn stretches(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut stretches: Vec<Range<usize>> = Vec::new();
        let mut at = 0;
        while let Some(run) = text.get(at..at + RUN) {
            let (word, bits) = self.slot(run);
            if self.words[word] & bits == bits {
                let around = at.saturating_sub(STRIDE - 1)..text.len().min(at + ANCHOR);
                stretches.push(around);
            }
            at += STRIDE;
        }
        for finder in &self.short {
            // A match may overlap the next, which the finder passes over.
            let around = |at: usize| at..text.len().min(at + 2 * finder.needle().len() - 1);
            stretches.extend(finder.find_iter(text).map(around));
        }
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            last.end = if overlaps {
                last.end.max(next.end)
            } else {
                last.end
            };
            overlaps
        });
        stretches
    }
}
