//! Inputs, messages, views and time.

use crate::network::{Network, TICK, milliseconds};
use fastrand::Rng;
use mecs_net::link::{Conditions, Link, LocalLink};
use mecs_net::transport::{Datagram, Time};
use mecs_net::{InputError, Join, Match};
use mecs_network_tests::churn;
use mecs_network_tests::field::{self, Entity, Str, Vec3, World};
use mecs_network_tests::viewer::{ByHealth, Health, Placed, Position, Say, Steer, Team};
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

pub fn distant() -> Conditions {
    Conditions::default()
        .latency(milliseconds(50))
        .jitter(milliseconds(10))
}

pub fn say(number: u32) -> Say {
    Say::new(number, false, Str::default())
}

/// A world with one entity, whose `x` grows by 1 a tick.
pub fn with_runner() -> (World, Entity) {
    let mut world = World::new(0);
    let runner = world.spawn(field::Mover {
        velocity: field::Velocity::new(Vec3::X * 60.0),
        ..Default::default()
    });
    (world, runner)
}

pub fn drawn_x(network: &Network, runner: Entity) -> f32 {
    let client = &network.guests[0].client;
    client
        .interpolate(runner, |position: &Position| position.value.x)
        .unwrap()
}

#[test]
fn inputs_are_applied_in_the_tick_that_was_promised() {
    let mut network = Network::new(World::new(0));
    network.join(distant(), Join::default());
    network.run(60);
    let promised: Vec<_> = (0..200)
        .map(|number| {
            network.step(milliseconds(7));
            network.guests[0].client.send(say(number)).unwrap()
        })
        .collect();
    assert!(promised[199].since(network.world().now()) <= 8);
    network.run(30);
    let applied: Vec<_> = network.guests[0]
        .said
        .iter()
        .map(|said| said.tick)
        .collect();
    assert_eq!(applied, promised);
    assert_eq!(
        network.server.game().clients().next().unwrap().inputs_late,
        0
    );
}

#[test]
fn unreliable_inputs_survive_heavy_loss_once_each_and_in_order() {
    let mut network = Network::new(World::new(0));
    let witness = network.join_default();
    let driver = network.join(distant().loss(0.3).duplication(0.2), Join::default());
    for number in 0..500 {
        network.guests[driver]
            .client
            .send(Steer::new(number, 1.0, Team::Red))
            .unwrap();
        network.run(1);
    }
    network.run(30);
    let steered = &network.guests[witness].steered;
    assert!(steered.is_sorted_by(|a, b| a.number < b.number));
    assert!(steered.len() >= 495, "{}", steered.len());
}

#[test]
fn a_burst_of_inputs_is_spread_over_ticks_up_to_a_second() {
    let mut network = Network::new(Match::from(World::new(0)).inputs_per_tick_max(2));
    network.join_default();
    let client = &mut network.guests[0].client;
    let promised: Vec<_> = (0..)
        .map_while(|number| client.send(say(number)).ok())
        .collect();
    assert_eq!(
        (promised.len(), client.send(say(0))),
        (122, Err(InputError::TooMany))
    );
    network.run(70);
    let applied: Vec<_> = network.guests[0]
        .said
        .iter()
        .map(|said| said.tick)
        .collect();
    assert_eq!(applied[4..], promised[4..]);
}

#[test]
fn the_client_refuses_inputs_before_it_is_connected_and_floats_that_are_not_finite() {
    let mut network = Network::new(World::new(0));
    network.add(Conditions::default(), Join::default());
    assert_eq!(
        network.guests[0].client.send(say(0)),
        Err(InputError::NotConnected)
    );
    network.run_until(|network| network.guests[0].client.is_ready());
    let error = network.guests[0]
        .client
        .send(Steer::new(0, f32::INFINITY, Team::Red));
    assert_eq!(
        error.unwrap_err().to_string(),
        "invalid `Steer` at `amount`: a number is not finite"
    );
}

#[test]
fn inputs_sent_just_before_leaving_are_applied_before_the_player_leaves() {
    let mut network = Network::new(World::new(0));
    let witness = network.join_default();
    let leaver = network.join(distant().loss(0.3), Join::default());
    (0..40).for_each(|number| _ = network.guests[leaver].client.send(say(number)).unwrap());
    network.guests[leaver].client.leave();
    let ticks = network.run_until(|network| network.world().players().len() == 1);
    assert!(ticks < 180, "{ticks}");
    assert_eq!(network.guests[witness].said.len(), 40);
}

