//! The messages to clients since the last tick that was sent, encoded once for all.

use crate::protocol::MessageCodec;
use crate::replication::Publisher;
use mecs_runtime::delta::{Leader, Outgoing};
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::reflect::{Recipient, SchemaInfo};
use std::ops::Range;

pub(super) struct Outbox {
    codec: MessageCodec,
    pub(super) bytes: Vec<u8>,
    pub(super) messages: Vec<EncodedMessage>,
    /// How many of those are of ticks that have ended.
    ended_count: usize,
    witnesses: Vec<PlayerId>,
}

pub(super) struct EncodedMessage {
    pub(super) frame: u64,
    pub(super) recipient: Option<PlayerId>,
    /// The player whose client sends a copy to itself.
    pub(super) predictor: Option<PlayerId>,
    /// The entity that a client must have seen, if the schema can hide one.
    pub(super) target: Option<Entity>,
    /// Those who saw it in that frame, in order.
    witnesses: Option<Range<usize>>,
    pub(super) is_reliable: bool,
    pub(super) bytes: Range<usize>,
}

impl Outbox {
    pub(super) fn new(info: &'static SchemaInfo<'static>) -> Self {
        Self {
            codec: MessageCodec::new(info, Recipient::Clients),
            bytes: Vec::new(),
            messages: Vec::new(),
            ended_count: 0,
            witnesses: Vec::new(),
        }
    }

    /// `end_tick` must follow a tick's messages.
    pub(super) fn push(&mut self, message: Outgoing<'_>) {
        let (info, start) = (self.codec.info(), self.bytes.len());
        self.codec.write(message.id, message.bytes, &mut self.bytes);
        let offset = info[message.id]
            .target_offset
            .filter(|_| !info.visibility.is_empty());
        let target = offset.map(|offset| &message.bytes[offset as usize..][..size_of::<Entity>()]);
        self.messages.push(EncodedMessage {
            frame: 0,
            recipient: message.recipient,
            predictor: message.predictor,
            target: target.map(mecs_runtime::bytemuck::pod_read_unaligned),
            witnesses: None,
            is_reliable: info[message.id].reliable,
            bytes: start..self.bytes.len(),
        });
    }

    /// If some frames go unrecorded, what a client has does not show what it could see in this one.
    /// So this asks the world which of the `viewers` see each living target.
    pub(super) fn end_tick(
        &mut self,
        publisher: &Publisher,
        world: &mut Leader<'_>,
        viewers: impl Iterator<Item = PlayerId> + Clone,
    ) {
        for message in &mut self.messages[self.ended_count..] {
            message.frame = publisher.frame();
            if let (Some(target), None) = (message.target, message.recipient)
                && publisher.interval() > 1
                && world.reader().generation(target.slot()) == Some(target.generation())
            {
                let start = self.witnesses.len();
                let witnesses = viewers.clone().filter(|&it| world.sees(it, target));
                self.witnesses.extend(witnesses);
                self.witnesses[start..].sort_unstable();
                message.witnesses = Some(start..self.witnesses.len());
            }
        }
        self.ended_count = self.messages.len();
    }

    /// Whether a viewer saw a message's target, if `end_tick` asked.
    pub(super) fn is_witness(&self, message: &EncodedMessage, viewer: PlayerId) -> Option<bool> {
        let witnesses = &self.witnesses[message.witnesses.clone()?];
        Some(witnesses.binary_search(&viewer).is_ok())
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.messages.clear();
        self.witnesses.clear();
        self.ended_count = 0;
    }
}
