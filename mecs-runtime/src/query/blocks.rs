//! A column as slices, for hosts that hand values to other code in bulk.
#![allow(unsafe_code)]

use crate::declared::Component;
use crate::primitives::{Entity, Runs, WORD_BITS, slot_at};
use crate::reflect::{Storage, Term};
use crate::storage::{PAGE_SLOTS, Shape, Store};
use std::marker::PhantomData;

use super::{Filter, Matches};

/// The values of neighbouring entities, as they lie in a column.
#[derive(Debug)]
pub struct Block<'w, T> {
    first_slot: u32,
    generations: &'w [u32],
    values: &'w [T],
}

impl<'w, T> Block<'w, T> {
    /// The values: at least one, and at most a page's 512.
    pub fn values(&self) -> &'w [T] {
        self.values
    }

    /// The entity of each value.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        let first_slot = self.first_slot;
        let generations = self.generations.iter().enumerate();
        generations
            .map(move |(index, &generation)| Entity::new(first_slot + index as u32, generation))
    }
}

/// The enabled values of a column, in entity order and in as few slices as its holes allow.
#[must_use = "a query does nothing until it is iterated"]
pub struct Blocks<'w, T> {
    store: &'w Store,
    matches: Matches,
    word: usize,
    runs: Runs,
    /// A run that was looked at and did not continue the block before it.
    held: Option<std::ops::Range<u32>>,
    component: PhantomData<&'w T>,
}

impl<'w, T: Component> Blocks<'w, T> {
    /// `T` is of the store's schema.
    pub(crate) fn new(store: &'w Store) -> Self {
        Self {
            store,
            matches: Matches::new(),
            word: 0,
            runs: Runs(0),
            held: None,
            component: PhantomData,
        }
    }

    fn next_run(&mut self) -> Option<std::ops::Range<u32>> {
        if self.held.is_some() {
            return self.held.take();
        }
        if self.runs.0 == 0 {
            let (word, bits) = self.matches.next(Filter {
                store: self.store,
                terms: &[Term::Fetch(T::ID)],
            })?;
            (self.word, self.runs) = (word, Runs(bits));
        }
        self.runs
            .next()
            .map(|run| slot_at(self.word, run.start)..slot_at(self.word, run.end))
    }
}

impl<'w, T: Component> Iterator for Blocks<'w, T> {
    type Item = Block<'w, T>;

    fn next(&mut self) -> Option<Block<'w, T>> {
        let mut slots = self.next_run()?;
        if T::STORAGE == Storage::Sparse {
            self.held = Some(slots.start + 1..slots.end).filter(|rest| !rest.is_empty());
            slots.end = slots.start + 1;
        } else {
            while (slots.end as usize).is_multiple_of(WORD_BITS)
                && !(slots.end as usize).is_multiple_of(PAGE_SLOTS)
            {
                match self.next_run() {
                    Some(run) if run.start == slots.end => slots.end = run.end,
                    other => {
                        self.held = other;
                        break;
                    }
                }
            }
        }
        // SAFETY: the slots are present and adjacent in one page, and the store is borrowed.
        let values = unsafe {
            let first = self
                .store
                .column_of::<T>()
                .value(Shape::of::<T>(), slots.start);
            std::slice::from_raw_parts(first.cast(), slots.len())
        };
        let generations = &self.store.entities.stamps[slots.start as usize..slots.end as usize];
        Some(Block {
            first_slot: slots.start,
            generations,
            values,
        })
    }
}
