//! What one client may have of the state, and how that changed in the latest frame.
//!
//! Invariant: the [`Update`]s that come out of here follow from what the client may see, in this frame
//! and the one before, and from nothing else. All that the client is sent follows from them.

use super::blocks::{BLOCK_SLOTS, PAGE_BLOCKS};
use super::changed_cells::CellChange;
use super::chunk::Fact;
use super::layout::{Cell, ENTITY_COLUMN, Key, hash_term};
use super::publisher::Publisher;
use mecs_runtime::delta::{Access, FrameList, PAGE_SLOTS, Reader, Viewer};
use mecs_runtime::primitives::Entity;
use std::collections::BTreeSet;

pub(super) struct Interest {
    viewer: Viewer,
    /// The blocks that have a slot which the client sees, in order.
    blocks: Vec<Block>,
    /// Of all that it sees.
    pub(super) hash: u64,
    /// The slots to which its access changed in this frame, by number and in order.
    pub(super) access_changes: FrameList<(usize, Access)>,
    /// The slots that have come into its sight, and have yet to be let in. Some may have left again.
    pub(super) waiting: BTreeSet<u32>,
    /// The entities that it lost in this frame, and those that died in its sight in the one before,
    /// which systems have only now heard of. Each says whether it died in this frame.
    lost: FrameList<(Entity, bool)>,
    suspects: Vec<u32>,
}

/// An `Access` for each of 64 slots.
#[derive(Default)]
struct Block {
    index: usize,
    visible: u64,

    owned: u64,
}

/// A cell that is no longer what the client knew.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub(super) key: Key,
    pub(super) fact: Fact,

    /// Whether the client's access to it changed, so that the journal has no base for it.
    pub(super) is_reset: bool,
}

impl Block {
    #[inline]
    fn access(&self, number: usize) -> Access {
        let has = |slots: u64| slots >> (number % BLOCK_SLOTS) & 1 != 0;
        Access {
            is_visible: has(self.visible),

            is_owned: has(self.owned),
        }
    }

    fn set(&mut self, number: usize, access: Access) {
        let bit = number % BLOCK_SLOTS;
        let set = |slots: &mut u64, is_set: bool| {
            *slots = *slots & !(1 << bit) | u64::from(is_set) << bit
        };
        set(&mut self.visible, access.is_visible);

        set(&mut self.owned, access.is_owned);
    }
}

impl Interest {
    pub(super) fn new(viewer: Viewer) -> Self {
        Self {
            viewer,
            blocks: Vec::new(),
            hash: 0,
            access_changes: FrameList::default(),
            lost: FrameList::default(),
            waiting: BTreeSet::new(),
            suspects: Vec::new(),
        }
    }

    fn find(&self, number: usize) -> Result<usize, usize> {
        self.blocks
            .binary_search_by_key(&(number / BLOCK_SLOTS), |block| block.index)
    }

    fn access(&self, number: usize) -> Access {
        self.find(number)
            .map_or(Access::default(), |at| self.blocks[at].access(number))
    }

    /// Whether the client has an entity, or has only just lost it.
    pub(super) fn saw(&self, publisher: &Publisher, entity: Entity) -> bool {
        let cell = publisher.journal.layout.cell(ENTITY_COLUMN, entity.slot());
        let exists = publisher
            .journal
            .latest(cell)
            .is_some_and(|it| it.generation == entity.generation());
        exists && self.access(cell.number()).is_visible
            || self.lost.binary_search_by_key(&entity, |it| it.0).is_ok()
    }

    /// Takes note of a new frame, and fills `updates` in order.
    pub(super) fn follow(
        &mut self,
        publisher: &Publisher,
        world: Reader<'_>,
        room: usize,
        updates: &mut Vec<Update>,
    ) {
        self.find_access_changes(publisher, world, room);
        self.lost.trim(0);
        self.lost
            .retain_mut(|(_, has_just_died)| std::mem::take(has_just_died));
        let mut news = News {
            publisher,
            world,
            updates,
            hash: self.hash,
            lost: &mut self.lost,
        };
        let changed = &publisher.changed_cells;
        let mut changing = self.access_changes.iter().map(|it| it.0).peekable();
        for block in self.blocks.iter().take_while(|_| !changed.is_empty()) {
            let mut slots = block.visible;
            while let Some(number) = changing.next_if(|number| number / BLOCK_SLOTS <= block.index)
            {
                slots &=
                    !(u64::from(number / BLOCK_SLOTS == block.index) << (number % BLOCK_SLOTS));
            }
            for &change in changed.of(block.index, slots) {
                news.add(change, [block.access(change.key.number()); 2]);
            }
        }
        let known_count = self.blocks.len();
        for &(number, access) in self.access_changes.iter() {
            let index = number / BLOCK_SLOTS;
            let found =
                self.blocks[..known_count].binary_search_by_key(&index, |block| block.index);
            if found.is_err()
                && self.blocks[known_count..]
                    .last()
                    .is_none_or(|last| last.index != index)
            {
                self.blocks.push(Block {
                    index,
                    ..Block::default()
                });
            }
            let last = self.blocks.len() - 1;
            let block = &mut self.blocks[found.unwrap_or(last)];
            news.add_slot(number, [block.access(number), access]);
            block.set(number, access);
        }
        self.hash = news.hash;
        if !self.access_changes.is_empty() {
            self.blocks.retain(|block| block.visible != 0);
            self.blocks.sort_by_key(|block| block.index);
            updates.sort_by_key(|update| update.key);
        }
        self.lost.sort_unstable();
    }

