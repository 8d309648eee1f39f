//! From a wish for a match to a client that is in one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mecs_net::transport::{CloseReason, Config, ConnectError};
use mecs_net::{Client, ClientError, Join};
use mecs_runtime::Schema;
use mecs_runtime::save::LoadOptions;

use super::{Attendance, Contents, MOVED, PlayError};
use crate::protocol::{Code, JoinMatch, MatchId, QuickJoin, Seat};
use crate::{AssetCache, Error, Player};

/// Half of `mecs-net`'s default: giving up too soon costs only a new connection.
const SILENCE_MAX: Duration = Duration::from_secs(5);
const PATIENCE_DEFAULT: Duration = Duration::from_secs(60);
const READY_TIMEOUT: Duration = Duration::from_secs(60);
const PAUSE_MIN: Duration = Duration::from_millis(100);
const PAUSE_MAX: Duration = Duration::from_secs(2);

type Terms<S> = Arc<dyn Fn(Join<S>) -> Join<S> + Send + Sync>;

/// Gets players into one game's matches. Its clones share the content that it has loaded.
pub struct Lobby<S> {
    contents: Arc<Contents<S>>,
    terms: Terms<S>,
    options: LoadOptions<S>,
    patience: Duration,
}

impl<S: Schema> Lobby<S> {
    /// For the game that has this name on the platform. This sends nothing.
    pub fn new(game: &str, cache: AssetCache) -> Self {
        Self {
            contents: Arc::new(Contents::new(game, cache)),
            terms: Arc::new(|join| join),
            options: LoadOptions::new(),
            patience: PATIENCE_DEFAULT,
        }
    }

    /// Adjusts each connection, which already has its ticket, its content and a 5-second time-out.
    #[must_use]
    pub fn terms(mut self, adjust: impl Fn(Join<S>) -> Join<S> + Send + Sync + 'static) -> Self {
        self.terms = Arc::new(adjust);
        self
    }

    /// Sets the migrations for a bundle from an older schema. They must be the server's.
    #[must_use]
    pub fn load_options(mut self, options: LoadOptions<S>) -> Self {
        self.options = options;
        self
    }

    /// Sets for how long joining and rejoining try again after what may pass: 60 seconds by default.
    #[must_use]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// Takes a seat in any match that suits the wish, and waits for its world.
    ///
    /// # Errors
    /// If the platform or the server refuses, the content does not load, or patience runs out.
    pub fn quick_join(
        &self,
        player: &Player,
        wish: &QuickJoin,
    ) -> Result<(Client<S>, Attendance<S>), PlayError> {
        let ask = || player.quick_join(self.contents.game(), wish);
        let (client, seat) = self.enter(player, ask, || false)?;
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
        let (start, mut pause) = (Instant::now(), PAUSE_MIN);
        loop {
            let attempt = || {
                let seat = ask()?;
                Ok((self.connect(player, &seat)?, seat))
            };
            let error = match attempt() {
                Ok(entry) => return Ok(entry),
                Err(error) => error,
            };
            let wait = match &error {
                PlayError::Platform(error) => error.retry_after().unwrap_or_default().max(pause),
                _ => pause,
            };
            if !may_pass(&error) || start.elapsed().saturating_add(wait) > self.patience {
                return Err(error);
            }
            std::thread::sleep(wait);
            if is_cancelled() {
                return Err(error);
            }
            pause = PAUSE_MAX.min(pause * 2);
        }
    }

    fn connect(&self, player: &Player, seat: &Seat) -> Result<Client<S>, PlayError> {
        let ticket = seat.ticket.parse();
        let ticket = ticket.map_err(|_| Error::BadAnswer("the seat has no ticket".into()))?;
        let mut connection = Config::client();
        connection.timeout = SILENCE_MAX;
        let mut join = Join::default().ticket(ticket).connection(connection);
        if let Some(version) = seat.assets {
            join = join.pin_content(self.contents.get(player, version, &self.options)?);
        }
        let mut client = Client::connect(seat.address.as_str(), (self.terms)(join))?;
        client.wait_until_ready(READY_TIMEOUT)?;
        Ok(client)
    }
}

impl<S> Clone for Lobby<S> {
    fn clone(&self) -> Self {
        Self {
            contents: self.contents.clone(),
            terms: self.terms.clone(),
            options: self.options.clone(),
            patience: self.patience,
        }
    }
}

/// The directory lags behind the servers, so whatever a server says at the door may be out of date.
fn may_pass(error: &PlayError) -> bool {
    match error {
        PlayError::Platform(error) => error.is_transient() || error.code() == Some(Code::Internal),
        PlayError::Connection(ClientError::Connect(error)) => {
            !matches!(error, ConnectError::VersionMismatch { .. })
        }
        PlayError::Connection(error) => is_cut_off(error),
        PlayError::Unreadable(_) => false,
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
