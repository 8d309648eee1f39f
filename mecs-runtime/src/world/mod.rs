//! The world as a host sees it.

mod audit;
mod content;
mod edit;
mod hash;
mod inspect;
mod raw;
mod reactions;
mod read;
mod run;
mod shrink;
mod trace;
mod view;

pub use audit::{Fault, FaultKind};
pub use inspect::{ComponentRef, EntityRef};
pub(crate) use raw::RawWorld;
pub(crate) use run::Listener;
pub use run::UnknownSystem;
pub use trace::Cause;
pub(crate) use trace::Tracer;
pub use view::{View, ViewReader};

use crate::content::Content;
use crate::declared::{Input, Schema, ToClients, ToServer, ToSystems};
use crate::driver::Simulation;
use crate::held::VIEWPOINT_STEPS;
use crate::mail::Sent;
use crate::primitives::{Entity, PlayerId, Tick};
use crate::reflect::{ScheduleId, SchemaInfo};
use crate::schedule::{Pass, SystemStatistics};
use std::fmt;

/// Entities, components, singletons and messages, and the systems that advance them.
///
/// A schema's generated module names this `World`. Its state is a pure function of the schema, the
/// content, the seed and what the host does to it; [`hash`](Self::hash) covers all of that state.
///
/// A clone continues exactly as the original. `clone_from` reuses memory, and costs little more
/// than copying the components' bytes.
///
/// ```
/// # use arena::schema::*;
/// let mut world = World::new(42);
/// let unit = world.spawn(Unit { velocity: Velocity::new(Vec2::X), ..Default::default() });
/// world.tick();
/// assert!(world.get::<Position>(unit).unwrap().value.x > 0.0);
/// ```
pub struct World<S> {
    /// The columns of `raw`, by name and type. Only debuggers read through it. It is `mut` so
    /// that a world is invariant, and cannot pass for one of another schema.
    #[allow(dead_code)]
    columns: *mut S,
    pub(crate) raw: RawWorld,
}

#[allow(unsafe_code)]
// SAFETY: the program never reads through `columns`, and the rest is `Send`.
unsafe impl<S> Send for World<S> where RawWorld: Send {}
#[allow(unsafe_code)]
// SAFETY: the program never reads through `columns`, and the rest is `Sync`.
unsafe impl<S> Sync for World<S> where RawWorld: Sync {}

impl<S: Schema> World<S> {
    /// A world without entities, before its first tick. All of its randomness derives from `seed`.
    pub fn new(seed: u64) -> Self {
        Self::from_raw(RawWorld::new(S::info(), seed))
    }

    pub(crate) fn from_raw(raw: RawWorld) -> Self {
        Self {
            columns: raw.store.columns.as_ptr().cast_mut().cast(),
            raw,
        }
    }

    /// The registration tables of the world's schema.
    pub fn info(&self) -> &'static SchemaInfo<'static> {
        self.raw.info
    }

    /// The seed that it was made with.
    pub fn seed(&self) -> u64 {
        self.raw.seed
    }

    /// The tick that will run next, which is also how many have run.
    pub fn now(&self) -> Tick {
        Tick::new(self.raw.tick)
    }

    /// A hash of all state, equal on every platform. It reads every present value.
    pub fn hash(&self) -> u64 {
        self.raw.hash()
    }

    /// The content. This shares its memory with the world's.
    pub fn content(&self) -> Content<S> {
        Content::from_records(self.raw.content.clone())
    }

    /// Adds a player. The next tick's systems receive `PlayerJoined`. Ids are never reused.
    pub fn join(&mut self) -> PlayerId {
        self.raw.mail.players.join()
    }

    /// Removes a player, and returns whether there was one. Systems receive `PlayerLeft` in the
    /// next tick, or the one after if that is the tick of its `PlayerJoined`.
    pub fn leave(&mut self, player: PlayerId) -> bool {
        self.raw.mail.players.leave(player)
    }

    /// Replaces this world's players with another's, under the same ids, so that a new round can
    /// keep its clients. Systems hear only of the arrivals and departures that `previous` had yet
    /// to announce.
    pub fn inherit_players(&mut self, previous: &Self) {
        self.raw.mail.players.clone_from(&previous.raw.mail.players);
        self.raw.report_jump();
    }

