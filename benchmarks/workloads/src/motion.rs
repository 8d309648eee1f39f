//! Bodies with a position and a velocity, which most benchmarks start from.

use fastrand::Rng;

use crate::{DT, Digest};

/// How many archetypes the fragmented world deals its bodies to, in turn.
pub const ARCHETYPE_COUNT: usize = 26;

/// A population of bodies.
#[derive(Clone, Copy, Debug)]
pub struct Scene {
    /// How many are spawned.
    pub spawned: usize,
    /// The share that has a velocity, scattered at random.
    pub moving_percent: u8,
    /// The share that is despawned at random before the first step.
    pub despawned_percent: usize,
    /// Chooses the values.
    pub seed: u64,
}

impl Scene {
    /// A scene in which all `spawned` bodies move.
    pub fn new(spawned: usize) -> Self {
        Self {
            spawned,
            moving_percent: 100,
            despawned_percent: 0,
            seed: 1,
        }
    }

    /// Another scene of the same shape.
    pub fn reseeded(self) -> Self {
        Self {
            seed: self.seed + 1,
            ..self
        }
    }

    /// How many bodies are left after the despawns.
    pub fn alive(self) -> usize {
        self.spawned - self.spawned * self.despawned_percent / 100
    }

    /// The bodies in spawn order.
    pub fn bodies(self) -> impl ExactSizeIterator<Item = Body> {
        let mut rng = Rng::with_seed(self.seed);
        (0..self.spawned).map(move |_| {
            let position = [(); 3].map(|()| 1.0 + 100.0 * rng.f32());
            let moves = rng.u8(..100) < self.moving_percent;
            let velocity = [(); 3].map(|()| if moves { 0.5 + rng.f32() } else { 0.0 });
            Body { position, velocity }
        })
    }

    /// Picks the bodies to despawn from their `handles`, given in spawn order.
    pub fn doomed<H>(self, handles: Vec<H>) -> Vec<H> {
        let mut doomed = shuffled(handles);
        doomed.truncate(self.spawned - self.alive());
        doomed
    }
}

/// The values that a body is spawned with.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    /// Where it is.
    pub position: [f32; 3],
    /// How far it goes in a second.
    pub velocity: [f32; 3],
}

impl Body {
    /// A body that costs next to nothing to make, for timing spawns.
    #[inline]
    pub fn numbered(number: u32) -> Self {
        Self {
            position: [number as f32, 1.0, 2.0],
            velocity: [3.0, 4.0, 5.0],
        }
    }

    /// Whether it has a velocity.
    pub fn moves(&self) -> bool {
        self.velocity != [0.0; 3]
    }
}

/// Moves a body by one tick.
#[inline(always)]
pub fn advance(position: &mut [f32; 3], velocity: &[f32; 3]) {
    *position = [
        position[0] + velocity[0] * DT,
        position[1] + velocity[1] * DT,
        position[2] + velocity[2] * DT,
    ];
}

/// Adds a looked-up position to a running total, cheaply enough to leave the look-up's cost bare.
#[inline(always)]
pub fn tally(total: u64, position: &[f32; 3]) -> u64 {
    total.wrapping_add(position[0].to_bits().into())
}

/// The digest of one body.
pub fn digest(position: &[f32; 3], velocity: &[f32; 3]) -> Digest {
    Digest::floats(position).then(Digest::floats(velocity))
}

/// The digest of a body that has been given a shield.
pub fn shield_digest(position: &[f32; 3], shield: u32) -> Digest {
    Digest::floats(position).then(Digest::number(shield))
}

/// Puts `handles` in a random order that depends on their number alone.
pub fn shuffled<H>(mut handles: Vec<H>) -> Vec<H> {
    Rng::with_seed(7).shuffle(&mut handles);
    handles
}
