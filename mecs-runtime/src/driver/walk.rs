//! Goes through a batch in order, and lists the rows of its thin words.
//!
//! A loop over each such word would mispredict its end, and wait for memory at each row. One loop over
//! a list does neither, since it knows which rows to ask for ahead.

use crate::primitives::{WORD_BITS, slot_at};
use crate::run::{self, Batch};
use std::mem::MaybeUninit;

/// Unoptimised, lists, blocks and lanes gain nothing and make a driver many times the code to compile.
/// So a debug build goes row by row through every word, but in MECS's own tests.
pub(super) const IS_OPTIMISED: bool = !cfg!(debug_assertions) || cfg!(feature = "_test-switches");

/// Words with fewer awake rows are *thin*. Unoptimised, only empty ones are.
const THICK_ROWS_MIN: usize = if IS_OPTIMISED { run::THICK_ROWS_MIN } else { 1 };
/// A list ends after the word that brings it to this length.
const LISTED_ROWS: usize = 256;

/// Room for the slots of a list.
pub(super) type List = [MaybeUninit<u32>; LISTED_ROWS + THICK_ROWS_MIN];

pub(super) struct Walk<Groups> {
    groups: Groups,
    group: usize,
    /// Those of the group that are still to come.
    words: u64,
}

impl<Groups: Iterator<Item = (usize, u64)>> Walk<Groups> {
    /// The groups are the batch's.
    #[inline(always)]
    pub(super) fn new(groups: Groups) -> Self {
        Self {
            groups,
            group: 0,
            words: 0,
        }
    }

    /// Takes the next word's rows out of the batch, if it is of that kind.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take(&mut self, batch: &mut Batch<'_>, is_thick: bool) -> Option<(usize, u64)> {
        while self.words == 0 {
            (self.group, self.words) = self.groups.next()?;
        }
        let word = self.group * WORD_BITS + self.words.trailing_zeros() as usize;
        let rows = &mut batch.words[word - batch.first_word];
        if (rows.count_ones() as usize >= THICK_ROWS_MIN) != is_thick {
            return None;
        }
        self.words &= self.words - 1;
        Some((word, std::mem::take(rows)))
    }

    /// The next word and its rows, if it is thick.
    #[inline(always)]
    pub(super) fn thick(&mut self, batch: &mut Batch<'_>) -> Option<(usize, u64)> {
        self.take(batch, true)
    }

    /// Lists rows up to the next thick word. Returns `None` if no thin word came next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn thin<'a>(
        &mut self,
        batch: &mut Batch<'_>,
        list: &'a mut List,
    ) -> Option<&'a [u32]> {
        let (mut next, mut count) = (Some(self.take(batch, false)?), 0);
        while let Some((word, mut rows)) = next {
            let room = &mut list[count..][..THICK_ROWS_MIN];
            count += rows.count_ones() as usize;
            // Four at a time, so that most words take one turn. The next word overwrites the excess.
            for four in room.as_chunks_mut::<4>().0 {
                for slot in four {
                    slot.write(slot_at(word, rows.trailing_zeros() as usize));
                    rows &= rows.wrapping_sub(1);
                }
                if rows == 0 {
                    break;
                }
            }
            next = if count < LISTED_ROWS {
                self.take(batch, false)
            } else {
                None
            };
        }
        // SAFETY: each word wrote at least as many as it counted.
        Some(unsafe { list[..count].assume_init_ref() })
    }
}
