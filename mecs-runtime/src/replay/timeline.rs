//! A replay file as a list of events in today's schema.
//!
//! Reading checks every frame and migrates every input, so a damaged file is refused at once. An
//! end that a crash or a power cut has spoilt is no damage: the events before it are kept.
//! Keyframes and changes stay in the file until they are needed.

use super::edits::Edit;
use super::tag;
use crate::content::Records;
use crate::primitives::PlayerId;
use crate::reflect::{ComponentId, MessageId, Recipient, ScheduleId, SchemaInfo};
use crate::save::LoadError;
use crate::save::budget::Budget;
use crate::save::bundle::unpack;
use crate::save::cursor::Cursor;
use crate::save::frames::{END, FileKind, FrameReader};
use crate::save::messages::read_batch;
use crate::save::migrate::Migrator;
use crate::save::options::RawOptions;
use crate::save::tables::Tables;
use crate::world::RawWorld;
use std::ops::Range;
use std::sync::Arc;

/// An event and a keyframe's entry, in vectors that double.
const EVENT_BYTES: usize = 2 * size_of::<(usize, Event)>();

#[derive(Default)]
pub(super) struct Timeline {
    /// Each with its offset in the file. The first is a keyframe that jumps.
    pub(super) events: Vec<(usize, Event)>,
    pub(super) keyframes: Vec<Keyframe>,
    /// The valid values of every input and edit.
    pub(super) values: Vec<u8>,
    /// By today's archetype: the components that it has gained since the recording.
    pub(super) gains: Vec<Vec<ComponentId>>,
    /// Whether the file has its last frame.
    pub(super) is_finished: bool,
    /// Where the next frame to read starts, unless that is just after the tables.
    pub(super) unread: Option<usize>,
}

pub(super) enum Event {
    /// A position in `keyframes`.
    Keyframe(usize),
    Content(Arc<Records>),
    Join(PlayerId),
    /// So many messages from players or the host, in a range of `values`.
    Inputs(MessageId, usize, Range<usize>),
    Edit(Edit),
    Leave(PlayerId),
    /// A server showed its clients the edits so far.
    Shown,
    Tick,
    Run(ScheduleId, f32),
    Hash(Check),
    /// A range of the file.
    Changes(Range<usize>),
}

/// What the state must hash to.
#[derive(Clone, Copy)]
pub(super) enum Check {
    Whole(u64),
    Living(u64),
}

impl Check {
    pub(super) fn holds_for(self, world: &RawWorld) -> bool {
        match self {
            Self::Whole(hash) => world.hash() == hash,
            Self::Living(hash) => world.living_hash() == hash,
        }
    }
}

pub(super) struct Keyframe {
    /// Its position in `events`.
    pub(super) event: usize,
    /// The state was set from outside, and does not follow from the events before.
    pub(super) is_jump: bool,
    /// From its own tick to the tick that the world has at the next keyframe or the end.
    pub(super) ticks: Range<u64>,
    pub(super) hash: u64,
    /// A range of the file.
    pub(super) save: Range<usize>,
}

impl Timeline {
    pub(super) fn read(
        file: &[u8],
        info: &SchemaInfo<'_>,
        options: &RawOptions,
    ) -> Result<Self, LoadError> {
        Self::default().read_on(file, info, options)
    }

    /// Adds the frames that the file has gained.
    pub(super) fn read_on(
        self,
        file: &[u8],
        info: &SchemaInfo<'_>,
        options: &RawOptions,
    ) -> Result<Self, LoadError> {
        let mut frames = FrameReader::new(FileKind::Replay, file)?;
        let mut budget = Budget::new(options.memory_limit_bytes);
        let tables = Tables::read(&mut frames, &mut budget)?;
        let mut reader = Reader {
            migrator: Migrator::new(tables.info(), info, options, &mut budget),
            timeline: self,
        };
        if let Some(offset) = reader.timeline.unread {
            frames.skip_to(offset);
        }
        if reader.timeline.keyframes.is_empty() {
            reader.keyframe(&mut frames.expect(tag::KEYFRAME)?)?;
        }
        loop {
            reader.timeline.unread = Some(file.len() - frames.bytes_left());
            let mut before = frames.clone();
            match frames.next() {
                Err(LoadError::Cut) => break,
                Err(_) if before.is_torn() => break,
                Err(error) => return Err(error),
                Ok((END, input)) => {
                    input.finish()?;
                    // Zeros may follow the last frame, as they may follow any other.
                    if (file[file.len() - frames.bytes_left()..].iter()).any(|&byte| byte != 0) {
                        before.finish()?;
                    }
                    reader.timeline.is_finished = true;
                    break;
                }
                Ok((tag, input)) => reader.frame(tag, input)?,
            }
        }
        reader.migrator.verdict()?;
        reader.timeline.gains = vec![Vec::new(); info.archetypes.len()];
        for (gains, id) in reader
            .migrator
            .gains()
            .into_iter()
            .zip(&reader.migrator.archetypes)
        {
            id.iter()
                .for_each(|id| reader.timeline.gains[id.index()].clone_from(&gains));
        }
        Ok(reader.timeline)
    }
}

