//! What one client has of a state with secrets, cell by cell.
//!
//! Only a cell with an unacknowledged change has an entry, so both time and memory follow what changes
//! in the client's sight. Cells go out in passes. A pass takes all that is unsent as it begins, grouped
//! by base, and writes each with its value of the moment. A slot that changes is sent with all
//! of its entries, so that no loss leaves a client with part of an entity.

use super::chunk::Fact;
use super::chunk_cache::CHUNK_BYTES_MAX;
use super::interest::{Interest, Update};
use super::journal::Journal;
use super::layout::{Cell, ENTITY_COLUMN, Key};
use super::list_cache::List;
use super::payload::IN_FLIGHT_MAX;
use super::publisher::{KEY_INTERVAL, Publisher};
use mecs_runtime::delta::{PAGE_SLOTS, Reader, Viewer};
use std::collections::{BTreeMap, VecDeque};

/// A chunk ends when it is expected to be this large. Nothing adapts the estimate, so that clients
/// split their lists alike.
const CHUNK_BITS_WANTED: usize = 8 * 760;
/// With this many entities unacknowledged, no more come into sight. That bounds a first state's entries.
const ARRIVING_MAX: usize = 16_384;
/// So many fit in a chunk beside the largest component. A client that hears nothing has one of the first.
const REPLACED_PER_SLOT_MAX: usize = 4;
const UNSENT: u64 = u64::MAX;

pub(super) struct CellProgress {
    pub(super) interest: Interest,
    /// The latest frame that it has taken note of, or 0.
    pub(super) frame: u64,
    pub(super) covered: u64,
    /// In order.
    entries: Vec<Entry>,
    replaced: Replaced,
    /// What is left of the pass: bases, and the numbers of slots.
    queue: VecDeque<(Option<u64>, usize)>,
    /// The last frame in which no entity waited to come into sight.
    admitted: u64,
    /// Whether a cell may be unsent that the pass lacks.
    needs_pass: bool,
    /// The payloads from the oldest unanswered one on.
    in_flight: VecDeque<SentPayload>,
}

/// The entities whose slots were taken before the client acknowledged that they had left its sight. Each
/// is a cell and a generation, with the frame of that.
#[derive(Default)]
struct Replaced(BTreeMap<(Key, u32), u64>);

impl Replaced {
    #[inline]
    fn of(&self, key: Key) -> impl Iterator<Item = u32> {
        self.0.range((key, 0)..=(key, u32::MAX)).map(|it| it.0.1)
    }

    /// Notes that a cell's unacknowledged fact gives way to another.
    fn note(&mut self, old: &Entry, journal: &Journal, frame: u64) {
        if let Fact::Hidden(generation) = old.fact
            && journal.latest(old.key.cell()).map(|it| it.generation) != Some(generation)
            && self.of(old.key).count() < REPLACED_PER_SLOT_MAX
        {
            self.0.insert((old.key, generation), frame);
        }
    }

    #[inline]
    fn acknowledge(&mut self, key: Key, frame: u64) {
        if !self.0.is_empty() {
            let is_known = |_: &_, since: &mut u64| *since <= frame;
            (self.0.extract_if((key, 0)..=(key, u32::MAX), is_known)).for_each(drop);
        }
    }
}

/// Kept only for its memory, which stays in the cache as all clients use it in turn.
#[derive(Default)]
pub(super) struct Scratch {
    updates: Vec<Update>,
    merged: Vec<Entry>,
    list: List,
    picked: Vec<usize>,
    carried: Vec<Key>,
    /// The most room that a client has wanted in this frame.
    wanted: usize,
}

impl Scratch {
    pub(super) fn end_frame(&mut self) {
        let wanted = std::mem::take(&mut self.wanted);
        self.updates.shrink_to(wanted);
        self.merged.shrink_to(wanted);
    }
}

