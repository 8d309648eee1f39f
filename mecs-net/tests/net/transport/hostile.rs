//! Replayed, changed and random datagrams, from someone without the keys.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::*;

use super::allocations::count_allocations;
use super::pair::{End, Pair, Server, claims, connector, drain, ms, noise};

/// All that each side sent, and the server as it ended.
struct Transcript {
    link: LocalLink,
    server: Server,
    from_client: Vec<Datagram>,
    from_server: Vec<Datagram>,
}

fn ticketed_server() -> Server {
    let config = ListenerConfig::new(Admission::Tickets(TicketKey::from_bytes([1; 32])));
    Server {
        listener: Listener::new(config, Entropy::default()),
        ends: Vec::new(),
        requests: Vec::new(),
    }
}

/// Both ends send zeros. The ticket, the time and the client's randomness are the same each call.
fn record() -> Transcript {
    let link = LocalLink::server(Clock::manual());
    let client_link = link.client(Conditions::default());
    let ticket = TicketKey::from_bytes([1; 32]).issue(
        &claims(),
        Time::NEVER,
        &mut Entropy::insecure_from_seed(1),
    );
    let mut connector = connector(&link, Credentials::Ticket(ticket), b"", 1);
    let mut server = ticketed_server();
    let (mut client, mut from_client, mut from_server) = (None::<End>, Vec::new(), Vec::new());
    for _ in 0..40 {
        for end in server.ends.iter_mut().chain(&mut client) {
            end.connection.send_reliable(&[0; 200]).unwrap();
        }
        match &mut client {
            Some(client) => client.flush(&client_link),
            None => assert!(connector.drive(&client_link).unwrap().is_none()),
        }
        for datagram in drain(&link) {
            from_client.push(datagram.clone());
            server.handle(&link, datagram);
        }
        server.step(&link);
        for datagram in drain(&client_link) {
            match &mut client {
                Some(client) => client.handle(link.now(), &datagram),
                None => {
                    client = connector
                        .handle_datagram(link.now(), &datagram)
                        .unwrap()
                        .map(|(end, _)| End::new(end))
                }
            }
            from_server.push(datagram);
        }
        link.clock().advance(ms(10));
    }
    assert_eq!(server.ends[0].reliable.len(), 38);
    Transcript {
        link,
        server,
        from_client,
        from_server,
    }
}

#[test]
fn no_keystream_repeats_across_datagrams_directions_or_restarts() {
    let mut keystream = Vec::new();
    for transcript in [record(), record(), record()] {
        let sealed = transcript.from_client.iter().chain(&transcript.from_server);
        keystream.extend(
            sealed.filter_map(|datagram| datagram.bytes().get(180..196).map(<[u8]>::to_vec)),
        );
    }
    assert!(keystream.len() > 200);
    assert_eq!(BTreeSet::from_iter(&keystream).len(), keystream.len());
}

#[test]
fn a_replayed_transcript_does_nothing_before_or_after_a_restart() {
    let Transcript {
        link,
        mut server,
        from_client,
        from_server,
    } = record();
    let before = server.ends[0].connection.statistics();
    let mut restarted = ticketed_server();
    for datagram in from_client.iter().chain(&from_server) {
        server.handle(&link, datagram.clone());
        restarted.handle(&link, datagram.clone());
    }
    server.step(&link);
    assert_eq!((server.requests.len(), restarted.requests.len()), (1, 0));
    assert_eq!(server.ends[0].reliable.len(), 38);
    assert_eq!(
        server.ends[0].connection.statistics().datagrams_received,
        before.datagrams_received
    );
}

#[test]
fn a_datagram_older_than_the_replay_window_does_nothing() {
    let mut pair = Pair::new(Conditions::default());
    (pair.server().payloads_due, pair.server().payload_bytes) = (1, 8);
    pair.host.ends[0].flush(&pair.server_link);
    let old = drain(&pair.client_link);
    pair.server().payloads_due = 4200;
    pair.run_until(|pair| pair.client.kept.len() == 4200);
    for datagram in &old {
        pair.client.handle(pair.clock.now(), datagram);
    }
    assert_eq!(pair.client.kept.len(), 4200);
}

#[test]
fn a_change_to_any_byte_or_the_length_is_noticed() {
    let mut pair = Pair::new(Conditions::default());
    pair.server().connection.send_reliable(b"intact").unwrap();
    pair.host.ends[0].flush(&pair.server_link);
    let original = drain(&pair.client_link).remove(0);
    let before = pair.client.connection.statistics().datagrams_received;
    for index in 0..original.bytes().len() {
        let mut changed = original.bytes().to_vec();
        changed[index] ^= 1;
        for bytes in [&changed, &original.bytes()[..index]] {
            pair.client.handle(
                pair.clock.now(),
                &Datagram::new(original.peer, bytes).unwrap(),
            );
        }
    }
    assert_eq!(
        pair.client.connection.statistics().datagrams_received,
        before
    );
    pair.client.handle(pair.clock.now(), &original);
    assert_eq!(
        pair.client.connection.poll_event(),
        Some(Event::Reliable(b"intact".to_vec()))
    );
}

#[test]
fn random_and_mutated_datagrams_from_unproven_addresses_allocate_nothing_and_draw_no_more() {
    let Transcript {
        link,
        mut server,
        from_client,
        from_server,
    } = record();
    let samples = [from_client, from_server].concat();
    let mut replies = 0;
    for seed in 0..5000 {
        let mut random = Rng::with_seed(seed);
        let mut bytes = match random.u8(..4) {
            0 => Some(random.usize(..=DATAGRAM_BYTES_MAX))
                .map(|length| noise(&mut random, length))
                .unwrap(),
            1 => samples[random.usize(..2)].bytes().to_vec(),
            _ => samples[random.usize(..samples.len())].bytes().to_vec(),
        };
        if random.bool() {
            bytes.truncate(random.usize(..80));
        }
        for _ in 0..random.usize(..3).min(bytes.len()) {
            let index = random.usize(..bytes.len());
            bytes[index] = random.u8(..9);
        }
        let stranger = ([192, 0, 2, random.u8(..)], random.u16(..)).into();
        let mut datagram = Datagram::new(stranger, &bytes).unwrap();
        let allocations = count_allocations(|| {
            match server.listener.handle_datagram(link.now(), &mut datagram) {
                Arrival::Routed(_) => server.ends[0].connection.handle_datagram(
                    link.now(),
                    &datagram,
                    |_, _| panic!(),
                ),
                Arrival::Reply => replies += 1,
                other => assert!(matches!(other, Arrival::Ignored), "seed {seed}"),
            }
        });
        assert_eq!(allocations, 0, "seed {seed}");
        assert!(datagram.bytes().len() <= bytes.len(), "seed {seed}");
    }
    link.clock().advance(Duration::from_secs(1));
    server.step(&link);
    assert!(replies > 300 && server.ends[0].connection.is_open());
    assert_eq!(server.ends[0].reliable.len(), 38);
}
