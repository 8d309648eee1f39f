//! What is awake, and who hears of each touch.
//!
//! A quiet call would do nothing again until something that it can see is touched. So each touch is
//! pushed to the systems that could see it, and a system that nothing reached is skipped.

use super::timers::Timers;
use crate::primitives::BitSet;
use crate::reflect::{ComponentId, QueryId, ScheduleId, SchemaInfo, SystemId, SystemInfo, Term};

/// Why a system would run. None of this is state: waking too much changes no result.
#[derive(Default)]
pub(super) struct Wake {
    /// Every row, or the one call of a system without `each`.
    pub(super) all: bool,
    /// Whether `rows` may have any.
    pub(super) some: bool,
    /// It has called `is_alive`, so any spawn or despawn may change its mind.
    pub(super) asked_alive: bool,
    /// It has asked about a component in its `writes` on another row than its own.
    pub(super) looked_past_row: bool,
    pub(super) timers: Timers,
    pub(super) rows: BitSet,
}

impl Wake {
    #[inline]
    pub(super) fn wake_rows(&mut self, rows: &BitSet) {
        if !self.all {
            self.rows.union(rows);
            self.some = true;
        }
    }

    pub(super) fn clone_from(&mut self, source: &Self) {
        if self.some || source.some {
            self.rows.clone_from(&source.rows);
        }
        self.timers.clone_from(&source.timers);
        (self.all, self.some) = (source.all, source.some);
        (self.asked_alive, self.looked_past_row) = (source.asked_alive, source.looked_past_row);
    }
}

/// The systems that one kind of touch wakes.
#[derive(Clone, Default)]
pub(super) struct Listeners {
    /// Woken on the touched rows.
    rows: Vec<SystemId>,
    /// Woken whole.
    whole: Vec<SystemId>,
    /// Woken whole once they have `looked_past_row`.
    writers: Vec<SystemId>,
}

impl Listeners {
    #[inline]
    pub(super) fn notify(&self, wakes: &mut [Wake], touched: &BitSet) {
        for id in &self.whole {
            wakes[id.index()].all = true;
        }
        for id in &self.writers {
            let wake = &mut wakes[id.index()];
            wake.all |= wake.looked_past_row;
        }
        for id in &self.rows {
            wakes[id.index()].wake_rows(touched);
        }
    }
}

/// What follows from a schema's manifests, worked out once.
pub(super) struct Wiring {
    /// By component id.
    pub(super) components: Vec<Listeners>,
    /// Of spawns and despawns as such.
    pub(super) entities: Listeners,
    /// By system id: its position in its schedule's order.
    pub(super) positions: Vec<u32>,
    /// By system id: the XXH3-64 of its name, for its random streams.
    pub(super) name_hashes: Vec<u64>,
}

impl Wiring {
    pub(super) fn new(info: &SchemaInfo<'_>) -> Self {
        let mut wiring = Self {
            components: vec![Listeners::default(); info.components.len()],
            entities: Listeners::default(),
            positions: vec![0; info.systems.len()],
            name_hashes: info
                .systems
                .iter()
                .map(|system| twox_hash::XxHash3_64::oneshot(system.name.as_bytes()))
                .collect(),
        };
        for schedule in info.schedules {
            for (position, id) in (0..).zip(schedule.order) {
                wiring.positions[id.index()] = position;
            }
        }
        for (id, system) in info
            .systems()
            .filter(|(_, system)| system.schedule != ScheduleId::STARTUP)
        {
            wiring.subscribe(info, id, system);
        }
        wiring
    }

    fn subscribe(&mut self, info: &SchemaInfo<'_>, id: SystemId, system: &SystemInfo<'_>) {
        let named = |query: QueryId| info[query].terms.iter().map(|term| term.component());
        let requires_nothing = |query: QueryId| {
            info[query]
                .terms
                .iter()
                .all(|term| matches!(term, Term::Optional(_) | Term::Without(_)))
        };
        let mut add = |list: fn(&mut Listeners) -> &mut Vec<SystemId>,
                       components: &mut dyn Iterator<Item = ComponentId>| {
            for component in components {
                let list = list(&mut self.components[component.index()]);
                if list.last() != Some(&id) {
                    list.push(id);
                }
            }
        };
        let indexes = system.indexes.iter().map(|&index| &info[index]);
        let queries = system
            .queries
            .iter()
            .copied()
            .chain(indexes.clone().filter_map(|index| index.query));
        let mut read = (system.reads.iter().chain(system.reads_previous).copied())
            .chain(indexes.map(|index| index.component))
            .chain(queries.flat_map(named));
        add(|listeners| &mut listeners.whole, &mut read);
        let mut written = system.writes.iter().copied();
        match system.each {
            Some(each) => {
                add(|listeners| &mut listeners.writers, &mut written.clone());
                add(
                    |listeners| &mut listeners.rows,
                    &mut written.chain(named(each)),
                );
                if requires_nothing(each) {
                    self.entities.rows.push(id);
                }
            }
            None => add(|listeners| &mut listeners.whole, &mut written),
        }
        if system.queries.iter().copied().any(requires_nothing) {
            self.entities.whole.push(id);
        }
    }
}
