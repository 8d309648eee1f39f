//! Exactness, corrections and smoothing.

use super::*;

pub fn any_controls(random: &mut fastrand::Rng) -> Controls {
    let odds = [
        (Buttons::FIRE, 20),
        (Buttons::SPREAD, 90),
        (Buttons::GUARD, 3),
        (Buttons::BLINK, 200),
    ];
    let buttons = odds.into_iter().filter(|it| random.u8(..it.1) == 0);
    let buttons = buttons.fold(Buttons::empty(), |all, it| all | it.0);
    Controls::new(Vec2::from_angle(random.f32() * 7.0), Vec2::ZERO, buttons)
}

#[test]
fn undisturbed_players_are_never_corrected_whatever_they_do() {
    [60, 20, 10].into_iter().for_each(play_undisturbed);
}

fn play_undisturbed(send_rate: u32) {
    let (mut world, mut random) = (World::new(7), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        let wall = world.spawn(());
        world.insert(wall, Wall);
        world.insert(
            wall,
            Position::new(Vec2::from_angle(random.f32() * 7.0) * (2.0 + random.f32() * 40.0)),
        );
    }
    let mut duel = Duel::new(Match::from(world).send_rate(send_rate));
    [0, 200, 300]
        .into_iter()
        .for_each(|round_trip| duel.join(path(round_trip)));
    for _ in 0..1500 {
        duel.players
            .iter_mut()
            .for_each(|it| it.controls = any_controls(&mut random));
        duel.frame();
    }
    duel.players
        .iter_mut()
        .for_each(|it| it.controls = Controls::default());
    duel.run_for(2000);
    for player in &duel.players {
        player.assert_exact();
        let shots = Gun::default().ammo - player.get::<Gun>().ammo;
        assert!(shots > 100);
        assert_eq!(player.get::<Score>().explosions, shots);
        // Everybody's, each once.
        assert_eq!(player.fired.len(), duel.players[0].fired.len());
        assert_eq!(
            [player.exploded.len(), player.new_rockets.len()],
            [player.fired.len(); 2]
        );
    }
}

#[test]
fn a_players_own_messages_reach_its_predicted_systems() {
    let mut duel = Duel::at(200);
    duel.me().client.send(Taunt::new(Entity::NONE)).unwrap();
    assert!(duel.run_until(|duel| duel.me().get::<Score>().taunts == 1) <= 2);
    duel.run_for(1000);
    assert_eq!(duel.on_server::<Score>().taunts, 1);
    duel.me().assert_exact();
}

#[test]
fn a_change_that_no_predicted_system_makes_is_no_correction() {
    let mut duel = Duel::at(200);
    let hero = duel.hero();
    duel.world().insert(hero, Health::new(3));
    duel.run_until(|duel| duel.me().get::<Health>().value == 3);
    duel.me().assert_exact();
}

#[test]
fn knockback_is_one_correction_which_the_audit_names() {
    let mut duel = Duel::at(200);
    let (hero, tick) = (duel.hero(), duel.world().now());
    duel.world().send(Knock::new(hero, Vec2::X * 0.25));
    duel.run_for(1000);
    assert_eq!(duel.me().client.statistics().corrections, 1);
    let texts = Vec::from_iter(duel.me().corrections.iter().map(Correction::to_string));
    let expected = "`Velocity.value` of {hero}, from `Walk`, was predicted as Vec2(0.0, 0.0), and is Vec2(0.25, 0.0)";
    assert_eq!(
        texts,
        [format!(
            "tick {}: {}",
            tick.get(),
            expected.replace("{hero}", &hero.to_string())
        )]
    );
    assert_eq!(duel.me().get::<Position>(), duel.on_server());
}

#[test]
fn the_server_hears_how_often_a_client_was_corrected() {
    let mut duel = Duel::at(200);
    for count in 0..3 {
        let heard = duel.server.game().clients().next().unwrap().corrections;
        assert_eq!(heard, count);
        let hero = duel.hero();
        duel.world().send(Knock::new(hero, Vec2::X * 0.25));
        duel.run_for(2000);
    }
}

