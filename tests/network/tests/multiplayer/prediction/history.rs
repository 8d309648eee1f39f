//! Lag compensation.

use super::held::in_every_way;
use super::*;
use mecs_runtime::replay::{RecordOptions, Replay};

fn runner(world: &mut World) -> Entity {
    world.spawn(Dummy {
        velocity: Velocity::new(Vec2::X),
        ..Dummy::default()
    })
}

/// Zaps at `aim` on the x axis, as one who was looking so many ticks back.
fn zap(
    world: &mut World,
    (player, tick): (PlayerId, &dyn Fn(&mut World)),
    back: f64,
    aim: f32,
) -> Vec<Zapped> {
    world.set_input(
        player,
        Controls::new(Vec2::ZERO, Vec2::X * aim, Buttons::ZAP),
    );
    world.set_viewpoint(player, world.now().get() as f64 - back);
    tick(world);
    world.sent::<Zapped>().copied().collect()
}

#[test]
fn a_rewind_blends_and_is_clamped_to_the_history_and_to_the_present() {
    in_every_way(|world, player, tick| {
        let target = runner(world);
        (0..100).for_each(|_| tick(world));
        for (claimed, granted) in [
            (0.0, 0.0),
            (5.25, 5.25),
            (32.0, 32.0),
            (32.5, 32.0),
            (1e12, 32.0),
            (-9.0, 0.0),
            (f64::NAN, 0.0),
        ] {
            let drawn = world.get::<Position>(target).unwrap().value.x - granted;
            let zapped = zap(world, (player, tick), claimed, drawn);
            assert_eq!(
                zapped,
                [Zapped::new(target, Vec2::X * drawn, target)],
                "{claimed}"
            );
        }
    });
}

#[test]
fn a_rewind_passes_over_the_dead_the_unborn_and_a_slots_former_entity() {
    in_every_way(|world, player, tick| {
        let dead = runner(world);
        (0..20).for_each(|_| tick(world));
        world.despawn(dead);
        let unborn = runner(world);
        assert_eq!(unborn.slot(), dead.slot());
        tick(world);
        assert_eq!(zap(world, (player, tick), 5.0, 16.0), []);
        assert_eq!(
            zap(world, (player, tick), 1.0, 1.0),
            [Zapped::new(unborn, Vec2::X, unborn)]
        );
    });
}

#[test]
fn a_rewind_does_not_blend_a_teleport_and_leaves_the_players_own_hero_in_the_present() {
    in_every_way(|world, player, tick| {
        let (target, hero) = (
            world.spawn(Dummy::default()),
            hero_of(world, player).unwrap(),
        );
        (0..5).for_each(|_| tick(world));
        world.insert(target, Position::new(Vec2::X * 50.0));
        world.insert(hero, Position::new(Vec2::X * 3.0));
        tick(world);
        assert_eq!(
            zap(world, (player, tick), 0.5, 3.0),
            [Zapped::new(target, Vec2::ZERO, hero)]
        );
    });
}

#[test]
fn the_past_is_state() {
    let [mut first, mut second] = [1.0, 2.0].map(|x| {
        let mut world = World::new(7);
        let target = world.spawn(Dummy {
            position: Position::new(Vec2::X * x),
            ..Dummy::default()
        });
        world.tick();
        world.insert(target, Position::default());
        world.tick();
        world
    });
    let differences = first.differences(&second, 9);
    let [difference] = &differences[..] else {
        panic!("{differences:?}")
    };
    assert_eq!(
        (&*difference.subject, &*difference.field),
        ("Position from tick 1 until 2", "value")
    );
    for _ in 0..32 {
        assert_ne!(first.hash(), second.hash());
        assert_eq!(first.clone().hash(), first.hash());
        first.tick();
        second.tick();
    }
    assert_eq!(first.save(), second.save());
}

#[test]
fn the_server_rewinds_to_the_very_place_that_was_drawn_and_a_replay_seeks_to_the_shot() {
    let (file, mut duel) = (tempfile::NamedTempFile::new().unwrap(), Duel::at(200));
    duel.world()
        .record_file(file.path(), RecordOptions::new().keyframe_interval(7))
        .unwrap();
    let target = duel.world().spawn(Dummy {
        position: Position::new(Vec2::Y * 9.0),
        ..Dummy::default()
    });
    for shot in 0..20 {
        duel.world()
            .insert(target, Velocity::new(Vec2::from_angle(shot as f32) * 0.3));
        duel.run_for(200 + 5 * shot);
        let drawn = duel.me().drawn(target);
        duel.me().controls.aim = drawn;
        duel.me()
            .client
            .set_input(Controls::new(Vec2::ZERO, drawn, Buttons::ZAP))
            .unwrap();
        duel.run_until(|duel| duel.world().sent::<Zapped>().len() > 0);
        let expected = [Zapped::new(target, drawn, target)];
        assert!(duel.world().sent::<Zapped>().eq(&expected), "{shot}");

        let mut replay = Replay::<Schema>::open(std::fs::read(file.path()).unwrap()).unwrap();
        replay.seek(duel.world().now() - 1).unwrap();
        assert!(replay.step().unwrap() && replay.world().sent::<Zapped>().eq(&expected));
    }
}

