//! Starts servers through either driver, and backs off while they fail to.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mecs_net::transport::{Entropy, TicketKey};
use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::agones::Agones;
use super::process::{self, Ports};
use super::retire;
use crate::app::App;
use crate::failure::{Failure, Result};
use crate::store::instances::Instance;
use crate::store::sql;
use crate::{StartError, clock, secrets};

const BACKOFF_FIRST: Duration = Duration::from_millis(250);
const BACKOFF_MAX: Duration = Duration::from_secs(16);

pub(super) struct Launcher {
    app: Arc<App>,
    agones: Option<Arc<Agones>>,
    ports: Arc<Ports>,
    /// By game: the last failure to start a server, and how long to wait after it.
    backoffs: Arc<Backoffs>,
    tasks: JoinSet<()>,
}

/// A server that has a row and is yet to be started.
pub(super) struct Launch {
    pub app: Arc<App>,
    pub game: String,
    pub id: String,
    pub token: String,
}

impl Launcher {
    pub fn new(app: Arc<App>) -> Result<Self, StartError> {
        for (name, game) in &app.config().games {
            let fail =
                |cause| StartError::new(format!("cannot run the servers of `{name}`: {cause}"));
            process::check(&app.config().folder, game).map_err(fail)?;
        }
        let fleet = app
            .config()
            .games
            .iter()
            .find(|(_, game)| game.fleet.is_some());
        let agones = match (fleet, &app.settings.kubernetes) {
            (None, _) => None,
            (Some(_), Some(url)) if app.settings.url.is_some() => Some(Arc::new(Agones::new(
                url,
                &app.settings.kubernetes_account,
            )?)),
            (Some((name, _)), _) => {
                return Err(StartError::new(format!(
                    "`{name}` has a fleet, which needs `--kubernetes` and `--url`"
                )));
            }
        };
        Ok(Self {
            app,
            agones,
            ports: Arc::default(),
            backoffs: Arc::default(),
            tasks: JoinSet::new(),
        })
    }

    pub async fn launch(&mut self, game: &str) -> Result<()> {
        while self.tasks.try_join_next().is_some() {}
        if self.backoffs.is_waiting(game) {
            return Ok(());
        }
        let id = secrets::id();
        let token = secrets::token(secrets::SERVER_PREFIX, &id);
        let agones = self.agones_of(game);
        sql!(
            "INSERT INTO instances (id, game, token_hash, ticket_key, state, host, changed_at, region)
             VALUES ($1, $2, $3, $4, 'starting', $5, $6, $7)",
            &id,
            game,
            secrets::hash(&token),
            TicketKey::generate(&mut Entropy::default()).to_text(),
            agones
                .is_none()
                .then_some(self.app.settings.game_host.as_str()),
            clock::now(),
            self.app.settings.region.as_deref(),
        )
        .run(&self.app.database)
        .await?;
        self.app.metrics.launches.with_label_values(&[game]).inc();
        tracing::info!(game, instance = id, "launching a server");
        let launch = Launch {
            app: self.app.clone(),
            game: game.to_owned(),
            id,
            token,
        };
        let (ports, backoffs) = (self.ports.clone(), self.backoffs.clone());
        self.tasks.spawn(async move {
            let ended = match agones {
                Some(agones) => agones.allocate(&launch).await,
                None => process::run(&launch, &ports).await,
            };
            if let Err(cause) = ended {
                launch.fail(&cause, &backoffs).await;
            }
        });
        Ok(())
    }

    /// Removes a server that was taken for dead. A process is ended by the task that watches it.
    pub fn remove_dead(&mut self, server: &Instance) {
        if let Some((agones, name)) = self.agones_of(&server.game).zip(server.handle.clone()) {
            self.tasks.spawn(agones.remove(self.app.clone(), name));
        }
    }

    pub async fn finish(mut self) {
        while self.tasks.join_next().await.is_some() {}
    }

    fn agones_of(&self, game: &str) -> Option<Arc<Agones>> {
        self.agones
            .clone()
            .filter(|_| self.app.game(game).is_ok_and(|game| game.fleet.is_some()))
    }
}

impl Launch {
    async fn fail(&self, cause: &Failure, backoffs: &Backoffs) {
        let retired = async {
            let Some(server) = Instance::find(&self.app.database, &self.id).await? else {
                return Ok(false);
            };
            if server.seen_at.is_none() {
                backoffs.note(&self.game);
            }
            retire(&self.app, &self.id, Some(&cause.to_string())).await
        };
        // If this fails, the manager retires the server when its deadline passes.
        if let Err(failure) = retired.await {
            tracing::warn!(instance = self.id, %cause, %failure, "cannot note the loss of a server");
        }
    }
}

#[derive(Default)]
struct Backoffs(Mutex<HashMap<String, (Instant, Duration)>>);

impl Backoffs {
    fn is_waiting(&self, game: &str) -> bool {
        let backoffs = self.0.lock();
        backoffs
            .get(game)
            .is_some_and(|(last, wait)| last.elapsed() < *wait)
    }

    fn note(&self, game: &str) {
        let mut backoffs = self.0.lock();
        let wait = match backoffs.get(game) {
            Some(&(last, wait)) if last.elapsed() < wait => wait,
            Some(&(last, wait)) if last.elapsed() < 2 * BACKOFF_MAX => BACKOFF_MAX.min(2 * wait),
            _ => BACKOFF_FIRST,
        };
        backoffs.insert(game.to_owned(), (Instant::now(), wait));
    }
}
