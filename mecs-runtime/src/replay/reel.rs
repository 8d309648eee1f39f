//! A recording as an inspector holds it: it may still grow, and it may be read without its game.
//!
//! A *position* counts the events before it, forgotten ones too, so it stays true as the reel grows
//! and forgets. Each tick has one *mark*: the position at which the world's clock has just reached
//! it. Where a match was rolled back, the ticks that it took back have none.

use super::changes::OpenSave;
use super::edits::Edit;
use super::timeline::{Check, Event, Timeline};
use crate::primitives::{Entity, PlayerId};
use crate::reflect::{ComponentId, MessageInfo, SchemaInfo, ValueRef};
use crate::save::budget::Budget;
use crate::save::cursor::Cursor;
use crate::save::frames::{CHECKSUM_BYTES, FileKind, FrameReader};
use crate::save::options::RawOptions;
use crate::save::tables::Tables;
use crate::save::{LoadError, MEMORY_LIMIT_DEFAULT, Snapshot};
use std::ops::Range;

/// From the start of a keyframe's frame to its save: the frame's prefix, a flag, a tick and a hash.
const KEYFRAME_HEAD_BYTES: usize = 9 + 1 + 8 + 8;

/// The events of a recording, by tick.
pub struct Reel {
    pub(super) file: Vec<u8>,
    pub(super) timeline: Timeline,
    pub(super) options: RawOptions,
    /// The game's tables, or else `tables` stands in for them.
    info: Option<&'static SchemaInfo<'static>>,
    tables: Tables,
    tables_end: usize,
    /// The position of the timeline's first event.
    pub(super) forgotten: usize,
    marks: Vec<Mark>,
}

struct Mark {
    tick: u64,
    position: usize,
    hash: Option<Check>,
    /// The position of the keyframe or the changes that hold its state.
    state: Option<usize>,
}

/// A state that the file itself holds.
pub struct Still {
    /// The state.
    pub snapshot: Snapshot,
    position: usize,
    save: Vec<u8>,
}

/// What a player or the host gave to a tick.
pub enum Sent<'r> {
    /// A player came.
    Join(PlayerId),
    /// A player left.
    Leave(PlayerId),
    /// An input, or a message from the host.
    Message(&'r MessageInfo<'r>, ValueRef<'r>),
}

impl Reel {
    /// Reads a recording through its own tables.
    ///
    /// # Errors
    /// As for [`Replay::open`](super::Replay::open).
    pub fn read(file: Vec<u8>) -> Result<Self, LoadError> {
        Self::new(file, None, RawOptions::within(MEMORY_LIMIT_DEFAULT))
    }

    pub(super) fn new(
        file: Vec<u8>,
        info: Option<&'static SchemaInfo<'static>>,
        options: RawOptions,
    ) -> Result<Self, LoadError> {
        let mut frames = FrameReader::new(FileKind::Replay, &file)?;
        let tables = Tables::read(&mut frames, &mut Budget::new(options.memory_limit_bytes))?;
        let mut reel = Self {
            tables_end: file.len() - frames.bytes_left(),
            file,
            timeline: Timeline::default(),
            options,
            info,
            tables,
            forgotten: 0,
            marks: Vec::new(),
        };
        reel.extend(&[])?;
        Ok(reel)
    }

    /// Adds what has been recorded since.
    ///
    /// # Errors
    /// If that is damaged. The reel then has no ticks.
    pub fn extend(&mut self, frames: &[u8]) -> Result<(), LoadError> {
        self.file.extend_from_slice(frames);
        let (timeline, marks) = (
            std::mem::take(&mut self.timeline),
            std::mem::take(&mut self.marks),
        );
        let known = timeline.events.len();
        self.timeline = timeline.read_on(&self.file, self.info(), &self.options)?;
        self.marks = marks;
        (known..self.timeline.events.len()).for_each(|index| self.mark(index));
        Ok(())
    }

