//! The values of a diff, masked.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::change::UNKNOWN;
use super::prediction::HOLE;
use crate::inventory::Rule;
use crate::policy::JudgedLeaf;
use crate::redact::{KeyNumber, MaskReason, Masker, Span, Stream};
use crate::syntax::{Step, range_in};
use crate::value::scalar_text;

pub struct ShownValues<'a> {
    pub masker: &'a Arc<Masker>,
    /// The full address of the value that they are in.
    pub holder: String,
}

impl ShownValues<'_> {
    pub fn hidden_whole(&self, value: &Value) -> Value {
        let text = scalar_text(value).unwrap_or_default();
        self.replacement(text, &[]).into()
    }

    /// Why the leaf at `path` is hidden, if `--explain` asks.
    fn reason(&self, path: &[Step]) -> MaskReason {
        let masker = self.masker;
        let Some(legend) = &masker.redactor().options.legend else {
            return MaskReason::HiddenLeaf(KeyNumber::default());
        };
        let address = masker.inspect(|inventory| {
            masker
                .policy
                .shown_address(&self.holder, path, &inventory.known)
        });
        MaskReason::HiddenLeaf(legend.key_number(address.unwrap_or_default().as_bytes()))
    }

    /// What stands for the whole of a hidden `text` at `path`.
    fn replacement(&self, text: &str, path: &[Step]) -> String {
        let redactor = self.masker.redactor();
        let replacement = &redactor.options.replacement;
        let Some(legend) = &redactor.options.legend else {
            return replacement.text().to_owned();
        };
        let mut reasons = Stream::new(Arc::clone(&redactor), false).reasons_in(text.as_bytes());
        // The option that shows a known secret shows it in a leaf too.
        let is_known = self
            .masker
            .inspect(|inventory| inventory.known.is_masked(text));
        if !is_known {
            reasons.push(self.reason(path));
        }
        let reason = reasons
            .into_iter()
            .reduce(|all, one| legend.combine(all, one));
        let number = legend.number(reason.unwrap_or_else(|| self.reason(path)));
        replacement.numbered(number).text().to_owned()
    }

    /// What shows is masked like any output too, in the light of what is hidden beside it.
    pub fn leaf(&self, JudgedLeaf { leaf, hidden, .. }: &JudgedLeaf, is_all_hidden: bool) -> Value {
        let text = leaf.text();
        let is_whole = hidden.first() == Some(&(0..text.len()));
        let is_alias = leaf.scalar.value.is_null() && leaf.scalar.markup.is_some();
        if text == HOLE || is_whole && text.contains(HOLE) {
            return UNKNOWN.into();
        } else if is_all_hidden || is_whole || is_alias {
            return self.replacement(text, &leaf.path).into();
        }
        let reason = self.reason(&leaf.path);
        let hidden = hidden
            .iter()
            .flat_map(|range| outside_holes(text, range.clone()));
        let hidden = hidden.map(|range| Span::new(range, reason)).collect();
        let with_unknowns = text.replace(HOLE, UNKNOWN);
        let unreached = self.stored_settings_in(&with_unknowns);
        let shown = Stream::mask_for_user(self.masker, &with_unknowns, hidden, unreached);
        if shown == text {
            leaf.scalar.value.clone()
        } else {
            shown.into()
        }
    }

    /// These are not searched for in a leaf, since they may show there if they are committed.
    fn stored_settings_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut settings = self.masker.find_downstream(text.as_bytes(), Rule::Setting);
        self.masker.inspect(|inventory| {
            let is_stored = |setting| inventory.known.is_stored_setting(setting);
            settings.retain(|range| text.get(range.clone()).is_some_and(is_stored));
        });
        settings
    }
}

fn outside_holes(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split(HOLE).map(|piece| range_in(text, piece));
    let overlaps = pieces.map(move |piece| piece.start.max(range.start)..piece.end.min(range.end));
    overlaps.filter(|overlap| !overlap.is_empty())
}
