//! Who writes, reads and names an item.

use mecs_codegen::model::{Name, Schema, System};

use crate::catalogue::{Item, defined_by, name_at};
use crate::edit::references::References;
use crate::language::Kind;
use crate::project::Project;
use crate::toml::{Outline, Word};

/// How a system touches data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Writes,
    Reads,
    ReadsPrevious,
    Sends,
    Receives,
    ReceivesPrevious,
    Spawns,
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
    found.sort_unstable();
    found.dedup();
    found
}

pub fn of(project: &Project, schema: &Schema, item: &Item) -> Vec<(&'static str, Vec<String>)> {
    let labels = [
        "written_by",
        "read_by",
        "read_before_its_writer_by",
        "sent_by",
        "received_by",
        "received_a_run_later_by",
        "spawned_by",
    ];
    let mut uses: Vec<_> = labels.map(|label| (label, Vec::new())).into();
    let mut systems: Vec<&Name> = Vec::new();
    if item.kind.is_declaration() || item.kind == Kind::Field {
        let in_order = schema.schedules.values().flat_map(|it| &it.order);
        for system in in_order.map(|&id| &schema[id]) {
            for (access, name) in accesses(schema, system) {
                if name == item.owner() {
                    uses[access as usize].1.push(system.name.text.clone());
                    systems.push(&system.name);
                }
            }
        }
    }
    let mut others = naming(project, schema, item);
    others.retain(|(kind, name)| {
        *kind != Kind::System || !systems.iter().any(|system| system.text == *name)
    });
    let others = others.iter().map(|(kind, name)| format!("{kind} {name}"));
    uses.push(("named_by", others.collect()));
    uses
}

/// The items that mention this one.
fn naming(project: &Project, schema: &Schema, item: &Item) -> Vec<(Kind, String)> {
    let (references, mut found) = (References { schema, item }, Vec::new());
    for (side, source) in project.files.all() {
        let Some(outline) = Outline::of(source.text()) else {
            continue;
        };
        outline.words(&mut |word, _| {
            if references.within(side, word).is_empty() {
                return;
            }
            let (text, is_key) = ("", true);
            let mut holders = (1..=word.path.len()).rev().map(|depth| &word.path[..depth]);
            let holder = holders.find_map(|path| defined_by(side, Word { path, text, is_key }));
            found.extend(holder.map(|(kind, path)| (kind, name_at(kind, &path))));
        });
    }
    found.sort();
    found.dedup();
    found
}
