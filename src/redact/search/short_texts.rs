//! Finds a few hundred short texts, several times faster than an automaton.
//!
//! An automaton's every step waits for the last. This looks up the three bytes at each position
//! independently, and compares texts only where one may start.

use std::ops::Range;

const SLOT_BITS: u32 = 15;
/// The positions whose three bytes lie in one word of eight.
const STEP: usize = 6;

pub struct ShortTextFinder {
    texts: Vec<Vec<u8>>,
    ignores_case: bool,
    /// For each slot, its index in `groups`. Group 0 is empty.
    slots: Box<[u16; 1 << SLOT_BITS]>,
    groups: Vec<Vec<usize>>,
}

/// Of the first three bytes, less the bits that tell letter case and ASCII apart.
fn slot(bytes: u32) -> usize {
    ((bytes & 0x005f_5f5f).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

impl ShortTextFinder {
    pub fn new(texts: impl IntoIterator<Item = impl Into<Vec<u8>>>, ignores_case: bool) -> Self {
        let texts: Vec<Vec<u8>> = texts.into_iter().map(Into::into).collect();
        let (mut slots, mut groups) = (Box::new([0; 1 << SLOT_BITS]), vec![Vec::new()]);
        for (index, text) in texts.iter().enumerate() {
            let Some(&first) = text.first() else { continue };
            // Any byte may follow a short text.
            let choices = |at: usize| text.get(at).map_or(0..=0x5f, |&byte| byte..=byte);
            for (second, third) in
                choices(1).flat_map(|second| choices(2).map(move |third| (second, third)))
            {
                let group = &mut slots[slot(u32::from_le_bytes([first, second, third, 0]))];
                if *group == 0 {
                    *group = groups.len() as u16;
                    groups.push(Vec::new());
                }
                let group: &mut Vec<usize> = &mut groups[usize::from(*group)];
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
        let mut from = 0;
        let candidates = std::iter::from_fn(move || {
            let (at, group) = self.next_candidate(haystack, from)?;
            from = at + 1;
            Some(
                self.groups[usize::from(group)]
                    .iter()
                    .map(move |&index| (index, at..at + self.texts[index].len())),
            )
        });
        candidates.flatten().filter(move |(index, range)| {
            let text = &self.texts[*index];
            haystack.get(range.clone()).is_some_and(|found| {
                if self.ignores_case {
                    found.eq_ignore_ascii_case(text)
                } else {
                    found == text
                }
            })
        })
    }

    /// Kept apart so that its loop stays in registers.
    #[inline(never)]
    fn next_candidate(&self, haystack: &[u8], mut at: usize) -> Option<(usize, u16)> {
        let group = |word: u64, skipped: usize| self.slots[slot((word >> (8 * skipped)) as u32)];
        loop {
            let rest = haystack.get(at..).filter(|rest| !rest.is_empty())?;
            let word = match rest.first_chunk() {
                Some(&eight) => u64::from_le_bytes(eight),
                None => rest
                    .iter()
                    .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
            if (0..STEP).fold(0, |any, skipped| any | group(word, skipped)) != 0 {
                let skipped = (0..STEP).find(|&skipped| group(word, skipped) != 0)?;
                return Some((at + skipped, group(word, skipped)));
            }
            at += STEP;
        }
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
            let (texts, haystack) = ([(); 5].map(|()| text(6)), text(300));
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
