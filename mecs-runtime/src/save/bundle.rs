//! Content as frames: the body of a bundle, and a part of every save.

use super::LoadError;
use super::budget::Budget;
use super::cursor::Cursor;
use super::frames::{FileKind, FrameReader, FrameWriter, Put};
use super::migrate::Migrator;
use super::options::RawOptions;
use super::tables::{Tables, write_tables};
use super::write::put_values;
use crate::content::{BoxedValue, Part, PrefabRecord, Records, SingletonValues, fields_of};
use crate::primitives::id_of;
use crate::reflect::{ComponentId, Kind, SchemaInfo, Storage, TypeId, TypeInfo, Types};

pub(super) const RECORD: u8 = b'A';
pub(super) const SINGLETON_VALUES: u8 = b'V';
pub(super) const PREFAB: u8 = b'P';
pub(super) const FORMER_NAME: u8 = b'F';

/// What a record, a prefab or one of its parts costs beyond its name and value.
const ENTRY_BYTES: usize = 256;

/// The oldest format that holds this, so that the first release can still open what it can.
pub(super) fn format_for(info: &SchemaInfo<'_>, content: &Records) -> u32 {
    let is_new = |ty: &TypeInfo<'_>| {
        matches!(ty.kind, Kind::OneOf(_)) || ty.kind.primitive().is_some_and(|it| !it.is_reserved())
    };
    let needs_more = !info.visibility.is_empty()
        || content.former().len() > 0
        || info.types.iter().any(|(_, ty)| is_new(ty))
        || info
            .components
            .iter()
            .any(|it| it.storage == Storage::Resource)
        || info.types.iter().any(|(_, ty)| {
            crate::reflect::is_derived(ty.name) && matches!(ty.kind, Kind::Struct(_))
        });
    if needs_more { 2 } else { 1 }
}

pub(crate) fn pack(info: &SchemaInfo<'_>, content: &Records) -> Vec<u8> {
    let mut writer =
        FrameWriter::of_format(FileKind::Bundle, format_for(info, content), Vec::new());
    write_tables(&mut writer, info);
    write_content(&mut writer, info, content);
    writer.finish()
}

pub(crate) fn unpack(
    bytes: &[u8],
    info: &SchemaInfo<'_>,
    options: &RawOptions,
    budget: &mut Budget,
) -> Result<Records, LoadError> {
    let mut frames = FrameReader::new(FileKind::Bundle, bytes)?;
    let tables = Tables::read(&mut frames, budget)?;
    let mut migrator = Migrator::new(tables.info(), info, options, budget);
    let content = read_content(&mut frames, &mut migrator)?;
    frames.finish()?;
    migrator.verdict()?;
    Ok(content)
}

pub(super) fn write_content(writer: &mut FrameWriter, info: &SchemaInfo<'_>, content: &Records) {
    let put = |out: &mut Vec<u8>, value: &BoxedValue| {
        put_values(out, info.types, value.ty(), value.bytes())
    };
    for (id, _) in info.assets() {
        for (name, value) in content.records(id) {
            writer.frame(RECORD, |out| {
                out.put_u32(id.0);
                out.put_u32(id_of(name));
                out.put_text(name);
                put(out, value);
            });
        }
    }
    for (id, values) in content.singletons() {
        let mut whole = BoxedValue::default_of(info.types, info[id].ty)
            .bytes()
            .to_vec();
        for (field, bytes) in values.fields(info, id) {
            whole[field.offset..][..bytes.len()].copy_from_slice(bytes);
        }
        writer.frame(SINGLETON_VALUES, |out| {
            out.put_u32(id.0);
            out.extend(values.given.iter().map(|&given| u8::from(given)));
            put_values(out, info.types, info[id].ty, &whole);
        });
    }
    for (name, prefab) in content.prefabs() {
        writer.frame(PREFAB, |out| {
            out.put_u32(prefab.archetype().0);
            out.put_u32(id_of(name));
            out.put_text(name);
            out.put_size(prefab.parts().len());
            for part in prefab.parts() {
                out.put_u32(part.component.0);
                out.push(part.enabled.into());
                put(out, &part.value);
            }
        });
    }
    for (asset, former) in content.former() {
        writer.frame(FORMER_NAME, |out| {
            out.put_u32(asset.map_or(0, |id| id.0 + 1));
            out.put_u32(id_of(&former.name));
            out.put_text(&former.name);
            out.put_u32(former.present_id);
        });
    }
}

