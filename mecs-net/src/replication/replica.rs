//! The client's record of the server's world.
//!
//! Invariant: the world shows each cell's latest version, if that belongs to the entity in the
//! slot's latest version. So the parts of a large entity may arrive in any order, and none is ever
//! shown on another entity. The exception is a cell that arrived while the world was out of reach,
//! which is `deferred` until [`Replica::catch_up`].

use super::bits::{BitReader, Malformed};
use super::blocks::{BLOCK_SLOTS, PAGE_BLOCKS};
use super::chunk::{ChunkHeader, Section};
use super::hidden::Hidden;
use super::history::{History, Version};
use super::layout::{Cell, ComponentTraffic, ENTITY_COLUMN, SINGLETON_PAGE, hash_term};
use super::mirror::{Mirror, Showing};
use super::payload::{Completion, FRAME_END_MARK, FrameEnd, PayloadHeader};
use mecs_runtime::delta::{Bits, Follower, GENERATION_MAX, Held, PAGE_SLOTS, Reader, Span};
use mecs_runtime::primitives::{Entity, Tick};
use mecs_runtime::reflect::{ComponentId, InvalidBytes, SchemaInfo};
use std::collections::BTreeMap;

/// Applies state datagrams to a world, and remembers its recent past.
pub struct Replica {
    info: &'static SchemaInfo<'static>,
    history: History,
    section: Section,
    completion: Completion,
    /// The latest frame, and the world's tick in it.
    newest: Option<(u64, u64)>,
    /// How many frames are kept beyond what the server may refer to, for datagrams that are
    /// overtaken and for interpolation.
    spare_frames: u64,
    /// By page and block: the last two frames that had a chunk for it.
    heard: Vec<[[u64; 2]; PAGE_BLOCKS]>,
    /// By page and column: a bit for each slot whose latest version the world lacks.
    deferred: BTreeMap<(usize, usize), [u64; PAGE_BLOCKS]>,
    hidden: Hidden,
    mirrors: Vec<Mirror>,
    /// By column.
    received_bits: Vec<u64>,
    /// What the world's pages of values take.
    column_bytes: usize,
    /// What each page up to the highest takes, even if it is empty.
    page_bytes: usize,
    memory_bytes_max: usize,
}

/// One of a replica's mirrors.
#[derive(Clone, Copy)]
pub(crate) struct MirrorId(usize);

/// A replica's state in one tick, beside the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HashCheck {
    /// The server world's `now()` at that moment.
    pub tick: Tick,
    /// The hash of the replicated state on the server.
    pub server: u64,
    /// The hash of what the replica had.
    pub replica: u64,
}

impl HashCheck {
    /// Whether the two agree.
    pub fn matches(&self) -> bool {
        self.server == self.replica
    }
}

/// Why a replica cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StateError {
    /// The server sent what no server sends.
    Malformed(String),
    /// The world needs more memory than allowed.
    TooLarge,
}

impl From<Malformed> for StateError {
    fn from(Malformed(cause): Malformed) -> Self {
        Self::Malformed(cause.into())
    }
}