#[test]
fn messages_of_every_size_around_a_datagram_arrive_and_private_ones_only_at_their_player() {
    let (mut network, mut random) = (Network::new(World::new(0)), Rng::with_seed(1));
    let [speaker, other] = [(); 2].map(|()| network.join(distant().loss(0.1), Join::default()));
    let mut texts = Vec::new();
    // Two at a time make batches of every length from 1,050 to 1,250 bytes.
    for length in (50..250).flat_map(|length| [1000, length]) {
        let text: String = (0..length).map(|_| random.alphanumeric()).collect();
        let say = Say::new(0, length != 1000, Str::new(&text).unwrap());
        network.guests[speaker].client.send(say).unwrap();
        network.run(u32::from(length != 1000));
        texts.push(text);
    }
    network.run_until(|n| n.guests[speaker].said.len() == 400 && n.guests[other].said.len() == 200);
    let heard = |guest: usize| {
        network.guests[guest]
            .said
            .iter()
            .map(|said| said.text.as_str())
    };
    assert!(heard(speaker).eq(&texts));
    assert!(heard(other).eq(texts.iter().step_by(2)));
}

#[test]
fn the_size_of_a_private_message_does_not_show_whether_another_player_guessed_it() {
    let bytes_when = |guess_seed| {
        let text = |seed| {
            let mut random = Rng::with_seed(seed);
            Str::new(&String::from_iter((0..400).map(|_| random.alphanumeric()))).unwrap()
        };
        let mut network = Network::new(World::new(0));
        network.join_default();
        let (victim, guesser) = (network.guests[0].client.player(), network.world().join());
        (network.world()).input(victim.unwrap(), field::Say::new(0, true, text(1)));
        (network.world()).input(guesser, field::Say::new(0, false, text(guess_seed)));
        network.run(3);
        let guest = &network.guests[0];
        assert_eq!(guest.said.len(), 2);
        guest.client.statistics().connection.bytes_received
    };
    assert_eq!(bytes_when(1), bytes_when(2));
}

#[test]
fn the_view_queries_and_indexes_follow_the_server_however_many_ticks_a_frame_has() {
    let mut network = Network::new(World::new(0));
    network.join_default();
    let unit = churn::spawn_mover(network.world(), &mut Rng::with_seed(1), 0.0);
    network.step(5 * TICK);
    let client = &network.guests[0].client;
    assert_eq!(client.view().added::<Health>(), [unit]);
    assert_eq!(client.world().query::<Placed>().count(), 1);
    assert_eq!(
        client
            .world()
            .index::<ByHealth>()
            .get(100)
            .collect::<Vec<_>>(),
        [unit]
    );
    assert!(
        client
            .world()
            .inspect(unit)
            .unwrap()
            .to_string()
            .contains("current: 100")
    );
    network.step(Duration::ZERO);
    assert_eq!(network.guests[0].client.view().added::<Health>(), []);

    network.world().insert(unit, field::Health::new(9, 100));
    network.run(1);
    let client = &network.guests[0].client;
    assert_eq!(client.view().changed::<Health>(), [unit]);
    assert_eq!(client.view().changed::<Position>(), []);
    assert_eq!(client.world().index::<ByHealth>().get(9).count(), 1);

    network.world().despawn(unit);
    network.run(1);
    let client = &network.guests[0].client;
    assert_eq!(
        (client.view().despawned(), client.view().removed::<Health>()),
        (&[unit][..], &[unit][..])
    );
    assert_eq!(
        client.interpolate(unit, |position: &Position| position.value),
        None
    );
}

