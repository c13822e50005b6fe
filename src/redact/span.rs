//! What detectors report: stretches of the text that they were given.

use std::ops::Range;

use super::view::View;

/// Why a stretch is masked. Where several agree, the first kind here is the one reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MaskReason {
    /// The index of a collected secret.
    Secret(usize),
    Mirror(KeyNumber),
    /// A leaf that `diff` does not show. Its key is its full address.
    HiddenLeaf(KeyNumber),
    Pattern,
    Guess {
        what: &'static str,
        key: KeyNumber,
        /// It is then known for the rest of the run.
        is_remembered: bool,
    },
    /// Text that is masked for want of knowing better.
    Caution(&'static str),
    /// With `--explain`: the number of a group of these.
    Several(usize),
}

/// A key that a detector has read, as the legend has numbered it. Without `--explain`, there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyNumber(pub Option<u32>);

impl MaskReason {
    pub const PRIVATE_KEY: Self = Self::shape("a private key", false);
    pub const KEY_FILE: Self = Self::shape("a key file", false);
    pub const SUSPECTED_WORD: Self =
        Self::Caution("a word that may be a secret that tfsafe can't read");

    /// Whether `--allow` or `--allow-value` can show what it masks. Those of a `Secret` are in the inventory.
    pub fn can_be_allowed(self) -> bool {
        match self {
            Self::PRIVATE_KEY | Self::KEY_FILE | Self::Pattern => false,
            Self::Caution(_) => self == Self::SUSPECTED_WORD,
            _ => true,
        }
    }

    /// A guess from a value's shape, which needs no key.
    pub const fn shape(what: &'static str, is_remembered: bool) -> Self {
        let key = KeyNumber(None);
        Self::Guess {
            what,
            key,
            is_remembered,
        }
    }

    /// For people. The inventory has the origin of a secret.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Secret(_) | Self::Several(_) => "a secret",
            Self::Mirror(_) => "a provider's copy of a sensitive attribute",
            Self::HiddenLeaf(_) => "a part of a value that Terraform hides",
            Self::Pattern => "--mask-regex",
            Self::Guess { what, .. } | Self::Caution(what) => what,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<usize>,
    pub reason: MaskReason,
    pub style: Style,
    /// It was found as a piece of a secret, and not as all of one.
    pub is_piece: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Text,
    /// A number or boolean of a JSON document, which may itself be inside a string.
    Unquoted,
    InJsonString,
    JsonNumber,
    NumberInJsonString,
}

impl Span {
    pub fn new(range: Range<usize>, reason: MaskReason) -> Self {
        Self {
            range,
            reason,
            style: Style::Text,
            is_piece: false,
        }
    }

    /// Whether it is a part of a string in the JSON `text`, and not all of it.
    pub fn is_inside_string(&self, text: &[u8]) -> bool {
        let before = &text[..self.range.start];
        let is_whole = before.ends_with(b"\"")
            && !before.ends_with(b"\\\"")
            && text[self.range.end..].starts_with(b"\"");
        matches!(self.style, Style::InJsonString | Style::NumberInJsonString) && !is_whole
    }

    pub fn with_range(&self, range: Range<usize>) -> Self {
        Self { range, ..*self }
    }
}

/// What the stream knows of the text that is still to come.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// More is on its way, and the stream keeps a margin back in any case.
    Flowing,
    /// The writer has gone quiet, so only what may be the start of a secret is kept back.
    Paused,
    Ended,
}

#[derive(Default)]
pub struct Findings {
    pub spans: Vec<Span>,
    /// The first byte whose fate depends on text that has not come yet.
    pub undecided: Option<usize>,
}

impl Findings {
    pub fn hold_from(&mut self, at: usize) {
        self.undecided = Some(self.undecided.map_or(at, |earlier| earlier.min(at)));
    }

    pub fn add(&mut self, found: Findings) {
        self.spans.extend(found.spans);
        found.undecided.inspect(|&at| self.hold_from(at));
    }

    /// Adds what was found in a view, in terms of the view's source.
    pub fn add_from(&mut self, view: &View, found: Findings) {
        let in_source = |span: Span| span.with_range(view.source(span.range.clone()));
        self.spans.extend(found.spans.into_iter().map(in_source));
        if let Some(at) = found.undecided {
            self.hold_from(view.source_start(at));
        }
    }
}

/// Sorts the spans and joins those that overlap or touch.
pub fn merge(spans: &mut Vec<Span>, combine: impl Fn(MaskReason, MaskReason) -> MaskReason) {
    spans.retain(|span| !span.range.is_empty());
    spans.sort_by_key(|span| span.range.start);
    spans.dedup_by(|next, merged| {
        let touches = next.range.start <= merged.range.end;
        if touches {
            merged.range.end = merged.range.end.max(next.range.end);
            merged.reason = combine(merged.reason, next.reason);
            if matches!(next.style, Style::Unquoted | Style::NumberInJsonString)
                && next.range == merged.range
            {
                merged.style = next.style;
            }
        }
        touches
    });
}
