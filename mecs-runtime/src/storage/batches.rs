//! Spawns many entities of one archetype, a *run* of neighbouring slots at a time.
//!
//! Bits are then set by the word. The handles are those that single spawns would have given.
#![allow(unsafe_code)]

use super::{Allocator, DEAD, Shape, Store};
use crate::declared::{Archetype, Component, Schema, Sink};
use crate::primitives::{Entity, WORD_BITS, bytes_of, word_and_bit};
use crate::reflect::{ArchetypeId, ComponentId, SchemaInfo, Storage};
use std::marker::PhantomData;
use std::ops::Range;
use std::vec::Drain;

/// Takes slots for the bundles, and calls `spawn` with each run of them. Returns the new entities.
#[inline(always)]
pub(crate) fn for_each_run<A: Archetype, T>(
    (state, allocator): (&mut T, &mut Allocator),
    store_of: impl Fn(&T) -> &Store,
    bundles: impl IntoIterator<Item = A>,
    mut spawn: impl FnMut(&mut T, &[Entity], Drain<'_, A>),
) -> Vec<Entity> {
    let mut bundles = bundles.into_iter();
    let (mut entities, mut waiting) = (Vec::new(), Vec::new());
    // A hint is no promise, so a wild one must not abort.
    _ = entities.try_reserve(bundles.size_hint().0);
    loop {
        // The user's iterator runs only while no spawn is half done.
        waiting.extend(bundles.by_ref().take(WORD_BITS));
        let is_last = waiting.len() < WORD_BITS;
        while !waiting.is_empty() {
            let (slots, start) = (allocator.take_run(A::ID, waiting.len()), entities.len());
            store_of(state)
                .entities
                .extend_next(slots.clone(), &mut entities);
            spawn(state, &entities[start..], waiting.drain(..slots.len()));
        }
        if is_last {
            return entities;
        }
    }
}

/// The components that every entity of an archetype has, side by side with its neighbours'.
pub(crate) fn run_columns<'a>(
    info: &'a SchemaInfo<'a>,
    id: ArchetypeId,
) -> impl Iterator<Item = ComponentId> {
    (info[id].components.iter().copied()).filter(|&id| info[id].storage != Storage::Sparse)
}

/// If `T` is among those, how many bytes the ones before it take for each entity.
pub(crate) const fn run_offset<A: Archetype, T: Component>() -> Option<usize> {
    let info = <A::Schema as Schema>::INFO;
    let (mut ids, mut offset) = (info.archetypes[A::ID.index()].components, 0);
    while let [id, rest @ ..] = ids {
        let component = &info.components[id.index()];
        if !matches!(component.storage, Storage::Sparse) {
            if id.0 == T::ID.0 {
                return Some(offset);
            }
            offset += info.types.get(component.ty).size;
        }
        ids = rest;
    }
    None
}

/// Copies a small value four bytes at a time. It lies in a fresh copy of its bundle, where a wider load
/// may span two stores, which stalls the processor. Only volatile loads are never merged.
#[inline(always)]
pub(super) fn copy_value<T: Component>(place: &mut [u8], value: &T) {
    if size_of::<T>() <= 32 && align_of::<T>() >= 4 {
        for word in 0..size_of::<T>() / 4 {
            // SAFETY: the word is aligned, and within a value, whose bytes are all initialised.
            let number = unsafe {
                std::ptr::from_ref(value)
                    .cast::<u32>()
                    .add(word)
                    .read_volatile()
            };
            place.as_chunks_mut().0[word] = number.to_ne_bytes();
        }
    } else {
        place.copy_from_slice(bytes_of(value));
    }
}

fn bits_of(slots: &Range<u32>) -> (usize, u64) {
    let (word, first) = word_and_bit(slots.start);
    (word, (u64::MAX >> (WORD_BITS - slots.len())) * first)
}

impl Store {
    /// Makes the next entities of a run of reserved slots alive.
    #[inline]
    pub(super) fn revive_run(&mut self, slots: Range<u32>) {
        let (entities, (word, bits)) = (&mut self.entities, bits_of(&slots));
        entities.reach(slots.start);
        for stamp in &mut entities.stamps[slots.start as usize..slots.end as usize] {
            *stamp = (*stamp & !DEAD) + 1;
        }
        entities.alive.insert_word(word, bits);
        entities.touched.insert_word(word, bits);
        entities.any_touched = true;
    }

    /// Gives a component that is not sparse to a run that has just been revived. Returns the values,
    /// which are zero or stale.
    #[inline]
    pub(super) fn add_run(&mut self, id: ComponentId, slots: Range<u32>) -> *mut u8 {
        let (word, bits) = bits_of(&slots);
        if self.column(id).present.word(word) == 0 {
            self.open_word(id, slots.start);
        }
        self.touch(id, word, bits);
        let column = &mut self.columns[id.index()];
        column.present.insert_word(word, bits);
        if column.shape.enableable {
            column.enabled.insert_word(word, bits);
        }
        // SAFETY: the slot is now present.
        unsafe { column.value(column.shape, slots.start) }
    }

    /// `A` is of this store's schema.
    #[inline(always)]
    pub(crate) fn spawn_batch<A: Archetype>(
        &mut self,
        allocator: &mut Allocator,
        bundles: impl IntoIterator<Item = A>,
    ) -> Vec<Entity> {
        for_each_run(
            (self, allocator),
            |store| store,
            bundles,
            |store, entities, bundles| {
                let slots = entities[0].slot()..entities[0].slot() + entities.len() as u32;
                store.revive_run(slots.clone());
                run_columns(A::Schema::info(), A::ID)
                    .for_each(|id| _ = store.add_run(id, slots.clone()));
                let mut sink = InRun::<A>(store, slots.start, PhantomData);
                bundles.for_each(|bundle| {
                    bundle.unpack(&mut sink);
                    sink.1 += 1;
                });
            },
        )
    }
}

struct InRun<'a, A>(&'a mut Store, u32, PhantomData<A>);

impl<A: Archetype> Sink<A::Schema> for InRun<'_, A> {
    #[inline(always)]
    fn put<T: Component<Schema = A::Schema>>(&mut self, value: T) {
        let (store, slot) = (&mut *self.0, self.1);
        // SAFETY: the slot is alive, and `add_run` has made it present in each column of the run.
        unsafe {
            if const { run_offset::<A, T>().is_some() } {
                let place = store.column_of::<T>().value(Shape::of::<T>(), slot);
                copy_value(
                    std::slice::from_raw_parts_mut(place, size_of::<T>()),
                    &value,
                );
            } else {
                store.put(slot, value);
            }
        }
    }
}
