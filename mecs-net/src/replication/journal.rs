//! The server's record of every replicated cell: its value, the frame of its last change, and its
//! recent old values.
//!
//! Cells are kept in blocks of 64. Each block has an undo log, with one step for each frame in
//! which it changed, and a step holds the values that the frame overwrote. A frame's changes thus
//! lie together in memory, which matters on a busy host, where each match's memory is out of the
//! cache.
//!
//! The value of every cell in every frame from `floor` on can be recovered. For earlier frames only
//! the frame of each cell's last change is known, and not even that in a block that `tidy` has
//! freed. The floor only rises, and the undo logs together hold at most twice
//! [`HISTORY_BYTES_MAX`] besides the latest frame.

use super::blocks::{BLOCK_SLOTS, BlockTable, ColumnPage};
use super::layout::{Cell, Layout};
use mecs_runtime::delta::{Bits, Held};
use mecs_runtime::reflect::SchemaInfo;
use std::collections::VecDeque;
use std::ops::Range;

/// The floor rises, whatever clients have acknowledged, when the frames above it have overwritten
/// more than this. A client that lags further then gets whole values in place of differences.
const HISTORY_BYTES_MAX: u64 = 32 << 20;

pub(super) struct Journal {
    pub(super) layout: Layout,
    pub(super) table: BlockTable<UndoLog>,
    floor: u64,
    usage: Usage,
    /// The frames from the floor on, each with the bytes that had been written by its end.
    frame_ends: VecDeque<(u64, u64)>,
}

/// Which changes a chunk holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Baseline {
    /// Every cell that changed after this frame is in the chunk.
    pub(super) frame: u64,
    /// Whether values are differences from those of that frame.
    pub(super) has_values: bool,
}

impl Journal {
    pub(super) fn new(info: &'static SchemaInfo<'static>, interval: u64) -> Self {
        Self {
            layout: Layout::new(info, interval),
            table: BlockTable::new(),
            floor: 0,
            usage: Usage::default(),
            frame_ends: VecDeque::new(),
        }
    }

    pub(super) fn floor(&self) -> u64 {
        self.floor
    }

    #[inline]
    pub(super) fn latest(&self, cell: Cell) -> Option<Held<'_>> {
        self.table.block(cell)?.latest(cell.slot % BLOCK_SLOTS)
    }

    /// What a cell holds, and what it held in the frame `base`, since which it has changed.
    #[inline]
    pub(super) fn with_base(
        &self,
        cell: Cell,
        base: Option<u64>,
    ) -> Option<(Held<'_>, Option<&[u8]>)> {
        let (block, cell) = (self.table.block(cell)?, cell.slot % BLOCK_SLOTS);
        Some((
            block.latest(cell)?,
            base.and_then(|base| block.base(cell, base)),
        ))
    }

    /// Frames come in order, and so do a column's slots within a frame.
    #[inline]
    pub(super) fn set(&mut self, cell: Cell, held: Option<Held<'_>>, frame: u64) {
        let new = || UndoLog::new(self.layout.columns[cell.column].size);
        let block = self.table.block_or_insert(cell, new);
        block.set(
            cell.slot % BLOCK_SLOTS,
            held,
            frame,
            self.floor,
            &mut self.usage,
        );
    }

    /// Ends `frame`, and allows forgetting what came before `floor`, or more if that is too much.
    pub(super) fn end_frame(&mut self, frame: u64, floor: u64) {
        let written = self.usage.written_bytes;
        self.frame_ends.push_back((frame, written));
        let is_too_old =
            |&mut (frame, end): &mut (u64, u64)| frame < floor || written - end > HISTORY_BYTES_MAX;
        let mut wanted_bytes = 0;
        while let Some((_, end)) = self.frame_ends.pop_front_if(is_too_old) {
            wanted_bytes = written - end;
        }
        self.floor = self.frame_ends[0].0;

        // A block drops its old steps when it next changes. Those that have stopped changing wait
        // for `tidy`, unless they hold too much.
        if written - self.usage.freed_bytes
            > wanted_bytes.max(HISTORY_BYTES_MAX) + HISTORY_BYTES_MAX
        {
            for block in self.table.blocks_mut() {
                block.release(self.floor, &mut self.usage);
            }
        }
    }

    /// Frees one page's old steps, and its blocks that have long been empty, as every client knows from
    /// the frames up to `covered`. Returns the page if it has no block left.
    pub(super) fn tidy(&mut self, covered: u64) -> Option<usize> {
        let long_ago = self.floor.saturating_sub(self.layout.baseline_age_max);
        let mut is_empty = true;
        for (_, place) in self.table.next_page_mut() {
            if let Some(block) = place {
                block.release(long_ago, &mut self.usage);
            }
            place.take_if(|block| block.present == 0 && block.newest <= long_ago.min(covered));
            is_empty &= place.is_none();
        }
        is_empty.then(|| self.table.turn())
    }

    /// Whether any of a page's `cells` changed after `frame`.
    pub(super) fn changed_after(&self, page: usize, cells: &Range<u32>, frame: u64) -> bool {
        self.table.of_page(page).iter().any(|column_page| {
            let slots = self.layout.slots_of(column_page.column, cells);
            column_page.count_changes(slots, frame).0 > 0
        })
    }
}

