//! A tick from its start to its end, the edits between ticks, and who hears of both.

use super::RawWorld;
use crate::content::Records;
use crate::driver::Driver;
use crate::reflect::ScheduleId;
use crate::schedule::{Pass, Scheduler, State};
use crate::storage::Store;
use std::any::Any;
use std::fmt;

/// Hears of everything that happens to a world, as a recording does. Whenever it is shown the
/// world, that is between runs and has published all of its edits.
pub(crate) trait Listener: Any + Send + Sync {
    /// State was changed from outside, in a way that no touch shows.
    fn jumped(&mut self);
    /// The host has made these touches.
    fn edited(&mut self, store: &Store);
    /// The history has taken in the host's edits.
    fn shown(&mut self, world: &RawWorld);
    fn before_content(&mut self, world: &RawWorld, content: &Records);
    fn before_run(&mut self, world: &RawWorld, schedule: ScheduleId, dt: f32);
    fn after_run(&mut self, world: &RawWorld, schedule: ScheduleId);
}

impl RawWorld {
    /// The runs that make up the next tick.
    pub(crate) fn tick_passes(
        &self,
        drivers: &'static [Driver],
    ) -> impl Iterator<Item = Pass> + use<> {
        let dt = self.tick_seconds();
        let startup = (self.tick == 0).then_some(ScheduleId::STARTUP);
        let schedules = startup.into_iter().chain([ScheduleId::TICK]);
        schedules.map(move |schedule| Pass::new(schedule, dt, drivers))
    }

    pub(crate) fn tick(&mut self, drivers: &'static [Driver]) {
        self.tick_passes(drivers).for_each(|pass| self.run(pass));
    }

    pub(crate) fn run(&mut self, pass: Pass) {
        self.begin_run(pass);
        let (scheduler, mut state) = self.lend_state(pass);
        scheduler.run(&mut state);
        self.end_run(pass);
    }

    pub(super) fn run_alone(
        &mut self,
        name: &str,
        drivers: &'static [Driver],
    ) -> Result<(), UnknownSystem> {
        let found = self.info.systems().find(|(_, system)| system.name == name);
        let (id, system) = found.ok_or_else(|| UnknownSystem {
            name: name.into(),
            known: self.info.systems.iter().map(|system| system.name).collect(),
        })?;
        self.assert_between_runs();
        self.publish_edits();
        self.report_jump();
        self.start(true);
        self.mail.begin_alone(system);
        let pass = Pass::new(system.schedule, self.tick_seconds(), drivers);
        let (scheduler, mut state) = self.lend_state(pass);
        scheduler.wake(id);
        scheduler.run_system(&mut state, id);
        self.apply_commands();
        self.mail.end_alone(system);
        self.feeds.add_messages(&self.mail);
        self.scheduler.running = false;
        Ok(())
    }

    pub(crate) fn tick_seconds(&self) -> f32 {
        1.0 / self.info.tick_rate as f32
    }

    fn assert_between_runs(&self) {
        assert!(
            !self.scheduler.running,
            "a system panicked and left this world in the middle of a tick, so it cannot run again"
        );
    }

    pub(super) fn begin_run(&mut self, pass: Pass) {
        self.assert_between_runs();
        self.publish_edits();
        self.notify_listener(|listener, world| listener.before_run(world, pass.schedule, pass.dt));
        self.start(pass.schedule == ScheduleId::TICK);
    }

    #[inline]
    fn start(&mut self, delivers: bool) {
        self.scheduler.running = true;
        self.settle_relations();
        self.refresh_sight();
        if delivers {
            self.sight.begin_tick();
            self.post_reactions();
            self.mail.begin_tick();
            if !self.held.is_empty() {
                let state = (&mut self.mail, &mut self.store, &self.sight);
                self.held.begin_tick(self.info, state, None);
                self.publish();
            }
        }
    }

    #[inline]
    fn apply_commands(&mut self) {
        self.held.end_tick();
        (self.scheduler).apply_commands(&mut self.store, &mut self.allocator);
        self.publish();
        self.settle_relations();
    }

