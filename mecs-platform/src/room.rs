//! Shares out the room on a game's servers.
//!
//! Asking for a match costs a player nothing, so a few could otherwise hold every slot. A match that
//! no player has ever connected to may be ended for a newcomer. One with players never is, so an
//! address may fill only a share of the room.

use std::collections::HashMap;
use std::time::Duration;

use mecs_platform_client::protocol::Code;

use crate::app::App;
use crate::clock::{millis, now};
use crate::config::Game;
use crate::failure::{Failure, Result};
use crate::leases;
use crate::store::matches::Match;
use crate::store::{Place, Transaction, sql};

const OUTCOME: &str = "nobody had connected to the match, and the servers were full";

/// The SQL condition under which a row of `matches` takes room on the servers. Draining servers do
/// not count towards `servers_max`, so neither do their matches.
macro_rules! takes_room {
    () => {
        "state <> 'ended' AND state <> 'ending' AND NOT EXISTS
             (SELECT 1 FROM instances WHERE instances.id = matches.instance AND instances.state = 'draining')"
    };
}

/// Why there is no room for a match.
#[derive(Clone, Copy)]
pub(crate) enum Shortage {
    /// The servers have this many matches, which is all that they take.
    Servers(i64),
    /// The newcomer's address has this many, which is its share.
    Share(i64),
}

/// What a game's matches take of its servers.
pub(crate) struct Room {
    capacity: i64,
    address_share: f64,
    all: Count,
    by_network: HashMap<String, Count>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    matches: i64,
    used: i64,
}

impl Room {
    /// Counts, and keeps others from taking any room until the transaction ends.
    pub async fn lock(transaction: &mut Transaction, name: &str, game: &Game) -> Result<Self> {
        let lock =
            "INSERT INTO room_locks (game) VALUES ($1) ON CONFLICT (game) DO UPDATE SET game = $1";
        sql!(lock, name).run(&mut *transaction).await?;
        Self::count(transaction, name, game).await
    }

    pub async fn count<'a>(place: impl Into<Place<'a>>, name: &str, game: &Game) -> Result<Self> {
        let counts = sql!(
            concat!(
                "SELECT origin.network, COUNT(*), COUNT(unused.match_id)
                 FROM matches LEFT JOIN match_origins AS origin ON origin.match_id = id
                     LEFT JOIN unused_matches AS unused ON unused.match_id = id
                 WHERE game = $1 AND ",
                takes_room!(),
                " GROUP BY origin.network"
            ),
            name,
        );
        let mut room = Self {
            capacity: i64::from(game.servers_max) * i64::from(game.matches_per_server),
            address_share: game.address_share,
            all: Count::default(),
            by_network: HashMap::new(),
        };
        for (network, matches, unused) in counts.all::<(Option<String>, i64, i64)>(place).await? {
            room.add(network.as_deref(), matches, matches - unused);
        }
        Ok(room)
    }

    /// Without a `network`, no share applies.
    pub fn shortage(&self, network: Option<&str>) -> Option<Shortage> {
        let own = network.and_then(|network| self.by_network.get(network));
        let own = own.copied().unwrap_or_default();
        let left_by_others = self.capacity - (self.all.used - own.used);
        let share = self.address_share * left_by_others as f64;
        match own.matches > 0 && own.matches as f64 >= share && own.matches < left_by_others {
            true => Some(Shortage::Share(own.matches)),
            false => {
                (self.all.matches >= self.capacity).then_some(Shortage::Servers(self.capacity))
            }
        }
    }

    /// Counts one more match, which is never ended to make room.
    pub fn take(&mut self, network: Option<&str>) {
        self.add(network, 1, 1);
    }

    fn add(&mut self, network: Option<&str>, matches: i64, used: i64) {
        let own = network.map(|network| self.by_network.entry(network.to_owned()).or_default());
        for count in own.into_iter().chain([&mut self.all]) {
            count.matches += matches;
            count.used += used;
        }
    }
}

