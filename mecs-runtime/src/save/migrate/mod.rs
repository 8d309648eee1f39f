//! Carries what a file holds over to today's schema, by name.
//!
//! Names are looked up once, while a [`Plan`] is compiled for a pair of types. Running a plan never
//! fails: what has no place is counted as a loss, so that one pass finds them all.

mod convert;
mod losses;
mod plan;

pub(super) use plan::identical;

use super::LoadError;
use super::budget::Budget;
use super::cursor::Cursor;
use super::options::RawOptions;
use crate::reflect::{
    ArchetypeId, AssetId, ComponentId, MessageId, ScheduleId, SchemaInfo, Storage, TypeId,
};
use crate::storage::Store;
use losses::{LossId, Losses};
use mecs_model::migration::{pair_members, pair_names};
use plan::Plan;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The way from a file's tables to today's.
pub(crate) struct Migrator<'a> {
    pub(crate) old: &'a SchemaInfo<'a>,
    pub(crate) new: &'a SchemaInfo<'a>,
    pub(crate) budget: &'a mut Budget,
    /// Each by the file's id.
    pub(crate) components: Vec<Option<ComponentId>>,
    pub(crate) assets: Vec<Option<AssetId>>,
    messages: Vec<Option<MessageId>>,
    pub(crate) archetypes: Vec<Option<ArchetypeId>>,
    pub(crate) schedules: Vec<Option<ScheduleId>>,
    pub(crate) options: &'a RawOptions,
    plans: HashMap<(TypeId, TypeId), Arc<Plan>>,
    identical: HashMap<(TypeId, TypeId), bool>,
    losses: Losses,
    /// Converted values. In `u64`s, for their alignment.
    scratch: Vec<u64>,
}

impl<'a> Migrator<'a> {
    pub(crate) fn new(
        old: &'a SchemaInfo<'a>,
        new: &'a SchemaInfo<'a>,
        options: &'a RawOptions,
        budget: &'a mut Budget,
    ) -> Self {
        macro_rules! pair {
            ($table:ident, $id:ident, $former_names:expr) => {
                pair_names(
                    old.$table.iter().map(|entry| entry.name),
                    (new.$table.iter().map(|entry| entry.name)).zip(
                        new.$table
                            .iter()
                            .map($former_names)
                            .map(|it| it.iter().copied()),
                    ),
                )
                .into_iter()
                .map(|position| position.map(|position| $id(position as u32)))
                .collect::<Vec<_>>()
            };
        }
        let mut components = pair!(components, ComponentId, |entry| new[entry.ty].renamed_from);
        for (id, saved) in components.iter_mut().zip(old.components) {
            let is_alike = |now: Storage| {
                now == saved.storage || now.is_on_entities() && saved.storage.is_on_entities()
            };
            *id = id.filter(|&id| is_alike(new[id].storage));
        }
        Self {
            components,
            assets: pair!(assets, AssetId, |entry| new[entry.ty].renamed_from),
            messages: pair!(messages, MessageId, |entry| new[entry.ty].renamed_from),
            archetypes: pair!(archetypes, ArchetypeId, |entry| entry.renamed_from),
            schedules: pair!(schedules, ScheduleId, |entry| entry.renamed_from),
            old,
            new,
            budget,
            options,
            plans: HashMap::new(),
            identical: HashMap::new(),
            losses: Losses::default(),
            scratch: Vec::new(),
        }
    }

    /// By the file's archetype: the components that it has gained, which its entities must be given.
    pub(crate) fn gains(&self) -> Vec<Vec<ComponentId>> {
        let archetypes = self.old.archetypes.iter().zip(&self.archetypes);
        let gains = archetypes.map(|(saved, id)| {
            let had = saved
                .components
                .iter()
                .map(|id| self.components[id.index()]);
            let had: HashSet<ComponentId> = had.flatten().collect();
            let has = id.iter().flat_map(|&id| self.new[id].components);
            has.copied().filter(|id| !had.contains(id)).collect()
        });
        gains.collect()
    }

    /// Bytes that its `load` refuses are a loss, and leave the resource as it is.
    pub(crate) fn load_resource(
        &mut self,
        store: &mut Store,
        id: ComponentId,
        bytes: &[u8],
    ) -> Result<(), LoadError> {
        store
            .resources
            .any_mut(id)
            .set_bytes(bytes)
            .or_else(|error| {
                let place = || format!("{:?}", error.to_string());
                self.lose(self.new[id].name, "its `load` refused the bytes", 1, &place)
            })
    }

