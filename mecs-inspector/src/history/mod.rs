//! The states of a match, by tick. The state *at* a tick is the world whose clock has just reached it.

mod played;
mod stored;

pub(crate) use played::{Pass, Played};
pub(crate) use stored::Stored;

use crate::error::{Error, Result, lock};
use mecs_runtime::primitives::Entity;
use mecs_runtime::probe::Probe;
use mecs_runtime::replay::{Playback, Reel, Still};
use mecs_runtime::save::Snapshot;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(crate) enum History {
    /// The game's code plays a recording.
    Played(Arc<Played>),
    /// A recording alone has only some states.
    Stored(Arc<Stored>),
    /// A save, with its game or alone, or a bundle.
    Single(Arc<Frame>),
}

/// One state, which questions share.
pub(crate) struct Frame {
    state: State,
    /// The last search and what it found, so that scrolling searches nothing.
    found: Mutex<Option<(String, Arc<[Entity]>)>>,
}

enum State {
    Played(Playback),
    Stored(Still),
    Single(Snapshot),
}

impl Frame {
    fn new(state: State) -> Arc<Self> {
        let found = Mutex::default();
        Arc::new(Self { state, found })
    }

    pub(crate) fn probe(&self) -> Probe<'_> {
        match &self.state {
            State::Played(playback) => playback.probe(),
            State::Stored(still) => Probe::of(&still.snapshot),
            State::Single(snapshot) => Probe::of(snapshot),
        }
    }

    pub(crate) fn has_game(&self) -> bool {
        matches!(self.state, State::Played(_))
    }

    pub(crate) fn found(&self, key: String, find: impl FnOnce() -> Vec<Entity>) -> Arc<[Entity]> {
        let mut found = lock(&self.found);
        found.take_if(|it| it.0 != key);
        found.get_or_insert_with(|| (key, find().into())).1.clone()
    }
}

impl History {
    pub(crate) fn single(snapshot: Snapshot) -> Self {
        Self::Single(Frame::new(State::Single(snapshot)))
    }

    pub(crate) fn loaded(mut world: Playback) -> Self {
        world.refresh_sight();
        Self::Single(Frame::new(State::Played(world)))
    }

    pub(crate) fn has_game(&self) -> bool {
        match self {
            Self::Played(_) => true,
            Self::Stored(_) => false,
            Self::Single(frame) => frame.has_game(),
        }
    }

    /// Reads the recording, if there is one.
    pub(crate) fn reel<R>(&self, read: impl FnOnce(&Reel) -> R) -> Option<R> {
        match self {
            Self::Played(played) => Some(read(&played.reel())),
            Self::Stored(stored) => Some(read(&stored.reel)),
            Self::Single(_) => None,
        }
    }

    /// The first tick and the last.
    pub(crate) fn span(&self) -> (u64, u64) {
        if let Self::Single(frame) = self {
            return (frame.probe().now(), frame.probe().now());
        }
        let span = self.reel(|reel| {
            let all = || reel.ticks(0..u64::MAX);
            all().next().zip(all().next_back())
        });
        span.flatten().unwrap_or_default()
    }

    /// The ticks that have a state, in order.
    pub(crate) fn ticks(&self, within: RangeInclusive<u64>) -> Vec<u64> {
        let range = *within.start()..within.end().saturating_add(1);
        match self {
            Self::Played(played) => played.reel().ticks(range).collect(),
            Self::Stored(stored) => stored.reel.stills(range).collect(),
            Self::Single(_) => Vec::from_iter(Some(self.span().0).filter(|it| range.contains(it))),
        }
    }

    /// The state at a tick, or the last one that there is.
    pub(crate) fn at(&self, tick: Option<u64>) -> Result<Arc<Frame>> {
        let last = || match self {
            Self::Stored(stored) => stored.reel.stills(0..u64::MAX).next_back(),
            _ => None,
        };
        let tick = self.check(tick.or_else(last))?;
        match self {
            Self::Played(played) => played.at(tick),
            Self::Stored(stored) => stored.at(tick),
            Self::Single(frame) => Ok(frame.clone()),
        }
    }

    /// A tick that is within the span, or the last.
    pub(crate) fn check(&self, tick: Option<u64>) -> Result<u64> {
        let (start, end) = self.span();
        match tick.unwrap_or(end) {
            tick if (start..=end).contains(&tick) => Ok(tick),
            tick if start == end => Err(Error::new(format_args!(
                "there is no tick {tick}, but only tick {start}"
            ))),
            tick => Err(Error::new(format_args!(
                "there is no tick {tick}; the ticks run from {start} to {end}"
            ))),
        }
    }

    /// Visits the states at some of the `ticks`, in order, for as long as `visit` says to go on.
    pub(crate) fn scan(
        &self,
        ticks: &[u64],
        visit: &mut dyn FnMut(Probe<'_>) -> Result<bool>,
    ) -> Result<()> {
        match self {
            _ if ticks.is_empty() => Ok(()),
            Self::Played(played) => played.scan(ticks, visit),
            Self::Stored(stored) => stored.scan(ticks, visit),
            Self::Single(frame) => visit(frame.probe()).map(drop),
        }
    }
}
