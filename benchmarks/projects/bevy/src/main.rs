use bevy_ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn movement(mut bodies: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut bodies {
        position.0 += velocity.0;
    }
}

fn main() {
    let mut world = World::new();
    let body = world.spawn((Position(1.0), Velocity(2.0))).id();
    Schedule::default().add_systems(movement).run(&mut world);
    println!("{}", world.get::<Position>(body).unwrap().0);
}
