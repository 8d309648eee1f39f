//! The link of a client in a browser.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::Link;
use crate::page;
use crate::transport::{DATAGRAM_BYTES_MAX, Datagram, Time};

/// The page's WebSocket. It leads to one server, so both ends have one address that means nothing.
pub(crate) struct PageLink;

impl Link for PageLink {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        page::send(datagram.bytes());
        Ok(())
    }

    fn receive(&self, datagram: &mut Datagram, _: Duration) -> io::Result<bool> {
        let length = page::receive(&mut datagram.storage()[..DATAGRAM_BYTES_MAX]);
        datagram.peer = self.local_address();
        Ok(length.map(|length| datagram.set_length(length)).is_some())
    }

    fn now(&self) -> Time {
        Time::from_unix(page::now())
    }

    fn local_address(&self) -> SocketAddr {
        (Ipv4Addr::UNSPECIFIED, 0).into()
    }

    /// A page can neither wait nor start a thread. It calls `keep_alive` itself.
    fn is_real_time(&self) -> bool {
        false
    }
}
