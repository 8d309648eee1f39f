//! Moves a word of values between rows and lanes.

use super::compare::{Compare, Portable};
use crate::primitives::{Value, WORD_BITS};

/// The same four bytes of each row of a word.
pub type Lane = [u32; WORD_BITS];

/// How many lanes a value takes. Zeros fill the last.
pub(super) const fn lane_count<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// A way to transpose.
///
/// For both methods, the processor must have the instructions that the implementation uses, and
/// `lanes` must lead to [`lane_count`] lanes.
pub trait Transpose: Compare {
    /// # Safety
    /// See the trait.
    #[inline(always)]
    unsafe fn split<T: Value>(rows: &[T; WORD_BITS], lanes: *mut Lane) {
        if size_of::<T>() == 4 {
            // SAFETY: the rows are their one lane.
            return unsafe {
                lanes
                    .cast::<T>()
                    .copy_from_nonoverlapping(rows.as_ptr(), WORD_BITS)
            };
        }
        for (row, value) in rows.iter().enumerate() {
            for lane in 0..lane_count::<T>() {
                let (mut bits, size) = (0_u32, (size_of::<T>() - 4 * lane).min(4));
                // SAFETY: the bytes are within the value, and the lane is the caller's promise.
                unsafe {
                    let bytes = (&raw const *value).cast::<u8>().add(4 * lane);
                    bytes.copy_to_nonoverlapping((&raw mut bits).cast(), size);
                    (*lanes.add(lane))[row] = bits;
                }
            }
        }
    }

    /// # Safety
    /// See the trait. The lanes hold valid values.
    #[inline(always)]
    unsafe fn join<T: Value>(lanes: *const Lane, rows: &mut [T; WORD_BITS]) {
        if size_of::<T>() == 4 {
            // SAFETY: as in `split`.
            return unsafe {
                rows.as_mut_ptr()
                    .copy_from_nonoverlapping(lanes.cast(), WORD_BITS)
            };
        }
        for (row, value) in rows.iter_mut().enumerate() {
            for lane in 0..lane_count::<T>() {
                let size = (size_of::<T>() - 4 * lane).min(4);
                // SAFETY: as in `split`.
                unsafe {
                    let bits = &raw const (*lanes.add(lane))[row];
                    let bytes = (&raw mut *value).cast::<u8>().add(4 * lane);
                    bytes.copy_from_nonoverlapping(bits.cast(), size);
                }
            }
        }
    }
}

impl Transpose for Portable {}

