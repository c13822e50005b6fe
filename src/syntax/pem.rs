//! Finding PEM blocks in text.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem;

const BEGIN: &[u8] = b"-----BEGIN ";
const DASHES: &[u8] = b"-----";
/// A block with one of these in its label is meant to be seen.
const PUBLIC_LABELS: [&str; 4] = ["CERTIFICATE", "PUBLIC", "CRL", "PARAMETERS"];
const LONGEST_LABEL: usize = 48;

pub struct PemBlock {
    /// Where the `-----BEGIN` line starts.
    pub start: usize,
    /// Up to the next armour line, or the end of the text.
    pub body: Range<usize>,
    pub is_public: bool,
}

pub fn pem_blocks(text: &[u8]) -> impl Iterator<Item = PemBlock> {
    memmem::find_iter(text, BEGIN).filter_map(move |start| {
        let label = start + BEGIN.len();
        let nearby = &text[label..text.len().min(label + LONGEST_LABEL)];
        let label = &nearby[..memmem::find(nearby, DASHES)?];
        let body = start + BEGIN.len() + label.len() + DASHES.len();
        let end = memmem::find(&text[body..], DASHES).map_or(text.len(), |length| body + length);
        Some(PemBlock {
            start,
            body: body..end,
            is_public: PUBLIC_LABELS.iter().any(|word| label.contains_str(word)),
        })
    })
}

pub fn is_pem_boundary(line: &[u8]) -> bool {
    line.starts_with(BEGIN) || line.starts_with(b"-----END ")
}

pub fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
