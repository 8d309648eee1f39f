//! All of one player's entities in one frame. The server's is a *base*, from which a client predicts.
//!
//! Equal states give equal bytes, so one comparison tells a client that its prediction was right.

use crate::replication::{BitReader, Malformed, StateError};
use mecs_runtime::delta::{GENERATION_MAX, Held, Origin, Reader};
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{ComponentId, SchemaInfo, unsigned};

/// A client with more than this does not predict. It is within the window of LZ4.
pub(crate) const SNAPSHOT_BYTES_MAX: usize = 60_000;

const HEADER_BYTES: usize = 16;
/// Ends a row, in place of a column's number.
const ROW_END: u16 = u16::MAX;

/// The components that a snapshot holds: all that an owner's client has.
pub(crate) struct Columns {
    pub(crate) info: &'static SchemaInfo<'static>,
    /// In order, each with its size.
    list: Vec<(ComponentId, usize)>,
    /// By component id: its position in `list`.
    numbers: Vec<Option<u16>>,
}

impl Columns {
    pub(crate) fn new(info: &'static SchemaInfo<'static>) -> Self {
        let (mut list, mut numbers) = (Vec::new(), Vec::new());
        for (id, it) in info.components() {
            let is_held = it.replicate || it.input.is_some() || info.origin == Some(id);
            let is_held = is_held && it.storage.is_on_entities();
            numbers.push(is_held.then_some(list.len() as u16));
            list.extend(is_held.then_some((id, info[it.ty].size)));
        }
        Self {
            info,
            list,
            numbers,
        }
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = ComponentId> {
        self.list.iter().map(|it| it.0)
    }

    /// Replaces `out` with the snapshot of some entities, which come in order.
    pub(crate) fn write(
        &self,
        world: Reader<'_>,
        entities: impl Iterator<Item = Entity>,
        out: &mut Snapshot,
    ) {
        let Snapshot { bytes, rows } = out;
        bytes.clear();
        rows.clear();
        bytes.extend(
            [world.predicted_key(), world.now()]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        for entity in entities {
            bytes.extend(entity.to_bits().to_le_bytes());
            rows.push((entity, bytes.len()));
            for id in world.components(entity) {
                if let Some(number) = self.numbers[id.index()]
                    && let Some(held) = world.held(id, entity.slot())
                {
                    bytes.extend((number << 1 | u16::from(held.enabled)).to_le_bytes());
                    // An entity that has just changed hands still has its former owner's input.
                    let input =
                        (!self.info[id].replicate).then(|| world.owners_input(id, entity.slot()));
                    bytes.extend_from_slice(input.flatten().unwrap_or(held.bytes));
                }
            }
            bytes.extend(ROW_END.to_le_bytes());
        }
    }

    /// Checks the bytes that a snapshot was given, and finds its rows.
    pub(crate) fn check(&self, Snapshot { bytes, rows }: &mut Snapshot) -> Result<(), StateError> {
        let (reader, mut at) = (&mut BitReader::new(bytes), HEADER_BYTES);
        let require = |holds: bool| {
            holds
                .then_some(())
                .ok_or(Malformed("a base is out of range"))
        };
        require(unsigned(&reader.take(HEADER_BYTES)?[8..]) < u64::MAX / 2)?;
        while !reader.is_empty() {
            let (entity, mut next) = (Entity::from_bits(reader.bits(64)?), 0);
            require((1..=GENERATION_MAX).contains(&entity.generation()))?;
            require(rows.last().is_none_or(|last| last.0.slot() < entity.slot()))?;
            at += size_of::<Entity>();
            rows.push((entity, at));
            loop {
                let head = reader.bits(16)? as u16;
                at += size_of::<u16>();
                if head == ROW_END {
                    break;
                }
                let number = usize::from(head >> 1);
                require((next..self.list.len()).contains(&number))?;
                let (id, size) = self.list[number];
                self.info
                    .types
                    .check(self.info[id].ty, reader.take(size)?)?;
                (next, at) = (number + 1, at + size);
            }
        }
        Ok(())
    }
}

/// Rows in order of slot. Each is an entity, and then its components in order.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(crate) bytes: Vec<u8>,
    /// Each with where its components start.
    rows: Vec<(Entity, usize)>,
}

impl Snapshot {
    /// The seed of the predicted systems' random streams.
    pub(crate) fn key(&self) -> u64 {
        unsigned(&self.bytes[..8])
    }

    /// The world's `now()`.
    pub(crate) fn tick(&self) -> u64 {
        unsigned(&self.bytes[8..HEADER_BYTES])
    }

    /// Room for bytes from outside. It has no rows until `Columns::check` has found them.
    pub(crate) fn resize(&mut self, size: usize) -> &mut [u8] {
        self.rows.clear();
        self.bytes.resize(size, 0);
        &mut self.bytes
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.bytes.clone_from(&source.bytes);
        self.rows.clone_from(&source.rows);
    }

    pub(crate) fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|&(entity, at)| Row {
            entity,
            bytes: &self.bytes[at..],
        })
    }

    pub(crate) fn in_slot(&self, slot: u32) -> Option<Row<'_>> {
        let (entity, at) = self.rows[self
            .rows
            .binary_search_by_key(&slot, |it| it.0.slot())
            .ok()?];
        Some(Row {
            entity,
            bytes: &self.bytes[at..],
        })
    }

    pub(crate) fn row(&self, entity: Entity) -> Option<Row<'_>> {
        self.in_slot(entity.slot())
            .filter(|row| row.entity == entity)
    }
}

/// One entity of a snapshot.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) entity: Entity,
    bytes: &'a [u8],
}

impl<'a> Row<'a> {
    pub(crate) fn cells(
        mut self,
        columns: &Columns,
    ) -> impl Iterator<Item = (ComponentId, Held<'a>)> {
        std::iter::from_fn(move || {
            let (head, rest) = self.bytes.split_first_chunk()?;
            let head = u16::from_le_bytes(*head);
            let &(id, size) = columns.list.get(usize::from(head >> 1))?;
            let bytes;
            (bytes, self.bytes) = rest.split_at(size);
            let (generation, enabled) = (self.entity.generation(), head & 1 != 0);
            Some((
                id,
                Held {
                    generation,
                    enabled,
                    bytes,
                },
            ))
        })
    }

    /// Every column, with what the entity has of it.
    pub(crate) fn columns(
        self,
        columns: &Columns,
    ) -> impl Iterator<Item = (ComponentId, Option<Held<'a>>)> {
        let mut cells = self.cells(columns).peekable();
        (columns.ids()).map(move |id| (id, cells.next_if(|it| it.0 == id).map(|it| it.1)))
    }

    pub(crate) fn get(self, columns: &Columns, id: ComponentId) -> Option<&'a [u8]> {
        self.cells(columns)
            .find(|it| it.0 == id)
            .map(|it| it.1.bytes)
    }

    /// The call that spawned it, if a predicted system did.
    pub(crate) fn origin(self, columns: &Columns) -> Option<Origin> {
        self.get(columns, columns.info.origin?)
            .map(Origin::from_bytes)
    }
}