    /// Lets at most `room` entities into the client's sight. Any more wait for a later frame.
    fn find_access_changes(&mut self, publisher: &Publisher, world: Reader<'_>, mut room: usize) {
        // The first block has only the singletons.
        let visible = self
            .blocks
            .iter()
            .skip(1)
            .map(|it| (it.index - PAGE_BLOCKS, it.visible));
        let (is_new, mut suspects) = (self.blocks.is_empty(), std::mem::take(&mut self.suspects));
        self.viewer.look(
            world,
            &publisher.changes,
            (!is_new).then_some(visible),
            &mut suspects,
        );
        let (mut changes, mut waiting) = (
            std::mem::take(&mut self.access_changes),
            std::mem::take(&mut self.waiting),
        );
        changes.recycle();
        changes.extend(is_new.then_some((0, Access::EVERYTHING)));
        let change_of = |slot: u32| {
            let cell = publisher.journal.layout.cell(ENTITY_COLUMN, slot);
            let access = Some(self.viewer.access(world, slot));
            let access =
                access.filter(|it| it.is_visible && publisher.journal.latest(cell).is_some());
            (
                cell.number(),
                self.access(cell.number()),
                access.unwrap_or_default(),
            )
        };
        for slot in suspects.drain(..) {
            match change_of(slot) {
                (_, old, new) if old == new => {}
                (_, old, _) if !old.is_visible => _ = waiting.insert(slot),
                (number, _, new) => changes.push((number, new)),
            }
        }
        while room > 0
            && let Some(slot) = waiting.pop_first()
        {
            let (number, old, new) = change_of(slot);
            if old != new {
                changes.push((number, new));
                room -= 1;
            }
        }
        changes.sort_unstable_by_key(|it| it.0);
        changes.dedup();
        suspects.shrink_to(PAGE_SLOTS);
        (self.access_changes, self.waiting, self.suspects) = (changes, waiting, suspects);
    }
}

/// Turns the changes of a frame into one client's updates.
struct News<'a> {
    publisher: &'a Publisher,
    world: Reader<'a>,
    updates: &'a mut Vec<Update>,
    hash: u64,
    lost: &'a mut Vec<(Entity, bool)>,
}

impl News<'_> {
    /// Adds every cell of a slot, given the client's access before and after.
    fn add_slot(&mut self, number: usize, access: [Access; 2]) {
        let Publisher {
            journal,
            changed_cells,
            ..
        } = self.publisher;
        let mut changes = changed_cells
            .of(number / BLOCK_SLOTS, 1 << (number % BLOCK_SLOTS))
            .peekable();
        for column_page in journal.table.of_page(number / PAGE_SLOTS) {
            let cell = Cell::numbered(number, column_page.column);
            let change = changes
                .next_if(|it| it.key == cell.key())
                .copied()
                .unwrap_or_else(|| {
                    let held = journal.latest(cell);
                    CellChange {
                        key: cell.key(),
                        terms: [hash_term(cell, held); 2],
                        old_generation: held.map_or(0, |it| it.generation),
                    }
                });
            self.add(change, access);
        }
    }

    #[inline(always)]
    fn add(
        &mut self,
        CellChange {
            key,
            terms,
            old_generation,
        }: CellChange,
        access: [Access; 2],
    ) {
        let is_owner_only = self.publisher.journal.layout.columns[key.column()].is_owner_only;
        let allowed = access.map(|it| {
            if is_owner_only {
                it.is_owned
            } else {
                it.is_visible
            }
        });
        let [before, after] = [0, 1].map(|side| if allowed[side] { terms[side] } else { 0 });
        if before == after {
            return;
        }
        self.hash = self.hash.wrapping_sub(before).wrapping_add(after);
        let mut fact = if after == 0 {
            Fact::Absent
        } else {
            Fact::Present
        };
        if key.column() == ENTITY_COLUMN && before != 0 {
            let slot = key.cell().world_slot();
            // Whether it still has a replicated component is no longer the client's to know.
            let is_alive = self.world.generation(slot) == Some(old_generation);
            self.lost
                .push((Entity::new(slot, old_generation), !is_alive));
            if is_alive {
                fact = Fact::Hidden(old_generation);
            }
        }
        self.updates.push(Update {
            key,
            fact,
            is_reset: allowed[0] != allowed[1],
        });
    }
}
