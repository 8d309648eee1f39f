//! Keeps a further world in step with a replica's history, as of a frame of its own: a client's scene
//! is a little in the past, and its predicted systems see the newest values.

use super::blocks::{BLOCK_SLOTS, PAGE_BLOCKS};
use super::hidden::Hidden;
use super::history::History;
use super::layout::{Cell, ENTITY_COLUMN, SINGLETON_PAGE};
use mecs_runtime::delta::{Bits, Follower, Held};
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::reflect::{ComponentId, InvalidBytes, SchemaInfo, unsigned};

/// The cells that have versions which one world has yet to show.
pub(super) struct Mirror {
    info: &'static SchemaInfo<'static>,
    /// By column: whether the world wants it, and whether its values can name entities.
    columns: Vec<(bool, bool)>,
    /// By page and column.
    pending: Vec<[u64; PAGE_BLOCKS]>,
    /// The positions in `pending` that are not empty.
    active: Vec<usize>,
    /// The frame that was last shown, unless a version has arrived since.
    shown: Option<u64>,
    value: Vec<u8>,
}

/// What a mirror is to show.
pub(crate) struct Showing<'a> {
    pub(crate) frame: u64,
    /// The player whose entities prediction supplies, so that they are left out.
    pub(crate) predicted: Option<PlayerId>,
    /// Whether prediction has put an entity in a slot. Once it has gone, `mark_slot` must follow.
    pub(crate) is_taken: &'a dyn Fn(u32) -> bool,
    /// The world's handle for one of the server's.
    pub(crate) handle: &'a dyn Fn(Entity) -> Entity,
}

impl Mirror {
    /// For an empty world.
    pub(super) fn new(
        info: &'static SchemaInfo<'static>,
        history: &History,
        wants: impl Fn(ComponentId) -> bool,
    ) -> Self {
        let is_owner = |id| info.owner.is_some_and(|owner| owner.component == id);
        let columns = history.layout.columns.iter().map(|column| match column.id {
            Some(id) => (
                wants(id) || is_owner(id),
                info.types.has_entities(info[id].ty),
            ),
            None => (true, false),
        });
        let mut mirror = Self {
            info,
            columns: columns.collect(),
            pending: Vec::new(),
            active: Vec::new(),
            shown: None,
            value: Vec::new(),
        };
        mirror.mark_all(history);
        mirror
    }

    pub(super) fn mark_all(&mut self, history: &History) {
        for page in 0..history.table.page_count() {
            for column_page in history.table.of_page(page) {
                for (slot, _) in column_page.latest_frames() {
                    let column = column_page.column;
                    self.mark(Cell { page, column, slot });
                }
            }
        }
    }

    #[inline]
    pub(super) fn mark(&mut self, cell: Cell) {
        if !self.columns[cell.column].0 {
            return;
        }
        let position = cell.page * self.columns.len() + cell.column;
        if position >= self.pending.len() {
            self.pending.resize(position + 1, Default::default());
        }
        let blocks = &mut self.pending[position];
        if blocks[cell.slot / BLOCK_SLOTS] == 0 && *blocks == [0; PAGE_BLOCKS] {
            self.active.push(position);
        }
        blocks[cell.slot / BLOCK_SLOTS] |= 1 << (cell.slot % BLOCK_SLOTS);
        self.shown = None;
    }

    /// Brings the world up to a frame, at a cost that follows what has changed.
    pub(super) fn show(
        &mut self,
        (history, hidden): (&History, &Hidden),
        world: &mut Follower<'_>,
        showing: &Showing<'_>,
    ) -> Result<(), InvalidBytes> {
        self.advance(history, showing.frame, |mirror, cell| {
            mirror.show_cell((history, hidden), world, showing, cell)
        })
    }

