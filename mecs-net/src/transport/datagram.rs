//! A datagram, and the numbers that name it and its connection.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};

use super::DATAGRAM_BYTES_MAX;
use super::wire::Writer;

/// A datagram with its peer's address. The bytes are inline, so one value can be reused or sent
/// to another thread without allocating.
#[derive(Clone)]
pub struct Datagram {
    /// Where it came from, or where it is going.
    pub peer: SocketAddr,
    length: usize,
    // The spare byte lets a socket tell an oversized datagram from a full one.
    storage: [u8; DATAGRAM_BYTES_MAX + 1],
}

impl Datagram {
    /// Copies `bytes`, or returns `None` if there are more than [`DATAGRAM_BYTES_MAX`].
    pub fn new(peer: SocketAddr, bytes: &[u8]) -> Option<Self> {
        (bytes.len() <= DATAGRAM_BYTES_MAX).then(|| {
            let mut datagram = Self::default();
            datagram.write(peer, |writer| writer.bytes(bytes));
            datagram
        })
    }

    /// What travels.
    pub fn bytes(&self) -> &[u8] {
        &self.storage[..self.length]
    }

    /// Replaces the address and the bytes.
    pub(crate) fn write(&mut self, peer: SocketAddr, fill: impl FnOnce(&mut Writer)) {
        let mut writer = Writer::new(&mut self.storage[..DATAGRAM_BYTES_MAX]);
        fill(&mut writer);
        self.length = writer.len();
        self.peer = peer;
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.write(other.peer, |writer| writer.bytes(other.bytes()));
    }

    pub(crate) fn storage(&mut self) -> &mut [u8] {
        &mut self.storage
    }

    pub(crate) fn set_length(&mut self, length: usize) {
        debug_assert!(length <= DATAGRAM_BYTES_MAX);
        self.length = length;
    }
}

impl Default for Datagram {
    fn default() -> Self {
        Self {
            peer: (Ipv4Addr::LOCALHOST, 0).into(),
            length: 0,
            storage: [0; DATAGRAM_BYTES_MAX + 1],
        }
    }
}

impl fmt::Debug for Datagram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Datagram({} bytes, {})", self.length, self.peer)
    }
}

/// Names a connection whatever its address. The server picks it at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub(crate) u64);

impl fmt::Display for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Counts the datagrams that one end of a connection sends. It never wraps or repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DatagramNumber(pub(crate) u64);

impl DatagramNumber {
    /// The number itself. The first of a connection is not zero.
    pub fn get(self) -> u64 {
        self.0
    }
}
