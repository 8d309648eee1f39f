//! What a player may do.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::http::{Answer, Call, Caller};
use crate::login_file::LoginFile;
use crate::protocol::{
    Account, AccountId, Code, Credentials, Export, JoinMatch, Login, Logout, MatchFilter, MatchId,
    MatchInfo, NewGuest, NewMatch, Page, Paging, PasswordChange, PasswordReset, PlayerData,
    QuickJoin, Refresh, Seat, Standing,
};
use crate::{AssetCache, Assets, Error, Platform, routes};

/// Logging in.
impl Platform {
    /// Makes an account with no password, and logs in to it.
    pub fn guest(&self, name: &str) -> Result<Player, Error> {
        self.enter(&Call::post(&["guests"]).json(&NewGuest {
            name: name.to_owned(),
        }))
    }

    /// Makes an account with a password, and logs in to it.
    pub fn sign_up(&self, username: &str, password: &str) -> Result<Player, Error> {
        self.enter(&Call::post(&["accounts"]).json(&credentials(username, password)))
    }

    /// Logs in with a password.
    pub fn log_in(&self, username: &str, password: &str) -> Result<Player, Error> {
        self.enter(&Call::post(&["logins"]).json(&credentials(username, password)))
    }

    /// Sets an account's password with a code from the operator, and logs in. Its other logins end.
    /// An account that has no username gets this one.
    pub fn reset_password(
        &self,
        code: &str,
        username: &str,
        password: &str,
    ) -> Result<Player, Error> {
        self.enter(&Call::post(&["logins", "reset"]).json(&PasswordReset {
            code: code.into(),
            username: username.to_owned(),
            password: password.into(),
        }))
    }

    /// Logs in as the guest whose tokens are in `file`, and keeps them there as they change. If
    /// there is no file, or the platform has ended that login, this makes a new guest. Programs may
    /// share the file: they take turns through one beside it, whose name ends in `.lock`.
    ///
    /// # Errors
    /// If the platform fails, or the file is damaged, is for another address or cannot be written.
    pub fn kept_guest(&self, name: &str, file: impl AsRef<Path>) -> Result<Player, Error> {
        self.kept(file, || self.guest(name))
    }

    /// As [`kept_guest`](Self::kept_guest), for any kind of account: `log_in` is called only if the
    /// file has no login that holds.
    pub fn kept(
        &self,
        file: impl AsRef<Path>,
        log_in: impl FnOnce() -> Result<Player, Error>,
    ) -> Result<Player, Error> {
        let mut checked = Ok(());
        let (file, login) = LoginFile::open(file.as_ref(), self.url(), |stored| {
            if let Some(player) = stored.map(|login| self.resume(login)) {
                let answer = player.me();
                if !answer
                    .as_ref()
                    .is_err_and(|error| error.code() == Some(Code::Unauthenticated))
                {
                    // Even a call that failed may have refreshed the tokens, so they are stored first.
                    let mut login = player.login();
                    checked = answer.map(|account| login.account = account);
                    return Ok(login);
                }
            }
            Ok(log_in()?.login())
        })?;
        let player = checked.map(|()| self.resume(login))?;
        player.lock().file = Some(file);
        Ok(player)
    }

    /// Carries on with what [`Player::login`] gave. This sends nothing.
    pub fn resume(&self, login: Login) -> Player {
        Player {
            platform: self.clone(),
            session: Arc::new(Mutex::new(Session {
                login,
                file: None,
                on_change: Vec::new(),
            })),
        }
    }

    pub(crate) fn enter(&self, call: &Call) -> Result<Player, Error> {
        Ok(self.resume(self.send(None, call)?.json()?))
    }
}

/// A logged-in player. It refreshes its tokens when it must, and its clones share them.
#[derive(Clone)]
pub struct Player {
    platform: Platform,
    session: Arc<Mutex<Session>>,
}

struct Session {
    login: Login,
    file: Option<LoginFile>,
    on_change: Vec<OnChange>,
}

type OnChange = Box<dyn FnMut(&Login) + Send>;

impl Session {
    fn change(
        &mut self,
        change: impl FnOnce(&mut Login) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match &mut self.file {
            Some(file) => file.change(&mut self.login, change)?,
            None => change(&mut self.login)?,
        }
        for keep in &mut self.on_change {
            keep(&self.login);
        }
        Ok(())
    }
}

impl Player {
    /// The account.
    pub fn account(&self) -> Account {
        self.lock().login.account.clone()
    }

    /// The present tokens, for [`Platform::resume`]. Any call may replace them.
    pub fn login(&self) -> Login {
        self.lock().login.clone()
    }

    /// Calls `keep` now and whenever the login changes, so that it can be saved. `keep` must not
    /// use this player.
    #[must_use]
    pub fn keep_login(self, mut keep: impl FnMut(&Login) + Send + 'static) -> Self {
        let mut session = self.lock();
        keep(&session.login);
        session.on_change.push(Box::new(keep));
        drop(session);
        self
    }

    /// Replaces the tokens now.
    pub fn refresh(&self) -> Result<(), Error> {
        self.renew(&mut self.lock())
    }

    /// The account as the platform has it, which also shows that the login holds.
    pub fn me(&self) -> Result<Account, Error> {
        self.send(Call::get(&["me"]))?.json()
    }

