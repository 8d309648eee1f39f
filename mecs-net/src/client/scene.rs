//! What to draw: the player's own entities as predicted, and all else as of the interpolated tick.

use super::delayed::Delayed;
use super::message_queue::Arrival;
use super::prediction::{Prediction, Sender};
use crate::replication::{MirrorId, Replica, Showing, StateError};
use mecs_runtime::delta::{Follower, Held, Reader};
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::reflect::{SchemaInfo, unsigned};
use mecs_runtime::{Schema, View, World};

/// What a client is to draw. It reads as a [`World`], whose `now()` is the interpolated tick.
///
/// The player's own entities are as predicted. All else is as of
/// [`interpolated_tick`](crate::Client::interpolated_tick): spawns, despawns, values and messages.
pub struct Scene<S> {
    pub(super) world: World<S>,
    pub(super) view: View<S>,
}

impl<S: Schema> Scene<S> {
    pub(super) fn new() -> Self {
        let (mut world, mut view) = (World::new(0), View::new());
        // A view gets only the messages that come after its first update.
        view.update(&mut world);
        Follower::new(&mut world).touch_everything();
        Self { world, view }
    }

    /// What the last update changed in the scene, and the messages whose moment it reached. One
    /// from a predicted system is shown once, when it is first predicted.
    pub fn view(&self) -> &View<S> {
        &self.view
    }
}

impl<S> std::ops::Deref for Scene<S> {
    type Target = World<S>;

    fn deref(&self) -> &World<S> {
        &self.world
    }
}

/// Fills a scene's world.
pub(super) struct Composer {
    info: &'static SchemaInfo<'static>,
    mirror: MirrorId,
    /// The frame that the scene has reached, or 0 until the whole world has arrived.
    frame: u64,
    pub(super) messages: Delayed,
    /// The entities that prediction supplies, by slot; and the same for the time before.
    own: Vec<Entity>,
    former: Vec<Entity>,
    /// The prediction's `revision` that those are of, if it is running.
    revision: Option<(u64, u64)>,
    value: Vec<u8>,
}

/// What a scene is made from.
pub(super) struct Sources<'a> {
    pub(super) replica: &'a mut Replica,
    /// The replica's world.
    pub(super) newest: Reader<'a>,
    /// Only while it is running.
    pub(super) prediction: Option<&'a Prediction>,
    pub(super) player: Option<PlayerId>,
    /// The frame to show.
    pub(super) frame: u64,
    /// The frame up to which messages are due.
    pub(super) message_frame: u64,
}

impl Composer {
    pub(super) fn new(info: &'static SchemaInfo<'static>, replica: &mut Replica) -> Self {
        Self {
            info,
            mirror: replica.add_mirror(|_| true),
            frame: 0,
            messages: Delayed::default(),
            own: Vec::new(),
            former: Vec::new(),
            revision: None,
            value: Vec::new(),
        }
    }

    /// Keeps a message from the server until the scene reaches its frame, which is at most the `newest`
    /// if it has none. The player's own predicted messages are ahead of that timeline.
    pub(super) fn add_message(
        &mut self,
        message: Arrival<'_>,
        prediction: Option<&mut Prediction>,
        (newest, send_interval): (u64, u64),
    ) {
        let mut frame = message.frame.unwrap_or(newest);
        if let Some(prediction) = prediction.filter(|_| message.is_predicted) {
            if !prediction.effects.is_new(Sender::Server, message.id, frame) {
                return;
            }
            frame = if prediction.is_running() { 0 } else { frame };
        }
        // It shows with the first state that has its tick in it.
        let frame = frame.next_multiple_of(send_interval);
        (self.messages).push(frame, (message.id, message.is_private), message.value);
    }

