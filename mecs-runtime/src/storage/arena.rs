//! The memory behind a column's pages.
//!
//! Pages are cut from chunks that grow with the column. A long column is then mostly contiguous,
//! which halves the time of a pass that does not fit in cache, and wastes at most an eighth.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr;

/// A cache line, so that threads on neighbouring words share none.
const CHUNK_ALIGN: usize = 64;
const CHUNK_BYTES_MAX: usize = 4 << 20;

pub(super) struct Arena {
    chunks: Vec<(*mut u8, Layout)>,
    total_bytes: usize,
    /// The unused end of the last chunk.
    spare: *mut u8,
    spare_bytes: usize,
}

impl Arena {
    pub(super) const fn new() -> Self {
        Self {
            chunks: Vec::new(),
            total_bytes: 0,
            spare: ptr::null_mut(),
            spare_bytes: 0,
        }
    }

    /// Zeroed memory that lives as long as the arena. Every size is a multiple of the values' alignment.
    pub(super) fn take(&mut self, page_bytes: usize) -> *mut u8 {
        let page = self.take_uninitialised(page_bytes);
        // SAFETY: the page has this size, and nothing else refers to it.
        unsafe { page.write_bytes(0, page_bytes) };
        page
    }

    /// Like `take`, for a page that starts as a copy.
    pub(super) fn take_copy(&mut self, bytes: &[u8]) -> *mut u8 {
        let page = self.take_uninitialised(bytes.len());
        // SAFETY: as in `take`.
        unsafe { page.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        page
    }

    fn take_uninitialised(&mut self, page_bytes: usize) -> *mut u8 {
        assert!(page_bytes > 0, "tags have no pages");
        if self.spare_bytes < page_bytes {
            let pages = ((self.total_bytes / 8).min(CHUNK_BYTES_MAX) / page_bytes).max(1);
            let layout = Layout::from_size_align(pages * page_bytes, CHUNK_ALIGN)
                .expect("the schema caps the size of a page");
            // SAFETY: the size is not zero.
            self.spare = unsafe { alloc::alloc(layout) };
            if self.spare.is_null() {
                alloc::handle_alloc_error(layout);
            }
            self.chunks.push((self.spare, layout));
            self.spare_bytes = layout.size();
            self.total_bytes += layout.size();
        }
        let page = self.spare;
        self.spare = page.wrapping_add(page_bytes);
        self.spare_bytes -= page_bytes;
        page
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for &(chunk, layout) in &self.chunks {
            // SAFETY: `take_uninitialised` allocated the chunk with this layout.
            unsafe { alloc::dealloc(chunk, layout) };
        }
    }
}
