//! Connecting, and being turned away.

use std::time::Duration;

use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::*;

use super::pair::{Server, claims, connector, drain, ms};

struct Venue {
    link: LocalLink,
    server: Server,
    key: TicketKey,
    entropy: Entropy,
    attempts: u64,
}

impl Venue {
    fn ticketed() -> Self {
        Self::new(|_| {})
    }

    fn open() -> Self {
        Self::new(|config| config.admission = Admission::Open)
    }

    fn new(configure: impl FnOnce(&mut ListenerConfig)) -> Self {
        let mut entropy = Entropy::insecure_from_seed(9);
        let key = TicketKey::generate(&mut entropy);
        let mut config = ListenerConfig::new(Admission::Tickets(key.clone()));
        configure(&mut config);
        Self {
            link: LocalLink::server(Clock::manual()),
            server: Server::new(config, 0),
            key,
            entropy,
            attempts: 0,
        }
    }

    fn ticket(&mut self, claims: &Claims) -> Credentials {
        Credentials::Ticket(self.key.issue(
            claims,
            self.link.now() + Duration::from_secs(60),
            &mut self.entropy,
        ))
    }

    fn connector(&mut self, credentials: Credentials, hello: &[u8]) -> Connector {
        self.attempts += 1;
        connector(&self.link, credentials, hello, self.attempts)
    }

    fn join_from(
        &mut self,
        link: &LocalLink,
        credentials: Credentials,
        hello: &[u8],
    ) -> Result<Vec<u8>, ConnectError> {
        let connector = self.connector(credentials, hello);
        self.server
            .connect(&self.link, link, connector)
            .map(|(_, hello)| hello)
    }

    fn join(&mut self, credentials: Credentials, hello: &[u8]) -> Result<Vec<u8>, ConnectError> {
        self.join_from(&self.link.client(Conditions::default()), credentials, hello)
    }

    /// Runs a handshake as far as its hello, and takes that off the wire.
    fn hello_from(&mut self, link: &LocalLink, credentials: Credentials) -> (Connector, Datagram) {
        let mut connector = self.connector(credentials, b"");
        connector.drive(link).unwrap();
        self.server.step(&self.link);
        connector.drive(link).unwrap();
        (connector, drain(&self.link).remove(0))
    }
}

#[test]
fn the_longest_claims_and_hellos_travel_in_both_modes() {
    let claims = Claims::new(&"m".repeat(64), &"é".repeat(32), Role::Spectator).unwrap();
    let hello = [5; HELLO_BYTES_MAX];
    let mut ticketed = Venue::ticketed();
    let ticket = ticketed.ticket(&claims);
    for (mut venue, credentials) in [
        (ticketed, ticket),
        (Venue::open(), Credentials::Open(claims.clone())),
    ] {
        assert_eq!(venue.join(credentials, &hello).unwrap(), hello);
        assert_eq!(venue.server.requests, std::slice::from_ref(&claims));
    }
}

#[test]
fn an_oversized_hello_is_an_error() {
    let (now, server) = (Time::default(), Datagram::default().peer);
    let connector = Connector::new(
        now,
        server,
        Credentials::Open(claims()),
        &[0; 769],
        Config::client(),
        Entropy::default(),
    );
    assert_eq!(
        connector.err(),
        Some(SendError::TooLarge {
            bytes: 769,
            bytes_max: 768
        })
    );
}

#[test]
fn one_request_and_its_verdict_survive_loss_and_duplication() {
    for seed in 0..40 {
        let mut venue = Venue::ticketed();
        let conditions = Conditions::default()
            .loss(0.3)
            .duplication(0.5)
            .latency(ms(150))
            .jitter(ms(150));
        let link = venue.link.client(conditions.seed(seed));
        let ticket = venue.ticket(&claims());
        let (hello, expected) = match seed % 2 {
            0 => ("hi", Ok(b"hi".to_vec())),
            _ => (
                "refuse:the match is full\n\u{7}",
                Err(ConnectError::Refused("the match is full\n\u{fffd}".into())),
            ),
        };
        assert_eq!(
            venue.join_from(&link, ticket, hello.as_bytes()),
            expected,
            "seed {seed}"
        );
        venue.link.clock().advance(ms(500));
        venue.server.step(&venue.link);
        assert_eq!(venue.server.requests.len(), 1, "seed {seed}");
    }
}

#[test]
fn each_wrong_credential_gets_its_own_error() {
    let mut venue = Venue::ticketed();
    assert_eq!(
        venue.join(Credentials::Open(claims()), b""),
        Err(ConnectError::TicketRequired)
    );
    let foreign = TicketKey::from_bytes([1; 32]).issue(&claims(), Time::NEVER, &mut venue.entropy);
    assert_eq!(
        venue.join(Credentials::Ticket(foreign), b""),
        Err(ConnectError::TicketInvalid)
    );
    let ticket = venue.ticket(&claims());
    assert_eq!(
        Venue::open().join(ticket.clone(), b""),
        Err(ConnectError::TicketUnexpected)
    );
    venue.link.clock().advance(Duration::from_secs(60));
    assert_eq!(venue.join(ticket, b""), Err(ConnectError::TicketExpired));
    assert_eq!(venue.server.requests, []);
}

