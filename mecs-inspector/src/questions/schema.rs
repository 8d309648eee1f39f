//! What never changes: the declarations, the fields that make a map, and the graph of the systems.

use super::difference::first_differing_hash;
use super::map::places;
use crate::error::Result;
use crate::history::History;
use mecs_runtime::reflect::{
    ComponentId, MessageId, QueryId, ScheduleId, SchemaInfo, Storage, SystemId, SystemInfo,
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub(super) fn schema(history: &History, other: Option<&History>) -> Result<Value> {
    let mut schema = match history.reel(|reel| describe(reel.info())) {
        Some(schema) => schema,
        None => describe(history.at(None)?.probe().info()),
    };
    schema["first_differing_hash"] = json!(other.and_then(|it| first_differing_hash(history, it)));
    if !history.has_game() {
        schema["tick_rate"] = Value::Null;
    }
    Ok(schema)
}

fn describe(info: &SchemaInfo<'_>) -> Value {
    let components = crate::field::declared(info).map(|(id, name)| {
        // The startup schedule may write what has another writer from then on.
        let mut writers = Vec::from_iter(info.systems.iter().filter(|it| it.writes.contains(&id)));
        writers.sort_by_key(|it| it.schedule == ScheduleId::STARTUP);
        json!({
            "name": name,
            "doc": info[info[id].ty].doc,
            "is_singleton": info[id].storage == Storage::Singleton,
            "is_input": info[id].input.is_some(),
            "sent_to": info[id].replicate.then_some(if info[id].owner_only { "owner" } else { "all" }),
            "writers": Vec::from_iter(writers.iter().map(|it| it.name)),
            "fields": Vec::from_iter(info[info[id].ty].fields().iter().map(|it| it.name)),
        })
    });
    let schedules = info
        .schedules
        .iter()
        .filter(|it| !it.order.is_empty())
        .map(|schedule| {
            let stage_of = |id: &SystemId| schedule.stages.iter().position(|it| it.contains(id));
            let systems = schedule
                .order
                .iter()
                .map(|id| system(info, &info[*id], stage_of(id)));
            json!({
                "name": schedule.name,
                "systems": Vec::from_iter(systems),
                "edges": edges(info, schedule.order),
            })
        });
    json!({
        "name": info.name,
        "tick_rate": info.tick_rate,
        "components": Vec::from_iter(components),
        "archetypes": Vec::from_iter(info.archetypes.iter().map(|it| it.name)),
        "assets": Vec::from_iter(info.assets.iter().map(|it| it.name)),
        "places": Vec::from_iter(places(info).iter().map(|it| json!({ "name": it.name, "axes": it.axes }))),
        "schedules": Vec::from_iter(schedules),
    })
}

/// The components that a query names.
pub(super) fn named(info: &SchemaInfo<'_>, query: QueryId) -> Vec<ComponentId> {
    info[query].terms.iter().map(|it| it.component()).collect()
}

/// What a system reads beyond its own row, through `reads`, queries and indexes.
pub(super) fn read_by(info: &SchemaInfo<'_>, system: &SystemInfo<'_>) -> BTreeSet<ComponentId> {
    let indexes = system.indexes.iter().map(|&id| &info[id]);
    let queries = system.queries.iter().copied();
    let queries = queries.chain(indexes.clone().filter_map(|it| it.query));
    let through = queries
        .flat_map(|it| named(info, it))
        .chain(indexes.map(|it| it.component));
    through.chain(system.reads.iter().copied()).collect()
}

fn system(info: &SchemaInfo<'_>, system: &SystemInfo<'_>, stage: Option<usize>) -> Value {
    let components = |ids: &[ComponentId]| Vec::from_iter(ids.iter().map(|&id| info[id].name));
    let messages = |ids: &[MessageId]| Vec::from_iter(ids.iter().map(|&id| info[id].name));
    let mut reads = components(system.reads);
    reads.extend(system.assets.iter().map(|&id| info[id].name));
    reads.extend(system.indexes.iter().map(|&id| info[id].name));
    let keys = [
        ("each", Vec::from_iter(system.each.map(|id| info[id].name))),
        (
            "queries",
            system.queries.iter().map(|&id| info[id].name).collect(),
        ),
        (
            "requires",
            system.requires.iter().map(|&id| info[id].name).collect(),
        ),
        ("reads", reads),
        ("reads_previous", components(system.reads_previous)),
        ("writes", components(system.writes)),
        ("receives", messages(system.receives)),
        ("receives_previous", messages(system.receives_previous)),
        ("sends", messages(system.sends)),
        (
            "spawns",
            system.spawns.iter().map(|&id| info[id].name).collect(),
        ),
    ];
    json!({
        "name": system.name,
        "doc": system.doc,
        "stage": stage,
        "is_predicted": system.predict,
        "keys": Vec::from_iter(keys.into_iter().filter(|it| !it.1.is_empty())),
    })
}

/// What flows from each system to a later one. An edge is *implied* if others already put the two in order.
fn edges(info: &SchemaInfo<'_>, order: &[SystemId]) -> Vec<Value> {
    let (mut edges, mut ancestors) = (Vec::new(), Vec::<Vec<bool>>::new());
    for (position, later) in order.iter().map(|&id| &info[id]).enumerate() {
        let mut reads = read_by(info, later);
        reads.extend(later.each.iter().flat_map(|&it| named(info, it)));
        let mut is_before = vec![false; position];
        for (index, earlier) in order[..position]
            .iter()
            .map(|&id| &info[id])
            .enumerate()
            .rev()
        {
            let written = earlier.writes.iter().filter(|it| reads.contains(it));
            let read_first = earlier
                .reads_previous
                .iter()
                .filter(|it| later.writes.contains(it));
            let sent = earlier
                .sends
                .iter()
                .filter(|it| later.receives.contains(it));
            let mut through = Vec::from_iter(written.map(|&id| info[id].name.to_owned()));
            through.extend(sent.map(|&id| info[id].name.to_owned()));
            through.extend(read_first.map(|&id| format!("previous {}", info[id].name)));
            if through.is_empty() {
                continue;
            }
            let is_implied = std::mem::replace(&mut is_before[index], true);
            (is_before.iter_mut().zip(&ancestors[index])).for_each(|(all, more)| *all |= more);
            edges.push(json!({
                "from": earlier.name,
                "to": later.name,
                "through": through,
                "is_implied": is_implied,
            }));
        }
        ancestors.push(is_before);
    }
    edges
}
