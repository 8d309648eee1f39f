//! What an inspector reads of a world or a file, with the schema's types erased.
//!
//! `mecs-inspector` is always of this crate's version, so nothing here is promised to anyone else.

pub use crate::schedule::Turn;
pub use crate::world::Cause;

use crate::content::ContentNames;
use crate::feed::Feed;
use crate::primitives::{Entity, PlayerId, word_and_bit};
use crate::query::Filter;
use crate::reflect::{
    ArchetypeId, AssetId, ComponentId, MessageId, QueryId, SchemaInfo, Storage, SystemId, ValueRef,
};
use crate::save::compare::differences;
use crate::save::{Snapshot, StateDifference};
use crate::storage::{Operation, PAGE_SLOTS};
use crate::world::{ComponentRef, RawWorld};
use mecs_model::export::Names;

/// One state, to read by id.
#[derive(Clone, Copy)]
pub struct Probe<'w>(pub(crate) &'w RawWorld);

impl<'w> Probe<'w> {
    /// Reads a file's state. Its tables have no systems, indexes or rules of sight.
    pub fn of(snapshot: &'w Snapshot) -> Self {
        Self(&snapshot.world)
    }

    /// The tables.
    pub fn info(self) -> &'w SchemaInfo<'w> {
        self.0.info
    }

    /// The tick that runs next, or is running.
    pub fn now(self) -> u64 {
        self.0.tick
    }

    /// The players who have joined and not left, by id.
    pub fn players(self) -> impl Iterator<Item = PlayerId> + 'w {
        self.0.mail.players.present.iter().copied()
    }

    /// Who has a component, enabled or not, or with `None` every entity; in order.
    pub fn entities(self, id: Option<ComponentId>) -> impl Iterator<Item = Entity> + 'w {
        let store = &self.0.store;
        let slots = id.map_or(&store.entities.alive, |id| &store.column(id).present);
        slots.iter().map(|slot| store.entities.at(slot))
    }

    /// How many `entities` gives.
    pub fn count(self, id: Option<ComponentId>) -> usize {
        let store = &self.0.store;
        id.map_or(&store.entities.alive, |id| &store.column(id).present)
            .count()
    }

    /// Whether an entity exists.
    #[inline]
    pub fn is_alive(self, entity: Entity) -> bool {
        self.0.store.entities.is_alive(entity)
    }

    /// What a live entity was spawned as.
    #[inline]
    pub fn archetype(self, entity: Entity) -> Option<ArchetypeId> {
        self.0.allocator.archetypes[entity.slot() as usize / PAGE_SLOTS]
    }

    /// An entity's debug name.
    pub fn name(self, entity: Entity) -> Option<&'w str> {
        self.0.names.get(&entity).map(String::as_str)
    }

    /// A live entity's component. A singleton is that of [`Entity::NONE`].
    #[inline]
    pub fn component(self, entity: Entity, id: ComponentId) -> Option<ComponentRef<'w>> {
        let is_there = match self.0.info[id].storage {
            Storage::Singleton => entity.is_none(),
            _ => self.is_alive(entity),
        };
        is_there.then(|| self.0.component_ref(id, entity.slot()))?
    }

    /// Whether a query matches the entity in a slot.
    pub fn matches(self, query: QueryId, slot: u32) -> bool {
        let (store, terms) = (&self.0.store, self.0.info[query].terms);
        let (word, bit) = word_and_bit(slot);
        Filter { store, terms }.word(word) & bit != 0
    }

    /// Whether a player's client gets an entity.
    pub fn sees(self, player: PlayerId, entity: Entity) -> bool {
        self.0.sight.sees(&self.0.store, player, entity)
    }

    /// Whose a live entity is.
    pub fn owner(self, entity: Entity) -> Option<PlayerId> {
        self.0.sight.owner(entity.slot())
    }

    /// The content's records of an asset, each with its name.
    pub fn records(self, asset: AssetId) -> impl Iterator<Item = (&'w str, ValueRef<'w>)> {
        let (types, records) = (self.0.info.types, self.0.content.records(asset));
        records.map(move |(name, it)| (name, ValueRef::trusted(types, it.ty(), it.bytes())))
    }

    /// The names of records and prefabs.
    pub fn names(self) -> impl Names + 'w {
        ContentNames::new(self.0.info, &self.0.content)
    }

    /// Up to `count_max` differences between this state, on the left, and another.
    pub fn differences(self, other: Probe<'_>, count_max: usize) -> Vec<StateDifference> {
        differences(self.0, other.0, count_max)
    }
}

/// A world in the course of a tick, just after something has acted on it.
#[derive(Clone, Copy)]
pub struct Moment<'w> {
    /// What has acted.
    pub cause: Cause,
    /// The world as that left it.
    pub world: Probe<'w>,
    pub(crate) feed: &'w Feed,
}

impl<'w> Moment<'w> {
    /// The slots where it touched a component, or with `None` where it spawned or despawned.
    pub fn touched(self, id: Option<ComponentId>) -> impl Iterator<Item = u32> + 'w {
        id.map_or(&self.feed.entities, |id| &self.feed.components[id.index()])
            .iter()
    }

    /// The messages of the running schedule so far, in order, with the player if one is for one alone.
    pub fn mail(
        self,
        id: MessageId,
    ) -> impl ExactSizeIterator<Item = (ValueRef<'w>, Option<PlayerId>)> {
        let (info, queue) = (self.world.0.info, &self.world.0.mail.inbox(id, None).queue);
        (0..queue.len()).map(move |index| {
            let value = ValueRef::trusted(info.types, info[id].ty, queue.message(index));
            (value, queue.recipients().get(index).copied().flatten())
        })
    }

    /// What a system has queued in this run. A command without a component is a spawn or a despawn.
    pub fn commands(self, id: SystemId) -> impl Iterator<Item = (Entity, Option<ComponentId>)> {
        let world = self.world.0;
        let commands = (world.scheduler.commands(id)).flat_map(|it| it.iter(&world.store));
        commands.map(|(entity, operation, _)| match operation {
            Operation::Spawn | Operation::Despawn => (entity, None),
            Operation::Insert(id)
            | Operation::Remove(id)
            | Operation::Enable(id)
            | Operation::Disable(id) => (entity, Some(id)),
        })
    }
}
