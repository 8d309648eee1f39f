//! Calls a system's function: once, or on each awake row while noting which rows changed.
//!
//! This is the only runtime code that is compiled anew for each system. It takes the rows a word of
//! 64 at a time, and finds what changed by comparing bytes with a copy:
//!
//! - In a full word, it calls the system on a local copy of each *block* of eight rows. Nothing
//!   can alias the copy, so the compiler vectorises simple systems. The scheduler turns this off
//!   for the systems that it slows.
//! - In a word with some holes, it copies the whole word first, and compares it all at the end.
//! - In a word with few awake rows, it copies and compares row by row.
#![allow(unsafe_code)]

mod compare;
mod prefetch;
mod track;

pub use track::{Staged, Track};

use crate::access::System;
use crate::context::Context;
use crate::declared::Schema;
use crate::primitives::{Bits, Entity, WORD_BITS, slot_at};
use crate::query::Fetch;
use crate::reflect::{SchemaInfo, SystemId};
use crate::run::{Batch, Output, Run, WordMask};
use crate::singletons::Singletons;
use crate::storage::Allocator;
use compare::{BLOCK_ROWS, Compare, Portable};
use prefetch::{PREFETCHED_GROUPS_MIN, Prefetcher};

/// A schema that was generated with its systems, so that its world can tick.
#[diagnostic::on_unimplemented(
    message = "this schema was generated with types only, so its world cannot run",
    note = "remove `types_only` from the build script"
)]
pub trait Simulation: Schema {
    /// By system id.
    #[doc(hidden)]
    const DRIVERS: &'static [Driver];
}

/// A system without `each`.
///
/// # Safety
/// Its manifest has no `each`.
pub unsafe trait CallOnce: System {
    /// Calls the user's function.
    fn call(cx: &mut Context<'_, Self>);
}

/// A system with `each`.
///
/// # Safety
/// Its fetch fits the query in its manifest, and changes only what the manifest writes.
pub unsafe trait CallEach: System {
    /// What its row holds.
    type Fetch: Track;
    /// Calls the user's function.
    fn call(entity: Entity, item: <Self::Fetch as Fetch>::Item<'_>, cx: &mut Context<'_, Self>);
}

/// One system's entry point, with its types erased.
#[derive(Clone, Copy)]
pub struct Driver {
    /// Calling it also checks the system's own types, which another schema's world has not.
    schema: fn() -> &'static SchemaInfo<'static>,
    system: SystemId,
    call: Call,
}

type Call = unsafe fn(&Run<'_>, Batch<'_>, &mut Output, Option<&mut Allocator>);

impl Driver {
    /// The driver of a system without `each`.
    pub const fn once<S: CallOnce>() -> Self {
        Self::new::<S>(call_once::<S>)
    }

    /// The driver of a system with `each`.
    pub const fn each<S: CallEach>() -> Self {
        Self::new::<S>(call_each::<S>)
    }

    const fn new<S: System>(call: Call) -> Self {
        Self {
            schema: S::Schema::info,
            system: S::ID,
            call,
        }
    }

    /// A system's driver from the list of a `Simulation`, which is a safe trait and so may lie.
    #[inline]
    pub(crate) fn find(drivers: &[Self], schema: &SchemaInfo<'_>, system: SystemId) -> Self {
        let driver = drivers[system.index()];
        let is_its_own = std::ptr::eq((driver.schema)(), schema) && driver.system == system;
        assert!(is_its_own, "a driver is listed for another system");
        driver
    }

