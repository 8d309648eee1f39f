//! The server's end: what a world did since the last look, and inputs by id.

use super::viewer::SightChanges;
use super::{Held, Reader};
use crate::feed::Feed;
use crate::primitives::{BitSet, Entity, PlayerId};
use crate::reflect::{ComponentId, InvalidBytes, MessageId, SchemaInfo};
use crate::world::{RawWorld, World};
use std::sync::Arc;

/// A subscription to a world's replicated components and its messages to clients.
#[derive(Default)]
pub struct ChangeFeed {
    token: Arc<()>,
    /// By component id: the slots last reported as holding it.
    known: Vec<BitSet>,
    pub(super) sight: SightChanges,
}

/// What a change feed reports.
pub enum Change<'w> {
    /// A slot of a replicated component was touched. It may hold what it held before.
    Touched {
        /// The component or singleton.
        id: ComponentId,
        /// The slot.
        slot: u32,
        /// What is there now.
        held: Option<Held<'w>>,
    },
    /// A message was sent to clients.
    Sent(Outgoing<'w>),
}

/// A message to clients.
pub struct Outgoing<'w> {
    /// Its type.
    pub id: MessageId,
    /// Its one player, if it is not for everyone.
    pub recipient: Option<PlayerId>,
    /// The player whose client runs the call that sent it, if a predicted system did.
    pub predictor: Option<PlayerId>,
    /// Its value.
    pub bytes: &'w [u8],
}

/// The world of a server.
pub struct Leader<'w>(pub(super) &'w mut RawWorld);

impl<'w> Leader<'w> {
    /// Erases a world's types.
    pub fn new<S>(world: &'w mut World<S>) -> Self {
        Self(&mut world.raw)
    }

    /// The world, to read.
    pub fn reader(&self) -> Reader<'_> {
        Reader(self.0)
    }

    /// Reports what happened since the feed was last drained, by component and then by slot, at a
    /// cost that follows what was touched. In a world that is new to the feed, everything was
    /// touched. A history takes this for what clients see.
    #[inline]
    pub fn drain(&mut self, changes: &mut ChangeFeed, mut report: impl FnMut(Change<'_>)) {
        let world = &mut *self.0;
        world.show();
        world.refresh_sight();
        let info = world.info;
        changes
            .known
            .resize_with(info.components.len(), BitSet::default);
        let mut feeds = std::mem::take(&mut world.feeds);
        let feed = feeds.feed_of(&mut changes.token, info);
        let everything = std::mem::take(&mut feed.everything);
        feed.entities.clear();
        changes.sight.begin(&mut feed.sight, everything);
        for ((id, component), known) in info.components().zip(&mut changes.known) {
            let touched = &mut feed.components[id.index()];
            if component.replicate {
                let present = &world.store.column(id).present;
                if everything {
                    touched.union(known);
                    touched.union(present);
                }
                for (word, bits) in touched.words() {
                    known.remove_word(word, bits);
                    known.insert_word(word, bits & present.word(word));
                }
                for slot in touched.iter() {
                    let held = Reader(world).held(id, slot);
                    report(Change::Touched { id, slot, held });
                }
            }
            touched.clear();
        }
        report_messages(info, feed, |message| report(Change::Sent(message)));
        world.feeds = feeds;
    }

    /// As [`drain`](Self::drain), but what was touched is left for later.
    pub fn drain_messages(&mut self, changes: &mut ChangeFeed, report: impl FnMut(Outgoing<'_>)) {
        let world = &mut *self.0;
        world.show();
        let feed = world.feeds.feed_of(&mut changes.token, world.info);
        report_messages(world.info, feed, report);
    }

    /// As [`World::sees`], after either kind of drain.
    pub fn sees(&mut self, player: PlayerId, entity: Entity) -> bool {
        self.0.refresh_sight();
        self.0.sight.sees(&self.0.store, player, entity)
    }

    /// As [`World::input`].
    ///
    /// # Errors
    /// If the bytes are no value of the message.
    pub fn input(
        &mut self,
        player: PlayerId,
        id: MessageId,
        bytes: &[u8],
    ) -> Result<bool, InvalidBytes> {
        self.0.info.types.check(self.0.info[id].ty, bytes)?;
        #[allow(unsafe_code)]
        // SAFETY: the bytes were just checked.
        Ok(unsafe { self.0.mail.input_bytes(player, id, bytes) })
    }

    /// As [`World::set_input`].
    ///
    /// # Errors
    /// If the bytes are no value of the component.
    ///
    /// # Panics
    /// If the component is no input.
    pub fn set_input(
        &mut self,
        player: PlayerId,
        id: ComponentId,
        bytes: &[u8],
    ) -> Result<bool, InvalidBytes> {
        let component = &self.0.info[id];
        self.0.info.types.check(component.ty, bytes)?;
        let message = component.input.expect("the caller names an input");
        #[allow(unsafe_code)]
        // SAFETY: the bytes were just checked, and `verify::tables` saw that the message holds them.
        Ok(unsafe { self.0.mail.hold(player, message, bytes) })
    }

    /// As [`World::set_viewpoint`], with the lag in [`VIEWPOINT_STEPS`](super::VIEWPOINT_STEPS).
    pub fn set_viewpoint(&mut self, player: PlayerId, behind: u32) {
        self.0.mail.hold_viewpoint(self.0.info, player, behind);
    }

    /// As [`World::join`].
    pub fn join(&mut self) -> PlayerId {
        self.0.mail.players.join()
    }

    /// As [`World::leave`].
    pub fn leave(&mut self, player: PlayerId) -> bool {
        self.0.mail.players.leave(player)
    }

    /// As [`World::players`].
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.0.mail.players.present.iter().copied()
    }

    /// Keeps [`World::join`] from giving out any id up to `last`.
    pub fn reserve_players(&mut self, last: PlayerId) {
        if self.0.mail.reserve_players(last) {
            // A replay has no event for a change of ids, so this counts as an edit.
            self.0.report_jump();
        }
    }

    /// Makes a player join under an id that another world gave out, unless it is present. Returns
    /// false, and does nothing, if the player has left this world since the last tick.
    pub fn rejoin(&mut self, player: PlayerId) -> bool {
        let players = &self.0.mail.players;
        if players.leaving.contains(&player) {
            return false;
        }
        if !players.present.contains(&player) {
            self.reserve_players(player);
            self.0.mail.rejoin(player);
            self.0.report_jump();
        }
        true
    }
}

fn report_messages(info: &SchemaInfo<'_>, feed: &mut Feed, mut report: impl FnMut(Outgoing<'_>)) {
    for ((id, _), backlog) in info.messages().zip(&mut feed.messages) {
        let queue = &backlog.queue;
        for (index, &recipient) in queue.recipients().iter().enumerate() {
            report(Outgoing {
                id,
                recipient,
                predictor: queue.predictor(index),
                bytes: queue.message(index),
            });
        }
        backlog.clear();
    }
}
