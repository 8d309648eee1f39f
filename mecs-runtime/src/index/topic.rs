//! What a row has looked at, and where an index has changed, in terms that can be matched.
//!
//! A *topic* is a hash of one thing that can change: an entity's slot, a key, or a block of cells. Two
//! things may share one, which only wakes a row for nothing.

use crate::primitives::{Bits, Entity};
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

/// The looks of one batch's calls. It has a lock because a system may search on threads of its own.
#[derive(Default)]
pub(crate) struct LookLog(Mutex<Logged>);

#[derive(Default)]
pub(crate) struct Logged {
    row: u32,
    /// Rows in order, each with a topic.
    pub(crate) looks: Vec<(u32, u32)>,
    /// A bit for each level of block among them.
    pub(crate) levels: u32,
}

impl LookLog {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Logged> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An entity's topic is its slot.
    #[cold]
    pub(crate) fn note_entity(&self, row: u32, entity: Entity) {
        if entity.is_some() {
            self.lock().looks.push((row, entity.slot()));
        }
    }

    /// Says whose the coming searches are.
    #[cold]
    pub(crate) fn begin_search(&self, row: u32) {
        self.lock().row = row;
    }

    /// Notes a box of cells as the block of its low corner, at a level where the next two have the rest.
    #[cold]
    pub(super) fn note_cells(&self, low: Cell, high: Cell) {
        let widest = (0..3).map(|axis| high[axis].abs_diff(low[axis])).max();
        let level = widest.unwrap_or(0).div_ceil(2).next_power_of_two().ilog2() as usize;
        let mut logged = self.lock();
        let look = (logged.row, topic_of(low.map(|it| it >> level), level));
        logged.looks.push(look);
        logged.levels |= 1 << level;
    }
}

/// The cells in which an index has changed lately. Each reader keeps its own count of those it has had.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    cells: Vec<Cell>,
    forgotten_count: u64,
    /// Of a grid. Keys have none, and so no neighbours.
    axes: usize,
    /// Only a system with `each` has a use for them.
    pub(super) is_kept: bool,
}

impl Changes {
    /// Enough are kept for this many, or for a quarter of the index's entries.
    const KEPT_MIN: usize = 1024;

    pub(super) fn new(axes: usize) -> Self {
        Self {
            axes,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn push(&mut self, cell: Cell, entry_count: usize) {
        let half = self.cells.len() / 2;
        if half >= Self::KEPT_MIN.max(entry_count / 4) {
            self.cells.drain(..half);
            self.forgotten_count += half as u64;
        }
        if self.is_kept {
            self.cells.push(cell);
        }
    }

    /// For a change that is not listed.
    pub(super) fn forget(&mut self) {
        self.forgotten_count = self.count() + 1;
        self.cells.clear();
    }

    pub(crate) fn count(&self) -> u64 {
        self.forgotten_count + self.cells.len() as u64
    }

    /// Visits every topic of these `levels` that the changes after the first `count` may bear on.
    /// Returns false if some of them are forgotten.
    pub(crate) fn topics_since(&self, count: u64, levels: u32, mut visit: impl FnMut(u32)) -> bool {
        let start = count.checked_sub(self.forgotten_count);
        let Some(cells) = start.and_then(|start| self.cells.get(start as usize..)) else {
            return false;
        };
        for level in Bits(if self.axes == 0 { 1 } else { levels.into() }) {
            let [xs, ys, zs] = [0, 1, 2].map(|axis| if axis < self.axes { 3 } else { 1 });
            for [x, y, z] in cells.iter().map(|cell| cell.map(|it| it >> level)) {
                for (dy, dz) in (0..zs).flat_map(|dz| (0..ys).map(move |dy| (dy, dz))) {
                    (0..xs).for_each(|dx| visit(topic_of([x - dx, y - dy, z - dz], level)));
                }
            }
        }
        true
    }
}