    /// Runs the system, on a batch of its rows if it has `each`.
    ///
    /// # Safety
    /// The world is of the system's schema, the rows match its query, and the columns that it
    /// writes are open for marking. Whatever runs meanwhile is the same system on another batch,
    /// or a system of the same stage.
    pub(crate) unsafe fn run(
        self,
        run: &Run<'_>,
        batch: Batch<'_>,
        output: &mut Output,
        allocator: Option<&mut Allocator>,
    ) {
        let ids = (self.schema)()[self.system].indexes;
        if ids.is_empty() && !run.is_tracked {
            // SAFETY: both kinds of driver ask for exactly this.
            return unsafe { (self.call)(run, batch, output, allocator) };
        }
        let log = run.is_tracked.then(|| output.log.clone());
        let mut searched = std::mem::take(&mut output.searched);
        searched.extend(
            ids.iter()
                .map(|&id| run.indexes.refreshed(id).share(log.clone())),
        );
        let run = Run {
            log: log.as_deref(),
            searched: &searched,
            ..*run
        };
        // SAFETY: as above.
        unsafe { (self.call)(&run, batch, output, allocator) };
        // An index that is still shared would have to be copied for its next change.
        searched.clear();
        output.searched = searched;
    }
}

/// # Safety
/// See [`Driver::run`].
unsafe fn call_once<S: CallOnce>(
    run: &Run<'_>,
    batch: Batch<'_>,
    output: &mut Output,
    allocator: Option<&mut Allocator>,
) {
    // SAFETY: the caller grants the system its declared access.
    let mut cx = unsafe { Context::<S>::new(run, &Singletons::NONE, output, allocator) };
    S::call(&mut cx);
    // A system without `each` counts as having one row, in slot 0.
    batch.words[0] = u64::from(cx.end_call());
    cx.keep_lookers(0, u64::from(cx.has_looked()) & !batch.words[0]);
    cx.keep_awake(WordMask {
        group: 0,
        summary: batch.words[0],
    });
    cx.output.calls = 1;
    cx.finish();
}

/// # Safety
/// See [`Driver::run`].
unsafe fn call_each<S: CallEach>(
    run: &Run<'_>,
    batch: Batch<'_>,
    output: &mut Output,
    allocator: Option<&mut Allocator>,
) {
    #[cfg(target_arch = "x86_64")]
    if const { uses_words::<S>() } && !run.portable && crate::cpu::has_avx2() {
        // SAFETY: the processor has the features, and the rest is the caller's promise.
        return unsafe { call_each_avx2::<S>(run, batch, output, allocator) };
    }
    // SAFETY: the portable comparison needs nothing more.
    unsafe { call_rows::<S, Portable>(run, batch, output, allocator) }
}

/// # Safety
/// See [`Driver::run`]; and `cpu::has_avx2`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
unsafe fn call_each_avx2<S: CallEach>(
    run: &Run<'_>,
    batch: Batch<'_>,
    output: &mut Output,
    allocator: Option<&mut Allocator>,
) {
    // SAFETY: the caller's promise.
    unsafe { call_rows::<S, compare::Avx2>(run, batch, output, allocator) }
}

/// Past this many changeable bytes a row, copying rows that are asleep costs more than it saves.
const BLOCK_ROW_BYTES_MAX: usize = 64;

/// From this many awake rows in a word, copying and comparing all of it beats going row by row.
const WHOLE_WORD_ROWS_MIN: u32 = 16;

/// Unoptimised, blocks gain nothing and make a driver eight times the code to compile. So a debug build
/// goes row by row, but in MECS's own tests.
const HAS_BLOCKS: bool = !cfg!(debug_assertions) || cfg!(feature = "_test-switches");

const fn uses_words<S: CallEach>() -> bool {
    HAS_BLOCKS
        && S::Fetch::COPIES_NEIGHBOURS
        && S::Fetch::COPIED_BYTES > 0
        && S::Fetch::COPIED_BYTES <= BLOCK_ROW_BYTES_MAX
}

/// A system that searches an index never vectorises, so blocks would only be more code.
const fn uses_blocks<S: CallEach>() -> bool {
    uses_words::<S>() && S::Schema::INFO.systems[S::ID.index()].indexes.is_empty()
}

/// # Safety
/// See [`Driver::run`]; and the processor can run `C`.
#[inline(always)]
unsafe fn call_rows<S: CallEach, C: Compare>(
    run: &Run<'_>,
    batch: Batch<'_>,
    output: &mut Output,
    allocator: Option<&mut Allocator>,
) {
    let singletons = Singletons::of::<S>(run.store);
    // SAFETY: the caller grants the system its declared access.
    let mut cx = unsafe { Context::<S>::new(run, &singletons, output, allocator) };
    let mut current = Word::<S> {
        cursor: S::Fetch::cursor(run.store),
        stamps: run.store.entities.stamps.as_ptr(),
        in_place: run.in_place,
        word: 0,
        changed: S::Fetch::UNCHANGED,
        stays_awake: 0,
        lookers: 0,
    };
    let mut calls = 0;
    let mut prefetcher = Prefetcher::new(batch.groups());
    let is_prefetching = batch.summaries.len() >= PREFETCHED_GROUPS_MIN;
    for (group, words) in batch.groups() {
        if is_prefetching {
            // SAFETY: the batch has only matching rows.
            unsafe { prefetcher.advance::<S::Fetch>(current.cursor, &batch, words) };
        }
        let (mut changed_words, mut awake_words) = (S::Fetch::UNCHANGED, 0);
        for position in Bits(words) {
            let word = group * WORD_BITS + position;
            // SAFETY: `groups` yields only words of the batch. They have only matching rows, which
            // have the fetched components, and this batch alone has them.
            unsafe {
                let rows = batch.words.get_unchecked_mut(word - batch.first_word);
                if *rows == 0 {
                    continue;
                }
                calls += current.call_word::<C>(&mut cx, word, *rows);
                S::Fetch::mark(current.cursor, current.changed, &mut changed_words);
                *rows = current.stays_awake;
            }
            cx.keep_lookers(word, current.lookers & !current.stays_awake);
            awake_words |= u64::from(current.stays_awake != 0) << position;
        }
        S::Fetch::report(changed_words, group, cx.output);
        cx.keep_awake(WordMask {
            group,
            summary: awake_words,
        });
    }
    cx.output.calls = calls;
    cx.finish();
}

/// The first bit of each block in which every row is set, and the rows outside those blocks.
#[inline(always)]
fn split_blocks(rows: u64) -> (u64, u64) {
    let halves = rows & rows >> 4;
    let quarters = halves & halves >> 2;
    let blocks = quarters & quarters >> 1 & 0x0101_0101_0101_0101;
    (blocks, rows & !(blocks * 0xff))
}

/// The driver's position in one word of 64 rows, and what it has found there.
struct Word<S: CallEach> {
    cursor: <S::Fetch as Fetch>::Cursor,
    stamps: *const u32,
    in_place: bool,
    word: usize,
    changed: <S::Fetch as Track>::Changed,
    /// Rows that must run again although they changed no value.
    stays_awake: u64,
    /// Rows that looked beyond themselves.
    lookers: u64,
}

impl<S: CallEach> Word<S> {
    /// Calls the system on some rows of a word, and returns how many.
    ///
    /// # Safety
    /// `rows` match the query, and the processor can run `C`.
    #[inline(always)]
    unsafe fn call_word<C: Compare>(
        &mut self,
        cx: &mut Context<'_, S>,
        word: usize,
        rows: u64,
    ) -> u64 {
        (self.word, self.changed, self.stays_awake) = (word, S::Fetch::UNCHANGED, 0);
        self.lookers = 0;
        let mut calls = 0;
        // SAFETY: each path calls exactly `rows`, and copies neighbours only if the fetch may.
        unsafe {
            S::Fetch::seek(&mut self.cursor, word);
            if const { uses_blocks::<S>() } && rows == u64::MAX && !self.in_place {
                for block in 0..WORD_BITS / BLOCK_ROWS {
                    self.call::<BLOCK_ROWS, C>(cx, block * BLOCK_ROWS);
                }
                calls = WORD_BITS as u64;
            } else if const { uses_words::<S>() } && rows.count_ones() >= WHOLE_WORD_ROWS_MIN {
                let old = S::Fetch::load::<WORD_BITS>(self.cursor, 0);
                let (mut blocks, mut singles) = if const { uses_blocks::<S>() } && !self.in_place {
                    split_blocks(rows)
                } else {
                    (0, rows)
                };
                if const { uses_blocks::<S>() } && singles == u64::MAX {
                    // A counted loop has less to do for each row.
                    for bit in 0..WORD_BITS {
                        self.call_row(cx, bit, S::Fetch::item(self.cursor, bit));
                    }
                    singles = 0;
                }
                loop {
                    let before_block = !blocks & blocks.wrapping_sub(1);
                    for bit in Bits(singles & before_block) {
                        self.call_row(cx, bit, S::Fetch::item(self.cursor, bit));
                    }
                    if const { !uses_blocks::<S>() } || blocks == 0 {
                        break;
                    }
                    // The block's own comparison goes unused, so the compiler drops it.
                    self.call::<BLOCK_ROWS, C>(cx, blocks.trailing_zeros() as usize);
                    singles &= !before_block;
                    blocks &= blocks - 1;
                }
                self.changed = S::Fetch::changed_since::<C>(self.cursor, &old);
                calls = rows.count_ones().into();
            } else {
                for bit in Bits(rows) {
                    self.call::<1, C>(cx, bit);
                    calls += 1;
                }
            }
        }
        calls
    }

