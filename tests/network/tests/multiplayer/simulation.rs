//! A server and eight clients that come and go, on bad networks, while the world churns.

use crate::network::{Network, Viewer, any_send_rate, bad_path, milliseconds};
use crate::seeds::for_seeds;
use fastrand::Rng;
use mecs_net::link::Conditions;
use mecs_net::{Join, Match};
use mecs_network_tests::field::{self, PlayerId, Tick, World};
use mecs_network_tests::viewer::{Say, Steer};
use mecs_network_tests::{churn, state};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const CLIENTS: usize = 8;
const BUSY_TICKS: u32 = 240;

#[test]
fn every_replica_ends_equal_and_every_reliable_message_arrives_once_in_order() {
    for_seeds(200, |seed| Simulation::new(seed).play());
}

/// A reliable message that the server sent: its recipient, speaker, number and tick.
type Record = (Option<PlayerId>, PlayerId, u32, Tick);

struct Simulation {
    network: Network,
    random: Rng,
    sent: Arc<Mutex<Vec<Record>>>,
    /// By guest, like the network's list.
    visits: Vec<Visit>,
    next_number: u32,
}

#[derive(Default)]
struct Visit {
    /// The server's tick when the client was first seen to be admitted.
    admitted_at: Option<Tick>,
    /// The number of each reliable input, and the tick that it was promised.
    inputs: BTreeMap<u32, Tick>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let (mut world, mut random) = (World::new(seed), Rng::with_seed(seed));
        (0..60).for_each(|_| churn::edit(&mut world, &mut random));
        let sent = Arc::new(Mutex::new(Vec::new()));
        let log = sent.clone();
        let game = Match::from(world)
            .send_rate(any_send_rate(seed))
            .after_tick(move |game| {
                let said = game.world().sent::<field::Said>().with_recipients();
                let said = said.map(|(to, said)| (to, said.speaker, said.number, said.tick));
                log.lock().unwrap().extend(said);
            });
        Self {
            network: Network::new(game),
            random,
            sent,
            visits: Vec::new(),
            next_number: 0,
        }
    }

    fn play(mut self) {
        for _ in 0..BUSY_TICKS {
            self.come_and_go();
            for _ in 0..self.random.u8(..4) {
                churn::edit(self.network.world(), &mut self.random);
            }
            self.act();
            let time = milliseconds(self.random.u64(8..26));
            self.network.step(time);
        }
        while self.visits.len() < CLIENTS {
            self.add(Join::default());
        }
        for (_, velocity) in self.network.world().select_mut::<&mut field::Velocity>() {
            *velocity = field::Velocity::default();
        }
        // Churn may have left nothing to compare.
        churn::spawn_mover(self.network.world(), &mut self.random, 0.0);
        self.settle();
    }

    fn add(&mut self, join: Join<Viewer>) {
        let (conditions, config) = bad_path(&mut self.random);
        self.network.add(conditions, join.connection(config));
        self.visits.push(Visit::default());
    }

    fn come_and_go(&mut self) {
        if self.visits.len() < CLIENTS && self.random.u8(..4) == 0 {
            let join = match self.random.u8(..6) {
                0 => Join::default().spectator(),
                _ => Join::default(),
            };
            self.add(join);
        } else if !self.visits.is_empty() && self.random.u8(..60) == 0 {
            let index = self.random.usize(..self.visits.len());
            self.check_messages(index, false);
            let guest = self.network.guests.remove(index);
            self.visits.remove(index);
            if let Some(token) = guest.client.seat_token().filter(|_| self.random.bool()) {
                guest.link.set_conditions(Conditions::default().loss(1.0));
                self.add(Join::default().resume(token));
            }
        }
    }

    fn act(&mut self) {
        let now = self.network.world().now();
        for (guest, visit) in self.network.guests.iter_mut().zip(&mut self.visits) {
            assert_eq!(guest.error, None);
            if guest.client.is_ready() {
                visit.admitted_at.get_or_insert(now);
            }
            let number = self.next_number;
            self.next_number += 1;
            match self.random.u8(..40) {
                0..=1 => {
                    let (is_private, text) =
                        (self.random.bool(), "x".repeat(self.random.usize(..40)));
                    let say = Say::new(number, is_private, field::Str::new(&text).unwrap());
                    if let Ok(tick) = guest.client.send(say) {
                        visit.inputs.insert(number, tick);
                    }
                }
                2 => {
                    _ = guest
                        .client
                        .send(Steer::new(number, 1.0, Default::default()))
                }
                3 => assert!(
                    guest
                        .client
                        .check_hash()
                        .is_none_or(|check| check.matches())
                ),
                _ => {}
            }
        }
    }

    fn settle(&mut self) {
        let (visits, sent) = (&self.visits, &self.sent);
        self.network.run_until(|network| {
            let sent = sent.lock().unwrap();
            network.guests.iter().zip(visits).all(|(guest, visit)| {
                let own = guest
                    .said
                    .iter()
                    .filter(|said| visit.inputs.contains_key(&said.number));
                let last = visit.owed(&sent, guest.client.player()).last();
                own.count() >= visit.inputs.len()
                    && last.is_none_or(|last| {
                        guest.said.last().is_some_and(|said| said.number == last.2)
                    })
            })
        });
        (0..CLIENTS).for_each(|index| self.check_messages(index, true));
        self.network.assert_converges();
        assert!(
            self.network
                .guests
                .iter()
                .all(|guest| guest.error.is_none())
        );
        assert!(state::of_server(self.network.world()).len() > 1);
    }

    /// A guest has an unbroken stretch of what the server sent it: in the end, all since it came.
    fn check_messages(&self, index: usize, is_the_end: bool) {
        let (guest, visit) = (&self.network.guests[index], &self.visits[index]);
        let (sent, player) = (self.sent.lock().unwrap(), guest.client.player());
        let received: Vec<_> = guest
            .said
            .iter()
            .map(|s| (s.speaker, s.number, s.tick))
            .collect();
        let addressed = sent
            .iter()
            .filter(|record| record.0.is_none() || record.0 == player);
        let expected = addressed.map(|&(_, speaker, number, tick)| (speaker, number, tick));
        let expected = expected.skip_while(|record| Some(record) != received.first());
        assert_eq!(received, expected.take(received.len()).collect::<Vec<_>>());
        let applied: Vec<_> = sent
            .iter()
            .filter(|r| visit.inputs.contains_key(&r.2))
            .collect();
        for (record, (&number, &promised)) in applied.iter().zip(&visit.inputs) {
            assert_eq!((Some(record.1), record.2), (player, number));
            assert!(record.3 >= promised);
        }
        if is_the_end {
            assert_eq!(applied.len(), visit.inputs.len());
            assert!(received.len() >= visit.owed(&sent, player).count());
        }
        let mut steers: Vec<_> = guest.steered.iter().map(|steered| steered.number).collect();
        steers.sort_unstable();
        assert!(
            steers.is_sorted_by(|a, b| a < b),
            "an unreliable input or message came twice"
        );
    }
}

impl Visit {
    fn owed<'a>(
        &self,
        sent: &'a [Record],
        player: Option<PlayerId>,
    ) -> impl Iterator<Item = &'a Record> {
        let since = self.admitted_at.unwrap_or(Tick::MAX);
        sent.iter()
            .filter(move |r| r.3 >= since && (r.0.is_none() || r.0 == player))
    }
}
