//! The shared store of a platform that is one process.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::{Op, Reply, Span};

#[derive(Default)]
pub(super) struct Memory {
    texts: Expiring<String>,
    counts: Expiring<u64>,
    leases: Expiring<HashMap<String, Instant>>,
    rankings: Expiring<Ranking>,
}

#[derive(Default)]
struct Ranking {
    revision: String,
    scores: HashMap<String, i64>,
    order: BTreeSet<(Reverse<i64>, String)>,
}

impl Memory {
    pub fn apply(&mut self, ops: Vec<Op>, now: Instant) -> Vec<Reply> {
        ops.into_iter()
            .map(|op| Reply(self.apply_one(op, now).unwrap_or_default()))
            .collect()
    }

    fn apply_one(&mut self, op: Op, now: Instant) -> Option<Vec<String>> {
        let after = |span: Span| now + Duration::from_millis(span.0.unsigned_abs());
        let flag = |is_set: bool| Some(vec![u8::from(is_set).to_string()]);
        match op {
            Op::Get { key } => Some(vec![self.texts.get(&key, now)?.clone()]),
            Op::Put { key, value, life } => {
                *self.texts.entry(key, now, now) = (value, after(life));
                None
            }
            Op::PutNew { key, value, life } => {
                let is_new = self.texts.get(&key, now).is_none();
                if is_new {
                    *self.texts.entry(key, now, now) = (value, after(life));
                }
                flag(is_new)
            }
            Op::Delete { key, only } => {
                if only.is_empty() || *self.texts.get(&key, now)? == only {
                    self.texts.entries.remove(&key);
                    self.counts.entries.remove(&key);
                }
                None
            }
            Op::Count { key, window } => {
                let (count, end) = self.counts.entry(key, now, after(window));
                *count += 1;
                Some(vec![
                    count.to_string(),
                    (*end - now).as_millis().to_string(),
                ])
            }
            Op::Hold {
                key,
                member,
                life,
                capacity,
            } => flag(self.hold(key, member, after(life), capacity, now)),
            Op::HoldAny {
                key,
                prefix,
                members,
                life,
                spare,
                spare_life,
            } => {
                let entries = self.holders(&key, now).into_iter().flat_map(HashMap::keys);
                let entries: BTreeSet<String> = entries.cloned().collect();
                for (index, entry) in entries.iter().chain([&spare]).enumerate() {
                    if index == entries.len() {
                        self.hold(key.clone(), spare.clone(), after(spare_life), u32::MAX, now);
                    }
                    let (name, capacity) = entry.rsplit_once('/')?;
                    let (set, capacity) = (format!("{prefix}{name}"), capacity.parse().ok()?);
                    let held = self.holders(&set, now);
                    let is_new = |member: &&String| held.is_none_or(|it| !it.contains_key(*member));
                    let (count, new) = (
                        held.map_or(0, HashMap::len),
                        members.iter().filter(is_new).count(),
                    );
                    if new == 0 || count + new <= capacity {
                        for member in members {
                            self.hold(set.clone(), member, after(life), u32::MAX, now);
                        }
                        return Some(vec![entry.clone()]);
                    } else if count >= capacity {
                        self.leases.get(&key, now)?.remove(entry);
                    }
                }
                None
            }
            Op::Release { key, member } => {
                self.leases.get(&key, now)?.remove(&member);
                None
            }
            Op::Holders { key } => Some(self.holders(&key, now)?.keys().cloned().collect()),
            Op::Held { key } => Some(vec![
                self.holders(&key, now)
                    .map_or(0, |leases| leases.len())
                    .to_string(),
            ]),
            Op::Rank {
                key,
                from,
                to,
                scores,
                life,
            } => {
                let (ranking, end) = self.rankings.entry(key, now, now);
                if ranking.revision == from {
                    for (member, score) in scores {
                        if let Some(old) = ranking.scores.remove(&member) {
                            ranking.order.remove(&(Reverse(old), member.clone()));
                        }
                        if let Ok(score) = score.parse() {
                            ranking.scores.insert(member.clone(), score);
                            ranking.order.insert((Reverse(score), member));
                        }
                    }
                    (ranking.revision, *end) = (to, after(life));
                }
                None
            }
            Op::Places { key, start, count } => {
                let ranking = self.rankings.get(&key, now)?;
                let places = ranking
                    .order
                    .iter()
                    .skip(start as usize)
                    .take(count as usize);
                let places =
                    places.flat_map(|(score, member)| [member.clone(), score.0.to_string()]);
                Some(
                    [ranking.revision.clone()]
                        .into_iter()
                        .chain(places)
                        .collect(),
                )
            }
            Op::Place { key, member } => {
                let ranking = self.rankings.get(&key, now)?;
                let mut reply = vec![ranking.revision.clone()];
                if let Some(&score) = ranking.scores.get(&member) {
                    let place = ranking.order.range(..(Reverse(score), member)).count();
                    reply.extend([place.to_string(), score.to_string()]);
                }
                Some(reply)
            }
        }
    }

    fn hold(
        &mut self,
        key: String,
        member: String,
        until: Instant,
        capacity: u32,
        now: Instant,
    ) -> bool {
        let (leases, end) = self.leases.entry(key, now, now);
        if leases.len() >= capacity as usize {
            leases.retain(|_, end| *end > now);
            if leases.len() >= capacity as usize && !leases.contains_key(&member) {
                return false;
            }
        } else if leases.len() == leases.capacity() {
            leases.retain(|_, end| *end > now);
            leases.reserve(leases.len());
        }
        let lease = leases.entry(member).or_insert(now);
        (*lease, *end) = (until.max(*lease), until.max(*end));
        true
    }

    fn holders(&mut self, key: &str, now: Instant) -> Option<&HashMap<String, Instant>> {
        let leases = self.leases.get(key, now)?;
        leases.retain(|_, end| *end > now);
        Some(leases)
    }
}

/// Values with the moments at which they lapse.
#[derive(Default)]
struct Expiring<T> {
    entries: HashMap<String, (T, Instant)>,
}

impl<T: Default> Expiring<T> {
    fn get(&mut self, key: &str, now: Instant) -> Option<&mut T> {
        let (value, end) = self.entries.get_mut(key)?;
        (*end > now).then_some(value)
    }

    /// The live entry, or a new one that lasts until `end`.
    fn entry(&mut self, key: String, now: Instant, end: Instant) -> &mut (T, Instant) {
        // Sweeping only when the table would grow keeps the cost of an insert constant.
        if self.entries.len() == self.entries.capacity() {
            self.entries.retain(|_, entry| entry.1 > now);
            self.entries.reserve(self.entries.len());
        }
        let entry = self
            .entries
            .entry(key)
            .or_insert_with(|| (T::default(), end));
        if entry.1 <= now {
            *entry = (T::default(), end);
        }
        entry
    }
}
