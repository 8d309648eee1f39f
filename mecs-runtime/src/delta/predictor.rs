//! A client's world for running the predicted systems ahead of the server.
//!
//! The caller keeps everybody else's entities at their newest values, and sets the player's own to
//! what the server last confirmed. A tick here changes only the player's own, so a rollback costs
//! what they cost, however large the world.

use super::{Follower, Leader, Reader};
use crate::declared::Schema;
use crate::driver::Driver;
use crate::primitives::{Entity, PlayerId};
use crate::reflect::{
    ComponentId, InvalidBytes, MessageId, OnDespawn, ScheduleId, SchemaInfo, Term, unsigned,
};
use crate::schedule::Pass;
use crate::storage::{DEAD, PAGE_SLOTS};
use crate::world::RawWorld;

/// The systems of a schema that predicts.
#[derive(Clone, Copy)]
pub struct PredictedSystems {
    info: &'static SchemaInfo<'static>,
    drivers: &'static [Driver],
}

impl PredictedSystems {
    /// `None` if the schema has none, or was generated with types only.
    pub fn of<S: Schema>() -> Option<Self> {
        let &drivers = S::PREDICTED.downcast_ref()?;
        let info = S::info();
        Some(Self { info, drivers })
    }

    /// The components and singletons that they can see, some of them more than once.
    pub fn components(self) -> Vec<ComponentId> {
        let (info, mut seen) = (self.info, Vec::new());
        for system in info.systems.iter().filter(|it| it.predict) {
            let indexes = system.indexes.iter().map(|&id| &info[id]);
            let queries = (system
                .each
                .iter()
                .chain(system.queries)
                .chain(system.requires))
            .chain(indexes.clone().flat_map(|it| &it.query));
            seen.extend(
                queries
                    .flat_map(|&id| info[id].terms)
                    .map(|it| it.component()),
            );
            seen.extend(indexes.map(|it| it.component));
            seen.extend([system.reads, system.reads_previous, system.writes].concat());
        }
        seen
    }

    /// Those with a history that they can ask `as_seen_by` about.
    pub fn rewound(self) -> Vec<ComponentId> {
        let (info, mut found) = (self.info, Vec::new());
        for system in info.systems.iter().filter(|it| it.predict) {
            // What it changes in its row, it can ask about only if it also reads that.
            let terms = system.each.map_or(&[][..], |id| info[id].terms);
            let kinds = [Term::Fetch, Term::FetchDisabled, Term::Optional];
            let is_outside_row = |&&id: &&_| !kinds.iter().any(|it| terms.contains(&it(id)));
            found.extend(system.writes.iter().filter(is_outside_row));
            found.extend(system.reads.iter().chain(system.reads_previous));
            found.extend(system.indexes.iter().map(|&id| info[id].component));
        }
        found.retain(|&id| info[id].history.is_some() && info[id].replicate);
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// See the module's page.
pub struct Predictor {
    /// Its `sight` is never refreshed, and knows only the player's own entities.
    world: RawWorld,
    drivers: &'static [Driver],
    player: PlayerId,
    first_spawn_slot: u32,
    /// Kept only for its memory.
    slots: Vec<u32>,
}

impl Predictor {
    /// An empty world. What it spawns goes in pages from `first_spawn_page` on, which the server's
    /// entities must stay below.
    pub fn new(systems: PredictedSystems, player: PlayerId, first_spawn_page: u32) -> Self {
        let (mut world, first_spawn_slot) = (
            RawWorld::new(systems.info, 0),
            first_spawn_page * PAGE_SLOTS as u32,
        );
        world.allocator.claim(first_spawn_slot - 1);
        world.mail.players.present.insert(player);
        // A handle that this client lacks is not dead for that. `follow_despawns` does the rest.
        world.store.relations = Default::default();
        Self {
            world,
            drivers: systems.drivers,
            player,
            first_spawn_slot,
            slots: Vec::new(),
        }
    }

    /// The world, to read.
    pub fn reader(&self) -> Reader<'_> {
        Reader(&self.world)
    }

    /// The world, to edit.
    pub fn follower(&mut self) -> Follower<'_> {
        Follower::of(&mut self.world)
    }

