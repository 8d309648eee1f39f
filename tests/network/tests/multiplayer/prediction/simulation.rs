//! Players who come and go on bad networks, while the server interferes.

use super::rollbacks::any_controls;
use super::*;
use crate::network::{any_send_rate, bad_path};
use crate::seeds::for_seeds;
use mecs_network_tests::state;

/// Each scene has just what its player may see of the server's world, which is at rest.
#[track_caller]
pub fn assert_scenes_equal_world(duel: &mut Duel) {
    let world = duel.server.game_mut().world_mut();
    for Player { client, .. } in &duel.players {
        let (player, mut expected) = (client.player().unwrap(), state::of_server(world));
        expected.retain(|&entity, _| entity.is_none() || world.sees(player, entity));
        for (&entity, components) in &mut expected {
            components.retain(|it| it.0 != "Gun" || world.get(entity) == Some(&Owner::new(player)));
        }
        let scene = state::of_server(client.scene())
            .into_iter()
            .map(|(entity, mut components)| {
                for (name, _, bytes) in &mut components {
                    let ty = world
                        .info()
                        .components
                        .iter()
                        .find(|it| it.name == name)
                        .unwrap()
                        .ty;
                    (world.info().types)
                        .map_entities(ty, bytes, &|it| client.server_entity(it).unwrap());
                }
                (
                    client.server_entity(entity).unwrap_or(Entity::NONE),
                    components,
                )
            });
        assert_eq!(state::State::from_iter(scene), expected);
        for entity in client
            .scene()
            .entities()
            .filter(|&it| client.scene().has::<Position>(it))
        {
            let drawn = client.interpolate(entity, |at: &Position| at.value);
            assert_eq!(
                drawn,
                world
                    .get::<Position>(client.server_entity(entity).unwrap())
                    .map(|it| it.value)
            );
        }
    }
}

fn interfere(world: &mut World, random: &mut fastrand::Rng) {
    let entities = Vec::from_iter(world.entities());
    let Some(&entity) = random.choice(&entities) else {
        return;
    };
    let place = Vec2::from_angle(random.f32() * 7.0) * random.f32() * 12.0;
    let player = random
        .choice(Vec::from_iter(world.players()))
        .unwrap_or(PlayerId::NONE);
    match random.u8(..9) {
        0 => world.send(Knock::new(entity, place / 32.0)),
        1 => _ = world.insert(entity, Position::new(place)),
        2 => _ = world.despawn(entity),
        3 => _ = world.insert(entity, Owner::new(player)),
        4 => _ = world.insert(entity, Seen::new(random.u8(..4))),
        5 => _ = world.disable::<Shield>(entity),
        6 => {
            _ = world.spawn(Fighter {
                owner: Owner::new(player),
                ..Fighter::default()
            })
        }
        7 => {
            _ = world.spawn(Smoke {
                owner: Owner::new(player),
                trail: Trail::new(entity),
            })
        }
        _ => {
            let wall = world.spawn(());
            world.insert(wall, Wall);
            world.insert(wall, Position::new(place));
        }
    }
}

#[test]
fn after_the_faults_stop_each_scene_equals_the_servers_world_and_prediction_is_exact_again() {
    for_seeds(24, |seed| {
        let (mut duel, random) = (
            Duel::new(Match::from(World::new(seed)).send_rate(any_send_rate(seed))),
            &mut fastrand::Rng::with_seed(seed),
        );
        for _ in 0..300 {
            if duel.players.len() < 3 && random.u8(..20) == 0 || duel.players.is_empty() {
                let (conditions, config) = bad_path(random);
                duel.add(conditions, Join::default().connection(config));
            } else if random.u8(..150) == 0 {
                let lost = duel.players.swap_remove(random.usize(..duel.players.len()));
                lost.link.set_conditions(path(0).loss(1.0));
                let join = lost
                    .client
                    .seat_token()
                    .map_or(Join::default(), |it| Join::default().resume(it));
                duel.add(bad_path(random).0, join);
            }
            if random.u8(..4) == 0 {
                interfere(duel.world(), random);
            }
            duel.players
                .iter_mut()
                .for_each(|it| it.controls = any_controls(random));
            duel.frame_time = milliseconds(if random.u8(..50) == 0 {
                300
            } else {
                random.u64(2..30)
            });
            duel.frame();
        }
        duel.frame_time = TICK;
        for player in &mut duel.players {
            player.link.set_conditions(path(100));
            player.controls = Controls::default();
        }
        duel.run_until(|duel| {
            duel.players
                .iter()
                .all(|it| it.client.predicted_tick().is_some())
        });
        duel.run_for(2000);
        duel.world()
            .select_mut::<&mut Velocity>()
            .for_each(|it| *it.1 = Velocity::default());
        // A wall that a client cannot see would stop its hero unforeseen.
        for wall in Vec::from_iter(duel.world().select::<&Wall>().map(|it| it.0)) {
            duel.world().remove::<Seen>(wall);
        }
        duel.run_for(1500);
        assert_scenes_equal_world(&mut duel);

        duel.players
            .iter_mut()
            .for_each(|it| it.corrections.clear());
        duel.me().controls = walking(Vec2::X);
        duel.run_for(500);
        assert_eq!(duel.me().corrections, []);
    });
}