impl From<InvalidBytes> for StateError {
    fn from(error: InvalidBytes) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl Replica {
    /// For a new world, which with its history may take about `memory_bytes_max`.
    pub fn new(info: &'static SchemaInfo<'static>, memory_bytes_max: usize) -> Self {
        let history = History::new(info);
        let column_count = history.layout.columns.len();
        Self {
            info,
            history,
            mirrors: Vec::new(),
            section: Section::default(),
            completion: Completion::default(),
            newest: None,
            spare_frames: u64::from(info.tick_rate / 2).max(32),
            heard: Vec::new(),
            deferred: BTreeMap::new(),
            hidden: Hidden::default(),
            received_bits: vec![0; column_count],
            column_bytes: 0,
            // Generations in the world and its view, tables of indexes and of what is hidden, and a few bit sets a column.
            page_bytes: PAGE_SLOTS
                * (16 + 32 * (info.indexes.len() + usize::from(info.has_secrets())) + column_count),
            memory_bytes_max,
        }
    }

    /// Applies a datagram. Returns false if it came too late to be decoded, and must not be
    /// acknowledged.
    ///
    /// # Errors
    /// The world then holds valid values, but no longer follows the server.
    pub fn receive(
        &mut self,
        world: &mut Follower<'_>,
        payload: &[u8],
    ) -> Result<bool, StateError> {
        let is_kept = self.receive_into(Some(world), payload)?;
        self.report_hidden(world);
        Ok(is_kept)
    }

    /// Shows the world what arrived without it.
    pub(crate) fn catch_up(&mut self, world: &mut Follower<'_>) -> Result<(), StateError> {
        world.set_now(self.newest.map_or(0, |(_, tick)| tick));
        // A page's entities come before their components, since theirs is the first column.
        for ((page, column), blocks) in std::mem::take(&mut self.deferred) {
            for (first, bits) in (0..).step_by(BLOCK_SLOTS).zip(blocks) {
                for bit in Bits(bits) {
                    let cell = Cell {
                        page,
                        column,
                        slot: first + bit,
                    };
                    show(&self.history, world, cell, self.history.latest(cell))?;
                }
            }
        }
        Ok(())
    }

    /// Lets a world that follows this replica free memory after a peak.
    pub(crate) fn shrink(&self, world: &mut Follower<'_>) {
        world.shrink_if_emptied(self.tick_of(self.oldest_frame()).get());
    }

    /// Tells the world's views which entities have only left sight. Call it just before they update.
    pub(crate) fn report_hidden(&mut self, world: &mut Follower<'_>) {
        self.hidden.report(world, self.history.floor());
    }

    /// Like [`receive`](Self::receive). Without a world the datagram goes only into the history,
    /// and [`catch_up`](Self::catch_up) must come before the next call with one.
    pub(crate) fn receive_into(
        &mut self,
        mut world: Option<&mut Follower<'_>>,
        payload: &[u8],
    ) -> Result<bool, StateError> {
        let reader = &mut BitReader::new(payload);
        let head = PayloadHeader::read(reader)?;
        let frame = head.frame;
        if self.newest.is_none_or(|(newest, _)| frame > newest) {
            self.newest = Some((frame, head.tick));
            if let Some(world) = &mut world {
                world.set_now(head.tick);
            }
            let oldest = frame.saturating_sub(self.history.layout.baseline_age_max);
            let floor = oldest.max(head.covered).saturating_sub(self.spare_frames);
            self.history.raise_floor(floor);
        }
        // A cell's generation is looked up in the datagram's frame, which must still be in the history.
        if frame < self.history.floor() {
            return Ok(false);
        }
        let mut frame_end = None;
        while !reader.is_empty() {
            let mark = reader.varint()?;
            if mark == FRAME_END_MARK {
                frame_end = Some(FrameEnd::read(&head, reader)?);
                continue;
            }
            let header = ChunkHeader::read(&self.history.layout, mark, frame, reader)?;
            if header.base.is_some_and(|base| base < self.history.floor()) {
                return Ok(false);
            }
            self.receive_chunk(world.as_deref_mut(), &header, frame, reader)?;
        }
        self.completion.add(&head, frame_end);
        Ok(true)
    }

    fn receive_chunk(
        &mut self,
        mut world: Option<&mut Follower<'_>>,
        header: &ChunkHeader,
        frame: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<(), StateError> {
        if !self.history.layout.has_secrets {
            let page = header.origin / PAGE_SLOTS;
            self.reach(page)?;
            let blocks = header.slots.start / BLOCK_SLOTS..header.slots.end.div_ceil(BLOCK_SLOTS);
            for heard in &mut self.heard[page][blocks] {
                if frame > heard[0] {
                    *heard = [frame, heard[0]];
                }
            }
        }
        for &entity in &header.replaced {
            self.hidden.add_replaced(entity, frame);
            self.reach(header.origin / PAGE_SLOTS)?;
        }
        let (mut previous, mut start) = (None, reader.position());
        while self.section.read(&self.history, header, previous, reader)? {
            let column = self.section.column;
            self.received_bits[column] += (reader.position() - start) as u64;
            (previous, start) = (Some(column), reader.position());
            let section = std::mem::take(&mut self.section);
            let outcome = self.apply_section(world.as_deref_mut(), &section, header, frame);
            self.section = section;
            outcome?;
        }
        Ok(())
    }

    /// Makes room for a page, unless that or what came before is too much.
    fn reach(&mut self, page: usize) -> Result<(), StateError> {
        let page_count = self.heard.len().max(page + 1);
        let world_bytes = page_count
            .saturating_mul(self.page_bytes)
            .saturating_add(self.column_bytes);
        let bytes = world_bytes.saturating_mul(1 + self.mirrors.len());
        let past_bytes = self.history.memory_bytes() + self.hidden.memory_bytes();
        if bytes.saturating_add(past_bytes) > self.memory_bytes_max {
            return Err(StateError::TooLarge);
        }
        self.heard.resize(page_count, Default::default());
        Ok(())
    }

    fn apply_section(
        &mut self,
        mut world: Option<&mut Follower<'_>>,
        section: &Section,
        header: &ChunkHeader,
        frame: u64,
    ) -> Result<(), StateError> {
        let (column, mut row, mut last_page) = (section.column, 0, usize::MAX);
        let whole = self.completion.whole().map(|whole| whole.frame);
        let whole = whole.filter(|&whole| self.history.layout.has_secrets && whole < frame);
        for &(slot, state) in &section.slots {
            let (cell, mut held, mut hidden) = (header.cell(slot, column), None, None);
            let Cell { page, slot, .. } = cell;
            if std::mem::replace(&mut last_page, page) != page {
                if self.history.table.get(page, column).is_none() {
                    self.column_bytes += PAGE_SLOTS * self.history.layout.columns[column].size;
                }
                self.reach(page)?;
            }
            if let Some(enabled) = state {
                let bytes = section.rows.value(row);
                row += 1;
                let generation = generation_of(&self.history, cell, frame, bytes)?;
                match column == ENTITY_COLUMN && !enabled {
                    true => hidden = Some(Entity::new(cell.world_slot(), generation)),
                    false => {
                        held = Some(Held {
                            generation,
                            enabled,
                            bytes,
                        })
                    }
                }
            }
            // Interpolation blends from the last frame in which the cell is known to have had its old
            // value: the baseline, or the last frame that was whole or had a chunk for its block.
            let heard = self.heard[page][slot / BLOCK_SLOTS];
            let before = heard.into_iter().find(|&heard| heard < frame);
            let unmoved = before.max(header.base).max(whole).unwrap_or(0);
            let ramp = (frame - unmoved).min(u8::MAX.into()) as u8;
            self.mirrors.iter_mut().for_each(|mirror| mirror.mark(cell));
            let left_sight = hidden.map_or(0, Entity::generation);
            if column == ENTITY_COLUMN && self.history.layout.has_secrets {
                self.note_successor(cell, held.map_or(left_sight, |it| it.generation), frame);
            }
            if !self.history.insert(
                cell,
                Version {
                    frame,
                    ramp,
                    held,
                    left_sight,
                },
            ) {
                continue;
            }
            match &mut world {
                Some(world) => show(&self.history, world, cell, held)?,
                None => {
                    let blocks = self.deferred.entry((page, column)).or_default();
                    blocks[slot / BLOCK_SLOTS] |= 1 << (slot % BLOCK_SLOTS);
                }
            }
            if column == ENTITY_COLUMN && self.history.layout.has_secrets {
                self.hidden.set_latest(cell.world_slot(), hidden);
            }
        }
        self.reach(last_page)
    }

    /// Keeps who had left sight in a slot, before a later generation's version covers that.
    fn note_successor(&mut self, cell: Cell, generation: u32, frame: u64) {
        let left = (self.history.version(cell, frame)).map_or(0, |it| it.left_sight);
        if left != 0 && generation != 0 && generation != left {
            (self.hidden).add_replaced(Entity::new(cell.world_slot(), left), frame);
        }
    }

    /// The latest frame that any datagram was about.
    pub fn newest_frame(&self) -> Option<u64> {
        self.newest.map(|(frame, _)| frame)
    }

    /// The earliest frame whose state it still has.
    pub(crate) fn oldest_frame(&self) -> u64 {
        self.history.floor()
    }

    /// The world's `now()` in a frame near the latest.
    pub fn tick_of(&self, frame: u64) -> Tick {
        let (newest, tick) = self.newest.unwrap_or_default();
        Tick::new(tick.saturating_add(frame).saturating_sub(newest))
    }

    /// Every change up to this tick has arrived, or a later one has in its place.
    pub fn complete_through(&self) -> Option<Tick> {
        self.completion
            .complete_frame()
            .map(|frame| self.tick_of(frame))
    }

    /// Hashes the state of the last frame that arrived whole, if it is still remembered.
    pub fn check_hash(&self, world: Reader<'_>) -> Option<HashCheck> {
        let whole = self.completion.whole()?;
        if whole.frame < self.history.floor() {
            return None;
        }
        let mut replica = 0_u64;
        for page in 0..self.history.table.page_count() {
            for column_page in self.history.table.of_page(page) {
                for (slot, latest) in column_page.latest_frames() {
                    let column = column_page.column;
                    let cell = Cell { page, column, slot };
                    let held = self.history.as_of(cell, whole.frame);
                    // If the world should still have that version, hash the world's own bytes, so
                    // that the check covers them too.
                    let shown = (self.history.layout.columns[column].id)
                        .filter(|_| self.deferred.is_empty() && latest <= whole.frame)
                        .filter(|_| is_shown(&self.history, cell, held))
                        .map(|id| world.held(id, cell.world_slot()));
                    replica = replica.wrapping_add(hash_term(cell, shown.unwrap_or(held)));
                }
            }
        }
        Some(HashCheck {
            tick: Tick::new(whole.tick),
            server: whole.hash,
            replica,
        })
    }

    /// The motion of a replicated component at `frame` plus `fraction`. Its bytes are as they arrived.
    #[inline]
    pub(crate) fn span(
        &self,
        id: ComponentId,
        entity: Entity,
        (frame, fraction): (u64, f32),
    ) -> Option<Span<'_>> {
        let layout = &self.history.layout;
        let column = layout.column_of(id);
        let size = layout
            .columns
            .get(column)
            .filter(|column| column.id == Some(id))?
            .size;
        let track = self.history.track(layout.cell(column, entity.slot()))?;
        let own = |version| own_bytes(version, entity);
        let (earlier, mut later) = track.split(frame, size);
        let Some((from, from_bytes)) = earlier.and_then(own) else {
            let (_, first) = later.find_map(own)?;
            return Some(Span::still(first));
        };
        let Some((to, to_bytes)) = later.next().and_then(own) else {
            return Some(Span::still(from_bytes));
        };
        let ramp = (to.frame - from.frame).min(to.ramp.into()) as f32;
        let remaining = (to.frame - frame) as f32 - fraction;
        Some(Span::of_move(
            (self.info, id),
            [from_bytes, to_bytes],
            ramp,
            1.0 - remaining / ramp,
        ))
    }

    /// What each component has cost.
    pub fn traffic(&self) -> Vec<ComponentTraffic> {
        self.history.layout.traffic(&self.received_bits)
    }
}

/// Further worlds.
impl Replica {
    /// For an empty world, which is to have some of the components.
    pub(crate) fn add_mirror(&mut self, wants: impl Fn(ComponentId) -> bool) -> MirrorId {
        self.mirrors
            .push(Mirror::new(self.info, &self.history, wants));
        MirrorId(self.mirrors.len() - 1)
    }

