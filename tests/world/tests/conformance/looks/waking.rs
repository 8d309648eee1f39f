//! A row sleeps until the very entity, key or cells that it looked at are touched.

use super::*;
use crate::seeds::for_seeds;
use crate::worlds::Worlds;

const LOCAL_WAYS: [Way; 11] = [
    Way::Get,
    Way::Alive,
    Way::Key,
    Way::LongKey,
    Way::Descendants,
    Way::Within,
    Way::ForEach,
    Way::Box,
    Way::Cast,
    Way::Nearest,
    Way::Space,
];
const THINGS: u32 = 400;

fn any_thing(random: &mut Rng) -> Entity {
    Entity::new(random.u32(..THINGS), 1 + random.u32(..9) / 8)
}

fn eye(way: Way, random: &mut Rng) -> Eye {
    let from = place(random);
    let to = from + place(random) / 10.0 - Vec2::splat(3.0);
    Eye::new(
        way,
        any_thing(random),
        random.u32(..200),
        from,
        to,
        3.0 * random.f32(),
    )
}

fn populated(ways: impl Iterator<Item = Way> + Clone, seed: u64) -> Worlds<Schema> {
    let mut worlds = Worlds::new(0);
    worlds.edit(|world| {
        let mut random = Rng::with_seed(seed);
        world.spawn_batch((0..THINGS).map(thing));
        world.spawn_batch(ways.clone().map(|way| Watcher {
            eye: eye(way, &mut random),
            saw: Saw::default(),
        }))
    });
    worlds.settle();
    worlds
}

fn edit(world: &mut World, random: &mut Rng) {
    let (entity, new) = (any_thing(random), thing(random.u32(..2 * THINGS)));
    match random.u8(..10) {
        0 => _ = world.despawn(entity),
        1 => _ = world.spawn(new),
        2 => _ = world.insert(entity, new.spot),
        3 => _ = world.get_mut::<Spot>(entity).map(|it| it.value.x += 0.1),
        4 => _ = world.insert(entity, new.voxel),
        5 => _ = world.insert(entity, new.badge),
        6 => _ = world.disable::<Badge>(entity) && random.bool() && world.enable::<Badge>(entity),
        7 => _ = world.insert(entity, Parent::new(any_thing(random))),
        8 => {
            _ = world
                .remove::<Spot>(entity)
                .map(|_| world.index::<Plane>().len())
        }
        _ => {
            let watcher = Entity::new(512 + random.u32(..200), 1);
            let way = random.choice(LOCAL_WAYS).unwrap();
            world.insert(watcher, eye(way, random));
        }
    }
}

#[test]
fn every_way_of_looking_gives_what_it_would_without_skipping() {
    for_seeds(3, |random| {
        let wide_ways = [
            Way::Filter,
            Way::Filter,
            Way::Filter,
            Way::Len,
            Way::Thread,
            Way::Copy,
        ];
        let ways = LOCAL_WAYS.into_iter().cycle().take(220).chain(wide_ways);
        let (mut worlds, mut calls) = (populated(ways, random.u64(..)), 0);
        let mut past = World::clone(&worlds);
        for _ in 0..60 {
            let (fork, count) = (random.fork(), [1, 2, 3, 3, 150][random.usize(..41) / 10]);
            worlds.edit(|world| {
                let mut random = fork.clone();
                (0..count).for_each(|_| edit(world, &mut random))
            });
            match random.u8(..40) {
                0 => past.clone_from(&worlds),
                1 => worlds.roll_back(&past),
                _ => {}
            }
            worlds.tick();
            calls += worlds.calls("Look");
        }
        assert!(
            calls < 60 * 226 / 2,
            "{calls} calls leave too few asleep to prove much"
        );
    });
}

#[test]
fn one_changed_thing_wakes_few_of_the_rows_that_look_in_any_way() {
    for way in LOCAL_WAYS {
        let (mut world, mut calls) = (
            World::clone(&populated(std::iter::repeat_n(way, 300), 1)),
            0,
        );
        for tick in 0..25 {
            world.reset_statistics();
            world.despawn(Entity::new(THINGS - 1 - tick, 1));
            world.spawn(thing(1000 + tick));
            world.tick();
            calls += world.statistics().map(|it| it.calls).sum::<u64>() * u64::from(tick >= 5);
        }
        assert!((1..20 * 300 / 10).contains(&calls), "{way:?}: {calls}");
    }
}

#[test]
fn a_storm_wakes_only_the_rows_that_looked_and_afterwards_few_wake_again() {
    let mut worlds = populated(std::iter::repeat_n(Way::Get, 300), 1);
    let blind = worlds.edit(|world| world.spawn_batch([Watcher::default(); 100]));
    worlds.settle();
    let mut calls_after_moving = |count: u32| {
        worlds.edit(|world| {
            let spots = world.select_mut::<&mut Spot>().take(count as usize);
            spots.for_each(|(_, spot)| spot.value.x += 1.0);
        });
        worlds.tick();
        worlds.calls("Look")
    };
    for _ in 0..20 {
        assert_eq!(calls_after_moving(THINGS), 400 - blind.len() as u64);
    }
    let calls = [(); 10].map(|()| calls_after_moving(1));
    assert!(calls[9] < 10, "{calls:?}");
}
