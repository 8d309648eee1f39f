//! The matcher: turns the players in a game's queues into matches.
//!
//! A pass reads the queues, [groups](grouping) them, and [seats](seats) the groups. A player leaves
//! the queue in the transaction that seats them, so a replica that dies neither drops nor doubles one.

mod grouping;
mod packing;
mod pools;
pub(crate) mod presence;
pub(crate) mod ratings;
mod seats;
#[cfg(test)]
mod simulation;

use std::sync::Arc;
use std::time::Instant;

use crate::app::{App, Phase};
use crate::clock::now;
use crate::config::Game;
use crate::failure::Result;
use crate::store::{Topic, sql};

/// Matches one game's players until the platform stops.
pub(crate) async fn run(app: Arc<App>, name: String) {
    let (game, mut was_failing) = (&app.config().games[&name], false);
    loop {
        tokio::time::sleep(game.matching).await;
        let result = tokio::select! {
            biased;
            () = app.reached(Phase::StoppingServers) => return,
            result = pass(&app, &name, game) => result,
        };
        if let (Err(failure), false) = (&result, was_failing) {
            tracing::warn!(game = name, %failure, "cannot match players");
        }
        was_failing = result.is_err();
    }
}

async fn pass(app: &App, name: &str, game: &Game) -> Result<()> {
    let counts = sql!(
        "SELECT queue, COUNT(*) FROM queued WHERE game = $1 GROUP BY queue",
        name
    );
    let counts: Vec<(String, i64)> = counts.all(&app.database).await?;
    for queue in game.queues.keys() {
        let count = counts.iter().find(|it| it.0 == *queue).map_or(0, |it| it.1);
        app.metrics
            .queued
            .with_label_values(&[name, queue])
            .set(count);
    }
    // The lock is left to lapse, so that all replicas together make one pass in that time.
    let lock = format!("matcher/{name}");
    if counts.is_empty()
        || app
            .shared
            .try_lock(&lock, game.matching.mul_f64(0.9))
            .await?
            .is_none()
    {
        return Ok(());
    }
    let start = Instant::now();
    expire(app, name).await?;
    let mut pools = pools::read(app, name, game).await?;
    let (pools, plans) = tokio::task::spawn_blocking(move || {
        let plans = Vec::from_iter(pools.iter_mut().map(pools::Pool::group));
        (pools, plans)
    })
    .await?;
    let groups = pools.iter().zip(plans).flat_map(|(pool, groups)| {
        groups
            .into_iter()
            .map(move |group| seats::Seating::new(pool, group))
    });
    let groups = groups.collect();
    seats::give(app, (name, game), groups).await?;
    (app.metrics.matching_seconds.with_label_values(&[name]))
        .observe(start.elapsed().as_secs_f64());
    Ok(())
}

async fn expire(app: &App, game: &str) -> Result<()> {
    let delete = sql!(
        "DELETE FROM queued WHERE game = $1 AND expires_at <= $2 RETURNING account",
        game,
        now()
    );
    let expired: Vec<(String,)> = delete.all(&app.database).await?;
    let topics = Vec::from_iter(expired.iter().map(|it| Topic::Player(&it.0)));
    app.shared.announce_all(topics).await;
    Ok(())
}
