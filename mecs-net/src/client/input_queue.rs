//! A player's inputs, from `send` until the connection takes them.
//!
//! Each input names the frame that it aims at. Those frames never decrease, and no frame gets more
//! than the match's limit of inputs. Reliable inputs are joined into batches and handed over once.
//! Unreliable ones are numbered in order and sent several times, and the server ignores the
//! repeats.

use super::InputError;
use crate::protocol::{BATCH_BYTES_MAX, MessageCodec, to_server};
use crate::transport::{Connection, PAYLOAD_BYTES_MAX, SendError, Time};
use crate::varint::put_varint;
use mecs_runtime::reflect::{MessageId, Recipient, SchemaInfo};
use std::collections::VecDeque;
use std::time::Duration;

/// How many times an unreliable input is sent. At 30% loss, 1 in 400 never arrives.
const COPIES: u8 = 5;
/// Copies are spread out, since losses come in bursts.
const COPY_INTERVAL: Duration = Duration::from_millis(12);
/// Inputs are refused while this much waits for room in the connection.
const UNSENT_BYTES_MAX: usize = 1 << 20;

pub(super) struct InputQueue {
    codec: MessageCodec,
    pub(super) inputs_per_tick_max: usize,
    /// The latest frame that inputs aim at, and how many do.
    last: (u64, usize),
    /// Transport messages that the connection has yet to take.
    reliable: VecDeque<Vec<u8>>,
    /// Each with how many times it is still to be sent.
    unreliable: VecDeque<(Vec<u8>, u8)>,
    first_unreliable: u64,
    /// When the next copies are due.
    copy_at: Time,
}

impl InputQueue {
    pub(super) fn new(info: &'static SchemaInfo<'static>) -> Self {
        Self {
            codec: MessageCodec::new(info, Recipient::Server),
            inputs_per_tick_max: 0,
            last: (0, 0),
            reliable: VecDeque::new(),
            unreliable: VecDeque::new(),
            first_unreliable: 0,
            copy_at: Time::default(),
        }
    }

    /// Queues a valid input for the first frame from `earliest` on that has room, and returns that.
    pub(super) fn push(
        &mut self,
        id: MessageId,
        value: &[u8],
        earliest: u64,
    ) -> Result<u64, InputError> {
        let info = self.codec.info();
        let (frame, count) = match self.last {
            (frame, _) if frame < earliest => (earliest, 1),
            (frame, count) if count < self.inputs_per_tick_max => (frame, count + 1),
            (frame, _) => (frame.saturating_add(1), 1),
        };
        let unsent_bytes = self.reliable.len() * BATCH_BYTES_MAX + self.unreliable.len() * 64;
        if frame - earliest > info.tick_rate.into() || unsent_bytes > UNSENT_BYTES_MAX {
            return Err(InputError::TooMany);
        }
        self.last = (frame, count);
        let mut input = Vec::new();
        put_varint(&mut input, frame);
        self.codec.write(id, value, &mut input);
        if !info[id].reliable {
            self.unreliable.push_back((input, COPIES));
            self.copy_at = Time::default();
            return Ok(frame);
        }
        match self.reliable.back_mut() {
            Some(batch) if batch[0] == to_server::INPUTS && batch.len() < BATCH_BYTES_MAX => {
                batch.extend(input);
            }
            _ => self
                .reliable
                .push_back([&[to_server::INPUTS], &input[..]].concat()),
        }
        Ok(frame)
    }

    pub(super) fn has_reliable(&self) -> bool {
        !self.reliable.is_empty()
    }

    pub(super) fn report_loaded(&mut self) {
        if self
            .reliable
            .iter()
            .all(|batch| batch[0] != to_server::LOADED)
        {
            self.reliable.push_back(vec![to_server::LOADED]);
        }
    }

    /// Hands the connection what is due. Fails if the server accepts no message of a batch's size.
    pub(super) fn send(&mut self, connection: &mut Connection, now: Time) -> Result<(), SendError> {
        while let Some(batch) = self.reliable.front() {
            match connection.send_reliable(batch) {
                Ok(()) => _ = self.reliable.pop_front(),
                Err(SendError::QueueFull | SendError::Closed) => break,
                Err(error) => return Err(error),
            }
        }
        if now < self.copy_at {
            return Ok(());
        }
        self.copy_at = now + COPY_INTERVAL;
        let mut inputs = (self.first_unreliable..)
            .zip(&mut self.unreliable)
            .peekable();
        while let Some(&(number, _)) = inputs.peek() {
            let mut batch = vec![to_server::INPUTS];
            put_varint(&mut batch, number);
            while let Some((_, (input, copies))) =
                inputs.next_if(|(_, (input, _))| batch.len() + input.len() <= PAYLOAD_BYTES_MAX)
            {
                batch.extend_from_slice(input);
                *copies -= 1;
            }
            // It fits, so it fails only on a connection that is closing.
            let _ = connection.send_unreliable(&batch);
        }
        while self
            .unreliable
            .pop_front_if(|(_, copies)| *copies == 0)
            .is_some()
        {
            self.first_unreliable += 1;
        }
        Ok(())
    }
}
