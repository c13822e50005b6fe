//! The matchers for one stretch of the inventory's targets.

use std::ops::Range;

use anyhow::Result;

use super::automaton::Automaton;
use super::needle::{Bounds, Needle};
use super::pieces::{Pieces, PiecesBuilder};
use crate::inventory::{LeafRange, Matching, Target};
use crate::redact::view::{Clues, View, unescape};

pub struct Layer {
    pub targets: Range<usize>,
    pub automaton: Automaton,
    pub pieces: Pieces,
    pub clues: Clues,
    pub longest: usize,
}

impl Layer {
    pub fn new(all: &[Target], targets: Range<usize>) -> Result<Self> {
        let (mut needles, mut pieces) = (Vec::new(), PiecesBuilder::default());
        for target in &all[targets.clone()] {
            let plain = View::plain(target.text.expose().as_bytes());
            let unescaped = unescape(&plain.text);
            let (bounds, leaf_ranges) = match &target.matching {
                Matching::Anywhere => (Bounds::None, &[][..]),
                Matching::Leaves(leaf_ranges) => (Bounds::None, &leaf_ranges[..]),
                Matching::Quoted => (Bounds::Quoted, &[][..]),
                Matching::Word => (Bounds::Word, &[][..]),
                Matching::Line => (Bounds::Line, &[][..]),
                Matching::Pieces | Matching::KeyPieces => {
                    let is_key = target.matching == Matching::KeyPieces;
                    pieces.add(
                        &unescaped.as_ref().unwrap_or(&plain).text,
                        target.secret,
                        is_key,
                    );
                    continue;
                }
                Matching::At { .. } | Matching::Downstream { .. } | Matching::Withdrawn => continue,
            };
            let moved = |leaf_ranges: &[LeafRange], view: &View| -> Vec<LeafRange> {
                let moved = |LeafRange {
                                 range,
                                 needs_quotes,
                             }: &LeafRange| LeafRange {
                    range: view.position(range.start)..view.position(range.end),
                    needs_quotes: *needs_quotes,
                };
                leaf_ranges.iter().map(moved).collect()
            };
            let leaf_ranges = moved(leaf_ranges, &plain);
            if let Some(unescaped) = &unescaped {
                needles.push(Needle::new(
                    &unescaped.text,
                    bounds,
                    moved(&leaf_ranges, unescaped),
                    target.secret,
                ));
            }
            needles.push(Needle::new(&plain.text, bounds, leaf_ranges, target.secret));
        }
        let automaton = Automaton::new(needles)?;
        let texts = || automaton.needles().iter().map(|needle| &*needle.text);
        Ok(Self {
            targets,
            clues: Clues::new(texts())?,
            longest: texts().map(<[u8]>::len).max().unwrap_or(0),
            pieces: pieces.build(),
            automaton,
        })
    }
}
