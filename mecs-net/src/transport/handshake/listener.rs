//! The server's side of the handshake, and the routing of datagrams to connections.
//!
//! Nothing is kept for an address until it has returned a cookie, and every table has a bound.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use super::Request;
use super::noise::{Noise, OPEN_SECRET};
use crate::transport::bucket::Bucket;
use crate::transport::cipher::{Key, mac, mac_starts_with};
use crate::transport::connection::PeerLimits;
use crate::transport::packet::{Cookie, Packet, Rejection, prologue};
use crate::transport::ticket::OpenedTicket;
use crate::transport::wire::Reader;
use crate::transport::{
    Admission, Claims, ConnectionId, Datagram, Entropy, HELLO_BYTES_MAX, ListenerConfig,
    PROTOCOL_VERSION, Time,
};

const COOKIE_LIFETIME: Duration = Duration::from_secs(30);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const ATTEMPTS_MAX: usize = 1 << 15;
const USED_TICKETS_MAX: usize = 1 << 18;
/// Hosts share these by a keyed hash, so that limiting their rate takes fixed memory.
const HOST_BUCKETS: usize = 1024;

/// What a [`Listener`] made of a datagram.
#[derive(Debug)]
#[non_exhaustive]
pub enum Arrival {
    /// It is for this connection: pass it to [`Connection::handle_datagram`](crate::transport::Connection::handle_datagram).
    Routed(ConnectionId),
    /// It now holds a reply: send it. If that fails, the client asks again.
    Reply,
    /// A client asks to connect.
    Request(Box<Request>),
    /// There is nothing to do.
    Ignored,
}

/// Sees every datagram that reaches a server's port.
///
/// It forgets a connection when that is dropped, on whichever thread.
pub struct Listener {
    config: ListenerConfig,
    entropy: Entropy,
    secret: Key,
    /// Never goes back, or a forgotten ticket could be used again.
    now: Time,
    next_sweep: Time,
    routes: BTreeMap<ConnectionId, Route>,
    /// By a digest of the hello, for as long as its cookie is good.
    attempts: BTreeMap<Key, Attempt>,
    ticket_store: Option<Box<dyn TicketStore>>,
    host_buckets: Vec<Bucket>,
}

/// A record of spent tickets that other processes share.
pub(crate) trait TicketStore: Send + Sync {
    /// Records a ticket until it expires, and returns false if it is on record already.
    fn spend(&mut self, name: &str, expires: Time, now: Time) -> bool;
}

struct Route {
    alive: Weak<()>,
    host: IpAddr,
}

struct Attempt {
    answer: Arc<OnceLock<Vec<u8>>>,
    expires: Time,
}

impl Listener {
    /// A listener with no connections.
    pub fn new(config: ListenerConfig, mut entropy: Entropy) -> Self {
        Self {
            config,
            secret: entropy.array(),
            entropy,
            now: Time::default(),
            next_sweep: Time::default(),
            routes: BTreeMap::new(),
            attempts: BTreeMap::new(),
            ticket_store: None,
            host_buckets: vec![Bucket::FULL; HOST_BUCKETS],
        }
    }

    pub(crate) fn set_ticket_store(&mut self, store: impl TicketStore + 'static) {
        self.ticket_store = Some(Box::new(store));
    }

    /// Takes a datagram, and may overwrite it with a reply. Routing one costs a table look-up.
    pub fn handle_datagram(&mut self, now: Time, datagram: &mut Datagram) -> Arrival {
        self.now = self.now.max(now);
        if self.now >= self.next_sweep {
            self.sweep();
        }
        let peer = datagram.peer;
        let reply = match Packet::read(datagram.bytes()) {
            Some(Packet::Data { id, .. }) if self.routes.get(&id).is_some_and(Route::is_alive) => {
                return Arrival::Routed(id);
            }
            Some(Packet::Knock { version, nonce }) if version != PROTOCOL_VERSION => {
                Packet::Version {
                    nonce,
                    version: PROTOCOL_VERSION,
                }
            }
            Some(Packet::Knock { nonce, .. }) => Packet::Cookie {
                nonce,
                cookie: self.cookie(peer),
            },
            Some(Packet::Hello { nonce, cookie, .. }) if !self.is_good(&cookie, peer) => {
                Packet::Cookie {
                    nonce,
                    cookie: self.cookie(peer),
                }
            }
            Some(Packet::Hello {
                nonce,
                cookie,
                ticket,
                noise,
            }) => {
                let digest = mac(&self.secret, &[b"hello", datagram.bytes()]);
                if let Some(attempt) = self.attempts.get(&digest) {
                    let Some(answer) = attempt.answer.get() else {
                        return Arrival::Ignored;
                    };
                    datagram.write(peer, |writer| writer.bytes(answer));
                    return Arrival::Reply;
                }
                if !self.within_rate(host(peer)) {
                    return Arrival::Ignored;
                }
                match self.admit(peer, nonce, &cookie, ticket, noise) {
                    Ok(Some(request)) => {
                        let expires = self.now + COOKIE_LIFETIME;
                        self.attempts.insert(
                            digest,
                            Attempt {
                                answer: request.answer.clone(),
                                expires,
                            },
                        );
                        return Arrival::Request(Box::new(request));
                    }
                    Ok(None) => return Arrival::Ignored,
                    Err(rejection) => Packet::Reject { nonce, rejection },
                }
            }
            _ => return Arrival::Ignored,
        };
        datagram.write(peer, |writer| reply.write(writer));
        Arrival::Reply
    }

    /// How many connections and unanswered requests exist.
    pub fn connection_count(&self) -> usize {
        self.routes
            .values()
            .filter(|route| route.is_alive())
            .count()
    }

