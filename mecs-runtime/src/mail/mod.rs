//! Messages, from their senders to their receivers.
//!
//! Each type of message has a mailbox. During a run its messages gather in `current`, and a
//! receiver sees them by sender, then by row, then as sent, whichever threads the senders ran on.
//!
//! Between runs `current` is empty, and a message can be *in flight* in two places. Both are state:
//! `waiting` has what the next tick will get (inputs, and what other schedules sent), and `previous`
//! has what `receives_previous` will get.

mod inbox;
mod players;
mod queue;

pub(crate) use inbox::Inbox;
pub use inbox::{Received, Sent};
pub(crate) use players::Players;
pub(crate) use queue::Queue;

use crate::declared::ToServer;
use crate::primitives::{PlayerId, bytes_of};
use crate::reflect::{Kind, MessageId, Recipient, ScheduleId, SchemaInfo, SystemInfo};
use crate::storage::Entities;
use std::ops::Range;

pub(crate) struct Mail {
    /// By message id.
    pub(crate) boxes: Vec<Mailbox>,
    pub(crate) players: Players,
    joined: MessageId,
    left: MessageId,
}

pub(crate) struct Mailbox {
    pub(crate) waiting: Queue,
    /// What the running schedule has been given or has sent so far.
    pub(crate) current: Inbox,
    /// For each schedule that has it in a `receives_previous`: what its last run had.
    pub(crate) previous: Vec<(ScheduleId, Inbox)>,
    /// What the last tick sent to clients.
    pub(crate) sent: Queue,
    /// The stretches of `current` by sender, which threads may post out of order.
    parts: Vec<(u32, Range<usize>)>,
    spare: Queue,
    to_clients: bool,
    /// Whether a tick has any use for what another schedule sends.
    wanted_by_tick: bool,
    target_offset: Option<usize>,
    /// Where the engine writes the player, in an input.
    player_offset: Option<usize>,
}

impl Mail {
    pub(crate) fn new(info: &SchemaInfo<'_>) -> Self {
        let mut boxes: Vec<Mailbox> = (info.messages.iter())
            .map(|message| {
                let ty = &info[message.ty];
                let player_offset = match ty.kind {
                    Kind::Struct([.., player]) if message.to == Recipient::Server => {
                        Some(player.offset)
                    }
                    _ => None,
                };
                Mailbox {
                    waiting: Queue::new(ty.size),
                    current: Inbox::new(ty.size),
                    previous: Vec::new(),
                    sent: Queue::new(ty.size),
                    parts: Vec::new(),
                    spare: Queue::new(ty.size),
                    to_clients: message.to == Recipient::Clients,
                    wanted_by_tick: message.to == Recipient::Clients,
                    target_offset: message.target_offset.map(|offset| offset as usize),
                    player_offset,
                }
            })
            .collect();
        for system in info.systems {
            for &id in system.receives.iter().chain(system.receives_previous) {
                boxes[id.index()].wanted_by_tick |= system.schedule == ScheduleId::TICK;
            }
            for &id in system.receives_previous {
                let previous = &mut boxes[id.index()].previous;
                if let Err(position) =
                    previous.binary_search_by_key(&system.schedule, |entry| entry.0)
                {
                    previous.insert(
                        position,
                        (system.schedule, Inbox::new(info[info[id].ty].size)),
                    );
                }
            }
        }
        let built_in = |name| {
            info.messages()
                .find(|(_, message)| message.name == name)
                .expect("every schema has it")
                .0
        };
        Self {
            boxes,
            players: Players::default(),
            joined: built_in("PlayerJoined"),
            left: built_in("PlayerLeft"),
        }
    }

    /// Queues a player's input for the next tick. Returns whether the player is present.
    pub(crate) fn input<M: ToServer>(&mut self, player: PlayerId, message: &M) -> bool {
        #[allow(unsafe_code)]
        // SAFETY: the bytes are an `M`.
        unsafe {
            self.input_bytes(player, M::ID, bytes_of(message))
        }
    }

