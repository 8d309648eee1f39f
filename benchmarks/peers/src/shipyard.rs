//! shipyard, through views borrowed once a step, with tracking off unless the workload needs it.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{Digest, Workload, changes, creatures, filling, round_trip, workload};
use shipyard::{
    AddComponent, AllStoragesViewMut, Component, EntitiesViewMut, EntityId, Get, IntoIter, Remove,
    View, ViewMut, World,
};

use crate::components::*;

#[derive(Component)]
#[track(Modification)]
struct Health(u32);

#[derive(Component)]
struct Bar(u32);

/// Moves the bodies.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    workload(populate(scene).0, advance_all, digest)
}

/// Moves bodies that have one of many other components.
pub fn fragmented(scene: Scene) -> Box<dyn Workload> {
    let mut world = World::new();
    let mut bodies = scene.bodies().map(body_bundle);
    macro_rules! deal {
        ($($kind:ident),*) => {$(
            if let Some((position, velocity)) = bodies.next() {
                world.add_entity((position, velocity, $kind(0.0)));
            }
        )*};
    }
    while bodies.len() > 0 {
        with_kinds!(deal);
    }
    workload(world, advance_all, digest)
}

/// Changes a few healths, then updates the bars of those that are marked as modified.
pub fn consume_changes(count: usize) -> Box<dyn Workload> {
    let mut world = World::new();
    let entities =
        world.bulk_add_entity((0..count as u32).map(|n| (Health(n), Bar(changes::bar(n)))));
    let mut picker = changes::Picker::new(entities.collect());
    workload(
        world,
        move |world| {
            world.run(|mut healths: ViewMut<Health>| {
                for entity in picker.pick() {
                    (&mut healths).get(entity).unwrap().0 += 1;
                }
            });
            world.run(|healths: ViewMut<Health>, mut bars: ViewMut<Bar>| {
                (healths.modified(), &mut bars)
                    .iter()
                    .for_each(|(health, bar)| bar.0 = changes::bar(health.0));
                healths.clear_all_modified();
            });
        },
        |world| {
            world.run(|healths: View<Health>, bars: View<Bar>| {
                (&healths, &bars)
                    .iter()
                    .map(|(h, b)| changes::digest(h.0, b.0))
                    .sum()
            })
        },
    )
}

/// Reads every position through a view, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let (world, entities) = populate(Scene::new(count));
    let order = motion::shuffled(entities);
    let step = move |total: &mut u64| {
        let positions = world.borrow::<View<Position>>().unwrap();
        *total = order
            .iter()
            .fold(*total, |sum, &e| motion::tally(sum, &positions[e].0));
    };
    workload(0, step, |total| Digest::number(*total))
}

/// Gives every body a shield, without checking that it is alive, then takes it away.
pub fn insert_remove(count: usize) -> Box<dyn Workload> {
    round_trip(
        populate(Scene::new(count)),
        |(world, entities)| {
            let mut shields = world.borrow::<ViewMut<Shield>>().unwrap();
            for (&entity, n) in entities.iter().zip(0..) {
                shields.add_component_unchecked(entity, Shield(n));
            }
        },
        |(world, entities)| {
            let mut shields = world.borrow::<ViewMut<Shield>>().unwrap();
            for &entity in entities.iter() {
                shields.remove(entity);
            }
        },
        |(world, _)| {
            world.run(|positions: View<Position>, shields: View<Shield>| {
                (&positions, &shields)
                    .iter()
                    .map(|(p, shield)| motion::shield_digest(&p.0, shield.0))
                    .sum()
            })
        },
    )
}

/// Spawns bodies through views, then despawns each.
pub fn spawn_despawn(count: usize) -> Box<dyn Workload> {
    round_trip(
        (World::new(), Vec::new()),
        move |(world, entities)| {
            world.run(
                |mut all: EntitiesViewMut, mut p: ViewMut<Position>, mut v: ViewMut<Velocity>| {
                    let bodies = (0..count as u32).map(Body::numbered).map(body_bundle);
                    entities.extend(bodies.map(|body| all.add_entity((&mut p, &mut v), body)));
                },
            );
        },
        delete_all,
        |(world, _)| digest(world),
    )
}

/// Spawns bodies as one batch. Deleting them is not timed.
pub fn spawn_batch(count: usize) -> Box<dyn Workload> {
    filling::<false, _>(
        (World::new(), Vec::new()),
        move |(world, entities)| {
            let bodies = (0..count as u32).map(Body::numbered).map(body_bundle);
            entities.extend(world.bulk_add_entity(bodies));
        },
        delete_all,
        |(world, _)| digest(world),
    )
}

fn delete_all((world, entities): &mut (World, Vec<EntityId>)) {
    let mut storages = world.borrow::<AllStoragesViewMut>().unwrap();
    for entity in entities.drain(..) {
        storages.delete_entity(entity);
    }
}

/// Runs the creatures' state machine.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    fn behave(
        mut positions: ViewMut<Position>,
        mut velocities: ViewMut<Velocity>,
        mut energies: ViewMut<Energy>,
        mut moods: ViewMut<Mood>,
        leashes: View<Leash>,
    ) {
        let rows = (
            &mut positions,
            &mut velocities,
            &mut energies,
            &mut moods,
            &leashes,
        )
            .iter();
        rows.for_each(|(p, v, energy, mood, leash)| {
            creatures::behave(&mut p.0, &mut v.0, &mut energy.0, &mut mood.0, leash.0);
        });
    }

    fn digest(
        p: View<Position>,
        v: View<Velocity>,
        energies: View<Energy>,
        moods: View<Mood>,
    ) -> Digest {
        let rows = (&p, &v, &energies, &moods).iter();
        rows.map(|(p, v, energy, mood)| creatures::digest(&p.0, &v.0, energy.0, mood.0))
            .sum()
    }

    let mut world = World::new();
    world.bulk_add_entity(creatures::population(count).map(creature_bundle));
    workload(world, |world| world.run(behave), |world| world.run(digest))
}

fn populate(scene: Scene) -> (World, Vec<EntityId>) {
    let mut world = World::new();
    let entities: Vec<_> = world
        .bulk_add_entity(scene.bodies().map(body_bundle))
        .collect();
    for entity in scene.doomed(entities.clone()) {
        world.delete_entity(entity);
    }
    (world, entities)
}

fn advance_all(world: &mut World) {
    world.run(
        |mut positions: ViewMut<Position>, velocities: View<Velocity>| {
            (&mut positions, &velocities)
                .iter()
                .for_each(|(p, v)| motion::advance(&mut p.0, &v.0));
        },
    );
}

fn digest(world: &mut World) -> Digest {
    world.run(|positions: View<Position>, velocities: View<Velocity>| {
        (&positions, &velocities)
            .iter()
            .map(|(p, v)| motion::digest(&p.0, &v.0))
            .sum()
    })
}
