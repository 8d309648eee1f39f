//! A recording without its game. It has the states of its keyframes, and every state if it was
//! recorded with its values.

use super::{Frame, State};
use crate::error::{Error, Result, lock};
use mecs_runtime::probe::Probe;
use mecs_runtime::replay::{Reel, Still};
use std::sync::{Arc, Mutex};

pub(crate) struct Stored {
    pub(crate) reel: Reel,
    last: Mutex<Option<(u64, Arc<Frame>)>>,
}

impl Stored {
    pub(crate) fn new(reel: Reel) -> Self {
        let last = Mutex::default();
        Self { reel, last }
    }

    pub(super) fn at(&self, tick: u64) -> Result<Arc<Frame>> {
        let mut last = lock(&self.last);
        let earlier = match &*last {
            Some((at, frame)) if *at == tick => return Ok(frame.clone()),
            Some((_, frame)) => match &frame.state {
                State::Stored(still) => Some(still),
                _ => None,
            },
            None => None,
        };
        let frame = Frame::new(State::Stored(self.still(tick, earlier)?));
        Ok(last.insert((tick, frame)).1.clone())
    }

    pub(super) fn scan(
        &self,
        ticks: &[u64],
        visit: &mut dyn FnMut(Probe<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut last = None;
        for &tick in ticks {
            let still = self.still(tick, last.as_ref())?;
            if !visit(Probe::of(&last.insert(still).snapshot))? {
                break;
            }
        }
        Ok(())
    }

    fn still(&self, tick: u64, earlier: Option<&Still>) -> Result<Still> {
        self.reel.still(tick, earlier)?.ok_or_else(|| {
            let before = self.reel.stills(0..tick).next_back().unwrap_or_default();
            Error::without_game(format_args!(
                "the file holds the state at tick {before}, and none at tick {tick}"
            ))
        })
    }
}
