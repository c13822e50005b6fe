//! Finds whole secrets in folded text.
//!
//! 1. The Aho-Corasick automaton holds only the first few bytes of each needle, its anchor, so
//!    it stays small however long the secrets are.
//! 2. The needles are sorted, so those behind one anchor lie together. A binary search finds the
//!    last one that does not sort after the text; the needles that the text starts with are
//!    among that one and its prefixes.
//! 3. The needle just after it is the one that the text may be the start of.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input};
use anyhow::Result;
use rustc_hash::FxHashSet;

use super::needle::{Bounds, Needle};
use super::prefilter::{ANCHOR, Prefilter};
use super::repetitive;
use crate::redact::span::{Findings, MaskReason, Pace, Span};
use crate::redact::view::Folded;

/// Beyond this many anchors, a DFA takes longer to build than it saves.
const MOST_FOR_DFA: usize = 500;
/// How many needles with the same start are asked whether they may go on.
const CONTINUATIONS_TRIED: usize = 16;

pub struct Automaton {
    anchors: AhoCorasick,
    prefilter: Option<Prefilter>,
    /// The needles behind each anchor.
    groups: Vec<Range<usize>>,
    needles: Vec<Needle>,
    /// How much of each needle is compared at each anchor. See `repetitive`.
    key_lengths: Vec<usize>,
    /// The longest other needle whose key each needle's key starts with.
    parents: Vec<Option<u32>>,
    leads: FxHashSet<Vec<u8>>,
}

impl Automaton {
    pub fn new(mut needles: Vec<Needle>) -> Result<Self> {
        needles.retain(|needle| !needle.folded.is_empty());
        needles.sort_by(|a, b| {
            let keys = || repetitive::key(&a.folded).cmp(repetitive::key(&b.folded));
            keys().then_with(|| (&a.text, a.bounds).cmp(&(&b.text, b.bounds)))
        });
        needles.dedup_by(|a, b| a.text == b.text && a.bounds == b.bounds && a.leaves == b.leaves);
        let keys: Vec<&[u8]> = needles.iter().map(|n| repetitive::key(&n.folded)).collect();
        let anchor = |index: usize| &keys[index][..ANCHOR.min(keys[index].len())];

        let (mut groups, mut parents) = (Vec::<Range<usize>>::new(), Vec::new());
        let mut prefixes: Vec<usize> = Vec::new();
        for (index, key) in keys.iter().enumerate() {
            match groups.last_mut() {
                Some(group) if anchor(group.start) == anchor(index) => group.end += 1,
                _ => {
                    groups.push(index..index + 1);
                    prefixes.clear();
                }
            }
            while prefixes
                .pop_if(|last| !key.starts_with(keys[*last]))
                .is_some()
            {}
            parents.push(prefixes.last().map(|&parent| parent as u32));
            prefixes.push(index);
        }
        let kind = match groups.len() {
            ..=MOST_FOR_DFA => AhoCorasickKind::DFA,
            _ => AhoCorasickKind::ContiguousNFA,
        };
        let patterns = groups.iter().map(|group| anchor(group.start));
        let prefilter = Prefilter::new(patterns.clone());
        let anchors = AhoCorasick::builder()
            .kind(Some(kind))
            .dense_depth(2)
            .build(patterns)?;
        let leads = needles.iter().flat_map(|needle| {
            let lead = needle.lead();
            (1..=lead.len().min(8)).map(|length| lead[..length].to_vec())
        });
        let (leads, key_lengths) = (leads.collect(), keys.iter().map(|key| key.len()).collect());
        Ok(Self {
            anchors,
            prefilter,
            groups,
            needles,
            key_lengths,
            parents,
            leads,
        })
    }

    pub fn needles(&self) -> &[Needle] {
        &self.needles
    }

    fn key(&self, index: usize) -> &[u8] {
        &self.needles[index].folded[..self.key_lengths[index]]
    }

    /// The first needle in `among` whose key sorts after `text`.
    fn first_after(&self, text: &[u8], among: Range<usize>) -> usize {
        let Range { mut start, mut end } = among;
        while start < end {
            let middle = start.midpoint(end);
            if self.key(middle) <= text {
                start = middle + 1
            } else {
                end = middle
            }
        }
        start
    }

