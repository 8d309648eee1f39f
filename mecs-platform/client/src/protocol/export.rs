//! All that the platform keeps about one account.

use super::{AccountRecord, Bytes, Matched, PartyStatus, Rating, StoredEvent};

answers! {
    /// An account's data.
    pub struct Export from ExportFields {
        /// The account.
        pub record: AccountRecord,
        /// Whom its providers know it as.
        pub identities: Vec<ExportedIdentity>,
        /// What each game keeps for it.
        pub data: Vec<ExportedData>,
        /// The edits of that data that wait for the operator.
        pub unapplied_edits: Vec<ExportedData>,
        /// Its scores.
        pub scores: Vec<ExportedScore>,
        /// Its ratings.
        pub ratings: Vec<Rating>,
        /// Its party and invitations.
        pub party: PartyStatus,
        /// The matches that queues have given it.
        pub matches: Vec<Matched>,
        /// The events that concern it. Over HTTP they have a route of their own, which has pages, and this is empty.
        pub events: Vec<StoredEvent>,
    }

    /// An account at an OpenID Connect provider.
    pub struct ExportedIdentity from ExportedIdentityFields {
        /// The provider.
        pub issuer: String,
        /// Its id for the player.
        pub subject: String,
    }

    /// A player's data in one game.
    pub struct ExportedData from ExportedDataFields {
        /// The game.
        pub game: String,
        /// A bundle, which `mecs inspect` reads.
        pub bytes: Bytes,
    }

    /// A score on one leaderboard.
    pub struct ExportedScore from ExportedScoreFields {
        /// The game.
        pub game: String,
        /// The leaderboard.
        pub board: String,
        /// The score.
        pub score: i64,
    }
}