/// The compiler's own shuffles take twice as long as these. Each half of a vector holds four rows,
/// so that no shuffle crosses between halves.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::super::compare::{Avx2, BLOCK_ROWS};
    use super::{Lane, Portable, Transpose, Value, WORD_BITS, lane_count};
    use std::arch::x86_64::*;

    const LANES_MAX: usize = 16;

    const fn is_shuffled<T>() -> bool {
        size_of::<T>().is_multiple_of(4) && matches!(lane_count::<T>(), 2..=LANES_MAX)
    }

    impl Transpose for Avx2 {
        #[inline(always)]
        unsafe fn split<T: Value>(rows: &[T; WORD_BITS], lanes: *mut Lane) {
            let count = lane_count::<T>();
            // SAFETY: the caller's promise. A block is `8 * count` numbers.
            unsafe {
                if const { !is_shuffled::<T>() } {
                    return Portable::split(rows, lanes);
                }
                for first in (0..WORD_BITS / BLOCK_ROWS).map(|block| block * BLOCK_ROWS) {
                    let block = rows.as_ptr().add(first).cast::<f32>();
                    // These loads come in a burst, which the processor's own prefetching lags behind.
                    for line in 0..count.div_ceil(2) {
                        crate::cpu::prefetch(block.wrapping_add(WORD_BITS * count + 16 * line));
                    }
                    let mut fours = [_mm256_setzero_ps(); LANES_MAX];
                    for (four, vector) in fours[..count].iter_mut().enumerate() {
                        let low = block.add(4 * four);
                        *vector = _mm256_loadu2_m128(low.add(4 * count), low);
                    }
                    for lane in 0..count {
                        let at = [0, 1, 2, 3].map(|row| row * count + lane);
                        let vector = assemble(&fours, at.map(|at| (at / 4, at % 4)));
                        _mm256_storeu_ps(lanes.add(lane).cast::<f32>().add(first), vector);
                    }
                }
            }
        }

        #[inline(always)]
        unsafe fn join<T: Value>(lanes: *const Lane, rows: &mut [T; WORD_BITS]) {
            let count = lane_count::<T>();
            // SAFETY: as in `split`.
            unsafe {
                if const { !is_shuffled::<T>() } {
                    return Portable::join(lanes, rows);
                }
                for first in (0..WORD_BITS / BLOCK_ROWS).map(|block| block * BLOCK_ROWS) {
                    let block = rows.as_mut_ptr().add(first).cast::<f32>();
                    let mut vectors = [_mm256_setzero_ps(); LANES_MAX];
                    for (lane, vector) in vectors[..count].iter_mut().enumerate() {
                        *vector = _mm256_loadu_ps(lanes.add(lane).cast::<f32>().add(first));
                    }
                    let mut halves = [_mm_setzero_ps(); 2 * LANES_MAX];
                    for four in 0..count {
                        let at = [0, 1, 2, 3].map(|position| 4 * four + position);
                        let vector = assemble(&vectors, at.map(|at| (at % count, at / count)));
                        halves[four] = _mm256_castps256_ps128(vector);
                        halves[count + four] = _mm256_extractf128_ps::<1>(vector);
                    }
                    for (pair, &[low, high]) in halves.as_chunks().0[..count].iter().enumerate() {
                        _mm256_storeu_ps(block.add(8 * pair), _mm256_set_m128(high, low));
                    }
                }
            }
        }
    }

    /// Fills the four positions of each half, each from a vector and a position in its halves. Those are
    /// constants, so the compiler merges these steps into two or three.
    ///
    /// # Safety
    /// The processor has AVX2.
    #[inline(always)]
    unsafe fn assemble(vectors: &[__m256], sources: [(usize, usize); 4]) -> __m256 {
        // SAFETY: the caller's promise.
        unsafe {
            let mut parts = [_mm256_setzero_ps(); 4];
            for (part, (vector, position)) in parts.iter_mut().zip(sources) {
                *part = _mm256_permutevar_ps(vectors[vector], _mm256_set1_epi32(position as i32));
            }
            _mm256_blend_ps::<0b1100_1100>(
                _mm256_blend_ps::<0b1010_1010>(parts[0], parts[1]),
                _mm256_blend_ps::<0b1010_1010>(parts[2], parts[3]),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn there_and_back<C: Transpose, const SIZE: usize>() {
        let mut random = fastrand::Rng::with_seed(SIZE as u64);
        let rows: [[u8; SIZE]; 64] =
            std::array::from_fn(|_| std::array::from_fn(|_| random.u8(..)));
        let mut lanes = vec![[u32::MAX; 64]; SIZE.div_ceil(4)];
        let mut joined = [[0; SIZE]; 64];
        // SAFETY: the test checks for AVX2 before it asks for it.
        unsafe {
            C::split(&rows, lanes.as_mut_ptr());
            C::join(lanes.as_ptr(), &mut joined);
        }
        for (row, bytes) in rows.iter().enumerate() {
            let found: Vec<_> = lanes.iter().flat_map(|it| it[row].to_le_bytes()).collect();
            assert_eq!(found[..SIZE], *bytes, "size {SIZE}");
            assert!(found[SIZE..].iter().all(|&byte| byte == 0), "size {SIZE}");
        }
        assert_eq!(joined, rows, "size {SIZE}");
    }

    #[test]
    fn every_byte_reaches_its_lane_and_comes_back() {
        macro_rules! sizes {
            ($($size:literal)*) => {$(
                there_and_back::<Portable, $size>();
                #[cfg(target_arch = "x86_64")]
                if crate::cpu::has_avx2() {
                    there_and_back::<super::super::compare::Avx2, $size>();
                }
            )*};
        }
        sizes!(1 2 3 4 5 6 8 10 12 16 20 24 28 31 32 36 40 48 60 64);
    }
}
