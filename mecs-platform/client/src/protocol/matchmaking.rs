//! Parties, queues and ratings.

use super::{Account, AccountId, MatchId, PartyId};

answers! {
    /// A player's party, and their invitations to others.
    pub struct PartyStatus from PartyStatusFields {
        /// The party that they are in.
        pub party: Option<Party>,
        /// The newest 50, newest first.
        pub invitations: Vec<Invitation>,
    }

    /// Players who are seated together.
    pub struct Party from PartyFields {
        /// Its id.
        pub id: PartyId,
        /// In the order that they joined. The first is the leader.
        pub members: Vec<Account>,
        /// Those who have yet to answer.
        pub invited: Vec<Account>,
    }

    /// An offer of a place in a party.
    pub struct Invitation from InvitationFields {
        /// The party.
        pub party: PartyId,
        /// Who made it.
        pub from: Account,
        /// When it lapses.
        pub expires_at: u64,
    }

    /// One of a game's queues.
    pub struct QueueInfo from QueueInfoFields {
        /// Its name.
        pub name: String,
        /// The mode of its matches.
        pub mode: String,
        /// The teams of a match.
        pub teams: u32,
        /// The players of a team, and so the largest party.
        pub team_size: u32,
        /// The regions to choose from, if the game has any.
        pub regions: Vec<String>,
        /// The players in it, in all regions.
        pub players: u64,
    }

    /// Where a player is in matchmaking. With neither field, they are in no queue.
    pub struct QueueStatus from QueueStatusFields {
        /// Set while they wait.
        pub waiting: Option<Waiting>,
        /// Set from when they have a match, until it ends or they lose their seat.
        pub matched: Option<Matched>,
    }

    /// A player's place in a queue.
    pub struct Waiting from WaitingFields {
        /// The game.
        pub game: String,
        /// The queue.
        pub queue: String,
        /// The region, if the game has any.
        pub region: Option<String>,
        /// For how long they have waited. A party counts from when its last member entered.
        pub seconds: u64,
        /// How far from their rating the others may now be.
        pub window: u32,
        /// The members of their party who are not waiting in this queue. It is matched once there are none.
        pub absent: Vec<AccountId>,
    }

    /// A seat that a queue has given.
    pub struct Matched from MatchedFields {
        /// The game.
        pub game: String,
        /// The queue.
        pub queue: String,
        /// The match to join.
        #[serde(rename = "match")]
        pub match_id: MatchId,
        /// From 0.
        pub team: u32,
    }

    /// A player's skill in one queue.
    pub struct Rating from RatingFields {
        /// The game.
        pub game: String,
        /// The queue.
        pub queue: String,
        /// It starts at 1,500.
        pub rating: f64,
        /// How unsure that is, as a standard deviation. It starts at 500.
        pub deviation: f64,
        /// The results that it comes from.
        pub matches: u64,
    }

    /// A player of a match that a queue made.
    pub struct TeamMember from TeamMemberFields {
        /// Who.
        pub account: AccountId,
        /// From 0.
        pub team: u32,
    }
}

requests! {
    /// Asks for a place in a queue, in place of any other. A player who waits in this one keeps their
    /// place, and one who has a match from it keeps that, so it is safe to repeat.
    pub struct QueueWish {
        /// It may be left out if the game has only one.
        pub queue: Option<String> = &str,
        /// By default, the game's first.
        pub region: Option<String> = &str,
    }
}

internal! {
    /// Offers a place in the caller's party, which is made if they have none.
    pub struct Invite {
        /// An account's id, or a username.
        pub player: String,
    }

    /// Asks where the caller is in matchmaking, and shows that they are still there.
    pub struct QueuePoll {
        /// Holds the answer back, for up to 10 seconds, while they wait.
        #[serde(default)]
        pub wait: bool,
    }
}