    fn mark(&mut self, index: usize) {
        let (marks, position) = (&mut self.marks, self.forgotten + index);
        let new = |tick: u64| Mark {
            tick,
            position: position + 1,
            hash: None,
            state: None,
        };
        match (&self.timeline.events[index].1, marks.last_mut()) {
            (Event::Tick, Some(last)) => {
                let next = new(last.tick + 1);
                marks.push(next);
            }
            (&Event::Hash(check), Some(last)) if last.position == position => {
                (last.position, last.hash) = (position + 1, Some(check));
            }
            (Event::Changes(_), Some(last)) => _ = last.state.get_or_insert(position),
            (&Event::Keyframe(keyframe), _) => {
                let tick = self.timeline.keyframes[keyframe].ticks.start;
                marks.truncate(marks.partition_point(|it| it.tick <= tick));
                match marks.last_mut().filter(|last| last.tick == tick) {
                    Some(last) => _ = last.state.get_or_insert(position),
                    None => marks.push(Mark {
                        state: Some(position),
                        hash: Some(Check::Whole(self.timeline.keyframes[keyframe].hash)),
                        ..new(tick)
                    }),
                }
            }
            _ => {}
        }
    }

    /// Drops all that comes before the second keyframe, if there is one.
    ///
    /// # Errors
    /// As for `extend`.
    pub fn forget_oldest(&mut self) -> Result<(), LoadError> {
        let Some(second) = self.timeline.keyframes.get(1) else {
            return Ok(());
        };
        self.forgotten += second.event;
        let kept = second.save.start - KEYFRAME_HEAD_BYTES - CHECKSUM_BYTES;
        self.file.drain(self.tables_end..kept);
        self.timeline = Timeline {
            unread: Some(self.tables_end + CHECKSUM_BYTES),
            ..Timeline::default()
        };
        self.marks.clear();
        self.extend(&[])
    }

