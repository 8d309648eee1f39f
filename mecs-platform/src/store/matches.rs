//! The `matches` table, which decides who may run a match and write for it.
//!
//! A match is `waiting` until a server reports it, and again whenever it loses that server. Each
//! placement raises its epoch. Every write of a server first locks the row by instance and epoch, so
//! none can commit after the match has moved.

use mecs_platform_client::protocol::{Code, MatchInfo, MatchInfoFields, MatchState};
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use super::{Argument, Database, Place, Transaction, sql, state};
use crate::failure::{Failure, Result};
use crate::{clock, secrets};

/// What a new match is made from.
#[derive(Default)]
pub(crate) struct Opening<'a> {
    pub id: &'a str,
    pub game: &'a str,
    pub mode: &'a str,
    pub queue: Option<&'a str>,
    pub region: Option<&'a str>,
    pub title: &'a str,
    pub private: bool,
    pub players_max: u32,
    /// Whose share of the servers it counts against.
    pub network: Option<&'a str>,
}

pub(crate) struct Match {
    pub id: String,
    pub game: String,
    pub mode: String,
    pub queue: Option<String>,
    pub region: Option<String>,
    pub title: String,
    pub private: bool,
    pub players_max: u32,
    pub seed: u64,
    pub assets: Option<u32>,
    pub state: MatchState,
    pub instance: Option<String>,
    pub epoch: u32,
    pub failures: u32,
    pub outcome: Option<String>,
    pub has_started: bool,
    pub created_at: i64,
    pub changed_at: i64,
    pub empty_since: Option<i64>,
}

impl FromRow<'_, AnyRow> for Match {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let number = |name| row.try_get::<i64, _>(name);
        let optional = |name| row.try_get::<Option<i64>, _>(name);
        Ok(Self {
            id: row.try_get("id")?,
            game: row.try_get("game")?,
            mode: row.try_get("mode")?,
            queue: row.try_get("queue")?,
            region: row.try_get("region")?,
            title: row.try_get("title")?,
            private: number("private")? != 0,
            players_max: number("players_max")? as u32,
            seed: number("seed")? as u64,
            assets: optional("assets")?.map(|version| version as u32),
            state: state(row)?,
            instance: row.try_get("instance")?,
            epoch: number("epoch")? as u32,
            failures: number("failures")? as u32,
            outcome: row.try_get("outcome")?,
            has_started: optional("started_at")?.is_some(),
            created_at: number("created_at")?,
            changed_at: number("changed_at")?,
            empty_since: optional("empty_since")?,
        })
    }
}

impl Match {
    /// Gives matches their rows, with the game's newest assets. There must be some.
    pub async fn insert(transaction: &mut Transaction, new: &[Opening<'_>]) -> Result<()> {
        let assets = sql!(
            "SELECT MAX(version) FROM releases WHERE game = $1",
            new[0].game
        );
        let assets: Option<i64> = assets.value(&mut *transaction).await?.flatten();
        let rows = new.iter().map(|it| -> [Argument; 13] {
            [
                it.id.into(),
                it.game.into(),
                it.mode.into(),
                it.queue.into(),
                it.region.into(),
                it.title.into(),
                it.private.into(),
                it.players_max.into(),
                secrets::seed().cast_signed().into(),
                assets.into(),
                "waiting".into(),
                clock::now().into(),
                clock::now().into(),
            ]
        });
        let insert = sql!(
            "INSERT INTO matches (id, game, mode, queue, region, title, private, players_max, seed, assets,
                 state, created_at, changed_at) VALUES"
        );
        insert.values(rows).run(&mut *transaction).await?;
        let origins = new
            .iter()
            .filter_map(|it| Some([it.id.into(), it.network?.into()]));
        let origins = Vec::from_iter(origins);
        if !origins.is_empty() {
            let insert = sql!("INSERT INTO match_origins (match_id, network) VALUES");
            insert.values(origins).run(transaction).await?;
        }
        Ok(())
    }

