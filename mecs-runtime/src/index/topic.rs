//! What a row has looked at, and where an index has changed, in terms that can be matched.
//!
//! A *topic* is a hash of one thing that can change: an entity's slot, a key, or a block of cells. Two
//! things may share one, which only wakes a row for nothing.

use crate::primitives::{Bits, Entity};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A cell's number along x, y and z. A key stands in one as its two halves.
pub(super) type Cell = [i32; 3];

#[inline]
pub(super) fn hash(cell: Cell) -> usize {
    let [x, y, z] = cell.map(|number| u64::from(number.cast_unsigned()));
    let mixed = (x << 32 | y).wrapping_add(z.wrapping_mul(0xd6e8_feb8_6659_fd93));
    let mixed = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
}

/// A block of level `n` is `2^n` cells wide.
fn topic_of(block: Cell, level: usize) -> u32 {
    (hash(block) ^ level) as u32
}

/// Visits each topic of these `levels` that a change in a cell bears on. Keys have no `axes`, and so no neighbours.
#[inline]
pub(super) fn topics_of(
    cell: Cell,
    axes: usize,
    levels: u32,
    wake: &mut impl FnMut(Woken) -> Option<()>,
) -> Option<()> {
    let [xs, ys, zs] = [0, 1, 2].map(|axis| if axis < axes { 3 } else { 1 });
    for level in Bits(levels.into()) {
        let [x, y, z] = cell.map(|it| it >> level);
        for (dy, dz) in (0..zs).flat_map(|dz| (0..ys).map(move |dy| (dy, dz))) {
            for dx in 0..xs {
                wake(Woken::Topic(topic_of([x - dx, y - dy, z - dz], level)))?;
            }
        }
    }
    Some(())
}

/// Whom a change may concern.
#[derive(Clone, Copy)]
pub(crate) enum Woken {
    Topic(u32),
    Row(u32),
}

/// How widely a system's rows have searched.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interest {
    /// A bit for each level of block among their topics.
    pub(crate) levels: u32,
    /// The furthest that one has searched around its own entry in a grid, or 0 if none has.
    pub(crate) reach: u32,
    /// The [`Interest::mark`] of each grid where one has.
    pub(crate) grids: u32,
    /// Whether one has looked at a neighbour that it found there.
    pub(crate) has_neighbours: bool,
}

impl Interest {
    /// For the index at this position in a system's manifest.
    pub(crate) fn mark(position: usize) -> u32 {
        1 << (position % u32::BITS as usize)
    }

    /// The part that concerns one index.
    pub(crate) fn in_index(self, position: usize) -> Self {
        match self.grids & Self::mark(position) {
            0 => Self {
                levels: self.levels,
                ..Self::default()
            },
            _ => self,
        }
    }
}

/// The looks of one batch's calls. It is `Sync` because a system may search on threads of its own.
#[derive(Default)]
pub(crate) struct LookLog {
    row: AtomicU32,
    levels: AtomicU32,
    reach: AtomicU32,
    grids: AtomicU32,
    has_neighbours: AtomicBool,
    /// The `pair` of the last neighbour that a row has found in this run, or 0.
    neighbour: AtomicU64,
    /// Rows in order, each with a topic.
    looks: Mutex<Vec<(u32, u32)>>,
}

impl LookLog {
    pub(crate) fn looks(&self) -> MutexGuard<'_, Vec<(u32, u32)>> {
        self.looks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Widens an interest by the searches since the last call.
    pub(crate) fn widen(&self, interest: &mut Interest) {
        interest.levels |= self.levels.swap(0, Relaxed);
        interest.reach = interest.reach.max(self.reach.swap(0, Relaxed));
        interest.grids |= self.grids.swap(0, Relaxed);
        interest.has_neighbours |= self.has_neighbours.swap(false, Relaxed);
        self.neighbour.store(0, Relaxed);
    }

    /// An entity's topic is its slot. A neighbour needs none.
    #[cold]
    pub(crate) fn note_entity(&self, row: u32, entity: Entity) {
        if self.neighbour.load(Relaxed) == pair(row, entity) {
            self.has_neighbours.store(true, Relaxed);
        } else if entity.is_some() {
            self.note_topic(row, entity.slot());
        }
    }

    #[inline(never)]
    fn note_topic(&self, row: u32, topic: u32) {
        self.looks().push((row, topic));
    }

    #[inline]
    pub(super) fn note_neighbour(&self, entity: Entity) {
        self.neighbour.store(pair(self.row(), entity), Relaxed);
    }

    /// Says whose the coming searches are.
    #[inline]
    pub(crate) fn begin_search(&self, row: u32) {
        self.row.store(row, Relaxed);
    }

    #[inline]
    pub(super) fn row(&self) -> u32 {
        self.row.load(Relaxed)
    }

    #[inline]
    pub(super) fn note_reach(&self, reach: u32, mark: u32) {
        set_bit(&self.grids, mark);
        if self.reach.load(Relaxed) < reach {
            self.reach.fetch_max(reach, Relaxed);
        }
    }

    /// Notes a box of cells as the block of its low corner, at a level where the next two have the rest.
    #[cold]
    pub(super) fn note_cells(&self, low: Cell, high: Cell) {
        let widest = (0..3).map(|axis| high[axis].abs_diff(low[axis])).max();
        let level = widest.unwrap_or(0).div_ceil(2).next_power_of_two().ilog2() as usize;
        self.note_topic(self.row(), topic_of(low.map(|it| it >> level), level));
        set_bit(&self.levels, 1 << level);
    }
}

/// It is mostly set already, and a load is much quicker than an atomic write.
#[inline]
fn set_bit(bits: &AtomicU32, bit: u32) {
    if bits.load(Relaxed) & bit == 0 {
        bits.fetch_or(bit, Relaxed);
    }
}

/// It is never 0, since no row has the last slot.
#[inline]
fn pair(row: u32, entity: Entity) -> u64 {
    u64::from(!row) << 32 | u64::from(entity.slot())
}

/// What has changed in an index lately. Each reader keeps its own count of the changes that it has had.
#[derive(Clone)]
pub(super) struct Changes<T> {
    list: Vec<T>,
    forgotten_count: u64,
    /// Only a system with `each` has a use for them.
    pub(super) is_kept: bool,
}

impl<T> Changes<T> {
    /// Enough are kept for this many, or for a quarter of the index's entries.
    const KEPT_MIN: usize = 1024;

    pub(super) const NONE: Self = Self {
        list: Vec::new(),
        forgotten_count: 0,
        is_kept: false,
    };

    #[inline]
    pub(super) fn push(&mut self, change: T, entry_count: usize) {
        let half = self.list.len() / 2;
        if half >= Self::KEPT_MIN.max(entry_count / 4) {
            self.list.drain(..half);
            self.forgotten_count += half as u64;
        }
        if self.is_kept {
            self.list.push(change);
        }
    }

    /// For a change that is not listed.
    pub(super) fn forget(&mut self) {
        self.forgotten_count = self.count() + 1;
        self.list.clear();
    }

    pub(super) fn count(&self) -> u64 {
        self.forgotten_count + self.list.len() as u64
    }

    /// Those after the first `count`, unless some of them are forgotten.
    pub(super) fn since(&self, count: u64) -> Option<&[T]> {
        (self.list).get(count.checked_sub(self.forgotten_count)? as usize..)
    }
}
