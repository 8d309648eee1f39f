//! Runs the player's own entities ahead of the server.
//!
//! The client keeps a snapshot of them for each frame from the last *base*, which the server confirmed,
//! to the *head*, which its input has reached. A base that equals the snapshot of its frame changes
//! nothing. Any other is a *rollback*: the base is put in the world, and the ticks after it run again.
//! It is a *correction* too if what differs is the work of a predicted system.

mod audit;
mod bases;
mod effects;
mod smoothing;
mod spawns;

pub use audit::Correction;
pub(super) use effects::Sender;

use super::delayed::Delayed;
use super::held::HeldInput;
use crate::protocol::{BaseHeader, Columns, Sample, Snapshot, window_frames};
use crate::replication::{BitReader, MirrorId, Replica, Showing, StateError};
use crate::ring::Ring;
use bases::BaseReceiver;
use effects::Effects;
use mecs_runtime::delta::{
    PAGE_SLOTS, PredictedSystems, Predictor, Reader, Span, VALUE_BYTES_MAX, is_teleport,
};
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::reflect::{ComponentId, SchemaInfo};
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
        let last = newest.rows().next_back().filter(|_| header.size > 0);
        let page_count = replica.reserve(last.map_or(0, |row| row.entity.slot()))?;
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
    }

    /// Puts everybody else's entities at their newest values.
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
        self.world.record_history(step.newest.now());
        Ok(())
    }

    fn roll_back(&mut self, step: &mut Step<'_>) -> Result<(), StateError> {
        let (info, frame, head) = (self.columns.info, self.header.frame, self.head);
        let was_predicted = frame <= head && self.timeline.get(frame).is_some();
        if let Some(Frame { snapshot, .. }) = self.timeline.get(head).filter(|_| was_predicted) {
            for row in snapshot.rows() {
                let entity = self.spawns.to_scene(row.entity);
                for (id, held) in row
                    .cells(&self.columns)
                    .filter(|it| self.writers[it.0.index()].is_some())
                {
                    self.smoothing.note(info, (entity, id), held.bytes);
                }
            }
        }
        let place = self.timeline.put(frame);
        let mut in_flight = std::mem::take(&mut place.in_flight);
        std::mem::swap(&mut place.snapshot, &mut self.replaced);
        place.snapshot.copy_from(&self.base);
        if was_predicted {
            let (mut value, mut differs) = (std::mem::take(&mut self.value), false);
            self.compare(&mut value, &mut |_, _| differs = true);
            (self.value, self.was_corrected) = (value, differs);
        }
        self.restore()?;
        let mut outcome = Ok(());
        in_flight.take_through(u64::MAX, |head, value| {
            if was_predicted {
                let handle = |entity| self.counterpart(entity).map_or(entity, |row| row.entity);
                info.types.map_entities(info[head.id].ty, value, &handle);
                outcome = outcome
                    .clone()
                    .and(self.world.add_in_flight(head.id, value));
            }
        });
        self.timeline.put(frame).in_flight = in_flight;
        outcome?;
        self.effects.roll_back(frame);
        self.counts.rollbacks += 1;
        self.counts.corrections += u64::from(self.was_corrected);
        self.head = frame;
        while self.head < head {
            self.run_tick(step)?;
            self.counts.rollback_ticks += 1;
        }
        self.follow_spawns();
        let newest = &self
            .timeline
            .get(self.head)
            .expect("it has just been run")
            .snapshot;
        self.smoothing.correct(info, |(entity, id)| {
            newest
                .row(self.spawns.to_world(entity))?
                .get(&self.columns, id)
        });
        Ok(())
    }

    /// Makes the player's own entities what the base says.
    fn restore(&mut self) -> Result<(), StateError> {
        self.entities.clear();
        self.entities
            .extend(self.world.own().filter(|&it| self.base.row(it).is_none()));
        (self.entities.iter()).for_each(|gone| self.world.set_own(gone.slot(), None));
        for row in self.base.rows() {
            self.world
                .set_own(row.entity.slot(), Some(row.entity.generation()));
            let mut world = self.world.follower();
            for (id, held) in row.columns(&self.columns) {
                world.set(id, row.entity.slot(), held)?;
            }
        }
        self.world.set_time(self.base.tick(), self.base.key());
        Ok(())
    }

    /// Runs the tick that follows the head.
    fn run_tick(&mut self, step: &mut Step<'_>) -> Result<(), StateError> {
        let (input, mut world) = (step.input, self.world.leader());
        if let Some(sample) = input.get(self.head) {
            sample.joined.clone_into(&mut self.value);
            // The server will add the taps that came too late to a later tick, most likely this one.
            let repeated = input
                .get(self.header.input_frame)
                .filter(|_| self.head == self.header.frame);
            if let Some(repeated) = repeated {
                for late in (self.header.input_frame + 1..self.head).filter_map(|it| input.get(it))
                {
                    input
                        .layout
                        .add_late_flags(&mut self.value, late, repeated.last);
                }
            }
            let joined = &self.value;
            input
                .layout
                .apply(Sample { joined, ..sample }, &mut world, self.player);
        }
        for (head, value) in self.messages.iter().filter(|it| it.0.frame == self.head) {
            world.input(self.player, head.id, value)?;
        }
        self.world.tick();
        self.head += 1;
        let frame = self.timeline.put(self.head);
        self.columns
            .write(self.world.reader(), self.world.own(), &mut frame.snapshot);
        frame.in_flight.take_through(u64::MAX, |_, _| {});
        (self.world.in_flight())
            .for_each(|(id, value)| frame.in_flight.push(0, (id, false), value));
        for (id, is_private, value) in self.world.sent() {
            if self.effects.is_new(Sender::Prediction, id, self.head) {
                step.shown.push(0, (id, is_private), value);
            }
        }
        Ok(())
    }

    fn follow_spawns(&mut self) {
        if let (Some(_), Some(newest)) = (self.columns.info.origin, self.timeline.get(self.head)) {
            let now = (self.head, self.counts.rollbacks);
            self.spawns
                .follow(&self.columns, [&self.base, &newest.snapshot], now);
        }
    }

    /// The moment to draw as the world's tick, and how far it is from the frame before the head to
    /// the head. The input clock has the same `fraction`, and has sampled the frames up to `end`.
    pub(super) fn moment(&self, (end, fraction): (u64, f32)) -> (f64, f32) {
        let is_in_step = self.head == end && self.head > self.header.frame;
        let fraction = if is_in_step { fraction } else { 1.0 };
        (
            self.newest().tick() as f64 - 1.0 + f64::from(fraction),
            fraction,
        )
    }

    /// Calls `draw` with the motion of a predicted component, unless it is none.
    pub(super) fn with_span<R>(
        &self,
        (entity, id): (Entity, ComponentId),
        fraction: f32,
        draw: impl FnOnce(Span<'_>) -> R,
    ) -> Option<R> {
        let (info, columns) = (self.columns.info, &self.columns);
        let handle = self.spawns.to_world(entity);
        let to = self.newest().row(handle)?.get(columns, id)?;
        let is_predicted = self.writers[id.index()].is_some() || info[id].input.is_some();
        if !is_predicted && !self.spawns.is_temporary(handle) && !self.spawns.is_temporary(entity) {
            return None;
        }
        let before = self.timeline.get(self.head - 1).filter(|_| fraction < 1.0);
        let from = before.and_then(|it| it.snapshot.row(handle)?.get(columns, id));
        let from = from
            .filter(|from| !is_teleport((info, id), [from, to], 1.0))
            .unwrap_or(to);
        let key = (self.spawns.to_scene(handle), id);
        if !self.smoothing.has(key) {
            return Some(draw(Span::of_move((info, id), [from, to], 1.0, fraction)));
        }
        let mut copies = [[0; VALUE_BYTES_MAX]; 2];
        let mut values = [from, to].into_iter();
        let [from, to] = copies.each_mut().map(|copy| {
            let (value, copy) = (values.next().unwrap_or(to), &mut copy[..to.len()]);
            copy.copy_from_slice(value);
            self.smoothing.apply(info, key, copy);
            &*copy
        });
        Some(draw(Span { from, to, fraction }))
    }
}
