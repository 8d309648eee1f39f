//! The changes to part of a page since a baseline, in bits.
//!
//! A chunk is a header and a *section* for each column that changed: which slots, whether each now
//! holds the component, and the values. The entity column comes first.
//!
//! In a schema with secrets, a chunk instead has some cells that one client lacks, from any pages.

use super::bits::{BitReader, BitWriter, Malformed, bit_length};
use super::blocks::ColumnPage;
use super::history::History;
use super::journal::{Baseline, Journal, UndoLog};
use super::layout::{Cell, ENTITY_COLUMN, Key, Layout, PAGE_MAX, Part, SINGLETON_PAGE};
use super::residuals::Rows;
use crate::varint::put_varint;
use mecs_runtime::delta::PAGE_SLOTS;
use mecs_runtime::primitives::Entity;
use std::ops::Range;

/// Numbers in a header are expected to be small.
const AGE_ORDER: u32 = 3;
const COUNT_ORDER: u32 = 2;
const SPAN_ORDER: u32 = 10;

/// What a client is told of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fact {
    /// It holds what the journal says.
    Present,
    Absent,
    /// The entity of this generation has left sight.
    Hidden(u32),
    /// The entity of this generation lost its slot while out of sight. It follows the cell's own fact.
    Replaced(u32),
}

pub(super) struct ChunkHeader {
    /// The number that its slots count from.
    pub(super) origin: usize,
    pub(super) slots: Range<usize>,
    /// The frame whose values are the bases.
    pub(super) base: Option<u64>,
    /// Those with a [`Fact::Replaced`].
    pub(super) replaced: Vec<Entity>,
}

/// One column of a chunk. Its buffers are kept from one use to the next.
#[derive(Default)]
pub(super) struct Section {
    pub(super) column: usize,
    /// Each slot, and if it holds the component, whether that is enabled.
    pub(super) slots: Vec<(usize, Option<bool>)>,
    /// The values of those that hold it.
    pub(super) rows: Rows,
}

impl Section {
    /// Appends a chunk to `out`, and reports each section's column, cells and bits.
    pub(super) fn write_chunk(
        &mut self,
        journal: &Journal,
        (page, part): (usize, Part),
        (baseline, frame): (Baseline, u64),
        out: &mut Vec<u8>,
        mut report: impl FnMut(usize, usize, usize),
    ) {
        let layout = &journal.layout;
        put_varint(out, page as u64 + 1);
        let mut writer = BitWriter::new(out);
        let base = baseline.has_values.then_some(baseline.frame);
        writer.code(age(layout, base, frame), AGE_ORDER);
        let depth = layout.whole_page().size_bits - part.size_bits;
        writer.code(depth.into(), 0);
        writer.bits((part.start >> part.size_bits).into(), depth);
        let (cells, mut next_column) = (part.cells(), 0);
        for column_page in journal.table.of_page(page) {
            let column = &layout.columns[column_page.column];
            let (slots, since) = if column_page.column != ENTITY_COLUMN {
                (layout.slots_of(column_page.column, &cells), baseline.frame)
            } else if layout.splits_entity(part) {
                // The client may lack the part that has the entity, and must know whose these are.
                (layout.slots(&cells), 0)
            } else {
                (layout.slots(&cells), baseline.frame)
            };
            let has_values = baseline.has_values && column_page.column != ENTITY_COLUMN;
            self.gather(
                column_page,
                column.size,
                slots,
                Baseline {
                    frame: since,
                    has_values,
                },
            );
            if self.slots.is_empty() {
                continue;
            }
            self.column = column_page.column;
            let bits = self.write(layout, layout.slots(&cells), &mut next_column, &mut writer);
            report(self.column, self.slots.len(), bits);
        }
        writer.code(0, 1);
        writer.finish();
    }

