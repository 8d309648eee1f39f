//! The part of a match that has no schema types: its sessions, seats and replication.
//!
//! A session is one connection, and a seat is one player. At most one session holds a seat, and a
//! session that has been replaced keeps its `player` only until its connection has closed. Each
//! tick takes inputs from the seats (`before_tick`), and each that is sent is then recorded as one frame
//! and one list of messages that all sessions share (`publish`).

use super::JoinRequest;
use super::outbox::Outbox;
use super::seats::{Holder, Seat, Seats};
use super::session::{ClientContent, Formats, Session};
use crate::link::Link;
use crate::protocol::{
    Bundle, Columns, Hello, InputLayout, Listing, MessageCodec, SeatToken, Snapshot, Welcome,
    to_client,
};
use crate::replication::Publisher;
use crate::transport::{Datagram, Role, Time};
use mecs_runtime::delta::{Leader, Reader};
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::reflect::Recipient;
use std::time::Duration;

/// Why an account may not be in the match in a role, if it may not.
pub(super) type Refusal = Box<dyn Fn(&str, Role) -> Option<String> + Send>;

pub(super) struct RawMatch {
    refusal: Refusal,
    pub(super) limits: Limits,
    pub(super) sessions: Vec<Session>,
    pub(super) seats: Seats,
    pub(super) publisher: Publisher,
    bundle: Bundle,
    formats: Formats,
    outbox: Outbox,
    arrivals: Vec<(Time, Datagram)>,
    scratch: [Vec<u8>; 2],
    owned: Vec<(PlayerId, Entity)>,
    snapshot: Snapshot,
}

pub(super) struct Limits {
    pub(super) players_max: usize,
    pub(super) spectators_max: usize,
    pub(super) spectators_see_all: bool,
    pub(super) inputs_per_tick_max: usize,
    pub(super) reconnect_grace: Duration,
}

impl RawMatch {
    pub(super) fn new(world: &Leader<'_>) -> Self {
        let bundle = Bundle::new(world.reader().assets());
        let info = bundle.assets.info();
        Self {
            refusal: Box::new(|_, _| None),
            limits: Limits {
                players_max: 64,
                spectators_max: 64,
                spectators_see_all: false,
                inputs_per_tick_max: 16,
                reconnect_grace: Duration::from_secs(30),
            },
            sessions: Vec::new(),
            seats: Seats::default(),
            publisher: Publisher::new(info, world.reader().now()),
            bundle,
            formats: Formats {
                messages: MessageCodec::new(info, Recipient::Server),
                held: InputLayout::new(info),
                columns: Columns::new(info),
            },
            outbox: Outbox::new(info),
            arrivals: Vec::new(),
            scratch: Default::default(),
            owned: Vec::new(),
            snapshot: Snapshot::default(),
        }
    }

    pub(super) fn admit(&mut self, world: &mut Leader<'_>, join: JoinRequest, link: &dyn Link) {
        let claims = join.request.claims();
        if let Some(reason) = (self.refusal)(claims.account(), claims.role()) {
            return join.refuse(&reason, link);
        }
        let hello = match Hello::read(join.request.hello()) {
            Ok(hello) => hello,
            Err(reason) => return join.refuse(&reason, link),
        };
        self.follow_content(world);
        let (info, send_interval) = (self.formats.columns.info, self.publisher.interval());
        let schema_differs = hello.fingerprint != info.fingerprint;
        let (mut answer, mut player) = (Vec::new(), None);
        if !(schema_differs || hello.is_pinned && hello.content_hash != self.bundle.hash) {
            player = match self.choose_player(world, &join, &hello) {
                Ok(player) => player,
                Err(reason) => return join.refuse(reason, link),
            };
            let welcome = Welcome {
                seat: player.map(|player| (player, self.take_seat(player, &join))),
                inputs_per_tick_max: self.limits.inputs_per_tick_max,
                send_interval,
            };
            answer = welcome.to_bytes();
        }
        let mut session = Session {
            claims: join.request.claims().clone(),
            connection: (join.request.accept(link.now(), &answer)).expect("a welcome is short"),
            inbox: join.inbox,
            player,
            sees_all: self.limits.spectators_see_all && player.is_none() && !answer.is_empty(),
            content: ClientContent {
                hash: hello.content_hash,
                is_pinned: hello.is_pinned,
                is_loading: false,
                unsent: None,
            },
            subscription: None,
            wants_frames: false,
            bases: None,
            is_states_turn: false,
            corrections: 0,
        };
        if send_interval > 1 {
            // Acks go with the state, even if that is half a tick late.
            let seconds = (send_interval as f64 + 0.5) / f64::from(info.tick_rate);
            (session.connection).set_ack_interval(Duration::from_secs_f64(seconds));
        }
        if schema_differs {
            let listing = Listing::of_schema(info);
            session.report_mismatch(to_client::SCHEMA_DIFFERS, &listing, "the schema differs");
        }
        session.sync_content(&self.bundle, &self.publisher);
        self.sessions.push(session);
    }

