//! One system's turn: whether it is due, which rows it gets, the call, and what it left behind.

use super::statistics::Stopwatch;
use super::{Job, Scheduler, State};
use crate::driver::Driver;
use crate::mail::Opened;
use crate::primitives::BitSet;
use crate::query::Filter;
use crate::reflect::SystemId;
use crate::run::Run;
use std::time::Duration;

impl Scheduler {
    /// Runs a schedule's systems, and publishes what each touched. Their commands are left waiting.
    #[inline]
    pub(crate) fn run(&mut self, state: &mut State<'_>) {
        #[cfg(feature = "threads")]
        if self.run_on_threads(state) {
            return;
        }
        for &id in state.info[state.pass.schedule].order {
            if self.run_system(state, id) {
                self.publish(state.store, state.indexes, state.feeds);
            }
        }
    }

    /// Runs one system on this thread. Returns whether it was called, and leaves what it touched
    /// unpublished.
    #[inline]
    pub(crate) fn run_system(&mut self, state: &mut State<'_>, id: SystemId) -> bool {
        let called = self.is_due(state, id) && self.call_system(state, id);
        self.statistics[id.index()].skips += u64::from(!called);
        called
    }

    /// Runs a system with `each` on those of `rows` that match, awake or not, and publishes.
    pub(crate) fn run_on(&mut self, state: &mut State<'_>, id: SystemId, rows: &BitSet) {
        self.wake(id);
        if self.is_due(state, id) {
            let wake = &mut self.wakes[id.index()];
            wake.all = false;
            wake.looks.forget();
            wake.rows.clear();
            wake.rows.union(rows);
            if self.call_system(state, id) {
                // Nothing sleeps here, so no touch need wake a row.
                self.wake(id);
                self.publish(state.store, state.indexes, state.feeds);
            }
        }
    }

    fn call_system(&mut self, state: &mut State<'_>, id: SystemId) -> bool {
        let stopwatch = Stopwatch::start();
        if !self.prepare(state, id) {
            return false;
        }
        let driver = Driver::find(state.pass.drivers, state.info, id);
        let (shared, allocator) = state.split();
        let run = self.run_of(shared, id, &self.jobs[id.index()]);
        let (batch, outputs) = self.jobs[id.index()].split();
        #[allow(unsafe_code)]
        // SAFETY: the driver is this system's, `prepare` chose the rows, and nothing else runs.
        unsafe {
            driver.run(&run, batch, &mut outputs[0], Some(allocator))
        };
        self.collect(state, id);
        self.account(state, id, stopwatch.elapsed());
        true
    }

