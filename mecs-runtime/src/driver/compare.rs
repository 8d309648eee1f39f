//! Which of eight rows differ, byte for byte.

use crate::primitives::{Value, WORD_BITS, bytes_of};

/// Eight rows of a size that is a multiple of four fill whole 32-byte vectors.
pub(super) const BLOCK_ROWS: usize = 8;

/// A way to compare blocks.
pub trait Compare: Sized {
    /// A bit for each row that differs.
    ///
    /// # Safety
    /// The processor has the instructions that the implementation uses.
    unsafe fn differing<T: Value>(old: &[T; BLOCK_ROWS], new: &[T; BLOCK_ROWS]) -> u64;

    /// The same for a whole word of rows.
    ///
    /// # Safety
    /// As for `differing`.
    #[inline(always)]
    unsafe fn differing_in_word<T: Value>(old: &[T; WORD_BITS], new: &[T; WORD_BITS]) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { block_by_block::<T, Self>(old, new) }
    }
}

/// Overwrites `old`, and returns a bit for each row that differed. `N` is 1 or a block.
///
/// # Safety
/// The processor can run `C`.
#[inline(always)]
pub(super) unsafe fn store_and_compare<T: Value, const N: usize, C: Compare>(
    old: &mut [T; N],
    new: &[T; N],
) -> u64 {
    if N == 1 {
        let differs = differs(old, new);
        // A small store is cheaper than a branch that may be mispredicted.
        if size_of::<T>() <= 32 || differs {
            *old = *new;
        }
        return u64::from(differs);
    }
    // SAFETY: the caller's promise.
    let rows = unsafe { C::differing(&old.as_chunks().0[0], &new.as_chunks().0[0]) };
    *old = *new;
    rows
}

/// # Safety
/// The processor can run `C`.
#[inline(always)]
unsafe fn block_by_block<T: Value, C: Compare>(old: &[T; WORD_BITS], new: &[T; WORD_BITS]) -> u64 {
    let mut rows = 0;
    for (block, (old, new)) in old.as_chunks().0.iter().zip(new.as_chunks().0).enumerate() {
        // SAFETY: the caller's promise.
        rows |= unsafe { C::differing(old, new) } << (block * BLOCK_ROWS);
    }
    rows
}

/// Whether two values' bytes differ. Small ones are compared as integers, which lets them stay in
/// registers where a slice comparison would put them on the stack.
#[inline(always)]
pub(super) fn differs<T: Value>(old: &T, new: &T) -> bool {
    let (mut old, mut new) = (bytes_of(old), bytes_of(new));
    if size_of::<T>() > 32 {
        return old != new;
    }
    let mut difference = 0;
    macro_rules! compare_as {
        ($($integer:ty),*) => {$(
            while let (Some(a), Some(b)) = (old.split_first_chunk(), new.split_first_chunk()) {
                difference |= u64::from(<$integer>::from_ne_bytes(*a.0) ^ <$integer>::from_ne_bytes(*b.0));
                (old, new) = (a.1, b.1);
            }
        )*};
    }
    compare_as!(u64, u32, u16, u8);
    difference != 0
}

/// Works on every target.
pub(super) enum Portable {}