    /// The player that a client becomes: the one whose seat it returns to, a new one, or `None` if it
    /// only watches. The error is the reason for refusing it.
    fn choose_player(
        &mut self,
        world: &mut Leader<'_>,
        join: &JoinRequest,
        hello: &Hello,
    ) -> Result<Option<PlayerId>, &'static str> {
        let claims = join.request.claims();
        if claims.role() != Role::Player {
            let sessions = self.sessions.iter();
            let spectators = sessions.filter(|s| s.player.is_none() && s.connection.is_open());
            return match spectators.count() < self.limits.spectators_max {
                true => Ok(None),
                false => Err("the match has no room for more spectators"),
            };
        }
        let returning = self.seats.find(|seat| match join.has_ticket {
            true => seat.account == claims.account(),
            false => hello.token.is_some() && seat.token == hello.token,
        });
        match returning {
            Some(player) => Ok(Some(player)),
            None if self.seats.by_player.len() < self.limits.players_max => Ok(Some(world.join())),
            None => Err("the match is full"),
        }
    }

    fn take_seat(&mut self, player: PlayerId, join: &JoinRequest) -> SeatToken {
        let seat = self.seats.add(player, join.request.claims().account());
        for session in self
            .sessions
            .iter_mut()
            .filter(|s| s.player == Some(player))
        {
            session
                .connection
                .abort("the player has connected again from elsewhere");
            seat.was_used = true;
        }
        seat.holder = Holder::Connection(join.request.id());
        seat.inputs.restart();
        seat.held.restart();
        *seat.token.get_or_insert(join.token)
    }

    fn follow_content(&mut self, world: &Leader<'_>) {
        let assets = world.reader().assets();
        if !assets.is(&self.bundle.assets) {
            self.bundle = Bundle::new(assets);
        }
    }

    pub(super) fn receive(&mut self) {
        let frame = self.publisher.frame();
        self.sessions.retain_mut(|session| {
            let buffers = (&mut self.arrivals, &mut self.scratch);
            session.receive(&mut self.seats, &self.formats, frame, buffers)
        });
    }

    /// Gives the world the departures and inputs that its next tick is to see.
    pub(super) fn before_tick(&mut self, world: &mut Leader<'_>, now: Time) {
        self.seats.expire(world, now, self.limits.reconnect_grace);
        let due = (self.publisher.frame(), self.limits.inputs_per_tick_max);
        for (&player, seat) in &mut self.seats.by_player {
            (seat.inputs).apply(
                (world, player),
                &self.formats.messages,
                due,
                &mut self.scratch,
            );
            (seat.held).apply(
                &self.formats.held,
                (world, player),
                due.0,
                &mut self.scratch[0],
            );
        }
    }

    /// Publishes, if this is a tick to send. The messages of any other wait for the next that is.
    pub(super) fn after_tick(&mut self, world: &mut Leader<'_>) {
        if self.publisher.is_capture_due() {
            return self.publish(world);
        }
        (self.publisher).pass(world, |message| self.outbox.push(message));
        self.end_messages(world);
    }

    /// Records a frame, and queues the messages since the last.
    pub(super) fn publish(&mut self, world: &mut Leader<'_>) {
        self.follow_content(world);
        let subscriptions = self.sessions.iter().filter_map(|s| s.subscription.as_ref());
        let covered = subscriptions
            .map(|subscription| subscription.covered())
            .min();
        let covered = covered.unwrap_or(u64::MAX);
        (self.publisher).capture(world, covered, |message| self.outbox.push(message));
        self.end_messages(world);
        for session in &mut self.sessions {
            session.sync_content(&self.bundle, &self.publisher);
            if let Some(subscription) = &mut session.subscription {
                subscription.advance(&mut self.publisher, world.reader());
            }
            session.send_messages(&self.outbox, &self.publisher, &mut self.scratch[0]);
        }
        self.outbox.clear();
        self.publish_bases(world.reader());
    }

    fn end_messages(&mut self, world: &mut Leader<'_>) {
        let viewers = self.sessions.iter().map(Session::viewer);
        self.outbox.end_tick(&self.publisher, world, viewers);
    }

    pub(super) fn kick(&mut self, player: PlayerId, reason: &str) -> bool {
        let sessions = self.sessions.iter_mut();
        for session in sessions.filter(|s| s.player == Some(player)) {
            session.send_messages(&self.outbox, &self.publisher, &mut self.scratch[0]);
            session.connection.close(reason);
        }
        let seat = self.seats.by_player.get_mut(&player);
        seat.map(Seat::revoke).is_some()
    }

    pub(super) fn refuse(&mut self, refusal: Refusal) {
        let seats = self.seats.by_player.iter();
        let refused =
            seats.filter_map(|(&id, seat)| Some((id, refusal(&seat.account, Role::Player)?)));
        for (player, reason) in Vec::from_iter(refused) {
            self.kick(player, &reason);
        }
        for session in self.sessions.iter_mut().filter(|s| s.player.is_none()) {
            if let Some(reason) = refusal(session.claims.account(), session.claims.role()) {
                session.connection.close(&reason);
            }
        }
        self.refusal = refusal;
    }

    fn publish_bases(&mut self, world: Reader<'_>) {
        if self.sessions.iter().all(|session| session.bases.is_none()) {
            return;
        }
        self.owned.clear();
        self.owned.extend(world.owned());
        self.owned.sort_unstable();
        // Content comes before all state.
        for session in self
            .sessions
            .iter_mut()
            .filter(|it| it.subscription.is_some())
        {
            if let Some(seat) = self.seats.held_by(session.player, session.connection.id())
                && let Some(bases) = session.bases.as_mut().filter(|it| !it.is_midway())
            {
                let start = self.owned.partition_point(|it| Some(it.0) < session.player);
                let end = self
                    .owned
                    .partition_point(|it| Some(it.0) <= session.player);
                let word_of = |it: &(_, Entity)| it.1.slot() as usize / 64;
                let words = self.owned[start..end].chunk_by(|a, b| word_of(a) == word_of(b));
                let words = words.map(|own| {
                    let bits = own.iter().map(|it| 1 << (it.1.slot() % 64));
                    (word_of(&own[0]), bits.sum())
                });
                (self.formats.columns).write(world, words, &mut self.snapshot);
                bases.set(
                    self.publisher.frame(),
                    seat.held.applied,
                    &self.snapshot.bytes,
                );
            }
        }
    }

    /// Closes each connection once it has all of the latest frame, or at once if time is up.
    pub(super) fn close(&mut self, world: &mut Leader<'_>, reason: &str, is_too_late: bool) {
        let mut subscriptions = self.sessions.iter().filter_map(|s| s.subscription.as_ref());
        if subscriptions.any(|subscription| !subscription.has_begun(&self.publisher)) {
            self.publish(world);
        }
        for session in &mut self.sessions {
            session.sync_content(&self.bundle, &self.publisher);
            if let Some(subscription) = &mut session.subscription {
                subscription.update_covered(&self.publisher);
            }
            let subscription = session.subscription.as_ref();
            if is_too_late {
                session.connection.abort(reason);
            } else if subscription.is_some_and(|it| it.has_latest(&self.publisher)) {
                session.connection.close(reason);
            }
        }
    }

    /// Sends what is due, and returns when more will be.
    pub(super) fn flush(&mut self, now: Time, link: &dyn Link) -> Time {
        let deadlines = self.sessions.iter_mut().map(|session| {
            session.flush(now, link, &mut self.publisher, &mut self.scratch);
            session.connection.poll_deadline()
        });
        deadlines.min().unwrap_or(Time::NEVER)
    }
}
