//! Lists where two states differ. It covers what the hash covers, and goes by name.

mod values;

use super::bundle::quoted;
use mecs_model::sort::sort_by_key;

use crate::content::BoxedValue;
use crate::history::{self, Period};
use crate::primitives::Entity;
use crate::reflect::{ComponentId, Storage, SystemInfo, ValueRef};
use crate::storage::{DEAD, PAGE_SLOTS};
use crate::world::RawWorld;
use std::collections::BTreeMap;
use std::fmt;
use twox_hash::XxHash3_64;
use values::{ABSENT, ValueComparer, join};

/// One place in which two states differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StateDifference {
    /// The entity, if it is about one.
    pub entity: Option<Entity>,
    /// A component, singleton or message, or another part of state such as `tick` or `entity`.
    pub subject: String,
    /// A path such as `slots[2].count`. It is empty for the subject as a whole.
    pub field: String,
    /// What the first state has there, as text.
    pub left: String,
    /// What the second state has there, as text.
    pub right: String,
    /// The systems that may write it. A file does not know them.
    pub writers: Vec<String>,
}

pub(crate) fn differences(
    left: &RawWorld,
    right: &RawWorld,
    count_max: usize,
) -> Vec<StateDifference> {
    let mut comparison = Comparison {
        worlds: [left, right],
        values: ValueComparer::default(),
        found: Vec::new(),
        count_max,
    };
    // Causes before effects: what comes from outside, what systems write, what commands do.
    comparison.counters();
    comparison.content();
    comparison.columns();
    comparison.messages();
    comparison.slots();
    comparison.sight();
    comparison.history();
    comparison.found
}

/// The component whose history a message stands for.
fn past_of(message: &str) -> Option<&str> {
    message.strip_prefix("Past<")?.strip_suffix('>')
}

struct Comparison<'w> {
    worlds: [&'w RawWorld; 2],
    values: ValueComparer,
    found: Vec<StateDifference>,
    count_max: usize,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    entity: Option<Entity>,
    subject: &'a str,
    writers: &'a [String],
}

impl<'a> Place<'a> {
    fn of(subject: &'a str) -> Self {
        Self {
            entity: None,
            subject,
            writers: &[],
        }
    }
}

impl<'w> Comparison<'w> {
    fn room(&self) -> usize {
        self.count_max - self.found.len()
    }

    fn texts(&mut self, place: Place<'_>, field: &str, [left, right]: [String; 2]) {
        if left != right && self.room() > 0 {
            self.found.push(StateDifference {
                entity: place.entity,
                subject: place.subject.into(),
                field: field.into(),
                left,
                right,
                writers: place.writers.into(),
            });
        }
    }

