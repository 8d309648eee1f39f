//! A system whose rows are worth splitting across threads.

use bench_workloads::{Digest, Workload, heavy, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("heavy");
}

mod systems {
    use super::schema::*;

    pub fn scramble(emitter: ScrambleRow, _: &mut ScrambleContext) {
        emitter.noise.value = bench_workloads::heavy::churn(emitter.noise.value);
    }
}

/// Runs the heavy rows in a world that may use `threads` threads.
pub fn churn(count: usize, threads: usize) -> Box<dyn Workload> {
    let mut world = World::new(1);
    world.set_threads(threads);
    for number in 0..count {
        world.spawn(Emitter {
            noise: Noise::new(heavy::seed(number)),
        });
    }
    workload(world, World::tick, |world| {
        world
            .select::<(&Noise,)>()
            .map(|(_, (noise,))| Digest::number(noise.value))
            .sum()
    })
}
