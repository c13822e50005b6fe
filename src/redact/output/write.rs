//! Turns spans into output, keeping the line breaks, indentation and colours inside them.

use super::replacement::Replacement;
use crate::redact::legend::Legend;
use crate::redact::span::{MaskReason, Span, Style};
use crate::redact::view::{invisible_bytes, invisible_start};
use crate::syntax::{indentation, is_pem_boundary, line_lead};

/// Where masked output goes.
pub trait Sink {
    fn text(&mut self, bytes: &[u8]);
    /// `bytes` go in the place of `masked`.
    fn replacement(&mut self, bytes: &[u8], masked: &[u8], reason: MaskReason);

    /// Whether the `span` of `text` is to be replaced. It is asked before spans are merged, since a merged
    /// span keeps only one of their reasons.
    fn wants(&self, _text: &[u8], _span: &Span) -> bool {
        true
    }
}

impl Sink for Vec<u8> {
    fn text(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    fn replacement(&mut self, bytes: &[u8], _: &[u8], _: MaskReason) {
        self.extend_from_slice(bytes);
    }
}

/// Keeps only the reason for each replacement.
impl Sink for Vec<MaskReason> {
    fn text(&mut self, _: &[u8]) {}

    fn replacement(&mut self, _: &[u8], _: &[u8], reason: MaskReason) {
        self.push(reason);
    }
}

/// Gives the part of `span` on each of its lines.
pub fn split_into_lines(plain: &[u8], span: &Span, mut take: impl FnMut(Span)) {
    let is_continuation = |at: usize| plain.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
    let (mut start, mut end) = (span.range.start, span.range.end);
    start -= (0..start.min(3))
        .take_while(|back| is_continuation(start - back))
        .count();
    end += (0..3)
        .take_while(|ahead| is_continuation(end + ahead))
        .count();
    let as_text = |range| Span::new(range, span.reason);
    if !plain[start..end].contains(&b'\n') {
        return take(span.with_range(start..end));
    }
    let mut at = start;
    for text in plain[start..end].split(|&byte| byte == b'\n') {
        let lead = if at == start {
            indentation(text)
        } else {
            line_lead(text)
        };
        if !is_pem_boundary(&text[lead..]) {
            take(as_text(
                at + lead..at + text.trim_ascii_end().len().max(lead),
            ));
        }
        at += text.len() + 1;
    }
}

/// Remembers whether the last thing written was a replacement, so that a span that is released
/// in two steps still becomes one.
#[derive(Default)]
pub struct Writer {
    is_in_span: bool,
}

impl Writer {
    /// Writes `raw[from..]`. The spans are in order, and lie within that.
    pub fn write(
        &mut self,
        raw: &[u8],
        from: usize,
        spans: &[Span],
        replacement: &Replacement,
        legend: Option<&Legend>,
        sink: &mut impl Sink,
    ) {
        let mut at = from;
        for span in spans {
            self.text(&raw[at..span.range.start], sink);
            let masked = &raw[span.range.clone()];
            if !std::mem::replace(&mut self.is_in_span, true) {
                let numbered =
                    legend.map(|legend| replacement.numbered(legend.number(span.reason)));
                sink.replacement(
                    numbered
                        .as_ref()
                        .unwrap_or(replacement)
                        .in_style(span.style),
                    masked,
                    span.reason,
                );
            }
            if matches!(span.style, Style::Text | Style::Unquoted) {
                sink.text(&invisible_bytes(masked));
            }
            at = span.range.end;
        }
        self.text(&raw[at..], sink);
    }

    fn text(&mut self, bytes: &[u8], sink: &mut impl Sink) {
        self.is_in_span = self.is_in_span && invisible_start(bytes) == bytes.len();
        sink.text(bytes);
    }
}
