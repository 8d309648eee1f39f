//! The thread that accepts, admits and reads a link's WebSockets.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};
use socket2::{Domain, Type};
use tungstenite::handshake::MidHandshake;
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::http::HeaderMap;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{HandshakeError, ServerHandshake, WebSocket};

use super::socket::{self, Closing, Metered, Socket};
use super::{Shared, WebSocketConfig};
use crate::link::{Clock, client_address};
use crate::sync::lock;
use crate::transport::{Datagram, Time, host};

const LISTENER: usize = 0;
/// How often time-outs are checked, and a failed accept is tried again.
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
/// The connections or messages that one source may deliver before the others have their turn.
const TURN_LENGTH: usize = 32;
/// Datagrams beyond this are dropped, as a UDP socket's buffer would.
const INBOX_DATAGRAMS_MAX: usize = 8192;

type Handshake = ServerHandshake<Metered, KeepHeaders>;

pub(super) struct Reader {
    listener: TcpListener,
    poll: Poll,
    config: WebSocketConfig,
    shared: Arc<Shared>,
    /// By number, which is also the token.
    peers: HashMap<usize, Peer>,
    last_number: usize,
    /// How many peers each host has.
    hosts: HashMap<IpAddr, usize>,
    /// The sources that may have more to read. The poll reports each only once.
    ready: BTreeSet<usize>,
}

struct Peer {
    /// As the transport sees it. A proxy's is replaced by its client's when the socket opens.
    address: SocketAddr,
    stage: Stage,
}

enum Stage {
    Opening {
        handshake: Box<MidHandshake<Handshake>>,
        headers: KeepHeaders,
        deadline: Time,
    },
    Open(Arc<Mutex<Socket>>),
}

/// Accepts every request. A browser tells its page nothing of an HTTP error, so a refusal is a close.
#[derive(Clone, Default)]
struct KeepHeaders(Arc<OnceLock<HeaderMap>>);

impl Callback for KeepHeaders {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        self.0.get_or_init(|| request.headers().clone());
        Ok(response)
    }
}

