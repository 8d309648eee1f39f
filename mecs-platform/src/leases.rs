//! The directory's keys in the shared store. Heartbeats renew them all, so what belongs to a silent
//! server lapses by itself.
//!
//! | Key | Holds |
//! |---|---|
//! | `entry/MATCH` | What a list shows of a running match. Tickets are given only while it lasts |
//! | `seats/MATCH` | The accounts that play in it, or have a ticket to |
//! | `listed/GAME` | The running, public matches |
//! | `open/GAME/MODE` | The public matches that may have a free seat, each as `MATCH/SEATS` |
//! | `last/GAME/MODE/ACCOUNT` | The public match in which the account last took a seat |

use std::time::Duration;

use mecs_platform_client::protocol::{AccountId, MatchState};

use crate::app::App;
use crate::failure::Result;
use crate::store::matches::Match;
use crate::store::{Op, Topic};

pub(crate) const LAST_MATCH_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
pub(crate) const UNBOUNDED: u32 = u32::MAX;

/// As much of a match as quick-join needs. A new match is offered before it has a row.
pub(crate) struct Draft<'a> {
    pub id: &'a str,
    pub game: &'a str,
    pub mode: &'a str,
    pub players_max: u32,
}

impl<'a> From<&'a Match> for Draft<'a> {
    fn from(row: &'a Match) -> Self {
        Self {
            id: &row.id,
            game: &row.game,
            mode: &row.mode,
            players_max: row.players_max,
        }
    }
}

pub(crate) fn entry_key(id: &str) -> String {
    format!("entry/{id}")
}

pub(crate) fn seats_key(id: &str) -> String {
    format!("seats/{id}")
}

pub(crate) fn listed_key(game: &str) -> String {
    format!("listed/{game}")
}

fn open_key(game: &str, mode: &str) -> String {
    format!("open/{game}/{mode}")
}

pub(crate) fn last_key(game: &str, mode: &str, account: &str) -> String {
    format!("last/{game}/{mode}/{account}")
}

pub(crate) fn reserve(id: &str, seats: u32, account: &str, life: Duration) -> Op {
    Op::Hold {
        key: seats_key(id),
        member: account.to_owned(),
        life: life.into(),
        capacity: seats,
    }
}

pub(crate) fn release(id: &str, account: &str) -> Op {
    let (key, member) = (seats_key(id), account.to_owned());
    Op::Release { key, member }
}

/// Reserves seats in the oldest open match that has enough, or else in `spare`, which it opens.
/// Replies the match as `MATCH/SEATS`.
pub(crate) fn reserve_any(
    spare: &Draft,
    accounts: &[String],
    life: Duration,
    spare_life: Duration,
) -> Op {
    let (key, spare) = open_lease(spare);
    let (prefix, members) = (seats_key(""), accounts.to_vec());
    Op::HoldAny {
        key,
        prefix,
        members,
        life: life.into(),
        spare,
        spare_life: spare_life.into(),
    }
}

/// Lets quick-joins find a match.
pub(crate) fn offer(row: &Draft, life: Duration) -> Op {
    let (key, member) = open_lease(row);
    Op::Hold {
        key,
        member,
        life: life.into(),
        capacity: UNBOUNDED,
    }
}

pub(crate) fn withdraw(row: &Draft) -> Op {
    let (key, member) = open_lease(row);
    Op::Release { key, member }
}

/// Renews a running match and its seats. The last operation counts the seats that are taken.
pub(crate) fn renew(
    row: &Match,
    seats: &[AccountId],
    life: Duration,
    ops: &mut Vec<Op>,
) -> Result<()> {
    // These players are in the match already, so the capacity does not apply to them.
    ops.extend(
        seats
            .iter()
            .map(|account| reserve(&row.id, UNBOUNDED, account.as_str(), life)),
    );
    let mut entry = row.info(0);
    entry.state = MatchState::Running;
    let (value, life) = (serde_json::to_string(&entry)?, life.into());
    ops.push(Op::Put {
        key: entry_key(&row.id),
        value,
        life,
    });
    if !row.private {
        // After the store was emptied, this lets quick-join bring a player back to their match.
        ops.extend(seats.iter().map(|account| Op::PutNew {
            key: last_key(&row.game, &row.mode, account.as_str()),
            value: row.id.clone(),
            life: LAST_MATCH_LIFE.into(),
        }));
        ops.push(Op::Hold {
            key: listed_key(&row.game),
            member: row.id.clone(),
            life,
            capacity: UNBOUNDED,
        });
    }
    ops.push(Op::held(seats_key(&row.id)));
    Ok(())
}

/// Takes a match that has ended or lost its server out of the directory, sooner than it would lapse.
pub(crate) async fn remove(app: &App, row: &Match) {
    let ops = vec![
        Op::delete(entry_key(&row.id)),
        Op::Release {
            key: listed_key(&row.game),
            member: row.id.clone(),
        },
        withdraw(&row.into()),
    ];
    // Joins ask the database, so a failure here only leaves the match in lists for a while.
    if app.shared.batch(ops).await.is_ok() {
        app.shared.announce(Topic::Match(&row.id)).await;
        app.shared.announce(Topic::Manager).await;
        if let Some(instance) = &row.instance {
            app.shared.announce(Topic::Instance(instance)).await;
        }
    }
}

fn open_lease(row: &Draft) -> (String, String) {
    (
        open_key(row.game, row.mode),
        format!("{}/{}", row.id, row.players_max),
    )
}
