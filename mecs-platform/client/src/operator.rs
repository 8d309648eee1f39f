//! What an operator may do.

use std::collections::BTreeMap;

use crate::http::{Answer, Call, Caller};
use crate::protocol::limits::REPLAY_BYTES_MAX;
use crate::protocol::{
    AccountId, EventFilter, FileInfo, InstanceId, InstanceInfo, MatchId, MatchInfo, NewRelease,
    Page, Paging, PlayerData, Release, ReplayInfo, Secret, Standing, StoredEvent,
};
use crate::{Error, Platform, routes};

impl Platform {
    /// Acts as the operator, with the token that the platform was started with. This sends nothing.
    pub fn operator(&self, token: &str) -> Operator {
        Operator {
            platform: self.clone(),
            token: token.trim().into(),
        }
    }
}

/// The calls of whoever runs the platform.
#[derive(Clone, Debug)]
pub struct Operator {
    platform: Platform,
    token: Secret,
}

impl Operator {
    /// Uploads files by name, and makes them the version that new matches use.
    pub fn publish<'a>(
        &self,
        game: &str,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Release, Error> {
        let mut release = NewRelease {
            files: BTreeMap::new(),
        };
        for (name, bytes) in files {
            let file = FileInfo::of(bytes);
            self.send(Call::put(&["files", &file.sha256]).bytes(bytes))?
                .done()?;
            release.files.insert(name.to_owned(), file);
        }
        self.send(Call::post(&["games", game, "assets"]).json(&release))?
            .json()
    }

    /// A game's servers, oldest first.
    pub fn instances(&self, game: &str, paging: &Paging) -> Result<Page<InstanceInfo>, Error> {
        self.send(Call::get(&["games", game, "instances"]).query(paging))?
            .json()
    }

    /// Drains all of a game's present servers, so that new matches go to new ones.
    pub fn drain_game(&self, game: &str) -> Result<(), Error> {
        self.send(Call::post(&["games", game, "drain"]))?.done()
    }

    /// Gives a server no more matches, and stops it when its own have ended.
    pub fn drain(&self, instance: &InstanceId) -> Result<(), Error> {
        self.send(Call::post(&["instances", instance.as_str(), "drain"]))?
            .done()
    }

    /// Has a server checkpoint and exit now. Its matches resume on others.
    pub fn stop(&self, instance: &InstanceId) -> Result<(), Error> {
        self.send(Call::post(&["instances", instance.as_str(), "stop"]))?
            .done()
    }

    /// One match, in any state.
    pub fn match_info(&self, id: &MatchId) -> Result<MatchInfo, Error> {
        routes::match_info(self, id)
    }

    /// Has a match's server finish it.
    pub fn end_match(&self, id: &MatchId) -> Result<(), Error> {
        self.send(Call::post(&["matches", id.as_str(), "end"]))?
            .done()
    }

    /// A match's recordings: one for each epoch that sent any.
    pub fn replays(&self, id: &MatchId, paging: &Paging) -> Result<Page<ReplayInfo>, Error> {
        self.send(Call::get(&["matches", id.as_str(), "replays"]).query(paging))?
            .json()
    }

    /// One recording, as far as it has arrived.
    pub fn replay(&self, id: &MatchId, epoch: u32) -> Result<Vec<u8>, Error> {
        let call = Call::download(&["matches", id.as_str(), "replays", &epoch.to_string()]);
        self.send(call)?.bytes(REPLAY_BYTES_MAX)
    }

    /// A game's events.
    pub fn events(&self, game: &str, filter: &EventFilter) -> Result<Page<StoredEvent>, Error> {
        self.send(Call::get(&["games", game, "events"]).query(filter))?
            .json()
    }

    /// A leaderboard, best first.
    pub fn leaderboard(
        &self,
        game: &str,
        board: &str,
        paging: &Paging,
    ) -> Result<Page<Standing>, Error> {
        routes::leaderboard(self, game, board, paging)
    }

    /// What a game keeps for a player.
    pub fn player_data(&self, game: &str, account: &AccountId) -> Result<PlayerData, Error> {
        routes::player_data(self, game, account)
    }

    /// Ends all of an account's logins.
    pub fn revoke(&self, account: &AccountId) -> Result<(), Error> {
        self.send(Call::post(&["accounts", account.as_str(), "revoke"]))?
            .done()
    }
}

impl Caller for Operator {
    fn send(&self, call: Call) -> Result<Answer, Error> {
        self.platform.send(Some(&self.token), &call)
    }
}
