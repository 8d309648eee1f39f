//! What passes between a game and the platform. Nothing here waits for the network.

use std::collections::VecDeque;

use mecs_runtime::primitives::{PlayerId, Tick};
use mecs_runtime::save::LoadOptions;
use mecs_runtime::{Archetype, Message, Schema};

use super::backlog::Events;
use crate::play::{PlayError, read_profile, write_profile};
use crate::protocol::{Account, AccountId, Bytes, Score, ScoreRule};

/// The edits that may wait for the platform in one match.
const EDITS_MAX: usize = 4096;

/// A player who has taken a seat.
pub struct Arrival<S> {
    /// Who they are in the world.
    pub player: PlayerId,
    /// Who they are on the platform.
    pub account: Account,
    pub(super) data: Bytes,
    pub(super) options: LoadOptions<S>,
}

impl<S: Schema> Arrival<S> {
    /// Their data, or the defaults if they have none.
    ///
    /// # Errors
    /// As for [`read_profile`].
    pub fn profile<A: Archetype<Schema = S> + Default + Copy>(&self) -> Result<A, PlayError> {
        read_profile(&self.data, &self.options)
    }
}

/// Takes what a running match has for the platform.
pub struct Desk<S> {
    /// The tick that has just run.
    pub(super) tick: Tick,
    pub(super) events: Events,
    pub(super) edits: VecDeque<Edit<S>>,
}

impl<S: Schema> Desk<S> {
    pub(super) fn new() -> Self {
        Self {
            tick: Tick::new(0),
            events: Events::default(),
            edits: VecDeque::new(),
        }
    }

    /// Stores any message of the schema in the analytics, with the account that it concerns.
    /// While 8 MiB of them wait for the platform, further ones are dropped and counted in the log.
    pub fn event<M: Message<Schema = S>>(&mut self, message: &M, account: Option<&str>) {
        let name = S::info()[M::ID].name;
        (self.events).push(name, self.tick, account, message.as_wire_bytes());
    }

    /// Changes a player's data soon, in order. It may take effect twice: if the match resumes from
    /// before it, or its answer is lost while another match writes. So use it to set and to unlock,
    /// and put what must count once in the [`Report`].
    ///
    /// Returns false, and does nothing, while 4,096 edits wait for the platform.
    #[must_use]
    pub fn edit_profile<A: Archetype<Schema = S> + Default + Copy>(
        &mut self,
        account: &str,
        edit: impl Fn(&mut A) + Send + 'static,
    ) -> bool {
        let has_room = self.edits.len() < EDITS_MAX;
        if has_room {
            self.edits.push_back(Edit::new(account, edit));
        }
        has_room
    }
}

/// What a match counts for. The platform applies all of it together, and once.
pub struct Report<S> {
    pub(super) outcome: String,
    pub(super) scores: Vec<Score>,
    pub(super) edits: Vec<Edit<S>>,
}

impl<S: Schema> Report<S> {
    pub(super) fn new(outcome: &str) -> Self {
        Self {
            outcome: outcome.to_owned(),
            scores: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Changes an account's place on a leaderboard. Higher is better.
    pub fn score(&mut self, board: &str, account: &str, value: i64, rule: ScoreRule) {
        self.scores.push(Score {
            board: board.to_owned(),
            account: account.into(),
            value,
            rule,
        });
    }

    /// Changes a player's data as it is then. `edit` runs again if another match wrote meanwhile.
    pub fn edit_profile<A: Archetype<Schema = S> + Default + Copy>(
        &mut self,
        account: &str,
        edit: impl Fn(&mut A) + Send + 'static,
    ) {
        self.edits.push(Edit::new(account, edit));
    }
}

type Rewrite<S> = dyn Fn(&[u8], &LoadOptions<S>) -> Result<Vec<u8>, PlayError> + Send;

/// A change to a player's data, from the old bytes to the new.
pub(super) struct Edit<S> {
    pub account: AccountId,
    pub rewrite: Box<Rewrite<S>>,
}

impl<S: Schema> Edit<S> {
    fn new<A: Archetype<Schema = S> + Default + Copy>(
        account: &str,
        edit: impl Fn(&mut A) + Send + 'static,
    ) -> Self {
        Self {
            account: account.into(),
            rewrite: Box::new(move |bytes, options| {
                let mut profile = read_profile(bytes, options)?;
                edit(&mut profile);
                Ok(write_profile(profile))
            }),
        }
    }
}
