//! Spawning many bodies at once: by the host, and by a system.

use bench_workloads::motion::{self, Body};
use bench_workloads::{Digest, Workload, prepared};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("batches");
}

mod systems {
    use super::schema::*;

    pub fn spawner(cx: &mut SpawnerContext) {
        for wave in cx.received::<Wave>() {
            cx.spawn_batch(super::props(wave.count));
        }
    }
}

/// The host spawns, and ticks so that systems hear of it. Despawning is not timed.
pub fn by_host(count: usize) -> Box<dyn Workload> {
    let spawn = move |world: &mut World| {
        std::hint::black_box(world.spawn_batch(props(count as u32)));
        world.tick();
    };
    prepared(World::new(1), despawn_all, spawn, digest)
}

/// A system spawns.
pub fn by_system(count: usize) -> Box<dyn Workload> {
    let spawn = move |world: &mut World| {
        world.send(Wave::new(count as u32));
        world.tick();
    };
    prepared(World::new(1), despawn_all, spawn, digest)
}

fn props(count: u32) -> impl Iterator<Item = Prop> {
    (0..count).map(Body::numbered).map(|body| Prop {
        position: Position::new(body.position.into()),
        extent: Extent::new(body.velocity.into()),
    })
}

fn despawn_all(world: &mut World) {
    for entity in Vec::from_iter(world.entities()) {
        world.despawn(entity);
    }
    world.tick();
}

fn digest(world: &mut World) -> Digest {
    let rows = world.select::<(&Position, &Extent)>();
    rows.map(|(_, (at, extent))| motion::digest(&at.value.to_array(), &extent.value.to_array()))
        .sum()
}
