//! Work that lands all over a large world, and a world that was large once.

use bench_workloads::{Digest, Workload, workload};
use mecs_runtime::primitives::Random;
use mecs_runtime::replay::RecordOptions;

pub use schema::World;
use schema::*;

mod schema {
    mecs_runtime::include_schema!("scatter");
}

mod systems {
    use super::schema::*;

    pub fn attack(fighter: AttackRow, cx: &mut AttackContext) {
        cx.send(Hit::new(fighter.victim.entity, 1));
    }

    pub fn suffer(fighter: SufferRow, cx: &mut SufferContext) {
        fighter.wounds.total += cx.received::<Hit>().map(|hit| hit.damage).sum::<u32>();
    }

    pub fn movement(rock: MovementRow, cx: &mut MovementContext) {
        rock.position.value += rock.velocity.value * cx.dt();
    }
}

/// Each fighter sends a message to a random one in every tick.
pub fn messages(count: usize) -> Box<dyn Workload> {
    let (mut world, mut random) = (World::new(1), Random::new(1));
    let fighters = Vec::from_iter((0..count).map(|_| world.spawn(Fighter::default())));
    for &fighter in &fighters {
        world.insert(
            fighter,
            Victim::new(fighters[random.below(count as u32) as usize]),
        );
    }
    workload(world, World::tick, move |world| {
        let wounds = world.select::<&Wounds>().map(|(_, it)| u64::from(it.total));
        Digest::number(wounds.sum::<u64>() / count as u64)
    })
}

/// In every tick, a random hundredth of the members move to a random squad of about eight.
pub fn keys(count: usize) -> Box<dyn Workload> {
    let (mut world, mut random, count) = (World::new(1), Random::new(1), count as u32);
    let squad = move |random: &mut Random| Squad::new(random.below(count / 8));
    let members = (0..count).map(|_| Member {
        squad: squad(&mut random),
    });
    let members = Vec::from_iter(members.map(|member| world.spawn(member)));
    let step = move |world: &mut World| {
        for _ in 0..count / 100 {
            world.insert(members[random.below(count) as usize], squad(&mut random));
        }
        world.tick();
        std::hint::black_box(world.index::<BySquad>());
    };
    workload(world, step, move |world| {
        let sizes = (0..count / 8).map(|number| world.index::<BySquad>().get(number).count());
        Digest::number(sizes.sum::<usize>() == count as usize)
    })
}

/// Looks for the nearest of a square block of rocks, a cell apart, from 300 cells off each side.
pub fn nearest(count: usize) -> Box<dyn Workload> {
    let (mut world, side) = (World::new(1), count.isqrt() as i32);
    for index in 0..side * side {
        let position = Position::new(IVec2::new(index % side, index / side).as_vec2());
        world.spawn(Rock {
            position,
            ..Default::default()
        });
    }
    let middle = Vec2::splat((side - 1) as f32 / 2.0).floor();
    let places = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|way| {
        let edge = (middle + way * side as f32).clamp(Vec2::ZERO, Vec2::splat((side - 1) as f32));
        edge + way * 300.0
    });
    let step = move |distances: &mut [f32; 4]| {
        *distances = places.map(|place| {
            let found = world.index::<Nearby>().nearest(place, f32::INFINITY);
            world
                .get::<Position>(found.unwrap())
                .unwrap()
                .value
                .distance(place)
        });
    };
    workload([0.0; 4], step, |distances| Digest::floats(distances))
}

/// A world of 1,000 moving rocks, which are every `stride`th of the first of `peak`.
pub fn survivors(peak: usize, stride: usize) -> World {
    let mut world = World::new(1);
    let rock = |index: usize| Rock {
        position: Position::new(Vec2::splat((index / stride) as f32)),
        velocity: Velocity::new(Vec2::X),
    };
    let rocks = Vec::from_iter((0..peak).map(|index| world.spawn(rock(index))));
    world.tick();
    for (index, rock) in rocks.into_iter().enumerate() {
        if index % stride != 0 || index / stride >= 1000 {
            world.despawn(rock);
        }
    }
    (0..3).for_each(|_| world.tick());
    world
}

/// Clones a world into new memory.
pub fn cloning(world: World) -> Box<dyn Workload> {
    workload(world, |world| *world = world.clone(), places)
}

/// Ticks a world that is being recorded.
pub fn recording(mut world: World) -> Box<dyn Workload> {
    world.record(std::io::sink(), RecordOptions::new()).unwrap();
    workload(world, World::tick, places)
}

fn places(world: &mut World) -> Digest {
    let rocks = world.select::<&Position>();
    rocks
        .map(|(_, at)| Digest::floats(&at.value.to_array()))
        .sum()
}
