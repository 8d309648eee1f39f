//! Asks the platform for a seat, and connects a client to it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use mecs_net::transport::{CloseReason, Config, ConnectError};
use mecs_net::{Client, ClientError, Join};
use mecs_runtime::Schema;

use super::{Attendance, MOVED, PlayError, lock};
use crate::protocol::{Code, JoinMatch, MatchId, QueueWish, QuickJoin, Seat};
use crate::{AssetCache, Error, Player};

/// Half of `mecs-net`'s default: giving up too soon costs only a new connection.
const SILENCE_MAX: Duration = Duration::from_secs(5);
const PATIENCE_DEFAULT: Duration = Duration::from_secs(60);
/// Large content takes long over a slow link. A connection that makes no progress ends far sooner.
const READY_TIMEOUT: Duration = Duration::from_secs(1800);
/// A client gives content a quarter of this. Content may have 256 MiB, and each record adds overhead.
const MEMORY_BYTES_MAX: usize = 2 << 30;
const PAUSE_MIN: Duration = Duration::from_millis(100);
const PAUSE_MAX: Duration = Duration::from_secs(2);
const LOOK_INTERVAL: Duration = Duration::from_millis(20);
/// Whatever ends match after match before its players are in would end the next too.
const REQUEUES_MAX: u32 = 2;

type Terms<S> = Arc<dyn Fn(Join<S>) -> Join<S> + Send + Sync>;

/// Gets players into one game's matches. It fetches each match's [files](Player::fetch_assets) into
/// a cache, and the game server sends the asset records.
pub struct Lobby<S> {
    game: String,
    cache: AssetCache,
    /// The version of the files that the cache last got.
    fetched: Arc<Mutex<Option<u32>>>,
    terms: Terms<S>,
    patience: Duration,
}

impl<S: Schema> Lobby<S> {
    /// For the game that has this name on the platform. This sends nothing.
    pub fn new(game: &str, cache: AssetCache) -> Self {
        Self {
            game: game.to_owned(),
            cache,
            fetched: Arc::default(),
            terms: Arc::new(|join| join),
            patience: PATIENCE_DEFAULT,
        }
    }

    /// Adjusts each connection, which already has its ticket, a 5-second time-out and room
    /// for any content.
    #[must_use]
    pub fn terms(mut self, adjust: impl Fn(Join<S>) -> Join<S> + Send + Sync + 'static) -> Self {
        self.terms = Arc::new(adjust);
        self
    }

    /// Sets for how long joining and rejoining try again after transient failures: 60 seconds by
    /// default, not counting the download of the game's files.
    #[must_use]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// Takes a seat in any match that suits `wish`, and waits for its world.
    ///
    /// # Errors
    /// If the platform or the server refuses, or patience runs out.
    pub fn quick_join(
        &self,
        player: &Player,
        wish: &QuickJoin,
    ) -> Result<(Client<S>, Attendance<S>), PlayError> {
        let ask = || player.quick_join(&self.game, wish);
        let (client, seat) = self.enter(player, ask, || false)?;
        let how = JoinMatch::default();
        Ok((client, Attendance::new(self, player, &seat, how)))
    }

    /// Waits in a queue for a match, and then for its world. A player who still has a seat from that
    /// queue goes back to it. Each member of a party makes this call.
    ///
    /// `is_cancelled` is asked about 50 times a second, on this thread. A seat that was given before
    /// it said yes is kept.
    ///
    /// # Errors
    /// As for [`quick_join`](Self::quick_join), and [`PlayError::LeftQueue`].
    pub fn queue(
        &self,
        player: &Player,
        wish: &QueueWish,
        is_cancelled: impl FnMut() -> bool,
    ) -> Result<(Client<S>, Attendance<S>), PlayError> {
        let (client, seat) = self.enter_by_queue(player, wish, is_cancelled)?;
        let how = JoinMatch::default();
        Ok((client, Attendance::new(self, player, &seat, how)))
    }

    /// Takes a seat in one match, or watches it, and waits for its world.
    ///
    /// # Errors
    /// As for [`quick_join`](Self::quick_join).
    pub fn join(
        &self,
        player: &Player,
        id: &MatchId,
        how: &JoinMatch,
    ) -> Result<(Client<S>, Attendance<S>), PlayError> {
        let (client, seat) = self.enter(player, || player.join(id, how), || false)?;
        Ok((client, Attendance::new(self, player, &seat, how.clone())))
    }

