//! What ticks produce, while it waits to be sent. An outage can fill each queue only to its bound.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use mecs_runtime::primitives::Tick;

use crate::play::lock;
use crate::protocol::Event;
use crate::protocol::limits::{BATCH_BYTES_MAX, BATCH_EVENTS_MAX, REPLAY_PART_BYTES_MAX};

const EVENTS_BYTES_MAX: usize = 8 << 20;
/// It leaves room for the tables.
const BATCH_VALUES_BYTES_MAX: usize = BATCH_BYTES_MAX / 4;
/// Room for a keyframe of the largest world that has checkpoints, and as much again.
const TAPE_BYTES_MAX: usize = 64 << 20;

/// Analytics, oldest first.
#[derive(Default)]
pub(super) struct Events {
    queue: VecDeque<Event>,
    bytes: usize,
    /// How many found no room, since this was last reset.
    pub dropped: u64,
}

impl Events {
    pub fn push(&mut self, message: &str, tick: Tick, account: Option<&str>, value: &[u8]) {
        let event = Event {
            message: message.to_owned(),
            tick: tick.get(),
            account: account.map(Into::into),
            value: value.to_vec().into(),
        };
        if self.bytes + weight(&event) > EVENTS_BYTES_MAX {
            self.dropped += 1;
            return;
        }
        self.bytes += weight(&event);
        self.queue.push_back(event);
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn fills_a_batch(&self) -> bool {
        self.queue.len() >= BATCH_EVENTS_MAX || self.bytes >= BATCH_VALUES_BYTES_MAX
    }

    /// The oldest, as many as the platform takes at once.
    pub fn take_batch(&mut self) -> Vec<Event> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_EVENTS_MAX
            && bytes < BATCH_VALUES_BYTES_MAX
            && let Some(event) = self.queue.pop_front()
        {
            bytes += weight(&event);
            batch.push(event);
        }
        self.bytes -= bytes;
        batch
    }
}

fn weight(event: &Event) -> usize {
    let account = event.account.as_ref().map_or(0, |id| id.as_str().len());
    size_of::<Event>() + event.message.len() + account + event.value.len()
}

/// A replay's bytes. A world writes to one clone, and another is read.
#[derive(Clone, Default)]
pub(super) struct Tape(Arc<Mutex<Reel>>);

#[derive(Default)]
struct Reel {
    bytes: VecDeque<u8>,
    is_discarded: bool,
}

impl Tape {
    pub fn len(&self) -> usize {
        lock(&self.0).bytes.len()
    }

    pub fn fills_a_part(&self) -> bool {
        self.len() >= REPLAY_PART_BYTES_MAX
    }

    /// The oldest bytes, as many as the platform takes at once.
    pub fn take_part(&self) -> Vec<u8> {
        let bytes = &mut lock(&self.0).bytes;
        let part = bytes.drain(..bytes.len().min(REPLAY_PART_BYTES_MAX));
        let part = part.collect();
        bytes.shrink_to(bytes.len() * 2);
        part
    }

    /// Forgets what waits, and breaks the recording off.
    pub fn discard(&self) {
        *lock(&self.0) = Reel {
            bytes: VecDeque::new(),
            is_discarded: true,
        };
    }
}

impl Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut reel = lock(&self.0);
        if reel.is_discarded {
            return Err(io::Error::other("the platform takes no more of it"));
        }
        if reel.bytes.len() + bytes.len() > TAPE_BYTES_MAX {
            return Err(io::Error::other("64 MiB of it wait for the platform"));
        }
        reel.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_keeps_its_oldest_events_in_batches_that_fit() {
        for value_bytes in [1, 1024] {
            let (mut events, offered) = (Events::default(), 150_000);
            for tick in 0..offered {
                events.push("Hit", Tick::new(tick), Some("ada"), &vec![0; value_bytes]);
            }
            assert!(events.dropped > 0 && events.len() * value_bytes <= EVENTS_BYTES_MAX);
            let mut ticks = Vec::new();
            while events.len() > 0 {
                let batch = events.take_batch();
                assert!(batch.len() <= BATCH_EVENTS_MAX);
                assert!(batch.len() * value_bytes <= BATCH_BYTES_MAX / 2);
                ticks.extend(batch.iter().map(|event| event.tick));
            }
            assert!(ticks.into_iter().eq(0..offered - events.dropped));
            events.push("Hit", Tick::new(offered), None, &[]);
            assert_eq!(events.len(), 1);
        }
    }

    #[test]
    fn a_full_tape_refuses_more_and_keeps_what_it_has() {
        let (mut tape, chunk) = (Tape::default(), vec![7; 1 << 20]);
        let written = std::iter::repeat_with(|| tape.write_all(&chunk).is_ok());
        let count = written.take(100).filter(|&is_ok| is_ok).count();
        assert_eq!((count << 20, tape.len()), (TAPE_BYTES_MAX, TAPE_BYTES_MAX));
        assert_eq!(tape.take_part(), vec![7; REPLAY_PART_BYTES_MAX]);
        tape.discard();
        assert!(tape.write_all(&[7]).is_err() && tape.len() == 0);
    }
}
