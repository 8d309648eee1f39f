//! The state hash: XXH3-64 of the stream that `docs/determinism.md` specifies.
//!
//! The stream names things rather than numbering them, and leaves out whatever is empty, so a
//! declaration that nothing uses does not change it.

use super::RawWorld;
use crate::hash::Stream;

use crate::primitives::bytes_of_slice;

use crate::storage::{DEAD, PAGE_SLOTS};

impl RawWorld {
    pub(crate) fn hash(&self) -> u64 {
        self.hash_of(true)
    }

    /// The hash without the generations of dead slots, at a cost that follows the living.
    pub(crate) fn living_hash(&self) -> u64 {
        self.hash_of(false)
    }

    fn hash_of(&self, has_dead_slots: bool) -> u64 {
        let mut stream = Stream::new(self.info.types);
        stream.number(self.seed);
        stream.number(self.tick);
        stream.number(self.content.hash(self.info));
        for (schedule, &count) in self
            .info
            .schedules
            .iter()
            .zip(&self.run_counts)
            .filter(|(_, count)| **count > 0)
        {
            stream.text(schedule.name);
            stream.number(count);
        }
        stream.end_list();
        self.hash_players(&mut stream);
        if has_dead_slots {
            self.hash_slots(&mut stream);
        } else {
            let entities = &self.store.entities;
            (entities.alive.iter()).for_each(|slot| stream.number(entities.at(slot).to_bits()));
        }
        self.hash_columns(&mut stream);
        self.hash_messages(&mut stream);
        for id in self.store.resources.ids() {
            let bytes = self.store.resources.any(id).to_bytes();
            stream.text(self.info[id].name);
            stream.number(bytes.len() as u64);
            stream.bytes(&bytes);
        }
        for ((rule, player), entities) in self.sight.in_range(&self.store) {
            stream.text(rule);
            stream.number(player.get().into());
            stream.number(entities.len() as u64);
            stream.bytes(bytes_of_slice(&entities));
        }
        stream.finish()
    }

    fn hash_players(&self, stream: &mut Stream<'_>) {
        let players = &self.mail.players;
        stream.number(players.joined_count.into());
        stream.number(players.announced_count.into());
        for set in [&players.present, &players.leaving] {
            stream.number(set.len() as u64);
            set.iter()
                .for_each(|player| stream.number(player.get().into()));
        }
    }

    fn hash_slots(&self, stream: &mut Stream<'_>) {
        stream.number(self.allocator.archetypes.len() as u64);
        let pages = self.store.entities.stamps.as_chunks::<PAGE_SLOTS>().0;
        for (page, archetype) in self.allocator.archetypes.iter().enumerate() {
            stream.text(archetype.map_or("", |id| self.info[id].name));
            stream.bytes(bytes_of_slice(
                pages.get(page).unwrap_or(&[DEAD; PAGE_SLOTS]),
            ));
        }
    }

    fn hash_columns(&self, stream: &mut Stream<'_>) {
        for (component, column) in self.info.components.iter().zip(&self.store.columns) {
            let word_count = column.present.words().count();
            if word_count == 0 {
                continue;
            }
            stream.text(component.name);
            stream.number(word_count as u64);
            for (word, present) in column.present.words() {
                stream.bytes(bytes_of_slice(&[
                    word as u64,
                    present,
                    column.active().word(word),
                ]));
            }
            for (word, present) in column.present.words() {
                column.for_each_run(word, present, |bytes| stream.values(component.ty, bytes));
            }
            stream.end_values(component.ty);
        }
        stream.end_list();
    }

    fn hash_messages(&self, stream: &mut Stream<'_>) {
        for (id, schedule, queue) in self.in_flight() {
            stream.text(self.info[id].name);
            stream.text(schedule.map_or("", |id| self.info[id].name));
            stream.number(queue.len() as u64);
            stream.value(self.info[id].ty, queue.bytes());
            for recipient in queue.recipients().iter().filter(|_| schedule.is_none()) {
                stream.number(recipient.map_or(u64::MAX, |player| player.get().into()));
            }
        }
        stream.end_list();
    }
}
