//! gecs, through typed handles. Its archetypes are fixed, so it cannot insert or remove.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{Digest, Workload, creatures, round_trip, workload};
use gecs::prelude::*;

use crate::components::*;
use worlds::*;

#[allow(
    missing_docs,
    clippy::too_many_arguments,
    reason = "gecs generates this code"
)]
mod worlds {
    use super::*;

    ecs_world! {
        ecs_archetype!(Mover, dyn, Position, Velocity);
        ecs_archetype!(Animal, dyn, Position, Velocity, Energy, Mood, Leash);
        ecs_archetype!(MoverA, dyn, Position, Velocity, KindA);
        ecs_archetype!(MoverB, dyn, Position, Velocity, KindB);
        ecs_archetype!(MoverC, dyn, Position, Velocity, KindC);
        ecs_archetype!(MoverD, dyn, Position, Velocity, KindD);
        ecs_archetype!(MoverE, dyn, Position, Velocity, KindE);
        ecs_archetype!(MoverF, dyn, Position, Velocity, KindF);
        ecs_archetype!(MoverG, dyn, Position, Velocity, KindG);
        ecs_archetype!(MoverH, dyn, Position, Velocity, KindH);
        ecs_archetype!(MoverI, dyn, Position, Velocity, KindI);
        ecs_archetype!(MoverJ, dyn, Position, Velocity, KindJ);
        ecs_archetype!(MoverK, dyn, Position, Velocity, KindK);
        ecs_archetype!(MoverL, dyn, Position, Velocity, KindL);
        ecs_archetype!(MoverM, dyn, Position, Velocity, KindM);
        ecs_archetype!(MoverN, dyn, Position, Velocity, KindN);
        ecs_archetype!(MoverO, dyn, Position, Velocity, KindO);
        ecs_archetype!(MoverP, dyn, Position, Velocity, KindP);
        ecs_archetype!(MoverQ, dyn, Position, Velocity, KindQ);
        ecs_archetype!(MoverR, dyn, Position, Velocity, KindR);
        ecs_archetype!(MoverS, dyn, Position, Velocity, KindS);
        ecs_archetype!(MoverT, dyn, Position, Velocity, KindT);
        ecs_archetype!(MoverU, dyn, Position, Velocity, KindU);
        ecs_archetype!(MoverV, dyn, Position, Velocity, KindV);
        ecs_archetype!(MoverW, dyn, Position, Velocity, KindW);
        ecs_archetype!(MoverX, dyn, Position, Velocity, KindX);
        ecs_archetype!(MoverY, dyn, Position, Velocity, KindY);
        ecs_archetype!(MoverZ, dyn, Position, Velocity, KindZ);
    }
}

/// Moves the bodies.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    workload(populate(scene).0, advance_all, digest)
}

/// Moves bodies that are spread over many archetypes.
pub fn fragmented(scene: Scene) -> Box<dyn Workload> {
    let mut world = EcsWorld::default();
    let mut bodies = scene.bodies().map(body_bundle);
    macro_rules! deal {
        ($($archetype:ident $kind:ident),*) => {$(
            if let Some((position, velocity)) = bodies.next() {
                world.create::<$archetype>((position, velocity, $kind(0.0)));
            }
        )*};
    }
    while bodies.len() > 0 {
        deal! {
            MoverA KindA, MoverB KindB, MoverC KindC, MoverD KindD, MoverE KindE, MoverF KindF,
            MoverG KindG, MoverH KindH, MoverI KindI, MoverJ KindJ, MoverK KindK, MoverL KindL,
            MoverM KindM, MoverN KindN, MoverO KindO, MoverP KindP, MoverQ KindQ, MoverR KindR,
            MoverS KindS, MoverT KindT, MoverU KindU, MoverV KindV, MoverW KindW, MoverX KindX,
            MoverY KindY, MoverZ KindZ
        }
    }
    workload(world, advance_all, digest)
}

/// Reads every position by handle, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let (mut world, entities) = populate(Scene::new(count));
    let order = motion::shuffled(entities);
    let step = move |total: &mut u64| {
        *total = order.iter().fold(*total, |sum, &entity| {
            ecs_find!(world, entity, |position: &Position| motion::tally(
                sum,
                &position.0
            ))
            .unwrap()
        });
    };
    workload(0, step, |total| Digest::number(*total))
}

/// Spawns bodies one by one, then despawns each.
pub fn spawn_despawn(count: usize) -> Box<dyn Workload> {
    round_trip(
        (EcsWorld::default(), Vec::new()),
        move |(world, entities)| {
            entities.extend(
                (0..count as u32).map(|n| world.create::<Mover>(body_bundle(Body::numbered(n)))),
            );
        },
        |(world, entities)| {
            for entity in entities.drain(..) {
                world.destroy(entity);
            }
        },
        |(world, _)| digest(world),
    )
}

/// Runs the creatures' state machine.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    let mut world = EcsWorld::default();
    for creature in creatures::population(count) {
        world.create::<Animal>(creature_bundle(creature));
    }
    workload(
        world,
        |world| {
            ecs_iter!(world, |p: &mut Position,
                              v: &mut Velocity,
                              energy: &mut Energy,
                              mood: &mut Mood,
                              leash: &Leash| {
                creatures::behave(&mut p.0, &mut v.0, &mut energy.0, &mut mood.0, leash.0);
            });
        },
        |world| {
            let mut sum = Digest::default();
            ecs_iter!(world, |p: &Position,
                              v: &Velocity,
                              energy: &Energy,
                              mood: &Mood| {
                sum += creatures::digest(&p.0, &v.0, energy.0, mood.0);
            });
            sum
        },
    )
}

fn populate(scene: Scene) -> (EcsWorld, Vec<Entity<Mover>>) {
    let mut world = EcsWorld::default();
    let entities: Vec<_> = scene
        .bodies()
        .map(|body| world.create::<Mover>(body_bundle(body)))
        .collect();
    for entity in scene.doomed(entities.clone()) {
        world.destroy(entity);
    }
    (world, entities)
}

fn advance_all(world: &mut EcsWorld) {
    ecs_iter!(world, |p: &mut Position, v: &Velocity| motion::advance(
        &mut p.0, &v.0
    ));
}

fn digest(world: &mut EcsWorld) -> Digest {
    let mut sum = Digest::default();
    ecs_iter!(world, |p: &Position, v: &Velocity| sum +=
        motion::digest(&p.0, &v.0));
    sum
}
