//! A recording with its game, which can play to any tick.
//!
//! Each question plays a copy of the world of its own, from the nearest *checkpoint* or keyframe. One
//! pass over the whole recording, in the background, leaves those checkpoints and checks the hashes.

use super::{Frame, State};
use crate::error::{Error, Result, lock};
use mecs_runtime::delta::PAGE_SLOTS;
use mecs_runtime::probe::{Moment, Probe};
use mecs_runtime::replay::{Game, Playback, Reel, ReplayError};
use serde::Serialize;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

/// Ticks between checkpoints. It doubles whenever they outgrow their memory.
const INTERVAL_MIN: u64 = 256;
const CHECKPOINT_BYTES_MAX: usize = 512 << 20;
/// How many of the states that were last asked for are kept.
const RECENT_MAX: usize = 3;

pub(crate) struct Played {
    pub(crate) game: Game,
    reel: RwLock<Reel>,
    /// It is held during a seek, so that questions about one tick share the work.
    recent: Mutex<VecDeque<Arc<Frame>>>,
    /// In order, each with its size.
    checkpoints: Mutex<Vec<(Arc<Playback>, usize)>>,
    pub(crate) findings: Mutex<Findings>,
}

/// What the pass has learnt so far.
#[derive(Default)]
pub(crate) struct Findings {
    /// Each tick that it has reached, with the number of entities.
    pub(crate) counts: VecDeque<(u64, usize)>,
    pub(crate) problem: Option<Problem>,
}

/// The first tick that today's code does not play as recorded.
#[derive(Clone, Serialize)]
pub(crate) struct Problem {
    tick: u64,
    message: String,
    /// Whether the tick cannot be played at all.
    is_fatal: bool,
}

/// The pass over a recording.
pub(crate) struct Pass {
    head: Option<Playback>,
    interval: u64,
    since_checkpoint: u64,
    has_diverged: bool,
    has_failed: bool,
}

impl Played {
    pub(crate) fn new(game: Game, recording: Vec<u8>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            reel: RwLock::new(game.reel(recording)?),
            game,
            recent: Mutex::default(),
            checkpoints: Mutex::default(),
            findings: Mutex::default(),
        }))
    }

    pub(crate) fn reel(&self) -> RwLockReadGuard<'_, Reel> {
        self.reel.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds to the recording, and forgets its start while it is longer or larger than the limits.
    #[cfg(feature = "net")]
    pub(crate) fn extend(&self, frames: &[u8], ticks_max: u64, bytes_max: usize) -> Result<()> {
        let mut reel = self.reel.write().unwrap_or_else(PoisonError::into_inner);
        reel.extend(frames)?;
        let end = reel.ticks(0..u64::MAX).next_back().unwrap_or_default();
        while let Some(second) = { reel.keyframes().nth(1) }
            && (end.saturating_sub(second) >= ticks_max || reel.bytes() > bytes_max)
        {
            reel.forget_oldest()?;
        }
        let start = reel.ticks(0..u64::MAX).next().unwrap_or_default();
        lock(&self.checkpoints).retain(|it| Some(it.0.position()) >= reel.position(start));
        let counts = &mut lock(&self.findings).counts;
        counts.drain(..counts.partition_point(|it| it.0 < start));
        Ok(())
    }

    pub(super) fn at(&self, tick: u64) -> Result<Arc<Frame>> {
        let mut recent = lock(&self.recent);
        let position = self.reel().position(tick);
        let is_wanted = |it: &Arc<Frame>| playback_of(it).map(Playback::position) == position;
        let frame = match recent.iter().position(is_wanted) {
            Some(index) => recent.remove(index).expect("it was just found"),
            None => {
                let mut playback = self.seek(tick, &recent)?;
                playback.refresh_sight();
                Frame::new(State::Played(playback))
            }
        };
        recent.truncate(RECENT_MAX - 1);
        recent.push_front(frame.clone());
        Ok(frame)
    }

    fn seek(&self, tick: u64, recent: &VecDeque<Arc<Frame>>) -> Result<Playback> {
        let checkpoints = lock(&self.checkpoints).clone();
        let starts = (checkpoints.iter().map(|it| &*it.0))
            .chain(recent.iter().filter_map(|it| playback_of(it)));
        let reel = self.reel();
        let mut playback = self.game.start(&reel, tick, starts)?;
        guarded(&mut playback, |it| it.play(&reel, tick, false))??;
        Ok(playback)
    }

    fn copy_at(&self, tick: u64) -> Result<Playback> {
        let recent = lock(&self.recent).clone();
        self.seek(tick, &recent)
    }

    pub(super) fn scan(
        &self,
        ticks: &[u64],
        visit: &mut dyn FnMut(Probe<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut playback = self.copy_at(ticks[0])?;
        for &tick in ticks {
            guarded(&mut playback, |it| it.play(&self.reel(), tick, false))??;
            if !visit(playback.probe())? {
                break;
            }
        }
        Ok(())
    }

    /// Plays up to `count` ticks that end at `end`. `observe` is told how many are left after the
    /// one that it is shown.
    pub(crate) fn trace(
        &self,
        end: u64,
        count: usize,
        observe: &mut dyn FnMut(usize, Moment<'_>),
    ) -> Result<usize> {
        let ticks = Vec::from_iter(self.reel().ticks(0..end + 1).rev().take(count + 1));
        let (Some(&first), true) = (ticks.last(), ticks.first() == Some(&end)) else {
            return Err(ReplayError::NoSuchTick(mecs_runtime::primitives::Tick::new(end)).into());
        };
        let mut playback = self.copy_at(first)?;
        for (left, &tick) in ticks.iter().enumerate().rev().skip(1) {
            guarded(&mut playback, |it| {
                it.trace(&self.reel(), tick, &mut |moment| observe(left, moment))
            })??;
        }
        Ok(ticks.len() - 1)
    }
}

fn playback_of(frame: &Frame) -> Option<&Playback> {
    match &frame.state {
        State::Played(playback) => Some(playback),
        _ => None,
    }
}

/// The recording of a crash ends with the tick that crashed, and playing it panics again.
fn guarded<T>(playback: &mut Playback, play: impl FnOnce(&mut Playback) -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| play(playback))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref().copied());
        let (tick, text) = (playback.probe().now(), text.unwrap_or("it gave no message"));
        Error::new(format_args!("a system panics in tick {tick}: {text}"))
    })
}

