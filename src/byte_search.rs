//! Tests 64 bytes at a time. Where matches are a short line apart, a call to `memchr` for each costs
//! more than the search itself.

use std::iter;

use wide::{CmpEq, i8x16};

pub const BLOCK: usize = 64;

/// All ones in each of the sixteen lanes that holds one of `wanted`.
#[inline]
pub fn is_any_of<const N: usize>(lanes: i8x16, wanted: [u8; N]) -> i8x16 {
    let is = |byte: u8| lanes.cmp_eq(i8x16::splat(byte.cast_signed()));
    wanted
        .into_iter()
        .fold(i8x16::ZERO, |any, byte| any | is(byte))
}

/// A bit for each of the first `BLOCK` bytes of `text` that passes `test`.
#[inline]
pub fn matching_bits(text: &[u8], test: impl Fn(i8x16) -> i8x16) -> u64 {
    let of_block = |block: &[u8; BLOCK]| {
        let quarters = block.as_chunks::<16>().0.iter();
        quarters.rfold(0, |bits, quarter| {
            let lanes = i8x16::new(quarter.map(u8::cast_signed));
            bits << 16 | u64::from(test(lanes).move_mask() as u16)
        })
    };
    match text.first_chunk() {
        Some(block) => of_block(block),
        None => {
            let mut padded = [0; BLOCK];
            padded[..text.len()].copy_from_slice(text);
            of_block(&padded) & ((1 << text.len()) - 1)
        }
    }
}

/// Where each of the `wanted` bytes stands.
#[inline]
pub fn positions_of<const N: usize>(text: &[u8], wanted: [u8; N]) -> impl Iterator<Item = usize> {
    let (mut next_block, mut bits) = (0, 0);
    iter::from_fn(move || {
        while bits == 0 {
            bits = matching_bits(text.get(next_block..)?, |lanes| is_any_of(lanes, wanted));
            next_block += BLOCK;
        }
        let at = next_block - BLOCK + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(at)
    })
}

/// Appends the first `length` bytes of `source`. Copying a fixed amount and cutting it back is faster
/// than copying exactly.
#[inline]
pub fn append_start<const USUAL: usize>(text: &mut Vec<u8>, source: &[u8], length: usize) {
    let end = text.len() + length;
    match source.first_chunk::<USUAL>() {
        Some(ample) if length <= USUAL => text.extend_from_slice(ample),
        _ => text.extend_from_slice(&source[..length]),
    }
    text.truncate(end);
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    #[test]
    fn it_finds_what_memchr_finds() {
        let mut dice = Rng::with_seed(1);
        for length in 0..200 {
            let text = Vec::from_iter((0..length).filter_map(|_| dice.choice(*b"\0a\xe2 ")));
            let expected = memchr::memchr2_iter(0, 0xe2, &text);
            assert!(
                super::positions_of(&text, [0, 0xe2]).eq(expected),
                "{length}"
            );
        }
    }
}