    /// All touches have been published.
    #[inline]
    pub(crate) fn refresh_sight(&mut self) {
        if self.info.owner.is_some() {
            (self.sight).refresh(&self.store, &self.journal, &self.indexes, &mut self.feeds);
        }
    }

    /// All touches have been published, before and after.
    #[inline]
    fn settle_relations(&mut self) {
        if !(self.store.relations.is_empty() || self.store.relations.is_settled) {
            self.store.settle_relations(&mut self.allocator, None);
            self.publish();
        }
    }

    #[inline]
    pub(crate) fn lend_state(&mut self, pass: Pass) -> (&mut Scheduler, State<'_>) {
        let state = State {
            pass,
            info: self.info,
            seed: self.seed,
            predicted_key: self.predicted_key,
            tick: self.tick,
            count: match pass.schedule.is_named() {
                true => self.run_counts[pass.schedule.index()],
                false => self.tick,
            },
            store: &mut self.store,
            allocator: &mut self.allocator,
            mail: &mut self.mail,
            content: &self.content,
            sight: &self.sight,
            held: &self.held,
            history: &self.history,
            journal: &self.journal,
            indexes: &mut self.indexes,
            feeds: &mut self.feeds,
        };
        (&mut self.scheduler, state)
    }

    pub(super) fn end_run(&mut self, pass: Pass) {
        self.apply_commands();
        self.mail.end_run(pass.schedule);
        if pass.schedule == ScheduleId::TICK {
            self.feeds.add_messages(&self.mail);
            self.tick += 1;
            (self.history).record(self.info, &self.store, &mut self.feeds, self.tick);
            self.shrink_after_tick();
        } else if pass.schedule.is_named() {
            self.run_counts[pass.schedule.index()] += 1;
        }
        self.scheduler.running = false;
        self.notify_listener(|listener, world| listener.after_run(world, pass.schedule));
    }

    /// Clients are shown the world as it is, so edits since the tick ended belong in the history.
    pub(crate) fn show(&mut self) {
        self.publish_edits();
        if (self.history).record(self.info, &self.store, &mut self.feeds, self.tick) {
            self.notify_listener(|listener, world| listener.shown(world));
        }
    }

    /// Comes before every edit by the host. An index that the host has read must hear of the edit.
    #[inline(always)]
    pub(crate) fn begin_edit(&mut self) {
        if self.indexes.any_is_fresh() {
            self.publish_edits();
        }
    }

    /// Publishes what the host has changed.
    #[inline(never)]
    pub(crate) fn publish_edits(&mut self) {
        self.journal.settle(&mut self.store);
        if self.store.has_touches() {
            (self.listeners.iter_mut().flatten()).for_each(|it| it.edited(&self.store));
        }
        self.publish();
    }

    /// Tells systems, indexes and feeds what has been touched.
    #[inline]
    pub(crate) fn publish(&mut self) {
        if self.store.has_touches() {
            (self.scheduler).publish(&mut self.store, &mut self.indexes, &mut self.feeds);
        }
        self.indexes.release();
    }

    pub(crate) fn report_jump(&mut self) {
        (self.listeners.iter_mut().flatten()).for_each(|it| it.jumped());
    }

    /// Shows the world to its listeners, unless a panic has left it in the middle of a run.
    #[inline]
    pub(super) fn notify_listener(&mut self, notify: impl Fn(&mut dyn Listener, &Self)) {
        for place in 0..self.listeners.len() {
            if let Some(mut listener) = self.listeners[place].take_if(|_| !self.scheduler.running) {
                notify(&mut *listener, self);
                self.listeners[place] = Some(listener);
            }
        }
    }
}

/// No system of the schema has this name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownSystem {
    name: String,
    known: Vec<&'static str>,
}

impl fmt::Display for UnknownSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "no system is called {:?}; the schema has {:?}",
            self.name, self.known
        )
    }
}

impl std::error::Error for UnknownSystem {}
