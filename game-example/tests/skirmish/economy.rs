//! Capture points, gold and training.

use crate::field::*;
use game_example::schema::*;

const ARCHER: Asset<UnitKind> = Asset::named("archer");

fn gold(world: &World, team: Team) -> u32 {
    world.singleton::<Treasury>().gold[team.index()]
}

fn first_point(world: &World) -> (Entity, Vec2) {
    let point = world.query::<CapturePoints>().next().unwrap();
    (point.entity, point.position.value)
}

#[test]
fn a_captured_point_pays_its_owner() {
    let mut world = duel();
    let (point, place) = first_point(&world);
    world.enlist(Team::Blue, "archer", place);
    assert!(world.until(200, |world| world.has::<Owner>(point)) > 60);
    assert_eq!(world.the::<Owner>(point).team, Team::Blue);

    let red_before = gold(&world, Team::Red);
    world.advance(3 * u64::from(world.singleton::<Rules>().payday_ticks));
    let from_base = world.the::<Income>(world.base_of(Team::Red)).gold;
    assert_eq!(gold(&world, Team::Red) - red_before, 3 * from_base);
    assert_eq!(
        gold(&world, Team::Blue) - gold(&world, Team::Red),
        3 * world.the::<Income>(point).gold
    );
}

#[test]
fn a_point_changes_hands_only_to_a_majority() {
    let mut world = duel();
    let (point, place) = first_point(&world);
    world.insert(point, Owner::new(Team::Red));
    world.dummy(Team::Red, "archer", place + Vec2::X);
    world.dummy(Team::Blue, "archer", place - Vec2::X);
    world.advance(300);
    assert_eq!(world.the::<Owner>(point).team, Team::Red);
    world.dummy(Team::Blue, "archer", place + Vec2::Y);
    world.until(200, |world| world.the::<Owner>(point).team == Team::Blue);
}

#[test]
fn bought_units_are_paid_for_at_once_and_appear_one_by_one() {
    let mut world = duel();
    world.tick();
    let (base, kind, before) = (
        world.base_of(Team::Red),
        *world.asset(ARCHER).unwrap(),
        gold(&world, Team::Red),
    );
    world.input(RED, Train::new(base, ARCHER));
    assert_eq!(world.attempt(RED, Train::new(base, ARCHER)), None);
    assert_eq!(before - gold(&world, Team::Red), 2 * kind.cost);
    for count in 1..=2 {
        let ticks = world.until(600, |world| {
            world.index::<Armies>().get(Team::Red).count() == count
        });
        assert_eq!(ticks, u64::from(kind.training_ticks));
    }
    for unit in world.index::<Armies>().get(Team::Red) {
        assert_eq!(world.the::<Kind>(unit).id, ARCHER);
        assert!(world.place_of(unit).distance(world.place_of(base)) < 4.0);
    }
}

#[test]
fn a_refused_purchase_costs_nothing() {
    let mut world = duel();
    world.tick();
    let (own, foreign) = (world.base_of(Team::Red), world.base_of(Team::Blue));
    let unit = world.enlist(Team::Red, "archer", MEADOW);
    let short = world.asset(ARCHER).unwrap().cost - 1;
    world.singleton_mut::<Treasury>().gold[Team::Red.index()] = short;
    for (train, reason) in [
        (Train::new(foreign, ARCHER), Refusal::NotYours),
        (Train::new(unit, ARCHER), Refusal::NotYours),
        (Train::new(own, Asset::named("dragon")), Refusal::NoSuchKind),
        (Train::new(own, ARCHER), Refusal::TooLittleGold),
    ] {
        assert_eq!(world.attempt(RED, train), Some(reason));
        assert_eq!(gold(&world, Team::Red), short);
    }
}

#[test]
fn purchases_in_one_tick_cannot_overfill_a_queue() {
    let mut world = duel();
    world.tick();
    let base = world.base_of(Team::Red);
    world.singleton_mut::<Treasury>().gold[Team::Red.index()] = 10_000;
    for _ in 0..QUEUE_LENGTH {
        world.input(RED, Train::new(base, ARCHER));
    }
    for _ in 0..2 {
        assert_eq!(
            world.attempt(RED, Train::new(base, ARCHER)),
            Some(Refusal::QueueFull)
        );
    }
    assert!(world.the::<Barracks>(base).queue.is_full());
    assert_eq!(
        10_000 - gold(&world, Team::Red),
        QUEUE_LENGTH as u32 * world.asset(ARCHER).unwrap().cost
    );
}
