//! The authoritative end.
//!
//! A [`Router`] reads a link and sorts its datagrams into each connection's inbox. A [`Match`] ticks
//! a world and serves its clients; it waits for nothing and is told the time. A [`Server`] joins
//! the two on the caller's thread, and a [`Host`](crate::Host) on threads of its own.

mod bases;
mod game;
mod held;
mod inputs;
mod outbox;
mod raw;
mod router;
mod seats;
mod session;
mod tick_timer;
mod ticket_files;

pub use game::{Match, MatchStatistics, MatchStatus};
pub(crate) use router::{JoinRequest, Router};
pub use session::ClientInfo;

use crate::link::Link;
use crate::transport::{Entropy, ListenerConfig, Time};
use mecs_runtime::Simulation;
use std::io;
use std::time::Duration;

/// One match on one link, driven by its owner: for tests in virtual time, and for programs with a
/// loop of their own. Most programs want a [`Host`](crate::Host).
///
/// ```
/// # use arena::schema::*;
/// use mecs_net::link::{Clock, LocalLink};
/// use mecs_net::transport::{Entropy, ListenerConfig};
/// use mecs_net::{Admission, Server};
///
/// let (clock, config) = (Clock::manual(), ListenerConfig::new(Admission::Open));
/// let link = LocalLink::server(clock.clone());
/// let mut server = Server::new(link, World::new(42), config, Entropy::default());
/// for _ in 0..60 {
///     let due = server.update()?;
///     clock.advance(due - clock.now());
/// }
/// assert_eq!(server.game().world().now(), Tick::new(60));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Server<S> {
    link: Box<dyn Link>,
    router: Router,
    game: Match<S>,
}

impl<S: Simulation> Server<S> {
    /// Serves a match, or a world as a match with the default settings. `entropy` is
    /// `Entropy::default()` unless a simulation is to be replayed.
    pub fn new(
        link: impl Link + 'static,
        game: impl Into<Match<S>>,
        config: ListenerConfig,
        entropy: Entropy,
    ) -> Self {
        Self {
            router: Router::new(config, entropy, &link),
            link: Box::new(link),
            game: game.into(),
        }
    }

    /// Takes what has arrived, runs the ticks that are due, and sends. It never waits. Returns the
    /// time on the link's clock by which to call it again.
    ///
    /// # Errors
    /// If the link has failed.
    ///
    /// # Panics
    /// If a system does.
    pub fn update(&mut self) -> io::Result<Time> {
        let link = &*self.link;
        self.router.receive(link, Duration::ZERO, |join| {
            if join.match_name() != self.game.name() {
                return Some(join);
            }
            self.game.admit(join, link);
            None
        })?;
        Ok(self.game.update(link.now(), link))
    }

    /// The match.
    pub fn game(&self) -> &Match<S> {
        &self.game
    }

    /// The match, to change.
    pub fn game_mut(&mut self) -> &mut Match<S> {
        &mut self.game
    }
}
