//! Records a world frame by frame, for all of its clients together.
//!
//! After each capture the journal equals the world's replicated state, and `hash` is the hash of
//! that state, kept up to date one cell at a time. A slot's entity cell is present exactly while
//! the slot has a replicated component that is not for its owner alone.

use super::cell_progress::Scratch;
use super::changed_cells::{CellChange, ChangedCells};
use super::chunk_cache::ChunkCache;
use super::history::FRAME_LIMIT;
use super::journal::{Baseline, Journal};
use super::layout::{Cell, ComponentTraffic, ENTITY_COLUMN, SINGLETON_PAGE, hash_term};
use super::list_cache::ListCache;
use mecs_runtime::delta::{Change, ChangeFeed, FrameList, Held, Leader, Outgoing};
use mecs_runtime::reflect::SchemaInfo;
use std::collections::VecDeque;

/// Every so many frames is a *key*, which is preferred as a baseline.
pub(super) const KEY_INTERVAL: u64 = 4;

/// Records a world's replicated state frame by frame, and encodes it.
pub struct Publisher {
    pub(super) journal: Journal,
    pub(super) chunks: ChunkCache,
    pub(super) frame: u64,
    /// How many frames have gone unrecorded since.
    passed: u64,
    pub(super) has_captured: bool,
    pub(super) tick: u64,
    pub(super) hash: u64,
    pub(super) tick_rate: u32,
    /// The pages that changed in this frame.
    pub(super) changed_pages: Vec<usize>,
    pages: Vec<PageLog>,
    /// In a schema with secrets, these two take the place of those.
    pub(super) changed_cells: ChangedCells,
    pub(super) lists: ListCache,
    pub(super) scratch: Scratch,
    pub(super) changes: ChangeFeed,
    /// Entities that gained or lost a component in this frame.
    reshaped: FrameList<Cell>,
}

/// The frames in which a page changed.
#[derive(Default)]
struct PageLog {
    recent: VecDeque<u64>,
    /// The last of those that are no longer listed.
    forgotten: u64,
}

impl Publisher {
    /// For a world whose `now()` is `tick`. Frames go on from there, so they usually equal ticks.
    pub fn new(info: &'static SchemaInfo<'static>, tick: u64) -> Self {
        Self::with_interval(info, tick, 1)
    }

    /// As `new`, to record only the frames that are multiples of `interval`.
    pub(crate) fn with_interval(
        info: &'static SchemaInfo<'static>,
        tick: u64,
        interval: u64,
    ) -> Self {
        let (journal, frame) = (Journal::new(info, interval), tick % (FRAME_LIMIT / 2));
        Self {
            chunks: ChunkCache::new(&journal),
            lists: ListCache::new(&journal),
            changed_cells: ChangedCells::default(),
            scratch: Scratch::default(),
            journal,
            frame: frame / interval,
            passed: frame % interval,
            has_captured: false,
            tick,
            hash: 0,
            tick_rate: info.tick_rate,
            changed_pages: Vec::new(),
            pages: Vec::new(),
            changes: ChangeFeed::default(),
            reshaped: FrameList::default(),
        }
    }

    /// The latest frame as clients number it, whether it was recorded or not.
    pub fn frame(&self) -> u64 {
        self.frame * self.interval() + self.passed
    }

    /// Every so many frames is recorded.
    pub(crate) fn interval(&self) -> u64 {
        self.journal.layout.interval
    }

    /// Whether the next frame is one of those.
    pub(crate) fn is_capture_due(&self) -> bool {
        self.passed + 1 == self.interval()
    }