    /// Anyone's account.
    pub fn account_of(&self, id: &AccountId) -> Result<Account, Error> {
        routes::account(self, id)
    }

    /// Gives a guest a username and a password. It keeps its id, its data and its login.
    pub fn upgrade(&self, username: &str, password: &str) -> Result<Account, Error> {
        let call = Call::post(&["me", "upgrade"]).json(&credentials(username, password));
        let account: Account = self.send(call)?.json()?;
        self.lock().change(|login| {
            login.account = account.clone();
            Ok(())
        })?;
        Ok(account)
    }

    /// Replaces the password, and ends the account's other logins.
    pub fn change_password(&self, old: &str, new: &str) -> Result<(), Error> {
        let change = PasswordChange {
            old: old.into(),
            new: new.into(),
        };
        self.send(Call::post(&["me", "password"]).json(&change))?
            .done()
    }

    /// Ends this login, or all of the account's.
    pub fn log_out(&self, everywhere: bool) -> Result<(), Error> {
        self.send(Call::post(&["me", "logout"]).json(&Logout { everywhere }))?
            .done()
    }

    /// All that the platform keeps about this player. It serialises as JSON. With very many events,
    /// this waits for the limit on requests.
    pub fn export(&self) -> Result<Export, Error> {
        routes::export(self, &self.account().id)
    }

    /// Deletes the account for good, with its data, scores, ratings and events. If it has a
    /// password, give that.
    pub fn delete_account(&self, password: Option<&str>) -> Result<(), Error> {
        routes::delete_account(self, &self.account().id, password)
    }

    /// A game's running, public matches.
    pub fn matches(&self, game: &str, filter: &MatchFilter) -> Result<Page<MatchInfo>, Error> {
        self.send(Call::get(&["games", game, "matches"]).query(filter))?
            .json()
    }

    /// One match, in any state.
    pub fn match_info(&self, id: &MatchId) -> Result<MatchInfo, Error> {
        routes::match_info(self, id)
    }

    /// Makes a match, with a seat reserved for this player. [`join`](Self::join) it next.
    pub fn create_match(&self, game: &str, new: &NewMatch) -> Result<MatchInfo, Error> {
        self.send(Call::post(&["games", game, "matches"]).json(new))?
            .json()
    }

    /// Takes a seat in any match. It waits as [`join`](Self::join) does.
    pub fn quick_join(&self, game: &str, wish: &QuickJoin) -> Result<Seat, Error> {
        self.send(Call::post(&["games", game, "quick-join"]).json(wish))?
            .json()
    }

    /// Takes a seat in one match, or takes it back. If the match has no server, this waits some
    /// seconds for one and then fails with [`Code::NotReady`].
    ///
    /// After a lost connection, call this and connect until that works or the match has ended. A
    /// dead server's address is given out until the platform notices the death.
    pub fn join(&self, id: &MatchId, how: &JoinMatch) -> Result<Seat, Error> {
        self.send(Call::post(&["matches", id.as_str(), "join"]).json(how))?
            .json()
    }

    /// A version of a game's files, or the latest. It downloads what the cache lacks or has damaged.
    /// The game's content, saves and replays are for servers, and are left out.
    pub fn fetch_assets(
        &self,
        cache: &AssetCache,
        game: &str,
        version: Option<u32>,
    ) -> Result<Assets, Error> {
        cache.fetch(self, game, version)
    }

    /// What a game keeps for this player. Only its servers write that.
    pub fn data(&self, game: &str) -> Result<PlayerData, Error> {
        routes::player_data(self, game, &self.account().id)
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

    /// An account's place on a leaderboard, if it has one.
    pub fn standing(
        &self,
        game: &str,
        board: &str,
        account: &AccountId,
    ) -> Result<Option<Standing>, Error> {
        self.send(Call::get(&[
            "games",
            game,
            "leaderboards",
            board,
            account.as_str(),
        ]))?
        .json()
    }

    pub(crate) fn platform(&self) -> &Platform {
        &self.platform
    }

    fn renew(&self, session: &mut Session) -> Result<(), Error> {
        session.change(|login| {
            let refresh_token = login.refresh_token.clone();
            let call = Call::post(&["logins", "refresh"]).json(&Refresh { refresh_token });
            *login = self.platform.send(None, &call)?.json()?;
            Ok(())
        })
    }

    fn lock(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Caller for Player {
    fn send(&self, call: Call) -> Result<Answer, Error> {
        let token = self.lock().login.access_token.clone();
        match self.platform.send(Some(&token), &call) {
            Err(error) if error.code() == Some(Code::Unauthenticated) => {}
            answer => return answer,
        }
        let mut session = self.lock();
        // Another thread may have refreshed meanwhile.
        if session.login.access_token == token {
            self.renew(&mut session)?;
        }
        let token = session.login.access_token.clone();
        drop(session);
        self.platform.send(Some(&token), &call)
    }
}

impl std::fmt::Debug for Player {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Player").field(&self.account()).finish()
    }
}

fn credentials(username: &str, password: &str) -> Credentials {
    Credentials {
        username: username.to_owned(),
        password: password.into(),
    }
}
