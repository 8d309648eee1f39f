//! What predicted systems spawn, despawn and send.

use super::*;

#[test]
fn a_rocket_shows_at_once_is_one_entity_moves_one_step_a_tick_and_stays_dead() {
    let mut duel = Duel::at(200);
    duel.tap(Buttons::FIRE);
    let [rocket] = rockets(duel.me().client.scene())[..] else {
        panic!()
    };
    assert_eq!(duel.me().client.server_entity(rocket), None);
    let (born, mut server_copy) = (duel.me().client.predicted_tick().unwrap().ceil(), None);
    while let Some(&place) = duel.me().client.scene().get::<Position>(rocket) {
        let me = duel.me();
        let age = me.client.predicted_tick().unwrap().ceil() - born;
        assert_eq!(rockets(me.client.scene()), [rocket]);
        assert_eq!(place.value.x, age as f32 * 0.5);
        assert_eq!(me.get::<Gun>().last, rocket);
        assert!(
            me.client
                .scene()
                .select::<&Trail>()
                .map(|it| it.1.of)
                .eq([rocket])
        );
        server_copy = me.client.server_entity(rocket);
        duel.frame();
    }
    assert_eq!(rockets(duel.world()), Vec::from_iter(server_copy));
    assert_eq!(duel.me().client.scene().entity_count(), 1);
    duel.run_for(3000);
    let me = duel.me();
    assert_eq!([&me.new_rockets, &me.lost_rockets], [&[rocket]; 2]);
    assert_eq!(me.fired, [Fired::new(rocket, me.client.player().unwrap())]);
    assert_eq!(me.exploded, [Exploded::new(rocket, Vec2::X * 20.0)]);
    me.assert_exact();
}

#[test]
fn eight_pellets_pair_one_to_one_with_the_servers() {
    let mut duel = Duel::at(200);
    duel.tap(Buttons::SPREAD);
    let scene = duel.me().client.scene();
    let pellets = Vec::from_iter(
        scene
            .select::<(&Velocity, &Fuse)>()
            .map(|it| (it.0, *it.1.0)),
    );
    duel.run_for(400);
    assert_eq!((pellets.len(), rockets(duel.world()).len()), (8, 8));
    for (pellet, velocity) in pellets {
        let server_copy = duel.me().client.server_entity(pellet).unwrap();
        assert_eq!(duel.world().get(server_copy), Some(&velocity));
        assert_eq!(duel.me().client.scene().get(pellet), Some(&velocity));
    }
    assert_eq!(duel.me().new_rockets.len(), 8);
    duel.me().assert_exact();
}

#[test]
fn a_spawn_that_the_server_refuses_goes_away() {
    let mut duel = Duel::at(200);
    let hero = duel.hero();
    duel.tap(Buttons::FIRE);
    duel.world().get_mut::<Gun>(hero).unwrap().ammo = 0;
    duel.run_for(300);
    let me = duel.me();
    assert_eq!(
        (me.new_rockets.len(), &me.lost_rockets),
        (1, &me.new_rockets)
    );
    assert_eq!(
        (me.client.scene().entity_count(), me.exploded.len()),
        (1, 0)
    );
}

#[test]
fn a_spawn_that_the_server_makes_first_is_one_entity_with_one_message() {
    let mut duel = Duel::at(200);
    let (hero, player) = (duel.hero(), duel.me().client.player().unwrap());
    // The client cannot know of this shot, and learns too late that it has the ammunition for the next.
    duel.world().set_input(player, pressing(Buttons::FIRE));
    duel.run_for(2000);
    duel.world().get_mut::<Gun>(hero).unwrap().ammo = 0;
    duel.run_for(500);
    duel.tap(Buttons::FIRE);
    duel.world().get_mut::<Gun>(hero).unwrap().ammo = 1;
    duel.run_for(2000);
    let me = duel.me();
    assert_eq!(
        (me.new_rockets.len(), &me.lost_rockets),
        (2, &me.new_rockets)
    );
    assert_eq!(
        Vec::from_iter(me.fired.iter().map(|it| it.rocket)),
        me.new_rockets
    );
    assert_eq!(me.exploded.len(), 2);
}