    /// Asks for a seat and connects to it, until that works or cannot.
    pub(super) fn enter(
        &self,
        player: &Player,
        ask: impl Fn() -> Result<Seat, Error>,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<(Client<S>, Seat), PlayError> {
        self.retry(&is_cancelled, |start| {
            let (seat, fetch_start) = (ask()?, Instant::now());
            self.fetch_files(player, seat.assets)?;
            // A download may outlast the ticket, and must leave time to ask for another.
            *start += fetch_start.elapsed();
            // Connecting would take the seat from any client that the player has made since.
            if is_cancelled() {
                return Err(Error::Setup("the join was cancelled".into()).into());
            }
            Ok((self.connect(&seat)?, seat))
        })
    }

    /// The platform holds each poll for seconds, in which a player who has given up could be matched.
    /// So another thread polls, and this one is free to leave at once.
    pub(super) fn enter_by_queue(
        &self,
        player: &Player,
        wish: &QueueWish,
        mut is_cancelled: impl FnMut() -> bool,
    ) -> Result<(Client<S>, Seat), PlayError> {
        if is_cancelled() {
            return Err(PlayError::LeftQueue);
        }
        let has_given_up = AtomicBool::new(false);
        let wait = || self.poll_queue(player, wish, || has_given_up.load(Ordering::SeqCst));
        let entry = thread::scope(|scope| {
            let waiter = thread::Builder::new().name("mecs-queue".into());
            let waiter = waiter.spawn_scoped(scope, wait)?;
            while !waiter.is_finished() {
                if is_cancelled() {
                    has_given_up.store(true, Ordering::SeqCst);
                    // If this fails or comes before the entry, the waiter leaves in its turn.
                    _ = player.leave_queue();
                    break;
                }
                thread::sleep(LOOK_INTERVAL);
            }
            (waiter.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        entry.map_err(|error| {
            if has_given_up.into_inner() {
                PlayError::LeftQueue
            } else {
                error
            }
        })
    }

    /// Waits in a queue for a seat, and connects to it.
    fn poll_queue(
        &self,
        player: &Player,
        wish: &QueueWish,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<(Client<S>, Seat), PlayError> {
        let mut requeues = 0..REQUEUES_MAX;
        loop {
            let mut status =
                self.retry(&is_cancelled, |_| Ok(player.enter_queue(&self.game, wish)?))?;
            while status.waiting.is_some() {
                status = self.retry(&is_cancelled, |_| match is_cancelled() {
                    true => Ok(player.leave_queue()?),
                    false => Ok(player.await_match()?),
                })?;
            }
            // They may have entered another game's queue since, from elsewhere.
            let matched = status.matched.filter(|matched| matched.game == self.game);
            let id = matched.ok_or(PlayError::LeftQueue)?.match_id;
            let ask = || player.join(&id, &JoinMatch::default());
            match self.enter(player, ask, &is_cancelled) {
                // This may be the match that they have just finished, whose result was on its way.
                Err(PlayError::Platform(error))
                    if matches!(error.code(), Some(Code::MatchEnded | Code::MatchFull))
                        && !is_cancelled()
                        && requeues.next().is_some() => {}
                entry => return entry,
            }
        }
    }

    /// Repeats `attempt` after transient failures. Patience counts from the moment that it is lent.
    fn retry<T>(
        &self,
        is_cancelled: &dyn Fn() -> bool,
        attempt: impl Fn(&mut Instant) -> Result<T, PlayError>,
    ) -> Result<T, PlayError> {
        let (mut start, mut pause) = (Instant::now(), PAUSE_MIN);
        loop {
            let error = match attempt(&mut start) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let wait = match &error {
                PlayError::Platform(error) => error.retry_after().unwrap_or_default().max(pause),
                _ => pause,
            };
            if !is_retryable(&error) || start.elapsed().saturating_add(wait) > self.patience {
                return Err(error);
            }
            thread::sleep(wait);
            if is_cancelled() {
                return Err(error);
            }
            pause = PAUSE_MAX.min(pause * 2);
        }
    }

    /// Callers wait for each other, so that a version is downloaded once.
    fn fetch_files(&self, player: &Player, version: Option<u32>) -> Result<(), Error> {
        let mut fetched = lock(&self.fetched);
        if version.is_some() && version != *fetched {
            match player.fetch_assets(&self.cache, &self.game, version) {
                // The match needs none of them, so a cache that cannot be written does not stop it.
                Ok(_) | Err(Error::Io(_)) => *fetched = version,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn connect(&self, seat: &Seat) -> Result<Client<S>, PlayError> {
        let ticket = seat.ticket.parse();
        let ticket = ticket.map_err(|_| Error::BadAnswer("the seat has no ticket".into()))?;
        let mut connection = Config::client();
        connection.timeout = SILENCE_MAX;
        let join = Join::default().ticket(ticket).connection(connection);
        let join = join.memory_bytes_max(MEMORY_BYTES_MAX);
        let mut client = Client::connect(seat.address.as_str(), (self.terms)(join))?;
        client.wait_until_ready(READY_TIMEOUT)?;
        Ok(client)
    }
}

impl<S> Clone for Lobby<S> {
    fn clone(&self) -> Self {
        Self {
            game: self.game.clone(),
            cache: self.cache.clone(),
            fetched: self.fetched.clone(),
            terms: self.terms.clone(),
            patience: self.patience,
        }
    }
}

/// The directory lags behind the servers, so a server may refuse a ticket only because the match has
/// just moved.
fn is_retryable(error: &PlayError) -> bool {
    match error {
        PlayError::Platform(error) => error.is_transient() || error.code() == Some(Code::Internal),
        PlayError::Connection(ClientError::Connect(error)) => {
            !matches!(error, ConnectError::VersionMismatch { .. })
        }
        PlayError::Connection(error) => is_cut_off(error),
        PlayError::Unreadable(_) | PlayError::LeftQueue => false,
    }
}

/// Whether a connection ended although its match may go on, and still want this client.
pub(super) fn is_cut_off(error: &ClientError) -> bool {
    match error {
        ClientError::Closed(CloseReason::Peer(reason)) => reason == MOVED,
        ClientError::Closed(CloseReason::TimedOut | CloseReason::Stalled)
        | ClientError::Connect(ConnectError::Link(_)) => true,
        _ => false,
    }
}
