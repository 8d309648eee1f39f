//! The sending rate, and the figures that it rests on.

use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::Conditions;
use mecs_net::transport::*;

use super::pair::{Pair, ms, noise};

/// What a server that sends all it may achieves.
#[derive(Debug)]
struct Flow {
    sent_bytes_per_second: u64,
    delivered_bytes_per_second: u64,
    loss: f64,
    round_trip_max: Duration,
}

fn saturate(pair: &mut Pair, seconds: u64) -> Flow {
    pair.server().payloads_due = usize::MAX;
    let totals = |pair: &mut Pair| {
        (
            pair.server().connection.statistics().bytes_sent,
            pair.client.connection.statistics().bytes_received,
        )
    };
    let before = totals(pair);
    let mut round_trip_max = Duration::ZERO;
    for _ in 0..seconds * 60 {
        pair.step(Duration::from_secs(1) / 60);
        round_trip_max = round_trip_max.max(
            pair.server()
                .connection
                .statistics()
                .round_trip
                .unwrap_or_default(),
        );
    }
    let after = totals(pair);
    let (sent, delivered) = (after.0 - before.0, after.1 - before.1);
    Flow {
        sent_bytes_per_second: sent / seconds,
        delivered_bytes_per_second: delivered / seconds,
        loss: 1.0 - delivered as f64 / sent as f64,
        round_trip_max,
    }
}

fn with_budget(conditions: Conditions, bytes_per_second: u32) -> Pair {
    Pair::with(conditions, |config| {
        config.send_bytes_per_second_max = bytes_per_second
    })
}

#[test]
fn the_budget_is_filled_and_not_exceeded() {
    let flow = saturate(
        &mut with_budget(Conditions::default().latency(ms(30)), 20_000),
        20,
    );
    assert!(
        (19_500..20_600).contains(&flow.sent_bytes_per_second),
        "{flow:?}"
    );
}

#[test]
fn a_clear_path_reaches_the_default_budget_within_two_seconds() {
    let mut pair = Pair::new(Conditions::default().latency(ms(30)));
    saturate(&mut pair, 2);
    assert_eq!(
        pair.server().connection.statistics().send_bytes_per_second,
        4 << 20
    );
}

#[test]
fn random_loss_of_thirty_percent_leaves_most_of_the_budget() {
    for (seed, latency, burst) in [(1, 10, 1.0), (2, 75, 1.0), (3, 150, 1.0), (4, 75, 3.0)] {
        let conditions = Conditions::default()
            .loss(0.3)
            .burst_length(burst)
            .latency(ms(latency))
            .jitter(ms(30));
        let flow = saturate(&mut with_budget(conditions.seed(seed), 200_000), 30);
        assert!(
            flow.sent_bytes_per_second > if burst > 1.0 { 100_000 } else { 150_000 },
            "seed {seed}: {flow:?}"
        );
    }
}

#[test]
fn heavy_jitter_is_not_taken_for_congestion() {
    let conditions = Conditions::default()
        .latency(ms(10))
        .jitter(ms(150))
        .loss(0.05);
    let flow = saturate(&mut with_budget(conditions, 200_000), 30);
    assert!(flow.sent_bytes_per_second > 150_000, "{flow:?}");
}

#[test]
fn a_bottleneck_with_a_deep_queue_is_used_without_filling_it() {
    let mut pair = Pair::new(
        Conditions::default()
            .latency(ms(25))
            .bandwidth(100_000, ms(2000)),
    );
    saturate(&mut pair, 10);
    let flow = saturate(&mut pair, 20);
    assert!(
        flow.delivered_bytes_per_second > 80_000 && flow.round_trip_max < ms(400),
        "{flow:?}"
    );
}

