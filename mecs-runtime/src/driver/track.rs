//! Copies of the values that a row may change, and finding which of them it did change.

use super::compare::{Compare, differs, store_and_compare};
use crate::context::Context;
use crate::declared::Component;
use crate::primitives::WORD_BITS;
use crate::query::{Cursor, Fetch, for_tuples};
use crate::reflect::{ComponentId, Storage};
use crate::run::{Output, WordMask};
use crate::storage::Store;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// A fetch that an `each` system can run on.
///
/// # Safety
/// The constants are true of the methods. For the unsafe methods, the caller promises what
/// [`Fetch::item`] asks, of the rows it takes items of; that `first + N` is within the word; and
/// that `N` is 1 unless `COPIES_NEIGHBOURS`.
pub unsafe trait Track: Fetch {
    /// The bytes that a copy of one row holds.
    const COPIED_BYTES: usize = 0;
    /// Whether a copy may hold more than one row, and so rows that do not match.
    const COPIES_NEIGHBOURS: bool = true;
    /// No row changed.
    const UNCHANGED: Self::Changed;

    /// The changeable values of `N` neighbouring rows.
    type Copy<const N: usize>;
    /// For each changeable component, the rows of a word, or words of a group, where it changed.
    type Changed: Copy;

    /// # Safety
    /// See the trait.
    unsafe fn load<const N: usize>(cursor: Self::Cursor, first: usize) -> Self::Copy<N>;

    /// # Safety
    /// See the trait. `copy` is from `load` at `first`, and `row` is below `N`.
    unsafe fn copied_item<const N: usize>(
        cursor: Self::Cursor,
        copy: &mut Self::Copy<N>,
        first: usize,
        row: usize,
    ) -> Self::Item<'_>;

    /// # Safety
    /// See the trait. `copy` is from `load` at `first`, and the processor can run `C`.
    #[inline(always)]
    unsafe fn store<const N: usize, C: Compare>(
        _cursor: Self::Cursor,
        _copy: &Self::Copy<N>,
        _first: usize,
        _changed: &mut Self::Changed,
        _cx: &mut Context<'_, impl Sized>,
    ) {
    }

    /// The rows of the word that differ from a copy taken earlier.
    ///
    /// # Safety
    /// As for `store`.
    #[inline(always)]
    unsafe fn changed_since<C: Compare>(
        _cursor: Self::Cursor,
        _old: &Self::Copy<WORD_BITS>,
    ) -> Self::Changed {
        Self::UNCHANGED
    }

    /// Marks the rows that changed in the cursor's word as touched, and the word in `words`.
    ///
    /// # Safety
    /// The changeable columns are open for marking, and this batch alone has the word.
    #[inline(always)]
    unsafe fn mark(_cursor: Self::Cursor, _rows: Self::Changed, _words: &mut Self::Changed) {}

    /// Adds the words of a group that were marked to the output.
    #[inline(always)]
    fn report(_words: Self::Changed, _group: usize, _output: &mut Output) {}
}

macro_rules! track_read {
    ($($fetch:ty),*) => {$(
        // SAFETY: nothing is copied.
        unsafe impl<T: Component> Track for $fetch {
            const UNCHANGED: () = ();
            type Copy<const N: usize> = ();
            type Changed = ();

            #[inline(always)]
            unsafe fn load<const N: usize>(_: Cursor<T>, _: usize) {}

            #[inline(always)]
            unsafe fn copied_item<const N: usize>(cursor: Cursor<T>, (): &mut (), first: usize, row: usize) -> Self::Item<'_> {
                // SAFETY: the caller's promise covers the row.
                unsafe { Self::item(cursor, first + row) }
            }
        }
    )*};
}

track_read!(&T, Option<&T>);

/// A mutable fetch whose changes reach the column only after the system's run, because other rows
/// read the column meanwhile.
pub struct Staged<F>(PhantomData<F>);

