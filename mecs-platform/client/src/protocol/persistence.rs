//! What outlives a game server.

use super::{AccountId, Bytes};

answers! {
    /// The recording of one epoch of a match.
    pub struct ReplayInfo from ReplayInfoFields {
        /// The epoch.
        pub epoch: u32,
        /// Its size so far.
        pub bytes: u64,
    }

    /// What a game keeps for a player.
    pub struct PlayerData from PlayerDataFields {
        /// How many times it has been written. At 0 there are no bytes.
        pub version: u64,
        /// In the format of saves, whose type table lets the game migrate it. The platform does not
        /// look inside.
        pub bytes: Bytes,
    }
}

messages! {
    /// How a new score meets an old one.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum ScoreRule {
        /// Their sum.
        Add,
        /// The higher.
        Best,
        /// The new one.
        Replace,
    }
}

internal! {
    /// What a match resumes from. Only the newest is kept, and only until the match ends.
    ///
    /// It is stored together with the changes to players' data that led up to it, and makes the
    /// events that were sent before it final. So a resumed match neither repeats nor skips any.
    #[derive(Default)]
    pub struct Checkpoint {
        /// Grows within an epoch, and is below 2^53. One that is not the newest is ignored.
        pub sequence: u64,
        /// Who plays whom.
        pub seats: Vec<SavedSeat>,
        /// The world's save. The platform does not look inside.
        pub save: Bytes,
        /// Changes to players' data.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub players: Vec<PlayerWrite>,
        /// Changes that could not be made.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unapplied: Vec<UnappliedEdit>,
    }

    /// A seat in a checkpoint.
    pub struct SavedSeat {
        /// The number of its `PlayerId`.
        pub player: u32,
        /// Whose it is.
        pub account: AccountId,
        /// Whether the game has yet to welcome this player.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub awaits_welcome: bool,
    }

    /// Replaces a player's data, if no one else has since it was read.
    pub struct PlayerWrite {
        /// Whose.
        pub account: AccountId,
        /// The version that was read. The new one is 1 more.
        pub replaces: u64,
        /// The new data.
        pub bytes: Bytes,
    }

    /// An edit for which a player's data has no place. The platform keeps it for the operator.
    pub struct UnappliedEdit {
        /// Whose data it was for.
        pub account: AccountId,
        /// Why it does not apply.
        pub cause: String,
        /// The data that it gives a new player, or gave on a server that has since died.
        pub bytes: Bytes,
    }

    /// Ends a match. All of it is applied together, and once: after that, a result for the same
    /// tenure is acknowledged and ignored.
    #[derive(Default)]
    #[serde(default)]
    pub struct MatchResult {
        /// For people: who won, or what went wrong. Its first 256 characters are kept.
        pub outcome: String,
        /// Where each team came, by its number. Lower is better, and equal places are a draw. If
        /// there are any, they change the ratings of a match that a queue made.
        pub places: Vec<u32>,
        /// Changes to leaderboards.
        pub scores: Vec<Score>,
        /// Changes to players' data.
        pub players: Vec<PlayerWrite>,
        /// Changes that could not be made.
        pub unapplied: Vec<UnappliedEdit>,
    }

    /// A change to a leaderboard, which exists from its first score.
    pub struct Score {
        /// Up to 64 ASCII letters, digits, `-` and `_`.
        pub board: String,
        /// An account that exists.
        pub account: AccountId,
        /// Higher is better. It must be less than 2^53 from zero.
        pub value: i64,
        /// How it meets the account's score so far.
        pub rule: ScoreRule,
    }
}
