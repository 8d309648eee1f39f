//! Deletes the versions that no match can use any more, and then the files that no version names.

use std::collections::HashSet;
use std::time::Duration;

use super::Files;
use super::configured::ORIGIN;
use crate::clock::{millis, now};
use crate::failure::Result;
use crate::store::{Database, ROWS_PER_STATEMENT, chunks, sql};

/// The time between uploading a file and publishing it.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);

/// A version goes once `age` has passed since a newer one came. The file's own newest stays, since a
/// start compares with it.
pub(crate) async fn run(database: &Database, age: Duration) -> Result<()> {
    // What an earlier release of the platform stored gets its full time from the upgrade.
    for text in [
        "UPDATE files SET used_at = $1 WHERE used_at IS NULL",
        "UPDATE releases SET superseded_at = $1 WHERE superseded_at IS NULL AND EXISTS
             (SELECT 1 FROM releases AS later WHERE later.game = releases.game AND later.version > releases.version)",
    ] {
        sql!(text, now()).run(database).await?;
    }
    let delete = sql!(
        "DELETE FROM releases WHERE superseded_at < $1
             AND (origin <> $2 OR EXISTS (SELECT 1 FROM releases AS later
                 WHERE later.game = releases.game AND later.version > releases.version AND later.origin = $2))
             AND NOT EXISTS (SELECT 1 FROM matches
                 WHERE matches.game = releases.game AND state <> 'ended' AND assets = releases.version)
         RETURNING game, version",
        now() - millis(age),
        ORIGIN,
    );
    for (game, version) in delete.all::<(String, i64)>(database).await? {
        tracing::info!(game, version, "assets collected");
    }

    let before = now() - millis(GRACE);
    let stale = sql!("SELECT sha256 FROM files WHERE used_at < $1", before);
    let mut stale: HashSet<String> = (stale
        .all::<(String,)>(database)
        .await?
        .into_iter()
        .map(|it| it.0))
    .collect();
    if stale.is_empty() {
        return Ok(());
    }
    for (game, version) in sql!("SELECT game, version FROM releases")
        .all::<(String, i64)>(database)
        .await?
    {
        let files = sql!(
            "SELECT files FROM releases WHERE game = $1 AND version = $2",
            game,
            version
        );
        let files: Option<String> = files.value(database).await?;
        let files: Files = serde_json::from_str(files.as_deref().unwrap_or("{}"))?;
        let named = files.values().map(|file| &file.sha256);
        spare(database, named.filter(|&hash| stale.remove(hash)).collect()).await?;
    }
    for sha256 in stale {
        delete_file(database, &sha256, before).await?;
    }
    Ok(())
}

/// Keeps files from being collected for a day.
pub(super) async fn spare(database: &Database, hashes: Vec<&String>) -> Result<()> {
    for hashes in hashes.chunks(ROWS_PER_STATEMENT) {
        let touch = sql!("UPDATE files SET used_at = $1 WHERE sha256 IN", now());
        touch.among(hashes.iter().copied()).run(database).await?;
    }
    Ok(())
}

/// A publisher may have spared it since the versions were read.
async fn delete_file(database: &Database, sha256: &str, before: i64) -> Result<()> {
    let mut transaction = database.begin().await?;
    let delete = sql!(
        "DELETE FROM files WHERE sha256 = $1 AND used_at < $2",
        sha256,
        before
    );
    if delete.run(&mut transaction).await? {
        sql!("DELETE FROM public_files WHERE sha256 = $1", sha256)
            .run(&mut transaction)
            .await?;
        sql!("DELETE FROM chunks WHERE owner = $1", chunks::file(sha256))
            .run(&mut transaction)
            .await?;
    }
    transaction.commit().await
}
