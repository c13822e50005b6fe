//! Base64 that is masked whole: a key file, or a blob that unpacks to a secret.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bstr::ByteSlice;

use crate::policy::KEY_FILE_STARTS;
use crate::redact::span::{Findings, MaskReason, Pace, Span};
use crate::redact::view::in_base64;
use crate::syntax::{gunzip, indentation, is_base64_byte};

/// How gzip starts in base64.
const GZIP_IN_BASE64: &str = "H4sI";
const KEY_ARMOUR: &[u8] = b"PRIVATE KEY-----";
/// A line with less base64 than this does not go on in the next.
const SHORTEST_WRAPPED: usize = 60;

pub const PACKED_SECRET: MaskReason = MaskReason::Caution("encoded data that holds a secret");

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// What gives such a blob away: gzip, and base64 of that or of a private key.
pub fn clues() -> impl Iterator<Item = String> {
    let wrapped: BTreeSet<String> = in_base64(GZIP_IN_BASE64.as_bytes())
        .chain(in_base64(KEY_ARMOUR))
        .collect();
    wrapped.into_iter().chain([GZIP_IN_BASE64.to_owned()])
}

fn is_digit(byte: &u8) -> bool {
    is_base64_byte(*byte) && *byte != b'='
}

/// The base64 from `start` on, line by line where it is wrapped.
fn lines_from(text: &[u8], start: usize) -> Vec<Range<usize>> {
    let run_from = |from: usize| {
        let digits = from
            + text[from..]
                .iter()
                .take_while(|byte| is_digit(byte))
                .count();
        from..digits
            + text[digits..]
                .iter()
                .take(2)
                .take_while(|&&byte| byte == b'=')
                .count()
    };
    let (mut run, mut lines) = (run_from(start), Vec::new());
    loop {
        lines.push(run.clone());
        let breaks = text[run.end..]
            .iter()
            .take(2)
            .position(|&byte| byte == b'\n');
        let Some(next_line) = breaks
            .filter(|&at| at == 0 || text[run.end] <= b' ')
            .map(|at| run.end + at + 1)
        else {
            return lines;
        };
        let next = run_from(next_line + indentation(&text[next_line..]));
        let fills_line = text
            .get(next.end)
            .is_none_or(|byte| b"\r\n\t\"".contains(byte));
        if run.len() < SHORTEST_WRAPPED
            || text[run.end - 1] == b'='
            || !fills_line
            || next.len() < 4
        {
            return lines;
        }
        run = next;
    }
}

fn decode(digits: &[u8]) -> Vec<u8> {
    // One digit alone is no byte.
    LENIENT
        .decode(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)])
        .unwrap_or_default()
}

fn digits_of(text: &[u8], lines: &[Range<usize>]) -> Vec<u8> {
    lines
        .iter()
        .flat_map(|line| &text[line.clone()])
        .copied()
        .filter(is_digit)
        .collect()
}

/// Masks the DER of a private key or key store at `start`. It gives the stretch that it read.
pub fn key_file(text: &[u8], start: usize, found: &mut Findings) -> Range<usize> {
    let head = &text[start..text.len().min(start + 16)];
    let head = decode(&head[..head.iter().take_while(|byte| is_digit(byte)).count()]);
    let head: String = head.iter().map(|byte| format!("{byte:02x}")).collect();
    let starts_so = |(pattern, _): &(&str, _)| {
        pattern.len() <= head.len()
            && pattern
                .bytes()
                .zip(head.bytes())
                .all(|(wanted, digit)| wanted == b'.' || wanted == digit)
    };
    if text[..start].last().is_some_and(is_digit) || !KEY_FILE_STARTS.iter().any(starts_so) {
        return start
            ..start
                + text[start..]
                    .iter()
                    .take(16)
                    .take_while(|byte| is_digit(byte))
                    .count();
    }
    let lines = lines_from(text, start);
    let read = start..lines[lines.len() - 1].end;
    found.spans.extend(
        lines
            .into_iter()
            .map(|line| Span::new(line, MaskReason::KEY_FILE)),
    );
    read
}

/// Masks the blob around `at` if it holds a secret. It gives the stretch that it read.
pub fn blob(
    text: &[u8],
    at: usize,
    pace: Pace,
    secret_in: &dyn Fn(&[u8]) -> Option<MaskReason>,
    found: &mut Findings,
) -> Range<usize> {
    let is_gzip = text[at..].starts_with(GZIP_IN_BASE64.as_bytes());
    let before = text[..at]
        .iter()
        .rev()
        .take_while(|byte| !is_gzip && is_digit(byte))
        .count();
    let lines = lines_from(text, at - before);
    let read = at - before..lines[lines.len() - 1].end;
    // Its next line may be yet to come.
    let after = text[read.end..].trim_ascii_start();
    if pace != Pace::Ended
        && (read.end == text.len() || lines.len() > 1 && indentation(after) == after.len())
    {
        found.hold_from(read.start);
    }
    let digits = digits_of(text, &lines);
    let secret = if is_gzip {
        // A blob that unpacks to too much is masked unread.
        gunzip(&decode(&digits)).map_or(Some(PACKED_SECRET), |unpacked| secret_in(&unpacked))
    } else {
        let readings = (0..4.min(digits.len())).map(|alignment| decode(&digits[alignment..]));
        readings
            .filter(|bytes| bytes.contains_str(KEY_ARMOUR) || bytes.contains_str(GZIP_IN_BASE64))
            .find_map(|bytes| secret_in(&bytes))
    };
    if let Some(secret) = secret {
        // A guess would have the blob's own text learnt.
        let reason = if matches!(secret, MaskReason::Secret(_)) {
            secret
        } else {
            PACKED_SECRET
        };
        found
            .spans
            .extend(lines.into_iter().map(|line| Span::new(line, reason)));
    }
    read
}
