//! Finding a player a seat, and a ticket to it.
//!
//! A seat is a lease in a set with the match's capacity, taken in one atomic step. It outlasts its
//! ticket, and heartbeats renew it from the moment that its player is in.

use std::time::{Duration, Instant};

use mecs_net::transport::{Claims, Entropy, Role, TicketKey, Time};
use mecs_platform_client::protocol::{Code, MatchState, NewMatch, Seat};

use super::leases;
use crate::app::{App, Phase};
use crate::config::Game;
use crate::failure::{Failure, Result};
use crate::store::instances::Instance;
use crate::store::matches::Match;
use crate::store::{Op, Topic, sql};
use crate::{clock, secrets};

const POLL: Duration = Duration::from_millis(500);
const LOCK_POLL: Duration = Duration::from_millis(5);
const LOCK_LIFE: Duration = Duration::from_secs(10);
const LAST_MATCH_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

/// A player who wants a seat in one mode of one game.
pub(super) struct Seeker<'a> {
    app: &'a App,
    name: &'a str,
    mode: &'a str,
    deadline: Instant,
    pub game: &'a Game,
    pub account: &'a str,
}

impl<'a> Seeker<'a> {
    pub fn new(app: &'a App, name: &'a str, mode: &'a str, account: &'a str) -> Result<Self> {
        let game = app.game(name)?;
        Ok(Self {
            app,
            name,
            mode,
            deadline: Instant::now() + game.join_wait,
            game,
            account,
        })
    }

    pub async fn quick_join(&self) -> Result<Seat> {
        let mut last = self.last_match().await?;
        loop {
            let id = match last.take() {
                Some(id) => id,
                None => self.reserve_anywhere().await?,
            };
            match self.join(&id, false).await {
                Err(failure) if matches!(failure.code(), Code::MatchEnded | Code::MatchFull) => {
                    self.check_time()?
                }
                result => return result,
            }
        }
    }

    /// Takes a seat, waits until the match runs, and seals a ticket.
    pub async fn join(&self, id: &str, spectator: bool) -> Result<Seat> {
        let App {
            database, shared, ..
        } = self.app;
        let mut listener = shared.listen(Topic::Match(id));
        loop {
            let held = Match::find(database, id).await?;
            if held.is_over() {
                shared.one(leases::withdraw(&held)).await?;
                let outcome = held.outcome.filter(|outcome| !outcome.is_empty());
                let message = outcome.map_or("the match has ended".to_owned(), |it| {
                    format!("the match has ended: {it}")
                });
                return Err(Failure::new(Code::MatchEnded, message));
            }
            let server = self.live_server(&held).await?;
            // Until its server has reported them again, a match that has run may have players whose
            // seats are not known here.
            if !spectator && (server.is_some() || !held.has_started) {
                self.reserve(&held).await?;
            }
            if let Some(server) = server {
                return self.seal(
                    &held,
                    server,
                    if spectator {
                        Role::Spectator
                    } else {
                        Role::Player
                    },
                );
            }
            self.check_time()?;
            tokio::select! {
                () = listener.wait(POLL) => {}
                () = self.app.reached(Phase::Closing) => {}
            }
        }
    }

    /// Makes a match with the seeker in it.
    pub async fn create(&self, new: &NewMatch) -> Result<Match> {
        let _turn = self.app.match_maker.lock().await;
        let unlock = self.lock().await?;
        let created = self.insert(new).await;
        self.app.shared.one(unlock).await?;
        created
    }

    async fn live_server(&self, held: &Match) -> Result<Option<Instance>> {
        let (MatchState::Running, Some(instance)) = (held.state, &held.instance) else {
            return Ok(None);
        };
        if self
            .app
            .shared
            .one(Op::Get {
                key: leases::entry_key(&held.id),
            })
            .await?
            .text()
            .is_none()
        {
            return Ok(None);
        }
        Instance::find(&self.app.database, instance).await
    }

    async fn reserve(&self, held: &Match) -> Result<()> {
        let seat = leases::reserve(&held.id, held.players_max, self.account, self.seat_life());
        if !self.app.shared.one(seat).await?.is_yes() {
            let message = format!("all {} seats of the match are taken", held.players_max);
            return Err(Failure::new(Code::MatchFull, message));
        }
        if !held.private {
            let last = Op::Put {
                key: self.last_key(),
                value: held.id.clone(),
                life: LAST_MATCH_LIFE.into(),
            };
            self.app.shared.one(last).await?;
        }
        Ok(())
    }

    fn seal(&self, held: &Match, server: Instance, role: Role) -> Result<Seat> {
        let key: TicketKey = server.ticket_key.parse().map_err(Failure::internal)?;
        let claims = Claims::new(&held.id, self.account, role).map_err(Failure::internal)?;
        let expires_at = (clock::now() + clock::millis(self.game.ticket)).unsigned_abs();
        let expires = Time::from_unix(Duration::from_millis(expires_at));
        Ok(Seat {
            match_id: held.id.as_str().into(),
            epoch: held.epoch,
            account: self.account.into(),
            address: server
                .address
                .ok_or_else(|| Failure::internal("a ready server has no address"))?,
            ticket: key
                .issue(&claims, expires, &mut Entropy::default())
                .to_text()
                .into(),
            expires_at,
            assets: held.assets,
        })
    }

