//! Finds pieces of generated secrets: an id cut to `head...tail`, a password cut at a comma.
//!
//! Every run of `SEED` bytes of such a secret is in a hash table. The text is sampled every
//! `STRIDE` bytes, which no piece of `SHORTEST` bytes escapes, and a hit is grown in both
//! directions. As needles, the same runs would make the automaton thirty times larger.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use crate::redact::span::{Findings, MaskReason, Pace, Span};
use crate::syntax::pem_blocks;

const SEED: usize = 6;
const STRIDE: usize = 3;
/// The shortest piece that is masked where it stands alone.
const SHORTEST: usize = SEED + STRIDE - 1;
/// The shortest piece that is masked wherever it stands.
const UNMISTAKABLE: usize = 12;
/// Of a secret longer than this, only every `SPARSE_STRIDE`th run is kept.
const LONGEST_DENSE: usize = 16 * 1024;
const SPARSE_STRIDE: usize = 16;
/// Secrets with a common prefix share seeds. Their other seeds still tell them apart.
const LONGEST_CHAIN: usize = 8;
/// Stands between secrets in the corpus, and in no UTF-8 text.
const BOUNDARY: u8 = 0xfe;

static SSH_PUBLIC_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:ssh|ecdsa)-[\w@.-]+ AAAA[\w+/=]+").expect("a built-in pattern is valid")
});

struct Owner {
    start: usize,
    secret: usize,
    is_key: bool,
}

#[derive(Default)]
pub struct PiecesBuilder {
    corpus: Vec<u8>,
    owners: Vec<Owner>,
    seeds: Vec<u32>,
}

pub struct Pieces {
    corpus: Vec<u8>,
    owners: Vec<Owner>,
    /// Where each seed stands in the corpus, and the next seed in its bucket. Seed 0 is none.
    seeds: Vec<(u32, u32)>,
    buckets: Vec<u32>,
    /// Thirty-two bits for each bucket, so that most samples are dismissed at once.
    filter: Vec<u32>,
}

