//! Peers that do not keep to the protocol.

use crate::memory;
use crate::network::{Network, TICK, Viewer};
use fastrand::Rng;
use mecs_net::__private::StateError;
use mecs_net::link::{Conditions, Link, LocalLink};
use mecs_net::transport::*;
use mecs_net::{Client, ClientError, Join};
use mecs_network_tests::churn;
use mecs_network_tests::direct::{Direct, MEMORY_BYTES_MAX, play_mutated};
use mecs_network_tests::field::{self, World};
use mecs_runtime::{Schema, Wire};

pub fn random_bytes(random: &mut Rng, length_max: usize) -> Vec<u8> {
    // Small numbers get further than uniform ones.
    let byte = |random: &mut Rng| random.u8(..) >> random.u8(..8);
    (0..random.usize(..=length_max))
        .map(|_| byte(random))
        .collect()
}

/// A client that speaks through a bare connection, and keeps no state.
struct Impostor {
    link: LocalLink,
    connection: Connection,
}

impl Impostor {
    fn join(network: &mut Network, role: Role) -> Self {
        // The bundle of no records is one zero byte, and this is its hash.
        const EMPTY_CONTENT: u64 = 0xc44b_dff4_074e_ecdb;
        let link = network.link.client(Conditions::default());
        let hashes = [Viewer::info().fingerprint, EMPTY_CONTENT].map(u64::to_le_bytes);
        let mut connector = Connector::new(
            link.now(),
            network.link.local_address(),
            Credentials::Open(Claims::new("", "impostor", role).unwrap()),
            &[&[1], hashes.as_flattened(), &[1]].concat(),
            Config::client(),
            network.entropy.fork(),
        )
        .unwrap();
        loop {
            if let Some((connection, welcome)) = connector.drive(&link).unwrap() {
                assert!(!welcome.is_empty());
                return Self { link, connection };
            }
            network.step(TICK);
        }
    }

    fn run(&mut self, network: &mut Network, ticks: u32) -> Option<CloseReason> {
        for _ in 0..ticks {
            self.connection.flush(self.link.now(), &self.link, |_, _| 0);
            network.step(TICK);
            self.connection
                .receive_from(&self.link, |_, _| false)
                .unwrap();
            while let Some(event) = self.connection.poll_event() {
                if let Event::Closed(reason) = event {
                    return Some(reason);
                }
            }
        }
        None
    }
}

/// An input for frame 0: `Say`, `Steer` and `Wish` are messages 0, 1 and 2.
fn input(message: u8, value: &[u8]) -> Vec<u8> {
    [&[0, message, value.len() as u8], value].concat()
}

#[test]
fn invalid_inputs_reach_no_system_and_a_forged_sender_is_overwritten() {
    let mut network = Network::new(World::new(0));
    let witness = network.join_default();
    let mut impostor = Impostor::join(&mut network, Role::Player);
    let steer = |number, amount| field::Steer::new(number, amount, field::Team::Red);
    let mut bad_enum = steer(3, 1.0).as_wire_bytes().to_vec();
    bad_enum[8] = 2;
    let forged = field::Steer {
        player: network.guests[witness].client.player().unwrap(),
        ..steer(4, 1.0)
    };
    let batch = [
        vec![1, 0],
        input(1, steer(1, f32::NAN).as_wire_bytes()),
        input(1, steer(2, f32::NEG_INFINITY).as_wire_bytes()),
        input(1, &bad_enum),
        input(1, forged.as_wire_bytes()),
    ];
    impostor
        .connection
        .send_unreliable(&batch.concat())
        .unwrap();
    assert_eq!(impostor.run(&mut network, 5), None);
    let info = network.server.game().clients().last().unwrap();
    let steered = network.guests[witness].steered.iter();
    let steered: Vec<_> = steered
        .map(|steered| (Some(steered.driver), steered.number))
        .collect();
    assert_eq!((steered, info.inputs_refused), (vec![(info.player, 4)], 3));
}

