//! The lobby for other languages, as words that cross the C ABI.

mod accounts;
mod entering;
mod matches;
mod words;

use std::path::PathBuf;
use std::sync::Mutex;

use mecs_net::abi::{self, Answer};
use mecs_runtime::Schema;

use self::accounts::PendingSignIn;
use super::{Lobby, PlayError, lock};
use crate::{AssetCache, Error, Platform, Player};

/// Lets a library's callers use the platform: give it to `mecs_net::export_client!` as its `lobby`.
///
/// The settings are the platform's address, the game's name, and a folder for logins and the
/// game's files. An empty word stands for none, and a truth value is `true` or `false`. A list is
/// its length, and then its items.
///
/// | Question | Answer, after `ok` |
/// |---|---|
/// | `guest` name; `log_in`, `sign_up` or `upgrade`, username, password; `reset_password` code, username, password | An account: its id, name, and whether it is a guest |
/// | `resume` | The account that last logged in other than by `guest`, or nothing if that login is over |
/// | `providers` | A list of names |
/// | `begin_sign_in` provider, name, return URL; `begin_link` provider, password, return URL | The page to open |
/// | `finish_sign_in` the URL that came back, or none to wait on loopback | An account |
/// | `change_password` old, new; `log_out` whether everywhere; `delete_account` password; `leave_match` id | Nothing |
/// | `export` | JSON |
/// | `access_token` | A token that the platform has just accepted |
/// | `matches` mode, title, after | The next page's `after`; then each match |
/// | `create_match` mode, title, seats, whether it is private | A match: its id, mode, title, players and seats |
/// | `quick_join` mode; `join` id, whether to watch; `queue` name, region | The match's id, with a client. Giving up `queue` leaves the queue |
/// | `files` id | The name and the path of each of that match's files |
/// | `party`; `leave_party`; `invite` player; `remove_from_party` account; `accept_invitation` or `decline_invitation`, party | The party's id; lists of its members' accounts and of those invited; a list of invitations, each a party, an account and when it lapses |
/// | `queues` | A list, each with a name, mode, teams, team size, players and a list of regions |
/// | `queue_status`; `leave_queue` | `waiting`, game, queue, region, seconds, window and a list of the absent; or `matched`, game, queue, match and team; or `none` |
/// | `ratings` account | A list, each with a queue, rating, deviation and count of matches |
///
/// A failure is two words: the platform's [code](crate::protocol::Code), `unreachable`, `left_queue`,
/// `connection` or `local`; and the cause.
///
/// # Errors
/// If there are not three settings, or the address is malformed.
pub fn open_lobby<S: Schema>(settings: &[&str]) -> Result<abi::Lobby<S>, String> {
    let &[url, game, folder] = settings else {
        return Err("a lobby takes an address, a game and a folder".into());
    };
    let folder = std::path::absolute(folder)
        .map_err(|error| format!("cannot use the folder {folder:?}: {error}"))?;
    let cache = AssetCache::new(folder.join("cache"));
    let state = State {
        platform: Platform::new(url).map_err(|error| error.to_string())?,
        lobby: Lobby::new(game, cache.clone()),
        game: game.to_owned(),
        cache,
        guest_file: folder.join("guest.login"),
        account_file: folder.join("account.login"),
        player: Mutex::default(),
        sign_in: Mutex::default(),
        queue_turn: Mutex::default(),
    };
    Ok(Box::new(move |words, is_cancelled| {
        (state.answer(words, is_cancelled)).unwrap_or_else(|error| Answer {
            words: vec![code_of(&error), error.to_string()],
            client: None,
        })
    }))
}

type IsCancelled<'a> = &'a dyn Fn() -> bool;

struct State<S> {
    platform: Platform,
    lobby: Lobby<S>,
    game: String,
    cache: AssetCache,
    guest_file: PathBuf,
    /// Other logins are kept apart, since a guest has no way in but its file.
    account_file: PathBuf,
    player: Mutex<Option<Player>>,
    sign_in: Mutex<Option<PendingSignIn>>,
    /// Held through each wait in a queue, so that one which was given up cannot cancel the next.
    queue_turn: Mutex<()>,
}

impl<S: Schema> State<S> {
    fn answer(&self, question: &[&str], is_cancelled: IsCancelled) -> Result<Answer<S>, PlayError> {
        let (words, client) = if let Some((id, client)) = self.enter(question, is_cancelled)? {
            (vec![id.to_string()], Some(client))
        } else if let Some(words) = self.about_accounts(question, is_cancelled)? {
            (words, None)
        } else if let Some(words) = self.about_matches(question)? {
            (words, None)
        } else {
            let cause = "the library knows no such question: take it and its caller from one release of MECS";
            return Err(Error::Setup(cause.into()).into());
        };
        let words = [vec!["ok".into()], words].concat();
        Ok(Answer { words, client })
    }

    fn player(&self) -> Result<Player, Error> {
        let player = lock(&self.player).clone();
        player.ok_or_else(|| Error::Setup("log in first".into()))
    }
}

fn code_of(error: &PlayError) -> String {
    match error {
        PlayError::Platform(Error::Refused(problem)) => {
            let code = serde_json::json!(problem.code);
            code.as_str().unwrap_or_default().to_owned()
        }
        PlayError::Platform(Error::Unreachable(_) | Error::BadAnswer(_)) => "unreachable".into(),
        PlayError::LeftQueue => "left_queue".into(),
        PlayError::Connection(_) => "connection".into(),
        PlayError::Platform(_) | PlayError::Unreadable(_) => "local".into(),
    }
}