    fn values(&mut self, place: Place<'_>, sides: [Option<ValueRef<'_>>; 2]) {
        let (mut found, room) = (Vec::new(), self.room());
        self.values.compare(&String::new, sides, &mut found, room);
        for (field, texts) in found {
            self.texts(place, &field, texts);
        }
    }

    /// What each world lists, paired by key.
    fn joined<K: Ord, T>(
        &self,
        list: impl Fn(&'w RawWorld) -> Vec<(K, T)>,
    ) -> Vec<(K, [Option<T>; 2])> {
        join(list(self.worlds[0]), list(self.worlds[1]))
    }

    /// The systems that pass a test in either world, by name, each with its place in its schedule.
    fn writers(&self, test: impl Fn(usize, &SystemInfo<'_>) -> bool) -> (usize, Vec<String>) {
        for (side, world) in self.worlds.into_iter().enumerate() {
            let order = world
                .info
                .schedules
                .iter()
                .flat_map(|schedule| schedule.order);
            let systems = order.map(|&id| &world.info[id]).enumerate();
            let mut writers = systems.filter(|(_, system)| test(side, system)).peekable();
            if let Some(&(position, _)) = writers.peek() {
                return (
                    position,
                    writers.map(|(_, system)| system.name.into()).collect(),
                );
            }
        }
        (usize::MAX, Vec::new())
    }

    fn counters(&mut self) {
        type Describe = fn(&RawWorld) -> String;
        let parts: [(&str, Describe); 3] = [
            ("seed", |world| world.seed.to_string()),
            ("tick", |world| world.tick.to_string()),
            ("players", |world| {
                let players = &world.mail.players;
                let [present, leaving] = [&players.present, &players.leaving]
                    .map(|set| set.iter().map(|player| player.get()).collect::<Vec<_>>());
                let (joined, announced) = (players.joined_count, players.announced_count);
                format!(
                    "{present:?} present, {leaving:?} leaving, {joined} joined, {announced} announced"
                )
            }),
        ];
        for (subject, text) in parts {
            self.texts(Place::of(subject), "", self.worlds.map(text));
        }
        let run_counts = self.joined(|world| {
            let names = world.info.schedules.iter().map(|schedule| schedule.name);
            names.zip(&world.run_counts).collect()
        });
        for (name, counts) in run_counts {
            let texts = counts.map(|count| count.unwrap_or(&0).to_string());
            self.texts(Place::of(name), "runs", texts);
        }
    }

    fn content(&mut self) {
        for (_, sides) in self.joined(content_entries) {
            let subject = &sides
                .iter()
                .flatten()
                .next()
                .expect("one side has it")
                .subject;
            let sides = sides.each_ref().map(Option::as_ref);
            self.values(
                Place::of(subject),
                sides.map(|side| side.and_then(|entry| entry.value)),
            );
            if sides.iter().flatten().all(|entry| entry.value.is_none())
                || sides.iter().all(Option::is_some)
            {
                let notes = sides.map(|side| side.map_or(ABSENT, |entry| entry.note).into());
                self.texts(Place::of(subject), "", notes);
            }
        }
    }

    fn columns(&mut self) {
        let pairs = self.joined(|world| {
            let components = world.info.components();
            components
                .map(|(id, info)| ((info.name, info.storage == Storage::Singleton), id))
                .collect()
        });
        let pairs = pairs.into_iter().map(|(key, ids)| {
            let writers = self
                .writers(|side, system| ids[side].is_some_and(|id| system.writes.contains(&id)));
            (writers, key, ids)
        });
        let mut pairs: Vec<_> = pairs.collect();
        sort_by_key(&mut pairs, |((position, _), ..)| *position);
        for ((_, writers), (subject, is_singleton), ids) in pairs {
            let place = Place {
                writers: &writers,
                ..Place::of(subject)
            };
            self.column(place, is_singleton, ids);
            let saved = [0, 1].map(|side| {
                let world = self.worlds[side];
                let id = ids[side].filter(|&id| world.info[id].storage == Storage::Resource);
                id.map_or(ABSENT.into(), |id| {
                    let bytes = world.store.resources.any(id).to_bytes();
                    format!(
                        "{} bytes with the hash {:016x}",
                        bytes.len(),
                        XxHash3_64::oneshot(&bytes)
                    )
                })
            });
            self.texts(place, "", saved);
        }
    }

    fn column(&mut self, mut place: Place<'_>, is_singleton: bool, ids: [Option<ComponentId>; 2]) {
        let sides = [0, 1].map(|side| ids[side].map(|id| (self.worlds[side], id)));
        let mut slots = crate::primitives::BitSet::default();
        for (world, id) in sides.into_iter().flatten() {
            slots.union(&world.store.column(id).present);
        }
        for slot in slots.iter() {
            if self.room() == 0 {
                return;
            }
            if !is_singleton {
                let [left, right] = self.worlds.map(|world| world.store.entities.stamp(slot));
                // Another entity, or none: `slots` reports that once.
                if left != right {
                    continue;
                }
                place.entity = Some(Entity::new(slot, left));
            }
            let found =
                sides.map(|side| side.and_then(|(world, id)| world.component_ref(id, slot)));
            self.values(
                place,
                found.map(|side| side.map(|component| component.value)),
            );
            if let [Some(left), Some(right)] = found
                && left.enabled != right.enabled
            {
                self.texts(
                    place,
                    "",
                    [left, right].map(|side| state_of(side.enabled).into()),
                );
            }
        }
    }

    fn messages(&mut self) {
        let queues = self.joined(|world| {
            let queues = world.in_flight().into_iter().map(|(id, schedule, queue)| {
                let key = (world.info[id].name, schedule.map(|id| world.info[id].name));
                (key, (world.info.types, world.info[id].ty, queue))
            });
            queues.collect()
        });
        for ((name, schedule), sides) in queues.into_iter().filter(|it| past_of(it.0.0).is_none()) {
            let (_, writers) = self.writers(|side, system| {
                system
                    .sends
                    .iter()
                    .any(|&id| self.worlds[side].info[id].name == name)
            });
            let count = sides.iter().flatten().map(|(.., queue)| queue.len()).max();
            for index in 0..count.unwrap_or(0) {
                if self.room() == 0 {
                    return;
                }
                let subject = match schedule {
                    None => format!("{name} {index} waiting for the tick"),
                    Some(schedule) => format!("{name} {index} kept for {schedule}"),
                };
                let place = Place {
                    writers: &writers,
                    ..Place::of(&subject)
                };
                let sides = sides
                    .each_ref()
                    .map(|side| side.as_ref().filter(|(.., queue)| index < queue.len()));
                let values = sides.map(|side| {
                    side.map(|(types, ty, queue)| {
                        ValueRef::trusted(*types, *ty, queue.message(index))
                    })
                });
                self.values(place, values);
                if let ([Some(left), Some(right)], None) = (sides, schedule) {
                    let recipients =
                        [left, right].map(|(.., queue)| match queue.recipients().get(index) {
                            Some(Some(player)) => format!("for player {player}"),
                            Some(None) => "for all players".into(),
                            None => "for systems".into(),
                        });
                    self.texts(place, "", recipients);
                }
            }
        }
    }

    fn history(&mut self) {
        let periods = self.joined(|world| {
            let mut periods = Vec::new();
            for (id, _, queue) in world.in_flight() {
                let (info, message) = (world.info, &world.info[id]);
                // A file's own tables may give anything this name.
                if let (Some(name), [_, _, _, field]) =
                    (past_of(message.name), info[message.ty].fields())
                    && field.offset == history::VALUE_OFFSET
                {
                    periods.extend(queue.messages().map(|bytes| {
                        let Period {
                            entity,
                            from,
                            until,
                        } = Period::of(bytes);
                        let value = bytes[field.offset..][..info[field.type_id].size].to_vec();
                        (
                            (name, entity, from, until),
                            (info.types, field.type_id, value),
                        )
                    }));
                }
            }
            periods
        });
        for ((name, entity, from, until), sides) in periods {
            let subject = match until {
                history::OPEN => format!("{name} since tick {from}"),
                _ => format!("{name} from tick {from} until {until}"),
            };
            let place = Place {
                entity: Some(entity),
                ..Place::of(&subject)
            };
            let values = sides
                .each_ref()
                .map(|side| side.as_ref().map(|it| ValueRef::trusted(it.0, it.1, &it.2)));
            self.values(place, values);
        }
    }

    fn sight(&mut self) {
        let pairs = self.joined(|world| {
            let lists = world.sight.in_range(&world.store);
            lists
                .flat_map(|(key, list)| list.into_iter().map(move |it| ((key, it), ())))
                .collect()
        });
        for (((_, player), entity), sides) in pairs {
            let place = Place {
                entity: Some(entity),
                ..Place::of("sight")
            };
            let sides = sides.map(|side| side.map_or("out of", |()| "in"));
            self.texts(
                place,
                "",
                sides.map(|side| format!("{side} range of player {player}")),
            );
        }
    }

    fn slots(&mut self) {
        let (_, writers) = self.writers(|_, system| system.despawns || !system.spawns.is_empty());
        let pages = self.worlds.map(|world| world.allocator.archetypes.len());
        for page in 0..pages[0].max(pages[1]) {
            for slot in (page * PAGE_SLOTS..(page + 1) * PAGE_SLOTS).map(|slot| slot as u32) {
                let stamps = self.worlds.map(|world| world.store.entities.stamp(slot));
                if stamps[0] != stamps[1] && self.room() > 0 {
                    let live = stamps[0].min(stamps[1]);
                    let place = Place {
                        entity: (live < DEAD).then(|| Entity::new(slot, live)),
                        subject: "entity",
                        writers: &writers,
                    };
                    self.texts(place, "", stamps.map(|stamp| describe_slot(slot, stamp)));
                }
            }
            let owners = self
                .worlds
                .map(|world| match world.allocator.archetypes.get(page) {
                    Some(Some(id)) => format!("for `{}`", world.info[*id].name),
                    Some(None) => "for bare entities".into(),
                    None => ABSENT.into(),
                });
            self.texts(Place::of(&format!("page {page}")), "", owners);
        }
    }
}

/// A record, a given field of a singleton, a prefab, or a part of one.
struct ContentEntry<'w> {
    subject: String,
    value: Option<ValueRef<'w>>,
    note: &'w str,
}

