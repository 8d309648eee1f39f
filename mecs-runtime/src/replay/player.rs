//! Plays a recording through today's systems.

use super::changes::OpenSave;
use super::divergence::{DIFFERENCES_MAX, Divergence};
use super::timeline::{Check, Event, Keyframe, Timeline};
use crate::driver::{Driver, Simulation};
use crate::primitives::{PlayerId, Tick};
use crate::reflect::{MessageId, Recipient, SchemaInfo};
use crate::save::compare::differences;
use crate::save::cursor::Cursor;
use crate::save::file::read_file;
use crate::save::options::RawOptions;
use crate::save::read::load;
use crate::save::{LoadError, LoadOptions, Snapshot};
use crate::schedule::Pass;
use crate::world::{RawWorld, World};
use std::fmt;
use std::path::Path;

/// A recording, and a world that is somewhere along it.
///
/// ```no_run
/// # use arena::schema::*;
/// # use mecs_runtime::{replay::Replay, save::LoadOptions};
/// # fn draw(_: &World) {}
/// let mut replay = Replay::<Schema>::open_file("match.replay", &LoadOptions::new())?;
/// replay.seek(Tick::new(500))?;
/// while replay.step()? {
///     draw(replay.world());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay<S> {
    world: World<S>,
    source: Source,
    playhead: Playhead,
}

/// Why a replay cannot go on.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReplayError {
    /// A part of the file cannot be used.
    Load(LoadError),
    /// Today's code does not do what the recording says.
    Diverged(Divergence),
    /// The recording never has this tick.
    NoSuchTick(Tick),
}

impl<S: Simulation> Replay<S> {
    /// Opens a recording at its start. One that was cut off plays up to the cut.
    ///
    /// # Errors
    /// If the bytes are damaged, or cut before the starting state, and as for [`World::load`].
    pub fn open(bytes: impl Into<Vec<u8>>) -> Result<Self, LoadError> {
        Self::open_with(bytes, &LoadOptions::new())
    }

    /// Like [`open`](Self::open), with the caller's migrations and limit. The limit holds for the
    /// inputs together, and for each keyframe.
    ///
    /// # Errors
    /// As for `open`.
    pub fn open_with(
        bytes: impl Into<Vec<u8>>,
        options: &LoadOptions<S>,
    ) -> Result<Self, LoadError> {
        let file = bytes.into();
        let source = Source {
            timeline: Timeline::read(&file, S::info(), &options.raw)?,
            options: options.raw.clone(),
            file,
        };
        let recording = source.recording::<S>();
        let world = World::from_raw(recording.load(&recording.timeline.keyframes[0])?);
        let playhead = Playhead {
            next: 1,
            agreed_tick: world.raw.tick,
            verifying: true,
        };
        Ok(Self {
            world,
            source,
            playhead,
        })
    }

    /// Opens a file, which is itself no larger than the memory limit.
    ///
    /// # Errors
    /// If the file cannot be read, and as for [`open`](Self::open).
    pub fn open_file(path: impl AsRef<Path>, options: &LoadOptions<S>) -> Result<Self, LoadError> {
        Self::open_with(
            read_file(path.as_ref(), options.raw.memory_limit_bytes)?,
            options,
        )
    }

    /// Plays up to the end of the next tick. At the end of the recording it returns false, and the
    /// world is as the recorded one was left.
    ///
    /// # Errors
    /// If the world's hash is not the recorded one, or a keyframe cannot be loaded. Explaining a
    /// divergence may play a copy of the world up to the next keyframe.
    ///
    /// # Panics
    /// If a system does. The recording of a match that panicked holds the run in which it did.
    pub fn step(&mut self) -> Result<bool, ReplayError> {
        self.source
            .recording::<S>()
            .step(&mut self.playhead, &mut self.world.raw)
    }

    /// Plays to the end.
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    pub fn play(&mut self) -> Result<(), ReplayError> {
        while self.step()? {}
        Ok(())
    }

    /// Goes, forwards or back, to where the world's [`now`](World::now) has just become `tick`. If
    /// the match was rolled back and passed that tick again, this is the last time it did.
    ///
    /// # Errors
    /// If the recording never has the tick, and as for [`step`](Self::step).
    pub fn seek(&mut self, tick: Tick) -> Result<(), ReplayError> {
        self.source
            .recording::<S>()
            .seek(&mut self.playhead, &mut self.world.raw, tick)
    }

    /// Turns the checking of hashes on, as it is by default, or off.
    pub fn set_verifying(&mut self, verifying: bool) {
        self.playhead.verifying = verifying;
    }

    /// The world as played so far.
    pub fn world(&self) -> &World<S> {
        &self.world
    }

    /// The world, for updating a [`View`](crate::View), setting threads, or recording it anew. An
    /// edit makes it diverge.
    pub fn world_mut(&mut self) -> &mut World<S> {
        &mut self.world
    }

