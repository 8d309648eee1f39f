//! The players at a tick, and the connections of a running match.

use super::Subject;
use crate::error::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Beyond so many pairs of a player and an entity, nobody's sight is counted.
const PAIRS_MAX: usize = 4_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Clients {
    tick: Option<u64>,
}

impl Clients {
    pub(super) fn answer(self, subject: &Subject<'_>) -> Result<Value> {
        let frame = subject.history.at(self.tick)?;
        let (world, mut owned) = (frame.probe(), BTreeMap::<_, usize>::new());
        let owners = world.entities(None).filter_map(|it| world.owner(it));
        owners.for_each(|player| *owned.entry(player).or_default() += 1);
        let counts_sight =
            frame.has_game() && world.players().count() * world.count(None) <= PAIRS_MAX;
        let players = world.players().map(|player| {
            let seen = || {
                world
                    .entities(None)
                    .filter(|&it| world.sees(player, it))
                    .count()
            };
            json!({
                "player": player.get(),
                "owns": frame.has_game().then(|| owned.get(&player).unwrap_or(&0)),
                "sees": counts_sight.then(seen),
            })
        });
        #[cfg(feature = "net")]
        let network = subject.live.and_then(|it| it.network());
        #[cfg(not(feature = "net"))]
        let network = Value::Null;
        Ok(
            json!({ "total": world.count(None), "players": Vec::from_iter(players), "network": network }),
        )
    }
}
