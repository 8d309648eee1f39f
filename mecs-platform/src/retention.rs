//! Deletes what has expired, a bounded number of rows at a time. Replicas may all do it at once.

use std::sync::Arc;
use std::time::Duration;

use crate::app::App;
use crate::clock::{millis, now};
use crate::failure::Result;
use crate::services::{analytics, assets, auth};
use crate::store::{chunks, sql};
use crate::{Service, upgrade};

const PAUSE_MIN: Duration = Duration::from_millis(100);
const PAUSE_MAX: Duration = Duration::from_secs(60);

pub(crate) async fn run(app: Arc<App>) {
    let keep = &app.config().retention;
    let pause = keep
        .events
        .min(keep.replays)
        .min(keep.matches)
        .min(keep.assets)
        .min(keep.parties)
        .clamp(PAUSE_MIN, PAUSE_MAX);
    loop {
        if let Err(failure) = sweep(&app).await {
            tracing::warn!(%failure, "cannot delete what has expired");
        }
        tokio::time::sleep(pause).await;
    }
}

async fn sweep(app: &App) -> Result<()> {
    let keep = &app.config().retention;
    upgrade::finish(&app.database).await?;
    analytics::publish_leftovers(app).await?;
    let sweeps = [
        (
            Service::Auth,
            Duration::ZERO,
            "DELETE FROM access_tokens WHERE hash IN (SELECT hash FROM access_tokens WHERE expires_at < $1 LIMIT 1000)",
        ),
        (
            Service::Auth,
            Duration::ZERO,
            "DELETE FROM logins WHERE id IN (SELECT id FROM logins WHERE expires_at < $1 LIMIT 1000)",
        ),
        (
            Service::Auth,
            Duration::ZERO,
            "DELETE FROM sign_ins WHERE expires_at < $1",
        ),
        (
            Service::Auth,
            Duration::ZERO,
            "DELETE FROM reset_codes WHERE expires_at < $1",
        ),
        (
            Service::Auth,
            Duration::ZERO,
            "DELETE FROM bans WHERE expires_at < $1",
        ),
        (
            Service::Auth,
            keep.log,
            "DELETE FROM operator_log WHERE id IN (SELECT id FROM operator_log WHERE at < $1 LIMIT 1000)",
        ),
        (
            Service::Directory,
            Duration::ZERO,
            "DELETE FROM invitations WHERE expires_at < $1",
        ),
        // The matcher does this sooner, unless the file has lost the game.
        (
            Service::Directory,
            PAUSE_MAX,
            "DELETE FROM queued WHERE expires_at < $1",
        ),
        (
            Service::Directory,
            keep.parties,
            "DELETE FROM party_members WHERE account IN (SELECT account FROM party_members WHERE used_at < $1 LIMIT 1000)",
        ),
        (
            Service::Analytics,
            keep.events,
            "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE received_at < $1 LIMIT 1000)",
        ),
        (
            Service::Analytics,
            keep.events,
            "DELETE FROM superseded_events WHERE id IN (SELECT id FROM superseded_events WHERE received_at < $1 LIMIT 1000)",
        ),
        (
            Service::Persistence,
            keep.matches,
            "DELETE FROM matches WHERE id IN (SELECT id FROM matches WHERE state = 'ended' AND changed_at < $1 LIMIT 100)",
        ),
    ];
    for (service, age, text) in sweeps {
        if app.settings.services.contains(&service) {
            let before = now() - millis(age);
            while sql!(text, before).run(&app.database).await? {}
        }
    }
    if app.settings.services.contains(&Service::Auth) {
        auth::deletion::repeat(app).await?;
    }
    if app.settings.services.contains(&Service::Assets) {
        assets::collect::run(&app.database, keep.assets).await?;
    }
    if app.settings.services.contains(&Service::Persistence) {
        while delete_a_replay(app, now() - millis(keep.replays)).await? {}
    }
    Ok(())
}

async fn delete_a_replay(app: &App, before: i64) -> Result<bool> {
    let mut transaction = app.database.begin().await?;
    let deleted: Option<(String, i64)> = sql!(
        "DELETE FROM replays WHERE (match_id, epoch) IN (SELECT match_id, epoch FROM replays WHERE changed_at < $1
             AND NOT EXISTS (SELECT 1 FROM matches WHERE id = match_id AND state <> 'ended') LIMIT 1)
         RETURNING match_id, epoch",
        before,
    )
    .first(&mut transaction)
    .await?;
    let Some((id, epoch)) = deleted else {
        return Ok(false);
    };
    sql!(
        "DELETE FROM chunks WHERE owner = $1",
        chunks::replay(&id, epoch)
    )
    .run(&mut transaction)
    .await?;
    transaction.commit().await?;
    Ok(true)
}
