//! What a system is handed: the part of the world that it declared.
#![allow(unsafe_code)]

use crate::access::{
    Despawns, Lends, Mutates, Queries, Reads, Receives, Sees, Sends, Spawns, System, Writes,
};
use crate::declared::{
    Archetype, AssetRecord, Component, Enableable, Message, ResourceOf, Schema, Singleton, Sink,
    ToClients,
};
use crate::index::kind::{Index, IndexKind};
use crate::mail::Received;
use crate::origin::Origin;
use crate::primitives::{Asset, Entity, PlayerId, Prefab, Random, Tick};
use crate::query::Fetch;
use crate::query::rows::{Matching, Query, Rows};
use crate::rewind::AsSeenBy;
use crate::run::{NEVER, Output, Run, WordMask};
use crate::singletons::Singletons;
use crate::storage::{Allocator, Commands, Operation};
use std::cell::Cell;
use std::marker::PhantomData;

/// A system's view of the world during one call. Each method needs its key in the schema.
///
/// What the system only reads does not borrow the context, so it can go on using that while it
/// writes and sends. Structural commands (`insert`, `remove`, `enable`, `disable`, `spawn`,
/// `despawn`) apply at the end of the schedule's run, and do nothing on a dead entity.
///
/// ```
/// # use arena::schema::*;
/// // `[system.Reaping]` has `each = "Mortals"`, `despawns = true` and `sends = ["Died"]`.
/// pub fn reaping(unit: ReapingRow, cx: &mut ReapingContext) {
///     if unit.health.current == 0 {
///         cx.despawn(unit.entity);
///         cx.send(Died::new(unit.entity));
///     }
/// }
/// ```
pub struct Context<'w, S> {
    run: Run<'w>,
    singletons: &'w Singletons,
    pub(crate) output: &'w mut Output,
    allocator: Option<&'w mut Allocator>,
    /// The row, or none for a system without `each`.
    entity: Entity,
    random: Option<Random>,
    /// How many entities this call has spawned, if its system is predicted.
    spawn_count: u64,
    /// Whether the call must be repeated even if it changes no value.
    stays_awake: Cell<bool>,
    wake_at: Cell<u64>,
    /// Whether the call has looked at another entity or in an index.
    has_looked: Cell<bool>,
    asked_alive: Cell<bool>,
    looked_past_row: Cell<bool>,
    system: PhantomData<fn(S) -> S>,
}

/// Reading.
impl<'w, S: System> Context<'w, S> {
    /// An entity's component, enabled or not.
    ///
    /// A system with `each` sees what it writes as it was when its run began.
    #[inline(always)]
    pub fn get<'a, 'r, T: Component>(&'a self, entity: Entity) -> Option<&'r T>
    where
        S: Reads<T, Loan: Lends<'a, 'r>>,
        'w: 'r,
    {
        self.look::<T>(entity);
        // If the system can change `T` meanwhile, `Lends` ties the result to `self`.
        self.run.store.get(entity)
    }

    /// Whether an entity has a component, enabled or not.
    #[inline(always)]
    pub fn has<T: Component>(&self, entity: Entity) -> bool
    where
        S: Sees<T>,
    {
        self.look::<T>(entity);
        self.run.store.has::<T>(entity)
    }

    /// Whether an entity has a component that is not disabled.
    #[inline]
    pub fn is_enabled<T: Enableable>(&self, entity: Entity) -> bool
    where
        S: Sees<T>,
    {
        self.look::<T>(entity);
        self.run.store.is_enabled::<T>(entity)
    }

    /// Whether an entity exists. One spawned during this run does not yet.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.asked_alive.set(true);
        self.note_look(entity);
        self.run.store.entities.is_alive(entity)
    }

    /// Whether a player's client got an entity, as of the start of this run. A dead entity, and one
    /// without a replicated component, is seen by nobody. A call that asks runs again next tick.
    #[inline]
    pub fn sees(&self, player: PlayerId, entity: Entity) -> bool {
        const {
            assert!(
                !Self::IS_PREDICTED,
                "a predicted system cannot call `sees`, since its client does not know the answer; ask in a system without `predict`"
            );
        }
        self.stays_awake.set(true);
        self.run.sight.sees(self.run.store, player, entity)
    }

