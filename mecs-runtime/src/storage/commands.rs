//! Structural edits that wait for the end of a schedule's run.
//!
//! The commands are kept in the order that they were issued in. The values of the inserts lie end
//! to end in that same order, and each is a valid value of its component.
#![allow(unsafe_code)]

use super::batches::{for_each_run, run_columns, run_offset};
use super::{Allocator, Store};
use crate::declared::{Archetype, Component, Schema, Sink};
use crate::primitives::{Entity, bytes_of};
use crate::reflect::ComponentId;
use std::marker::PhantomData;

#[derive(Default)]
pub struct Commands {
    list: Vec<(Entity, Command)>,
    /// The value of every `Insert`, end to end.
    values: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operation {
    /// Makes a reserved handle alive.
    Spawn,
    Despawn,
    Insert(ComponentId),
    Remove(ComponentId),
    Enable(ComponentId),
    Disable(ComponentId),
}

#[derive(Clone, Copy)]
enum Command {
    One(Operation),
    /// A spawn of this many neighbours.
    SpawnRun(u8),
    /// An insert on those, which follows their spawn.
    InsertRun(ComponentId, u8),
}

impl Commands {
    /// Queues anything but an insert.
    #[inline]
    pub(crate) fn push(&mut self, entity: Entity, operation: Operation) {
        assert!(!matches!(operation, Operation::Insert(_)));
        self.list.push((entity, Command::One(operation)));
    }

    #[inline]
    pub(crate) fn insert<T: Component>(&mut self, entity: Entity, value: &T) {
        self.list
            .push((entity, Command::One(Operation::Insert(T::ID))));
        self.values.extend_from_slice(bytes_of(value));
    }

    /// Like `insert`, with the type erased.
    ///
    /// # Safety
    /// The bytes are a valid value of the component.
    #[inline]
    pub(crate) unsafe fn insert_bytes(&mut self, entity: Entity, id: ComponentId, bytes: &[u8]) {
        self.list
            .push((entity, Command::One(Operation::Insert(id))));
        self.values.extend_from_slice(bytes);
    }

    /// `A` is of the store's schema. No test of `apply_where` sees these entities.
    #[inline(always)]
    pub(crate) fn spawn_batch<A: Archetype>(
        &mut self,
        store: &Store,
        allocator: &mut Allocator,
        bundles: impl IntoIterator<Item = A>,
    ) -> Vec<Entity> {
        for_each_run(store, allocator, bundles, |store, _, entities, bundles| {
            self.spawn_run(store, entities, bundles);
        })
    }

    /// The same, but each run applies at once. Copying its columns whole beats writing them row by row.
    #[inline(always)]
    pub(crate) fn spawn_batch_now<A: Archetype>(
        store: &mut Store,
        allocator: &mut Allocator,
        bundles: impl IntoIterator<Item = A>,
    ) -> Vec<Entity> {
        let mut commands = Self::default();
        for_each_run(
            store,
            allocator,
            bundles,
            |store, allocator, entities, bundles| {
                commands.spawn_run(store, entities, bundles);
                commands.apply(store, allocator);
            },
        )
    }

