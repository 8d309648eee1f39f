//! What a running system reads from, and writes into.

use crate::content::Records;
use crate::held::HeldInputs;
use crate::history::History;
use crate::index::kind::Structure;
use crate::index::{Indexes, LookLog};
use crate::mail::{Mail, Queue};
use crate::primitives::{Tick, WORD_BITS, filled};
use crate::reflect::{ComponentId, ScheduleId};
use crate::sight::Sight;
use crate::storage::{Commands, Journal, Store};
use std::sync::Arc;

/// The world as a running system reads it.
#[derive(Clone, Copy)]
pub(crate) struct Run<'w> {
    pub(crate) store: &'w Store,
    pub(crate) mail: &'w Mail,
    pub(crate) indexes: &'w Indexes,
    pub(crate) sight: &'w Sight,
    pub(crate) held: &'w HeldInputs,
    pub(crate) history: &'w History,
    pub(crate) content: &'w Records,
    pub(crate) schedule: ScheduleId,
    pub(crate) now: Tick,
    pub(crate) dt: f32,
    pub(crate) seed: u64,
    /// What a client has in place of the seed, for its predicted systems.
    pub(crate) predicted_key: Option<u64>,
    /// The tick, or how often a named schedule has run before.
    pub(crate) count: u64,
    pub(crate) name_hash: u64,
    /// About how many rows look beyond themselves, if the scheduler wants to know what each looks at.
    pub(crate) tracked: Option<usize>,
    /// If so, where that goes. The driver fills in this and the next for each batch.
    pub(crate) log: Option<&'w LookLog>,
    /// The indexes that the system reads, in the order of its manifest.
    pub(crate) searched: &'w [Structure],
    pub(crate) way: Way,
    /// Whether the driver is to do without AVX2, even if the processor has it.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub(crate) portable: bool,
}

/// From this many awake rows a word is *thick*, and is better called as a whole.
pub(crate) const THICK_ROWS_MIN: usize = 16;

/// How a driver calls a system on a thick word. All give the same result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// On local copies of eight rows, which nothing can alias. That vectorises a system which does the
    /// same to every number of a value. A word with holes goes as for `Lanes`.
    Blocks,
    /// On a transposed copy of the word, which vectorises most arithmetic, with its branches. A
    /// system that has no code for that goes in place.
    Lanes,
    /// On the columns themselves, which is quickest for what cannot be vectorised.
    InPlace,
}

/// The tick of a timer that is not set.
pub(crate) const NEVER: u64 = u64::MAX;

/// A stretch of the rows that a system is to be called on. One thread runs it.
pub(crate) struct Batch<'a> {
    /// Which words may have rows, by group, for the whole system.
    pub(crate) summaries: &'a [u64],
    pub(crate) first_word: usize,
    /// The rows. The driver leaves here those that must stay awake although they may have changed
    /// no value: they sent, queued a command, or looked at the clock.
    pub(crate) words: &'a mut [u64],
}

impl<'a> Batch<'a> {
    /// The groups that have words of this batch, each with those words.
    #[inline(always)]
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, u64)> + use<'a> {
        let (start, end) = (self.first_word, self.first_word + self.words.len());
        let first = start / WORD_BITS;
        let summaries = &self.summaries[first..end.div_ceil(WORD_BITS)];
        filled(summaries).map(move |position| {
            let (group, summary) = (first + position, summaries[position]);
            let below = |word: usize| {
                !u64::MAX
                    .unbounded_shl(word.saturating_sub(group * WORD_BITS).min(WORD_BITS) as u32)
            };
            (group, summary & below(end) & !below(start))
        })
    }
}

/// Some words of one group of a bit set, with a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct WordMask {
    pub(crate) group: usize,
    pub(crate) summary: u64,
}

/// Everything that a batch produces, other than values changed in place. Outputs are merged in row
/// order, so the number of batches makes no difference.
// Aligned so that neighbouring outputs, on different threads, share no cache line.
#[derive(Default)]
#[repr(align(64))]
pub struct Output {
    pub(crate) calls: u64,
    /// Where it marked values as changed.
    pub(crate) changed: Vec<(ComponentId, WordMask)>,
    /// Where it left rows awake.
    pub(crate) stays_awake: Vec<WordMask>,
    /// By word: the rows that looked beyond themselves, and may sleep.
    pub(crate) lookers: Vec<(usize, u64)>,
    pub(crate) log: Arc<LookLog>,
    /// Kept only for its memory.
    pub(crate) searched: Vec<Structure>,
    /// Slots, and the tick that each waits for.
    pub(crate) timers: Vec<(u32, u64)>,
    /// By position in the system's `sends`.
    pub(crate) outboxes: Vec<Queue>,
    pub(crate) commands: Commands,
    /// New values that other rows must not see before the system's run ends.
    pub(crate) staged: Commands,
    pub(crate) journal: Journal,
    pub(crate) asked_alive: bool,
    pub(crate) looked_past_row: bool,
    /// Measured only when threads are at work.
    #[cfg(feature = "threads")]
    pub(crate) time: std::time::Duration,
}
