//! Reads a save in one pass, checking each frame before any of it reaches the world.
#![allow(unsafe_code)]

use super::budget::Budget;
use super::bundle::read_content;
use super::cursor::Cursor;
use super::frames::{FileKind, FrameReader};
use super::messages::read_messages;
use super::migrate::Migrator;
use super::options::RawOptions;
use super::tables::Tables;
use super::{LoadError, tag, thin};
use crate::content::BoxedValue;
use crate::primitives::{Bits, Entity, PlayerId, slot_at};
use crate::reflect::{ComponentId, SchemaInfo, Storage};

use crate::storage::{PAGE_SLOTS, PAGE_WORDS, PageBits, page_bits};
use crate::world::RawWorld;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Slots are 32 bits.
const PAGE_COUNT_MAX: usize = u32::MAX as usize / PAGE_SLOTS;
/// Counts stay far enough below the end of a `u64` that running on cannot overflow them.
const COUNT_MAX: u64 = 1 << 62;

// What things cost in memory, with room for the growth of their tables.
const SLOT_PAGE_BYTES: usize = 4 * PAGE_SLOTS + 512;
/// A column has bits and pointers for every page up to its last.
const COLUMN_REACH_BYTES: usize = 256;
/// The least that a column or a pool of slots allocates.
const FIRST_USE_BYTES: usize = 2048;
/// A sparse column's table for one word.
const SPARSE_WORD_BYTES: usize = 768;
const PLAYER_BYTES: usize = 32;
const IN_RANGE_BYTES: usize = 256;
const NAME_BYTES: usize = 128;

pub(crate) fn load(
    bytes: &[u8],
    info: &'static SchemaInfo<'static>,
    options: &RawOptions,
) -> Result<RawWorld, LoadError> {
    let mut frames = FrameReader::new(FileKind::Save, bytes)?;
    let mut budget = Budget::new(options.memory_limit_bytes);
    let tables = Tables::read(&mut frames, &mut budget)?;
    let mut migrator = Migrator::new(tables.info(), info, options, &mut budget);
    let mut world = new_world(info, migrator.budget)?;
    read_world(&mut frames, &mut migrator, &mut world)?;
    Ok(world)
}

pub(super) fn new_world(
    info: &'static SchemaInfo<'static>,
    budget: &mut Budget,
) -> Result<RawWorld, LoadError> {
    for component in info.components {
        if component.storage == Storage::Singleton {
            budget.pay(1, FIRST_USE_BYTES + info[component.ty].size)?;
        }
    }
    Ok(RawWorld::new(info, 0))
}

/// Reads the frames after the tables into a new world of the migrator's new schema.
pub(super) fn read_world(
    frames: &mut FrameReader<'_>,
    migrator: &mut Migrator<'_>,
    world: &mut RawWorld,
) -> Result<(), LoadError> {
    let mut reader = WorldReader {
        reaches: vec![0; migrator.new.components.len()],
        page_archetypes: Vec::new(),
        used_archetypes: BTreeSet::new(),
        migrator,
        world,
    };
    let page_count = reader.counters(frames.expect(tag::WORLD)?)?;
    reader.world.content = Arc::new(read_content(frames, reader.migrator)?);
    reader.slots(frames, page_count)?;
    let mut last = None;
    while let Some(input) = frames.take(tag::COMPONENT)? {
        reader.column(input, &mut last)?;
    }
    while let Some(input) = frames.take(tag::THIN_COMPONENT)? {
        reader.thin_column(input, &mut last)?;
    }
    reader.complete_archetypes()?;
    for (id, component) in reader.migrator.old.components() {
        if component.storage == Storage::Singleton {
            reader.singleton(frames.expect(tag::SINGLETON)?, id)?;
        }
    }
    for (id, component) in reader.migrator.old.components() {
        if component.storage == Storage::Resource {
            reader.resource(frames.expect(tag::RESOURCE)?, id)?;
        }
    }
    read_messages(frames, reader.migrator, reader.world)?;
    reader.world.store.forget_links();
    let mut last = None;
    while let Some(input) = frames.take(tag::IN_RANGE)? {
        reader.in_range(input, &mut last)?;
    }
    let mut last = None;
    while let Some(input) = frames.take(tag::NAME)? {
        reader.name(input, &mut last)?;
    }
    frames.finish()?;
    migrator.verdict()
}

struct WorldReader<'r, 'a> {
    migrator: &'r mut Migrator<'a>,
    world: &'r mut RawWorld,
    /// By today's component id: how many pages its tables have been paid up to.
    reaches: Vec<usize>,
    /// By page: its archetype in the file's table.
    page_archetypes: Vec<Option<usize>>,
    used_archetypes: BTreeSet<usize>,
}