#[test]
fn interpolation_is_smooth_at_any_frame_rate_with_jitter_and_loss() {
    for frame_rate in [24, 60, 144, 500] {
        let (world, runner) = with_runner();
        let mut network = Network::new(world);
        network.join(distant().loss(0.02), Join::default());
        let frame = Duration::from_secs(1) / frame_rate;
        (0..2 * frame_rate).for_each(|_| network.step(frame));
        let mut rough_count = 0;
        for _ in 0..5 * frame_rate {
            let before = drawn_x(&network, runner);
            network.step(frame);
            let speed = (drawn_x(&network, runner) - before) / frame.as_secs_f32();
            assert!(speed >= 0.0);
            rough_count += u32::from((speed - 60.0).abs() > 3.0);
        }
        assert!(
            rough_count <= frame_rate / 10,
            "{rough_count} at {frame_rate} a second"
        );
        let lag = network.world().now().get() as f32 - drawn_x(&network, runner);
        assert!((4.0..12.0).contains(&lag), "{lag} at {frame_rate} a second");
    }
}

#[test]
fn an_entity_that_starts_after_a_long_rest_does_not_jump() {
    let (mut world, runner) = with_runner();
    let velocity = world.remove::<field::Velocity>(runner).unwrap();
    let mut network = Network::new(world);
    network.join(distant(), Join::default());
    network.run(200);
    network.world().insert(runner, velocity);
    for _ in 0..200 {
        let before = drawn_x(&network, runner);
        network.step(TICK / 8);
        assert!((0.0..0.15).contains(&(drawn_x(&network, runner) - before)));
    }
    assert!(drawn_x(&network, runner) > 10.0);
}

#[test]
fn a_five_second_stall_is_made_up_for_only_in_part_and_the_client_recovers() {
    let (world, runner) = with_runner();
    let mut network = Network::new(world);
    network.join(distant(), Join::default());
    network.run(60);
    let before = network.world().now();
    (0..300).for_each(|_| network.step_guests(TICK));
    assert!(network.guests[0].client.send(say(0)).unwrap().since(before) < 30);
    network.run(1);
    assert_eq!(network.world().now().since(before), 8);
    assert_eq!(network.server.game().statistics().ticks_skipped, 293);
    network.run(120);
    let promised = network.guests[0].client.send(say(1)).unwrap();
    assert!(promised.since(network.world().now()) <= 10);
    let lag = network.world().now().get() as f32 - drawn_x(&network, runner);
    assert!((4.0..10.0).contains(&lag), "{lag}");
    network.run(30);
    assert_eq!(network.guests[0].said[1].tick, promised);
}

/// A link whose clock runs at another speed than the network's.
struct Skewed(LocalLink, f64);

impl Link for Skewed {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        self.0.send(datagram)
    }

    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
        self.0.receive(datagram, timeout)
    }

    fn now(&self) -> Time {
        Time::from_unix(self.0.now().unix().mul_f64(self.1))
    }

    fn local_address(&self) -> SocketAddr {
        self.0.local_address()
    }
}

#[test]
fn a_skewed_clock_or_a_slow_server_keeps_the_lead_bounded() {
    // To a client, a server at half speed is a clock of its own at double speed.
    for (speed, lead_max) in [(0.95, 10), (1.05, 12), (2.0, 14)] {
        let mut network = Network::new(with_runner().0);
        let link = Skewed(network.link.client(distant()), speed);
        let mut client = network.connect(link, Join::<crate::network::Viewer>::default());
        for tick in 0..1800 {
            network.run(1);
            client.update().unwrap();
            if tick > 400 {
                let (promised, now) = (
                    client.send(Steer::default()).unwrap(),
                    network.world().now(),
                );
                assert!(
                    promised > now && promised.since(now) <= lead_max,
                    "{promised} {now} at {speed}"
                );
            }
        }
    }
}

#[test]
fn both_ends_count_the_same_bytes_by_component_and_a_world_at_rest_costs_little() {
    let (world, runner) = with_runner();
    let mut network = Network::new(world);
    network.join_default();
    network.run(100);
    let received = network.guests[0].client.statistics().components;
    assert_eq!(received, network.server.game().statistics().components);
    let bytes = |name| {
        received
            .iter()
            .find(|traffic| traffic.name == name)
            .unwrap()
            .bytes
    };
    assert!(
        bytes("Position") > 300 && bytes("Health") < 20 && bytes("Atlas") == 0,
        "{received:?}"
    );
    network.world().despawn(runner);
    let total = |network: &Network| {
        network.guests[0]
            .client
            .statistics()
            .connection
            .bytes_received
    };
    let before = total(&network);
    network.run(600);
    assert!(
        total(&network) - before < 8000,
        "{}",
        total(&network) - before
    );
}
