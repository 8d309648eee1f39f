//! One value of any type, on the heap.
#![allow(unsafe_code)]

use crate::declared::Wire;
use crate::reflect::{InvalidBytes, TypeId, Types};

/// Invariant: the bytes are a valid value of `ty`, aligned to 8.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct BoxedValue {
    ty: TypeId,
    size: usize,
    words: Box<[u64]>,
}

impl BoxedValue {
    pub(crate) fn default_of(types: Types<'_>, ty: TypeId) -> Self {
        let size = types.get(ty).size;
        let words = vec![0; size.div_ceil(8)].into();
        let mut value = Self { ty, size, words };
        types.write_default(ty, value.bytes_mut());
        value
    }

    /// Lets `edit` change the bytes, and checks what it leaves.
    pub(crate) fn edited(
        mut self,
        types: Types<'_>,
        edit: impl FnOnce(&mut [u8]),
    ) -> Result<Self, InvalidBytes> {
        edit(self.bytes_mut());
        types.check(self.ty, self.bytes())?;
        Ok(self)
    }

    pub(crate) fn ty(&self) -> TypeId {
        self.ty
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.size]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.size]
    }

    /// `T` is of the schema that the value was made for.
    #[inline]
    pub(crate) fn get<T: Wire>(&self) -> &T {
        assert_eq!(self.ty, T::TYPE);
        // SAFETY: the words hold a valid `T`, and no type is aligned to more than 8.
        unsafe { &*self.words.as_ptr().cast() }
    }

    /// As for `get`.
    pub(crate) fn get_mut<T: Wire>(&mut self) -> &mut T {
        assert_eq!(self.ty, T::TYPE);
        // SAFETY: as for `get`; a `&mut T` can only leave a valid `T`.
        unsafe { &mut *self.words.as_mut_ptr().cast() }
    }
}
