//! From a matching slot to references: `&T`, `&mut T`, `Option` of either, and tuples of those.
//!
//! A cursor is made once for a word of 64 slots, so that a row costs one addition a component.
#![allow(unsafe_code)]

use crate::declared::Component;
use crate::primitives::{WORD_BITS, slot_at};
use crate::reflect::{ComponentId, Storage};
use crate::storage::{Column, PAGE_SLOTS, Shape, Store};
use std::ptr;

/// What a row holds.
///
/// # Safety
/// `for_each_mutable` names every component that `item` lends mutably.
pub unsafe trait Fetch {
    /// The references of one row.
    type Item<'a>;
    /// Where the values of one word are.
    type Cursor: Copy;

    /// A cursor that is at no word yet. The components are of the store's schema.
    fn cursor(store: &Store) -> Self::Cursor;

    /// # Safety
    /// Some slot of the word has the required components, and the store has kept its structure
    /// since the cursor was made.
    unsafe fn seek(cursor: &mut Self::Cursor, word: usize);

    /// # Safety
    /// The slot at `bit` of the cursor's word has the required components. During `'a` the store
    /// keeps its structure, nothing else writes the row's values, and nothing else reads the
    /// mutable ones.
    unsafe fn item<'a>(cursor: Self::Cursor, bit: usize) -> Self::Item<'a>;

    /// Asks the processor to load a row of the cursor's word, which need not match.
    fn prefetch(cursor: Self::Cursor, bit: usize);

    /// Names the components that it lends mutably.
    #[inline(always)]
    fn for_each_mutable(_visit: &mut impl FnMut(ComponentId)) {}
}

/// One component's values in one word.
pub struct Cursor<T> {
    /// The value at bit 0 of a dense column; stale where no slot is active.
    pub(crate) first: *mut T,
    /// The slots that an optional fetch yields.
    pub(crate) active: u64,
    column: *const Column,
    pages: *const *mut u8,
    word: usize,
}

impl<T> Clone for Cursor<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Cursor<T> {}

impl<T: Component> Cursor<T> {
    #[inline(always)]
    fn new(store: &Store) -> Self {
        let column = store.column_of::<T>();
        Self {
            first: ptr::null_mut(),
            active: u64::MAX,
            column,
            pages: column.pages(),
            word: 0,
        }
    }

    /// # Safety
    /// Unless `optional`, a slot of the word has a `T`. The store has kept its structure.
    #[inline(always)]
    unsafe fn seek(&mut self, word: usize, optional: bool) {
        self.word = word;
        // SAFETY: the column outlives the cursor. If it is dense and a slot of this word is
        // present, the word's page is allocated.
        unsafe {
            if optional {
                let column = &*self.column;
                self.active = if T::ENABLEABLE {
                    &column.enabled
                } else {
                    &column.present
                }
                .word(word);
            }
            if matches!(T::STORAGE, Storage::Dense) && (!optional || self.active != 0) {
                let slot = word * WORD_BITS;
                self.first = (*self.pages.add(slot / PAGE_SLOTS))
                    .cast::<T>()
                    .wrapping_add(slot % PAGE_SLOTS);
            }
        }
    }

    /// Where the driver notes which rows of the word changed.
    ///
    /// # Safety
    /// The column has been opened for marking, for this word too.
    #[inline(always)]
    pub(crate) unsafe fn marks(self) -> *mut u64 {
        // SAFETY: the caller's promise.
        unsafe { (*self.column).marks.add(self.word) }
    }

    #[inline(always)]
    pub(crate) fn word(self) -> usize {
        self.word
    }

    #[inline(always)]
    pub(crate) fn has(self, bit: usize) -> bool {
        self.active >> bit & 1 != 0
    }

    /// # Safety
    /// The slot at `bit` is present, and the store has kept its structure since `new`.
    #[inline(always)]
    pub(crate) unsafe fn at(self, bit: usize) -> *mut T {
        // SAFETY: a word lies within a page, and the column outlives the cursor.
        unsafe {
            match T::STORAGE {
                Storage::Dense => self.first.add(bit),
                _ => (*self.column)
                    .value(Shape::of::<T>(), slot_at(self.word, bit))
                    .cast(),
            }
        }
    }
}

