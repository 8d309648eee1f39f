//! Owns the slices of tables that were built at run time.
#![allow(unsafe_code)]

use std::any::Any;

/// A world borrows its tables for `'static`, since generated ones are. What an arena hands out only
/// claims that lifetime, so it must not be used after the arena is dropped.
#[derive(Default)]
pub(super) struct Arena(Vec<Box<dyn Any + Send + Sync>>);

impl Arena {
    /// # Safety
    /// Nothing uses the result after the arena is dropped.
    pub(super) unsafe fn keep<T: Send + Sync + 'static>(&mut self, items: Vec<T>) -> &'static [T] {
        let (start, length) = (items.as_ptr(), items.len());
        self.0.push(Box::new(items));
        // SAFETY: moving a vector leaves its items in place, and the arena never changes it.
        unsafe { std::slice::from_raw_parts(start, length) }
    }
}