    /// The world's tick at the start.
    pub fn start(&self) -> Tick {
        Tick::new(self.source.timeline.keyframes[0].ticks.start)
    }

    /// The world's tick at the end.
    pub fn end(&self) -> Tick {
        let last = self.source.timeline.keyframes.last();
        Tick::new(last.map_or(0, |keyframe| keyframe.ticks.end))
    }

    /// Whether [`World::stop_recording`] ended it. If not, it was cut off or is still being
    /// written.
    pub fn is_finished(&self) -> bool {
        self.source.timeline.is_finished
    }
}

struct Source {
    file: Vec<u8>,
    timeline: Timeline,
    options: RawOptions,
}

impl Source {
    fn recording<S: Simulation>(&self) -> Recording<'_> {
        Recording {
            file: &self.file,
            timeline: &self.timeline,
            options: &self.options,
            info: S::info(),
            drivers: S::DRIVERS,
        }
    }
}

/// A recording and the game that plays it, borrowed from whoever holds them.
pub(super) struct Recording<'r> {
    pub(super) file: &'r [u8],
    pub(super) timeline: &'r Timeline,
    pub(super) options: &'r RawOptions,
    pub(super) info: &'static SchemaInfo<'static>,
    pub(super) drivers: &'static [Driver],
}

pub(super) struct Playhead {
    /// A position in the timeline's events.
    pub(super) next: usize,
    /// The world's tick when it was last known to be right.
    pub(super) agreed_tick: u64,
    pub(super) verifying: bool,
}

