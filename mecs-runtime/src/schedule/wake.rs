//! What is awake, and which systems each touch wakes.
//!
//! A call that had no effect would have none again, until something that it can see is touched. So
//! each touch is pushed to the systems that could see it, and a system that nothing reached is
//! skipped. Waking too much changes no result, so none of this is state.

use super::looks::Looks;
use super::timers::Timers;
use crate::primitives::BitSet;
use crate::reflect::{ComponentId, QueryId, ScheduleId, SchemaInfo, SystemId, SystemInfo, Term};

/// Why a system would run.
#[derive(Default)]
pub(super) struct Wake {
    /// Every row, or the one call of a system without `each`.
    pub(super) all: bool,
    /// Whether `rows` may have any, or `looks` may add some.
    pub(super) some: bool,
    /// It has called `is_alive`, so any spawn or despawn may change what it does.
    pub(super) asked_alive: bool,
    /// It has asked about a component in its `writes` on another row than its own.
    pub(super) looked_past_row: bool,
    pub(super) looks: Looks,
    pub(super) timers: Timers,
    pub(super) rows: BitSet,
}

impl Wake {
    pub(super) fn whole() -> Self {
        Self {
            all: true,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn wake_rows(&mut self, rows: &BitSet) {
        if !self.all {
            self.rows.union(rows);
            self.some = true;
        }
    }

    /// Takes touches of what a row can look at: directly, or else through an index.
    #[inline]
    pub(super) fn stir(&mut self, touched: &BitSet, is_direct: bool) {
        self.some |= !self.all && self.looks.stir(touched, is_direct);
    }

    pub(super) fn clone_from(&mut self, source: &Self) {
        if self.some || source.some {
            self.rows.clone_from(&source.rows);
        }
        self.looks.clone_from(&source.looks);
        self.timers.clone_from(&source.timers);
        (self.all, self.some) = (source.all, source.some);
        (self.asked_alive, self.looked_past_row) = (source.asked_alive, source.looked_past_row);
    }
}

/// The systems that one kind of touch wakes.
#[derive(Clone, Default)]
pub(super) struct Subscribers {
    /// Woken on the touched rows.
    rows: Vec<SystemId>,
    /// Woken whole.
    whole: Vec<SystemId>,
    /// Woken on the rows that looked at those entities.
    readers: Vec<SystemId>,
    /// Woken on the rows that searched there, in an index.
    searchers: Vec<SystemId>,
    /// As `readers`, once they have `looked_past_row`.
    writers: Vec<SystemId>,
}

impl Subscribers {
    #[inline]
    pub(super) fn notify(&self, wakes: &mut [Wake], touched: &BitSet) {
        for id in &self.whole {
            wakes[id.index()].all = true;
        }
        for id in &self.writers {
            let wake = &mut wakes[id.index()];
            if wake.looked_past_row {
                wake.stir(touched, true);
            }
        }
        for (ids, is_direct) in [(&self.readers, true), (&self.searchers, false)] {
            ids.iter()
                .for_each(|id| wakes[id.index()].stir(touched, is_direct));
        }
        for id in &self.rows {
            wakes[id.index()].wake_rows(touched);
        }
    }
}

/// What follows from a schema's manifests, worked out once.
pub(super) struct Subscriptions {
    /// By component id.
    pub(super) components: Vec<Subscribers>,
    /// Who is woken by a spawn or a despawn, whatever components the entity has.
    pub(super) entities: Subscribers,
    /// By system id: its position in its schedule's order.
    pub(super) positions: Vec<u32>,
    /// By system id: the XXH3-64 of its name, for its random streams.
    pub(super) name_hashes: Vec<u64>,
}

impl Subscriptions {
    pub(super) fn new(info: &SchemaInfo<'_>) -> Self {
        let mut subscriptions = Self {
            components: vec![Subscribers::default(); info.components.len()],
            entities: Subscribers::default(),
            positions: vec![0; info.systems.len()],
            name_hashes: info
                .systems
                .iter()
                .map(|system| twox_hash::XxHash3_64::oneshot(system.name.as_bytes()))
                .collect(),
        };
        for schedule in info.schedules {
            for (position, id) in (0..).zip(schedule.order) {
                subscriptions.positions[id.index()] = position;
            }
        }
        for (id, system) in info
            .systems()
            .filter(|(_, system)| system.schedule != ScheduleId::STARTUP)
        {
            subscriptions.subscribe(info, id, system);
        }
        subscriptions
    }

    fn subscribe(&mut self, info: &SchemaInfo<'_>, id: SystemId, system: &SystemInfo<'_>) {
        let named = |query: QueryId| info[query].terms.iter().map(|term| term.component());
        let requires_nothing = |query: QueryId| {
            info[query]
                .terms
                .iter()
                .all(|term| matches!(term, Term::Optional(_) | Term::Without(_)))
        };
        let mut add = |list: fn(&mut Subscribers) -> &mut Vec<SystemId>,
                       components: &mut dyn Iterator<Item = ComponentId>| {
            for component in components {
                let list = list(&mut self.components[component.index()]);
                if list.last() != Some(&id) {
                    list.push(id);
                }
            }
        };
        let indexes = system.indexes.iter().map(|&index| &info[index]);
        let mut indexed =
            indexes.flat_map(|it| it.query.into_iter().flat_map(named).chain([it.component]));
        let read = system.reads.iter().chain(system.reads_previous).copied();
        let is_by_row =
            |id: &ComponentId| system.each.is_some() && info[*id].storage.is_on_entities();
        let queried = system.queries.iter().copied().flat_map(named);
        add(
            |it| &mut it.whole,
            &mut read.clone().filter(|id| !is_by_row(id)).chain(queried),
        );
        add(|it| &mut it.readers, &mut read.filter(is_by_row));
        let written = system.writes.iter().copied();
        match system.each {
            Some(each) => {
                add(|it| &mut it.searchers, &mut indexed);
                add(|subscribers| &mut subscribers.writers, &mut written.clone());
                add(
                    |subscribers| &mut subscribers.rows,
                    &mut written.chain(named(each)),
                );
                if requires_nothing(each) {
                    self.entities.rows.push(id);
                }
            }
            None => add(
                |subscribers| &mut subscribers.whole,
                &mut written.chain(indexed),
            ),
        }
        if system.queries.iter().copied().any(requires_nothing) {
            self.entities.whole.push(id);
        }
    }
}
