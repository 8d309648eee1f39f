//! Many matches on a few threads and one address.
//!
//! One thread reads the link and only sorts, so no match can hold up another's datagrams. Each
//! worker runs its share of the matches, and sends for them.

mod handle;
mod worker;

pub use handle::MatchHandle;

use crate::client::{Client, ClientError, Join};
use crate::link::{Clock, Link, LocalLink, UdpLink};
use crate::server::{Match, Router};
use crate::sync::lock;
use crate::transport::{Admission, Entropy, ListenerConfig};
use mecs_runtime::Simulation;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use worker::Worker;

/// How soon the thread that reads the link notices that the host has stopped.
const RECEIVE_TIMEOUT: Duration = Duration::from_millis(50);

/// No thread wakes more often than this. So datagrams, and deadlines, that are close together share a
/// wake-up, which costs more than reading a datagram does.
const SLEEP_MIN: Duration = Duration::from_micros(500);

/// Runs matches on threads of its own, in real time. A panic in a match ends that match alone.
///
/// Dropping it stops it as [`stop`](Self::stop) does.
///
/// ```
/// # use arena::schema::*;
/// use mecs_net::{Admission, Host, Match};
///
/// let game = Match::new("canyon", World::new(42)).players_max(8);
/// let (host, game) = Host::listen("127.0.0.1:0", Admission::Open, game)?;
/// let unit = game.with(|game| game.world_mut().spawn(Unit::default()));
/// host.stop();
/// assert!(game.with(|game| game.world().is_alive(unit)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Host<S: Simulation> {
    shared: Arc<Shared<S>>,
    /// The link again, if it is the in-process one.
    local: Option<Arc<LocalLink>>,
    workers: Vec<Worker<S>>,
    router: Option<JoinHandle<()>>,
}

struct Shared<S> {
    link: Box<dyn Link>,
    /// The matches that run or still have clients, by name.
    matches: Mutex<BTreeMap<String, MatchHandle<S>>>,
    is_stopped: AtomicBool,
}

impl<S: Simulation> Host<S> {
    /// Runs one match behind the in-process link. Clients come from [`connect`](Self::connect).
    ///
    /// # Errors
    /// If the system refuses to start a thread.
    pub fn local(game: impl Into<Match<S>>) -> io::Result<(Self, MatchHandle<S>)> {
        let link = Arc::new(LocalLink::server(Clock::of_process()));
        let mut host = Self::start(link.clone(), ListenerConfig::new(Admission::Open), 1)?;
        host.local = Some(link);
        host.add(game).map(|game| (host, game))
    }

    /// Runs one match on a UDP address. `127.0.0.1:7777` is for this machine alone, `[::]:7777`
    /// for every network, and port 0 picks a free one.
    ///
    /// # Errors
    /// If the address is unknown or in use, or the system refuses to start a thread.
    pub fn listen(
        address: impl ToSocketAddrs,
        admission: Admission,
        game: impl Into<Match<S>>,
    ) -> io::Result<(Self, MatchHandle<S>)> {
        let link = UdpLink::bind(crate::client::resolve(address)?)?;
        let host = Self::start(link, ListenerConfig::new(admission), 1)?;
        host.add(game).map(|game| (host, game))
    }

    /// Starts with no matches, and `thread_count` threads to run them on: at least 1, at most 256.
    ///
    /// # Errors
    /// If the system refuses to start a thread.
    pub fn start(
        link: impl Link + 'static,
        config: ListenerConfig,
        thread_count: usize,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            link: Box::new(link),
            matches: Mutex::default(),
            is_stopped: AtomicBool::new(false),
        });
        let mut host = Self {
            shared: shared.clone(),
            local: None,
            workers: Vec::new(),
            router: None,
        };
        for _ in 0..thread_count.clamp(1, 256) {
            host.workers.push(Worker::start(shared.clone())?);
        }
        let router = Router::new(config, Entropy::default(), &*shared.link);
        let thread = thread::Builder::new().name("mecs-router".into());
        host.router = Some(thread.spawn(move || shared.route_datagrams(router))?);
        Ok(host)
    }

    /// Starts a match, on the thread that has the fewest.
    ///
    /// # Errors
    /// If a match of that name is running, or still closing its connections.
    pub fn add(&self, game: impl Into<Match<S>>) -> io::Result<MatchHandle<S>> {
        let game = MatchHandle::new(game.into());
        let mut matches = lock(&self.shared.matches);
        if matches.contains_key(game.name()) {
            let message = format!("a match is already called {:?}", game.name());
            return Err(io::Error::new(ErrorKind::AlreadyExists, message));
        }
        matches.insert(game.name().into(), game.clone());
        let worker = self.workers.iter().min_by_key(|worker| worker.load());
        worker.expect("a host has a worker").add(game.clone());
        Ok(game)
    }

    /// The matches that run or still have clients, by name.
    pub fn matches(&self) -> Vec<MatchHandle<S>> {
        lock(&self.shared.matches).values().cloned().collect()
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.shared.link.local_address()
    }

    /// Starts to connect a client in this process: by the in-process link, or else over UDP.
    ///
    /// # Errors
    /// As for [`Client::connect`].
    pub fn connect(&self, mut join: Join<S>) -> Result<Client<S>, ClientError> {
        let mut address = self.address();
        if let Some(local) = &self.local {
            return Client::new(local.client(join.take_conditions()), address, join);
        }
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        Client::connect(address, join)
    }

    /// Ends every match, tells its clients, and waits for the threads: a little over two seconds
    /// at most. Handles still reach their worlds afterwards.
    pub fn stop(self) {}
}

impl<S: Simulation> Drop for Host<S> {
    fn drop(&mut self) {
        self.shared.end_all("the server is stopping");
        self.workers.drain(..).for_each(Worker::finish);
        self.shared.is_stopped.store(true, Ordering::Relaxed);
        if let Some(router) = self.router.take() {
            let _ = router.join();
        }
    }
}

impl<S: Simulation> Shared<S> {
    fn route_datagrams(&self, mut router: Router) {
        while !self.is_stopped.load(Ordering::Relaxed) {
            let began = self.link.now();
            let outcome = router.receive(&*self.link, RECEIVE_TIMEOUT, |join| {
                match lock(&self.matches).get(join.match_name()) {
                    Some(game) => game.queue_join(join),
                    None => return Some(join),
                }
                None
            });
            if let Err(error) = outcome {
                self.end_all(&format!("the server's link has failed: {error}"));
                thread::sleep(RECEIVE_TIMEOUT);
            }
            thread::sleep(began + SLEEP_MIN - self.link.now());
        }
    }

    fn end_all(&self, reason: &str) {
        let matches: Vec<_> = lock(&self.matches).values().cloned().collect();
        for game in matches {
            game.with(|game| game.end(reason));
        }
    }
}
