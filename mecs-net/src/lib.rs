//! Multiplayer for MECS games: an authoritative server, and clients with read-only replicas.
//!
//! Mark components `replicate = true` and declare messages; that is all the networking a game
//! writes. A [`Host`] runs each [`Match`] on its own threads, and a [`Client`] follows one.
//!
//! ```
//! # use arena::schema::*;
//! use mecs_net::{Host, Join};
//! # use std::time::Duration;
//!
//! let mut world = World::new(42);
//! let unit = world.spawn(Unit::default());
//! let (host, _game) = Host::local(world)?;
//! let mut client = host.connect(Join::default())?;
//! client.wait_until_ready(Duration::from_secs(30))?;
//!
//! // Each frame:
//! client.update()?;
//! client.send(Steer::new(Vec2::X))?;
//! assert!(client.world().has::<Position>(unit));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`transport`] has tickets and the settings of a connection, and [`link`] carries datagrams over
//! UDP, over WebSockets or within one process. [`export_client!`] offers a client to other languages,
//! and as wasm32 to a browser, where there is no `Host` and no `UdpLink`.

pub mod abi;
mod client;
#[cfg(not(target_family = "wasm"))]
mod host;
pub mod link;
#[cfg(target_family = "wasm")]
mod page;
mod protocol;
mod ranges;
mod replication;
mod ring;
#[cfg_attr(
    target_family = "wasm",
    allow(unused, reason = "only a host needs some of it")
)]
mod server;
mod sync;
pub mod transport;
mod varint;

pub use client::{Client, ClientError, ClientStatistics, Correction, InputError, Join, Scene};
#[cfg(not(target_family = "wasm"))]
pub use host::{Host, MatchHandle};
pub use mecs_runtime::primitives::Lerp;
pub use protocol::SeatToken;
pub use replication::{ComponentTraffic, HashCheck};
pub use server::{ClientInfo, Match, MatchStatistics, MatchStatus, Server};
pub use transport::Admission;

/// Replication without a transport, for MECS's own tests. Nothing here is a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::replication::{Publisher, Replica, StateError, Subscription};
}
