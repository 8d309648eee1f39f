//! Runs the player's own entities ahead of the server.
//!
//! The client keeps a snapshot of them for each frame from the last *base*, which the server confirmed,
//! to the *head*, which its input has reached. A base that equals the snapshot of its frame changes
//! nothing. Any other is a *rollback*: the base is put in the world, and the ticks after it run again.
//! It is a *correction* too if what differs is the work of a predicted system.

mod audit;
mod bases;
mod effects;
mod motion;
mod past;
mod rollback;
mod smoothing;
mod spawns;

pub use audit::Correction;
pub(super) use effects::Sender;

use super::delayed::Delayed;
use super::held::HeldInput;
use crate::protocol::{BaseHeader, Columns, Snapshot, window_frames};
use crate::replication::{BitReader, MirrorId, Replica, Showing, StateError};
use crate::ring::Ring;
use bases::BaseReceiver;
use effects::Effects;
use mecs_runtime::delta::{PAGE_SLOTS, PredictedSystems, Predictor, Reader};
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::reflect::SchemaInfo;
use past::Past;
use smoothing::Smoothing;
use spawns::Spawns;
use std::time::Duration;

/// Predicted spawns get slots this many pages beyond the server's, so that those seldom reach them.
const SPARE_PAGES: u32 = 64;

/// How far a late input may move a spawn or a message, which still counts as the same one.
fn shift_ticks_max(info: &SchemaInfo<'_>) -> u64 {
    info.tick_rate.div_ceil(10).into()
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) corrections: u64,
    pub(super) rollbacks: u64,
    pub(super) rollback_ticks: u64,
    pub(super) predicted_ticks: u64,
}

pub(super) struct Prediction {
    pub(super) columns: Columns,
    /// By component id: the predicted system that writes it.
    writers: Vec<Option<&'static str>>,
    systems: PredictedSystems,
    player: PlayerId,
    world: Predictor,
    first_spawn_page: u32,
    restart_count: u64,
    mirror: MirrorId,
    /// If a predicted system can rewind.
    past: Option<Past>,

    pub(super) bases: BaseReceiver,
    /// Of `base`. Prediction runs while its `size` is not 0.
    header: BaseHeader,
    base: Snapshot,
    former_base: Snapshot,
    /// The prediction that the last rollback's base replaced.
    replaced: Snapshot,
    was_corrected: bool,
    timeline: Ring<Frame>,
    head: u64,

    /// The player's messages to the server, which predicted systems may receive.
    pub(super) messages: Delayed,
    pub(super) spawns: Spawns,
    pub(super) effects: Effects,
    smoothing: Smoothing,
    pub(super) counts: Counts,
    /// Kept only for their memory.
    value: Vec<u8>,
    entities: Vec<Entity>,
}

#[derive(Default)]
struct Frame {
    snapshot: Snapshot,
    /// For `receives_previous`. A base has none, so a rollback takes the client's own.
    in_flight: Delayed,
}

/// What an update of the prediction works with.
pub(super) struct Step<'a> {
    pub(super) replica: &'a mut Replica,
    /// The replica's world.
    pub(super) newest: Reader<'a>,
    pub(super) input: &'a HeldInput,
    /// Takes the messages to show.
    pub(super) shown: &'a mut Delayed,
    pub(super) elapsed: Duration,
    /// The frame that is being drawn of all that is not predicted.
    pub(super) drawn_frame: u64,
    /// The input clock's.
    pub(super) input_moment: (u64, f32),
}

