//! Reads the tables frame, and holds it to every rule that a world relies on.
#![allow(unsafe_code)]

use super::arena::Arena;
use super::{RECIPIENTS, STORAGES, TABLES};
use crate::primitives::Entity;
use crate::reflect::{
    ArchetypeInfo, AssetInfo, ComponentId, ComponentInfo, Kind, MessageInfo, Recipient,
    ScheduleInfo, SchemaInfo, Storage, TypeId, TypeInfo, Types,
};
use crate::save::LoadError;
use crate::save::budget::Budget;
use crate::save::cursor::Cursor;
use crate::save::frames::FrameReader;
use mecs_model::sort::sort_by;

/// Memory for each byte of the frame. No entry is smaller than 4 bytes or larger than 128, and a
/// growing vector may hold as much again.
const MEMORY_PER_BYTE: usize = 64;

/// The largest component. A `Removed` message also has its entity.
const WIRE_BYTES_MAX: usize = 1024;

/// The schema that a file was written with, without systems, queries, docs or defaults.
pub(crate) struct Tables {
    info: &'static SchemaInfo<'static>,
    _arena: Arena,
}

impl Tables {
    pub(crate) fn read(
        frames: &mut FrameReader<'_>,
        budget: &mut Budget,
    ) -> Result<Self, LoadError> {
        let input = frames.expect(TABLES)?;
        budget.pay(input.len(), MEMORY_PER_BYTE)?;
        let mut reader = TableReader {
            input,
            arena: Arena::default(),
        };
        let info = reader.schema()?;
        Ok(Self {
            info: &reader.keep(vec![info])[0],
            _arena: reader.arena,
        })
    }

    pub(crate) fn info(&self) -> &SchemaInfo<'_> {
        self.info
    }

    /// # Safety
    /// Nothing from the result is used after the tables are dropped.
    pub(crate) unsafe fn info_unbounded(&self) -> &'static SchemaInfo<'static> {
        self.info
    }
}

pub(super) struct TableReader<'a> {
    pub(super) input: Cursor<'a>,
    arena: Arena,
}