    /// Brings a mirror's world up to a frame from `oldest_frame` on.
    pub(crate) fn show(
        &mut self,
        id: MirrorId,
        world: &mut Follower<'_>,
        showing: &Showing<'_>,
    ) -> Result<(), InvalidBytes> {
        self.shrink(world);
        self.mirrors[id.0].show((&self.history, &self.hidden), world, showing)
    }

    /// In place of `show`: reports what is drawn in a frame of each of the `wanted` components that may
    /// have changed since the mirror's last. That is a blend where no state came for the frame.
    pub(crate) fn report_drawn(
        &mut self,
        (id, wanted): (MirrorId, &[ComponentId]),
        frame: u64,
        mut report: impl FnMut((ComponentId, Entity), Option<Span<'_>>) -> Result<(), InvalidBytes>,
    ) -> Result<(), InvalidBytes> {
        let (mut mirrors, history) = (std::mem::take(&mut self.mirrors), &self.history);
        let outcome = mirrors[id.0].advance(history, frame, |_, cell| {
            if cell.page == SINGLETON_PAGE {
                return Ok(());
            }
            let alive = history.as_of(cell.in_column(ENTITY_COLUMN), frame);
            let entity = Entity::new(cell.world_slot(), alive.map_or(0, |it| it.generation));
            // A spawn or a despawn bears on them all.
            let changed = history.layout.columns[cell.column].id;
            for &id in (wanted.iter()).filter(|&&id| changed.is_none_or(|it| it == id)) {
                let held = history.as_of(cell.in_column(history.layout.column_of(id)), frame);
                let held = held.filter(|it| it.generation == entity.generation());
                report(
                    (id, entity),
                    held.and_then(|_| self.span(id, entity, (frame, 0.0))),
                )?;
            }
            Ok(())
        });
        self.mirrors = mirrors;
        outcome
    }

    /// Has the next `show` look at a slot again.
    pub(crate) fn mark_slot(&mut self, id: MirrorId, slot: u32) {
        let cell = self.history.layout.cell(ENTITY_COLUMN, slot);
        if cell.page < self.heard.len() {
            self.mirrors[id.0].mark(cell);
        }
    }

    /// Has it look at everything again.
    pub(crate) fn mark_all(&mut self, id: MirrorId) {
        self.mirrors[id.0].mark_all(&self.history);
    }

    /// Makes room for a slot, and returns how many of the world's pages it has room for.
    pub(crate) fn reserve(&mut self, slot: u32) -> Result<u32, StateError> {
        self.reach(self.history.layout.cell(ENTITY_COLUMN, slot).page)?;
        // Slots are 32 bits, and predicted spawns need some beyond these.
        let page_count = self.heard.len() as u32 - 1;
        (page_count < 1 << 22)
            .then_some(page_count)
            .ok_or(StateError::TooLarge)
    }
}

#[inline]
fn own_bytes(version: Version<'_>, entity: Entity) -> Option<(Version<'_>, &[u8])> {
    let held = version
        .held
        .filter(|held| held.generation == entity.generation())?;
    Some((version, held.bytes))
}

/// The generation of the entity that a cell belongs to in a frame in which it holds `bytes`.
fn generation_of(
    history: &History,
    cell: Cell,
    frame: u64,
    bytes: &[u8],
) -> Result<u32, Malformed> {
    if cell.page == SINGLETON_PAGE {
        return Ok(0);
    }
    let generation = match cell.column {
        ENTITY_COLUMN => bytes.try_into().ok().map(u32::from_le_bytes),
        _ => (history.as_of(cell.in_column(ENTITY_COLUMN), frame)).map(|entity| entity.generation),
    };
    generation
        .filter(|generation| (1..=GENERATION_MAX).contains(generation))
        .ok_or(Malformed(
            "a component has no entity, or an entity no generation",
        ))
}

/// Whether a value belongs to the entity that is now in its slot.
fn is_shown(history: &History, cell: Cell, held: Option<Held<'_>>) -> bool {
    let entity = history.latest(cell.in_column(ENTITY_COLUMN));
    held.is_none_or(|held| held.generation == entity.map_or(0, |entity| entity.generation))
}

/// Puts a cell's latest version into the world.
fn show(
    history: &History,
    world: &mut Follower<'_>,
    cell: Cell,
    held: Option<Held<'_>>,
) -> Result<(), InvalidBytes> {
    let slot = cell.world_slot();
    if let Some(id) = history.layout.columns[cell.column].id {
        return world.set(id, slot, held.filter(|_| is_shown(history, cell, held)));
    }
    let generation = held.map(|held| held.generation);
    if generation != world.reader().generation(slot) {
        world.replace_entity(slot, generation);
        for column_page in history.table.of_page(cell.page).iter().skip(1) {
            let cell = cell.in_column(column_page.column);
            show(history, world, cell, history.latest(cell))?;
        }
    }
    Ok(())
}
