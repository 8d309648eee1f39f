//! The lobby for other languages, as words that cross the C ABI.

use std::path::PathBuf;
use std::sync::Mutex;

use mecs_net::abi::{self, Answer};
use mecs_runtime::Schema;

use super::{Attendance, Lobby, PlayError, lock};
use crate::protocol::{Account, JoinMatch, MatchFilter, MatchInfo, NewMatch, QuickJoin, Seat};
use crate::{AssetCache, Error, Platform, Player};

/// Lets a library's callers use the platform: give it to `mecs_net::export_client!` as its `lobby`.
///
/// The settings are the platform's address, the game's name, and a folder for a guest's login and
/// the game's files. In a question, an empty word stands for none, and a truth value is `true` or `false`.
///
/// | Question | Answer, after `ok` |
/// |---|---|
/// | `guest` name; `log_in`, `sign_up` or `upgrade`, username, password | The account's id, name, and whether it is a guest |
/// | `matches` mode, title, after | The next page's `after`; then each match |
/// | `create_match` mode, title, seats, whether it is private | A match: its id, mode, title, players and seats |
/// | `quick_join` mode; `join` id, whether to watch | The match's id, with a client |
/// | `files` id | The name and the path of each of that match's files |
/// | `access_token` | A token that the platform has just accepted |
///
/// A failure is two words: the platform's [code](crate::protocol::Code), `unreachable`, `connection`
/// or `local`; and the cause.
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
        login_file: folder.join("guest.login"),
        player: Mutex::default(),
    };
    Ok(Box::new(move |words, is_cancelled| {
        (state.answer(words, is_cancelled)).unwrap_or_else(|error| Answer {
            words: vec![code_of(&error), error.to_string()],
            client: None,
        })
    }))
}

struct State<S> {
    platform: Platform,
    lobby: Lobby<S>,
    game: String,
    cache: AssetCache,
    login_file: PathBuf,
    player: Mutex<Option<Player>>,
}

impl<S: Schema> State<S> {
    fn answer(
        &self,
        question: &[&str],
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Answer<S>, PlayError> {
        let (platform, game) = (&self.platform, self.game.as_str());
        let given = |word: &str| (!word.is_empty()).then(|| word.to_owned());
        let keep = |player: Player| {
            // A login that was given up must not replace a later one.
            if !is_cancelled() {
                *lock(&self.player) = Some(player.clone());
            }
            account_words(player.account())
        };
        let words = match *question {
            ["guest", name] => keep(platform.kept_guest(name, &self.login_file)?),
            ["log_in", username, password] => keep(platform.log_in(username, password)?),
            ["sign_up", username, password] => keep(platform.sign_up(username, password)?),
            ["upgrade", username, password] => {
                account_words(self.player()?.upgrade(username, password)?)
            }
            ["matches", mode, title, after] => {
                let filter = MatchFilter {
                    mode: given(mode),
                    title: given(title),
                    after: given(after),
                    ..MatchFilter::default()
                };
                let page = self.player()?.matches(game, &filter)?;
                let mut words = vec![page.next.unwrap_or_default()];
                words.extend(page.items.into_iter().flat_map(match_words));
                words
            }
            ["create_match", mode, title, seats, private] => {
                let players_max = given(seats).map(|it| it.parse()).transpose();
                let new = NewMatch {
                    mode: given(mode),
                    title: title.to_owned(),
                    players_max: players_max
                        .map_err(|_| Error::Setup(format!("{seats:?} is no number of seats")))?,
                    private: private == "true",
                };
                match_words(self.player()?.create_match(game, &new)?).into()
            }
            ["quick_join", mode] => {
                let wish = QuickJoin { mode: given(mode) };
                let ask = |player: &Player| player.quick_join(game, &wish);
                return self.enter(ask, &JoinMatch::default(), is_cancelled);
            }
            ["join", id, spectator] => {
                let how = JoinMatch::default().spectator(spectator == "true");
                return self.enter(|player| player.join(&id.into(), &how), &how, is_cancelled);
            }
            ["files", id] => self.files(id)?,
            ["access_token"] => {
                let player = self.player()?;
                player.me()?;
                vec![player.login().access_token.reveal().to_owned()]
            }
            _ => {
                let cause = "the library knows no such question: take it and its caller from one release of MECS";
                return Err(Error::Setup(cause.into()).into());
            }
        };
        Ok(Answer {
            words: [vec!["ok".into()], words].concat(),
            client: None,
        })
    }

    fn player(&self) -> Result<Player, Error> {
        let player = lock(&self.player).clone();
        player.ok_or_else(|| Error::Setup("log in first".into()))
    }

    fn enter(
        &self,
        ask: impl Fn(&Player) -> Result<Seat, Error>,
        how: &JoinMatch,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Answer<S>, PlayError> {
        let player = self.player()?;
        let (client, seat) = self.lobby.enter(&player, || ask(&player), is_cancelled)?;
        let mut attendance = Attendance::new(&self.lobby, &player, &seat, how.clone());
        let attend: abi::Attend<S> = Box::new(move |client| match attendance.update(client) {
            Ok(()) => Ok(attendance.is_rejoining()),
            Err(error) => Err(error.to_string()),
        });
        Ok(Answer {
            words: vec!["ok".into(), seat.match_id.to_string()],
            client: Some((client, attend)),
        })
    }

    fn files(&self, id: &str) -> Result<Vec<String>, Error> {
        let player = self.player()?;
        let Some(version) = player.match_info(&id.into())?.assets else {
            return Ok(Vec::new());
        };
        let assets = player.fetch_assets(&self.cache, &self.game, Some(version))?;
        let files = assets.files();
        Ok(Vec::from_iter(files.flat_map(|(name, path)| {
            [name.to_owned(), path.display().to_string()]
        })))
    }
}

fn account_words(account: Account) -> Vec<String> {
    let is_guest = account.is_guest.to_string();
    vec![account.id.to_string(), account.name, is_guest]
}

fn match_words(info: MatchInfo) -> [String; 5] {
    let [players, seats] = [info.players, info.players_max].map(|it| it.to_string());
    [info.id.to_string(), info.mode, info.title, players, seats]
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
