//! Where two states differ: at two ticks, or in two files.

use crate::error::{Error, Result};
use crate::field::{Field, choose, declared, entity_or_world};
use crate::history::History;
use crate::lens::Lens;
use crate::text::Printer;
use mecs_runtime::primitives::Entity;
use mecs_runtime::probe::Probe;
use mecs_runtime::save::StateDifference;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const LIMIT_DEFAULT: usize = 100;
const LIMIT_MAX: usize = 10_000;
/// The comparison stops at so many, before any is filtered out.
const FOUND_MAX: usize = 100_000;
/// The topics that are no component.
const SPAWNS: &str = "spawns and despawns";
const OTHER: &str = "other state";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Difference {
    from: Option<u64>,
    to: Option<u64>,
    /// Whether `to` is a tick of the other file.
    #[serde(default)]
    in_other: bool,
    /// Only those of this entity.
    entity: Option<String>,
    /// Only those of this component or singleton, or of one of the other topics.
    topic: Option<String>,
    limit: Option<usize>,
}

impl Difference {
    pub(super) fn answer(self, history: &History, other: Option<&History>) -> Result<Value> {
        let limit = self.limit.unwrap_or(LIMIT_DEFAULT);
        if limit > LIMIT_MAX {
            return Err(Error::new(format_args!(
                "an answer has at most {LIMIT_MAX} differences"
            )));
        }
        let entity = entity_or_world(self.entity.as_deref())?;
        let second = if self.in_other { other } else { Some(history) };
        let second = second.ok_or_else(|| Error::new("there is no second file to compare with"))?;
        let frames = [history.at(self.from)?, second.at(self.to)?];
        let sides = [frames[0].probe(), frames[1].probe()];
        let mut found = sides[0].differences(sides[1], FOUND_MAX);
        let is_complete = found.len() < FOUND_MAX;
        // That the clocks differ goes without saying, and so does a slot that was used in between.
        found.retain(|it| it.subject != "tick" && (it.subject != "entity" || it.entity.is_some()));
        found.retain(|it| entity.is_none() || it.entity == Some(entity));

        let components = BTreeSet::from_iter(
            sides
                .iter()
                .flat_map(|it| declared(it.info()))
                .map(|it| it.1),
        );
        let topics = &components | &[SPAWNS, OTHER].into();
        let wanted = choose(&topics, self.topic, ("a comparison", "topic"))?;
        let (mut counts, mut listed, mut count) = (BTreeMap::<&str, usize>::new(), Vec::new(), 0);
        for difference in &found {
            let topic = match difference.subject.as_str() {
                name if components.contains(name) => name,
                "entity" => SPAWNS,
                _ => OTHER,
            };
            *counts.entry(topic).or_default() += 1;
            if wanted.is_none_or(|it| it == topic) {
                count += 1;
                listed.extend((count <= limit).then(|| describe(difference, topic, sides)));
            }
        }
        Ok(json!({
            "from": sides[0].now(),
            "to": sides[1].now(),
            "topics": Vec::from_iter(counts),
            "differences": listed,
            "has_more": count > limit || !is_complete,
            "is_complete": is_complete,
        }))
    }
}

fn describe(difference: &StateDifference, topic: &str, sides: [Probe<'_>; 2]) -> Value {
    let StateDifference { subject, field, .. } = difference;
    let entity = difference.entity.unwrap_or(Entity::NONE);
    let path = if field.is_empty() {
        subject.clone()
    } else {
        format!("{subject}.{field}")
    };
    let fields = sides.map(|world| Field::of(world.info(), entity, &path).ok());
    let mut texts = [difference.left.clone(), difference.right.clone()];
    // Records go by name here. Whether a component is enabled is no part of its value.
    for ((text, field), world) in texts.iter_mut().zip(&fields).zip(sides) {
        let part = field
            .as_ref()
            .and_then(|it| Lens::whole(world).part(entity, it));
        if let Some(part) = part.filter(|_| !matches!(text.as_str(), "enabled" | "disabled")) {
            *text = Printer::exact(&world.names()).text(part);
        }
    }
    let home = sides.into_iter().find(|it| it.is_alive(entity));
    json!({
        "is_value": topic == subject,
        "label": home.map(|it| Lens::whole(it).label(entity)),
        "field": path,
        "old": texts[0],
        "new": texts[1],
        "writers": if topic == SPAWNS { &[][..] } else { &difference.writers },
    })
}

/// The first tick at which two recordings have hashes that differ.
pub(super) fn first_differing_hash(left: &History, right: &History) -> Option<u64> {
    let hashes = left.reel(|reel| {
        Vec::from_iter(
            reel.ticks(0..u64::MAX)
                .filter_map(|tick| Some((tick, reel.hash(tick)?))),
        )
    })?;
    right.reel(|reel| {
        let differs = |&(tick, (hash, kind)): &(u64, (u64, bool))| {
            reel.hash(tick)
                .is_some_and(|it| it.1 == kind && it.0 != hash)
        };
        hashes.into_iter().find(differs).map(|it| it.0)
    })?
}