#[derive(Clone, Copy)]
struct Entry {
    key: Key,
    fact: Fact,
    /// The frame of its latest change.
    changed: u64,
    /// The client has acknowledged its changes up to this frame.
    known: u64,
    /// Before this frame the client's value may differ from the journal's.
    reset: u64,
    /// The number of the payload that has its latest change and is not known to be lost.
    sent: u64,
}

impl Entry {
    fn is_acknowledged(&self) -> bool {
        self.known >= self.changed
    }

    fn is_unsent(&self) -> bool {
        self.sent == UNSENT && !self.is_acknowledged()
    }

    fn base(&self, floor: u64) -> Option<u64> {
        (self.known >= self.reset.max(floor).max(1)).then_some(self.known)
    }

    fn acknowledge(&mut self, frame: u64) {
        // A cell that keeps changing takes its base from key frames, which more clients share.
        let is_good_base = frame.is_multiple_of(KEY_INTERVAL)
            || self.known < self.reset
            || frame >= self.known + 2 * KEY_INTERVAL;
        if frame >= self.changed || frame >= self.reset && is_good_base {
            self.known = self.known.max(frame);
        }
    }
}

struct SentPayload {
    tag: u64,
    number: u64,
    frame: u64,
    /// Empty once it is answered.
    carried: Box<[Key]>,
}

/// The position of the first entry from a key on. It is usually at `guess`, or a little after.
#[inline]
fn seek(entries: &[Entry], key: Key, guess: usize) -> usize {
    const STEPS_MAX: usize = 16;
    let near = entries[guess..].iter().take(STEPS_MAX);
    let is_ahead = entries[..guess].last().is_none_or(|it| it.key < key);
    match near.take_while(|it| it.key < key).count() {
        steps if is_ahead && steps < STEPS_MAX => guess + steps,
        _ => entries.partition_point(|it| it.key < key),
    }
}

/// The base that the unsent entries of a slot share, or `None` if it has no such entry.
#[inline]
fn base_of(slot: &[Entry], floor: u64) -> Option<Option<u64>> {
    let bases = slot
        .iter()
        .filter(|it| it.is_unsent())
        .map(|it| it.base(floor));
    bases.reduce(|shared, base| shared.filter(|_| shared == base))
}

#[inline]
fn is_same_slot(left: &Entry, right: &Entry) -> bool {
    left.key.number() == right.key.number()
}

impl CellProgress {
    pub(super) fn new(viewer: Viewer) -> Self {
        Self {
            interest: Interest::new(viewer),
            frame: 0,
            covered: 0,
            entries: Vec::new(),
            replaced: Replaced::default(),
            queue: VecDeque::new(),
            needs_pass: false,
            admitted: 0,
            in_flight: VecDeque::new(),
        }
    }

