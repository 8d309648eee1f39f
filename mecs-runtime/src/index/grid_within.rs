//! The entities within a radius: gathered without branches, then put in entity order.

use core::cell::RefCell;
use core::fmt;
use core::iter::FusedIterator;

use super::grid::Entry;
use super::{Grid, Point};
use crate::primitives::Entity;

/// A result of more entities than this goes in a pooled `Vec`.
const INLINE: usize = 64;

impl<P: Point> Grid<P> {
    /// The entities at most `radius` from `center`, in entity order.
    #[inline]
    pub fn within(&self, center: P, radius: P::Radius) -> Within<'_, P> {
        let mut found = Within {
            entries: &self.entries,
            next: 0,
            count: 0,
            inline: [0; INLINE],
            spill: None,
        };
        let radius: f64 = radius.into();
        if radius >= 0.0 {
            self.gather(center, radius, &mut found);
        }
        found
    }

    fn gather(&self, center: P, radius: f64, found: &mut Within<'_, P>) {
        let limit = P::squared(radius);
        let (mut slots, mut indexes, mut count) = ([0; INLINE], [0; INLINE], 0);
        self.select(
            self.lattice.around(center, radius),
            |entry| entry.is_within(center, limit),
            #[inline(always)]
            |index, entry| {
                if count < INLINE {
                    (slots[count], indexes[count]) = (entry.entity.slot(), index);
                    count += 1;
                } else {
                    found
                        .spill
                        .get_or_insert_with(Spill::take)
                        .push(entry.entity.slot(), index);
                }
            },
        );
        let sorted = &mut found.inline;
        found.count = match (&mut found.spill, count) {
            (None, ..=8) => sort_by_rank::<8>(&slots, &indexes, count, sorted),
            (None, ..=16) => sort_by_rank::<16>(&slots, &indexes, count, sorted),
            (None, ..=32) => sort_by_rank::<32>(&slots, &indexes, count, sorted),
            (None, _) => sort_by_rank::<INLINE>(&slots, &indexes, count, sorted),
            (Some(spill), _) => {
                slots
                    .into_iter()
                    .zip(indexes)
                    .for_each(|(slot, index)| spill.push(slot, index));
                spill.0.sort_unstable();
                spill.0.dedup();
                spill.0.len()
            }
        };
    }
}

/// Writes the first `count` indexes (at most `N`) to `sorted` in slot order, each once, and returns
/// how many that leaves.
///
/// An entry's rank is the number of lower slots. Counting those is quadratic, but it vectorises and
/// compares without branching, which suits these sizes.
#[inline(always)]
fn sort_by_rank<const N: usize>(
    slots: &[u32; INLINE],
    indexes: &[u32; INLINE],
    count: usize,
    sorted: &mut [u32; INLINE],
) -> usize {
    let mut ranks = [0_u32; N];
    for &other in &slots[..count] {
        for (rank, &slot) in ranks.iter_mut().zip(slots) {
            *rank += u32::from(other < slot);
        }
    }
    let mut filled = 0_u64;
    for (&rank, &index) in ranks.iter().zip(&indexes[..count]) {
        sorted[rank as usize % INLINE] = index;
        filled |= 1 << (rank as usize % INLINE);
    }
    if filled.trailing_ones() as usize == count {
        count
    } else {
        close_gaps(sorted, filled)
    }
}

/// An entry that was visited twice takes one rank, and leaves the next unfilled.
#[cold]
fn close_gaps(sorted: &mut [u32; INLINE], filled: u64) -> usize {
    let mut count = 0;
    for rank in (0..INLINE).filter(|rank| filled >> rank & 1 == 1) {
        sorted[count] = sorted[rank];
        count += 1;
    }
    count
}

/// The entities that [`Grid::within`] found, in entity order.
pub struct Within<'a, P: Point> {
    entries: &'a [Entry<P>],
    next: usize,
    count: usize,
    /// Indexes into `entries`, unless there is a spill.
    inline: [u32; INLINE],
    spill: Option<Spill>,
}

impl<P: Point> Within<'_, P> {
    /// Yields each entity with its indexed point, which spares looking that up.
    #[inline]
    pub fn with_points(self) -> impl ExactSizeIterator<Item = (Entity, P)> {
        WithPoints(self)
    }

    #[inline]
    fn next_with_point(&mut self) -> Option<(Entity, P)> {
        if self.next == self.count {
            return None;
        }
        let index = match &self.spill {
            None => self.inline[self.next % INLINE],
            Some(spill) => spill.0[self.next] as u32,
        };
        self.next += 1;
        let entry = self.entries[index as usize];
        Some((entry.entity, entry.point))
    }
}

impl<P: Point> Iterator for Within<'_, P> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.next_with_point().map(|(entity, _)| entity)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count - self.next, Some(self.count - self.next))
    }
}

impl<P: Point> ExactSizeIterator for Within<'_, P> {}
impl<P: Point> FusedIterator for Within<'_, P> {}

impl<P: Point> fmt::Debug for Within<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Within")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

struct WithPoints<'a, P: Point>(Within<'a, P>);

impl<P: Point> Iterator for WithPoints<'_, P> {
    type Item = (Entity, P);

    #[inline]
    fn next(&mut self) -> Option<(Entity, P)> {
        self.0.next_with_point()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<P: Point> ExactSizeIterator for WithPoints<'_, P> {}

/// A large result: each item has a slot in its high half and an entry's index in its low half.
/// Its memory goes back to the thread's pool, which holds several because queries nest.
struct Spill(Vec<u64>);

thread_local! {
    static POOL: RefCell<Vec<Vec<u64>>> = const { RefCell::new(Vec::new()) };
}

impl Spill {
    fn take() -> Self {
        Self(
            POOL.try_with(|pool| pool.borrow_mut().pop())
                .ok()
                .flatten()
                .unwrap_or_default(),
        )
    }

    #[inline]
    fn push(&mut self, slot: u32, index: u32) {
        self.0.push(u64::from(slot) << 32 | u64::from(index));
    }
}

impl Drop for Spill {
    fn drop(&mut self) {
        self.0.clear();
        // The pool is gone only while the thread ends, when the memory may as well be freed.
        let _ = POOL.try_with(|pool| pool.borrow_mut().push(core::mem::take(&mut self.0)));
    }
}