#[test]
fn an_input_with_a_bad_tag_or_payload_reaches_no_system() {
    use field::{Entity, Order, Stance, Tick, Vec2};
    let wish = |order: Order| {
        field::Wish::new(order.into(), Default::default())
            .as_wire_bytes()
            .to_vec()
    };
    let with_byte = |order, offset: usize, byte| {
        let mut bytes = wish(order);
        bytes[offset] = byte;
        bytes
    };
    let walk = |y| Order::Move {
        goal: Vec2::new(0.0, y),
        is_urgent: false,
    };
    let cast = |power| Order::Cast {
        power,
        word: Default::default(),
        path: Default::default(),
    };
    let attack = Order::Attack {
        target: Entity::NONE,
        until: Tick::MAX,
        stance: Stance::Flee.into(),
    };
    // The tag takes 8 bytes, and the payload follows.
    let bad = [
        with_byte(Order::Idle, 0, 4),
        with_byte(Order::Idle, 7, 1),
        with_byte(Order::Idle, 8, 1),
        with_byte(walk(0.0), 16, 2),
        with_byte(attack, 24, 2),
        with_byte(attack, 25, 1),
        wish(walk(f32::NAN)),
        wish(cast(f64::INFINITY)),
    ];
    let mut network = Network::new(World::new(0));
    let mut impostor = Impostor::join(&mut network, Role::Player);
    let mut batch = vec![1];
    bad.iter()
        .chain([&wish(attack)])
        .for_each(|bytes| batch.extend(input(2, bytes)));
    impostor.connection.send_reliable(&batch).unwrap();
    let mut granted = Vec::new();
    for _ in 0..5 {
        assert_eq!(impostor.run(&mut network, 1), None);
        granted.extend(
            network
                .world()
                .sent::<field::Wished>()
                .map(|it| it.order.get()),
        );
    }
    let refused = network
        .server
        .game()
        .clients()
        .last()
        .unwrap()
        .inputs_refused;
    assert_eq!((granted, refused), (vec![attack], bad.len() as u64));
}

#[test]
fn a_flood_of_inputs_is_metered_and_then_ends_its_sender_alone() {
    let mut network = Network::new(World::new(0));
    let witness = network.join_default();
    let mut impostor = Impostor::join(&mut network, Role::Player);
    let batch = [vec![1], input(0, &[]).repeat(20_000)].concat();
    impostor.connection.send_reliable(&batch).unwrap();
    assert_eq!(impostor.run(&mut network, 10), None);
    assert_eq!(network.world().sent::<field::Said>().len(), 16);
    (0..20).for_each(|_| impostor.connection.send_reliable(&batch).unwrap());
    let reason = impostor.run(&mut network, 120).unwrap().to_string();
    assert!(reason.contains("too many inputs are waiting"), "{reason}");
    network.assert_converges();
    let player = network.guests[witness].client.player().unwrap();
    assert_eq!(network.world().players().collect::<Vec<_>>(), [player]);
}

#[test]
fn a_spectator_that_sends_inputs_is_dropped() {
    let mut network = Network::new(World::new(0));
    let mut impostor = Impostor::join(&mut network, Role::Spectator);
    impostor
        .connection
        .send_reliable(&[vec![1], input(0, &[])].concat())
        .unwrap();
    let reason = impostor.run(&mut network, 10).unwrap().to_string();
    assert!(reason.contains("inputs without a seat"), "{reason}");
}

#[test]
fn random_messages_from_clients_leave_the_match_running() {
    let (mut network, mut random) = (Network::new(World::new(0)), Rng::with_seed(1));
    network.join_default();
    for _ in 0..100 {
        let mut impostor = Impostor::join(&mut network, Role::Player);
        let message = [vec![random.u8(..3).min(1)], random_bytes(&mut random, 30)].concat();
        match random.bool() {
            true => impostor.connection.send_reliable(&message).unwrap(),
            false => impostor.connection.send_unreliable(&message).unwrap(),
        }
        impostor.run(&mut network, 2);
        impostor.connection.abort("leaving");
        impostor.run(&mut network, 1);
    }
    network.assert_converges();
}

