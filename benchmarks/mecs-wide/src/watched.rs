//! Bodies under 200 systems: `Movement`, and watchers that each mirror their share of the bodies.

use bench_workloads::motion::{self, Scene};
use bench_workloads::{Workload, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("watched");
}

/// Ticks a world in which every system has rows. Its digest takes each `x` from a watcher's mirror.
pub fn at_rest(scene: Scene) -> Box<dyn Workload> {
    let mut world = World::new(1);
    for (body, mirror) in scene.bodies().zip(mirrors(scene)) {
        let entity = world.spawn(Mover {
            position: Position::new(body.position.into()),
            velocity: Velocity::new(body.velocity.into()),
        });
        (mirror.insert)(&mut world, entity);
    }
    workload(world, World::tick, move |world| {
        let rows = world.select::<(&Position, &Velocity)>().zip(mirrors(scene));
        let digests = rows.map(|((entity, (position, velocity)), mirror)| {
            let position = [
                (mirror.read)(world, entity),
                position.value.y,
                position.value.z,
            ];
            motion::digest(&position, &velocity.value.to_array())
        });
        digests.sum()
    })
}

/// Reaches one watcher's component.
struct Mirror {
    insert: fn(&mut World, Entity),
    read: fn(&World, Entity) -> f32,
}

/// Each body's mirror, in spawn order.
fn mirrors(scene: Scene) -> impl Iterator<Item = &'static Mirror> {
    (0..scene.spawned).map(move |index| &MIRRORS[index * MIRRORS.len() / scene.spawned])
}

macro_rules! watchers {
    ($(($system:ident, $row:ident, $context:ident, $field:ident, $component:ident)),*) => {
        const MIRRORS: &[Mirror] = &[$(Mirror {
            insert: |world, entity| _ = world.insert(entity, $component::default()),
            read: |world, entity| world.get::<$component>(entity).unwrap().x,
        }),*];

        mod systems {
            use super::schema::*;

            pub fn movement(body: MovementRow, cx: &mut MovementContext) {
                body.position.value += body.velocity.value * cx.dt();
            }

            $(pub fn $system(body: $row, _: &mut $context) {
                body.$field.x = body.position.value.x;
            })*
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/watchers.rs"));
