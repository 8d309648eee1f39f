//! This page has a schema of its own, and its examples are the systems.

mod schema {
    mecs_runtime::include_schema!("patterns");
}

use std::time::Duration;

use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Client, Join, Server};
use schema::*;

include!(concat!(env!("OUT_DIR"), "/patterns/examples.rs"));

/// A world with a wounded unit, which moves a metre a tick along x.
fn with_runner() -> (World, Entity) {
    let mut world = World::new(0);
    let runner = world.spawn(Unit {
        velocity: Velocity::new(Vec2::X * 60.0),
        health: Health::new(1),
        ..Default::default()
    });
    (world, runner)
}

fn place_of(world: &World, unit: Entity) -> Vec2 {
    world.get::<Position>(unit).unwrap().value
}

#[test]
fn two_blasts_add_up_and_move_a_body_in_their_own_tick() {
    let (mut world, runner) = with_runner();
    world.send(Blast::new(Vec2::NEG_Y));
    world.send(Blast::new(Vec2::NEG_X));
    world.tick();
    assert_eq!(
        place_of(&world, runner),
        Vec2::new(70.0, 10.0) * (1.0 / 60.0)
    );
}

#[test]
fn the_last_teleport_replaces_a_step() {
    let (mut world, runner) = with_runner();
    world.send(Teleport::new(runner, Vec2::NEG_Y));
    world.send(Teleport::new(runner, Vec2::Y));
    world.tick();
    assert_eq!(place_of(&world, runner), Vec2::Y);
    world.tick();
    assert_eq!(place_of(&world, runner), Vec2::ONE);
}

/// Where its owner draws a resting body in each frame of a second, after the server has disturbed it.
fn drawn_after(disturb: impl Fn(&mut World, Entity)) -> Vec<f32> {
    let (clock, mut entropy) = (Clock::manual(), Entropy::insecure_from_seed(1));
    let link = LocalLink::server(clock.clone());
    let path = Conditions::default().latency(Duration::from_millis(100));
    let join = Join::<Schema>::default().entropy(entropy.fork());
    let mut client = Client::new(link.client(path), link.local_address(), join).unwrap();
    let mut world = World::new(0);
    let body = world.spawn(Unit::default());
    let mut server = Server::new(link, world, ListenerConfig::new(Admission::Open), entropy);
    let mut drawn = Vec::new();
    for frame in 0..300 {
        let world = server.game_mut().world_mut();
        match frame {
            100 => _ = world.insert(body, Owner::new(client.player().unwrap())),
            200 => disturb(world, body),
            _ => {}
        }
        clock.advance(Duration::from_millis(10));
        server.update().unwrap();
        client.update().unwrap();
        if frame >= 200 {
            let body = client.scene().entities().next().unwrap();
            drawn.extend(client.interpolate(body, |position: &Position| position.value.x));
        }
    }
    drawn
}

#[test]
fn a_predicted_body_glides_after_a_push_and_jumps_at_a_teleport() {
    // The client hears of it a round trip behind its prediction, when the body is 2 metres on.
    let pushed = drawn_after(|world, body| world.send(Push::new(body, Vec2::X * 10.0)));
    assert!(pushed[99] > 9.0, "{pushed:?}");
    assert!(
        pushed.windows(2).all(|it| it[1] - it[0] < 1.0),
        "{pushed:?}"
    );

    let mut moved = drawn_after(|world, body| world.send(Teleport::new(body, Vec2::X * 6.0)));
    moved.dedup();
    assert_eq!(moved, [0.0, 6.0]);
}

#[test]
fn a_new_round_reaches_every_writer_and_outweighs_a_push() {
    let (mut world, runner) = with_runner();
    world.tick();
    world.send(Blast::new(Vec2::ZERO));
    world.send(NewRound);
    world.tick();
    assert_eq!(world.get(runner), Some(&Velocity::default()));
    assert_eq!(world.get(runner), Some(&Health::new(100)));
}

#[test]
fn a_shield_is_given_by_the_spawner_and_taken_by_its_writer() {
    let mut world = World::new(0);
    world.send(Summon::new(Vec2::X, false));
    world.send(Summon::new(Vec2::Y, true));
    for _ in 0..60 {
        world.tick();
        let shielded = world
            .query::<Shielded>()
            .map(|it| place_of(&world, it.entity));
        assert_eq!(Vec::from_iter(shielded), [Vec2::Y]);
    }
    world.tick();
    assert_eq!(
        (world.entity_count(), world.query::<Shielded>().count()),
        (2, 0)
    );
}
