//! Looks at many bytes at once. Names, values and texts in a page are so short that a loop over their bytes, or a call of
//! `memchr`, costs more than the search itself.

use wide::u8x32;

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;
/// Past this many bytes, `memchr` is faster.
const SHORT: usize = 32;

/// The first byte is the lowest. Those that `bytes` lacks are 0.
#[inline(always)]
pub(super) fn first_eight(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        None => bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    }
}

/// Where the first `one` or `other` is.
#[inline(always)]
pub(super) fn find_either(bytes: &[u8], one: u8, other: u8) -> Option<usize> {
    let Some(short) = bytes.first_chunk::<SHORT>() else { return memchr::memchr2(one, other, bytes) };
    let short = u8x32::from_array(*short);
    let found = (short.simd_eq(u8x32::splat(one)) | short.simd_eq(u8x32::splat(other))).to_bitmask();
    match found {
        0 => memchr::memchr2(one, other, &bytes[SHORT..]).map(|at| SHORT + at),
        _ => Some(found.trailing_zeros() as usize),
    }
}

pub(super) fn lower_case(word: u64) -> u64 {
    let is_at_least = |least: u8| (word & !HIGH_BITS) + ONES * u64::from(0x80 - least);
    let capitals = is_at_least(b'A') & !is_at_least(b'Z' + 1) & !word & HIGH_BITS;
    word | capitals >> 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_bytes_at_once_give_what_one_at_a_time_does() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5_000 {
            let bytes: Vec<u8> = (0..random.usize(..60)).map(|_| random.u8(..)).collect();
            let [one, other] = [random.u8(1..), random.u8(1..)];
            assert_eq!(find_either(&bytes, one, other), bytes.iter().position(|byte| [one, other].contains(byte)));
            assert_eq!(lower_case(first_eight(&bytes)), first_eight(&bytes.to_ascii_lowercase()));
        }
    }
}
