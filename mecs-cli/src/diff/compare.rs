//! Lists the changes. Declarations and their parts are matched as a load matches them.

use std::collections::{BTreeSet, HashMap, HashSet};

use bumpalo::Bump;
use mecs_codegen::model::Schema;
use mecs_model::diagnostic::and_list;
use mecs_model::migration::{can_lose, pair_members, pair_names};
use mecs_model::reflect::{FieldInfo, SchemaInfo, TypeId, TypeInfo, VariantInfo};

use super::declarations::{self, Declaration, entries};
use super::reveals::ChangedKey;
use super::{Change, FORGOTTEN};
use crate::language::{is_field_path, reacted_to};
use crate::project::types::record_named;
use crate::visibility::rules::path_of;

pub fn changes(old: &Schema, new: &Schema) -> Vec<Change> {
    let arena = Bump::new();
    let tables = [old, new].map(|schema| schema.tables(&arena));
    let (before, after) = (declarations::all(old), declarations::all(new));
    let partners = pair_names(
        before.iter().map(|it| (it.kind, it.name)),
        after.iter().map(|it| {
            let former_names = it.renamed_from.iter().map(|name| (it.kind, name.as_str()));
            ((it.kind, it.name), former_names)
        }),
    );
    let pairs = (before.iter().zip(&partners)).filter_map(|(it, at)| Some((it, &after[(*at)?])));
    let versions = pairs.clone().filter_map(|(a, b)| a.ty.zip(b.ty));
    let new_names = |of_schedules: bool| {
        let pairs = (pairs.clone()).filter(|it| (it.0.kind == "schedule") == of_schedules);
        pairs.map(|(a, b)| (a.name, b.name)).collect()
    };
    let mut comparison = Comparison {
        old,
        new,
        new_names: new_names(false),
        new_schedules: new_names(true),
        on_wire: tables.each_ref().map(declarations::on_wire),
        saved: declarations::saved(old, &tables[0]),
        // The losses between two versions of one declaration are reported there, not at each use.
        can_lose: versions.map(|types| (types, false)).collect(),
        tables,
        changes: Vec::new(),
    };
    comparison.header();
    for (declaration, partner) in before.iter().zip(&partners) {
        match *partner {
            Some(partner) => comparison.both(declaration, &after[partner]),
            None => comparison.gone(declaration),
        }
    }
    for added in unclaimed(&partners, after.len()).map(|at| &after[at]) {
        let is_on_wire = comparison.is_on_wire(1, added);
        comparison.add(added.kind, added.name, "is new", is_on_wire, false);
    }
    let stored = before.iter().filter(|it| comparison.holds_data(it));
    let former = stored.flat_map(|it| it.renamed_from.iter().map(|name| (it.kind, name)));
    let former = former.chain(old.removed.iter().map(|name| ("schema", name)));
    let known = after
        .iter()
        .flat_map(|it| it.renamed_from)
        .chain(&new.removed);
    let known: HashSet<_> = known
        .map(String::as_str)
        .chain(after.iter().map(|it| it.name))
        .collect();
    for (kind, name) in Vec::from_iter(former.filter(|it| !known.contains(it.1.as_str()))) {
        comparison.add(kind, name, FORGOTTEN, false, true);
    }
    comparison.inboxes();
    // A reaction comes, goes and changes with its component and its receivers, which are reported.
    let is_reaction = |it: &Change| it.name.split('.').next().and_then(reacted_to).is_some();
    (comparison.changes).retain(|it| it.breaks_saves || !is_reaction(it));
    comparison.changes
}

fn unclaimed(partners: &[Option<usize>], count: usize) -> impl Iterator<Item = usize> + use<> {
    let claimed: HashSet<_> = partners.iter().flatten().copied().collect();
    (0..count).filter(move |position| !claimed.contains(position))
}

struct Comparison<'s> {
    old: &'s Schema,
    new: &'s Schema,
    new_names: HashMap<&'s str, &'s str>,
    /// Schedules have a namespace of their own.
    new_schedules: HashMap<&'s str, &'s str>,
    /// In the old schema and in the new.
    on_wire: [HashSet<&'s str>; 2],
    saved: HashSet<&'s str>,
    can_lose: HashMap<(TypeId, TypeId), bool>,
    /// Of the old schema and of the new.
    tables: [SchemaInfo<'s>; 2],
    changes: Vec<Change>,
}

/// A declaration that both schemas have, while its parts are compared.
#[derive(Clone, Copy)]
struct Owner<'a> {
    kind: &'static str,
    name: &'a str,
    is_on_wire: bool,
    is_saved: bool,
}