    pub(super) fn compose(
        &mut self,
        world: &mut Follower<'_>,
        mut from: Sources<'_>,
    ) -> Result<(), StateError> {
        world.set_assets(from.newest.assets());
        // A world that is still arriving is shown as far as it has, and the scene never goes back.
        self.frame = match from.replica.complete_through() {
            Some(_) if self.frame > 0 => {
                self.frame.max(from.frame).max(from.replica.oldest_frame())
            }
            Some(_) => from.replica.newest_frame().unwrap_or(0),
            None => 0,
        };
        let frame = if self.frame > 0 {
            self.frame
        } else {
            from.replica.newest_frame().unwrap_or(0)
        };
        let revision = from.prediction.map(Prediction::revision);
        let former = std::mem::replace(&mut self.revision, revision);
        if former.is_some_and(|it| Some(it.0) != revision.map(|it| it.0)) {
            from.replica.mark_all(self.mirror);
        }
        if former != revision {
            self.show_own(world, &mut from)?;
        }
        let handle = |entity| {
            from.prediction
                .map_or(entity, |it| it.spawns.to_scene(entity))
        };
        let showing = Showing {
            frame,
            predicted: from.prediction.and(from.player),
            is_taken: &|slot| self.own.binary_search_by_key(&slot, |it| it.slot()).is_ok(),
            handle: &handle,
        };
        from.replica.show(self.mirror, world, &showing)?;
        world.set_now(from.replica.tick_of(frame).get());

        let mut outcome = Ok(());
        world.clear_messages();
        self.messages
            .take_through(frame.max(from.message_frame), |head, value| {
                (self.info.types).map_entities(self.info[head.id].ty, value, &handle);
                let recipient = from.player.filter(|_| head.is_private);
                outcome = outcome
                    .clone()
                    .and(world.add_message(head.id, recipient, value));
            });
        world.publish_messages();
        Ok(outcome?)
    }

    fn show_own(
        &mut self,
        world: &mut Follower<'_>,
        from: &mut Sources<'_>,
    ) -> Result<(), StateError> {
        std::mem::swap(&mut self.own, &mut self.former);
        self.own.clear();
        let rows = from
            .prediction
            .into_iter()
            .flat_map(|it| it.newest().rows().map(move |row| (it, row)));
        self.own
            .extend(rows.clone().map(|(it, row)| it.spawns.to_scene(row.entity)));
        self.own.sort_unstable();
        for &gone in self
            .former
            .iter()
            .filter(|it| self.own.binary_search(it).is_err())
        {
            if !self.has_other_owner(from, gone) {
                world.replace_entity(gone.slot(), None);
            }
            from.replica.mark_slot(self.mirror, gone.slot());
        }
        for (prediction, row) in rows {
            let entity = prediction.spawns.to_scene(row.entity);
            if world.reader().generation(entity.slot()) != Some(entity.generation()) {
                world.replace_entity(entity.slot(), Some(entity.generation()));
            }
            for (id, held) in row
                .columns(&prediction.columns)
                .filter(|it| Some(it.0) != self.info.origin)
            {
                let held = held.map(|held| {
                    if !prediction.columns.has_entities(id) {
                        return held;
                    }
                    held.bytes.clone_into(&mut self.value);
                    let handle = |entity| prediction.spawns.to_scene(entity);
                    (self.info.types).map_entities(self.info[id].ty, &mut self.value, &handle);
                    Held {
                        bytes: &self.value,
                        ..held
                    }
                });
                world.set(id, entity.slot(), held)?;
            }
        }
        Ok(())
    }

    /// Whether an entity has left prediction without dying, so that it stays in the scene.
    fn has_other_owner(&self, from: &Sources<'_>, entity: Entity) -> bool {
        let owner = self.info.owner.and_then(|place| {
            let held = from.newest.held(place.component, entity.slot())?;
            Some(unsigned(&held.bytes[place.offset as usize..][..size_of::<PlayerId>()]) as u32)
        });
        from.newest.generation(entity.slot()) == Some(entity.generation())
            && (from.prediction.is_none() || owner != from.player.map(PlayerId::get))
    }
}
