//! Deletes an account.
//!
//! One transaction closes the account, and from then on nothing is written for it. Its data is then
//! removed a little at a time. The sweeps repeat that for a while, which finishes a deletion whose
//! process died, and catches any write that was under way.

use std::time::Duration;

use mecs_platform_client::protocol::Deletion;

use super::{operating, passwords};
use crate::app::App;
use crate::clock::{millis, now};
use crate::failure::Result;
use crate::services::analytics::leaderboards;
use crate::store::{accounts, sql};
use crate::web::{Call, Json};

/// Longer than any transaction, and than a game server waits for a platform that is away.
const REPEAT_FOR: Duration = Duration::from_secs(20 * 60);

/// Each is run until it changes nothing.
const REMOVALS: [&str; 12] = [
    "DELETE FROM logins WHERE account = $1",
    "DELETE FROM reset_codes WHERE account = $1",
    "DELETE FROM bans WHERE account = $1",
    "DELETE FROM queued WHERE account = $1",
    "DELETE FROM invitations WHERE account = $1",
    "DELETE FROM player_data WHERE account = $1",
    "DELETE FROM unapplied_edits WHERE account = $1",
    "DELETE FROM ratings WHERE account = $1",
    // The others in a live match are still to be rated against this player.
    "DELETE FROM rosters WHERE account = $1 AND EXISTS (SELECT 1 FROM matches WHERE id = match_id AND state = 'ended')",
    "UPDATE unused_matches SET account = '' WHERE account = $1",
    "DELETE FROM superseded_events WHERE account = $1",
    "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE account = $1 LIMIT 1000)",
];

pub(super) async fn delete(call: Call, Json(deletion): Json<Deletion>) -> Result<()> {
    let account = call.own_account()?;
    if call.is_player() {
        passwords::confirm(&call, deletion.password.as_ref(), "the password").await?;
    }
    let mut transaction = call.database.begin().await?;
    accounts::lock(&mut transaction, account).await?;
    for text in [
        "UPDATE accounts SET name = '', username = NULL, password_hash = NULL, created_at = 0, deleted_at = $2 WHERE id = $1",
        "INSERT INTO deletions (account, deleted_at) VALUES ($1, $2)",
    ] {
        sql!(text, account, now()).run(&mut transaction).await?;
    }
    for text in [
        "UPDATE logins SET revoked = 1 WHERE account = $1",
        "DELETE FROM identities WHERE account = $1",
    ] {
        sql!(text, account).run(&mut transaction).await?;
    }
    operating::expel(&call, transaction, account).await?;
    remove_data(&call, account).await
}

/// Goes over the accounts that were deleted lately.
pub(crate) async fn repeat(app: &App) -> Result<()> {
    let deletions = sql!("SELECT account, deleted_at FROM deletions");
    for (account, deleted_at) in deletions.all::<(String, i64)>(&app.database).await? {
        let is_last = deleted_at + millis(REPEAT_FOR) < now();
        remove_data(app, &account).await?;
        let done = sql!(
            "DELETE FROM deletions WHERE account = $1 AND NOT EXISTS (SELECT 1 FROM rosters WHERE account = $1)",
            account
        );
        if is_last {
            done.run(&app.database).await?;
        }
    }
    Ok(())
}

async fn remove_data(app: &App, account: &str) -> Result<()> {
    let mut transaction = app.database.begin().await?;
    leaderboards::remove(&mut transaction, account).await?;
    transaction.commit().await?;
    for text in REMOVALS {
        while sql!(text, account).run(&app.database).await? {}
    }
    Ok(())
}
