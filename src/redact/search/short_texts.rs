//! Finds a few hundred short texts, several times faster than an automaton.
//!
//! An automaton's every step waits for the last. This hashes the three bytes at many positions at
//! once, and compares texts only where one may start.

use std::ops::Range;

/// The positions that are hashed in one go.
const CHUNK: usize = 1024;

pub struct ShortTextFinder {
    texts: Vec<Vec<u8>>,
    ignores_case: bool,
    /// For each hash, its index in `groups`. Group 0 is empty.
    slots: Box<[u8; 1 << u16::BITS]>,
    groups: Vec<Vec<usize>>,
}

/// The bits of a byte that are hashed. The others tell ASCII from the rest, and one letter case from the other.
fn hashed_bits(ignores_case: bool) -> u8 {
    if ignores_case { 0x5f } else { 0x7f }
}

fn hash(first: u8, second: u8, third: u8, hashed_bits: u8) -> u16 {
    let bits = |byte: u8| u16::from(byte & hashed_bits);
    bits(first) << 9 ^ (bits(second) * 131) ^ bits(third)
}

impl ShortTextFinder {
    pub fn new(texts: impl IntoIterator<Item = impl Into<Vec<u8>>>, ignores_case: bool) -> Self {
        let texts: Vec<Vec<u8>> = texts.into_iter().map(Into::into).collect();
        let (mut slots, mut groups) = (Box::new([0; 1 << u16::BITS]), vec![Vec::new(); 256]);
        let bits = hashed_bits(ignores_case);
        for (index, text) in texts.iter().enumerate() {
            let Some(&first) = text.first() else { continue };
            // Any byte may follow a short text.
            let choices = |at: usize| text.get(at).map_or(0..=bits, |&byte| byte..=byte);
            for (second, third) in
                choices(1).flat_map(|second| choices(2).map(move |third| (second, third)))
            {
                let slot = &mut slots[usize::from(hash(first, second, third, bits))];
                if *slot == 0 {
                    *slot = (1 + index % 255) as u8;
                }
                let group: &mut Vec<usize> = &mut groups[usize::from(*slot)];
                if group.last() != Some(&index) {
                    group.push(index);
                }
            }
        }
        Self {
            texts,
            ignores_case,
            slots,
            groups,
        }
    }

    /// The index and place of every text, overlapping ones too, in the order of their starts.
    pub fn find<'a>(&'a self, haystack: &'a [u8]) -> impl Iterator<Item = (usize, Range<usize>)> {
        let chunks = (0..haystack.len()).step_by(CHUNK);
        chunks.flat_map(move |start| self.find_in_chunk(haystack, start))
    }

    fn find_in_chunk(&self, haystack: &[u8], start: usize) -> Vec<(usize, Range<usize>)> {
        let (mut bytes, mut hashes) = ([0; CHUNK + 2], [0; CHUNK]);
        let length = bytes.len().min(haystack.len() - start);
        bytes[..length].copy_from_slice(&haystack[start..start + length]);
        let bits = hashed_bits(self.ignores_case);
        for at in 0..length.min(CHUNK) {
            hashes[at] = hash(bytes[at], bytes[at + 1], bytes[at + 2], bits);
        }
        let (mut found, mut rest) = (Vec::new(), &hashes[..length.min(CHUNK)]);
        while let Some(skipped) = self.next_candidate(rest) {
            let at = start + length.min(CHUNK) - rest.len() + skipped;
            for &index in &self.groups[usize::from(self.slot(&rest[skipped]))] {
                let (text, range) = (&self.texts[index], at..at + self.texts[index].len());
                let is_text = |here: &[u8]| match self.ignores_case {
                    true => here.eq_ignore_ascii_case(text),
                    false => here == text,
                };
                if haystack.get(range.clone()).is_some_and(is_text) {
                    found.push((index, range));
                }
            }
            rest = &rest[skipped + 1..];
        }
        found
    }

    fn slot(&self, hash: &u16) -> u8 {
        self.slots[usize::from(*hash)]
    }

    /// Kept apart so that its loop stays in registers.
    #[inline(never)]
    fn next_candidate(&self, hashes: &[u16]) -> Option<usize> {
        let is_empty = |eight: &&[u16; 8]| eight.iter().fold(0, |any, at| any | self.slot(at)) == 0;
        let skipped = 8 * hashes.as_chunks().0.iter().take_while(is_empty).count();
        let mut rest = hashes[skipped..].iter();
        Some(skipped + rest.position(|hash| self.slot(hash) != 0)?)
    }
}

#[cfg(test)]
mod tests {
    use aho_corasick::AhoCorasick;
    use fastrand::Rng;

    use super::ShortTextFinder;

    #[test]
    fn it_finds_what_an_automaton_finds() {
        for seed in 0..100 {
            let (dice, ignores_case) = (&mut Rng::with_seed(seed), seed % 2 == 0);
            let mut text = |longest: usize| -> Vec<u8> {
                (0..dice.usize(1..longest))
                    .map(|_| *dice.choice(b"aAbz~-\xc3").unwrap())
                    .collect()
            };
            let (texts, haystack) = ([(); 5].map(|()| text(6)), text(3000));
            let automaton = AhoCorasick::builder()
                .ascii_case_insensitive(ignores_case)
                .build(&texts)
                .unwrap();
            let mut expected: Vec<_> = automaton
                .find_overlapping_iter(&haystack)
                .map(|hit| (hit.pattern().as_usize(), hit.range()))
                .collect();
            expected.sort_by_key(|(index, range)| (range.start, *index));
            expected.dedup();
            assert_eq!(
                ShortTextFinder::new(texts, ignores_case)
                    .find(&haystack)
                    .collect::<Vec<_>>(),
                expected,
                "seed {seed}"
            );
        }
    }
}
