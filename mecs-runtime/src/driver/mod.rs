//! Calls a system's function: once, or on each awake row while noting which rows changed.
//!
//! This is the only runtime code that is compiled anew for each system. The function runs on a
//! local copy of what it may change. The copy is then compared with the column, eight rows at a
//! time where rows are packed, and written back. Nothing can alias the copy, so the compiler
//! vectorises simple systems, and the comparison is the whole cost of exact change tracking.
#![allow(unsafe_code)]

mod compare;
mod track;

pub use track::{Staged, Track};

use crate::context::Context;
use crate::declared::System;
use crate::primitives::{Bits, Entity, WORD_BITS, slot_at};
use crate::query::Fetch;
use crate::schedule::{Lane, Run, Word};
use crate::storage::Allocator;
use compare::{BLOCK_ROWS, Compare, Portable};

/// A system without `each`.
pub trait CallOnce: System {
    /// Calls the user's function.
    fn call(cx: &mut Context<'_, Self>);
}

/// A system with `each`.
pub trait CallEach: System {
    /// What its row holds.
    type Fetch: Track;
    /// Calls the user's function.
    fn call(entity: Entity, item: <Self::Fetch as Fetch>::Item<'_>, cx: &mut Context<'_, Self>);
}

/// One system's entry point, with its types erased.
#[derive(Clone, Copy)]
pub struct Driver(unsafe fn(&Run<'_>, &[Word], &mut Lane, Option<&mut Allocator>));

impl Driver {
    /// The driver of a system without `each`.
    pub const fn once<S: CallOnce>() -> Self {
        Self(call_once::<S>)
    }

    /// The driver of a system with `each`.
    pub const fn each<S: CallEach>() -> Self {
        Self(call_each::<S>)
    }

    /// Runs the system, on `words` if it has `each`.
    ///
    /// # Safety
    /// The world is of the system's schema, and `words` are distinct words of its query's matches.
    /// Whatever runs meanwhile is the same system on other words, or a system of the same stage.
    pub(crate) unsafe fn run(
        self,
        run: &Run<'_>,
        words: &[Word],
        lane: &mut Lane,
        allocator: Option<&mut Allocator>,
    ) {
        // SAFETY: both kinds of driver ask for exactly this.
        unsafe { (self.0)(run, words, lane, allocator) }
    }
}

/// # Safety
/// See [`Driver::run`].
unsafe fn call_once<S: CallOnce>(
    run: &Run<'_>,
    _: &[Word],
    lane: &mut Lane,
    allocator: Option<&mut Allocator>,
) {
    // SAFETY: the caller grants the system its declared access.
    let mut cx = unsafe { Context::<S>::new(run, lane, allocator) };
    S::call(&mut cx);
    if cx.end_call() {
        cx.lane.loud.push(Word { index: 0, rows: 1 });
    }
    cx.finish();
}

/// # Safety
/// See [`Driver::run`].
unsafe fn call_each<S: CallEach>(
    run: &Run<'_>,
    words: &[Word],
    lane: &mut Lane,
    allocator: Option<&mut Allocator>,
) {
    #[cfg(target_arch = "x86_64")]
    if const { uses_blocks::<S::Fetch>() } && run.vectors && compare::Avx2::is_available() {
        // SAFETY: the processor has the features, and the rest is the caller's promise.
        return unsafe { call_each_avx2::<S>(run, words, lane, allocator) };
    }
    // SAFETY: the portable comparison needs nothing more.
    unsafe { call_rows::<S, Portable>(run, words, lane, allocator) }
}

/// # Safety
/// See [`Driver::run`]; and `Avx2::is_available`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
unsafe fn call_each_avx2<S: CallEach>(
    run: &Run<'_>,
    words: &[Word],
    lane: &mut Lane,
    allocator: Option<&mut Allocator>,
) {
    // SAFETY: the caller's promise.
    unsafe { call_rows::<S, compare::Avx2>(run, words, lane, allocator) }
}

/// Past this many changeable bytes a row, copying rows that are asleep costs more than it saves.
const BLOCK_ROW_BYTES_MAX: usize = 64;

/// From this many awake rows in a word, copying and comparing all of it beats going row by row.
const WHOLE_WORD_ROWS_MIN: u32 = 16;

const fn uses_blocks<F: Track>() -> bool {
    F::COPIES_NEIGHBOURS && F::COPIED_BYTES > 0 && F::COPIED_BYTES <= BLOCK_ROW_BYTES_MAX
}

/// # Safety
/// See [`Driver::run`]; and the processor can run `C`.
#[inline(always)]
unsafe fn call_rows<S: CallEach, C: Compare>(
    run: &Run<'_>,
    words: &[Word],
    lane: &mut Lane,
    allocator: Option<&mut Allocator>,
) {
    // SAFETY: the caller grants the system its declared access.
    let mut cx = unsafe { Context::<S>::new(run, lane, allocator) };
    for &Word { index, rows } in words {
        let word = index as usize;
        // SAFETY: the word has a match, which has the fetched components and a stamp. Stamps come
        // in whole pages.
        let mut pass = unsafe {
            Pass::<S> {
                cursor: S::Fetch::cursor(run.store, word),
                stamps: run.store.entities.stamps.as_ptr().add(word * WORD_BITS),
                word,
                changed: S::Fetch::UNCHANGED,
                loud: 0,
            }
        };
        // SAFETY: only matching rows are called, and this lane alone has the word.
        unsafe {
            if const { uses_blocks::<S::Fetch>() } && rows == u64::MAX {
                for block in 0..WORD_BITS / BLOCK_ROWS {
                    pass.call::<BLOCK_ROWS, C>(&mut cx, block * BLOCK_ROWS, 0..BLOCK_ROWS);
                }
            } else if const { uses_blocks::<S::Fetch>() }
                && rows.count_ones() >= WHOLE_WORD_ROWS_MIN
            {
                pass.call::<WORD_BITS, C>(&mut cx, 0, Bits(rows));
            } else {
                for bit in Bits(rows) {
                    pass.call::<1, C>(&mut cx, bit, 0..1);
                }
            }
        }
        S::Fetch::report(pass.changed, index, cx.lane);
        if pass.loud != 0 {
            cx.lane.loud.push(Word {
                index,
                rows: pass.loud,
            });
        }
    }
    cx.finish();
}

/// A system's way through one word.
struct Pass<S: CallEach> {
    cursor: <S::Fetch as Fetch>::Cursor,
    stamps: *const u32,
    word: usize,
    changed: <S::Fetch as Track>::Changed,
    /// Rows that must run again although they changed no value.
    loud: u64,
}

impl<S: CallEach> Pass<S> {
    /// Copies the `N` rows from `first`, calls the system on `rows` of them, and stores the copy.
    ///
    /// # Safety
    /// `rows` are below `N` and match the query, `first + N` is within the word, `N` is 1 unless
    /// the fetch copies neighbours, and the processor can run `C`.
    #[inline(always)]
    unsafe fn call<const N: usize, C: Compare>(
        &mut self,
        cx: &mut Context<'_, S>,
        first: usize,
        rows: impl Iterator<Item = usize>,
    ) {
        // SAFETY: the caller's promise is what `Track` asks for.
        unsafe {
            let mut copy = S::Fetch::load::<N>(self.cursor, first);
            for row in rows {
                let bit = first + row;
                let entity = Entity::new(slot_at(self.word, bit), *self.stamps.add(bit));
                cx.begin_call(entity);
                S::call(
                    entity,
                    S::Fetch::copied_item(self.cursor, &mut copy, first, row),
                    cx,
                );
                self.loud |= u64::from(cx.end_call()) << bit;
            }
            S::Fetch::store::<N, C>(self.cursor, &copy, first, &mut self.changed, cx);
        }
    }
}