    /// The players who have joined and not left, by id.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.raw.mail.players.present.iter().copied()
    }

    /// Whether a player's client gets an entity, as the world is now. [`PlayerId::NONE`] asks for a
    /// spectator. It first catches up with what has changed, which is no change of state.
    pub fn sees(&mut self, player: PlayerId, entity: Entity) -> bool {
        self.raw.publish_edits();
        self.raw.refresh_sight();
        self.raw.sight.sees(&self.raw.store, player, entity)
    }

    /// Queues a player's message for the next tick, and stamps its `player` field. Returns false,
    /// and queues nothing, if the player has not joined or has left.
    pub fn input<M: ToServer<Schema = S>>(&mut self, player: PlayerId, message: M) -> bool {
        self.raw.mail.input(player, &message)
    }

    /// Holds a player's input: before its systems run, the next tick puts the value on each of the
    /// player's entities that has a `T`. Returns false if the player has not joined or has left.
    ///
    /// A flag or `bool` that any call since the last tick has set is set for that tick. If no
    /// further call comes, the last value repeats for a quarter of a second, and then the default
    /// takes over.
    pub fn set_input<T: Input<Schema = S>>(&mut self, player: PlayerId, value: T) -> bool {
        let id = self.raw.info[T::ID]
            .input
            .expect("only an input is `Input`");
        #[allow(unsafe_code)]
        // SAFETY: `verify::tables` saw that this message holds a `T`.
        unsafe {
            self.raw.mail.hold(player, id, value.as_wire_bytes())
        }
    }

    /// Says which moment a player was looking at, as a tick with a fraction, for the next tick's
    /// [`as_seen_by`](crate::Context::as_seen_by). A server does this for its clients. The same lag
    /// repeats over a gap as an input does. Returns false if the player has not joined or has left.
    pub fn set_viewpoint(&mut self, player: PlayerId, tick: f64) -> bool {
        let behind = (self.raw.tick as f64 - tick) * f64::from(VIEWPOINT_STEPS);
        (self.raw.mail).hold_viewpoint(self.raw.info, player, behind.round() as u32)
    }

    /// Queues a message for the next tick, whose systems receive it before any that they send.
    pub fn send<M: ToSystems<Schema = S>>(&mut self, message: M) {
        self.raw.mail.boxes[M::ID.index()]
            .waiting
            .push(&message, None);
    }

    /// What waits for the next tick: from [`send`](Self::send), named schedules and
    /// [`run_system`](Self::run_system), in the order sent.
    pub fn waiting<M: ToSystems<Schema = S>>(&self) -> &[M] {
        self.raw.mail.boxes[M::ID.index()].waiting.as_slice()
    }

    /// What the last tick sent to clients, after what other schedules sent since the tick before.
    pub fn sent<M: ToClients<Schema = S>>(&self) -> Sent<'_, M> {
        Sent::new(&self.raw.mail.boxes[M::ID.index()].sent)
    }
}

/// Ticking.
impl<S> World<S> {
    /// Runs the tick schedule once. The first tick runs the startup schedule before it.
    ///
    /// # Panics
    /// If a system does. The world is then in the middle of a tick, and refuses to run again.
    // Only with the bound on the method does rustc say why a world of types alone cannot tick.
    pub fn tick(&mut self)
    where
        S: Simulation,
    {
        self.raw.tick(S::DRIVERS);
    }
}

/// Running.
impl<S: Simulation> World<S> {
    /// Runs a named schedule once, with `dt` for its systems to see.
    ///
    /// `schedule` is a variant of the generated `Schedule`, or a name; a name may be unknown, so
    /// with one this returns a `Result`.
    pub fn run<N: ScheduleName<S>>(&mut self, schedule: N, dt: f32) -> N::Outcome {
        schedule.with_id(|id| self.raw.run(Pass::new(id, dt, S::DRIVERS)))
    }

    /// Runs one system alone and applies its commands, so that a test can check it.
    ///
    /// It is a tick in which nothing else runs and the clock stands still. The system receives what
    /// waits for the next tick, and the rest of that is dropped. What it sends is then in
    /// [`waiting`](Self::waiting), or in [`sent`](Self::sent) if it goes to clients.
    ///
    /// ```
    /// # use arena::schema::*;
    /// let mut world = World::new(0);
    /// let unit = world.spawn(Unit { velocity: Velocity::new(Vec2::X), ..Default::default() });
    /// world.run_system("Movement")?;
    /// assert!(world.get::<Position>(unit).unwrap().value.x > 0.0);
    /// # Ok::<(), mecs_runtime::UnknownSystem>(())
    /// ```
    ///
    /// # Errors
    /// If the schema has no system of this name.
    pub fn run_system(&mut self, name: &str) -> Result<(), UnknownSystem> {
        self.raw.run_alone(name, S::DRIVERS)
    }

