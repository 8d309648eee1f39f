//! All of one player's entities in one frame. The server's is a *base*, from which a client predicts.
//!
//! Equal states give equal bytes, so one comparison tells a client that its prediction was right. The
//! values lie as they do in the world, a word of 64 slots at a time, so a snapshot is a few copies.

use crate::replication::{BitReader, Malformed, StateError};
use mecs_runtime::delta::{Bits, GENERATION_MAX, Held, Origin, Reader};
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{ComponentId, SchemaInfo, unsigned};

/// A client with more than this does not predict. It is within the window of LZ4.
pub(crate) const SNAPSHOT_BYTES_MAX: usize = 60_000;

const HEADER_BYTES: usize = 16;
/// Ends a word, in place of a column's number.
const WORD_END: u16 = u16::MAX;

/// The components that a snapshot holds: all that an owner's client has.
pub(crate) struct Columns {
    pub(crate) info: &'static SchemaInfo<'static>,
    /// In order.
    list: Vec<Column>,
    /// By component id: its position in `list`.
    numbers: Vec<Option<u16>>,
}

struct Column {
    id: ComponentId,
    size: usize,
    /// An input that nobody else gets has one value for all of its owner's entities.
    is_shared: bool,
    has_entities: bool,
}

impl Columns {
    pub(crate) fn new(info: &'static SchemaInfo<'static>) -> Self {
        let (mut list, mut numbers) = (Vec::new(), Vec::new());
        for (id, it) in info.components() {
            let is_held = it.replicate || it.input.is_some() || info.origin == Some(id);
            let is_held = is_held && it.storage.is_on_entities();
            numbers.push(is_held.then_some(list.len() as u16));
            list.extend(is_held.then(|| Column {
                id,
                size: info[it.ty].size,
                is_shared: it.input.is_some() && !it.replicate,
                has_entities: info.types.has_entities(it.ty),
            }));
        }
        Self {
            info,
            list,
            numbers,
        }
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = ComponentId> {
        self.list.iter().map(|it| it.id)
    }

    pub(crate) fn has_entities(&self, id: ComponentId) -> bool {
        self.numbers[id.index()].is_some_and(|it| self.list[usize::from(it)].has_entities)
    }

    /// Replaces `out` with the snapshot of one player's slots, which come by word and in order.
    pub(crate) fn write(
        &self,
        world: Reader<'_>,
        slots: impl Iterator<Item = (usize, u64)>,
        out: &mut Snapshot,
    ) {
        let Snapshot { bytes, words, runs } = out;
        bytes.clear();
        words.clear();
        runs.clear();
        bytes.extend(
            [world.predicted_key(), world.now()]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        for (index, bits) in slots {
            let (first, start) = (index as u32 * 64 + bits.trailing_zeros(), runs.len());
            bytes.extend((index as u32).to_le_bytes());
            bytes.extend(bits.to_le_bytes());
            let at = bytes.len();
            world.copy_generations(index, bits, bytes);
            for &id in world.components_near(first) {
                let [present, enabled] = world.word(id, index).map(|it| it & bits);
                let Some(number) = self.numbers[id.index()].filter(|_| present != 0) else {
                    continue;
                };
                let (column, is_partial) = (&self.list[usize::from(number)], enabled != bits);
                bytes.extend((number << 1 | u16::from(is_partial)).to_le_bytes());
                if is_partial {
                    bytes.extend([present, enabled].map(u64::to_le_bytes).as_flattened());
                }
                runs.push(column.run([present, enabled], bytes.len()));
                // An entity that has just changed hands still has its former owner's input.
                match column.is_shared {
                    true => bytes.extend_from_slice(world.owners_input(id, first)),
                    false => world.copy_word(id, index, present, bytes),
                }
            }
            bytes.extend(WORD_END.to_le_bytes());
            words.push(Word {
                index: index as u32,
                bits,
                at,
                runs: start..runs.len(),
            });
        }
    }

    /// Checks the bytes that a snapshot was given, and finds its rows.
    pub(crate) fn check(
        &self,
        Snapshot { bytes, words, runs }: &mut Snapshot,
    ) -> Result<(), StateError> {
        let reader = &mut BitReader::new(bytes);
        let offset_of = |part: &[u8]| part.as_ptr().addr() - bytes.as_ptr().addr();
        let require = |holds: bool| {
            holds
                .then_some(())
                .ok_or(Malformed("a base is out of range"))
        };
        require(unsigned(&reader.take(HEADER_BYTES)?[8..]) < u64::MAX / 2)?;
        while !reader.is_empty() {
            let (index, bits) = (reader.bits(32)? as u32, reader.bits(64)?);
            require(bits != 0 && index < u32::MAX / 64)?;
            require(words.last().is_none_or(|last| last.index < index))?;
            let generations = reader.take(4 * bits.count_ones() as usize)?;
            let is_live = |it| (1..=GENERATION_MAX.into()).contains(&unsigned(it));
            require(generations.chunks(4).all(is_live))?;
            let (start, mut next) = (runs.len(), 0);
            loop {
                let head = reader.bits(16)? as u16;
                if head == WORD_END {
                    break;
                }
                let number = usize::from(head >> 1);
                let [present, enabled] = match head & 1 {
                    0 => [bits; 2],
                    _ => [reader.bits(64)?, reader.bits(64)?],
                };
                require((next..self.list.len()).contains(&number) && present & !bits == 0)?;
                let column = &self.list[number];
                let count = if column.is_shared {
                    1
                } else {
                    present.count_ones()
                };
                let values = reader.take(column.size * count as usize)?;
                if !values.is_empty() {
                    (self.info.types).check_each(self.info[column.id].ty, values)?;
                }
                runs.push(column.run([present, enabled], offset_of(values)));
                next = number + 1;
            }
            words.push(Word {
                index,
                bits,
                at: offset_of(generations),
                runs: start..runs.len(),
            });
        }
        Ok(())
    }
}

impl Column {
    fn run(&self, [present, enabled]: [u64; 2], at: usize) -> Run {
        let stride = if self.is_shared { 0 } else { self.size };
        Run {
            id: self.id,
            present,
            enabled,
            at,
            size: self.size,
            stride,
        }
    }
}

/// Words in order. Each has its entities' generations, and then a run of values for each component.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(crate) bytes: Vec<u8>,
    words: Vec<Word>,
    runs: Vec<Run>,
}

#[derive(Clone)]
struct Word {
    index: u32,
    bits: u64,
    /// Where its generations start.
    at: usize,
    runs: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
struct Run {
    id: ComponentId,
    present: u64,
    enabled: u64,
    at: usize,
    size: usize,
    stride: usize,
}

/// How many of the bits come before this one.
fn rank(bits: u64, bit: u32) -> usize {
    (bits & !(u64::MAX << bit)).count_ones() as usize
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
        self.words.clear();
        self.runs.clear();
        self.bytes.resize(size, 0);
        &mut self.bytes
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.bytes.clone_from(&source.bytes);
        self.words.clone_from(&source.words);
        self.runs.clone_from(&source.runs);
    }

