//! Starting and stopping a platform.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::app::{App, Phase};
use crate::hashing::Hashers;
use crate::manager::Manager;
use crate::metrics::Metrics;
use crate::oidc::Providers;
use crate::store::{Database, Shared};
use crate::{
    Service, Settings, StartError, Stores, matchmaking, retention, services, upgrade, web,
};

const OPERATOR_TOKEN_BYTES_MIN: usize = 32;
const BACKLOG: u32 = 4096;
const DESCRIPTORS_WANTED: u64 = 16_384;
const METRICS_CONNECTIONS_MAX: usize = 16;

/// A running platform, on threads of its own. Dropping it stops it. Its calls block, so keep them
/// out of async code.
pub struct Server {
    address: SocketAddr,
    metrics_address: Option<SocketAddr>,
    app: Arc<App>,
    running: Option<Running>,
}

struct Running {
    runtime: Runtime,
    manager: Option<JoinHandle<()>>,
    http: JoinHandle<()>,
}

impl Server {
    /// Opens the stores, migrates the database, publishes the games' assets and starts to serve.
    /// It raises the process's limit of open files to 16,384, if the system allows that.
    pub fn start(settings: Settings) -> Result<Self, StartError> {
        check(&settings)?;
        let runtime = Runtime::new().map_err(StartError::new)?;
        let _entered = runtime.enter();
        let (listener, address) = listen(settings.listen)?;
        let metrics = settings.metrics_listen.map(listen).transpose()?;
        let descriptors =
            rlimit::increase_nofile_limit(DESCRIPTORS_WANTED).map_err(StartError::new)?;
        // The rest are for the stores, the game servers and the metrics.
        let capacity = (descriptors.min(DESCRIPTORS_WANTED) / 4 * 3) as usize;
        let app = Arc::new(runtime.block_on(open(settings, address))?);
        let runs = |service| app.settings.services.contains(&service);
        let manager = runs(Service::Instances)
            .then(|| Manager::new(app.clone()))
            .transpose()?;
        if runs(Service::Assets) {
            runtime.block_on(services::assets::publish_configured(&app))?;
        }
        runtime.spawn(retention::run(app.clone()));
        for (name, game) in &app.config().games {
            if runs(Service::Directory) && !game.queues.is_empty() {
                runtime.spawn(matchmaking::run(app.clone(), name.clone()));
            }
        }
        let router = services::api(&app.settings.services).router(app.clone());
        let metrics_address = metrics.map(|(listener, address)| {
            let router = services::metrics_api().router(app.clone());
            runtime.spawn(web::serve(
                app.clone(),
                listener,
                router,
                METRICS_CONNECTIONS_MAX,
            ));
            address
        });
        let running = Running {
            manager: manager.map(|manager| runtime.spawn(manager.run())),
            http: runtime.spawn(web::serve(app.clone(), listener, router, capacity)),
            runtime,
        };
        Ok(Self {
            address,
            metrics_address,
            app,
            running: Some(running),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where it serves `/metrics` with no credential, if anywhere.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics_address
    }

    /// Its address for a client on this machine.
    pub fn url(&self) -> String {
        local_url(self.address)
    }

    /// Has the processes that it launched checkpoint and exit, finishes its requests, and returns.
    /// Their matches resume on other replicas, or after the next start.
    pub fn stop(self) {}
}

impl Drop for Server {
    fn drop(&mut self) {
        let Some(Running {
            runtime,
            manager,
            http,
        }) = self.running.take()
        else {
            return;
        };
        runtime.block_on(async {
            self.app.phase.send_replace(Phase::StoppingServers);
            if let Some(manager) = manager {
                let _ = manager.await;
            }
            self.app.phase.send_replace(Phase::Closing);
            let _ = http.await;
            self.app.database.close().await;
        });
        runtime.shutdown_timeout(Duration::from_secs(1));
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.address).finish()
    }
}

fn check(settings: &Settings) -> Result<(), StartError> {
    if let Some(token) = &settings.operator_token
        && (token.len() < OPERATOR_TOKEN_BYTES_MIN
            || !token.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        return Err(StartError::new(
            "the operator's token must be at least 32 visible ASCII characters, as from `openssl rand -hex 32`",
        ));
    }
    let runs_all = Service::ALL
        .iter()
        .all(|service| settings.services.contains(service));
    if !runs_all && matches!(settings.stores, Stores::Embedded(_)) {
        return Err(StartError::new(
            "services can run apart only with Redis and Postgres",
        ));
    }
    if let Some(url) = &settings.url {
        mecs_platform_client::Platform::new(url).map_err(StartError::new)?;
    } else if !runs_all && settings.services.contains(&Service::Instances) {
        return Err(StartError::new(
            "game servers need every service: give `--url` an address that has them all",
        ));
    }
    let games = settings.config.games.values();
    if let Some(region) = &settings.region
        && games
            .flat_map(|game| &game.regions)
            .all(|known| known != region)
    {
        return Err(StartError::new(format!(
            "`--region` is {region:?}, which no game has among its `regions`"
        )));
    }
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    let host = &settings.game_host;
    if host.parse::<Ipv6Addr>().is_err() && (host.is_empty() || !host.bytes().all(is_name)) {
        return Err(StartError::new(
            "`--game-host` must be a host's name or address, with no port",
        ));
    }
    Ok(())
}

fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr), StartError> {
    let bind = || -> std::io::Result<_> {
        let socket = match address {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        Ok((socket.listen(BACKLOG)?, bound))
    };
    bind().map_err(|error| StartError::new(format!("cannot listen on {address}: {error}")))
}

async fn open(settings: Settings, address: SocketAddr) -> Result<App, StartError> {
    let (shared, database) = match &settings.stores {
        Stores::Embedded(folder) => (Shared::memory(), Database::sqlite(folder).await?),
        Stores::External { redis, postgres } => (
            Shared::redis(redis).await?,
            Database::postgres(postgres).await?,
        ),
    };
    let upgraded = upgrade::finish(&database).await;
    upgraded
        .map_err(|failure| StartError::new(format!("cannot migrate the database: {failure}")))?;
    let url = settings.url.clone().unwrap_or_else(|| local_url(address));
    Ok(App {
        providers: Providers::new(&settings.config, &url)?,
        url,
        settings,
        database,
        shared,
        metrics: Metrics::new().map_err(StartError::new)?,
        server_tokens: Default::default(),
        hashers: Hashers::new(),
        last_probe: Default::default(),
        phase: watch::Sender::new(Phase::Running),
    })
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    format!("http://{address}")
}
