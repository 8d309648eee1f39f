//! Calls a system on the awake rows of one word, in the [`Way`] that the scheduler has found quickest.

use super::compare::BLOCK_ROWS;
use super::lanes::InLanes;
use super::track::Track;
use super::transpose::Transpose;
use super::walk::IS_OPTIMISED;
use crate::access::System;
use crate::context::Context;
use crate::declared::Schema;
use crate::primitives::{Bits, Entity, WORD_BITS, slot_at};
use crate::query::Fetch;
use crate::run::{Batch, Run, Way, WordMask};
use std::mem::MaybeUninit;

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

/// Past this many changeable bytes a row, copying rows that are asleep costs more than it saves.
const BLOCK_ROW_BYTES_MAX: usize = 64;

pub(super) const fn uses_words<S: CallEach>() -> bool {
    IS_OPTIMISED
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

/// The driver's position in one word of 64 rows, and what it has found there.
pub(super) struct Word<S: CallEach> {
    cursor: <S::Fetch as Fetch>::Cursor,
    stamps: *const u32,
    way: Way,
    word: usize,
    changed: <S::Fetch as Track>::Changed,
    /// Rows that must run again although they changed no value.
    stays_awake: u64,
    /// Rows that looked beyond themselves.
    lookers: u64,
    /// The words of this word's group that have changed, or stay awake, and are yet to be reported.
    changed_words: <S::Fetch as Track>::Changed,
    awake_words: u64,
}

impl<S: CallEach> Word<S> {
    #[inline(always)]
    pub(super) fn new(run: &Run<'_>) -> Self {
        Self {
            cursor: S::Fetch::cursor(run.store),
            stamps: run.store.entities.stamps.as_ptr(),
            way: run.way,
            word: 0,
            changed: S::Fetch::UNCHANGED,
            stays_awake: 0,
            lookers: 0,
            changed_words: S::Fetch::UNCHANGED,
            awake_words: 0,
        }
    }

    /// # Safety
    /// The slot matches the query.
    #[inline(always)]
    pub(super) unsafe fn prefetch(&self, slot: u32) {
        let mut cursor = self.cursor;
        // SAFETY: the word has a matching row.
        unsafe { S::Fetch::seek(&mut cursor, slot as usize / WORD_BITS) };
        S::Fetch::prefetch(cursor, slot as usize % WORD_BITS);
    }

    /// # Safety
    /// The slot matches the query, its word is the batch's, and the processor can run `C`.
    #[inline(always)]
    pub(super) unsafe fn call_listed<C: Transpose>(
        &mut self,
        cx: &mut Context<'_, S>,
        batch: &mut Batch<'_>,
        slot: u32,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            self.begin(cx, slot as usize / WORD_BITS);
            self.call::<1, C>(cx, slot as usize % WORD_BITS);
            self.end(cx, batch);
        }
    }

    /// # Safety
    /// The `rows` match the query, their word is the batch's, and the processor can run `C`.
    #[inline(always)]
    pub(super) unsafe fn call_thick<C: Transpose>(
        &mut self,
        cx: &mut Context<'_, S>,
        batch: &mut Batch<'_>,
        word: usize,
        rows: u64,
    ) {
        // SAFETY: each path calls exactly `rows`, and copies neighbours only if the fetch may.
        unsafe {
            self.begin(cx, word);
            if const { !uses_words::<S>() } {
                for bit in Bits(rows) {
                    self.call::<1, C>(cx, bit);
                }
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
            self.end(cx, batch);
        }
    }

    /// # Safety
    /// The word has a matching row.
    #[inline(always)]
    unsafe fn begin(&mut self, cx: &mut Context<'_, S>, word: usize) {
        if word / WORD_BITS != self.word / WORD_BITS {
            self.end_group(cx);
        }
        (self.word, self.changed) = (word, S::Fetch::UNCHANGED);
        (self.stays_awake, self.lookers) = (0, 0);
        // SAFETY: the caller's promise.
        unsafe { S::Fetch::seek(&mut self.cursor, word) };
    }

    /// # Safety
    /// The word is the batch's.
    #[inline(always)]
    unsafe fn end(&mut self, cx: &mut Context<'_, S>, batch: &mut Batch<'_>) {
        // SAFETY: the caller's promise, and that of `Driver::run`.
        unsafe {
            S::Fetch::mark(self.cursor, self.changed, &mut self.changed_words);
            *batch.words.get_unchecked_mut(self.word - batch.first_word) |= self.stays_awake;
        }
        cx.keep_lookers(self.word, self.lookers & !self.stays_awake);
        self.awake_words |= u64::from(self.stays_awake != 0) << (self.word % WORD_BITS);
    }

    #[inline(always)]
    pub(super) fn end_group(&mut self, cx: &mut Context<'_, S>) {
        let (group, summary) = (self.word / WORD_BITS, self.awake_words);
        S::Fetch::report(self.changed_words, group, cx.output);
        cx.keep_awake(WordMask { group, summary });
        (self.changed_words, self.awake_words) = (S::Fetch::UNCHANGED, 0);
    }

    /// Calls some `rows`, or else all of them.
    ///
    /// # Safety
    /// As for `call_thick`, and the fetch copies neighbours.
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
