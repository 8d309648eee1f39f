//! The client's end: a world whose slots, generations and values another world dictates.

use super::{Assets, GENERATION_MAX, Held, Reader};
use crate::primitives::{Entity, PlayerId};
use crate::reflect::{ComponentId, InvalidBytes, MessageId, Recipient, Storage};
use crate::world::{RawWorld, World};

/// The world of a client. Views and indexes follow these edits as they follow any other.
pub struct Follower<'w>(&'w mut RawWorld);

impl<'w> Follower<'w> {
    /// Erases a world's types.
    pub fn new<S>(world: &'w mut World<S>) -> Self {
        Self::of(&mut world.raw)
    }

    pub(super) fn of(world: &'w mut RawWorld) -> Self {
        world.begin_edit();
        Self(world)
    }

    /// The world, to read.
    pub fn reader(&self) -> Reader<'_> {
        Reader(self.0)
    }

    /// Sets the tick that the world reports.
    pub fn set_now(&mut self, tick: u64) {
        self.0.tick = tick;
    }

    /// Despawns what lives in a slot, and puts a bare entity of this generation there, if any.
    /// Memory grows with the highest slot, which the caller has to bound.
    ///
    /// # Panics
    /// If no live entity can have the generation.
    pub fn replace_entity(&mut self, slot: u32, generation: Option<u32>) {
        let old = self.reader().generation(slot);
        let RawWorld {
            store, allocator, ..
        } = self.0;
        if let Some(old) = old {
            store.despawn(Entity::new(slot, old), allocator);
        }
        if let Some(generation) = generation {
            assert!((1..=GENERATION_MAX).contains(&generation));
            allocator.claim(slot);
            store.entities.revive(Entity::new(slot, generation));
        }
    }

    /// Has the next update of each view report all that it knows as changed.
    pub fn touch_everything(&mut self) {
        self.0.feeds.add_everything();
    }

    /// Tells views that an entity's despawn only means that it has left sight.
    pub fn note_hidden(&mut self, entity: Entity) {
        self.0.feeds.add_hidden(entity);
    }

    fn write(
        &mut self,
        id: ComponentId,
        slot: u32,
        bytes: &[u8],
        enabled: bool,
    ) -> Result<(), InvalidBytes> {
        let column = self.0.store.column(id);
        let shape = column.shape;
        if !(column.takes_any_bytes && bytes.len() == shape.size
            || column.bytes(slot) == Some(bytes))
        {
            self.0.info.types.check(self.0.info[id].ty, bytes)?;
        }
        let entity = match (shape.storage, self.reader().generation(slot)) {
            (Storage::Singleton, _) => Entity::NONE,
            (Storage::Resource, _) | (_, None) => return Ok(()),
            (_, Some(generation)) => Entity::new(slot, generation),
        };
        #[allow(unsafe_code)]
        // SAFETY: the shape is the column's, the bytes are a value, and the slot is a live
        // entity's or a singleton's.
        unsafe {
            self.0.store.write(id, shape, entity.slot(), bytes)
        };
        if shape.enableable {
            self.0.store.set_enabled(id, entity, enabled);
        }
        Ok(())
    }

    /// Sets a singleton, or a component of the entity in a slot, or with `None` takes that away. A
    /// dead slot stays empty, and a singleton stays.
    ///
    /// # Errors
    /// If the bytes are no value of the component. Nothing has changed then.
    #[inline]
    pub fn set(
        &mut self,
        id: ComponentId,
        slot: u32,
        held: Option<Held<'_>>,
    ) -> Result<(), InvalidBytes> {
        match held {
            Some(held) => return self.write(id, slot, held.bytes, held.enabled),
            None => self.erase(id, slot),
        }
        Ok(())
    }

    fn erase(&mut self, id: ComponentId, slot: u32) {
        let shape = self.0.store.column(id).shape;
        if shape.storage.is_on_entities() {
            self.0.store.erase(id, shape, slot);
        }
    }

    /// Replaces the world's content.
    ///
    /// # Panics
    /// If the records are of another schema.
    pub fn set_assets(&mut self, assets: Assets) {
        assert!(std::ptr::eq(assets.info, self.0.info));
        self.0.set_content(assets.records);
    }

    /// Frees memory once most entities have gone, as the end of a tick does. The history keeps what
    /// tick `oldest` can ask about.
    pub fn shrink_if_emptied(&mut self, oldest: u64) {
        self.0.shrink_if_emptied(oldest);
    }

    /// Forgets the messages that [`World::sent`] reports.
    pub fn clear_messages(&mut self) {
        let boxes = &mut self.0.mail.boxes;
        boxes.iter_mut().for_each(|mailbox| mailbox.sent.clear());
    }

    /// Adds to the messages that [`World::sent`] reports.
    ///
    /// # Errors
    /// If the bytes are no value of the message.
    ///
    /// # Panics
    /// If the message does not go to clients.
    pub fn add_message(
        &mut self,
        id: MessageId,
        recipient: Option<PlayerId>,
        bytes: &[u8],
    ) -> Result<(), InvalidBytes> {
        let info = self.0.info;
        assert_eq!(info[id].to, Recipient::Clients);
        info.types.check(info[id].ty, bytes)?;
        let sent = &mut self.0.mail.boxes[id.index()].sent;
        #[allow(unsafe_code)]
        // SAFETY: the bytes were just checked.
        unsafe {
            sent.push_addressed(bytes, recipient)
        };
        Ok(())
    }

    /// Hands those messages to the world's views, as the end of a tick does.
    pub fn publish_messages(&mut self) {
        self.0.feeds.add_messages(&self.0.mail);
    }
}