    /// Gives `None` for a hello that is damaged.
    fn admit(
        &mut self,
        peer: SocketAddr,
        nonce: u64,
        cookie: &Cookie,
        sealed: &[u8],
        message: &[u8],
    ) -> Result<Option<Request>, Rejection> {
        let ticket = self.open_ticket(sealed)?;
        let secret = ticket
            .as_ref()
            .map_or(&OPEN_SECRET, |ticket| &ticket.secret);
        let mut noise = Noise::responder(
            secret,
            &prologue(nonce, cookie, sealed),
            self.entropy.fork(),
        );
        let plain = noise.read(message).unwrap_or_default();
        let mut reader = Reader(&plain);
        let limits = PeerLimits::read(&mut reader);
        let claims = match &ticket {
            Some(ticket) => Some(ticket.claims.clone()),
            None => Claims::read(&mut reader),
        };
        let (Some(limits), Some(claims), ..=HELLO_BYTES_MAX) = (limits, claims, reader.0.len())
        else {
            return Ok(None);
        };
        if !self.has_room(host(peer)) {
            return Err(Rejection::ServerFull);
        }
        // Spent only now, so that copying the sealed part off the wire cannot spend it.
        if let Some(ticket) = ticket {
            self.spend(&ticket)?;
        }
        let id = loop {
            let id = ConnectionId(self.entropy.u64());
            if !self.routes.contains_key(&id) {
                break id;
            }
        };
        let route = Arc::new(());
        self.routes.insert(
            id,
            Route {
                alive: Arc::downgrade(&route),
                host: host(peer),
            },
        );
        Ok(Some(Request {
            id,
            peer,
            nonce,
            claims,
            hello: reader.0.to_vec(),
            limits,
            config: self.config.connection.clone(),
            noise,
            entropy: self.entropy.fork(),
            answer: Arc::default(),
            route,
        }))
    }

    fn open_ticket(&self, sealed: &[u8]) -> Result<Option<OpenedTicket>, Rejection> {
        let ticket = match (&self.config.admission, sealed) {
            (Admission::Open, []) => return Ok(None),
            (Admission::Open, _) => return Err(Rejection::TicketUnexpected),
            (Admission::Tickets(_), []) => return Err(Rejection::TicketRequired),
            (Admission::Tickets(key), _) => key.open(sealed).ok_or(Rejection::TicketInvalid)?,
        };
        if self.now >= ticket.expires {
            Err(Rejection::TicketExpired)
        } else {
            Ok(Some(ticket))
        }
    }

    fn spend(&mut self, ticket: &OpenedTicket) -> Result<(), Rejection> {
        let Admission::Tickets(key) = &self.config.admission else {
            return Err(Rejection::TicketUnexpected);
        };
        if key.count_spent(self.now) >= USED_TICKETS_MAX {
            return Err(Rejection::ServerFull);
        }
        let is_first_use = key.spend(ticket)
            && (self.ticket_store.as_mut())
                .is_none_or(|store| store.spend(&key.name_of(ticket), ticket.expires, self.now));
        is_first_use.then_some(()).ok_or(Rejection::TicketUsed)
    }

    fn has_room(&mut self, host: IpAddr) -> bool {
        let mut from_host = 0;
        self.routes.retain(|_, route| {
            let alive = route.is_alive();
            from_host += usize::from(alive && route.host == host);
            alive
        });
        self.routes.len() < self.config.connections_max
            && (host.is_loopback() || from_host < self.config.host_connections_max)
            && self.attempts.len() < ATTEMPTS_MAX
    }

    fn within_rate(&mut self, host: IpAddr) -> bool {
        if host.is_loopback() {
            return true;
        }
        let hash = mac(&self.secret, &[b"host", &octets(host)]);
        let bucket = &mut self.host_buckets
            [usize::from(u16::from_le_bytes([hash[0], hash[1]])) % HOST_BUCKETS];
        let rate = f64::from(self.config.host_handshakes_per_second_max);
        let allowed = bucket.refill(self.now, rate, 4.0 * rate);
        bucket.spend(allowed.into());
        allowed
    }

    fn cookie(&self, peer: SocketAddr) -> Cookie {
        let made = self.now.nanoseconds().to_le_bytes();
        let mut cookie = Cookie::default();
        cookie[..8].copy_from_slice(&made);
        cookie[8..]
            .copy_from_slice(&mac(&self.secret, &[b"cookie", &made, &address_bytes(peer)])[..16]);
        cookie
    }

    fn is_good(&self, cookie: &Cookie, peer: SocketAddr) -> bool {
        let (made, tag) = cookie.split_at(8);
        let made_at = Reader(made).u64().map(Time::from_nanoseconds);
        made_at.is_some_and(|made_at| self.now - made_at < COOKIE_LIFETIME)
            && mac_starts_with(&self.secret, &[b"cookie", made, &address_bytes(peer)], tag)
    }

    fn sweep(&mut self) {
        let now = self.now;
        self.next_sweep = now + SWEEP_INTERVAL;
        self.attempts.retain(|_, attempt| now < attempt.expires);
    }
}

impl Route {
    fn is_alive(&self) -> bool {
        self.alive.strong_count() > 0
    }
}

/// What one subscriber controls: an IPv4 address or an IPv6 /64.
pub(crate) fn host(peer: SocketAddr) -> IpAddr {
    match peer.ip().to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

fn address_bytes(peer: SocketAddr) -> [u8; 18] {
    let mut bytes = [0; 18];
    bytes[..16].copy_from_slice(&octets(peer.ip()));
    bytes[16..].copy_from_slice(&peer.port().to_le_bytes());
    bytes
}

fn octets(ip: IpAddr) -> [u8; 16] {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
        IpAddr::V6(ip) => ip.octets(),
    }
}
