//! One component's values and bits, for every slot.
//!
//! Invariants:
//! - A present slot has memory, which holds a valid value. All other memory is zero or a stale
//!   valid value, so a whole word of a dense column may be copied.
//! - `enabled` is a subset of `present`, and is kept only for an enableable component.
//! - A *trimmed* page has memory only from its first to its last word with a value. It gets the rest,
//!   and its values move, when a word gains its first.
//! - No other value ever moves. They are reached through raw pointers, so a system that alone writes
//!   the column can do so while others read its bits.
#![allow(unsafe_code)]

use super::arena::Arena;
use super::places::Places;
use super::{PAGE_SLOTS, PAGE_WORDS, Watch};
use crate::declared::Component;
use crate::primitives::{BitSet, WORD_BITS, grow_gently};
use crate::reflect::Storage;
use std::ops::Range;
use std::ptr;

/// Values in a page of a sparse column.
const SPARSE_PAGE_VALUES: usize = 16;

/// All the words of a page.
const WHOLE: u8 = u8::MAX;

/// The column of a dense component, as a debugger sees it.
pub type DenseColumn<T> = Column<[T; PAGE_SLOTS]>;
/// The column of a sparse component, as a debugger sees it.
pub type SparseColumn<T> = Column<[T; SPARSE_PAGE_VALUES]>;

/// The values of a component or singleton. The runtime works on the untyped form; `Page` is there
/// for debuggers.
#[repr(C)]
pub struct Column<Page = u8> {
    /// Where each page's first slot is, or would be if the page were whole.
    pages: Vec<*mut Page>,
    pub(crate) present: BitSet,
    pub(crate) enabled: BitSet,
    /// Changed, inserted, removed, enabled or disabled since the last publication.
    pub(crate) touched: BitSet,
    /// Whether the store's list of touched columns has this one.
    pub(crate) listed: bool,
    /// Points at the words of `touched`, so that drivers on several threads can each write their
    /// own. It is valid from `open_marks` until `touched` is next used in any other way.
    pub(crate) marks: *mut u64,
    pub(crate) shape: Shape,
    /// Whether any bytes are a value. False is always safe.
    pub(crate) takes_any_bytes: bool,
    /// Whether `present` and `touched` are all that a removal changes. False is always safe.
    pub(super) has_only_bits: bool,
    /// If a system receives its `Added` or `Removed`.
    pub(crate) watch: Option<Box<Watch>>,
    /// By page: a bit for each word that has memory.
    stored_words: Vec<u8>,
    places: Places,
    arena: Arena,
}

// SAFETY: the column owns its pages, which hold plain data.
unsafe impl<Page> Send for Column<Page> {}
// SAFETY: writing through a shared column is `unsafe`, and callers must exclude other access.
unsafe impl<Page> Sync for Column<Page> {}

/// What addressing a column depends on. Typed callers pass a constant, so that the branches fold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub(crate) size: usize,
    pub(crate) storage: Storage,
    pub(crate) enableable: bool,
}

impl Shape {
    #[inline(always)]
    pub(crate) const fn of<T: Component>() -> Self {
        Self {
            size: size_of::<T>(),
            storage: T::STORAGE,
            enableable: T::ENABLEABLE,
        }
    }

    #[inline(always)]
    pub(crate) const fn singleton<T>() -> Self {
        Self {
            size: size_of::<T>(),
            storage: Storage::Singleton,
            enableable: false,
        }
    }

    const fn page_bytes(self) -> usize {
        match self.storage {
            Storage::Dense | Storage::Tag => self.size * PAGE_SLOTS,
            Storage::Sparse => self.size * SPARSE_PAGE_VALUES,
            _ => self.size,
        }
    }
}

impl Column {
    pub(crate) fn new(shape: Shape) -> Self {
        Self {
            pages: Vec::new(),
            present: BitSet::default(),
            enabled: BitSet::default(),
            touched: BitSet::default(),
            listed: false,
            marks: ptr::null_mut(),
            shape,
            takes_any_bytes: false,
            has_only_bits: false,
            watch: None,
            stored_words: Vec::new(),
            places: Places::default(),
            arena: Arena::new(),
        }
    }

    /// The slots that queries see: present, and not disabled.
    #[inline(always)]
    pub(crate) fn active(&self) -> &BitSet {
        if self.shape.enableable {
            &self.enabled
        } else {
            &self.present
        }
    }

    #[inline(always)]
    pub(crate) fn pages(&self) -> *const *mut u8 {
        self.pages.as_ptr()
    }

    /// Lets a driver write the words of `touched` that have present slots. The set is empty, and
    /// nothing else uses it until every marked word is reported with `Store::close_marks`.
    pub(crate) fn open_marks(&mut self) {
        debug_assert!(!self.listed);
        self.marks = self
            .touched
            .raw_parts(self.present.group_count())
            .1
            .as_mut_ptr()
            .cast();
    }

