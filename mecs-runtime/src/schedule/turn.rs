//! One system's turn, with what an inspector wants to know of it.

use super::{Scheduler, State};
use crate::reflect::SystemId;
use std::time::Duration;

/// What came of a system's place in one run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turn {
    /// Calls of its function. There are none if it was skipped.
    pub calls: u64,
    /// How long they took.
    pub time: Duration,
    /// Whether a tick had come that it was waiting for.
    pub had_timer: bool,
    /// Whether it is awake afterwards, before anything that it touched has woken it.
    pub stays_awake: bool,
}

impl Scheduler {
    /// As `run_system`.
    pub(crate) fn take_turn(&mut self, state: &mut State<'_>, id: SystemId) -> Turn {
        let before = self.statistics[id.index()];
        let had_timer = self.wakes[id.index()].timers.are_due(state.tick);
        self.run_system(state, id);
        let (after, wake) = (self.statistics[id.index()], &self.wakes[id.index()]);
        Turn {
            calls: after.calls - before.calls,
            time: after.time - before.time,
            had_timer,
            stays_awake: wake.all || wake.some,
        }
    }
}
