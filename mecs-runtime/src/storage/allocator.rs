//! Hands out slots.
//!
//! Each page belongs to one archetype for good, and the pages of an archetype are its *pool*. A
//! spawn takes the lowest free slot of its pool, or else the first slot of a new page at the end.
//! Which slot that is follows from the world's state alone: what a pool remembers only shortens the
//! search.

use super::entities::GENERATION_MAX;
use super::{PAGE_SLOTS, PAGE_WORDS, PageBits};
use crate::primitives::{BitSet, Entity, grow_gently, slot_at, word_and_bit};
use crate::reflect::ArchetypeId;

/// Slots are 32 bits.
const PAGE_COUNT_MAX: usize = u32::MAX as usize / PAGE_SLOTS;

#[derive(Default)]
pub(crate) struct Allocator {
    /// By page; `None` holds bare entities.
    pub(crate) archetypes: Vec<Option<ArchetypeId>>,
    /// One bit for each slot that is neither alive, reserved nor retired.
    free: Vec<u64>,
    /// The bare pool, then one for each archetype.
    pools: Vec<Pool>,
}

#[derive(Clone)]
struct Pool {
    /// A word of one of the pool's pages, with no free slot of the pool below it; or `usize::MAX`.
    lowest_word: usize,
    /// Every page of the pool that has a free slot, and perhaps full ones.
    open_pages: BitSet,
}

#[inline(always)]
fn pool_index(archetype: Option<ArchetypeId>) -> usize {
    archetype.map_or(0, |id| id.index() + 1)
}

impl Allocator {
    pub(crate) fn new(archetype_count: usize) -> Self {
        let pool = Pool {
            lowest_word: usize::MAX,
            open_pages: BitSet::default(),
        };
        Self {
            pools: vec![pool; archetype_count + 1],
            ..Self::default()
        }
    }

    #[inline(always)]
    fn lowest_free_word(&mut self, archetype: Option<ArchetypeId>) -> usize {
        let word = self.pools[pool_index(archetype)].lowest_word;
        match self.free.get(word) {
            None | Some(0) => self.find_free_word(archetype),
            Some(_) => word,
        }
    }

    /// Takes what up to `count` calls of `take` would, as far as those slots are neighbours in a word.
    #[inline]
    pub(super) fn take_run(
        &mut self,
        archetype: ArchetypeId,
        count: usize,
    ) -> std::ops::Range<u32> {
        let word = self.lowest_free_word(Some(archetype));
        let (bits, start) = (self.free[word], self.free[word].trailing_zeros());
        let length = (bits >> start).trailing_ones().min(count as u32);
        self.free[word] &= u64::MAX.unbounded_shl(start + length);
        let first = slot_at(word, start as usize);
        first..first + length
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, archetype: Option<ArchetypeId>) -> u32 {
        let word = self.lowest_free_word(archetype);
        let bits = &mut self.free[word];
        let bit = bits.trailing_zeros() as usize;
        *bits &= *bits - 1;
        slot_at(word, bit)
    }

    /// Takes a slot that another world chose. Pages up to it are added as bare ones.
    pub(crate) fn claim(&mut self, slot: u32) {
        while self.archetypes.len() <= slot as usize / PAGE_SLOTS {
            self.add_page(None);
        }
        let (word, bit) = word_and_bit(slot);
        self.free[word] &= !bit;
    }

    /// Takes back the slot of an entity that has just died.
    #[inline(always)]
    pub(crate) fn release(&mut self, entity: Entity) {
        if entity.generation() == GENERATION_MAX {
            return;
        }
        let (word, bit) = word_and_bit(entity.slot());
        let had_room = self.free[word] != 0;
        self.free[word] |= bit;
        // A word with room is in an open page already, and not below its pool's lowest word.
        if !had_room {
            let page = word / PAGE_WORDS;
            let pool = &mut self.pools[pool_index(self.archetypes[page])];
            pool.open_pages.insert(page as u32);
            pool.lowest_word = pool.lowest_word.min(word);
        }
    }

    #[cold]
    fn find_free_word(&mut self, archetype: Option<ArchetypeId>) -> usize {
        let index = pool_index(archetype);
        loop {
            let open = self.pools[index].open_pages.iter().next();
            let page = open.map_or_else(|| self.add_page(archetype), |page| page as usize);
            let pool = &mut self.pools[index];
            if let Some(word) =
                (page * PAGE_WORDS..(page + 1) * PAGE_WORDS).find(|&word| self.free[word] != 0)
            {
                pool.lowest_word = word;
                return word;
            }
            pool.open_pages.remove(page as u32);
        }
    }

    pub(crate) fn add_page(&mut self, archetype: Option<ArchetypeId>) -> usize {
        let page = self.archetypes.len();
        assert!(
            page < PAGE_COUNT_MAX,
            "the world has used all of its 2^32 slots"
        );
        self.archetypes.push(archetype);
        grow_gently(&mut self.free, (page + 1) * PAGE_WORDS, u64::MAX);
        self.pools[pool_index(archetype)]
            .open_pages
            .insert(page as u32);
        page
    }

    /// Adds the next page of a saved world, before any slot has been taken.
    pub(super) fn restore_page(&mut self, archetype: Option<ArchetypeId>, free: PageBits) {
        let page = self.add_page(archetype);
        self.free[page * PAGE_WORDS..][..PAGE_WORDS].copy_from_slice(&free);
        let pool = &mut self.pools[pool_index(archetype)];
        pool.lowest_word = pool.lowest_word.min(page * PAGE_WORDS);
    }

    pub(crate) fn clone_from(&mut self, source: &Self) {
        self.archetypes.clone_from(&source.archetypes);
        self.free.clone_from(&source.free);
        for (pool, from) in self.pools.iter_mut().zip(&source.pools) {
            pool.lowest_word = from.lowest_word;
            pool.open_pages.clone_from(&from.open_pages);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::{DEAD, Entities};

    #[test]
    fn stale_handles_stay_dead_when_a_generation_is_about_to_wrap() {
        let (mut allocator, mut entities) = (Allocator::new(0), Entities::default());
        entities.stamps = vec![DEAD; PAGE_SLOTS];
        entities.stamps[0] = DEAD | (GENERATION_MAX - 2);
        let mut dead = vec![Entity::NONE, Entity::new(0, 1)];
        for (slot, generation) in [(0, GENERATION_MAX - 1), (0, GENERATION_MAX), (1, 1), (1, 2)] {
            let entity = entities.next_in(allocator.take(None));
            assert_eq!(entity, Entity::new(slot, generation));
            entities.revive(entity);
            assert!(entities.is_alive(entity));
            assert!(!dead.iter().any(|&stale| entities.matches(stale)));
            entities.kill(entity);
            allocator.release(entity);
            dead.push(entity);
        }
    }
}
