//! Which account plays as which player. A seat outlives its connection for a while, so that its
//! player can return.
//!
//! Whenever a tick starts, a player who has ever had a seat is in the world exactly if it still has
//! one. [`Seats::reconcile`] restores that after the host has had the chance to replace the world.

use super::held::HeldQueue;
use super::inputs::Inputs;
use crate::protocol::SeatToken;
use crate::ranges::Ranges;
use crate::transport::{ConnectionId, Time};
use mecs_runtime::delta::Leader;
use mecs_runtime::primitives::PlayerId;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Seats {
    pub(super) by_player: BTreeMap<PlayerId, Seat>,
    /// The ids of all players who have ever had a seat.
    ever_seated: Ranges,
}

pub(super) struct Seat {
    pub(super) account: String,
    pub(super) token: Option<SeatToken>,
    pub(super) holder: Holder,
    /// Whether a client was ever heard from in it.
    pub(super) was_used: bool,
    pub(super) inputs: Inputs,
    pub(super) held: HeldQueue,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Connection(ConnectionId),
    /// Its connection was lost at this time, which the next tick fills in.
    Reconnecting(Option<Time>),
    /// Nobody can return to it. The player leaves once its last inputs are applied.
    Gone,
}

impl Seat {
    /// Makes the player leave in the next tick.
    pub(super) fn revoke(&mut self) {
        self.holder = Holder::Gone;
        self.inputs.discard();
        self.held.restart();
    }
}

impl Seats {
    pub(super) fn add(&mut self, player: PlayerId, account: &str) -> &mut Seat {
        self.ever_seated.insert(id_range(player));
        self.by_player.entry(player).or_insert_with(|| Seat {
            account: account.into(),
            token: None,
            holder: Holder::Reconnecting(None),
            was_used: false,
            inputs: Inputs::default(),
            held: HeldQueue::default(),
        })
    }

    /// The player whose seat can still be taken and passes a test.
    pub(super) fn find(&self, is_wanted: impl Fn(&Seat) -> bool) -> Option<PlayerId> {
        let mut open = self
            .by_player
            .iter()
            .filter(|(_, seat)| seat.holder != Holder::Gone);
        open.find(|(_, seat)| is_wanted(seat))
            .map(|(&player, _)| player)
    }

    /// A player's seat, if this connection has it.
    pub(super) fn held_by(
        &mut self,
        player: Option<PlayerId>,
        id: ConnectionId,
    ) -> Option<&mut Seat> {
        (self.by_player.get_mut(&player?)).filter(|seat| seat.holder == Holder::Connection(id))
    }

    /// Keeps the world from giving a newcomer the id of anybody who has had a seat.
    pub(super) fn reserve_ids(&self, world: &mut Leader<'_>) {
        if let Some(ids) = self.ever_seated.last() {
            world.reserve_players(PlayerId::new((ids.end - 1) as u32));
        }
    }

    /// Brings a world that the host may have replaced in line with the seats: whoever has a seat
    /// joins it, and whoever has given one up leaves it. Returns the seated players whom the host
    /// itself has made leave.
    pub(super) fn reconcile(&self, world: &mut Leader<'_>) -> Vec<PlayerId> {
        self.reserve_ids(world);
        let departed = Vec::from_iter(world.players().filter(|player| {
            !self.by_player.contains_key(player)
                && !self.ever_seated.overlapping(&id_range(*player)).is_empty()
        }));
        departed
            .into_iter()
            .for_each(|player| _ = world.leave(player));
        let seated = self.by_player.keys().copied();
        seated.filter(|&player| !world.rejoin(player)).collect()
    }

    /// Makes the players leave who are gone, or were away for longer than `grace`.
    pub(super) fn expire(&mut self, world: &mut Leader<'_>, now: Time, grace: Duration) {
        self.by_player.retain(|&player, seat| {
            if let Holder::Reconnecting(since) = &mut seat.holder
                && now >= *since.get_or_insert(now) + grace
            {
                seat.holder = Holder::Gone;
            }
            let has_left = seat.holder == Holder::Gone && seat.inputs.is_empty();
            if has_left {
                world.leave(player);
            }
            !has_left
        });
    }
}

fn id_range(player: PlayerId) -> Range<u64> {
    u64::from(player.get())..u64::from(player.get()) + 1
}
