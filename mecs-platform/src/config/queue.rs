//! What the file says of one queue.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::seconds;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Queue {
    pub mode: Option<String>,
    pub teams: u32,
    pub team_size: u32,
    window: f64,
    window_per_second: f64,
    window_max: f64,
    #[serde(rename = "timeout_seconds", deserialize_with = "seconds")]
    pub timeout: Duration,
    #[serde(rename = "backfill_seconds", deserialize_with = "some_seconds")]
    pub backfill: Option<Duration>,
    #[serde(rename = "claim_seconds", deserialize_with = "seconds")]
    pub claim: Duration,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            mode: None,
            teams: 2,
            team_size: 1,
            window: 100.0,
            window_per_second: 20.0,
            window_max: f64::INFINITY,
            timeout: Duration::from_secs(600),
            backfill: None,
            claim: Duration::from_secs(30),
        }
    }
}

impl Queue {
    pub fn seats(&self) -> u32 {
        self.teams.saturating_mul(self.team_size)
    }

    /// How far from a player's rating the others may be, after a wait.
    pub fn window(&self, waited_ms: i64) -> f64 {
        let seconds = waited_ms.max(0) as f64 / 1000.0;
        (self.window + self.window_per_second * seconds).min(self.window_max)
    }

    pub(super) fn check(&self, modes: &[String], players_max: u32) -> Result<(), &'static str> {
        if self.mode.as_ref().is_some_and(|mode| !modes.contains(mode)) {
            Err("`mode` must be one of the game's `modes`")
        } else if !(1..=players_max).contains(&self.seats()) {
            Err("`teams` times `team_size` must be from 1 to the game's `players_max`")
        } else if !(0.0..=self.window_max).contains(&self.window) {
            Err("`window` must be from 0 to `window_max`")
        } else if !(0.0..f64::INFINITY).contains(&self.window_per_second) {
            Err("`window_per_second` must be 0 or more, and finite")
        } else {
            Ok(())
        }
    }
}

fn some_seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    seconds(deserializer).map(Some)
}