#[test]
fn a_client_that_keeps_no_state_costs_bounded_memory_and_slows_nobody() {
    let (mut world, mut random) = (World::new(0), Rng::with_seed(1));
    (0..100).for_each(|_| _ = churn::spawn_mover(&mut world, &mut random, 5.0));
    let mut network = Network::new(world);
    let honest = network.join_default();
    let mut impostor = Impostor::join(&mut network, Role::Player);
    assert_eq!(impostor.run(&mut network, 400), None);
    let before = memory::held();
    assert_eq!(impostor.run(&mut network, 1200), None);
    assert!(
        memory::held() - before < 300_000,
        "{}",
        memory::held() - before
    );
    let now = network.world().now();
    assert_eq!(network.guests[honest].client.complete_through(), Some(now));
}

#[test]
#[ignore = "a measurement: run it with --nocapture"]
fn measure_what_a_lagging_client_adds_among_a_million_movers() {
    let (mut world, mut random) = (World::new(0), Rng::with_seed(1));
    (0..1_000_000).for_each(|_| _ = churn::spawn_mover(&mut world, &mut random, 5.0));
    let mut network = Network::new(world);
    network.run(4);
    let before = memory::held();
    let mut impostor = Impostor::join(&mut network, Role::Player);
    assert_eq!(impostor.run(&mut network, 80), None);
    println!("{} MB", (memory::held() - before) / 1_000_000);
}

#[test]
fn a_lagging_client_adds_a_bounded_history_however_the_changes_move_about() {
    let mut world = World::new(0);
    let tiles = Vec::from_iter((0..8192).map(|_| world.spawn(())));
    tiles
        .iter()
        .for_each(|&tile| _ = world.insert(tile, field::Tiles::default()));
    let mut config = ListenerConfig::new(Admission::Open);
    config.connection.send_bytes_per_second_max = 1200;
    let mut network = Network::with_config(world, config);
    network.run(4);
    let mut impostor = Impostor::join(&mut network, Role::Player);
    let peak = memory::peak_during(|| {
        // Each group changes by 2 MiB a tick, and then rests.
        for group in tiles.chunks(2048) {
            for step in 1..=17 {
                for &tile in group {
                    network.world().get_mut::<field::Tiles>(tile).unwrap().bytes[0] = step;
                }
                assert_eq!(impostor.run(&mut network, 1), None);
            }
        }
    });
    assert!(peak < 75 << 20, "{peak}");
}

#[test]
fn mutated_state_never_panics_or_outgrows_the_limit() {
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let script: Vec<_> = (0..120).map(|_| random.u8(..)).collect();
        let peak = memory::peak_during(|| play_mutated(&script));
        assert!(peak < 2 * MEMORY_BYTES_MAX, "seed {seed}: {peak}");
    }
}

#[test]
fn random_state_never_panics_or_outgrows_the_limit() {
    for seed in 0..20 {
        let (mut direct, mut random) = (Direct::new(World::new(0)), Rng::with_seed(seed));
        let peak = memory::peak_during(|| {
            for _ in 0..1000 {
                let _ = direct.receive(&[vec![9, 0, 0, 0], random_bytes(&mut random, 60)].concat());
            }
        });
        assert!(peak < MEMORY_BYTES_MAX, "seed {seed}: {peak}");
    }
}

#[test]
fn an_entity_in_a_far_page_is_refused_before_memory_is_taken() {
    let mut direct = Direct::new(World::new(0));
    // Frame 1, and a chunk with no baseline for all of page 2^21.
    let payload = [1, 0, 0, 1, 0x80, 0x80, 0x80, 1, 0b0011_0001];
    let peak =
        memory::peak_during(|| assert_eq!(direct.receive(&payload), Err(StateError::TooLarge)));
    assert!(peak < 4096);
}

