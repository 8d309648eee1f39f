//! What changed between two looks at a world, however many ticks lie between them.
//!
//! The world keeps a feed of touched slots for each view. The view remembers which entity had which
//! component at its last update, and so can tell an addition from a change or a removal. A world
//! that nobody watches pays for none of this.

use super::{RawWorld, World};
use crate::declared::{Component, Schema, Singleton, ToClients};
use crate::mail::{Queue, Sent};
use crate::primitives::frame_list::FrameList;
use crate::primitives::{BitSet, Entity, grow_gently};
use crate::reflect::{ComponentId, MessageId, SchemaInfo};
use crate::storage::DEAD;
use std::marker::PhantomData;
use std::sync::Arc;

/// Tells a renderer, or any other observer, what changed since its last frame.
///
/// Call [`update`](Self::update) once a frame. Whether no tick or many ran since, each addition,
/// removal and message is reported once. Changes are netted: an entity that came and went between
/// two updates is never seen.
///
/// However late an update comes, it gives a right picture of the entities and their components.
/// Only messages can be lost to a view that falls far behind: see [`missed`](Self::missed).
///
/// ```
/// # use arena::schema::*;
/// let (mut world, mut view) = (World::new(42), View::new());
/// let unit = world.spawn(Unit { velocity: Velocity::new(Vec2::X), ..Default::default() });
/// view.update(&mut world);
/// assert_eq!(view.added::<Position>(), [unit]);
///
/// world.tick();
/// world.tick();
/// view.update(&mut world);
/// assert_eq!(view.changed::<Position>(), [unit]);
/// ```
pub struct View<S> {
    raw: RawView,
    schema: PhantomData<fn(S) -> S>,
}

impl<S: Schema> View<S> {
    /// A view that has seen nothing. Its first update reports everything as added, and no messages.
    pub fn new() -> Self {
        Self {
            raw: RawView::new(S::info()),
            schema: PhantomData,
        }
    }

    /// Catches up with a world, at a cost that follows what was touched. After `clone_from`, or
    /// with another world than last time, whatever the view already knew counts as changed.
    pub fn update(&mut self, world: &mut World<S>) {
        self.raw.update(&mut world.raw);
    }

    /// The entities that are new, in order.
    pub fn spawned(&self) -> &[Entity] {
        &self.raw.entities.added
    }

    /// The entities that are gone, in order.
    pub fn despawned(&self) -> &[Entity] {
        &self.raw.entities.removed
    }

    /// Those of the despawned that only left a client's sight, in order. They may come back.
    pub fn hidden(&self) -> &[Entity] {
        &self.raw.hidden
    }

    /// The entities that gained a `T` or were spawned with one, in order.
    pub fn added<T: Component<Schema = S>>(&self) -> &[Entity] {
        &self.raw.components[T::ID.index()].added
    }

    /// The entities that kept a `T` which was changed, enabled or disabled, in order.
    pub fn changed<T: Component<Schema = S>>(&self) -> &[Entity] {
        &self.raw.components[T::ID.index()].changed
    }

    /// The entities that lost a `T` or were despawned with one, in order.
    pub fn removed<T: Component<Schema = S>>(&self) -> &[Entity] {
        &self.raw.components[T::ID.index()].removed
    }

    /// Whether a singleton changed. True after the first update.
    pub fn singleton_changed<T: Singleton<Schema = S>>(&self) -> bool {
        !self.raw.components[T::ID.index()].changed.is_empty()
    }

    /// What the ticks since the update before sent to clients.
    pub fn messages<M: ToClients<Schema = S>>(&self) -> Sent<'_, M> {
        Sent::new(&self.raw.messages[M::ID.index()])
    }

    /// How many messages came before those, and were dropped because the view fell far behind.
    ///
    /// Of each type, the world keeps at least the newest mebibyte and the last 256 ticks that sent
    /// any, whichever is more, and at most about twice that.
    pub fn missed<M: ToClients<Schema = S>>(&self) -> u64 {
        self.raw.missed[M::ID.index()]
    }
}

/// A view to read by id.
#[derive(Clone, Copy)]
pub struct ViewReader<'v>(&'v RawView);

impl<'v> ViewReader<'v> {
    /// Erases a view's types.
    pub fn new<S>(view: &'v View<S>) -> Self {
        Self(&view.raw)
    }

