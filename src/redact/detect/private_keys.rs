//! Finds the bodies of private PEM blocks.

use bstr::ByteSlice;

use crate::redact::span::{Findings, MaskReason, Pace, Span};
use crate::syntax::{PemBlock, is_base64_byte, line_lead, pem_blocks};

/// The base64 of each private key. A block that never ends stops at the first other line.
pub fn find(text: &[u8], pace: Pace, found: &mut Findings) {
    let is_private =
        |block: &PemBlock| text[block.start..block.body.start].contains_str("PRIVATE KEY");
    for block in pem_blocks(text).filter(is_private) {
        let mut at = block.body.start;
        for line in text[block.body].split(|&b| b == b'\n') {
            let lead = line_lead(line);
            let base64 = line[lead..]
                .split(|&b| !is_base64_byte(b) && b != b' ')
                .next()
                .unwrap_or_default();
            let (base64, rest) = (
                base64.trim_ascii_end(),
                line[lead + base64.len()..].trim_ascii(),
            );
            let is_unfinished = at + line.len() == text.len() && pace != Pace::Ended;
            let is_prose = base64
                .find_byte(b' ')
                .is_some_and(|first_word| first_word < 40);
            let is_header =
                rest.starts_with(b":") || rest.starts_with(b"-") && rest.contains(&b':');
            if is_unfinished {
                found.hold_from(at);
            } else if is_prose
                || base64 == b"EOT"
                || !is_header && !rest.is_empty() && base64.len() < 40
            {
                break;
            }
            if !is_header {
                let range = at + lead..at + lead + base64.len();
                found.spans.push(Span::new(range, MaskReason::PRIVATE_KEY));
            }
            at += line.len() + 1;
        }
    }
}
