//! When a field last changed, and what changed it.
//!
//! It looks back in growing blocks of ticks for two states that differ, and then plays the tick between
//! them again, looking at the field after each system, input, edit and batch of commands.

use super::PATIENCE;
use super::mail::Mail;
use crate::error::Result;
use crate::field::{Field, entity_or_world, mentions};
use crate::history::{History, Played};
use crate::lens::Lens;
use crate::text::Printer;
use mecs_runtime::primitives::Entity;
use mecs_runtime::probe::{Cause, Moment, Probe};
use mecs_runtime::reflect::SystemId;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Instant;

const BLOCK_TICKS_MIN: usize = 64;
const BLOCK_TICKS_MAX: usize = 4096;
const MESSAGES_MAX: usize = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LastChange {
    tick: Option<u64>,
    entity: Option<String>,
    field: String,
}

/// What a field holds. Only of a whole component does it count whether it is enabled.
#[derive(Clone, PartialEq)]
enum Held {
    Dead,
    Absent,
    Value(Vec<u8>, bool),
}

#[derive(Clone, Copy)]
struct Watched<'a> {
    entity: Entity,
    field: &'a Field,
}

impl Watched<'_> {
    fn held(self, world: Probe<'_>) -> Held {
        let (Self { entity, field }, lens) = (self, Lens::whole(world));
        match lens
            .part(entity, field)
            .zip(lens.component(entity, field.component))
        {
            Some((part, it)) => {
                Held::Value(part.bytes().into(), it.enabled || field.path.contains('.'))
            }
            None if entity.is_some() && !world.is_alive(entity) => Held::Dead,
            None => Held::Absent,
        }
    }

    fn text(self, world: Probe<'_>) -> String {
        let part = Lens::whole(world).part(self.entity, self.field);
        match (
            self.held(world),
            part.map(|it| Printer::exact(&world.names()).text(it)),
        ) {
            (Held::Value(_, true), Some(text)) => text,
            (Held::Value(..), Some(text)) => format!("{text}, disabled"),
            (Held::Dead, _) => "not alive".into(),
            _ => "absent".into(),
        }
    }
}

impl LastChange {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let (frame, entity) = (
            history.at(self.tick)?,
            entity_or_world(self.entity.as_deref())?,
        );
        let field = &Field::of(frame.probe().info(), entity, &self.field)?;
        let (now, watched) = (frame.probe().now(), Watched { entity, field });
        let mut answer =
            json!({ "field": field.path, "at": now, "value": watched.text(frame.probe()) });
        // Each state of a file has tables of its own.
        let in_world = |world: Probe<'_>| Field::parse(world.info(), &field.path);

        let (ticks, began) = (history.ticks(0..=now), Instant::now());
        let (mut end, mut size, mut found) = (ticks.len().saturating_sub(1), BLOCK_TICKS_MIN, None);
        while end > 0 && found.is_none() && began.elapsed() < PATIENCE {
            let (start, mut last) = (end.saturating_sub(size), None::<(u64, Held)>);
            history.scan(&ticks[start..=end], &mut |world| {
                let held = Watched {
                    entity,
                    field: &in_world(world)?,
                }
                .held(world);
                if let Some((before, _)) = last
                    .replace((world.now(), held.clone()))
                    .filter(|it| it.1 != held)
                {
                    found = Some((before, world.now()));
                }
                Ok(true)
            })?;
            (end, size) = (start, BLOCK_TICKS_MAX.min(2 * size));
        }
        let Some((before, after)) = found else {
            answer["unchanged_since"] = json!(ticks.get(end).unwrap_or(&now));
            answer["is_complete"] = json!(end == 0);
            answer["only_keyframes"] = json!(is_sparse(history, &ticks));
            return Ok(answer);
        };

