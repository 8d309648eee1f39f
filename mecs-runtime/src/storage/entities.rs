//! Which slots are alive, and each slot's generation.
//!
//! A slot's *stamp* is its generation, with the top bit set while it is dead, so one comparison
//! checks a handle. A slot that was never used is dead at generation 0. A slot is in `alive`
//! exactly when its stamp's top bit is clear.

use super::PAGE_SLOTS;
use crate::primitives::{BitSet, Entity, grow_gently, word_and_bit};

pub(crate) const DEAD: u32 = 1 << 31;

/// A slot that dies at this generation is never used again, so no handle ever comes back.
pub(crate) const GENERATION_MAX: u32 = DEAD - 1;

#[derive(Default)]
pub(crate) struct Entities {
    /// Whole pages. A page that only has reservations so far may be missing.
    pub(crate) stamps: Vec<u32>,
    pub(crate) alive: BitSet,
    /// How many are alive.
    pub(crate) count: usize,
    /// Spawned or despawned since the last publication.
    pub(crate) touched: BitSet,
    pub(crate) any_touched: bool,
}

impl Entities {
    #[inline(always)]
    pub(crate) fn is_alive(&self, entity: Entity) -> bool {
        self.matches(entity) && entity.generation() < DEAD
    }

    /// Like `is_alive`, for callers that go on to check a present bit, which no dead slot has.
    #[inline(always)]
    pub(crate) fn matches(&self, entity: Entity) -> bool {
        self.stamps.get(entity.slot() as usize) == Some(&entity.generation())
    }

    /// The entity in a live slot.
    #[inline(always)]
    pub(crate) fn at(&self, slot: u32) -> Entity {
        Entity::new(slot, self.stamps[slot as usize])
    }

    #[inline(always)]
    pub(crate) fn stamp(&self, slot: u32) -> u32 {
        self.stamps.get(slot as usize).copied().unwrap_or(DEAD)
    }

    /// The handle that the next entity in a free slot gets.
    #[inline(always)]
    pub(crate) fn next_in(&self, slot: u32) -> Entity {
        Entity::new(slot, (self.stamp(slot) & !DEAD) + 1)
    }

    /// The same for neighbouring slots of one page.
    #[inline]
    pub(super) fn extend_next(&self, slots: std::ops::Range<u32>, out: &mut Vec<Entity>) {
        let stamps = self.stamps.get(slots.start as usize..slots.end as usize);
        let stamps = slots.zip(stamps.unwrap_or(&[DEAD; PAGE_SLOTS]));
        out.extend(stamps.map(|(slot, stamp)| Entity::new(slot, (stamp & !DEAD) + 1)));
    }

    /// Makes a handle from `next_in` alive.
    #[inline(always)]
    pub(crate) fn revive(&mut self, entity: Entity) {
        let slot = entity.slot();
        debug_assert!(!self.alive.contains(slot));
        self.reach(slot);
        self.stamps[slot as usize] = entity.generation();
        self.alive.insert(slot);
        self.count += 1;
        self.touch(slot);
    }

    #[inline(always)]
    pub(super) fn kill(&mut self, entity: Entity) {
        self.stamps[entity.slot() as usize] |= DEAD;
        self.alive.remove(entity.slot());
        self.count -= 1;
        self.touch(entity.slot());
    }

    #[inline(always)]
    fn touch(&mut self, slot: u32) {
        let (word, bit) = word_and_bit(slot);
        if self.touched.insert_word(word, bit) {
            self.any_touched = true;
        }
    }

    /// Makes sure that a slot's page has stamps.
    #[inline(always)]
    pub(super) fn reach(&mut self, slot: u32) {
        if slot as usize >= self.stamps.len() {
            self.grow(slot);
        }
    }

    #[cold]
    fn grow(&mut self, slot: u32) {
        grow_gently(
            &mut self.stamps,
            (slot as usize / PAGE_SLOTS + 1) * PAGE_SLOTS,
            DEAD,
        );
    }

    pub(super) fn clone_from(&mut self, source: &Self) {
        self.stamps.clone_from(&source.stamps);
        self.alive.clone_from(&source.alive);
        self.touched.clone_from(&source.touched);
        (self.count, self.any_touched) = (source.count, source.any_touched);
    }
}
