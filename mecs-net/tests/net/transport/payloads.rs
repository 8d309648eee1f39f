//! Payloads, and what their sender learns of them.

use std::collections::BTreeSet;
use std::time::Duration;

use mecs_net::link::{Conditions, Link};
use mecs_net::transport::*;

use super::allocations::count_allocations;
use super::pair::{Pair, drain, ms};

/// Has the server send payloads, and takes them off the wire.
fn intercept(pair: &mut Pair, count: usize) -> Vec<Datagram> {
    pair.run(ms(20));
    pair.server().payloads_due = count;
    pair.host.ends[0].flush(&pair.server_link);
    drain(&pair.client_link)
}

#[test]
fn numbers_cross_their_wrap_in_order() {
    let mut pair = Pair::new(Conditions::default());
    pair.server().payloads_due = 100;
    pair.run_until(|pair| pair.server().acknowledged.len() == 100);
    let offered = pair.server().offered.clone();
    assert!(offered[0].get() < 1 << 32 && offered[99].get() > 1 << 32);
    assert_eq!(pair.client.kept, offered);
    assert_eq!(pair.server().acknowledged, offered);
    assert_eq!(pair.server().lost, []);
}

#[test]
fn the_last_payload_before_an_idle_spell_is_reported_lost() {
    let mut pair = Pair::new(Conditions::default());
    intercept(&mut pair, 1);
    let took = pair.run_until(|pair| !pair.server().lost.is_empty());
    assert!(took < ms(100), "{took:?}");
    pair.run(Duration::from_secs(2));
    let server = pair.server();
    assert_eq!(
        (&server.lost, server.acknowledged.len()),
        (&server.offered, 0)
    );
}

#[test]
fn a_late_ack_is_still_reported() {
    let mut pair = Pair::new(Conditions::default());
    let held = intercept(&mut pair, 1);
    pair.server().payloads_due = 200;
    pair.run(Duration::from_secs(3));
    let late = pair.server().offered[0];
    assert_eq!(pair.server().lost, [late]);
    assert_eq!(pair.server().connection.statistics().datagrams_lost, 1);
    pair.client.handle(pair.clock.now(), &held[0]);
    pair.run(ms(30));
    assert_eq!(pair.server().acknowledged.last(), Some(&late));
    assert_eq!(pair.server().connection.statistics().datagrams_lost, 0);
}

#[test]
fn reordered_and_repeated_acks_report_each_payload_once() {
    let mut pair = Pair::new(Conditions::default());
    let mut acks = Vec::new();
    for datagram in intercept(&mut pair, 4).iter().rev() {
        pair.client.handle(pair.clock.now(), datagram);
        pair.clock.advance(ms(4));
        pair.client.flush(&pair.client_link);
        acks.extend(drain(&pair.server_link));
    }
    assert_eq!(acks.len(), 4);
    for index in [3, 1, 3, 0, 2, 1] {
        pair.host.handle(&pair.server_link, acks[index].clone());
    }
    pair.run(Duration::from_secs(1));
    let server = pair.server();
    assert_eq!(
        (&server.acknowledged, server.lost.len()),
        (&server.offered, 0)
    );
}

#[test]
fn a_declined_payload_is_never_acknowledged_and_holds_up_nothing_else() {
    let mut pair = Pair::new(Conditions::default());
    pair.client.keeps = |_| false;
    pair.server().payload_bytes = 100;
    let rate = pair.server().connection.statistics().send_bytes_per_second;
    for index in 0..100 {
        pair.server().payloads_due = 1;
        pair.server().connection.send_reliable(&[index]).unwrap();
        pair.step(ms(10));
    }
    pair.run(ms(20));
    assert_eq!(pair.client.reliable.len(), 100);
    let server = pair.server();
    assert_eq!(
        (&server.lost, server.acknowledged.len()),
        (&server.offered, 0)
    );
    let statistics = server.connection.statistics();
    assert_eq!(
        (statistics.datagrams_lost, statistics.send_bytes_per_second),
        (0, rate)
    );
}

#[test]
fn a_payload_after_seventy_thousand_idle_ticks_is_acknowledged() {
    let mut pair = Pair::new(Conditions::default());
    for _ in 0..70_000 {
        pair.step(Duration::from_secs(1) / 60);
    }
    pair.server().payloads_due = 1;
    pair.run(ms(30));
    assert_eq!(
        (pair.client.kept.len(), pair.server().acknowledged.len()),
        (1, 1)
    );
}

#[test]
fn payloads_go_on_when_more_are_in_flight_than_the_window_holds() {
    let mut pair = Pair::new(Conditions::default().latency(ms(300)));
    (pair.server().payloads_due, pair.server().payload_bytes) = (10_000, 8);
    pair.run_until(|pair| pair.client.kept.len() == 10_000);
    pair.run(Duration::from_secs(3));
    let server = pair.server();
    let reported = BTreeSet::from_iter(server.acknowledged.iter().chain(&server.lost));
    assert_eq!(reported.len(), 10_000);
}

#[test]
fn a_steady_stream_allocates_nothing_at_either_end() {
    let mut pair = Pair::new(Conditions::default().loss(0.1).latency(ms(20)));
    let mut datagram = Datagram::default();
    let mut acknowledged = 0;
    let mut tick = || {
        let now = pair.clock.now();
        let server = &mut pair.host.ends[0].connection;
        while pair
            .server_link
            .receive(&mut datagram, Duration::ZERO)
            .unwrap()
        {
            assert!(matches!(
                pair.host.listener.handle_datagram(now, &mut datagram),
                Arrival::Routed(_)
            ));
            server.handle_datagram(now, &datagram, |_, _| true);
        }
        while let Some(event) = server.poll_event() {
            acknowledged += usize::from(matches!(event, Event::Acknowledged(_)));
        }
        let mut due = 0..10;
        server.flush(now, &pair.server_link, |_, _| due.next().map_or(0, |_| 20));
        pair.client
            .connection
            .receive_from(&pair.client_link, |_, _| true)
            .unwrap();
        pair.client
            .connection
            .flush(now, &pair.client_link, |_, _| 0);
        pair.clock.advance(ms(16));
    };
    (0..500).for_each(|_| tick());
    assert_eq!(count_allocations(|| (0..200).for_each(|_| tick())), 0);
    assert!(acknowledged > 6000);
}
