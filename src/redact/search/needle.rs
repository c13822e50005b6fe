//! One text to find, and the checks that turn a match of its folded form into a span.

use std::ops::Range;

use crate::inventory::LeafRange;
use crate::redact::span::{MaskReason, Span, Style};
use crate::redact::view::{Folded, is_kept_by_folding};
use crate::syntax::line_lead;

/// A needle with fewer kept bytes must match closely, or it would match by chance.
const LOOSE_FROM: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bounds {
    None,
    Word,
    Line,
    /// At the start of a string.
    Quoted,
}

pub struct Needle {
    pub text: Box<[u8]>,
    pub folded: Box<[u8]>,
    /// The kept bytes before which something was dropped, in order.
    gaps: Box<[u32]>,
    pub bounds: Bounds,
    /// If there are any, only these parts of a match are masked.
    pub leaves: Box<[NeedleLeaf]>,
    pub secret: usize,
}

#[derive(PartialEq)]
pub struct NeedleLeaf {
    leaf_range: LeafRange,
    /// Where it stands in the folded text.
    folded: Range<usize>,
}

impl Needle {
    pub fn new(text: &[u8], bounds: Bounds, leaf_ranges: Vec<LeafRange>, secret: usize) -> Self {
        let folded = Folded::new(text);
        let length = folded.text.len();
        let gaps = (length > 0).then(|| folded.gaps(0..length).map(|(at, _)| at as u32).collect());
        let leaf = |leaf_range: LeafRange| NeedleLeaf {
            folded: folded.kept_before(leaf_range.range.start)
                ..folded.kept_before(leaf_range.range.end),
            leaf_range,
        };
        Self {
            leaves: leaf_ranges.into_iter().map(leaf).collect(),
            text: text.into(),
            gaps: gaps.unwrap_or_default(),
            folded: folded.text.as_slice().into(),
            bounds,
            secret,
        }
    }

    /// What folding drops from the start.
    pub fn lead(&self) -> &[u8] {
        &self.text[..self
            .text
            .iter()
            .take_while(|&&b| !is_kept_by_folding(b))
            .count()]
    }

    fn trail(&self) -> &[u8] {
        let length = self
            .text
            .iter()
            .rev()
            .take_while(|&&b| !is_kept_by_folding(b))
            .count();
        &self.text[self.text.len() - length..]
    }

    /// Whether the text is spaced as the needle is, line breaks aside, where `range` of its
    /// folded form matches. `sun shine` is not `sunshine`.
    pub fn is_spaced_alike(&self, text: &[u8], folded: &Folded, range: Range<usize>) -> bool {
        let own = self
            .gaps
            .iter()
            .take_while(|&&at| (at as usize) < range.len());
        let lacks_none = self.is_loose() || own.count() == folded.gaps(range.clone()).count();
        lacks_none
            && folded
                .gaps(range)
                .all(|(at, gap)| self.allows_gap(at, &text[gap]))
    }

    /// Whether `gap` can stand before the kept byte at `at`.
    pub fn allows_gap(&self, at: usize, gap: &[u8]) -> bool {
        gap.is_empty()
            || at == self.folded.len()
            || self.is_loose() && gap.contains(&b'\n')
            || self.gaps.binary_search(&(at as u32)).is_ok()
    }

    fn is_loose(&self) -> bool {
        self.folded.len() >= LOOSE_FROM
    }

    /// Where a match starts whose first kept byte is at `first`, unless the bounds rule it out.
    pub fn start(&self, text: &[u8], first: usize) -> Option<usize> {
        let before = text[..first].iter().rev().copied();
        let start = first - matching_edge(self.lead().iter().rev().copied(), before);
        let is_bounded = match self.bounds {
            Bounds::None => true,
            Bounds::Word => self.is_word_edge(text[..start].iter().rev().copied()),
            Bounds::Quoted => text[..start].ends_with(b"\""),
            Bounds::Line => {
                let nearby = &text[start.saturating_sub(512)..start];
                let on_line = nearby.rsplit(|&b| b == b'\n').next().unwrap_or_default();
                line_lead(on_line) == on_line.len()
            }
        };
        is_bounded.then_some(start)
    }

