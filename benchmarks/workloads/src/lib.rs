//! The data and rules that every contender of a benchmark shares.
//!
//! This crate and the peers' must not depend on MECS, so that tuning MECS never rebuilds them.

pub mod battle;
pub mod changes;
pub mod creatures;
pub mod crowd;
mod digest;
pub mod heavy;
pub mod hierarchy;
pub mod motion;
pub mod particles;
pub mod rollback;
pub mod schemas;

use std::hint::black_box;
use std::time::{Duration, Instant};

pub use digest::Digest;

/// The length of a tick in seconds.
pub const DT: f32 = 1.0 / 60.0;

/// One contender's world, set up for one benchmark.
pub trait Workload {
    /// Does the timed work once.
    fn step(&mut self);

    /// How long `steps` steps take.
    fn time(&mut self, steps: u32) -> Duration {
        let start = Instant::now();
        for _ in 0..steps {
            black_box(&mut *self).step();
        }
        start.elapsed()
    }

    /// Sums up the result. Contenders that took as many steps must agree on it.
    fn digest(&mut self) -> Digest;
}

/// Makes a workload of a state and two functions over it.
pub fn workload<S: 'static>(
    state: S,
    step: impl FnMut(&mut S) + 'static,
    digest: impl FnMut(&mut S) -> Digest + 'static,
) -> Box<dyn Workload> {
    Box::new(Closures {
        state,
        step,
        digest,
    })
}

/// Makes a workload whose step is `fill`, then `drain`.
///
/// Such a step leaves no trace, so its digest takes one more and looks after each half.
pub fn round_trip<S: 'static>(
    state: S,
    fill: impl Fn(&mut S) + Copy + 'static,
    drain: impl Fn(&mut S) + Copy + 'static,
    digest: impl Fn(&mut S) -> Digest + 'static,
) -> Box<dyn Workload> {
    workload(
        state,
        move |state| {
            fill(state);
            drain(black_box(state));
        },
        move |state| {
            fill(state);
            let filled = digest(state);
            drain(state);
            filled.then(digest(state))
        },
    )
}

/// As [`round_trip`], but unless `DRAINS` only `fill` is timed.
pub fn filling<const DRAINS: bool, S: 'static>(
    state: S,
    fill: impl Fn(&mut S) + Copy + 'static,
    drain: impl Fn(&mut S) + Copy + 'static,
    digest: impl Fn(&mut S) -> Digest + 'static,
) -> Box<dyn Workload> {
    match DRAINS {
        true => round_trip(state, fill, drain, digest),
        false => prepared(state, drain, fill, digest),
    }
}

/// Makes a workload whose step is `prepare`, which is not timed, and then `work`.
pub fn prepared<S: 'static>(
    state: S,
    prepare: impl Fn(&mut S) + 'static,
    work: impl Fn(&mut S) + 'static,
    digest: impl Fn(&mut S) -> Digest + 'static,
) -> Box<dyn Workload> {
    Box::new(Prepared {
        state,
        prepare,
        work,
        digest,
    })
}

struct Prepared<S, P, W, D> {
    state: S,
    prepare: P,
    work: W,
    digest: D,
}

impl<S, P: Fn(&mut S), W: Fn(&mut S), D: Fn(&mut S) -> Digest> Workload for Prepared<S, P, W, D> {
    fn step(&mut self) {
        self.time(1);
    }

    fn time(&mut self, steps: u32) -> Duration {
        let step = |_| {
            (self.prepare)(&mut self.state);
            let start = Instant::now();
            (self.work)(&mut self.state);
            start.elapsed()
        };
        (0..steps).map(step).sum()
    }

    fn digest(&mut self) -> Digest {
        (self.prepare)(&mut self.state);
        let before = (self.digest)(&mut self.state);
        (self.work)(&mut self.state);
        before.then((self.digest)(&mut self.state))
    }
}

struct Closures<S, F, D> {
    state: S,
    step: F,
    digest: D,
}

impl<S, F: FnMut(&mut S), D: FnMut(&mut S) -> Digest> Workload for Closures<S, F, D> {
    fn step(&mut self) {
        (self.step)(&mut self.state);
    }

    fn digest(&mut self) -> Digest {
        (self.digest)(&mut self.state)
    }
}
