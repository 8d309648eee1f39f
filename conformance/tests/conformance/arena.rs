//! The manual's first example.

use mecs_conformance::arena::*;

#[test]
fn a_unit_moves_and_dies() {
    let mut world = World::new(42);
    let unit = world.spawn(Unit {
        velocity: Velocity::new(Vec2::X),
        ..Default::default()
    });
    world.tick();
    assert_eq!(
        world.get::<Position>(unit).unwrap().value,
        Vec2::new(1.0 / 60.0, 0.0)
    );
    assert!(world.index::<Nearby>().within(Vec2::ZERO, 1.0).eq([unit]));

    world.get_mut::<Health>(unit).unwrap().current = 0;
    world.tick();
    assert!(world.has::<Dead>(unit));
    assert_eq!(world.index::<Nearby>().nearest(Vec2::ZERO, 1.0), None);
    println!("{} {:x}", world.inspect(unit).unwrap(), world.hash());
}
