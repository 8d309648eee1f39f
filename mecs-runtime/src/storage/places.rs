//! Where a sparse column keeps each slot's value.
//!
//! The column's values lie in numbered *places*. Each word of 64 slots that has any value has a
//! table from its slots to their places; a table's entry means something only while its slot is
//! present. Freed tables and places are used again, so inserting and removing in turn allocates
//! nothing.

use crate::primitives::{WORD_BITS, grow_gently};

const NO_TABLE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Places {
    /// By word: its position in `tables`.
    table_of_word: Vec<u32>,
    tables: Vec<[u32; WORD_BITS]>,
    free_tables: Vec<u32>,
    free_places: Vec<u32>,
    place_count: u32,
}

impl Places {
    /// The place of a slot that has one.
    #[inline]
    pub(super) fn get(&self, slot: u32) -> usize {
        let table = self.table_of_word[slot as usize / WORD_BITS];
        self.tables[table as usize][slot as usize % WORD_BITS] as usize
    }

    /// Gives a place to a slot that has none.
    pub(super) fn take(&mut self, slot: u32) -> usize {
        let word = slot as usize / WORD_BITS;
        grow_gently(&mut self.table_of_word, word + 1, NO_TABLE);
        if self.table_of_word[word] == NO_TABLE {
            self.table_of_word[word] = self.free_tables.pop().unwrap_or_else(|| {
                self.tables.push([0; WORD_BITS]);
                self.tables.len() as u32 - 1
            });
        }
        let place = self.free_places.pop().unwrap_or_else(|| {
            self.place_count += 1;
            self.place_count - 1
        });
        self.tables[self.table_of_word[word] as usize][slot as usize % WORD_BITS] = place;
        place as usize
    }

    pub(super) fn release(&mut self, slot: u32, last_of_word: bool) {
        self.free_places.push(self.get(slot) as u32);
        if last_of_word {
            let table = &mut self.table_of_word[slot as usize / WORD_BITS];
            self.free_tables.push(std::mem::replace(table, NO_TABLE));
        }
    }

    pub(super) fn clear(&mut self) {
        self.table_of_word.clear();
        self.tables.clear();
        self.free_tables.clear();
        self.free_places.clear();
        self.place_count = 0;
    }
}
