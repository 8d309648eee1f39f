//! The client's record of every replicated cell's recent versions, which may arrive in any order.
//!
//! Each cell has a track of versions, sorted by frame, with at most one for a frame. For each frame
//! from `floor` on, the track has the cell's last version up to that frame that has arrived. A cell
//! without one is empty. The floor only rises.

use super::bits::load;
use super::blocks::{BLOCK_SLOTS, BlockTable, ColumnPage};
use super::layout::{Cell, ENTITY_COLUMN, Layout};
use mecs_runtime::delta::Held;
use mecs_runtime::reflect::SchemaInfo;

pub(super) struct History {
    pub(super) layout: Layout,
    pub(super) table: BlockTable<Block>,
    floor: u64,
    memory_bytes: usize,
}

pub(super) struct Block {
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
            layout: Layout::new(info, 1),
            table: BlockTable::new(),
            floor: 0,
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

    #[inline]
    pub(super) fn track(&self, cell: Cell) -> Option<&Track> {
        Some(&self.table.block(cell)?.tracks[cell.slot % BLOCK_SLOTS])
    }

    #[inline]
    pub(super) fn latest(&self, cell: Cell) -> Option<Held<'_>> {
        let size = self.layout.columns[cell.column].size;
        self.track(cell)?.latest(size)?.held
    }

    #[inline]
    pub(super) fn as_of(&self, cell: Cell, frame: u64) -> Option<Held<'_>> {
        self.version(cell, frame)?.held
    }

    /// The last version up to a frame.
    #[inline]
    pub(super) fn version(&self, cell: Cell, frame: u64) -> Option<Version<'_>> {
        self.track(cell)?
            .as_of(frame, self.layout.columns[cell.column].size)
    }

    /// The frame of a cell's latest version, or 0.
    #[inline]
    pub(super) fn latest_frame(&self, cell: Cell) -> u64 {
        self.table
            .block(cell)
            .map_or(0, |block| block.frames[cell.slot % BLOCK_SLOTS])
    }

    /// As [`ColumnPage::prefetch`], for cells of any pages, and for their entities too.
    pub(super) fn prefetch(&self, cells: impl Iterator<Item = Cell>, base: u64) {
        let bytes = cells.filter_map(|cell| {
            let age = self.latest_frame(cell).saturating_sub(base) as u8;
            let size = self.layout.columns[cell.column].size;
            let entity = self.track(cell.in_column(ENTITY_COLUMN))?.0.last()?;
            Some(entity ^ self.track(cell)?.prefetch(age.into(), size))
        });
        std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
    }

    /// Adds a version, and returns whether it is later than all that the cell had.
    #[inline]
    pub(super) fn insert(&mut self, cell: Cell, version: Version<'_>) -> bool {
        let block = self.table.block_or_insert(cell, || {
            self.memory_bytes += size_of::<Block>();
            Block {
                newest: 0,
                is_tidy: false,
                frames: [0; BLOCK_SLOTS],
                tracks: std::array::from_fn(|_| Track::default()),
            }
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
    /// needs, because a track otherwise drops old versions only when it gains a new one.
    pub(super) fn raise_floor(&mut self, floor: u64) {
        self.floor = self.floor.max(floor);
        for (column, place) in self.table.next_page_mut() {
            let is_idle = |block: &&mut Block| {
                !block.is_tidy && block.newest + self.layout.baseline_age_max <= self.floor
            };
            let Some(block) = place.as_deref_mut().filter(is_idle) else {
                continue;
            };
            block.is_tidy = true;
            for track in &mut block.tracks {
                self.memory_bytes -= track.memory_bytes();
                track.shrink(self.floor, self.layout.columns[column].size);
                self.memory_bytes += track.memory_bytes();
            }
            if block.tracks.iter().all(|track| track.memory_bytes() == 0) {
                self.memory_bytes -= size_of::<Block>();
                *place = None;
            }
        }
    }
}

impl ColumnPage<Block> {
    /// Brings into the cache what reading some slots' latest versions and bases will need.
    #[inline]
    pub(super) fn prefetch(&self, slots: impl Iterator<Item = usize>, base: u64, size: usize) {
        let bytes = slots.filter_map(|slot| {
            let block = self.blocks[slot / BLOCK_SLOTS].as_ref()?;
            let age = block.frames[slot % BLOCK_SLOTS].saturating_sub(base);
            Some(block.tracks[slot % BLOCK_SLOTS].prefetch(age as u8 as usize, size))
        });
        std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
    }

    /// Each slot that has a version, and the frame of its latest.
    pub(super) fn latest_frames(&self) -> impl Iterator<Item = (usize, u64)> {
        let blocks = (0..).step_by(BLOCK_SLOTS).zip(&self.blocks);
        blocks
            .filter_map(|(first, block)| Some((first..).zip(block.as_ref()?.frames)))
            .flatten()
            .filter(|&(_, frame)| frame > 0)
    }
}

const HEADER_BYTES: usize = 12;
const FRAME_SHIFT: u32 = 10;

/// Frames stay below this, to fit a stamp.
pub(crate) const FRAME_LIMIT: u64 = 1 << (u64::BITS - FRAME_SHIFT);

/// One cell's versions, in order of frame and end to end in one buffer. Each has a stamp of 8 bytes
/// (frame, ramp and state), a generation of 4 bytes, and the value, whose size the caller knows.
#[derive(Default)]
pub(super) struct Track(Vec<u8>);

/// What a cell held in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version<'a> {
    pub(super) frame: u64,
    /// Over how many frames before `frame` the value moved here, for interpolation.
    pub(super) ramp: u8,
    pub(super) held: Option<Held<'a>>,
    /// If an entity is absent because it has left sight, its generation; otherwise 0.
    pub(super) left_sight: u32,
}

impl Track {
    #[inline(always)]
    fn frame_at(&self, offset: usize) -> u64 {
        self.stamp_at(offset) >> FRAME_SHIFT
    }

    #[inline(always)]
    fn stamp_at(&self, offset: usize) -> u64 {
        load(&self.0, offset)
    }

    #[inline(always)]
    fn version_at(&self, offset: usize, size: usize) -> Version<'_> {
        let stamp = self.stamp_at(offset);
        let (header, bytes) = self.0[offset..offset + HEADER_BYTES + size].split_at(HEADER_BYTES);
        let generation = u32::from_le_bytes([header[8], header[9], header[10], header[11]]);
        Version {
            left_sight: if stamp & 1 == 0 { generation } else { 0 },
            frame: stamp >> FRAME_SHIFT,
            ramp: (stamp >> 2) as u8,
            held: (stamp & 1 != 0).then_some(Held {
                generation,
                enabled: stamp & 2 != 0,
                bytes,
            }),
        }
    }

    /// Where the versions after `frame` begin.
    #[inline(always)]
    fn offset_after(&self, frame: u64, size: usize) -> usize {
        let (stride, end) = (HEADER_BYTES + size, self.0.len());
        if end == 0 {
            return 0;
        }
        // A frame has one version at most, so this guess is never too far; for a value that changes
        // in every frame it is right.
        let later_max = self.frame_at(end - stride).saturating_sub(frame);
        let mut offset =
            (end as u64).saturating_sub(later_max.saturating_mul(stride as u64)) as usize;
        while offset < end && self.frame_at(offset) <= frame {
            offset += stride;
        }
        offset
    }

    #[inline(always)]
    pub(super) fn latest(&self, size: usize) -> Option<Version<'_>> {
        let offset = self.0.len().checked_sub(HEADER_BYTES + size)?;
        Some(self.version_at(offset, size))
    }

    /// Reads from the latest version and from the one `age` before it. Doing so for many tracks in
    /// a short loop lets their cache misses overlap.
    #[inline(always)]
    pub(super) fn prefetch(&self, age: usize, size: usize) -> u8 {
        let byte = |back: usize| {
            let offset = self.0.len().saturating_sub(back * (HEADER_BYTES + size));
            self.0.get(offset).copied().unwrap_or(0)
        };
        byte(1) ^ byte(age + 1)
    }

    /// The last version up to `frame`.
    #[inline(always)]
    pub(super) fn as_of(&self, frame: u64, size: usize) -> Option<Version<'_>> {
        self.split(frame, size).0
    }

    /// The last version up to `frame`, and those after it.
    #[inline(always)]
    pub(super) fn split(
        &self,
        frame: u64,
        size: usize,
    ) -> (Option<Version<'_>>, impl Iterator<Item = Version<'_>>) {
        let (stride, first) = (HEADER_BYTES + size, self.offset_after(frame, size));
        let offsets = std::iter::successors(Some(first), move |offset| Some(offset + stride));
        let later = offsets.take_while(|&offset| offset < self.0.len());
        let version = move |offset| self.version_at(offset, size);
        (first.checked_sub(stride).map(version), later.map(version))
    }

    /// Adds a version, unless its frame has one. Room is made first by forgetting what no frame
    /// from `floor` on needs.
    #[inline]
    pub(super) fn insert(&mut self, version: Version<'_>, size: usize, floor: u64) {
        let stride = HEADER_BYTES + size;
        if self.0.capacity() - self.0.len() < stride {
            self.forget(floor, size);
            // Spare room keeps the cost of forgetting constant for each version.
            let spare = (self.0.len() / stride / 2 + 1) * stride;
            if self.0.capacity() - self.0.len() < spare {
                self.0.reserve_exact((self.0.len()).max(stride));
            }
        }
        let offset = self.offset_after(version.frame, size);
        if offset > 0 && self.frame_at(offset - stride) == version.frame {
            return;
        }
        let state = version
            .held
            .map_or(0, |held| 1 | u64::from(held.enabled) << 1);
        let stamp = version.frame << FRAME_SHIFT | u64::from(version.ramp) << 2 | state;
        let end = self.0.len();
        self.0.extend_from_slice(&stamp.to_le_bytes());
        match version.held {
            Some(held) => {
                self.0.extend_from_slice(&held.generation.to_le_bytes());
                self.0.extend_from_slice(held.bytes);
            }
            None => {
                self.0.extend_from_slice(&version.left_sight.to_le_bytes());
                self.0.resize(end + stride, 0);
            }
        }
        if offset < end {
            self.0[offset..].rotate_right(stride);
        }
    }

    fn forget(&mut self, floor: u64, size: usize) {
        let needless = self.offset_after(floor, size);
        self.0.drain(..needless.saturating_sub(HEADER_BYTES + size));
    }

    /// Forgets as `insert` does, and an absence from before `floor` too, and gives the memory back.
    pub(super) fn shrink(&mut self, floor: u64, size: usize) {
        self.forget(floor, size);
        if self
            .latest(size)
            .is_some_and(|it| it.held.is_none() && it.frame < floor)
        {
            self.0.clear();
        }
        self.0.shrink_to_fit();
    }

    #[inline(always)]
    pub(super) fn memory_bytes(&self) -> usize {
        self.0.capacity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn versions_in_any_order_answer_as_a_map_does_from_the_floor_on() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut track, mut model) = (Track::default(), BTreeMap::new());
            for now in 40..400_u64 {
                let (floor, frame) = (now - 20, now - random.u64(..30));
                if random.u64(..50) <= seed {
                    let bytes = &frame.to_le_bytes()[..3];
                    let held = (frame % 7 != 0).then_some(Held {
                        generation: frame as u32,
                        enabled: frame % 3 == 0,
                        bytes,
                    });
                    let ramp = frame as u8;
                    track.insert(
                        Version {
                            frame,
                            ramp,
                            held,
                            left_sight: 0,
                        },
                        3,
                        floor,
                    );
                    model.insert(frame, held.map(|held| (held.enabled, bytes.to_vec())));
                }
                for asked in floor..=now {
                    let found = track.as_of(asked, 3).map(|version| {
                        let held = version.held.map(|held| (held.enabled, held.bytes.to_vec()));
                        (version.frame, held)
                    });
                    let expected = model.range(..=asked).next_back();
                    let expected = expected.map(|(&frame, held)| (frame, held.clone()));
                    assert_eq!(found, expected, "seed {seed}");
                }
                assert!(track.memory_bytes() <= 64 * 15, "seed {seed}");
            }
        }
    }
}