struct Reader<'a> {
    migrator: Migrator<'a>,
    timeline: Timeline,
}

impl Reader<'_> {
    fn frame(&mut self, tag: u8, mut input: Cursor<'_>) -> Result<(), LoadError> {
        let offset = input.offset();
        match tag {
            tag::KEYFRAME => self.keyframe(&mut input)?,
            tag::CONTENT => {
                let bundle = input.bytes(input.len())?;
                let Migrator {
                    new,
                    options,
                    budget,
                    ..
                } = &mut self.migrator;
                let content =
                    unpack(bundle, new, options, budget).map_err(|error| error.inside(offset))?;
                self.add(offset, Event::Content(Arc::new(content)))?;
            }
            tag::JOINS | tag::LEAVES => {
                let event = if tag == tag::JOINS {
                    Event::Join
                } else {
                    Event::Leave
                };
                while input.len() > 0 {
                    self.add(offset, event(PlayerId::new(input.u32()?)))?;
                }
            }
            tag::INPUTS => self.inputs(&mut input)?,
            tag::EDITS => {
                let tick = self.ticks().end;
                while input.len() > 0 {
                    let edit = Edit::read(
                        &mut input,
                        &mut self.migrator,
                        &mut self.timeline.values,
                        tick,
                    )?;
                    edit.map_or(Ok(()), |edit| self.add(offset, Event::Edit(edit)))?;
                }
            }
            tag::TICK => {
                self.ticks().end += 1;
                self.add(offset, Event::Tick)?;
            }
            tag::SHOWN => self.add(offset, Event::Shown)?,
            tag::RUN => self.run(&mut input)?,
            tag::HASH => self.add(offset, Event::Hash(Check::Whole(input.u64()?)))?,
            tag::LIVING_HASH => self.add(offset, Event::Hash(Check::Living(input.u64()?)))?,
            tag::CHANGES => self.add(offset, Event::Changes(input.skip_rest()))?,
            _ => return Err(input.corrupt("a frame is of an unknown kind")),
        }
        input.finish()
    }

    fn add(&mut self, offset: usize, event: Event) -> Result<(), LoadError> {
        self.migrator.budget.pay(1, EVENT_BYTES)?;
        self.timeline.events.push((offset, event));
        Ok(())
    }

    fn ticks(&mut self) -> &mut Range<u64> {
        let last = self.timeline.keyframes.last_mut();
        &mut last.expect("a replay starts with a keyframe").ticks
    }

    fn keyframe(&mut self, input: &mut Cursor<'_>) -> Result<(), LoadError> {
        let (offset, is_jump, tick, hash) =
            (input.offset(), input.flag()?, input.u64()?, input.u64()?);
        let follows = self
            .timeline
            .keyframes
            .last()
            // A reel that has forgotten its start begins at any keyframe.
            .map_or(self.timeline.unread.is_some(), |last| {
                last.ticks.end == tick
            });
        input.require(
            (is_jump || follows) && tick < u64::MAX / 2,
            "a keyframe is not of the tick that the recording has reached",
        )?;
        self.migrator.budget.pay(2, size_of::<Keyframe>())?;
        self.timeline.keyframes.push(Keyframe {
            event: self.timeline.events.len(),
            is_jump,
            ticks: tick..tick,
            hash,
            save: input.skip_rest(),
        });
        self.add(offset, Event::Keyframe(self.timeline.keyframes.len() - 1))
    }

    fn inputs(&mut self, input: &mut Cursor<'_>) -> Result<(), LoadError> {
        let (offset, old, new) = (input.offset(), self.migrator.old, self.migrator.new);
        let index = input.index(old.messages.len())?;
        let saved = &old.messages[index];
        input.require(
            saved.to != Recipient::Clients && (saved.is_held() || !saved.is_built_in()),
            "an input is not a message from a player or the host",
        )?;
        let (count, values) = read_batch(input, &self.migrator, index)?;
        let tick = self.ticks().end;
        let place = || format!("the input `{}` for tick {tick}", saved.name);
        let Some(id) = self.migrator.message(index, count, &place)? else {
            return Ok(());
        };
        // Once here and once in the world's queue, both of which double as they grow.
        self.migrator.budget.pay(count, 4 * new[new[id].ty].size)?;
        let values = self
            .migrator
            .convert((saved.ty, new[id].ty), values, count, &|_| place())?;
        let start = self.timeline.values.len();
        self.timeline.values.extend_from_slice(values);
        self.add(
            offset,
            Event::Inputs(id, count, start..self.timeline.values.len()),
        )
    }

    fn run(&mut self, input: &mut Cursor<'_>) -> Result<(), LoadError> {
        let (offset, schedules) = (input.offset(), self.migrator.old.schedules);
        let (index, dt) = (input.index(schedules.len())?, f32::from_bits(input.u32()?));
        input.require(
            ScheduleId(index as u32).is_named(),
            "a run is not of a named schedule",
        )?;
        if let Some(id) = self.migrator.schedules[index] {
            return self.add(offset, Event::Run(id, dt));
        }
        let tick = self.ticks().end;
        let place = || format!("a run before tick {tick}");
        (self.migrator).lose_declaration("schedule", schedules[index].name, 1, &place)
    }
}