    /// Like `input`, with the type erased.
    ///
    /// # Safety
    /// `bytes` are a valid value of the message `id`.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn input_bytes(
        &mut self,
        player: PlayerId,
        id: MessageId,
        bytes: &[u8],
    ) -> bool {
        let present = self.players.present.contains(&player);
        let mailbox = &mut self.boxes[id.index()];
        if let (true, Some(offset)) = (present, mailbox.player_offset) {
            // SAFETY: the bytes are valid, and an input's last field is the player.
            unsafe { mailbox.waiting.push_stamped(bytes, offset, player) };
        }
        present
    }

    /// Queues a player's held input or viewpoint for the next tick. Returns whether they are present.
    ///
    /// # Safety
    /// `id` is such a message, and `value` a valid value for it.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn hold(&mut self, player: PlayerId, id: MessageId, value: &[u8]) -> bool {
        let present = self.players.present.contains(&player);
        if present {
            // SAFETY: the caller's promise.
            unsafe { self.boxes[id.index()].waiting.push_held(player, 0, value) };
        }
        present
    }

    /// As `hold`, for a viewpoint. It is dropped in a schema without a history.
    pub(crate) fn hold_viewpoint(
        &mut self,
        info: &SchemaInfo<'_>,
        player: PlayerId,
        behind: u32,
    ) -> bool {
        match info.viewpoint {
            #[allow(unsafe_code)]
            // SAFETY: `verify::tables` saw that this message holds a `u32`.
            Some(id) => unsafe { self.hold(player, id, bytes_of(&behind)) },
            None => self.players.present.contains(&player),
        }
    }

    #[inline]
    fn announce_players(&mut self) {
        self.players
            .announce([self.joined, self.left], |id, player| {
                self.boxes[id.index()].add_player(player)
            });
    }

    /// Keeps `join` from giving out any id up to `last`. Returns whether that changed anything.
    pub(crate) fn reserve_players(&mut self, last: PlayerId) -> bool {
        let is_behind = self.players.joined_count < last.get();
        if is_behind {
            self.announce_players();
            (self.players.joined_count, self.players.announced_count) = (last.get(), last.get());
        }
        is_behind
    }

    /// Adds a player who is absent, under an id that was reserved or given out before.
    pub(crate) fn rejoin(&mut self, player: PlayerId) {
        self.players.present.insert(player);
        self.boxes[self.joined.index()].add_player(player);
    }

    /// Hands the tick that is starting everything that waited for it.
    pub(crate) fn begin_tick(&mut self) {
        self.announce_players();
        for mailbox in self
            .boxes
            .iter_mut()
            .filter(|mailbox| !mailbox.waiting.is_empty())
        {
            let mut parts = std::mem::take(&mut mailbox.parts);
            mailbox.delivery_order(&mut parts);
            for (_, range) in parts.drain(..) {
                mailbox.current.queue.extend(&mailbox.waiting, range);
            }
            mailbox.parts = parts;
            mailbox.waiting.clear();
        }
    }

    /// Takes what one batch of the system at `position` in its schedule sent.
    pub(crate) fn post(&mut self, id: MessageId, position: u32, outbox: &mut Queue) {
        let Mailbox { current, parts, .. } = &mut self.boxes[id.index()];
        let start = current.queue.len();
        current.queue.append(outbox);
        parts.push((position, start..current.queue.len()));
        outbox.clear();
    }

    /// Readies an inbox for a receiver, after every sender has run. Returns it if it has messages.
    #[inline]
    pub(crate) fn open(
        &mut self,
        id: MessageId,
        previous: Option<ScheduleId>,
        routes: Option<&Entities>,
    ) -> Option<Opened<'_>> {
        let mailbox = &mut self.boxes[id.index()];
        let inbox = match previous {
            None => {
                mailbox.put_in_order();
                &mut mailbox.current
            }
            Some(schedule) => {
                &mut mailbox
                    .previous
                    .iter_mut()
                    .find(|entry| entry.0 == schedule)?
                    .1
            }
        };
        if inbox.queue.is_empty() {
            return None;
        }
        Some(match mailbox.target_offset.zip(routes) {
            Some((offset, entities)) => {
                inbox.route(offset, entities);
                Opened::ForRows(&inbox.addressed)
            }
            None => Opened::ForAll,
        })
    }

    #[inline]
    pub(crate) fn inbox(&self, id: MessageId, previous: Option<ScheduleId>) -> &Inbox {
        let mailbox = &self.boxes[id.index()];
        previous.map_or(&mailbox.current, |schedule| {
            &mailbox
                .previous
                .iter()
                .find(|entry| entry.0 == schedule)
                .expect("`new` made one for each receiver")
                .1
        })
    }

    /// Readies a system's run outside its schedule, after `begin_tick`: it gets what was delivered,
    /// and the rest is dropped.
    pub(crate) fn begin_alone(&mut self, system: &SystemInfo<'_>) {
        for (id, mailbox) in (0..).map(MessageId).zip(&mut self.boxes) {
            let mut inboxes = mailbox.previous.iter_mut();
            let inbox = inboxes
                .find(|it| it.0 == system.schedule && system.receives_previous.contains(&id));
            if let Some((_, inbox)) = inbox {
                inbox.forget_routes();
                inbox.queue.append(&mailbox.current.queue);
            }
            if !system.receives.contains(&id) {
                mailbox.current.clear();
            }
        }
    }

    /// Ends such a run. What the system sent is reported if it goes to clients, and otherwise waits.
    pub(crate) fn end_alone(&mut self, system: &SystemInfo<'_>) {
        for (id, mailbox) in (0..).map(MessageId).zip(&mut self.boxes) {
            mailbox.put_in_order();
            mailbox.sent.clear();
            if system.sends.contains(&id) {
                let queue = if mailbox.to_clients {
                    &mut mailbox.sent
                } else {
                    &mut mailbox.waiting
                };
                queue.append(&mailbox.current.queue);
            }
            mailbox.current.clear();
            for (schedule, inbox) in &mut mailbox.previous {
                if *schedule == system.schedule && system.receives_previous.contains(&id) {
                    inbox.clear();
                }
            }
        }
    }

    /// Keeps what outlives a schedule's run, and drops the rest.
    pub(crate) fn end_run(&mut self, schedule: ScheduleId) {
        for mailbox in &mut self.boxes {
            mailbox.put_in_order();
            let current = &mailbox.current.queue;
            if let Some((_, previous)) = mailbox
                .previous
                .iter_mut()
                .find(|entry| entry.0 == schedule)
            {
                previous.clear();
                previous.queue.replace(current);
            }
            if schedule == ScheduleId::TICK {
                if mailbox.to_clients {
                    mailbox.sent.replace(current);
                }
            } else if mailbox.wanted_by_tick {
                mailbox.waiting.append(current);
            }
            mailbox.current.clear();
        }
    }

    /// Copies mail of the same schema, between runs.
    pub(crate) fn clone_from(&mut self, source: &Self) {
        self.players.clone_from(&source.players);
        for (to, from) in self.boxes.iter_mut().zip(&source.boxes) {
            to.waiting.replace(&from.waiting);
            to.sent.replace(&from.sent);
            to.current.clear();
            to.parts.clear();
            for ((_, to), (_, from)) in to.previous.iter_mut().zip(&from.previous) {
                to.clear();
                to.queue.replace(&from.queue);
            }
        }
    }
}

