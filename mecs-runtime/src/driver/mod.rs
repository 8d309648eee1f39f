//! Calls a system's function: once, or on each awake row while noting which rows changed.
//!
//! This is the only runtime code that is compiled anew for each system. It finds what changed by
//! comparing bytes with a copy: of a word of 64 rows if many of those are awake, and else of each row.
#![allow(unsafe_code)]

mod compare;
mod lanes;
mod track;
mod transpose;
mod walk;
mod word;

pub use track::Staged;
pub use word::CallEach;

use crate::access::System;
use crate::context::Context;
use crate::declared::Schema;
use crate::reflect::{SchemaInfo, SystemId};
use crate::run::{Batch, Output, Run, WordMask};
use crate::singletons::Singletons;
use crate::storage::Allocator;
use compare::Portable;
use transpose::Transpose;
use walk::Walk;
use word::Word;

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
        if ids.is_empty() && run.tracked.is_none() {
            // SAFETY: both kinds of driver ask for exactly this.
            return unsafe { (self.call)(run, batch, output, allocator) };
        }
        let log = run.tracked.map(|_| output.log.clone());
        let mut searched = std::mem::take(&mut output.searched);
        searched.extend(ids.iter().enumerate().map(|(position, &id)| {
            (run.indexes.refreshed(id)).share(log.clone(), run.tracked.unwrap_or(0), position)
        }));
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
    if const { word::uses_words::<S>() } && !run.portable && crate::cpu::has_avx2() {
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

/// A world of fewer groups than this is likely to be in cache.
const PREFETCHED_GROUPS_MIN: usize = 8;
/// How far ahead of a list's calls to ask for its rows: about as many loads as a core can wait for at once.
const LEAD_ROWS: usize = 16;

/// # Safety
/// See [`Driver::run`]; and the processor can run `C`.
#[inline(always)]
unsafe fn call_rows<S: CallEach, C: Transpose>(
    run: &Run<'_>,
    mut batch: Batch<'_>,
    output: &mut Output,
    allocator: Option<&mut Allocator>,
) {
    let singletons = Singletons::of::<S>(run.store);
    // SAFETY: the caller grants the system its declared access.
    let mut cx = unsafe { Context::<S>::new(run, &singletons, output, allocator) };
    let (mut word, mut walk) = (Word::<S>::new(run), Walk::new(batch.groups()));
    let (mut list, mut calls) = ([std::mem::MaybeUninit::uninit(); _], 0);
    let is_prefetching = batch.summaries.len() >= PREFETCHED_GROUPS_MIN;
    // SAFETY: the batch has only matching rows, and it alone has their words.
    unsafe {
        loop {
            while let Some((index, rows)) = walk.thick(&mut batch) {
                word.call_thick::<C>(&mut cx, &mut batch, index, rows);
                calls += u64::from(rows.count_ones());
            }
            let Some(slots) = walk.thin(&mut batch, &mut list) else {
                break;
            };
            if const { !walk::IS_OPTIMISED } {
                // The words were empty.
                continue;
            }
            let ahead = if is_prefetching { slots } else { &[] };
            for &slot in &ahead[..ahead.len().min(LEAD_ROWS)] {
                word.prefetch(slot);
            }
            for (position, &slot) in slots.iter().enumerate() {
                if let Some(&later) = ahead.get(position + LEAD_ROWS) {
                    word.prefetch(later);
                }
                word.call_listed::<C>(&mut cx, &mut batch, slot);
            }
            calls += slots.len() as u64;
        }
    }
    word.end_group(&mut cx);
    cx.output.calls = calls;
    cx.finish();
}