    pub async fn get<'a>(place: impl Into<Place<'a>>, id: &str) -> Result<Option<Self>> {
        sql!("SELECT * FROM matches WHERE id = $1", id)
            .first(place)
            .await
    }

    pub async fn find<'a>(place: impl Into<Place<'a>>, id: &str) -> Result<Self> {
        Self::get(place, id).await?.ok_or_else(|| Self::missing(id))
    }

    /// A server's matches that have not ended, oldest first.
    pub async fn assigned_to(database: &Database, instance: &str) -> Result<Vec<Self>> {
        let text = "SELECT * FROM matches WHERE instance = $1 AND state <> 'ended' ORDER BY id";
        sql!(text, instance).all(database).await
    }

    pub fn missing(id: &str) -> Failure {
        Failure::missing(format!("match `{id}`"))
    }

    /// Locks a match until the transaction ends, if it is this instance's in this epoch.
    pub async fn fence(
        transaction: &mut Transaction,
        id: &str,
        instance: &str,
        epoch: i64,
    ) -> Result<Self> {
        let locked = sql!(
            "UPDATE matches SET epoch = epoch WHERE id = $1 AND instance = $2 AND epoch = $3 RETURNING *",
            id,
            instance,
            epoch,
        );
        locked.first(transaction).await?.ok_or_else(|| {
            Failure::new(
                Code::Fenced,
                format!("match `{id}` is not this server's in epoch {epoch}"),
            )
        })
    }

    /// Whether it admits nobody any more.
    pub fn is_over(&self) -> bool {
        matches!(self.state, MatchState::Ending | MatchState::Ended)
    }

    pub fn info(&self, players: u32) -> MatchInfo {
        MatchInfoFields {
            id: self.id.as_str().into(),
            game: self.game.clone(),
            mode: self.mode.clone(),
            queue: self.queue.clone(),
            region: self.region.clone(),
            title: self.title.clone(),
            private: self.private,
            state: self.state,
            players,
            players_max: self.players_max,
            assets: self.assets,
            epoch: self.epoch,
            outcome: self.outcome.clone(),
        }
        .into()
    }

    /// Has its server finish it.
    pub async fn request_end(&self, database: &Database, outcome: &str) -> Result<bool> {
        sql!(
            "UPDATE matches SET state = 'ending', outcome = $2, changed_at = $3
             WHERE id = $1 AND state IN ('waiting', 'running')",
            &self.id,
            outcome,
            clock::now(),
        )
        .run(database)
        .await
    }

    /// Ends it, unless it has ended or moved since it was read. `instance` may still send its
    /// replay and events.
    pub async fn end(
        &self,
        transaction: &mut Transaction,
        outcome: &str,
        instance: Option<&str>,
    ) -> Result<()> {
        let ended = sql!(
            "UPDATE matches SET state = 'ended', outcome = $3, instance = $4, changed_at = $5
             WHERE id = $1 AND epoch = $2 AND state <> 'ended'",
            &self.id,
            self.epoch,
            outcome,
            instance,
            clock::now(),
        );
        if ended.run(&mut *transaction).await? {
            for text in [
                "DELETE FROM checkpoints WHERE match_id = $1",
                "DELETE FROM unused_matches WHERE match_id = $1",
                "DELETE FROM match_origins WHERE match_id = $1",
                "UPDATE rosters SET is_seated = 0 WHERE match_id = $1",
            ] {
                sql!(text, &self.id).run(&mut *transaction).await?;
            }
            self.finalize_events(transaction).await?;
        }
        Ok(())
    }

    /// Makes this epoch's staged events final. Those that earlier epochs left unfinished came after
    /// the checkpoint that this one resumed from, so they go.
    pub async fn finalize_events(&self, transaction: &mut Transaction) -> Result<()> {
        for text in [
            "DELETE FROM staged_events WHERE match_id = $1 AND epoch < $2 AND is_final = 0",
            "UPDATE staged_events SET is_final = 1 WHERE match_id = $1 AND epoch = $2 AND is_final = 0",
        ] {
            sql!(text, &self.id, self.epoch)
                .run(&mut *transaction)
                .await?;
        }
        Ok(())
    }
}
