//! Everybody else's entities, on the interpolated timeline.

use super::*;

#[test]
fn a_rocket_is_drawn_all_the_way_to_where_it_explodes_and_goes_with_its_message() {
    for conditions in [path(200), path(200).jitter(milliseconds(20)).seed(3)] {
        let mut duel = Duel::at(100);
        duel.join(conditions);
        duel.frame_time = milliseconds(4);
        duel.tap(Buttons::FIRE);
        duel.run_until(|duel| !duel.players[1].new_rockets.is_empty());
        let (rocket, mut last) = (duel.players[1].new_rockets[0], 0.0);
        assert_eq!(duel.players[1].fired.len(), 1);
        while duel.players[1].client.scene().is_alive(rocket) {
            let drawn = duel.players[1].drawn(rocket).x;
            assert!((last..last + 0.25).contains(&drawn), "{last} to {drawn}");
            assert_eq!(duel.players[1].exploded, []);
            last = drawn;
            duel.frame();
        }
        assert_eq!(
            (last, &duel.players[1].exploded[..]),
            (19.5, &[Exploded::new(rocket, Vec2::X * 20.0)][..])
        );
    }
}

#[test]
fn discrete_values_are_as_of_the_interpolated_tick_and_the_replica_stays_the_newest() {
    let mut duel = Duel::at(100);
    let dummy = duel.world().spawn(Dummy::default());
    for frame in 0..100 {
        let next = duel.world().now().get() as u32 + 1;
        duel.world().insert(dummy, Health::new(next));
        duel.frame();
        let client = &duel.me().client;
        if frame > 20 {
            let [scene, newest] = [&**client.scene(), client.world()]
                .map(|it| it.get::<Health>(dummy).unwrap().value);
            assert_eq!(
                f64::from(scene),
                client.interpolated_tick().unwrap().floor()
            );
            assert_eq!(
                [client.scene().now().get(), client.world().now().get()],
                [scene.into(), newest.into()]
            );
            assert!(scene < newest);
        }
    }
}

#[test]
fn the_scene_tells_what_left_sight_from_what_died_and_never_has_a_secret() {
    let mut duel = Duel::at(100);
    let [spy, victim, secret] = [2, 2, 1].map(|teams| {
        let dummy = duel.world().spawn(Dummy::default());
        duel.world().insert(dummy, Seen::new(teams));
        dummy
    });
    duel.run_for(500);
    assert!(!duel.me().client.scene().is_alive(secret));
    duel.world().insert(spy, Seen::new(1));
    duel.world().despawn(victim);
    duel.run_until(|duel| !duel.me().client.scene().is_alive(spy));
    let view = duel.me().client.scene().view();
    assert_eq!(
        (view.despawned(), view.hidden()),
        (&[spy, victim][..], &[spy][..])
    );
}

#[test]
fn the_scene_knows_what_left_sight_though_it_missed_the_news() {
    let mut duel = Duel::at(100);
    let spy = duel.world().spawn(Dummy::default());
    duel.run_for(500);
    duel.me().client.set_conditions(path(100).loss(1.0));
    duel.world().insert(spy, Seen::new(1));
    duel.run_for(100);
    duel.world().despawn(spy);
    assert_eq!(duel.world().spawn(Dummy::default()).slot(), spy.slot());
    duel.run_for(100);
    duel.me().client.set_conditions(path(100));
    duel.run_until(|duel| !duel.me().client.scene().is_alive(spy));
    assert_eq!(duel.me().client.scene().view().hidden(), [spy]);
}

#[test]
fn an_entity_that_changes_hands_stays_in_both_scenes_throughout() {
    let mut duel = Duel::at(200);
    duel.join(path(50));
    let hero = duel.hero();
    for heir in [1, 0] {
        let owner = Owner::new(duel.players[heir].client.player().unwrap());
        duel.world().insert(hero, owner);
        for _ in 0..40 {
            duel.frame();
            assert!(
                duel.players
                    .iter()
                    .all(|it| it.client.scene().has::<Position>(hero))
            );
        }
        assert!(!duel.players[1 - heir].client.scene().has::<Gun>(hero));
        simulation::assert_scenes_equal_world(&mut duel);
    }
}

#[test]
fn a_new_owner_is_not_told_the_former_owners_input() {
    let datagrams = [Vec2::X, Vec2::Y].map(|aim| {
        let mut world = World::new(7);
        let (bot, heir) = (world.join(), Owner::new(PlayerId::new(2)));
        let game = mecs_net::Match::from(world).after_tick(move |game| {
            let world = game.world_mut();
            world.set_input(bot, Controls::new(Vec2::ZERO, aim, Buttons::empty()));
            if world.now().get() == 40 {
                world.insert(hero_of(world, bot).unwrap(), heir);
            }
        });
        let mut duel = Duel::new(game);
        let link = Arc::new(crate::network::Tapped(
            duel.link.client(path(0)),
            Arc::default(),
        ));
        let join = Join::default().entropy(duel.entropy.fork());
        let mut client =
            Client::<Schema>::new(link.clone(), duel.link.local_address(), join).unwrap();
        duel.run_until(|_| client.update().is_ok() && client.scene().select::<&Gun>().count() == 2);
        link.1.lock().unwrap().clone()
    });
    assert!(datagrams[0] == datagrams[1]);
}

#[test]
fn a_schema_without_prediction_has_a_scene_from_whenever_it_is_first_asked_for() {
    use crate::network::Network;
    use mecs_network_tests::{churn, field, state};
    let (mut network, mut random) = (
        Network::new(field::World::new(1)),
        fastrand::Rng::with_seed(1),
    );
    network.join(path(100).loss(0.1), Join::default());
    let mut drawn = std::collections::BTreeSet::new();
    for tick in 0..400 {
        if tick < 200 {
            churn::edit(network.world(), &mut random);
        } else {
            network
                .world()
                .select_mut::<&mut field::Velocity>()
                .for_each(|it| *it.1 = Default::default());
        }
        network.run(1);
        if tick > 100 {
            let scene = network.guests[0].client.scene();
            scene
                .view()
                .despawned()
                .iter()
                .for_each(|it| assert!(drawn.remove(it)));
            drawn.extend(scene.view().spawned());
            assert!(scene.entities().eq(drawn.iter().copied()));
        }
    }
    assert!(drawn.len() > 5);
    assert_eq!(
        state::of_server(network.world()),
        state::of_client(network.guests[0].client.scene())
    );
}

#[test]
fn a_scene_that_is_first_asked_for_after_an_update_has_that_updates_messages() {
    use crate::network::Network;
    use mecs_network_tests::{field, viewer};
    let mut network = Network::new(field::World::new(1));
    network.join_default();
    let say = viewer::Say::new(7, true, Default::default());
    network.guests[0].client.send(say).unwrap();
    network.run_until(|network| !network.guests[0].said.is_empty());
    let mut shown = Vec::<viewer::Said>::new();
    for _ in 0..60 {
        let view = network.guests[0].client.scene().view();
        shown.extend(view.messages::<viewer::Said>());
        network.run(1);
    }
    assert_eq!(shown, network.guests[0].said);
}

#[test]
fn the_last_update_of_a_match_brings_the_scene_to_its_end() {
    let mut duel = Duel::at(100);
    let dummy = duel.world().spawn(Dummy::default());
    duel.server.game_mut().end("over");
    while duel.me().client.update().is_ok() {
        duel.pass(TICK);
    }
    assert!(duel.me().client.scene().is_alive(dummy));
}