    /// Visits each cell that may differ between the frame last reached and this one.
    #[inline]
    pub(super) fn advance(
        &mut self,
        history: &History,
        frame: u64,
        mut visit: impl FnMut(&mut Self, Cell) -> Result<(), InvalidBytes>,
    ) -> Result<(), InvalidBytes> {
        if self.shown.replace(frame) == Some(frame) {
            return Ok(());
        }
        // A page's entities come before their components, since theirs is the first column.
        self.active.sort_unstable();
        for index in 0..self.active.len() {
            let position = self.active[index];
            let (page, column) = (position / self.columns.len(), position % self.columns.len());
            for block in 0..PAGE_BLOCKS {
                for bit in Bits(self.pending[position][block]) {
                    let slot = block * BLOCK_SLOTS + bit;
                    let cell = Cell { page, column, slot };
                    visit(self, cell)?;
                    if history.latest_frame(cell) <= frame {
                        self.pending[position][block] &= !(1 << bit);
                    }
                }
            }
        }
        (self.active).retain(|&position| self.pending[position] != [0; PAGE_BLOCKS]);
        Ok(())
    }

    fn show_cell(
        &mut self,
        (history, hidden): (&History, &Hidden),
        world: &mut Follower<'_>,
        showing: &Showing<'_>,
        cell: Cell,
    ) -> Result<(), InvalidBytes> {
        let (slot, id) = (cell.world_slot(), history.layout.columns[cell.column].id);
        if cell.page == SINGLETON_PAGE {
            return self.write(history, world, showing, cell, 0);
        }
        if (showing.is_taken)(slot) {
            return Ok(());
        }
        let present = world.reader().generation(slot);
        if id.is_some() && id != self.info.owner.map(|owner| owner.component) {
            return present.map_or(Ok(()), |it| self.write(history, world, showing, cell, it));
        }
        let version = history.version(cell.in_column(ENTITY_COLUMN), showing.frame);
        let generation = version.and_then(|it| it.held).map(|held| held.generation);
        // One that is the player's own stays only if it is here already, as when it changes hands.
        let generation = generation
            .filter(|_| generation == present || !self.is_predicted(history, showing, cell));
        if generation != present {
            if let Some(old) = present.map(|it| Entity::new(slot, it))
                && (version.is_some_and(|it| it.left_sight == old.generation())
                    || hidden.is_replaced(old))
            {
                world.note_hidden(old);
            }
            world.replace_entity(slot, generation);
        }
        let columns = history
            .table
            .of_page(cell.page)
            .iter()
            .map(|it| cell.in_column(it.column));
        for (cell, generation) in columns.filter_map(|cell| Some((cell, generation?))) {
            self.write(history, world, showing, cell, generation)?;
        }
        Ok(())
    }

    fn is_predicted(&self, history: &History, showing: &Showing<'_>, cell: Cell) -> bool {
        showing.predicted.is_some()
            && owner_as_of(self.info, history, cell, showing.frame) == showing.predicted
    }

    /// Shows a component of the entity that has this generation.
    #[inline]
    fn write(
        &mut self,
        history: &History,
        world: &mut Follower<'_>,
        showing: &Showing<'_>,
        cell: Cell,
        generation: u32,
    ) -> Result<(), InvalidBytes> {
        let (Some(id), (true, has_entities)) = (
            history.layout.columns[cell.column].id,
            self.columns[cell.column],
        ) else {
            return Ok(());
        };
        let held = history
            .as_of(cell, showing.frame)
            .filter(|it| it.generation == generation);
        let held = match held {
            Some(held) if has_entities => {
                held.bytes.clone_into(&mut self.value);
                (self.info.types).map_entities(self.info[id].ty, &mut self.value, showing.handle);
                Some(Held {
                    bytes: &self.value,
                    ..held
                })
            }
            held => held,
        };
        world.set(id, cell.world_slot(), held)
    }
}

/// Whose the entity in a cell's slot was in a frame.
fn owner_as_of(
    info: &SchemaInfo<'_>,
    history: &History,
    cell: Cell,
    frame: u64,
) -> Option<PlayerId> {
    let place = info.owner?;
    let held = history.as_of(
        cell.in_column(history.layout.column_of(place.component)),
        frame,
    )?;
    let field = &held.bytes[place.offset as usize..][..size_of::<PlayerId>()];
    Some(PlayerId::new(unsigned(field) as u32))
}
