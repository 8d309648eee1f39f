//! Orders, and finding the way.

use crate::field::*;
use game_example::schema::*;

fn has_arrived(world: &World, unit: Entity) -> bool {
    world.the::<Order>(unit).stance == Stance::Guard
}

fn walk(world: &mut World, unit: Entity, goal: Vec2) {
    assert_eq!(world.attempt(RED, march(&[unit], goal)), None);
    world.until(3000, |world| {
        assert!(world.singleton::<Terrain>().is_open(world.place_of(unit)));
        has_arrived(world, unit)
    });
    assert!(world.place_of(unit).distance(goal) < 1.0);
}

#[test]
fn a_unit_walks_around_a_wall() {
    let mut world = duel();
    let (start, goal) = (tile(13, 2), tile(17, 2));
    assert!(!world.singleton::<Terrain>().is_clear(start, goal));
    let unit = world.enlist(Team::Red, "pikeman", start);
    walk(&mut world, unit, goal);
}

#[test]
fn a_unit_reaches_any_open_point_of_a_battlefield_with_four_sectors() {
    let mut world = begun(Setup::new(2, 2000));
    let terrain = *world.singleton::<Terrain>();
    assert_eq!(terrain.sectors, IVec2::new(2, 2));
    for body in world
        .query::<Bodies>()
        .map(|body| body.entity)
        .collect::<Vec<_>>()
    {
        world.remove::<Armament>(body);
        if world.has::<Kind>(body) {
            world.despawn(body);
        }
    }
    world.singleton_mut::<Rules>().score_to_win = u32::MAX;
    let unit = world.enlist(Team::Red, "rider", MEADOW);
    let mut random = Random::new(1);
    let goals = std::iter::repeat_with(|| terrain.size() * Vec2::new(random.f32(), random.f32()));
    for goal in goals.filter(|&goal| terrain.is_open(goal)).take(20) {
        walk(&mut world, unit, goal);
    }
}

#[test]
fn a_crowd_shares_one_route_spreads_out_and_comes_to_rest() {
    let mut world = duel();
    let units: Vec<_> = (0..30)
        .map(|_| world.enlist(Team::Red, "archer", tile(3, 12)))
        .collect();
    let goal = tile(24, 12);
    world.attempt(RED, march(&units, goal));
    world.until(2000, |world| {
        units.iter().all(|&unit| {
            has_arrived(world, unit) && world.the::<Velocity>(unit).value == Vec2::ZERO
        })
    });
    assert_eq!(world.query::<Routes>().count(), 1);
    for &unit in &units {
        let place = world.place_of(unit);
        assert!(place.distance(goal) < 6.0);
        assert_eq!(world.index::<Nearby>().within(place, 0.5).len(), 1);
    }
}

#[test]
fn idle_units_sleep_between_rare_turns() {
    let mut world = duel();
    for x in 0..20 {
        world.enlist(Team::Red, "archer", tile(x, 0));
    }
    world.advance(64);
    world.reset_statistics();
    world.advance(320);
    let calls = |name| {
        world
            .statistics()
            .find(|system| system.name == name)
            .unwrap()
            .calls
    };
    // Each turn takes one call to think, and one that finds the unit resting again.
    assert_eq!(calls("Steering"), 20 * 10 * 2);
    assert_eq!(
        [
            calls("Movement"),
            calls("Slowing"),
            calls("Wounding"),
            calls("Survey")
        ],
        [0; 4]
    );
}

#[test]
fn a_command_moves_only_the_senders_living_units() {
    let mut world = duel();
    let own = world.enlist(Team::Red, "archer", tile(0, 0));
    let foreign = world.enlist(Team::Blue, "archer", tile(30, 0));
    let dead = world.enlist(Team::Red, "archer", tile(0, 1));
    world.despawn(dead);
    let others = [
        foreign,
        dead,
        Entity::NONE,
        world.base_of(Team::Red),
        Entity::from_bits(u64::MAX),
    ];
    assert_eq!(
        world.attempt(RED, march(&others, MEADOW)),
        Some(Refusal::NotYours)
    );
    assert_eq!(world.attempt(RED, march(&[foreign, own], MEADOW)), None);
    assert_eq!(world.the::<Order>(own).goal, MEADOW);
    assert_eq!(world.the::<Order>(foreign), Order::default());
}

#[test]
fn a_goal_in_a_wall_or_off_the_battlefield_is_refused() {
    let mut world = duel();
    let unit = world.enlist(Team::Red, "archer", MEADOW);
    let edge = world.singleton::<Terrain>().size().x;
    let outside = [-0.1, edge, f32::INFINITY, f32::NAN].map(|x| Vec2::new(x, 1.0));
    for goal in outside.into_iter().chain([tile(15, 2)]) {
        assert_eq!(
            world.attempt(RED, assault(&[unit], goal)),
            Some(Refusal::Blocked)
        );
    }
    assert_eq!(world.the::<Order>(unit), Order::default());
}

#[test]
fn only_a_living_enemy_can_be_a_target() {
    let mut world = duel();
    let unit = world.enlist(Team::Red, "archer", MEADOW);
    let point = world.query::<CapturePoints>().next().unwrap().entity;
    let dead = world.enlist(Team::Blue, "archer", MEADOW);
    world.despawn(dead);
    for target in [unit, world.base_of(Team::Red), point, dead, Entity::NONE] {
        assert_eq!(
            world.attempt(RED, attack(&[unit], target)),
            Some(Refusal::NoSuchEnemy)
        );
    }
    let base = world.base_of(Team::Blue);
    world.dummy(Team::Red, "rider", world.place_of(base) + Vec2::Y * 4.0);
    world.tick();
    assert_eq!(world.attempt(RED, attack(&[unit], base)), None);
}

#[test]
fn guard_stops_a_walking_unit() {
    let mut world = duel();
    let unit = world.enlist(Team::Red, "rider", tile(0, 0));
    world.attempt(RED, march(&[unit], tile(30, 0)));
    world.advance(30);
    world.attempt(RED, command(&[unit], Intent::Guard));
    world.advance(10);
    let place = world.place_of(unit);
    world.advance(60);
    assert!(place.x > tile(1, 0).x);
    assert_eq!(world.place_of(unit), place);
}

#[test]
fn editing_the_map_reroutes_units_and_frees_those_walled_in() {
    let mut world = duel();
    let (walker, buried) = (
        world.enlist(Team::Red, "rider", tile(2, 13)),
        world.enlist(Team::Red, "rider", tile(9, 13)),
    );
    let goal = tile(20, 13);
    world.attempt(RED, march(&[walker], goal));
    world.advance(20);

    let mut edited = content();
    let map = edited.entry::<Map>("crossroads").unwrap();
    map.rows[13] = Str::new(".........#").unwrap();
    world.set_content(edited);
    world.tick();
    assert!(!world.singleton::<Terrain>().is_open(tile(9, 13)));
    walk(&mut world, walker, goal);

    world.attempt(RED, march(&[buried], tile(6, 13)));
    world.until(200, |world| has_arrived(world, buried));
}
