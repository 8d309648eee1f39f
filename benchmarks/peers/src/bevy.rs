//! bevy_ecs, through cached query states, which spare it the cost of a schedule.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{Digest, Workload, changes, creatures, filling, round_trip, workload};
use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;

use crate::components::*;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct SparseShield(u32);

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
struct Bar(u32);

/// Moves the bodies with `for_each`, which marks every row as changed.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    advance_each(populate(scene).0)
}

/// Moves the bodies as slices, with change detection bypassed.
pub fn movement_contiguous(scene: Scene) -> Box<dyn Workload> {
    advance_slices::<()>(populate(scene).0)
}

/// Moves the bodies with `set_if_neq`, which tracks changes as exactly as MECS does.
pub fn movement_set_if_neq(scene: Scene) -> Box<dyn Workload> {
    let mut world = populate(scene).0;
    let mut query = world.query::<(&mut Position, &Velocity)>();
    let step = move |world: &mut World| {
        query.iter_mut(world).for_each(|(mut position, velocity)| {
            let mut next = *position;
            motion::advance(&mut next.0, &velocity.0);
            position.set_if_neq(next);
        });
    };
    workload(world, step, digest)
}

/// Moves only the bodies that carry a marker, whose upkeep is not timed.
pub fn movement_marked(scene: Scene) -> Box<dyn Workload> {
    let (mut world, entities) = populate(scene);
    let movers = entities
        .into_iter()
        .zip(scene.bodies())
        .filter(|(_, body)| body.moves());
    world.insert_batch(movers.map(|(entity, _)| (entity, Moving)));
    advance_slices::<With<Moving>>(world)
}

/// Moves bodies that are spread over many archetypes, with `for_each`.
pub fn fragmented(scene: Scene) -> Box<dyn Workload> {
    advance_each(populate_fragmented(scene))
}

/// Moves bodies that are spread over many archetypes, as slices.
pub fn fragmented_contiguous(scene: Scene) -> Box<dyn Workload> {
    advance_slices::<()>(populate_fragmented(scene))
}

/// Changes a few healths, then updates their bars in a system filtered by `Changed`.
pub fn consume_changes(count: usize) -> Box<dyn Workload> {
    fn update_bars(mut rows: Query<(&Health, &mut Bar), Changed<Health>>) {
        rows.iter_mut()
            .for_each(|(health, mut bar)| bar.0 = changes::bar(health.0));
    }

    let mut world = World::new();
    let entities = world
        .spawn_batch((0..count as u32).map(|n| (Health(n), Bar(0))))
        .collect();
    let mut picker = changes::Picker::<Entity>::new(entities);
    let mut healths = world.query::<&mut Health>();
    let mut schedule = Schedule::default();
    schedule.add_systems(update_bars).run(&mut world);
    workload(
        world,
        move |world| {
            let mut healths = healths.query_mut(&mut *world);
            for entity in picker.pick() {
                healths.get_mut(entity).unwrap().0 += 1;
            }
            schedule.run(world);
        },
        |world| {
            world
                .query::<(&Health, &Bar)>()
                .iter(world)
                .map(|(h, b)| changes::digest(h.0, b.0))
                .sum()
        },
    )
}

/// Reads every position through a query, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let (mut world, entities) = populate(Scene::new(count));
    let order = motion::shuffled(entities);
    let mut query = world.query::<&Position>();
    let step = move |total: &mut u64| {
        let positions = query.query(&world);
        *total = order.iter().fold(*total, |sum, &e| {
            motion::tally(sum, &positions.get(e).unwrap().0)
        });
    };
    workload(0, step, |total| Digest::number(*total))
}

/// Gives every body a shield kept in its table, then takes it away.
pub fn insert_remove(count: usize) -> Box<dyn Workload> {
    toggle(count, Shield, |shield| shield.0)
}

/// Gives every body a shield kept in a sparse set, then takes it away.
pub fn insert_remove_sparse(count: usize) -> Box<dyn Workload> {
    toggle(count, SparseShield, |shield| shield.0)
}

