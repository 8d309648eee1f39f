//! A world somewhere along a [`Reel`]. A clone is a checkpoint, which keeps what was asleep too.

use super::player::{Playhead, Recording, ReplayError};
use super::reel::Reel;
use super::timeline::Event;
use crate::driver::{Driver, Simulation};
use crate::feed::Feed;
use crate::primitives::Tick;
use crate::probe::{Moment, Probe};
use crate::reflect::SchemaInfo;
use crate::save::options::RawOptions;
use crate::save::{LoadError, LoadOptions, MEMORY_LIMIT_DEFAULT};
use crate::schedule::Pass;
use crate::world::{Cause, RawWorld, Tracer, World};
use std::path::Path;

/// A game's tables, systems and migrations.
#[derive(Clone)]
pub struct Game {
    info: &'static SchemaInfo<'static>,
    drivers: &'static [Driver],
    options: RawOptions,
}

/// A world, and its position on the reel that it came from.
#[derive(Clone)]
pub struct Playback {
    world: RawWorld,
    drivers: &'static [Driver],
    position: usize,
    agreed_tick: u64,
}

impl Game {
    /// Erases a game's types.
    pub fn new<S: Simulation>(options: &LoadOptions<S>) -> Self {
        Self {
            info: S::info(),
            drivers: S::DRIVERS,
            options: options.raw.clone(),
        }
    }

    /// Reads a whole file that is no larger than the memory limit: a game's, or the default.
    ///
    /// # Errors
    /// If it cannot be read, or is larger.
    pub fn read_file(game: Option<&Self>, path: &Path) -> Result<Vec<u8>, LoadError> {
        let limit_bytes = game.map_or(MEMORY_LIMIT_DEFAULT, |it| it.options.memory_limit_bytes);
        crate::save::file::read_file(path, limit_bytes)
    }

    /// Its tables.
    pub fn info(&self) -> &'static SchemaInfo<'static> {
        self.info
    }

    /// Reads a recording in this game's schema.
    ///
    /// # Errors
    /// As for [`Replay::open`](super::Replay::open).
    pub fn reel(&self, file: Vec<u8>) -> Result<Reel, LoadError> {
        Reel::new(file, Some(self.info), self.options.clone())
    }

    /// A world from which to [`play`](Playback::play) to a tick: the last of the `checkpoints` that
    /// is on the way there, unless a keyframe is nearer. They all came from this game and reel.
    ///
    /// # Errors
    /// If the reel lacks the tick, or the keyframe does not load.
    ///
    /// # Panics
    /// If the reel is another game's.
    pub fn start<'a>(
        &self,
        reel: &Reel,
        tick: u64,
        checkpoints: impl Iterator<Item = &'a Playback>,
    ) -> Result<Playback, ReplayError> {
        let end = index_of(reel, tick)?;
        let keyframes = &reel.timeline.keyframes;
        let keyframe = &keyframes[keyframes.partition_point(|it| it.event < end) - 1];
        let after = reel.forgotten + keyframe.event + 1;
        // One that stands just before a keyframe has the same state, and knows what is asleep.
        let first = after - usize::from(!keyframe.is_jump && keyframe.event > 0);
        let on_the_way =
            checkpoints.filter(|it| (first..=reel.forgotten + end).contains(&it.position));
        if let Some(nearest) = on_the_way.max_by_key(|it| it.position) {
            return Ok(nearest.clone());
        }
        Ok(Playback {
            world: recording(reel, self.info, self.drivers).load(keyframe)?,
            drivers: self.drivers,
            position: after,
            agreed_tick: keyframe.ticks.start,
        })
    }
}

/// The index among the reel's events of a tick's mark.
fn index_of(reel: &Reel, tick: u64) -> Result<usize, ReplayError> {
    let position = reel.position(tick);
    Ok(position.ok_or(ReplayError::NoSuchTick(Tick::new(tick)))? - reel.forgotten)
}

fn recording<'r>(
    reel: &'r Reel,
    info: &'static SchemaInfo<'static>,
    drivers: &'static [Driver],
) -> Recording<'r> {
    // The reel's values are valid only for the tables that it was read with.
    assert!(
        std::ptr::eq(reel.info(), info),
        "the reel is another game's"
    );
    Recording {
        file: &reel.file,
        timeline: &reel.timeline,
        options: &reel.options,
        info,
        drivers,
    }
}

