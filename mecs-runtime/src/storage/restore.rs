//! Fills a new world's storage a page at a time. Nothing is marked as touched: all of a new world's
//! systems are awake, and no index or view has seen it.
#![allow(unsafe_code)]

use super::{Allocator, DEAD, PAGE_SLOTS, PAGE_WORDS, Store};
use crate::primitives::{BitSet, Runs, WORD_BITS, slot_at};
use crate::reflect::{ArchetypeId, ComponentId, Storage};

/// One bit for each slot of a page.
pub(crate) type PageBits = [u64; PAGE_WORDS];

pub(crate) fn page_bits(set: &BitSet, page: usize) -> PageBits {
    std::array::from_fn(|word| set.word(page * PAGE_WORDS + word))
}

impl Store {
    /// Adds the next page of slots, from the bytes of its stamps. Returns false, and leaves the
    /// store unfit for use, if a live slot has generation 0.
    pub(crate) fn restore_slots(
        &mut self,
        allocator: &mut Allocator,
        archetype: Option<ArchetypeId>,
        stamps: &[[u8; 4]; PAGE_SLOTS],
    ) -> bool {
        let entities = &mut self.entities;
        let start = entities.stamps.len();
        (entities.stamps).extend(stamps.iter().map(|&stamp| u32::from_le_bytes(stamp)));
        let (mut alive, mut free, mut is_valid) = ([u64::MAX; PAGE_WORDS], [0; PAGE_WORDS], true);
        let words = entities.stamps[start..].as_chunks::<WORD_BITS>().0;
        for ((stamps, alive), free) in words.iter().zip(&mut alive).zip(&mut free) {
            // The top bit is clear only if every slot is alive, and no generation is 0.
            let summary = (stamps.iter()).fold(0, |all, stamp| all | stamp | stamp.wrapping_sub(1));
            if summary >= DEAD {
                for (bit, &stamp) in stamps.iter().enumerate() {
                    *alive ^= u64::from(stamp >= DEAD) << bit;
                    // A slot that died at the last generation is retired.
                    *free |= u64::from((DEAD..u32::MAX).contains(&stamp)) << bit;
                    is_valid &= stamp != 0;
                }
            }
        }
        entities.alive.insert_words(start / WORD_BITS, &alive);
        entities.count += alive.map(u64::count_ones).iter().sum::<u32>() as usize;
        allocator.restore_page(archetype, free);
        is_valid
    }

    /// Gives a component to the `present` slots of a page.
    ///
    /// # Safety
    /// The column is not a singleton's. The slots are alive and lack the component, `enabled` is
    /// among them, and `values` has a valid value for each, in order.
    pub(crate) unsafe fn restore_values(
        &mut self,
        id: ComponentId,
        page: usize,
        (present, enabled): (&PageBits, &PageBits),
        mut values: &[u8],
    ) {
        if *present == [0; PAGE_WORDS] {
            return;
        }
        let first_slot = slot_at(page * PAGE_WORDS, 0);
        // SAFETY: the caller promises valid values.
        let is_adopted = unsafe { self.columns[id.index()].adopt_page(page, values) };
        self.open_word(id, first_slot);
        let column = &mut self.columns[id.index()];
        let shape = column.shape;
        column.present.insert_words(page * PAGE_WORDS, present);
        if shape.enableable {
            column.enabled.insert_words(page * PAGE_WORDS, enabled);
        }
        if is_adopted || shape.size == 0 {
            return;
        }
        for (word, &present) in (page * PAGE_WORDS..).zip(present) {
            for run in Runs(present) {
                let is_sparse = shape.storage == Storage::Sparse;
                let step = if is_sparse { 1 } else { run.len() };
                for slot in run.step_by(step).map(|bit| slot_at(word, bit)) {
                    if is_sparse {
                        column.take_place(slot);
                    }
                    let piece;
                    (piece, values) = values.split_at(step * shape.size);
                    // SAFETY: `step` slots from here are present, and adjacent if more than one.
                    unsafe {
                        (column.value(shape, slot))
                            .copy_from_nonoverlapping(piece.as_ptr(), piece.len())
                    };
                }
            }
        }
    }

    /// # Safety
    /// The column is a singleton's, and `value` is a valid value of it.
    pub(crate) unsafe fn restore_singleton(&mut self, id: ComponentId, value: &[u8]) {
        let column = &mut self.columns[id.index()];
        assert_eq!(value.len(), column.shape.size);
        // SAFETY: slot 0 is present, and `&mut self` excludes every other reference to it.
        unsafe {
            (column.value(column.shape, 0)).copy_from_nonoverlapping(value.as_ptr(), value.len())
        };
    }
}
