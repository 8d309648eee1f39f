//! The questions about matches, parties and queues that give no client.

use mecs_runtime::Schema;

use super::State;
use super::words::{self, Words, given};
use crate::Error;
use crate::protocol::{MatchFilter, NewMatch};

impl<S: Schema> State<S> {
    /// Nothing, for a question of another kind.
    pub(super) fn about_matches(&self, question: &[&str]) -> Result<Option<Words>, Error> {
        let game = self.game.as_str();
        Ok(Some(match *question {
            ["matches", mode, title, after] => {
                let filter = MatchFilter {
                    mode: given(mode).map(Into::into),
                    title: given(title).map(Into::into),
                    after: given(after).map(Into::into),
                    ..MatchFilter::default()
                };
                let page = self.player()?.matches(game, &filter)?;
                let mut words = vec![page.next.unwrap_or_default()];
                words.extend(page.items.into_iter().flat_map(words::match_info));
                words
            }
            ["create_match", mode, title, seats, private] => {
                let players_max = given(seats).map(str::parse).transpose();
                let new = NewMatch {
                    mode: given(mode).map(Into::into),
                    title: title.to_owned(),
                    players_max: players_max
                        .map_err(|_| Error::Setup(format!("{seats:?} is no number of seats")))?,
                    private: private == "true",
                };
                words::match_info(self.player()?.create_match(game, &new)?)
            }
            ["files", id] => self.files(id)?,
            ["party"] => words::party(self.player()?.party()?),
            ["invite", player] => words::party(self.player()?.invite(player)?),
            ["accept_invitation", party] => {
                words::party(self.player()?.accept_invitation(&party.into())?)
            }
            ["decline_invitation", party] => {
                words::party(self.player()?.decline_invitation(&party.into())?)
            }
            ["remove_from_party", account] => {
                words::party(self.player()?.remove_from_party(&account.into())?)
            }
            ["leave_party"] => words::party(self.player()?.leave_party()?),
            ["queues"] => words::list(self.player()?.queues(game)?, words::queue),
            ["queue_status"] => words::queue_status(self.player()?.queue_status()?),
            ["leave_queue"] => words::queue_status(self.player()?.leave_queue()?),
            ["leave_match", id] => {
                self.player()?.leave_match(&id.into())?;
                Words::new()
            }
            ["ratings", account] => {
                let player = self.player()?;
                let account = given(account).map_or_else(|| player.account().id, Into::into);
                words::list(player.ratings(game, &account)?, words::rating)
            }
            _ => return Ok(None),
        }))
    }

    fn files(&self, id: &str) -> Result<Words, Error> {
        let player = self.player()?;
        let Some(version) = player.match_info(&id.into())?.assets else {
            return Ok(Words::new());
        };
        let assets = player.fetch_assets(&self.cache, &self.game, Some(version))?;
        let files = assets.files();
        Ok(Vec::from_iter(files.flat_map(|(name, path)| {
            [name.to_owned(), path.display().to_string()]
        })))
    }
}
