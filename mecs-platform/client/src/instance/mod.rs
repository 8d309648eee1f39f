//! What a game's server embeds, so that the platform can start it, give it matches and replace it.
//!
//! A game implements [`Game`], and its `main` runs an [`Instance`]:
//!
//! ```no_run
//! use mecs_platform_client::AssetCache;
//! use mecs_platform_client::instance::{Game, Instance};
//! # fn serve<Arena: Game + Default>() -> Result<(), mecs_platform_client::Error> {
//! Instance::from_environment(AssetCache::new("cache"))?.run(|_| Ok(Arena::default()))
//! # }
//! ```
//!
//! Matches tick on a [`Host`], whose threads never call the platform. The caller's
//! thread sends heartbeats and follows orders. Each match has one more thread, which starts it, and
//! uploads its checkpoints, replay, events and result.

mod access;
mod agones;
mod backlog;
mod browsers;
mod contents;
mod edit;
mod game;
mod opening;
mod orders;
mod panics;
mod report;
mod runner;
mod shared;
mod spool;
mod state;
mod uploader;

pub use game::{Game, GameError};
pub use report::{Arrival, Desk, Report};

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use mecs_net::link::{Link, UdpLink};
use mecs_net::transport::{Entropy, ListenerConfig, TicketKey};
use mecs_net::{Admission, Host};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::protocol::{Assignment, BIND_VARIABLE, TOKEN_VARIABLE};
use crate::{AssetCache, Error, GameServer};
use agones::Sidecar;
use contents::Contents;
use shared::{Log, NO_MATCH_TIMEOUT, RETRY_INTERVAL, Shared, is_retryable};

/// A managed game server that has yet to run.
pub struct Instance {
    launcher: Launcher,
    address: SocketAddr,
    cache: AssetCache,
    thread_count: usize,
    is_stopped: Option<Box<dyn Fn() -> bool>>,
    log: Log,
}

enum Launcher {
    Process(GameServer),
    Agones(Sidecar),
}

impl Instance {
    /// The server that the platform has launched: as a process, or in an Agones fleet.
    ///
    /// # Errors
    /// If the environment is that of neither, or a variable is malformed.
    pub fn from_environment(cache: AssetCache) -> Result<Self, Error> {
        let launcher = match Sidecar::from_environment()? {
            Some(sidecar) if std::env::var_os(TOKEN_VARIABLE).is_none() => {
                Launcher::Agones(sidecar)
            }
            _ => Launcher::Process(GameServer::from_environment()?),
        };
        let address = std::env::var(BIND_VARIABLE).unwrap_or_default();
        let address = address.trim().parse().map_err(|_| {
            Error::Setup(format!(
                "`{BIND_VARIABLE}` must be an address like `0.0.0.0:7777`, not {address:?}"
            ))
        })?;
        Ok(Self::launched(launcher, address, cache))
    }

    /// A server that has its credential already, and is to bind this UDP address.
    #[doc(hidden)]
    pub fn new(server: GameServer, address: SocketAddr, cache: AssetCache) -> Self {
        Self::launched(Launcher::Process(server), address, cache)
    }

    fn launched(launcher: Launcher, address: SocketAddr, cache: AssetCache) -> Self {
        Self {
            launcher,
            address,
            cache,
            thread_count: std::thread::available_parallelism().map_or(1, usize::from),
            is_stopped: None,
            // The matches go on if the log's reader has gone.
            log: Box::new(|line| drop(writeln!(std::io::stderr(), "{line}"))),
        }
    }

    /// Sets how many threads tick the matches: by default, one for each core.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.thread_count = count;
        self
    }

    /// Stops as the platform would have it stop, once `is_stopped` says so. Without this,
    /// [`run`](Self::run) catches Ctrl-C and termination, and stops on those.
    #[must_use]
    pub fn stop_when(mut self, is_stopped: impl Fn() -> bool + 'static) -> Self {
        self.is_stopped = Some(Box::new(is_stopped));
        self
    }

    /// Takes the lines that would go to standard error.
    #[must_use]
    pub fn log(mut self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.log = Box::new(log);
        self
    }

    /// Runs the matches that the platform assigns, each with a [`Game`] from `factory`, until it is
    /// told to stop. It then checkpoints them, and hands them over.
    ///
    /// # Errors
    /// If the address cannot be bound, the platform has disowned this server, or it stays away: for
    /// a minute while there is no match, or for 15 while there is no client.
    pub fn run<G: Game>(
        self,
        factory: impl Fn(&Assignment) -> Result<G, GameError> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let link = UdpLink::bind(self.address)?;
        let is_stopped = self.is_stopped.map_or_else(catch_signals, Ok)?;
        let (server, pod) = match self.launcher {
            Launcher::Process(server) => (Some(server), None),
            Launcher::Agones(sidecar) => {
                let pod = sidecar.start()?;
                (pod.await_allocation(&is_stopped)?, Some(pod))
            }
        };
        let Some(server) = server else { return Ok(()) };
        let port = link.local_address().port();
        // In a fleet the launch token is an annotation, which others in the cluster can read.
        let secret = TicketKey::generate(&mut Entropy::default()).to_text();
        let register = || match pod {
            Some(_) => server.register_privately(port, &secret),
            None => Ok((server.clone(), server.register(port)?)),
        };
        let Some((server, registration)) = retry(register, &is_stopped)? else {
            return Ok(());
        };
        let key = registration.ticket_key.parse();
        let key = key.map_err(|_| Error::BadAnswer("it has no ticket key".into()))?;
        let config = ListenerConfig::new(Admission::Tickets(key));
        let link = match &registration.web {
            Some(terms) => browsers::admit(link, terms)?,
            None => Box::new(link),
        };
        let spool_folder = self.cache.folder().join("unsent");
        spool::remove_expired(&spool_folder);
        let shared = Arc::new(Shared {
            server,
            host: Host::start(link, config, self.thread_count)?,
            contents: Contents::new(&registration.game, self.cache),
            spool_folder,
            registration,
            factory: Box::new(factory),
            log: self.log,
        });
        shared.log(format_args!("listening on {}", shared.host.address()));
        orders::follow(&shared, &is_stopped)
    }
}

fn catch_signals() -> std::io::Result<Box<dyn Fn() -> bool>> {
    let has_come = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, has_come.clone())?;
    }
    Ok(Box::new(move || has_come.load(Ordering::Relaxed)))
}

/// Repeats a call while the platform is away. Gives `None` if the server is stopped first.
fn retry<T>(
    call: impl Fn() -> Result<T, Error>,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Option<T>, Error> {
    let start = Instant::now();
    while !is_stopped() {
        match call() {
            Err(error) if is_retryable(&error) && start.elapsed() < NO_MATCH_TIMEOUT => {
                std::thread::sleep(RETRY_INTERVAL);
            }
            answer => return answer.map(Some),
        }
    }
    Ok(None)
}