    /// The world as a player's client drew it when they gave this tick's input, so that a shot
    /// lands where it was aimed. It goes back no further than the component's `history`.
    ///
    /// The player's own predicted entities are as they are now, and so is everything for a player
    /// without a client, or outside the tick schedule. A call that asks runs again next tick.
    #[inline]
    pub fn as_seen_by(&self, player: PlayerId) -> AsSeenBy<'_, S> {
        self.stays_awake.set(true);
        AsSeenBy {
            run: self.run,
            player,
            system: PhantomData,
        }
    }

    /// A singleton.
    #[inline(always)]
    pub fn singleton<'a, 'r, T: Singleton>(&'a self) -> &'r T
    where
        S: Reads<T, Loan: Lends<'a, 'r>>,
        'w: 'r,
    {
        // SAFETY: `new` asks for this system's copies.
        let copy = unsafe { self.singletons.get::<S, T>() };
        copy.unwrap_or_else(|| self.run.store.singleton())
    }

    /// A resource.
    #[inline]
    pub fn resource<'a, 'r, T: ResourceOf<S::Schema>>(&'a self) -> &'r T
    where
        S: Reads<T, Loan: Lends<'a, 'r>>,
        'w: 'r,
    {
        self.run.store.resources.get::<S::Schema, T>()
    }

    /// A record of the world's content.
    #[inline]
    pub fn asset<T: AssetRecord>(&self, id: Asset<T>) -> Option<&'w T>
    where
        S: Reads<T>,
    {
        self.run.content.get(id)
    }

    /// An index, as it was when the system's run began.
    #[inline]
    pub fn index<I: Index>(&self) -> <I::Kind as IndexKind>::View<'w>
    where
        S: Reads<I>,
    {
        self.has_looked.set(S::EACH || self.has_looked.get());
        if let Some(log) = self.run.log {
            log.begin_search(self.entity.slot());
        }
        let position = const {
            let (ids, mut position) = (S::Schema::INFO.systems[S::ID.index()].indexes, 0);
            while position < ids.len() && ids[position].0 != I::ID.0 {
                position += 1;
            }
            position
        };
        if S::EACH {
            I::Kind::look_ahead(&self.run.searched[position], self.entity.slot());
        }
        I::Kind::view(&self.run.searched[position])
    }

    /// The rows of a query, in entity order.
    ///
    /// A system without `each` may change what it writes through these rows, which then borrow the
    /// context. To use the context in such a loop, iterate [`entities`](Self::entities) instead.
    #[inline]
    pub fn query<'a, 'r, Q: Query>(&'a mut self) -> Rows<'r, <S as Queries<Q>>::Seen>
    where
        S: Queries<Q, Loan: Lends<'a, 'r>>,
        'w: 'r,
    {
        let mut mutable = false;
        <<S::Seen as Query>::Fetch as Fetch>::for_each_mutable(&mut |_| mutable = true);
        let journal = &raw mut self.output.journal;
        // SAFETY: the rows are mutable only for the one writer, and `Lends` then ties them to the
        // exclusive borrow of `self`, which covers the journal. What they only read, nothing
        // changes before the system's run ends.
        unsafe { Rows::new(self.run.store, mutable.then(|| &mut *journal)) }
    }

    /// The entities that a query matches, in order. This never borrows the context.
    #[inline]
    pub fn entities<Q: Query>(&self) -> Matching<'w>
    where
        S: Queries<Q>,
    {
        Matching::of::<Q>(self.run.store)
    }

    /// The messages of one type, by sender's order, then row, then as sent. A row receives only
    /// those targeted messages that are addressed to it.
    #[inline]
    pub fn received<M: Message>(&self) -> Received<'w, M>
    where
        S: Receives<M>,
    {
        let inbox = self
            .run
            .mail
            .inbox(M::ID, S::PREVIOUS.then_some(self.run.schedule));
        if S::EACH && M::TARGETED {
            inbox.addressed_to(self.entity.slot())
        } else {
            inbox.all()
        }
    }

    /// Notes if a row asks about another entity, since touches of that must then wake it too.
    #[inline(always)]
    fn look<T>(&self, entity: Entity)
    where
        S: Sees<T>,
    {
        if S::EACH && !(S::OWN_ROW && entity.slot() == self.entity.slot()) {
            self.looked_past_row
                .set(S::OWN_ROW || self.looked_past_row.get());
            self.note_look(entity);
        }
    }

    #[inline(always)]
    fn note_look(&self, entity: Entity) {
        self.has_looked
            .set(self.has_looked.get() | entity.is_some());
        if let Some(log) = self.run.log {
            log.note_entity(self.entity.slot(), entity);
        }
    }
}

/// Time and chance.
impl<S: System> Context<'_, S> {
    const IS_PREDICTED: bool = S::Schema::INFO.systems[S::ID.index()].predict;

    /// Seconds in a tick, or what the host passed to a named schedule.
    #[inline(always)]
    pub fn dt(&self) -> f32 {
        if S::HOST_DT {
            self.stays_awake.set(true);
        }
        self.run.dt
    }

    /// The tick that is running; in a named schedule, the next one.
    ///
    /// A call that looks at the clock runs again next tick. To wait, use
    /// [`reached`](Self::reached).
    #[inline(always)]
    pub fn now(&self) -> Tick {
        self.stays_awake.set(true);
        self.run.now
    }

    /// Whether `tick` has come. If not, this call can sleep until then.
    #[inline(always)]
    pub fn reached(&self, tick: Tick) -> bool {
        let reached = self.run.now >= tick;
        if !reached {
            self.wake_at.set(self.wake_at.get().min(tick.get()));
        }
        reached
    }

    /// This call's random stream, which derives from the seed, the tick (or a named schedule's run
    /// count), the system's name and the row's entity. A call that uses it runs again next tick.
    #[inline]
    pub fn random(&mut self) -> &mut Random {
        self.stays_awake.set(true);
        let (run, info) = (&self.run, S::Schema::INFO);
        self.random.get_or_insert_with(|| {
            if Self::IS_PREDICTED {
                let key = run
                    .predicted_key
                    .unwrap_or_else(|| Random::predicted_key(run.seed));
                let row = Origin::identity(run.store, info.origin, self.entity);
                Random::one_way(key, run.count, run.name_hash, row)
            } else if const { S::Schema::INFO.has_secrets() || S::Schema::INFO.predicts() } {
                Random::one_way(run.seed, run.count, run.name_hash, self.entity)
            } else {
                Random::for_call(run.seed, run.count, run.name_hash, self.entity)
            }
        })
    }
}

/// Writing.
impl<S: System> Context<'_, S> {
    /// An entity's component, to change at once. Writing an equal value is no change.
    #[inline(always)]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T>
    where
        S: Mutates<T>,
    {
        // SAFETY: no reader runs beside the one writer, and its own references to `T` are tied to
        // `self`, which is borrowed exclusively.
        unsafe { self.output.journal.lend(self.run.store, entity) }
    }

    /// A singleton, to change at once. The first call in a run copies it, to compare afterwards.
    #[inline]
    pub fn singleton_mut<T: Singleton>(&mut self) -> &mut T
    where
        S: Mutates<T>,
    {
        // SAFETY: as for `get_mut`.
        unsafe { self.output.journal.lend_singleton(self.run.store) }
    }

    /// A resource, to change at once. The call counts as a change, so it wakes the resource's
    /// readers, and this system in its next run.
    #[inline]
    pub fn resource_mut<T: ResourceOf<S::Schema>>(&mut self) -> &mut T
    where
        S: Mutates<T>,
    {
        // SAFETY: as for `get_mut`.
        unsafe {
            self.output
                .journal
                .lend_resource::<S::Schema, T>(self.run.store)
        }
    }

    /// Gives an entity a component, or replaces its value. A disabled one stays disabled.
    #[inline]
    pub fn insert<T: Component>(&mut self, entity: Entity, value: T)
    where
        S: Writes<T>,
    {
        self.commands().insert(entity, &value);
    }

    /// Takes a component from an entity.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity)
    where
        S: Writes<T>,
    {
        self.commands().push(entity, Operation::Remove(T::ID));
    }

    /// Makes queries see an entity's component again.
    #[inline]
    pub fn enable<T: Enableable>(&mut self, entity: Entity)
    where
        S: Writes<T>,
    {
        self.commands().push(entity, Operation::Enable(T::ID));
    }

    /// Hides an entity's component from queries, and keeps its value.
    #[inline]
    pub fn disable<T: Enableable>(&mut self, entity: Entity)
    where
        S: Writes<T>,
    {
        self.commands().push(entity, Operation::Disable(T::ID));
    }

    /// Makes an entity. Its handle is final at once, and later commands on it work.
    #[inline]
    pub fn spawn<A: Archetype>(&mut self, bundle: A) -> Entity
    where
        S: Spawns<A>,
    {
        let allocator = self
            .allocator
            .as_mut()
            .expect("a system that spawns is given the allocator");
        let entity = self
            .run
            .store
            .entities
            .next_in(allocator.take(A::ARCHETYPE));
        let origin = S::Schema::INFO
            .origin
            .filter(|_| Self::IS_PREDICTED)
            .map(|id| {
                let (run, row) = (
                    &self.run,
                    Origin::identity(self.run.store, Some(id), self.entity),
                );
                self.spawn_count += 1;
                (
                    id,
                    Origin::new(run.name_hash, row, self.spawn_count - 1, run.now.get()),
                )
            });
        let commands = self.commands();
        commands.push(entity, Operation::Spawn);
        if let Some((id, origin)) = origin {
            // SAFETY: `verify::tables` saw that the component is two numbers of 8 bytes.
            unsafe { commands.insert_bytes(entity, id, &origin.to_bytes()) };
        }
        bundle.unpack(&mut Deferred { commands, entity });
        entity
    }

    /// Like [`spawn`](Self::spawn) for each bundle, and quicker for many. Returns their entities.
    #[inline]
    pub fn spawn_batch<A: Archetype>(&mut self, bundles: impl IntoIterator<Item = A>) -> Vec<Entity>
    where
        S: Spawns<A>,
    {
        if Self::IS_PREDICTED {
            return bundles
                .into_iter()
                .map(|bundle| self.spawn(bundle))
                .collect();
        }
        let allocator = self.allocator.as_mut();
        let allocator = allocator.expect("a system that spawns is given the allocator");
        let entities = (self.output.commands).spawn_batch(self.run.store, allocator, bundles);
        self.stays_awake
            .set(self.stays_awake.get() || !entities.is_empty());
        entities
    }

    /// Makes an entity from a prefab, as [`spawn`](Self::spawn) does from a bundle. Returns `None`
    /// if the content has no such prefab of this archetype; the system is woken when it gets one.
    #[inline]
    pub fn spawn_prefab<A: Archetype>(&mut self, id: Prefab<A>) -> Option<Entity>
    where
        S: Spawns<A>,
    {
        self.spawn_prefab_with(id, |_| {})
    }

    /// Like [`spawn_prefab`](Self::spawn_prefab), and first lets `adjust` change the archetype's
    /// components, which start as the prefab has them. That is no write of those components.
    #[inline]
    pub fn spawn_prefab_with<A: Archetype>(
        &mut self,
        id: Prefab<A>,
        adjust: impl FnOnce(&mut A),
    ) -> Option<Entity>
    where
        S: Spawns<A>,
    {
        const {
            assert!(
                !Self::IS_PREDICTED,
                "a predicted system cannot spawn a prefab, since its client has none; use `spawn`, with values from an asset"
            );
        }
        let prefab = self.run.content.prefab(A::ID, id.id())?;
        let entity = self.spawn(prefab.bundle(adjust));
        prefab.queue_rest(entity, self.commands());
        Some(entity)
    }

    /// Removes an entity with all of its components.
    #[inline]
    pub fn despawn(&mut self, entity: Entity)
    where
        S: Despawns,
    {
        self.commands().push(entity, Operation::Despawn);
    }

    /// Sends a message to its receivers, and to every client if it goes to clients.
    #[inline]
    pub fn send<M: Message>(&mut self, message: M)
    where
        S: Sends<M>,
    {
        self.post(&message, None);
    }

    /// Sends a message to one player's client. Systems that receive its type get it too.
    #[inline]
    pub fn send_to<M: ToClients>(&mut self, player: PlayerId, message: M)
    where
        S: Sends<M>,
    {
        self.post(&message, Some(player));
    }

    #[inline(always)]
    fn post<M: Message>(&mut self, message: &M, recipient: Option<PlayerId>)
    where
        S: Sends<M>,
    {
        self.stays_awake.set(true);
        let outbox = &mut self.output.outboxes[S::OUTBOX];
        outbox.push(message, recipient);
        if Self::IS_PREDICTED
            && M::TO_CLIENTS
            && let Some(owner) = self.run.sight.owner(self.entity.slot())
        {
            outbox.set_predictor(owner);
        }
    }

    #[inline(always)]
    fn commands(&mut self) -> &mut Commands {
        self.stays_awake.set(true);
        &mut self.output.commands
    }
}

