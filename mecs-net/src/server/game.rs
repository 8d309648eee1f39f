//! A world with its clients.

use super::raw::RawMatch;
use super::tick_timer::TickTimer;
use super::{ClientInfo, JoinRequest};
use crate::link::Link;
use crate::replication::{ComponentTraffic, Publisher, send_interval_max};
use crate::transport::{Role, Time};
use mecs_runtime::delta::Leader;
use mecs_runtime::primitives::PlayerId;
use mecs_runtime::{Simulation, World};
use std::time::Duration;

/// How long an ended match tries to get its last state and messages to its clients.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Arrivals wait no longer than this for a match that ticks slowly.
const UPDATE_INTERVAL_MAX: Duration = Duration::from_millis(20);

type Hook<S> = Box<dyn FnMut(&mut Match<S>) + Send>;

/// A world that ticks at its schema's rate, and the clients that play in it or watch it.
///
/// Give one to a [`Host`](crate::Host) or a [`Server`](crate::Server). A `World` converts into a
/// match with no name and the default limits.
pub struct Match<S> {
    world: World<S>,
    name: String,
    raw: RawMatch,
    timer: TickTimer,
    hooks: Vec<Hook<S>>,
    status: MatchStatus,
    /// Whether the host has had the world since its players were last compared with the seats.
    may_have_new_world: bool,
    /// Asked before each tick. The tick is left out if it says no.
    may_tick: Box<dyn FnMut() -> bool + Send>,
    /// When an ended match gives up on its clients.
    close_deadline: Option<Time>,
}

/// Whether a match still ticks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatchStatus {
    /// It does.
    Running,
    /// It was ended, for this reason.
    Ended(String),
    /// A system or a hook panicked, with this message. The world may be in the middle of a tick.
    Crashed(String),
}

/// A match's totals. [`Match::clients`] has each connection's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchStatistics {
    /// Ticks run.
    pub ticks: u64,
    /// Ticks left out because the match was too late to make up for them.
    pub ticks_skipped: u64,
    /// The state sent to all clients, by component.
    pub components: Vec<ComponentTraffic>,
}

impl<S: Simulation> From<World<S>> for Match<S> {
    fn from(world: World<S>) -> Self {
        Self::new("", world)
    }
}

/// Setting up.
impl<S: Simulation> Match<S> {
    /// A match that clients ask for by this name. A client that names none asks for `""`.
    pub fn new(name: &str, mut world: World<S>) -> Self {
        Self {
            raw: RawMatch::new(&Leader::new(&mut world)),
            timer: TickTimer::new(world.info().tick_rate),
            world,
            name: name.into(),
            hooks: Vec::new(),
            status: MatchStatus::Running,
            may_have_new_world: false,
            may_tick: Box::new(|| true),
            close_deadline: None,
        }
    }

    /// Sets how many clients may play: 64 by default. A seat that is held for its player counts.
    #[must_use]
    pub fn players_max(mut self, count: usize) -> Self {
        self.raw.limits.players_max = count;
        self
    }

    /// Sets how many clients may watch: 64 by default.
    #[must_use]
    pub fn spectators_max(mut self, count: usize) -> Self {
        self.raw.limits.spectators_max = count;
        self
    }

    /// Lets spectators have every entity and every owner-only component. By default they get only
    /// what no visibility rule hides, since a player could watch their own match.
    #[must_use]
    pub fn spectators_see_all(mut self, see_all: bool) -> Self {
        self.raw.limits.spectators_see_all = see_all;
        self
    }

    /// Sets how many reliable inputs, and how many unreliable ones, a tick takes from one player:
    /// 16 by default, and at least 1. Any more wait for the next tick.
    #[must_use]
    pub fn inputs_per_tick_max(mut self, count: usize) -> Self {
        self.raw.limits.inputs_per_tick_max = count.max(1);
        self
    }

    /// Sends clients state and messages this many times a second, in place of after every tick. That
    /// saves time and bandwidth, and clients draw a little further in the past.
    ///
    /// The rate is at least 10, and is raised to fall on every so many ticks: at 60 ticks a second,
    /// 25 becomes 30.
    ///
    /// # Panics
    /// If the match has begun.
    #[must_use]
    pub fn send_rate(mut self, per_second: u32) -> Self {
        assert!(
            self.timer.ticks_run == 0 && self.raw.sessions.is_empty(),
            "set `send_rate` before the match begins"
        );
        let info = self.world.info();
        let interval = u64::from(info.tick_rate / per_second.max(1));
        let interval = interval.clamp(1, send_interval_max(info.tick_rate));
        self.raw.publisher = Publisher::with_interval(info, self.world.now().get(), interval);
        self
    }

    /// Sets how long a seat is held after its connection is lost: 30 seconds by default.
    #[must_use]
    pub fn reconnect_grace(mut self, grace: Duration) -> Self {
        self.raw.limits.reconnect_grace = grace;
        self
    }

    /// Calls `hook` after every tick, before clients are told of it. Hooks run in the order added.
    #[must_use]
    pub fn after_tick(mut self, hook: impl FnMut(&mut Self) + Send + 'static) -> Self {
        self.hooks.push(Box::new(hook));
        self
    }
}

/// While it runs.
impl<S: Simulation> Match<S> {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The world.
    pub fn world(&self) -> &World<S> {
        &self.world
    }