    /// Who was added, changed and removed: of a component, or with `None` of the entities.
    pub fn changes(self, id: Option<ComponentId>) -> [&'v [Entity]; 3] {
        let changes = id.map_or(&self.0.entities, |id| &self.0.components[id.index()]);
        [&changes.added, &changes.changed, &changes.removed]
    }

    /// As [`View::hidden`].
    pub fn hidden(self) -> &'v [Entity] {
        &self.0.hidden
    }

    /// The messages of one type.
    pub fn messages(self, id: MessageId) -> impl Iterator<Item = &'v [u8]> {
        self.0.messages[id.index()].messages()
    }
}

impl<S: Schema> Default for View<S> {
    fn default() -> Self {
        Self::new()
    }
}

struct RawView {
    /// A feed is this view's while it holds the other end.
    token: Arc<()>,
    stamps: Vec<u32>,
    entities: Changes,
    hidden: FrameList<Entity>,
    components: Vec<Changes>,
    messages: Vec<Queue>,
    missed: Vec<u64>,
}

#[derive(Default)]
struct Changes {
    known: BitSet,
    added: FrameList<Entity>,
    changed: FrameList<Entity>,
    removed: FrameList<Entity>,
}

impl RawView {
    fn new(info: &SchemaInfo<'_>) -> Self {
        Self {
            token: Arc::new(()),
            stamps: Vec::new(),
            entities: Changes::default(),
            hidden: FrameList::default(),
            components: info.components.iter().map(|_| Changes::default()).collect(),
            messages: Queue::for_each_message(info).collect(),
            missed: vec![0; info.messages.len()],
        }
    }

    fn update(&mut self, world: &mut RawWorld) {
        world.publish_edits();
        let feed = world.feeds.feed_of(&mut self.token, world.info);
        let everything = std::mem::take(&mut feed.everything);
        let stamps = &world.store.entities.stamps;
        grow_gently(&mut self.stamps, stamps.len(), DEAD);
        // Lists keep room for all that live, so that a steady world never makes them allocate.
        let room = 2 * world.store.entities.count;
        let changes = self.components.iter_mut().chain([&mut self.entities]);
        let lists = changes.flat_map(|it| [&mut it.added, &mut it.changed, &mut it.removed]);
        for list in lists.chain([&mut self.hidden]) {
            list.trim(room);
            list.clear();
        }
        let columns = world.info.components.iter().zip(&world.store.columns);
        for ((changes, touched), (info, column)) in self
            .components
            .iter_mut()
            .zip(&mut feed.components)
            .zip(columns)
        {
            if !info.storage.is_on_entities() {
                changes
                    .changed
                    .extend((touched.remove(0) || everything).then_some(Entity::NONE));
            } else {
                changes.sort(touched, everything, &column.present, &self.stamps, stamps);
            }
        }
        self.entities.sort(
            &mut feed.entities,
            everything,
            &world.store.entities.alive,
            &self.stamps,
            stamps,
        );
        self.hidden.extend(
            self.entities
                .removed
                .iter()
                .filter(|it| feed.hidden.contains(it)),
        );
        feed.hidden.clear();
        feed.hidden.shrink_to(self.hidden.capacity());
        for entity in self.entities.added.iter() {
            self.stamps[entity.slot() as usize] = entity.generation();
        }
        for (index, backlog) in feed.messages.iter_mut().enumerate() {
            self.messages[index].replace(&backlog.queue);
            self.missed[index] = backlog.dropped;
            backlog.clear();
        }
    }
}

impl Changes {
    /// Sorts the touched slots into the three lists, and empties `touched`.
    fn sort(
        &mut self,
        touched: &mut BitSet,
        everything: bool,
        present: &BitSet,
        old_stamps: &[u32],
        stamps: &[u32],
    ) {
        if everything {
            touched.union(&self.known);
            touched.union(present);
        }
        for slot in touched.iter() {
            let before = self
                .known
                .remove(slot)
                .then(|| Entity::new(slot, old_stamps[slot as usize]));
            let now = present
                .contains(slot)
                .then(|| Entity::new(slot, stamps[slot as usize]));
            if now.is_some() {
                self.known.insert(slot);
            }
            if before == now {
                self.changed.extend(now);
            } else {
                self.removed.extend(before);
                self.added.extend(now);
            }
        }
        touched.clear();
    }
}
