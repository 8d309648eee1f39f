//! The UDP link.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Mutex;
use std::time::Duration;

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use socket2::{Domain, Protocol, Socket, Type};

use super::{Clock, Link};
use crate::sync::lock;
use crate::transport::{DATAGRAM_BYTES_MAX, Datagram, Time};

/// The sizes of socket buffer to ask for, until the system grants one.
const BUFFER_BYTES: [usize; 3] = [8 << 20, 2 << 20, 512 << 10];
/// Windows fails the receive of an oversized datagram with `WSAEMSGSIZE`.
const OVERSIZED: Option<i32> = if cfg!(windows) { Some(10040) } else { None };
/// `ENOBUFS`, which is how some systems say that the send queue is full.
const NO_BUFFER_SPACE: i32 = if cfg!(windows) {
    10055
} else if cfg!(any(target_os = "linux", target_os = "android")) {
    105
} else {
    55
};

/// A UDP socket, in real time.
#[derive(Debug)]
pub struct UdpLink {
    socket: UdpSocket,
    address: SocketAddr,
    waiter: Mutex<(Poll, Events)>,
}

impl UdpLink {
    /// Binds `127.0.0.1`, which only this machine can reach. Port 0 picks a free one.
    pub fn loopback(port: u16) -> io::Result<Self> {
        Self::bind((Ipv4Addr::LOCALHOST, port).into())
    }

    /// Binds a free port from which to reach `server`: on loopback, if that is where it is.
    pub fn client(server: SocketAddr) -> io::Result<Self> {
        let ip: IpAddr = match server.ip().to_canonical() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => ip.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Self::bind((ip, 0).into())
    }

    /// Binds an address. `[::]` serves IPv4 as well as IPv6 where the system can, and IPv4 peers
    /// then still have IPv4 addresses.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        Self::open(address).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot bind UDP {address}: {error}"))
        })
    }

    fn open(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(
            Domain::for_address(address),
            Type::DGRAM,
            Some(Protocol::UDP),
        )?;
        // The link works without any of these options.
        if address.is_ipv6() {
            let _ = socket.set_only_v6(false);
        }
        let _ = BUFFER_BYTES
            .iter()
            .find(|&&bytes| socket.set_recv_buffer_size(bytes).is_ok());
        let _ = BUFFER_BYTES
            .iter()
            .find(|&&bytes| socket.set_send_buffer_size(bytes).is_ok());
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        let mut socket = UdpSocket::from_std(socket.into());
        let poll = Poll::new()?;
        poll.registry()
            .register(&mut socket, Token(0), Interest::READABLE)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            waiter: Mutex::new((poll, Events::with_capacity(1))),
        })
    }

    /// Sleeps until a datagram may have come, after a receive that found none.
    pub(super) fn wait(&self, timeout: Duration) -> io::Result<()> {
        let (poll, events) = &mut *lock(&self.waiter);
        match poll.poll(events, Some(timeout)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => Err(error),
            _ => Ok(()),
        }
    }

    /// What ends a [`wait`](Self::wait) from another thread. A link may have only one.
    #[cfg(feature = "websocket")]
    pub(super) fn waker(&self) -> io::Result<mio::Waker> {
        mio::Waker::new(lock(&self.waiter).0.registry(), Token(1))
    }
}

impl Link for UdpLink {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        let peer = match canonical(datagram.peer) {
            SocketAddr::V4(peer) if self.address.is_ipv6() => {
                (peer.ip().to_ipv6_mapped(), peer.port()).into()
            }
            peer => peer,
        };
        match self.socket.send_to(datagram.bytes(), peer) {
            Err(error)
                if error.kind() == ErrorKind::Interrupted
                    || error.raw_os_error() == Some(NO_BUFFER_SPACE) =>
            {
                Err(ErrorKind::WouldBlock.into())
            }
            result => result.map(drop),
        }
    }

    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
        let deadline = (!timeout.is_zero()).then(|| self.now() + timeout);
        while !read_ready(datagram, |buffer| self.socket.recv_from(buffer))? {
            let wait = deadline.map_or(Duration::ZERO, |deadline| deadline - self.now());
            if wait.is_zero() {
                return Ok(false);
            }
            self.wait(wait)?;
        }
        Ok(true)
    }

    fn now(&self) -> Time {
        Clock::real().now()
    }

    fn local_address(&self) -> SocketAddr {
        self.address
    }
}

/// Reads until there is a usable datagram or nothing left.
fn read_ready(
    datagram: &mut Datagram,
    mut read: impl FnMut(&mut [u8]) -> io::Result<(usize, SocketAddr)>,
) -> io::Result<bool> {
    loop {
        match read(datagram.storage()) {
            Ok((length, peer)) if length <= DATAGRAM_BYTES_MAX => {
                datagram.set_length(length);
                datagram.peer = canonical(peer);
                return Ok(true);
            }
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
            Err(error) if concerns_one_datagram(&error) => {}
            Err(error) => return Err(error),
        }
    }
}

/// Windows reports on a receive that an earlier send went nowhere.
fn concerns_one_datagram(error: &io::Error) -> bool {
    /// `WSAENETRESET`: the earlier datagram's time to live ran out.
    const EXPIRED: Option<i32> = if cfg!(windows) { Some(10052) } else { None };
    let is_known = matches!(
        error.kind(),
        ErrorKind::ConnectionReset
            | ErrorKind::ConnectionRefused
            | ErrorKind::HostUnreachable
            | ErrorKind::NetworkUnreachable
            | ErrorKind::Interrupted
    );
    is_known
        || error
            .raw_os_error()
            .is_some_and(|code| [OVERSIZED, EXPIRED].contains(&Some(code)))
}

/// Unmaps an IPv4 address, and leaves the scope of an IPv6 one alone.
fn canonical(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        IpAddr::V4(ip) => (ip, address.port()).into(),
        IpAddr::V6(_) => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connection_reset_on_receive_does_not_end_the_loop() {
        let peer: SocketAddr = "127.0.0.1:9".parse().unwrap();
        let mut script = [
            Err(ErrorKind::ConnectionReset.into()),
            Err(ErrorKind::ConnectionRefused.into()),
            Ok((3, peer)),
            Err(ErrorKind::ConnectionReset.into()),
            Err(ErrorKind::WouldBlock.into()),
            Err(ErrorKind::InvalidInput.into()),
        ]
        .into_iter();
        let mut datagram = Datagram::default();
        assert!(read_ready(&mut datagram, |_| script.next().unwrap()).unwrap());
        assert_eq!((datagram.bytes().len(), datagram.peer), (3, peer));
        assert!(!read_ready(&mut datagram, |_| script.next().unwrap()).unwrap());
        assert!(read_ready(&mut datagram, |_| script.next().unwrap()).is_err());
    }
}
