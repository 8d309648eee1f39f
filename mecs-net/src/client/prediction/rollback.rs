//! Running ticks, for the first time or again.

use super::{Frame, Prediction, Sender, Step};
use crate::protocol::{Sample, Snapshot};
use crate::replication::StateError;
use mecs_runtime::delta::is_teleport;
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::ComponentId;

impl Prediction {
    /// Goes back to the base, and runs up to the head again.
    pub(super) fn roll_back(&mut self, step: &mut Step<'_>) -> Result<(), StateError> {
        let (info, frame, head) = (self.columns.info, self.header.frame, self.head);
        let was_predicted = frame <= head && self.timeline.get(frame).is_some();
        let fraction = self.fraction(step.input_moment);
        let mut smoothing = std::mem::take(&mut self.smoothing);
        if let Some(Frame { snapshot, .. }) = self.timeline.get(head).filter(|_| was_predicted) {
            for row in snapshot.rows() {
                let entity = self.spawns.to_scene(row.entity);
                for (id, held) in row
                    .cells()
                    .filter(|it| self.writers[it.0.index()].is_some())
                {
                    let span = self.span((row.entity, id), held.bytes, fraction);
                    smoothing.note(info, (entity, id), span);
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
        smoothing.correct(info, |(entity, id), before| {
            let entity = self.spawns.to_world(entity);
            let value = self.newest().row(entity)?.get(id)?;
            let span = self.span((entity, id), value, fraction);
            let is_far = is_teleport((info, id), [before, value], 1.0);
            (!(is_far && self.has_teleported(entity, id))).then_some(span)
        });
        self.smoothing = smoothing;
        Ok(())
    }

    /// Whether the last rollback has a teleport in it: to the base, or in a tick that ran again.
    fn has_teleported(&self, entity: Entity, id: ComponentId) -> bool {
        let is_jump = |snapshots: [&Snapshot; 2], ticks: u64| {
            let [from, to] = snapshots.map(|it| it.row(entity)?.get(id));
            from.zip(to)
                .is_some_and(|it| is_teleport((self.columns.info, id), it.into(), ticks as f32))
        };
        let at = |frame| Some(&self.timeline.get(frame)?.snapshot);
        let mut steps =
            (self.header.frame..self.head).filter_map(|it| Some([at(it)?, at(it + 1)?]));
        let gap = self
            .former_base
            .rows()
            .next()
            .map_or(1, |_| self.base.tick() - self.former_base.tick());
        is_jump([&self.replaced, &self.base], gap) || steps.any(|step| is_jump(step, 1))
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
    pub(super) fn run_tick(&mut self, step: &mut Step<'_>) -> Result<(), StateError> {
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
        self.columns.write(
            self.world.reader(),
            self.world.own_words(),
            &mut frame.snapshot,
        );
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

    pub(super) fn follow_spawns(&mut self) {
        if let (Some(_), Some(newest)) = (self.columns.info.origin, self.timeline.get(self.head)) {
            let now = (self.head, self.counts.rollbacks);
            self.spawns
                .follow(&self.columns, [&self.base, &newest.snapshot], now);
        }
    }
}