    /// Takes the place of `capture` while none is due.
    pub(crate) fn pass(&mut self, world: &mut Leader<'_>, send: impl FnMut(Outgoing<'_>)) {
        self.passed += 1;
        world.drain_messages(&mut self.changes, send);
    }

    /// Records the next frame, and passes on the messages sent since the last. Every client has
    /// acknowledged all changes up to `covered`.
    pub fn capture(
        &mut self,
        world: &mut Leader<'_>,
        covered: u64,
        mut send: impl FnMut(Outgoing<'_>),
    ) {
        let oldest = (self.frame + 1).saturating_sub(self.journal.layout.baseline_age_max);
        let wanted = covered.saturating_sub(KEY_INTERVAL - 1);
        self.journal
            .end_frame(self.frame, wanted.clamp(oldest, self.frame));
        // A new client could never acknowledge a page that has changed but has nothing to send.
        if let Some(log) = (self.journal.tidy(covered)).and_then(|page| self.pages.get_mut(page)) {
            *log = PageLog::default();
        }
        (self.frame, self.passed) = (self.frame + 1, 0);
        self.has_captured = true;
        self.tick = world.reader().now();
        self.chunks.clear();
        self.changed_pages.clear();
        self.lists.clear();
        self.scratch.end_frame();
        self.changed_cells.clear();
        let mut changes = std::mem::take(&mut self.changes);
        world.drain(&mut changes, |change| match change {
            Change::Touched { id, slot, held } => {
                let layout = &self.journal.layout;
                self.record(layout.cell(layout.column_of(id), slot), held);
            }
            Change::Sent(message) => send(message),
        });
        self.changes = changes;
        self.record_entities();
        if self.journal.layout.has_secrets {
            self.changed_cells.finish();
            self.changes
                .finish_sight(world.reader(), self.changed_cells.entities());
        }
    }

    #[inline]
    fn record(&mut self, cell: Cell, held: Option<Held<'_>>) {
        let old = self.journal.latest(cell);
        if old == held {
            return;
        }
        let generation = |held: Option<Held<'_>>| held.map(|held| held.generation);
        let is_component = cell.column != ENTITY_COLUMN && cell.page != SINGLETON_PAGE;
        if is_component && generation(old) != generation(held) {
            self.reshaped.push(cell.in_column(ENTITY_COLUMN));
        }
        let (terms, frame) = ([hash_term(cell, old), hash_term(cell, held)], self.frame);
        let old_generation = generation(old).unwrap_or(0);
        self.journal.set(cell, held, frame);
        if self.journal.layout.has_secrets {
            return self.changed_cells.push(CellChange {
                key: cell.key(),
                terms,
                old_generation,
            });
        }
        self.hash = self.hash.wrapping_sub(terms[0]).wrapping_add(terms[1]);
        if cell.page >= self.pages.len() {
            self.pages.resize_with(cell.page + 1, PageLog::default);
        }
        let log = &mut self.pages[cell.page];
        if log.recent.back() != Some(&frame) {
            while let Some(old) = log.recent.pop_front_if(|old| *old <= self.journal.floor()) {
                log.forgotten = old;
            }
            log.recent.push_back(frame);
            self.changed_pages.push(cell.page);
        }
    }

    /// Clients know of an entity for as long as it has a replicated component.
    fn record_entities(&mut self) {
        let mut reshaped = std::mem::take(&mut self.reshaped);
        reshaped.trim(0);
        reshaped.sort_unstable();
        reshaped.dedup();
        for cell in reshaped.drain(..) {
            let table = self.journal.table.of_page(cell.page).iter();
            let generation = table
                .filter(|column_page| column_page.column != ENTITY_COLUMN)
                .filter(|column_page| {
                    !self.journal.layout.columns[column_page.column].is_owner_only
                })
                .find_map(|column_page| self.journal.latest(cell.in_column(column_page.column)))
                .map(|held| held.generation);
            let bytes = &generation.unwrap_or(0).to_le_bytes();
            let held = generation.map(|generation| Held {
                generation,
                enabled: true,
                bytes,
            });
            self.record(cell, held);
        }
        self.reshaped = reshaped;
    }

    /// The frame of a page's latest change, or 0.
    pub(super) fn changed_at(&self, page: usize) -> u64 {
        let latest = self.pages.get(page).and_then(|log| log.recent.back());
        latest.copied().unwrap_or(0)
    }

    /// The baseline for a client that has a page as of frame `acknowledged`: the last frame in
    /// which the page was still the same. That keeps it recent however long the page has been idle,
    /// and more clients share it.
    pub(super) fn baseline(&self, page: usize, acknowledged: u64) -> Baseline {
        let log = &self.pages[page];
        let next_change = (log.recent).get(log.recent.partition_point(|&at| at <= acknowledged));
        let frame = match next_change {
            _ if acknowledged < log.forgotten => acknowledged,
            Some(next_change) => next_change - 1,
            None => self.frame,
        };
        Baseline {
            frame,
            has_values: acknowledged > 0 && frame >= self.journal.floor(),
        }
    }

    /// Like `baseline`, but from the acknowledged `key` if that is nearly as recent. It costs a few
    /// bits, and clients with different round trips then share their chunks.
    pub(super) fn shared_baseline(&self, page: usize, acknowledged: u64, key: u64) -> Baseline {
        let own = self.baseline(page, acknowledged);
        let is_near = key > 0 && key >= self.journal.floor() && own.frame - key < KEY_INTERVAL;
        if is_near {
            self.baseline(page, key)
        } else {
            own
        }
    }

    /// What each component has cost, over all subscriptions.
    pub fn traffic(&self) -> Vec<ComponentTraffic> {
        match self.journal.layout.has_secrets {
            true => self.journal.layout.traffic(&self.lists.sent_bits),
            false => self.journal.layout.traffic(&self.chunks.sent_bits()),
        }
    }
}
