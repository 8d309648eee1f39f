//! The table of entities. It costs one pass over those that could match, and then only the rows asked for.

use crate::error::{Error, Result};
use crate::field::{Field, declared};
use crate::history::History;
use crate::lens::Lens;
use crate::search::{Search, entity_field};
use crate::text::Printer;
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{Kind, Scalar};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cmp::{Ordering, Reverse};

const ROWS_DEFAULT: usize = 20;
const ROWS_MAX: usize = 1000;
const COLUMNS_MAX: usize = 32;
/// Columns are added for the commonest components of so many matches, until there are so many.
const SAMPLE_SIZE: usize = 256;
const COLUMNS_WANTED: usize = 10;
/// A component with more fields gets one column for them all.
const FIELDS_SPREAD_MAX: usize = 4;

/// How many entities have each archetype and component.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Census {
    tick: Option<u64>,
    player: Option<u32>,
}

impl Census {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let frame = history.at(self.tick)?;
        let (lens, info) = (Lens::new(&frame, self.player)?, frame.probe().info());
        let (mut total, mut counts) = (0, vec![0_usize; info.archetypes.len()]);
        for entity in lens.entities(None) {
            total += 1;
            (lens.world.archetype(entity).iter()).for_each(|id| counts[id.index()] += 1);
        }
        let components = declared(info).filter(|it| info[it.0].storage.is_on_entities());
        let components = components.map(|(id, name)| match lens.is_whole() {
            true => (name, lens.world.count(Some(id))),
            false => (name, lens.entities(Some(id)).count()),
        });
        Ok(json!({
            "total": total,
            "archetypes": Vec::from_iter(info.archetypes.iter().map(|it| it.name).zip(counts)),
            "components": Vec::from_iter(components),
            "players": Vec::from_iter(lens.world.players().map(|it| it.get())),
        }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entities {
    tick: Option<u64>,
    player: Option<u32>,
    #[serde(default)]
    search: String,
    /// A field, after a `-` to put the largest first.
    sort: Option<String>,
    /// Fields to show before any others.
    #[serde(default)]
    columns: Vec<String>,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

impl Entities {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let limit = self.limit.unwrap_or(ROWS_DEFAULT);
        if limit > ROWS_MAX || self.columns.len() > COLUMNS_MAX {
            return Err(Error::new(format_args!(
                "an answer has at most {ROWS_MAX} rows and {COLUMNS_MAX} chosen columns"
            )));
        }
        let frame = history.at(self.tick)?;
        let (lens, info) = (Lens::new(&frame, self.player)?, frame.probe().info());
        let (search, names) = (Search::parse(info, &self.search)?, lens.world.names());
        let sort = self.sort.as_deref();
        let sorted_by = sort
            .map(|it| entity_field(info, it.trim_start_matches('-')))
            .transpose()?;

        let key = format!("{:?}", (&self.search, sort, self.player));
        let found = frame.found(key, || {
            let found = search.find(lens, Printer::whole(&names), None);
            let is_falling = sort.is_some_and(|it| it.starts_with('-'));
            match &sorted_by {
                Some(field) => sorted(found, lens, field, is_falling),
                None => found.collect(),
            }
        });

        let mut columns = Vec::new();
        for path in &self.columns {
            add_column(&mut columns, lens, &entity_field(info, path)?);
        }
        (search.fields()).for_each(|field| add_column(&mut columns, lens, field));
        // The sample is the same in any order, so that sorting moves no column.
        let sample = search
            .find(lens, Printer::whole(&names), None)
            .take(SAMPLE_SIZE);
        add_common_columns(
            &mut columns,
            lens,
            &Vec::from_iter(sample.take(found.len())),
        );
        (sorted_by.iter()).for_each(|field| add_column(&mut columns, lens, field));

        let printer = Printer::brief(&names);
        let rows = found.iter().skip(self.offset).take(limit).map(|&entity| {
            let cells = columns
                .iter()
                .map(|it| Some(printer.cell(lens.part(entity, it)?)));
            let mut row = json!(lens.label(entity));
            row["cells"] = json!(Vec::from_iter(cells));
            row
        });
        let heads = columns
            .iter()
            .map(|it| json!({ "field": it.path, "is_number": it.is_number(info) }));
        Ok(json!({
            "tick": lens.world.now(),
            "count": found.len(),
            "offset": self.offset,
            "columns": Vec::from_iter(heads),
            "rows": Vec::from_iter(rows),
        }))
    }
}

fn add_column(columns: &mut Vec<Field>, lens: Lens<'_>, field: &Field) {
    let info = lens.world.info();
    match field.kind(info) {
        Some(Kind::Struct(members))
            if members.len() <= FIELDS_SPREAD_MAX && !field.path.contains('.') =>
        {
            let paths = members
                .iter()
                .map(|it| format!("{}.{}", field.path, it.name));
            (paths.filter_map(|it| Field::parse(info, &it).ok()))
                .for_each(|it| add_column(columns, lens, &it));
        }
        _ if columns.iter().any(|it| it.path == field.path) => {}
        _ => columns.push(field.clone()),
    }
}

/// What clients get comes first, since that is what a game shows.
fn add_common_columns(columns: &mut Vec<Field>, lens: Lens<'_>, sample: &[Entity]) {
    let info = lens.world.info();
    let mut counts = Vec::from_iter(declared(info).map(|(id, name)| {
        let count = sample
            .iter()
            .filter(|&&it| lens.component(it, id).is_some())
            .count();
        let is_common = 2 * count > sample.len();
        (
            Reverse((is_common, info[id].replicate, count)),
            info[info[id].ty].size,
            name,
        )
    }));
    counts.sort_unstable();
    for (_, _, name) in counts.into_iter().filter(|it| it.0.0.2 > 0) {
        if let (Ok(field), true) = (Field::parse(info, name), columns.len() < COLUMNS_WANTED) {
            add_column(columns, lens, &field);
        }
    }
}

/// Vectors go by their first axis. Entities without the field come last either way.
fn sorted(
    found: impl Iterator<Item = Entity>,
    lens: Lens<'_>,
    field: &Field,
    is_falling: bool,
) -> Vec<Entity> {
    let (info, names) = (lens.world.info(), lens.world.names());
    if field.kind(info) == Some(Kind::Entity) {
        let key = |entity| match lens.part(entity, field)?.scalar()? {
            Scalar::Entity(it) => Some((it.slot(), it.generation())),
            _ => None,
        };
        sorted_by(found, key, Ord::cmp, is_falling)
    } else if matches!(field.kind(info), Some(Kind::U64 | Kind::I64 | Kind::Tick)) {
        let key = |entity| lens.part(entity, field)?.integer();
        sorted_by(found, key, Ord::cmp, is_falling)
    } else if field.is_number(info) {
        let key = |entity| lens.part(entity, field)?.number();
        sorted_by(found, key, f64::total_cmp, is_falling)
    } else if field.kind(info).and_then(crate::field::axes_of).is_some() {
        let key = |entity| lens.part(entity, field)?.along(0);
        sorted_by(found, key, f64::total_cmp, is_falling)
    } else {
        let key = |entity| Some(Printer::whole(&names).text(lens.part(entity, field)?));
        sorted_by(found, key, String::cmp, is_falling)
    }
}

fn sorted_by<K>(
    found: impl Iterator<Item = Entity>,
    key: impl Fn(Entity) -> Option<K>,
    compare: impl Fn(&K, &K) -> Ordering,
    is_falling: bool,
) -> Vec<Entity> {
    let (mut keyed, mut lacking) = (Vec::new(), Vec::new());
    found.for_each(|entity| match key(entity) {
        Some(key) => keyed.push((key, entity)),
        None => lacking.push(entity),
    });
    keyed.sort_by(|a, b| {
        if is_falling {
            compare(&b.0, &a.0)
        } else {
            compare(&a.0, &b.0)
        }
    });
    keyed.into_iter().map(|it| it.1).chain(lacking).collect()
}
