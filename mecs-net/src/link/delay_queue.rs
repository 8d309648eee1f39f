//! Datagrams in flight.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::net::SocketAddr;

use crate::transport::{Datagram, Time};

/// Like a socket's buffer, a full queue drops what arrives.
const DATAGRAMS_MAX: usize = 1 << 14;

/// Gives datagrams back when they are due, and in order of entry when that ties. It reuses their
/// storage.
#[derive(Default)]
pub(super) struct DelayQueue {
    /// The due time, the order of entry, and an index into `slots`.
    order: BinaryHeap<Reverse<(Time, u64, usize)>>,
    slots: Vec<Datagram>,
    free: Vec<usize>,
    entered: u64,
}

impl DelayQueue {
    pub fn push(&mut self, due: Time, peer: SocketAddr, bytes: &[u8]) {
        if self.order.len() == DATAGRAMS_MAX {
            return;
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Datagram::default());
            self.slots.len() - 1
        });
        self.slots[slot].write(peer, |writer| writer.bytes(bytes));
        self.order.push(Reverse((due, self.entered, slot)));
        self.entered += 1;
    }

    pub fn next_due(&self) -> Time {
        self.order
            .peek()
            .map_or(Time::NEVER, |Reverse((due, ..))| *due)
    }

    pub fn peek(&self, now: Time) -> Option<&Datagram> {
        let &Reverse((due, _, slot)) = self.order.peek()?;
        (due <= now).then(|| &self.slots[slot])
    }

    pub fn discard_next(&mut self) {
        self.free
            .extend(self.order.pop().map(|Reverse((.., slot))| slot));
    }

    pub fn pop_into(&mut self, now: Time, datagram: &mut Datagram) -> bool {
        let Some(due) = self.peek(now) else {
            return false;
        };
        datagram.copy_from(due);
        self.discard_next();
        true
    }
}
