//! The spatial index, and how it follows changes.
//!
//! `entries` has two parts. The front is sorted by bucket and then slot, so that a row of cells is
//! one slice. A move within a cell overwrites its entry. Any other change leaves a tombstone,
//! appends to the back part (the overlay, which is chained by hash), or both. Once those make up a
//! set fraction of the whole, a commit sorts everything again. So each change costs a constant on
//! average.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod cast;
mod cells;
mod hits;
mod point;
mod search;
mod segment;
#[cfg(test)]
mod tests;

pub use cast::Cast;
pub(super) use point::Metric;
pub use point::Point;
pub use search::Within;

use core::fmt;
use core::ops::Range;

use crate::primitives::Entity;
use cells::{Area, Buckets, Cell, Lattice, hash};

/// A commit sorts again when tombstones and overlay exceed one entry in this many.
const DISORDER_RATIO: usize = 8;
/// Searching the overlay costs a query about as much as sorting this many entries.
const SORTED_PER_QUERY: usize = 4;
const NO_ENTRY: u32 = u32::MAX;

/// Finds entities by place, exactly as a scan of them all would.
///
/// A point is within a radius when `point.distance_squared(center) <= radius * radius`, so one with
/// a NaN never is. A negative or NaN radius finds nothing. Coordinates are unbounded. Queries are
/// quickest when the cell size is near their radius.
#[derive(Clone)]
pub struct Grid<P: Point> {
    lattice: Lattice,
    entries: Vec<Entry<P>>,
    live_count: usize,
    /// The index of each slot's entry. It is stale unless that entry holds the slot.
    places: Vec<u32>,
    /// No entry is outside these cells.
    bounds: Area,

    sorted_count: usize,
    buckets: Buckets,
    /// Where each bucket begins in `entries`, and then where the last one ends.
    starts: Vec<u32>,

    /// The newest overlay entry of each chain. Its length is a power of two.
    chain_heads: Vec<u32>,
    /// For each overlay entry, the one before it in its chain.
    chain_links: Vec<u32>,

    /// Entries were pushed, and are in neither `places` nor a chain.
    has_pushed: bool,
    /// Kept between sorts for their memory.
    spare_entries: Vec<Entry<P>>,
    spare_buckets: Vec<u32>,
}

/// A tombstone has no entity, and is at `P::NOWHERE` if there is such a point.
#[derive(Clone, Copy)]
#[repr(C)]
struct Entry<P> {
    point: P,
    entity: Entity,
}

impl<P: Point> Entry<P> {
    #[inline(always)]
    fn is_within(&self, center: P, limit: P::Squared) -> bool {
        let is_near = self.point.squared_distance(center) <= limit;
        is_near & (P::NOWHERE.is_some() || self.entity.is_some())
    }
}

impl<P: Point> Grid<P> {
    /// A cell size that is not positive and finite counts as 1.
    pub(crate) fn new(cell_size: f32) -> Self {
        Self {
            lattice: Lattice::new(cell_size),
            entries: Vec::new(),
            live_count: 0,
            places: Vec::new(),
            bounds: Area::EMPTY,
            sorted_count: 0,
            buckets: Buckets::NONE,
            starts: Vec::new(),
            chain_heads: vec![NO_ENTRY],
            chain_links: Vec::new(),
            has_pushed: false,
            spare_entries: Vec::new(),
            spare_buckets: Vec::new(),
        }
    }

    /// How many entities it holds.
    pub fn len(&self) -> usize {
        self.live_count
    }

    /// Whether it holds no entity.
    pub fn is_empty(&self) -> bool {
        self.live_count == 0
    }

    /// Another grid, with each entity where `place` puts it, if anywhere.
    pub(crate) fn moved(&self, mut place: impl FnMut(Entity, P) -> Option<P>) -> Self {
        let mut moved = Self::new(self.lattice.cell_size as f32);
        let entries = self.places.iter().zip(0..).filter_map(|(&index, slot)| {
            let entry = self.entries.get(index as usize)?;
            (entry.entity.is_some() && entry.entity.slot() == slot).then_some(entry)
        });
        for entry in entries {
            place(entry.entity, entry.point).inspect(|&point| moved.push(entry.entity, point));
        }
        moved.commit();
        moved
    }