impl Pass {
    pub(crate) fn new() -> Self {
        Self {
            head: None,
            interval: INTERVAL_MIN,
            since_checkpoint: INTERVAL_MIN,
            has_diverged: false,
            has_failed: false,
        }
    }

    /// Plays one more tick, and returns whether there was one.
    pub(crate) fn step(&mut self, played: &Played) -> bool {
        let reel = played.reel();
        let Some(tick) = self.next_tick(&reel).filter(|_| !self.has_failed) else {
            return false;
        };
        if let Err(error) = self.play(played, &reel, tick) {
            self.has_failed = true;
            lock(&played.findings).problem = Some(Problem {
                tick: tick.saturating_sub(1),
                message: error.to_string(),
                is_fatal: true,
            });
        }
        true
    }

    fn next_tick(&mut self, reel: &Reel) -> Option<u64> {
        let first = reel.ticks(0..u64::MAX).next()?;
        // A server may have run on so far that the reel has forgotten where this is.
        self.head
            .take_if(|it| Some(it.position()) < reel.position(first));
        let Some(head) = &self.head else {
            return Some(first);
        };
        let (now, position) = (head.probe().now(), Some(head.position()));
        let is_rolled_back = reel.position(now) != position;
        let mut later = reel.ticks(if is_rolled_back { 0 } else { now }..u64::MAX);
        later.find(|&tick| reel.position(tick) > position)
    }

    fn play(&mut self, played: &Played, reel: &Reel, tick: u64) -> Result<()> {
        let head = match &mut self.head {
            Some(head) => head,
            empty => empty.insert(played.game.start(reel, tick, [].into_iter())?),
        };
        while let Err(error) = guarded(head, |it| it.play(reel, tick, !self.has_diverged))? {
            let ReplayError::Diverged(divergence) = error else {
                return Err(error.into());
            };
            self.has_diverged = true;
            lock(&played.findings).problem = Some(Problem {
                tick: divergence.earliest.get(),
                message: divergence.to_string(),
                is_fatal: false,
            });
        }

        let count = head.probe().count(None);
        let mut findings = lock(&played.findings);
        let kept = findings.counts.partition_point(|it| it.0 < tick);
        findings.counts.truncate(kept);
        findings.counts.push_back((tick, count));
        drop(findings);

        self.since_checkpoint += 1;
        if self.since_checkpoint >= self.interval {
            self.since_checkpoint = 0;
            let checkpoint = (Arc::new(head.clone()), bytes_of(head.probe()));
            let mut checkpoints = lock(&played.checkpoints);
            checkpoints.push(checkpoint);
            if checkpoints.iter().map(|it| it.1).sum::<usize>() > CHECKPOINT_BYTES_MAX {
                self.interval = self.interval.saturating_mul(2);
                *checkpoints = checkpoints.drain(..).skip(1).step_by(2).collect();
            }
        }
        Ok(())
    }
}

/// About what a copy of a world takes: its values, with as much again for holes, bits and resources.
fn bytes_of(world: Probe<'_>) -> usize {
    let columns = world.info().components().map(|(id, it)| {
        world.count(Some(id)).next_multiple_of(PAGE_SLOTS / 8) * world.info()[it.ty].size
    });
    (256 << 10) + 2 * (4 * world.count(None) + columns.sum::<usize>())
}
