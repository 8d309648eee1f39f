//! What every request and background job works with.

use std::time::{Duration, Instant};

use mecs_platform_client::protocol::Code;
use tokio::sync::{Mutex, watch};

use crate::Settings;
use crate::config::{Config, Game};
use crate::failure::{Failure, Result};
use crate::hashing::Hashers;
use crate::metrics::Metrics;
use crate::oidc::Providers;
use crate::store::{Database, Op, ServerTokens, Shared};

const RATE_WINDOW: Duration = Duration::from_secs(60);

pub(crate) struct App {
    pub settings: Settings,
    /// How game servers reach the platform.
    pub url: String,
    pub database: Database,
    pub shared: Shared,
    pub server_tokens: ServerTokens,
    pub metrics: Metrics,
    pub hashers: Hashers,
    pub providers: Providers,
    /// When `/readyz` last began a write that succeeded.
    pub last_probe: Mutex<Option<Instant>>,
    pub phase: watch::Sender<Phase>,
}

/// A process stops in two steps, since its game servers need it while they stop.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Phase {
    Running,
    StoppingServers,
    Closing,
}

impl App {
    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    pub fn game(&self, name: &str) -> Result<&Game> {
        (self.config().games.get(name)).ok_or_else(|| Failure::missing(format!("game `{name}`")))
    }

    pub fn has_reached(&self, phase: Phase) -> bool {
        *self.phase.borrow() >= phase
    }

    pub async fn reached(&self, phase: Phase) {
        // The sender is `self`, so this cannot fail.
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }

    /// Counts one more under `key`, and refuses it if that makes more than `max` this minute.
    pub async fn throttle(&self, key: &str, max: u32, what: &str) -> Result<()> {
        let key = format!("rate/{key}");
        let reply = self
            .shared
            .one(Op::Count {
                key,
                window: RATE_WINDOW.into(),
            })
            .await?;
        if reply.number(0) > i64::from(max) {
            let wait = Duration::from_millis(reply.number(1).unsigned_abs());
            let message = format!("too many {what}: the limit is {max} a minute");
            return Err(Failure::new(Code::Throttled, message).retry_after(wait));
        }
        Ok(())
    }
}
