//! Every kind of declaration in one form, for comparing.

use std::collections::{BTreeSet, HashSet};

use mecs_codegen::model::{
    IndexKind, Message, MessageId, Name, Recipient, Record, RecordKind, Rule, Schema, Storage,
    System,
};
use mecs_model::reflect::{Kind, SchemaInfo, TypeId};
use mecs_model::wire;

use crate::visibility::rules::{path, path_of, radius};

pub struct Declaration<'s> {
    pub kind: &'static str,
    pub name: &'s str,
    pub renamed_from: &'s [String],
    pub doc: &'s str,
    pub ty: Option<TypeId>,
    /// Its other keys, the same ones for all of a kind.
    pub keys: Vec<(&'static str, String)>,
}

impl<'s> Declaration<'s> {
    fn new(kind: &'static str, name: &'s Name, renamed_from: &'s [String], doc: &'s str) -> Self {
        let (name, ty, keys) = (name.text.as_str(), None, Vec::new());
        Self {
            kind,
            name,
            renamed_from,
            doc,
            ty,
            keys,
        }
    }

    fn of_type(self, ty: mecs_codegen::model::TypeId) -> Self {
        Self {
            ty: Some(ty.reflected()),
            ..self
        }
    }

    pub fn has_history(&self) -> bool {
        (self.keys.iter()).any(|(key, value)| *key == "history" && !value.is_empty())
    }

    fn key(mut self, key: &'static str, value: impl ToString) -> Self {
        self.keys.push((key, value.to_string()));
        self
    }
}

/// The names in a key's value.
pub fn entries(list: &str) -> BTreeSet<&str> {
    list.split_terminator(", ").collect()
}

/// The names of the ids in some lists.
macro_rules! names {
    ($schema:ident: $($ids:expr),*) => {{
        let mut names: Vec<&str> = Vec::new();
        $(names.extend($ids.iter().map(|&id| $schema[id].name.text.as_str()));)*
        names.join(", ")
    }};
}

pub fn all(schema: &Schema) -> Vec<Declaration<'_>> {
    macro_rules! named {
        ($kind:literal, $it:ident) => {
            Declaration::new($kind, &$it.name, &$it.renamed_from, &$it.doc)
        };
    }
    let mut all = Vec::new();
    all.extend(schema.constants.values().map(|it| {
        Declaration::new("const", &it.name, &[], &it.doc)
            .key(
                "value",
                if it.digits.is_empty() {
                    it.value.to_string()
                } else {
                    it.digits.clone()
                },
            )
            .key("type", it.ty.map_or("usize", |ty| ty.name()))
    }));
    all.extend(
        schema
            .enums
            .values()
            .map(|it| named!("enum", it).of_type(it.ty)),
    );
    all.extend(
        schema
            .flags
            .values()
            .map(|it| named!("flags", it).of_type(it.ty)),
    );
    let records = schema
        .records
        .values()
        .filter(|it| it.kind != RecordKind::Payload && !it.name.is_internal());
    all.extend(records.map(|it| record(schema, it)));
    all.extend(schema.archetypes.values().map(|it| {
        named!("archetype", it)
            .key("components", names!(schema: it.components))
            .key("optional", names!(schema: it.optional))
    }));
    all.extend(schema.queries.values().map(|it| {
        named!("query", it)
            .key("fetch", names!(schema: it.fetch))
            .key("optional", names!(schema: it.optional))
            .key("with", names!(schema: it.with))
            .key("without", names!(schema: it.without))
            .key("any", names!(schema: it.any))
            .key("disabled", names!(schema: it.disabled))
    }));
    all.extend(schema.indexes.values().map(|it| {
        let path = path(schema, it.component, &it.path);
        let (grid, cell, key) = match it.kind {
            IndexKind::Grid { cell } => (path, cell.to_string(), String::new()),
            _ => (String::new(), String::new(), path),
        };
        named!("index", it)
            .key("grid", grid)
            .key("key", key)
            .key("cell", cell)
            .key("query", names!(schema: it.query))
    }));
    all.extend(schema.visibility.iter().map(|it| {
        let (shown, index, viewer) = match it.rule {
            Rule::Bits {
                ref shown,
                ref viewer,
            } => (
                path_of(schema, shown),
                String::new(),
                path_of(schema, viewer),
            ),
            Rule::Range { index, viewer, .. } => (
                String::new(),
                names!(schema: [index]),
                names!(schema: [viewer]),
            ),
        };
        named!("visibility", it)
            .key("shown", shown)
            .key("index", index)
            .key("viewer", viewer)
            .key("radius", radius(&it.rule))
    }));
    all.extend(
        schema
            .systems
            .values()
            .map(|it| system(schema, named!("system", it), it)),
    );
    let named = schema.schedules.iter().filter(|(id, _)| id.is_named());
    all.extend(named.map(|(_, it)| named!("schedule", it)));
    all
}

