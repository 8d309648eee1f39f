//! The squad, steered by a message in each tick.

use bench_workloads::rollback::{start, steer};

pub use schema::*;

mod schema {
    mecs_runtime::include_schema!("plain");
}

pub fn populate(world: &mut World, player: PlayerId, owned: usize) {
    for index in 0..owned {
        world.spawn(Member {
            owner: Owner::new(player),
            position: Position::new(start(index).into()),
            ..Default::default()
        });
    }
}

pub fn walk(member: WalkRow, cx: &mut WalkContext) {
    let stick = cx.received::<Steer>().last().map(|it| it.stick);
    let (position, velocity) = steer(
        member.position.value.into(),
        member.velocity.value.into(),
        stick.unwrap_or_default().into(),
    );
    (member.position.value, member.velocity.value) = (position.into(), velocity.into());
}
