//! Bounds the memory that a file can make its reader allocate.

use super::LoadError;

/// What is left of a memory limit. Readers pay before they allocate, and get nothing back.
pub(crate) struct Budget {
    limit_bytes: usize,
    left_bytes: usize,
}

impl Budget {
    pub(crate) fn new(limit_bytes: usize) -> Self {
        Self {
            limit_bytes,
            left_bytes: limit_bytes,
        }
    }

    #[inline]
    pub(crate) fn pay(&mut self, count: usize, each_bytes: usize) -> Result<(), LoadError> {
        let left =
            (count.checked_mul(each_bytes)).and_then(|bytes| self.left_bytes.checked_sub(bytes));
        let limit_bytes = self.limit_bytes;
        self.left_bytes = left.ok_or(LoadError::TooLarge { limit_bytes })?;
        Ok(())
    }
}
