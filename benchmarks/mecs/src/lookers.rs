//! Rows that look beyond themselves: at another entity, at a key, or around them in a grid.

use bench_workloads::motion::shuffled;
use bench_workloads::{Digest, Workload, workload};
use mecs_runtime::primitives::Random;

use schema::*;

mod schema {
    mecs_runtime::include_schema!("lookers");
}

const COUNT: u32 = 100_000;
/// As crowded as the battle.
const SIDE: f32 = 1414.0;
const TILE: f32 = 8.0;

/// What each row looks at.
#[derive(Clone, Copy)]
pub enum Look {
    /// A leader, anywhere in the world.
    Entity,
    /// Those who share its tile.
    Key,
    /// Those within a cell's width.
    Grid,
}

mod systems {
    use super::schema::*;

    pub fn movement(body: MovementRow, cx: &mut MovementContext) {
        let next = body.position.value + body.velocity.value * cx.dt();
        match next.clamp(Vec2::ZERO, Vec2::splat(super::SIDE)) == next {
            true => body.position.value = next,
            false => body.velocity.value = -body.velocity.value,
        }
        if let Some(tile) = body.tile {
            tile.value = (body.position.value / super::TILE).as_ivec2();
        }
    }

    pub fn follow(follower: FollowRow, cx: &mut FollowContext) {
        if let Some(leader) = cx.get::<Position>(follower.leader.entity) {
            follower.gap.value = leader.value.distance(follower.position.value);
        }
    }

    pub fn count(tenant: CountRow, cx: &mut CountContext) {
        tenant.company.count = cx.index::<ByTile>().get(tenant.tile.value).count() as u32;
    }

    pub fn jostle(unit: JostleRow, cx: &mut JostleContext) {
        let (here, mut push) = (unit.position.value, Vec2::ZERO);
        (cx.index::<Nearby>()).for_each_within(here, 4.0, |_, there| push += here - there);
        unit.crowd.push = push;
    }
}

/// Ticks a world in which a scattered share of the entities move.
pub fn looking(look: Look, moving_share: f32, skipping: bool) -> Box<dyn Workload> {
    let (mut world, mut random) = (World::new(1), Random::new(1));
    world.set_skipping(skipping);
    // Only a step to another tile changes a key.
    let top_speed = if let Look::Key = look {
        90.0 * TILE
    } else {
        4.0
    };
    let entities = Vec::from_iter((0..COUNT).map(|_| {
        let position = Position::new(Vec2::new(random.f32(), random.f32()) * SIDE);
        let speed = if random.chance(moving_share) {
            top_speed
        } else {
            0.0
        };
        let velocity = Velocity::new(random.unit_vec2() * speed);
        match look {
            Look::Entity => world.spawn(Follower {
                position,
                velocity,
                ..Default::default()
            }),
            Look::Key => world.spawn(Tenant {
                position,
                velocity,
                ..Default::default()
            }),
            Look::Grid => world.spawn(Neighbour {
                position,
                velocity,
                ..Default::default()
            }),
        }
    }));
    for (&entity, leader) in entities.iter().zip(shuffled(entities.clone())) {
        if let Some(field) = world.get_mut::<Leader>(entity) {
            field.entity = leader;
        }
    }
    workload(world, World::tick, |world| Digest::number(world.hash()))
}
