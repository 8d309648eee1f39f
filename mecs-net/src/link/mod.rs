//! What carries datagrams, and tells the time.
//!
//! [`UdpLink`] is a socket and [`LocalLink`] a pair of queues in one process. Either can be made
//! to behave like a bad network: a `LocalLink` takes [`Conditions`], and [`Conditioned`] applies
//! them to any link.

mod clock;
mod conditioned;
mod conditions;
mod delay_queue;
mod drive;
mod local;
mod udp;

use std::io;
use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use clock::Clock;
pub use conditioned::Conditioned;
pub use conditions::Conditions;
pub use local::LocalLink;
pub use udp::UdpLink;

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
        }
    )*};
}

forward_link!(&L, Box<L>, Arc<L>);

/// One match's panic must not take a shared link with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