fn content_entries(world: &RawWorld) -> Vec<((&str, &str), ContentEntry<'_>)> {
    let (info, content) = (world.info, &*world.content);
    let mut entries = BTreeMap::new();
    let mut add = |key, subject, value, note| {
        entries.insert(
            key,
            ContentEntry {
                subject,
                value,
                note,
            },
        )
    };
    let view =
        |value| ValueRef::trusted(info.types, BoxedValue::ty(value), BoxedValue::bytes(value));
    for (id, asset) in info.assets() {
        for (name, value) in content.records(id) {
            add(
                (name, asset.name),
                format!("{} {}", asset.name, quoted(name)),
                Some(view(value)),
                "",
            );
        }
    }
    for (id, values) in content.singletons() {
        for (field, bytes) in values.fields(info, id) {
            let value = ValueRef::trusted(info.types, field.type_id, bytes);
            add(
                (field.name, info[id].name),
                format!("content for {}.{}", info[id].name, field.name),
                Some(value),
                "",
            );
        }
    }
    for (name, prefab) in content.prefabs() {
        add(
            (name, ""),
            format!("prefab {}", quoted(name)),
            None,
            info[prefab.archetype()].name,
        );
        for part in prefab.parts() {
            let component = info[part.component].name;
            let subject = format!("{component} of prefab {}", quoted(name));
            add(
                (name, component),
                subject,
                Some(view(&part.value)),
                state_of(part.enabled),
            );
        }
    }
    entries.into_iter().collect()
}

fn state_of(enabled: bool) -> &'static str {
    if enabled { "enabled" } else { "disabled" }
}

fn describe_slot(slot: u32, stamp: u32) -> String {
    match stamp {
        DEAD => "never spawned".into(),
        ..DEAD => format!("{} alive", Entity::new(slot, stamp)),
        _ => format!("{} despawned", Entity::new(slot, stamp & !DEAD)),
    }
}

impl fmt::Display for StateDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.field.is_empty() { "" } else { "." };
        write!(f, "`{}{dot}{}`", self.subject, self.field)?;
        if let Some(entity) = self.entity {
            write!(f, " of {entity}")?;
        }
        write!(f, " is {} against {}", self.left, self.right)?;
        if !self.writers.is_empty() {
            write!(f, ", written by `{}`", self.writers.join("` or `"))?;
        }
        Ok(())
    }
}