    /// Where a slot's value is.
    ///
    /// # Safety
    /// `shape` is this column's. The slot is present or is just being erased, or the column is dense and a slot of the
    /// same word is.
    #[inline(always)]
    pub(crate) unsafe fn value(&self, shape: Shape, slot: u32) -> *mut u8 {
        debug_assert_eq!(shape, self.shape);
        let (page, index) = match shape.storage {
            Storage::Dense => (slot as usize / PAGE_SLOTS, slot as usize % PAGE_SLOTS),
            Storage::Tag => return ptr::dangling_mut(),
            Storage::Sparse => {
                let place = self.places.get(slot);
                (place / SPARSE_PAGE_VALUES, place % SPARSE_PAGE_VALUES)
            }
            _ => (0, 0),
        };
        debug_assert!(self.stored_words(page) >> (index / WORD_BITS) & 1 != 0);
        // SAFETY: a present slot's page is listed.
        unsafe { self.pages.get_unchecked(page) }.wrapping_add(index * shape.size)
    }

    /// The bytes of a slot's value, if present.
    #[inline]
    pub(crate) fn bytes(&self, slot: u32) -> Option<&[u8]> {
        // SAFETY: the slot is present. Nothing that has the right to write values calls this
        // while it holds a mutable reference to one.
        self.present.contains(slot).then(|| unsafe {
            std::slice::from_raw_parts(self.value(self.shape, slot), self.shape.size)
        })
    }

    /// Calls `visit` with the bytes of the present slots among `bits` of a word, in order and in
    /// as few pieces as it can.
    #[inline]
    pub(crate) fn for_each_run(&self, word: usize, bits: u64, mut visit: impl FnMut(&[u8])) {
        use crate::primitives::{Runs, slot_at};
        for run in Runs(bits & self.present.word(word)) {
            let step = if self.shape.storage == Storage::Dense {
                run.len()
            } else {
                1
            };
            for bit in run.step_by(step) {
                // SAFETY: `step` slots from here are present, and adjacent if more than one.
                visit(unsafe {
                    let first = self.value(self.shape, slot_at(word, bit));
                    std::slice::from_raw_parts(first, step * self.shape.size)
                });
            }
        }
    }

    /// The pages of slots in which it has a value, in order.
    pub(crate) fn filled_pages(&self) -> impl Iterator<Item = usize> {
        let summaries = (0..self.present.group_count()).map(|group| self.present.summary(group));
        // A byte of a summary stands for the words of one page.
        const { assert!(PAGE_WORDS * size_of::<u64>() == WORD_BITS) };
        let pages = summaries.flat_map(u64::to_le_bytes).enumerate();
        pages.filter(|&(_, words)| words != 0).map(|(page, _)| page)
    }

    /// The values of a dense page in one piece, if all of its slots are present.
    pub(crate) fn full_page(&self, page: usize) -> Option<&[u8]> {
        let is_full = super::page_bits(&self.present, page) == [u64::MAX; PAGE_WORDS];
        // SAFETY: a present slot's page is allocated, and as for `bytes`.
        (is_full && self.shape.storage == Storage::Dense).then(|| unsafe {
            std::slice::from_raw_parts(self.pages[page], self.shape.page_bytes())
        })
    }

    /// Gives a dense page its memory and all of its values at once. Returns false, and does
    /// nothing, if the page has memory or `values` are not a whole page.
    ///
    /// # Safety
    /// The values are valid.
    pub(super) unsafe fn adopt_page(&mut self, page: usize, values: &[u8]) -> bool {
        let adopts = self.shape.storage == Storage::Dense
            && values.len() == self.shape.page_bytes()
            && self.stored_words(page) == 0;
        if adopts {
            let memory = self.arena.take_copy(values);
            self.set_page(page, memory, WHOLE);
        }
        adopts
    }

    /// The quick path of a removal: it takes only two bits, and begins or ends no word. Returns whether
    /// the slot now lacks the component.
    #[inline(always)]
    pub(super) fn try_erase(&mut self, slot: u32) -> bool {
        let (word, bit) = crate::primitives::word_and_bit(slot);
        let Some(present) = self.present.begun_word(word).filter(|it| **it & bit != 0) else {
            return true;
        };
        let is_quick = self.has_only_bits && *present != bit;
        let Some(touched) = self.touched.begun_word(word).filter(|_| is_quick) else {
            return false;
        };
        (*present, *touched) = (*present ^ bit, *touched | bit);
        true
    }

    /// Gives memory to the page of a dense column or singleton that holds `slot`.
    pub(super) fn reserve_page(&mut self, slot: u32) {
        if matches!(self.shape.storage, Storage::Dense | Storage::Singleton) {
            self.allocate(slot as usize / PAGE_SLOTS);
        }
    }

