//! What passes between a game and the platform. Nothing here waits for the network.

use mecs_runtime::primitives::{PlayerId, Tick};
use mecs_runtime::save::LoadOptions;
use mecs_runtime::{Archetype, Message, Schema};

use super::backlog::Events;
use super::edit::Edit;
use crate::play::{PlayError, profile};
use crate::protocol::{Account, Bytes, Event, Score, ScoreRule};

/// The edits that may wait for the platform in one match.
const EDITS_MAX: usize = 4096;

/// A player who has taken a seat.
pub struct Arrival<S> {
    /// Who they are in the world.
    pub player: PlayerId,
    /// Who they are on the platform.
    pub account: Account,
    /// Their team, from 0, if a queue made the match.
    pub team: Option<u32>,
    pub(super) data: Bytes,
    pub(super) options: LoadOptions<S>,
}

impl<S: Schema> Arrival<S> {
    /// Their data, or the defaults if they have none. What a later schema has added is left out.
    ///
    /// # Errors
    /// If the data is not that of an `A`.
    pub fn profile<A: Archetype<Schema = S> + Default + Copy>(&self) -> Result<A, PlayError> {
        profile::read_known(&self.data, &self.options)
    }
}

/// Takes what a running match has for the platform.
///
/// It is all stored together with the match's next checkpoint or its result. So it counts once, even
/// if the match resumes elsewhere and plays some ticks again.
pub struct Desk<S> {
    /// The tick that has just run.
    pub(super) tick: Tick,
    pub(super) effects: Effects<S>,
    /// Whether something has happened that should not wait long for a checkpoint.
    pub(super) is_urgent: bool,
}

/// What the ticks between two checkpoints do outside the world.
pub(super) struct Effects<S> {
    pub events: Events,
    pub edits: Vec<Edit<S>>,
}

impl<S: Schema> Desk<S> {
    /// Stores any message of the schema in the analytics, with the account that it concerns.
    pub fn event<M: Message<Schema = S>>(&mut self, message: &M, account: Option<&str>) {
        self.effects.events.push(Event {
            message: S::info()[M::ID].name.to_owned(),
            tick: self.tick.get(),
            account: account.map(Into::into),
            value: message.as_wire_bytes().to_vec().into(),
        });
    }

    /// Changes a player's data, once and in order. It brings the next checkpoint forward, to within
    /// about a second. `edit` runs again if another match wrote meanwhile.
    ///
    /// Returns false, and does nothing, while 4,096 edits wait for a checkpoint.
    #[must_use]
    pub fn edit_profile<A: Archetype<Schema = S> + Default + Copy>(
        &mut self,
        account: &str,
        edit: impl Fn(&mut A) + Send + 'static,
    ) -> bool {
        let has_room = self.effects.edits.len() < EDITS_MAX;
        if has_room {
            self.effects.edits.push(Edit::new(account, edit));
            self.is_urgent = true;
        }
        has_room
    }
}

/// What a match counts for. The platform applies all of it together, and once.
pub struct Report<S> {
    pub(super) outcome: String,
    pub(super) places: Vec<u32>,
    pub(super) scores: Vec<Score>,
    pub(super) edits: Vec<Edit<S>>,
}

impl<S: Schema> Report<S> {
    pub(super) fn new(outcome: &str) -> Self {
        Self {
            outcome: outcome.to_owned(),
            places: Vec::new(),
            scores: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Says where each team came, from team 0 on, which changes the ratings of a match that a queue
    /// made. Lower is better: `[2, 1]` is a win for team 1, and `[1, 1]` a draw.
    pub fn places(&mut self, places: impl IntoIterator<Item = u32>) {
        self.places = places.into_iter().collect();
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
