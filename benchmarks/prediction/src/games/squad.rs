//! One player's squad among bystanders.

use bench_workloads::rollback::{start, steer};

pub use schema::*;

mod schema {
    mecs_runtime::include_schema!("squad");
}

/// Spawns `count` entities, of which the first `owned` are the player's, and returns those.
pub fn populate(world: &mut World, player: PlayerId, owned: usize, count: usize) -> Vec<Entity> {
    let position = |index| Position::new(start(index).into());
    let members = Vec::from_iter((0..owned).map(|index| {
        world.spawn(Member {
            owner: Owner::new(player),
            position: position(index),
            ..Default::default()
        })
    }));
    for index in owned..count {
        world.spawn(Bystander {
            position: position(index),
            ..Default::default()
        });
    }
    members
}

#[inline]
pub fn walk(member: WalkRow, _: &mut WalkContext) {
    let (position, velocity) = steer(
        member.position.value.into(),
        member.velocity.value.into(),
        member.controls.stick.into(),
    );
    (member.position.value, member.velocity.value) = (position.into(), velocity.into());
}
