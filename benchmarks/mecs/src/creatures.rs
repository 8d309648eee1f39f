//! A branchy system over five components.

use bench_workloads::{Workload, creatures, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("creatures");
}

mod systems {
    use super::schema::*;

    #[inline]
    pub fn behave(animal: BehaveRow, _: &mut BehaveContext) {
        bench_workloads::creatures::behave(
            &mut animal.position.value,
            &mut animal.velocity.value,
            &mut animal.energy.value,
            &mut animal.mood.value,
            animal.leash.value,
        );
    }
}

/// Runs the creatures' state machine.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    let mut world = World::new(1);
    for creature in creatures::population(count) {
        world.spawn(Animal {
            position: Position::new(creature.position),
            velocity: Velocity::new(creature.velocity),
            energy: Energy::new(creature.energy),
            mood: Mood::new(creature.mood),
            leash: Leash::new(creature.leash),
        });
    }
    workload(world, World::tick, |world| {
        let rows = world.select::<(&Position, &Velocity, &Energy, &Mood)>();
        rows.map(|(_, (p, v, energy, mood))| {
            creatures::digest(&p.value, &v.value, energy.value, mood.value)
        })
        .sum()
    })
}