    fn row_at(&self, word: &Word, bit: u32, rank: usize) -> Row<'_> {
        let generation = unsigned(&self.bytes[word.at + 4 * rank..][..4]) as u32;
        Row {
            entity: Entity::new(word.index * 64 + bit, generation),
            runs: &self.runs[word.runs.clone()],
            bytes: &self.bytes,
        }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.words.iter().flat_map(move |word| {
            let bits = Bits(word.bits).enumerate();
            bits.map(move |(rank, bit)| self.row_at(word, bit as u32, rank))
        })
    }

    pub(crate) fn last_slot(&self) -> Option<u32> {
        (self.words.last()).map(|word| word.index * 64 + word.bits.ilog2())
    }

    pub(crate) fn in_slot(&self, slot: u32) -> Option<Row<'_>> {
        let position = self.words.binary_search_by_key(&(slot / 64), |it| it.index);
        let (word, bit) = (&self.words[position.ok()?], slot % 64);
        (word.bits >> bit & 1 != 0).then(|| self.row_at(word, bit, rank(word.bits, bit)))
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
    runs: &'a [Run],
    bytes: &'a [u8],
}

impl<'a> Row<'a> {
    fn cell(self, run: &Run) -> Option<Held<'a>> {
        let bit = self.entity.slot() % 64;
        (run.present >> bit & 1 != 0).then(|| Held {
            generation: self.entity.generation(),
            enabled: run.enabled >> bit & 1 != 0,
            bytes: &self.bytes[run.at + run.stride * rank(run.present, bit)..][..run.size],
        })
    }

    pub(crate) fn cells(self) -> impl Iterator<Item = (ComponentId, Held<'a>)> {
        (self.runs.iter()).filter_map(move |run| Some((run.id, self.cell(run)?)))
    }

    /// Every column, with what the entity has of it.
    pub(crate) fn columns(
        self,
        columns: &Columns,
    ) -> impl Iterator<Item = (ComponentId, Option<Held<'a>>)> {
        let mut cells = self.cells().peekable();
        (columns.ids()).map(move |id| (id, cells.next_if(|it| it.0 == id).map(|it| it.1)))
    }

    pub(crate) fn get(self, id: ComponentId) -> Option<&'a [u8]> {
        Some(self.cell(self.runs.iter().find(|run| run.id == id)?)?.bytes)
    }

    /// The call that spawned it, if a predicted system did.
    pub(crate) fn origin(self, columns: &Columns) -> Option<Origin> {
        self.get(columns.info.origin?).map(Origin::from_bytes)
    }
}
