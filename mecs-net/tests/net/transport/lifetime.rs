//! Staying connected, moving, and closing.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::{Conditions, Link};
use mecs_net::transport::*;

use super::pair::{Pair, drain, ms, noise};

#[test]
fn silence_times_out_at_both_ends() {
    let mut pair = Pair::new(Conditions::default());
    pair.client_link
        .set_conditions(Conditions::default().loss(1.0));
    let took =
        pair.run_until(|pair| pair.client.closed.is_some() && pair.server().closed.is_some());
    assert!((ms(9900)..ms(10_500)).contains(&took), "{took:?}");
    assert_eq!(pair.client.closed, Some(CloseReason::TimedOut));
    assert_eq!(pair.server().closed, Some(CloseReason::TimedOut));
}

#[test]
fn heartbeats_hold_an_idle_lossy_connection() {
    let mut pair = Pair::new(Conditions::default().loss(0.3).latency(ms(300)));
    pair.run(Duration::from_secs(120));
    assert!(pair.client.connection.is_open() && pair.server().connection.is_open());
}

#[test]
fn a_five_second_stall_of_the_server_loses_nothing() {
    let mut pair = Pair::new(Conditions::default().latency(ms(20)));
    pair.run(Duration::from_secs(1));
    for index in 0..250 {
        pair.client.connection.send_reliable(&[index]).unwrap();
        pair.client.flush(&pair.client_link);
        pair.clock.advance(ms(20));
    }
    pair.run(ms(200));
    assert_eq!(
        pair.server().reliable,
        Vec::from_iter((0..250).map(|index| [index]))
    );
    let round_trip = pair.client.connection.statistics().round_trip.unwrap();
    assert!(round_trip < ms(100), "{round_trip:?}");
}

#[test]
fn a_close_delivers_what_was_queued_and_then_its_reason() {
    for seed in 0..10 {
        let mut pair = Pair::new(
            Conditions::default()
                .loss(0.3)
                .latency(ms(80))
                .jitter(ms(40))
                .seed(seed),
        );
        let message = noise(&mut Rng::with_seed(seed), 10_000);
        let server = &mut pair.server().connection;
        server.send_reliable(&message).unwrap();
        server.close("the match is over\u{1b}[2J");
        assert_eq!(server.send_reliable(b"late"), Err(SendError::Closed));
        pair.run_until(|pair| pair.client.closed.is_some() && pair.server().closed.is_some());
        assert!(pair.client.reliable == [message], "seed {seed}");
        assert_eq!(
            pair.client.closed,
            Some(CloseReason::Peer("the match is over\u{fffd}[2J".into()))
        );
        assert!(matches!(pair.server().closed, Some(CloseReason::Local(_))));
    }
}

#[test]
fn an_abort_reaches_the_peer_in_one_flush() {
    let mut pair = Pair::new(Conditions::default());
    pair.client.connection.send_reliable(b"unsent").unwrap();
    pair.client.connection.abort(&"€".repeat(1000));
    pair.client.flush(&pair.client_link);
    pair.host.step(&pair.server_link);
    assert_eq!(
        pair.server().closed,
        Some(CloseReason::Peer("€".repeat(333)))
    );
    assert!(pair.server().reliable.is_empty());
}

#[test]
fn both_ends_can_close_at_once() {
    let mut pair = Pair::new(Conditions::default().latency(ms(50)));
    pair.client.connection.send_reliable(b"bye").unwrap();
    pair.client.connection.close("leaving");
    pair.server().connection.close("stopping");
    let took =
        pair.run_until(|pair| pair.client.closed.is_some() && pair.server().closed.is_some());
    assert!(took < ms(500), "{took:?}");
}

#[test]
fn the_listener_forgets_a_dropped_connection() {
    let mut pair = Pair::new(Conditions::default());
    assert_eq!(pair.host.listener.connection_count(), 1);
    pair.host.ends.clear();
    assert_eq!(pair.host.listener.connection_count(), 0);
    pair.client.connection.send_reliable(b"anyone?").unwrap();
    pair.client.flush(&pair.client_link);
    let arrival = pair
        .host
        .listener
        .handle_datagram(pair.clock.now(), &mut drain(&pair.server_link)[0]);
    assert!(matches!(arrival, Arrival::Ignored));
}