impl Prediction {
    pub(super) fn new(
        (info, systems): (&'static SchemaInfo<'static>, PredictedSystems),
        player: PlayerId,
        replica: &mut Replica,
    ) -> Self {
        let mut spawns = Spawns::default();
        spawns.restart(SPARE_PAGES * PAGE_SLOTS as u32);
        let wanted = systems.components();
        Self {
            columns: Columns::new(info),
            writers: (info
                .components()
                .map(|(id, _)| Some(info.predictor_of(id)?.name)))
            .collect(),
            systems,
            player,
            world: Predictor::new(systems, player, SPARE_PAGES),
            first_spawn_page: SPARE_PAGES,
            restart_count: 0,
            mirror: replica.add_mirror(|id| wanted.contains(&id)),
            past: Past::new(systems, replica),
            bases: BaseReceiver::new(info),
            header: BaseHeader::default(),
            base: Snapshot::default(),
            former_base: Snapshot::default(),
            replaced: Snapshot::default(),
            was_corrected: false,
            timeline: Ring::new(window_frames(info) + 2),
            head: 0,
            messages: Delayed::default(),
            spawns,
            effects: Effects::new(info),
            smoothing: Smoothing::default(),
            counts: Counts::default(),
            value: Vec::new(),
            entities: Vec::new(),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.header.size > 0
    }

    /// The first number changes when spawns lose their handles, and the second whenever `newest` does.
    pub(super) fn revision(&self) -> (u64, u64) {
        (
            self.restart_count,
            self.counts.rollbacks + self.counts.predicted_ticks,
        )
    }

    /// The snapshot of the head, while prediction is running.
    pub(super) fn newest(&self) -> &Snapshot {
        &(self.timeline.get(self.head).expect("the head has been run")).snapshot
    }

    /// Reads a part of a base, after its mark.
    pub(super) fn receive(&mut self, reader: &mut BitReader<'_>) -> Result<(), StateError> {
        self.bases.receive(&self.columns, reader)
    }

    /// Takes the newest base, and runs up to the newest input.
    pub(super) fn update(&mut self, mut step: Step<'_>) -> Result<(), StateError> {
        let revision = self.revision();
        self.was_corrected = false;
        self.smoothing.fade(step.elapsed);
        let must_roll_back = self.take_base(step.replica)?;
        let needless = step
            .input
            .sampled
            .end
            .saturating_sub(2 * window_frames(self.columns.info));
        (self.messages).take_through(needless.max(self.header.frame.saturating_sub(1)), |_, _| {});
        if !self.is_running() {
            return Ok(());
        }
        self.follow_others(&mut step)?;
        if must_roll_back {
            self.roll_back(&mut step)?;
        }
        let end = self.header.frame + window_frames(self.columns.info);
        while self.head < step.input.sampled.end.min(end) {
            self.run_tick(&mut step)?;
            self.counts.predicted_ticks += 1;
        }
        if self.revision() != revision {
            self.follow_spawns();
        }
        Ok(())
    }

    /// Returns whether the world must go back to it.
    fn take_base(&mut self, replica: &mut Replica) -> Result<bool, StateError> {
        let (header, newest) = (self.bases.header, &self.bases.newest);
        let last = newest.last_slot().filter(|_| header.size > 0);
        let page_count = replica.reserve(last.unwrap_or(0))?;
        let margin = if self.spawns.is_empty() {
            SPARE_PAGES / 2
        } else {
            0
        };
        let is_crowded = page_count + margin > self.first_spawn_page;
        if header.frame == self.header.frame && !is_crowded {
            return Ok(false);
        }
        let offset = |base: &Snapshot, frame: u64| (base.key(), base.tick().wrapping_sub(frame));
        let is_continuous = self.is_running()
            && header.size > 0
            && offset(&self.base, self.header.frame) == offset(newest, header.frame);
        if is_crowded || self.is_running() && !is_continuous {
            self.restart(replica, page_count + SPARE_PAGES);
        }
        self.header = header;
        if !self.is_running() {
            return Ok(false);
        }
        std::mem::swap(&mut self.base, &mut self.former_base);
        self.base.copy_from(&self.bases.newest);
        for gone in self
            .former_base
            .rows()
            .filter(|it| self.base.row(it.entity).is_none())
        {
            replica.mark_slot(self.mirror, gone.entity.slot());
        }
        self.effects.settle(header.frame);
        let predicted = self
            .timeline
            .get(header.frame)
            .filter(|_| header.frame <= self.head);
        Ok(predicted.is_none_or(|it| it.snapshot.bytes != self.base.bytes))
    }

    /// For when the server's world has been replaced, or has grown into the slots of the spawns.
    fn restart(&mut self, replica: &mut Replica, first_spawn_page: u32) {
        self.first_spawn_page = first_spawn_page;
        self.restart_count += 1;
        self.world = Predictor::new(self.systems, self.player, first_spawn_page);
        self.spawns.restart(first_spawn_page * PAGE_SLOTS as u32);
        (self.head, self.base, self.smoothing) = Default::default();
        replica.mark_all(self.mirror);
        self.past.iter_mut().for_each(|past| past.restart(replica));
    }

    /// Puts everybody else's entities at their newest values, and notes how they were drawn.
    fn follow_others(&mut self, step: &mut Step<'_>) -> Result<(), StateError> {
        let showing = Showing {
            frame: step.replica.newest_frame().unwrap_or(0),
            predicted: Some(self.player),
            is_taken: &|slot| self.base.in_slot(slot).is_some(),
            handle: &|entity| entity,
        };
        // Those that are no longer the player's make way first.
        for gone in self
            .former_base
            .rows()
            .filter(|it| self.base.in_slot(it.entity.slot()).is_none())
        {
            if self.world.reader().owner(gone.entity.slot()).is_some() {
                self.world.set_own(gone.entity.slot(), None);
            }
        }
        let mut world = self.world.follower();
        world.set_assets(step.newest.assets());
        step.replica.show(self.mirror, &mut world, &showing)?;
        if let Some(past) = &mut self.past {
            past.follow(self.columns.info, step, &mut self.world)?;
        }
        Ok(())
    }
}
