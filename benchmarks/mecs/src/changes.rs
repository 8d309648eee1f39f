//! A consumer of changes: an `each` system, whose rows sleep until their health changes.

use bench_workloads::{Workload, changes, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("changes");
}

mod systems {
    use super::schema::*;

    pub fn update_bar(patient: UpdateBarRow, _: &mut UpdateBarContext) {
        patient.bar.value = bench_workloads::changes::bar(patient.health.value);
    }
}

/// Changes a few healths from outside, then ticks.
pub fn consume(count: usize) -> Box<dyn Workload> {
    let mut world = World::new(1);
    let patients = (0..count as u32).map(|n| Patient {
        health: Health::new(n),
        bar: Bar::new(0),
    });
    let mut picker = changes::Picker::new(patients.map(|patient| world.spawn(patient)).collect());
    workload(
        world,
        move |world| {
            for entity in picker.pick() {
                world.get_mut::<Health>(entity).unwrap().value += 1;
            }
            world.tick();
        },
        |world| {
            let rows = world.select::<(&Health, &Bar)>();
            rows.map(|(_, (health, bar))| changes::digest(health.value, bar.value))
                .sum()
        },
    )
}