/// Whom an inbox wakes.
pub(crate) enum Opened<'a> {
    ForAll,
    ForRows(&'a crate::primitives::BitSet),
}

impl Mailbox {
    /// Queues a message for the next tick, in the mailbox of `PlayerJoined` or `PlayerLeft`.
    fn add_player(&mut self, player: PlayerId) {
        #[allow(unsafe_code)]
        // SAFETY: both built-in messages are one `PlayerId`.
        unsafe {
            self.waiting.push_stamped(bytes_of(&player), 0, player)
        };
    }

    /// Fills `parts` with the stretches of `waiting` in the order that a tick gets them: inputs by
    /// player, and otherwise as sent.
    pub(crate) fn delivery_order(&self, parts: &mut Vec<(u32, Range<usize>)>) {
        let Some(offset) = self.player_offset else {
            return parts.push((0, 0..self.waiting.len()));
        };
        parts.extend((0..self.waiting.len()).map(|index| {
            let player: u32 = bytemuck::pod_read_unaligned(
                &self.waiting.message(index)[offset..][..size_of::<PlayerId>()],
            );
            (player, index..index + 1)
        }));
        parts.sort_unstable_by_key(|(player, range)| (*player, range.start));
    }

    #[inline]
    fn put_in_order(&mut self) {
        if !self.parts.is_sorted_by_key(|part| part.0) {
            let queue = &mut self.current.queue;
            self.spare.replace(queue);
            queue.clear();
            queue.extend(&self.spare, 0..self.parts[0].1.start);
            self.parts
                .sort_unstable_by_key(|(position, range)| (*position, range.start));
            for (_, range) in &self.parts {
                queue.extend(&self.spare, range.clone());
            }
        }
        self.parts.clear();
    }
}
