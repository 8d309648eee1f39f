//! Asks for scattered rows some way ahead of the driver. The processor cannot foresee them, so each
//! would otherwise wait for memory in turn.

use super::WHOLE_WORD_ROWS_MIN;
use crate::primitives::{Bits, WORD_BITS};
use crate::query::Fetch;
use crate::run::Batch;

/// A world of fewer groups than this is likely to be in cache.
pub(super) const PREFETCHED_GROUPS_MIN: usize = 32;

/// How far ahead to keep: about as many loads as a core can wait for at once.
const LEAD_WORDS: u32 = 16;

pub(super) struct Prefetcher<Groups> {
    groups: Groups,
    lead_words: u32,
}

impl<Groups: Iterator<Item = (usize, u64)>> Prefetcher<Groups> {
    #[inline(always)]
    pub(super) fn new(groups: Groups) -> Self {
        Self {
            groups,
            lead_words: 0,
        }
    }

    /// Gets far enough ahead of the group with these `words`, which the driver is about to begin.
    ///
    /// # Safety
    /// The groups are the batch's, and its rows have what `F` requires.
    #[inline(always)]
    pub(super) unsafe fn advance<F: Fetch>(
        &mut self,
        mut cursor: F::Cursor,
        batch: &Batch<'_>,
        words: u64,
    ) {
        while self.lead_words < words.count_ones() + LEAD_WORDS {
            let Some((group, words)) = self.groups.next() else {
                return;
            };
            self.lead_words += words.count_ones();
            for word in Bits(words).map(|position| group * WORD_BITS + position) {
                let rows = batch.words[word - batch.first_word];
                if rows.count_ones() >= WHOLE_WORD_ROWS_MIN {
                    break;
                }
                if rows != 0 {
                    // SAFETY: the word has a matching row.
                    unsafe { F::seek(&mut cursor, word) };
                    F::prefetch(cursor, rows.trailing_zeros() as usize);
                    // The end of the last row, since a value may lie across two cache lines.
                    F::prefetch(cursor, rows.ilog2() as usize + 1);
                }
            }
        }
        self.lead_words -= words.count_ones();
    }
}