impl WorldReader<'_, '_> {
    /// Returns the number of pages.
    fn counters(&mut self, mut input: Cursor<'_>) -> Result<usize, LoadError> {
        let count = |input: &mut Cursor<'_>| {
            let count = input.u64()?;
            input.require(count <= COUNT_MAX, "a count of ticks or runs is too large")?;
            Ok(count)
        };
        self.world.seed = input.u64()?;
        self.world.tick = count(&mut input)?;
        for (id, schedule) in self
            .migrator
            .old
            .schedules()
            .filter(|(id, _)| id.is_named())
        {
            let runs = count(&mut input)?;
            match self.migrator.schedules[id.index()] {
                Some(id) => self.world.run_counts[id.index()] = runs,
                None => {
                    let place = || format!("its count of runs, {runs}");
                    (self.migrator).lose_declaration(
                        "schedule",
                        schedule.name,
                        usize::from(runs > 0),
                        &place,
                    )?;
                }
            }
        }
        self.players(&mut input)?;
        let page_count = input.index(PAGE_COUNT_MAX + 1)?;
        input.finish()?;
        Ok(page_count)
    }

    fn players(&mut self, input: &mut Cursor<'_>) -> Result<(), LoadError> {
        let (joined, announced) = (input.u32()?, input.u32()?);
        let mut read_set = || -> Result<BTreeSet<PlayerId>, LoadError> {
            let mut last = None;
            let players = (0..input.u32()?).map(|_| {
                let number = input.u32()?;
                input.ascend(&mut last, number)?;
                input.require((1..=joined).contains(&number), "a player never joined")?;
                self.migrator.budget.pay(1, PLAYER_BYTES)?;
                Ok(PlayerId::new(number))
            });
            players.collect()
        };
        let (present, leaving) = (read_set()?, read_set()?);
        let unannounced =
            (present.iter().chain(&leaving)).filter(|player| player.get() > announced);
        input.require(
            present.is_disjoint(&leaving)
                && joined.checked_sub(announced).map(|count| count as usize)
                    == Some(unannounced.count()),
            "the players do not add up",
        )?;
        let players = &mut self.world.mail.players;
        (players.joined_count, players.announced_count) = (joined, announced);
        (players.present, players.leaving) = (present, leaving);
        Ok(())
    }

    fn slots(&mut self, frames: &mut FrameReader<'_>, page_count: usize) -> Result<(), LoadError> {
        let is_thin = frames.peek() == Some(tag::THIN_SLOTS);
        if !is_thin && frames.bytes_left() / (4 * PAGE_SLOTS) < page_count {
            return Err(LoadError::Cut);
        }
        self.migrator.budget.pay(page_count, SLOT_PAGE_BYTES)?;
        (self.world.store.entities.stamps).reserve_exact(page_count * PAGE_SLOTS);
        while let pages_left @ 1.. = page_count - self.page_archetypes.len() {
            let mut input = frames.expect(if is_thin { tag::THIN_SLOTS } else { tag::SLOTS })?;
            let number = input.size()?;
            input.require(
                number == self.page_archetypes.len(),
                "a page of slots is out of order",
            )?;
            if is_thin {
                thin::read_slots(&mut input, pages_left, |input, saved, stamps| {
                    self.slot_page(input, saved, stamps, page_count)
                })?;
            } else {
                let (saved, stamps) = (input.u32()?, input.bytes(4 * PAGE_SLOTS)?.as_chunks().0);
                self.slot_page(
                    &input,
                    saved,
                    stamps.try_into().expect("a page was read"),
                    page_count,
                )?;
            }
            input.finish()?;
        }
        Ok(())
    }

    /// `saved` counts the file's archetypes from 1.
    fn slot_page(
        &mut self,
        input: &Cursor<'_>,
        saved: u32,
        stamps: &[[u8; 4]; PAGE_SLOTS],
        page_count: usize,
    ) -> Result<(), LoadError> {
        let (old, page) = (self.migrator.old, self.page_archetypes.len());
        input.require(
            saved as usize <= old.archetypes.len(),
            "a number points outside its table",
        )?;
        let saved = (saved as usize).checked_sub(1);
        if saved.is_some_and(|index| self.used_archetypes.insert(index)) {
            (self.migrator.budget).pay(1, FIRST_USE_BYTES + page_count / 4)?;
        }
        let archetype = saved.and_then(|index| self.migrator.archetypes[index]);
        let RawWorld {
            store, allocator, ..
        } = &mut *self.world;
        let is_valid = store.restore_slots(allocator, archetype, stamps);
        input.require(is_valid, "a live entity has generation 0")?;
        self.page_archetypes.push(saved);
        if let (Some(index), None) = (saved, archetype) {
            let alive = page_bits(&store.entities.alive, page);
            let place = || nth_entity(self.world, page, &alive, 0).to_string();
            let name = old.archetypes[index].name;
            (self.migrator).lose_declaration("archetype", name, count_of(&alive), &place)?;
        }
        Ok(())
    }

    fn column(
        &mut self,
        mut input: Cursor<'_>,
        last: &mut Option<(usize, usize)>,
    ) -> Result<(), LoadError> {
        let components = self.migrator.old.components;
        let (index, page) = (input.index(components.len())?, input.size()?);
        let present: PageBits = input.plain()?;
        let enabled = if components[index].enableable {
            input.plain()?
        } else {
            present
        };
        self.column_page(&mut input, last, (index, page), [present, enabled])?;
        input.finish()
    }

    fn thin_column(
        &mut self,
        mut input: Cursor<'_>,
        last: &mut Option<(usize, usize)>,
    ) -> Result<(), LoadError> {
        let components = self.migrator.old.components;
        let (index, mut page) = (input.index(components.len())?, input.size()?);
        while input.len() > 0 {
            page = page.saturating_add(input.varint()?);
            let [present, enabled] = thin::read_bits(&mut input)?;
            input.require(
                components[index].enableable || enabled == present,
                "a component's bits do not match the entities",
            )?;
            self.column_page(&mut input, last, (index, page), [present, enabled])?;
        }
        Ok(())
    }

    /// Reads the values of one of the file's components in one page.
    fn column_page(
        &mut self,
        input: &mut Cursor<'_>,
        last: &mut Option<(usize, usize)>,
        (index, page): (usize, usize),
        [present, enabled]: [PageBits; 2],
    ) -> Result<(), LoadError> {
        let (saved, new) = (&self.migrator.old.components[index], self.migrator.new);
        input.require(
            page < self.page_archetypes.len(),
            "a number points outside its table",
        )?;
        input.ascend(last, (index, page))?;
        let alive = page_bits(&self.world.store.entities.alive, page);
        let count = count_of(&present);
        input.require(
            saved.storage.is_on_entities()
                && count > 0
                && count_of(&without(present, &alive)) + count_of(&without(enabled, &present)) == 0,
            "a component's bits do not match the entities",
        )?;
        let values = self.migrator.read(input, saved.ty, count)?;

        let place = |world: &RawWorld, bits: &PageBits, position| {
            format!(
                "`{}` of {}",
                saved.name,
                nth_entity(world, page, bits, position)
            )
        };
        let Some(id) = self.migrator.components[index] else {
            let first = || place(self.world, &present, 0);
            return self
                .migrator
                .lose_declaration("component", saved.name, count, &first);
        };
        if saved.enableable && !new[id].enableable {
            let disabled = without(present, &enabled);
            let first = || place(self.world, &disabled, 0);
            (self.migrator).lose_disabled(new[id].name, count_of(&disabled), &first)?;
        }
        self.pay_for_values(id, page, &present)?;
        let nth = |position| place(self.world, &present, position);
        let values = self
            .migrator
            .convert((saved.ty, new[id].ty), values, count, &nth)?;
        // SAFETY: the bits were checked above. No other frame has this component and page, and no
        // other component of the file becomes this one. The migrator gives valid values.
        unsafe {
            self.world
                .store
                .restore_values(id, page, (&present, &enabled), values)
        };
        Ok(())
    }

    fn pay_for_values(
        &mut self,
        id: ComponentId,
        page: usize,
        present: &PageBits,
    ) -> Result<(), LoadError> {
        let (budget, shape) = (&mut self.migrator.budget, self.world.store.column(id).shape);
        let reach = &mut self.reaches[id.index()];
        if *reach == 0 {
            // A sparse column allocates for 16 values at a time.
            budget.pay(1, FIRST_USE_BYTES + 16 * shape.size)?;
        }
        budget.pay((page + 1).saturating_sub(*reach).max(1), COLUMN_REACH_BYTES)?;
        *reach = (page + 1).max(*reach);
        // A column takes its memory up to an eighth ahead.
        let value_bytes = shape.size + shape.size.div_ceil(8);
        if shape.storage == Storage::Sparse {
            budget.pay(
                present.iter().filter(|&&bits| bits != 0).count(),
                SPARSE_WORD_BYTES,
            )?;
            budget.pay(count_of(present), value_bytes + 8)
        } else {
            budget.pay(PAGE_SLOTS, value_bytes)
        }
    }

    /// Gives the entities of each archetype the components that it has gained, with their defaults.
    fn complete_archetypes(&mut self) -> Result<(), LoadError> {
        let (new, gains) = (self.migrator.new, self.migrator.gains());
        let largest = gains.iter().flatten().map(|&id| new[new[id].ty].size).max();
        self.migrator
            .budget
            .pay(PAGE_SLOTS + 1, largest.unwrap_or(0))?;
        for page in 0..self.page_archetypes.len() {
            for &id in self.page_archetypes[page].map_or(&[][..], |saved| &gains[saved]) {
                let store = &self.world.store;
                let present = page_bits(&store.column(id).present, page);
                let lacking = without(page_bits(&store.entities.alive, page), &present);
                self.pay_for_values(id, page, &lacking)?;
                let default = BoxedValue::default_of(new.types, new[id].ty);
                let values = default.bytes().repeat(count_of(&lacking));
                // SAFETY: the slots are alive and lack the component, and a default is valid.
                unsafe {
                    self.world
                        .store
                        .restore_values(id, page, (&lacking, &lacking), &values)
                };
            }
        }
        Ok(())
    }

    fn singleton(&mut self, mut input: Cursor<'_>, saved_id: ComponentId) -> Result<(), LoadError> {
        let number = input.u32()?;
        input.require(number == saved_id.0, "a singleton is out of order")?;
        let saved = &self.migrator.old[saved_id];
        let value = self.migrator.read(&mut input, saved.ty, 1)?;
        input.finish()?;
        let place = || format!("the singleton `{}`", saved.name);
        let Some(id) = self.migrator.components[saved_id.index()] else {
            return self
                .migrator
                .lose_declaration("singleton", saved.name, 1, &place);
        };
        let types = (saved.ty, self.migrator.new[id].ty);
        let value = self.migrator.convert(types, value, 1, &|_| place())?;
        // SAFETY: a singleton only becomes a singleton, and the migrator gives a valid value.
        unsafe { self.world.store.restore_singleton(id, value) };
        Ok(())
    }

    fn resource(&mut self, mut input: Cursor<'_>, saved_id: ComponentId) -> Result<(), LoadError> {
        let number = input.u32()?;
        input.require(number == saved_id.0, "a resource is out of order")?;
        let bytes = input.bytes(input.len())?;
        self.migrator.budget.pay(2, bytes.len())?;
        let (name, place) = (self.migrator.old[saved_id].name, || {
            format!("{} bytes", bytes.len())
        });
        match self.migrator.components[saved_id.index()] {
            Some(id) => self
                .migrator
                .load_resource(&mut self.world.store, id, bytes),
            None => self.migrator.lose_declaration("resource", name, 1, &place),
        }
    }

    fn in_range<'f>(
        &mut self,
        mut input: Cursor<'f>,
        last: &mut Option<(&'f str, PlayerId)>,
    ) -> Result<(), LoadError> {
        let (player, name) = (PlayerId::new(input.u32()?), input.name()?);
        let key = (name, player);
        input.ascend(last, key)?;
        self.migrator
            .budget
            .pay(1, IN_RANGE_BYTES + name.len() + 4 * input.len())?;
        let (entities, mut in_range, mut last_slot) =
            (&self.world.store.entities, Vec::new(), None);
        while in_range.is_empty() || input.len() > 0 {
            let slot = input.u32()?;
            input.ascend(&mut last_slot, slot)?;
            input.require(
                entities.alive.contains(slot),
                "a player sees an entity that is not there",
            )?;
            in_range.push(entities.at(slot));
        }
        self.world.sight.restore(
            key,
            in_range,
            std::ptr::eq(self.migrator.old, self.migrator.new),
        );
        Ok(())
    }

    fn name(&mut self, mut input: Cursor<'_>, last: &mut Option<u32>) -> Result<(), LoadError> {
        let (slot, name) = (input.u32()?, input.text()?);
        input.finish()?;
        input.ascend(last, slot)?;
        let entities = &self.world.store.entities;
        input.require(entities.alive.contains(slot), "a name belongs to no entity")?;
        self.migrator.budget.pay(1, NAME_BYTES + name.len())?;
        self.world.names.insert(entities.at(slot), name.into());
        Ok(())
    }
}

fn count_of(bits: &PageBits) -> usize {
    bits.iter().map(|word| word.count_ones() as usize).sum()
}

fn without(bits: PageBits, others: &PageBits) -> PageBits {
    std::array::from_fn(|word| bits[word] & !others[word])
}

fn nth_entity(world: &RawWorld, page: usize, bits: &PageBits, position: usize) -> Entity {
    let words = (page * PAGE_WORDS..).zip(bits);
    let mut slots = words.flat_map(|(word, &bits)| Bits(bits).map(move |bit| slot_at(word, bit)));
    (slots.nth(position)).map_or(Entity::NONE, |slot| world.store.entities.at(slot))
}
