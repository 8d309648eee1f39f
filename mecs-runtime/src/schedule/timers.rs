//! The tick that each of a system's rows waits for.
//!
//! A row has at most one timer, so memory is bounded however often it asks. Each word and each
//! group keeps a tick that is no later than any below it, so firing visits only what may be due.
//!
//! A row's timer is the low half of its tick, so that a word of them compares in a few vectors.

use crate::primitives::{BitSet, Bits, WORD_BITS, grow_gently};
use crate::run::NEVER;

/// Within this many ticks of now, low halves compare as the ticks do. A later timer is cut to it, and
/// then wakes its row to ask again.
const REACH: u64 = 1 << 30;

#[derive(Clone)]
struct Word {
    is_set: u64,
    ticks: [u32; WORD_BITS],
}

#[derive(Clone)]
pub(super) struct Timers {
    earliest: u64,
    groups: Vec<u64>,
    words: Vec<u64>,
    slots: Vec<Option<Box<Word>>>,
}

impl Default for Timers {
    fn default() -> Self {
        Self {
            earliest: NEVER,
            groups: Vec::new(),
            words: Vec::new(),
            slots: Vec::new(),
        }
    }
}

impl Word {
    fn due(&self, now: u64) -> u64 {
        let flags = self
            .ticks
            .map(|tick| u8::from((now as u32).wrapping_sub(tick).cast_signed() >= 0));
        // The product gathers the low bit of each byte in the top one.
        let pack = |flags: &[u8; 8]| {
            (u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
        };
        u64::from_le_bytes(std::array::from_fn(|byte| pack(&flags.as_chunks().0[byte])))
            & self.is_set
    }

    /// For when none is due.
    fn next(&self, now: u64) -> u64 {
        let waits = Bits(self.is_set).map(|bit| self.ticks[bit].wrapping_sub(now as u32));
        waits.min().map_or(NEVER, |wait| now + u64::from(wait))
    }
}

impl Timers {
    #[inline]
    pub(super) fn are_due(&self, now: u64) -> bool {
        self.earliest <= now
    }

    /// Replaces a slot's timer.
    #[inline]
    pub(super) fn set(&mut self, slot: u32, tick: u64, now: u64) {
        let tick = tick.min(now.saturating_add(REACH));
        let word = slot as usize / WORD_BITS;
        let group = word / WORD_BITS;
        if word >= self.words.len() {
            grow_gently(&mut self.groups, group + 1, NEVER);
            grow_gently(&mut self.words, word + 1, NEVER);
            grow_gently(&mut self.slots, word + 1, None);
        }
        let (bit, ticks) = (slot as usize % WORD_BITS, [0; WORD_BITS]);
        let timers = self.slots[word].get_or_insert_with(|| Box::new(Word { is_set: 0, ticks }));
        (timers.is_set, timers.ticks[bit]) = (timers.is_set | 1 << bit, tick as u32);
        for earliest in [
            &mut self.words[word],
            &mut self.groups[group],
            &mut self.earliest,
        ] {
            *earliest = tick.min(*earliest);
        }
    }

    /// Moves the slots whose tick has come into `awake`.
    pub(super) fn fire(&mut self, now: u64, awake: &mut BitSet) {
        let groups = self.groups.iter_mut().zip(self.words.chunks_mut(WORD_BITS));
        for (group, (group_earliest, words)) in groups
            .enumerate()
            .filter(|(_, (earliest, _))| **earliest <= now)
        {
            for (word, earliest) in (group * WORD_BITS..).zip(words.iter_mut()) {
                if let (true, Some(timers)) = (*earliest <= now, &mut self.slots[word]) {
                    let due = match now - *earliest < REACH {
                        true => timers.due(now),
                        false => timers.is_set,
                    };
                    timers.is_set &= !due;
                    // Where one was due, another often is in the next tick, so the search can wait.
                    *earliest = match due {
                        0 => timers.next(now),
                        _ => now + 1,
                    };
                    awake.insert_word(word, due);
                }
            }
            *group_earliest = words.iter().copied().fold(NEVER, u64::min);
        }
        self.earliest = self.groups.iter().copied().fold(NEVER, u64::min);
    }

    pub(super) fn clone_from(&mut self, source: &Self) {
        self.earliest = source.earliest;
        self.groups.clone_from(&source.groups);
        self.words.clone_from(&source.words);
        self.slots.clone_from(&source.slots);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn a_timer_fires_on_its_tick_and_early_only_beyond_reach() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut timers, mut model) = (Timers::default(), BTreeMap::new());
            let (mut now, leaps) = ((1 << 32) - random.u64(..100), seed % 2 == 0);
            for _ in 0..200 {
                let span = if leaps && random.u8(..20) == 0 {
                    1 << 34
                } else {
                    40
                };
                let (slot, tick) = (random.u32(..130), now + random.u64(1..span));
                timers.set(slot, tick, now);
                model.insert(slot, tick);
                now += if leaps && random.u8(..20) == 0 {
                    random.u64(..1 << 34)
                } else {
                    1
                };
                let mut awake = BitSet::default();
                if timers.are_due(now) {
                    timers.fire(now, &mut awake);
                }
                for slot in awake.iter() {
                    assert!(model.remove(&slot).unwrap() <= now || leaps, "seed {seed}");
                }
                assert!(model.values().all(|&tick| tick > now), "seed {seed}");
            }
        }
    }
}
