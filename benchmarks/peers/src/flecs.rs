//! flecs, through cached queries and whole-table slices, so its borrow checks run once a table.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{Digest, Workload, creatures, filling, round_trip, workload};
use flecs_ecs::prelude::*;

use crate::components::*;

/// Moves the bodies.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    advance_tables(populate(World::new(), scene).0)
}

/// Moves bodies that are spread over many archetypes.
pub fn fragmented(scene: Scene) -> Box<dyn Workload> {
    let world = World::new();
    let mut bodies = scene.bodies();
    macro_rules! deal {
        ($($kind:ident),*) => {$(
            if let Some(body) = bodies.next() {
                spawn(&world, body).set($kind(0.0));
            }
        )*};
    }
    while bodies.len() > 0 {
        with_kinds!(deal);
    }
    advance_tables(world)
}

/// Reads every position by entity, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let (world, entities) = populate(World::new(), Scene::new(count));
    let order = motion::shuffled(entities);
    let step = move |total: &mut u64| {
        *total = order.iter().fold(*total, |sum, &entity| {
            world
                .entity_from_id(entity)
                .get::<&Position>(|position| motion::tally(sum, &position.0))
        });
    };
    workload(0, step, |total| Digest::number(*total))
}

/// Gives every body a shield kept in its table, then takes it away.
pub fn insert_remove(count: usize) -> Box<dyn Workload> {
    toggle(World::new(), count)
}

/// Gives every body a shield that leaves it in its table, then takes it away.
pub fn insert_remove_unfragmented(count: usize) -> Box<dyn Workload> {
    let world = World::new();
    world
        .component::<Shield>()
        .add_trait::<flecs::DontFragment>();
    toggle(world, count)
}

/// Spawns bodies as one batch, then despawns each.
pub fn spawn_batch<const DESPAWNS: bool>(count: usize) -> Box<dyn Workload> {
    filling::<DESPAWNS, _>(
        (World::new(), Vec::new(), Vec::new(), Vec::new()),
        move |(world, entities, positions, velocities)| {
            let bodies = (0..count as u32).map(Body::numbered);
            positions.clear();
            positions.extend(bodies.clone().map(|body| Position(body.position)));
            velocities.clear();
            velocities.extend(bodies.map(|body| Velocity(body.velocity)));
            *entities = world
                .entity_bulk(count as u32)
                .set(positions)
                .set(velocities)
                .build();
        },
        |(world, entities, ..)| {
            entities
                .drain(..)
                .for_each(|entity| world.entity_from_id(entity).destruct())
        },
        |(world, ..)| digest(world),
    )
}

/// Runs the creatures' state machine.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    let world = World::new();
    for (position, velocity, energy, mood, leash) in
        creatures::population(count).map(creature_bundle)
    {
        world
            .entity()
            .set(position)
            .set(velocity)
            .set(energy)
            .set(mood)
            .set(leash);
    }
    let query = world
        .query::<(&mut Position, &mut Velocity, &mut Energy, &mut Mood, &Leash)>()
        .set_cached()
        .build();
    // A query must be dropped before its world, so it comes first.
    workload(
        (query, world),
        |(query, _)| {
            query.each(|(p, v, energy, mood, leash)| {
                creatures::behave(&mut p.0, &mut v.0, &mut energy.0, &mut mood.0, leash.0);
            });
        },
        |(query, _)| {
            let mut sum = Digest::default();
            query.each(|(p, v, energy, mood, _)| {
                sum += creatures::digest(&p.0, &v.0, energy.0, mood.0)
            });
            sum
        },
    )
}

fn toggle(world: World, count: usize) -> Box<dyn Workload> {
    round_trip(
        populate(world, Scene::new(count)),
        |(world, entities)| {
            for (&entity, n) in entities.iter().zip(0..) {
                world.entity_from_id(entity).set(Shield(n));
            }
        },
        |(world, entities)| {
            let shield = world.component_id::<Shield>();
            for &entity in entities.iter() {
                world.entity_from_id(entity).remove(shield);
            }
        },
        |(world, entities)| {
            let digest = |&entity| {
                let entity = world.entity_from_id(entity);
                entity.try_get::<(&Position, &Shield)>(|(p, shield)| {
                    motion::shield_digest(&p.0, shield.0)
                })
            };
            entities.iter().filter_map(digest).sum()
        },
    )
}

fn advance_tables(world: World) -> Box<dyn Workload> {
    let query = world
        .query::<(&mut Position, &Velocity)>()
        .set_cached()
        .build();
    // A query must be dropped before its world, so it comes first.
    workload(
        (query, world),
        |(query, _)| {
            query.run(|mut tables| {
                while tables.next() {
                    let mut positions = tables.field_mut::<Position>(0);
                    let velocities = tables.field::<Velocity>(1);
                    for (p, v) in positions
                        .as_mut_slice()
                        .iter_mut()
                        .zip(velocities.as_slice())
                    {
                        motion::advance(&mut p.0, &v.0);
                    }
                }
            });
        },
        |(_, world)| digest(world),
    )
}

fn populate(world: World, scene: Scene) -> (World, Vec<Entity>) {
    let entities: Vec<_> = scene
        .bodies()
        .map(|body| spawn(&world, body).id())
        .collect();
    for entity in scene.doomed(entities.clone()) {
        world.entity_from_id(entity).destruct();
    }
    (world, entities)
}

fn spawn(world: &World, body: Body) -> EntityView<'_> {
    world
        .entity()
        .set(Position(body.position))
        .set(Velocity(body.velocity))
}

fn digest(world: &World) -> Digest {
    let mut sum = Digest::default();
    world.each::<(&Position, &Velocity)>(|(p, v)| sum += motion::digest(&p.0, &v.0));
    sum
}
