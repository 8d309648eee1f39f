//! A system as a new user would write it, with no attribute.

use bench_workloads::{Workload, motion, particles, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("particles");
}

mod systems {
    use super::schema::*;

    pub fn fall(particle: FallRow, cx: &mut FallContext) {
        let motion = particle.motion;
        motion.velocity += cx.singleton::<Gravity>().value * cx.dt();
        motion.position += motion.velocity * cx.dt();
        if motion.position.y < 0.0 {
            motion.position.y = -motion.position.y;
            motion.velocity.y = -motion.velocity.y;
        }
    }
}

/// Lets the particles fall.
pub fn falling(count: usize) -> Box<dyn Workload> {
    let mut world = World::new(1);
    world.singleton_mut::<Gravity>().value = particles::GRAVITY.into();
    for body in particles::population(count) {
        let motion = Motion::new(body.position.into(), body.velocity.into());
        world.spawn(Particle { motion });
    }
    workload(world, World::tick, |world| {
        let rows = world.select::<&Motion>();
        rows.map(|(_, it)| motion::digest(&it.position.to_array(), &it.velocity.to_array()))
            .sum()
    })
}
