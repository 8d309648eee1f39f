//! Who has gained or lost a component since the last tick began, for `Added` and `Removed`.
//!
//! Gains need no record: an entity that has the component, and is not `known`, has gained it. A
//! loss is recorded as it happens, since the value goes. A slot has at most one, that of the entity
//! which was known in it, and the loss counts for nothing while that entity has the component again.
//!
//! The messages that follow from this are state, and the rest is not.

use super::Entities;
use crate::primitives::{BitSet, Bits, Entity, bytes_of, grow_gently, slot_at};

#[derive(Clone, Default)]
pub(crate) struct Watch {
    /// The slots whose entities have had the component ever since the tick began.
    known: BitSet,
    /// Every slot that has gained it, once touches are published, and perhaps others.
    pub(super) touched: BitSet,
    /// The slots that have a loss, and by slot where that starts in `losses`.
    lost: BitSet,
    starts: Vec<usize>,
    /// For each loss, the entity and its last value.
    losses: Vec<u8>,
}

const ENTITY_BYTES: usize = size_of::<Entity>();

impl Watch {
    /// Notes that an entity is losing this value.
    #[cold]
    pub(super) fn erase(&mut self, entity: Entity, value: &[u8]) {
        let slot = entity.slot();
        if self.known.remove(slot) {
            self.add_loss(entity, value);
        } else if self.loser(slot) == Some(entity) {
            let start = self.starts[slot as usize] + ENTITY_BYTES;
            self.losses[start..][..value.len()].copy_from_slice(value);
        }
    }

    fn add_loss(&mut self, entity: Entity, value: &[u8]) {
        grow_gently(&mut self.starts, entity.slot() as usize + 1, 0);
        self.starts[entity.slot() as usize] = self.losses.len();
        self.lost.insert(entity.slot());
        self.losses.extend_from_slice(bytes_of(&entity));
        self.losses.extend_from_slice(value);
    }

    fn loser(&self, slot: u32) -> Option<Entity> {
        self.loss(slot, 0).map(|loss| loss.0)
    }

    /// The entity that has lost a value of this size in a slot, and that value.
    pub(crate) fn loss(&self, slot: u32, size: usize) -> Option<(Entity, &[u8])> {
        self.lost.contains(slot).then(|| {
            let (entity, rest) = self.losses[self.starts[slot as usize]..].split_at(ENTITY_BYTES);
            (bytemuck::pod_read_unaligned(entity), &rest[..size])
        })
    }

    /// Who has gained the component, in order. With `is_published`, the cost follows the touches.
    pub(crate) fn added<'a>(
        &'a self,
        present: &'a BitSet,
        entities: &'a Entities,
        is_published: bool,
    ) -> impl Iterator<Item = Entity> {
        let candidates = if is_published { &self.touched } else { present };
        let slots = candidates.words().flat_map(|(word, bits)| {
            let gained = bits & present.word(word) & !self.known.word(word);
            Bits(gained).map(move |bit| slot_at(word, bit))
        });
        (slots.map(|slot| entities.at(slot))).filter(|&it| self.loser(it.slot()) != Some(it))
    }

    /// Who has lost it, in order, with their last values.
    pub(crate) fn removed<'a>(
        &'a self,
        present: &'a BitSet,
        entities: &'a Entities,
        size: usize,
    ) -> impl Iterator<Item = (Entity, &'a [u8])> {
        let losses = self
            .lost
            .iter()
            .filter_map(move |slot| self.loss(slot, size));
        losses.filter(|&(entity, _)| !(entities.matches(entity) && present.contains(entity.slot())))
    }

    /// Starts the next tick's record, after touches have been published.
    pub(crate) fn restart(&mut self, present: &BitSet) {
        for (word, bits) in self.touched.words() {
            self.known.insert_word(word, bits & present.word(word));
        }
        self.touched.clear();
        if !self.losses.is_empty() {
            self.lost.clear();
            self.losses.clear();
        }
    }

    /// The record from which these messages follow. It passes over any that cannot be true.
    pub(crate) fn of<'a>(
        present: &BitSet,
        entities: &Entities,
        added: impl Iterator<Item = Entity>,
        removed: impl Iterator<Item = (Entity, &'a [u8])>,
    ) -> Self {
        let mut watch = Self {
            known: present.clone(),
            touched: present.clone(),
            ..Self::default()
        };
        for entity in added.filter(|&entity| entities.is_alive(entity)) {
            watch.known.remove(entity.slot());
        }
        for (entity, value) in removed {
            if (entity.slot() as usize) < entities.stamps.len()
                && !watch.known.contains(entity.slot())
            {
                watch.add_loss(entity, value);
            }
        }
        watch
    }

    /// Copies another, reusing this one's memory.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.known.clone_from(&source.known);
        self.touched.clone_from(&source.touched);
        self.lost.clone_from(&source.lost);
        let end = source.lost.iter().last().map_or(0, |slot| slot + 1);
        source.starts[..end as usize].clone_into(&mut self.starts);
        self.losses.clone_from(&source.losses);
    }
}