    /// The match in which the seeker still has a seat, or had one when it lost its server.
    async fn last_match(&self) -> Result<Option<String>> {
        let last = self
            .app
            .shared
            .one(Op::Get {
                key: self.last_key(),
            })
            .await?;
        let Some(id) = last.text() else {
            return Ok(None);
        };
        let seats = self
            .app
            .shared
            .one(Op::Holders {
                key: leases::seats_key(id),
            })
            .await?;
        let is_moving = sql!(
            "SELECT 1 FROM matches WHERE id = $1 AND state = 'waiting' AND started_at IS NOT NULL",
            id
        );
        let has_seat = seats.0.iter().any(|account| account == self.account)
            || is_moving.first::<()>(&self.app.database).await?.is_some();
        Ok(has_seat.then(|| id.to_owned()))
    }

    /// Only one seeker at a time makes a match, and looks again first. So a crowd fills each match
    /// before it gets another.
    async fn reserve_anywhere(&self) -> Result<String> {
        if let Some(id) = self.reserve_in_open().await? {
            return Ok(id);
        }
        let _turn = self.app.match_maker.lock().await;
        self.check_time()?;
        if let Some(id) = self.reserve_in_open().await? {
            return Ok(id);
        }
        let unlock = self.lock().await?;
        let reserved = match self.reserve_in_open().await {
            Ok(Some(id)) => Ok(id),
            Ok(None) => self.insert(&NewMatch::default()).await.map(|held| held.id),
            Err(failure) => Err(failure),
        };
        self.app.shared.one(unlock).await?;
        reserved
    }

    async fn reserve_in_open(&self) -> Result<Option<String>> {
        let (shared, key) = (&self.app.shared, leases::open_key(self.name, self.mode));
        let mut open = shared.one(Op::Holders { key: key.clone() }).await?.0;
        open.sort_unstable();
        for member in open {
            let Some((id, Ok(seats))) = member
                .split_once('/')
                .map(|(id, seats)| (id, seats.parse()))
            else {
                continue;
            };
            if shared
                .one(leases::reserve(id, seats, self.account, self.seat_life()))
                .await?
                .is_yes()
            {
                return Ok(Some(id.to_owned()));
            }
            shared
                .one(Op::Release {
                    key: key.clone(),
                    member,
                })
                .await?;
        }
        Ok(None)
    }

    async fn lock(&self) -> Result<Op> {
        loop {
            self.check_time()?;
            if let Some(unlock) = self
                .app
                .shared
                .try_lock(&format!("create/{}", self.name), LOCK_LIFE)
                .await?
            {
                return Ok(unlock);
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    async fn insert(&self, new: &NewMatch) -> Result<Match> {
        let room = i64::from(self.game.servers_max) * i64::from(self.game.matches_per_server);
        // Draining servers do not count towards `servers_max`, so neither do their matches.
        let insert = sql!(
            "INSERT INTO matches
                 (id, game, mode, title, private, players_max, seed, assets, state, created_at, changed_at)
             SELECT $1, $2, $3, $4, $5, $6, $7, (SELECT MAX(version) FROM releases WHERE game = $2), 'waiting', $8, $8
             WHERE $9 > (SELECT COUNT(*) FROM matches WHERE game = $2 AND state <> 'ended' AND NOT EXISTS
                 (SELECT 1 FROM instances WHERE instances.id = matches.instance AND instances.state = 'draining'))
             RETURNING *",
            secrets::id(),
            self.name,
            self.mode,
            &new.title,
            new.private,
            new.players_max.unwrap_or(self.game.players_max),
            secrets::seed().cast_signed(),
            clock::now(),
            room,
        );
        let full = || {
            Failure::new(
                Code::NotReady,
                format!("the game's servers are full, with {room} matches"),
            )
        };
        let held: Match = insert.first(&self.app.database).await?.ok_or_else(full)?;
        self.reserve(&held).await?;
        if !held.private {
            self.app
                .shared
                .one(leases::offer(&held, self.game.startup))
                .await?;
        }
        self.app.shared.announce(Topic::Manager).await;
        tracing::info!(
            game = self.name,
            mode = self.mode,
            "match" = held.id,
            "match created"
        );
        Ok(held)
    }

    /// A ticket that is used in its last moment has time to show in a heartbeat.
    fn seat_life(&self) -> Duration {
        self.game.ticket + 2 * self.game.heartbeat + POLL
    }

    fn last_key(&self) -> String {
        leases::last_key(self.name, self.mode, self.account)
    }

    fn check_time(&self) -> Result<()> {
        if Instant::now() >= self.deadline || self.app.has_reached(Phase::Closing) {
            return Err(Failure::new(
                Code::NotReady,
                "the match has no server yet: try again",
            ));
        }
        Ok(())
    }
}
