//! What an operator may do.

use std::collections::BTreeMap;

use crate::http::{Answer, Call, Caller};
use crate::protocol::limits::REPLAY_BYTES_MAX;
use crate::protocol::{
    AccountFilter, AccountId, AccountRecord, EventFilter, Export, FileInfo, InstanceId,
    InstanceInfo, LogEntry, MatchId, MatchInfo, NewBan, NewRelease, Page, Paging, PlayerData,
    QueueInfo, Release, ReleaseInfo, ReplayInfo, ResetCode, Secret, Standing, StoredEvent,
};
use crate::{Error, Platform, routes};

impl Platform {
    /// Acts as the operator, with the token that the platform was started with. This sends nothing.
    pub fn operator(&self, token: &str) -> Operator {
        Operator {
            platform: self.clone(),
            token: token.trim().into(),
            name: String::new(),
        }
    }
}

/// The calls of whoever runs the platform.
#[derive(Clone, Debug)]
pub struct Operator {
    platform: Platform,
    token: Secret,
    name: String,
}

impl Operator {
    /// Signs this operator's entries in [the log](Self::log).
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// Uploads files by name, and makes them the version that new matches use.
    pub fn publish<'a>(
        &self,
        game: &str,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Release, Error> {
        let uploads = files.into_iter();
        let uploads = uploads.map(|(name, bytes)| Ok((name.to_owned(), self.upload(bytes)?)));
        self.publish_uploaded(game, uploads.collect::<Result<_, Error>>()?)
    }

    /// Stores one file. Unless a version names it within a day, it is deleted again.
    pub fn upload(&self, bytes: &[u8]) -> Result<FileInfo, Error> {
        let file = FileInfo::of(bytes);
        self.send(Call::put(&["files", &file.sha256]).bytes(bytes))?
            .done()?;
        Ok(file)
    }

    /// Makes [uploaded](Self::upload) files, by name, the version that new matches use.
    pub fn publish_uploaded(
        &self,
        game: &str,
        files: BTreeMap<String, FileInfo>,
    ) -> Result<Release, Error> {
        self.send(Call::post(&["games", game, "assets"]).json(&NewRelease { files }))?
            .json()
    }

    /// The versions of a game's assets that are kept, oldest first.
    pub fn releases(&self, game: &str, paging: &Paging) -> Result<Page<ReleaseInfo>, Error> {
        self.send(Call::get(&["games", game, "assets"]).query(paging))?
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

    /// A game's matches that have not ended, private ones too, oldest first.
    pub fn live_matches(&self, game: &str, paging: &Paging) -> Result<Page<MatchInfo>, Error> {
        self.send(Call::get(&["games", game, "live-matches"]).query(paging))?
            .json()
    }

    /// A game's queues.
    pub fn queues(&self, game: &str) -> Result<Vec<QueueInfo>, Error> {
        routes::queues(self, game)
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

    /// Accounts, by name or by whether they are banned.
    pub fn accounts(&self, filter: &AccountFilter) -> Result<Page<AccountRecord>, Error> {
        self.send(Call::get(&["accounts"]).query(filter))?.json()
    }

    /// Refuses all of an account's requests, and takes it out of its match, queue and party.
    pub fn ban(&self, account: &AccountId, ban: &NewBan) -> Result<(), Error> {
        self.send(Call::post(&["accounts", account.as_str(), "ban"]).json(ban))?
            .done()
    }

    /// Lifts a ban. The account's logins work again.
    pub fn unban(&self, account: &AccountId) -> Result<(), Error> {
        self.send(Call::post(&["accounts", account.as_str(), "unban"]))?
            .done()
    }

    /// Makes a code for [`Platform::reset_password`], in place of any that the account has.
    pub fn reset_code(&self, account: &AccountId) -> Result<ResetCode, Error> {
        self.send(Call::post(&["accounts", account.as_str(), "reset-code"]))?
            .json()
    }

    /// All that the platform keeps about an account.
    pub fn export(&self, account: &AccountId) -> Result<Export, Error> {
        routes::export(self, account)
    }

    /// Deletes an account for good, with its data, scores, ratings and events.
    pub fn delete_account(&self, account: &AccountId) -> Result<(), Error> {
        routes::delete_account(self, account, None)
    }

    /// What operators have done, newest first.
    pub fn log(&self, paging: &Paging) -> Result<Page<LogEntry>, Error> {
        self.send(Call::get(&["log"]).query(paging))?.json()
    }
}

impl Caller for Operator {
    fn send(&self, mut call: Call) -> Result<Answer, Error> {
        call.operator.clone_from(&self.name);
        self.platform.send(Some(&self.token), &call)
    }
}