    /// Reads `count` values of the file's type `old`, and checks them.
    pub(crate) fn read<'f>(
        &self,
        input: &mut Cursor<'f>,
        old: TypeId,
        count: usize,
    ) -> Result<&'f [u8], LoadError> {
        let start = input.clone();
        let bytes = input.bytes(count.saturating_mul(self.old[old].size))?;
        let checked = self.old.types.check_each(old, bytes);
        checked.map_err(|invalid| start.corrupt(invalid))?;
        Ok(bytes)
    }

    /// Turns `count` values from `read` into valid values of today's type. They are the same bytes
    /// if the layouts agree. `place` describes a value, given its position.
    pub(crate) fn convert<'b>(
        &'b mut self,
        (old, new): (TypeId, TypeId),
        bytes: &'b [u8],
        count: usize,
        place: &dyn Fn(usize) -> String,
    ) -> Result<&'b [u8], LoadError> {
        let plan = self.plan(old, new, "")?;
        self.run(&plan, (old, new), bytes, count, place)
    }

    /// Converts the `given` fields of one struct, and leaves the others at their defaults. Also
    /// returns which of today's fields they became.
    pub(crate) fn convert_given<'b>(
        &'b mut self,
        (old, new): (TypeId, TypeId),
        bytes: &'b [u8],
        given: &[bool],
        place: &dyn Fn() -> String,
    ) -> Result<(&'b [u8], Vec<bool>), LoadError> {
        let plan = self.fields(old, new, &|position| given[position])?;
        let plan = self.with_migration(plan, old, new)?;
        let mut now_given = vec![false; self.new[new].fields().len()];
        for (pair, &given) in pair_members(&self.old[old], &self.new[new])
            .into_iter()
            .zip(given)
        {
            pair.into_iter()
                .for_each(|position| now_given[position] = given);
        }
        Ok((
            self.run(&plan, (old, new), bytes, 1, &|_| place())?,
            now_given,
        ))
    }

    fn run<'b>(
        &'b mut self,
        plan: &Plan,
        (old, new): (TypeId, TypeId),
        bytes: &'b [u8],
        count: usize,
        place: &dyn Fn(usize) -> String,
    ) -> Result<&'b [u8], LoadError> {
        if matches!(plan, Plan::Copy) {
            return Ok(bytes);
        }
        let (old_size, new_size) = (self.old[old].size, self.new[new].size);
        let words = count.saturating_mul(new_size).div_ceil(8);
        if let Some(more) = words.checked_sub(self.scratch.len()) {
            self.budget.pay(more, 8)?;
            self.scratch.reserve_exact(more);
            self.scratch.resize(words, 0);
        }
        let converted = &mut bytemuck::cast_slice_mut(&mut self.scratch)[..count * new_size];
        let mut run = convert::Run {
            old: self.old.types,
            new: self.new.types,
            losses: &mut self.losses,
        };
        run.fill_with_defaults(new, converted);
        for index in 0..count {
            let from = &bytes[index * old_size..][..old_size];
            run.apply(plan, from, &mut converted[index * new_size..][..new_size]);
            run.losses.locate(|| place(index));
        }
        let checked = self.new.types.check_each(new, converted);
        checked.expect("a plan turns valid values into valid values");
        Ok(converted)
    }

    /// Notes that a declaration with `count` things in the file is gone, which is no loss if the
    /// schema lists it as removed.
    pub(crate) fn lose_declaration(
        &mut self,
        kind: &str,
        name: &str,
        count: usize,
        place: &dyn Fn() -> String,
    ) -> Result<(), LoadError> {
        // What the engine derives goes with the key that asked for it.
        if self.new.removed.contains(&name) || crate::reflect::is_derived(name) {
            return Ok(());
        }
        self.lose(
            name,
            &format!("the schema has no such {kind}"),
            count,
            place,
        )
    }

    pub(crate) fn lose_disabled(
        &mut self,
        component: &str,
        count: usize,
        place: &dyn Fn() -> String,
    ) -> Result<(), LoadError> {
        self.lose(
            component,
            "it is disabled, and no longer `enableable`",
            count,
            place,
        )
    }

    /// What the file's message at `index` becomes; if nothing, its `count` values are lost.
    pub(crate) fn message(
        &mut self,
        index: usize,
        count: usize,
        place: &dyn Fn() -> String,
    ) -> Result<Option<MessageId>, LoadError> {
        let saved = &self.old.messages[index];
        match self.messages[index] {
            Some(id) if self.new[id].to == saved.to => return Ok(Some(id)),
            Some(id) => self.lose(self.new[id].name, "its `to` has changed", count, place)?,
            None => self.lose_declaration("message", saved.name, count, place)?,
        }
        Ok(None)
    }

    pub(crate) fn lose(
        &mut self,
        subject: &str,
        cause: &str,
        count: usize,
        place: &dyn Fn() -> String,
    ) -> Result<(), LoadError> {
        if count > 0 {
            let id = self.possible_loss(subject, cause)?;
            self.losses.add(id, count as u64, || None);
            self.losses.locate(place);
        }
        Ok(())
    }

    fn possible_loss(&mut self, subject: &str, cause: &str) -> Result<LossId, LoadError> {
        if self.options.discarded.contains(subject) {
            return Ok(LossId::ACCEPTED);
        }
        self.losses.register(subject, cause, self.budget)
    }

    /// Refuses the file if anything was lost.
    pub(crate) fn verdict(&self) -> Result<(), LoadError> {
        let losses = self.losses.suffered();
        if losses.is_empty() {
            Ok(())
        } else {
            Err(LoadError::WouldLose(losses))
        }
    }
}
