//! Replication alone, with each datagram's fate chosen by the test.

use fastrand::Rng;
use mecs_network_tests::direct::{Direct, Payload};
use mecs_network_tests::field::*;
use mecs_network_tests::{churn, state, viewer};
use mecs_runtime::delta::{Follower, Reader};

fn with_movers(count: usize, speed: f32) -> (Direct, Vec<Entity>) {
    let (mut world, mut random) = (World::new(0), Rng::with_seed(1));
    let movers = (0..count).map(|_| churn::spawn_mover(&mut world, &mut random, speed));
    let movers = movers.collect();
    (Direct::new(world), movers)
}

/// A client that has one entity at rest.
fn with_unit() -> (Direct, Entity) {
    let (mut direct, units) = with_movers(1, 0.0);
    direct.step();
    (direct, units[0])
}

fn set_health(direct: &mut Direct, unit: Entity, current: u16) -> Vec<Payload> {
    direct.world.insert(unit, Health::new(current, 100));
    direct.tick()
}

fn seen_health(direct: &Direct, unit: Entity) -> Option<u16> {
    Some(direct.seen.get::<viewer::Health>(unit)?.current)
}

fn receive_unanswered(direct: &mut Direct, payloads: &[Payload]) {
    for payload in payloads {
        assert_eq!(direct.receive(&payload.bytes), Ok(true));
    }
}

fn answer(direct: &mut Direct, payloads: &[Payload], is_kept: bool) {
    for payload in payloads {
        direct.subscription.answer(payload.tag, is_kept);
    }
}

#[test]
fn a_lost_last_update_is_made_up_for_in_a_world_at_rest() {
    let (mut direct, unit) = with_unit();
    let lost = set_health(&mut direct, unit, 5);
    let before = direct.replica.complete_through();
    (0..20).for_each(|_| _ = direct.step());
    assert_eq!(seen_health(&direct, unit), Some(100));
    assert_eq!(direct.replica.complete_through(), before);
    answer(&mut direct, &lost, false);
    direct.step();
    assert_eq!(seen_health(&direct, unit), Some(5));
    assert_eq!(direct.replica.complete_through(), Some(direct.world.now()));
    direct.assert_converged();
}

#[test]
fn a_value_that_returns_to_its_baseline_reaches_a_client_that_holds_the_one_between() {
    let (mut direct, unit) = with_unit();
    let between = set_health(&mut direct, unit, 5);
    receive_unanswered(&mut direct, &between);
    assert_eq!(seen_health(&direct, unit), Some(5));
    let back = set_health(&mut direct, unit, 100);
    direct.deliver(&back);
    assert_eq!(seen_health(&direct, unit), Some(100));
    direct.assert_converged();
}

#[test]
fn datagrams_and_answers_in_any_order_and_number_converge() {
    let mut hash_count = 0;
    for seed in 0..60 {
        let (mut direct, mut random) = (Direct::new(World::new(0)), Rng::with_seed(seed));
        let (mut travelling, mut answers) = (Vec::<Payload>::new(), Vec::new());
        let (budget, patience) = (random.usize(1..6), random.u8(1..60));
        for _ in 0..200 {
            (0..random.u8(..4)).for_each(|_| churn::edit(&mut direct.world, &mut random));
            travelling.extend(direct.tick_within(budget));
            random.shuffle(&mut travelling);
            travelling.retain(|payload| {
                if random.u8(..patience) > 0 {
                    return true;
                }
                let is_kept = random.u8(..4) > 0 && direct.receive(&payload.bytes).unwrap();
                answers.push((payload.tag, is_kept));
                random.u8(..8) == 0
            });
            random.shuffle(&mut answers);
            answers.retain(|&(tag, is_kept)| {
                let is_now = random.u8(..patience) == 0;
                if is_now {
                    direct.subscription.answer(tag, is_kept);
                }
                !is_now || random.u8(..8) == 0
            });
            if random.u8(..8) == 0 {
                let check = direct.replica.check_hash(Reader::new(&direct.seen));
                assert!(check.is_none_or(|check| check.matches()), "seed {seed}");
                hash_count += usize::from(check.is_some());
            }
        }
        answers
            .into_iter()
            .for_each(|(tag, is_kept)| direct.subscription.answer(tag, is_kept));
        answer(&mut direct, &travelling, false);
        direct.step();
        travelling
            .iter()
            .for_each(|payload| _ = direct.receive(&payload.bytes).unwrap());
        assert!(
            state::of_client(&direct.seen) == state::of_server(&direct.world),
            "seed {seed}"
        );
    }
    assert!(hash_count > 50, "{hash_count}");
}

