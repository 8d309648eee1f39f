//! One entity, the singletons, the records of an asset, and one value.

use crate::error::{Error, Result};
use crate::field::{Field, declared, entity_or_world, find, mentions};
use crate::history::History;
use crate::lens::Lens;
use crate::text::Printer;
use mecs_model::export::Export;
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{AssetId, OnDespawn, unsigned};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const REFERRERS_MAX: usize = 200;
const RECORDS_MAX: usize = 1000;

/// An entity's components, or without an entity the singletons.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fields {
    tick: Option<u64>,
    player: Option<u32>,
    entity: Option<String>,
    /// The paths whose parts to list.
    #[serde(default)]
    open: BTreeSet<String>,
}

impl Fields {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let (frame, entity) = (
            history.at(self.tick)?,
            entity_or_world(self.entity.as_deref())?,
        );
        let (lens, info) = (Lens::new(&frame, self.player)?, frame.probe().info());
        if entity.is_some() && !lens.has(entity) {
            let absence = if lens.world.is_alive(entity) {
                "hidden"
            } else {
                "dead"
            };
            return Ok(json!({ "absence": absence }));
        }
        let names = lens.world.names();
        let components = declared(info).filter_map(|(id, name)| {
            let component = lens.component(entity, id)?;
            let parts = Printer::exact(&names).nodes(component.value, name, &self.open);
            Some(json!({ "name": name, "is_enabled": component.enabled, "parts": parts }))
        });
        let mut answer = json!({ "components": Vec::from_iter(components) });
        if entity.is_some() {
            answer["label"] = json!(lens.label(entity));
            answer["owner"] = json!(lens.world.owner(entity).map(|it| it.get()));
            (answer["referrers"], answer["referrer_count"]) = referrers(lens, entity);
        }
        Ok(answer)
    }
}

/// The entities that name this one, children first, and how many there are. A child despawns with it.
fn referrers(lens: Lens<'_>, entity: Entity) -> (Value, Value) {
    let (info, mut found, mut count) = (lens.world.info(), Vec::new(), 0);
    let mut components = Vec::from_iter(declared(info).filter(|&(id, _)| {
        info[id].storage.is_on_entities() && info.types.has_entities(info[id].ty)
    }));
    components.sort_by_key(|it| info[it.0].relations.is_empty());
    for (id, name) in components {
        for other in lens.entities(Some(id)) {
            let value = lens.component(other, id).expect("it was listed").value;
            mentions(value, entity, name, &mut |path| {
                count += 1;
                if found.len() < REFERRERS_MAX {
                    let is_child = info[id].relations.iter().any(|it| {
                        let handle = &value.bytes()[it.offset as usize..][..size_of::<Entity>()];
                        it.on_despawn == OnDespawn::Despawn && unsigned(handle) == entity.to_bits()
                    });
                    found.push(
                        json!({ "label": lens.label(other), "field": path, "is_child": is_child }),
                    );
                }
            });
        }
    }
    (found.into(), count.into())
}

/// The content's records of one asset.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Records {
    tick: Option<u64>,
    asset: String,
    /// The record to put first.
    first: Option<String>,
    #[serde(default)]
    open: BTreeSet<String>,
}

impl Records {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let frame = history.at(self.tick)?;
        let (world, names) = (frame.probe(), frame.probe().names());
        let assets = world.info().assets.iter().map(|it| it.name);
        let id = AssetId(find(assets, &self.asset, ("the schema", "asset"))? as u32);
        let mut records = Vec::from_iter(world.records(id));
        records.sort_by_key(|it| (Some(it.0) != self.first.as_deref(), it.0));
        let listed = records.iter().take(RECORDS_MAX).map(|&(name, value)| {
            let parts = Printer::exact(&names).nodes(value, name, &self.open);
            json!({ "name": name.escape_debug().to_string(), "is_enabled": true, "parts": parts })
        });
        Ok(json!({ "count": records.len(), "components": Vec::from_iter(listed) }))
    }
}

/// A field's value at a tick, or all of an entity's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ValueAt {
    tick: Option<u64>,
    entity: Option<String>,
    field: Option<String>,
}

impl ValueAt {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let (frame, entity) = (
            history.at(self.tick)?,
            entity_or_world(self.entity.as_deref())?,
        );
        let (world, names) = (frame.probe(), frame.probe().names());
        let field = self
            .field
            .map(|it| Field::of(world.info(), entity, &it))
            .transpose()?;
        let tick = world.now();
        if entity.is_some() && !world.is_alive(entity) {
            return Err(Error::new(format_args!(
                "{entity} is not alive at tick {tick}"
            )));
        }
        // By way of text, an `f32` keeps its shortest digits.
        let export = |value| -> Result<Value> {
            let text = serde_json::to_string(&Export::new(value, &names));
            text.and_then(|it| serde_json::from_str(&it))
                .map_err(Error::new)
        };
        let Some(field) = field else {
            let components = declared(world.info()).filter_map(|(id, name)| {
                Some(export(world.component(entity, id)?.value).map(|value| (name, value)))
            });
            return Ok(json!({ "tick": tick, "value": components.collect::<Result<Value>>()? }));
        };
        let part = Lens::whole(world).part(entity, &field);
        let value = part.map(|part| {
            export(part.value).map(|value| part.axis.map_or(&value, |axis| &value[axis]).clone())
        });
        let value = value.transpose()?;
        Ok(
            json!({ "tick": tick, "field": field.path, "is_present": value.is_some(), "value": value }),
        )
    }
}
