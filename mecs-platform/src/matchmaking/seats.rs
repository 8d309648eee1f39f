//! Moves groups from the queue to the rosters of matches.
//!
//! Anything may have changed since the queues were read. So each group's rows are locked first, and
//! one that has lost a player or its room is left for the next pass.

use std::collections::HashSet;

use super::grouping::Group;
use super::pools::{Player, Pool, Running, waits_since};
use crate::app::App;
use crate::clock::now;
use crate::config::Game;
use crate::failure::Result;
use crate::room::{self, Room, Shortage};
use crate::secrets;
use crate::store::matches::{Match, Opening};
use crate::store::{Argument, ROWS_PER_STATEMENT, Topic, Transaction, sql};

/// Heartbeats get their turn between two transactions.
const PLAYERS_PER_TRANSACTION: usize = 512;

pub(super) struct Seating<'a> {
    pool: &'a Pool,
    id: String,
    /// The match, unless it is new.
    running: Option<&'a Running>,
    /// With their teams. The first is of the party that chose.
    players: Vec<(&'a Player, u32)>,
    waits_since: i64,
}

impl<'a> Seating<'a> {
    pub fn new(pool: &'a Pool, group: Group) -> Self {
        let (running, parties) = match group {
            Group::Backfill {
                entry,
                vacancy,
                team,
            } => (Some(&pool.running[vacancy]), vec![(entry, team)]),
            Group::New(teams) => {
                let teams = teams.into_iter().enumerate();
                let parties =
                    teams.flat_map(|(team, entries)| entries.into_iter().map(move |it| (it, team)));
                (None, parties.collect())
            }
        };
        let players = parties.iter().flat_map(|&(entry, team)| {
            pool.parties[entry]
                .iter()
                .map(move |player| (player, team as u32))
        });
        Self {
            pool,
            id: running.map_or_else(secrets::id, |running| running.id.clone()),
            running,
            players: players.collect(),
            waits_since: waits_since(&pool.parties[parties[0].0]),
        }
    }

    fn network(&self) -> Option<&'a str> {
        self.players[0].0.network.as_deref()
    }
}

/// Room goes to those who have waited longest, in whichever queue.
pub(super) async fn give(
    app: &App,
    (name, game): (&str, &Game),
    mut groups: Vec<Seating<'_>>,
) -> Result<()> {
    groups.sort_by_key(|group| group.waits_since);
    let mut room = Room::count(&app.database, name, game).await?;
    let (mut batch, mut players, mut unlucky) = (Vec::new(), 0, None);
    for group in &groups {
        match take_room(&mut room, group) {
            Ok(()) => batch.push(group),
            Err(shortage) => {
                unlucky = unlucky.or(Some((group, shortage)));
                continue;
            }
        }
        players += group.players.len();
        if players >= PLAYERS_PER_TRANSACTION {
            commit(app, (name, game), std::mem::take(&mut batch)).await?;
            players = 0;
        }
    }
    if !batch.is_empty() {
        commit(app, (name, game), batch).await?;
    }
    if let Some((group, shortage)) = unlucky {
        let newcomer = (
            group.players[0].0.account.as_str(),
            group.network().unwrap_or_default(),
        );
        room::make_room(app, name, newcomer, shortage, game.seat_life()).await?;
    }
    Ok(())
}

fn take_room(room: &mut Room, group: &Seating<'_>) -> Result<(), Shortage> {
    if group.running.is_none() {
        room.shortage(group.network()).map_or(Ok(()), Err)?;
        room.take(group.network());
    }
    Ok(())
}

