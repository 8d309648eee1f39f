//! Appends to a recording as a world runs.
//!
//! Joins, leaves and inputs are not logged as they are made. They are read from the mail just
//! before a run, so no way of making them can escape the recording. A run is written before it
//! starts, so the recording of a crash ends with the run that crashed.

use super::changes::write_changes;
use super::edits::Touched;
use super::{RecordOptions, tag};
use crate::content::Records;
use crate::primitives::PlayerId;
use crate::reflect::ScheduleId;
use crate::save::bundle::pack;
use crate::save::file::Log;
use crate::save::frames::{END, FORMAT, FileKind, FrameWriter, Put};
use crate::save::messages::BATCH_MAX;
use crate::save::tables::write_tables;
use crate::storage::Store;
use crate::world::{Listener, RawWorld};
use std::any::Any;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// A save or a bundle must fit one frame, and so must the changes to a save.
const EMBEDDED_BYTES_MAX: usize = i32::MAX as usize;

/// Buffers beyond this size are freed after use, so that a keyframe's memory is not held for good.
const KEPT_BYTES_MAX: usize = 1 << 16;

/// The places among a world's listeners.
pub(super) const HOST: usize = 0;
pub(super) const TAP: usize = 1;

pub(super) struct Recorder {
    /// After an error nothing more is written, so the file is simply cut there.
    sink: io::Result<Sink>,
    frames: FrameWriter,
    options: RecordOptions,
    /// State has changed in a way that only a keyframe can capture.
    jumped: bool,
    touched: Touched,
    recorded: MailMarks,
    ticks_recorded: u64,
    /// While recording values: the save that the next changes are against.
    last_save: Vec<u8>,
}

pub(super) enum Sink {
    /// A file that the first write creates, so that an old one stays until there is a whole start.
    Path(PathBuf),
    File(Log),
    /// Never locked. The mutex keeps the world `Sync` whatever the writer is.
    Writer(Mutex<Box<dyn Write + Send>>),
}

/// How much of the mail the recording accounts for.
#[derive(Default)]
struct MailMarks {
    joined_count: u32,
    leaving: BTreeSet<PlayerId>,
    /// By message id.
    waiting_counts: Vec<usize>,
}

impl Listener for Recorder {
    fn jumped(&mut self) {
        self.jumped = true;
    }

    fn edited(&mut self, store: &Store) {
        self.touched.add(store);
    }

    fn shown(&mut self, world: &RawWorld) {
        self.append(|recorder| {
            recorder.catch_up(world);
            recorder.frames.frame(tag::SHOWN, |_| {});
        });
    }

    fn before_content(&mut self, world: &RawWorld, content: &Records) {
        // After a jump, the next keyframe will hold the content.
        if self.jumped || content.hash(world.info) == world.content.hash(world.info) {
            return;
        }
        self.append(|recorder| {
            recorder.catch_up(world);
            let bundle = pack(world.info, content);
            if recorder.can_embed(&bundle) {
                (recorder.frames).frame(tag::CONTENT, |out| out.extend_from_slice(&bundle));
            }
        });
    }

    fn before_run(&mut self, world: &RawWorld, schedule: ScheduleId, dt: f32) {
        // The first tick was recorded when its startup began.
        if schedule == ScheduleId::TICK && world.tick == 0 {
            return;
        }
        self.append(|recorder| {
            recorder.catch_up(world);
            if schedule.is_named() {
                recorder.frames.frame(tag::RUN, |out| {
                    out.put_u32(schedule.0);
                    out.put_u32(dt.to_bits());
                });
            } else {
                recorder.frames.frame(tag::TICK, |_| {});
            }
        });
    }

    fn after_run(&mut self, world: &RawWorld, schedule: ScheduleId) {
        self.advance(world);
        if schedule == ScheduleId::TICK {
            self.append(|recorder| recorder.check_tick(world));
        }
    }
}

impl Recorder {
    pub(super) fn start(
        world: &mut RawWorld,
        place: usize,
        options: RecordOptions,
        sink: Sink,
    ) -> io::Result<()> {
        if world.listeners[place].is_some() {
            return Err(io::Error::other(
                "the world has a recording already; call `stop_recording` first",
            ));
        }
        if world.scheduler.running {
            return Err(io::Error::other(
                "a system panicked and left the world in the middle of a tick",
            ));
        }
        world.publish_edits();
        let mut recorder = Self {
            sink: Ok(sink),
            frames: FrameWriter::of_format(FileKind::Replay, FORMAT, Vec::new()),
            options,
            jumped: true,
            touched: Touched::default(),
            recorded: MailMarks::default(),
            ticks_recorded: 0,
            last_save: Vec::new(),
        };
        write_tables(&mut recorder.frames, world.info);
        recorder.append(|recorder| recorder.catch_up(world));
        if recorder.sink.is_err() {
            return recorder.sink.map(drop);
        }
        world.listeners[place] = Some(Box::new(recorder));
        Ok(())
    }