    /// The span of a match that starts at `at` of the folded text.
    pub fn span(&self, text: &[u8], folded: &Folded, at: usize) -> Option<Range<usize>> {
        let matched = at..at + self.folded.len();
        let start = self.start(text, folded.position(at))?;
        let after = folded.position(matched.end - 1) + 1;
        let end =
            after + matching_edge(self.trail().iter().copied(), text[after..].iter().copied());
        let is_bounded = match self.bounds {
            Bounds::None | Bounds::Quoted => true,
            Bounds::Word => self.is_word_edge(text[end..].iter().copied()),
            Bounds::Line => matches!(text.get(end), None | Some(b'\n' | b'\r' | b'"')),
        };
        // `abc-` is not `abc`.
        let has_edges = self.is_loose() || end - start >= self.text.len();
        (is_bounded && has_edges && self.is_spaced_alike(text, folded, matched))
            .then_some(start..end)
    }

    /// The spans of the leaves in a match that starts at `at` of the folded text.
    pub fn leaf_spans<'a>(
        &'a self,
        text: &'a [u8],
        folded: &'a Folded,
        at: usize,
    ) -> impl Iterator<Item = Span> {
        self.leaves
            .iter()
            .filter(|leaf| !leaf.folded.is_empty())
            .map(move |leaf| {
                let own = &self.text[leaf.leaf_range.range.clone()];
                let (first, after) = (
                    folded.position(at + leaf.folded.start),
                    folded.position(at + leaf.folded.end - 1) + 1,
                );
                let lead = &own[..own.iter().take_while(|&&b| !is_kept_by_folding(b)).count()];
                let trail = &own[own
                    .iter()
                    .rposition(|&b| is_kept_by_folding(b))
                    .map_or(0, |last| last + 1)..];
                let start = first
                    - matching_edge(
                        lead.iter().rev().copied(),
                        text[..first].iter().rev().copied(),
                    );
                let end =
                    after + matching_edge(trail.iter().copied(), text[after..].iter().copied());
                let style = if leaf.leaf_range.needs_quotes {
                    Style::Unquoted
                } else {
                    Style::Text
                };
                Span {
                    style,
                    ..Span::new(start..end, MaskReason::Secret(self.secret))
                }
            })
    }

    /// Whether the bytes outward from a match end the word, or the number, there.
    fn is_word_edge(&self, mut outward: impl Iterator<Item = u8>) -> bool {
        let digits = self.folded.iter().filter(|b| b.is_ascii_digit()).count();
        let is_number = digits > 0 && !self.folded.iter().any(u8::is_ascii_alphabetic);
        match outward.next() {
            Some(b'.') if is_number => !outward.next().is_some_and(|b| b.is_ascii_digit()),
            Some(byte) if is_number && digits >= 8 => !byte.is_ascii_digit(),
            Some(byte) => !byte.is_ascii_alphanumeric(),
            None => true,
        }
    }
}

/// How many of the `outward` bytes belong to the needle's `edge`, doubled ones included.
fn matching_edge(edge: impl Iterator<Item = u8>, outward: impl Iterator<Item = u8>) -> usize {
    let (mut edge, mut outward) = (edge.peekable(), outward.peekable());
    let mut length = 0;
    while let Some(byte) = edge.next() {
        let wanted = 1 + std::iter::from_fn(|| edge.next_if_eq(&byte)).count();
        let present = std::iter::from_fn(|| outward.next_if_eq(&byte))
            .take(4 * wanted + 64)
            .count();
        length += match byte {
            // One of several apostrophes closes the quotation.
            b'\'' if present > wanted => present - 1,
            b'$' | b'%' | b'\\' => present,
            _ => present.min(wanted),
        };
        // A backslash may have been taken for part of an escape.
        if present < wanted && byte != b'\\' {
            break;
        }
    }
    length
}
