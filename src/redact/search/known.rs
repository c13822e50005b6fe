//! Finds the collected secrets, in every view of the text.

use std::sync::Arc;

use anyhow::Result;

use super::layer::Layer;
use crate::inventory::Target;
use crate::redact::span::{Findings, MaskReason, Pace, Span};
use crate::redact::view::{
    Folded, View, length_before_open_escape, reveal_encoded, reveal_encoded_end, unescape,
};
use crate::syntax::line_prefixes;

/// Each layer of base64 adds a third, so nothing real is wrapped more often. What is, is masked.
const DEEPEST_ENCODING: usize = 16;
/// How much of an unfinished encoded stretch is held, besides room for the longest secret.
const LONGEST_HELD_STRETCH: usize = 32 * 1024;

/// So few targets are rebuilt faster than another layer is searched.
const SMALL_LAYER: usize = 256;

/// Each layer is at most half the size of the one before, so a new secret rebuilds little and a
/// search visits few.
#[derive(Clone, Default)]
pub struct KnownSecrets {
    layers: Vec<Arc<Layer>>,
}

impl KnownSecrets {
    /// Takes in the `targets` past those that it has.
    pub fn extend(&mut self, targets: &[Target]) -> Result<()> {
        let mut start = self.layers.last().map_or(0, |layer| layer.targets.end);
        if start == targets.len() {
            return Ok(());
        }
        while let Some(last) = self
            .layers
            .pop_if(|last| last.targets.len() < SMALL_LAYER.max(2 * (targets.len() - start)))
        {
            start = last.targets.start;
        }
        self.layers
            .push(Arc::new(Layer::new(targets, start..targets.len())?));
        Ok(())
    }

    pub fn longest(&self) -> usize {
        self.layers
            .iter()
            .map(|layer| layer.longest)
            .max()
            .unwrap_or(0)
    }

    fn find_whole(&self, text: &[u8], pace: Pace, depth: usize, found: &mut Findings) {
        let folded = Folded::new(text);
        for layer in &self.layers {
            layer.automaton.find(text, &folded, pace, depth, found);
        }
    }

    /// Searches `plain`, of which `unescaped` is the view without escapes, if it has any.
    pub fn find(&self, plain: &[u8], unescaped: Option<&View>, pace: Pace) -> Findings {
        if self.longest() == 0 {
            return Findings::default();
        }
        let mut found = self.find_in_both(plain, unescaped, pace, 0);
        // A prefix cuts a secret in two, but its address may hold another.
        let mut prefixes = line_prefixes(plain);
        if let Some(last) = prefixes.last().cloned() {
            let unfinished = memchr::memrchr(b'\n', plain).map_or(0, |newline| newline + 1);
            if unfinished > last.start && plain[last].starts_with(&plain[unfinished..]) {
                prefixes.push(unfinished..plain.len());
            }
            let joined = View::without(plain, prefixes);
            found.add_from(&joined, self.find_revealed(&joined.text, pace, 0));
        }
        found
    }

    fn find_revealed(&self, text: &[u8], pace: Pace, depth: usize) -> Findings {
        self.find_in_both(text, unescape(text).as_ref(), pace, depth)
    }

    /// What looks like an escape may be a `\` or `%` that just stands before a secret, so the
    /// text is searched as it stands too.
    fn find_in_both(
        &self,
        text: &[u8],
        unescaped: Option<&View>,
        pace: Pace,
        depth: usize,
    ) -> Findings {
        let Some(unescaped) = unescaped else {
            return self.find_unescaped(text, pace, depth);
        };
        let mut found = Findings::default();
        self.find_whole(text, pace, depth, &mut found);
        found.add_from(unescaped, self.find_unescaped(&unescaped.text, pace, depth));
        found
    }

    fn find_unescaped(&self, text: &[u8], pace: Pace, depth: usize) -> Findings {
        let mut found = Findings::default();
        self.find_whole(text, pace, depth, &mut found);
        for layer in &self.layers {
            layer.pieces.find(text, pace, &mut found);
        }
        let complete = length_before_open_escape(text);
        if pace == Pace::Paused && complete < text.len() {
            self.find_whole(&text[..complete], pace, depth, &mut found);
            // A lone `%` or `&` is more likely the end of a progress figure or a prompt.
            if text[complete] == b'\\' || complete + 1 < text.len() {
                found.hold_from(complete);
            }
        }
        if depth <= DEEPEST_ENCODING {
            self.find_encoded(text, pace, depth + 1, &mut found);
        } else {
            let reason = MaskReason::Caution("text that is encoded too deeply to be searched");
            found.spans.push(Span::new(0..text.len(), reason));
        }
        found
    }

    fn find_encoded(&self, text: &[u8], pace: Pace, depth: usize, found: &mut Findings) {
        let (revealed, unfinished) = reveal_encoded(
            text,
            &self
                .layers
                .iter()
                .map(|layer| &layer.clues)
                .collect::<Vec<_>>(),
        );
        if !revealed.text.is_empty() {
            found.add_from(
                &revealed,
                self.find_revealed(&revealed.text, Pace::Ended, depth),
            );
        }
        let earliest_held = text
            .len()
            .saturating_sub(LONGEST_HELD_STRETCH + 6 * self.longest());
        match (pace, unfinished.map(|start| start.max(earliest_held))) {
            (Pace::Flowing, Some(start)) => found.hold_from(start),
            (Pace::Paused, unfinished) if depth <= 3 => {
                for end in reveal_encoded_end(text, unfinished) {
                    let undecided = self.find_revealed(&end.text, pace, depth).undecided;
                    found.add_from(
                        &end,
                        Findings {
                            spans: Vec::new(),
                            undecided,
                        },
                    );
                }
            }
            _ => {}
        }
    }
}
