//! A word of rows, turned on its side so that the compiler can vectorise a system across them.
//!
//! A *lane* is four bytes of a value, such as the `x` of a vector. With each lane of 64 rows in an
//! array, a loop over the rows reads and writes plain arrays, and its branches can become selections.

use super::track::{Staged, Track};
use super::transpose::{Lane, Transpose, lane_count};
use crate::declared::Component;
use crate::primitives::WORD_BITS;
use crate::query::{Cursor, Fetch, for_tuples};
use crate::reflect::Storage;

/// A system is unlikely to read enough of a larger value to pay for its copy.
const READ_BYTES_MAX: usize = 32;

/// A fetch whose rows can be called in lanes.
///
/// # Safety
/// The methods may be called only if the fetch `COPIES_NEIGHBOURS`, and the processor can run `C`.
/// The order is `split`; then `load_row`, perhaps `lend`, and `store_row` for each row of the cursor's
/// word; then `join`. For `lend`, the caller promises what [`Fetch::item`] asks.
pub unsafe trait InLanes: Track {
    /// The values of a word.
    type Lanes;
    /// Those of one row. They are apart from the rest so that they can stay in registers.
    type Row;

    /// # Safety
    /// See the trait.
    unsafe fn split<C: Transpose>(cursor: Self::Cursor, lanes: *mut Self::Lanes);

    /// # Safety
    /// See the trait.
    unsafe fn load_row(lanes: *mut Self::Lanes, bit: usize, row: *mut Self::Row);

    /// # Safety
    /// See the trait.
    unsafe fn lend<'a>(cursor: Self::Cursor, bit: usize, row: *mut Self::Row) -> Self::Item<'a>;

    /// # Safety
    /// See the trait.
    unsafe fn store_row(lanes: *mut Self::Lanes, bit: usize, row: *mut Self::Row);

    /// Puts the values back, and returns the rows that changed.
    ///
    /// # Safety
    /// See the trait.
    unsafe fn join<C: Transpose>(cursor: Self::Cursor, lanes: *mut Self::Lanes) -> Self::Changed;
}

/// A value in whole lanes.
#[repr(C, align(4))]
pub struct Padded<T>(T);

/// One component's values in a word. If the new replaced the old, the compiler would store only those
/// of rows that were called, and a masked store is slow.
#[repr(C, align(32))]
pub struct Lanes<T> {
    old: [Padded<T>; WORD_BITS],
    new: [Padded<T>; WORD_BITS],
    /// Not zero for the rows that changed.
    differences: Lane,
}

/// Where one lane of one row is.
///
/// # Safety
/// The lane is one of `T`'s, and `bit` is within a word.
#[inline(always)]
unsafe fn cell<T>(lanes: *mut [Padded<T>; WORD_BITS], lane: usize, bit: usize) -> *mut u32 {
    // SAFETY: the caller's promise.
    unsafe { lanes.cast::<Lane>().add(lane).cast::<u32>().add(bit) }
}

/// Other values are lent from their column.
const fn is_split<T: Component>(is_mutable: bool) -> bool {
    matches!(T::STORAGE, Storage::Dense) && (is_mutable || size_of::<T>() <= READ_BYTES_MAX)
}

macro_rules! in_lanes {
    ($fetch:ty, mutable: $mutable:literal, |$has:pat_param, $value:ident| $item:expr $(, $put_back:expr)?) => {
        // SAFETY: a dense word with an active slot has a valid value in every slot. Rows that are not
        // lent get their own bytes back, and nothing else reads a column that may be copied.
        unsafe impl<T: Component> InLanes for $fetch {
            type Lanes = Lanes<T>;
            type Row = Padded<T>;

            #[inline(always)]
            unsafe fn split<C: Transpose>(cursor: Cursor<T>, lanes: *mut Lanes<T>) {
                // SAFETY: the word has memory if a slot is active, and there is room for the lanes.
                unsafe {
                    if const { !is_split::<T>($mutable) } {
                    } else if cursor.active != 0 {
                        C::split::<T>(&*cursor.at(0).cast(), (&raw mut (*lanes).old).cast());
                    } else {
                        (&raw mut (*lanes).old).write_bytes(0, 1);
                    }
                }
            }

            #[inline(always)]
            unsafe fn load_row(lanes: *mut Lanes<T>, bit: usize, row: *mut Padded<T>) {
                if const { is_split::<T>($mutable) } {
                    for lane in 0..lane_count::<T>() {
                        // SAFETY: `split` filled the lanes, and the row has room for one of each.
                        unsafe { *row.cast::<u32>().add(lane) = *cell(&raw mut (*lanes).old, lane, bit) };
                    }
                }
            }

            #[inline(always)]
            unsafe fn lend<'a>(cursor: Cursor<T>, bit: usize, row: *mut Padded<T>) -> Self::Item<'a> {
                let ($has, $value) = (cursor.has(bit), row.cast::<T>());
                // SAFETY: the caller's promise, and `load_row` filled the row.
                unsafe { if const { is_split::<T>($mutable) } { $item } else { Self::item(cursor, bit) } }
            }

            #[inline(always)]
            unsafe fn store_row(lanes: *mut Lanes<T>, bit: usize, row: *mut Padded<T>) {
                if $mutable {
                    let mut difference = 0;
                    // SAFETY: as in `load_row`. A loan of the value does not cover its padding.
                    unsafe {
                        for lane in 0..lane_count::<T>() {
                            let new = *row.cast::<u32>().add(lane);
                            difference |= new ^ *cell(&raw mut (*lanes).old, lane, bit);
                            *cell(&raw mut (*lanes).new, lane, bit) = new;
                        }
                        *(&raw mut (*lanes).differences).cast::<u32>().add(bit) = difference;
                    }
                }
            }

            #[inline(always)]
            #[allow(unused_variables)]
            unsafe fn join<C: Transpose>(cursor: Cursor<T>, lanes: *mut Lanes<T>) -> Self::Changed {
                // SAFETY: the caller's promise.
                $(unsafe { $put_back(cursor, lanes) })?
            }
        }
    };
}

