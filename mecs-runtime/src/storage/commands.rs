//! Structural edits that wait for the end of a schedule's run.
//!
//! The commands are kept in the order that they were issued in. The values of the inserts lie end
//! to end in that same order, and each is a valid value of its component.
#![allow(unsafe_code)]

use super::{Allocator, Store};
use crate::declared::Component;
use crate::primitives::{Entity, bytes_of};
use crate::reflect::ComponentId;

#[derive(Default)]
pub struct Commands {
    list: Vec<(Entity, Operation)>,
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

impl Commands {
    /// Queues anything but an insert.
    #[inline]
    pub(crate) fn push(&mut self, entity: Entity, operation: Operation) {
        assert!(!matches!(operation, Operation::Insert(_)));
        self.list.push((entity, operation));
    }

    #[inline]
    pub(crate) fn insert<T: Component>(&mut self, entity: Entity, value: &T) {
        self.list.push((entity, Operation::Insert(T::ID)));
        self.values.extend_from_slice(bytes_of(value));
    }

    /// Like `insert`, with the type erased.
    ///
    /// # Safety
    /// The bytes are a valid value of the component.
    #[inline]
    pub(crate) unsafe fn insert_bytes(&mut self, entity: Entity, id: ComponentId, bytes: &[u8]) {
        self.list.push((entity, Operation::Insert(id)));
        self.values.extend_from_slice(bytes);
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
        self.list.iter().map(move |&(entity, operation)| {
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
        for (entity, operation) in self.list.drain(..) {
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
