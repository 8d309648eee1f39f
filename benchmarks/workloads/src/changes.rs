//! A few healths change among many, and a consumer keeps each one's health bar up to date.

use crate::{Digest, motion};

/// How many entities change in a step.
pub const CHANGES_PER_STEP: usize = 100;

/// Chooses which entities change, anew on every step.
pub struct Picker<H> {
    handles: Vec<H>,
    next: usize,
}

impl<H: Copy> Picker<H> {
    /// Chooses among `handles`, given in spawn order.
    pub fn new(handles: Vec<H>) -> Self {
        Self {
            handles: motion::shuffled(handles),
            next: 0,
        }
    }

    /// The entities whose health goes up by one in this step.
    #[inline]
    pub fn pick(&mut self) -> [H; CHANGES_PER_STEP] {
        let start = self.next;
        self.next = (start + CHANGES_PER_STEP) % (self.handles.len() - CHANGES_PER_STEP);
        std::array::from_fn(|index| self.handles[start + index])
    }
}

/// The bar that shows `health`.
#[inline(always)]
pub fn bar(health: u32) -> u32 {
    health.wrapping_mul(3)
}

/// The digest of one entity.
pub fn digest(health: u32, bar: u32) -> Digest {
    Digest::number(health).then(Digest::number(bar))
}
