//! Held input, prediction, blending and connections, with the archers' game.

mod rig;

use archers::schema::{self, Bow, Controls, Flight, Position, Schema, Shot};
use bevy_app::Update;
use bevy_ecs::prelude::*;
use mecs_bevy::*;
use rig::Rig;
use std::sync::{Arc, Mutex};

#[derive(Resource, Default)]
struct Held(Controls);

fn unconnected() -> Rig<Schema> {
    let plugin = MecsPlugin::new().blended::<Position>().blended::<Flight>();
    let plugin = plugin.component::<Position>().component::<Bow>();
    let plugin = plugin.message::<Shot>().message::<Shot>();
    let mut rig = Rig::new(schema::World::new(1), plugin);
    let steer = |held: Res<Held>, mut connection: If<ResMut<Connection<Schema>>>| {
        connection.set_input(held.0).unwrap();
    };
    rig.app.init_resource::<Held>();
    rig.app.add_systems(SendInput, steer);
    rig
}

fn playing() -> Rig<Schema> {
    let mut rig = unconnected();
    rig.connect();
    rig.run(400);
    rig
}

#[test]
fn a_key_moves_the_hero_within_two_ticks_and_then_in_every_frame() {
    let mut rig = playing();
    rig.app.insert_resource(Held(Controls::new(1.0, false)));
    rig.run(7);
    let mut east = rig.only::<Blended<Position>>().1.east;
    assert!(east > 0.0);
    let (_, truth) = (rig.server.game().world().select::<&Position>().next()).unwrap();
    assert_eq!(truth.east, 0.0);
    for _ in 0..100 {
        rig.run(1);
        let former = std::mem::replace(&mut east, rig.only::<Blended<Position>>().1.east);
        // A tick moves it by 1, and a frame is 0.3 ticks.
        assert!((0.2..0.4).contains(&(east - former)), "{former} {east}");
        let whole = rig.only::<Replicated<Position>>().1.east;
        assert!(whole.fract() == 0.0 && (whole - east).abs() <= 1.0);
    }
    assert_eq!(rig.connection().statistics().corrections, 0);
}

#[test]
fn bevy_sees_no_change_at_rest() {
    type Moved = Or<(Changed<Blended<Position>>, Changed<Replicated<Position>>)>;
    let mut rig = playing();
    let count = (rig.app).register_system(|moved: Query<(), Moved>| moved.iter().count());
    let mut count_after = |walk| {
        rig.app.insert_resource(Held(Controls::new(walk, false)));
        rig.run(20);
        rig.app.world_mut().run_system(count).unwrap()
    };
    assert_eq!([0.0, 0.0, 1.0].map(&mut count_after), [1, 0, 1]);
}

#[derive(Component, Clone, Copy)]
struct Trail;

fn add_trails(
    mut shots: MessageReader<Received<Shot>>,
    entities: Res<SceneEntities<Schema>>,
    mut commands: Commands,
) {
    for arrow in shots.read().filter_map(|shot| entities.get(shot.arrow)) {
        commands.entity(arrow).insert(Trail);
    }
}

#[test]
fn a_predicted_arrow_is_one_entity_from_the_tap_on_and_its_message_comes_once() {
    let mut rig = playing();
    rig.listen::<Received<Shot>>();
    rig.app.add_systems(Update, add_trails);
    for (is_firing, frames) in [(true, 1), (false, 6)] {
        rig.app.insert_resource(Held(Controls::new(0.0, is_firing)));
        rig.run(frames);
    }
    let (arrow, _) = rig.only::<Trail>();
    let handle = rig.only::<Replicated<Bow>>().1.newest;
    assert_eq!(rig.connection().server_entity(handle), None);

    rig.run(200);
    let (still, flight) = rig.only::<Blended<Flight>>();
    assert!(still == arrow && flight.distance > 50.0);
    assert_eq!(rig.heard::<Received<Shot>>().len(), 1);
    let confirmed = rig.connection().server_entity(handle).unwrap();
    rig.server.game_mut().world_mut().despawn(confirmed);
    rig.run(100);
    assert!(rig.app.world().get_entity(arrow).is_err());
}

#[test]
fn a_client_that_was_updated_before_is_shown_whole() {
    let mut rig = unconnected();
    let client = rig.client();
    rig.others.push(client);
    rig.run(400);
    rig.app
        .insert_resource(Connection::new(rig.others.remove(0)));
    rig.run(1);
    assert_eq!(
        rig.only::<Replicated<Bow>>().0,
        rig.only::<Blended<Position>>().0
    );
}

#[test]
fn replacing_or_removing_the_connection_despawns_its_entities() {
    let mut rig = playing();
    let (first, _) = rig.only::<Replicated<Bow>>();
    rig.connect();
    rig.run(400);
    assert_ne!(rig.only::<Replicated<Bow>>().0, first);
    rig.app.world_mut().remove_resource::<Connection<Schema>>();
    rig.run(1);
    assert!(rig.all::<SceneEntity>().is_empty());
}

#[test]
fn an_update_that_replaces_the_client_makes_the_entities_anew() {
    let (mut rig, next) = (unconnected(), Arc::new(Mutex::new(None)));
    let (first, taken) = (rig.client(), next.clone());
    rig.app
        .insert_resource(Connection::with_update(first, move |client| {
            if let Some(next) = taken.lock().unwrap().take() {
                *client = next;
            }
            client.update()
        }));
    rig.run(400);
    let (old, _) = rig.only::<Replicated<Bow>>();
    // As in a lobby, the world arrives before the first update that the app sees.
    let mut second = rig.client();
    for _ in 0..200 {
        second.keep_alive();
        rig.run(1);
    }
    *next.lock().unwrap() = Some(second);
    rig.run(1);
    assert_eq!(rig.all::<SceneEntity>().len(), 2);
    rig.run(200);
    assert!(rig.app.world().get_entity(old).is_err());
    assert_eq!(rig.all::<Blended<Position>>().len(), 2);
}

#[test]
fn the_end_is_told_once_and_leaves_the_entities() {
    let mut rig = playing();
    rig.listen::<Ended>();
    rig.server.game_mut().end("time is up");
    rig.run(400);
    let reasons = Vec::from_iter(rig.heard::<Ended>().into_iter().map(|it| it.reason));
    assert_eq!(reasons, ["disconnected: time is up"]);
    assert_eq!(rig.connection().end_reason(), Some(&*reasons[0]));
    assert_eq!(rig.all::<Blended<Position>>().len(), 1);
}

#[test]
fn the_manuals_examples_are_code_that_runs() {
    let template = include_str!("../../mecs-cli/template-bevy/src/main.rs");
    let code = [template, include_str!("prediction.rs")].concat();
    let blocks = include_str!("../../docs/bevy.md").split("```rust\n");
    let blocks = Vec::from_iter(blocks.skip(1).map(|it| it.split("```").next().unwrap()));
    assert!(!blocks.is_empty());
    for block in blocks {
        assert!(code.contains(block), "{block}");
    }
}
