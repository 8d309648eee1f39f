//! Wakes the rows that looked beyond themselves: at another entity, a key or a patch of a grid.
//!
//! A change to anything of that kind *stirs* the system. That wakes all of its *lookers*, which costs
//! nothing to keep track of. While little changes, the system is also *tracked*: each look subscribes
//! its row to a topic, and a change wakes only the subscribers of its own.

use super::topics::Topics;
use crate::index::{Indexes, Interest, LookLog, Woken};
use crate::primitives::BitSet;
use crate::reflect::IndexId;

/// Fewer lookers count as this many, so that a few changes never end their tracking.
const LOOKERS_MIN: usize = 48;
/// Tracking begins, and goes on, while there are this many lookers for each touched slot.
const LOOKERS_PER_TOUCH: usize = 2;
/// A tracked row costs a few times what a simple one does, so tracking ends unless most sleep.
const LOOKERS_PER_WAKING: usize = 6;
/// A search for the rows near a change finds about this many in the time of one call.
const VISITS_PER_CALL: usize = 3;
/// After tracking has failed, each try waits for about twice as many runs, up to this.
const PAUSE_RUNS_MAX: u32 = 256;

#[derive(Default)]
pub(super) struct Looks {
    /// Every sleeping row that has looked, and perhaps others.
    lookers: BitSet,
    looker_count: usize,
    /// What that was before they were last all woken.
    last_looker_count: usize,
    /// How many touches have stirred it since it last ran, or at least too many to track.
    touch_count: usize,
    /// Whether `topics` has every look of the lookers.
    pub(super) is_tracked: bool,
    /// Tracking begins with a run of all the lookers, which says nothing about its cost.
    is_new: bool,
    touched: BitSet,
    /// For each of the system's indexes, how many of its changes have been dealt with.
    change_counts: Vec<u64>,
    topics: Topics,
    interest: Interest,
    /// Kept for their memory: a copy of `touched`, and the rows that a grid found near changes.
    spare: BitSet,
    near: BitSet,
    pause_runs: u32,
    failures: u32,
}

impl Looks {
    /// Notes touches of what a row can look at: directly, or else through an index. Returns whether any
    /// row may have to wake.
    #[inline]
    pub(super) fn stir(&mut self, touched: &BitSet, is_direct: bool) -> bool {
        if self.looker_count > 0 && self.is_calm() {
            self.touch_count += touched.count();
            if self.is_tracked && is_direct && self.is_calm() {
                self.touched.union(touched);
            }
        }
        self.looker_count > 0
    }

    /// About how many lookers it has, if it is tracked.
    #[inline]
    pub(super) fn tracked(&self) -> Option<usize> {
        (self.is_tracked).then(|| {
            self.looker_count
                .max(self.last_looker_count)
                .max(LOOKERS_MIN)
        })
    }

    fn is_calm(&self) -> bool {
        self.can_afford(self.touch_count * LOOKERS_PER_TOUCH)
    }

    /// Whether `wake` needs the system's indexes to be up to date.
    #[inline]
    pub(super) fn needs_indexes(&self) -> bool {
        self.is_tracked && self.touch_count > 0 && self.is_calm()
    }

    /// Adds the rows that may see something else now.
    #[inline]
    pub(super) fn wake(&mut self, rows: &mut BitSet, indexes: (&Indexes, &[IndexId])) {
        if self.touch_count > 0 && !(self.needs_indexes() && self.wake_subscribers(rows, indexes)) {
            rows.union(&self.lookers);
            let is_calm = self.is_calm();
            self.last_looker_count = self.looker_count;
            self.forget();
            self.is_tracked = is_calm && self.pause_runs == 0;
            self.is_new = true;
            self.pause_runs = self.pause_runs.saturating_sub(1);
        }
    }

    /// Returns false if that is not enough, or cost more than it saves.
    fn wake_subscribers(&mut self, rows: &mut BitSet, indexes: (&Indexes, &[IndexId])) -> bool {
        let mut woken = 0;
        for slot in self.touched.iter() {
            woken += self.topics.take(slot, rows);
        }
        let visits = self.find_searchers(rows, indexes, &mut woken);
        for (word, near) in self.near.words() {
            // Those that are awake already count too, since tracking does not spare them.
            let near = near & self.lookers.word(word);
            woken += near.count_ones() as usize;
            rows.insert_word(word, near);
        }
        self.near.clear();
        self.touched.clear();
        let pays = visits.is_some_and(|visits| self.can_afford(self.cost_of(woken, visits)));
        if pays {
            (self.touch_count, self.failures) = (0, self.failures.saturating_sub(1));
        }
        pays
    }

