//! A sparse table of blocks of 64 cells, by page and column. The server and the client each keep
//! their own kind of block in one.
//!
//! A block is made when one of its cells is first written.

use super::layout::Cell;
use mecs_runtime::delta::PAGE_SLOTS;

pub(super) const BLOCK_SLOTS: usize = 64;
pub(super) const PAGE_BLOCKS: usize = PAGE_SLOTS / BLOCK_SLOTS;

pub(super) struct BlockTable<B> {
    pages: Vec<Page<B>>,
    /// The page that `next_page_mut` gave last.
    turn: usize,
}

struct Page<B> {
    /// The columns that have any blocks, in order.
    columns: Vec<ColumnPage<B>>,
    /// By column, up to the last of those: how many of them come before it.
    positions: Vec<u16>,
}

impl<B> Page<B> {
    #[inline]
    fn position(&self, column: usize) -> Option<usize> {
        let position = usize::from(*self.positions.get(column)?);
        (self.columns[position].column == column).then_some(position)
    }

    #[cold]
    fn insert(&mut self, column: usize) -> usize {
        let position = self.columns.partition_point(|it| it.column < column);
        let blocks = Default::default();
        self.columns.insert(position, ColumnPage { column, blocks });
        self.positions.clear();
        for (position, it) in self.columns.iter().enumerate() {
            self.positions.resize(it.column + 1, position as u16);
        }
        position
    }
}

/// The cells of one column in one page.
pub(super) struct ColumnPage<B> {
    pub(super) column: usize,
    pub(super) blocks: [Option<Box<B>>; PAGE_BLOCKS],
}

impl<B> BlockTable<B> {
    pub(super) fn new() -> Self {
        Self {
            pages: Vec::new(),
            turn: 0,
        }
    }

    pub(super) fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub(super) fn turn(&self) -> usize {
        self.turn
    }

    pub(super) fn of_page(&self, page: usize) -> &[ColumnPage<B>] {
        self.pages.get(page).map_or(&[], |page| &page.columns)
    }

    #[inline]
    pub(super) fn get(&self, page: usize, column: usize) -> Option<&ColumnPage<B>> {
        let page = self.pages.get(page)?;
        Some(&page.columns[page.position(column)?])
    }

    #[inline]
    pub(super) fn block(&self, cell: Cell) -> Option<&B> {
        self.get(cell.page, cell.column)?.blocks[cell.slot / BLOCK_SLOTS].as_deref()
    }

    #[inline]
    pub(super) fn block_or_insert(&mut self, cell: Cell, new: impl FnOnce() -> B) -> &mut B {
        if cell.page >= self.pages.len() {
            self.pages.resize_with(cell.page + 1, || Page {
                columns: Vec::new(),
                positions: Vec::new(),
            });
        }
        let page = &mut self.pages[cell.page];
        let position = page
            .position(cell.column)
            .unwrap_or_else(|| page.insert(cell.column));
        page.columns[position].blocks[cell.slot / BLOCK_SLOTS]
            .get_or_insert_with(|| Box::new(new()))
    }

    pub(super) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Box<B>> {
        let table = self.pages.iter_mut().flat_map(|page| &mut page.columns);
        table.flat_map(|column_page| column_page.blocks.iter_mut().flatten())
    }

    /// The blocks of the next page in turn, each with its column. Freeing memory a page at a time
    /// spreads that work over many frames.
    pub(super) fn next_page_mut(&mut self) -> impl Iterator<Item = (usize, &mut Option<Box<B>>)> {
        self.turn = (self.turn + 1) % self.pages.len().max(1);
        let table = self
            .pages
            .get_mut(self.turn)
            .into_iter()
            .flat_map(|page| &mut page.columns);
        table.flat_map(|ColumnPage { column, blocks }| {
            blocks.iter_mut().map(|block| (*column, block))
        })
    }
}