#[test]
fn a_correction_is_smoothed_on_the_screen_and_never_in_the_simulation() {
    let mut duel = Duel::at(200);
    let hero = duel.hero();
    duel.world()
        .insert(hero, Position::new(Vec2::new(2.0, 0.0)));
    duel.run_until(|duel| duel.me().client.statistics().corrections == 1);
    let mut last = 0.0;
    for _ in 0..60 {
        let drawn = duel.me().drawn(hero).x;
        assert!(
            (last..=2.0).contains(&drawn) && drawn - last < 0.4,
            "{last} to {drawn}"
        );
        assert_eq!(duel.me().get::<Position>().value.x, 2.0);
        last = drawn;
        duel.frame();
    }
    assert_eq!((last, duel.me().client.statistics().corrections), (2.0, 1));
}

#[test]
fn knockback_is_smoothed_although_its_correction_is_longer_than_a_teleport() {
    let mut duel = Duel::at(300);
    let hero = duel.hero();
    duel.world().send(Knock::new(hero, Vec2::X));
    duel.run_until(|duel| duel.me().client.statistics().corrections == 1);
    assert!(duel.me().get::<Position>().value.x > 8.0 && duel.me().drawn(hero).x < 0.5);
}

#[test]
fn a_correction_between_two_ticks_goes_on_from_the_very_place_that_was_drawn() {
    for phase in 0..4 {
        let mut duel = Duel::at(200);
        duel.frame_time = milliseconds(1);
        let (hero, mut last) = (duel.hero(), 0.0);
        duel.me().link.set_conditions(path(200 + 8 * phase));
        duel.run_for(1000);
        duel.world().send(Knock::new(hero, Vec2::X));
        for _ in 0..400 {
            duel.frame();
            let drawn = duel.me().drawn(hero).x;
            assert!((-0.001..0.2).contains(&(drawn - last)), "{last} to {drawn}");
            last = drawn;
        }
        assert!(last > 8.0, "{last}");
    }
}

#[test]
fn a_teleport_is_drawn_at_one_end_or_the_other_by_everybody() {
    let mut duel = Duel::at(200);
    duel.join(path(100));
    duel.frame_time = milliseconds(3);
    let hero = duel.hero();
    for is_predicted in [true, false] {
        let from = duel.me().drawn(hero);
        let to = from + Vec2::X * BLINK;
        if is_predicted {
            duel.me().controls = Controls::new(Vec2::X, Vec2::ZERO, Buttons::BLINK);
            duel.run_until(|duel| duel.me().get::<Position>().value == to);
            duel.me().controls = Controls::default();
        } else {
            duel.world().insert(hero, Position::new(to));
        }
        for _ in 0..300 {
            duel.frame();
            assert!(
                duel.players
                    .iter()
                    .all(|it| [from, to].contains(&it.drawn(hero)))
            );
        }
        assert!(duel.players.iter().all(|it| it.drawn(hero) == to));
    }
}

/// Makes one tick's input arrive just after that tick, with a tap of the trigger in it.
pub fn fire_late(duel: &mut Duel) {
    let late = |duel: &Duel| duel.server.game().clients().next().unwrap().inputs_late;
    let (before, link) = (late(duel), duel.me().link.clone());
    link.set_conditions(path(200).loss(1.0));
    duel.tap(Buttons::FIRE);
    duel.frame();
    duel.frame();
    link.set_conditions(path(200));
    duel.run_for(300);
    assert_eq!(late(duel) - before, 1);
}

#[test]
fn a_late_input_costs_one_correction_and_its_tap_still_fires_once() {
    let mut duel = Duel::at(200);
    fire_late(&mut duel);
    duel.run_for(1500);
    assert_eq!(duel.on_server::<Gun>().ammo, Gun::default().ammo - 1);
    let me = duel.me();
    assert_eq!(
        me.client.statistics().corrections,
        1,
        "{:#?}",
        me.corrections
    );
    assert!(
        me.corrections
            .iter()
            .all(|it| it.input_was_late && it.system == Some("Shoot"))
    );
    assert_eq!(
        (me.fired.len(), me.exploded.len(), me.new_rockets.len()),
        (1, 1, 1)
    );
}

