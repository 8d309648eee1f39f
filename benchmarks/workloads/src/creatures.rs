//! A state machine over five components, whose branches neighbouring rows do not share.

use fastrand::Rng;

use crate::motion::{self, Scene};
use crate::{DT, Digest};

const ROAMING: u32 = 0;
const SPRINTING: u32 = 1;
const RESTING: u32 = 2;

/// The five values that a creature is spawned with.
#[derive(Clone, Copy, Debug)]
pub struct Creature {
    /// Where it is.
    pub position: [f32; 3],
    /// How far it roams in a second.
    pub velocity: [f32; 3],
    /// Spent by moving and regained by resting.
    pub energy: f32,
    /// Roaming, sprinting or resting.
    pub mood: u32,
    /// How far from the origin it turns round.
    pub leash: f32,
}

/// The creatures in spawn order.
pub fn population(count: usize) -> impl ExactSizeIterator<Item = Creature> {
    let mut rng = Rng::with_seed(5);
    Scene::new(count).bodies().map(move |body| Creature {
        position: body.position,
        velocity: body.velocity,
        energy: 100.0 * rng.f32(),
        mood: rng.u32(ROAMING..=RESTING),
        leash: 20.0 + 80.0 * rng.f32(),
    })
}

/// Runs one creature for one tick. Every branch changes something, so no row can sleep.
#[inline(always)]
pub fn behave(
    position: &mut [f32; 3],
    velocity: &mut [f32; 3],
    energy: &mut f32,
    mood: &mut u32,
    leash: f32,
) {
    match *mood {
        ROAMING => {
            motion::advance(position, velocity);
            *energy -= 10.0 * DT;
            if position[0].abs() > leash && position[0] * velocity[0] > 0.0 {
                *velocity = velocity.map(|axis| -axis);
            } else if *energy < 60.0 {
                *mood = SPRINTING;
            }
        }
        SPRINTING => {
            motion::advance(position, &velocity.map(|axis| axis * 3.0));
            *energy -= 25.0 * DT;
            if *energy <= 0.0 {
                *mood = RESTING;
            }
        }
        _ => {
            *energy += (10.0 + leash * 0.25) * DT;
            if *energy >= 100.0 {
                *mood = ROAMING;
            }
        }
    }
}

/// The digest of one creature.
pub fn digest(position: &[f32; 3], velocity: &[f32; 3], energy: f32, mood: u32) -> Digest {
    motion::digest(position, velocity)
        .then(Digest::floats(&[energy]))
        .then(Digest::number(mood))
}