#[test]
fn a_bottleneck_with_a_shallow_queue_is_not_overrun() {
    let mut pair = Pair::new(
        Conditions::default()
            .latency(ms(25))
            .bandwidth(100_000, ms(25)),
    );
    saturate(&mut pair, 10);
    let flow = saturate(&mut pair, 20);
    assert!(
        flow.delivered_bytes_per_second > 75_000 && flow.loss < 0.2,
        "{flow:?}"
    );
}

#[test]
fn a_bottleneck_is_found_under_random_loss() {
    let mut pair = Pair::new(
        Conditions::default()
            .latency(ms(25))
            .loss(0.3)
            .bandwidth(100_000, ms(300)),
    );
    saturate(&mut pair, 10);
    let flow = saturate(&mut pair, 20);
    assert!(
        (70_000..120_000).contains(&flow.sent_bytes_per_second),
        "{flow:?}"
    );
}

#[test]
fn the_rate_falls_in_an_outage_and_recovers() {
    let mut pair = with_budget(Conditions::default().latency(ms(25)), 300_000);
    saturate(&mut pair, 2);
    pair.client_link
        .set_conditions(Conditions::default().loss(1.0));
    saturate(&mut pair, 6);
    assert!(pair.server().connection.statistics().send_bytes_per_second < 100_000);
    pair.client_link
        .set_conditions(Conditions::default().latency(ms(25)));
    saturate(&mut pair, 7);
    assert!(saturate(&mut pair, 1).delivered_bytes_per_second > 280_000);
}

#[test]
fn a_longer_route_is_not_taken_for_congestion_for_long() {
    let mut pair = with_budget(Conditions::default().latency(ms(10)), 200_000);
    saturate(&mut pair, 2);
    pair.client_link
        .set_conditions(Conditions::default().latency(ms(120)));
    saturate(&mut pair, 10);
    assert!(saturate(&mut pair, 2).delivered_bytes_per_second > 190_000);
}

#[test]
fn payloads_and_both_kinds_of_message_share_a_tight_budget() {
    let mut pair = with_budget(Conditions::default(), 60_000);
    pair.server().payloads_due = usize::MAX;
    let message = noise(&mut Rng::with_seed(1), PAYLOAD_BYTES_MAX);
    for _ in 0..400 {
        pair.server().connection.send_reliable(&message).unwrap();
        pair.server().connection.send_unreliable(&message).unwrap();
        pair.step(ms(10));
    }
    let shares = [
        pair.client.kept.len(),
        2 * pair.client.reliable.len(),
        2 * pair.client.unreliable.len(),
    ];
    assert!(
        shares.iter().all(|share| (90..115).contains(share)),
        "{shares:?}"
    );
}

#[test]
fn a_client_paces_itself_under_the_servers_limit() {
    let mut pair = Pair::with(Conditions::default(), |config| {
        config.receive_bytes_per_second_max = 40_000
    });
    pair.client.payloads_due = usize::MAX;
    pair.run(Duration::from_secs(10));
    let statistics = pair.server().connection.statistics();
    assert!(
        statistics.bytes_received > 280_000 && statistics.datagrams_dropped == 0,
        "{statistics:?}"
    );
}

#[test]
fn statistics_match_the_path() {
    let mut pair = Pair::new(
        Conditions::default()
            .latency(ms(40))
            .jitter(ms(20))
            .loss(0.2),
    );
    pair.server().payload_bytes = 8;
    for _ in 0..3000 {
        pair.server().payloads_due = 1;
        pair.step(ms(2));
    }
    let (server, client) = (
        pair.server().connection.statistics(),
        pair.client.connection.statistics(),
    );
    assert!(
        (ms(85)..ms(110)).contains(&server.round_trip.unwrap()),
        "{server:?}"
    );
    assert!((ms(2)..ms(15)).contains(&server.jitter), "{server:?}");
    assert!((0.13..0.27).contains(&server.send_loss), "{server:?}");
    assert!((0.13..0.27).contains(&client.receive_loss), "{client:?}");
    assert!((530..670).contains(&server.datagrams_lost), "{server:?}");
}
