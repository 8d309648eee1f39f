//! What `inspect` answers. Entities go straight from the file to the output, one at a time.

use std::fmt;

use mecs_model::export::{Export, Names};
use mecs_runtime::reflect::is_derived;
use mecs_runtime::save::{Snapshot, StateDifference};
use mecs_runtime::{ComponentRef, EntityRef};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::census::Census;
use super::{Opened, Selection};
use crate::answer::Answer;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Report {
    Contents(Box<Contents>),
    Differences {
        #[serde(serialize_with = "serialize_differences")]
        differences: Vec<StateDifference>,
        /// There are more than the limit.
        has_more: bool,
    },
}

pub struct Contents {
    census: Census,
    save: Snapshot,
    selection: Option<Selection>,
    has_globals: bool,
    is_world: bool,
}

impl Report {
    pub(super) fn contents(file: Opened, selection: Option<Selection>, has_globals: bool) -> Self {
        Self::Contents(Box::new(Contents {
            census: Census::of(&file),
            is_world: file.is_world(),
            save: file.snapshot,
            selection,
            has_globals,
        }))
    }

    pub(super) fn differences(left: &Snapshot, right: &Snapshot, limit: usize) -> Self {
        let mut differences = left.differences(right, limit.saturating_add(1));
        let has_more = differences.len() > limit;
        differences.truncate(limit);
        Self::Differences {
            differences,
            has_more,
        }
    }
}

impl Answer for Report {
    fn has_findings(&self) -> bool {
        matches!(self, Self::Differences { differences, has_more } if *has_more || !differences.is_empty())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Contents(contents) => contents.fmt(f),
            _ if !self.has_findings() => writeln!(f, "the two hold the same state"),
            Self::Differences {
                differences,
                has_more,
            } => {
                differences.iter().try_for_each(|it| writeln!(f, "{it}"))?;
                f.write_str(if *has_more {
                    "... and more; raise `--limit`\n"
                } else {
                    ""
                })
            }
        }
    }
}

fn serialize_differences<S: Serializer>(
    all: &[StateDifference],
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(all.iter().map(|it| {
        let entity = it.entity.map(|entity| entity.to_string());
        json!({ "entity": entity, "subject": it.subject, "field": it.field, "left": it.left, "right": it.right })
    }))
}

impl Contents {
    fn matching<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = EntityRef<'a>> {
        self.save.entities().filter(|entity| {
            let has = |name: &String| entity.component(name).is_some();
            selection.with.iter().all(has) && !selection.without.iter().any(has)
        })
    }

    fn singletons<'a>(
        &'a self,
        names: &'a dyn Names,
    ) -> impl Iterator<Item = (&'a str, Export<'a>)> {
        (self.save.singletons().filter(|_| self.is_world))
            .map(|it| (it.info.name, Export::new(it.value, names)))
    }
}

/// An entity's components, without the engine's own.
fn declared(entity: EntityRef<'_>) -> impl Iterator<Item = ComponentRef<'_>> {
    entity.components().filter(|it| !is_derived(it.info.name))
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = &self.save.names();
        if self.selection.is_none() || self.has_globals {
            self.census.fmt(f)?;
        }
        if self.has_globals {
            writeln!(f)?;
            (self.singletons(names))
                .try_for_each(|(name, value)| writeln!(f, "{name} {value:#}"))?;
            for (id, asset) in self.save.info().assets() {
                for (name, value) in self.save.records(id) {
                    writeln!(f, "{} {name:?} {:#}", asset.name, Export::new(value, names))?;
                }
            }
            writeln!(f)?;
        }
        let Some(selection) = &self.selection else {
            return Ok(());
        };
        for entity in self.matching(selection).take(selection.limit) {
            write!(f, "{}", entity.entity())?;
            (entity.archetype()).map_or(Ok(()), |it| write!(f, " {}", it.name))?;
            entity
                .name()
                .map_or(Ok(()), |name| write!(f, " {name:?}"))?;
            for it in declared(entity) {
                let state = if it.enabled { "" } else { " (disabled)" };
                write!(
                    f,
                    "\n  {} {:#}{state}",
                    it.info.name,
                    Export::new(it.value, names)
                )?;
            }
            writeln!(f)?;
        }
        let count = self.matching(selection).count();
        writeln!(
            f,
            "listed {} of {count} that match",
            count.min(selection.limit)
        )
    }
}

/// A list or a map that is made as it is written.
struct Seq<F>(F);
struct Map<F>(F);

impl<I: Iterator<Item: Serialize>, F: Fn() -> I> Serialize for Seq<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)>, F: Fn() -> I> Serialize for Map<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0())
    }
}

#[derive(Serialize)]
struct ContentsJson<'a, S, A, E> {
    #[serde(flatten)]
    census: &'a Census,
    #[serde(skip_serializing_if = "Option::is_none")]
    singletons: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assets: Option<A>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matching_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entities: Option<E>,
}

#[derive(Serialize)]
struct EntityJson<'a, C> {
    entity: String,
    archetype: Option<&'a str>,
    name: Option<&'a str>,
    components: C,
    disabled: Vec<&'a str>,
}

fn entity_json<'a>(entity: EntityRef<'a>, names: &'a dyn Names) -> impl Serialize + 'a {
    let disabled = entity.components().filter(|it| !it.enabled);
    EntityJson {
        entity: entity.entity().to_string(),
        archetype: entity.archetype().map(|it| it.name),
        name: entity.name(),
        components: Map(move || {
            declared(entity).map(|it| (it.info.name, Export::new(it.value, names)))
        }),
        disabled: disabled.map(|it| it.info.name).collect(),
    }
}

impl Serialize for Contents {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (save, names, selection) = (&self.save, &self.save.names(), self.selection.as_ref());
        let records = |id| {
            Map(move || {
                save.records(id)
                    .map(|(name, it)| (name, Export::new(it, names)))
            })
        };
        let assets = || save.info().assets().map(|(id, it)| (it.name, records(id)));
        let entities = selection.map(|selection| {
            Seq(move || {
                (self.matching(selection).take(selection.limit)).map(|it| entity_json(it, names))
            })
        });
        let json = ContentsJson {
            census: &self.census,
            singletons: self.has_globals.then_some(Map(|| self.singletons(names))),
            assets: self.has_globals.then_some(Map(assets)),
            matching_count: selection.map(|selection| self.matching(selection).count()),
            entities,
        };
        json.serialize(out)
    }
}
