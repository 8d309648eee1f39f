//! What games keep for their players.

use mecs_platform_client::protocol::limits::{PLAYER_DATA_BYTES_MAX, WRITES_MAX};
use mecs_platform_client::protocol::{
    Code, MatchState, PlayerData, PlayerDataFields, PlayerWrite, UnappliedEdit,
};

use crate::clock;
use crate::failure::{Failure, Result, at_most, exact};
use crate::services::fenced;
use crate::store::matches::Match;
use crate::store::{Transaction, accounts, sql};
use crate::text::{check_name, tidy};
use crate::web::{Call, Json, base64_bytes};

const CAUSE_CHARACTERS_MAX: usize = 1024;
const BODY_BYTES_MAX: usize = base64_bytes(PLAYER_DATA_BYTES_MAX) + (4 << 10);

pub(super) async fn read(call: Call, (): ()) -> Result<Json<PlayerData>> {
    let (game, account) = (call.path("game"), call.own_account()?);
    let found: Option<(i64, Vec<u8>)> = sql!(
        "SELECT version, bytes FROM player_data WHERE game = $1 AND account = $2",
        game,
        account
    )
    .first(&call.database)
    .await?;
    if found.is_none() {
        accounts::find(&call.database, account).await?;
    }
    let (version, bytes) = found.unwrap_or_default();
    Ok(Json(
        PlayerDataFields {
            version: version.unsigned_abs(),
            bytes: bytes.into(),
        }
        .into(),
    ))
}

pub(super) async fn write(
    call: Call,
    Json(write): Json<PlayerWrite, BODY_BYTES_MAX>,
) -> Result<()> {
    let (mut transaction, row) = fenced(&call).await?;
    if row.state == MatchState::Ended {
        return Err(Failure::new(Code::MatchEnded, "the match has ended"));
    }
    apply(&mut transaction, &row, write).await?;
    transaction.commit().await
}

/// Stores the changes that come with a checkpoint or a result.
pub(super) async fn apply_all(
    transaction: &mut Transaction,
    row: &Match,
    mut writes: Vec<PlayerWrite>,
    unapplied: Vec<UnappliedEdit>,
) -> Result<()> {
    at_most(
        writes.len() + unapplied.len(),
        WRITES_MAX,
        "changes to players' data",
    )?;
    // Rows are locked in one order, so that two matches cannot deadlock.
    writes.sort_by(|left, right| left.account.cmp(&right.account));
    for write in writes {
        apply(transaction, row, write).await?;
    }
    for UnappliedEdit {
        account,
        cause,
        bytes,
    } in unapplied
    {
        check_name(account.as_str(), "`account`")?;
        if !accounts::deleted_among(transaction, [account.as_str()].into_iter())
            .await?
            .is_empty()
        {
            continue;
        }
        let cause = tidy(&cause, CAUSE_CHARACTERS_MAX);
        tracing::warn!(game = row.game, %account, cause, "an edit of a player's data does not apply");
        let keep = sql!(
            "INSERT INTO unapplied_edits (game, account, match_id, cause, bytes, received_at)
             VALUES ($1, $2, $3, $4, $5, $6)",
            &row.game,
            &account,
            &row.id,
            cause,
            bytes.0,
            clock::now(),
        );
        keep.run(&mut *transaction).await?;
    }
    Ok(())
}

async fn apply(transaction: &mut Transaction, row: &Match, write: PlayerWrite) -> Result<()> {
    let PlayerWrite {
        account,
        replaces,
        bytes,
    } = write;
    at_most(
        bytes.len(),
        PLAYER_DATA_BYTES_MAX,
        "bytes of a player's data",
    )?;
    let replaces = exact(replaces, "`replaces`")?;
    if !accounts::is_kept(transaction, &account).await? {
        return Ok(());
    }
    sql!(
        "INSERT INTO player_data (game, account, version, writer, bytes) VALUES ($1, $2, 0, '', $3)
         ON CONFLICT DO NOTHING",
        &row.game,
        &account,
        Vec::new(),
    )
    .run(&mut *transaction)
    .await?;
    // The second case is a repeat of a write whose answer was lost.
    let replace = sql!(
        "UPDATE player_data SET version = $3 + 1, writer = $4, bytes = $5 WHERE game = $1 AND account = $2
             AND (version = $3 OR (version = $3 + 1 AND writer = $4 AND bytes = $5))",
        &row.game,
        &account,
        replaces,
        format!("{}/{}", row.id, row.epoch),
        bytes.0,
    );
    if !replace.run(transaction).await? {
        return Err(Failure::new(
            Code::StaleVersion,
            format!("the data of `{account}` is not at version {replaces}"),
        ));
    }
    Ok(())
}
