//! The state hash: XXH3-64 of the stream that `docs/determinism.md` specifies.
//!
//! The stream names things rather than numbering them, and leaves out whatever is empty, so a
//! declaration that nothing uses does not change it.

use super::RawWorld;
use crate::content::Records;
use crate::mail::Queue;
use crate::primitives::bytes_of_slice;
use crate::reflect::{SchemaInfo, TypeId, Types};
use crate::storage::{DEAD, PAGE_SLOTS};
use std::hash::Hasher as _;
use twox_hash::XxHash3_64;

/// Values are gathered into pieces of about this size, where their NaNs are made alike.
const PIECE_BYTES: usize = 16 * 1024;

struct Stream<'a> {
    types: Types<'a>,
    hasher: XxHash3_64,
    piece: Vec<u8>,
}

impl<'a> Stream<'a> {
    fn new(types: Types<'a>) -> Self {
        Self {
            types,
            hasher: XxHash3_64::new(),
            piece: Vec::new(),
        }
    }

    fn number(&mut self, number: u64) {
        self.hasher.write(&number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.hasher.write(text.as_bytes());
    }

    /// Adds whole values of one type. `end_values` follows before anything else.
    fn values(&mut self, ty: TypeId, bytes: &[u8]) {
        self.piece.extend_from_slice(bytes);
        if self.piece.len() >= PIECE_BYTES {
            self.end_values(ty);
        }
    }

    fn end_values(&mut self, ty: TypeId) {
        if !self.piece.is_empty() {
            self.types.canonicalize_nans(ty, &mut self.piece);
            self.hasher.write(&self.piece);
            self.piece.clear();
        }
    }

    fn value(&mut self, ty: TypeId, bytes: &[u8]) {
        self.values(ty, bytes);
        self.end_values(ty);
    }

    /// Ends a list of named things. No name is empty.
    fn end_list(&mut self) {
        self.text("");
    }

    fn queue(&mut self, ty: TypeId, queue: &Queue) {
        self.number(queue.len() as u64);
        self.value(ty, queue.bytes());
    }
}

pub(crate) fn hash_content(info: &SchemaInfo<'_>, content: &Records) -> u64 {
    let mut stream = Stream::new(info.types);
    for (id, asset) in info.assets() {
        for (name, value) in content.records(id) {
            stream.text(asset.name);
            stream.text(name);
            stream.value(asset.ty, value.bytes());
        }
    }
    // No two declarations share a name, so the first text of an entry tells its kind.
    for (id, values) in content.singletons() {
        for (field, bytes) in values.fields(info, id) {
            stream.text(info[id].name);
            stream.text(field.name);
            stream.value(field.type_id, bytes);
        }
    }
    for (name, prefab) in content.prefabs() {
        stream.text(info[prefab.archetype()].name);
        stream.text(name);
        for part in prefab.parts() {
            stream.text(info[part.component].name);
            stream.number(part.enabled.into());
            stream.value(part.value.ty(), part.value.bytes());
        }
        stream.end_list();
    }
    stream.hasher.finish()
}

impl RawWorld {
    pub(crate) fn hash(&self) -> u64 {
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
        self.hash_slots(&mut stream);
        self.hash_columns(&mut stream);
        self.hash_messages(&mut stream);
        stream.hasher.finish()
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
            stream.hasher.write(bytes_of_slice(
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
                stream.hasher.write(bytes_of_slice(&[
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
        for (message, mailbox) in self.info.messages.iter().zip(&self.mail.boxes) {
            if !mailbox.waiting.is_empty() {
                let (mut parts, mut waiting) = (Vec::new(), Queue::new(self.info[message.ty].size));
                mailbox.delivery_order(&mut parts);
                parts
                    .into_iter()
                    .for_each(|(_, range)| waiting.extend(&mailbox.waiting, range));
                stream.text(message.name);
                stream.text("");
                stream.queue(message.ty, &waiting);
                for recipient in waiting.recipients() {
                    stream.number(recipient.map_or(u64::MAX, |player| player.get().into()));
                }
            }
            for (schedule, inbox) in mailbox
                .previous
                .iter()
                .filter(|(_, inbox)| !inbox.queue.is_empty())
            {
                stream.text(message.name);
                stream.text(self.info[*schedule].name);
                stream.queue(message.ty, &inbox.queue);
            }
        }
        stream.end_list();
    }
}