#[test]
fn a_rewind_has_the_hosts_edits_as_clients_saw_them_and_so_has_a_replay() {
    for is_in_hook in [false, true] {
        let (file, mut world) = (tempfile::NamedTempFile::new().unwrap(), World::new(7));
        let target = world.spawn(Dummy::default());
        world
            .record_file(file.path(), RecordOptions::new())
            .unwrap();
        let place = move |world: &mut World| {
            let x = 9.0 + world.now().get() as f32 * 0.5;
            world.insert(target, Position::new(Vec2::X * x));
        };
        let game = mecs_net::Match::from(world);
        let mut duel = Duel::new(game.after_tick(move |game| {
            if is_in_hook {
                place(game.world_mut())
            }
        }));
        duel.join(path(200));
        let mut drawn = Vec2::ZERO;
        for frame in 0.. {
            if !is_in_hook {
                place(duel.world());
            }
            if frame == 40 {
                drawn = duel.me().drawn(target);
                duel.me().controls.aim = drawn;
                let zap = Controls::new(Vec2::ZERO, drawn, Buttons::ZAP);
                duel.me().client.set_input(zap).unwrap();
            }
            duel.frame();
            if frame == 99 || duel.world().sent::<Zapped>().len() > 0 {
                break;
            }
        }
        let expected = [Zapped::new(target, drawn, target)];
        assert!(duel.world().sent::<Zapped>().eq(&expected), "{is_in_hook}");

        let mut replay = Replay::<Schema>::open(std::fs::read(file.path()).unwrap()).unwrap();
        while replay.step().unwrap() {}
        assert_eq!(replay.world().hash(), duel.world().hash());
    }
}

#[test]
fn at_a_lower_send_rate_a_target_that_moves_straight_is_rewound_to_where_it_was_drawn() {
    let mut duel = Duel::new(Match::from(World::new(7)).send_rate(20));
    duel.join(path(100));
    let target = runner(duel.world());
    for shot in 0..6 {
        duel.run_for(400 + 17 * shot);
        let drawn = duel.me().drawn(target);
        duel.me().controls.aim = drawn;
        let shot = Controls::new(Vec2::ZERO, drawn, Buttons::ZAP);
        duel.me().client.set_input(shot).unwrap();
        duel.run_until(|duel| duel.world().sent::<Zapped>().len() > 0);
        let zapped = *duel.world().sent::<Zapped>().next().unwrap();
        assert!(
            zapped.drawn.distance(drawn) < 1e-3,
            "{zapped:?} for {drawn:?}"
        );
    }
}

#[test]
fn the_send_rate_changes_no_hash_although_the_host_edits_after_each_tick() {
    let hashes = [60, 10].map(|rate| {
        let mut world = World::new(7);
        let target = runner(&mut world);
        let game = Match::from(world).send_rate(rate).after_tick(move |game| {
            game.world_mut()
                .get_mut::<Position>(target)
                .unwrap()
                .value
                .y += 1.0;
        });
        let mut duel = Duel::new(game);
        duel.run_for(1000);
        duel.world().hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_predicted_system_rewinds_to_the_place_that_was_drawn_at_any_frame_rate_or_send_rate() {
    let rough = path(100).jitter(milliseconds(20)).loss(0.05).seed(1);
    for (frame_time, send_rate, path, is_exact) in [
        (7, 60, path(100), true),
        (33, 60, path(100), true),
        (100, 60, path(100), true),
        (7, 20, path(100), false),
        (16, 60, rough, false),
    ] {
        let mut duel = Duel::new(Match::from(World::new(7)).send_rate(send_rate));
        duel.frame_time = milliseconds(frame_time);
        duel.join(path);
        let (hero, target) = (duel.hero(), duel.world().spawn(Dummy::default()));
        duel.world().insert(hero, Watch::new(target, None.into()));
        duel.run_for(2000);
        let (before, mut count) = (duel.me().client.statistics().corrections, 0);
        for frame in 0..3000 / frame_time {
            let way = Vec2::from_angle((frame * frame_time) as f32 / 100.0);
            match frame == 2000 / frame_time {
                true => _ = duel.world().despawn(target),
                false => _ = duel.world().insert(target, Velocity::new(way)),
            }
            let client = &duel.me().client;
            let drawn = client.interpolate(target, |at: &Position| at.value);
            let ticks = client.statistics().predicted_ticks;
            duel.frame();
            if duel.me().client.statistics().predicted_ticks > ticks {
                let seen = duel.me().get::<Watch>().at.get();
                let is_near = match seen.zip(drawn) {
                    Some((seen, drawn)) => seen.distance(drawn) < 0.001,
                    None => seen == drawn,
                };
                assert!(
                    is_near,
                    "{frame_time} ms, {send_rate} Hz: {seen:?}, {drawn:?}"
                );
                count += 1;
            }
        }
        assert!(count >= 30 && duel.me().get::<Watch>().at.get().is_none());
        let corrections = duel.me().client.statistics().corrections - before;
        assert!(
            !is_exact || corrections == 0,
            "{frame_time} ms: {corrections}"
        );
    }
}
