//! The matchers for one stretch of the store's targets.

use std::ops::Range;

use anyhow::Result;

use super::automaton::Automaton;
use super::needle::{Bounds, Needle};
use super::pieces::{Pieces, PiecesBuilder};
use crate::redact::view::clues::Clues;
use crate::redact::view::escapes;
use crate::redact::view::map::View;
use crate::store::secret::{Reach, Stretch, Target};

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
            let unescaped = escapes::unescape(&plain.text);
            let (bounds, stretches) = match &target.reach {
                Reach::Anywhere => (Bounds::None, &[][..]),
                Reach::Leaves(stretches) => (Bounds::None, &stretches[..]),
                Reach::QuotedLeaves(stretches) => (Bounds::Quoted, &stretches[..]),
                Reach::Word => (Bounds::Word, &[][..]),
                Reach::Line => (Bounds::Line, &[][..]),
                Reach::Pieces | Reach::KeyPieces => {
                    let is_key = target.reach == Reach::KeyPieces;
                    pieces.add(
                        &unescaped.as_ref().unwrap_or(&plain).text,
                        target.secret,
                        is_key,
                    );
                    continue;
                }
                Reach::Named(_) | Reach::Copy(_) | Reach::Withdrawn => continue,
            };
            let moved = |stretches: &[Stretch], view: &View| -> Vec<Stretch> {
                let moved = |Stretch {
                                 range,
                                 needs_quotes,
                             }: &Stretch| Stretch {
                    range: view.position(range.start)..view.position(range.end),
                    needs_quotes: *needs_quotes,
                };
                stretches.iter().map(moved).collect()
            };
            let stretches = moved(stretches, &plain);
            if let Some(unescaped) = &unescaped {
                needles.push(Needle::new(
                    &unescaped.text,
                    bounds,
                    moved(&stretches, unescaped),
                    target.secret,
                ));
            }
            needles.push(Needle::new(&plain.text, bounds, stretches, target.secret));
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