    pub fn find(
        &self,
        text: &[u8],
        folded: &Folded,
        pace: Pace,
        depth: usize,
        found: &mut Findings,
    ) {
        if self.needles.is_empty() {
            return;
        }
        let mut search = Search {
            text,
            folded,
            pace,
            is_encoded: depth > 0,
            found,
        };
        let mut repetitive_needles = FxHashSet::default();
        let whole = || std::iter::once(0..folded.text.len()).collect();
        let stretches = self
            .prefilter
            .as_ref()
            .map_or_else(whole, |prefilter| prefilter.stretches(&folded.text));
        let inputs = stretches
            .into_iter()
            .map(|stretch| Input::new(&folded.text).range(stretch));
        for hit in inputs.flat_map(|input| self.anchors.find_overlapping_iter(input)) {
            let (at, group) = (hit.start(), self.groups[hit.pattern()].clone());
            let rest = &folded.text[at..];
            let after = self.first_after(rest, group.clone());
            self.hold_if_begun(&mut search, at, after..group.end);
            let last = (after > group.start).then(|| after - 1);
            let candidates =
                std::iter::successors(last, |&index| self.parents[index].map(|p| p as usize));
            for index in candidates.filter(|&index| rest.starts_with(self.key(index))) {
                if self.key_lengths[index] < self.needles[index].folded.len() {
                    repetitive_needles.insert(index);
                } else {
                    search.matched(&self.needles[index], at);
                }
            }
        }
        for needle in repetitive_needles
            .into_iter()
            .map(|index| &self.needles[index])
        {
            let (starts, begun) = repetitive::find(&needle.folded, &folded.text);
            starts.into_iter().for_each(|at| search.matched(needle, at));
            search.begun(needle, folded.text.len() - begun);
        }
        if pace == Pace::Paused {
            for at in folded.text.len().saturating_sub(ANCHOR - 1)..folded.text.len() {
                let after = self.first_after(&folded.text[at..], 0..self.needles.len());
                self.hold_if_begun(&mut search, at, after..self.needles.len());
            }
            let mut tails = text.len().saturating_sub(8)..text.len();
            if let Some(at) = tails.find(|&at| self.leads.contains(&text[at..])) {
                found.hold_from(at);
            }
        }
    }

    /// Holds the text from `at` if it is the start of one of the first `needles`.
    fn hold_if_begun(&self, search: &mut Search, at: usize, needles: Range<usize>) {
        let rest = &search.folded.text[at..];
        for index in needles.take(CONTINUATIONS_TRIED) {
            if !self.key(index).starts_with(rest) || search.begun(&self.needles[index], at) {
                return;
            }
        }
    }
}

struct Search<'a> {
    text: &'a [u8],
    folded: &'a Folded,
    pace: Pace,
    is_encoded: bool,
    found: &'a mut Findings,
}

impl Search<'_> {
    fn matched(&mut self, needle: &Needle, at: usize) {
        let is_last = at + needle.folded.len() == self.folded.text.len();
        let Some(range) = needle.span(self.text, self.folded, at) else {
            if is_last && needle.text.len() > self.text.len() - self.folded.position(at) {
                self.begun(needle, at);
            }
            return;
        };
        // The next byte decides whether a word ends here, and may be part of the secret.
        let after = &self.text[range.end..];
        let is_open = after.is_empty() || needle.bounds == Bounds::Word && after == b".";
        if is_open && self.pace != Pace::Ended {
            self.found.hold_from(range.start);
        }
        // In base64, a leaf shares its characters with its neighbours.
        if needle.leaves.is_empty() || self.is_encoded {
            self.found
                .spans
                .push(Span::new(range, MaskReason::Secret(needle.secret)));
        } else {
            self.found
                .spans
                .extend(needle.leaf_spans(self.text, self.folded, at));
        }
    }

    /// The folded text from `at` to the end is the start of `needle`. Holds it if it can go on.
    fn begun(&mut self, needle: &Needle, at: usize) -> bool {
        let begun = at..self.folded.text.len();
        if begun.is_empty() {
            return false;
        }
        let (first, last) = (
            self.folded.position(at),
            self.folded.position(begun.end - 1),
        );
        if self.pace == Pace::Ended || self.found.undecided.is_some_and(|held| held <= first) {
            return true;
        }
        let Some(start) = needle.start(self.text, first) else {
            return false;
        };
        let gap = &self.text[last + 1..];
        // Nearly every line ends in some secret's first letter. Holding those would leave the
        // last line of a quiet spell unfinished on the screen.
        let starts_word = !self.text[..start]
            .last()
            .is_some_and(u8::is_ascii_alphanumeric);
        let telling_length = if starts_word && !self.is_encoded {
            2
        } else {
            4
        };
        let is_begun = (!gap.contains(&b'\n') || begun.len() >= telling_length)
            && needle.allows_gap(begun.len(), gap)
            && needle.is_spaced_alike(self.text, self.folded, begun);
        if is_begun {
            self.found.hold_from(start);
        }
        is_begun
    }
}
