//! One player's inputs, from their arrival until their tick.
//!
//! Reliable and unreliable inputs wait in separate queues of limited size, each in order of
//! arrival. An input is applied once its frame has come and all before it in its queue have been.
//! It is checked only then, and an invalid one is counted and dropped.

use crate::protocol::{MessageCodec, Packed};
use crate::replication::{BitReader, Malformed};
use mecs_runtime::delta::{Leader, check_input};
use mecs_runtime::primitives::PlayerId;
use mecs_runtime::reflect::MessageId;
use std::collections::VecDeque;

/// The most that may wait in each queue. A client that keeps to the limit for each tick has less.
const BACKLOG_BYTES_MAX: usize = 4 << 20;
/// An input that asks for a later tick is applied after this long. An honest client never asks that.
const LEAD_SECONDS_MAX: u64 = 3;

#[derive(Default)]
pub(super) struct Inputs {
    /// The unreliable and the reliable, each as sent.
    queues: [Queue; 2],
    /// Unreliable inputs come several times. Those numbered below this have come, or never will.
    next_unreliable: u64,
    pub(super) late: u64,
    pub(super) refused: u64,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Waiting>,
    /// The bytes of those, end to end.
    bytes: VecDeque<u8>,
}

struct Waiting {
    frame: u64,
    id: MessageId,
    length: u32,
}

impl Inputs {
    /// For a new connection, which numbers its inputs from 0.
    pub(super) fn restart(&mut self) {
        self.next_unreliable = 0;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.queues.iter().all(|queue| queue.waiting.is_empty())
    }

    pub(super) fn discard(&mut self) {
        self.queues = Default::default();
    }

    /// Reads a batch. The tick that follows `frame` is the next to run.
    pub(super) fn receive(
        &mut self,
        codec: &MessageCodec,
        reader: &mut BitReader<'_>,
        is_reliable: bool,
        frame: u64,
    ) -> Result<(), Malformed> {
        let frame_max = frame + LEAD_SECONDS_MAX * u64::from(codec.info().tick_rate);
        let queue = &mut self.queues[usize::from(is_reliable)];
        let mut number = if is_reliable { 0 } else { reader.varint()? };
        while !reader.is_empty() {
            let (wanted, message) = (reader.varint()?, codec.read(reader)?);
            if codec.info()[message.id].reliable != is_reliable {
                return Err(Malformed("an input came by the wrong delivery"));
            }
            if !is_reliable {
                number = number.saturating_add(1);
                if number <= self.next_unreliable {
                    continue;
                }
                self.next_unreliable = number;
            }
            if queue.bytes.len() + queue.waiting.len() * size_of::<Waiting>() > BACKLOG_BYTES_MAX {
                return Err(Malformed("too many inputs are waiting"));
            }
            self.late += u64::from(wanted < frame);
            queue.bytes.extend(message.bytes);
            queue.waiting.push_back(Waiting {
                frame: wanted.min(frame_max),
                id: message.id,
                length: message.bytes.len() as u32,
            });
        }
        Ok(())
    }

    /// Gives the world the valid inputs that are due in the tick after `frame`: of each delivery,
    /// `count_max` at most. Any more wait for the next.
    pub(super) fn apply(
        &mut self,
        (world, player): (&mut Leader<'_>, PlayerId),
        codec: &MessageCodec,
        (frame, count_max): (u64, usize),
        [packed, buffer]: &mut [Vec<u8>; 2],
    ) {
        for Queue { waiting, bytes } in &mut self.queues {
            let due = std::iter::from_fn(|| waiting.pop_front_if(|input| input.frame <= frame));
            for Waiting { id, length, .. } in due.take(count_max) {
                packed.clear();
                packed.extend(bytes.drain(..length as usize));
                let value = codec.unpack(Packed { id, bytes: packed }, buffer);
                let is_valid = check_input(codec.info().types, codec.info()[id].ty, value).is_ok()
                    && world.input(player, id, value).is_ok();
                self.refused += u64::from(!is_valid);
            }
        }
    }
}