#[test]
fn a_client_changes_address_mid_game() {
    let mut pair = Pair::new(Conditions::default().latency(ms(30)).loss(0.1));
    for index in 0..200 {
        if index % 50 == 25 {
            pair.client_link.change_address();
        }
        pair.server()
            .connection
            .send_reliable(&[index; 400])
            .unwrap();
        pair.client.connection.send_reliable(&[index]).unwrap();
        pair.step(ms(16));
    }
    let took = pair
        .run_until(|pair| pair.client.reliable.len() == 200 && pair.server().reliable.len() == 200);
    assert!(took < Duration::from_secs(2), "{took:?}");
    assert_eq!(
        pair.server().connection.peer(),
        pair.client_link.local_address()
    );
}

#[test]
fn an_unproven_address_gets_no_more_than_it_sent() {
    let mut pair = Pair::new(Conditions::default());
    let bystander = pair.server_link.client(Conditions::default());
    pair.server().payloads_due = 100;
    let mut challenges = 0;
    for _ in 0..200 {
        pair.client.receive(&pair.client_link);
        pair.client.flush(&pair.client_link);
        let requests = drain(&pair.server_link);
        for mut datagram in requests.clone() {
            datagram.peer = bystander.local_address();
            pair.host.handle(&pair.server_link, datagram);
        }
        pair.host.step(&pair.server_link);
        let replies = drain(&bystander);
        assert!(replies.len() <= requests.len());
        assert!(replies.iter().all(|reply| {
            requests
                .iter()
                .all(|sent| reply.bytes().len() <= sent.bytes().len())
        }));
        challenges += replies.len();
        pair.clock.advance(ms(10));
    }
    assert!(challenges > 0);
    assert_eq!(
        pair.server().connection.peer(),
        pair.client_link.local_address()
    );
    assert_eq!(pair.client.kept.len(), 100);
}

/// Is full once it has taken `room` datagrams.
struct Narrow<'a> {
    link: &'a dyn Link,
    room: AtomicUsize,
}

impl Link for Narrow<'_> {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        match self
            .room
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |room| {
                room.checked_sub(1)
            }) {
            Ok(_) => self.link.send(datagram),
            Err(_) => Err(io::ErrorKind::WouldBlock.into()),
        }
    }

    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
        self.link.receive(datagram, timeout)
    }

    fn now(&self) -> Time {
        self.link.now()
    }

    fn local_address(&self) -> SocketAddr {
        self.link.local_address()
    }
}

#[test]
fn a_full_send_buffer_only_defers() {
    let mut pair = Pair::new(Conditions::default());
    pair.server().payloads_due = 30;
    for index in 0..30 {
        pair.server()
            .connection
            .send_unreliable(&[index; 1000])
            .unwrap();
    }
    for step in 0..150 {
        pair.host.step(&Narrow {
            link: &pair.server_link,
            room: (step % 3).into(),
        });
        pair.client.receive(&pair.client_link);
        pair.client.flush(&pair.client_link);
        pair.clock.advance(ms(5));
    }
    assert_eq!(
        (pair.client.kept.len(), pair.client.unreliable.len()),
        (30, 30)
    );
    assert_eq!(pair.server().lost, []);
}

#[test]
fn waking_only_at_deadlines_keeps_a_connection_going_without_spinning() {
    let mut pair = Pair::new(Conditions::default().loss(0.2));
    let message = noise(&mut Rng::with_seed(1), 200_000);
    pair.server().connection.send_reliable(&message).unwrap();
    let start = pair.clock.now();
    let mut wakes = 0;
    while pair.clock.now() - start < Duration::from_secs(30) {
        pair.step(Duration::ZERO);
        pair.step(Duration::ZERO);
        let deadline = pair
            .server()
            .connection
            .poll_deadline()
            .min(pair.client.connection.poll_deadline());
        pair.clock.advance(deadline - pair.clock.now());
        wakes += 1;
        assert!(wakes < 2000);
    }
    assert!(pair.client.reliable == [message] && pair.client.connection.is_open());
}
