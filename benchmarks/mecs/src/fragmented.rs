//! Bodies spread over many archetypes.

use bench_workloads::motion::{self, Scene};
use bench_workloads::{Workload, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("fragmented");
}

mod systems {
    use super::schema::*;

    pub fn movement(body: MovementRow, cx: &mut MovementContext) {
        body.position.value += body.velocity.value * cx.dt();
    }
}

/// Moves bodies that were spawned into each archetype in turn.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    let mut world = World::new(1);
    let mut bodies = scene.bodies();
    macro_rules! deal {
        ($($archetype:ident),*) => {$(
            if let Some(body) = bodies.next() {
                world.spawn($archetype {
                    position: Position::new(body.position.into()),
                    velocity: Velocity::new(body.velocity.into()),
                    ..Default::default()
                });
            }
        )*};
    }
    while bodies.len() > 0 {
        deal!(
            BodyA, BodyB, BodyC, BodyD, BodyE, BodyF, BodyG, BodyH, BodyI, BodyJ, BodyK, BodyL,
            BodyM, BodyN, BodyO, BodyP, BodyQ, BodyR, BodyS, BodyT, BodyU, BodyV, BodyW, BodyX,
            BodyY, BodyZ
        );
    }
    workload(world, World::tick, |world| {
        let rows = world.select::<(&Position, &Velocity)>();
        rows.map(|(_, (p, v))| motion::digest(&p.value.to_array(), &v.value.to_array()))
            .sum()
    })
}