impl Recording<'_> {
    fn step(&self, playhead: &mut Playhead, world: &mut RawWorld) -> Result<bool, ReplayError> {
        let mut has_ticked = false;
        while let Some((_, event)) = self.timeline.events.get(playhead.next) {
            let position = playhead.next;
            if has_ticked && !matches!(event, Event::Hash(_)) {
                break;
            }
            playhead.next += 1;
            has_ticked |= matches!(event, Event::Tick);
            let expected = match *event {
                Event::Hash(check) => check,
                Event::Keyframe(index) if self.timeline.keyframes[index].is_jump => {
                    self.jump(playhead, world, &self.timeline.keyframes[index])?;
                    continue;
                }
                Event::Keyframe(index) => Check::Whole(self.timeline.keyframes[index].hash),
                _ => {
                    self.apply(position, world)?;
                    continue;
                }
            };
            if playhead.verifying {
                if !expected.holds_for(world) {
                    return Err(ReplayError::Diverged(
                        self.explain(position, playhead, world)?,
                    ));
                }
                playhead.agreed_tick = world.tick;
            }
        }
        Ok(has_ticked)
    }

    fn seek(
        &self,
        playhead: &mut Playhead,
        world: &mut RawWorld,
        target: Tick,
    ) -> Result<(), ReplayError> {
        let (keyframes, tick) = (&self.timeline.keyframes, target.get());
        let runs_up_to = |keyframe: &Keyframe| tick > 0 && keyframe.ticks.contains(&(tick - 1));
        let index = (keyframes.iter().rposition(runs_up_to))
            .or_else(|| {
                keyframes
                    .iter()
                    .position(|keyframe| keyframe.ticks.start == tick)
            })
            .ok_or(ReplayError::NoSuchTick(target))?;
        let end = keyframes
            .get(index + 1)
            .map_or(usize::MAX, |next| next.event);
        let is_on_the_way = (keyframes[index].event + 1..end).contains(&playhead.next);
        if !(is_on_the_way && world.tick < tick) {
            self.jump(playhead, world, &keyframes[index])?;
        }
        while world.tick < tick && self.step(playhead, world)? {}
        Ok(())
    }

    pub(super) fn load(&self, keyframe: &Keyframe) -> Result<RawWorld, LoadError> {
        let offset = keyframe.save.start;
        let world = load(&self.file[keyframe.save.clone()], self.info, self.options);
        let world = world.map_err(|error| error.inside(offset))?;
        if world.tick != keyframe.ticks.start {
            return Err(LoadError::corrupt(
                offset,
                "a keyframe holds another tick than it says",
            ));
        }
        Ok(world)
    }

    /// The world keeps its views, its recording and its settings.
    fn jump(
        &self,
        playhead: &mut Playhead,
        world: &mut RawWorld,
        keyframe: &Keyframe,
    ) -> Result<(), LoadError> {
        let mut loaded = self.load(keyframe)?;
        loaded.scheduler.copy_settings(&world.scheduler);
        world.clone_from(&loaded);
        (playhead.next, playhead.agreed_tick) = (keyframe.event + 1, world.tick);
        Ok(())
    }

    /// Does to the world what an event says was done. Checks and keyframes are left to the caller.
    pub(super) fn apply(&self, position: usize, world: &mut RawWorld) -> Result<(), LoadError> {
        let (offset, event) = &self.timeline.events[position];
        let players = &mut world.mail.players;
        let is_possible = match event {
            Event::Join(player) => players.joined_count < u32::MAX && players.join() == *player,
            Event::Leave(player) => players.leave(*player),
            Event::Inputs(id, count, range) => {
                self.input(world, *id, *count, &self.timeline.values[range.clone()])
            }
            _ => true,
        };
        match *event {
            Event::Content(ref content) => world.set_content(content.clone()),
            Event::Edit(ref edit) => {
                (edit.apply(world, &self.timeline.values, &self.timeline.gains))
                    .map_err(|cause| LoadError::corrupt(*offset, cause))?
            }
            Event::Shown => world.show(),
            Event::Tick => world.tick(self.drivers),
            Event::Run(schedule, dt) => world.run(Pass::new(schedule, dt, self.drivers)),
            _ if is_possible => {}
            _ => {
                return Err(LoadError::corrupt(
                    *offset,
                    "a player acts who is not in the match",
                ));
            }
        }
        Ok(())
    }

    /// Returns whether every message's player is present.
    fn input(&self, world: &mut RawWorld, id: MessageId, count: usize, values: &[u8]) -> bool {
        if self.info[id].to == Recipient::Systems {
            #[allow(unsafe_code)]
            // SAFETY: the timeline holds valid values of the message, which has no recipients.
            unsafe {
                world.mail.boxes[id.index()]
                    .waiting
                    .push_bytes(count, values, &[])
            };
            return true;
        }
        let ty = &self.info[self.info[id].ty];
        let offset = ty.fields().last().expect("an input has its player").offset;
        values.chunks_exact(ty.size).all(|value| {
            let player = bytemuck::pod_read_unaligned(&value[offset..][..size_of::<PlayerId>()]);
            #[allow(unsafe_code)]
            // SAFETY: the timeline holds valid values of the message.
            unsafe {
                world.mail.input_bytes(player, id, value)
            }
        })
    }

    /// Compares the world with the first state that the recording holds from `position` on.
    pub(super) fn explain(
        &self,
        position: usize,
        playhead: &Playhead,
        world: &RawWorld,
    ) -> Result<Divergence, LoadError> {
        let tick = Tick::new(world.tick) - 1;
        let mut divergence = Divergence {
            tick,
            earliest: tick.min(Tick::new(playhead.agreed_tick)),
            compared_after: None,
            differences: Vec::new(),
        };
        let mut events = self.timeline.events.iter().enumerate().skip(position);
        let found =
            events.find(|(_, (_, event))| matches!(event, Event::Keyframe(_) | Event::Changes(_)));
        let (end, save) = match found {
            Some((end, (_, Event::Changes(_)))) => (end, self.rebuild(end)?),
            Some((end, &(_, Event::Keyframe(index))))
                if !self.timeline.keyframes[index].is_jump =>
            {
                (
                    end,
                    self.file[self.timeline.keyframes[index].save.clone()].to_vec(),
                )
            }
            _ => return Ok(divergence),
        };
        let recorded = Snapshot::read(&save, self.options.memory_limit_bytes);
        let recorded = recorded.map_err(|error| error.inside(self.timeline.events[end].0))?;
        let mut played = world.clone();
        (position..end).try_for_each(|position| self.apply(position, &mut played))?;
        divergence.compared_after = Some(Tick::new(played.tick) - 1);
        divergence.differences = differences(&recorded.world, &played, DIFFERENCES_MAX);
        Ok(divergence)
    }

    /// The save that the changes at `position` lead to.
    fn rebuild(&self, position: usize) -> Result<Vec<u8>, LoadError> {
        let keyframes = &self.timeline.keyframes;
        let keyframe =
            &keyframes[keyframes.partition_point(|keyframe| keyframe.event < position) - 1];
        let save = OpenSave::new(&self.file[keyframe.save.clone()]);
        let mut save = save.map_err(|error| error.inside(keyframe.save.start))?;
        for (_, event) in &self.timeline.events[keyframe.event..=position] {
            if let Event::Changes(range) = event {
                save.apply(Cursor::new(&self.file[range.clone()], range.start))?;
            }
        }
        Ok(save.close())
    }
}

impl<S: Simulation> fmt::Debug for Replay<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("ticks", &(self.start().get()..self.end().get()))
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}

impl From<LoadError> for ReplayError {
    fn from(error: LoadError) -> Self {
        Self::Load(error)
    }
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(error) => error.fmt(f),
            Self::Diverged(divergence) => divergence.fmt(f),
            Self::NoSuchTick(tick) => write!(f, "the recording does not have tick {tick}"),
        }
    }
}

impl std::error::Error for ReplayError {}
