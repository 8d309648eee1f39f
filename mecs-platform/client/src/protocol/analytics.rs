//! Events and leaderboards.

use super::{AccountId, Bytes, MatchId};

answers! {
    /// A row of the `events` table.
    pub struct StoredEvent from StoredEventFields {
        /// Its game.
        #[serde(default)]
        pub game: String,
        /// Its match.
        #[serde(rename = "match")]
        pub match_id: MatchId,
        /// The epoch of the server that sent it.
        pub epoch: u32,
        /// When it was sent.
        pub tick: u64,
        /// Its name.
        pub message: String,
        /// Whom it concerns, if anyone.
        pub account: Option<AccountId>,
        /// Its fields, by name.
        pub fields: serde_json::Value,
    }

    /// A place on a leaderboard.
    pub struct Standing from StandingFields {
        /// From 1. Equal scores are in the order of their accounts' ids.
        pub rank: u64,
        /// Whose.
        pub account: AccountId,
        /// The account's name.
        pub name: String,
        /// The score.
        pub score: i64,
    }
}

requests! {
    /// Which events to list, in the order they were stored.
    pub struct EventFilter {
        /// Only from this match.
        #[serde(rename = "match")]
        pub match_id: Option<MatchId> = &MatchId,
        /// Only this message.
        pub message: Option<String> = &str,
        /// The `next` of the page before.
        pub after: Option<String> = &str,
        /// From 1 to 200, and 50 by default.
        pub limit: Option<u32> = u32,
    }
}

internal! {
    /// Messages from one tenure of a match. They count from its next checkpoint or its result.
    pub struct EventBatch {
        /// Differs between the batches of a tenure, and is below 2^53. A batch whose number has
        /// been stored is acknowledged and ignored.
        pub sequence: u64,
        /// A content bundle or a save, for its type table.
        pub tables: Bytes,
        /// The content that the events refer to. An `Asset` or `Prefab` field is stored as its name if
        /// that is here or in `tables`, and otherwise as a number.
        #[serde(default)]
        pub names: Vec<ContentName>,
        /// In order.
        pub events: Vec<Event>,
    }

    /// The name of an asset record or a prefab.
    pub struct ContentName {
        /// The record's type. A prefab has none.
        pub asset: Option<String>,
        /// Its name.
        pub name: String,
    }

    /// One message.
    pub struct Event {
        /// Its name in the type table.
        pub message: String,
        /// When it was sent.
        pub tick: u64,
        /// Whom it concerns, if anyone.
        pub account: Option<AccountId>,
        /// Its bytes, as they lie in memory and in saves.
        pub value: Bytes,
    }
}
