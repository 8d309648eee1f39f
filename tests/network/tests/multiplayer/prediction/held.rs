//! Held input, in a world and over a network.

use super::*;
use mecs_net::InputError;
use mecs_network_tests::spectacle;
use mecs_runtime::replay::{RecordOptions, Replay};

/// Runs a scenario with skipping on and off, on 1 and 4 threads, and through a save at every step.
pub fn in_every_way(scenario: impl Fn(&mut World, PlayerId, &dyn Fn(&mut World))) {
    let ways = [
        (true, 1, false),
        (false, 1, false),
        (true, 4, false),
        (true, 1, true),
    ];
    let hashes = ways.map(|(skipping, threads, saves)| {
        let mut world = World::new(7);
        world.set_skipping(skipping);
        world.set_threads(threads);
        let player = world.join();
        world.tick();
        scenario(&mut world, player, &|world| {
            if saves {
                let loaded = World::load(&world.save()).unwrap();
                assert_eq!(loaded.hash(), world.hash());
                *world = loaded;
            }
            world.tick();
        });
        world.hash()
    });
    assert_eq!(hashes, [hashes[0]; 4]);
}

fn controls(world: &World, player: PlayerId) -> Controls {
    *world.get(hero_of(world, player).unwrap()).unwrap()
}

#[test]
fn the_very_next_tick_has_the_last_value_with_every_flag_and_then_the_last_value_repeats() {
    in_every_way(|world, player, tick| {
        world.set_input(player, pressing(Buttons::GUARD));
        world.set_input(player, pressing(Buttons::FIRE));
        world.set_input(player, walking(Vec2::X));
        tick(world);
        let buttons = Buttons::GUARD | Buttons::FIRE;
        assert_eq!(
            controls(world, player),
            Controls {
                buttons,
                ..walking(Vec2::X)
            }
        );
        for _ in 0..15 {
            tick(world);
            assert_eq!(controls(world, player), walking(Vec2::X));
        }
        tick(world);
        assert_eq!(controls(world, player), Controls::default());
        let place = world
            .get::<Position>(hero_of(world, player).unwrap())
            .unwrap();
        assert_eq!((place.value.x, rockets(world).len()), (16.0 * STEP, 1));
    });
}

#[test]
fn a_release_is_not_joined_with_the_repeat_of_the_press() {
    in_every_way(|world, player, tick| {
        world.set_input(player, pressing(Buttons::FIRE));
        tick(world);
        world.set_input(player, Controls::default());
        tick(world);
        assert_eq!(rockets(world).len(), 1);
    });
}

#[test]
fn input_follows_the_owner_and_ends_with_the_player() {
    in_every_way(|world, player, tick| {
        let (hero, other) = (hero_of(world, player).unwrap(), world.join());
        world.set_input(player, walking(Vec2::X));
        world.set_input(other, walking(Vec2::Y));
        tick(world);
        for (owner, expected) in [
            (other, Vec2::Y),
            (PlayerId::NONE, Vec2::ZERO),
            (player, Vec2::X),
        ] {
            world.insert(hero, Owner::new(owner));
            tick(world);
            assert_eq!(world.get::<Controls>(hero).unwrap().direction, expected);
        }
        world.leave(player);
        assert!(!world.set_input(player, walking(Vec2::X)));
        tick(world);
        assert_eq!(world.get(hero), Some(&Controls::default()));
    });
}

#[test]
fn a_replay_has_the_held_input_and_its_hash_never_changes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut world = World::new(7);
    world
        .record_file(file.path(), RecordOptions::new())
        .unwrap();
    let player = world.join();
    for tick in 0..100 {
        if tick % 23 < 3 {
            world.set_input(player, pressing(Buttons::SPREAD));
            world.set_input(player, walking(Vec2::X));
        }
        world.tick();
    }
    world.stop_recording().unwrap();
    let mut replay = Replay::<Schema>::open(std::fs::read(file.path()).unwrap()).unwrap();
    replay.play().unwrap();
    // It covers held input, the history, origins and the predicted systems' random streams.
    assert_eq!(world.hash(), 1_075_916_509_575_796_603);
    assert_eq!(replay.world().hash(), world.hash());
    assert_eq!(controls(replay.world(), player), walking(Vec2::X));
}

#[test]
fn a_save_loads_whole_after_the_keys_of_prediction_are_taken_away() {
    let mut world = World::new(7);
    let player = world.join();
    for _ in 0..5 {
        world.set_input(player, pressing(Buttons::FIRE));
        world.set_viewpoint(player, 0.0);
        world.tick();
    }
    let plain = mecs_network_tests::unpredicted::World::load(&world.save()).unwrap();
    assert_eq!(plain.entity_count(), world.entity_count());
    assert_eq!(
        World::load(&plain.save()).unwrap().entity_count(),
        world.entity_count()
    );
}

