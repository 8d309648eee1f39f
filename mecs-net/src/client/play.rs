//! The part of a [`RawClient`] that plays: inputs, prediction, and what to draw.

use super::InputError;
use super::prediction::{Prediction, Step};
use super::raw::RawClient;
use super::scene::{Composer, Sources};
use mecs_runtime::delta::{Follower, Reader, Span, ViewReader, check_input};
use mecs_runtime::primitives::{Entity, Tick};
use mecs_runtime::reflect::{ComponentId, MessageId, Recipient, TypeId};

/// Inputs.
impl RawClient {
    /// The first frame that an input of this moment can aim at.
    pub(super) fn input_frame(&self) -> Option<u64> {
        let (clock, round_trip) = (self.clock.as_ref()?, self.round_trip()?);
        // A message goes with the next sample, so that it has that viewpoint.
        Some(
            clock
                .input_moment()
                .map_or_else(|| clock.input_frame(round_trip), |it| it.0),
        )
    }

    pub(super) fn send(&mut self, id: MessageId, value: &[u8]) -> Result<Tick, InputError> {
        let earliest = self.input_frame().ok_or(InputError::NotConnected)?;
        self.seat.ok_or(InputError::Spectator)?;
        self.take_value(self.info[id].ty, value)?;
        let frame = self.inputs.push(id, &self.value, earliest)?;
        if let Some(prediction) = &mut self.prediction {
            prediction.messages.push(frame, (id, false), &self.value);
        }
        Ok(self.replica.tick_of(frame))
    }

    /// `id` is an input.
    pub(super) fn set_input(&mut self, id: ComponentId, value: &[u8]) -> Result<(), InputError> {
        if self.seat.is_none() && self.clock.is_some() {
            return Err(InputError::Spectator);
        }
        self.take_value(self.info[id].ty, value)?;
        if self.input_frame().is_some() {
            self.held.set(id, &self.value);
        }
        Ok(())
    }

    /// Checks an input, puts it in `value` with the server's handles, and notes what it was aimed at.
    fn take_value(&mut self, ty: TypeId, value: &[u8]) -> Result<(), InputError> {
        check_input(self.info.types, ty, value).map_err(InputError::Invalid)?;
        value.clone_into(&mut self.value);
        if let Some(prediction) = &self.prediction {
            let handle = |entity| prediction.spawns.to_server(entity).unwrap_or(Entity::NONE);
            self.info.types.map_entities(ty, &mut self.value, &handle);
        }
        self.clock
            .iter()
            .for_each(|clock| self.held.look(clock.moment));
        Ok(())
    }

    /// Moves the input clock on, and samples the frames that it passes. `drawn` has been on the screen.
    pub(super) fn sample_input(&mut self, drawn: Option<(u64, f32)>) {
        let has_samples = !self.held.layout.flags.is_empty()
            || self.info.viewpoint.is_some()
            || self.prediction.is_some();
        let round_trip = self
            .round_trip()
            .filter(|_| has_samples && self.seat.is_some());
        let Some((clock, round_trip)) = self.clock.as_mut().zip(round_trip) else {
            return;
        };
        if let Some(base) = self.prediction.as_ref().map(|it| it.bases.header) {
            let is_late =
                base.input_frame + 1 < base.frame && self.held.sampled.contains(&(base.frame - 1));
            if !std::mem::replace(&mut self.is_input_late, is_late) && is_late {
                clock.note_late_input();
            }
        }
        clock.advance_input(round_trip);
        let Some((end, _)) = clock.input_moment() else {
            return;
        };
        // After a stall, the frames that the server has run already need none.
        let start = match self.held.sampled.is_empty() {
            true => end - 1,
            false => self.replica.newest_frame().unwrap_or(0),
        };
        self.held.sample(start..end, drawn.unwrap_or(clock.moment));
    }
}

/// Prediction and the scene.
impl RawClient {
    /// `newest` is the replica's world.
    pub(super) fn predict(&mut self, newest: Reader<'_>) {
        if let (Some(prediction), Some(composer), Some(clock), None) = (
            &mut self.prediction,
            &mut self.composer,
            &self.clock,
            &self.ending,
        ) {
            let outcome = prediction.update(Step {
                replica: &mut self.replica,
                newest,
                input: &self.held,
                shown: &mut composer.messages,
                elapsed: clock.elapsed,
                drawn_frame: clock.moment.0,
                input_moment: clock.input_moment().unwrap_or_default(),
            });
            if outcome.is_err() {
                self.prediction = None;
            }
            self.check(outcome);
        }
    }

    pub(super) fn running_prediction(&self) -> Option<&Prediction> {
        self.prediction.as_deref().filter(|it| it.is_running())
    }

    /// Begins to gather what a scene needs. A client that never draws one pays nothing for it.
    /// `reported` is the replica's view, if the scene is to start with that update's messages.
    pub(super) fn keep_scene(&mut self, reported: Option<ViewReader<'_>>) {
        if self.composer.is_some() {
            return;
        }
        let mut composer = Composer::new(self.info, &mut self.replica);
        for (id, _) in (self.info.messages()).filter(|it| it.1.to == Recipient::Clients) {
            for value in reported.iter().flat_map(|view| view.messages(id)) {
                composer.messages.push(0, (id, false), value);
            }
        }
        (self.composer, self.held.must_send) = (Some(composer), true);
    }

    /// Brings a scene's world up to the last update.
    pub(super) fn compose(&mut self, scene: &mut Follower<'_>, newest: Reader<'_>) {
        let player = self.player();
        let (Some(composer), Some(clock)) = (&mut self.composer, &self.clock) else {
            return;
        };
        // No later update will show the rest.
        let last = self
            .replica
            .newest_frame()
            .filter(|_| self.ending.is_some());
        let is_full = composer.messages.memory_bytes() > self.memory_bytes_max / 16;
        let sources = Sources {
            replica: &mut self.replica,
            newest,
            prediction: self.prediction.as_deref().filter(|it| it.is_running()),
            player,
            frame: last.unwrap_or(clock.moment.0),
            message_frame: if last.is_some() || is_full {
                u64::MAX
            } else {
                0
            },
        };
        let outcome = composer.compose(scene, sources);
        if self.ending.is_none() {
            self.check(outcome);
        }
    }

    /// The moment of the predicted entities as the world's tick, and as a fraction of their last step.
    pub(super) fn predicted_moment(&self) -> Option<(f64, f32)> {
        let prediction = self.running_prediction()?;
        Some(prediction.moment(self.clock.as_ref()?.input_moment().unwrap_or_default()))
    }

    /// Calls `draw` with the motion of a component at the moment to draw, unless the entity lacks it in
    /// all of `worlds`. The bytes are not yet checked.
    #[inline]
    pub(super) fn with_span<R>(
        &self,
        (entity, id): (Entity, ComponentId),
        worlds: [Option<Reader<'_>>; 2],
        draw: impl Fn(Span<'_>) -> Option<R>,
    ) -> Option<R> {
        if let Some((prediction, (_, fraction))) =
            self.running_prediction().zip(self.predicted_moment())
            && let Some(drawn) = prediction.with_span((entity, id), fraction, &draw)
        {
            return drawn;
        }
        let mut values = worlds
            .into_iter()
            .filter_map(|world| world?.held(id, entity.slot()));
        let value = values.find(|held| held.generation == entity.generation())?;
        let span = self.replica.span(id, entity, self.clock.as_ref()?.moment);
        // A player's own entity may be in the scene before it is in the replica.
        draw(span.unwrap_or(Span::still(value.bytes)))
    }
}