/// The hash of the seed that `text` starts with.
fn hash(text: &[u8]) -> Option<u64> {
    let seed = match text.first_chunk() {
        Some(&eight) => u64::from_le_bytes(eight) << (8 * (8 - SEED)),
        None => text
            .get(..SEED)?
            .iter()
            .fold(0, |seed, &byte| seed >> 8 | u64::from(byte) << 56),
    };
    Some((seed >> (8 * (8 - SEED))).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The bucket of a hash, and its two bits in the filter.
fn slot(hash: u64, buckets: usize) -> (usize, [u64; 2]) {
    (
        (hash >> 30) as usize & (buckets - 1),
        [hash >> 59, hash >> 54 & 31],
    )
}

impl PiecesBuilder {
    pub fn add(&mut self, text: &[u8], secret: usize, is_key: bool) {
        if text.len() < SHORTEST {
            return;
        }
        self.corpus.push(BOUNDARY);
        let start = self.corpus.len();
        self.corpus.extend_from_slice(text);
        self.owners.push(Owner {
            start,
            secret,
            is_key,
        });
        let stride = if text.len() > LONGEST_DENSE {
            SPARSE_STRIDE
        } else {
            1
        };
        let seeds = (start..=self.corpus.len() - SEED).step_by(stride);
        self.seeds.extend(seeds.map(|at| at as u32));
    }

    pub fn build(self) -> Pieces {
        let size = (self.seeds.len() / 3).next_power_of_two().max(4096);
        let (mut buckets, mut filter) = (vec![0; size], vec![0; size]);
        let mut seeds = Vec::with_capacity(self.seeds.len() + 1);
        seeds.push((0, 0));
        for at in self.seeds {
            let Some(hash) = hash(&self.corpus[at as usize..]) else {
                continue;
            };
            let (bucket, [first, second]) = slot(hash, size);
            filter[bucket] |= 1 << first | 1 << second;
            let next = std::mem::replace(&mut buckets[bucket], seeds.len() as u32);
            seeds.push((at, next));
        }
        Pieces {
            corpus: self.corpus,
            owners: self.owners,
            seeds,
            buckets,
            filter,
        }
    }
}

impl Pieces {
    pub fn find(&self, text: &[u8], pace: Pace, found: &mut Findings) {
        if self.owners.is_empty() {
            return;
        }
        let mut public_blocks = None;
        let (mut at, mut covered) = (0, 0);
        while let Some((sample, bucket)) = self.next_candidate(text, at) {
            at = sample;
            if let Some((piece, owner)) = self.longest_piece(text, at, covered, bucket) {
                let is_public = || {
                    let blocks = public_blocks.get_or_insert_with(|| public_bodies(text));
                    let next = blocks.partition_point(|body| body.end <= piece.start);
                    blocks
                        .get(next)
                        .is_some_and(|body| body.contains(&piece.start))
                };
                if is_telling(text, &piece, owner.is_key, is_public) {
                    found.spans.push(Span {
                        is_piece: true,
                        ..Span::new(piece.clone(), MaskReason::Secret(owner.secret))
                    });
                }
                covered = piece.start;
                at = at.max(piece.end.saturating_sub(SEED + STRIDE - 1));
            }
            at += STRIDE;
        }
        if pace == Pace::Paused {
            self.hold_begun_piece(text, found);
        }
    }

    /// The next sample from `at` that passes the filter. Kept apart so that its loop stays in registers.
    #[inline(never)]
    fn next_candidate(&self, text: &[u8], mut at: usize) -> Option<(usize, usize)> {
        loop {
            let (bucket, bits) = slot(hash(text.get(at..)?)?, self.filter.len());
            if bits.iter().all(|bit| self.filter[bucket] >> bit & 1 == 1) {
                return Some((at, bucket));
            }
            at += STRIDE;
        }
    }

    /// The longest piece around `at` that starts no earlier than `floor`.
    fn longest_piece(
        &self,
        text: &[u8],
        at: usize,
        floor: usize,
        bucket: usize,
    ) -> Option<(Range<usize>, &Owner)> {
        let chain = std::iter::successors(Some(self.buckets[bucket]), |&seed| {
            Some(self.seeds[seed as usize].1)
        });
        let grown = chain
            .take_while(|&seed| seed != 0)
            .take(LONGEST_CHAIN)
            .filter_map(|seed| {
                let seed = self.seeds[seed as usize].0 as usize;
                let same = |(a, b): &(&u8, &u8)| a == b && **a != BOUNDARY;
                let after = text[at..]
                    .iter()
                    .zip(&self.corpus[seed..])
                    .take_while(same)
                    .count();
                if after < SEED {
                    return None;
                }
                let backwards = text[floor..at]
                    .iter()
                    .rev()
                    .zip(self.corpus[..seed].iter().rev());
                Some((at - backwards.take_while(same).count()..at + after, seed))
            });
        let (mut piece, seed) = grown.max_by_key(|(piece, _)| piece.len())?;
        // The quote around a piece may happen to be the secret's next character.
        piece.start += usize::from(text[piece.start] == b'"');
        piece.end -= usize::from(text[piece.end - 1] == b'"');
        let owner = self.owners.partition_point(|owner| owner.start <= seed) - 1;
        Some((piece, &self.owners[owner]))
    }

    fn hold_begun_piece(&self, text: &[u8], found: &mut Findings) {
        let last_word = text
            .iter()
            .rev()
            .take_while(|b| b.is_ascii_alphanumeric())
            .count();
        let shortest = if (2..4).contains(&last_word) {
            last_word
        } else {
            4
        };
        let lengths = shortest..=UNMISTAKABLE.min(text.len());
        let is_piece =
            |length: &usize| memmem::find(&self.corpus, &text[text.len() - length..]).is_some();
        if let Some(length) = lengths.take_while(is_piece).last() {
            // All of a longer piece, because one of a key counts only as a whole word.
            let length = if length == UNMISTAKABLE {
                last_word.max(length)
            } else {
                length
            };
            found.hold_from(text.len() - length);
        }
    }
}

/// The base64 of each certificate and public key in `text`, in order.
fn public_bodies(text: &[u8]) -> Vec<Range<usize>> {
    let blocks = pem_blocks(text).filter(|block| block.is_public);
    let mut bodies = Vec::from_iter(blocks.map(|block| block.body));
    bodies.extend(SSH_PUBLIC_KEY.find_iter(text).map(|key| key.range()));
    bodies.sort_by_key(|body| body.start);
    bodies
}

/// Whether a piece is more than a coincidence.
fn is_telling(
    text: &[u8],
    piece: &Range<usize>,
    is_key: bool,
    is_public: impl FnOnce() -> bool,
) -> bool {
    let stands_alone =
        || ends_word(text[..piece.start].iter().rev()) && ends_word(text[piece.end..].iter());
    let bytes = &text[piece.clone()];
    let is_mixed = || {
        bytes[1..]
            .iter()
            .any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
    };
    match bytes.len() {
        ..SHORTEST => false,
        _ if is_key => stands_alone() && !is_public(),
        SHORTEST..UNMISTAKABLE => stands_alone() && is_mixed(),
        _ => true,
    }
}

fn ends_word<'a>(mut outward: impl Iterator<Item = &'a u8>) -> bool {
    match outward.next() {
        Some(b'+' | b'/' | b'-' | b'_') => !outward.next().is_some_and(u8::is_ascii_alphanumeric),
        next => !next.is_some_and(u8::is_ascii_alphanumeric),
    }
}
