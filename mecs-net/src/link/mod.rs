//! What carries datagrams, and tells the time.
//!
//! [`UdpLink`] is a socket and [`LocalLink`] a pair of queues in one process. Either can be made
//! to behave like a bad network: a `LocalLink` takes [`Conditions`], and [`Conditioned`] applies
//! them to any link. With the feature `websocket`, `WebSocketLink` adds browsers to a `UdpLink`.

mod clock;
mod conditions;
mod drive;
mod forwarded;
mod local;
#[cfg(target_family = "wasm")]
mod page;
#[cfg(not(target_family = "wasm"))]
mod udp;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
mod websocket;

use std::io;
use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

pub use clock::Clock;
pub use conditions::{Conditioned, Conditions};
#[doc(hidden)]
pub use forwarded::client_address;
pub use local::LocalLink;
#[cfg(target_family = "wasm")]
pub(crate) use page::PageLink;
#[cfg(not(target_family = "wasm"))]
pub use udp::UdpLink;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
pub use websocket::{IpNet, WebSocketConfig, WebSocketLink};

use crate::transport::{Datagram, Time};

/// An address that sends and receives datagrams. Any number of threads may send; one receives.
pub trait Link: Send + Sync {
    /// Sends a datagram to its `peer`, without waiting.
    ///
    /// [`io::ErrorKind::WouldBlock`] means that the link is full, and to try again later. Any
    /// other error concerns this datagram alone, and the link stays usable.
    fn send(&self, datagram: &Datagram) -> io::Result<()>;

    /// Receives into `datagram`, and says whether one came within `timeout`. In virtual time it
    /// never waits. An error means that the link itself has failed.
    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool>;

    /// The time on this link's clock, which never goes back.
    fn now(&self) -> Time;

    /// The address of this end.
    fn local_address(&self) -> SocketAddr;

    /// Whether its time passes by itself. Only then does MECS use the link from a background
    /// thread, wait for it, or record spent tickets in files, so that simulations repeat exactly.
    /// By default it is true of a link whose time is that of [`Clock::real`].
    fn is_real_time(&self) -> bool {
        let before = Clock::real().now();
        let own = self.now();
        (before..=Clock::real().now()).contains(&own)
    }
}

macro_rules! forward_link {
    ($($pointer:ty),*) => {$(
        impl<L: Link + ?Sized> Link for $pointer {
            fn send(&self, datagram: &Datagram) -> io::Result<()> {
                L::send(Deref::deref(self), datagram)
            }

            fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
                L::receive(Deref::deref(self), datagram, timeout)
            }

            fn now(&self) -> Time {
                L::now(Deref::deref(self))
            }

            fn local_address(&self) -> SocketAddr {
                L::local_address(Deref::deref(self))
            }

            fn is_real_time(&self) -> bool {
                L::is_real_time(Deref::deref(self))
            }
        }
    )*};
}

forward_link!(&L, Box<L>, Arc<L>);
