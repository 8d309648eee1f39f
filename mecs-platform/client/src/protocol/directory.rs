//! Finding and joining matches.

use super::{AccountId, MatchId, Secret};

answers! {
    /// A match, as the directory shows it.
    pub struct MatchInfo from MatchInfoFields {
        /// Its id.
        pub id: MatchId,
        /// Its game.
        pub game: String,
        /// One of the game's modes.
        pub mode: String,
        /// The queue that made it, if one did. Only that gives out its seats.
        pub queue: Option<String>,
        /// The region that its players asked for.
        pub region: Option<String>,
        /// What its creator called it.
        pub title: String,
        /// Whether only those who know its id can find it.
        pub private: bool,
        /// Where it is in its life.
        pub state: MatchState,
        /// The seats that are taken or reserved.
        pub players: u32,
        /// The seats.
        pub players_max: u32,
        /// The version of the assets that it keeps for life, if the game has any.
        pub assets: Option<u32>,
        /// How many times it has been put on a server.
        pub epoch: u32,
        /// How it ended.
        pub outcome: Option<String>,
    }

    /// The way into a running match.
    pub struct Seat from SeatFields {
        /// The match.
        #[serde(rename = "match")]
        pub match_id: MatchId,
        /// It grows when the match moves to another server.
        pub epoch: u32,
        /// Whose seat it is.
        pub account: AccountId,
        /// The game server, as `host:port`.
        pub address: String,
        /// The same server for a browser, as a `wss://` or `ws://` URL, if the game has a `web_address`.
        pub web_address: Option<String>,
        /// The text of a `mecs-net` ticket, which admits once.
        pub ticket: Secret,
        /// When the ticket expires. The seat is held that long, and then while its player plays.
        pub expires_at: u64,
        /// The version of the assets that the match uses, if the game has any.
        pub assets: Option<u32>,
    }
}

requests! {
    /// Which running, public matches to list, oldest first.
    pub struct MatchFilter {
        /// Only this mode.
        pub mode: Option<String> = &str,
        /// Only titles that contain this, in any letter case.
        pub title: Option<String> = &str,
        /// Only those with a free seat, or only those with none.
        pub open: Option<bool> = bool,
        /// The `next` of the page before.
        pub after: Option<String> = &str,
        /// From 1 to 200, and 50 by default.
        pub limit: Option<u32> = u32,
    }

    /// Asks for a match. A seat in it is reserved for the caller, who then joins it.
    pub struct NewMatch {
        /// By default, the game's first.
        pub mode: Option<String> = &str,
        /// Up to 64 characters.
        pub title: String = &str,
        /// By default, and at most, the game's.
        pub players_max: Option<u32> = u32,
        /// Keeps it out of lists and quick-joins.
        pub private: bool = bool,
    }

    /// Asks for a seat in the oldest public match that has one, or else in a new match. A player
    /// who still holds a seat in a match of this mode gets that one, so it is safe to repeat.
    /// The members of a party get the same match.
    pub struct QuickJoin {
        /// By default, the game's first.
        pub mode: Option<String> = &str,
    }

    /// Asks for a ticket to one match. A player who holds a seat there gets that one.
    pub struct JoinMatch {
        /// Only to watch, which takes no seat.
        pub spectator: bool = bool,
    }
}

messages! {
    /// Where a match is in its life.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum MatchState {
        /// It is new or has lost its server, and no server runs it yet.
        Waiting,
        /// It can be joined.
        Running,
        /// Its server has been told to finish it.
        Ending,
        /// It is over.
        Ended,
    }
}
