//! Checkpoints and results.

mod players;
mod replays;

use mecs_platform_client::protocol::limits::{
    CHECKPOINT_BYTES_MAX, OUTCOME_CHARACTERS_MAX, PLAYERS_MAX,
};
use mecs_platform_client::protocol::{Checkpoint, MatchResult, MatchState};

use super::analytics::leaderboards;
use super::directory::leases;
use super::{ANY_TOKEN, OPERATOR, SERVER, fenced};
use crate::failure::{Result, at_most, exact};
use crate::store::sql;
use crate::text::tidy;
use crate::web::{Api, Call, Json, base64_bytes};

const CHECKPOINT_BODY_BYTES_MAX: usize = base64_bytes(CHECKPOINT_BYTES_MAX) + (1 << 20);
const RESULT_BODY_BYTES_MAX: usize = 32 << 20;

pub(super) fn routes(api: &mut Api) {
    api.route(
        "GET /v1/server/matches/{match}/{epoch}/checkpoint",
        SERVER,
        load,
        "A match's newest checkpoint",
    );
    api.route(
        "PUT /v1/server/matches/{match}/{epoch}/checkpoint",
        SERVER,
        save,
        "Replaces a match's checkpoint",
    );
    api.route(
        "PUT /v1/server/matches/{match}/{epoch}/replay/{offset}",
        SERVER,
        replays::append,
        "Adds to a replay",
    );
    api.route(
        "POST /v1/server/matches/{match}/{epoch}/player-data",
        SERVER,
        players::write,
        "Replaces a player's data",
    );
    api.route(
        "POST /v1/server/matches/{match}/{epoch}/result",
        SERVER,
        finish,
        "Ends a match, and applies its result once",
    );
    api.route(
        "GET /v1/games/{game}/players/{account}",
        ANY_TOKEN,
        players::read,
        "A player's data, for no other player",
    );
    api.route(
        "GET /v1/matches/{match}/replays",
        OPERATOR,
        replays::list,
        "A match's recordings",
    );
    api.route(
        "GET /v1/matches/{match}/replays/{epoch}",
        OPERATOR,
        replays::download,
        "A recording, or a range of it",
    );
}

async fn load(call: Call, (): ()) -> Result<Json<Option<Checkpoint>>> {
    let (mut transaction, held) = fenced(&call).await?;
    let found: Option<(i64, String, Vec<u8>)> = sql!(
        "SELECT sequence, seats, save FROM checkpoints WHERE match_id = $1",
        held.id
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
    let (mut transaction, held) = fenced(&call).await?;
    if held.state == MatchState::Ended {
        return Ok(());
    }
    sql!(
        "INSERT INTO checkpoints (match_id, epoch, sequence, seats, save) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (match_id) DO UPDATE
         SET epoch = excluded.epoch, sequence = excluded.sequence, seats = excluded.seats, save = excluded.save
         WHERE (excluded.epoch, excluded.sequence) > (checkpoints.epoch, checkpoints.sequence)",
        held.id,
        held.epoch,
        sequence,
        serde_json::to_string(&checkpoint.seats)?,
        checkpoint.save.0,
    )
    .run(&mut transaction)
    .await?;
    transaction.commit().await
}

async fn finish(
    call: Call,
    Json(mut result): Json<MatchResult, RESULT_BODY_BYTES_MAX>,
) -> Result<()> {
    at_most(result.players.len(), PLAYERS_MAX as usize, "players")?;
    let (mut transaction, held) = fenced(&call).await?;
    if held.state == MatchState::Ended {
        return Ok(());
    }
    // Rows are locked in one order, so that two results cannot deadlock.
    result
        .players
        .sort_by(|left, right| left.account.cmp(&right.account));
    for write in result.players {
        players::apply(&mut transaction, &held, write).await?;
    }
    leaderboards::apply(&mut transaction, &held.game, result.scores).await?;
    let outcome = tidy(&result.outcome, OUTCOME_CHARACTERS_MAX);
    held.end(&mut transaction, &outcome, held.instance.as_deref())
        .await?;
    transaction.commit().await?;
    tracing::info!(game = held.game, "match" = held.id, outcome, "match ended");
    leases::remove(&call, &held).await;
    Ok(())
}