// SAFETY: it lends what `F` lends.
unsafe impl<F: Fetch> Fetch for Staged<F> {
    type Item<'a> = F::Item<'a>;
    type Cursor = F::Cursor;

    #[inline(always)]
    fn cursor(store: &Store) -> F::Cursor {
        F::cursor(store)
    }

    #[inline(always)]
    unsafe fn seek(cursor: &mut F::Cursor, word: usize) {
        // SAFETY: the caller's promise is the same.
        unsafe { F::seek(cursor, word) }
    }

    unsafe fn item<'a>(cursor: F::Cursor, bit: usize) -> F::Item<'a> {
        // SAFETY: the caller's promise is the same.
        unsafe { F::item(cursor, bit) }
    }

    #[inline(always)]
    fn prefetch(cursor: F::Cursor, bit: usize) {
        F::prefetch(cursor, bit);
    }

    fn for_each_mutable(visit: &mut impl FnMut(ComponentId)) {
        F::for_each_mutable(visit);
    }
}

/// Whether the `N` rows from `first` have memory. A dense word has it for all or for none.
#[inline(always)]
fn is_stored<T: Component, const N: usize>(cursor: Cursor<T>, first: usize) -> bool {
    if N == 1 {
        cursor.has(first)
    } else {
        cursor.active != 0
    }
}

macro_rules! track_write {
    ($fetch:ty, optional: $optional:literal, staged: $staged:literal, |$has:pat_param, $value:ident| $item:expr) => {
        // SAFETY: neighbours are copied only from a dense column, where every slot of a word with
        // a value holds a valid one, and only where no other row reads them.
        unsafe impl<T: Component> Track for $fetch {
            const COPIED_BYTES: usize = size_of::<T>();
            const COPIES_NEIGHBOURS: bool = !$staged && matches!(T::STORAGE, Storage::Dense);
            const UNCHANGED: u64 = 0;
            type Copy<const N: usize> = MaybeUninit<[T; N]>;
            type Changed = u64;

            #[inline(always)]
            unsafe fn load<const N: usize>(cursor: Cursor<T>, first: usize) -> Self::Copy<N> {
                if $optional && !is_stored::<T, N>(cursor, first) {
                    return MaybeUninit::uninit();
                }
                // SAFETY: the rows have memory.
                unsafe { cursor.at(first).cast::<Self::Copy<N>>().read() }
            }

            #[inline(always)]
            unsafe fn copied_item<const N: usize>(
                cursor: Cursor<T>,
                copy: &mut Self::Copy<N>,
                first: usize,
                row: usize,
            ) -> Self::Item<'_> {
                let $has = cursor.has(first + row);
                // SAFETY: `row` is below `N`, and `load` filled the copy if the row has a value.
                unsafe {
                    let $value = copy.as_mut_ptr().cast::<T>().add(row);
                    $item
                }
            }

            #[inline(always)]
            unsafe fn store<const N: usize, C: Compare>(
                cursor: Cursor<T>,
                copy: &Self::Copy<N>,
                first: usize,
                changed: &mut u64,
                cx: &mut Context<'_, impl Sized>,
            ) {
                if $optional && !is_stored::<T, N>(cursor, first) {
                    return;
                }
                // SAFETY: `load` filled the copy from the same memory, which no reference covers
                // unless the fetch is staged, and then it is only read.
                unsafe {
                    let (new, old) = (copy.assume_init_ref(), cursor.at(first).cast::<[T; N]>());
                    if !$staged {
                        *changed |= store_and_compare::<T, N, C>(&mut *old, new) << first;
                    } else if differs(&new[0], &(*old)[0]) {
                        cx.stage(&new[0]);
                    }
                }
            }

            #[inline(always)]
            unsafe fn changed_since<C: Compare>(
                cursor: Cursor<T>,
                old: &Self::Copy<WORD_BITS>,
            ) -> u64 {
                if $optional && !is_stored::<T, WORD_BITS>(cursor, 0) {
                    return 0;
                }
                // SAFETY: `load` filled the copy from the same memory.
                unsafe { C::differing_in_word(old.assume_init_ref(), &*cursor.at(0).cast()) }
            }

            #[inline(always)]
            unsafe fn mark(cursor: Cursor<T>, rows: u64, words: &mut u64) {
                if !$staged && (!$optional || rows != 0) {
                    // SAFETY: the word has a present slot, so it is among the open ones.
                    unsafe { *cursor.marks() |= rows };
                    *words |= u64::from(rows != 0) << (cursor.word() % WORD_BITS);
                }
            }

            #[inline(always)]
            fn report(summary: u64, group: usize, output: &mut Output) {
                if summary != 0 {
                    output.changed.push((T::ID, WordMask { group, summary }));
                }
            }
        }
    };
}

