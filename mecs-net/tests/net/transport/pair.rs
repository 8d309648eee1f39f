//! A server and a client in virtual time.

use std::time::Duration;

use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::*;

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn claims() -> Claims {
    Claims::new("arena", "account-1", Role::Player).unwrap()
}

/// A connection, and a record of all that it has told its application.
pub struct End {
    pub connection: Connection,
    pub reliable: Vec<Vec<u8>>,
    pub unreliable: Vec<Vec<u8>>,
    pub acknowledged: Vec<DatagramNumber>,
    pub lost: Vec<DatagramNumber>,
    pub closed: Option<CloseReason>,
    /// How many payloads to send, as the pace allows.
    pub payloads_due: usize,
    pub payload_bytes: usize,
    pub offered: Vec<DatagramNumber>,
    pub kept: Vec<DatagramNumber>,
    pub keeps: fn(DatagramNumber) -> bool,
}

impl End {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            reliable: Vec::new(),
            unreliable: Vec::new(),
            acknowledged: Vec::new(),
            lost: Vec::new(),
            closed: None,
            payloads_due: 0,
            payload_bytes: PAYLOAD_BYTES_MAX,
            offered: Vec::new(),
            kept: Vec::new(),
            keeps: |_| true,
        }
    }

    pub fn handle(&mut self, now: Time, datagram: &Datagram) {
        self.connection
            .handle_datagram(now, datagram, |number, payload| {
                assert_eq!(payload[..8], number.get().to_le_bytes());
                let keeps = (self.keeps)(number);
                self.kept.extend(keeps.then_some(number));
                keeps
            });
    }

    pub fn receive(&mut self, link: &dyn Link) {
        for datagram in drain(link) {
            self.handle(link.now(), &datagram);
        }
    }

    pub fn flush(&mut self, link: &dyn Link) {
        self.connection.flush(link.now(), link, |number, space| {
            if self.payloads_due == 0 {
                return 0;
            }
            self.payloads_due -= 1;
            self.offered.push(number);
            space[..8].copy_from_slice(&number.get().to_le_bytes());
            self.payload_bytes
        });
        while let Some(event) = self.connection.poll_event() {
            assert_eq!(self.closed, None, "{event:?} came after the close");
            match event {
                Event::Reliable(message) => self.reliable.push(message),
                Event::Unreliable(message) => self.unreliable.push(message),
                Event::Acknowledged(number) => self.acknowledged.push(number),
                Event::Lost(number) => self.lost.push(number),
                Event::Closed(reason) => self.closed = Some(reason),
                _ => unreachable!(),
            }
        }
    }
}

pub fn drain(link: &dyn Link) -> Vec<Datagram> {
    let mut datagram = Datagram::default();
    std::iter::from_fn(|| {
        link.receive(&mut datagram, Duration::ZERO)
            .unwrap()
            .then(|| datagram.clone())
    })
    .collect()
}

/// A listener that accepts everyone but those whose hello starts with `refuse:`, and echoes hellos.
pub struct Server {
    pub listener: Listener,
    pub ends: Vec<End>,
    pub requests: Vec<Claims>,
}

impl Server {
    pub fn new(config: ListenerConfig, seed: u64) -> Self {
        let listener = Listener::new(config, Entropy::insecure_from_seed(!seed));
        Self {
            listener,
            ends: Vec::new(),
            requests: Vec::new(),
        }
    }

    pub fn handle(&mut self, link: &dyn Link, mut datagram: Datagram) {
        match self.listener.handle_datagram(link.now(), &mut datagram) {
            Arrival::Routed(id) => {
                let end = self
                    .ends
                    .iter_mut()
                    .find(|end| end.connection.id() == id)
                    .unwrap();
                end.handle(link.now(), &datagram);
            }
            Arrival::Reply => link.send(&datagram).unwrap(),
            Arrival::Request(request) => {
                self.requests.push(request.claims().clone());
                let hello = request.hello().to_vec();
                match hello.strip_prefix(b"refuse:") {
                    Some(reason) => link
                        .send(&request.refuse(str::from_utf8(reason).unwrap()))
                        .unwrap(),
                    None => self
                        .ends
                        .push(End::new(request.accept(link.now(), &hello).unwrap())),
                }
            }
            _ => {}
        }
    }

    pub fn step(&mut self, link: &dyn Link) {
        for datagram in drain(link) {
            self.handle(link, datagram);
        }
        for end in &mut self.ends {
            end.flush(link);
        }
    }

    /// Runs a handshake to its end, in virtual time.
    pub fn connect(
        &mut self,
        link: &LocalLink,
        client_link: &dyn Link,
        mut connector: Connector,
    ) -> Result<(Connection, Vec<u8>), ConnectError> {
        loop {
            if let Some(connected) = connector.drive(client_link)? {
                return Ok(connected);
            }
            self.step(link);
            link.clock().advance(ms(10));
        }
    }
}

pub fn connector(
    server: &dyn Link,
    credentials: Credentials,
    hello: &[u8],
    seed: u64,
) -> Connector {
    let entropy = Entropy::insecure_from_seed(seed);
    Connector::new(
        server.now(),
        server.local_address(),
        credentials,
        hello,
        Config::client(),
        entropy,
    )
    .unwrap()
}

pub struct Pair {
    pub clock: Clock,
    pub server_link: LocalLink,
    pub client_link: LocalLink,
    pub host: Server,
    pub client: End,
}

impl Pair {
    pub fn new(conditions: Conditions) -> Self {
        Self::with(conditions, |_| {})
    }

    /// Connects, and runs until the server has heard from the client.
    pub fn with(conditions: Conditions, configure_server: impl FnOnce(&mut Config)) -> Self {
        let clock = Clock::manual();
        let server_link = LocalLink::server(clock.clone());
        let client_link = server_link.client(conditions);
        let mut config = ListenerConfig::new(Admission::Open);
        configure_server(&mut config.connection);
        let mut host = Server::new(config, 1);
        let connector = connector(&server_link, Credentials::Open(claims()), b"", 1);
        let client = End::new(
            host.connect(&server_link, &client_link, connector)
                .unwrap()
                .0,
        );
        let mut pair = Self {
            clock,
            server_link,
            client_link,
            host,
            client,
        };
        pair.run_until(|pair| pair.server().connection.statistics().datagrams_received > 0);
        pair
    }

    pub fn server(&mut self) -> &mut End {
        &mut self.host.ends[0]
    }

    pub fn step(&mut self, duration: Duration) {
        self.host.step(&self.server_link);
        self.client.receive(&self.client_link);
        self.client.flush(&self.client_link);
        self.clock.advance(duration);
    }

    pub fn run(&mut self, duration: Duration) {
        let end = self.clock.now() + duration;
        while self.clock.now() < end {
            self.step(ms(10));
        }
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.clock.now();
        while !is_done(self) {
            assert!(
                self.clock.now() - start < Duration::from_secs(120),
                "it never happened"
            );
            self.step(ms(10));
        }
        self.clock.now() - start
    }
}

pub fn noise(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    random.fill(&mut bytes);
    bytes
}
