//! The tick that each of a system's rows waits for.
//!
//! A row has at most one timer, so memory is bounded however often it asks. Each word and each
//! group keeps a tick that is no later than any below it, so firing visits only what may be due.

use crate::primitives::{BitSet, Bits, WORD_BITS, grow_gently};
use crate::run::NEVER;

#[derive(Clone)]
pub(super) struct Timers {
    earliest: u64,
    groups: Vec<u64>,
    words: Vec<u64>,
    slots: Vec<Option<Box<[u64; WORD_BITS]>>>,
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

impl Timers {
    #[inline]
    pub(super) fn are_due(&self, now: u64) -> bool {
        self.earliest <= now
    }

    /// Replaces a slot's timer.
    #[inline]
    pub(super) fn set(&mut self, slot: u32, tick: u64) {
        let word = slot as usize / WORD_BITS;
        let group = word / WORD_BITS;
        if word >= self.words.len() {
            grow_gently(&mut self.groups, group + 1, NEVER);
            grow_gently(&mut self.words, word + 1, NEVER);
            grow_gently(&mut self.slots, word + 1, None);
        }
        self.slots[word].get_or_insert_with(|| Box::new([NEVER; WORD_BITS]))
            [slot as usize % WORD_BITS] = tick;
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
                if let (true, Some(ticks)) = (*earliest <= now, &mut self.slots[word]) {
                    let due =
                        (ticks.iter().rev()).fold(0, |due, &tick| 2 * due + u64::from(tick <= now));
                    Bits(due).for_each(|bit| ticks[bit] = NEVER);
                    // Where one was due, another often is in the next tick, so the search can wait.
                    *earliest = match due {
                        0 => ticks.iter().copied().fold(NEVER, u64::min),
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