#[test]
fn a_new_client_is_not_owed_a_page_that_has_long_been_empty() {
    let (mut direct, units) = with_movers(600, 0.0);
    direct.step();
    (units[1..].iter()).for_each(|&unit| _ = direct.world.despawn(unit));
    (0..200).for_each(|_| _ = direct.step());
    direct.rejoin();
    (0..2).for_each(|_| _ = direct.step());
    assert_eq!(direct.subscription.covered(), direct.world.now().get());
    direct.assert_converged();
}

#[test]
fn a_datagram_whose_baseline_is_forgotten_is_declined() {
    let (mut direct, unit) = with_unit();
    let overtaken = set_health(&mut direct, unit, 1);
    for health in 2..200 {
        let payloads = set_health(&mut direct, unit, health);
        direct.deliver(&payloads);
    }
    assert_eq!(direct.receive(&overtaken[0].bytes), Ok(false));
    direct.assert_converged();
}

#[test]
fn slot_reuse_between_two_sends_leaves_no_ghost() {
    let (mut direct, old) = with_unit();
    direct.world.insert(old, Marked);
    direct.step();
    let twin = Mover {
        position: *direct.world.get(old).unwrap(),
        health: *direct.world.get(old).unwrap(),
        ..Mover::default()
    };
    direct.world.despawn(old);
    let brief = direct.world.spawn(twin);
    let lost = direct.tick();
    direct.world.despawn(brief);
    let new = direct.world.spawn(twin);
    assert_eq!(new.slot(), old.slot());
    direct.step();
    receive_unanswered(&mut direct, &lost);
    assert_eq!(direct.seen.entities().collect::<Vec<_>>(), [new]);
    assert!(!direct.seen.has::<viewer::Marked>(new));
    direct.assert_converged();
}

#[test]
fn a_reference_to_an_entity_that_has_not_arrived_resolves_to_nothing() {
    let (mut direct, unit) = with_unit();
    let friend = direct.world.spawn(());
    direct.world.insert(friend, Marked);
    let lost = direct.tick();
    let label = Label {
        friend: Some(friend).into(),
        ..Label::default()
    };
    direct.world.insert(unit, label);
    direct.step();
    assert_eq!(
        direct.seen.get::<viewer::Label>(unit).unwrap().friend,
        Some(friend)
    );
    assert!(!direct.seen.is_alive(friend));
    answer(&mut direct, &lost, false);
    direct.step();
    assert!(direct.seen.has::<viewer::Marked>(friend));
}

#[test]
fn the_parts_of_a_large_entity_never_show_on_another_in_its_slot() {
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        let ((mut direct, old), mut random) = (with_unit(), Rng::with_seed(2));
        churn::make_large(&mut direct.world, old, &mut random);
        direct.step();
        let before = state::of_server(&direct.world);
        direct.world.despawn(old);
        let new = churn::spawn_mover(&mut direct.world, &mut random, 0.0);
        churn::make_large(&mut direct.world, new, &mut random);
        let (payloads, after) = (direct.tick(), state::of_server(&direct.world));
        assert!((2..=3).contains(&payloads.len()));
        for payload in order.into_iter().filter_map(|index| payloads.get(index)) {
            direct.deliver(std::slice::from_ref(payload));
            for (entity, components) in state::of_client(&direct.seen) {
                let own = after.get(&entity).unwrap_or_else(|| &before[&entity]);
                assert!(components.iter().all(|component| own.contains(component)));
            }
        }
        direct.assert_converged();
    }
}

#[test]
fn each_datagram_of_a_large_page_is_useful_alone_and_splits_no_small_entity() {
    let (mut direct, _) = with_movers(512, 0.0);
    let (payloads, expected) = (direct.tick(), state::of_server(&direct.world));
    let mut total = 0;
    assert!(payloads.len() >= 3);
    for payload in &payloads {
        let mut alone = Direct::new(World::new(0));
        assert_eq!(alone.receive(&payload.bytes), Ok(true));
        assert_eq!(alone.replica.complete_through(), None);
        let seen = state::of_client(&alone.seen);
        assert!(
            seen.iter()
                .all(|(entity, components)| expected[entity] == *components)
        );
        total += alone.seen.entity_count();
    }
    assert_eq!(total, 512);
}

