//! What each system did in the ticks before a state, and why it was awake in the last of them.

use super::mail::Mail;
use super::schema::{named, read_by};
use crate::error::{Error, Result};
use crate::history::History;
use mecs_runtime::probe::{Cause, Moment, Turn};
use mecs_runtime::reflect::{ComponentId, MessageId, SchemaInfo, SystemId, is_derived};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// How many ticks are played and timed.
const TICKS: usize = 60;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Systems {
    tick: Option<u64>,
}

/// One system over the ticks.
struct Record {
    /// By tick, the last first. A schedule that did not run has none.
    turns: [Option<Turn>; TICKS],
    /// What wakes its rows where it is touched, and what it reads beyond a row.
    in_rows: BTreeSet<ComponentId>,
    beyond: BTreeSet<ComponentId>,
    /// What has happened since its last turn, and what had by that turn.
    pending: Vec<Value>,
    reasons: Vec<Value>,
    /// The components that its commands of this run name, and `None` for a despawn.
    commands: BTreeSet<Option<ComponentId>>,
}

struct Observer {
    info: &'static SchemaInfo<'static>,
    /// By system id.
    records: Vec<Record>,
    mail: Mail,
}

impl Systems {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        let History::Played(played) = history else {
            return match history.has_game() {
                true => Ok(json!({ "tick": history.check(self.tick)?, "ticks": 0, "systems": {} })),
                false => Err(Error::without_game("a file has no systems")),
            };
        };
        let (tick, info) = (history.check(self.tick)?, played.game.info());
        let mut observer = Observer {
            info,
            records: info
                .systems()
                .map(|(id, _)| Record::new(info, id))
                .collect(),
            mail: Mail::new(info),
        };
        let count = played.trace(tick, TICKS, &mut |left, moment| {
            observer.observe(left, moment)
        })?;
        let systems = info.systems.iter().zip(observer.records).map(|(system, record)| {
            let turns = || record.turns[..count].iter().rev();
            let figures = json!({
                "calls": Vec::from_iter(turns().map(|it| it.map(|it| it.calls))),
                "nanoseconds": Vec::from_iter(turns().map(|it| it.map_or(0, |it| it.time.as_nanos() as u64))),
                "reasons": record.reasons,
            });
            (system.name, figures)
        });
        Ok(json!({ "tick": tick, "ticks": count, "systems": Value::from_iter(systems) }))
    }
}

impl Record {
    fn new(info: &SchemaInfo<'_>, id: SystemId) -> Self {
        let system = &info[id];
        let (mut in_rows, mut beyond) = (BTreeSet::new(), read_by(info, system));
        beyond.extend(system.reads_previous);
        match system.each {
            Some(query) => in_rows.extend(named(info, query).iter().chain(system.writes)),
            None => beyond.extend(system.writes),
        }
        Self {
            turns: [None; TICKS],
            in_rows,
            beyond,
            pending: Vec::new(),
            reasons: Vec::new(),
            commands: BTreeSet::new(),
        }
    }
}

impl Observer {
    fn observe(&mut self, ticks_left: usize, moment: Moment<'_>) {
        if let Cause::System(id, turn) = moment.cause {
            let total = self.records[id.index()].turns[ticks_left].get_or_insert_default();
            (total.calls, total.time) = (total.calls + turn.calls, total.time + turn.time);
        }
        // A system that is woken runs at its next turn, so its reasons lie in the last two ticks.
        if ticks_left > 1 {
            return;
        }
        if let Cause::System(id, turn) = moment.cause {
            self.explain(id, turn, ticks_left, moment);
        }
        self.note_touches(moment);
        self.mail.observe(moment);
    }

    fn explain(&mut self, id: SystemId, turn: Turn, ticks_left: usize, moment: Moment<'_>) {
        let (info, record) = (self.info, &mut self.records[id.index()]);
        let mut reasons = std::mem::take(&mut record.pending);
        let mut received = BTreeMap::<MessageId, usize>::new();
        (self.mail.received(id)).for_each(|it| *received.entry(it.id).or_default() += 1);
        let received = received.into_iter();
        reasons.extend(received.map(
            |(id, count)| json!({ "kind": "message", "name": info[id].name, "count": count }),
        ));
        reasons.extend(turn.had_timer.then(|| json!({ "kind": "timer" })));
        if turn.calls == 0 {
            let matches = |&query: &_| {
                (moment.world.entities(None)).any(|it| moment.world.matches(query, it.slot()))
            };
            let unmet = info[id].requires.iter().filter(|it| !matches(*it));
            reasons = unmet
                .map(|&it| json!({ "kind": "requires", "name": info[it].name }))
                .collect();
        } else if reasons.is_empty() {
            let is_first = record.turns[ticks_left + 1..].iter().all(Option::is_none);
            reasons.push(json!({ "kind": if is_first { "first" } else { "elsewhere" } }));
        }
        if ticks_left == 0 {
            record.reasons = reasons;
        }
        record
            .pending
            .extend((turn.calls > 0 && turn.stays_awake).then(|| json!({ "kind": "busy" })));
        let is_spawn = |it: &(_, Option<_>)| it.1.is_none() && !moment.world.is_alive(it.0);
        record.commands = (moment.commands(id).filter(|it| !is_spawn(it)))
            .map(|it| it.1)
            .collect();
    }

    fn note_touches(&mut self, moment: Moment<'_>) {
        let info = self.info;
        for (record, system) in self.records.iter_mut().zip(info.systems) {
            match moment.cause {
                Cause::Replaced => record.pending = vec![json!({ "kind": "first" })],
                Cause::Content if !(system.assets.is_empty() && system.spawns.is_empty()) => {
                    record.pending.push(json!({ "kind": "content" }))
                }
                Cause::Start(_) => record.commands.clear(),
                _ => {}
            }
        }
        for (id, component) in info.components().filter(|it| !is_derived(it.1.name)) {
            let count = moment.touched(Some(id)).count();
            if count == 0 {
                continue;
            }
            let by = self.toucher(id, moment.cause);
            for (record, system) in self.records.iter_mut().zip(info.systems) {
                let mut add = |kind: &str, count: usize| {
                    let reason =
                        json!({ "kind": kind, "name": component.name, "count": count, "by": by });
                    record.pending.extend((count > 0).then_some(reason));
                };
                if record.beyond.contains(&id) {
                    add("read", count);
                } else if let Some(query) = system.each.filter(|_| record.in_rows.contains(&id)) {
                    add(
                        "rows",
                        moment
                            .touched(Some(id))
                            .filter(|&it| moment.world.matches(query, it))
                            .count(),
                    );
                }
            }
        }
    }

    /// Who touched a component.
    fn toucher(&self, id: ComponentId, cause: Cause) -> String {
        match cause {
            Cause::System(system, _) => self.info[system].name.into(),
            Cause::Host | Cause::Replaced => "the host".into(),
            Cause::Content => "new content".into(),
            Cause::Start(_) if self.info[id].input.is_some() => "held input".into(),
            Cause::Start(_) => "a relation".into(),
            Cause::Commands => {
                let systems = self.info.systems.iter().zip(&self.records);
                let named = |wanted| {
                    let found = systems.clone().filter(|it| it.1.commands.contains(&wanted));
                    Vec::from_iter(found.map(|it| it.0.name)).join(", ")
                };
                match (named(Some(id)), named(None)) {
                    (systems, _) if !systems.is_empty() => format!("commands of {systems}"),
                    (_, systems) if !systems.is_empty() => format!("despawns by {systems}"),
                    _ => "a relation".into(),
                }
            }
        }
    }
}
