//! Messages from the match, from their arrival until an update reports them.
//!
//! They wait in the batches that they came in, so a long stall costs only their size on the wire.
//! Reliable ones are all kept, and the client ends if they outgrow its limit. Of the unreliable
//! ones only the newest are kept.

use crate::protocol::{MessageCodec, message_flags, to_client};
use crate::replication::{BitReader, FRAME_LIMIT, StateError};
use mecs_runtime::delta::Follower;
use mecs_runtime::primitives::PlayerId;
use mecs_runtime::reflect::{MessageId, Recipient, SchemaInfo};
use std::collections::VecDeque;

const UNRELIABLE_BATCHES_MAX: usize = 512;
/// What a batch takes besides its bytes: its place in a queue, and the allocator's share.
const BATCH_OVERHEAD_BYTES: usize = 64;

/// A message that is being delivered.
pub(super) struct Arrival<'a> {
    pub(super) id: MessageId,
    /// Unless the server has not said.
    pub(super) frame: Option<u64>,
    pub(super) is_private: bool,
    /// Whether one of this client's predicted systems sends it too.
    pub(super) is_predicted: bool,
    pub(super) value: &'a [u8],
}

pub(super) struct MessageQueue {
    codec: MessageCodec,
    reliable: VecDeque<Vec<u8>>,
    reliable_bytes: usize,
    unreliable: VecDeque<Vec<u8>>,
    /// The limit for what waits, and also for what one update reports.
    bytes_max: usize,
}

impl MessageQueue {
    pub(super) fn new(info: &'static SchemaInfo<'static>, bytes_max: usize) -> Self {
        Self {
            codec: MessageCodec::new(info, Recipient::Clients),
            reliable: VecDeque::new(),
            reliable_bytes: 0,
            unreliable: VecDeque::new(),
            bytes_max,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.reliable.is_empty() && self.unreliable.is_empty()
    }

    /// Takes a whole transport message, with its first byte.
    pub(super) fn push(&mut self, batch: Vec<u8>, is_reliable: bool) -> Result<(), StateError> {
        if is_reliable {
            let bytes = self.reliable_bytes + batch.len() + BATCH_OVERHEAD_BYTES;
            if bytes > self.bytes_max {
                return Err(StateError::TooLarge);
            }
            self.reliable_bytes = bytes;
            self.reliable.push_back(batch);
        } else {
            if self.unreliable.len() == UNRELIABLE_BATCHES_MAX {
                self.unreliable.pop_front();
            }
            self.unreliable.push_back(batch);
        }
        Ok(())
    }

    fn pop(&mut self) -> Option<Vec<u8>> {
        let batch = self.reliable.pop_front();
        self.reliable_bytes -= batch
            .as_ref()
            .map_or(0, |batch| batch.len() + BATCH_OVERHEAD_BYTES);
        batch.or_else(|| self.unreliable.pop_front())
    }

    /// Gives one update's messages to the world, and then to `also`. Any beyond the limit wait for the next update, and
    /// after an error none do.
    pub(super) fn deliver(
        &mut self,
        world: &mut Follower<'_>,
        player: Option<PlayerId>,
        also: &mut dyn FnMut(Arrival<'_>),
    ) -> Result<(), StateError> {
        (self.add_messages(world, player, also)).inspect_err(|_| while self.pop().is_some() {})
    }

    fn add_messages(
        &mut self,
        world: &mut Follower<'_>,
        player: Option<PlayerId>,
        also: &mut dyn FnMut(Arrival<'_>),
    ) -> Result<(), StateError> {
        let (mut bytes, buffer) = (0, &mut Vec::new());
        while bytes <= self.bytes_max / 2
            && let Some(batch) = self.pop()
        {
            let reader = &mut BitReader::new(&batch[1..]);
            let frame = (batch[0] == to_client::TIMED_MESSAGES).then(|| reader.varint());
            let frame = frame.transpose()?.map(|frame| frame.min(FRAME_LIMIT));
            while !reader.is_empty() {
                let flags = reader.bits(8)? as u8;
                let is_private = flags & message_flags::PRIVATE != 0;
                let message = self.codec.read(reader)?;
                let value = self.codec.unpack(message, buffer);
                // The world, its feed and the view each have a copy, in buffers that grow by doubling.
                bytes += 6 * (value.len() + size_of_val(&player));
                if bytes > self.bytes_max {
                    return Err(StateError::TooLarge);
                }
                world.add_message(message.id, player.filter(|_| is_private), value)?;
                let (id, is_predicted) = (message.id, flags & message_flags::PREDICTED != 0);
                also(Arrival {
                    id,
                    frame,
                    is_private,
                    is_predicted,
                    value,
                });
            }
        }
        Ok(())
    }
}