    /// The game's tables, or the file's own.
    pub fn info(&self) -> &SchemaInfo<'_> {
        self.info.unwrap_or(self.tables.info())
    }

    /// The size of the recording.
    pub fn bytes(&self) -> usize {
        self.file.len()
    }

    /// Whether the recording was stopped, rather than cut off.
    pub fn is_finished(&self) -> bool {
        self.timeline.is_finished
    }

    /// The ticks that it has, in order. A load of a later save leaves a gap.
    pub fn ticks(&self, within: Range<u64>) -> impl DoubleEndedIterator<Item = u64> {
        self.marks_within(within).iter().map(|it| it.tick)
    }

    /// Those of the `ticks` whose state is in the file.
    pub fn stills(&self, within: Range<u64>) -> impl DoubleEndedIterator<Item = u64> {
        (self.marks_within(within).iter()).filter_map(|it| it.state.map(|_| it.tick))
    }

    /// The tick of each keyframe, in the file's order.
    pub fn keyframes(&self) -> impl Iterator<Item = u64> {
        self.timeline.keyframes.iter().map(|it| it.ticks.start)
    }

    /// The recorded hash of the state at a tick, and whether it is of the living alone. Only two of
    /// one kind can be compared.
    pub fn hash(&self, tick: u64) -> Option<(u64, bool)> {
        let mark = self.marks_within(tick..tick.saturating_add(1)).first();
        Some(match mark?.hash? {
            Check::Whole(hash) => (hash, false),
            Check::Living(hash) => (hash, true),
        })
    }

    /// The mark of a tick.
    pub fn position(&self, tick: u64) -> Option<usize> {
        let marks = self.marks_within(tick..tick.saturating_add(1));
        marks.first().map(|it| it.position)
    }

    fn marks_within(&self, ticks: Range<u64>) -> &[Mark] {
        let marks = &self.marks[self.marks.partition_point(|it| it.tick < ticks.start)..];
        &marks[..marks.partition_point(|it| it.tick < ticks.end)]
    }

    /// The events that lead from one tick to a later one, from the last jump between them on.
    fn events(&self, ticks: Range<u64>) -> &[(usize, Event)] {
        let [Some(start), Some(end)] = [ticks.start, ticks.end].map(|it| self.position(it)) else {
            return &[];
        };
        let events = &self.timeline.events[start - self.forgotten..end - self.forgotten];
        let jump = events.iter().rposition(|it| self.is_jump(&it.1));
        &events[jump.unwrap_or(0)..]
    }

    fn is_jump(&self, event: &Event) -> bool {
        matches!(*event, Event::Keyframe(index) if self.timeline.keyframes[index].is_jump)
    }

    /// What the file says was given to a tick.
    pub fn sent(&self, tick: u64) -> Vec<Sent<'_>> {
        let (info, mut sent) = (self.info(), Vec::new());
        for (_, event) in self.events(tick..tick.saturating_add(1)) {
            match *event {
                Event::Join(player) => sent.push(Sent::Join(player)),
                Event::Leave(player) => sent.push(Sent::Leave(player)),
                Event::Inputs(id, count, ref range) => {
                    let (ty, size) = (info[id].ty, info[info[id].ty].size);
                    sent.extend((0..count).map(|index| {
                        let bytes = &self.timeline.values[range.start + index * size..][..size];
                        Sent::Message(&info[id], ValueRef::trusted(info.types, ty, bytes))
                    }));
                }
                _ => {}
            }
        }
        sent
    }

    /// The last of some ticks before which the host edited an entity's component, or a singleton.
    pub fn last_edit(&self, ticks: Range<u64>, entity: Entity, id: ComponentId) -> Option<u64> {
        let (mut tick, mut found) = (ticks.start, None);
        for (_, event) in self.events(ticks) {
            match *event {
                Event::Tick => tick += 1,
                Event::Keyframe(index) => tick = self.timeline.keyframes[index].ticks.start,
                Event::Edit(Edit::Value(component, of, ..) | Edit::Absent(component, of))
                    if component == id && (of == entity || entity.is_none()) =>
                {
                    found = Some(tick)
                }
                _ => {}
            }
        }
        found
    }

    /// The state at one of the `stills`. An `earlier` one saves starting from a keyframe.
    ///
    /// # Errors
    /// If the file is damaged there.
    pub fn still(&self, tick: u64, earlier: Option<&Still>) -> Result<Option<Still>, LoadError> {
        let mark = self.marks_within(tick..tick.saturating_add(1)).first();
        let Some(position) = mark.and_then(|it| it.state) else {
            return Ok(None);
        };
        let (keyframes, end) = (&self.timeline.keyframes, position - self.forgotten);
        let keyframe = &keyframes[keyframes.partition_point(|it| it.event <= end) - 1];
        let (mut start, mut save) = (keyframe.event, &self.file[keyframe.save.clone()]);
        let on_the_way = self.forgotten + start..=position;
        if let Some(earlier) = earlier.filter(|it| on_the_way.contains(&it.position)) {
            (start, save) = (earlier.position - self.forgotten, &earlier.save);
        }
        let inside = |error: LoadError| error.inside(keyframe.save.start);
        let mut open = OpenSave::new(save).map_err(inside)?;
        for (_, event) in &self.timeline.events[start + 1..end + 1] {
            if let Event::Changes(range) = event {
                open.apply(Cursor::new(&self.file[range.clone()], range.start))?;
            }
        }
        let save = open.close();
        let snapshot = Snapshot::read(&save, self.options.memory_limit_bytes).map_err(inside)?;
        if snapshot.now().get() != tick {
            let cause = "a state is of another tick than the recording has reached";
            return Err(LoadError::corrupt(keyframe.save.start, cause));
        }
        Ok(Some(Still {
            snapshot,
            position,
            save,
        }))
    }
}
