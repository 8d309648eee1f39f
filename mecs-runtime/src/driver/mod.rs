//! Calls a system's function: once, or on each awake row while noting which rows changed.
//!
//! This is the only runtime code that is compiled anew for each system. It takes the rows a word of
//! 64 at a time, and finds what changed by comparing bytes with a copy. A word with few awake rows goes
//! row by row, and any other in the [`Way`] that the scheduler has found quickest.
#![allow(unsafe_code)]

mod compare;
mod lanes;
mod prefetch;
mod track;
mod transpose;

pub use lanes::InLanes;
pub use track::{Staged, Track};

use crate::access::System;
use crate::context::Context;
use crate::declared::Schema;
use crate::primitives::{Bits, Entity, WORD_BITS, slot_at};
use crate::query::Fetch;
use crate::reflect::{SchemaInfo, SystemId};
use crate::run::{Batch, Output, Run, Way, WordMask};
use crate::singletons::Singletons;
use crate::storage::Allocator;
use compare::{BLOCK_ROWS, Portable};
use prefetch::{PREFETCHED_GROUPS_MIN, Prefetcher};
use std::mem::MaybeUninit;
use transpose::Transpose;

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
    type Fetch: InLanes;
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

/// A system that searches, or has messages or commands, never vectorises, so blocks and lanes would
/// only be more code.
const fn may_vectorise<S: CallEach>() -> bool {
    let system = &S::Schema::INFO.systems[S::ID.index()];
    let has_mail = system.sends.len() + system.receives.len() + system.receives_previous.len() > 0;
    let has_commands = system.despawns || !system.spawns.is_empty();
    uses_words::<S>() && system.indexes.is_empty() && !has_mail && !has_commands
}

/// Lanes are on the stack, and take room for values that are only read too.
const LANES_BYTES_MAX: usize = 64 << 10;

/// Without a clock nothing could tell that lanes are slower, and wasm has no vectors by default.
const fn uses_lanes<S: CallEach>() -> bool {
    may_vectorise::<S>()
        && size_of::<<S::Fetch as InLanes>::Lanes>() <= LANES_BYTES_MAX
        && !cfg!(target_family = "wasm")
}

/// # Safety
/// See [`Driver::run`]; and the processor can run `C`.
#[inline(always)]
unsafe fn call_rows<S: CallEach, C: Transpose>(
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
        way: run.way,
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

/// The driver's position in one word of 64 rows, and what it has found there.
struct Word<S: CallEach> {
    cursor: <S::Fetch as Fetch>::Cursor,
    stamps: *const u32,
    way: Way,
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
    unsafe fn call_word<C: Transpose>(
        &mut self,
        cx: &mut Context<'_, S>,
        word: usize,
        rows: u64,
    ) -> u64 {
        (self.word, self.changed, self.stays_awake) = (word, S::Fetch::UNCHANGED, 0);
        self.lookers = 0;
        // SAFETY: each path calls exactly `rows`, and copies neighbours only if the fetch may.
        unsafe {
            S::Fetch::seek(&mut self.cursor, word);
            if const { !uses_words::<S>() } || rows.count_ones() < WHOLE_WORD_ROWS_MIN {
                let mut calls = 0;
                for bit in Bits(rows) {
                    self.call::<1, C>(cx, bit);
                    calls += 1;
                }
                return calls;
            } else if const { may_vectorise::<S>() } && rows == u64::MAX && self.way == Way::Blocks
            {
                for block in 0..WORD_BITS / BLOCK_ROWS {
                    self.call::<BLOCK_ROWS, C>(cx, block * BLOCK_ROWS);
                }
            } else if const { uses_lanes::<S>() } && self.way != Way::InPlace {
                match rows {
                    u64::MAX => self.call_in_lanes::<C>(cx, None),
                    _ => self.call_in_lanes::<C>(cx, Some(rows)),
                }
            } else {
                self.call_in_place::<C>(cx, rows);
            }
        }
        rows.count_ones().into()
    }

    /// Calls some `rows`, or else all of them.
    ///
    /// # Safety
    /// As for `call_word`, and the fetch copies neighbours.
    #[inline(always)]
    unsafe fn call_in_lanes<C: Transpose>(&mut self, cx: &mut Context<'_, S>, rows: Option<u64>) {
        let mut lanes = MaybeUninit::uninit();
        let lanes = lanes.as_mut_ptr();
        // SAFETY: this is the order that `InLanes` asks for, and only `rows` are lent.
        unsafe {
            S::Fetch::split::<C>(self.cursor, lanes);
            // By halves, so that a row's bit is in a number as wide as a lane.
            for half in 0..2 {
                let called = rows.map_or(0, |rows| (rows >> (32 * half)) as u32);
                for position in 0..32_u32 {
                    let (bit, mut row) = (32 * half + position as usize, MaybeUninit::uninit());
                    let row = row.as_mut_ptr();
                    S::Fetch::load_row(lanes, bit, row);
                    if rows.is_none() || called & 1 << position != 0 {
                        self.call_row(cx, bit, S::Fetch::lend(self.cursor, bit, row));
                    }
                    S::Fetch::store_row(lanes, bit, row);
                }
            }
            self.changed = S::Fetch::join::<C>(self.cursor, lanes);
        }
    }

    /// # Safety
    /// As for `call_in_lanes`.
    #[inline(always)]
    unsafe fn call_in_place<C: Transpose>(&mut self, cx: &mut Context<'_, S>, rows: u64) {
        // SAFETY: the caller's promise is what `Track` asks for.
        unsafe {
            let old = S::Fetch::load::<WORD_BITS>(self.cursor, 0);
            for bit in Bits(rows) {
                self.call_row(cx, bit, S::Fetch::item(self.cursor, bit));
            }
            self.changed = S::Fetch::changed_since::<C>(self.cursor, &old);
        }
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
    unsafe fn call<const N: usize, C: Transpose>(&mut self, cx: &mut Context<'_, S>, first: usize) {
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
