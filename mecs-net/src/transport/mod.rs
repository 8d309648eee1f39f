//! Encrypted connections over datagrams, with no socket, clock or global randomness.
//!
//! A server's [`Listener`] turns handshakes into [`Request`]s, and a client's [`Connector`] makes
//! them. Both ends then hold a [`Connection`]. Datagrams go in through `handle_*`, datagrams and
//! events come out through `poll_*`, and a [`Link`](crate::link::Link) carries them.
//!
//! ```
//! use std::time::Duration;
//! use mecs_net::link::{Clock, Conditions, Link, LocalLink};
//! use mecs_net::transport::*;
//!
//! let clock = Clock::manual();
//! let server_link = LocalLink::server(clock.clone());
//! let client_link = server_link.client(Conditions::default());
//! let mut listener = Listener::new(ListenerConfig::new(Admission::Open), Entropy::default());
//! let mut connector = Connector::new(
//!     clock.now(),
//!     server_link.local_address(),
//!     Credentials::Open(Claims::new("lobby", "guest", Role::Player)?),
//!     b"hello",
//!     Config::client(),
//!     Entropy::default(),
//! )?;
//!
//! let mut datagram = Datagram::default();
//! let mut accepted = Vec::new();
//! let (_connection, welcome) = loop {
//!     if let Some(connected) = connector.drive(&client_link)? {
//!         break connected;
//!     }
//!     while server_link.receive(&mut datagram, Duration::ZERO)? {
//!         match listener.handle_datagram(clock.now(), &mut datagram) {
//!             Arrival::Reply => server_link.send(&datagram)?,
//!             Arrival::Request(request) => accepted.push(request.accept(clock.now(), b"welcome")?),
//!             _ => {}
//!         }
//!     }
//!     for connection in &mut accepted {
//!         connection.flush(clock.now(), &server_link, |_, _| 0);
//!     }
//!     clock.advance(Duration::from_millis(10));
//! };
//! assert_eq!(welcome, b"welcome");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bucket;
mod cipher;
mod config;
mod connection;
mod datagram;
mod entropy;
mod error;
mod handshake;
mod ticket;
mod time;
mod wire;

pub use config::{Admission, Config, ListenerConfig};
pub use connection::{Connection, Event, Statistics};
pub use datagram::{ConnectionId, Datagram, DatagramNumber};
pub use entropy::Entropy;
pub use error::{CloseReason, ConnectError, SendError, TicketError};
pub use handshake::{Arrival, Connector, Credentials, Listener, Request};
pub use ticket::{Claims, Role, Ticket, TicketKey};
pub use time::Time;
pub(crate) use wire::printable;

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
pub const PAYLOAD_BYTES_MAX: usize = 1160;
/// The largest hello, either way.
pub const HELLO_BYTES_MAX: usize = 768;
/// The reason for a refusal or a close is cut to this length.
pub const REASON_BYTES_MAX: usize = 1000;
