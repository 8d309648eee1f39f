//! A second recording of a world, into memory, which an inspector empties as the world runs.

use super::RecordOptions;
use super::recorder::{Recorder, Sink, TAP};
use crate::world::World;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

/// A tap that nobody empties breaks off at this size.
const WAITING_BYTES_MAX: usize = 1 << 30;

/// The reading end. The host's own recording knows nothing of it.
pub struct Tap(Arc<Mutex<Vec<u8>>>);

impl Tap {
    /// Starts to record, with a keyframe.
    ///
    /// # Errors
    /// If the world has a tap, is in the middle of a tick, or is too large.
    pub fn open<S>(world: &mut World<S>, options: RecordOptions) -> io::Result<Self> {
        if world.raw.listeners[TAP].is_some() {
            return Err(io::Error::other("another inspector is following it"));
        }
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let writer: Box<dyn Write + Send> = Box::new(Writer(bytes.clone()));
        Recorder::start(&mut world.raw, TAP, options, Sink::Writer(writer.into()))?;
        Ok(Self(bytes))
    }

    /// What has been recorded since the last call: whole frames.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether it still records, given the world that is now in the place of the one it began on.
    pub fn follows<S>(&self, world: &World<S>) -> bool {
        Arc::strong_count(&self.0) > 1 && world.raw.listeners[TAP].is_some()
    }

    /// Stops recording, whether or not that has broken off.
    pub fn close<S>(self, world: &mut World<S>) {
        world.raw.listeners[TAP] = None;
    }
}

struct Writer(Arc<Mutex<Vec<u8>>>);

impl Write for Writer {
    fn write(&mut self, frames: &[u8]) -> io::Result<usize> {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if Arc::strong_count(&self.0) == 1 || bytes.len() + frames.len() > WAITING_BYTES_MAX {
            return Err(io::Error::other("the inspector cannot take that much"));
        }
        bytes.extend_from_slice(frames);
        Ok(frames.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