impl Compare for Portable {
    #[inline(always)]
    unsafe fn differing<T: Value>(old: &[T; BLOCK_ROWS], new: &[T; BLOCK_ROWS]) -> u64 {
        let mut rows = 0;
        for row in 0..BLOCK_ROWS {
            rows |= u64::from(differs(&old[row], &new[row])) << row;
        }
        rows
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{BLOCK_ROWS, Compare, Portable, Value, WORD_BITS, block_by_block};
    use std::arch::x86_64::*;

    /// Compares a whole block in vectors, to one bit a lane, then folds each row's lanes into one.
    pub enum Avx2 {}

    impl Compare for Avx2 {
        #[inline(always)]
        unsafe fn differing<T: Value>(old: &[T; BLOCK_ROWS], new: &[T; BLOCK_ROWS]) -> u64 {
            let size = size_of::<T>();
            let (a, b) = (old.as_ptr().cast::<u8>(), new.as_ptr().cast::<u8>());
            let mut equal = 0;
            // SAFETY: the caller vouches for the instructions. Both blocks are `8 * size`
            // initialised bytes, which the unaligned loads cover exactly.
            unsafe {
                if size.is_multiple_of(4) && size <= 32 {
                    for vector in 0..size / 4 {
                        let a = _mm256_loadu_si256(a.add(vector * 32).cast());
                        let b = _mm256_loadu_si256(b.add(vector * 32).cast());
                        let lanes =
                            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b)));
                        equal |= (lanes as u64) << (vector * 8);
                    }
                    fold(!equal, size / 4, BLOCK_ROWS)
                } else if size < 8 {
                    for vector in 0..size / 2 {
                        let a = _mm_loadu_si128(a.add(vector * 16).cast());
                        let b = _mm_loadu_si128(b.add(vector * 16).cast());
                        equal |= (_mm_movemask_epi8(_mm_cmpeq_epi8(a, b)) as u64) << (vector * 16);
                    }
                    if size % 2 == 1 {
                        let last = (size - 1) * 8;
                        let a = _mm_loadl_epi64(a.add(last).cast());
                        let b = _mm_loadl_epi64(b.add(last).cast());
                        equal |= (_mm_movemask_epi8(_mm_cmpeq_epi8(a, b)) as u64) << last;
                    }
                    fold(!equal, size, BLOCK_ROWS)
                } else {
                    // Each row fills a vector or two by itself.
                    Portable::differing(old, new)
                }
            }
        }

        /// Packs four vectors of results into one before it takes their bits.
        #[inline(always)]
        unsafe fn differing_in_word<T: Value>(old: &[T; WORD_BITS], new: &[T; WORD_BITS]) -> u64 {
            let lanes = size_of::<T>() / 4;
            let (a, b) = (
                old.as_ptr().cast::<__m256i>(),
                new.as_ptr().cast::<__m256i>(),
            );
            let mut rows = 0;
            // SAFETY: the caller vouches for the instructions. Both words are `8 * lanes` vectors
            // of initialised bytes.
            unsafe {
                if !size_of::<T>().is_multiple_of(4) || lanes > 4 {
                    return block_by_block::<T, Self>(old, new);
                }
                for half in 0..2 {
                    let mut equal = 0u128;
                    for four in 0..lanes {
                        let first = (half * lanes + four) * 4;
                        let mut results = [_mm256_setzero_si256(); 4];
                        for (vector, result) in (first..).zip(&mut results) {
                            *result = _mm256_cmpeq_epi32(
                                _mm256_loadu_si256(a.add(vector)),
                                _mm256_loadu_si256(b.add(vector)),
                            );
                        }
                        let bytes = _mm256_packs_epi16(
                            _mm256_packs_epi32(results[0], results[1]),
                            _mm256_packs_epi32(results[2], results[3]),
                        );
                        // Packing works within each half of a vector, which this undoes.
                        let bytes = _mm256_permutevar8x32_epi32(
                            bytes,
                            _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7),
                        );
                        equal |= u128::from(_mm256_movemask_epi8(bytes) as u32) << (four * 32);
                    }
                    for quarter in 0..2 {
                        let differing = !(equal >> (quarter * 16 * lanes)) as u64;
                        rows |= fold(differing, lanes, 16) << (half * 32 + quarter * 16);
                    }
                }
            }
            rows
        }
    }

    /// From `lanes` bits a row to one, set if any of them was.
    ///
    /// # Safety
    /// The processor has BMI2.
    #[inline(always)]
    unsafe fn fold(differing: u64, lanes: usize, rows: usize) -> u64 {
        let mut lasts = 0_u64;
        for row in 0..rows {
            lasts |= 1 << (row * lanes + lanes - 1);
        }
        // Adding ones to a row's other bits carries into its last if any of them is set.
        let others = lasts - (lasts >> (lanes - 1));
        let any = (differing & others).wrapping_add(others) | differing;
        // SAFETY: the caller's promise.
        unsafe { _pext_u64(any, lasts) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Flips each byte alone, then random sets of rows.
    fn finds_exactly_the_changed_rows<C: Compare, const SIZE: usize>() {
        let mut random = fastrand::Rng::with_seed(SIZE as u64);
        let old: [[u8; SIZE]; 8] = std::array::from_fn(|_| std::array::from_fn(|_| random.u8(..)));
        let differing = |new: &[[u8; SIZE]; 8]| {
            let mut stored = old;
            // SAFETY: the test checks for AVX2 before it asks for it.
            let rows = unsafe { store_and_compare::<_, 8, C>(&mut stored, new) };
            assert_eq!(&stored, new);
            rows
        };
        assert_eq!(differing(&old), 0, "size {SIZE}");
        for (row, byte) in (0..8).flat_map(|row| (0..SIZE).map(move |byte| (row, byte))) {
            let mut new = old;
            new[row][byte] ^= 0x80;
            assert_eq!(differing(&new), 1 << row, "size {SIZE}, byte {byte}");
        }
        for rows in 0..256 {
            let mut new = old;
            for row in crate::primitives::Bits(rows) {
                new[row][random.usize(..SIZE)] ^= 1 << random.u8(..8);
            }
            assert_eq!(differing(&new), rows, "size {SIZE}");
        }
        let old: [[u8; SIZE]; 64] = std::array::from_fn(|row| old[row % 8]);
        for rows in (0..64)
            .map(|row| 1 << row)
            .chain([0, u64::MAX, 0x0123_4567_89ab_cdef])
        {
            let mut new = old;
            for row in crate::primitives::Bits(rows) {
                new[row][random.usize(..SIZE)] ^= 1 << random.u8(..8);
            }
            // SAFETY: the test checks for AVX2 before it asks for it.
            let found = unsafe { C::differing_in_word(&old, &new) };
            assert_eq!(found, rows, "size {SIZE}");
        }
    }

    #[test]
    fn every_comparison_is_exact_at_every_kind_of_size() {
        macro_rules! sizes {
            ($($size:literal)*) => {$(
                finds_exactly_the_changed_rows::<Portable, $size>();
                #[cfg(target_arch = "x86_64")]
                if crate::cpu::has_avx2() {
                    finds_exactly_the_changed_rows::<Avx2, $size>();
                }
            )*};
        }
        sizes!(1 2 3 4 5 6 7 8 9 10 12 15 16 20 24 28 31 32 33 36 64 100);
    }
}
