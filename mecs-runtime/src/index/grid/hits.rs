//! The entries that a search of a grid has found.
//!
//! Each thread keeps a stack of spare buffers for them, so that searches allocate nothing, even
//! when one runs inside the loop over another.

use core::cell::Cell;
use core::ops::Range;

use super::{Point, Table};
use crate::primitives::{Bits, Entity};

/// Up to this many hits are sorted by counting lower ones, which is quadratic but has no branch
/// that depends on them.
const RANKED_MAX: usize = 32;

/// How many points are tested at once.
pub(super) const WINDOW: usize = 8;

/// The most entries that a small search has in a row of cells.
pub(super) const ROW_ENTRIES_MAX: usize = 2 * WINDOW;

/// Where each of a small search's rows starts among the entries, less its first bit in the hits.
pub(super) type Bases = [u32; 4];

/// The positions of such a search's hits, in order. They have `ROW_ENTRIES_MAX` bits for each row.
#[inline(always)]
pub(super) fn positions(hits: u64, bases: &Bases) -> impl Iterator<Item = usize> {
    Bits(hits).map(|bit| bases[bit / ROW_ENTRIES_MAX].wrapping_add(bit as u32) as usize)
}

#[cfg(not(target_arch = "x86_64"))]
impl<P: Point> Table<P> {
    pub(super) fn search_windows(&self, _: P, _: f64, _: &mut Bases) -> Option<u64> {
        None
    }

    pub(in crate::index) fn look_ahead(&self, _: u32) {}

    fn gather_windows(&self, _: Range<usize>, _: &mut Hits, _: P, _: f64) -> bool {
        false
    }
}

#[derive(Default)]
pub(super) struct Hits {
    pub count: usize,
    /// Positions in the grid's entries, of which one may come twice until they are sorted. It only
    /// grows, and `count` says how much is in use.
    pub indexes: Vec<u32>,
    /// What a cast has found, with the distances along it.
    pub along: Vec<(Entity, f32)>,
    /// The next spare buffer. There are several because queries nest.
    next: Option<Box<Self>>,
}

impl<P: Point> Table<P> {
    /// Finds the entries within a radius.
    pub(super) fn scan(&self, center: P, radius: f64) -> HitBuffer {
        let mut found = HitBuffer::take();
        let (hits, mut bases) = (found.hits(), Bases::default());
        if let Some(bits) = self.search_windows(center, radius, &mut bases) {
            hits.reserve(3 * ROW_ENTRIES_MAX);
            for index in positions(bits, &bases) {
                hits.indexes[hits.count] = index as u32;
                hits.count += 1;
            }
        } else if radius >= 0.0 {
            let area = self.lattice.around(center, radius);
            self.candidates_in_bounds(area, |range| {
                self.gather_within(range, hits, center, radius)
            });
        }
        found
    }

    /// Adds the entries of a range that are within a radius.
    #[inline(always)]
    pub(super) fn gather_within(
        &self,
        range: Range<usize>,
        hits: &mut Hits,
        center: P,
        radius: f64,
    ) {
        if !self.gather_windows(range.clone(), hits, center, radius) {
            let limit = P::squared(radius);
            self.gather(range, hits, |point| point.squared_distance(center) <= limit);
        }
    }

    /// Adds the entries of a range that pass a test, which `P::NOWHERE` fails.
    #[inline(always)]
    pub(super) fn gather(&self, range: Range<usize>, hits: &mut Hits, test: impl Fn(P) -> bool) {
        hits.reserve(range.len());
        let entries = self.entities[range.clone()]
            .iter()
            .zip(&self.points[range.clone()]);
        for (index, (entity, &point)) in range.zip(entries) {
            hits.indexes[hits.count] = index as u32;
            hits.count += usize::from(test(point) & (P::NOWHERE.is_some() || entity.is_some()));
        }
    }

    /// Puts hits in the order of `for_each_within`.
    #[inline]
    pub(super) fn sort_by_cell(&self, hits: &mut Hits) {
        if !self.is_in_order() {
            // They are mostly in order already, which the sort sees in one pass.
            let key = |index: usize| {
                let [x, y, z] = self.lattice.cell(self.points[index]);
                (z, y, x, self.entities[index].slot())
            };
            // A sort takes kilobytes of code, so all point types share one.
            hits.sort_by_key(&key as &dyn Fn(usize) -> _);
        }
    }
}

impl Hits {
    #[inline(always)]
    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        self.indexes[..self.count]
            .iter()
            .map(|&index| index as usize)
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if self.count + more > self.indexes.len() {
            self.indexes.resize(
                (self.count + more).next_power_of_two().max(2 * RANKED_MAX),
                0,
            );
        }
    }

    pub fn sort_by_entity(&mut self, entities: &[Entity]) {
        match self.count {
            0..=1 => {}
            2..=WINDOW => self.rank::<WINDOW>(entities),
            count if count <= RANKED_MAX => self.rank::<RANKED_MAX>(entities),
            _ => self.sort_by_key(|index| entities[index].slot()),
        }
    }

    #[inline(always)]
    fn rank<const N: usize>(&mut self, entities: &[Entity]) {
        let (mut slots, mut sorted, mut filled) = ([u32::MAX; N], [0; N], 0_u64);
        (slots.iter_mut().zip(self.indexes()))
            .for_each(|(slot, index)| *slot = entities[index].slot());
        for (&slot, &index) in slots.iter().zip(&self.indexes[..self.count]) {
            let rank = slots
                .iter()
                .map(|&other| u32::from(other < slot))
                .sum::<u32>();
            sorted[rank as usize] = index;
            filled |= 1 << rank;
        }
        self.indexes[..N].copy_from_slice(&sorted);
        // An entry that was found twice takes one rank, and leaves the next unfilled.
        if filled.trailing_ones() as usize != self.count {
            self.count = filled.count_ones() as usize;
            (self.indexes.iter_mut().zip(Bits(filled)))
                .for_each(|(index, rank)| *index = sorted[rank]);
        }
    }

    /// No two entries share a key.
    fn sort_by_key<K: Ord>(&mut self, key: impl Fn(usize) -> K) {
        let indexes = &mut self.indexes[..self.count];
        indexes.sort_unstable_by_key(|&index| key(index as usize));
        self.count = 0;
        for position in 0..indexes.len() {
            if position == 0 || indexes[self.count - 1] != indexes[position] {
                indexes[self.count] = indexes[position];
                self.count += 1;
            }
        }
    }
}

thread_local! {
    static SPARE: Cell<Option<Box<Hits>>> = const { Cell::new(None) };
}

/// A buffer that goes back to the thread's spares when it is dropped.
pub(super) struct HitBuffer(Option<Box<Hits>>);

impl HitBuffer {
    #[inline]
    pub fn take() -> Self {
        let spare = SPARE.try_with(|spare| {
            let mut hits = spare.take()?;
            spare.set(hits.next.take());
            hits.count = 0;
            Some(hits)
        });
        Self(spare.ok().flatten())
    }

    #[inline]
    pub fn hits(&mut self) -> &mut Hits {
        self.0.get_or_insert_with(Box::default)
    }
}

impl Drop for HitBuffer {
    #[inline]
    fn drop(&mut self) {
        if let Some(mut hits) = self.0.take() {
            // The spares are gone only while the thread ends, when the memory may as well be freed.
            let _ = SPARE.try_with(|spare| {
                hits.next = spare.take();
                spare.set(Some(hits));
            });
        }
    }
}