    #[inline(always)]
    fn spawn_run<A: Archetype>(&mut self, store: &Store, entities: &[Entity], bundles: &[A]) {
        let (start, count, mut size) = (self.values.len(), entities.len(), 0);
        self.list
            .push((entities[0], Command::SpawnRun(count as u8)));
        for id in run_columns(A::Schema::info(), A::ID) {
            self.list
                .push((entities[0], Command::InsertRun(id, count as u8)));
            size += store.column(id).shape.size;
        }
        // Zero bytes are a value of every type.
        self.values.resize(start + count * size, 0);
        let values = &mut self.values[start..];
        for (row, bundle) in bundles[..count].iter().enumerate() {
            let archetype = PhantomData::<A>;
            bundle.unpack(&mut InRun {
                values,
                row,
                count,
                archetype,
            });
        }
        for (&entity, bundle) in entities.iter().zip(bundles) {
            bundle.unpack(&mut BesideRun(self, entity, PhantomData::<A>));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The commands as issued, each with the value that it inserts.
    pub(crate) fn iter<'a>(
        &'a self,
        store: &'a Store,
    ) -> impl Iterator<Item = (Entity, Operation, &'a [u8])> {
        let mut values = self.values.as_slice();
        let singles = self.list.iter().flat_map(move |&(first, command)| {
            let (operation, count) = match command {
                Command::One(operation) => (operation, 1),
                Command::SpawnRun(count) => (Operation::Spawn, count),
                Command::InsertRun(id, count) => (Operation::Insert(id), count),
            };
            let others =
                (1..count).map(move |n| store.entities.next_in(first.slot() + u32::from(n)));
            [first]
                .into_iter()
                .chain(others)
                .map(move |entity| (entity, operation))
        });
        singles.map(move |(entity, operation)| {
            let value;
            (value, values) = values.split_at(match operation {
                Operation::Insert(id) => store.column(id).shape.size,
                _ => 0,
            });
            (entity, operation, value)
        })
    }

    /// Applies the commands as issued, and forgets them. One on a dead entity does nothing.
    pub(crate) fn apply(&mut self, store: &mut Store, allocator: &mut Allocator) {
        self.apply_where(store, allocator, |_| true);
    }

    /// Like `apply`, and nor does one on an entity that fails a test.
    pub(crate) fn apply_where(
        &mut self,
        store: &mut Store,
        allocator: &mut Allocator,
        test: impl Fn(Entity) -> bool,
    ) {
        let mut values = self.values.as_slice();
        for (entity, command) in self.list.drain(..) {
            let slots = |count: u8| entity.slot()..entity.slot() + u32::from(count);
            let operation = match command {
                Command::One(operation) => operation,
                Command::SpawnRun(count) => {
                    store.revive_run(slots(count));
                    continue;
                }
                Command::InsertRun(id, count) => {
                    let run;
                    (run, values) =
                        values.split_at(usize::from(count) * store.column(id).shape.size);
                    // SAFETY: the slots are neighbours in a page, and these are values for them.
                    unsafe {
                        (store.add_run(id, slots(count)))
                            .copy_from_nonoverlapping(run.as_ptr(), run.len())
                    };
                    continue;
                }
            };
            let entity = if test(entity) { entity } else { Entity::NONE };
            match operation {
                Operation::Spawn => store.entities.revive(entity),
                Operation::Despawn => _ = store.despawn(entity, allocator),
                Operation::Insert(id) => {
                    let shape = store.column(id).shape;
                    let value;
                    (value, values) = values.split_at(shape.size);
                    if store.entities.is_alive(entity) {
                        // SAFETY: these bytes were taken from a value of this column's type.
                        unsafe { store.write(id, shape, entity.slot(), value) };
                    }
                }
                Operation::Remove(id) if store.entities.is_alive(entity) => {
                    store.erase(id, store.column(id).shape, entity.slot());
                }
                Operation::Remove(_) => {}
                Operation::Enable(id) => _ = store.set_enabled(id, entity, true),
                Operation::Disable(id) => _ = store.set_enabled(id, entity, false),
            }
        }
        self.values.clear();
    }
}

/// One of the `count` rows of a run, whose values lie column after column.
struct InRun<'a, A> {
    values: &'a mut [u8],
    row: usize,
    count: usize,
    archetype: PhantomData<A>,
}

impl<A: Archetype> Sink<A::Schema> for InRun<'_, A> {
    #[inline(always)]
    fn put<T: Component<Schema = A::Schema>>(&mut self, value: T) {
        if let Some(offset) = const { run_offset::<A, T>() } {
            let at = offset * self.count + self.row * size_of::<T>();
            // SAFETY: `values` has `count` of each of the run's columns, and `row` is below that.
            unsafe {
                self.values
                    .as_mut_ptr()
                    .add(at)
                    .cast::<T>()
                    .write_unaligned(value)
            };
        }
    }
}

/// Queues a row's optional and sparse components.
struct BesideRun<'a, A>(&'a mut Commands, Entity, PhantomData<A>);

impl<A: Archetype> Sink<A::Schema> for BesideRun<'_, A> {
    #[inline(always)]
    fn put<T: Component<Schema = A::Schema>>(&mut self, value: T) {
        if const { run_offset::<A, T>().is_none() } {
            self.0.insert(self.1, &value);
        }
    }
}