struct Deferred<'a> {
    commands: &'a mut Commands,
    entity: Entity,
}

impl<S> Sink<S> for Deferred<'_> {
    #[inline]
    fn put<T: Component<Schema = S>>(&mut self, value: T) {
        self.commands.insert(self.entity, &value);
    }
}

/// What the driver calls.
impl<'w, S> Context<'w, S> {
    /// # Safety
    /// The world is of the system's schema. While the context lives, nothing else writes what the
    /// system reads or touches the values that it writes, but for the system's own other batches.
    /// If it has `each`, the `singletons` are its own.
    #[inline(always)]
    pub(crate) unsafe fn new(
        run: &Run<'w>,
        singletons: &'w Singletons,
        output: &'w mut Output,
        allocator: Option<&'w mut Allocator>,
    ) -> Self {
        Self {
            run: *run,
            singletons,
            output,
            allocator,
            entity: Entity::NONE,
            random: None,
            spawn_count: 0,
            stays_awake: Cell::new(false),
            wake_at: Cell::new(NEVER),
            has_looked: Cell::new(false),
            asked_alive: Cell::new(false),
            looked_past_row: Cell::new(false),
            system: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn begin_call(&mut self, entity: Entity) {
        self.entity = entity;
        self.random = None;
        self.spawn_count = 0;
        self.stays_awake.set(false);
        self.has_looked.set(false);
        self.wake_at.set(NEVER);
    }

    /// Returns whether the row must stay awake, even if the call changed no value.
    #[inline(always)]
    pub(crate) fn end_call(&mut self) -> bool {
        if !self.stays_awake.get() && self.wake_at.get() != NEVER {
            self.output
                .timers
                .push((self.entity.slot(), self.wake_at.get()));
        }
        self.stays_awake.get()
    }

    #[inline(always)]
    pub(crate) fn keep_awake(&mut self, words: WordMask) {
        if words.summary != 0 {
            self.output.stays_awake.push(words);
        }
    }

    #[inline(always)]
    pub(crate) fn has_looked(&self) -> bool {
        self.has_looked.get()
    }

    #[inline(always)]
    pub(crate) fn keep_lookers(&mut self, word: usize, rows: u64) {
        if rows != 0 {
            self.output.lookers.push((word, rows));
        }
    }

    /// Keeps the row's new value for the end of the system's run.
    #[inline(always)]
    pub(crate) fn stage<T: Component>(&mut self, new: &T) {
        self.output.staged.insert(self.entity, new);
    }

    #[inline(always)]
    pub(crate) fn finish(self) {
        self.output.asked_alive |= self.asked_alive.get();
        self.output.looked_past_row |= self.looked_past_row.get();
    }
}
