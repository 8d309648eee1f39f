//! Reads the payload of one frame. Nothing here allocates, whatever a count claims.

use super::LoadError;
use std::fmt::Display;

/// Enough for the deepest type that a schema can spell.
const NAME_BYTES_MAX: usize = 4096;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    /// Of `rest`, in the file.
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(rest: &'a [u8], offset: usize) -> Self {
        Self { rest, offset }
    }

    pub(crate) fn len(&self) -> usize {
        self.rest.len()
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// Takes all that is left, and says where in the file it is.
    pub(crate) fn skip_rest(&mut self) -> std::ops::Range<usize> {
        let start = self.offset;
        self.offset += std::mem::take(&mut self.rest).len();
        start..self.offset
    }

    #[cold]
    pub(crate) fn corrupt(&self, cause: impl Display) -> LoadError {
        LoadError::corrupt(self.offset, cause)
    }

    #[inline]
    pub(crate) fn require(&self, holds: bool, otherwise: &str) -> Result<(), LoadError> {
        if holds {
            Ok(())
        } else {
            Err(self.corrupt(otherwise))
        }
    }

    #[inline]
    pub(crate) fn bytes(&mut self, count: usize) -> Result<&'a [u8], LoadError> {
        self.require(count <= self.len(), "a frame holds less than it claims")?;
        let taken;
        (taken, self.rest) = self.rest.split_at(count);
        self.offset += count;
        Ok(taken)
    }

    #[inline]
    pub(crate) fn plain<T: bytemuck::Pod>(&mut self) -> Result<T, LoadError> {
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub(crate) fn u8(&mut self) -> Result<u8, LoadError> {
        self.plain()
    }

    pub(crate) fn u32(&mut self) -> Result<u32, LoadError> {
        self.plain()
    }

    pub(crate) fn u64(&mut self) -> Result<u64, LoadError> {
        self.plain()
    }

    pub(crate) fn size(&mut self) -> Result<usize, LoadError> {
        Ok(self.u32()? as usize)
    }

    /// A number of up to 32 bits, in unsigned LEB128.
    pub(crate) fn varint(&mut self) -> Result<usize, LoadError> {
        let mut number = 0_u64;
        for shift in (0..35).step_by(7) {
            let byte = self.u8()?;
            number |= u64::from(byte & 0x7f) << shift;
            if let (0..0x80, Ok(number)) = (byte, u32::try_from(number)) {
                return Ok(number as usize);
            }
        }
        Err(self.corrupt("a number is too large"))
    }

    pub(crate) fn flag(&mut self) -> Result<bool, LoadError> {
        let byte = self.u8()?;
        self.require(byte <= 1, "a flag is neither 0 nor 1")?;
        Ok(byte == 1)
    }

    /// A position in a table of `count` entries.
    pub(crate) fn index(&mut self, count: usize) -> Result<usize, LoadError> {
        let index = self.size()?;
        self.require(index < count, "a number points outside its table")?;
        Ok(index)
    }

    /// A position counted from 1, where 0 is none.
    pub(crate) fn optional_index(&mut self, count: usize) -> Result<Option<usize>, LoadError> {
        Ok(self.index(count + 1)?.checked_sub(1))
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, LoadError> {
        let length = self.size()?;
        str::from_utf8(self.bytes(length)?).map_err(|_| self.corrupt("a text is not UTF-8"))
    }

    /// The name of something in a schema. It is safe to print.
    pub(crate) fn name(&mut self) -> Result<&'a str, LoadError> {
        let name = self.text()?;
        self.require(
            (1..=NAME_BYTES_MAX).contains(&name.len())
                && name.bytes().all(|byte| matches!(byte, b' '..=b'~')),
            "a name is empty, too long, or not printable ASCII",
        )?;
        Ok(name)
    }

    /// Holds frames and entries to one order, which also rules out repeats.
    pub(crate) fn ascend<K: Ord>(&self, last: &mut Option<K>, key: K) -> Result<(), LoadError> {
        let ascends = last.as_ref().is_none_or(|last| *last < key);
        *last = Some(key);
        self.require(ascends, "an entry is repeated or out of order")
    }

    pub(crate) fn finish(&self) -> Result<(), LoadError> {
        self.require(self.rest.is_empty(), "a frame holds more than it claims")
    }
}
