//! Decides which systems and rows are awake, calls them, and collects what they did.
//!
//! The scheduler owns nothing that is state. For each run of a schedule it borrows the world's
//! [`State`], and only the calls of systems ever happen on more than one thread.

mod call;
mod looks;
mod statistics;
#[cfg(feature = "threads")]
mod threads;
mod timers;
mod topics;
mod tuner;
mod turn;
mod wake;

pub use statistics::SystemStatistics;
pub use turn::Turn;

use crate::content::Records;
use crate::driver::Driver;
use crate::feed::Feeds;
use crate::held::HeldInputs;
use crate::history::History;
use crate::index::Indexes;
use crate::mail::{Mail, Queue};
use crate::primitives::{BitSet, Entity, Tick};
use crate::reflect::{ArchetypeId, AssetId, ScheduleId, SchemaInfo, SystemId};
use crate::run::{Batch, Output, Run, Way};
use crate::sight::Sight;
use crate::storage::{Allocator, Commands, Journal, Store};
use std::sync::Arc;
use tuner::Tuner;
use wake::{Subscriptions, Wake};

/// Everything about running systems that is not state.
pub(crate) struct Scheduler {
    subscriptions: Arc<Subscriptions>,
    /// By system id, like `jobs` and `statistics`.
    wakes: Vec<Wake>,
    jobs: Vec<Job>,
    pub(crate) statistics: Vec<SystemStatistics>,
    /// The systems that have queued commands in this run.
    with_commands: Vec<SystemId>,
    pub(crate) skipping: bool,
    #[cfg(feature = "_test-switches")]
    pub(crate) switches: Switches,
    /// Set during a run, so it stays set if a system panics.
    pub(crate) running: bool,
    #[cfg(feature = "threads")]
    pub(crate) threads: threads::Threads,
}

/// Fixes choices that a clock or the processor otherwise makes, so that tests reach every path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switches {
    /// Threads split all work, however small.
    #[cfg_attr(not(feature = "threads"), allow(dead_code))]
    pub split_all: bool,
    /// Drivers keep to the code that every processor can run.
    pub portable: bool,
    /// How drivers call systems.
    pub way: Option<Way>,
}

/// One system's work in a run. Its buffers are kept for the next.
#[derive(Default)]
struct Job {
    /// The system's awake rows, borrowed from its `Wake` while it runs.
    rows: BitSet,
    calls: u64,
    tuner: Tuner,
    outputs: Vec<Output>,
    /// How long those `calls` took, which decides whether threads are worth waking.
    #[cfg(feature = "threads")]
    time: std::time::Duration,
}

/// One run of a schedule.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub(crate) schedule: ScheduleId,
    pub(crate) dt: f32,
    /// Those of the world's schema, by system id.
    pub(crate) drivers: &'static [Driver],
}

impl Pass {
    pub(crate) fn new(schedule: ScheduleId, dt: f32, drivers: &'static [Driver]) -> Self {
        Self {
            schedule,
            dt,
            drivers,
        }
    }
}

/// What the scheduler borrows of a world for a pass.
pub(crate) struct State<'w> {
    pub(crate) pass: Pass,
    pub(crate) info: &'static SchemaInfo<'static>,
    pub(crate) seed: u64,
    pub(crate) predicted_key: Option<u64>,
    pub(crate) tick: u64,
    /// The tick, or how often a named schedule has run before.
    pub(crate) count: u64,
    pub(crate) store: &'w mut Store,
    pub(crate) allocator: &'w mut Allocator,
    pub(crate) mail: &'w mut Mail,
    pub(crate) content: &'w Records,
    pub(crate) sight: &'w Sight,
    pub(crate) held: &'w HeldInputs,
    pub(crate) history: &'w History,
    pub(crate) journal: &'w Journal,
    pub(crate) indexes: &'w mut Indexes,
    pub(crate) feeds: &'w mut Feeds,
}

impl State<'_> {
    /// What systems read side by side, and the allocator, which only one may have at a time.
    /// `Scheduler::run_of` fills in what depends on the system.
    #[inline]
    fn split(&mut self) -> (Run<'_>, &mut Allocator) {
        let run = Run {
            store: self.store,
            mail: self.mail,
            indexes: self.indexes,
            content: self.content,
            sight: self.sight,
            held: self.held,
            history: self.history,
            schedule: self.pass.schedule,
            now: Tick::new(self.tick),
            dt: self.pass.dt,
            seed: self.seed,
            predicted_key: self.predicted_key,
            count: self.count,
            name_hash: 0,
            searched: &[],
            log: None,
            tracked: None,
            way: Way::InPlace,
            portable: false,
        };
        (run, self.allocator)
    }
}

impl Scheduler {
    pub(crate) fn new(info: &'static SchemaInfo<'static>) -> Self {
        Self::with_subscriptions(info, Arc::new(Subscriptions::new(info)))
    }

    /// A new scheduler for the same schema.
    pub(crate) fn for_same_schema(&self, info: &'static SchemaInfo<'static>) -> Self {
        Self::with_subscriptions(info, Arc::clone(&self.subscriptions))
    }