    /// The player's own entities, in order.
    pub fn own(&self) -> impl Iterator<Item = Entity> {
        (self.world.sight.owned().iter()).map(|slot| self.world.store.entities.at(slot))
    }

    /// Their slots, by word.
    #[inline]
    pub fn own_words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.world.sight.owned().words()
    }

    /// Puts a bare entity of the player's in a slot unless it is there, or takes the player's away.
    pub fn set_own(&mut self, slot: u32, generation: Option<u32>) {
        if self.reader().generation(slot) != generation {
            self.follower().replace_entity(slot, generation);
        }
        (self.world.sight).set_owner(slot, generation.map(|_| self.player));
    }

    /// Goes to another tick, and drops the messages in flight. `key` seeds the random streams.
    pub fn set_time(&mut self, tick: u64, key: u64) {
        (self.world.tick, self.world.predicted_key) = (tick, Some(key));
        for mailbox in &mut self.world.mail.boxes {
            mailbox.waiting.clear();
            mailbox.previous.iter_mut().for_each(|it| it.1.clear());
        }
    }

    /// Notes for `as_seen_by` what the client drew of an entity from a tick on, or that its slot had no
    /// such component. Memory grows with the highest slot, which the caller has to bound.
    ///
    /// # Errors
    /// If the bytes are no value of the component.
    #[inline]
    pub fn add_past(
        &mut self,
        (id, entity): (ComponentId, Entity),
        value: Option<&[u8]>,
        tick: u64,
    ) -> Result<(), InvalidBytes> {
        let (info, column) = (self.world.info, self.world.store.column(id));
        value
            .filter(|it| !(column.takes_any_bytes && it.len() == column.shape.size))
            .map_or(Ok(()), |it| info.types.check(info[id].ty, it))?;
        self.world.history.put(id, entity, value, tick);
        Ok(())
    }

    /// The world, to give the player's inputs for the next tick.
    pub fn leader(&mut self) -> Leader<'_> {
        Leader(&mut self.world)
    }

    /// What the next tick's `receives_previous` will get.
    pub fn in_flight(&self) -> impl Iterator<Item = (MessageId, &[u8])> {
        let boxes = (0..).map(MessageId).zip(&self.world.mail.boxes);
        boxes.flat_map(|(id, mailbox)| {
            let inboxes = mailbox
                .previous
                .iter()
                .filter(|it| it.0 == ScheduleId::TICK);
            inboxes.flat_map(move |it| it.1.queue.messages().map(move |bytes| (id, bytes)))
        })
    }

    /// Puts back what `in_flight` gave.
    ///
    /// # Errors
    /// If the bytes are no value of the message.
    pub fn add_in_flight(&mut self, id: MessageId, bytes: &[u8]) -> Result<(), InvalidBytes> {
        let info = self.world.info;
        info.types.check(info[id].ty, bytes)?;
        let mut inboxes = self.world.mail.boxes[id.index()].previous.iter_mut();
        if let Some((_, inbox)) = inboxes.find(|it| it.0 == ScheduleId::TICK) {
            #[allow(unsafe_code)]
            // SAFETY: the bytes were just checked, and an inbox needs no recipients.
            unsafe {
                inbox.queue.push_bytes(1, bytes, &[])
            };
        }
        Ok(())
    }

    /// What the last tick sent to this player's client, with whether it was for them alone.
    pub fn sent(&self) -> impl Iterator<Item = (MessageId, bool, &[u8])> {
        let boxes = (0..).map(MessageId).zip(&self.world.mail.boxes);
        boxes.flat_map(move |(id, mailbox)| {
            let sent = mailbox
                .sent
                .recipients()
                .iter()
                .zip(mailbox.sent.messages());
            sent.filter(move |(to, _)| to.is_none_or(|to| to == self.player))
                .map(move |(to, bytes)| (id, to.is_some(), bytes))
        })
    }

    /// Runs the predicted systems once, on the player's own entities.
    pub fn tick(&mut self) {
        let world = &mut self.world;
        let info = world.info;
        world.publish_edits();
        world.mail.begin_tick();
        let state = (&mut world.mail, &mut world.store, &world.sight);
        world
            .held
            .begin_tick(info, state, Some(world.sight.owned()));
        world.publish();
        let pass = Pass::new(ScheduleId::TICK, world.tick_seconds(), self.drivers);
        let (scheduler, mut state) = world.lend_state(pass);
        for &id in info[ScheduleId::TICK]
            .order
            .iter()
            .filter(|&&id| info[id].predict)
        {
            let own = state.sight.owned();
            scheduler.run_on(&mut state, id, own);
        }
        let may_change = |it: Entity| {
            it.slot() >= self.first_spawn_slot || world.sight.owned().contains(it.slot())
        };
        (world.scheduler).apply_commands_where(&mut world.store, &mut world.allocator, may_change);
        self.follow_owners();
        if self.world.store.entities.any_touched {
            self.follow_despawns();
            self.follow_owners();
        }
        self.world.publish();
        self.world.mail.end_run(ScheduleId::TICK);
        self.world.tick += 1;
    }

    /// Keeps what the commands have left to the player, and forgets what they made or gave to others.
    fn follow_owners(&mut self) {
        let RawWorld {
            info,
            store,
            allocator,
            sight,
            ..
        } = &mut self.world;
        let Some(place) = info.owner else { return };
        let owners = store.column(place.component);
        self.slots.clear();
        (self.slots).extend(store.entities.touched.iter().chain(owners.touched.iter()));
        for &slot in &self.slots {
            let owner = store.column(place.component).bytes(slot);
            let owner =
                owner.map(|it| unsigned(&it[place.offset as usize..][..size_of::<PlayerId>()]));
            let is_own = owner == Some(self.player.get().into());
            sight.set_owner(slot, is_own.then_some(self.player));
            if !is_own && slot >= self.first_spawn_slot {
                store.despawn(Entity::new(slot, store.entities.stamp(slot)), allocator);
            }
        }
    }

    /// Carries out `on_despawn` among the player's own entities, for this tick's despawns.
    fn follow_despawns(&mut self) {
        let info = self.world.info;
        for step in [OnDespawn::Despawn, OnDespawn::Remove, OnDespawn::Clear] {
            let relations = info.components().flat_map(|(id, component)| {
                let relations = component
                    .relations
                    .iter()
                    .filter(move |it| it.on_despawn == step);
                relations.map(move |it| (id, it.offset as usize))
            });
            while relations
                .clone()
                .fold(false, |any, it| any | self.deal_with_orphans(it, step))
            {}
        }
    }

    /// Returns whether there were any.
    fn deal_with_orphans(&mut self, (id, offset): (ComponentId, usize), step: OnDespawn) -> bool {
        let RawWorld {
            store,
            allocator,
            sight,
            ..
        } = &mut self.world;
        self.slots.clear();
        self.slots.extend(sight.owned().iter().filter(|&slot| {
            store.column(id).bytes(slot).is_some_and(|bytes| {
                let named = Entity::from_bits(unsigned(&bytes[offset..][..size_of::<Entity>()]));
                named.is_some()
                    && store.entities.touched.contains(named.slot())
                    && store.entities.stamp(named.slot()) == named.generation() | DEAD
            })
        }));
        for &slot in &self.slots {
            store.carry_out((id, offset), step, slot, allocator);
        }
        !self.slots.is_empty()
    }
}