/// # Safety
/// As for [`InLanes::join`].
#[inline(always)]
unsafe fn put_back<T: Component, C: Transpose>(cursor: Cursor<T>, lanes: *mut Lanes<T>) -> u64 {
    // SAFETY: every row was stored. One that changed was lent, so the word has memory.
    unsafe {
        let changed = C::differing_in_word(&[0; WORD_BITS], &(*lanes).differences);
        if changed != 0 {
            C::join::<T>((&raw const (*lanes).new).cast(), &mut *cursor.at(0).cast());
        }
        changed
    }
}

in_lanes!(&T, mutable: false, |_, value| &*value);
in_lanes!(Option<&T>, mutable: false, |has, value| if has { Some(&*value) } else { None });
in_lanes!(&mut T, mutable: true, |_, value| &mut *value, put_back::<T, C>);
in_lanes!(Option<&mut T>, mutable: true, |has, value| if has { Some(&mut *value) } else { None }, put_back::<T, C>);
// Never called, since they copy no neighbours.
in_lanes!(Staged<&mut T>, mutable: true, |_, value| &mut *value, put_back::<T, C>);
in_lanes!(Staged<Option<&mut T>>, mutable: true, |has, value| if has { Some(&mut *value) } else { None }, put_back::<T, C>);

macro_rules! tuple_in_lanes {
    ($($name:ident $position:tt)*) => {
        // SAFETY: each method calls that of every item.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($name: InLanes),*> InLanes for ($($name,)*) {
            type Lanes = ($($name::Lanes,)*);
            type Row = ($($name::Row,)*);

            #[inline(always)]
            unsafe fn split<Vectors: Transpose>(cursor: Self::Cursor, lanes: *mut Self::Lanes) {
                // SAFETY: the caller's promise covers every item.
                unsafe { $($name::split::<Vectors>(cursor.$position, &raw mut (*lanes).$position);)* }
            }

            #[inline(always)]
            unsafe fn load_row(lanes: *mut Self::Lanes, bit: usize, row: *mut Self::Row) {
                // SAFETY: the caller's promise covers every item.
                unsafe { $($name::load_row(&raw mut (*lanes).$position, bit, &raw mut (*row).$position);)* }
            }

            #[inline(always)]
            unsafe fn lend<'a>(cursor: Self::Cursor, bit: usize, row: *mut Self::Row) -> Self::Item<'a> {
                // SAFETY: the caller's promise covers every item.
                unsafe { ($($name::lend(cursor.$position, bit, &raw mut (*row).$position),)*) }
            }

            #[inline(always)]
            unsafe fn store_row(lanes: *mut Self::Lanes, bit: usize, row: *mut Self::Row) {
                // SAFETY: the caller's promise covers every item.
                unsafe { $($name::store_row(&raw mut (*lanes).$position, bit, &raw mut (*row).$position);)* }
            }

            #[inline(always)]
            unsafe fn join<Vectors: Transpose>(cursor: Self::Cursor, lanes: *mut Self::Lanes) -> Self::Changed {
                // SAFETY: the caller's promise covers every item.
                unsafe { ($($name::join::<Vectors>(cursor.$position, &raw mut (*lanes).$position),)*) }
            }
        }
    };
}

tuple_in_lanes!();
for_tuples!(tuple_in_lanes);
