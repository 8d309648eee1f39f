//! Samples of version 1 on the wire, a datagram in hexadecimal to a line.

use crate::network::{TICK, Tapped};
use mecs_net::__private::{Publisher, Replica, Subscription};
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig, PAYLOAD_BYTES_MAX, TicketKey};
use mecs_net::{Admission, Client, Join, Match, Server};
use mecs_network_tests::direct::MEMORY_BYTES_MAX;
use mecs_network_tests::first::{Health, Say, Schema, World};
use mecs_runtime::delta::{Follower, Leader, Reader, Viewer};
use std::sync::Arc;

const TICKET: &str = include_str!("../format-1/ticket.txt");
const SESSION: &str = include_str!("../format-1/session.hex");
const STATE: &str = include_str!("../format-1/state.hex");

/// Unless only pacing has changed, whatever changes these bytes needs a new protocol version.
#[test]
fn the_ticket_admits_a_client_with_the_same_datagrams() {
    let config = ListenerConfig::new(Admission::Tickets(TicketKey::from_bytes([3; 32])));
    let game = Match::new("canyon", World::new(1));
    let link = Arc::new(LocalLink::server(Clock::manual()));
    let (mut entropy, log) = (Entropy::insecure_from_seed(1), Arc::default());
    let mut server = Server::new(link.clone(), game, config, entropy.fork());
    let tapped = Tapped(link.client(Conditions::default()), Arc::clone(&log));
    let join = Join::<Schema>::default().ticket(TICKET.parse().unwrap());
    let join = join.entropy(entropy.fork());
    let mut client = Client::new(tapped, link.local_address(), join).unwrap();
    for _ in 0..12 {
        link.clock().advance(TICK);
        server.update().unwrap();
        client.update().unwrap();
        if client.is_ready() {
            client.send(Say::default()).unwrap();
        }
    }
    assert!(client.is_ready());
    assert_eq!(server.game().seats().next().unwrap().1, "guest");
    let session = log.lock().unwrap().clone();
    assert_eq!(session, SESSION);
}

#[test]
fn the_state_decodes_to_the_hash_that_its_server_had() {
    let mut seen = World::new(0);
    let mut replica = Replica::new(seen.info(), MEMORY_BYTES_MAX);
    for line in STATE.lines() {
        let payload = hex::decode(line).unwrap();
        assert!(
            replica
                .receive(&mut Follower::new(&mut seen), &payload)
                .unwrap()
        );
    }
    let check = replica.check_hash(Reader::new(&seen)).unwrap();
    assert!(check.matches());
    assert_eq!(check.tick.get(), 16);
    assert_eq!(seen.entity_count(), 10);
}

#[test]
fn the_format_is_pinned() {
    let mut world = World::new(0);
    let mut publisher = Publisher::new(world.info(), 0);
    let (mut subscription, unit) = (
        Subscription::new(&publisher, Viewer::of_everything()),
        world.spawn(()),
    );
    let mut wire = String::new();
    for (tag, health) in [(1, 100), (2, 97)] {
        world.insert(unit, Health::new(health, 100));
        world.tick();
        publisher.capture(&mut Leader::new(&mut world), subscription.covered(), |_| {});
        subscription.advance(&mut publisher, Reader::new(&world));
        let mut bytes = Vec::new();
        subscription.write(&mut publisher, &mut bytes, PAYLOAD_BYTES_MAX, tag);
        subscription.answer(tag, true);
        wire += &(hex::encode(bytes) + " ");
    }
    assert_eq!(
        wire,
        "0100000102f10c689032a027f2890c011191011d5a00000d467443f564af0e 0201000102d319503101000053d0bb0b9c4cc420 "
    );
}
