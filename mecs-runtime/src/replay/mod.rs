//! Recording a match, playing it again, and finding where two runs part ways.
//!
//! [`World::record_file`] starts a recording, and [`Replay`] plays one. `docs/replays.md` has the
//! guide, the costs and the format.

mod changes;
mod divergence;
mod edits;
mod playback;
mod player;
mod recorder;
mod reel;
mod survey;
mod tap;
mod timeline;

pub use divergence::{Divergence, first_divergence};
pub use player::{Replay, ReplayError};
#[doc(hidden)]
pub use {
    playback::{Game, Playback},
    reel::{Reel, Sent, Still},
    survey::Survey,
    tap::Tap,
};

use crate::declared::Schema;
use crate::world::World;
use recorder::{HOST, Recorder, Sink};
use std::io::{self, Write};
use std::path::Path;

/// The frames of a replay, after its tables.
mod tag {
    pub(super) const KEYFRAME: u8 = b'K';
    pub(super) const CONTENT: u8 = b'B';
    pub(super) const EDITS: u8 = b'U';
    pub(super) const JOINS: u8 = b'J';
    pub(super) const INPUTS: u8 = b'I';
    pub(super) const LEAVES: u8 = b'L';
    pub(super) const SHOWN: u8 = b'P';
    pub(super) const TICK: u8 = b'X';
    pub(super) const RUN: u8 = b'R';
    pub(super) const HASH: u8 = b'H';
    pub(super) const LIVING_HASH: u8 = b'Q';
    pub(super) const CHANGES: u8 = b'D';
}

/// What a recording holds beside the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordOptions {
    hash_interval: u64,
    keyframe_interval: u64,
    values: bool,
}

impl RecordOptions {
    /// A hash after every tick, a keyframe after every 3,600, and no values.
    pub fn new() -> Self {
        Self {
            hash_interval: 1,
            keyframe_interval: 3600,
            values: false,
        }
    }

    /// Sets the ticks between hashes; 0 is never. A hash reads the whole world. A divergence can
    /// only be placed between two of them.
    #[must_use]
    pub fn hash_interval(mut self, ticks: u64) -> Self {
        self.hash_interval = ticks;
        self
    }

    /// Sets the ticks between keyframes; 0 is never. A keyframe is a save. Seeking plays on from
    /// the one before.
    #[must_use]
    pub fn keyframe_interval(mut self, ticks: u64) -> Self {
        self.keyframe_interval = ticks;
        self
    }

    /// Also records every byte that each tick changes, so that a divergence names the fields that
    /// differ in its very first tick. It costs a hash, a save and a comparison each tick.
    #[must_use]
    pub fn values(mut self, values: bool) -> Self {
        self.values = values;
        self
    }
}

impl Default for RecordOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// Recording.
impl<S: Schema> World<S> {
    /// Starts to record: the state as it is, then every join, leave, message, edit, content, named
    /// schedule and tick. A `clone_from` is captured as a keyframe. A clone does not record.
    ///
    /// The writer is written to and flushed before and after each run, on the thread that runs it.
    ///
    /// # Errors
    /// If the world is recording already, or the start cannot be written. Later errors never stop
    /// the match: see [`recording_error`](Self::recording_error).
    pub fn record(
        &mut self,
        writer: impl Write + Send + 'static,
        options: RecordOptions,
    ) -> io::Result<()> {
        let writer: Box<dyn Write + Send> = Box::new(writer);
        Recorder::start(&mut self.raw, HOST, options, Sink::Writer(writer.into()))
    }

    /// Like [`record`](Self::record), to a file. An old file is replaced in one step, once the
    /// start of the recording is on the disk.
    ///
    /// # Errors
    /// If any world, in any process, is recording to that file, and as for `record`. An old file
    /// then holds what it held.
    pub fn record_file(
        &mut self,
        path: impl AsRef<Path>,
        options: RecordOptions,
    ) -> io::Result<()> {
        Recorder::start(
            &mut self.raw,
            HOST,
            options,
            Sink::Path(path.as_ref().into()),
        )
    }

    /// Why the recording has broken off, if it has. What was written before still plays.
    pub fn recording_error(&self) -> Option<&io::Error> {
        Recorder::error(&self.raw)
    }

    /// Ends the recording, if there is one, with a last keyframe, and syncs its file. Dropping the
    /// world instead leaves a recording that plays up to the last run.
    ///
    /// # Errors
    /// The error that broke the recording off, now or earlier.
    pub fn stop_recording(&mut self) -> io::Result<()> {
        Recorder::stop(&mut self.raw)
    }
}
