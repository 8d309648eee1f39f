//! A player's calls about parties, queues and ratings.

use crate::http::{Call, Caller};
use crate::protocol::{
    AccountId, Invite, MatchId, PartyId, PartyStatus, QueueInfo, QueuePoll, QueueStatus, QueueWish,
    Rating,
};
use crate::{Error, Player, routes};

/// Parties. Each call gives the party as it then is.
impl Player {
    /// This player's party and invitations.
    pub fn party(&self) -> Result<PartyStatus, Error> {
        self.send(Call::get(&["me", "party"]))?.json()
    }

    /// Invites a player, by their account's id or their username. That makes a party if there is
    /// none. Only its leader may invite.
    pub fn invite(&self, player: &str) -> Result<PartyStatus, Error> {
        let player = player.to_owned();
        let call = Call::post(&["me", "party", "invite"]).json(&Invite { player });
        self.send(call)?.json()
    }

    /// Joins a party that has invited this player, and leaves any other.
    pub fn accept_invitation(&self, party: &PartyId) -> Result<PartyStatus, Error> {
        self.send(Call::post(&["parties", party.as_str(), "accept"]))?
            .json()
    }

    /// Turns an invitation down.
    pub fn decline_invitation(&self, party: &PartyId) -> Result<PartyStatus, Error> {
        self.send(Call::post(&["parties", party.as_str(), "decline"]))?
            .json()
    }

    /// Leaves the party. If this was its leader, the next to have joined leads.
    pub fn leave_party(&self) -> Result<PartyStatus, Error> {
        self.send(Call::post(&["me", "party", "leave"]))?.json()
    }

    /// Removes a member, or takes an invitation back. Only the leader may.
    pub fn remove_from_party(&self, account: &AccountId) -> Result<PartyStatus, Error> {
        self.send(Call::post(&["me", "party", "remove", account.as_str()]))?
            .json()
    }
}

/// Queues.
impl Player {
    /// A game's queues.
    pub fn queues(&self, game: &str) -> Result<Vec<QueueInfo>, Error> {
        routes::queues(self, game)
    }

    /// Enters a queue. Each member of a party enters for themselves. Call
    /// [`await_match`](Self::await_match) next, and again at once for as long as they wait: a player
    /// who has not asked for 15 seconds is passed over.
    pub fn enter_queue(&self, game: &str, wish: &QueueWish) -> Result<QueueStatus, Error> {
        self.send(Call::post(&["games", game, "queue"]).json(wish))?
            .json()
    }

    /// Where this player is in matchmaking.
    pub fn queue_status(&self) -> Result<QueueStatus, Error> {
        self.poll_queue(false)
    }

    /// The same, once they no longer wait or after 10 seconds. [`join`](Self::join) the match next.
    pub fn await_match(&self) -> Result<QueueStatus, Error> {
        self.poll_queue(true)
    }

    /// Cancels. If that comes too late, the answer has the match.
    pub fn leave_queue(&self) -> Result<QueueStatus, Error> {
        self.send(Call::post(&["me", "queue", "leave"]))?.json()
    }

    /// Gives up a seat that a queue gave, for good, and so frees this player to queue again. The
    /// match's result still changes their rating.
    pub fn leave_match(&self, id: &MatchId) -> Result<(), Error> {
        self.send(Call::post(&["matches", id.as_str(), "leave"]))?
            .done()
    }

    /// Anyone's rating in each of a game's queues.
    pub fn ratings(&self, game: &str, account: &AccountId) -> Result<Vec<Rating>, Error> {
        self.send(Call::get(&["games", game, "ratings", account.as_str()]))?
            .json()
    }

    fn poll_queue(&self, wait: bool) -> Result<QueueStatus, Error> {
        self.send(Call::get(&["me", "queue"]).query(&QueuePoll { wait }))?
            .json()
    }
}
