//! A match that a host runs, as other threads reach it.

use crate::link::Link;
use crate::server::{JoinRequest, Match, MatchStatus};
use crate::sync::{lock, message_of};
use crate::transport::Time;
use mecs_runtime::Simulation;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;

/// How soon a match that another thread holds is tried again.
const RETRY_INTERVAL: Duration = Duration::from_millis(1);

/// Reaches a match that a [`Host`](crate::Host) runs, from any thread. The match and its world
/// last for as long as a handle does, even after it ends.
pub struct MatchHandle<S>(Arc<Hosted<S>>);

struct Hosted<S> {
    name: String,
    game: Mutex<Match<S>>,
    joins: Mutex<Vec<JoinRequest>>,
}

impl<S: Simulation> MatchHandle<S> {
    pub(super) fn new(game: Match<S>) -> Self {
        Self(Arc::new(Hosted {
            name: game.name().into(),
            game: Mutex::new(game),
            joins: Mutex::default(),
        }))
    }

    /// The match's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Runs `call` between two ticks. This match waits for it, and no other does. Do not call it
    /// from the match's own hook, which has the match already.
    pub fn with<R>(&self, call: impl FnOnce(&mut Match<S>) -> R) -> R {
        let mut game = lock(&self.0.game);
        let result = call(&mut game);
        game.reconcile_players();
        result
    }

    pub(super) fn queue_join(&self, join: JoinRequest) {
        lock(&self.0.joins).push(join);
    }

    /// Does what is due, and returns when to call again, or `None` once the match is over.
    pub(super) fn update(&self, link: &dyn Link) -> Option<Time> {
        let now = link.now();
        let mut game = match self.0.game.try_lock() {
            Ok(game) => game,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Some(now + RETRY_INTERVAL),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let joins = std::mem::take(&mut *lock(&self.0.joins));
            joins.into_iter().for_each(|join| game.admit(join, link));
            game.update(now, link)
        }));
        match outcome {
            Ok(deadline) => (!game.is_over()).then_some(deadline),
            Err(_) if matches!(game.status(), MatchStatus::Crashed(_)) => None,
            Err(panic) => {
                game.crash(message_of(&*panic));
                Some(now)
            }
        }
    }

    /// Refuses the clients whose requests arrived as the match was ending.
    pub(super) fn refuse_joins(&self, link: &dyn Link) {
        for join in lock(&self.0.joins).drain(..) {
            join.refuse("the match has ended", link);
        }
    }
}

impl<S> Clone for MatchHandle<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