impl From<Shortage> for Failure {
    fn from(shortage: Shortage) -> Self {
        let message = match shortage {
            Shortage::Servers(count) => {
                format!("the game's servers are full, with {count} matches")
            }
            Shortage::Share(count) => {
                format!("this address has its share of the game's servers, with {count} matches")
            }
        };
        Self::new(Code::NotReady, message)
    }
}

/// A match, the account and the network that asked for it, and when it started.
type Unused = (String, String, String, Option<i64>);

/// Ends an unused match for a newcomer, if that is fair. Returns whether there may now be room.
pub(crate) async fn make_room(
    app: &App,
    game: &str,
    newcomer: (&str, &str),
    shortage: Shortage,
    time_to_connect: Duration,
) -> Result<bool> {
    let unused = sql!(
        concat!(
            "SELECT id, account, network, started_at FROM unused_matches JOIN matches ON id = match_id
             WHERE game = $1 AND ",
            takes_room!()
        ),
        game
    );
    let mut unused: Vec<Unused> = unused.all(&app.database).await?;
    if let Shortage::Share(_) = shortage {
        unused.retain(|(_, _, network, _)| network == newcomer.1);
    }
    let Some(id) = choose(&unused, newcomer, now() - millis(time_to_connect)) else {
        return Ok(false);
    };
    let row = Match::find(&app.database, id).await?;
    row.request_end(&app.database, OUTCOME).await?;
    leases::remove(app, &row).await;
    Ok(true)
}

/// The oldest match of whoever holds the most. They must hold at least two more than the newcomer,
/// so that honest players on full servers do not take turns ending each other's matches. For a match
/// that started before `overdue_before`, holding as many as the newcomer is enough.
fn choose<'a>(
    unused: &'a [Unused],
    (account, network): (&str, &str),
    overdue_before: i64,
) -> Option<&'a str> {
    let (mut accounts, mut networks) = (HashMap::new(), HashMap::new());
    for (_, account, network, _) in unused {
        *accounts.entry(account.as_str()).or_insert(0) += 1;
        *networks.entry(network.as_str()).or_insert(0) += 1;
    }
    let held_by = |account: &str, network: &str| {
        let count = |counts: &HashMap<&str, u32>, key| counts.get(key).copied().unwrap_or(0);
        (count(&networks, network), count(&accounts, account))
    };
    let own = held_by(account, network);
    let candidates = unused
        .iter()
        .filter_map(|(id, account, network, started_at)| {
            let held = held_by(account, network);
            let is_excess = held.0 > own.0 + 1 || (held.0 >= own.0 && held.1 > own.1 + 1);
            let is_overdue = started_at.is_some_and(|at| at < overdue_before) && held >= own;
            (is_excess || is_overdue).then_some((std::cmp::Reverse(held), id.as_str()))
        });
    candidates.min().map(|(_, id)| id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_excess_or_overdue_match_is_chosen() {
        // Each word is a match's account and network. The first match started at 0.
        let chosen = |words: &str, newcomer, overdue_before| {
            let unused = words.split(' ').zip(0..).map(|(word, index): (&str, i64)| {
                (
                    index.to_string(),
                    word[..1].into(),
                    word[1..].into(),
                    Some(index),
                )
            });
            choose(&unused.collect::<Vec<_>>(), newcomer, overdue_before).map(str::to_owned)
        };
        assert_eq!(chosen("aX bY cZ", ("n", "N"), 0), None);
        assert_eq!(chosen("aX bY cZ", ("n", "N"), 1).unwrap(), "0");
        assert_eq!(chosen("aX bY cY", ("n", "N"), 1).unwrap(), "1");
        assert_eq!(chosen("aX bY cY", ("n", "Y"), 0), None);
        assert_eq!(chosen("aY bY bY", ("n", "Y"), 0).unwrap(), "1");
        assert_eq!(chosen("aX bY bY", ("b", "Y"), 1), None);
    }
}