#[test]
fn what_is_not_replicated_leaves_no_trace_on_the_wire() {
    let wire = |has_secrets: bool| {
        let (mut direct, unit) = with_unit();
        let mut bytes = Vec::new();
        for step in 0..20 {
            if has_secrets {
                let hidden = direct.world.spawn(());
                direct.world.insert(hidden, Secret::new(step));
                direct.world.insert(unit, Secret::new(step));
            }
            let payloads = set_health(&mut direct, unit, step as u16 / 8);
            direct.deliver(&payloads);
            bytes.extend(payloads.into_iter().map(|payload| payload.bytes));
        }
        bytes
    };
    assert_eq!(wire(true), wire(false));
}

#[test]
fn an_entity_is_known_only_while_it_has_a_replicated_component() {
    let mut direct = Direct::new(World::new(0));
    let entity = direct.world.spawn(());
    for is_marked in [false, true, false, true] {
        match is_marked {
            true => _ = direct.world.insert(entity, Marked),
            false => _ = direct.world.remove::<Marked>(entity),
        }
        direct.step();
        assert_eq!(direct.seen.is_alive(entity), is_marked);
    }
}

#[test]
fn a_change_after_70_000_idle_ticks_across_the_32_bit_wrap_is_a_small_difference() {
    let (mut world, mut random) = (World::new(0), Rng::with_seed(1));
    let unit = world.spawn(());
    churn::make_large(&mut world, unit, &mut random);
    Follower::new(&mut world).set_now((1 << 32) - 1000);
    let mut direct = Direct::new(world);
    assert!(direct.step() > 2048);
    let idle_bytes: usize = (0..70_000).map(|_| direct.step()).sum();
    assert!(idle_bytes < 70_000 * 4, "{idle_bytes}");
    direct.world.get_mut::<Atlas>(unit).unwrap().words[9] += 1;
    assert!(direct.step() < 64);
    assert_eq!(direct.seen.now(), direct.world.now());
    direct.assert_converged();
}

#[test]
fn a_client_with_one_datagram_a_tick_gets_every_entity_in_turn_and_only_new_values() {
    let (mut direct, movers) = with_movers(2000, 5.0);
    let mut heard_at = vec![0; movers.len()];
    for tick in 0..120 {
        let payloads = direct.tick_within(1);
        let mut view = viewer::View::new();
        view.update(&mut direct.seen);
        direct.deliver(&payloads);
        view.update(&mut direct.seen);
        for &mover in view
            .changed::<viewer::Position>()
            .iter()
            .chain(view.spawned())
        {
            let seen = direct.seen.get::<viewer::Position>(mover).unwrap();
            assert_eq!(
                seen.value,
                direct.world.get::<Position>(mover).unwrap().value
            );
            heard_at[mover.slot() as usize] = tick;
        }
    }
    assert!(heard_at.iter().all(|&tick| tick >= 100));
    assert!(direct.replica.complete_through() >= Some(Tick::new(90)));
}

#[test]
fn a_page_that_arrived_in_pieces_is_sent_in_one_again() {
    let resting_cost = |budget: usize| {
        let (mut direct, movers) = with_movers(512, 0.0);
        for _ in 0..20 {
            let payloads = direct.tick_within(budget);
            direct.deliver(&payloads);
        }
        let mut cost = 0;
        for step in 1..10 {
            for &mover in movers.iter().step_by(100) {
                direct.world.insert(mover, Health::new(step, 100));
            }
            cost = direct.step();
        }
        cost
    };
    assert_eq!(resting_cost(1), resting_cost(usize::MAX));
}

#[test]
fn a_world_that_is_replaced_by_its_past_is_followed_back() {
    let (mut direct, mut random) = (Direct::new(World::new(0)), Rng::with_seed(3));
    let mut play = |direct: &mut Direct| {
        for _ in 0..50 {
            (0..4).for_each(|_| churn::edit(&mut direct.world, &mut random));
            direct.step();
        }
    };
    play(&mut direct);
    let past = direct.world.clone();
    for is_in_place in [true, false] {
        play(&mut direct);
        match is_in_place {
            true => direct.world.clone_from(&past),
            false => direct.world = World::load(&past.save()).unwrap(),
        }
        direct.step();
        assert_eq!(direct.seen.now(), Tick::new(51));
        direct.assert_converged();
    }
}

#[test]
fn a_replica_that_differs_fails_its_hash_check() {
    let (mut direct, unit) = with_unit();
    direct.seen.insert(unit, viewer::Health::new(1, 1));
    let check = direct.replica.check_hash(Reader::new(&direct.seen));
    assert!(!check.unwrap().matches());
}
