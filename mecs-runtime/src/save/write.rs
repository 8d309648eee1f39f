//! Writes a save. Each page of a column is a frame, so it is checksummed while it is in cache.

use super::bundle::{format_for, write_content};
use super::frames::{FRAME_OVERHEAD_BYTES, FileKind, FrameWriter, Put};
use super::messages::write_messages;
use super::tables::write_tables;
use super::tag;
use crate::primitives::{PlayerId, bytes_of_slice};
use crate::reflect::{ComponentId, Storage, TypeId, Types};
use crate::storage::{DEAD, PAGE_SLOTS, PAGE_WORDS, PageBits, page_bits};
use crate::world::RawWorld;
use std::collections::BTreeSet;

impl RawWorld {
    /// Reuses the memory of `buffer`.
    pub(crate) fn save(&self, buffer: Vec<u8>) -> Vec<u8> {
        assert!(
            !self.scheduler.running,
            "a system panicked and left this world in the middle of a tick, so it cannot be saved"
        );
        let is_thin = self.is_thin();
        let format = if is_thin {
            2
        } else {
            format_for(self.info, &self.content)
        };
        let mut writer = FrameWriter::of_format(FileKind::Save, format, buffer);
        write_tables(&mut writer, self.info);
        writer.frame(tag::WORLD, |out| self.write_counters(out));
        write_content(&mut writer, self.info, &self.content);
        if is_thin {
            self.write_thin_slots(&mut writer);
        } else {
            writer.bytes.reserve(self.store_bytes_max());
            self.write_slots(&mut writer);
        }
        let is_singleton = |id: &ComponentId| self.info[*id].storage == Storage::Singleton;
        let ids = || self.info.components().map(|(id, _)| id);
        for id in ids().filter(|id| !is_singleton(id)) {
            match is_thin {
                true => self.write_thin_column(&mut writer, id),
                false => self.write_column(&mut writer, id),
            }
        }
        for id in ids().filter(is_singleton) {
            let value = self.store.column(id).bytes(0).expect("it has one value");
            writer.frame(tag::SINGLETON, |out| {
                out.put_u32(id.0);
                put_values(out, self.info.types, self.info[id].ty, value);
            });
        }
        for id in self.store.resources.ids() {
            writer.frame(tag::RESOURCE, |out| {
                out.put_u32(id.0);
                out.extend(self.store.resources.any(id).to_bytes());
            });
        }
        write_messages(&mut writer, self);
        for ((rule, player), entities) in self.sight.in_range(&self.store) {
            writer.frame(tag::IN_RANGE, |out| {
                out.put_u32(player.get());
                out.put_text(rule);
                entities
                    .iter()
                    .for_each(|entity| out.put_u32(entity.slot()));
            });
        }
        for (entity, name) in &self.names {
            if self.store.entities.is_alive(*entity) {
                writer.frame(tag::NAME, |out| {
                    out.put_u32(entity.slot());
                    out.put_text(name);
                });
            }
        }
        writer.finish()
    }

    /// Enough for the slots and columns, so that the bulk of a save is not moved as it grows.
    fn store_bytes_max(&self) -> usize {
        const FRAME_BYTES: usize = FRAME_OVERHEAD_BYTES + 8 + 2 * size_of::<PageBits>();
        const SPARE_BYTES: usize = 4096;
        let columns = self.store.columns.iter().map(|column| {
            column.present.count() * column.shape.size + column.filled_pages().count() * FRAME_BYTES
        });
        let slots = self.allocator.archetypes.len() * (FRAME_BYTES + 4 * PAGE_SLOTS);
        slots + columns.sum::<usize>() + SPARE_BYTES
    }

    fn write_counters(&self, out: &mut Vec<u8>) {
        out.put_u64(self.seed);
        out.put_u64(self.tick);
        // The tick and startup schedules keep no count.
        self.run_counts[2..]
            .iter()
            .for_each(|&count| out.put_u64(count));
        let players = &self.mail.players;
        out.put_u32(players.joined_count);
        out.put_u32(players.announced_count);
        put_players(out, &players.present);
        put_players(out, &players.leaving);
        out.put_size(self.allocator.archetypes.len());
    }

    fn write_slots(&self, writer: &mut FrameWriter) {
        let pages = self.store.entities.stamps.as_chunks::<PAGE_SLOTS>().0;
        for (page, archetype) in self.allocator.archetypes.iter().enumerate() {
            writer.frame(tag::SLOTS, |out| {
                out.put_size(page);
                out.put_u32(archetype.map_or(0, |id| id.0 + 1));
                out.extend_from_slice(bytes_of_slice(
                    pages.get(page).unwrap_or(&[DEAD; PAGE_SLOTS]),
                ));
            });
        }
    }

    fn write_column(&self, writer: &mut FrameWriter, id: ComponentId) {
        let column = self.store.column(id);
        for page in column.filled_pages() {
            writer.frame(tag::COMPONENT, |out| {
                let present = page_bits(&column.present, page);
                out.put_u32(id.0);
                out.put_size(page);
                out.extend_from_slice(bytes_of_slice(&present));
                if column.shape.enableable {
                    out.extend_from_slice(bytes_of_slice(&page_bits(&column.enabled, page)));
                }
                put_page_values(out, self, id, page);
            });
        }
    }
}

/// Appends the values that a component has in a page.
pub(super) fn put_page_values(out: &mut Vec<u8>, world: &RawWorld, id: ComponentId, page: usize) {
    let (column, start) = (world.store.column(id), out.len());
    if column.shape.size == 0 {
        return;
    } else if let Some(values) = column.full_page(page) {
        out.extend_from_slice(values);
    } else {
        for word in page * PAGE_WORDS..(page + 1) * PAGE_WORDS {
            column.for_each_run(word, u64::MAX, |values| out.extend_from_slice(values));
        }
    }
    (world.info.types).canonicalize_nans(world.info[id].ty, &mut out[start..]);
}

fn put_players(out: &mut Vec<u8>, players: &BTreeSet<PlayerId>) {
    out.put_size(players.len());
    players.iter().for_each(|player| out.put_u32(player.get()));
}

/// Appends values of one type. The bits of a NaN are not state, so all are written alike.
pub(crate) fn put_values(out: &mut Vec<u8>, types: Types<'_>, ty: TypeId, values: &[u8]) {
    let start = out.len();
    out.extend_from_slice(values);
    types.canonicalize_nans(ty, &mut out[start..]);
}
