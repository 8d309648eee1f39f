//! hecs, through `query_mut` (no borrow checks at run time), prepared queries and views.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{Digest, Workload, creatures, filling, particles, round_trip, workload};
use hecs::{Entity, PreparedQuery, World};

use crate::components::*;

/// Moves the bodies with `for_each`, which runs one tight loop for each archetype.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    workload(populate(scene).0, advance_all, digest)
}

/// Moves the bodies with a prepared query.
pub fn movement_prepared(scene: Scene) -> Box<dyn Workload> {
    let mut query = PreparedQuery::<(&mut Position, &Velocity)>::new();
    let step = move |world: &mut World| {
        query
            .query_mut(world)
            .for_each(|(p, v)| motion::advance(&mut p.0, &v.0));
    };
    workload(populate(scene).0, step, digest)
}

/// Moves only the bodies that carry a marker, whose upkeep is not timed.
pub fn movement_marked(scene: Scene) -> Box<dyn Workload> {
    let (mut world, entities) = populate(scene);
    for (entity, _) in entities
        .into_iter()
        .zip(scene.bodies())
        .filter(|(_, body)| body.moves())
    {
        world.insert_one(entity, Moving).unwrap();
    }
    let step = |world: &mut World| {
        let movers = world
            .query_mut::<(&mut Position, &Velocity)>()
            .with::<&Moving>();
        movers
            .into_iter()
            .for_each(|(p, v)| motion::advance(&mut p.0, &v.0));
    };
    workload(world, step, digest)
}

/// Moves bodies that are spread over many archetypes.
pub fn fragmented(scene: Scene) -> Box<dyn Workload> {
    let mut world = World::new();
    let mut bodies = scene.bodies().map(body_bundle);
    macro_rules! deal {
        ($($kind:ident),*) => {$(
            if let Some((position, velocity)) = bodies.next() {
                world.spawn((position, velocity, $kind(0.0)));
            }
        )*};
    }
    while bodies.len() > 0 {
        with_kinds!(deal);
    }
    workload(world, advance_all, digest)
}

/// Reads every position through a view, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let (mut world, entities) = populate(Scene::new(count));
    let order = motion::shuffled(entities);
    let step = move |total: &mut u64| {
        let view = world.view_mut::<&Position>();
        *total = order.iter().fold(*total, |sum, &e| {
            motion::tally(sum, &view.get(e).unwrap().0)
        });
    };
    workload(0, step, |total| Digest::number(*total))
}

/// Gives every body a shield, then takes it away.
pub fn insert_remove(count: usize) -> Box<dyn Workload> {
    round_trip(
        populate(Scene::new(count)),
        |(world, entities)| {
            for (&entity, n) in entities.iter().zip(0..) {
                world.insert_one(entity, Shield(n)).unwrap();
            }
        },
        |(world, entities)| {
            for &entity in entities.iter() {
                world.remove_one::<Shield>(entity).unwrap();
            }
        },
        |(world, _)| {
            let rows = world.query_mut::<(&Position, &Shield)>().into_iter();
            rows.map(|(p, shield)| motion::shield_digest(&p.0, shield.0))
                .sum()
        },
    )
}

/// Spawns bodies one by one, then despawns each.
pub fn spawn_despawn(count: usize) -> Box<dyn Workload> {
    spawn_with::<true>(move |(world, entities)| {
        entities.extend((0..count as u32).map(|n| world.spawn(body_bundle(Body::numbered(n)))));
    })
}

/// Spawns bodies as one batch, then despawns each.
pub fn spawn_batch<const DESPAWNS: bool>(count: usize) -> Box<dyn Workload> {
    spawn_with::<DESPAWNS>(move |(world, entities)| {
        entities.extend(world.spawn_batch((0..count as u32).map(Body::numbered).map(body_bundle)));
    })
}

/// Lets the particles fall.
pub fn falling(count: usize) -> Box<dyn Workload> {
    let mut world = World::new();
    world.extend(particles::population(count).map(|body| (body,)));
    let step = |(world, gravity): &mut (World, [f32; 3])| {
        let (bodies, gravity) = (world.query_mut::<&mut Body>().into_iter(), *gravity);
        bodies.for_each(|body| particles::fall(&mut body.position, &mut body.velocity, &gravity));
    };
    workload((world, particles::GRAVITY), step, |(world, _)| {
        let bodies = world.query_mut::<&Body>().into_iter();
        bodies
            .map(|it| motion::digest(&it.position, &it.velocity))
            .sum()
    })
}

/// Runs the creatures' state machine.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    let mut world = World::new();
    world.extend(creatures::population(count).map(creature_bundle));
    workload(
        world,
        |world| {
            let rows =
                world.query_mut::<(&mut Position, &mut Velocity, &mut Energy, &mut Mood, &Leash)>();
            rows.into_iter().for_each(|(p, v, energy, mood, leash)| {
                creatures::behave(&mut p.0, &mut v.0, &mut energy.0, &mut mood.0, leash.0);
            });
        },
        |world| {
            let rows = world
                .query_mut::<(&Position, &Velocity, &Energy, &Mood)>()
                .into_iter();
            rows.map(|(p, v, energy, mood)| creatures::digest(&p.0, &v.0, energy.0, mood.0))
                .sum()
        },
    )
}

fn spawn_with<const DESPAWNS: bool>(
    spawn: impl Fn(&mut (World, Vec<Entity>)) + Copy + 'static,
) -> Box<dyn Workload> {
    filling::<DESPAWNS, _>(
        (World::new(), Vec::new()),
        spawn,
        |(world, entities)| {
            entities
                .drain(..)
                .for_each(|entity| world.despawn(entity).unwrap())
        },
        |(world, _)| digest(world),
    )
}

fn populate(scene: Scene) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch(scene.bodies().map(body_bundle)).collect();
    for entity in scene.doomed(entities.clone()) {
        world.despawn(entity).unwrap();
    }
    (world, entities)
}

fn advance_all(world: &mut World) {
    let rows = world.query_mut::<(&mut Position, &Velocity)>().into_iter();
    rows.for_each(|(p, v)| motion::advance(&mut p.0, &v.0));
}

fn digest(world: &mut World) -> Digest {
    let rows = world.query_mut::<(&Position, &Velocity)>().into_iter();
    rows.map(|(p, v)| motion::digest(&p.0, &v.0)).sum()
}
