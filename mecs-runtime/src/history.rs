//! The recent past of each component that has a `history`, for lag compensation.
//!
//! Each slot has a track of *periods*, oldest first. A period says that clients were shown one value of
//! an entity while `now` was in a range. It is laid out as the component's `Past` message, and those
//! that a tick can still ask about are state.

use crate::blend::Span;
use crate::feed::Feeds;
use crate::held::VIEWPOINT_STEPS;
use crate::mail::Queue;
use crate::primitives::{Entity, WORD_BITS, bytes_of, grow_gently};
use crate::reflect::{ComponentId, HistoryInfo, MessageId, SchemaInfo};
use crate::storage::Store;
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;

/// What comes before a period's value.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Period {
    pub(crate) entity: Entity,
    pub(crate) from: u64,
    /// The first tick without the value, or `OPEN`.
    pub(crate) until: u64,
}

#[allow(unsafe_code)]
// SAFETY: its fields are `Pod`, and leave no padding.
unsafe impl Pod for Period {}
#[allow(unsafe_code)]
// SAFETY: as for `Pod`.
unsafe impl Zeroable for Period {}

pub(crate) const VALUE_OFFSET: usize = size_of::<Period>();
pub(crate) const OPEN: u64 = u64::MAX;

impl Period {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        bytemuck::pod_read_unaligned(&bytes[..VALUE_OFFSET])
    }
}

pub(crate) struct History {
    token: Arc<()>,
    columns: Vec<Column>,
}

pub(crate) struct Column {
    id: ComponentId,
    kept: HistoryInfo,
    /// Of a value, and of a period with it.
    size: usize,
    stride: usize,
    /// Whether its owner's client draws it as predicted, and so not in the past.
    pub(crate) is_predicted: bool,
    tracks: Tracks,
}

/// By word of slots, and then by bit. Most words of a large world have none.
#[derive(Default)]
struct Tracks(Vec<Vec<Vec<u8>>>);

impl Tracks {
    fn get(&self, slot: u32) -> Option<&Vec<u8>> {
        let word = self.0.get(slot as usize / WORD_BITS)?;
        word.get(slot as usize % WORD_BITS)
    }

    #[inline]
    fn get_or_add(&mut self, slot: u32) -> &mut Vec<u8> {
        let word = slot as usize / WORD_BITS;
        grow_gently(&mut self.0, word + 1, Vec::new());
        if self.0[word].is_empty() {
            self.0[word] = vec![Vec::new(); WORD_BITS];
        }
        &mut self.0[word][slot as usize % WORD_BITS]
    }

    /// Frees the tracks that fail a test.
    fn retain(&mut self, is_needed: impl Fn(&[u8]) -> bool) {
        for word in &mut self.0 {
            (word.iter_mut().filter(|track| !is_needed(track))).for_each(|it| *it = Vec::new());
            if word.iter().all(Vec::is_empty) {
                *word = Vec::new();
            }
        }
    }
}

impl History {
    pub(crate) fn new(info: &SchemaInfo<'_>) -> Self {
        let columns = info.components().filter_map(|(id, component)| {
            let kept = component.history?;
            Some(Column {
                id,
                kept,
                size: info[component.ty].size,
                stride: info[info[kept.message].ty].size,
                is_predicted: info.predictor_of(id).is_some(),
                tracks: Tracks::default(),
            })
        });
        Self {
            token: Arc::default(),
            columns: columns.collect(),
        }
    }

    pub(crate) fn column(&self, id: ComponentId) -> &Column {
        let found = self.columns.iter().find(|column| column.id == id);
        found.expect("only a component with a history is `HasHistory`")
    }

    /// Notes what the world holds at `now`, and returns whether that was news. All touches have been
    /// published.
    #[inline]
    pub(crate) fn record(
        &mut self,
        info: &SchemaInfo<'_>,
        store: &Store,
        feeds: &mut Feeds,
        now: u64,
    ) -> bool {
        if self.columns.is_empty() {
            return false;
        }
        let feed = feeds.feed_of(&mut self.token, info);
        let (everything, mut is_news) = (std::mem::take(&mut feed.everything), false);
        for column in &mut self.columns {
            let slots = (column.tracks.0.len() * WORD_BITS).max(store.entities.stamps.len());
            let touched = &feed.components[column.id.index()];
            let values = store.column(column.id);
            let record = |slot| {
                let entity = Entity::new(slot, store.entities.stamp(slot));
                is_news |= column.record(entity, values.bytes(slot), now);
            };
            match everything {
                true => (0..slots as u32).for_each(record),
                false => touched.iter().for_each(record),
            }
        }
        feed.clear();
        is_news
    }

    /// Notes one entity's valid value, or that its slot has none. It is for a client, whose own world
    /// is not what it drew.
    pub(crate) fn put(&mut self, id: ComponentId, entity: Entity, value: Option<&[u8]>, now: u64) {
        if let Some(column) = self.columns.iter_mut().find(|it| it.id == id) {
            column.record(entity, value, now);
        }
    }