async fn commit(app: &App, (name, game): (&str, &Game), batch: Vec<&Seating<'_>>) -> Result<()> {
    let mut transaction = app.database.begin().await?;
    // This also makes the matchers of two replicas take turns.
    let mut room = Room::lock(&mut transaction, name, game).await?;
    let still_queued = lock_players(&mut transaction, &batch).await?;
    let (mut seated, mut openings) = (Vec::new(), Vec::new());
    for group in batch {
        if !group
            .players
            .iter()
            .all(|it| still_queued.contains(&it.0.id))
            || take_room(&mut room, group).is_err()
        {
            continue;
        }
        if group.running.is_none() {
            openings.push(opening(name, game, group));
            seated.push(group);
        } else if has_free_seats(&mut transaction, group).await? {
            // The next group for this match must count these.
            move_players(&mut transaction, &[group]).await?;
            seated.push(group);
        }
    }
    for openings in openings.chunks(ROWS_PER_STATEMENT) {
        Match::insert(&mut transaction, openings).await?;
    }
    let new = Vec::from_iter(seated.iter().copied().filter(|it| it.running.is_none()));
    move_players(&mut transaction, &new).await?;
    transaction.commit().await?;

    let mut topics = vec![Topic::Manager];
    for group in seated {
        let (queue, players) = (group.pool.queue.as_str(), group.players.len());
        let is_backfill = group.running.is_some();
        tracing::info!(
            game = name,
            queue,
            "match" = group.id,
            players,
            is_backfill,
            "players matched"
        );
        topics.extend(group.running.map(|it| Topic::Instance(&it.instance)));
        let waits = app.metrics.queue_seconds.with_label_values(&[name, queue]);
        for (player, _) in &group.players {
            waits.observe((now() - player.queued_at) as f64 / 1000.0);
            topics.push(Topic::Player(&player.account));
        }
    }
    app.shared.announce_all(topics).await;
    Ok(())
}

fn opening<'a>(name: &'a str, game: &'a Game, group: &'a Seating<'_>) -> Opening<'a> {
    let Pool {
        queue,
        region,
        rules,
        ..
    } = group.pool;
    Opening {
        id: &group.id,
        game: name,
        mode: game.mode_of(rules),
        queue: Some(queue),
        region: Some(region.as_str()).filter(|region| !region.is_empty()),
        title: "",
        private: true,
        players_max: rules.seats(),
        network: group.network(),
    }
}

/// Gives the ids of the rows that are still there.
async fn lock_players(
    transaction: &mut Transaction,
    batch: &[&Seating<'_>],
) -> Result<HashSet<String>> {
    let ids = Vec::from_iter(batch.iter().flat_map(|it| &it.players).map(|it| &it.0.id));
    let mut found = HashSet::new();
    for ids in ids.chunks(ROWS_PER_STATEMENT) {
        let lock = sql!("UPDATE queued SET rating = rating WHERE id IN").among(ids.iter().copied());
        let rows: Vec<(String,)> = lock
            .followed_by("RETURNING id")
            .all(&mut *transaction)
            .await?;
        found.extend(rows.into_iter().map(|row| row.0));
    }
    Ok(found)
}

async fn has_free_seats(transaction: &mut Transaction, group: &Seating<'_>) -> Result<bool> {
    let lock = sql!(
        "UPDATE matches SET epoch = epoch WHERE id = $1 AND state = 'running'",
        &group.id
    );
    if !lock.run(&mut *transaction).await? {
        return Ok(false);
    }
    let text = "SELECT COUNT(*) FROM rosters WHERE match_id = $1 AND team = $2 AND is_seated = 1";
    let taken: Option<i64> = sql!(text, &group.id, group.players[0].1)
        .value(transaction)
        .await?;
    Ok(taken.unwrap_or(0) as usize + group.players.len() <= group.pool.rules.team_size as usize)
}

async fn move_players(transaction: &mut Transaction, groups: &[&Seating<'_>]) -> Result<()> {
    let seats = groups
        .iter()
        .flat_map(|group| group.players.iter().map(move |it| (*group, it.0, it.1)));
    for seats in Vec::from_iter(seats).chunks(ROWS_PER_STATEMENT) {
        let delete = sql!("DELETE FROM queued WHERE id IN").among(seats.iter().map(|it| &it.1.id));
        delete.run(&mut *transaction).await?;
        let rows = seats.iter().map(|&(group, player, team)| -> [Argument; 7] {
            [
                (&group.id).into(),
                (&player.account).into(),
                team.into(),
                player.rating.into(),
                group.running.is_some().into(),
                true.into(),
                now().into(),
            ]
        });
        let insert = sql!(
            "INSERT INTO rosters (match_id, account, team, rating, is_backfill, is_seated, seated_at) VALUES"
        );
        insert.values(rows).run(&mut *transaction).await?;
    }
    Ok(())
}
