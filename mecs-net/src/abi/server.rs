//! The server that a caller hosts in its own process, and whose only client it is.

use super::session::AnyServer;
use crate::{Host, Match, MatchHandle, MatchStatus};
use mecs_runtime::Simulation;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The match pauses after this long without an update. A player who is away then comes back to the
/// game that they left, and no messages pile up.
const UNSEEN_SECONDS_MAX: u32 = 10;

pub(super) struct LocalServer<S: Simulation> {
    pub(super) host: Host<S>,
    game: MatchHandle<S>,
    /// Ticks since the last update.
    unseen_ticks: Arc<AtomicU32>,
}

impl<S: Simulation> LocalServer<S> {
    pub(super) fn start(game: Match<S>) -> io::Result<Self> {
        let unseen_ticks = Arc::new(AtomicU32::new(0));
        let (ticks, ticks_max) = (
            unseen_ticks.clone(),
            UNSEEN_SECONDS_MAX * S::info().tick_rate,
        );
        let count = move |ticks| (ticks < ticks_max).then_some(ticks + 1);
        let game =
            game.tick_only_while(move || ticks.fetch_update(Relaxed, Relaxed, count).is_ok());
        let (host, game) = Host::local(game)?;
        Ok(Self {
            host,
            game,
            unseen_ticks,
        })
    }
}

impl<S: Simulation> AnyServer for LocalServer<S> {
    fn note_update(&self) {
        self.unseen_ticks.store(0, Relaxed);
    }

    fn crash(&self) -> Option<String> {
        self.game.with(|game| match game.status() {
            MatchStatus::Crashed(cause) => Some(cause.clone()),
            _ => None,
        })
    }
}
