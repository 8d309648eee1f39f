//! Entities and their components.
//!
//! An entity keeps its slot for life. Each component is a column indexed by slot, so nothing ever
//! moves, and every edit here is a write and a few bits. An edit that makes a difference also marks
//! the slot as *touched*. The scheduler *publishes* the touched slots to sleeping systems, indexes
//! and views, and then clears them.
//!
//! Slots are counted in *words* of 64, *pages* of 512 and *groups* of 4,096.

mod allocator;
mod arena;
mod batches;
mod column;
mod commands;
mod entities;
mod journal;
mod places;
mod relations;
mod resources;
mod restore;
mod store;
mod watch;

pub(crate) use allocator::Allocator;
pub(crate) use column::Shape;
pub use column::{Column, DenseColumn, SparseColumn};
pub(crate) use commands::{Commands, Operation};
pub(crate) use entities::{DEAD, Entities, GENERATION_MAX};
pub(crate) use journal::Journal;
pub(crate) use restore::{PageBits, page_bits};
pub use store::Store;
pub(crate) use watch::Watch;

/// Slots in a page. Slot allocation is state, so this can never change.
pub(crate) const PAGE_SLOTS: usize = 512;
pub(crate) const PAGE_WORDS: usize = PAGE_SLOTS / crate::primitives::WORD_BITS;
