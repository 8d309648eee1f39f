//! Runs a schedule one system at a time, and reports what each step touched.

use super::RawWorld;
use crate::feed::Feed;
use crate::reflect::{ScheduleId, SystemId};
use crate::schedule::{Pass, Turn};
use std::sync::Arc;

/// What has just acted on a world.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    /// The host's edits between two runs.
    Host,
    /// New content.
    Content,
    /// The whole state was set from outside.
    Replaced,
    /// The start of a run, which delivers messages and puts held input on entities.
    Start(ScheduleId),
    /// A system, called or skipped.
    System(SystemId, Turn),
    /// The commands at the end of a run, and the relations that follow them.
    Commands,
}

pub(crate) struct Tracer<'a> {
    token: Arc<()>,
    observe: &'a mut dyn FnMut(Cause, &RawWorld, &Feed),
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(
        world: &mut RawWorld,
        observe: &'a mut dyn FnMut(Cause, &RawWorld, &Feed),
    ) -> Self {
        let mut token = Arc::default();
        world.publish_edits();
        world.feeds.feed_of(&mut token, world.info);
        Self { token, observe }
    }

    /// Shows the observer the world, and what was touched since the last report.
    pub(crate) fn report(&mut self, world: &mut RawWorld, cause: Cause) {
        world.publish();
        let mut feeds = std::mem::take(&mut world.feeds);
        let feed = feeds.feed_of(&mut self.token, world.info);
        (self.observe)(cause, world, feed);
        feed.clear();
        world.feeds = feeds;
    }

    /// As `RawWorld::run`, on this thread.
    pub(crate) fn run(&mut self, world: &mut RawWorld, pass: Pass) {
        world.begin_run(pass);
        self.report(world, Cause::Start(pass.schedule));
        for &id in world.info[pass.schedule].order {
            let (scheduler, mut state) = world.lend_state(pass);
            let turn = scheduler.take_turn(&mut state, id);
            self.report(world, Cause::System(id, turn));
        }
        world.end_run(pass);
        self.report(world, Cause::Commands);
    }
}