    /// Takes note of a frame that has just been captured.
    pub(super) fn follow(&mut self, publisher: &mut Publisher, world: Reader<'_>) {
        let mut updates = std::mem::take(&mut publisher.scratch.updates);
        let (before, admitted, frame) = (self.frame, self.admitted, publisher.frame);
        self.frame = frame;
        let arriving = self
            .entries
            .iter()
            .filter(|it| it.key.column() == ENTITY_COLUMN && !it.is_acknowledged());
        let room = ARRIVING_MAX.saturating_sub(arriving.count());
        self.interest.follow(publisher, world, room, &mut updates);
        if self.interest.waiting.is_empty() {
            self.admitted = frame;
        }

        self.needs_pass |= !updates.is_empty();
        for &(number, _) in self.interest.access_changes.iter() {
            let start = self.entries.partition_point(|it| it.key.number() < number);
            let entries = self.entries[start..]
                .iter_mut()
                .take_while(|it| it.key.number() == number);
            entries.for_each(|entry| entry.reset = frame);
        }
        let (merged, mut old) = (&mut publisher.scratch.merged, &self.entries[..]);
        for Update {
            key,
            fact,
            is_reset,
        } in updates.drain(..)
        {
            let (mut known, mut reset) = (if is_reset { admitted } else { before }, 0);
            while let [entry, rest @ ..] = old
                && entry.key <= key
            {
                old = rest;
                if entry.is_acknowledged() {
                    continue;
                } else if entry.key == key {
                    (known, reset) = (entry.known, entry.reset);
                    self.replaced.note(entry, &publisher.journal, frame);
                    break;
                }
                merged.push(*entry);
            }
            let reset = if is_reset { frame } else { reset };
            merged.push(Entry {
                key,
                fact,
                changed: frame,
                known,
                reset,
                sent: UNSENT,
            });
        }
        merged.extend(old.iter().filter(|it| !it.is_acknowledged()));
        self.entries.clear();
        self.entries.append(merged);
        publisher.scratch.updates = updates;
        for slot in self
            .entries
            .chunk_by_mut(is_same_slot)
            .filter(|it| it.len() > 1)
        {
            if slot.iter().any(|it| it.changed == frame) {
                slot.iter_mut().for_each(|it| it.sent = UNSENT);
            }
        }
        // The first state is many times the usual changes.
        let wanted = 4 * self.entries.len().max(64);
        publisher.scratch.wanted = publisher.scratch.wanted.max(wanted);
        self.entries.shrink_to(wanted);
        self.queue.shrink_to(wanted);
    }

    pub(super) fn update_covered(&mut self) {
        let waiting = self.entries.iter().filter(|it| !it.is_acknowledged());
        self.covered = waiting.map(|it| it.known).fold(self.admitted, u64::min);
    }

    /// Whether its entries are all that the client lacks of the frame.
    pub(super) fn has_whole_frame(&self) -> bool {
        self.admitted == self.frame
    }

    pub(super) fn has_work(&self) -> bool {
        self.needs_pass || !self.queue.is_empty()
    }

    /// Fills the payload of this tag and number. Returns whether nothing is left to send.
    pub(super) fn write_chunks(
        &mut self,
        publisher: &mut Publisher,
        out: &mut Vec<u8>,
        capacity: usize,
        (tag, number): (u64, u64),
    ) -> bool {
        let mut count_max = PAGE_SLOTS;
        while self.has_work() {
            if self.queue.is_empty() {
                self.begin_pass(publisher.journal.floor());
            }
            let slot_count = self.pick(publisher, count_max);
            let Scratch {
                list,
                picked,
                carried,
                ..
            } = &mut publisher.scratch;
            if !picked.is_empty() {
                let chunk = (publisher.lists).find(&publisher.journal, list, publisher.frame);
                if chunk.bytes.len() > CHUNK_BYTES_MAX && count_max > 1 {
                    count_max = count_max.min(picked.len()) / 2;
                    continue;
                }
                if out.len() + chunk.bytes.len() > capacity {
                    break;
                }
                out.extend_from_slice(publisher.lists.take(chunk));
                picked.iter().for_each(|&at| self.entries[at].sent = number);
                carried.extend(list.facts.iter().map(|it| it.0));
            }
            self.queue.drain(..slot_count);
            count_max = PAGE_SLOTS;
        }
        self.in_flight.push_back(SentPayload {
            tag,
            number,
            frame: publisher.frame,
            carried: publisher.scratch.carried[..].into(),
        });
        publisher.scratch.carried.clear();
        if self.in_flight.len() > IN_FLIGHT_MAX {
            self.answer(self.in_flight[0].tag, false);
        }
        self.drop_answered();
        !self.has_work()
    }

    fn begin_pass(&mut self, floor: u64) {
        let slots = self.entries.chunk_by(is_same_slot);
        self.queue
            .extend(slots.filter_map(|slot| Some((base_of(slot, floor)?, slot[0].key.number()))));
        self.queue.make_contiguous().sort_by_key(|it| it.0);
        self.needs_pass = false;
    }