#[test]
fn new_content_costs_one_correction_and_is_then_predicted_with() {
    let mut duel = Duel::at(200);
    let (hero, mut content) = (duel.hero(), Content::default());
    let weapon = content.insert("cannon", Weapon::new(0.25)).unwrap();
    duel.world().set_content(content);
    duel.world().get_mut::<Gun>(hero).unwrap().weapon = weapon;
    duel.run_for(1000);
    duel.tap(Buttons::FIRE);
    let scene = duel.me().client.scene();
    assert_eq!(scene.asset(weapon), Some(&Weapon::new(0.25)));
    assert_eq!(
        scene.get::<Velocity>(rockets(scene)[0]).unwrap().value.x,
        0.25
    );
    duel.run_for(1500);
    assert_eq!(duel.me().client.statistics().corrections, 1);
}

#[test]
fn prediction_goes_on_after_a_reconnect_and_in_a_world_that_was_put_back() {
    let mut duel = Duel::at(200);
    let (save, hero) = (duel.world().save(), duel.hero());
    duel.me().controls = walking(Vec2::X);
    duel.tap(Buttons::SPREAD);
    let token = duel.me().client.seat_token().unwrap();
    duel.me().link.set_conditions(path(200).loss(1.0));
    duel.players.clear();
    duel.add(path(100), Join::default().resume(token));
    for is_put_back in [false, true] {
        if is_put_back {
            duel.tap(Buttons::SPREAD);
            *duel.world() = World::load(&save).unwrap();
        }
        duel.run_for(2000);
        let before = duel.me().client.statistics().corrections;
        duel.me().controls = walking(Vec2::Y);
        duel.tap(Buttons::FIRE);
        duel.me().controls = Controls::default();
        duel.run_for(2000);
        assert_eq!(
            (duel.hero(), duel.me().client.statistics().corrections),
            (hero, before)
        );
        simulation::assert_scenes_equal_world(&mut duel);
    }
}

#[test]
fn a_match_that_moves_to_another_server_keeps_its_rockets_its_past_and_exact_prediction() {
    use mecs_net::transport::{Claims, Role, TicketKey};
    let mut world = World::new(7);
    for server in 0..2 {
        let (key, mut game) = (
            TicketKey::from_bytes([server; 32]),
            mecs_net::Match::from(world),
        );
        assert_eq!(game.hold_seat(PlayerId::new(1), "ann"), server > 0);
        let mut duel = Duel::admitting(game, Admission::Tickets(key.clone()));
        let (claims, expires) = (
            Claims::new("", "ann", Role::Player).unwrap(),
            duel.link.now() + milliseconds(9000),
        );
        let ticket = key.issue(&claims, expires, &mut duel.entropy);
        duel.add(path(40), Join::default().ticket(ticket));
        duel.run_until(|duel| duel.me().client.predicted_tick().is_some());
        assert_eq!(
            rockets(duel.me().client.scene()).len(),
            8 * usize::from(server)
        );
        // The save's last input repeats until the first new one arrives.
        duel.run_for(1000);
        duel.me().corrections.clear();
        duel.me().controls = walking(Vec2::X);
        duel.tap(Buttons::SPREAD);
        duel.run_for(100);
        assert_eq!(duel.me().get::<Score>().explosions, 8 * u32::from(server));
        assert_eq!(duel.me().corrections, []);
        world = World::load(&duel.world().save()).unwrap();
        assert_eq!(world.hash(), duel.world().hash());
    }
}

#[test]
fn a_player_with_too_much_to_predict_still_plays_and_predicts_again_with_less() {
    let mut duel = Duel::at(100);
    let owner = Owner::new(duel.me().client.player().unwrap());
    for (count, is_predicted) in [(500, true), (6000, false)] {
        let things = Vec::from_iter((0..count).map(|_| {
            duel.world().spawn(Smoke {
                owner,
                ..Smoke::default()
            })
        }));
        duel.me().controls = walking(Vec2::X);
        duel.run_for(2000);
        assert_eq!(duel.me().client.predicted_tick().is_some(), is_predicted);
        duel.me().controls = Controls::default();
        duel.run_for(1000);
        simulation::assert_scenes_equal_world(&mut duel);
        things
            .into_iter()
            .for_each(|it| _ = duel.world().despawn(it));
    }
    duel.run_for(1000);
    assert!(duel.me().client.predicted_tick().is_some());
    simulation::assert_scenes_equal_world(&mut duel);
}
