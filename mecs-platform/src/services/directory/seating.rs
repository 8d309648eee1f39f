//! Finding a player a seat, and a ticket to it.
//!
//! A seat is a lease in a set with the match's capacity, taken in one atomic step. It outlasts its
//! ticket, and heartbeats renew it from the moment that its player is in.

use std::time::{Duration, Instant};

use mecs_net::transport::{Claims, Entropy, Role, TicketKey, Time};
use mecs_platform_client::protocol::{Code, InstanceState, MatchState, NewMatch, Seat, SeatFields};

use crate::app::{App, Phase};
use crate::config::Game;
use crate::failure::{Failure, Result};
use crate::leases::{self, Draft};
use crate::room::{self, Room, Shortage};
use crate::store::instances::Instance;
use crate::store::matches::{Match, Opening};
use crate::store::{Listener, Op, Topic, parties, rosters, sql};
use crate::web::Call;
use crate::{clock, secrets};

/// Waiting joins are woken by announcements, and poll only in case one is lost. A crowd that polled
/// often would slow the start of its own match.
const POLL: Duration = Duration::from_secs(2);
const OPEN_TRIES: u32 = 8;
const PARTY_LOCK_LIFE: Duration = Duration::from_secs(5);
const PARTY_LOCK_POLL: Duration = Duration::from_millis(20);

/// A match as it was read, and a listener that has missed no change since.
pub(super) type Watched = (Match, Listener);

pub(super) async fn watch(app: &App, id: &str) -> Result<Option<Watched>> {
    let listener = app.shared.listen(Topic::Match(id));
    Ok(Match::get(&app.database, id)
        .await?
        .map(|row| (row, listener)))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Watch,
    Play,
    /// Another match would do as well.
    PlayAnywhere,
}

/// A player who wants a seat in one mode of one game.
pub(super) struct Joiner<'a> {
    app: &'a App,
    name: &'a str,
    mode: &'a str,
    deadline: Instant,
    pub game: &'a Game,
    pub account: &'a str,
    network: String,
    is_local: bool,
}

impl<'a> Joiner<'a> {
    pub fn new(call: &'a Call, name: &'a str, mode: &'a str) -> Result<Self> {
        let game = call.game(name)?;
        Ok(Self {
            app: call,
            name,
            mode,
            deadline: Instant::now() + game.join_wait,
            game,
            account: &call.player()?.account,
            network: call.network(),
            is_local: call.address().is_loopback(),
        })
    }

    pub async fn quick_join(&self) -> Result<Seat> {
        let mut last = self.last_match(self.account).await?;
        loop {
            let is_returning = last.is_some();
            let row = match last.take() {
                Some(row) => row,
                None => self.reserve_with_party().await?,
            };
            let id = row.0.id.clone();
            let intent = match is_returning {
                true => Intent::Play,
                false => Intent::PlayAnywhere,
            };
            match self.join(row, intent).await {
                // Whatever kept this match from starting would keep the next, so the player is told.
                Err(failure)
                    if failure.code() == Code::MatchEnded
                        && !is_returning
                        && !Match::find(&self.app.database, &id).await?.has_started =>
                {
                    return Err(failure);
                }
                Err(failure) if matches!(failure.code(), Code::MatchEnded | Code::MatchFull) => {
                    self.check_time()?
                }
                result => return result,
            }
        }
    }

    /// Takes a seat, waits until the match runs, and issues a ticket.
    pub async fn join(&self, (mut row, mut listener): Watched, intent: Intent) -> Result<Seat> {
        loop {
            if row.is_over() {
                self.app
                    .shared
                    .one(leases::withdraw(&(&row).into()))
                    .await?;
                let outcome = row.outcome.filter(|outcome| !outcome.is_empty());
                let cause = outcome
                    .map(|outcome| format!(": {outcome}"))
                    .unwrap_or_default();
                return Err(Failure::new(
                    Code::MatchEnded,
                    format!("the match has ended{cause}"),
                ));
            }
            let server = self.live_server(&row).await?;
            // A heartbeat that was under way may have offered the match again since the drain.
            let is_closing = |server: &Instance| server.state != InstanceState::Ready;
            if intent == Intent::PlayAnywhere && server.as_ref().is_some_and(is_closing) {
                let ops = vec![
                    leases::withdraw(&(&row).into()),
                    leases::release(&row.id, self.account),
                ];
                self.app.shared.batch(ops).await?;
                return Err(Failure::new(
                    Code::MatchFull,
                    "the match's server is draining",
                ));
            }
            // Until its server has reported them again, a match that has run may have players whose
            // seats are not known here.
            if intent != Intent::Watch && (server.is_some() || !row.has_started) {
                self.reserve(&row).await?;
            }
            if let Some(server) = server {
                return self.issue_ticket(&row, server, intent);
            }
            self.check_time()?;
            let left = self.deadline.saturating_duration_since(Instant::now());
            tokio::select! {
                () = listener.wait(POLL.min(self.game.ticket).min(left)) => {}
                () = self.app.reached(Phase::Closing) => {}
            }
            row = Match::find(&self.app.database, &row.id).await?;
        }
    }

