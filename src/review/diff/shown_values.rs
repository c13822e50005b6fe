//! The values of a diff, masked.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::change::UNKNOWN;
use super::prediction::HOLE;
use crate::policy::JudgedLeaf;
use crate::redact::{KeyNumber, MaskReason, Masker, Span, Stream};
use crate::syntax::range_in;
use crate::value::scalar_text;

pub struct ShownValues<'a> {
    pub masker: &'a Arc<Masker>,
    /// Of the attribute or output that they are in.
    pub name: &'a str,
}

impl ShownValues<'_> {
    pub fn hidden_whole(&self, value: &Value) -> Value {
        self.replacement(scalar_text(value).unwrap_or_default(), self.name)
            .into()
    }

    /// Why a value under `key` is hidden, if `--explain` asks.
    fn reason(&self, key: &str) -> MaskReason {
        let redactor = self.masker.redactor();
        let Some(legend) = &redactor.options.legend else {
            return MaskReason::HiddenLeaf(KeyNumber::default());
        };
        let is_named = !key.is_empty() && self.masker.shows_key(key);
        let key = if is_named { key } else { self.name };
        MaskReason::HiddenLeaf(legend.key_number(key.as_bytes()))
    }

    /// What stands for the whole of a hidden `text` under `key`.
    fn replacement(&self, text: &str, key: &str) -> String {
        let redactor = self.masker.redactor();
        let replacement = &redactor.options.replacement;
        let Some(legend) = &redactor.options.legend else {
            return replacement.text().to_owned();
        };
        let reasons = Stream::new(Arc::clone(&redactor), false).reasons_in(text.as_bytes());
        let reason = reasons
            .into_iter()
            .fold(self.reason(key), |all, reason| legend.combine(all, reason));
        replacement
            .numbered(legend.number(reason))
            .text()
            .to_owned()
    }

    /// What shows is masked like any output too, in the light of what is hidden beside it.
    pub fn leaf(&self, JudgedLeaf { leaf, hidden, .. }: &JudgedLeaf, is_all_hidden: bool) -> Value {
        let text = leaf.text();
        let is_whole = hidden.first() == Some(&(0..text.len()));
        let is_alias = leaf.scalar.value.is_null() && leaf.scalar.markup.is_some();
        if text == HOLE || is_whole && text.contains(HOLE) {
            return UNKNOWN.into();
        } else if is_all_hidden || is_whole || is_alias {
            return self.replacement(text, leaf.meaning()).into();
        }
        let reason = self.reason(leaf.meaning());
        let hidden = hidden
            .iter()
            .flat_map(|range| outside_holes(text, range.clone()));
        let hidden = hidden.map(|range| Span::new(range, reason)).collect();
        let shown = Stream::mask_for_user(self.masker, &text.replace(HOLE, UNKNOWN), hidden);
        if shown == text {
            leaf.scalar.value.clone()
        } else {
            shown.into()
        }
    }
}

fn outside_holes(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split(HOLE).map(|piece| range_in(text, piece));
    let overlaps = pieces.map(move |piece| piece.start.max(range.start)..piece.end.min(range.end));
    overlaps.filter(|overlap| !overlap.is_empty())
}
