//! What the operator knows of accounts, and the log of what the operator has done.

use super::{Account, Secret};

answers! {
    /// An account, as the operator sees it.
    pub struct AccountRecord from AccountRecordFields {
        /// What anyone may know of it.
        pub account: Account,
        /// Set if it has a password.
        pub username: Option<String>,
        /// When it was made.
        pub created_at: u64,
        /// Its ban, while that lasts.
        pub ban: Option<Ban>,
    }

    /// Why an account may do nothing.
    pub struct Ban from BanFields {
        /// The player is told this.
        pub reason: String,
        /// When it lapses, if ever.
        pub until: Option<u64>,
    }

    /// Lets whoever has it set an account's password, once.
    pub struct ResetCode from ResetCodeFields {
        /// For the player to type.
        pub code: Secret,
        /// When it lapses.
        pub expires_at: u64,
    }

    /// Something that the operator asked for.
    pub struct LogEntry from LogEntryFields {
        /// When.
        pub at: u64,
        /// The name that they gave, which nothing checks.
        pub operator: String,
        /// Where from.
        pub address: String,
        /// The method and the path.
        pub action: String,
        /// The start of the request's body.
        pub detail: String,
        /// The HTTP status of the answer. With none, the platform stopped first, and it may or may not
        /// have taken effect.
        pub status: Option<u16>,
    }

    /// A version of a game's assets.
    pub struct ReleaseInfo from ReleaseInfoFields {
        /// From 1.
        pub version: u32,
        /// When it was published.
        pub created_at: u64,
        /// The matches that use it and have not ended.
        pub matches: u64,
    }
}

requests! {
    /// Which accounts to list, oldest first.
    pub struct AccountFilter {
        /// Only those with this id, username or name. The case of ASCII letters is ignored.
        pub name: Option<String> = &str,
        /// Only those that are banned.
        pub banned: bool = bool,
        /// The `next` of the page before.
        pub after: Option<String> = &str,
        /// From 1 to 200, and 50 by default.
        pub limit: Option<u32> = u32,
    }

    /// Bans an account, in place of any ban that it has.
    pub struct NewBan {
        /// Up to 256 characters, for the player.
        pub reason: String = &str,
        /// For how long. By default, until it is lifted.
        pub seconds: Option<u32> = u32,
        /// Also takes it off every leaderboard, for good.
        pub remove_scores: bool = bool,
    }
}

/// The header in which the operator gives a name for the log, percent-encoded.
#[doc(hidden)]
pub const OPERATOR_HEADER: &str = "mecs-operator";