impl ColumnPage<UndoLog> {
    /// The blocks that have some of `slots`: each one's first slot, and which of its cells those are.
    #[inline]
    fn blocks_of(&self, slots: Range<usize>) -> impl Iterator<Item = (usize, &UndoLog, u64)> {
        (slots.start / BLOCK_SLOTS..slots.end.div_ceil(BLOCK_SLOTS)).filter_map(move |index| {
            let first = index * BLOCK_SLOTS;
            let from_start = u64::MAX << slots.start.saturating_sub(first);
            let up_to_end = u64::MAX >> (first + BLOCK_SLOTS).saturating_sub(slots.end);
            Some((
                first,
                self.blocks[index].as_deref()?,
                from_start & up_to_end,
            ))
        })
    }

    /// How many of `slots` changed after `since`, and the frame of the latest such change, or 0.
    pub(super) fn count_changes(&self, slots: Range<usize>, since: u64) -> (u32, u64) {
        let blocks = self.blocks_of(slots);
        let changes = blocks.map(|(_, block, cells)| block.changes(cells, since));
        changes.fold((0, 0), |(count, newest), (changed, frame)| {
            (count + changed.count_ones(), newest.max(frame))
        })
    }

    /// Visits those of `slots` that changed after a baseline, in order, with what each holds and its base.
    #[inline]
    pub(super) fn visit_changes(
        &self,
        slots: Range<usize>,
        baseline: Baseline,
        mut visit: impl FnMut(usize, Option<Held<'_>>, Option<&[u8]>),
    ) {
        for (first, block, cells) in self.blocks_of(slots) {
            let (changed, _) = block.changes(cells, baseline.frame);
            if changed != 0 {
                let with_bases = if baseline.has_values { changed } else { 0 };
                let bases = block.bases(with_bases, baseline.frame);
                for cell in Bits(changed) {
                    visit(first + cell, block.latest(cell), bases[cell]);
                }
            }
        }
    }
}

/// One block of 64 cells. A set of its cells is a `u64`, with a bit for each.
pub(super) struct UndoLog {
    size: usize,
    present: u64,
    enabled: u64,
    /// The cells that have a place in `values`. One gets it with its first value, and keeps it.
    placed: u64,
    places: [u8; BLOCK_SLOTS],
    values: Vec<u8>,
    generations: [u32; BLOCK_SLOTS],
    /// The frame of the latest change, or 0.
    newest: u64,
    steps: VecDeque<Step>,
    /// The frame of the last step that was dropped, or 0.
    forgotten: u64,
    /// For a cell that no step has: the frame of its last change, or 0.
    changed_at: [u64; BLOCK_SLOTS],
}

/// A frame in which the block changed.
struct Step {
    frame: u64,
    changed: u64,
    /// Those of the changed that held a value before, and these values in order of cell.
    overwritten: u64,
    old_values: Vec<u8>,
}

impl Step {
    #[inline(always)]
    fn old_value(&self, cell: usize, size: usize) -> &[u8] {
        let place = (self.overwritten & !(u64::MAX << cell)).count_ones() as usize;
        &self.old_values[place * size..][..size]
    }
}

/// The bytes that the steps of some logs have ever taken, and how many of them are free again.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) written_bytes: u64,
    pub(super) freed_bytes: u64,
}

