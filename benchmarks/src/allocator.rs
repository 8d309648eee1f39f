//! Counts heap bytes and allocations on request. At other times it adds one load and branch to the system's calls.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Returns what `build` made, and the heap bytes that it asked for and still holds.
pub fn retained_bytes<T>(build: impl FnOnce() -> T) -> (T, f64) {
    BYTES.store(0, Relaxed);
    IS_COUNTING.store(true, Relaxed);
    let value = std::hint::black_box(build());
    IS_COUNTING.store(false, Relaxed);
    (value, BYTES.load(Relaxed) as f64)
}

/// How many times `work` allocated or reallocated.
#[allow(dead_code, reason = "not every program that has this file uses it")]
pub fn allocations(work: impl FnOnce()) -> usize {
    CALLS.store(0, Relaxed);
    retained_bytes(work);
    CALLS.load(Relaxed)
}

/// Leaves `work` out of a count that is under way.
#[allow(dead_code, reason = "not every program that has this file uses it")]
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let was_counting = IS_COUNTING.swap(false, Relaxed);
    let value = work();
    IS_COUNTING.store(was_counting, Relaxed);
    value
}

struct Counting;

#[inline]
fn count(size_before: usize, size_after: usize) {
    if IS_COUNTING.load(Relaxed) {
        CALLS.fetch_add(usize::from(size_after > 0), Relaxed);
        BYTES.fetch_add(
            size_after.cast_signed() - size_before.cast_signed(),
            Relaxed,
        );
    }
}

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(layout.size(), new_size);
        // SAFETY: the caller keeps the same contract, and `pointer` came from `System`.
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: the caller keeps the same contract, and `pointer` came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}