#[test]
fn an_undone_despawn_brings_back_the_same_entity_with_its_tags_and_enabled_bits() {
    let mut duel = Duel::at(200);
    duel.tap(Buttons::FIRE);
    duel.run_for(300);
    let (rocket, server_copy) = (duel.me().new_rockets[0], rockets(duel.world())[0]);
    duel.world().disable::<Shield>(server_copy);
    duel.world().insert(server_copy, Hero);
    duel.run_until(|duel| !duel.me().client.scene().is_alive(rocket));
    duel.world().get_mut::<Fuse>(server_copy).unwrap().until += 600;
    duel.run_for(300);
    let scene = duel.me().client.scene();
    assert!(
        scene.has::<Hero>(rocket)
            && scene.has::<Shield>(rocket)
            && !scene.is_enabled::<Shield>(rocket)
    );
    assert!(scene.select::<&Trail>().map(|it| it.1.of).eq([rocket]));
}

#[test]
fn an_effect_shows_once_through_20_reruns_of_its_tick_and_rows_keep_their_order() {
    let mut duel = Duel::at(400);
    let (hero, before) = (duel.hero(), duel.me().client.statistics().rollbacks);
    duel.tap(Buttons::SPREAD);
    for health in 1..100 {
        duel.world().insert(hero, Health::new(health));
        duel.frame();
    }
    let me = duel.me();
    assert!(me.client.statistics().rollbacks - before > 80);
    let fired = Vec::from_iter(me.fired.iter().map(|it| it.rocket));
    assert_eq!((fired.len(), &fired), (8, &me.new_rockets));
    assert_eq!(
        Vec::from_iter(me.exploded.iter().map(|it| it.rocket)),
        fired
    );
    me.assert_exact();
}

#[test]
fn an_input_names_a_predicted_spawn_by_the_servers_handle() {
    let mut duel = Duel::at(200);
    let mut named = Vec::new();
    duel.tap(Buttons::FIRE);
    let rocket = duel.me().new_rockets[0];
    for _ in 0..2 {
        duel.me().client.send(Taunt::new(rocket)).unwrap();
        duel.run_for(300);
        named.push(duel.on_server::<Score>().last_taunted);
    }
    let server_copy = duel.me().client.server_entity(rocket).unwrap();
    assert_eq!(named, [Entity::NONE, server_copy]);
    assert_eq!(duel.me().get::<Score>().last_taunted, rocket);
    duel.me().assert_exact();
}

#[test]
fn a_field_that_names_a_spawn_which_no_base_had_is_no_correction() {
    let mut duel = Duel::at(900);
    duel.tap(Buttons::FIRE);
    duel.run_for(700);
    for _ in 0..55 {
        duel.pass(TICK);
        duel.me().client.keep_alive();
    }
    duel.frame();
    assert_eq!(
        (rockets(duel.world()).len(), duel.me().get::<Gun>().last),
        (0, duel.on_server::<Gun>().last)
    );
    duel.me().assert_exact();
}

#[test]
fn loss_neither_brings_back_a_rocket_nor_shows_a_part_of_one() {
    let mut duel = Duel::new(World::new(7));
    for seed in 0..2 {
        duel.join(path(200).jitter(milliseconds(20)).loss(0.1).seed(seed));
    }
    for _ in 0..40 {
        duel.tap(Buttons::FIRE);
        for _ in 0..15 {
            duel.frame();
            for client in duel.players.iter().map(|it| &it.client) {
                for world in [client.world(), client.scene()] {
                    assert_eq!(
                        world.select::<&Wobble>().count(),
                        world.select::<(&Owner, &Fuse)>().count()
                    );
                }
            }
        }
    }
    duel.run_for(2000);
    assert_eq!(
        (
            duel.me().new_rockets.len(),
            duel.me().fired.len(),
            duel.me().exploded.len()
        ),
        (40, 40, 40)
    );
}

#[test]
fn a_world_that_grows_into_the_slots_of_predicted_spawns_loses_nothing() {
    let mut duel = Duel::at(100);
    duel.tap(Buttons::SPREAD);
    let world = duel.world();
    let last = (0..40_000).map(|_| world.spawn(())).last().unwrap();
    let taken = Entity::new(64 * 512, 1);
    [taken, last]
        .into_iter()
        .for_each(|it| assert!(world.insert(it, Health::new(1))));
    duel.run_for(300);
    assert_eq!(rockets(duel.me().client.scene()).len(), 8);
    duel.run_for(1500);
    simulation::assert_scenes_equal_world(&mut duel);
}
