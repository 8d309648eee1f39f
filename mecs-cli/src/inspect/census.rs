//! How much of everything a file holds.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use mecs_runtime::delta::PAGE_SLOTS;
use mecs_runtime::reflect::{Storage, is_derived};
use mecs_runtime::replay::Survey;
use mecs_runtime::save::FileKind;
use serde::Serialize;

use super::Opened;
use crate::text::{counted, write_columns};

#[derive(Serialize)]
pub struct Census {
    kind: &'static str,
    file_bytes: usize,
    schema: String,
    replay: Option<Recording>,
    /// These three are a world's, so a bundle has none.
    tick: Option<u64>,
    /// As text, since JSON's readers round large numbers.
    seed: Option<String>,
    hash: Option<String>,
    players: Vec<u32>,
    entity_count: usize,
    /// Bare entities are in none.
    archetypes: BTreeMap<String, usize>,
    memory: Vec<Column>,
    prefabs: Vec<String>,
}

#[derive(Serialize)]
struct Recording {
    start: u64,
    end: u64,
    is_finished: bool,
    keyframes: Vec<u64>,
    joins: usize,
    leaves: usize,
    inputs: BTreeMap<String, usize>,
}

#[derive(Serialize)]
struct Column {
    name: String,
    storage: &'static str,
    count: usize,
    size: usize,
    bytes: usize,
    /// With the holes of the pages that a dense component is in.
    bytes_in_pages: usize,
}

impl Census {
    pub(super) fn of(file: &Opened) -> Self {
        let (save, info) = (&file.snapshot, file.snapshot.info());
        let (mut entity_count, mut archetypes) = (0, BTreeMap::<&str, usize>::new());
        // By component: the last page that has it, and how many do.
        let mut pages = HashMap::<&str, (usize, usize)>::new();
        for entity in save.entities() {
            entity_count += 1;
            if let Some(archetype) = entity.archetype() {
                *archetypes.entry(archetype.name).or_default() += 1;
            }
            let page = entity.entity().slot() as usize / PAGE_SLOTS;
            for component in entity.components() {
                let (last, count) = pages.entry(component.info.name).or_insert((page, 1));
                *count += usize::from(std::mem::replace(last, page) != page);
            }
        }
        let column = |name: &str, storage, count: usize, slots: usize, size: usize| Column {
            name: name.to_owned(),
            storage,
            count,
            size,
            bytes: count * size,
            bytes_in_pages: slots * size,
        };
        let is_world = file.is_world();
        let components = info
            .components()
            .filter(|(_, it)| is_world && !is_derived(it.name));
        let components = components.map(|(id, it)| {
            let (count, pages) = (save.count(id), pages.get(it.name).map_or(0, |it| it.1));
            let (storage, count, slots) = match it.storage {
                Storage::Singleton => ("singleton", 1, 1),
                Storage::Resource => {
                    return column(it.name, "resource", 1, 1, save.resource_size(id));
                }
                Storage::Sparse => ("sparse", count, count),
                Storage::Tag => ("tag", count, count),
                _ => ("dense", count, pages * PAGE_SLOTS),
            };
            column(it.name, storage, count, slots, info[it.ty].size)
        });
        let assets = info.assets().map(|(id, it)| {
            let count = save.records(id).count();
            column(it.name, "asset", count, count, info[it.ty].size)
        });
        Self {
            kind: match file.kind {
                FileKind::Replay => "replay",
                FileKind::Bundle => "bundle",
                _ => "save",
            },
            file_bytes: file.bytes,
            schema: info.name.to_owned(),
            replay: file.recording.as_ref().map(Recording::of),
            tick: is_world.then(|| save.now().get()),
            seed: is_world.then(|| save.seed().to_string()),
            hash: is_world.then(|| format!("{:016x}", save.hash())),
            players: save.players().map(|player| player.get()).collect(),
            entity_count,
            archetypes: archetypes
                .into_iter()
                .map(|(name, count)| (name.into(), count))
                .collect(),
            memory: components.chain(assets).collect(),
            prefabs: save.prefabs().map(str::to_owned).collect(),
        }
    }
}

impl Recording {
    fn of(survey: &Survey) -> Self {
        Self {
            start: survey.ticks.start,
            end: survey.ticks.end,
            is_finished: survey.is_finished,
            keyframes: survey.keyframes.iter().map(|(tick, _)| *tick).collect(),
            joins: survey.joins,
            leaves: survey.leaves,
            inputs: (survey.inputs.iter())
                .filter_map(|(name, &count)| Some((as_declared(name)?.to_owned(), count)))
                .collect(),
        }
    }
}

/// The schema's own name for a recorded message. A viewpoint has none.
fn as_declared(message: &str) -> Option<&str> {
    match is_derived(message) {
        true => message.strip_prefix("Input<")?.strip_suffix('>'),
        false => Some(message),
    }
}

fn tally(counts: &BTreeMap<String, usize>) -> String {
    let counts: Vec<_> = counts
        .iter()
        .map(|(name, count)| format!("{count} {name}"))
        .collect();
    match counts.is_empty() {
        true => String::new(),
        false => format!(" ({})", counts.join(", ")),
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{} of `{}`, {} bytes",
            self.kind, self.schema, self.file_bytes
        )?;
        if let Some(it) = &self.replay {
            let end = if it.is_finished {
                "finished"
            } else {
                "cut off"
            };
            let keyframes = counted(it.keyframes.len(), "keyframe");
            writeln!(
                f,
                "ticks {} to {}, {end}, with {keyframes}",
                it.start, it.end
            )?;
            let (joins, leaves) = (counted(it.joins, "join"), counted(it.leaves, "leave"));
            let inputs = counted(it.inputs.values().sum(), "input");
            writeln!(f, "{joins}, {leaves}, {inputs}{}", tally(&it.inputs))?;
            write!(f, "\nkeyframe of ")?;
        }
        if let (Some(tick), Some(seed), Some(hash)) = (self.tick, &self.seed, &self.hash) {
            let players = counted(self.players.len(), "player");
            writeln!(f, "tick {tick}, seed {seed}, hash {hash}, {players}")?;
            let (count, archetypes) = (self.entity_count, tally(&self.archetypes));
            let entities = if count == 1 { "entity" } else { "entities" };
            write!(f, "{count} {entities}{archetypes}, ")?;
        }
        writeln!(f, "{}\n", counted(self.prefabs.len(), "prefab"))?;

        let mut rows = vec![["count", "size", "bytes", "in pages", "", ""].map(String::from)];
        rows.extend(self.memory.iter().map(|it| {
            let [a, b, c, d] =
                [it.count, it.size, it.bytes, it.bytes_in_pages].map(|it| it.to_string());
            [a, b, c, d, it.name.clone(), it.storage.to_owned()]
        }));
        let sum = |of: fn(&Column) -> usize| self.memory.iter().map(of).sum::<usize>().to_string();
        let (bytes, in_pages) = (sum(|it| it.bytes), sum(|it| it.bytes_in_pages));
        rows.push(["", "", &bytes, &in_pages, "in all", ""].map(String::from));
        write_columns(f, 4, &rows)
    }
}
