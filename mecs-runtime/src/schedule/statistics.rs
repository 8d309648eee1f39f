//! What each system has cost. State never sees any of it.

use std::time::Duration;

/// One system's counts since the world was made, or since they were reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemStatistics {
    /// The system's name.
    pub name: &'static str,
    /// Runs of its schedule in which it was called at least once.
    pub runs: u64,
    /// Runs of its schedule in which it was not called.
    pub skips: u64,
    /// Calls of its function: one for each row, if it has `each`.
    pub calls: u64,
    /// Time spent on it, summed over threads. That includes keeping its indexes up and tracking its
    /// changes. Always zero on targets without a clock.
    pub time: Duration,
}

/// Reads the clock where there is one: on wasm32-unknown-unknown, `Instant::now` panics.
pub(super) struct Stopwatch(Option<std::time::Instant>);

impl Stopwatch {
    #[inline]
    pub(super) fn start() -> Self {
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        Self(has_clock.then(std::time::Instant::now))
    }

    #[inline]
    pub(super) fn elapsed(&self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}
