//! Reveals the text inside base64, hex and lists of byte values, so that it can be searched too.
//!
//! Decoding the output, rather than encoding each secret, needs no more needles and finds a
//! secret under any stack of encodings and escapes. Each stretch is decoded at every alignment,
//! and whatever comes out as text is kept.

use std::array;
use std::ops::Range;
use std::sync::LazyLock;

use super::clues::{Clue, Clues, SHORTEST_REVEALED, TELLTALE_ASCII};
use super::map::View;
use crate::syntax::indentation;

/// Stands between revealed stretches, and in no UTF-8 text.
const BOUNDARY: u8 = 0xff;
/// A line with less base64 than this is not taken to go on in the next.
const SHORTEST_WRAPPED: usize = 12;

#[derive(Clone, Copy)]
enum Encoding {
    Base64,
    Hex,
    List,
}

const ENCODINGS: [Encoding; 3] = [Encoding::Base64, Encoding::Hex, Encoding::List];

fn sextet(byte: u8) -> Option<u8> {
    match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}

fn nibble(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

impl Encoding {
    /// How many characters it takes to suspect the encoding of a text.
    fn clue_length(self) -> usize {
        match self {
            Self::Base64 => 7,
            Self::Hex => 2 * TELLTALE_ASCII,
            Self::List => 5,
        }
    }

    /// Whether `byte` can stand at `position` of the encoding of some ASCII text.
    fn fits_clue(self, position: usize, byte: u8) -> bool {
        let is_text = |high_nibble: u8| matches!(high_nibble, 0 | 2..=7);
        match (self, position) {
            (Self::Base64, 6) if byte == b'=' => true,
            (Self::Base64, 0 | 4) => sextet(byte).is_some_and(|bits| is_text(bits >> 2)),
            (Self::Base64, 1 | 5) => sextet(byte).is_some_and(|bits| is_text(bits & 15)),
            (Self::Base64, 2 | 6) => sextet(byte).is_some_and(|bits| bits & 2 == 0),
            (Self::Base64, _) => sextet(byte).is_some(),
            (Self::Hex, _) if position.is_multiple_of(2) => nibble(byte).is_some_and(is_text),
            (Self::List, 2) => b" +,:".contains(&byte),
            (Self::List, 3) => byte.is_ascii_hexdigit() || b" +\n".contains(&byte),
            (Self::List, 4) => byte.is_ascii_hexdigit() || b" x".contains(&byte),
            (Self::Hex | Self::List, _) => byte.is_ascii_hexdigit(),
        }
    }

    fn is_member(self, byte: u8) -> bool {
        match self {
            Self::Base64 => sextet(byte).is_some(),
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::List => byte.is_ascii_hexdigit() || b"x ,:\r\n+-".contains(&byte),
        }
    }

    /// The stretch around `at`, line by line where it is wrapped.
    fn stretch(self, text: &[u8], at: usize) -> Vec<Range<usize>> {
        let run_end = |from: usize| {
            from + text[from..]
                .iter()
                .take_while(|&&b| self.is_member(b))
                .count()
        };
        let start = at
            - text[..at]
                .iter()
                .rev()
                .take_while(|&&b| self.is_member(b))
                .count();
        let mut run = start..run_end(at);
        let mut runs = Vec::new();
        loop {
            runs.push(run.clone());
            let next_line = match text[run.end..] {
                [b'\n', ..] => run.end + 1,
                [b'\r' | b'\t', b'\n', ..] => run.end + 2,
                _ => return runs,
            };
            let next = next_line + indentation(&text[next_line..]);
            if run.len() < SHORTEST_WRAPPED || run_end(next) == next {
                return runs;
            }
            run = next..run_end(next);
        }
    }

    /// Each way of reading a stretch.
    fn readings(self, text: &[u8], runs: &[Range<usize>], mut take: impl FnMut(&Decoded)) {
        let length = runs.iter().map(Range::len).sum();
        let mut reading = Decoded {
            bytes: Vec::with_capacity(length),
            sources: Vec::with_capacity(length),
        };
        let (group, digits, bits) = match self {
            Self::Base64 => (4, &DECODER.sextets, 6),
            Self::Hex => (2, &DECODER.nibbles, 4),
            Self::List => {
                return [10, 16]
                    .into_iter()
                    .for_each(|radix| take(&read_list(text, runs[0].clone(), radix)));
            }
        };
        for alignment in 0..group {
            reading.bytes.clear();
            reading.sources.clear();
            let (mut value, mut held, mut start) = (0_u32, 0, 0);
            for at in runs.iter().cloned().flatten().skip(alignment) {
                if held == 0 {
                    start = at;
                }
                value = value << bits | u32::from(digits[usize::from(text[at])]);
                held += bits;
                if held >= 8 {
                    held -= 8;
                    let padding = text[at + 1..]
                        .iter()
                        .take(2)
                        .take_while(|&&b| b == b'=' && held > 0);
                    reading.push((value >> held) as u8, start..at + 1 + padding.count());
                    start = at;
                }
            }
            take(&reading);
        }
    }
}

/// Decoded bytes, and the characters that each came from.
#[derive(Default)]
struct Decoded {
    bytes: Vec<u8>,
    sources: Vec<Range<usize>>,
}

impl Decoded {
    fn push(&mut self, byte: u8, source: Range<usize>) {
        self.bytes.push(byte);
        self.sources.push(source);
    }

    /// Zero bytes are left out, which reveals the UTF-16 of a PowerShell `-EncodedCommand`.
    fn copy_to(&self, view: &mut View, range: Range<usize>) {
        for at in range.filter(|&at| self.bytes[at] != 0) {
            view.push(&self.bytes[at..=at], self.sources[at].clone());
        }
    }

    /// Its text, if it is UTF-16 from the byte `first` on.
    fn copy_wide_to(&self, view: &mut View, first: usize) {
        let units = self
            .bytes
            .get(first..)
            .unwrap_or_default()
            .as_chunks()
            .0
            .iter();
        let mut at = first;
        for character in char::decode_utf16(units.copied().map(u16::from_le_bytes)) {
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            let next = at + 2 * character.len_utf16();
            view.push(
                character.encode_utf8(&mut [0; 4]).as_bytes(),
                self.sources[at].start..self.sources[next - 1].end,
            );
            at = next;
        }
    }

    /// The stretches that are text.
    fn texts(&self) -> impl Iterator<Item = Range<usize>> {
        let mut at = 0;
        self.bytes.utf8_chunks().map(move |chunk| {
            let valid = at..at + chunk.valid().len();
            at = valid.end + chunk.invalid().len();
            valid
        })
    }
}

fn read_list(text: &[u8], run: Range<usize>, radix: u32) -> Decoded {
    let (mut reading, mut at) = (Decoded::default(), run.start);
    for word in text[run].split(|b| !b.is_ascii_alphanumeric()) {
        if !word.is_empty() {
            let digits =
                str::from_utf8(word.strip_prefix(b"0x").unwrap_or(word)).unwrap_or_default();
            reading.push(
                u8::from_str_radix(digits, radix).unwrap_or(BOUNDARY),
                at..at + word.len(),
            );
        }
        at += word.len() + 1;
    }
    reading
}

/// How many bytes the search for clues takes at once. Any byte fits the positions after a clue,
/// so a clue that ends within a step is still seen at its end.
const STEP: usize = 8;

/// Spots where encoded text may stand, with one shift-or pass for all three encodings.
struct Decoder {
    /// For each byte, a zero bit wherever it fits: bit `3 * position + encoding`.
    fits: [u64; 256],
    /// The bit of each encoding's last position.
    clues: [u64; 3],
    sextets: [u8; 256],
    nibbles: [u8; 256],
}

static DECODER: LazyLock<Decoder> = LazyLock::new(Decoder::new);

impl Decoder {
    fn new() -> Self {
        let clues = [0, 1, 2].map(|lane| 1 << (3 * (ENCODINGS[lane].clue_length() - 1) + lane));
        let mut fits = [u64::MAX; 256];
        for (byte, mask) in (0..=u8::MAX).zip(&mut fits) {
            for (lane, encoding) in ENCODINGS.iter().enumerate() {
                let length = encoding.clue_length();
                let fits =
                    |&position: &usize| position >= length || encoding.fits_clue(position, byte);
                for position in (0..length + STEP - 1).filter(fits) {
                    *mask &= !(1 << (3 * position + lane));
                }
            }
        }
        let table =
            |digit: fn(u8) -> Option<u8>| array::from_fn(|byte| digit(byte as u8).unwrap_or(0));
        Self {
            fits,
            clues,
            sextets: table(sextet),
            nibbles: table(nibble),
        }
    }

    /// Where the next clue ends.
    fn next_clue(&self, text: &[u8], state: &mut u64) -> Option<usize> {
        let any_clue: u64 = self.clues.iter().sum();
        let any_recent_clue: u64 = (0..STEP).map(|age| any_clue << (3 * age)).sum();
        let advance = |bits: u64, byte: &u8| bits << 3 | self.fits[usize::from(*byte)];
        // Clues that have been dealt with are forgotten.
        let mut bits = *state | any_recent_clue;
        let mut skipped = 0;
        for step in text.as_chunks::<STEP>().0 {
            let after = bits << (3 * STEP) | step.iter().fold(0, advance);
            if after & any_recent_clue != any_recent_clue {
                break;
            }
            (bits, skipped) = (after, skipped + STEP);
        }
        let found = text[skipped..].iter().position(|byte| {
            bits = advance(bits, byte);
            bits & any_clue != any_clue
        });
        *state = bits;
        found.map(|at| skipped + at)
    }
}

/// Each reading of the last stretch of `text`, with nothing after it, to see whether it ends in
/// the start of a secret. A stretch that began at `unfinished` is read whole.
pub fn reveal_encoded_end(text: &[u8], unfinished: Option<usize>) -> Vec<View> {
    let mut views = Vec::new();
    let Some(last) = text.iter().rposition(u8::is_ascii_alphanumeric) else {
        return views;
    };
    let ends_line = text[last..].contains(&b'\n');
    for encoding in ENCODINGS {
        let mut runs = encoding.stretch(text, unfinished.unwrap_or(last));
        if runs[runs.len() - 1].end <= last {
            runs = encoding.stretch(text, last);
        }
        let after = &text[runs[runs.len() - 1].end..];
        let is_wrapped = after.trim_ascii_start().len() < after.len() && ends_line;
        if !after.is_empty() && !is_wrapped {
            continue;
        }
        encoding.readings(text, &runs, |reading| {
            // The last number of a list may lack a digit, and the last character a byte.
            let is_cut = matches!(encoding, Encoding::List) && last + 1 == text.len();
            let end = reading.bytes.len().saturating_sub(usize::from(is_cut));
            let Some(range) = reading.texts().filter(|range| range.start < end).last() else {
                return;
            };
            let cut_character = reading
                .bytes
                .get(range.end)
                .is_none_or(|&b| (0xc2..0xf5).contains(&b));
            let mut view = View::default();
            reading.copy_to(
                &mut view,
                range.start..if cut_character {
                    end
                } else {
                    range.end.min(end)
                },
            );
            if ends_line {
                view.push(b"\n", text.len()..text.len());
            }
            if range.end >= end || cut_character {
                views.push(view);
            }
        });
    }
    views
}

/// All that `text` encodes, and the start of an encoded stretch that runs up to its end.
pub fn reveal_encoded(text: &[u8], clues: &[&Clues]) -> (View, Option<usize>) {
    let (mut view, mut unfinished) = (View::default(), None::<usize>);
    // It gives the stretch that it read.
    let mut decode = |encoding: Encoding, at: usize, is_wide: bool| {
        let runs = encoding.stretch(text, at);
        let read = runs[0].start..runs[runs.len() - 1].end;
        let after = text[read.end..].trim_ascii_start();
        if indentation(after) == after.len() {
            unfinished = Some(unfinished.map_or(read.start, |start| start.min(read.start)));
        }
        encoding.readings(text, &runs, |reading| {
            for first in (0..2).filter(|_| is_wide) {
                reading.copy_wide_to(&mut view, first);
                view.push(&[BOUNDARY], read.end..read.end);
            }
            let is_telling = |range: &Range<usize>| {
                range.len() >= TELLTALE_ASCII
                    || range.len() >= SHORTEST_REVEALED
                        && clues
                            .iter()
                            .any(|clues| clues.may_be_short_secret(&reading.bytes[range.clone()]))
            };
            for range in reading.texts().filter(is_telling) {
                let end = reading.sources[range.end - 1].end;
                reading.copy_to(&mut view, range);
                view.push(&[BOUNDARY], end..end);
            }
        });
        read
    };
    let (decoder, mut state, mut done, mut from) = (&*DECODER, u64::MAX, [0; 3], 0);
    while let Some(skipped) = decoder.next_clue(&text[from..], &mut state) {
        let at = from + skipped;
        from = at + 1;
        for (lane, encoding) in ENCODINGS.into_iter().enumerate() {
            if state & decoder.clues[lane] == 0 && at > done[lane] {
                done[lane] = decode(encoding, at, false).end;
            }
        }
    }
    for clues in clues {
        let mut done = [0; 3];
        for (at, clue) in clues.find(text) {
            if at >= done[clue as usize] {
                let encoding = if clue == Clue::Hex {
                    Encoding::Hex
                } else {
                    Encoding::Base64
                };
                done[clue as usize] = decode(encoding, at, clue == Clue::Wide).end;
            }
        }
    }
    (view, unfinished)
}
