//! A world with its types erased. Code that is not hot works on this, so that it is compiled once
//! for all schemas.

use super::Listener;
use super::shrink::Peak;
use crate::content::Records;
use crate::feed::Feeds;
use crate::held::HeldInputs;
use crate::history::History;
use crate::index::Indexes;
use crate::mail::Mail;
use crate::primitives::Entity;
use crate::reflect::SchemaInfo;
use crate::schedule::Scheduler;
use crate::sight::Sight;
use crate::storage::{Allocator, Journal, Store};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) struct RawWorld {
    pub(crate) info: &'static SchemaInfo<'static>,

    // State.
    pub(crate) seed: u64,
    /// The next tick to run.
    pub(crate) tick: u64,
    /// By schedule id: how often each named schedule has run.
    pub(crate) run_counts: Vec<u64>,
    pub(crate) store: Store,
    pub(crate) allocator: Allocator,
    pub(crate) mail: Mail,
    pub(crate) content: Arc<Records>,
    /// Only a part of it is state.
    pub(crate) sight: Sight,
    pub(crate) history: History,

    // What follows from state, or what state cannot see.
    /// What the host has borrowed mutably since the last publication.
    pub(crate) journal: Journal,
    pub(crate) held: HeldInputs,
    /// What a client has in place of the seed, for its predicted systems.
    pub(crate) predicted_key: Option<u64>,
    pub(crate) indexes: Indexes,
    pub(crate) scheduler: Scheduler,
    pub(super) peak: Peak,
    pub(crate) feeds: Feeds,
    pub(crate) names: BTreeMap<Entity, String>,
    /// The host's recording, and an inspector's.
    pub(crate) listeners: [Option<Box<dyn Listener>>; 2],
}

impl RawWorld {
    pub(crate) fn new(info: &'static SchemaInfo<'static>, seed: u64) -> Self {
        Self::with_scheduler(info, seed, Scheduler::new(info))
    }

    fn with_scheduler(info: &'static SchemaInfo<'static>, seed: u64, scheduler: Scheduler) -> Self {
        Self {
            info,
            seed,
            tick: 0,
            run_counts: vec![0; info.schedules.len()],
            store: Store::new(info),
            allocator: Allocator::new(info.archetypes.len()),
            mail: Mail::new(info),
            content: Arc::new(Records::new(info)),
            sight: Sight::new(info),
            history: History::new(info),
            journal: Journal::default(),
            held: HeldInputs::new(info),
            predicted_key: None,
            indexes: Indexes::new(info),
            scheduler,
            peak: Peak::default(),
            feeds: Feeds::default(),
            names: BTreeMap::new(),
            listeners: [None, None],
        }
    }
}

impl Clone for RawWorld {
    fn clone(&self) -> Self {
        let mut world = Self::with_scheduler(
            self.info,
            self.seed,
            self.scheduler.for_same_schema(self.info),
        );
        world.clone_from(self);
        world
    }

    /// Both are of one schema. Views and a recording stay with the world that they watch.
    fn clone_from(&mut self, source: &Self) {
        (self.seed, self.tick) = (source.seed, source.tick);
        self.run_counts.clone_from(&source.run_counts);
        if self.scheduler.running {
            self.store.forget_touches();
        }
        self.store.clone_from(&source.store);
        self.allocator.clone_from(&source.allocator);
        self.mail.clone_from(&source.mail);
        self.content.clone_from(&source.content);
        self.sight.clone_from(&source.sight);
        self.history.clone_from(&source.history);
        self.held.end_tick();
        self.journal.clone_from(&source.journal);
        self.indexes.forget();
        self.scheduler.clone_from(&source.scheduler);
        self.feeds.add_everything();
        self.names.clone_from(&source.names);
        self.report_jump();
    }
}
