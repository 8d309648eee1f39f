//! Reads who can be matched now, and where there are free seats.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::grouping::{self, Entry, Group, Vacancy};
use super::presence;
use super::ratings::POINT;
use crate::app::App;
use crate::clock::{millis, now};
use crate::config::{Game, Queue};
use crate::failure::Result;
use crate::room::{Room, Shortage};
use crate::store::sql;

/// A row of `queued`.
pub(super) struct Player {
    pub account: String,
    /// It changes if the player enters another queue.
    pub id: String,
    pub rating: i64,
    pub network: Option<String>,
    pub queued_at: i64,
}

/// A match that takes backfill.
pub(super) struct Running {
    pub id: String,
    pub instance: String,
    /// All who have had a seat.
    past: HashSet<String>,
}

/// One queue in one region.
pub(super) struct Pool {
    pub queue: String,
    pub region: String,
    pub rules: Queue,
    /// Oldest first.
    pub parties: Vec<Vec<Player>>,
    pub running: Vec<Running>,
    vacancies: Vec<Vacancy>,
}

impl Pool {
    pub fn group(&mut self) -> Vec<Group> {
        let now = now();
        let entry = |party: &Vec<Player>| Entry {
            size: party.len(),
            rating: party.iter().map(|it| it.rating).sum::<i64>() / party.len() as i64,
            window: (self.rules.window(now - waits_since(party)) * POINT) as i64,
        };
        let entries = Vec::from_iter(self.parties.iter().map(entry));
        let has_left = |entry: usize, vacancy: usize| {
            let past = &self.running[vacancy].past;
            self.parties[entry]
                .iter()
                .any(|it| past.contains(&it.account))
        };
        let shape = (self.rules.teams as usize, self.rules.team_size as usize);
        grouping::group(shape, &entries, &mut self.vacancies, has_left)
    }
}

pub(super) fn waits_since(party: &[Player]) -> i64 {
    party.iter().map(|it| it.queued_at).max().unwrap_or(0)
}

pub(super) async fn read(app: &App, name: &str, game: &Game) -> Result<Vec<Pool>> {
    type Row = (
        String,
        String,
        i64,
        Option<String>,
        i64,
        String,
        String,
        Option<String>,
        i64,
    );
    // A request that was admitted just before a ban or a deletion may have entered the queue after it.
    let select = sql!(
        "SELECT queued.account, id, rating, network, queued_at, queue, region, party,
             (SELECT COUNT(*) FROM party_members AS others WHERE others.party = own.party)
         FROM queued LEFT JOIN party_members AS own ON own.account = queued.account
         WHERE game = $1 AND NOT EXISTS (SELECT 1 FROM deletions WHERE deletions.account = queued.account)
             AND NOT EXISTS (SELECT 1 FROM bans WHERE bans.account = queued.account AND COALESCE(bans.expires_at, $2) >= $2)",
        name,
        now()
    );
    let rows: Vec<Row> = select.all(&app.database).await?;
    let present = presence::of(
        app,
        Vec::from_iter(rows.iter().map(|row| row.0.as_str())).into_iter(),
    )
    .await?;
    let room = Room::count(&app.database, name, game).await?;

    let mut parties: HashMap<_, (i64, Vec<Player>)> = HashMap::new();
    for (row, is_present) in rows.into_iter().zip(present) {
        let (account, id, rating, network, queued_at, queue, region, party, size) = row;
        // Others would be held up by a group that has no room only because of this player.
        if is_present && !matches!(room.shortage(network.as_deref()), Some(Shortage::Share(_))) {
            let key = (queue, region, party.unwrap_or_else(|| account.clone()));
            let player = Player {
                account,
                id,
                rating,
                network,
                queued_at,
            };
            parties
                .entry(key)
                .or_insert((size.max(1), Vec::new()))
                .1
                .push(player);
        }
    }
    let mut queues: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((queue, region, _), (size, party)) in parties {
        if party.len() as i64 == size {
            queues.entry((queue, region)).or_default().push(party);
        }
    }
    let mut pools = Vec::new();
    for ((queue, region), mut parties) in queues {
        // The file may have lost the queue since they entered it.
        let Some(rules) = game.queues.get(&queue) else {
            continue;
        };
        parties.sort_by_key(|party| waits_since(party));
        let (rules, running, vacancies) = (rules.clone(), Vec::new(), Vec::new());
        let mut pool = Pool {
            queue,
            region,
            rules,
            parties,
            running,
            vacancies,
        };
        find_vacancies(app, name, &mut pool).await?;
        pools.push(pool);
    }
    Ok(pools)
}

async fn find_vacancies(app: &App, game: &str, pool: &mut Pool) -> Result<()> {
    let Some(backfill) = pool.rules.backfill else {
        return Ok(());
    };
    // A match that everyone has left is about to end.
    let select = sql!(
        "SELECT matches.id, instance, account, team, rating, is_seated
         FROM matches JOIN instances ON instances.id = instance JOIN rosters ON match_id = matches.id
         WHERE matches.game = $1 AND queue = $2 AND COALESCE(matches.region, '') = $3 AND created_at > $4
             AND players_max = $5 AND matches.state <> 'ended' AND matches.state = 'running' AND instances.state = 'ready'
             AND (SELECT COUNT(*) FROM rosters WHERE match_id = matches.id AND is_seated = 1) BETWEEN 1 AND $5 - 1
         ORDER BY matches.id",
        game,
        &pool.queue,
        &pool.region,
        now() - millis(backfill),
        pool.rules.seats(),
    );
    let rows: Vec<(String, String, String, i64, i64, i64)> = select.all(&app.database).await?;
    for rows in rows.chunk_by(|left, right| left.0 == right.0) {
        let seated = Vec::from_iter(rows.iter().filter(|row| row.5 != 0));
        let mut free = vec![pool.rules.team_size as usize; pool.rules.teams as usize];
        for row in &seated {
            if let Some(free) = free.get_mut(row.3 as usize) {
                *free = free.saturating_sub(1);
            }
        }
        let rating = seated.iter().map(|row| row.4).sum::<i64>() / seated.len().max(1) as i64;
        pool.vacancies.push(Vacancy { rating, free });
        pool.running.push(Running {
            id: rows[0].0.clone(),
            instance: rows[0].1.clone(),
            past: rows.iter().map(|row| row.2.clone()).collect(),
        });
    }
    Ok(())
}