    pub(super) fn stop(world: &mut RawWorld) -> io::Result<()> {
        world.publish_edits();
        let listener = world.listeners[HOST].take().map(|it| it as Box<dyn Any>);
        let Some(Ok(mut recorder)) = listener.map(|it| it.downcast::<Self>()) else {
            return Ok(());
        };
        // After a panic the recording ends with the run that panicked.
        if !world.scheduler.running {
            recorder.append(|recorder| {
                let has_jumped = recorder.jumped;
                recorder.catch_up(world);
                if !has_jumped {
                    recorder.keyframe(world);
                }
                recorder.frames.frame(END, |_| {});
            });
        }
        match recorder.sink? {
            Sink::File(log) => log.sync(),
            _ => Ok(()),
        }
    }

    pub(super) fn error(world: &RawWorld) -> Option<&io::Error> {
        let listener: &dyn Any = world.listeners[HOST].as_deref()?;
        listener.downcast_ref::<Self>()?.sink.as_ref().err()
    }

    /// Writes what has come from outside since the last run.
    fn catch_up(&mut self, world: &RawWorld) {
        if self.jumped {
            self.keyframe(world);
        } else {
            self.touched.write(world, &mut self.frames);
            self.mail(world);
        }
        self.advance(world);
    }

    /// Notes that the recording accounts for the world as it is.
    fn advance(&mut self, world: &RawWorld) {
        self.recorded.advance(world);
        self.touched.clear();
        self.touched.page_count = world.allocator.archetypes.len();
    }

    fn mail(&mut self, world: &RawWorld) {
        let (players, frames) = (&world.mail.players, &mut self.frames);
        if players.joined_count > self.recorded.joined_count {
            let joined = self.recorded.joined_count + 1..=players.joined_count;
            frames.frame(tag::JOINS, |out| {
                joined.for_each(|number| out.put_u32(number))
            });
        }
        for ((id, message), mailbox) in world.info.messages().zip(&world.mail.boxes) {
            let (size, queue) = (world.info[message.ty].size, &mailbox.waiting);
            for start in (self.recorded.waiting_counts[id.index()]..queue.len()).step_by(BATCH_MAX)
            {
                let end = queue.len().min(start + BATCH_MAX);
                frames.frame(tag::INPUTS, |out| {
                    out.put_u32(id.0);
                    out.put_size(end - start);
                    out.extend_from_slice(&queue.bytes()[start * size..end * size]);
                });
            }
        }
        if players.leaving.len() > self.recorded.leaving.len() {
            let left = players.leaving.difference(&self.recorded.leaving);
            frames.frame(tag::LEAVES, |out| {
                left.for_each(|player| out.put_u32(player.get()))
            });
        }
    }

    /// Writes what a player can check the tick that has just run against.
    fn check_tick(&mut self, world: &RawWorld) {
        self.ticks_recorded += 1;
        let is_due = |interval| self.ticks_recorded.is_multiple_of(interval);
        let wants_keyframe = is_due(self.options.keyframe_interval);
        if is_due(self.options.hash_interval) || wants_keyframe || self.options.values {
            match world.is_thin() {
                true => {
                    (self.frames).frame(tag::LIVING_HASH, |out| out.put_u64(world.living_hash()))
                }
                false => (self.frames).frame(tag::HASH, |out| out.put_u64(world.hash())),
            }
        }
        if wants_keyframe {
            self.keyframe(world);
        } else if self.options.values {
            let save = world.save(Vec::new());
            if self.can_embed(&save) {
                (self.frames).frame(tag::CHANGES, |out| {
                    write_changes(out, &self.last_save, &save)
                });
                self.last_save = save;
            }
        }
    }

    fn keyframe(&mut self, world: &RawWorld) {
        let (is_jump, save) = (std::mem::take(&mut self.jumped), world.save(Vec::new()));
        if self.can_embed(&save) {
            self.frames.frame(tag::KEYFRAME, |out| {
                out.push(is_jump.into());
                out.put_u64(world.tick);
                out.put_u64(world.hash());
                out.extend_from_slice(&save);
            });
        }
        if self.options.values {
            self.last_save = save;
        }
    }

    fn can_embed(&mut self, file: &[u8]) -> bool {
        if file.len() > EMBEDDED_BYTES_MAX && self.sink.is_ok() {
            let cause = "a recording cannot hold a world or content of 2 GiB or more";
            self.sink = Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        self.sink.is_ok()
    }

    /// Writes out the frames that `add` makes, unless the recording has broken off.
    fn append(&mut self, add: impl FnOnce(&mut Self)) {
        if self.sink.is_err() {
            return;
        }
        add(self);
        let bytes = &mut self.frames.bytes;
        if let (Ok(sink), false) = (&mut self.sink, bytes.is_empty())
            && let Err(error) = sink.write(bytes)
        {
            self.sink = Err(error);
        }
        bytes.clear();
        bytes.shrink_to(KEPT_BYTES_MAX);
    }
}

impl Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Path(path) => Log::create(path, bytes).map(|log| *self = Self::File(log)),
            Self::File(log) => log.append(bytes),
            Self::Writer(writer) => {
                let writer = writer.get_mut().unwrap_or_else(PoisonError::into_inner);
                writer.write_all(bytes).and_then(|()| writer.flush())
            }
        }
    }
}

impl MailMarks {
    fn advance(&mut self, world: &RawWorld) {
        self.joined_count = world.mail.players.joined_count;
        self.leaving.clone_from(&world.mail.players.leaving);
        self.waiting_counts.clear();
        (self.waiting_counts).extend(world.mail.boxes.iter().map(|mailbox| mailbox.waiting.len()));
    }
}