/// Spawns bodies as one batch, then despawns each.
pub fn spawn_batch<const DESPAWNS: bool>(count: usize) -> Box<dyn Workload> {
    filling::<DESPAWNS, _>(
        (World::new(), Vec::new()),
        move |(world, entities)| {
            entities
                .extend(world.spawn_batch((0..count as u32).map(Body::numbered).map(body_bundle)));
        },
        |(world, entities)| {
            for entity in entities.drain(..) {
                world.despawn(entity);
            }
            world.clear_trackers();
        },
        |(world, _)| digest(world),
    )
}

/// Runs the creatures' state machine over slices, with change detection bypassed.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    let mut world = World::new();
    world.spawn_batch(creatures::population(count).map(creature_bundle));
    let mut query = world.query::<(&mut Position, &mut Velocity, &mut Energy, &mut Mood, &Leash)>();
    workload(
        world,
        move |world| {
            for (mut p, mut v, mut energies, mut moods, leashes) in
                query.contiguous_iter_mut(world).unwrap()
            {
                let rows = (p.bypass_change_detection().iter_mut())
                    .zip(v.bypass_change_detection())
                    .zip(energies.bypass_change_detection())
                    .zip(moods.bypass_change_detection())
                    .zip(leashes);
                rows.for_each(|((((p, v), energy), mood), leash)| {
                    creatures::behave(&mut p.0, &mut v.0, &mut energy.0, &mut mood.0, leash.0);
                });
            }
        },
        |world| {
            let mut query = world.query::<(&Position, &Velocity, &Energy, &Mood)>();
            query
                .iter(world)
                .map(|(p, v, e, mood)| creatures::digest(&p.0, &v.0, e.0, mood.0))
                .sum()
        },
    )
}

fn toggle<C: Component>(
    count: usize,
    shield: impl Fn(u32) -> C + Copy + 'static,
    strength: fn(&C) -> u32,
) -> Box<dyn Workload> {
    round_trip(
        populate(Scene::new(count)),
        move |(world, entities)| {
            world.insert_batch(entities.iter().copied().zip((0..).map(shield)))
        },
        |(world, entities)| {
            for &entity in entities.iter() {
                world.entity_mut(entity).remove::<C>();
            }
            world.clear_trackers();
        },
        move |(world, _)| {
            let mut query = world.query::<(&Position, &C)>();
            query
                .iter(world)
                .map(|(p, shield)| motion::shield_digest(&p.0, strength(shield)))
                .sum()
        },
    )
}

fn advance_each(mut world: World) -> Box<dyn Workload> {
    let mut query = world.query::<(&mut Position, &Velocity)>();
    let step = move |world: &mut World| {
        query
            .iter_mut(world)
            .for_each(|(mut p, v)| motion::advance(&mut p.0, &v.0));
    };
    workload(world, step, digest)
}

fn advance_slices<F: ArchetypeFilter + 'static>(mut world: World) -> Box<dyn Workload> {
    let mut query = world.query_filtered::<(&mut Position, &Velocity), F>();
    let step = move |world: &mut World| {
        for (mut positions, velocities) in query.contiguous_iter_mut(world).unwrap() {
            for (p, v) in positions
                .bypass_change_detection()
                .iter_mut()
                .zip(velocities)
            {
                motion::advance(&mut p.0, &v.0);
            }
        }
    };
    workload(world, step, digest)
}

fn populate(scene: Scene) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch(scene.bodies().map(body_bundle)).collect();
    for entity in scene.doomed(entities.clone()) {
        world.despawn(entity);
    }
    (world, entities)
}

fn populate_fragmented(scene: Scene) -> World {
    let mut world = World::new();
    let mut bodies = scene.bodies().map(body_bundle);
    macro_rules! deal {
        ($($kind:ident),*) => {$(
            if let Some(body) = bodies.next() {
                world.spawn((body, $kind(0.0)));
            }
        )*};
    }
    while bodies.len() > 0 {
        with_kinds!(deal);
    }
    world
}

fn digest(world: &mut World) -> Digest {
    world
        .query::<(&Position, &Velocity)>()
        .iter(world)
        .map(|(p, v)| motion::digest(&p.0, &v.0))
        .sum()
}