    #[inline]
    pub(super) fn run_of<'w>(&self, shared: Run<'w>, id: SystemId, job: &Job) -> Run<'w> {
        Run {
            name_hash: self.subscriptions.name_hashes[id.index()],
            tracked: self.wakes[id.index()].looks.tracked(),
            way: self.switches().way.unwrap_or(job.tuner.way()),
            portable: self.switches().portable,
            ..shared
        }
    }

    /// Whether anything has woken the system, and its `requires` hold.
    #[inline]
    pub(super) fn is_due(&mut self, state: &mut State<'_>, id: SystemId) -> bool {
        let system = &state.info[id];
        if !(system.receives.is_empty() && system.receives_previous.is_empty()) {
            self.wake_for_mail(state, id);
        }
        let wake = &mut self.wakes[id.index()];
        if wake.timers.are_due(state.tick) {
            wake.timers.fire(state.tick, &mut wake.rows);
            wake.some = true;
        }
        wake.all |= !self.skipping;
        (wake.all || wake.some)
            && system.requires.iter().all(|&query| {
                !Filter {
                    store: state.store,
                    terms: state.info[query].terms,
                }
                .is_empty()
            })
    }

    fn wake_for_mail(&mut self, state: &mut State<'_>, id: SystemId) {
        let system = &state.info[id];
        let wake = &mut self.wakes[id.index()];
        let routes = system.each.map(|_| &state.store.entities);
        let current = system.receives.iter().map(|&message| (message, None));
        let previous = system
            .receives_previous
            .iter()
            .map(|&message| (message, Some(state.pass.schedule)));
        for (message, previous) in current.chain(previous) {
            match state.mail.open(message, previous, routes) {
                Some(Opened::ForAll) => wake.all = true,
                Some(Opened::ForRows(rows)) => wake.wake_rows(rows),
                None => {}
            }
        }
    }

    /// Turns what is awake into the system's job, and puts it to sleep. Returns whether there is
    /// anything to call.
    pub(super) fn prepare(&mut self, state: &mut State<'_>, id: SystemId) -> bool {
        let system = &state.info[id];
        let (wake, job) = (&mut self.wakes[id.index()], &mut self.jobs[id.index()]);
        let all = std::mem::take(&mut wake.all);
        wake.some = false;
        let refresh = |queries| {
            for &index in system.indexes {
                (state.indexes).refresh(index, state.store, state.journal, queries);
            }
        };
        if all {
            wake.looks.forget();
        } else {
            if wake.looks.needs_indexes() {
                refresh(job.calls as usize);
            }
            (wake.looks).wake(&mut wake.rows, (state.indexes, system.indexes));
        }
        if let Some(query) = system.each {
            let filter = Filter {
                store: state.store,
                terms: state.info[query].terms,
            };
            if !filter.restrict(&mut wake.rows, all) {
                return false;
            }
        } else if all {
            // A system without `each` counts as having one row, in slot 0.
            wake.rows.insert(0);
        } else if !wake.rows.contains(0) {
            return false;
        }
        std::mem::swap(&mut job.rows, &mut wake.rows);
        job.reserve_outputs(1, state.info, id);
        if !system.indexes.is_empty() {
            refresh(job.rows.count());
        }
        if wake.looks.is_tracked {
            wake.looks.begin_run(state.indexes, system.indexes);
        }
        for id in system.writes.iter().filter(|_| system.each.is_some()) {
            state.store.columns[id.index()].open_marks();
        }
        true
    }

    /// Takes over the outputs of the system's batches. Their commands wait for the end of the run.
    pub(super) fn collect(&mut self, state: &mut State<'_>, id: SystemId) {
        let wake = &mut self.wakes[id.index()];
        let Job {
            rows,
            calls,
            outputs,
            ..
        } = &mut self.jobs[id.index()];
        std::mem::swap(rows, &mut wake.rows);
        let awake_summaries = wake.rows.raw_parts(0).0;
        awake_summaries.fill(0);
        *calls = 0;
        // Drivers wrote words of the touched sets, but no summaries. Mend that before any edit.
        for output in outputs.iter_mut() {
            *calls += std::mem::take(&mut output.calls);
            for (component, words) in output.changed.drain(..) {
                state
                    .store
                    .close_marks(component, words.group, words.summary);
            }
            (output.lookers.drain(..)).for_each(|(word, rows)| wake.looks.add(word, rows));
            wake.some |= !output.stays_awake.is_empty();
            for words in output.stays_awake.drain(..) {
                awake_summaries[words.group] |= words.summary;
            }
        }
        if wake.looks.is_tracked {
            (wake.looks).subscribe(outputs.iter().map(|output| &*output.log), &wake.rows);
        }
        for output in outputs.iter_mut() {
            output.staged.apply(state.store, state.allocator);
            output.journal.settle(state.store);
            for (slot, tick) in output.timers.drain(..) {
                wake.timers.set(slot, tick, state.tick);
            }
            wake.asked_alive |= std::mem::take(&mut output.asked_alive);
            wake.looked_past_row |= std::mem::take(&mut output.looked_past_row);
            for (outbox, &message) in output.outboxes.iter_mut().zip(state.info[id].sends) {
                if !outbox.is_empty() {
                    state
                        .mail
                        .post(message, self.subscriptions.positions[id.index()], outbox);
                }
            }
        }
        if outputs.iter().any(|output| !output.commands.is_empty()) {
            self.with_commands.push(id);
        }
        // A call that received something may act differently on an empty inbox.
        self.wake_for_mail(state, id);
    }

    #[cfg_attr(not(feature = "threads"), allow(unused_variables))]
    pub(super) fn account(&mut self, state: &State<'_>, id: SystemId, time: Duration) {
        let (statistics, job) = (&mut self.statistics[id.index()], &mut self.jobs[id.index()]);
        statistics.runs += 1;
        statistics.calls += job.calls;
        statistics.time += time;
        job.tuner.observe(job.calls, time);
        #[cfg(feature = "threads")]
        {
            job.time = time;
            self.threads.times[state.pass.schedule.index()] += time;
        }
    }
}
