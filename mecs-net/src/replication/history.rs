//! Every replicated cell's recent versions.
//!
//! Invariant: for each frame from `floor` on, a cell's last version up to that frame is kept. A cell
//! without one is empty.

use super::layout::{Cell, Layout};
use super::track::{Track, Version};
use mecs_runtime::delta::{Held, PAGE_SLOTS};
use mecs_runtime::reflect::SchemaInfo;
use std::ops::Range;

pub(super) const BLOCK_SLOTS: usize = 64;
pub(super) const PAGE_BLOCKS: usize = PAGE_SLOTS / BLOCK_SLOTS;

pub(super) struct History {
    pub(super) layout: Layout,
    /// Each page's strips, in order of column.
    pages: Vec<Vec<Strip>>,
    floor: u64,
    /// The page that `raise_floor` tidies next.
    tidy_page: usize,
    memory_bytes: usize,
}

/// The cells of one column in one page.
pub(super) struct Strip {
    pub(super) column: usize,
    blocks: [Option<Box<Block>>; PAGE_BLOCKS],
}

struct Block {
    newest: u64,
    /// Whether every track has been shrunk since the last insertion.
    is_tidy: bool,
    /// The frame of each track's latest version, or 0.
    frames: [u64; BLOCK_SLOTS],
    tracks: [Track; BLOCK_SLOTS],
}

impl History {
    pub(super) fn new(info: &'static SchemaInfo<'static>) -> Self {
        Self {
            layout: Layout::new(info),
            pages: Vec::new(),
            floor: 0,
            tidy_page: 0,
            memory_bytes: 0,
        }
    }

    pub(super) fn floor(&self) -> u64 {
        self.floor
    }

    /// The memory of the blocks and their tracks.
    pub(super) fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    pub(super) fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub(super) fn strips(&self, page: usize) -> &[Strip] {
        self.pages.get(page).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(super) fn strip(&self, page: usize, column: usize) -> Option<&Strip> {
        let strips = self.strips(page);
        let index = strips.binary_search_by_key(&column, |strip| strip.column);
        Some(&strips[index.ok()?])
    }

    #[inline]
    pub(super) fn track(&self, cell: Cell) -> Option<&Track> {
        self.strip(cell.page, cell.column)?.track(cell.slot)
    }

    #[inline]
    pub(super) fn latest(&self, cell: Cell) -> Option<Held<'_>> {
        let size = self.layout.columns[cell.column].size;
        self.track(cell)?.latest(size)?.held
    }

    #[inline]
    pub(super) fn as_of(&self, cell: Cell, frame: u64) -> Option<Held<'_>> {
        let size = self.layout.columns[cell.column].size;
        self.track(cell)?.as_of(frame, size)?.held
    }

    /// Adds a version, and returns whether it is later than all that the cell had.
    #[inline]
    pub(super) fn insert(&mut self, cell: Cell, version: Version<'_>) -> bool {
        if cell.page >= self.pages.len() {
            self.pages.resize_with(cell.page + 1, Vec::new);
        }
        let strips = &mut self.pages[cell.page];
        let index = strips
            .binary_search_by_key(&cell.column, |strip| strip.column)
            .unwrap_or_else(|index| {
                let (column, blocks) = (cell.column, Default::default());
                strips.insert(index, Strip { column, blocks });
                index
            });
        let block = strips[index].blocks[cell.slot / BLOCK_SLOTS].get_or_insert_with(|| {
            self.memory_bytes += size_of::<Block>();
            Box::new(Block {
                newest: 0,
                is_tidy: false,
                frames: [0; BLOCK_SLOTS],
                tracks: std::array::from_fn(|_| Track::default()),
            })
        });
        let index = cell.slot % BLOCK_SLOTS;
        let track = &mut block.tracks[index];
        self.memory_bytes -= track.memory_bytes();
        track.insert(version, self.layout.columns[cell.column].size, self.floor);
        self.memory_bytes += track.memory_bytes();
        (block.newest, block.is_tidy) = (block.newest.max(version.frame), false);
        let is_latest = version.frame > block.frames[index];
        block.frames[index] = block.frames[index].max(version.frame);
        is_latest
    }

    /// Allows forgetting what came before `floor`. Each call also frees what one page no longer
    /// needs, since a cell that has stopped changing would never do so itself.
    pub(super) fn raise_floor(&mut self, floor: u64) {
        self.floor = self.floor.max(floor);
        self.tidy_page = (self.tidy_page + 1) % self.pages.len().max(1);
        for strip in self.pages.get_mut(self.tidy_page).into_iter().flatten() {
            let size = self.layout.columns[strip.column].size;
            for block in strip.blocks.iter_mut().flatten() {
                if !block.is_tidy && block.newest + self.layout.baseline_age_max <= self.floor {
                    block.is_tidy = true;
                    for track in &mut block.tracks {
                        self.memory_bytes -= track.memory_bytes();
                        track.shrink(self.floor, size);
                        self.memory_bytes += track.memory_bytes();
                    }
                }
            }
        }
    }

    /// Whether any of a page's `cells` has a version after `frame`.
    pub(super) fn changed_after(&self, page: usize, cells: &Range<u32>, frame: u64) -> bool {
        self.strips(page).iter().any(|strip| {
            let slots = self.layout.slots_of(strip.column, cells);
            strip
                .blocks_after(slots, frame)
                .any(|(_, frames)| frames.iter().any(|&changed| changed > frame))
        })
    }
}

impl Strip {
    #[inline(always)]
    pub(super) fn track(&self, slot: usize) -> Option<&Track> {
        Some(&self.blocks[slot / BLOCK_SLOTS].as_ref()?.tracks[slot % BLOCK_SLOTS])
    }

    /// Brings into the cache what reading some slots' latest versions and bases will need.
    #[inline]
    pub(super) fn warm(&self, slots: impl Iterator<Item = usize>, base: u64, size: usize) {
        let bytes = slots.filter_map(|slot| {
            let block = self.blocks[slot / BLOCK_SLOTS].as_ref()?;
            let age = block.frames[slot % BLOCK_SLOTS].saturating_sub(base);
            Some(block.tracks[slot % BLOCK_SLOTS].warm(age as u8 as usize, size))
        });
        std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
    }

    /// Stretches of `slots` that may have a version after `frame`: the first slot of each, and the
    /// frames of its latest versions.
    #[inline]
    pub(super) fn blocks_after(
        &self,
        slots: Range<usize>,
        frame: u64,
    ) -> impl Iterator<Item = (usize, &[u64])> {
        (slots.start / BLOCK_SLOTS..slots.end.div_ceil(BLOCK_SLOTS)).filter_map(move |index| {
            let block = self.blocks[index].as_ref().filter(|b| b.newest > frame)?;
            let first = index * BLOCK_SLOTS;
            let (start, end) = (slots.start.max(first), slots.end.min(first + BLOCK_SLOTS));
            Some((start, &block.frames[start - first..end - first]))
        })
    }
}

/// A cell's term in the hash of replicated state, which is the wrapping sum of all terms.
#[inline]
pub(super) fn hash_term(cell: Cell, held: Option<Held<'_>>) -> u64 {
    use twox_hash::XxHash3_64;
    held.map_or(0, |held| {
        let place = (cell.column as u64) << 32 | u64::from(cell.world_slot());
        let state = u64::from(held.enabled) << 32 | u64::from(held.generation);
        let words = [place, state, XxHash3_64::oneshot(held.bytes)].map(u64::to_le_bytes);
        XxHash3_64::oneshot(words.as_flattened())
    })
}
