//! Particles that fall and now and then bounce: one component of two vectors, and one rare branch.

use crate::motion::{Body, Scene};

/// What every particle's velocity gains in a second.
pub const GRAVITY: [f32; 3] = [0.0, -9.8, 0.0];

/// The particles in spawn order. They start at many heights, so few bounce in any one tick.
pub fn population(count: usize) -> impl ExactSizeIterator<Item = Body> {
    Scene::new(count).bodies()
}

/// Runs one particle for one tick.
#[inline(always)]
pub fn fall(position: &mut [f32; 3], velocity: &mut [f32; 3], gravity: &[f32; 3]) {
    crate::motion::advance(velocity, gravity);
    crate::motion::advance(position, velocity);
    if position[1] < 0.0 {
        position[1] = -position[1];
        velocity[1] = -velocity[1];
    }
}
