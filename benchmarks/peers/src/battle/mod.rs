//! The battle in bevy_ecs and hecs, which share their components and a hand-written grid.

mod bevy;
mod grid;
mod hecs;

use bench_workloads::battle::{Point, Recruit};
use bevy_ecs::component::Component;

pub use self::bevy::bevy;
pub use self::hecs::hecs;

#[derive(Component)]
struct Serial(u32);

#[derive(Component)]
struct Position(Point);

#[derive(Component)]
struct Velocity(Point);

#[derive(Component)]
struct Goal(Point);

#[derive(Component)]
struct Health(i32);

#[derive(Component)]
struct Target<E>(Option<E>);

#[derive(Component)]
struct Weapon {
    ready_at: u64,
    damage: i32,
    chills: bool,
}

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Slowed {
    until: u64,
}

struct Hit<E> {
    target: E,
    damage: i32,
    chills: bool,
}

impl Weapon {
    #[inline]
    fn fire<E: Copy>(&mut self, target: &Target<E>, now: u64) -> Option<Hit<E>> {
        let target = target.0.filter(|_| now >= self.ready_at)?;
        self.ready_at = now + bench_workloads::battle::RELOAD_TICKS;
        Some(Hit {
            target,
            damage: self.damage,
            chills: self.chills,
        })
    }
}

impl Health {
    /// Returns whether this is the hit that kills.
    #[inline]
    fn take(&mut self, damage: i32) -> bool {
        let was_alive = self.0 > 0;
        self.0 -= damage;
        was_alive && self.0 <= 0
    }
}

fn unit<E>(recruit: Recruit) -> (Serial, Position, Velocity, Goal, Health, Target<E>, Weapon) {
    (
        Serial(recruit.serial),
        Position(recruit.position),
        Velocity([0.0; 2]),
        Goal(recruit.goal),
        Health(recruit.health),
        Target(None),
        Weapon {
            ready_at: recruit.ready_at,
            damage: recruit.damage,
            chills: recruit.chills,
        },
    )
}

type Inspected<'a> = (
    &'a Serial,
    &'a Position,
    &'a Health,
    &'a Weapon,
    Option<&'a Slowed>,
);

fn digest((serial, position, health, weapon, slowed): Inspected) -> bench_workloads::Digest {
    let slowed_until = slowed.map(|slowed| slowed.until);
    bench_workloads::battle::digest(
        serial.0,
        position.0,
        health.0,
        weapon.ready_at,
        slowed_until,
    )
}