    /// # Safety
    /// The row at `bit` matches the query.
    #[inline(always)]
    unsafe fn call_row(
        &mut self,
        cx: &mut Context<'_, S>,
        bit: usize,
        item: <S::Fetch as Fetch>::Item<'_>,
    ) {
        let slot = slot_at(self.word, bit);
        // SAFETY: a match is alive, so it has a stamp.
        let entity = Entity::new(slot, unsafe { *self.stamps.add(slot as usize) });
        cx.begin_call(entity);
        S::call(entity, item, cx);
        self.stays_awake |= u64::from(cx.end_call()) << bit;
        self.lookers |= u64::from(cx.has_looked()) << bit;
    }

    /// Copies the `N` rows from `first`, calls the system on each, and stores the copy.
    ///
    /// # Safety
    /// The rows match the query, `first + N` is within the word, `N` is 1 unless
    /// the fetch copies neighbours, and the processor can run `C`.
    #[inline(always)]
    unsafe fn call<const N: usize, C: Compare>(&mut self, cx: &mut Context<'_, S>, first: usize) {
        // SAFETY: the caller's promise is what `Track` asks for.
        unsafe {
            let mut copy = S::Fetch::load::<N>(self.cursor, first);
            for row in 0..N {
                self.call_row(
                    cx,
                    first + row,
                    S::Fetch::copied_item(self.cursor, &mut copy, first, row),
                );
            }
            S::Fetch::store::<N, C>(self.cursor, &copy, first, &mut self.changed, cx);
        }
    }
}