    /// If the message stands for periods, adds those that tick `now` can ask about to its queue.
    pub(crate) fn write(&self, message: MessageId, now: u64, queue: &mut Queue) {
        let Some(column) = self.columns.iter().find(|it| it.kept.message == message) else {
            return;
        };
        let (floor, mut copy) = (column.floor(now), Vec::new());
        let tracks = column.tracks.0.iter().flatten();
        for bytes in tracks.flat_map(|it| it.chunks_exact(column.stride)) {
            let head = Period::of(bytes);
            if head.until > floor {
                let from = head.from.max(floor);
                bytes.clone_into(&mut copy);
                copy[..VALUE_OFFSET].copy_from_slice(bytemuck::bytes_of(&Period { from, ..head }));
                #[allow(unsafe_code)]
                // SAFETY: `verify::tables` saw the message's layout, and the value is a column's.
                unsafe {
                    queue.push_bytes(1, &copy, &[])
                };
            }
        }
    }

    /// The inverse of `write`, which empties the queue. It passes over slots that the world lacks.
    pub(crate) fn read(&mut self, message: MessageId, slot_count: usize, queue: &mut Queue) {
        let Some(column) = self
            .columns
            .iter_mut()
            .find(|it| it.kept.message == message)
        else {
            return;
        };
        column.tracks = Tracks::default();
        let mut rest = queue.bytes();
        while !rest.is_empty() {
            // A track at a time, so that it has no spare room.
            let slot_of = |bytes: &[u8]| Period::of(bytes).entity.slot();
            let (slot, periods) = (slot_of(rest), rest.chunks_exact(column.stride));
            let count = periods.take_while(|&it| slot_of(it) == slot).count();
            let track;
            (track, rest) = rest.split_at(count * column.stride);
            if (slot as usize) < slot_count {
                *column.tracks.get_or_add(slot) = track.to_vec();
            }
        }
        *queue = Queue::new(column.stride);
    }

    /// The most ticks that any component keeps.
    pub(crate) fn longest(&self) -> u64 {
        let ticks = self.columns.iter().map(|it| it.kept.ticks.into());
        ticks.max().unwrap_or(0)
    }

    /// Frees the tracks that tick `now` cannot ask about.
    pub(crate) fn shrink(&mut self, now: u64) {
        for column in &mut self.columns {
            let (floor, stride) = (column.floor(now), column.stride);
            column.tracks.retain(|track| {
                let last = track.rchunks_exact(stride).next();
                last.is_some_and(|it| Period::of(it).until > floor)
            });
        }
    }

    pub(crate) fn clone_from(&mut self, source: &Self) {
        for (column, source) in self.columns.iter_mut().zip(&source.columns) {
            column.tracks.0.clone_from(&source.tracks.0);
        }
    }
}

impl Column {
    /// The earliest tick that tick `now` can ask about.
    fn floor(&self, now: u64) -> u64 {
        now.saturating_sub(self.kept.ticks.into())
    }

    #[inline]
    fn record(&mut self, entity: Entity, value: Option<&[u8]>, now: u64) -> bool {
        if value.is_none() && self.tracks.get(entity.slot()).is_none() {
            return false;
        }
        let (floor, stride) = (self.floor(now), self.stride);
        let track = self.tracks.get_or_add(entity.slot());
        let mut is_news = false;
        if let Some(start) = track.len().checked_sub(stride) {
            let (last, old) = (
                Period::of(&track[start..]),
                &track[start + VALUE_OFFSET..][..self.size],
            );
            is_news = last.until == OPEN;
            if last.until == OPEN && last.entity == entity && value == Some(old) {
                return false;
            } else if last.from >= now {
                // The host has edited it since the tick ended.
                track.truncate(start);
            } else if last.until == OPEN {
                let closed = Period { until: now, ..last };
                track[start..][..VALUE_OFFSET].copy_from_slice(bytemuck::bytes_of(&closed));
            }
        }
        let Some(value) = value else { return is_news };
        if track.capacity() - track.len() < stride {
            let periods = track.chunks_exact(stride);
            let outdated = periods
                .take_while(|it| Period::of(it).until <= floor)
                .count();
            track.drain(..outdated * stride);
            // Spare room keeps the cost of forgetting constant for each period.
            track.reserve_exact(track.len() / 2 + stride);
        }
        let end = track.len() + stride;
        track.extend_from_slice(bytes_of(&entity));
        track.extend([now, OPEN].map(u64::to_le_bytes).as_flattened());
        track.extend_from_slice(value);
        track.resize(end, 0);
        true
    }

    fn at(&self, entity: Entity, tick: u64) -> Option<&[u8]> {
        let track = self.tracks.get(entity.slot())?;
        let bytes = track
            .rchunks_exact(self.stride)
            .find(|it| Period::of(it).from <= tick)?;
        let found = Period::of(bytes);
        (found.entity == entity && tick < found.until).then(|| &bytes[VALUE_OFFSET..][..self.size])
    }

    /// An entity's value `behind` tick `now`, or as far back as the history goes.
    pub(crate) fn span(
        &self,
        info: &SchemaInfo<'_>,
        entity: Entity,
        (now, behind): (u64, u32),
    ) -> Option<Span<'_>> {
        let steps = u64::from(VIEWPOINT_STEPS);
        let behind = u64::from(behind).min((now - self.floor(now)) * steps);
        let (tick, fraction) = (now - behind.div_ceil(steps), behind.wrapping_neg() % steps);
        let from = self.at(entity, tick)?;
        let values = [from, self.at(entity, tick + 1).unwrap_or(from)];
        Some(Span::of_move(
            (info, self.id),
            values,
            1.0,
            fraction as f32 / steps as f32,
        ))
    }
}
