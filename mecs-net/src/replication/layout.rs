//! How a schema's replicated state is numbered on the wire.
//!
//! Column 0 holds each entity's generation. The replicated components and singletons follow in the
//! order of the schema's table, so two schemas that differ only in what is not replicated agree.
//! Page 0 holds the singletons in its first slot, and page `n + 1` is the world's page `n`.

use mecs_runtime::delta::{self, Held, PAGE_SLOTS};
use mecs_runtime::reflect::{ComponentId, SchemaInfo, Storage};
use std::ops::Range;

pub(super) const ENTITY_COLUMN: usize = 0;
pub(super) const SINGLETON_PAGE: usize = 0;
pub(super) const PAGE_MAX: usize = u32::MAX as usize / PAGE_SLOTS;
const SLOT_BITS: u32 = PAGE_SLOTS.ilog2();

pub(super) struct Layout {
    pub(super) columns: Vec<Column>,
    /// By component id; meaningful for the replicated.
    column_of: Vec<usize>,
    column_bits: u32,
    /// The most frames that a baseline for differences may lie in the past.
    pub(super) baseline_age_max: u64,
    /// How many frames on the wire each of this end's is. It is 1 on a client.
    pub(super) interval: u64,
    /// Whether clients may get different state, so that chunks list cells in place of pages.
    pub(super) has_secrets: bool,
}

pub(super) struct Column {
    pub(super) name: &'static str,
    /// `None` for the entity column.
    pub(super) id: Option<ComponentId>,
    pub(super) size: usize,
    pub(super) enableable: bool,
    pub(super) is_singleton: bool,
    pub(super) is_owner_only: bool,
    pub(super) scalars: Vec<Range<usize>>,
}

/// What one component has cost on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentTraffic {
    /// The component or singleton. `Entity` stands for spawns and despawns.
    pub name: &'static str,
    /// Its share of the state, with what was sent more than once.
    pub bytes: u64,
}

impl Layout {
    pub(super) fn new(info: &'static SchemaInfo<'static>, interval: u64) -> Self {
        let generation = 0..size_of::<u32>();
        let mut columns = vec![Column {
            name: "Entity",
            id: None,
            size: generation.len(),
            // A disabled entity is one that has left sight.
            enableable: info.has_secrets(),
            is_singleton: false,
            is_owner_only: false,
            scalars: vec![generation],
        }];
        let mut column_of = Vec::new();
        for (id, component) in info.components() {
            column_of.push(columns.len());
            if component.replicate {
                columns.push(Column {
                    name: component.name,
                    id: Some(id),
                    size: info[component.ty].size,
                    enableable: component.enableable,
                    is_singleton: component.storage == Storage::Singleton,
                    is_owner_only: component.owner_only,
                    scalars: delta::scalars(info.types, component.ty),
                });
            }
        }
        Self {
            column_bits: columns.len().next_power_of_two().ilog2(),
            columns,
            column_of,
            baseline_age_max: u64::from(info.tick_rate).max(64) / interval,
            interval,
            has_secrets: info.has_secrets(),
        }
    }

    /// The column of a replicated component.
    pub(super) fn column_of(&self, id: ComponentId) -> usize {
        self.column_of[id.index()]
    }

    #[inline]
    pub(super) fn cell(&self, column: usize, slot: u32) -> Cell {
        let page = slot as usize / PAGE_SLOTS + 1;
        Cell {
            page: if self.columns[column].is_singleton {
                SINGLETON_PAGE
            } else {
                page
            },
            column,
            slot: slot as usize % PAGE_SLOTS,
        }
    }

    pub(super) fn traffic(&self, bits: &[u64]) -> Vec<ComponentTraffic> {
        let columns = self.columns.iter().zip(bits);
        columns
            .map(|(column, bits)| ComponentTraffic {
                name: column.name,
                bytes: bits.div_ceil(8),
            })
            .collect()
    }

    /// A page's cells are numbered by slot and then by column. This part is all of them.
    pub(super) fn whole_page(&self) -> Part {
        Part {
            start: 0,
            size_bits: SLOT_BITS + self.column_bits,
        }
    }

    pub(super) fn slots(&self, cells: &Range<u32>) -> Range<usize> {
        (cells.start >> self.column_bits) as usize
            ..cells.end.div_ceil(1 << self.column_bits) as usize
    }

    /// The slots in which a column has a cell among `cells`.
    pub(super) fn slots_of(&self, column: usize, cells: &Range<u32>) -> Range<usize> {
        let first_from = |cell: u32| {
            cell.saturating_sub(column as u32)
                .div_ceil(1 << self.column_bits) as usize
        };
        first_from(cells.start)..first_from(cells.end)
    }

    /// Whether a part is less than all the cells of one slot.
    pub(super) fn splits_entity(&self, part: Part) -> bool {
        part.size_bits < self.column_bits
    }

    /// Whether a part has cells of more than one slot.
    pub(super) fn spans_slots(&self, part: Part) -> bool {
        part.size_bits > self.column_bits
    }
}

/// One component of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cell {
    pub(super) page: usize,
    pub(super) column: usize,
    /// Within the page.
    pub(super) slot: usize,
}

impl Cell {
    /// A slot's *number* counts through all pages.
    #[inline]
    pub(super) fn numbered(number: usize, column: usize) -> Self {
        Self {
            page: number / PAGE_SLOTS,
            column,
            slot: number % PAGE_SLOTS,
        }
    }

    #[inline]
    pub(super) fn number(self) -> usize {
        self.page * PAGE_SLOTS + self.slot
    }

    #[inline]
    pub(super) fn key(self) -> Key {
        Key((self.number() as u64) << KEY_COLUMN_BITS | self.column as u64)
    }

    pub(super) fn world_slot(self) -> u32 {
        (self.page.saturating_sub(1) * PAGE_SLOTS + self.slot) as u32
    }

    pub(super) fn in_column(self, column: usize) -> Self {
        Self { column, ..self }
    }
}

/// A cell as one number, which sorts by slot and then by column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(pub(super) u64);

const KEY_COLUMN_BITS: u32 = u16::BITS;

impl Key {
    #[inline]
    pub(super) fn number(self) -> usize {
        (self.0 >> KEY_COLUMN_BITS) as usize
    }

    #[inline]
    pub(super) fn column(self) -> usize {
        usize::from(self.0 as u16)
    }

    #[inline]
    pub(super) fn cell(self) -> Cell {
        Cell::numbered(self.number(), self.column())
    }
}

/// A half, quarter, eighth and so on of a page's cells. Pages are split only in this way, so that
/// different clients need the same chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub(super) start: u32,
    pub(super) size_bits: u32,
}

impl Part {
    pub(super) fn cells(self) -> Range<u32> {
        self.start..self.start + (1 << self.size_bits)
    }

    pub(super) fn halves(self) -> [Self; 2] {
        let size_bits = self.size_bits - 1;
        [0, 1 << size_bits].map(|offset| Self {
            start: self.start + offset,
            size_bits,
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
