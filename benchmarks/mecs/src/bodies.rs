//! Moving, reaching and copying bodies.
//!
//! The wide crate compiles this file too, against the same schema with unused components added.
//! Workloads that edit the world from outside tick it afterwards, so the systems see the edits.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{Digest, Workload, round_trip, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("bodies");
}

mod systems {
    use super::schema::*;

    pub fn movement(body: MovementRow, cx: &mut MovementContext) {
        body.position.value += body.velocity.value * cx.dt();
    }
}

/// Moves the bodies.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    movement_on_threads(scene, 1)
}

/// Moves the bodies while a view is attached, so each tick also records its changes for the view.
/// Reading them is not timed.
pub fn movement_viewed(scene: Scene) -> Box<dyn Workload> {
    let mut world = movers(scene);
    let mut view = mecs_runtime::View::new();
    view.update(&mut world);
    workload(
        (world, view),
        |(world, _)| world.tick(),
        |(world, _)| digest(world),
    )
}

/// Moves the bodies in a world that may use `threads` threads.
pub fn movement_on_threads(scene: Scene, threads: usize) -> Box<dyn Workload> {
    let mut world = movers(scene);
    world.set_threads(threads);
    workload(world, World::tick, digest)
}

/// Reads every position by handle, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let (world, entities) = props(count);
    let order = motion::shuffled(entities);
    let step = move |total: &mut u64| {
        *total = order.iter().fold(*total, |sum, &entity| {
            motion::tally(
                sum,
                &world.get::<Position>(entity).unwrap().value.to_array(),
            )
        });
    };
    workload(0, step, |total| Digest::number(*total))
}

/// Gives every body a shield, then takes it away.
pub fn insert_remove(count: usize) -> Box<dyn Workload> {
    round_trip(
        props(count),
        |(world, entities)| {
            for (&entity, n) in entities.iter().zip(0..) {
                world.insert(entity, Shield::new(n));
            }
            world.tick();
        },
        |(world, entities)| {
            for &entity in entities.iter() {
                world.remove::<Shield>(entity);
            }
            world.tick();
        },
        |(world, _)| {
            let rows = world.select::<(&Position, &Shield)>();
            rows.map(|(_, (p, shield))| motion::shield_digest(&p.value.to_array(), shield.strength))
                .sum()
        },
    )
}

/// Spawns bodies one by one, then despawns each.
pub fn spawn_despawn(count: usize) -> Box<dyn Workload> {
    round_trip(
        (World::new(1), Vec::new()),
        move |(world, entities)| {
            entities.extend((0..count as u32).map(|n| world.spawn(prop(Body::numbered(n)))));
            world.tick();
        },
        |(world, entities)| {
            for entity in entities.drain(..) {
                world.despawn(entity);
            }
            world.tick();
        },
        |(world, _)| {
            let rows = world.select::<(&Position, &Extent)>();
            rows.map(|(_, (p, extent))| {
                motion::digest(&p.value.to_array(), &extent.value.to_array())
            })
            .sum()
        },
    )
}

/// Clones two worlds in turn into a third.
pub fn clone_from(scene: Scene) -> Box<dyn Workload> {
    let sources = [scene, scene.reseeded()].map(movers);
    let mut turn = 0;
    let step = move |copy: &mut World| {
        turn ^= 1;
        copy.clone_from(&sources[turn]);
    };
    workload(movers(scene.reseeded().reseeded()), step, digest)
}

/// Saves two worlds in turn, each time into a new vector.
pub fn save(scene: Scene) -> Box<dyn Workload> {
    let mut sources = [scene, scene.reseeded()].map(movers);
    let step = move |bytes: &mut Vec<u8>| {
        sources.swap(0, 1);
        *bytes = sources[0].save();
    };
    let first = movers(scene.reseeded().reseeded()).save();
    workload(first, step, |bytes| {
        digest(&mut World::load(bytes).unwrap())
    })
}

/// Loads two saves in turn, each time into a new world.
pub fn load(scene: Scene) -> Box<dyn Workload> {
    let mut saves = [scene, scene.reseeded()].map(|scene| movers(scene).save());
    let step = move |world: &mut World| {
        saves.swap(0, 1);
        *world = World::load(&saves[0]).unwrap();
    };
    workload(movers(scene.reseeded().reseeded()), step, digest)
}

fn movers(scene: Scene) -> World {
    let mut world = World::new(1);
    let movers = scene.bodies().map(|body| Mover {
        position: Position::new(body.position.into()),
        velocity: Velocity::new(body.velocity.into()),
    });
    for entity in scene.doomed(movers.map(|mover| world.spawn(mover)).collect()) {
        world.despawn(entity);
    }
    world
}

fn props(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new(1);
    let entities = Scene::new(count)
        .bodies()
        .map(|body| world.spawn(prop(body)))
        .collect();
    (world, entities)
}

fn prop(body: Body) -> Prop {
    Prop {
        position: Position::new(body.position.into()),
        extent: Extent::new(body.velocity.into()),
    }
}

fn digest(world: &mut World) -> Digest {
    let rows = world.select::<(&Position, &Velocity)>();
    rows.map(|(_, (p, v))| motion::digest(&p.value.to_array(), &v.value.to_array()))
        .sum()
}
