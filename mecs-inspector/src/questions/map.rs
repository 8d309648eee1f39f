//! Where entities are, by any vector field or grid. A crowd is given as counts in cells.

use crate::error::{Error, Result};
use crate::field::{AXES, Field, axes_of, declared, find, parse_entity};
use crate::history::History;
use crate::lens::Lens;
use crate::search::{Search, entity_field};
use crate::text::Printer;
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{Kind, QueryId, SchemaInfo, TypeId};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const POINTS_MAX: usize = 20_000;
/// The side of the square of cells that stands for more points than that.
const DENSITY_SIDE: usize = 192;
/// Further values share the last colour.
const GROUPS_MAX: usize = 12;
const PLACES_MAX: usize = 256;

/// Something to draw a map of.
pub(super) struct Place {
    pub(super) name: String,
    pub(super) axes: usize,
    path: String,
    /// Of a grid.
    cell: Option<f32>,
    query: Option<QueryId>,
}

/// The vector fields, those that are likely to be positions first, and then the grids.
pub(super) fn places(info: &SchemaInfo<'_>) -> Vec<Place> {
    let mut places = Vec::new();
    for (id, name) in declared(info).filter(|it| info[it.0].storage.is_on_entities()) {
        add_vectors(info, info[id].ty, name, &mut places);
    }
    let grids = Vec::from_iter(
        info.indexes
            .iter()
            .filter(|it| it.cell.is_some())
            .filter_map(|index| {
                let component = &info[index.component];
                let path = format!(
                    "{}.{}",
                    component.name,
                    info.types.path_to(component.ty, index.offset as usize)
                );
                Some(Place {
                    name: format!("{} (grid)", index.name),
                    axes: axes_of(info[index.ty].kind)?.1,
                    path,
                    cell: index.cell,
                    query: index.query,
                })
            }),
    );
    places.sort_by_key(|place| {
        let is_indexed = grids.iter().any(|grid| grid.path == place.path);
        (!is_indexed, !place.path.to_lowercase().contains("pos"))
    });
    places.extend(grids);
    places
}

fn add_vectors(info: &SchemaInfo<'_>, ty: TypeId, path: &str, places: &mut Vec<Place>) {
    match (info[ty].kind, axes_of(info[ty].kind)) {
        _ if places.len() >= PLACES_MAX || info[ty].size == 0 => {}
        (_, Some((_, axes @ (2 | 3)))) => places.push(Place {
            name: path.into(),
            axes,
            path: path.into(),
            cell: None,
            query: None,
        }),
        (Kind::Opt { item }, _) => add_vectors(info, item, path, places),
        _ => (info[ty].fields().iter())
            .for_each(|it| add_vectors(info, it.type_id, &format!("{path}.{}", it.name), places)),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Map {
    tick: Option<u64>,
    player: Option<u32>,
    #[serde(default)]
    search: String,
    place: String,
    /// Across and down, such as `xz`.
    axes: String,
    /// The field whose value gives the colour. Without one, the archetype does.
    colour: Option<String>,
    /// Left, top, right and bottom. Without it, all that there is.
    window: Option<[f64; 4]>,
    selected: Option<String>,
}

impl Map {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let frame = history.at(self.tick)?;
        let (lens, info) = (Lens::new(&frame, self.player)?, frame.probe().info());
        let places = places(info);
        let names = places.iter().map(|it| it.name.as_str());
        let place = &places[find(names, &self.place, ("the schema", "vector field or grid"))?];
        let (field, search) = (
            Field::parse(info, &place.path)?,
            Search::parse(info, &self.search)?,
        );
        let colour = self.colour.map(|it| entity_field(info, &it)).transpose()?;
        let axis = |at: usize| {
            let name = self.axes.get(at..=at).unwrap_or_default();
            find(
                AXES[..place.axes].iter().copied(),
                name,
                (&place.name, "axis"),
            )
        };
        let axes = [axis(0)?, axis(1)?];
        let point_of = |entity: Entity| {
            let part = lens.part(entity, &field)?;
            Some([part.along(axes[0])?, part.along(axes[1])?])
                .filter(|it| it.iter().all(|it| it.is_finite()))
        };

        let names = lens.world.names();
        let printer = Printer::brief(&names);
        let is_indexed = |entity: &Entity| {
            let is_enabled = || {
                lens.component(*entity, field.component)
                    .is_some_and(|it| it.enabled)
            };
            place.cell.is_none()
                || is_enabled()
                    && place
                        .query
                        .is_none_or(|it| lens.world.matches(it, entity.slot()))
        };
        let found = search
            .find(lens, Printer::whole(&names), Some(field.component))
            .filter(is_indexed);
        let mut points =
            Vec::from_iter(found.filter_map(|entity| Some((point_of(entity)?, entity))));
        let (count, bounds) = (points.len(), bounds_of(&points));
        let selected = self
            .selected
            .as_deref()
            .and_then(parse_entity)
            .filter(|&it| lens.has(it));
        let mut answer = json!({
            "count": count,
            "bounds": bounds,
            "cell": place.cell,
            "selected": selected.and_then(point_of),
        });

        let [left, top, right, bottom] = self.window.or(bounds).unwrap_or_default();
        if self.window.is_some() && (left >= right || top >= bottom) {
            return Err(Error::new("a window is its left, top, right and bottom"));
        }
        if count > POINTS_MAX {
            points.retain(|([x, y], _)| (left..=right).contains(x) && (top..=bottom).contains(y));
        }
        if points.len() > POINTS_MAX {
            answer["density"] = density(&points);
            return Ok(answer);
        }
        let groups = Vec::from_iter(points.iter().map(|&(_, entity)| match &colour {
            Some(field) => lens.part(entity, field).map(|it| printer.text(it)),
            None => lens.world.archetype(entity).map(|id| info[id].name.into()),
        }));
        let mut counts = BTreeMap::<Option<&str>, usize>::new();
        groups
            .iter()
            .for_each(|it| *counts.entry(it.as_deref()).or_default() += 1);
        let legend = Vec::from_iter(counts.into_iter().take(GROUPS_MAX));
        let points = points.iter().zip(&groups).map(|(([x, y], entity), group)| {
            let group = legend.iter().position(|it| it.0 == group.as_deref());
            json!([x, y, group.unwrap_or(GROUPS_MAX), entity.to_string()])
        });
        (answer["points"], answer["legend"]) = (points.collect(), json!(legend));
        Ok(answer)
    }
}

fn bounds_of(points: &[([f64; 2], Entity)]) -> Option<[f64; 4]> {
    let corners = points.iter().map(|&([x, y], _)| [x, y, x, y]);
    corners.reduce(|a, b| {
        [
            a[0].min(b[0]),
            a[1].min(b[1]),
            a[2].max(b[2]),
            a[3].max(b[3]),
        ]
    })
}

fn density(points: &[([f64; 2], Entity)]) -> Value {
    let bounds @ [left, top, right, bottom] = bounds_of(points).unwrap_or_default();
    let cell = |at: f64, from: f64, to: f64| {
        (((at - from) / (to - from) * DENSITY_SIDE as f64) as usize).min(DENSITY_SIDE - 1)
    };
    let mut counts = vec![0_u32; DENSITY_SIDE * DENSITY_SIDE];
    for &([x, y], _) in points {
        counts[cell(y, top, bottom) * DENSITY_SIDE + cell(x, left, right)] += 1;
    }
    json!({ "bounds": bounds, "side": DENSITY_SIDE, "counts": counts })
}
