//! Messages as their receivers see them.
//!
//! A targeted message goes only to the row that it names. *Routing* sorts the messages' numbers by
//! entity, and then as sent. It happens once for an inbox, after its last message has arrived, and
//! leaves out the messages to dead entities.

use super::Queue;
use crate::cpu::prefetch;
use crate::declared::Message;
use crate::primitives::{BitSet, Entity, PlayerId, grow_gently, word_and_bit};
use crate::storage::Entities;
use std::ops::Range;

/// Rows run in order, so the messages of the next few are known, although they lie anywhere.
const PREFETCHED_MESSAGES: usize = 16;

/// A queue, and for a targeted message a list of its messages for each entity.
pub(crate) struct Inbox {
    pub(crate) queue: Queue,
    /// The live entities that have messages. Valid, like the lists, only while `routed`.
    pub(crate) addressed: BitSet,
    /// By word that has any of them: how many come before it. An entity's *rank* follows from that.
    ranks: Vec<u32>,
    /// By rank: where its messages start in `order`. Then where the last one's end.
    starts: Vec<u32>,
    order: Vec<u32>,
    /// Each routed message's number, with its slot and later its rank. Kept only for its memory.
    targets: Vec<(u32, u32)>,
    routed: bool,
}

impl Inbox {
    pub(crate) fn new(size: usize) -> Self {
        Self {
            queue: Queue::new(size),
            addressed: BitSet::default(),
            ranks: Vec::new(),
            starts: Vec::new(),
            order: Vec::new(),
            targets: Vec::new(),
            routed: false,
        }
    }

    /// Builds the lists, once a run. Each pass is short, so that many of its loads wait together.
    pub(super) fn route(&mut self, target_offset: usize, entities: &Entities) {
        if std::mem::replace(&mut self.routed, true) {
            return;
        }
        assert!(
            self.queue.len() < u32::MAX as usize,
            "more than 2^32 messages of one type in a tick"
        );
        let mut targets = std::mem::take(&mut self.targets);
        targets.extend(
            (0..)
                .zip(self.queue.messages())
                .filter_map(|(index, message)| {
                    let target = bytemuck::pod_read_unaligned(
                        &message[target_offset..][..size_of::<Entity>()],
                    );
                    entities
                        .is_alive(target)
                        .then_some((index, Entity::slot(target)))
                }),
        );
        targets.iter().for_each(|it| self.addressed.insert(it.1));
        let mut count = 0;
        for (word, bits) in self.addressed.words() {
            grow_gently(&mut self.ranks, word + 1, 0);
            self.ranks[word] = count;
            count += bits.count_ones();
        }
        targets.iter_mut().for_each(|it| it.1 = self.rank(it.1));
        self.starts.clear();
        self.starts.resize(count as usize + 1, 0);
        targets
            .iter()
            .for_each(|it| self.starts[it.1 as usize] += 1);
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        for (_, rank) in targets.iter_mut().rev() {
            self.starts[*rank as usize] -= 1;
            *rank = self.starts[*rank as usize];
        }
        self.order.resize(targets.len(), 0);
        (targets.drain(..)).for_each(|(index, place)| self.order[place as usize] = index);
        self.targets = targets;
    }

    #[inline(always)]
    fn rank(&self, slot: u32) -> u32 {
        let (word, bit) = word_and_bit(slot);
        self.ranks[word] + (self.addressed.word(word) & (bit - 1)).count_ones()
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
            remaining: 0..self.queue.len(),
            order: None,
        }
    }

    #[inline]
    pub(crate) fn addressed_to<M: Message>(&self, slot: u32) -> Received<'_, M> {
        let mut remaining = 0..0;
        if self.addressed.contains(slot) {
            let rank = self.rank(slot) as usize;
            remaining = self.starts[rank] as usize..self.starts[rank + 1] as usize;
        }
        Received {
            messages: self.queue.as_slice(),
            remaining,
            order: Some(&self.order),
        }
    }
}

/// The messages of one type that a call receives.
#[derive(Clone, Debug)]
#[must_use = "messages are dropped at the end of the run"]
pub struct Received<'w, M> {
    messages: &'w [M],
    /// Positions in `order`, or without it in `messages`.
    remaining: Range<usize>,
    order: Option<&'w [u32]>,
}

impl<M> Received<'_, M> {
    /// Whether no message is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.remaining.is_empty()
    }
}

impl<'w, M> Iterator for Received<'w, M> {
    type Item = &'w M;

    #[inline]
    fn next(&mut self) -> Option<&'w M> {
        let position = self.remaining.next()?;
        let Some(order) = self.order else {
            return Some(&self.messages[position]);
        };
        if let Some(&later) = order.get(position + PREFETCHED_MESSAGES) {
            prefetch(self.messages.as_ptr().wrapping_add(later as usize));
        }
        Some(&self.messages[order[position] as usize])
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