    /// Runs a tick as [`tick`](Self::tick) does, and again on a copy without skipping. It costs a
    /// clone and a tick with every system awake.
    ///
    /// # Errors
    /// Names the first system that stored a NaN, or whose result differed: such a system depends on
    /// something outside the world, such as a static or a clock. The tick is complete either way.
    pub fn audit_tick(&mut self) -> Result<(), Fault> {
        self.raw.audit(self.raw.tick_passes(S::DRIVERS))
    }

    /// Runs a named schedule as [`audit_tick`](Self::audit_tick) runs a tick.
    ///
    /// # Errors
    /// As for `audit_tick`.
    pub fn audit_run<N: ScheduleName<S, Outcome = ()>>(
        &mut self,
        schedule: N,
        dt: f32,
    ) -> Result<(), Fault> {
        let mut outcome = Ok(());
        schedule
            .with_id(|id| outcome = self.raw.audit([Pass::new(id, dt, S::DRIVERS)].into_iter()));
        outcome
    }

    /// Sets how many threads may run systems: 1 by default, and at most 256. Results never depend
    /// on it. Work too small to gain from threads stays on the caller's, and so does all work if
    /// the `threads` feature is off or the system refuses to start threads. Clones share the pool.
    pub fn set_threads(&mut self, count: usize) {
        #[cfg(feature = "threads")]
        self.raw.scheduler.threads.set_count(count);
        let _ = count;
    }

    /// Turns skipping on, as it is by default, or off. Results never depend on it.
    pub fn set_skipping(&mut self, skipping: bool) {
        self.raw.scheduler.skipping = skipping;
    }

    /// Each system's runs, skips and time, by schedule and then in the order they run in.
    pub fn statistics(&self) -> impl Iterator<Item = SystemStatistics> {
        let order = self
            .raw
            .info
            .schedules
            .iter()
            .flat_map(|schedule| schedule.order);
        order.map(|id| self.raw.scheduler.statistics[id.index()])
    }

    /// Sets every system's statistics to zero.
    pub fn reset_statistics(&mut self) {
        for statistics in &mut self.raw.scheduler.statistics {
            *statistics = SystemStatistics {
                name: statistics.name,
                ..Default::default()
            };
        }
    }
}

impl<S: Schema> Clone for World<S> {
    fn clone(&self) -> Self {
        Self::from_raw(self.raw.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.raw.clone_from(&source.raw);
    }
}

impl<S> fmt::Debug for World<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("schema", &self.raw.info.name)
            .field("seed", &self.raw.seed)
            .field("tick", &self.raw.tick)
            .field("entities", &self.raw.store.entities.count)
            .finish_non_exhaustive()
    }
}

/// What names a schedule that the host runs: the generated `Schedule` enum, or a `&str`.
pub trait ScheduleName<S> {
    /// What [`World::run`] returns.
    type Outcome;
    #[doc(hidden)]
    fn with_id(self, run: impl FnOnce(ScheduleId)) -> Self::Outcome;
}

impl<S: Schema> ScheduleName<S> for &str {
    type Outcome = Result<(), UnknownSchedule>;

    fn with_id(self, run: impl FnOnce(ScheduleId)) -> Self::Outcome {
        let named = || S::info().schedules().filter(|(id, _)| id.is_named());
        match named().find(|(_, schedule)| schedule.name == self) {
            Some((id, _)) => {
                run(id);
                Ok(())
            }
            None => Err(UnknownSchedule {
                name: self.into(),
                known: named().map(|(_, schedule)| schedule.name).collect(),
            }),
        }
    }
}

/// No schedule that the host may run has this name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownSchedule {
    name: String,
    known: Vec<&'static str>,
}

impl fmt::Display for UnknownSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "no named schedule is called {:?}; the schema has {:?}",
            self.name, self.known
        )
    }
}

impl std::error::Error for UnknownSchedule {}