fn record<'s>(schema: &'s Schema, it: &'s Record) -> Declaration<'s> {
    let of_kind = |kind| {
        (Declaration::new(kind, &it.name, &it.renamed_from, &it.doc).of_type(it.ty))
            .key("max_size", it.max_size)
    };
    let word = |choice: &dyn std::fmt::Debug| format!("{choice:?}").to_lowercase();
    match it.kind {
        RecordKind::Component(id) => {
            let is_sparse = schema[id].storage == Storage::Sparse;
            let replicate = match schema[id].owner_only {
                true => "owner".to_owned(),
                false => schema[id].replicate.to_string(),
            };
            of_kind("component")
                .key("replicate", replicate)
                .key("storage", if is_sparse { "sparse" } else { "dense" })
                .key("enableable", schema[id].enableable)
                .key("input", schema[id].input.is_some())
                .key("history", or_empty(schema[id].history.map(|it| it.ticks)))
                .key("teleport", or_empty(schema[id].teleport))
        }
        RecordKind::Singleton(id) => of_kind("singleton").key("replicate", schema[id].replicate),
        RecordKind::Resource(id) => {
            Declaration::new("resource", &it.name, &it.renamed_from, &it.doc)
                .key("type", schema[id].resource.as_deref().unwrap_or_default())
        }
        RecordKind::Asset(id) => of_kind("asset").key("replicate", schema[id].replicate),
        RecordKind::Message(id) => of_kind("message")
            .key("to", word(&schema[id].to))
            .key("delivery", word(&schema[id].delivery))
            .key(
                "target",
                schema[id].target.map_or("", |at| &it.fields[at].name.text),
            ),
        _ => of_kind("struct"),
    }
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|it| it.to_string()).unwrap_or_default()
}

fn system<'s>(schema: &Schema, declaration: Declaration<'s>, it: &System) -> Declaration<'s> {
    let queries: Vec<_> = it.queries.iter().map(|seen| seen.query).collect();
    let reads = &it.reads;
    declaration
        .key("schedule", &schema[it.schedule].name)
        .key(
            "each",
            names!(schema: it.each.as_ref().map(|each| each.query)),
        )
        .key("queries", names!(schema: queries))
        .key(
            "reads",
            names!(schema: reads.components, reads.singletons, reads.assets, reads.indexes),
        )
        .key(
            "reads_previous",
            names!(schema: it.previous_components, it.previous_singletons),
        )
        .key(
            "writes",
            names!(schema: it.writes_components, it.writes_singletons),
        )
        .key("sends", names!(schema: it.sends))
        .key("receives", names!(schema: it.receives))
        .key("receives_previous", names!(schema: it.receives_previous))
        .key("spawns", names!(schema: it.spawns))
        .key("despawns", it.despawns)
        .key("requires", names!(schema: it.requires))
        .key("predict", it.predict)
}

/// The names of the types that the fingerprint covers, and of the archetypes in those.
pub fn on_wire<'a>(info: &SchemaInfo<'a>) -> HashSet<&'a str> {
    names_of(info, &wire::types_on_wire(info))
}

/// The names of all that a save, a bundle or a replay can hold.
pub fn saved<'a>(schema: &'a Schema, info: &SchemaInfo<'a>) -> HashSet<&'a str> {
    let roots = schema.records.values().filter(|record| match record.kind {
        RecordKind::Message(id) => can_be_in_flight(schema, id, &schema[id]),
        kind => !matches!(kind, RecordKind::Struct | RecordKind::Payload),
    });
    let mut names = names_of(info, &info.types.within(roots.map(|it| it.ty.reflected())));
    names.extend(schema.archetypes.values().map(|it| it.name.text.as_str()));
    names
}

/// The host can send any message to systems between two ticks.
fn can_be_in_flight(schema: &Schema, id: MessageId, message: &Message) -> bool {
    message.to != Recipient::Clients
        || (message.senders.iter()).any(|&it| schema[it].schedule.is_named())
        || (message.receivers.iter()).any(|&it| schema[it].receives_previous.contains(&id))
}

fn names_of<'a>(info: &SchemaInfo<'a>, is_picked: &[bool]) -> HashSet<&'a str> {
    let types = info.types.iter().filter(|(id, _)| is_picked[id.index()]);
    let names = types.map(|(_, ty)| match ty.kind {
        Kind::Prefab { archetype } => archetype,
        _ => ty.name,
    });
    names.collect()
}