impl TableReader<'_> {
    pub(super) fn keep<T: Send + Sync + 'static>(&mut self, items: Vec<T>) -> &'static [T] {
        // SAFETY: what is kept ends up only in `Tables`, which owns the arena and lends its tables
        // out for no longer than it lives.
        unsafe { self.arena.keep(items) }
    }

    pub(super) fn name(&mut self) -> Result<&'static str, LoadError> {
        let name = self.input.name()?;
        Ok(str::from_utf8(self.keep(name.into())).expect("it was a text"))
    }

    /// A count, and as many entries, no two of which have the same key.
    pub(super) fn list<T: Send + Sync + 'static, K: Ord>(
        &mut self,
        key: impl Fn(&T) -> K,
        mut entry: impl FnMut(&mut Self) -> Result<T, LoadError>,
    ) -> Result<&'static [T], LoadError> {
        let entries = (0..self.input.u32()?).map(|_| entry(self));
        let entries = entries.collect::<Result<Vec<T>, _>>()?;
        let mut keys: Vec<K> = entries.iter().map(key).collect();
        sort_by(&mut keys, Ord::cmp);
        let distinct = keys.is_sorted_by(|a, b| a < b);
        self.input
            .require(distinct, "a table lists something twice")?;
        Ok(self.keep(entries))
    }

    fn schema(&mut self) -> Result<SchemaInfo<'static>, LoadError> {
        let (name, tick_rate) = (self.name()?, self.input.u32()?);
        self.input.require(tick_rate > 0, "the tick rate is 0")?;
        let types = self.types()?;
        let components = self.list(
            |entry: &ComponentInfo<'static>| entry.name,
            |reader| reader.component(types),
        )?;
        let is_resource = |entry: &ComponentInfo<'_>| entry.storage == Storage::Resource;
        let are_last = components.is_sorted_by_key(is_resource);
        self.input
            .require(are_last, "a resource comes before a component")?;
        let assets = self.list(
            |entry: &AssetInfo<'static>| entry.name,
            |reader| {
                let (id, ty) = reader.record(types)?;
                Ok(AssetInfo::new(ty.name, id))
            },
        )?;
        let messages = self.list(
            |entry: &MessageInfo<'static>| entry.name,
            |reader| reader.message(types),
        )?;
        for name in ["PlayerJoined", "PlayerLeft"] {
            let found = messages.iter().any(|message| message.name == name);
            self.input.require(found, "a built-in message is missing")?;
        }
        let archetypes = self.list(
            |entry: &ArchetypeInfo<'static>| entry.name,
            |reader| reader.archetype(components),
        )?;
        let schedules = self.list(
            |entry: &ScheduleInfo<'static>| entry.name,
            |reader| Ok(ScheduleInfo::new(reader.name()?, &[], &[])),
        )?;
        self.input.require(
            matches!(schedules, [tick, startup, ..] if [tick.name, startup.name] == ["tick", "startup"]),
            "a built-in schedule is missing",
        )?;
        self.input.finish()?;
        Ok(SchemaInfo::new(name, tick_rate, 0, types)
            .with_components(components)
            .with_assets(assets)
            .with_messages(messages)
            .with_archetypes(archetypes)
            .with_schedules(schedules))
    }

    /// The type of a declaration, which also names it.
    fn record(
        &mut self,
        types: Types<'static>,
    ) -> Result<(TypeId, &'static TypeInfo<'static>), LoadError> {
        let id = TypeId::new(self.input.index(types.iter().len())? as u32);
        let is_struct = matches!(types.get(id).kind, Kind::Struct(_));
        self.input
            .require(is_struct, "a declaration is not a struct")?;
        Ok((id, types.get(id)))
    }

    fn code<T: Copy>(&mut self, list: &[T]) -> Result<T, LoadError> {
        let known = list.get(usize::from(self.input.u8()?)).copied();
        known.ok_or_else(|| self.input.corrupt("a declaration has an unknown code"))
    }

    fn component(&mut self, types: Types<'static>) -> Result<ComponentInfo<'static>, LoadError> {
        let (id, ty) = self.record(types)?;
        let (storage, enableable) = (self.code(&STORAGES)?, self.input.flag()?);
        let suits = match storage {
            Storage::Dense | Storage::Sparse => (1..=WIRE_BYTES_MAX).contains(&ty.size),
            Storage::Tag => ty.size == 0,
            Storage::Resource => ty.size == 0 && !enableable,
            _ => ty.size > 0 && !enableable,
        };
        self.input
            .require(suits, "a component does not suit its storage")?;
        Ok(ComponentInfo::new(ty.name, id, storage).enableable(enableable))
    }

    fn message(&mut self, types: Types<'static>) -> Result<MessageInfo<'static>, LoadError> {
        let (id, ty) = self.record(types)?;
        let to = self.code(&RECIPIENTS)?;
        let is_stamped = matches!(ty.kind, Kind::Struct([.., last]) if types.get(last.type_id).kind == Kind::PlayerId);
        self.input.require(
            // The engine puts up to three numbers before a component.
            ty.size <= WIRE_BYTES_MAX + 3 * size_of::<Entity>()
                && (is_stamped || to != Recipient::Server),
            "a message is too large, or an input lacks its player",
        )?;
        Ok(MessageInfo::new(ty.name, id, to))
    }

    fn archetype(
        &mut self,
        components: &[ComponentInfo<'_>],
    ) -> Result<ArchetypeInfo<'static>, LoadError> {
        let name = self.name()?;
        let members = self.list(
            |id| *id,
            |reader| {
                let index = reader.input.index(components.len())?;
                let fits = components[index].storage.is_on_entities();
                reader
                    .input
                    .require(fits, "an archetype holds a singleton")?;
                Ok(ComponentId(index as u32))
            },
        )?;
        Ok(ArchetypeInfo::new(name, members))
    }
}