    /// Replaces whatever the entity's slot held.
    pub(crate) fn set(&mut self, entity: Entity, point: P) {
        debug_assert!(entity.is_some());
        let cell = self.lattice.cell(point);
        if let Some(index) = self.find(entity.slot()) {
            if self.lattice.cell(self.entries[index].point) == cell {
                self.entries[index] = Entry { point, entity };
                return;
            }
            self.make_tombstone(index);
        }
        let index = self.entries.len() as u32;
        self.entries.push(Entry { point, entity });
        self.live_count += 1;
        self.bounds = self.bounds.including(cell);
        self.make_place(entity.slot());
        self.places[entity.slot() as usize] = index;
        let chain = self.chain_of(block_of(cell));
        self.chain_links
            .push(core::mem::replace(&mut self.chain_heads[chain], index));
    }

    /// Does nothing if the slot is not held.
    pub(crate) fn remove(&mut self, slot: u32) {
        if let Some(index) = self.find(slot) {
            self.make_tombstone(index);
        }
    }

    /// Removes everything, keeping the memory.
    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.live_count = 0;
        self.bounds = Area::EMPTY;
        self.reset_overlay(Buckets::NONE);
    }

    /// A quicker `set` for refilling, in order of slot. Queries must wait for `commit`.
    #[inline]
    pub(crate) fn push(&mut self, entity: Entity, point: P) {
        debug_assert!(entity.is_some());
        self.entries.push(Entry { point, entity });
        self.live_count += 1;
        self.has_pushed = true;
    }

    /// Sorts the overlay in if about this many queries are coming, and would lose more time to it.
    pub(crate) fn expect_queries(&mut self, count: usize) {
        if !self.chain_links.is_empty() && count * SORTED_PER_QUERY >= self.live_count {
            self.sort();
        }
    }

    /// Ends a batch of changes.
    pub(crate) fn commit(&mut self) {
        let disorder = self.chain_links.len() + (self.entries.len() - self.live_count);
        if self.has_pushed || disorder > self.live_count / DISORDER_RATIO {
            self.sort();
        }
    }

    /// Calls `visit` with ranges of `entries` that cover `area`.
    #[inline(always)]
    fn candidates(&self, area: Area, mut visit: impl FnMut(Range<usize>)) {
        debug_assert!(!self.has_pushed, "the grid was queried before its commit");
        self.buckets.cover(
            area,
            self.sorted_count,
            #[inline(always)]
            |run| visit(self.starts[run.start] as usize..self.starts[run.end] as usize),
        );
        if self.chain_links.is_empty() {
            return;
        }
        let blocks = Area {
            low: block_of(area.low),
            high: block_of(area.high),
        };
        if blocks.cell_count() > self.chain_links.len() {
            return visit(self.sorted_count..self.entries.len());
        }
        blocks.for_each_row(
            #[inline(always)]
            |y, z| {
                for x in blocks.low[0]..blocks.high[0] + 1 {
                    let mut link = self.chain_heads[self.chain_of([x, y, z])];
                    while link != NO_ENTRY {
                        let index = link as usize;
                        visit(index..index + 1);
                        link = self.chain_links[index - self.sorted_count];
                    }
                }
            },
        );
    }

    /// As `candidates`, for an area that may be empty or reach far beyond the entries.
    #[inline(always)]
    fn candidates_in_bounds(&self, area: Area, visit: impl FnMut(Range<usize>)) {
        let area = area.intersection(self.bounds);
        if area.cell_count() > 0 {
            self.candidates(area, visit);
        }
    }

    /// The cells and where each starts in `entries`, row by row, if that leads to every entry.
    #[inline(always)]
    fn as_dense(&self) -> Option<(Area, &[u32])> {
        match self.buckets {
            Buckets::Dense { area, .. } if self.chain_links.is_empty() => {
                Some((area, &self.starts))
            }
            _ => None,
        }
    }

    #[inline]
    fn chain_of(&self, block: Cell) -> usize {
        hash(block) & (self.chain_heads.len() - 1)
    }

    #[inline]
    fn find(&mut self, slot: u32) -> Option<usize> {
        if self.has_pushed {
            self.sort();
        }
        let index = *self.places.get(slot as usize)? as usize;
        let entity = self.entries.get(index)?.entity;
        (entity.is_some() && entity.slot() == slot).then_some(index)
    }

    fn make_tombstone(&mut self, index: usize) {
        let entry = &mut self.entries[index];
        *entry = Entry {
            point: P::NOWHERE.unwrap_or(entry.point),
            entity: Entity::NONE,
        };
        self.live_count -= 1;
    }

    #[inline]
    fn make_place(&mut self, slot: u32) {
        if self.places.len() <= slot as usize {
            self.places.resize(slot as usize + 1, NO_ENTRY);
        }
    }

    fn sort(&mut self) {
        let count = self.live_count;
        if self.entries.len() > count {
            self.entries.retain(|entry| entry.entity.is_some());
        }
        let lattice = self.lattice;
        let (area, last_slot) =
            self.entries
                .iter()
                .fold((Area::EMPTY, 0), |(area, slot), entry| {
                    (
                        area.including(lattice.cell(entry.point)),
                        entry.entity.slot().max(slot),
                    )
                });
        self.make_place(last_slot);
        self.bounds = area;
        let buckets = Buckets::new(area, count);

        // Room for any spread of this many entries, so that their moves never allocate here.
        self.starts.clear();
        self.starts.reserve(Buckets::count_max(count) + 2);
        self.starts.resize(buckets.count() + 2, 0);

        // Counts sit two places late. Summing makes them starts one place late, and filling the
        // buckets advances each of those to the next bucket's start.
        let starts = self.starts.as_mut_slice();
        self.spare_buckets.clear();
        self.spare_buckets.extend(self.entries.iter().map(|entry| {
            let bucket = buckets.of(lattice.cell(entry.point));
            starts[bucket + 2] += 1;
            bucket as u32
        }));
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }

        let sorted = &mut self.spare_entries;
        sorted.reserve_exact(self.entries.capacity().saturating_sub(sorted.len()));
        sorted.truncate(count);
        sorted.extend_from_slice(&self.entries[sorted.len()..]);
        let (sorted, places) = (sorted.as_mut_slice(), self.places.as_mut_slice());
        for (entry, &bucket) in self.entries.iter().zip(&self.spare_buckets) {
            let next = &mut starts[bucket as usize + 1];
            sorted[*next as usize] = *entry;
            places[entry.entity.slot() as usize] = *next;
            *next += 1;
        }
        core::mem::swap(&mut self.entries, &mut self.spare_entries);
        self.sort_overlay_buckets();
        self.reset_overlay(buckets);
    }

    /// The counting sort is stable, so only buckets that took from the overlay are out of order.
    fn sort_overlay_buckets(&mut self) {
        let first = self.live_count.saturating_sub(self.chain_links.len());
        let buckets = &mut self.spare_buckets[first..];
        buckets.sort_unstable();
        for same in buckets.chunk_by(u32::eq) {
            let start = self.starts[same[0] as usize];
            let end = self.starts[same[0] as usize + 1];
            let entries = &mut self.entries[start as usize..end as usize];
            entries.sort_unstable_by_key(|entry| entry.entity.slot());
            for (place, entry) in (start..).zip(entries) {
                self.places[entry.entity.slot() as usize] = place;
            }
        }
    }

    /// Takes all of `entries` as sorted by `buckets`.
    fn reset_overlay(&mut self, buckets: Buckets) {
        self.buckets = buckets;
        self.sorted_count = self.entries.len();
        self.has_pushed = false;
        self.chain_links.clear();
        self.chain_heads.clear();
        let chain_count = (2 * self.sorted_count / DISORDER_RATIO).next_power_of_two();
        self.chain_heads.resize(chain_count, NO_ENTRY);
    }
}

/// The overlay is thin, so it is chained by blocks two cells wide, of which a query needs fewer.
#[inline]
fn block_of(cell: Cell) -> Cell {
    cell.map(|number| number >> 1)
}

impl<P: Point> fmt::Debug for Grid<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("cell_size", &self.lattice.cell_size)
            .field("len", &self.live_count)
            .finish_non_exhaustive()
    }
}
