//! Messages as their receivers see them.
//!
//! A targeted message goes only to the row that it names. *Routing* links each entity's messages
//! into a list, in the order sent. It happens once for an inbox, after its last message has
//! arrived, and leaves out the messages to dead entities.

use super::Queue;
use crate::declared::Message;
use crate::primitives::{BitSet, Entity, PlayerId, grow_gently};
use crate::storage::Entities;

const END: u32 = u32::MAX;

/// A queue, and for a targeted message a list of its messages for each entity.
pub(crate) struct Inbox {
    pub(crate) queue: Queue,
    /// The live entities that have messages. Valid, like the lists, only while `routed`.
    pub(crate) addressed: BitSet,
    /// By addressed slot: its first message.
    first: Vec<u32>,
    /// By message: the next one to the same entity.
    next: Vec<u32>,
    routed: bool,
}

impl Inbox {
    pub(crate) fn new(size: usize) -> Self {
        Self {
            queue: Queue::new(size),
            addressed: BitSet::default(),
            first: Vec::new(),
            next: Vec::new(),
            routed: false,
        }
    }

    /// Builds the lists, once a run.
    pub(super) fn route(&mut self, target_offset: usize, entities: &Entities) {
        if std::mem::replace(&mut self.routed, true) {
            return;
        }
        assert!(
            self.queue.len() < END as usize,
            "more than 2^32 messages of one type in a tick"
        );
        grow_gently(&mut self.first, entities.stamps.len(), END);
        self.next.resize(self.queue.len(), END);
        for index in (0..self.queue.len()).rev() {
            let target: Entity = bytemuck::pod_read_unaligned(
                &self.queue.message(index)[target_offset..][..size_of::<Entity>()],
            );
            if entities.is_alive(target) {
                let first = &mut self.first[target.slot() as usize];
                self.next[index] = if self.addressed.contains(target.slot()) {
                    *first
                } else {
                    END
                };
                *first = index as u32;
                self.addressed.insert(target.slot());
            }
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.queue.clear();
        self.forget_routes();
    }

    #[inline]
    pub(super) fn forget_routes(&mut self) {
        if std::mem::take(&mut self.routed) {
            self.addressed.clear();
        }
    }

    #[inline]
    pub(crate) fn all<M: Message>(&self) -> Received<'_, M> {
        Received {
            messages: self.queue.as_slice(),
            position: 0,
            next: None,
        }
    }

    #[inline]
    pub(crate) fn addressed_to<M: Message>(&self, slot: u32) -> Received<'_, M> {
        let position = if self.addressed.contains(slot) {
            self.first[slot as usize]
        } else {
            END
        };
        Received {
            messages: self.queue.as_slice(),
            position: position as usize,
            next: Some(&self.next),
        }
    }
}

/// The messages of one type that a call receives.
#[derive(Clone, Debug)]
#[must_use = "messages are dropped at the end of the run"]
pub struct Received<'w, M> {
    messages: &'w [M],
    position: usize,
    /// Links between one entity's messages; without them, every message is yielded.
    next: Option<&'w [u32]>,
}

impl<M> Received<'_, M> {
    /// Whether no message is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.position >= self.messages.len()
    }
}

impl<'w, M> Iterator for Received<'w, M> {
    type Item = &'w M;

    #[inline]
    fn next(&mut self) -> Option<&'w M> {
        let message = self.messages.get(self.position)?;
        self.position = self
            .next
            .map_or(self.position + 1, |next| next[self.position] as usize);
        Some(message)
    }
}

/// Messages of one type that went to clients, in the order sent.
#[derive(Clone, Debug)]
pub struct Sent<'w, M> {
    messages: std::slice::Iter<'w, M>,
    recipients: &'w [Option<PlayerId>],
}

impl<'w, M: Message> Sent<'w, M> {
    pub(crate) fn new(queue: &'w Queue) -> Self {
        Self {
            messages: queue.as_slice().iter(),
            recipients: queue.recipients(),
        }
    }

    /// Pairs each message with the player that it was sent to, or `None` if it went to everyone.
    pub fn with_recipients(self) -> impl ExactSizeIterator<Item = (Option<PlayerId>, &'w M)> {
        let taken = self.recipients.len() - self.messages.len();
        self.recipients[taken..].iter().copied().zip(self.messages)
    }
}

impl<'w, M> Iterator for Sent<'w, M> {
    type Item = &'w M;

    fn next(&mut self) -> Option<&'w M> {
        self.messages.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.messages.size_hint()
    }
}

impl<M> ExactSizeIterator for Sent<'_, M> {}