impl<'s> Comparison<'s> {
    fn add(
        &mut self,
        kind: &'static str,
        name: &str,
        change: &str,
        wire: bool,
        saves: bool,
    ) -> &mut Change {
        self.changes.push(Change {
            kind,
            name: name.to_owned(),
            change: change.to_owned(),
            breaks_wire: wire,
            breaks_saves: saves,
            reveals: false,
        });
        self.changes.last_mut().expect("one was just added")
    }

    /// Whether the fingerprint counts that a declaration is there, on one side.
    fn is_on_wire(&self, side: usize, it: &Declaration<'_>) -> bool {
        match it.kind {
            "schedule" => false,
            "visibility" => self.tables[0].has_secrets() != self.tables[1].has_secrets(),
            _ => self.on_wire[side].contains(it.name) || it.has_history() && self.toggles_history(),
        }
    }

    /// The fingerprint counts whether any component has a history, and not which.
    fn toggles_history(&self) -> bool {
        self.old.viewpoint.is_some() != self.new.viewpoint.is_some()
    }

    fn header(&mut self) {
        let (old, new) = (self.old, self.new);
        if old.name != new.name {
            self.add(
                "schema",
                &new.name,
                &format!("was called `{}`", old.name),
                false,
                false,
            );
        }
        if old.tick_rate != new.tick_rate {
            let change = changed(
                "tick_rate",
                &old.tick_rate.to_string(),
                &new.tick_rate.to_string(),
            );
            self.add("schema", &new.name, &change, true, false);
        }
        let [before, after] = [old, new]
            .map(|schema| (schema.owner.as_ref()).map_or(String::new(), |it| path_of(schema, it)));
        let before = self.translated_path(&before);
        if before != after {
            let (change, reveals) = (
                changed("owner", &before, &after),
                self.tables[0].has_secrets(),
            );
            self.add("schema", &new.name, &change, false, false).reveals = reveals;
        }
        if old.doc != new.doc {
            self.add("schema", &new.name, "has another doc", false, false);
        }
    }

    /// Whether a save holds data under its name. A type's loss is reported at the fields that had it.
    fn holds_data(&self, it: &Declaration<'_>) -> bool {
        match it.kind {
            "schedule" => true,
            "struct" | "enum" | "flags" => false,
            // A load drops the reactions that nothing receives any more.
            _ => self.saved.contains(it.name) && reacted_to(it.name).is_none(),
        }
    }

    fn gone(&mut self, it: &Declaration<'_>) {
        let is_on_wire = self.is_on_wire(0, it);
        let (change, loses) = removal(self.holds_data(it), it.name, self.tables[1].removed);
        self.add(it.kind, it.name, change, is_on_wire, loses)
            .reveals = it.kind == "visibility";
    }

    fn both(&mut self, old: &Declaration<'_>, new: &Declaration<'_>) {
        let owner = Owner {
            kind: new.kind,
            name: new.name,
            is_on_wire: new.kind != "schedule"
                && (self.on_wire[0].contains(old.name) || self.on_wire[1].contains(new.name)),
            is_saved: self.saved.contains(old.name),
        };
        // A field's type names a server-only asset, though none of the asset is sent.
        let is_named =
            new.kind == "asset" && self.on_wire[0].contains(&*format!("Asset<{}>", old.name));
        let named = Owner {
            is_on_wire: owner.is_on_wire || is_named,
            ..owner
        };
        self.name_and_doc(named, (old.name, old.doc), (new.name, new.doc));
        for ((key, before), (_, after)) in old.keys.iter().zip(&new.keys) {
            let before = match *key {
                "to" | "delivery" | "storage" | "replicate" | "type" => before.clone(),
                "target" => self.translated_fields([old.name, new.name], before),
                _ if is_field_path(old.kind, key, before) => self.translated_path(before),
                "schedule" => self.new_schedule(before).to_owned(),
                _ => self.translated(before),
            };
            if entries(&before) != entries(after) {
                let wire = match *key {
                    "replicate" | "to" | "enableable" | "delivery" | "input" => owner.is_on_wire,
                    key => key == "history" && self.toggles_history(),
                };
                let saves = *key == "to" || (*key == "enableable" && after == "false");
                let saves = saves && owner.is_saved;
                let (before, change) = (&before, changed(key, &before, after));
                let changed_key = ChangedKey {
                    old,
                    new,
                    key,
                    before,
                    after,
                };
                let reveals = changed_key.reveals(self.old, self.new, &self.new_names);
                self.add(new.kind, new.name, &change, wire, saves).reveals = reveals;
            }
        }
        if let Some((from, to)) = old.ty.zip(new.ty) {
            self.parts(owner, self.tables[0][from], self.tables[1][to]);
        }
    }

