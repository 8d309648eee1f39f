//! The components of the small workloads, shared by all the libraries.

use bench_workloads::creatures::Creature;
use bench_workloads::motion::Body;

macro_rules! components {
    ($($name:ident($value:ty)),* $(,)?) => {$(
        #[derive(Clone, Copy, PartialEq)]
        #[derive(bevy_ecs::component::Component, flecs_ecs::macros::Component, shipyard::Component)]
        pub struct $name(pub $value);
    )*};
}

components! {
    Position([f32; 3]),
    Velocity([f32; 3]),
    Shield(u32),
    Energy(f32),
    Mood(u32),
    Leash(f32),
}

/// Kept by hand on the bodies that have a velocity.
#[derive(bevy_ecs::component::Component)]
pub struct Moving;

/// Calls `$macro` with the components that tell the fragmented world's archetypes apart.
macro_rules! with_kinds {
    ($macro:ident) => {
        $macro!(
            KindA, KindB, KindC, KindD, KindE, KindF, KindG, KindH, KindI, KindJ, KindK, KindL,
            KindM, KindN, KindO, KindP, KindQ, KindR, KindS, KindT, KindU, KindV, KindW, KindX,
            KindY, KindZ
        );
    };
}
pub(crate) use with_kinds;

macro_rules! declare_kinds {
    ($($kind:ident),*) => { components!($($kind(f32)),*); };
}
with_kinds!(declare_kinds);

#[inline]
pub fn body_bundle(body: Body) -> (Position, Velocity) {
    (Position(body.position), Velocity(body.velocity))
}

pub fn creature_bundle(creature: Creature) -> (Position, Velocity, Energy, Mood, Leash) {
    let Creature {
        position,
        velocity,
        energy,
        mood,
        leash,
    } = creature;
    (
        Position(position),
        Velocity(velocity),
        Energy(energy),
        Mood(mood),
        Leash(leash),
    )
}
