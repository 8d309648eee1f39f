//! The crowd in MECS.

use std::collections::VecDeque;
use std::time::Duration;

use bench_workloads::crowd::{ACK_DELAY_TICKS, Crowd, milliseconds_of};
use mecs_net::__private::{Publisher, Replica, Subscription};
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig, PAYLOAD_BYTES_MAX};
use mecs_net::{Admission, Client, Join, Match, Server};
use mecs_runtime::delta::{Follower, Leader, Reader, Viewer};

use mecs_runtime::World;
use mecs_runtime::primitives::{Entity, PlayerId};

use crate::allocator::retained_bytes;
use crate::schemas::Walkers;

pub const TICK: Duration = Duration::from_nanos(1_000_000_000_u64.div_ceil(60));

/// Enough for every client to connect and get its first state.
const SETTLING_TICKS: usize = 120;

fn populate<S: Walkers>(crowd: &Crowd) -> (World<S>, Vec<Entity>) {
    let mut world = World::new(0);
    let walkers = Vec::from_iter(crowd.positions.iter().map(|&at| S::spawn(&mut world, at)));
    S::hide(&mut world, crowd, &walkers);
    (world, walkers)
}

fn walk<S: Walkers>(crowd: &mut Crowd, world: &mut World<S>, walkers: &[Entity]) {
    crowd.step(|index, position| S::place(world, walkers[index], position));
}

/// The bytes of each tick's payloads, with no transport around them.
pub fn payloads<S: Walkers>(mut crowd: Crowd, ticks: usize) -> Vec<f64> {
    let ((mut world, walkers), mut seen) = (populate::<S>(&crowd), World::<S>::new(0));
    let mut publisher = Publisher::new(world.info(), 0);
    let mut subscription = Subscription::new(&publisher, Viewer::of(PlayerId::new(1)));
    let mut replica = Replica::new(world.info(), usize::MAX);
    let mut unanswered = VecDeque::from(vec![0..0; ACK_DELAY_TICKS]);
    let (mut payload, mut tag) = (Vec::new(), 0);
    let samples = (0..ticks).map(|_| {
        let answered = unanswered.pop_front().into_iter().flatten();
        answered.for_each(|tag| subscription.answer(tag, true));
        walk(&mut crowd, &mut world, &walkers);
        world.tick();
        publisher.capture(&mut Leader::new(&mut world), subscription.covered(), |_| {});
        subscription.advance(&mut publisher, Reader::new(&world));
        let (first, mut bytes) = (tag, 0);
        while subscription.write(&mut publisher, &mut payload, PAYLOAD_BYTES_MAX, tag) {
            assert_eq!(
                replica.receive(&mut Follower::new(&mut seen), &payload),
                Ok(true)
            );
            (tag, bytes) = (tag + 1, bytes + payload.len());
        }
        unanswered.push_back(first..tag);
        crowd.assert_arrived(0, S::positions(&seen));
        bytes as f64
    });
    samples.collect()
}

/// Milliseconds for each update of a whole server: acknowledgements, tick, sight, encoding and
/// encryption. Then the kibibytes that the server frees for each client that leaves.
pub fn serve<S: Walkers>(mut crowd: Crowd) -> (Vec<f64>, f64) {
    let ((world, walkers), count) = (populate::<S>(&crowd), crowd.client_count());
    let clock = Clock::manual();
    let link = LocalLink::server(clock.clone());
    // Three ticks there and three back, as each end looks at its link.
    let conditions = Conditions::default().latency(Duration::from_millis(40));
    let connect = |_| {
        Client::new(
            link.client(conditions.clone()),
            link.local_address(),
            Join::default(),
        )
    };
    let mut clients: Vec<Client<S>> = (0..count).map(connect).map(Result::unwrap).collect();
    let mut config = ListenerConfig::new(Admission::Open);
    config.connection.send_bytes_per_second_max = 16 << 20;
    config.connection.send_bytes_per_second_min = 16 << 20;
    let mut server = Server::new(
        link,
        Match::from(world).players_max(count),
        config,
        Entropy::default(),
    );
    let mut step = |crowd: Option<&mut Crowd>| {
        if let Some(crowd) = crowd {
            walk(crowd, server.game_mut().world_mut(), &walkers);
        }
        let time = milliseconds_of(|| _ = server.update().unwrap());
        for part in [TICK / 2, TICK - TICK / 2] {
            clients
                .iter_mut()
                .for_each(|client| client.update().unwrap());
            clock.advance(part);
        }
        time
    };
    (0..SETTLING_TICKS).for_each(|_| _ = step(None));
    let samples: Vec<_> = (0..60).map(|_| step(Some(&mut crowd))).collect();
    // Had any client fallen behind, the last tick's state would not be in by now.
    (0..3).for_each(|_| _ = step(None));
    for client in &clients {
        let index = client.player().unwrap().get() as usize - 1;
        crowd.assert_arrived(index, S::positions(client.world()));
    }
    drop(clients);
    let ((), kept) = retained_bytes(|| {
        while server.game().seats().count() > 0 {
            clock.advance(TICK);
            server.update().unwrap();
        }
    });
    (samples[24..].to_vec(), -kept / 1024.0 / count as f64)
}