    fn name_and_doc(&mut self, it: Owner<'_>, old: (&str, &str), new: (&str, &str)) {
        if old.0 != new.0 {
            self.add(
                it.kind,
                it.name,
                &format!("was called `{}`", old.0),
                it.is_on_wire,
                false,
            );
        }
        if old.1 != new.1 {
            self.add(it.kind, it.name, "has another doc", false, false);
        }
    }

    fn new_schedule<'a>(&'a self, old: &'a str) -> &'a str {
        self.new_schedules.get(old).unwrap_or(&old)
    }

    /// With today's names, so that a rename is one change and not one at every use.
    fn translated(&self, text: &str) -> String {
        let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let pieces = text.split_inclusive(is_separator).map(|piece| {
            let name = piece.trim_end_matches(is_separator);
            format!(
                "{}{}",
                self.new_names.get(name).unwrap_or(&name),
                &piece[name.len()..]
            )
        });
        pieces.collect()
    }

    /// `Component.field` with today's names.
    fn translated_path(&self, path: &str) -> String {
        let Some((old, fields)) = path.split_once('.') else {
            return path.to_owned();
        };
        let new = self.new_names.get(old).unwrap_or(&old);
        format!("{new}.{}", self.translated_fields([old, new], fields))
    }

    /// A path into a record, which is named as each schema names it.
    fn translated_fields(&self, [old, new]: [&str; 2], path: &str) -> String {
        let records = record_named(self.old, old).zip(record_named(self.new, new));
        let mut types = records.map(|(from, to)| (from.ty.reflected(), to.ty.reflected()));
        let steps = path.split('.').map(|step| {
            let fields = types.and_then(|(from, to)| {
                let (from, to) = (self.tables[0][from], self.tables[1][to]);
                let was = from.fields().iter().position(|it| it.name == step)?;
                let is = pair_members(&from, &to)[was]?;
                Some((from.fields()[was], *to.fields().get(is)?))
            });
            types = fields.map(|(was, is)| (was.type_id, is.type_id));
            fields.map_or(step, |(_, is)| is.name)
        });
        steps.collect::<Vec<_>>().join(".")
    }

