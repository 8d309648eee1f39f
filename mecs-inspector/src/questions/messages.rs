//! The messages of one tick.

use super::mail::{Mail, Message, describe};
use crate::error::{Error, Result};
use crate::field::{choose, entity_or_world, mentions};
use crate::history::History;
use crate::text::Printer;
use mecs_runtime::probe::Cause;
use mecs_runtime::reflect::ValueRef;
use mecs_runtime::replay::Sent;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const MESSAGES_MAX: usize = 500;
/// A recording has these whether or not a system receives them.
const JOINED: &str = "PlayerJoined";
const LEFT: &str = "PlayerLeft";

/// Those of the tick that led to a state.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Messages {
    tick: Option<u64>,
    /// Only those of this type.
    name: Option<String>,
    /// Only those that hold this handle.
    entity: Option<String>,
}

impl Messages {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let (tick, entity) = (
            history.check(self.tick)?,
            entity_or_world(self.entity.as_deref())?,
        );
        // Records are named as in the nearest state that there is.
        let nearest = match history {
            History::Played(_) => Some(tick),
            _ => history.ticks(0..=tick).pop(),
        };
        let frame = history.at(nearest)?;
        let names = frame.probe().names();
        let printer = Printer::brief(&names);
        let types = frame.probe().info().messages.iter().map(|it| it.name);
        let types = BTreeSet::from_iter(types.chain([JOINED, LEFT]));
        let wanted = choose(&types, self.name, ("the schema", "message"))?;

        let (mut counts, mut listed, mut count) = (BTreeMap::<String, usize>::new(), Vec::new(), 0);
        let mut add = |name: &str, value: Option<ValueRef<'_>>, describe: &dyn Fn() -> Value| {
            let mut is_wanted = entity.is_none();
            if let (Some(value), false) = (value, is_wanted) {
                mentions(value, entity, "", &mut |_| is_wanted = true);
            }
            if is_wanted {
                *counts.entry(name.into()).or_default() += 1;
            }
            if is_wanted && wanted.is_none_or(|it| it == name) {
                count += 1;
                listed.extend((count <= MESSAGES_MAX).then(describe));
            }
        };
        match history {
            History::Played(played) => {
                let (info, mut all) = (played.game.info(), Vec::<Message>::new());
                let mut mail = Mail::new(info);
                played.trace(tick, 1, &mut |_, moment| {
                    if let Cause::Commands = moment.cause {
                        all.extend_from_slice(&mail.current);
                    }
                    mail.observe(moment);
                })?;
                for it in &all {
                    add(info[it.id].name, Some(it.value(info)), &|| {
                        it.describe(info, printer)
                    });
                }
            }
            History::Stored(stored) => {
                for sent in tick
                    .checked_sub(1)
                    .map(|it| stored.reel.sent(it))
                    .unwrap_or_default()
                {
                    let (name, player) = match sent {
                        Sent::Join(player) => (JOINED, player),
                        Sent::Leave(player) => (LEFT, player),
                        Sent::Message(message, value) => {
                            add(message.name, Some(value), &|| {
                                describe(message, value, printer)
                            });
                            continue;
                        }
                    };
                    let fields = json!([["player", { "text": player.get().to_string() }]]);
                    add(
                        name,
                        None,
                        &|| json!({ "name": name, "from": "the engine", "fields": fields }),
                    );
                }
            }
            History::Single(_) => {
                return Err(Error::new(
                    "only a replay or a match has ticks with messages",
                ));
            }
        }
        Ok(json!({
            "tick": tick,
            "count": count,
            "types": Vec::from_iter(counts),
            "messages": listed,
            "only_inputs": matches!(history, History::Stored(_)),
        }))
    }
}