macro_rules! fetch_component {
    ($fetch:ty => $item:ty, optional: $optional:literal, mutable: $mutable:literal, |$cursor:ident, $bit:ident| $value:expr) => {
        // SAFETY: the component is named where it is mutable.
        unsafe impl<T: Component> Fetch for $fetch {
            type Item<'a> = $item;
            type Cursor = Cursor<T>;

            #[inline(always)]
            fn cursor(store: &Store) -> Cursor<T> {
                Cursor::new(store)
            }

            #[inline(always)]
            unsafe fn seek(cursor: &mut Cursor<T>, word: usize) {
                // SAFETY: the caller's promise is the same.
                unsafe { cursor.seek(word, $optional) }
            }

            #[inline(always)]
            unsafe fn item<'a>($cursor: Cursor<T>, $bit: usize) -> Self::Item<'a> {
                // SAFETY: the slot is present, and the caller excludes conflicting access.
                unsafe { $value }
            }

            #[inline(always)]
            fn prefetch(cursor: Cursor<T>, bit: usize) {
                if matches!(T::STORAGE, Storage::Dense) {
                    let value = cursor.first.wrapping_add(bit);
                    crate::cpu::prefetch(value);
                    // A value of another size may lie across two cache lines.
                    if !size_of::<T>().is_power_of_two() {
                        crate::cpu::prefetch(value.wrapping_add(1).wrapping_byte_sub(1));
                    }
                }
            }

            #[inline(always)]
            fn for_each_mutable(visit: &mut impl FnMut(ComponentId)) {
                if $mutable {
                    visit(T::ID);
                }
            }
        }
    };
}

fetch_component!(&T => &'a T, optional: false, mutable: false, |cursor, bit| &*cursor.at(bit));
fetch_component!(&mut T => &'a mut T, optional: false, mutable: true, |cursor, bit| &mut *cursor.at(bit));
fetch_component!(Option<&T> => Option<&'a T>, optional: true, mutable: false,
    |cursor, bit| if cursor.has(bit) { Some(&*cursor.at(bit)) } else { None });
fetch_component!(Option<&mut T> => Option<&'a mut T>, optional: true, mutable: true,
    |cursor, bit| if cursor.has(bit) { Some(&mut *cursor.at(bit)) } else { None });

/// Calls a macro for the tuples of 1 to 12 items, with a name and a position for each item.
macro_rules! for_tuples {
    ($apply:ident) => {
        $crate::query::for_tuples!($apply [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($apply:ident [$($done:tt)*]) => {};
    ($apply:ident [$($done:tt)*] $name:ident $position:tt $($rest:tt)*) => {
        $apply!($($done)* $name $position);
        $crate::query::for_tuples!($apply [$($done)* $name $position] $($rest)*);
    };
}
pub(crate) use for_tuples;

macro_rules! fetch_tuple {
    ($($name:ident $position:tt)*) => {
        // SAFETY: every item names its own mutable components.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($name: Fetch),*> Fetch for ($($name,)*) {
            type Item<'a> = ($($name::Item<'a>,)*);
            type Cursor = ($($name::Cursor,)*);

            #[inline(always)]
            fn cursor(store: &Store) -> Self::Cursor {
                ($($name::cursor(store),)*)
            }

            #[inline(always)]
            unsafe fn seek(cursor: &mut Self::Cursor, word: usize) {
                // SAFETY: the caller's promise covers every item.
                unsafe { $($name::seek(&mut cursor.$position, word);)* }
            }

            #[inline(always)]
            unsafe fn item<'a>(cursor: Self::Cursor, bit: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise covers every item.
                unsafe { ($($name::item(cursor.$position, bit),)*) }
            }

            #[inline(always)]
            fn prefetch(cursor: Self::Cursor, bit: usize) {
                $($name::prefetch(cursor.$position, bit);)*
            }

            #[inline(always)]
            fn for_each_mutable(visit: &mut impl FnMut(ComponentId)) {
                $($name::for_each_mutable(visit);)*
            }
        }
    };
}

fetch_tuple!();
for_tuples!(fetch_tuple);
