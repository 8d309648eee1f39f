//! The in-process link and the conditioner.

use std::time::Duration;

use mecs_net::link::{Clock, Conditioned, Conditions, Link, LocalLink};
use mecs_net::transport::Datagram;

use super::pair::{drain, ms};

const COUNT: u16 = 4000;

/// Each arrival's index and delay, when one datagram of 100 bytes leaves every millisecond.
type Arrivals = Vec<(u16, u64)>;

fn stream(clock: &Clock, from: &dyn Link, to: &dyn Link) -> Arrivals {
    let mut arrivals = Vec::new();
    for step in 0..COUNT + 200 {
        if step < COUNT {
            from.send(&Datagram::new(to.local_address(), &step.to_le_bytes().repeat(50)).unwrap())
                .unwrap();
        }
        assert!(drain(from).is_empty());
        for datagram in drain(to) {
            assert_eq!(datagram.peer, from.local_address());
            let index = u16::from_le_bytes([datagram.bytes()[0], datagram.bytes()[1]]);
            arrivals.push((index, u64::from(step - index)));
        }
        clock.advance(ms(1));
    }
    arrivals
}

/// Both directions, of a link's own conditions and of the wrapper's.
fn every_path(conditions: Conditions) -> Vec<Arrivals> {
    let clock = Clock::manual();
    let server = LocalLink::server(clock.clone());
    let own = server.client(conditions.clone());
    let wrapped = Conditioned::new(server.client(Conditions::default()), conditions);
    let clients: [&dyn Link; 2] = [&own, &wrapped];
    clients
        .iter()
        .flat_map(|&client| {
            [
                stream(&clock, client, &server),
                stream(&clock, &server, client),
            ]
        })
        .collect()
}

#[test]
fn latency_alone_keeps_every_datagram_in_order() {
    for arrivals in every_path(Conditions::default().latency(ms(30))) {
        assert_eq!(
            arrivals,
            Vec::from_iter((0..COUNT).map(|index| (index, 30)))
        );
    }
}

#[test]
fn jitter_spans_its_range() {
    for arrivals in every_path(Conditions::default().latency(ms(10)).jitter(ms(20))) {
        let delays = || arrivals.iter().map(|&(_, delay)| delay);
        assert_eq!((delays().min(), delays().max()), (Some(11), Some(30)));
    }
}

#[test]
fn bursts_group_losses_without_changing_their_share() {
    for (burst_length, runs) in [(1.0, 560..720), (5.0, 125..195)] {
        for arrivals in every_path(Conditions::default().loss(0.2).burst_length(burst_length)) {
            let gaps = arrivals
                .windows(2)
                .filter(|pair| pair[1].0 > pair[0].0 + 1)
                .count();
            assert!(
                (3000..3400).contains(&arrivals.len()) && runs.contains(&gaps),
                "{} {gaps}",
                arrivals.len()
            );
        }
    }
}

#[test]
fn duplication_and_reordering_affect_their_shares() {
    for arrivals in every_path(
        Conditions::default()
            .duplication(0.25)
            .reordering(0.1, ms(50)),
    ) {
        let held = arrivals.iter().filter(|&&(_, delay)| delay == 50).count();
        assert!((4880..5120).contains(&arrivals.len()) && (420..580).contains(&held));
    }
}

#[test]
fn a_bottleneck_queues_and_then_drops() {
    for arrivals in every_path(Conditions::default().bandwidth(25_000, ms(100))) {
        assert!((1000..1030).contains(&arrivals.len()), "{}", arrivals.len());
        assert_eq!(arrivals.iter().map(|&(_, delay)| delay).max(), Some(104));
    }
}

#[test]
fn the_seed_decides_the_fates() {
    let run = |seed| every_path(Conditions::default().loss(0.5).seed(seed));
    let first = run(1);
    assert!(first == run(1) && first != run(2) && first[0] != first[1]);
}

#[test]
fn virtual_time_never_waits() {
    let server = LocalLink::server(Clock::manual());
    let wrapped = Conditioned::new(server.client(Conditions::default()), Conditions::default());
    assert!(
        !server
            .receive(&mut Datagram::default(), Duration::MAX)
            .unwrap()
    );
    assert!(
        !wrapped
            .receive(&mut Datagram::default(), Duration::MAX)
            .unwrap()
    );
}

#[test]
fn in_real_time_a_waiting_thread_wakes_for_a_delayed_datagram() {
    let server = LocalLink::server(Clock::real());
    let client = server.client(Conditions::default().latency(ms(1)));
    let patience = Duration::from_secs(30);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut datagram = Datagram::default();
            assert!(server.receive(&mut datagram, patience).unwrap());
            server.send(&datagram).unwrap();
        });
        let mut datagram = Datagram::new(server.local_address(), b"echo").unwrap();
        client.send(&datagram).unwrap();
        assert!(client.receive(&mut datagram, patience).unwrap());
        assert_eq!(datagram.bytes(), b"echo");
    });
}
