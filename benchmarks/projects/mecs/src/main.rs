pub mod schema {
    mecs_runtime::include_schema!("game");
}

mod systems {
    use crate::schema::*;

    pub fn movement(body: MovementRow, _: &mut MovementContext) {
        body.position.value += body.velocity.value;
    }
}

use schema::*;

fn main() {
    let mut world = World::new(1);
    let body = world.spawn(Body {
        position: Position::new(1.0),
        velocity: Velocity::new(2.0),
    });
    world.tick();
    println!("{}", world.get::<Position>(body).unwrap().value);
}