#[test]
fn a_world_beyond_the_clients_limit_ends_the_client_within_it() {
    let mut world = World::new(0);
    for _ in 0..8000 {
        let entity = world.spawn(());
        world.insert(entity, field::Tiles::default());
    }
    let mut network = Network::new(world);
    network.run(1);
    let bytes_max = 4 << 20;
    let peak = memory::peak_during(|| {
        network.join(
            Conditions::default(),
            Join::default().memory_bytes_max(bytes_max),
        );
    });
    assert_eq!(
        network.guests[0].error,
        Some(ClientError::TooLarge { bytes_max })
    );
    assert!(peak < 2 * bytes_max, "{peak}");
}

/// What becomes of a client whose server sends this reliable message.
fn outcome_of(message: &[u8], join: Join<Viewer>) -> Result<(), ClientError> {
    let link = LocalLink::server(mecs_net::link::Clock::manual());
    let mut listener = Listener::new(ListenerConfig::new(Admission::Open), Entropy::default());
    let mut client = Client::new(
        link.client(Conditions::default()),
        link.local_address(),
        join,
    )?;
    let (mut datagram, mut connections) = (Datagram::default(), Vec::<Connection>::new());
    for _ in 0..12 {
        client.update()?;
        while link.receive(&mut datagram, TICK).unwrap() {
            match listener.handle_datagram(link.now(), &mut datagram) {
                Arrival::Reply => link.send(&datagram).unwrap(),
                Arrival::Routed(_) => {
                    connections[0].handle_datagram(link.now(), &datagram, |_, _| true)
                }
                Arrival::Request(request) => {
                    connections.push(request.accept(link.now(), &[16]).unwrap());
                    connections[0].send_reliable(message).unwrap();
                }
                _ => {}
            }
        }
        connections
            .iter_mut()
            .for_each(|c| c.flush(link.now(), &link, |_, _| 0));
        link.clock().advance(TICK);
    }
    Ok(())
}

#[test]
fn invalid_values_from_a_server_end_the_client_with_their_field() {
    let error = |message: &[u8]| {
        outcome_of(message, Join::default())
            .unwrap_err()
            .to_string()
    };
    let weapon = error(&[0, 0, 1, b'w', 0, 0, 0, 0, 9, 0, 0, 0]);
    assert!(weapon.contains("invalid `Weapon` at `team`"), "{weapon}");
    let said = error(&[[1, 0, 0, 17].as_slice(), &[0xff; 17]].concat());
    assert!(said.contains("invalid `Said` at `text`"), "{said}");
    let wished = error(&[1, 0, 2, 1, 4]);
    assert!(
        wished.contains("invalid `Wished` at `order`: there is no variant 4"),
        "{wished}"
    );
    let listing = error(b"\x02\x1b[2J\t\x07\n");
    assert!(
        listing.contains("[2J") && !listing.contains(['\x1b', '\x07']),
        "{listing}"
    );
}

#[test]
fn a_flood_of_messages_from_a_server_stays_within_the_clients_limit() {
    let (flood, bytes_max) = ([vec![1], [0, 0, 0].repeat(100_000)].concat(), 8 << 20);
    let peak = memory::peak_during(|| {
        let outcome = outcome_of(&flood, Join::default().memory_bytes_max(bytes_max));
        assert_eq!(outcome, Err(ClientError::TooLarge { bytes_max }));
    });
    assert!(peak < bytes_max, "{peak}");
}

#[test]
fn random_messages_from_a_server_never_panic() {
    let mut random = Rng::with_seed(1);
    let outcomes = (0..100).map(|_| {
        let message = [vec![random.u8(..4)], random_bytes(&mut random, 12)].concat();
        outcome_of(&message, Join::default())
    });
    let refused = outcomes.filter(Result::is_err).count();
    assert!((50..100).contains(&refused), "{refused}");
}
