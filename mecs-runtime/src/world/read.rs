//! Reading a world between ticks.

use super::World;
use crate::declared::{AssetRecord, Component, Enableable, ResourceOf, Schema, Singleton};
use crate::index::kind::{Index, IndexKind};
use crate::primitives::{Asset, Entity};
use crate::query::rows::Query;
use crate::query::{Blocks, Matching, ReadOnly, Rows, Select, Selection};

/// Reading.
impl<S: Schema> World<S> {
    /// Whether an entity exists. Once false, it stays false for that handle.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.raw.store.entities.is_alive(entity)
    }

    /// An entity's component, enabled or not.
    #[inline]
    pub fn get<T: Component<Schema = S>>(&self, entity: Entity) -> Option<&T> {
        self.raw.store.get(entity)
    }

    /// Whether an entity has a component, enabled or not.
    #[inline]
    pub fn has<T: Component<Schema = S>>(&self, entity: Entity) -> bool {
        self.raw.store.has::<T>(entity)
    }

    /// Whether an entity has a component that is not disabled.
    #[inline]
    pub fn is_enabled<T: Enableable<Schema = S>>(&self, entity: Entity) -> bool {
        self.raw.store.is_enabled::<T>(entity)
    }

    /// A singleton.
    #[inline]
    pub fn singleton<T: Singleton<Schema = S>>(&self) -> &T {
        self.raw.store.singleton()
    }

    /// A resource.
    #[inline]
    pub fn resource<T: ResourceOf<S>>(&self) -> &T {
        self.raw.store.resources.get::<S, T>()
    }

    /// A record of the content.
    #[inline]
    pub fn asset<T: AssetRecord<Schema = S>>(&self, id: Asset<T>) -> Option<&T> {
        self.raw.content.get(id)
    }

    /// Every entity, in order.
    pub fn entities(&self) -> Matching<'_> {
        Matching::new(&self.raw.store, &[])
    }

    /// How many entities there are.
    pub fn entity_count(&self) -> usize {
        self.raw.store.entities.count
    }

    /// The rows of a declared query, in entity order.
    #[inline]
    pub fn query<Q: Query<Schema = S, Fetch: ReadOnly>>(&self) -> Rows<'_, Q> {
        #[allow(unsafe_code)]
        // SAFETY: the query is of this schema and only reads, and the world is borrowed.
        unsafe {
            Rows::new(&self.raw.store, None)
        }
    }

    /// An ad hoc query, which yields `(Entity, F)` in entity order. Disabled components count as
    /// absent.
    ///
    /// ```
    /// # use arena::schema::*;
    /// # let mut world = World::new(42);
    /// let [living, dead] = [(); 2].map(|()| world.spawn(Unit::default()));
    /// world.insert(dead, Dead);
    /// for (entity, (_, health)) in world.select::<(&Position, &Health)>().without::<Dead>() {
    ///     assert_eq!((entity, health.current), (living, 100));
    /// }
    /// ```
    #[inline]
    pub fn select<F: Selection<S> + ReadOnly>(&self) -> Select<'_, S, F> {
        Select::shared(&self.raw.store)
    }

    /// A component's enabled values as slices, in entity order.
    pub fn blocks<T: Component<Schema = S>>(&self) -> Blocks<'_, T> {
        Blocks::new(&self.raw.store)
    }

    /// An index. It first catches up with what changed since it was last read.
    pub fn index<I: Index<Schema = S>>(&self) -> <I::Kind as IndexKind>::View<'_> {
        I::Kind::view(
            self.raw
                .indexes
                .refresh(I::ID, &self.raw.store, &self.raw.journal, 1),
        )
    }
}