impl UndoLog {
    /// For values of `size` bytes.
    pub(super) fn new(size: usize) -> Self {
        Self {
            size,
            present: 0,
            enabled: 0,
            placed: 0,
            places: [0; BLOCK_SLOTS],
            values: Vec::new(),
            generations: [0; BLOCK_SLOTS],
            newest: 0,
            steps: VecDeque::new(),
            forgotten: 0,
            changed_at: [0; BLOCK_SLOTS],
        }
    }

    #[inline(always)]
    fn offset(&self, cell: usize) -> usize {
        usize::from(self.places[cell]) * self.size
    }

    #[inline(always)]
    pub(super) fn latest(&self, cell: usize) -> Option<Held<'_>> {
        (self.present >> cell & 1 != 0).then(|| Held {
            generation: self.generations[cell],
            enabled: self.enabled >> cell & 1 != 0,
            bytes: &self.values[self.offset(cell)..][..self.size],
        })
    }

    /// Frames come in order, and so do a frame's cells. Values from before `floor` may be forgotten.
    #[inline]
    pub(super) fn set(
        &mut self,
        cell: usize,
        held: Option<Held<'_>>,
        frame: u64,
        floor: u64,
        usage: &mut Usage,
    ) {
        if frame != self.newest {
            let old_values = self.forget(floor, usage);
            usage.written_bytes += size_of::<Step>() as u64;
            self.steps.push_back(Step {
                frame,
                changed: 0,
                overwritten: 0,
                old_values,
            });
            self.newest = frame;
        }
        let (bit, offset, last) = (1 << cell, self.offset(cell), self.steps.len() - 1);
        let step = &mut self.steps[last];
        debug_assert!(step.changed < bit, "a frame's cells are out of order");
        step.changed |= bit;
        if self.present & bit != 0 {
            step.overwritten |= bit;
            usage.written_bytes += self.size as u64;
            (step.old_values).extend_from_slice(&self.values[offset..][..self.size]);
        }
        let Some(held) = held else {
            self.present &= !bit;
            return;
        };
        self.present |= bit;
        self.enabled = self.enabled & !bit | u64::from(held.enabled) << cell;
        self.generations[cell] = held.generation;
        if self.placed & bit != 0 {
            self.values[offset..][..self.size].copy_from_slice(held.bytes);
        } else {
            self.places[cell] = self.placed.count_ones() as u8;
            self.placed |= bit;
            self.values.extend_from_slice(held.bytes);
        }
    }

    /// Drops the steps up to `floor`, and returns an empty buffer for the next.
    fn forget(&mut self, floor: u64, usage: &mut Usage) -> Vec<u8> {
        let mut spare = Vec::new();
        while let Some(step) = self.steps.pop_front_if(|step| step.frame <= floor) {
            let changed_again = self.steps.front().map_or(0, |next| next.changed);
            for cell in Bits(step.changed & !changed_again) {
                self.changed_at[cell] = step.frame;
            }
            usage.freed_bytes += (size_of::<Step>() + step.old_values.len()) as u64;
            (self.forgotten, spare) = (step.frame, step.old_values);
        }
        spare.clear();
        spare
    }

    /// Frees the steps up to `floor`, and the room for them if the block has not changed since.
    pub(super) fn release(&mut self, floor: u64, usage: &mut Usage) {
        self.forget(floor, usage);
        if self.newest <= floor {
            self.steps.shrink_to_fit();
        }
    }

    /// Which of `cells` changed after the frame `since`, and the frame of the latest such change, or 0.
    #[inline]
    pub(super) fn changes(&self, cells: u64, since: u64) -> (u64, u64) {
        let (mut changed, mut newest) = (0, 0);
        if self.newest <= since {
            return (changed, newest);
        }
        let steps = self.steps.iter().rev();
        for step in steps.take_while(|step| step.frame > since) {
            changed |= step.changed & cells;
            if changed != 0 {
                newest = step.frame.max(newest);
            }
        }
        if since < self.forgotten {
            for cell in Bits(cells & !changed).filter(|&cell| self.changed_at[cell] > since) {
                changed |= 1 << cell;
                newest = newest.max(self.changed_at[cell]);
            }
        }
        (changed, newest)
    }

    /// As `bases`, for one cell.
    #[inline]
    fn base(&self, cell: usize, base: u64) -> Option<&[u8]> {
        let step = self
            .steps
            .iter()
            .find(|step| step.frame > base && step.changed >> cell & 1 != 0)?;
        (step.overwritten >> cell & 1 != 0).then(|| step.old_value(cell, self.size))
    }

    /// What each of `cells` held in the frame `base`. Each must have changed since, and `base`
    /// must not be below the floor.
    #[inline]
    pub(super) fn bases(&self, mut cells: u64, base: u64) -> [Option<&[u8]>; BLOCK_SLOTS] {
        let mut bases = [None; BLOCK_SLOTS];
        let later = self.steps.partition_point(|step| step.frame <= base);
        for step in self.steps.range(later..) {
            for cell in Bits(cells & step.overwritten) {
                bases[cell] = Some(step.old_value(cell, self.size));
            }
            cells &= !step.changed;
            if cells == 0 {
                break;
            }
        }
        bases
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cell's generation, whether it is enabled, and its value.
    type Content = Option<(u32, bool, [u8; 3])>;

    fn held(content: &Content) -> Option<Held<'_>> {
        content.as_ref().map(|(generation, enabled, bytes)| Held {
            generation: *generation,
            enabled: *enabled,
            bytes,
        })
    }

    #[test]
    fn it_answers_as_a_copy_of_every_frame_does_and_keeps_only_what_the_floor_needs() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut log, mut floor) = (UndoLog::new(3), 0);
            let usage = &mut Usage::default();
            // By frame: each cell's content, and the frame of its last change.
            let mut frames = vec![[(None, 0); BLOCK_SLOTS]];
            for frame in 1..150_u64 {
                floor = floor.max(frame.saturating_sub(random.u64(1..40)));
                let mut now: [(Content, u64); BLOCK_SLOTS] = frames[frame as usize - 1];
                let is_resting = frame % 60 > 35;
                for (cell, state) in now.iter_mut().enumerate() {
                    if !is_resting && random.u64(..1600) <= seed * seed {
                        let value = (random.u32(..), random.bool(), [random.u8(..); 3]);
                        *state = ((random.u8(..4) > 0).then_some(value), frame);
                        log.set(cell, held(&state.0), frame, floor, usage);
                        assert!(log.steps[0].frame > floor, "seed {seed}");
                    }
                    assert_eq!(log.latest(cell), held(&state.0), "seed {seed}");
                }
                frames.push(now);
                log.release(floor, usage);
                assert_eq!(
                    usage.written_bytes == usage.freed_bytes,
                    log.steps.is_empty()
                );
                assert_eq!(log.steps.capacity() == 0, log.newest <= floor);

                for since in [random.u64(..=frame), random.u64(floor..=frame)] {
                    let asked = random.u64(..) | random.u64(..);
                    let later = || Bits(asked).filter(|&cell| now[cell].1 > since);
                    let changed = later().map(|cell| 1 << cell).sum();
                    let newest = later().map(|cell| now[cell].1).max().unwrap_or(0);
                    assert_eq!(log.changes(asked, since), (changed, newest), "seed {seed}");
                    for cell in later().filter(|_| since >= floor) {
                        let base = held(&frames[since as usize][cell].0).map(|held| held.bytes);
                        assert_eq!(log.bases(changed, since)[cell], base, "seed {seed}");
                    }
                }
            }
        }
    }
}