pub(super) fn read_content(
    frames: &mut FrameReader<'_>,
    migrator: &mut Migrator<'_>,
) -> Result<Records, LoadError> {
    let mut reader = ContentReader {
        content: Records::new(migrator.new),
        migrator,
    };
    let mut last = None;
    while let Some(input) = frames.take(RECORD)? {
        reader.record(input, &mut last)?;
    }
    let mut last = None;
    while let Some(input) = frames.take(SINGLETON_VALUES)? {
        reader.singleton(input, &mut last)?;
    }
    let mut last = None;
    while let Some(input) = frames.take(PREFAB)? {
        reader.prefab(input, &mut last)?;
    }
    let mut last = None;
    while let Some(input) = frames.take(FORMER_NAME)? {
        reader.former_name(input, &mut last)?;
    }
    Ok(reader.content)
}

struct ContentReader<'r, 'a> {
    migrator: &'r mut Migrator<'a>,
    content: Records,
}

impl ContentReader<'_, '_> {
    fn record(
        &mut self,
        mut input: Cursor<'_>,
        last: &mut Option<(usize, u32)>,
    ) -> Result<(), LoadError> {
        let (old, new) = (self.migrator.old, self.migrator.new);
        let index = input.index(old.assets.len())?;
        let name = self.name(&mut input)?;
        input.ascend(last, (index, id_of(name)))?;
        let saved = &old.assets[index];
        let value = self.migrator.read(&mut input, saved.ty, 1)?;
        input.finish()?;
        let place = || format!("the `{}` record {}", saved.name, quoted(name));
        let Some(id) = self.migrator.assets[index] else {
            return self
                .migrator
                .lose_declaration("asset", saved.name, 1, &place);
        };
        let value = self.value((saved.ty, new[id].ty), value, &place)?;
        let inserted = self.content.insert_record(new, id, name, value);
        inserted.map_err(|collision| input.corrupt(collision))
    }

    fn singleton(
        &mut self,
        mut input: Cursor<'_>,
        last: &mut Option<usize>,
    ) -> Result<(), LoadError> {
        let (old, new) = (self.migrator.old, self.migrator.new);
        let index = input.index(old.components.len())?;
        input.ascend(last, index)?;
        let saved = &old.components[index];
        let given = fields_of(old, ComponentId(index as u32))
            .iter()
            .map(|_| input.flag());
        let given = given.collect::<Result<Vec<bool>, _>>()?;
        input.require(
            saved.storage == Storage::Singleton && given.contains(&true),
            "content gives no field of a singleton",
        )?;
        let value = self.migrator.read(&mut input, saved.ty, 1)?;
        input.finish()?;
        let place = || format!("the content's `{}`", saved.name);
        let Some(id) = self.migrator.components[index] else {
            return self
                .migrator
                .lose_declaration("singleton", saved.name, 1, &place);
        };
        let ty = new[id].ty;
        self.migrator.budget.pay(2, ENTRY_BYTES + new[ty].size)?;
        let (value, mut given) =
            (self.migrator).convert_given((saved.ty, ty), value, &given, &place)?;
        // Whatever the caller's migration has set is given too.
        let default = BoxedValue::default_of(new.types, ty);
        for (field, given) in fields_of(new, id).iter().zip(&mut given) {
            let span = field.offset..field.offset + new[field.type_id].size;
            *given |= value[span.clone()] != default.bytes()[span];
        }
        let value = boxed(new.types, ty, value);
        (self.content).insert_singleton(new, id, SingletonValues { value, given });
        Ok(())
    }

