//! Matches that send less often than they tick. The simulations and the tests of prediction have some too.

use crate::network::{Network, TICK};
use crate::playing::{distant, drawn_x, say, with_runner};
use crate::secrets::{Table, ghost, with_sides};
use mecs_net::link::Conditions;
use mecs_net::{Join, Match};
use mecs_network_tests::field::{PlayerId, World};
use mecs_network_tests::sight::{Poke, Seen, Teams};
use mecs_network_tests::viewer::Said;

#[test]
fn a_client_gets_that_many_datagrams_with_acks_and_messages_and_draws_two_of_them_behind() {
    for (asked, interval) in [(u32::MAX, 1), (60, 1), (25, 2), (20, 3), (10, 6), (0, 6)] {
        let mut network = Network::new(Match::from(with_runner().0).send_rate(asked));
        network.join_default();
        network.join(Conditions::default(), Join::default().spectator());
        network.run(120);
        let received = |network: &Network| {
            [0, 1].map(|it| {
                network.guests[it]
                    .client
                    .statistics()
                    .connection
                    .datagrams_received
            })
        };
        let before = received(&network);
        for number in 0..120 {
            network.guests[0].client.send(say(number)).unwrap();
            network.step(TICK);
        }
        assert_eq!(received(&network), before.map(|it| it + 120 / interval));
        network.run(12);
        for guest in &network.guests {
            assert!(guest.said.iter().map(|it| it.number).eq(0..120));
            let delay = guest.client.statistics().interpolation_delay_ticks;
            assert!((delay - 2.0 * interval as f32).abs() < 0.1, "{delay}");
        }
    }
}

#[test]
fn interpolation_is_smooth_from_rest_and_through_loss() {
    for rate in [30, 20, 10] {
        let (mut world, runner) = with_runner();
        let velocity = world.remove::<mecs_network_tests::field::Velocity>(runner);
        let mut network = Network::new(Match::from(world).send_rate(rate));
        network.join(distant().loss(0.02), Join::default());
        network.run(200);
        network.world().insert(runner, velocity.unwrap());
        let steps = Vec::from_iter((0..1200).map(|_| {
            let before = drawn_x(&network, runner);
            network.step(TICK / 2);
            drawn_x(&network, runner) - before
        }));
        assert!(steps.iter().all(|it| (0.0..0.6).contains(it)), "at {rate}");
        assert!(steps[60..].iter().all(|&it| it > 0.4), "at {rate}");
    }
}

#[test]
fn inputs_are_applied_in_the_tick_that_was_promised_and_the_scene_shows_no_message_before_its_state()
 {
    let mut network = Network::new(Match::from(with_runner().0).send_rate(20));
    network.join(distant(), Join::default());
    network.guests[0].client.scene();
    network.run(120);
    let (mut promised, mut shown) = (Vec::new(), Vec::new());
    for number in 0..100 {
        network.step(TICK);
        let client = &mut network.guests[0].client;
        promised.extend((number < 60).then(|| client.send(say(number)).unwrap()));
        let scene = client.scene();
        for said in scene.view().messages::<Said>() {
            assert!(said.tick.get() < scene.now().get() / 3 * 3);
            shown.push(said.tick);
        }
    }
    assert_eq!(shown, promised);
}

#[test]
fn an_end_or_a_kick_between_two_sends_delivers_what_came_before() {
    for (phase, is_kick) in (0..6).flat_map(|phase| [(phase, false), (phase, true)]) {
        let (world, runner) = with_runner();
        let mut network = Network::new(Match::from(world).send_rate(10));
        network.join_default();
        network.run(30 + phase);
        let tick = network.guests[0].client.send(say(7)).unwrap();
        network.run_until(|network| network.world().now() > tick);
        match is_kick {
            true => assert!(network.server.game_mut().kick(PlayerId::new(1), "out")),
            false => network.server.game_mut().end("over"),
        }
        assert!(network.run_until(|network| network.guests[0].error.is_some()) < 20);
        assert_eq!(network.guests[0].said.len(), 1);
        if !is_kick {
            let last = network.world().now();
            let client = &network.guests[0].client;
            assert_eq!(client.world().now(), last);
            assert!(client.check_hash().unwrap().matches() && client.world().is_alive(runner));
        }
    }
}

#[test]
fn a_message_follows_the_sight_of_its_own_tick_and_a_death_reaches_its_witnesses() {
    for phase in 0..6 {
        let (mut world, _) = with_sides();
        let unit = world.spawn(ghost(Teams::RED));
        let mut table = Table::for_two(Match::from(world).send_rate(10));
        (0..phase).for_each(|_| table.step());
        for by in [Teams::RED, Teams::BLUE, Teams::empty(), Teams::RED] {
            table.world().insert(unit, Seen::new(by));
            table.world().send(Poke::new(unit, PlayerId::NONE));
            table.step();
        }
        table.settle();
        assert_eq!([0, 1].map(|it| table.guests[it].poked.len()), [2, 1]);
        (0..phase).for_each(|_| table.step());
        table.world().despawn(unit);
        table.step();
        table.world().send(Poke::new(unit, PlayerId::NONE));
        table.settle();
        assert_eq!([0, 1].map(|it| table.guests[it].poked.len()), [3, 1]);
    }
}

#[test]
#[should_panic = "set `send_rate` before the match begins"]
fn it_cannot_change_under_clients() {
    let mut network = Network::new(World::new(0));
    network.join_default();
    _ = std::mem::replace(network.server.game_mut(), World::new(0).into()).send_rate(20);
}
