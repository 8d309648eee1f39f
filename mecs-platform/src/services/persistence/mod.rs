//! Checkpoints and results.

mod players;
mod replays;

use mecs_platform_client::protocol::limits::{
    CHECKPOINT_BYTES_MAX, OUTCOME_CHARACTERS_MAX, PLAYERS_MAX,
};
use mecs_platform_client::protocol::{Checkpoint, MatchResult, MatchState};

use super::analytics::{self, leaderboards};
use super::{ANY_TOKEN, OPERATOR, SERVER, fenced};
use crate::failure::{Result, at_most, exact};
use crate::leases;
use crate::matchmaking::ratings;
use crate::store::sql;
use crate::text::tidy;
use crate::web::{Api, Call, Json, base64_bytes, routes};

/// Room for the changes to players' data, which a checkpoint has too.
const RESULT_BODY_BYTES_MAX: usize = 64 << 20;
const CHECKPOINT_BODY_BYTES_MAX: usize = base64_bytes(CHECKPOINT_BYTES_MAX) + RESULT_BODY_BYTES_MAX;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// A match's newest checkpoint
        getCheckpoint: "GET /v1/server/matches/{match}/{epoch}/checkpoint" for SERVER => load,
        /// Replaces a match's checkpoint, and applies its changes to players' data once
        saveCheckpoint: "PUT /v1/server/matches/{match}/{epoch}/checkpoint" for SERVER => save,
        /// Adds to a replay
        appendReplay: "PUT /v1/server/matches/{match}/{epoch}/replay/{offset}" for SERVER => replays::append,
        /// Replaces a player's data
        writePlayerData: "POST /v1/server/matches/{match}/{epoch}/player-data" for SERVER => players::write,
        /// Ends a match, and applies its result once
        finishMatch: "POST /v1/server/matches/{match}/{epoch}/result" for SERVER => finish,
        /// A player's data, for no other player
        getPlayerData: "GET /v1/games/{game}/players/{account}" for ANY_TOKEN => players::read,
        /// A match's recordings
        listReplays: "GET /v1/matches/{match}/replays" for OPERATOR => replays::list,
        /// A recording, or a range of it
        downloadReplay: "GET /v1/matches/{match}/replays/{epoch}" for OPERATOR => replays::download,
    }
}

async fn load(call: Call, (): ()) -> Result<Json<Option<Checkpoint>>> {
    let (mut transaction, row) = fenced(&call).await?;
    let found: Option<(i64, String, Vec<u8>)> = sql!(
        "SELECT sequence, seats, save FROM checkpoints WHERE match_id = $1",
        row.id
    )
    .first(&mut transaction)
    .await?;
    let Some((sequence, seats, save)) = found else {
        return Ok(Json(None));
    };
    let seats = serde_json::from_str(&seats)?;
    Ok(Json(Some(Checkpoint {
        sequence: sequence.unsigned_abs(),
        seats,
        save: save.into(),
        ..Checkpoint::default()
    })))
}

async fn save(
    call: Call,
    Json(checkpoint): Json<Checkpoint, CHECKPOINT_BODY_BYTES_MAX>,
) -> Result<()> {
    at_most(
        checkpoint.save.len(),
        CHECKPOINT_BYTES_MAX,
        "bytes in a save",
    )?;
    at_most(checkpoint.seats.len(), PLAYERS_MAX as usize, "seats")?;
    let sequence = exact(checkpoint.sequence, "`sequence`")?;
    let (mut transaction, row) = fenced(&call).await?;
    if row.state == MatchState::Ended {
        return Ok(());
    }
    let is_newest = sql!(
        "INSERT INTO checkpoints (match_id, epoch, sequence, seats, save) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (match_id) DO UPDATE
         SET epoch = excluded.epoch, sequence = excluded.sequence, seats = excluded.seats, save = excluded.save
         WHERE (excluded.epoch, excluded.sequence) > (checkpoints.epoch, checkpoints.sequence)",
        &row.id,
        row.epoch,
        sequence,
        serde_json::to_string(&checkpoint.seats)?,
        checkpoint.save.0,
    )
    .run(&mut transaction)
    .await?;
    if is_newest {
        players::apply_all(
            &mut transaction,
            &row,
            checkpoint.players,
            checkpoint.unapplied,
        )
        .await?;
        row.finalize_events(&mut transaction).await?;
    }
    transaction.commit().await?;
    analytics::publish(&call, &row.id).await
}

async fn finish(call: Call, Json(result): Json<MatchResult, RESULT_BODY_BYTES_MAX>) -> Result<()> {
    let (mut transaction, row) = fenced(&call).await?;
    if row.state == MatchState::Ended {
        return Ok(());
    }
    players::apply_all(&mut transaction, &row, result.players, result.unapplied).await?;
    leaderboards::apply(&mut transaction, &row.game, result.scores).await?;
    ratings::apply(&mut transaction, &row, &result.places).await?;
    let outcome = tidy(&result.outcome, OUTCOME_CHARACTERS_MAX);
    row.end(&mut transaction, &outcome, row.instance.as_deref())
        .await?;
    transaction.commit().await?;
    tracing::info!(game = row.game, "match" = row.id, outcome, "match ended");
    leases::remove(&call, &row).await;
    analytics::publish(&call, &row.id).await
}
