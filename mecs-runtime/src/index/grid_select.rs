//! Tests the entries of an area with few branches that depend on the data.
//!
//! Rows of cells are short and of every length, so a loop over each would mispredict its end.
//! Instead their indexes are joined into one batch, and a test only sets a bit.

use core::array;
use core::ops::Range;

use super::grid::Entry;
use super::grid_cells::Area;
use super::{Grid, Point};

/// How many indexes are written at once, however few are wanted.
const STRIDE: usize = 16;
const BATCH: usize = u64::BITS as usize;

impl<P: Point> Grid<P> {
    /// Calls `visit` on each entry in `area` that passes `test`, with its index. It may also visit
    /// entries outside `area` that pass, and visit one more than once.
    #[inline(always)]
    pub(super) fn select(
        &self,
        area: Area,
        test: impl Fn(&Entry<P>) -> bool,
        mut visit: impl FnMut(u32, &Entry<P>),
    ) {
        let entries = self.entries.as_slice();
        let (mut batch, mut count) = ([0; BATCH], 0);
        self.candidates(
            area,
            #[inline(always)]
            |Range { mut start, end }| loop {
                if count > BATCH - STRIDE {
                    drain(entries, &batch[..count], &test, &mut visit);
                    count = 0;
                }
                let indexes: [u32; STRIDE] = array::from_fn(|step| start as u32 + step as u32);
                batch[count..count + STRIDE].copy_from_slice(&indexes);
                count += STRIDE.min(end - start);
                start += STRIDE;
                if start >= end {
                    break;
                }
            },
        );
        drain(entries, &batch[..count], &test, &mut visit);
    }
}

#[inline(always)]
fn drain<P>(
    entries: &[Entry<P>],
    batch: &[u32],
    test: &impl Fn(&Entry<P>) -> bool,
    visit: &mut impl FnMut(u32, &Entry<P>),
) {
    let mut passed = (batch.iter().rev()).fold(0, |bits, &index| {
        2 * bits + u64::from(test(&entries[index as usize]))
    });
    while passed != 0 {
        let index = batch[passed.trailing_zeros() as usize];
        visit(index, &entries[index as usize]);
        passed &= passed - 1;
    }
}
