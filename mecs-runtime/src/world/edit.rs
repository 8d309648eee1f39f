//! Editing a world between ticks.

use super::World;
use crate::declared::{
    Archetype, Bundle, Component, Enableable, ResourceOf, Schema, Singleton, Sink,
};
use crate::primitives::{Entity, Prefab};
use crate::query::{Select, Selection};
use crate::reflect::ComponentInfo;
use crate::storage::{Commands, Store};

/// Editing. Each edit applies at once, and wakes the systems that can see it.
impl<S: Schema> World<S> {
    /// Makes an entity from an archetype, or a bare one from `()`.
    #[inline(always)]
    pub fn spawn<B: Bundle<S>>(&mut self, bundle: B) -> Entity {
        self.begin_edit();
        let store = &mut self.raw.store;
        let entity = store
            .entities
            .next_in(self.raw.allocator.take(B::ARCHETYPE));
        store.entities.revive(entity);
        bundle.unpack(&mut AtOnce { store, entity });
        entity
    }

    /// Like [`spawn`](Self::spawn) for each bundle, and quicker for many. Returns their entities.
    ///
    /// It takes up to 64 bundles from the iterator before it spawns them.
    #[inline]
    pub fn spawn_batch<A: Archetype<Schema = S>>(
        &mut self,
        bundles: impl IntoIterator<Item = A>,
    ) -> Vec<Entity> {
        self.begin_edit();
        Commands::spawn_batch_now(&mut self.raw.store, &mut self.raw.allocator, bundles)
    }

    /// Makes an entity from a prefab. Returns `None` if the content has no such prefab of this
    /// archetype.
    #[inline]
    pub fn spawn_prefab<A: Archetype<Schema = S>>(&mut self, id: Prefab<A>) -> Option<Entity> {
        self.spawn_prefab_with(id, |_| {})
    }

    /// Like [`spawn_prefab`](Self::spawn_prefab), and first lets `adjust` change the archetype's
    /// components, which start as the prefab has them.
    #[inline]
    pub fn spawn_prefab_with<A: Archetype<Schema = S>>(
        &mut self,
        id: Prefab<A>,
        adjust: impl FnOnce(&mut A),
    ) -> Option<Entity> {
        let bundle = self.raw.content.prefab(A::ID, id.id())?.bundle(adjust);
        let entity = self.spawn(bundle);
        let prefab = self.raw.content.prefab(A::ID, id.id())?;
        prefab.write_rest(entity, &mut self.raw.store);
        Some(entity)
    }

    /// Removes an entity with all of its components, and carries out every `on_despawn`. Returns
    /// whether it was alive.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let raw = &mut self.raw;
        match Self::HAS_RELATIONS && !raw.store.relations.is_settled {
            true => raw.publish_edits(),
            false => raw.begin_edit(),
        }
        let was_alive = raw.store.despawn(entity, &mut raw.allocator);
        if Self::HAS_RELATIONS && was_alive {
            raw.store.settle_relations(&mut raw.allocator, Some(entity));
        }
        was_alive
    }

    /// Gives an entity a component, or replaces its value; a disabled one stays disabled. Returns
    /// whether the entity is alive.
    #[inline]
    pub fn insert<T: Component<Schema = S>>(&mut self, entity: Entity, value: T) -> bool {
        self.begin_edit();
        self.raw.store.insert(entity, value)
    }

    /// Takes a component from an entity.
    #[inline]
    pub fn remove<T: Component<Schema = S>>(&mut self, entity: Entity) -> Option<T> {
        self.begin_edit();
        self.raw.store.remove(entity)
    }

    /// Makes queries see an entity's component again. Returns whether it has the component.
    pub fn enable<T: Enableable<Schema = S>>(&mut self, entity: Entity) -> bool {
        self.begin_edit();
        self.raw.store.set_enabled(T::ID, entity, true)
    }

    /// Hides an entity's component from queries. Returns whether it has the component.
    pub fn disable<T: Enableable<Schema = S>>(&mut self, entity: Entity) -> bool {
        self.begin_edit();
        self.raw.store.set_enabled(T::ID, entity, false)
    }

    /// An entity's component, to change. Writing an equal value is no change.
    #[inline]
    pub fn get_mut<T: Component<Schema = S>>(&mut self, entity: Entity) -> Option<&mut T> {
        self.begin_edit();
        #[allow(unsafe_code)]
        // SAFETY: the result borrows the whole world exclusively.
        unsafe {
            self.raw.journal.lend(&self.raw.store, entity)
        }
    }

    /// A singleton, to change. The first call between two ticks copies it, to compare afterwards.
    #[inline]
    pub fn singleton_mut<T: Singleton<Schema = S>>(&mut self) -> &mut T {
        self.begin_edit();
        #[allow(unsafe_code)]
        // SAFETY: the result borrows the whole world exclusively.
        unsafe {
            self.raw.journal.lend_singleton(&self.raw.store)
        }
    }

    /// A resource, to change. The call counts as a change.
    #[inline]
    pub fn resource_mut<T: ResourceOf<S>>(&mut self) -> &mut T {
        self.begin_edit();
        #[allow(unsafe_code)]
        // SAFETY: the result borrows the whole world exclusively.
        unsafe {
            self.raw.journal.lend_resource::<S, T>(&self.raw.store)
        }
    }

    /// Like [`select`](Self::select), with `&mut T` allowed. Only rows whose bytes end up different
    /// count as changed.
    #[inline]
    pub fn select_mut<F: Selection<S>>(&mut self) -> Select<'_, S, F> {
        self.begin_edit();
        Select::exclusive(&mut self.raw.store, &mut self.raw.journal)
    }
}

impl<S: Schema> World<S> {
    const HAS_RELATIONS: bool = {
        let mut rest = S::INFO.components;
        while let [ComponentInfo { relations: [], .. }, later @ ..] = rest {
            rest = later;
        }
        !rest.is_empty()
    };

    #[inline(always)]
    fn begin_edit(&mut self) {
        self.raw.begin_edit();
        if Self::HAS_RELATIONS {
            self.raw.store.relations.is_settled = false;
        }
    }
}

struct AtOnce<'a> {
    store: &'a mut Store,
    entity: Entity,
}

impl<S> Sink<S> for AtOnce<'_> {
    #[inline(always)]
    fn put<T: Component<Schema = S>>(&mut self, value: T) {
        #[allow(unsafe_code)]
        // SAFETY: the entity has just been spawned.
        unsafe {
            self.store.put(self.entity.slot(), value)
        };
    }
}