    /// Appends a chunk with these facts, which are in order, and reports each section's column and bits.
    pub(super) fn write_facts(
        &mut self,
        journal: &Journal,
        facts: &[(Key, Fact)],
        (base, frame): (Option<u64>, u64),
        out: &mut Vec<u8>,
        mut report: impl FnMut(usize, usize),
    ) {
        let origin = facts[0].0.number();
        let span = facts[facts.len() - 1].0.number() - origin + 1;
        put_varint(out, origin as u64 + 1);
        let (mut writer, mut next_column) = (BitWriter::new(out), 0);
        writer.code(age(&journal.layout, base, frame), AGE_ORDER);
        writer.code(span as u64 - 1, SPAN_ORDER);
        for &(key, fact) in facts {
            if let Fact::Replaced(generation) = fact {
                writer.flag(true);
                writer.code((key.number() - origin) as u64, 0);
                writer.bits(generation.into(), u32::BITS);
            }
        }
        writer.flag(false);
        let columns = facts.iter().map(|(key, _)| key.column());
        while let Some(column) = columns.clone().filter(|&it| it >= next_column).min() {
            self.column = column;
            self.slots.clear();
            self.rows.start(journal.layout.columns[column].size);
            let base = base.filter(|_| column != ENTITY_COLUMN);
            for &(key, fact) in facts.iter().filter(|(key, _)| key.column() == column) {
                let enabled = match fact {
                    Fact::Replaced(_) => continue,
                    Fact::Absent => None,
                    Fact::Present => journal.with_base(key.cell(), base).map(|(held, base)| {
                        self.rows.push(held.bytes, base);
                        held.enabled
                    }),
                    Fact::Hidden(generation) => {
                        self.rows.push(&generation.to_le_bytes(), None);
                        Some(false)
                    }
                };
                self.slots.push((key.number() - origin, enabled));
            }
            report(
                column,
                self.write(&journal.layout, 0..span, &mut next_column, &mut writer),
            );
        }
        writer.code(0, 1);
        writer.finish();
    }

    /// Returns how many bits it took.
    fn write(
        &mut self,
        layout: &Layout,
        slots: Range<usize>,
        next_column: &mut usize,
        writer: &mut BitWriter<'_>,
    ) -> usize {
        let (start, column) = (writer.position(), &layout.columns[self.column]);
        writer.code((self.column - *next_column + 1) as u64, 1);
        *next_column = self.column + 1;
        self.write_slots(slots, column.enableable, writer);
        self.rows.write(column, writer);
        writer.position() - start
    }

    fn gather(
        &mut self,
        column_page: &ColumnPage<UndoLog>,
        size: usize,
        slots: Range<usize>,
        baseline: Baseline,
    ) {
        self.slots.clear();
        self.rows.start(size);
        column_page.visit_changes(slots, baseline, |slot, held, base| {
            self.slots.push((slot, held.map(|held| held.enabled)));
            if let Some(held) = held {
                self.rows.push(held.bytes, base);
            }
        });
    }

    fn write_slots(&self, range: Range<usize>, enableable: bool, writer: &mut BitWriter<'_>) {
        let count = self.slots.len();
        writer.code(count as u64 - 1, COUNT_ORDER);
        if count < range.len() {
            let is_one_run = self.slots[count - 1].0 - self.slots[0].0 == count - 1;
            writer.flag(is_one_run);
            let (order, mut next) = (gap_order(range.len(), count), range.start);
            for &(slot, _) in &self.slots[..if is_one_run { 1 } else { count }] {
                writer.code((slot - next) as u64, order);
                next = slot + 1;
            }
        }
        let are_all_enabled = self.slots.iter().all(|&(_, state)| state == Some(true));
        writer.flag(are_all_enabled);
        for &(_, state) in self.slots.iter().filter(|_| !are_all_enabled) {
            writer.flag(state.is_some());
            if let (Some(enabled), true) = (state, enableable) {
                writer.flag(enabled);
            }
        }
    }

    /// Reads the section that follows column `previous`. Returns false at the end of the chunk.
    pub(super) fn read(
        &mut self,
        history: &History,
        header: &ChunkHeader,
        previous: Option<usize>,
        reader: &mut BitReader<'_>,
    ) -> Result<bool, Malformed> {
        let Some(gap) = reader.code(1)?.checked_sub(1) else {
            reader.align();
            return Ok(false);
        };
        let layout = &history.layout;
        let index = gap.saturating_add(previous.map_or(0, |column| column as u64 + 1));
        self.column = usize::try_from(index).unwrap_or(usize::MAX);
        let column = (layout.columns.get(self.column)).ok_or(Malformed("no such component"))?;
        self.read_slots(header.slots.clone(), column.enableable, reader)?;
        let first = header.cell(self.slots[0].0, self.column);
        if column.is_singleton != (first.page == SINGLETON_PAGE)
            || column.is_singleton && (first.slot, &self.slots[..]) != (0, &[(0, Some(true))])
        {
            return Err(Malformed("a singleton is out of place"));
        }
        self.rows.start(column.size);
        let base = header.base.filter(|_| self.column != ENTITY_COLUMN);
        let slots = self.slots.iter().map(|&(slot, _)| slot);
        match (base, history.table.get(first.page, self.column)) {
            (Some(base), _) if layout.has_secrets => {
                history.prefetch(slots.map(|slot| header.cell(slot, self.column)), base);
            }
            (Some(base), Some(column_page)) => column_page.prefetch(slots, base, column.size),
            _ => {}
        }
        for &(slot, _) in self.slots.iter().filter(|(_, state)| state.is_some()) {
            let base = base.and_then(|frame| history.as_of(header.cell(slot, self.column), frame));
            self.rows.push_base(base.map(|base| base.bytes));
        }
        self.rows.read(column, reader)?;
        Ok(true)
    }