    /// Makes a match with the joiner in it.
    pub async fn create(&self, new: &NewMatch) -> Result<Match> {
        let id = secrets::id();
        let draft = self.draft(&id, new.players_max.unwrap_or(self.game.players_max));
        let row = self.open(&draft, Some(new)).await?;
        self.reserve(&row).await?;
        if !row.private {
            self.app
                .shared
                .one(leases::offer(&draft, self.game.startup))
                .await?;
        }
        Ok(row)
    }

    async fn live_server(&self, row: &Match) -> Result<Option<Instance>> {
        let (MatchState::Running, Some(instance)) = (row.state, &row.instance) else {
            return Ok(None);
        };
        if self
            .app
            .shared
            .one(Op::get(leases::entry_key(&row.id)))
            .await?
            .text()
            .is_none()
        {
            return Ok(None);
        }
        Instance::find(&self.app.database, instance).await
    }

    async fn reserve(&self, row: &Match) -> Result<()> {
        let mut capacity = row.players_max;
        if row.queue.is_some() {
            let seat = rosters::seat(&self.app.database, self.account).await?;
            if seat.is_none_or(|seat| seat.match_id.as_str() != row.id) {
                let message = "a queue gives out this match's seats, and you have none";
                return Err(Failure::new(Code::MatchFull, message));
            }
            // The lease of a player who was replaced may not have lapsed yet.
            capacity = leases::UNBOUNDED;
        }
        let seat = leases::reserve(&row.id, capacity, self.account, self.game.seat_life());
        if !self.app.shared.one(seat).await?.is_yes() {
            let message = format!("all {} seats of the match are taken", row.players_max);
            return Err(Failure::new(Code::MatchFull, message));
        }
        if !row.private {
            let last = Op::Put {
                key: self.last_key(self.account),
                value: row.id.clone(),
                life: leases::LAST_MATCH_LIFE.into(),
            };
            self.app.shared.one(last).await?;
        }
        Ok(())
    }

    fn issue_ticket(&self, row: &Match, server: Instance, intent: Intent) -> Result<Seat> {
        let key: TicketKey = server.ticket_key.parse().map_err(Failure::internal)?;
        let role = match intent {
            Intent::Watch => Role::Spectator,
            Intent::Play | Intent::PlayAnywhere => Role::Player,
        };
        let claims = Claims::new(&row.id, self.account, role).map_err(Failure::internal)?;
        let expires_at = (clock::now() + clock::millis(self.game.ticket)).unsigned_abs();
        let expires = Time::from_unix(Duration::from_millis(expires_at));
        let address =
            (server.address).ok_or_else(|| Failure::internal("a ready server has no address"))?;
        Ok(SeatFields {
            match_id: row.id.as_str().into(),
            epoch: row.epoch,
            account: self.account.into(),
            web_address: (self.game.web_address.as_ref()).map(|pattern| pattern.of(&address)),
            address,
            ticket: key
                .issue(&claims, expires, &mut Entropy::default())
                .to_text()
                .into(),
            expires_at,
            assets: row.assets,
        }
        .into())
    }

    /// The match in which an account still has a seat, or had one when it lost its server.
    async fn last_match(&self, account: &str) -> Result<Option<Watched>> {
        let last = self.app.shared.one(Op::get(self.last_key(account))).await?;
        let Some(id) = last.text() else {
            return Ok(None);
        };
        let seats = self
            .app
            .shared
            .one(Op::holders(leases::seats_key(id)))
            .await?;
        let has_seat = seats.0.iter().any(|holder| holder == account);
        let is_moving = |row: &Match| row.state == MatchState::Waiting && row.has_started;
        Ok(watch(self.app, id)
            .await?
            .filter(|(row, _)| has_seat || is_moving(row)))
    }

    /// The members of a party take turns, so that the later find the match of the first.
    async fn reserve_with_party(&self) -> Result<Watched> {
        let (database, shared) = (&self.app.database, &self.app.shared);
        let Some((party, members)) = parties::members(database, self.account).await? else {
            return self.reserve_anywhere(&[self.account.to_owned()]).await;
        };
        if members.len() > self.game.players_max as usize {
            let (count, max) = (members.len(), self.game.players_max);
            return Err(Failure::invalid(format!(
                "the party has {count} members, and a match has {max} seats"
            )));
        }
        parties::touch(database, self.account).await?;
        let unlock = loop {
            match shared.try_lock(&party, PARTY_LOCK_LIFE).await? {
                Some(unlock) => break unlock,
                None => self.check_time()?,
            }
            tokio::time::sleep(PARTY_LOCK_POLL).await;
        };
        let found = self.reserve_beside(&members).await;
        shared.one(unlock).await?;
        found
    }