impl Reader {
    pub(super) fn bind(
        address: SocketAddr,
        config: WebSocketConfig,
        shared: Arc<Shared>,
    ) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        if address.is_ipv6() {
            let _ = socket.set_only_v6(false);
        }
        // A server can then start again at once. On Windows the option would let others share the port.
        socket.set_reuse_address(cfg!(unix))?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        socket.listen(1024)?;
        let (mut listener, poll) = (TcpListener::from_std(socket.into()), Poll::new()?);
        (poll.registry()).register(&mut listener, Token(LISTENER), Interest::READABLE)?;
        Ok(Self {
            listener,
            poll,
            config,
            shared,
            peers: HashMap::new(),
            last_number: LISTENER,
            hosts: HashMap::new(),
            ready: BTreeSet::new(),
        })
    }

    pub(super) fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub(super) fn run(mut self) {
        let (mut events, mut next_sweep) = (Events::with_capacity(1024), Time::default());
        while lock(&self.shared.failure).is_none() {
            if let Err(error) = self.take_turns(&mut events) {
                *lock(&self.shared.failure) = Some(error.to_string());
            }
            let now = Clock::real().now();
            if now >= next_sweep {
                next_sweep = now + SWEEP_INTERVAL;
                self.sweep(now);
            }
        }
    }

    fn take_turns(&mut self, events: &mut Events) -> io::Result<()> {
        let wait = SWEEP_INTERVAL * u32::from(self.ready.is_empty());
        match self.poll.poll(events, Some(wait)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => self.ready.extend(events.iter().map(|it| it.token().0)),
        }
        let now = Clock::real().now();
        for number in std::mem::take(&mut self.ready) {
            match number {
                LISTENER => self.accept(now),
                _ => self.serve(number, now),
            }
        }
        match lock(&self.shared.inbox).is_empty() {
            true => Ok(()),
            false => self.shared.waker.wake(),
        }
    }

    fn accept(&mut self, now: Time) {
        for _ in 0..TURN_LENGTH {
            // The next sweep tries again after an error, such as having no file descriptor left.
            let Ok((stream, from)) = self.listener.accept() else {
                return;
            };
            let from = from.ip().to_canonical();
            if self.peers.len() < self.config.sockets_max
                && (self.config.trusts(&from) || self.has_room(from))
            {
                // A failure concerns this connection alone, and has closed it.
                let _ = self.start(stream, from, now);
            }
        }
        self.ready.insert(LISTENER);
    }

    fn start(&mut self, mut stream: TcpStream, from: IpAddr, now: Time) -> io::Result<()> {
        let number = loop {
            self.last_number = self.last_number % (u32::MAX as usize - 1) + 1;
            if !self.peers.contains_key(&self.last_number) {
                break self.last_number;
            }
        };
        let interest = Interest::READABLE | Interest::WRITABLE;
        (self.poll.registry()).register(&mut stream, Token(number), interest)?;
        let stream = Metered::new(stream, self.config.receive_bytes_per_second_max)?;
        let headers = KeepHeaders::default();
        let handshake = Handshake::start(stream, headers.clone(), Some(socket::limits()));
        let stage = Stage::Opening {
            handshake: Box::new(handshake),
            headers,
            deadline: now + self.config.handshake_timeout,
        };
        self.insert(number, address_of(from, number), stage);
        Ok(())
    }

    fn serve(&mut self, number: usize, now: Time) {
        let Some(Peer {
            address,
            stage: Stage::Open(socket),
        }) = self.peers.get(&number)
        else {
            return self.shake_hands(number, now);
        };
        let mut socket = lock(socket);
        socket.flush();
        for _ in 0..TURN_LENGTH {
            match socket.receive(now) {
                Ok(Some(bytes)) => {
                    let mut inbox = lock(&self.shared.inbox);
                    if inbox.len() < INBOX_DATAGRAMS_MAX {
                        inbox.extend(Datagram::new(*address, &bytes));
                    }
                }
                Ok(None) => return,
                Err(closing) => {
                    socket.close(closing);
                    drop(socket);
                    return drop(self.remove(number));
                }
            }
        }
        self.ready.insert(number);
    }

    fn shake_hands(&mut self, number: usize, now: Time) {
        let Some(Peer {
            address,
            stage:
                Stage::Opening {
                    handshake,
                    headers,
                    deadline,
                },
        }) = self.remove(number)
        else {
            return;
        };
        match handshake.handshake() {
            Ok(websocket) => {
                let headers = headers.0.get().expect("a handshake has a request");
                self.open(number, address.ip(), headers, websocket, now);
            }
            Err(HandshakeError::Interrupted(handshake)) => {
                let handshake = Box::new(handshake);
                self.insert(
                    number,
                    address,
                    Stage::Opening {
                        handshake,
                        headers,
                        deadline,
                    },
                );
            }
            Err(HandshakeError::Failure(_)) => {}
        }
    }

    fn open(
        &mut self,
        number: usize,
        from: IpAddr,
        headers: &HeaderMap,
        websocket: WebSocket<Metered>,
        now: Time,
    ) {
        let values = |name| headers.get_all(name).iter().map(|it| it.as_bytes());
        let from = client_address(from, values("x-forwarded-for"), |it| self.config.trusts(it));
        let mut socket = Socket::new(websocket, now);
        let refusal = if !values("origin").all(|origin| self.config.allows(origin)) {
            (
                CloseCode::Policy,
                "the server does not allow this page's origin",
            )
        } else if !self.has_room(from) {
            (CloseCode::Again, "this address has too many connections")
        } else {
            let (address, socket) = (address_of(from, number), Arc::new(Mutex::new(socket)));
            lock(&self.shared.sockets).insert(address, socket.clone());
            self.ready.insert(number);
            return self.insert(number, address, Stage::Open(socket));
        };
        socket.close(Closing(Some(refusal)));
    }

    fn sweep(&mut self, now: Time) {
        let is_late = |peer: &Peer| match &peer.stage {
            Stage::Opening { deadline, .. } => now >= *deadline,
            Stage::Open(socket) => now - lock(socket).sent_at >= self.config.idle_timeout,
        };
        let late = self.peers.iter().filter(|(_, peer)| is_late(peer));
        for number in Vec::from_iter(late.map(|(&number, _)| number)) {
            if let Some(Stage::Open(socket)) = self.remove(number).map(|peer| peer.stage) {
                lock(&socket).close(Closing(Some((CloseCode::Away, "the socket was idle"))));
            }
        }
        self.ready.insert(LISTENER);
    }

    fn has_room(&self, from: IpAddr) -> bool {
        let count = self.hosts.get(&host((from, 0).into()));
        from.is_loopback() || count.copied().unwrap_or(0) < self.config.host_sockets_max
    }

    fn insert(&mut self, number: usize, address: SocketAddr, stage: Stage) {
        *self.hosts.entry(host(address)).or_default() += 1;
        self.peers.insert(number, Peer { address, stage });
    }

    /// Dropping the peer closes its connection.
    fn remove(&mut self, number: usize) -> Option<Peer> {
        let peer = self.peers.remove(&number)?;
        lock(&self.shared.sockets).remove(&peer.address);
        if let Some(count @ 2..) = self.hosts.remove(&host(peer.address)) {
            self.hosts.insert(host(peer.address), count - 1);
        }
        Some(peer)
    }
}

fn address_of(from: IpAddr, number: usize) -> SocketAddr {
    let ip = match from {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    };
    SocketAddrV6::new(ip, 0, 0, number as u32).into()
}
