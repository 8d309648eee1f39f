//! A grid's entries, and how they follow changes.
//!
//! The entries have two parts. The front is sorted by bucket and then slot, so that a row of cells is
//! one slice. A move within a cell overwrites its entry. Any other change leaves a tombstone,
//! appends to the back part (the overlay, which is chained by hash), or both. Once those make up a
//! set fraction of the whole, a commit sorts everything again. So each change costs a constant on
//! average.

use core::ops::Range;

use super::Point;
#[cfg(target_arch = "x86_64")]
use super::avx2::Plane;
use super::cells::{Area, Buckets, Lattice};
use super::hits::{HitBuffer, ROW_ENTRIES_MAX};
use super::waking::Move;
use crate::index::topic::{Cell, Changes, hash};
use crate::primitives::{Entity, bytes_of, grow_gently};

/// A commit sorts again when tombstones and overlay exceed one entry in this many.
const DISORDER_RATIO: usize = 8;
/// Searching the overlay costs a query about as much as sorting this many entries.
const SORTED_PER_QUERY: usize = 24;
const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone)]
pub(in crate::index) struct Table<P> {
    pub(super) lattice: Lattice,
    /// The entries, as two columns. A tombstone has no entity, and is at `P::NOWHERE` if there is
    /// such a point. Padding for a row of a search follows the points.
    pub(super) points: Vec<P>,
    pub(super) entities: Vec<Entity>,
    live_count: usize,
    /// By slot. One is stale unless its entry holds the slot.
    pub(super) places: Vec<Place>,
    /// No entry is outside these cells.
    pub(super) bounds: Area,

    sorted_count: usize,
    buckets: Buckets,
    /// Where each bucket begins among the entries, and then where the last one ends.
    pub(super) starts: Vec<u32>,
    /// Only while the entries are in order.
    #[cfg(target_arch = "x86_64")]
    pub(super) plane: Option<Plane>,

    /// The newest overlay entry of each chain. Its length is a power of two.
    chain_heads: Vec<u32>,
    /// For each overlay entry, the one before it in its chain.
    chain_links: Vec<u32>,

    /// Whether the next sort puts `unsorted` in place of the entries.
    is_cleared: bool,
    unsorted: Vec<(Entity, P)>,
    /// Kept between sorts for its memory.
    spare_buckets: Vec<u32>,
    pub(in crate::index) changes: Changes<Move<P>>,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    index: u32,
    /// As of the last sort. It is only a hint.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub(super) bucket: u32,
}