#[test]
fn content_cannot_name_what_the_engine_derives() {
    let folder = tempfile::tempdir().unwrap();
    let text = "[prefab.dud]\narchetype = \"Rocket\"\ncomponents.\"Origin<Entity>\".source = 1";
    std::fs::write(folder.path().join("dud.toml"), text).unwrap();
    let error = Content::from_folder(folder.path()).unwrap_err().to_string();
    assert!(
        error.contains("`Origin<Entity>` is not a component"),
        "{error}"
    );
}

#[test]
fn a_press_and_release_between_two_ticks_fires_once_at_any_frame_rate() {
    for frame_milliseconds in [2, 7, 16, 100] {
        let mut duel = Duel::new(World::new(7));
        duel.frame_time = milliseconds(frame_milliseconds);
        duel.join(path(100));
        for _ in 0..5 {
            duel.tap(Buttons::FIRE);
            duel.run_for(130);
        }
        duel.run_for(500);
        assert_eq!(duel.on_server::<Gun>().ammo, Gun::default().ammo - 5);
        assert_eq!(duel.me().fired.len(), 5);
        duel.me().assert_exact();
    }
}

#[test]
fn a_short_gap_does_not_freeze_the_hero_and_a_silent_clients_hero_stops() {
    let mut duel = Duel::at(100);
    duel.me().controls = walking(Vec2::X);
    duel.run_for(500);
    let start = (duel.on_server::<Position>().value.x, duel.world().now());
    duel.me().link.set_conditions(path(100).loss(1.0));
    duel.run_for(150);
    duel.me().link.set_conditions(path(100));
    duel.run_for(500);
    let ticks = duel.world().now().since(start.1);
    assert_eq!(
        duel.on_server::<Position>().value.x,
        start.0 + ticks as f32 * STEP
    );
    duel.me().assert_exact();

    let last = duel.me().get::<Position>().value.x;
    duel.pass(milliseconds(3000));
    assert_eq!(duel.on_server::<Position>().value.x, last + 15.0 * STEP);
}

#[test]
fn a_client_that_stops_setting_its_input_stops_as_the_server_does() {
    let mut duel = Duel::at(100);
    duel.me().client.set_input(walking(Vec2::X)).unwrap();
    for _ in 0..60 {
        duel.pass(TICK);
        duel.me().client.update().unwrap();
    }
    assert_eq!(duel.on_server::<Position>().value.x, 16.0 * STEP);
    assert_eq!(duel.me().client.statistics().corrections, 0);
}

#[test]
fn bad_values_and_spectators_are_refused() {
    let mut duel = Duel::at(0);
    let error = duel
        .me()
        .client
        .set_input(walking(Vec2::splat(f32::NAN)))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "invalid `Controls` at `direction`: a number is not finite"
    );
    let (mut spectator, _) = duel.connect::<Schema>(path(0), Join::default().spectator());
    duel.run_until(|_| spectator.update().is_ok() && spectator.is_ready());
    assert_eq!(
        spectator.set_input(Controls::default()),
        Err(InputError::Spectator)
    );
    assert!(spectator.scene().has::<Hero>(duel.hero()));
    assert_eq!(spectator.predicted_tick(), None);
}

#[test]
fn a_client_of_types_alone_holds_input_and_does_not_predict() {
    let mut duel = Duel::new(World::new(7));
    let (mut client, _) = duel.connect::<spectacle::Schema>(path(200), Join::default());
    let place = |client: &Client<spectacle::Schema>| {
        client
            .scene()
            .select::<&spectacle::Position>()
            .next()
            .map(|it| it.1.value.x)
    };
    duel.run_until(|_| client.update().is_ok() && client.is_ready() && place(&client).is_some());
    let frames = duel.run_until(|_| {
        let controls = spectacle::Controls {
            direction: Vec2::X,
            ..Default::default()
        };
        client.set_input(controls).unwrap();
        client.update().is_ok() && place(&client) > Some(0.0)
    });
    assert!((12..24).contains(&frames), "{frames}");
    assert_eq!(client.predicted_tick(), None);
}

#[test]
fn a_long_round_trip_costs_no_more_bytes_for_input() {
    let [near, far] = [150, 500].map(|round_trip| {
        let mut duel = Duel::at(round_trip);
        let before = duel.me().client.statistics().connection.bytes_sent;
        for frame in 0..120 {
            duel.me().controls = walking(Vec2::from_angle(frame as f32));
            duel.frame();
        }
        duel.me().assert_exact();
        duel.me().client.statistics().connection.bytes_sent - before
    });
    assert!(far < near * 5 / 4, "{far} bytes, and {near} from nearby");
}

#[test]
fn a_tap_that_an_outage_makes_late_still_fires_once() {
    let mut duel = Duel::at(200);
    duel.me().link.set_conditions(path(200).loss(1.0));
    duel.tap(Buttons::FIRE);
    duel.run_for(400);
    duel.me().link.set_conditions(path(200));
    duel.run_for(1000);
    assert_eq!(duel.on_server::<Gun>().ammo, Gun::default().ammo - 1);
}