    fn prefab(&mut self, mut input: Cursor<'_>, last: &mut Option<u32>) -> Result<(), LoadError> {
        let (old, new) = (self.migrator.old, self.migrator.new);
        let index = input.index(old.archetypes.len())?;
        let name = self.name(&mut input)?;
        input.ascend(last, id_of(name))?;
        let mut parts = Vec::new();
        let mut last_part = None;
        for _ in 0..input.u32()? {
            parts.extend(self.part(&mut input, &mut last_part, name)?);
        }
        input.finish()?;
        let Some(archetype) = self.migrator.archetypes[index] else {
            let place = || format!("the prefab {}", quoted(name));
            return (self.migrator).lose_declaration(
                "archetype",
                old.archetypes[index].name,
                1,
                &place,
            );
        };
        for &id in new[archetype].components {
            self.migrator
                .budget
                .pay(1, ENTRY_BYTES + new[new[id].ty].size)?;
        }
        let mut prefab = PrefabRecord::new(new, archetype);
        parts.into_iter().for_each(|part| prefab.set(new, part));
        let inserted = self.content.insert_prefab(name, prefab);
        inserted
            .map(drop)
            .map_err(|collision| input.corrupt(collision))
    }

    fn part(
        &mut self,
        input: &mut Cursor<'_>,
        last: &mut Option<usize>,
        prefab: &str,
    ) -> Result<Option<Part>, LoadError> {
        let (old, new) = (self.migrator.old, self.migrator.new);
        let index = input.index(old.components.len())?;
        input.ascend(last, index)?;
        let (saved, enabled) = (&old.components[index], input.flag()?);
        input.require(
            saved.storage.is_on_entities() && (enabled || saved.enableable),
            "a prefab holds a singleton, or disables what cannot be",
        )?;
        let value = self.migrator.read(input, saved.ty, 1)?;
        let place = || format!("`{}` of the prefab {}", saved.name, quoted(prefab));
        let Some(component) = self.migrator.components[index] else {
            self.migrator
                .lose_declaration("component", saved.name, 1, &place)?;
            return Ok(None);
        };
        let info = &new[component];
        if !enabled && !info.enableable {
            self.migrator.lose_disabled(info.name, 1, &place)?;
        }
        Ok(Some(Part {
            component,
            enabled: enabled || !info.enableable,
            value: self.value((saved.ty, info.ty), value, &place)?,
        }))
    }

    fn former_name(
        &mut self,
        mut input: Cursor<'_>,
        last: &mut Option<(Option<usize>, u32)>,
    ) -> Result<(), LoadError> {
        let index = input.optional_index(self.migrator.old.assets.len())?;
        let (name, present_id) = (self.name(&mut input)?, input.u32()?);
        input.ascend(last, (index, id_of(name)))?;
        // The former names of an asset that is gone can lead nowhere.
        let asset = index.map(|index| self.migrator.assets[index]);
        if asset != Some(None) {
            self.content
                .insert_former(asset.flatten(), name, present_id);
        }
        input.finish()
    }

    /// The id and name of a record or prefab.
    fn name<'f>(&mut self, input: &mut Cursor<'f>) -> Result<&'f str, LoadError> {
        let (id, name) = (input.u32()?, input.text()?);
        input.require(id == id_of(name), "an id is not that of its name")?;
        self.migrator.budget.pay(1, ENTRY_BYTES + name.len())?;
        Ok(name)
    }

    fn value(
        &mut self,
        (old, new): (TypeId, TypeId),
        bytes: &[u8],
        place: &dyn Fn() -> String,
    ) -> Result<BoxedValue, LoadError> {
        let types = self.migrator.new.types;
        self.migrator
            .budget
            .pay(1, ENTRY_BYTES + types.get(new).size)?;
        let bytes = self.migrator.convert((old, new), bytes, 1, &|_| place())?;
        Ok(boxed(types, new, bytes))
    }
}

fn boxed(types: Types<'_>, ty: TypeId, bytes: &[u8]) -> BoxedValue {
    let value =
        BoxedValue::default_of(types, ty).edited(types, |value| value.copy_from_slice(bytes));
    value.expect("the migrator gives valid values")
}

/// A name from content, escaped, and short enough for a message.
pub(super) fn quoted(name: &str) -> String {
    const SHOWN_BYTES_MAX: usize = 64;
    let shown = &name[..name.floor_char_boundary(SHOWN_BYTES_MAX)];
    format!("{shown:?}{}", if shown == name { "" } else { "..." })
}