#[test]
fn a_ticket_is_single_use_until_it_expires() {
    let mut venue = Venue::ticketed();
    let ticket = venue.ticket(&claims());
    venue.join(ticket.clone(), b"").unwrap();
    venue.server.ends.clear();
    for error in [
        ConnectError::TicketUsed,
        ConnectError::TicketUsed,
        ConnectError::TicketExpired,
    ] {
        venue.link.clock().advance(Duration::from_secs(25));
        assert_eq!(venue.join(ticket.clone(), b""), Err(error));
    }
}

#[test]
fn a_hello_changed_in_any_byte_asks_nothing_and_spends_no_ticket() {
    let mut venue = Venue::new(|config| config.host_handshakes_per_second_max = 1000);
    let (link, ticket) = (
        venue.link.client(Conditions::default()),
        venue.ticket(&claims()),
    );
    let (_, hello) = venue.hello_from(&link, ticket);
    for index in 0..hello.bytes().len() {
        let mut bytes = hello.bytes().to_vec();
        bytes[index] ^= 0x80;
        venue
            .server
            .handle(&venue.link, Datagram::new(hello.peer, &bytes).unwrap());
    }
    assert_eq!(venue.server.requests, []);
    venue.server.handle(&venue.link, hello);
    assert_eq!(venue.server.requests, [claims()]);
}

#[test]
fn a_cookie_is_good_only_at_its_address_and_for_a_while() {
    let mut venue = Venue::open();
    let (link, other) = (
        venue.link.client(Conditions::default()),
        venue.link.client(Conditions::default()),
    );
    let (_, hello) = venue.hello_from(&link, Credentials::Open(claims()));
    venue.server.handle(
        &venue.link,
        Datagram::new(other.local_address(), hello.bytes()).unwrap(),
    );
    assert!(drain(&other)[0].bytes().len() <= hello.bytes().len());
    venue.link.clock().advance(Duration::from_secs(30));
    venue.server.handle(&venue.link, hello);
    assert_eq!(venue.server.requests, []);
}

#[test]
fn a_handshake_survives_a_restart_of_the_server() {
    let mut venue = Venue::open();
    let link = venue.link.client(Conditions::default());
    let (connector, _) = venue.hello_from(&link, Credentials::Open(claims()));
    venue.server = Server::new(ListenerConfig::new(Admission::Open), 77);
    assert!(venue.server.connect(&venue.link, &link, connector).is_ok());
}

#[test]
fn another_version_gets_a_clear_error_on_the_client() {
    let mut venue = Venue::open();
    let mut connector = venue.connector(Credentials::Open(claims()), b"");
    let (now, mut knock) = (venue.link.now(), Datagram::default());
    connector.poll_transmit(now, &mut knock).unwrap();
    let mut bytes = knock.bytes().to_vec();
    bytes[5] += 1;
    let mut reply = Datagram::new(knock.peer, &bytes).unwrap();
    assert!(matches!(
        venue.server.listener.handle_datagram(now, &mut reply),
        Arrival::Reply
    ));
    let mut bytes = reply.bytes().to_vec();
    assert_eq!(bytes[9..], PROTOCOL_VERSION.to_le_bytes());
    bytes[9] = 99;
    let error = connector
        .handle_datagram(now, &Datagram::new(knock.peer, &bytes).unwrap())
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the server speaks protocol version 99 and this client 1: update the client"
    );
}

#[test]
fn an_absent_server_times_out() {
    let mut venue = Venue::open();
    let link = venue.link.client(Conditions::default().loss(1.0));
    let expected = ConnectError::TimedOut(venue.link.local_address());
    assert_eq!(
        venue.join_from(&link, Credentials::Open(claims()), b""),
        Err(expected)
    );
}

#[test]
fn connection_limits_hold_and_free_up_without_spending_the_ticket() {
    let mut venue =
        Venue::new(|config| (config.connections_max, config.host_connections_max) = (3, 2));
    let host = venue.link.client(Conditions::default());
    let [first, second, third, fourth] = [(); 4].map(|()| venue.ticket(&claims()));
    venue.join_from(&host, first, b"").unwrap();
    venue.join_from(&host, second, b"").unwrap();
    assert_eq!(
        venue.join_from(&host, third.clone(), b""),
        Err(ConnectError::ServerFull)
    );
    venue.join(third, b"").unwrap();
    assert_eq!(
        venue.join(fourth.clone(), b""),
        Err(ConnectError::ServerFull)
    );
    venue.server.ends.pop();
    venue.join(fourth, b"").unwrap();
}

#[test]
fn one_hosts_handshakes_are_limited_in_rate() {
    let mut venue = Venue::new(|config| {
        (config.admission, config.host_handshakes_per_second_max) = (Admission::Open, 2)
    });
    let host = venue.link.client(Conditions::default());
    for _ in 0..20 {
        let (_, hello) = venue.hello_from(&host, Credentials::Open(claims()));
        venue.server.handle(&venue.link, hello);
    }
    assert_eq!(venue.server.requests.len(), 8);
    let start = venue.link.now();
    venue.join(Credentials::Open(claims()), b"").unwrap();
    assert!(venue.link.now() - start < ms(50));
}
