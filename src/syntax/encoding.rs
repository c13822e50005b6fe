//! Base64 as a whole value, and gzip.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use flate2::read::MultiGzDecoder;

const GZIP_START: &[u8] = b"\x1f\x8b\x08";
/// Nothing is unpacked past either of these bounds.
const MOST_UNPACKED: usize = 4_000_000;
const HIGHEST_RATIO: usize = 200;

/// The text that `encoded` holds, if it is base64 of text, or of gzip of text.
pub fn decode_base64(encoded: &str) -> Option<String> {
    let joined: String = encoded.trim_end_matches('=').lines().collect();
    let mut bytes = STANDARD_NO_PAD
        .decode(&joined)
        .or_else(|_| URL_SAFE_NO_PAD.decode(&joined))
        .ok()?;
    if bytes.starts_with(GZIP_START) {
        bytes = gunzip(&bytes)?;
    }
    let text = String::from_utf8(bytes).ok()?;
    let is_printable = |c: char| !c.is_control() || c.is_ascii_whitespace();
    (text.len() >= 6 && text.chars().all(is_printable)).then_some(text)
}

/// `None` past the bounds. A stream that is cut short or broken gives what it has.
pub fn gunzip(packed: &[u8]) -> Option<Vec<u8>> {
    let most = MOST_UNPACKED.min(HIGHEST_RATIO * packed.len().max(1024));
    let mut unpacked = Vec::new();
    let _ = MultiGzDecoder::new(packed)
        .take(most as u64 + 1)
        .read_to_end(&mut unpacked);
    (unpacked.len() <= most).then_some(unpacked)
}