track_write!(&mut T, optional: false, staged: false, |_, value| &mut *value);
track_write!(Staged<&mut T>, optional: false, staged: true, |_, value| &mut *value);
track_write!(Option<&mut T>, optional: true, staged: false, |has, value| if has { Some(&mut *value) } else { None });
track_write!(Staged<Option<&mut T>>, optional: true, staged: true, |has, value| if has { Some(&mut *value) } else { None });

macro_rules! track_tuple {
    ($($name:ident $position:tt)*) => {
        // SAFETY: the constants combine those of the items.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($name: Track),*> Track for ($($name,)*) {
            const COPIED_BYTES: usize = 0 $(+ $name::COPIED_BYTES)*;
            const COPIES_NEIGHBOURS: bool = true $(&& $name::COPIES_NEIGHBOURS)*;
            const UNCHANGED: Self::Changed = ($($name::UNCHANGED,)*);
            type Copy<const N: usize> = ($($name::Copy<N>,)*);
            type Changed = ($($name::Changed,)*);

            #[inline(always)]
            unsafe fn load<const N: usize>(cursor: Self::Cursor, first: usize) -> Self::Copy<N> {
                // SAFETY: the caller's promise covers every item.
                unsafe { ($($name::load::<N>(cursor.$position, first),)*) }
            }

            #[inline(always)]
            unsafe fn copied_item<const N: usize>(cursor: Self::Cursor, copy: &mut Self::Copy<N>, first: usize, row: usize) -> Self::Item<'_> {
                // SAFETY: the caller's promise covers every item.
                unsafe { ($($name::copied_item::<N>(cursor.$position, &mut copy.$position, first, row),)*) }
            }

            #[inline(always)]
            unsafe fn store<const N: usize, Vectors: Compare>(
                cursor: Self::Cursor,
                copy: &Self::Copy<N>,
                first: usize,
                changed: &mut Self::Changed,
                cx: &mut Context<'_, impl Sized>,
            ) {
                // SAFETY: the caller's promise covers every item.
                unsafe { $($name::store::<N, Vectors>(cursor.$position, &copy.$position, first, &mut changed.$position, cx);)* }
            }

            #[inline(always)]
            unsafe fn changed_since<Vectors: Compare>(cursor: Self::Cursor, old: &Self::Copy<WORD_BITS>) -> Self::Changed {
                // SAFETY: the caller's promise covers every item.
                unsafe { ($($name::changed_since::<Vectors>(cursor.$position, &old.$position),)*) }
            }

            #[inline(always)]
            unsafe fn mark(cursor: Self::Cursor, rows: Self::Changed, words: &mut Self::Changed) {
                // SAFETY: the caller's promise covers every item.
                unsafe { $($name::mark(cursor.$position, rows.$position, &mut words.$position);)* }
            }

            #[inline(always)]
            fn report(words: Self::Changed, group: usize, output: &mut Output) {
                $($name::report(words.$position, group, output);)*
            }
        }
    };
}

track_tuple!();
for_tuples!(track_tuple);
