//! Which of the entities that a client has lost only left its sight.
//!
//! An entity's cell says so, but only until another entity takes the slot.

use mecs_runtime::delta::Follower;
use mecs_runtime::primitives::Entity;
use std::collections::HashMap;

const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Hidden {
    /// By slot: those whose latest news is that they left sight, until the world is told.
    latest: HashMap<u32, Entity>,
    /// Those that lost their slots while out of sight, each with the frame that said so.
    replaced: HashMap<Entity, u64>,
    /// The history's floor at the last report. Every mirror has since been shown a later frame.
    floor: u64,
}

impl Hidden {
    /// Takes the latest news of a slot: who has left sight there, if anyone.
    pub(super) fn set_latest(&mut self, slot: u32, entity: Option<Entity>) {
        match entity {
            Some(entity) => self.latest.insert(slot, entity),
            None => self.latest.remove(&slot),
        };
    }

    pub(super) fn add_replaced(&mut self, entity: Entity, frame: u64) {
        self.replaced.insert(entity, frame);
    }

    pub(super) fn is_replaced(&self, entity: Entity) -> bool {
        self.replaced.contains_key(&entity)
    }

    /// Tells the world's views, and forgets what no mirror can need.
    pub(super) fn report(&mut self, world: &mut Follower<'_>, floor: u64) {
        let latest = std::mem::take(&mut self.latest).into_values();
        (latest.chain(self.replaced.keys().copied())).for_each(|it| world.note_hidden(it));
        let passed = std::mem::replace(&mut self.floor, floor);
        self.replaced.retain(|_, frame| *frame >= passed);
        self.replaced.shrink_to(2 * self.replaced.len());
    }

    /// What the number of slots does not bound.
    pub(super) fn memory_bytes(&self) -> usize {
        self.replaced.len() * ENTRY_BYTES
    }
}