    /// Compares the fields, variants or flags of two versions of a declaration or a variant.
    fn parts(&mut self, owner: Owner<'_>, from: TypeInfo<'s>, to: TypeInfo<'s>) {
        let (kind, partners) = (to.member_noun(), pair_members(&from, &to));
        let new: Vec<_> = to.members().collect();
        let full = |part: &str| format!("{}.{part}", owner.name);
        for (part, partner) in from.members().zip(&partners) {
            if let Some(partner) = partner.map(|position| new[position]) {
                let name = &full(partner.name);
                let it = Owner {
                    kind,
                    name,
                    ..owner
                };
                self.name_and_doc(it, (part.name, part.doc), (partner.name, partner.doc));
                if kind == "variant" {
                    self.parts(it, self.payload(0, part), self.payload(1, partner));
                }
            } else {
                let (change, loses) = removal(owner.is_saved, part.name, to.removed);
                self.add(kind, &full(part.name), change, owner.is_on_wire, loses);
            }
        }
        for position in unclaimed(&partners, new.len()) {
            self.add(
                kind,
                &full(new[position].name),
                "is new",
                owner.is_on_wire,
                false,
            );
        }
        let names_of = |ty: &TypeInfo<'s>| {
            let former = ty
                .members()
                .flat_map(|it| it.renamed_from)
                .chain(ty.removed);
            former.copied().collect::<BTreeSet<_>>()
        };
        for name in &names_of(&from) - &names_of(&to) {
            if owner.is_saved && !new.iter().any(|it| it.name == name) {
                self.add(kind, &full(name), FORGOTTEN, false, true);
            }
        }
        if !partners.iter().flatten().is_sorted() {
            let change = format!("has its {kind}s in another order");
            self.add(owner.kind, owner.name, &change, owner.is_on_wire, false);
        }
        let fields = partners.iter().take(from.fields().len()).enumerate();
        for (was, is) in fields.filter_map(|(was, is)| Some((was, (*is)?))) {
            self.field(owner, &from.fields()[was], &to.fields()[is]);
            let (before, after) = (
                on_despawn(self.old, &from, was),
                on_despawn(self.new, &to, is),
            );
            if before != after {
                let change = changed("on_despawn", &before, &after);
                self.add(kind, &full(new[is].name), &change, false, false);
            }
        }
    }

    /// A variant's fields, as a struct that may be empty.
    fn payload(&self, side: usize, variant: VariantInfo<'s>) -> TypeInfo<'s> {
        let empty = TypeInfo::structure("", 0, 1, &[]).with_removed(variant.removed);
        variant.payload.map_or(empty, |id| self.tables[side][id])
    }

    fn field(&mut self, owner: Owner<'_>, old: &FieldInfo<'_>, new: &FieldInfo<'_>) {
        let name = format!("{}.{}", owner.name, new.name);
        let (from, to) = (
            (&self.tables[0], old.type_id),
            (&self.tables[1], new.type_id),
        );
        let (before, after) = (from.0[from.1].name, to.0[to.1].name);
        let loses = owner.is_saved && can_lose(from, to, &mut self.can_lose);
        if loses || self.translated(before) != after {
            let change = format!("was `{before}`, and is `{after}`");
            self.add("field", &name, &change, owner.is_on_wire, loses);
        }
        if old.default != new.default {
            self.add("field", &name, "has another default", false, false);
        }
    }

    /// A message in flight needs a system of the same schedule that still takes it a run later.
    fn inboxes(&mut self) {
        fn of(schema: &Schema) -> BTreeSet<(&str, &str)> {
            let inboxes = schema.systems.values().flat_map(|system| {
                let schedule = schema[system.schedule].name.text.as_str();
                (system.receives_previous.iter()).map(move |&id| (&*schema[id].name.text, schedule))
            });
            inboxes.collect()
        }
        let kept = of(self.new);
        for (message, schedule) in of(self.old) {
            if let Some(&message) = self.new_names.get(message)
                && !kept.contains(&(message, self.new_schedule(schedule)))
                && !self.new.removed.iter().any(|name| name == schedule)
            {
                let change = format!("is no longer in a `receives_previous` of `{schedule}`");
                self.add("message", message, &change, false, true);
            }
        }
    }
}

fn on_despawn(schema: &Schema, record: &TypeInfo<'_>, field: usize) -> String {
    let choice = record_named(schema, record.name).and_then(|it| it.fields[field].on_despawn);
    choice.map_or("keep".into(), |it| format!("{it:?}").to_lowercase())
}

fn removal(holds_data: bool, name: &str, removed: &[&str]) -> (&'static str, bool) {
    match (holds_data, removed.contains(&name)) {
        (false, _) => ("is gone", false),
        (true, true) => ("is gone, and `removed` lets old saves drop it", false),
        (true, false) => ("is gone, and not listed in `removed`", true),
    }
}

fn changed(key: &str, before: &str, after: &str) -> String {
    if before.contains(", ") || after.contains(", ") {
        let (before, after) = (entries(before), entries(after));
        let steps = [("gains", &after - &before), ("loses", &before - &after)];
        let steps = steps.into_iter().filter(|(_, names)| !names.is_empty());
        let steps = steps.map(|(verb, names)| format!("{verb} {}", and_list(names)));
        return format!("{} in `{key}`", steps.collect::<Vec<_>>().join(", and "));
    }
    let [before, after] = [before, after].map(|it| if it.is_empty() { "nothing" } else { it });
    format!("changes `{key}` from {before} to {after}")
}