impl<P: Point> Table<P> {
    /// A cell size that is not positive and finite counts as 1.
    pub(super) fn new(cell_size: f32) -> Self {
        Self {
            lattice: Lattice::new(cell_size),
            points: vec![P::ORIGIN; ROW_ENTRIES_MAX],
            entities: Vec::new(),
            live_count: 0,
            places: Vec::new(),
            bounds: Area::EMPTY,
            sorted_count: 0,
            buckets: Buckets::NONE,
            starts: Vec::new(),
            #[cfg(target_arch = "x86_64")]
            plane: None,
            chain_heads: vec![NO_ENTRY],
            chain_links: Vec::new(),
            is_cleared: false,
            unsorted: Vec::new(),
            spare_buckets: Vec::new(),
            changes: Changes::NONE,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.live_count
    }

    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> (Entity, P) {
        (self.entities[index], self.points[index])
    }

    pub(super) fn moved(&self, mut place: impl FnMut(Entity, P) -> Option<P>) -> Self {
        let mut moved = Self::new(self.lattice.cell_size as f32);
        moved.clear();
        let indexes = (0..self.places.len() as u32).filter_map(|slot| self.find(slot));
        for (entity, point) in indexes.map(|index| self.entry(index)) {
            moved.push(place(entity, point).map(|point| (entity, point)));
        }
        moved.commit();
        moved
    }

    /// Replaces whatever the entity's slot held.
    pub(crate) fn set(&mut self, entity: Entity, point: P) {
        debug_assert!(entity.is_some() && !self.is_cleared);
        let (cell, held) = (self.lattice.cell(point), self.find(entity.slot()));
        let old = held.map(|index| self.entry(index));
        if old.is_some_and(|old| old.0 == entity && bytes_of(&old.1) == bytes_of(&point)) {
            return;
        }
        let (slot, ends) = (entity.slot(), [old.map_or(point, |old| old.1), point]);
        self.changes.push(Move { slot, ends }, self.live_count);
        if let Some(index) = held {
            if self.lattice.cell(self.points[index]) == cell {
                (self.entities[index], self.points[index]) = (entity, point);
                return;
            }
            self.make_tombstone(index);
        }
        let index = self.entities.len() as u32;
        self.points.insert(index as usize, point);
        self.entities.push(entity);
        #[cfg(target_arch = "x86_64")]
        (self.plane = None);
        self.live_count += 1;
        self.bounds = self.bounds.including(cell);
        self.make_place(entity.slot());
        self.places[entity.slot() as usize].index = index;
        let chain = self.chain_of(block_of(cell));
        self.chain_links
            .push(core::mem::replace(&mut self.chain_heads[chain], index));
    }

    /// Does nothing if the slot is not held.
    pub(crate) fn remove(&mut self, slot: u32) {
        if let Some(index) = self.find(slot) {
            let ends = [self.points[index]; 2];
            self.changes.push(Move { slot, ends }, self.live_count);
            self.make_tombstone(index);
        }
    }

    /// Removes everything, keeping the memory. Queries must wait for `commit`.
    pub(crate) fn clear(&mut self) {
        self.is_cleared = true;
        self.live_count = 0;
        self.changes.forget();
    }

    /// A quicker `set` after `clear`, in order of slot. Anything else must wait for `commit`.
    #[inline]
    pub(crate) fn push(&mut self, entries: impl IntoIterator<Item = (Entity, P)>) {
        self.unsorted.extend(entries);
    }

    /// Sorts the overlay in if about this many queries are coming, and would lose more time to it.
    pub(crate) fn expect_queries(&mut self, count: usize) {
        if !self.chain_links.is_empty() && count * SORTED_PER_QUERY >= self.live_count {
            self.sort();
        }
    }

    /// Ends a batch of changes.
    pub(crate) fn commit(&mut self) {
        let disorder = self.chain_links.len() + (self.entities.len() - self.live_count);
        if self.is_cleared || disorder > self.live_count / DISORDER_RATIO {
            self.sort();
        }
    }

    /// Calls `visit` with ranges of entries that cover `area`.
    #[inline(always)]
    pub(super) fn candidates(&self, area: Area, mut visit: impl FnMut(Range<usize>)) {
        debug_assert!(!self.is_cleared, "the grid was queried before its commit");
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
            return visit(self.sorted_count..self.entities.len());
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
    pub(super) fn candidates_in_bounds(&self, area: Area, visit: impl FnMut(Range<usize>)) {
        let area = area.intersection(self.bounds);
        if area.cell_count() > 0 {
            self.candidates(area, visit);
        }
    }

    /// Whether `candidates` come cell by cell, each once.
    #[inline(always)]
    pub(super) fn is_in_order(&self) -> bool {
        matches!(self.buckets, Buckets::Dense { .. }) && self.chain_links.is_empty()
    }

    #[inline]
    fn chain_of(&self, block: Cell) -> usize {
        hash(block) & (self.chain_heads.len() - 1)
    }

    #[inline]
    fn find(&self, slot: u32) -> Option<usize> {
        let index = self.places.get(slot as usize)?.index as usize;
        let entity = self.entities.get(index)?;
        (entity.is_some() && entity.slot() == slot).then_some(index)
    }

    #[inline]
    pub(super) fn point_of(&self, slot: u32) -> Option<P> {
        self.find(slot).map(|index| self.points[index])
    }

    fn make_tombstone(&mut self, index: usize) {
        let point = &mut self.points[index];
        (self.entities[index], *point) = (Entity::NONE, P::NOWHERE.unwrap_or(*point));
        self.live_count -= 1;
    }

    #[inline]
    fn make_place(&mut self, slot: u32) {
        if self.places.len() <= slot as usize {
            self.places.resize(
                slot as usize + 1,
                Place {
                    index: NO_ENTRY,
                    bucket: 0,
                },
            );
        }
    }

    fn sort(&mut self) {
        let overlay_count = self.chain_links.len().min(self.live_count);
        if std::mem::take(&mut self.is_cleared) {
            self.make_place(self.unsorted.last().map_or(0, |last| last.0.slot()));
        } else {
            let entries = self
                .entities
                .iter()
                .copied()
                .zip(self.points.iter().copied());
            self.unsorted
                .extend(entries.filter(|entry| entry.0.is_some()));
        }
        let (count, lattice) = (self.unsorted.len(), self.lattice);
        self.bounds = lattice.around_all(self.unsorted.iter().map(|entry| entry.1));
        let buckets = Buckets::new(self.bounds, count);

        // Room for any spread of this many entries, so that their moves never allocate here.
        self.starts.clear();
        self.starts.reserve(Buckets::count_max(count) + 2);
        self.starts.resize(buckets.count() + 2, 0);

        // Counts sit two places late. Summing makes them starts one place late, and filling the
        // buckets advances each of those to the next bucket's start.
        let starts = self.starts.as_mut_slice();
        self.spare_buckets.clear();
        let points = self.unsorted.iter().map(|entry| entry.1);
        buckets.extend(&mut self.spare_buckets, lattice, points);
        self.spare_buckets
            .iter()
            .for_each(|&bucket| starts[bucket as usize + 2] += 1);
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }

        // That leaves room for an overlay, which would otherwise double the memory.
        grow_gently(&mut self.entities, count, Entity::NONE);
        grow_gently(&mut self.points, count + ROW_ENTRIES_MAX, P::ORIGIN);
        self.entities.truncate(count);
        self.points.truncate(count + ROW_ENTRIES_MAX);
        let (entities, points) = (&mut self.entities[..count], &mut self.points[..count]);
        let places = self.places.as_mut_slice();
        for (&(entity, point), &bucket) in self.unsorted.iter().zip(&self.spare_buckets) {
            let next = &mut starts[bucket as usize + 1];
            let index = core::mem::replace(next, *next + 1);
            (entities[index as usize], points[index as usize]) = (entity, point);
            places[entity.slot() as usize] = Place { index, bucket };
        }
        self.unsorted.clear();
        (self.buckets, self.sorted_count, self.live_count) = (buckets, count, count);
        self.sort_buckets_from(count - overlay_count);
        self.chain_links.clear();
        self.chain_heads.clear();
        self.chain_heads
            .resize((2 * count / DISORDER_RATIO).next_power_of_two(), NO_ENTRY);
        #[cfg(target_arch = "x86_64")]
        (self.plane = match buckets {
            Buckets::Dense { area, .. } => Plane::new::<P>(lattice, area, &mut self.starts),
            Buckets::Hashed { .. } => None,
        });
    }

    /// The counting sort is stable, so only buckets that took from the overlay are out of order.
    fn sort_buckets_from(&mut self, first: usize) {
        let mut buckets = std::mem::take(&mut self.spare_buckets);
        buckets[first..].sort_unstable();
        for bucket in buckets[first..]
            .chunk_by(u32::eq)
            .map(|same| same[0] as usize)
        {
            let range = self.starts[bucket] as usize..self.starts[bucket + 1] as usize;
            // A sort takes kilobytes of code, so this borrows that of a search.
            let mut found = HitBuffer::take();
            let hits = found.hits();
            self.gather(range.clone(), hits, |_| true);
            hits.sort_by_entity(&self.entities);
            let entry = |index: usize| (self.entities[index], self.points[index]);
            self.unsorted.extend(hits.indexes().map(entry));
            for (index, (entity, point)) in range.zip(self.unsorted.drain(..)) {
                (self.entities[index], self.points[index]) = (entity, point);
                self.places[entity.slot() as usize].index = index as u32;
            }
        }
        self.spare_buckets = buckets;
    }
}

/// The overlay is thin, so it is chained by blocks two cells wide, of which a query needs fewer.
#[inline]
fn block_of(cell: Cell) -> Cell {
    cell.map(|number| number >> 1)
}
