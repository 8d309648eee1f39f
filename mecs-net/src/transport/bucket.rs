//! A token bucket.

use std::time::Duration;

use super::Time;

/// Allows a steady rate and a burst. It may be overdrawn once, so a cost need not be known first.
#[derive(Clone, Debug)]
pub(crate) struct Bucket {
    tokens: f64,
    refilled: Time,
}

impl Bucket {
    pub const FULL: Self = Self {
        tokens: f64::MAX,
        refilled: Time::NEVER,
    };

    /// Adds what has accrued, and says whether anything may be spent.
    pub fn refill(&mut self, now: Time, per_second: f64, burst: f64) -> bool {
        if self.refilled == Time::NEVER || now > self.refilled {
            self.tokens += (now - self.refilled).as_secs_f64() * per_second;
            self.refilled = now;
        }
        self.tokens = self.tokens.min(burst);
        self.has_tokens()
    }

    pub fn has_tokens(&self) -> bool {
        self.tokens >= 1.0
    }

    pub fn spend(&mut self, cost: usize) {
        self.tokens -= cost as f64;
    }

    /// When an empty bucket can next be spent from.
    pub fn ready_at(&self, per_second: f64) -> Option<Time> {
        (!self.has_tokens())
            .then(|| self.refilled + Duration::from_secs_f64((2.0 - self.tokens) / per_second))
    }
}
