//! Spawns many entities of one archetype, a *run* of neighbouring slots at a time.
//!
//! Bits are then set by the word. The handles are those that single spawns would have given.
#![allow(unsafe_code)]

use super::{Allocator, DEAD, Store};
use crate::declared::{Archetype, Component, Schema};
use crate::primitives::{Entity, WORD_BITS, word_and_bit};
use crate::reflect::{ArchetypeId, ComponentId, SchemaInfo, Storage};
use std::ops::{Deref, Range};

/// Takes slots for the bundles, and calls `spawn` with each run of them. Returns the new entities.
#[inline(always)]
pub(crate) fn for_each_run<A: Archetype, T: Deref<Target = Store>>(
    mut store: T,
    allocator: &mut Allocator,
    bundles: impl IntoIterator<Item = A>,
    mut spawn: impl FnMut(&mut T, &mut Allocator, &[Entity], &[A]),
) -> Vec<Entity> {
    let mut bundles = bundles.into_iter();
    let (mut entities, mut waiting) = (Vec::new(), Vec::new());
    // A hint is no promise, so a wild one must not abort.
    _ = entities.try_reserve(bundles.size_hint().0);
    loop {
        // The user's iterator runs only while no spawn is half done.
        waiting.clear();
        waiting.extend(bundles.by_ref().take(WORD_BITS));
        let mut rest = waiting.as_slice();
        while !rest.is_empty() {
            let (slots, start) = (allocator.take_run(A::ID, rest.len()), entities.len());
            store.entities.extend_next(slots.clone(), &mut entities);
            spawn(
                &mut store,
                allocator,
                &entities[start..],
                &rest[..slots.len()],
            );
            rest = &rest[slots.len()..];
        }
        if waiting.len() < WORD_BITS {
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
        entities.count += slots.len();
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
}