    fn with_subscriptions(
        info: &'static SchemaInfo<'static>,
        subscriptions: Arc<Subscriptions>,
    ) -> Self {
        Self {
            subscriptions,
            wakes: info.systems.iter().map(|_| Wake::whole()).collect(),
            jobs: info.systems.iter().map(|_| Job::default()).collect(),
            statistics: info
                .systems
                .iter()
                .map(|system| SystemStatistics {
                    name: system.name,
                    ..Default::default()
                })
                .collect(),
            with_commands: Vec::new(),
            skipping: true,
            #[cfg(feature = "_test-switches")]
            switches: Switches::default(),
            running: false,
            #[cfg(feature = "threads")]
            threads: threads::Threads::new(info.schedules.len()),
        }
    }

    pub(crate) fn clone_from(&mut self, source: &Self) {
        if self.running {
            // A panic left half a run in the buffers.
            self.jobs.fill_with(Job::default);
            self.with_commands.clear();
        }
        for (wake, from) in self.wakes.iter_mut().zip(&source.wakes) {
            wake.clone_from(from);
        }
        self.statistics.clone_from(&source.statistics);
        self.running = source.running;
        self.copy_settings(source);
    }

    /// Takes over what the host has chosen about how systems run.
    pub(crate) fn copy_settings(&mut self, source: &Self) {
        self.skipping = source.skipping;
        #[cfg(feature = "_test-switches")]
        (self.switches = source.switches);
        #[cfg(feature = "threads")]
        self.threads.use_pool_of(&source.threads);
    }

    /// A constant in every build but that of MECS's own tests.
    #[inline(always)]
    fn switches(&self) -> Switches {
        #[cfg(feature = "_test-switches")]
        return self.switches;
        #[cfg(not(feature = "_test-switches"))]
        Switches::default()
    }

    /// Tells systems, indexes and feeds what has been touched.
    pub(crate) fn publish(&mut self, store: &mut Store, indexes: &mut Indexes, feeds: &mut Feeds) {
        let Self {
            wakes,
            subscriptions,
            ..
        } = self;
        store.note_touches();
        for id in store.touched_columns.drain(..) {
            let column = &mut store.columns[id.index()];
            subscriptions.components[id.index()].notify(wakes, &column.touched);
            indexes.notify(id, &column.touched);
            feeds.add_component(id, &column.touched);
            column.touched.clear();
            column.listed = false;
        }
        let entities = &mut store.entities;
        if std::mem::take(&mut entities.any_touched) {
            subscriptions.entities.notify(wakes, &entities.touched);
            for wake in wakes.iter_mut().filter(|it| it.asked_alive) {
                wake.stir(&entities.touched, true);
            }
            feeds.add_entities(&entities.touched);
            entities.touched.clear();
        }
    }

    /// Applies the run's commands: by system, then by row, then as issued.
    #[inline]
    pub(crate) fn apply_commands(&mut self, store: &mut Store, allocator: &mut Allocator) {
        if !self.with_commands.is_empty() {
            self.apply_commands_where(store, allocator, |_| true);
        }
    }

    /// Drops the commands on entities that fail a test.
    pub(crate) fn apply_commands_where(
        &mut self,
        store: &mut Store,
        allocator: &mut Allocator,
        test: impl Fn(Entity) -> bool + Copy,
    ) {
        (self.with_commands).sort_unstable_by_key(|id| self.subscriptions.positions[id.index()]);
        for id in self.with_commands.drain(..) {
            for output in &mut self.jobs[id.index()].outputs {
                output.commands.apply_where(store, allocator, test);
            }
        }
    }

    pub(crate) fn wake(&mut self, id: SystemId) {
        self.wakes[id.index()].all = true;
    }

    /// Frees what has grown with the world. Every system wakes, since its timers go too.
    pub(crate) fn shrink(&mut self) {
        self.wakes.fill_with(Wake::whole);
        self.jobs.fill_with(Job::default);
    }

    pub(crate) fn wake_readers(&mut self, info: &SchemaInfo<'_>, asset: AssetId) {
        for (wake, system) in self.wakes.iter_mut().zip(info.systems) {
            wake.all |= system.assets.contains(&asset);
        }
    }

    pub(crate) fn wake_spawners(&mut self, info: &SchemaInfo<'_>, archetype: ArchetypeId) {
        for (wake, system) in self.wakes.iter_mut().zip(info.systems) {
            wake.all |= system.spawns.contains(&archetype);
        }
    }

    /// The commands that a system has queued in this run, batch by batch.
    pub(crate) fn commands(&self, id: SystemId) -> impl Iterator<Item = &Commands> {
        self.jobs[id.index()]
            .outputs
            .iter()
            .map(|output| &output.commands)
    }
}

impl Job {
    /// All of its rows as one batch, and its outputs.
    fn split(&mut self) -> (Batch<'_>, &mut [Output]) {
        let (summaries, groups) = self.rows.raw_parts(0);
        (
            Batch {
                summaries,
                first_word: 0,
                words: groups.as_flattened_mut(),
            },
            &mut self.outputs,
        )
    }

    fn reserve_outputs(&mut self, count: usize, info: &SchemaInfo<'_>, id: SystemId) {
        while self.outputs.len() < count {
            let outboxes = info[id]
                .sends
                .iter()
                .map(|&message| Queue::new(info[info[message].ty].size));
            self.outputs.push(Output {
                outboxes: outboxes.collect(),
                ..Output::default()
            });
        }
    }
}