    /// The world, to edit. Clients see the edits, and new content, with the next tick that is sent.
    ///
    /// It may be replaced by a new world or an earlier save. Clients stay connected as the players
    /// that they were: its systems receive `PlayerJoined` for each one that it lacks, and
    /// `PlayerLeft` for each one that has left the match. To [`leave`](World::leave) a client's
    /// player is to [`kick`](Self::kick) it.
    pub fn world_mut(&mut self) -> &mut World<S> {
        self.may_have_new_world = true;
        (self.raw.seats).reserve_ids(&mut Leader::new(&mut self.world));
        &mut self.world
    }

    /// Whether it still ticks.
    pub fn status(&self) -> &MatchStatus {
        &self.status
    }

    /// Stops ticking. Clients get the last state and messages, and then `reason`.
    pub fn end(&mut self, reason: &str) {
        if self.status == MatchStatus::Running {
            self.status = MatchStatus::Ended(reason.into());
        }
    }

    /// The connected clients, in the order they came.
    pub fn clients(&self) -> impl Iterator<Item = ClientInfo> {
        let sessions = self.raw.sessions.iter();
        sessions
            .filter(|session| session.connection.is_open())
            .map(|session| session.info(&self.raw.seats))
    }

    /// Each player that a client has or may return to, with its account.
    pub fn seats(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        let seats = self.raw.seats.by_player.iter();
        seats.map(|(&player, seat)| (player, seat.account.as_str()))
    }

    /// Holds a player of the world for the ticket of an account, as if its connection had just
    /// been lost: this restores [`seats`](Self::seats) after a load. Returns false, and does
    /// nothing, if the world has no such player, or the player or the account has a seat.
    pub fn hold_seat(&mut self, player: PlayerId, account: &str) -> bool {
        let is_free = self.world.players().any(|present| present == player)
            && self
                .seats()
                .all(|seat| seat.0 != player && seat.1 != account);
        if is_free {
            self.raw.seats.add(player, account).was_used = true;
        }
        is_free
    }

    /// Disconnects a player, who then leaves the world. Returns whether it had a seat.
    pub fn kick(&mut self, player: PlayerId, reason: &str) -> bool {
        self.raw.kick(player, reason)
    }

    /// Keeps out each account for which `refusal` gives a reason, even if it has a ticket. Those that
    /// play or watch now are sent away. It replaces the last such rule.
    pub fn refuse(&mut self, refusal: impl Fn(&str, Role) -> Option<String> + Send + 'static) {
        self.raw.refuse(Box::new(refusal));
    }

    /// Its totals so far.
    pub fn statistics(&self) -> MatchStatistics {
        MatchStatistics {
            ticks: self.timer.ticks_run,
            ticks_skipped: self.timer.skipped,
            components: self.raw.publisher.traffic(),
        }
    }
}

impl<S: Simulation> Match<S> {
    pub(crate) fn tick_only_while(
        mut self,
        may_tick: impl FnMut() -> bool + Send + 'static,
    ) -> Self {
        self.may_tick = Box::new(may_tick);
        self
    }

    /// Call it after host code has run.
    pub(crate) fn reconcile_players(&mut self) {
        if std::mem::take(&mut self.may_have_new_world) {
            for player in (self.raw.seats).reconcile(&mut Leader::new(&mut self.world)) {
                self.kick(player, "the player was removed from the match");
                self.raw.seats.by_player.remove(&player);
            }
        }
    }

    pub(crate) fn admit(&mut self, join: JoinRequest, link: &dyn Link) {
        self.reconcile_players();
        match self.status {
            MatchStatus::Running => (self.raw).admit(&mut Leader::new(&mut self.world), join, link),
            _ => join.refuse("the match has ended", link),
        }
    }

    /// Does all that is due at `now`, and returns when more will be.
    pub(crate) fn update(&mut self, now: Time, link: &dyn Link) -> Time {
        self.reconcile_players();
        self.raw.receive();
        let mut deadline = now + UPDATE_INTERVAL_MAX;
        if self.status == MatchStatus::Running {
            self.run_ticks(now);
            deadline = deadline.min(self.timer.next_due());
        }
        if let MatchStatus::Ended(reason) = &self.status {
            let end = *self.close_deadline.get_or_insert_with(|| {
                self.raw.publish(&mut Leader::new(&mut self.world));
                now + CLOSE_TIMEOUT
            });
            self.raw
                .close(&mut Leader::new(&mut self.world), reason, now >= end);
        }
        deadline.min(self.raw.flush(now, link))
    }

    fn run_ticks(&mut self, now: Time) {
        for _ in 0..self.timer.take_due(now) {
            if !(self.may_tick)() {
                return;
            }
            self.raw.before_tick(&mut Leader::new(&mut self.world), now);
            self.world.tick();
            self.timer.ticks_run += 1;
            let mut hooks = std::mem::take(&mut self.hooks);
            for hook in &mut hooks {
                hook(self);
                self.reconcile_players();
            }
            self.hooks = hooks;
            if self.status != MatchStatus::Running {
                return;
            }
            self.raw.after_tick(&mut Leader::new(&mut self.world));
        }
    }

    /// Ends the match after a panic. Clients are not told the message, which may hold secrets.
    pub(crate) fn crash(&mut self, message: String) {
        self.status = MatchStatus::Crashed(message);
        for session in &mut self.raw.sessions {
            session.subscription = None;
            session.connection.abort("the match has crashed");
        }
    }

    /// Whether nothing is left to do.
    pub(crate) fn is_over(&self) -> bool {
        self.status != MatchStatus::Running && self.raw.sessions.is_empty()
    }
}
