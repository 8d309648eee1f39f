//! Who writes, reads and names an item.

use std::collections::BTreeMap;

use mecs_codegen::model::{Schema, System};
use serde::Serialize;

use crate::catalogue::{Item, defined_by, name_at, system_label};
use crate::language::{Kind, reacted_to};
use crate::project::Project;
use crate::references::References;
use crate::toml::{Outline, Word};

/// How a system touches data. Each is named for its key in the schema, or for its reaction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Writes,
    Reads,
    ReadsPrevious,
    Sends,
    Receives,
    ReceivesPrevious,
    Spawns,
    Added,
    Removed,
}

const LABELS: [(Access, &str); 9] = [
    (Access::Writes, "written by"),
    (Access::Reads, "read by"),
    (Access::ReadsPrevious, "read before its writer by"),
    (Access::Sends, "sent by"),
    (Access::Receives, "received by"),
    (Access::ReceivesPrevious, "received a run later by"),
    (Access::Spawns, "spawned by"),
    (Access::Added, "`Added` received by"),
    (Access::Removed, "`Removed` received by"),
];

/// The writer of every input. It has a space, so it is no declaration's name.
pub const ENGINE: &str = "the engine";

/// The names of the components with `input = true`.
pub fn inputs(schema: &Schema) -> impl Iterator<Item = &str> {
    let inputs = schema.components.values().filter(|it| it.input.is_some());
    inputs.map(|it| it.name.text.as_str())
}

/// All that a system touches, with what its queries and indexes imply. Sorted.
pub fn accesses<'s>(schema: &'s Schema, system: &System) -> Vec<(Access, &'s str)> {
    let mut found = Vec::new();
    macro_rules! add {
        ($access:ident: $($ids:expr),*) => {$(
            found.extend($ids.iter().map(|&id| (Access::$access, schema[id].name.text.as_str())));
        )*};
    }
    let queries = system.each.iter().chain(&system.queries);
    let mut implied: Vec<_> = queries.flat_map(|it| schema[it.query].read()).collect();
    implied.extend(system.reads.indexes.iter().map(|&it| schema[it].component));
    implied.retain(|id| {
        !system.previous_components.contains(id) && !system.writes_components.contains(id)
    });
    add!(Writes: system.writes_components, system.writes_singletons);
    add!(Reads: implied, system.reads.components, system.reads.singletons);
    add!(Reads: system.reads.assets, system.reads.indexes);
    add!(ReadsPrevious: system.previous_components, system.previous_singletons);
    add!(Sends: system.sends);
    add!(Receives: system.receives);
    add!(ReceivesPrevious: system.receives_previous);
    add!(Spawns: system.spawns);
    for (access, name) in &mut found {
        if let Some(component) = reacted_to(name) {
            *access = if name.starts_with("Added") {
                Access::Added
            } else {
                Access::Removed
            };
            *name = component;
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

#[derive(Default, Serialize)]
pub struct Uses {
    /// For each access, the systems that have it, in the order that they run.
    systems: BTreeMap<Access, Vec<String>>,
    /// The other items that mention it.
    named_by: Vec<Mention>,
    /// For people: `systems` with their roles, and the engine if it writes an input.
    #[serde(skip)]
    labels: BTreeMap<Access, Vec<String>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Mention {
    kind: Kind,
    name: String,
}

impl Uses {
    pub fn of(project: &Project, schema: &Schema, item: &Item) -> Self {
        let mut systems = BTreeMap::from(LABELS.map(|(access, _)| (access, Vec::new())));
        let mut labels = systems.clone();
        if item.kind.is_declaration() || item.kind == Kind::Field {
            if inputs(schema).any(|name| name == item.owner()) {
                labels.insert(
                    Access::Writes,
                    vec![format!("{ENGINE}, from its owner's input")],
                );
            }
            let in_order = schema.schedules.values().flat_map(|it| &it.order);
            for system in in_order.map(|&id| &schema[id]) {
                for (access, name) in accesses(schema, system) {
                    if name == item.owner() {
                        (systems.entry(access).or_default()).push(system.name.text.clone());
                        labels.entry(access).or_default().push(system_label(system));
                    }
                }
            }
        }
        let mut named_by = naming(project, schema, item);
        named_by.retain(|it| {
            it.kind != Kind::System || !systems.values().any(|names| names.contains(&it.name))
        });
        Self {
            systems,
            named_by,
            labels,
        }
    }

    /// For people: how it is used, and by what.
    pub fn rows(&self) -> Vec<[String; 2]> {
        let systems = (LABELS.iter())
            .filter_map(|(access, label)| Some((*label, self.labels.get(access)?.clone())));
        let others = (self.named_by.iter()).map(|it| format!("{} {}", it.kind, it.name));
        let rows = systems.chain([("named by", others.collect())]);
        rows.filter(|(_, names)| !names.is_empty())
            .map(|(label, names)| [label.to_owned(), names.join(", ")])
            .collect()
    }
}

/// The items that mention this one.
fn naming(project: &Project, schema: &Schema, item: &Item) -> Vec<Mention> {
    let (references, mut found) = (References { schema, item }, Vec::new());
    for (side, source) in project.files.all() {
        let Some(outline) = Outline::of(source.text()) else {
            continue;
        };
        outline.words(&mut |word, _| {
            if references.within(side, word).is_empty() {
                return;
            }
            let mut holders = (1..=word.path.len()).rev().map(|depth| &word.path[..depth]);
            let holder = holders.find_map(|path| defined_by(side, Word::key(path)));
            found.extend(holder.map(|(kind, path)| Mention {
                kind,
                name: name_at(kind, &path),
            }));
        });
    }
    found.sort();
    found.dedup();
    found
}