    /// Takes a seat in the match of any of `members`, or else seats for them all in another.
    async fn reserve_beside(&self, members: &[String]) -> Result<Watched> {
        for member in members {
            if let Some(found) = self.last_match(member).await?
                && !found.0.is_over()
                && self
                    .live_server(&found.0)
                    .await?
                    .is_none_or(|it| it.state == InstanceState::Ready)
            {
                match self.reserve(&found.0).await {
                    Err(failure) if failure.code() == Code::MatchFull => {}
                    reserved => return reserved.map(|()| found),
                }
            }
        }
        let found = self.reserve_anywhere(members).await?;
        self.reserve(&found.0).await.map(|()| found)
    }

    /// One step in the shared store seats the accounts, in a match that it opens if all are full. So
    /// a crowd fills each match before it gets another, with no lock. Whichever of a new match's
    /// players gets there first gives it a row.
    async fn reserve_anywhere(&self, accounts: &[String]) -> Result<Watched> {
        let spare = secrets::id();
        let spare = self.draft(&spare, self.game.players_max);
        let reserve =
            leases::reserve_any(&spare, accounts, self.game.seat_life(), self.game.startup);
        let reply = self.app.shared.one(reserve).await?;
        let Some((id, Ok(seats))) = reply
            .text()
            .and_then(|it| it.split_once('/'))
            .map(|it| (it.0, it.1.parse()))
        else {
            return Err(Failure::internal("a new match has no seat"));
        };
        if id != spare.id
            && let Some(found) = watch(self.app, id).await?
        {
            return Ok(found);
        }
        let (draft, listener) = (
            self.draft(id, seats),
            self.app.shared.listen(Topic::Match(id)),
        );
        Ok((self.open(&draft, None).await?, listener))
    }

    /// Gives a match its row, unless another of its players has. Quick-join has no `wish`.
    async fn open(&self, draft: &Draft<'_>, wish: Option<&NewMatch>) -> Result<Match> {
        let (app, newcomer) = (self.app, (self.account, self.network.as_str()));
        // Others may take the room that is made.
        let mut tries = 0..OPEN_TRIES;
        loop {
            let shortage = match self.insert(draft, wish).await? {
                Ok(row) => return Ok(row),
                Err(shortage) => shortage,
            };
            if tries.next().is_none()
                || !room::make_room(app, self.name, newcomer, shortage, self.game.seat_life())
                    .await?
            {
                app.shared.one(leases::withdraw(draft)).await?;
                return Err(shortage.into());
            }
        }
    }

    async fn insert(
        &self,
        draft: &Draft<'_>,
        wish: Option<&NewMatch>,
    ) -> Result<Result<Match, Shortage>> {
        // A load test's bots quick-join from loopback, and are meant to fill the servers.
        let network = (wish.is_some() || !self.is_local).then_some(self.network.as_str());
        let mut transaction = self.app.database.begin().await?;
        let room = Room::lock(&mut transaction, self.name, self.game).await?;
        if let Some(row) = Match::get(&mut transaction, draft.id).await? {
            return Ok(Ok(row));
        }
        if let Some(shortage) = room.shortage(network) {
            return Ok(Err(shortage));
        }
        let opening = Opening {
            id: draft.id,
            game: draft.game,
            mode: draft.mode,
            title: wish.map_or("", |wish| &wish.title),
            private: wish.is_some_and(|wish| wish.private),
            players_max: draft.players_max,
            network: Some(&self.network),
            ..Opening::default()
        };
        Match::insert(&mut transaction, &[opening]).await?;
        let row = Match::find(&mut transaction, draft.id).await?;
        let unused = "INSERT INTO unused_matches (match_id, account, network) VALUES ($1, $2, $3)";
        sql!(unused, draft.id, self.account, &self.network)
            .run(&mut transaction)
            .await?;
        transaction.commit().await?;
        self.app.shared.announce(Topic::Manager).await;
        tracing::info!(
            game = draft.game,
            mode = draft.mode,
            "match" = draft.id,
            "match created"
        );
        Ok(Ok(row))
    }

    fn draft<'d>(&'d self, id: &'d str, players_max: u32) -> Draft<'d> {
        Draft {
            id,
            game: self.name,
            mode: self.mode,
            players_max,
        }
    }

    fn last_key(&self, account: &str) -> String {
        leases::last_key(self.name, self.mode, account)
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
