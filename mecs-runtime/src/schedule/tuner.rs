//! Picks the quickest of a driver's ways to call a system.
//!
//! Calling on copies lets the compiler vectorise some systems, which are then several times as fast.
//! But it slows any other, by up to twice its time. Only a clock can tell which kind a system is.

use crate::run::{THICK_ROWS_MIN, Way};
use std::time::Duration;

const WAYS: [Way; 3] = [Way::Blocks, Way::Lanes, Way::InPlace];
/// One run in this many tries a way that was slower.
const TRIAL_PERIOD: u32 = 256;
/// The first trial waits for warm caches.
const FIRST_TRIAL: u32 = 3;
/// A run with fewer calls has no word that the ways would treat differently.
const CALLS_MIN: u64 = THICK_ROWS_MIN as u64;
/// How far one slow run may raise an estimate. Interruptions only ever add time.
const RISE_MAX: f32 = 1.1;

pub(super) struct Tuner {
    /// Time a call, in the order of `WAYS`.
    nanos: [f32; WAYS.len()],
    /// The position of the way for the next run, and of the last one on trial.
    next: usize,
    tried: usize,
    timed_runs: u32,
}

impl Default for Tuner {
    fn default() -> Self {
        Self {
            nanos: [f32::INFINITY; _],
            next: 0,
            tried: 0,
            timed_runs: 0,
        }
    }
}

impl Tuner {
    #[inline]
    pub(super) fn way(&self) -> Way {
        WAYS[self.next]
    }

    pub(super) fn observe(&mut self, calls: u64, time: Duration) {
        if calls < CALLS_MIN {
            return;
        }
        let nanos = time.as_nanos() as f32 / calls as f32;
        self.nanos[self.next] = match self.is_trial() {
            true => nanos,
            false => nanos.min(self.nanos[self.next] * RISE_MAX),
        };
        self.timed_runs = self.timed_runs.wrapping_add(1);
        let quicker = |a: usize, b: usize| if self.nanos[b] < self.nanos[a] { b } else { a };
        self.next = (1..WAYS.len()).fold(0, quicker);
        if self.is_trial() {
            let step = 1 + usize::from((self.tried + 1) % WAYS.len() == self.next);
            self.tried = (self.tried + step) % WAYS.len();
            self.next = self.tried;
        }
    }

    /// Trials come at doubling distances at first, so that an unlucky one is soon put right.
    fn is_trial(&self) -> bool {
        let run = self.timed_runs.wrapping_add(1);
        run > FIRST_TRIAL && (run.is_power_of_two() || run.is_multiple_of(TRIAL_PERIOD))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 1,000 runs go each way.
    fn runs(tuner: &mut Tuner, nanos: [u64; 3]) -> [usize; 3] {
        let mut counts = [0; 3];
        for _ in 0..1000 {
            let way = tuner.way() as usize;
            tuner.observe(1000, Duration::from_nanos(nanos[way]));
            counts[way] += 1;
        }
        counts
    }

    #[test]
    fn it_settles_on_the_quickest_way_and_follows_a_change() {
        let mut tuner = Tuner::default();
        assert_eq!(runs(&mut tuner, [400, 700, 1200]), [991, 5, 4]);
        assert!(runs(&mut tuner, [14_000, 12_000, 8000])[2] > 900);
        assert!(runs(&mut tuner, [14_000, 2000, 8000])[1] > 450);
    }

    #[test]
    fn a_new_system_has_tried_every_way_within_eight_runs() {
        let mut tuner = Tuner::default();
        for _ in 0..8 {
            tuner.observe(1000, Duration::from_nanos(9 - tuner.way() as u64));
        }
        assert_eq!(tuner.way(), Way::InPlace);
    }
}