impl Playback {
    /// A world that is on no reel.
    pub fn of<S: Simulation>(world: World<S>) -> Self {
        Self {
            agreed_tick: world.raw.tick,
            world: world.raw,
            drivers: S::DRIVERS,
            position: 0,
        }
    }

    /// The world.
    pub fn probe(&self) -> Probe<'_> {
        Probe(&self.world)
    }

    /// Its position on the reel.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Plays on to a tick. A keyframe that today's systems do not arrive at is loaded, so a tick has
    /// one state from wherever it is reached.
    ///
    /// # Errors
    /// If the tick is not ahead on the reel, or a keyframe does not load. With `verifies`, at the
    /// first hash that differs; it may be played on from there.
    ///
    /// # Panics
    /// If a system does, or the reel is another game's.
    pub fn play(&mut self, reel: &Reel, tick: u64, verifies: bool) -> Result<(), ReplayError> {
        self.advance(reel, tick, verifies, None)
    }

    /// Like `play`, and shows `observe` the world after each thing that acts on it.
    ///
    /// # Errors
    /// As for `play`.
    pub fn trace(
        &mut self,
        reel: &Reel,
        tick: u64,
        observe: &mut dyn FnMut(Moment<'_>),
    ) -> Result<(), ReplayError> {
        let mut observe = |cause: Cause, world: &RawWorld, feed: &Feed| {
            let world = Probe(world);
            observe(Moment { cause, world, feed })
        };
        let tracer = Tracer::new(&mut self.world, &mut observe);
        self.advance(reel, tick, false, Some(tracer))
    }

    fn advance(
        &mut self,
        reel: &Reel,
        tick: u64,
        verifies: bool,
        mut tracer: Option<Tracer<'_>>,
    ) -> Result<(), ReplayError> {
        let recording = recording(reel, self.world.info, self.drivers);
        let (events, keyframes) = (&reel.timeline.events, &reel.timeline.keyframes);
        let end = index_of(reel, tick)?;
        let start = self.position.checked_sub(reel.forgotten);
        let start = start.filter(|&start| start <= end);
        let start = start.ok_or(ReplayError::NoSuchTick(Tick::new(self.world.tick)))?;
        // What comes before a jump makes no difference.
        let passed = keyframes[..keyframes.partition_point(|it| it.event < end)].iter();
        let jump = (passed.rev().take_while(|it| it.event >= start)).find(|it| it.is_jump);

        let world = &mut self.world;
        for index in jump.map_or(start, |it| it.event)..end {
            self.position = reel.forgotten + index + 1;
            let cause = match (&events[index].1, &mut tracer) {
                (&Event::Hash(check), _) if verifies => {
                    if !check.holds_for(world) {
                        let playhead = Playhead {
                            next: index + 1,
                            agreed_tick: self.agreed_tick,
                            verifying: true,
                        };
                        let divergence = recording.explain(index, &playhead, world)?;
                        return Err(ReplayError::Diverged(divergence));
                    }
                    self.agreed_tick = world.tick;
                    None
                }
                (&Event::Keyframe(keyframe), _) => {
                    let keyframe = &keyframes[keyframe];
                    let differs = keyframe.is_jump || world.hash() != keyframe.hash;
                    if differs {
                        world.clone_from(&recording.load(keyframe)?);
                        self.agreed_tick = world.tick;
                    }
                    differs.then_some(Cause::Replaced)
                }
                (Event::Tick, Some(tracer)) => {
                    (world.tick_passes(self.drivers)).for_each(|pass| tracer.run(world, pass));
                    None
                }
                (&Event::Run(schedule, dt), Some(tracer)) => {
                    tracer.run(world, Pass::new(schedule, dt, self.drivers));
                    None
                }
                (event, _) => {
                    recording.apply(index, world)?;
                    match (event, events.get(index + 1)) {
                        (Event::Content(_), _) => Some(Cause::Content),
                        (Event::Edit(_), Some((_, Event::Edit(_)))) => None,
                        (Event::Edit(_), _) => Some(Cause::Host),
                        _ => None,
                    }
                }
            };
            if let (Some(cause), Some(tracer)) = (cause, &mut tracer) {
                world.publish_edits();
                tracer.report(world, cause);
            }
        }
        Ok(())
    }

    /// Catches up with who sees what, which is no change of state.
    pub fn refresh_sight(&mut self) {
        self.world.publish_edits();
        self.world.refresh_sight();
    }
}
