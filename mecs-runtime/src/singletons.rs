//! Copies of the small singletons that an `each` system reads.
//!
//! The compiler cannot tell that writing a row leaves the store's singletons alone, so it would load
//! them again for every row. A copy on the driver's stack stays in registers.
#![allow(unsafe_code)]

use crate::access::System;
use crate::declared::{Schema, Singleton};
use crate::reflect::{ComponentId, SchemaInfo, Storage, SystemId};
use crate::storage::Store;

/// The copies, in the order of the system's `reads`, for as long as they fit.
#[repr(align(8))]
pub(crate) struct Singletons([u8; 128]);

impl Singletons {
    /// For a system without `each`, which may write what it reads.
    pub(crate) const NONE: Self = Self([0; _]);

    #[inline(always)]
    pub(crate) fn of<S: System>(store: &Store) -> Self {
        Self::copy(store, S::Schema::info(), S::ID)
    }

    fn copy(store: &Store, info: &SchemaInfo<'_>, system: SystemId) -> Self {
        let mut copies = Self::NONE;
        for &id in info[system].reads {
            if let Some(offset) = offset_of(info, system, id) {
                let value = store.column(id).bytes(0).expect("a singleton is present");
                copies.0[offset..][..value.len()].copy_from_slice(value);
            }
        }
        copies
    }

    /// # Safety
    /// If the system has `each`, these are `of` it.
    #[inline(always)]
    pub(crate) unsafe fn get<S: System, T: Singleton>(&self) -> Option<&T> {
        let offset = const { offset_of(S::Schema::INFO, S::ID, T::ID) }?;
        // SAFETY: `copy` has put a `T` at that offset, which is aligned for it.
        Some(unsafe { &*self.0.as_ptr().add(offset).cast() })
    }
}

const fn offset_of(info: &SchemaInfo<'_>, system: SystemId, wanted: ComponentId) -> Option<usize> {
    let system = &info.systems[system.index()];
    let (mut ids, mut offset) = (system.reads, 0);
    while let ([id, rest @ ..], Some(_)) = (ids, system.each) {
        let component = &info.components[id.index()];
        let ty = info.types.get(component.ty);
        let end = offset + ty.size.next_multiple_of(align_of::<Singletons>());
        let fits = end <= size_of::<Singletons>() && ty.align <= align_of::<Singletons>();
        if fits && matches!(component.storage, Storage::Singleton) {
            if id.0 == wanted.0 {
                return Some(offset);
            }
            offset = end;
        }
        ids = rest;
    }
    None
}