    /// Gives memory to an absent slot of a sparse column.
    pub(super) fn take_place(&mut self, slot: u32) {
        let place = self.places.take(slot);
        self.allocate(place / SPARSE_PAGE_VALUES);
    }

    /// Releases the memory of a slot that a sparse column has just lost.
    pub(super) fn release_place(&mut self, slot: u32) {
        let word_is_empty = self.present.word(crate::primitives::word_and_bit(slot).0) == 0;
        self.places.release(slot, word_is_empty);
    }

    /// Makes a page whole.
    #[inline]
    fn allocate(&mut self, page: usize) {
        if self.stored_words(page) != WHOLE {
            let memory = self.arena.take(self.shape.page_bytes());
            if self.shape.storage == Storage::Dense {
                // SAFETY: the memory is a new page.
                unsafe { self.copy_page(page, memory) };
            }
            self.set_page(page, memory, WHOLE);
        }
    }

    fn set_page(&mut self, page: usize, start: *mut u8, words: u8) {
        grow_gently(&mut self.pages, page + 1, ptr::null_mut());
        grow_gently(&mut self.stored_words, page + 1, 0);
        (self.pages[page], self.stored_words[page]) = (start, words);
    }

    #[inline]
    fn stored_words(&self, page: usize) -> u8 {
        self.stored_words.get(page).copied().unwrap_or(0)
    }

    /// The words of a page that a copy needs, and their bytes: in a dense one, from its first word with
    /// a value to its last.
    #[inline]
    fn used(&self, page: usize) -> (u8, Range<usize>) {
        if self.shape.storage != Storage::Dense {
            return (WHOLE, 0..self.shape.page_bytes());
        }
        let words = self.present.summary(page / 8).to_le_bytes()[page % 8];
        let (before, after) = (words.trailing_zeros(), words.leading_zeros());
        let word_bytes = WORD_BITS * self.shape.size;
        (
            WHOLE.unbounded_shl(before) & WHOLE.unbounded_shr(after),
            before as usize * word_bytes..(PAGE_WORDS - after as usize) * word_bytes,
        )
    }

    /// # Safety
    /// `to` is the start of another page, which has memory for what this one has `used`.
    #[inline]
    unsafe fn copy_page(&self, page: usize, to: *mut u8) {
        let used = self.used(page).1;
        if !used.is_empty() {
            let from = self.pages[page].wrapping_add(used.start);
            // SAFETY: both pages have those bytes.
            unsafe { ptr::copy_nonoverlapping(from, to.wrapping_add(used.start), used.len()) };
        }
    }

    /// A copy with little spare room.
    pub(crate) fn trimmed(&self) -> Self {
        let mut copy = Self::new(self.shape);
        copy.copy_from(self, true);
        copy
    }

    /// It copies only what is present. Other pages stay allocated: no present slot leads to them.
    /// A new page that is at most half used is trimmed if the source's is, or if it `trims`.
    fn copy_from(&mut self, source: &Self, trims: bool) {
        assert_eq!(self.shape, source.shape);
        let shape = self.shape;
        if shape.storage == Storage::Sparse {
            self.places.clear();
            for slot in source.present.iter() {
                self.take_place(slot);
                // SAFETY: both slots have a place, in different columns.
                unsafe {
                    ptr::copy_nonoverlapping(
                        source.value(shape, slot),
                        self.value(shape, slot),
                        shape.size,
                    )
                };
            }
        } else if !source.pages.is_empty() {
            for page in source.filled_pages() {
                let ((words, used), stored) = (source.used(page), self.stored_words(page));
                let may_trim = stored == 0 && (trims || source.stored_words(page) != WHOLE);
                if may_trim && used.len() <= shape.page_bytes() / 2 {
                    let memory = self.arena.take(used.len());
                    self.set_page(page, memory.wrapping_sub(used.start), words);
                } else if words & !stored != 0 {
                    self.allocate(page);
                }
                // SAFETY: the page now has those bytes.
                unsafe { source.copy_page(page, self.pages[page]) };
            }
        }
        self.present.clone_from(&source.present);
        self.enabled.clone_from(&source.enabled);
        if self.listed || source.listed {
            self.touched.clone_from(&source.touched);
        }
        self.listed = source.listed;
        (self.takes_any_bytes, self.has_only_bits) = (source.takes_any_bytes, source.has_only_bits);
        if let Some(source) = &source.watch {
            self.watch.get_or_insert_default().copy_from(source);
        }
    }
}

impl Clone for Column {
    fn clone(&self) -> Self {
        let mut column = Self::new(self.shape);
        column.clone_from(self);
        column
    }

    fn clone_from(&mut self, source: &Self) {
        self.copy_from(source, false);
    }
}
