//! The peer's address, and proving a new one.
//!
//! A server keeps sending to the old address until the client has echoed a random token that went
//! only to the new one. A client never changes its server's address.

use std::net::SocketAddr;
use std::time::Duration;

use super::Side;
use crate::transport::Time;

const CHALLENGE_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Path {
    pub peer: SocketAddr,
    side: Side,
    candidate: Option<(SocketAddr, u64)>,
    /// Set by a datagram from the candidate, so that each challenge answers one.
    pub challenge_is_due: bool,
    challenged_at: Time,
    /// A token to echo.
    pub response: Option<u64>,
}

impl Path {
    pub fn new(peer: SocketAddr, side: Side) -> Self {
        Self {
            peer,
            side,
            candidate: None,
            challenge_is_due: false,
            challenged_at: Time::default(),
            response: None,
        }
    }

    /// Notes where an authentic datagram came from. Returns whether that proved a new address.
    pub fn observe(
        &mut self,
        now: Time,
        source: SocketAddr,
        is_newest: bool,
        response: Option<u64>,
    ) -> bool {
        let Side::Server { entropy, .. } = &mut self.side else {
            return false;
        };
        if source == self.peer {
            return false;
        }
        if response.is_some_and(|token| self.candidate == Some((source, token))) {
            self.peer = source;
            self.candidate = None;
            return true;
        }
        if is_newest && now - self.challenged_at >= CHALLENGE_INTERVAL {
            if self.candidate.is_none_or(|(address, _)| address != source) {
                self.candidate = Some((source, entropy.u64()));
            }
            self.challenge_is_due = true;
            self.challenged_at = now;
        }
        false
    }

    pub fn take_challenge(&mut self) -> Option<(SocketAddr, u64)> {
        let is_due = std::mem::take(&mut self.challenge_is_due);
        self.candidate.filter(|_| is_due)
    }
}
