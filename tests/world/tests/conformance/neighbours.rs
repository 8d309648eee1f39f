//! A row that searches around itself sleeps until something within that radius is touched.

use crate::seeds::for_seeds;
use crate::worlds::Worlds;
use fastrand::Rng;
use std::hash::{DefaultHasher, Hash, Hasher};

mecs_runtime::include_schema!("neighbours");

const COUNT: u32 = 600;

mod systems {
    use super::*;

    pub fn greet(row: GreetRow, cx: &mut GreetContext) {
        let (Habit { radius, home, .. }, mut hasher) = (*row.habit, DefaultHasher::new());
        let mut greet = |other, at: Vec2| {
            let mood = cx.get::<Mood>(other).map(|it| it.value);
            (other, mood, at.to_array().map(f32::to_bits)).hash(&mut hasher);
        };
        if row.habit.way == Way::Friend {
            greet(row.habit.friend, home);
        }
        let plane = cx.index::<Plane>();
        match row.habit.way {
            Way::ForEach | Way::Friend => plane.for_each_within(home, radius, greet),
            Way::Aside => plane.for_each_within(home + Vec2::X, radius, greet),
            Way::Within => plane.within(home, radius).for_each(|it| greet(it, home)),
            Way::WithPoints => {
                (plane.within(home, radius).with_points()).for_each(|it| greet(it.0, it.1))
            }
            Way::Nearest => {
                let nearest = plane.nearest_where(home, radius, |it| it != row.entity);
                greet(nearest.unwrap_or(Entity::NONE), home);
            }
            Way::Space => {
                let near = cx.index::<Space>().within(voxel(home), radius as i32);
                near.for_each(|it| greet(it, home));
            }
        }
        row.saw.digest = hasher.finish();
    }
}

fn voxel(at: Vec2) -> IVec3 {
    at.as_ivec2().extend(at.x as i32 % 2)
}

fn anyone(random: &mut Rng) -> Entity {
    Entity::new(random.u32(..COUNT), 1)
}

fn villager(way: Way, radius: f32, random: &mut Rng) -> Villager {
    let home = Vec2::new(random.f32(), random.f32()) * 80.0;
    Villager {
        spot: Spot::new(home),
        voxel: Voxel::new(voxel(home)),
        habit: Habit::new(way, radius, anyone(random), home),
        ..Villager::default()
    }
}

fn village(villager: impl Fn(&mut Rng) -> Villager, random: &mut Rng) -> Worlds<Schema> {
    let (mut worlds, villagers) = (
        Worlds::new(0),
        Vec::from_iter((0..COUNT).map(|_| villager(random))),
    );
    worlds.edit(|world| world.spawn_batch(villagers.clone()));
    worlds.settle();
    worlds
}

fn any_villager(random: &mut Rng) -> Villager {
    let way = random.choice(Way::ALL).unwrap();
    villager(*way, 4.0 * random.f32(), random)
}

/// Moves a villager, who then searches around the new place.
fn walk(world: &mut World, entity: Entity, step: Vec2) {
    if let Some(habit) = world.get_mut::<Habit>(entity) {
        habit.home += step;
        let home = habit.home;
        world.insert(entity, Spot::new(home));
    }
}

/// Walks every `stride`th villager and ticks. Returns how many rows were called.
fn calls_after_walking(worlds: &mut Worlds<Schema>, stride: usize, step: f32) -> u64 {
    worlds.edit(|world| {
        for slot in (0..COUNT).step_by(stride) {
            walk(world, Entity::new(slot, 1), Vec2::splat(step));
        }
    });
    worlds.tick();
    worlds.calls("Greet")
}

fn edit(world: &mut World, random: &mut Rng) {
    let (entity, new) = (anyone(random), any_villager(random));
    match random.u8(..10) {
        0 => _ = world.despawn(entity),
        1 => _ = world.spawn(new),
        2 => _ = world.insert(entity, new.spot),
        3 => _ = world.insert(entity, Spot::new(Vec2::splat(f32::NAN))),
        4 => _ = world.remove::<Spot>(entity),
        5 => _ = world.remove::<Mood>(entity),
        6 => _ = world.insert(entity, new.voxel),
        7 => _ = world.insert(entity, Mood::new(random.u32(..))),
        8 => walk(world, entity, Vec2::splat(0.08)),
        _ => walk(world, entity, new.spot.value / 40.0),
    }
}

#[test]
fn neighbours_see_what_they_would_without_skipping() {
    for_seeds(3, |random| {
        let (mut worlds, mut calls) = (village(any_villager, random), 0);
        for _ in 0..60 {
            let fork = random.fork();
            worlds.edit(|world| {
                let mut random = fork.clone();
                (0..6).for_each(|_| edit(world, &mut random))
            });
            worlds.tick();
            calls += worlds.calls("Greet");
        }
        assert!(
            calls < 60 * u64::from(COUNT) / 6,
            "{calls} calls leave too few asleep to prove much"
        );
    });
}

#[test]
fn a_step_in_and_out_of_the_radius_is_seen() {
    let mut random = Rng::with_seed(1);
    let mut worlds = village(|it| villager(Way::ForEach, 2.0, it), &mut random);
    let walker = anyone(&mut random);
    // Each is just short enough for one search to cover both of its ends.
    for _ in 0..150 {
        worlds.edit(|world| walk(world, walker, Vec2::new(-0.12, 0.0)));
        worlds.tick();
    }
    assert!(worlds.calls("Greet") < 10);
}

#[test]
fn most_sleep_while_a_twentieth_move() {
    for way in [Way::ForEach, Way::Within, Way::WithPoints] {
        let mut worlds = village(|it| villager(way, 2.0, it), &mut Rng::with_seed(1));
        let [.., calls] = [(); 4].map(|()| calls_after_walking(&mut worlds, 20, 0.05));
        assert!((30..100).contains(&calls), "{way:?}: {calls}");
    }
}

#[test]
fn a_few_towers_sleep_through_a_bustle_that_is_out_of_their_reach() {
    let mut worlds = village(|it| villager(Way::ForEach, 2.0, it), &mut Rng::with_seed(1));
    let crowd = worlds.edit(|world| {
        let crowd = world.spawn_batch([Villager::default(); 2 * COUNT as usize]);
        for &entity in &crowd {
            world.remove::<Habit>(entity);
            world.insert(entity, Spot::new(Vec2::splat(-50.0)));
        }
        crowd
    });
    for &walker in &crowd[..5] {
        worlds.edit(|world| world.insert(walker, Spot::new(Vec2::splat(-50.1))));
        worlds.tick();
    }
    assert_eq!(worlds.calls("Greet"), 0);
}

#[test]
fn tracking_stops_when_most_would_wake_anyway() {
    let mut worlds = village(|it| villager(Way::ForEach, 4.0, it), &mut Rng::with_seed(1));
    let calls = [(); 12].map(|()| calls_after_walking(&mut worlds, 5, 0.01));
    assert_eq!(calls, [u64::from(COUNT); 12]);
}
