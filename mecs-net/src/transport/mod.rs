//! Who may connect, and the settings, figures and errors of a connection.
//!
//! A service that shares a [`TicketKey`] with a server admits players by issuing [`Ticket`]s.

mod bucket;
mod cipher;
mod config;
mod connection;
mod datagram;
mod entropy;
mod error;
mod handshake;
mod packet;
mod ticket;
mod time;
mod wire;

pub use config::{Admission, Config, ListenerConfig};
pub use connection::Statistics;
pub use datagram::Datagram;
pub use entropy::Entropy;
pub use error::{CloseReason, ConnectError};
pub(crate) use handshake::TicketStore;
pub use ticket::{Claims, Role, Ticket, TicketError, TicketKey};
pub use time::Time;
pub(crate) use wire::printable;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
pub(crate) use {bucket::Bucket, handshake::host};

// The state machines, which only MECS's own tests drive directly.
#[doc(hidden)]
pub use {
    connection::{Connection, Event},
    datagram::{ConnectionId, DatagramNumber},
    error::SendError,
    handshake::{Arrival, Connector, Credentials, Listener, Request},
};

/// The entry points of the fuzz targets.
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod __private {
    pub use super::connection::fuzzing::fuzz_connection;
    pub use super::handshake::fuzzing::fuzz_handshake;
}

/// The version of the byte format. Both ends must have the same.
pub const PROTOCOL_VERSION: u16 = 1;
/// The largest datagram, which any IPv4 or IPv6 path carries whole.
pub const DATAGRAM_BYTES_MAX: usize = 1200;
/// The largest payload or unreliable message.
#[doc(hidden)]
pub const PAYLOAD_BYTES_MAX: usize = 1160;
/// The largest hello, either way.
#[doc(hidden)]
pub const HELLO_BYTES_MAX: usize = 768;
/// The reason for a refusal or a close is cut to this length.
pub const REASON_BYTES_MAX: usize = 1000;