        let mut texts = Vec::new();
        history.scan(&[before, after], &mut |world| {
            texts.push(
                Watched {
                    entity,
                    field: &in_world(world)?,
                }
                .text(world),
            );
            Ok(true)
        })?;
        let causes = match history {
            History::Played(played) => {
                causes(played, history.at(Some(before))?.probe(), after, watched)?
            }
            _ => Vec::new(),
        };
        answer["change"] = json!({ "from": before, "to": after, "old": texts[0], "new": texts[1], "causes": causes });
        answer["only_keyframes"] = json!(is_sparse(history, &ticks));
        if let History::Stored(stored) = history {
            let id = Field::parse(stored.reel.info(), &field.path)?.component;
            answer["change"]["host_edit_before"] =
                json!(stored.reel.last_edit(before..after, entity, id));
            answer["note"] = json!(
                "a file does not say which system wrote a value; open it with the game's own inspector for that"
            );
        }
        Ok(answer)
    }
}

/// Whether a change could hide between two states of a file.
fn is_sparse(history: &History, ticks: &[u64]) -> bool {
    matches!(history, History::Stored(_)) && ticks.windows(2).any(|it| it[1] - it[0] > 1)
}

/// Each thing that changed the field in the tick that ends at `after`, in order.
fn causes(
    played: &Played,
    before: Probe<'_>,
    after: u64,
    watched: Watched<'_>,
) -> Result<Vec<Value>> {
    let (info, Watched { entity, field }) = (played.game.info(), watched);
    let (mut held, mut text) = (watched.held(before), watched.text(before));
    let (mut mail, mut causes) = (Mail::new(info), Vec::new());
    // The system whose command decides, and whether that is a despawn, which no later one undoes.
    let mut commander = None::<(Value, bool)>;
    // The tick before is there for what `receives_previous` gets.
    played.trace(after, 2, &mut |ticks_left, moment| {
        if let Cause::Start(_) = moment.cause {
            commander = None;
        }
        if let (Cause::System(id, _), 0, None | Some((_, false))) = (moment.cause, ticks_left, &commander) {
            let own = moment.commands(id).filter(|it| it.0 == entity).map(|it| it.1);
            let despawns = own.filter(|it| it.is_none_or(|id| id == field.component)).map(|it| it.is_none() && moment.world.is_alive(entity));
            if let Some(despawns) = despawns.max() {
                commander = Some((by_system("command", id, &mail, moment, entity), despawns));
            }
        }
        if ticks_left == 0 && watched.held(moment.world) != held {
            let mut cause = match (moment.cause, commander.take_if(|_| matches!(moment.cause, Cause::Commands))) {
                (Cause::System(id, _), _) => by_system("system", id, &mail, moment, entity),
                (_, Some((cause, _))) => cause,
                (Cause::Host, _) => json!({ "by": "host" }),
                (Cause::Content, _) => json!({ "by": "content" }),
                (Cause::Replaced, _) => json!({ "by": "load" }),
                (Cause::Start(_), _) if info[field.component].input.is_some() && moment.world.is_alive(entity) => {
                    json!({ "by": "input", "player": moment.world.owner(entity).map(|it| it.get()) })
                }
                (Cause::Start(_) | Cause::Commands, _) => json!({ "by": "relation" }),
            };
            held = watched.held(moment.world);
            cause["old"] = std::mem::replace(&mut text, watched.text(moment.world)).into();
            cause["new"] = text.clone().into();
            causes.push(cause);
        }
        mail.observe(moment);
    })?;
    Ok(causes)
}

/// With what the system received for the entity: the messages that name it, or else all that reached it.
fn by_system(by: &str, id: SystemId, mail: &Mail, moment: Moment<'_>, entity: Entity) -> Value {
    let (info, names) = (moment.world.info(), moment.world.names());
    let is_routed = info[id].each.is_some() && moment.world.is_alive(entity);
    let reached = mail
        .received(id)
        .filter(|it| !is_routed || it.target(info).is_none_or(|it| it == entity));
    let (naming, others): (Vec<_>, Vec<_>) = reached.partition(|message| {
        let mut is_named = false;
        mentions(message.value(info), entity, "", &mut |_| {
            is_named = entity.is_some()
        });
        is_named
    });
    let received = if naming.is_empty() { others } else { naming };
    let listed = received
        .iter()
        .take(MESSAGES_MAX)
        .map(|it| it.describe(info, Printer::brief(&names)));
    json!({
        "by": by,
        "system": info[id].name,
        "received": Vec::from_iter(listed),
        "received_count": received.len(),
    })
}
