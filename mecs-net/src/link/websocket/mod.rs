//! A UDP link that browsers can reach too. Each binary message of a WebSocket is one datagram.
//!
//! One thread accepts and reads all the sockets, and leaves their datagrams in an inbox. Whoever
//! sends writes to the socket itself.

mod config;
mod reader;
mod socket;

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub use config::WebSocketConfig;
#[doc(no_inline)]
pub use ipnet::IpNet;

use super::{Link, UdpLink};
use crate::sync::lock;
use crate::transport::{Datagram, Time};
use reader::Reader;
use socket::Socket;

/// Serves browsers on a TCP address, beside the clients of a [`UdpLink`]. Both kinds share matches,
/// tickets and limits. It speaks plain `ws://`, so on the internet put TLS in front of it.
///
/// A browser's address is its IP as IPv6, with port 0 and its socket's number as the scope.
///
/// ```
/// # use arena::schema::*;
/// use mecs_net::link::{UdpLink, WebSocketConfig, WebSocketLink};
/// use mecs_net::transport::ListenerConfig;
/// use mecs_net::{Admission, Host};
///
/// let pages = WebSocketConfig::for_origins(["https://play.example.com"]);
/// let link = WebSocketLink::new(UdpLink::loopback(0)?, "127.0.0.1:0".parse()?, pages)?;
/// println!("ws://{}", link.web_address());
/// let host = Host::start(link, ListenerConfig::new(Admission::Open), 1)?;
/// host.add(World::new(42))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct WebSocketLink {
    udp: UdpLink,
    web_address: SocketAddr,
    shared: Arc<Shared>,
    /// The two kinds take turns, so that a flood of one does not hold up the other.
    is_web_first: AtomicBool,
    reader: Option<JoinHandle<()>>,
}

struct Shared {
    /// The open sockets, by their peers' addresses.
    sockets: Mutex<HashMap<SocketAddr, Arc<Mutex<Socket>>>>,
    inbox: Mutex<VecDeque<Datagram>>,
    /// Ends the UDP link's wait, when the inbox has something.
    waker: mio::Waker,
    /// Why the reader has stopped, or is to.
    failure: Mutex<Option<String>>,
}

impl WebSocketLink {
    /// Listens on `address`. Port 0 picks a free one, and `[::]` serves IPv4 too where the system can.
    ///
    /// # Errors
    /// If the address is in use, an origin is malformed, or the system refuses to start a thread.
    pub fn new(udp: UdpLink, address: SocketAddr, config: WebSocketConfig) -> io::Result<Self> {
        config.check()?;
        let shared = Arc::new(Shared {
            sockets: Mutex::default(),
            inbox: Mutex::default(),
            waker: udp.waker()?,
            failure: Mutex::default(),
        });
        let reader = Reader::bind(address, config, shared.clone()).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot bind TCP {address}: {error}"))
        })?;
        let thread = thread::Builder::new().name("mecs-websockets".into());
        Ok(Self {
            udp,
            web_address: reader.address()?,
            shared,
            is_web_first: AtomicBool::new(false),
            reader: Some(thread.spawn(|| reader.run())?),
        })
    }

    /// The TCP address. [`local_address`](Link::local_address) is the UDP one.
    pub fn web_address(&self) -> SocketAddr {
        self.web_address
    }

    fn receive_ready(&self, datagram: &mut Datagram) -> io::Result<bool> {
        let web = |datagram: &mut Datagram| {
            let next = lock(&self.shared.inbox).pop_front();
            next.map(|next| datagram.copy_from(&next)).is_some()
        };
        if self.is_web_first.fetch_not(Relaxed) && web(datagram) {
            return Ok(true);
        }
        while self.udp.receive(datagram, Duration::ZERO)? {
            if !is_browser(datagram.peer) {
                return Ok(true);
            }
        }
        Ok(web(datagram))
    }
}

/// Nothing can be sent to port 0 over UDP.
fn is_browser(peer: SocketAddr) -> bool {
    peer.port() == 0
}

impl Link for WebSocketLink {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        if !is_browser(datagram.peer) {
            return self.udp.send(datagram);
        }
        let socket = lock(&self.shared.sockets).get(&datagram.peer).cloned();
        let socket = socket.ok_or(ErrorKind::NotConnected)?;
        lock(&socket).send(datagram.bytes(), self.now());
        Ok(())
    }

    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
        let deadline = self.now() + timeout;
        while !self.receive_ready(datagram)? {
            if let Some(failure) = &*lock(&self.shared.failure) {
                return Err(io::Error::other(failure.clone()));
            }
            match deadline - self.now() {
                Duration::ZERO => return Ok(false),
                wait => self.udp.wait(wait)?,
            }
        }
        Ok(true)
    }

    fn now(&self) -> Time {
        self.udp.now()
    }

    fn local_address(&self) -> SocketAddr {
        self.udp.local_address()
    }
}

impl Drop for WebSocketLink {
    fn drop(&mut self) {
        *lock(&self.shared.failure) = Some("the link is closed".into());
        self.reader.take().map(JoinHandle::join);
    }
}
