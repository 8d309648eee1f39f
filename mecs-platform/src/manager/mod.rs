//! The instance manager: makes the servers that exist agree with the matches that need one.
//!
//! Every replica that runs the service makes passes, one at a time under a shared lock. A pass reads
//! the database, [plans](plan), and takes steps that each check that nothing has changed meanwhile.

mod agones;
mod launch;
mod plan;
mod process;

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mecs_platform_client::protocol::{InstanceState, MatchState};
use prometheus::IntGaugeVec;

use crate::app::{App, Phase};
use crate::clock::{millis, now};
use crate::config::Game;
use crate::failure::Result;
use crate::leases;
use crate::store::instances::Instance;
use crate::store::matches::Match;
use crate::store::{Topic, sql};
use crate::{StartError, Stores};
use launch::Launcher;
use plan::{Step, Timers};

const PAUSE_MAX: Duration = Duration::from_secs(1);
/// Gathers a burst of announcements into one pass.
const PAUSE_MIN: Duration = Duration::from_millis(10);
const LOCK_LIFE: Duration = Duration::from_secs(10);
/// Once a match has run this long, the servers that it lost before no longer count against it.
const FAILURES_RESET_AFTER: Duration = Duration::from_secs(600);

pub(crate) struct Manager {
    app: Arc<App>,
    launcher: Launcher,
    timers: HashMap<String, Timers>,
}

impl Manager {
    pub fn new(app: Arc<App>) -> Result<Self, StartError> {
        Ok(Self {
            launcher: Launcher::new(app.clone())?,
            app,
            timers: HashMap::new(),
        })
    }

    /// Manages until the platform stops, and then waits for the processes that it launched.
    pub async fn run(mut self) {
        let app = self.app.clone();
        let heartbeats = app.config().games.values().map(|game| game.heartbeat);
        let pause = heartbeats.fold(PAUSE_MAX, Duration::min);
        let (mut listener, mut was_failing) = (app.shared.listen(Topic::Manager), false);
        while !app.has_reached(Phase::StoppingServers) {
            let result = self.pass().await;
            match &result {
                Err(failure) if !was_failing => {
                    tracing::warn!(%failure, "cannot manage game servers")
                }
                Ok(_) if was_failing => tracing::info!("managing game servers again"),
                _ => {}
            }
            was_failing = result.is_err();
            if was_failing {
                self.timers.clear();
            }
            tokio::time::sleep(PAUSE_MIN).await;
            if !matches!(result, Ok(false)) {
                tokio::select! {
                    () = listener.wait(pause) => {}
                    () = app.reached(Phase::StoppingServers) => {}
                }
            }
        }
        let (adopted, ()) = tokio::join!(stop_adopted_servers(&app), self.launcher.finish());
        if let Err(failure) = adopted {
            tracing::warn!(%failure, "cannot stop the servers of an earlier run");
        }
    }

    /// Makes a pass, unless another replica has the lock. Returns whether it did.
    async fn pass(&mut self) -> Result<bool> {
        let app = self.app.clone();
        let Some(unlock) = app.shared.try_lock("manager", LOCK_LIFE).await? else {
            return Ok(false);
        };
        let mut result = Ok(());
        for (name, game) in &app.config().games {
            if result.is_ok() {
                result = self.manage(name, game).await;
            }
        }
        app.shared.one(unlock).await?;
        result.map(|()| true)
    }

    async fn manage(&mut self, name: &str, game: &Game) -> Result<()> {
        let app = self.app.clone();
        // Matches are read first, so one whose server is missing was not just placed on a newer server.
        let matches = sql!(
            "SELECT * FROM matches WHERE game = $1 AND state <> 'ended' ORDER BY id",
            name
        );
        let matches: Vec<Match> = matches.all(&app.database).await?;
        let servers = sql!("SELECT * FROM instances WHERE game = $1 ORDER BY id", name);
        let servers: Vec<Instance> = servers.all(&app.database).await?;
        measure(&app, name, &matches, &servers);
        let timers = self.timers.entry(name.to_owned()).or_default();
        let region = app.settings.region.as_deref();
        for step in plan::plan(game, region, &matches, &servers, timers, now()) {
            match step {
                Step::DeclareDead(server, cause) => {
                    if retire(&app, &server.id, Some(cause)).await? {
                        self.launcher.remove_dead(server);
                    }
                }
                Step::Stop(server) => {
                    tracing::info!(
                        game = name,
                        instance = server.id,
                        "stopping a server with no matches"
                    );
                    Instance::request_stop(&app.database, &server.id).await?;
                    app.shared.announce(Topic::Instance(&server.id)).await;
                }
                Step::Place(matches, server) => place(&app, &matches, server).await?,
                Step::Unplace(row) => unplace(&app, row, true).await?,
                Step::End(row, outcome) => {
                    tracing::info!(
                        game = name,
                        "match" = row.id,
                        outcome,
                        "match ended without a result"
                    );
                    let mut transaction = app.database.begin().await?;
                    row.end(&mut transaction, outcome, None).await?;
                    transaction.commit().await?;
                    leases::remove(&app, row).await;
                }
                Step::Launch => self.launcher.launch(name).await?,
            }
        }
        Ok(())
    }
}

