//! The cells that changed in the latest frame, arranged for each client to pick out those that it sees.

use super::blocks::BLOCK_SLOTS;
use super::layout::{ENTITY_COLUMN, Key};
use mecs_runtime::delta::FrameList;
use std::ops::Range;

#[derive(Default)]
pub(super) struct ChangedCells {
    /// In order, once finished.
    cells: FrameList<CellChange>,
    /// By block of 64 slots: which of them changed, and their place in `cells`.
    blocks: Vec<(u64, Range<u32>)>,
}

#[derive(Clone, Copy)]
pub(super) struct CellChange {
    pub(super) key: Key,
    /// Its term in the hash before and after, which is 0 while it is absent.
    pub(super) terms: [u64; 2],
    pub(super) old_generation: u32,
}

impl ChangedCells {
    pub(super) fn clear(&mut self) {
        for change in self.cells.iter() {
            self.blocks[change.key.number() / BLOCK_SLOTS] = (0, 0..0);
        }
        self.cells.recycle();
    }

    #[inline]
    pub(super) fn push(&mut self, change: CellChange) {
        self.cells.push(change);
    }

    pub(super) fn finish(&mut self) {
        // They came as a sorted run for each column, which a stable sort makes use of.
        self.cells.sort_by_key(|change| change.key);
        for (position, change) in (0..).zip(self.cells.iter()) {
            let number = change.key.number();
            if number / BLOCK_SLOTS >= self.blocks.len() {
                self.blocks.resize(number / BLOCK_SLOTS + 1, (0, 0..0));
            }
            let (slots, range) = &mut self.blocks[number / BLOCK_SLOTS];
            *range = if *slots == 0 { position } else { range.start }..position + 1;
            *slots |= 1 << (number % BLOCK_SLOTS);
        }
    }

    /// The world's slots whose entity came or went.
    pub(super) fn entities(&self) -> impl Iterator<Item = u32> {
        let entities = self
            .cells
            .iter()
            .filter(|it| it.key.column() == ENTITY_COLUMN);
        entities.map(|it| it.key.cell().world_slot())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The changes to some `slots` of a block, in order.
    #[inline]
    pub(super) fn of(&self, block: usize, slots: u64) -> impl Iterator<Item = &CellChange> {
        let found = self.blocks.get(block).filter(|it| it.0 & slots != 0);
        let range = found.map_or(0..0, |(_, range)| range.start as usize..range.end as usize);
        (self.cells[range].iter())
            .filter(move |it| slots >> (it.key.number() % BLOCK_SLOTS) & 1 != 0)
    }
}
