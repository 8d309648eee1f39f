//! The battle as a chain of bevy_ecs systems on one thread, with one sync point at the end.

use bench_workloads::battle::{self, Field, SLOW_TICKS};
use bench_workloads::{Workload, workload};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

use super::grid::Grid;
use super::{
    Goal, Health, Hit, Inspected, Position, Serial, Slowed, Target, Velocity, Weapon, digest, unit,
};

/// The battle in bevy_ecs.
pub fn bevy(field: Field) -> Box<dyn Workload> {
    let mut world = World::new();
    world.spawn_batch(field.armies().map(unit::<Entity>));
    world.insert_resource(Battle {
        field,
        now: 0,
        grid: Grid::new(field),
        hits: Vec::new(),
    });
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
        .add_systems((index, aim, fire, steer, advance, take_hits, thaw).chain_ignore_deferred());
    workload(
        world,
        move |world| {
            schedule.run(world);
            world.resource_mut::<Battle>().now += 1;
            world.clear_trackers();
        },
        |world| world.query::<Inspected>().iter(world).map(digest).sum(),
    )
}

#[derive(Resource)]
struct Battle {
    field: Field,
    now: u64,
    grid: Grid<Entity>,
    hits: Vec<Hit<Entity>>,
}

fn index(mut battle: ResMut<Battle>, units: Query<(Entity, &Position, &Serial)>) {
    battle.grid.rebuild(
        units
            .iter()
            .map(|(entity, position, serial)| (entity, position.0, serial.0)),
    );
}

fn aim(
    battle: Res<Battle>,
    positions: Query<&Position>,
    mut units: Query<(&Position, &Serial, &mut Target<Entity>)>,
) {
    units.iter_mut().for_each(|(position, serial, mut target)| {
        let current = target.0.and_then(|entity| positions.get(entity).ok());
        if !current.is_some_and(|enemy| battle::in_range(position.0, enemy.0)) {
            target.0 = battle.grid.nearest_enemy(position.0, serial.0);
        }
    });
}

fn fire(battle: ResMut<Battle>, mut units: Query<(&Target<Entity>, &mut Weapon)>) {
    let battle = battle.into_inner();
    units.iter_mut().for_each(|(target, mut weapon)| {
        if let Some(hit) = weapon.bypass_change_detection().fire(target, battle.now) {
            battle.hits.push(hit);
        }
    });
}

type Steered<'a> = (
    &'a Position,
    &'a Goal,
    &'a Target<Entity>,
    Has<Slowed>,
    &'a mut Velocity,
);

fn steer(battle: Res<Battle>, mut units: Query<Steered>) {
    units
        .iter_mut()
        .for_each(|(position, goal, target, slowed, mut velocity)| {
            velocity.0 =
                battle
                    .grid
                    .steering(position.0)
                    .velocity(goal.0, target.0.is_some(), slowed);
        });
}

fn advance(mut units: Query<(&mut Position, &Velocity)>) {
    for (mut positions, velocities) in units.contiguous_iter_mut().unwrap() {
        for (position, velocity) in positions
            .bypass_change_detection()
            .iter_mut()
            .zip(velocities)
        {
            battle::advance(&mut position.0, velocity.0);
        }
    }
}

fn take_hits(
    battle: ResMut<Battle>,
    mut units: Query<(&mut Health, &Serial, Option<&mut Slowed>)>,
    mut commands: Commands,
) {
    let battle = battle.into_inner();
    let until = battle.now + SLOW_TICKS;
    for hit in battle.hits.drain(..) {
        let (mut health, serial, slowed) = units.get_mut(hit.target).unwrap();
        if health.take(hit.damage) {
            commands.entity(hit.target).despawn();
            commands.spawn(unit::<Entity>(battle.field.successor(serial.0)));
        }
        match slowed {
            Some(mut slowed) if hit.chills => slowed.until = until,
            None if hit.chills && health.0 > 0 => {
                commands.entity(hit.target).insert(Slowed { until });
            }
            _ => {}
        }
    }
}

fn thaw(battle: Res<Battle>, slows: Query<(Entity, &Slowed)>, mut commands: Commands) {
    slows.iter().for_each(|(entity, slowed)| {
        if battle.now >= slowed.until {
            commands.entity(entity).try_remove::<Slowed>();
        }
    });
}