    fn read_slots(
        &mut self,
        range: Range<usize>,
        enableable: bool,
        reader: &mut BitReader<'_>,
    ) -> Result<(), Malformed> {
        let below = |number: u64, limit: usize| match number < limit as u64 {
            true => Ok(number as usize),
            false => Err(Malformed("a slot is outside its chunk")),
        };
        let count = below(reader.code(COUNT_ORDER)?, range.len().min(PAGE_SLOTS))? + 1;
        let gap_count = match count < range.len() {
            true if reader.flag()? => 1,
            true => count,
            false => 0,
        };
        let (order, mut next) = (gap_order(range.len(), count), range.start);
        self.slots.clear();
        for index in 0..count {
            let gap = if index < gap_count {
                reader.code(order)?
            } else {
                0
            };
            next += below(gap, range.end - next)? + 1;
            self.slots.push((next - 1, Some(true)));
        }
        if !reader.flag()? {
            for (_, state) in &mut self.slots {
                *state = match reader.flag()? {
                    true => Some(!enableable || reader.flag()?),
                    false => None,
                };
            }
        }
        Ok(())
    }
}

fn age(layout: &Layout, base: Option<u64>, frame: u64) -> u64 {
    base.map_or(0, |base| (frame - base) * layout.interval)
}

/// The order that suits the gaps between `count` slots scattered over `span`.
fn gap_order(span: usize, count: usize) -> u32 {
    bit_length(((span - count) / (count + 1)) as u64).saturating_sub(1)
}

impl ChunkHeader {
    /// Reads what follows the chunk's first number, `mark`, which is not zero.
    pub(super) fn read(
        layout: &Layout,
        mark: u64,
        frame: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, Malformed> {
        let age = reader.code(AGE_ORDER)?;
        let out_of_range = Malformed("a chunk's header is out of range");
        let base = frame.checked_sub(age).ok_or(out_of_range)?;
        let (origin, slots) = if layout.has_secrets {
            (mark - 1, 0..reader.code(SPAN_ORDER)?.saturating_add(1))
        } else {
            let (depth, page_bits) = (reader.code(0)?, layout.whole_page().size_bits);
            let size_bits = u64::from(page_bits)
                .checked_sub(depth)
                .ok_or(out_of_range)? as u32;
            let start = (reader.bits(depth as u32)? as u32) << size_bits;
            let slots = layout.slots(&Part { start, size_bits }.cells());
            (
                (mark - 1).saturating_mul(PAGE_SLOTS as u64),
                slots.start as u64..slots.end as u64,
            )
        };
        let end = origin.saturating_add(slots.end);
        if end > (PAGE_MAX as u64 + 1) * PAGE_SLOTS as u64 || usize::try_from(end).is_err() {
            return Err(out_of_range);
        }
        let mut header = Self {
            origin: origin as usize,
            slots: slots.start as usize..slots.end as usize,
            base: (age != 0).then_some(base),
            replaced: Vec::new(),
        };
        while layout.has_secrets && reader.flag()? {
            let slot = Some(reader.code(0)?).filter(|slot| slots.contains(slot));
            let cell = slot.map(|slot| header.cell(slot as usize, ENTITY_COLUMN));
            let cell = (cell.filter(|it| it.page != SINGLETON_PAGE)).ok_or(out_of_range)?;
            let generation = reader.bits(u32::BITS)? as u32;
            (header.replaced).push(Entity::new(cell.world_slot(), generation));
        }
        Ok(header)
    }

    #[inline]
    pub(super) fn cell(&self, slot: usize, column: usize) -> Cell {
        Cell::numbered(self.origin + slot, column)
    }
}