    /// Fills `list` and `picked` with the next chunk's cells, and returns how many slots of the queue that
    /// finishes. It takes `count_max` unsent cells at most, and parts a slot only if that alone has more.
    fn pick(&mut self, publisher: &mut Publisher, count_max: usize) -> usize {
        let (entries, Scratch { list, picked, .. }) = (&self.entries, &mut publisher.scratch);
        let (journal, mut bits, mut room, mut next, mut slot_count) =
            (&publisher.journal, 0, count_max, 0, 0);
        picked.clear();
        for &(_, number) in &self.queue {
            let start = seek(entries, Cell::numbered(number, ENTITY_COLUMN).key(), next);
            let slot = &entries[start..];
            let slot = &slot[..slot
                .iter()
                .take_while(|it| it.key.number() == number)
                .count()];
            if let Some(base) = base_of(slot, journal.floor()) {
                let unsent = (start..).zip(slot).filter(|it| it.1.is_unsent());
                let (count, bytes) = unsent.clone().fold((0, 0), |(count, bytes), (_, it)| {
                    (
                        count + 1,
                        bytes + journal.layout.columns[it.key.column()].size,
                    )
                });
                bits += 8 * count + bytes * if base.is_some() { 4 } else { 8 };
                if let Some(&last) = picked.last() {
                    // Ending with a page keeps two clients' chunks alike after one in which they differ.
                    let is_new_page =
                        entries[last].key.number() / PAGE_SLOTS != number / PAGE_SLOTS;
                    let bits_max = if is_new_page {
                        CHUNK_BITS_WANTED * 3 / 4
                    } else {
                        CHUNK_BITS_WANTED
                    };
                    if base != list.base || start < last || bits > bits_max || count > room {
                        break;
                    }
                }
                list.base = base;
                // The client may lack the datagram that has the entity, and must know whose these are.
                let is_in_flight = slot[0].key.column() == ENTITY_COLUMN
                    && !slot[0].is_acknowledged()
                    && !slot[0].is_unsent();
                picked.extend(is_in_flight.then_some(start));
                picked.extend(unsent.take(room).map(|it| it.0));
                let Some(left) = room.checked_sub(count) else {
                    break;
                };
                (room, next) = (left, start + slot.len());
            }
            slot_count += 1;
        }
        list.facts.clear();
        for &Entry { key, fact, .. } in picked.iter().map(|&at| &entries[at]) {
            list.facts.push((key, fact));
            if !self.replaced.0.is_empty() {
                (list.facts).extend(self.replaced.of(key).map(|it| (key, Fact::Replaced(it))));
            }
        }
        slot_count
    }

    pub(super) fn answer(&mut self, tag: u64, is_kept: bool) {
        let Ok(index) = self.in_flight.binary_search_by_key(&tag, |it| it.tag) else {
            return;
        };
        let (payload, mut guess) = (&mut self.in_flight[index], 0);
        for key in std::mem::take(&mut payload.carried) {
            guess = seek(&self.entries, key, guess);
            let Some(entry) = self.entries.get_mut(guess).filter(|it| it.key == key) else {
                continue;
            };
            if is_kept {
                entry.acknowledge(payload.frame);
                self.replaced.acknowledge(key, payload.frame);
            } else if entry.sent == payload.number {
                (entry.sent, self.needs_pass) = (UNSENT, true);
            }
            guess += 1;
        }
        self.drop_answered();
    }

    fn drop_answered(&mut self) {
        while self
            .in_flight
            .pop_front_if(|it| it.carried.is_empty())
            .is_some()
        {}
    }

    /// The oldest unanswered payload that holds the latest value of some cell, if any.
    pub(super) fn first_needed(&self) -> u64 {
        let waiting = self.entries.iter().filter(|it| !it.is_acknowledged());
        waiting.map(|it| it.sent).min().unwrap_or(UNSENT)
    }
}
