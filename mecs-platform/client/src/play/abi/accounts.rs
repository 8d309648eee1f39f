//! The questions about logins and accounts.

use mecs_runtime::Schema;

use super::words::{self, Words, given};
use super::{IsCancelled, State};
use crate::play::lock;
use crate::protocol::{Account, Code};
use crate::{Error, Player, SignIn};

/// The newest sign-in that has begun.
pub(super) struct PendingSignIn {
    sign_in: SignIn,
    is_link: bool,
}

impl<S: Schema> State<S> {
    /// Nothing, for a question of another kind.
    pub(super) fn about_accounts(
        &self,
        question: &[&str],
        is_cancelled: IsCancelled,
    ) -> Result<Option<Words>, Error> {
        let platform = &self.platform;
        let adopt = |player| words::account(self.adopt(player, is_cancelled));
        let keep = |player| words::account(self.keep(player, is_cancelled));
        let begin = |sign_in: SignIn, is_link| {
            let url = words::one(sign_in.url());
            if !is_cancelled() {
                *lock(&self.sign_in) = Some(PendingSignIn { sign_in, is_link });
            }
            url
        };
        Ok(Some(match *question {
            ["guest", name] => adopt(platform.kept_guest(name, &self.guest_file)?),
            ["resume"] => self.resume()?.map(adopt).unwrap_or_default(),
            ["log_in", username, password] => keep(platform.log_in(username, password)?),
            ["sign_up", username, password] => keep(platform.sign_up(username, password)?),
            ["reset_password", code, username, password] => {
                keep(platform.reset_password(code, username, password)?)
            }
            ["upgrade", username, password] => {
                words::account(self.player()?.upgrade(username, password)?)
            }
            ["providers"] => words::list(platform.providers()?, words::one),
            ["begin_sign_in", provider, name, return_url] => {
                begin(platform.sign_in(provider, name, given(return_url))?, false)
            }
            ["begin_link", provider, password, return_url] => {
                let player = self.player()?;
                let link = player.link(provider, given(password), given(return_url))?;
                begin(link, true)
            }
            ["finish_sign_in", returned_url] => {
                words::account(self.finish_sign_in(given(returned_url), is_cancelled)?)
            }
            ["change_password", old, new] => {
                self.player()?.change_password(old, new)?;
                Words::new()
            }
            ["log_out", "true"] => self.end_login(|player| player.log_out(true))?,
            ["log_out", _] => self.end_login(|player| match player.log_out(false) {
                Err(error) if error.code() == Some(Code::Unauthenticated) => Ok(()),
                result => result,
            })?,
            ["delete_account", password] => {
                self.end_login(|player| player.delete_account(given(password)))?
            }
            ["export"] => words::one(serde_json::json!(self.player()?.export()?)),
            ["access_token"] => {
                let player = self.player()?;
                player.me()?;
                words::one(player.login().access_token.reveal())
            }
            _ => return Ok(None),
        }))
    }

    /// Makes this the lobby's player.
    fn adopt(&self, player: Player, is_cancelled: IsCancelled) -> Account {
        // A login that was given up must not replace a later one.
        if !is_cancelled() {
            *lock(&self.player) = Some(player.clone());
        }
        player.account()
    }

    /// Adopts a new login, and keeps it for `resume`.
    fn keep(&self, player: Player, is_cancelled: IsCancelled) -> Account {
        if is_cancelled() {
            return player.account();
        }
        // The player can log in again, so a file that cannot be written does not stop them.
        _ = std::fs::remove_file(&self.account_file);
        let kept = (self.platform).kept(&self.account_file, || Ok(player.clone()));
        // Another program may have written the file meanwhile.
        let kept = kept.ok().filter(|kept| kept.login() == player.login());
        self.adopt(kept.unwrap_or(player), is_cancelled)
    }

    fn resume(&self) -> Result<Option<Player>, Error> {
        let mut is_over = false;
        let player = self.platform.kept(&self.account_file, || {
            is_over = true;
            Err(Error::Setup("no login is kept".into()))
        });
        if is_over { Ok(None) } else { player.map(Some) }
    }

    fn end_login(&self, end: impl FnOnce(&Player) -> Result<(), Error>) -> Result<Words, Error> {
        let player = self.player()?;
        end(&player)?;
        let token = player.login().refresh_token;
        // Somebody may have logged in meanwhile.
        lock(&self.player).take_if(|present| present.login().refresh_token == token);
        Ok(Words::new())
    }

    fn finish_sign_in(
        &self,
        returned_url: Option<&str>,
        is_cancelled: IsCancelled,
    ) -> Result<Account, Error> {
        let pending = lock(&self.sign_in).take();
        let pending = pending.ok_or_else(|| Error::Setup("begin a sign-in first".into()))?;
        let is_link = pending.is_link;
        let player = match returned_url {
            None => pending.sign_in.wait(is_cancelled)?,
            // The deep link may have been about something else, with the right one still to come.
            Some(url) => (pending.sign_in.finish(url))
                .inspect_err(|_| _ = lock(&self.sign_in).get_or_insert(pending))?,
        };
        if !is_link {
            return Ok(self.keep(player, is_cancelled));
        }
        // The login that began the link goes on, since it may be the one in the file. A spare one that
        // cannot be ended does no harm, as nobody has its tokens.
        _ = player.log_out(false);
        Ok(player.account())
    }
}