/// A platform that was killed takes its servers back when it starts again, but they are no longer its
/// children. With the embedded stores there is no other replica to look after them, so they stop too.
async fn stop_adopted_servers(app: &App) -> Result<()> {
    if !matches!(app.settings.stores, Stores::Embedded(_)) {
        return Ok(());
    }
    let start = Instant::now();
    loop {
        let mut is_waiting = false;
        for server in sql!("SELECT * FROM instances")
            .all::<Instance>(&app.database)
            .await?
        {
            let is_awaited = |game: &Game| {
                let is_alive = server
                    .seen_at
                    .is_some_and(|at| at + millis(game.liveness) > now());
                game.fleet.is_none() && is_alive && start.elapsed() < game.stop
            };
            if app.game(&server.game).is_ok_and(is_awaited) {
                is_waiting = true;
                if Instance::request_stop(&app.database, &server.id).await? {
                    app.shared.announce(Topic::Instance(&server.id)).await;
                }
            }
        }
        if !is_waiting {
            return Ok(());
        }
        tokio::time::sleep(5 * PAUSE_MIN).await;
    }
}

/// Takes a server's token and matches away. `fault` is why, unless it signed off. Returns whether
/// the server was still known.
pub(crate) async fn retire(app: &App, id: &str, fault: Option<&str>) -> Result<bool> {
    let delete = sql!("DELETE FROM instances WHERE id = $1", id);
    let Some(server) = Instance::find(&app.database, id).await? else {
        return Ok(false);
    };
    let is_fault = fault.is_some() && server.state != InstanceState::Stopping;
    // The matches go first, or the manager would find them lost and count that against them.
    Instance::request_stop(&app.database, id).await?;
    for row in Match::assigned_to(&app.database, id).await? {
        unplace(app, &row, is_fault).await?;
    }
    if !delete.run(&app.database).await? {
        return Ok(false);
    }
    match fault {
        Some(cause) if is_fault => {
            app.metrics.deaths.with_label_values(&[&server.game]).inc();
            tracing::warn!(game = server.game, instance = id, cause, "server lost");
        }
        cause => tracing::info!(game = server.game, instance = id, cause, "server stopped"),
    }
    app.shared.announce(Topic::Instance(id)).await;
    app.shared.announce(Topic::Manager).await;
    Ok(true)
}

async fn place(app: &App, matches: &[&Match], server: &Instance) -> Result<()> {
    sql!(
        "UPDATE matches SET instance = $1, epoch = epoch + 1, changed_at = $2, empty_since = NULL
         WHERE state IN ('waiting', 'ending') AND instance IS NULL AND id IN",
        &server.id,
        now(),
    )
    .among(matches.iter().map(|row| &row.id))
    .run(&app.database)
    .await?;
    app.shared.announce(Topic::Instance(&server.id)).await;
    Ok(())
}

async fn unplace(app: &App, row: &Match, is_failure: bool) -> Result<()> {
    let has_run_long =
        row.state == MatchState::Running && row.changed_at + millis(FAILURES_RESET_AFTER) < now();
    let failures = if has_run_long { 0 } else { row.failures } + u32::from(is_failure);
    sql!(
        "UPDATE matches SET instance = NULL, failures = $3, changed_at = $4,
             state = CASE state WHEN 'ending' THEN state ELSE 'waiting' END
         WHERE id = $1 AND epoch = $2 AND state <> 'ended' AND instance IS NOT NULL",
        &row.id,
        row.epoch,
        failures,
        now(),
    )
    .run(&app.database)
    .await?;
    leases::remove(app, row).await;
    Ok(())
}

fn measure(app: &App, game: &str, matches: &[Match], servers: &[Instance]) {
    use InstanceState::{Draining, Ready, Starting, Stopping};
    use MatchState::{Ending, Running, Waiting};
    let set = |gauges: &IntGaugeVec, state: &dyn Debug, count: usize| {
        let state = format!("{state:?}").to_lowercase();
        gauges.with_label_values(&[game, &state]).set(count as i64);
    };
    for state in [Waiting, Running, Ending] {
        let count = matches.iter().filter(|it| it.state == state).count();
        set(&app.metrics.matches, &state, count);
    }
    for state in [Starting, Ready, Draining, Stopping] {
        let count = servers.iter().filter(|it| it.state == state).count();
        set(&app.metrics.instances, &state, count);
    }
}