    /// Wakes the rows whose topics in an index have changed, and puts those around a change in `near`.
    /// Returns how many of those it visited, or `None` if it gave up.
    fn find_searchers(
        &mut self,
        rows: &mut BitSet,
        (indexes, ids): (&Indexes, &[IndexId]),
        woken: &mut usize,
    ) -> Option<usize> {
        let (mut visits, visits_max) = (0, VISITS_PER_CALL * self.looker_count.max(LOOKERS_MIN));
        let mut wake = |whom| {
            match whom {
                Woken::Topic(topic) => *woken += self.topics.take(topic, rows),
                Woken::Row(row) => {
                    visits += 1;
                    self.near.insert(row);
                }
            }
            (visits <= visits_max).then_some(())
        };
        for (position, count) in self.change_counts.iter_mut().enumerate() {
            let index = indexes.refreshed(ids[position]);
            let interest = self.interest.in_index(position);
            let count = std::mem::replace(count, index.change_count());
            self.spare.clear();
            if interest.has_neighbours {
                self.spare.union(&self.touched);
            }
            index.wake_since(count, interest, &mut self.spare, &mut wake)?;
        }
        Some(visits)
    }

    /// What a tracked run costs, in plain calls.
    fn cost_of(&self, woken: usize, visits: usize) -> usize {
        match self.interest.reach {
            0 => woken * LOOKERS_PER_WAKING,
            // A tracked row that searches around itself costs only about half as much again.
            _ => woken * 3 / 2 + visits / VISITS_PER_CALL,
        }
    }

    /// Whether a cost, in plain calls, is no more than that of waking every looker.
    fn can_afford(&self, cost: usize) -> bool {
        cost <= self.looker_count.max(LOOKERS_MIN)
    }

    /// For when every looker is awake anyway.
    #[inline]
    pub(super) fn forget(&mut self) {
        if self.looker_count > 0 {
            self.lookers.clear();
            (self.looker_count, self.touch_count) = (0, 0);
        }
        self.stop_tracking();
    }

    fn stop_tracking(&mut self) {
        if std::mem::take(&mut self.is_tracked) {
            self.pause_runs = self.failures;
            self.failures = (2 * self.failures + 4).min(PAUSE_RUNS_MAX);
            self.touched.clear();
            self.topics.clear();
            self.interest = Interest::default();
        }
    }

    /// Notes the indexes as a tracked run will see them.
    pub(super) fn begin_run(&mut self, indexes: &Indexes, ids: &[IndexId]) {
        self.change_counts.clear();
        (self.change_counts).extend(ids.iter().map(|&id| indexes.refreshed(id).change_count()));
    }

    /// Takes rows of a word that have looked and gone to sleep.
    #[inline]
    pub(super) fn add(&mut self, word: usize, rows: u64) {
        self.looker_count += (rows & !self.lookers.word(word)).count_ones() as usize;
        self.lookers.insert_word(word, rows);
    }

    /// Takes what the batches of a tracked run looked at. A row that stays `awake` needs no topics.
    pub(super) fn subscribe<'a>(
        &mut self,
        logs: impl Iterator<Item = &'a LookLog>,
        awake: &BitSet,
    ) {
        let (is_first_run, mut row_count) = (std::mem::take(&mut self.is_new), 0);
        for log in logs {
            log.widen(&mut self.interest);
            let mut logged = log.looks();
            for looks in logged.chunk_by(|a, b| a.0 == b.0) {
                row_count += 1;
                if !awake.contains(looks[0].0) {
                    self.topics.replace(looks);
                }
            }
            logged.clear();
        }
        if !(is_first_run || self.can_afford(row_count * LOOKERS_PER_WAKING)) {
            self.stop_tracking();
        }
    }

    /// The copy starts untracked.
    pub(super) fn clone_from(&mut self, source: &Self) {
        self.forget();
        if source.looker_count > 0 {
            self.lookers.clone_from(&source.lookers);
        }
        (self.looker_count, self.touch_count) = (source.looker_count, source.touch_count);
        (self.pause_runs, self.failures) = (0, 0);
    }
}
