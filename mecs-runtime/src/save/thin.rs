//! The frames of a *thin* world, whose slots are mostly dead. They follow the entities, where the
//! usual ones follow the pages.

use super::cursor::Cursor;
use super::frames::{FrameWriter, Put};
use super::write::put_page_values;
use super::{LoadError, tag};
use crate::primitives::{Bits, WORD_BITS};
use crate::reflect::ComponentId;
use crate::storage::{PAGE_SLOTS, PageBits, page_bits};
use crate::world::RawWorld;

const PAGES_MIN: usize = 64;
const SLOTS_PER_ENTITY_MIN: usize = 8;
/// These keep a frame well within its limit.
const SLOT_FRAME_PAGES: usize = 4096;
const VALUE_FRAME_PAGES: usize = 32;

impl RawWorld {
    pub(crate) fn is_thin(&self) -> bool {
        let pages = self.allocator.archetypes.len();
        pages >= PAGES_MIN
            && self.store.entities.count <= pages * (PAGE_SLOTS / SLOTS_PER_ENTITY_MIN)
    }

    pub(super) fn write_thin_slots(&self, writer: &mut FrameWriter) {
        let frames = self.allocator.archetypes.chunks(SLOT_FRAME_PAGES);
        for (first, archetypes) in (0..).step_by(SLOT_FRAME_PAGES).zip(frames) {
            writer.frame(tag::THIN_SLOTS, |out| {
                out.put_size(first);
                out.put_size(archetypes.len());
                put_runs(out, archetypes.iter().map(|it| it.map_or(0, |id| id.0 + 1)));
                let slots = first * PAGE_SLOTS..(first + archetypes.len()) * PAGE_SLOTS;
                let stamps = slots.map(|slot| self.store.entities.stamp(slot as u32));
                put_runs(out, stamps.map(|stamp| stamp.rotate_left(1)));
            });
        }
    }

    pub(super) fn write_thin_column(&self, writer: &mut FrameWriter, id: ComponentId) {
        let column = self.store.column(id);
        for pages in Vec::from_iter(column.filled_pages()).chunks(VALUE_FRAME_PAGES) {
            writer.frame(tag::THIN_COMPONENT, |out| {
                out.put_u32(id.0);
                out.put_size(pages[0]);
                let mut previous = pages[0];
                for &page in pages {
                    let (present, enabled) = (
                        page_bits(&column.present, page),
                        page_bits(column.active(), page),
                    );
                    out.put_varint(page - std::mem::replace(&mut previous, page));
                    out.put_varint(present.iter().map(|bits| bits.count_ones() as usize).sum());
                    for (word, bits) in present.into_iter().enumerate() {
                        for bit in Bits(bits) {
                            let entry = (word * WORD_BITS + bit) as u16 * 2
                                + (enabled[word] >> bit & 1) as u16;
                            out.extend(entry.to_le_bytes());
                        }
                    }
                    put_page_values(out, self, id, page);
                }
            });
        }
    }
}

/// Reads which slots of a page have a component, and in which it is enabled.
pub(super) fn read_bits(input: &mut Cursor<'_>) -> Result<[PageBits; 2], LoadError> {
    let ([mut present, mut enabled], mut last) = (<[PageBits; 2]>::default(), None);
    for _ in 0..input.varint()? {
        let entry = usize::from(input.plain::<u16>()?);
        let slot = entry / 2;
        input.ascend(&mut last, slot)?;
        input.require(slot < PAGE_SLOTS, "a slot is outside its page")?;
        present[slot / WORD_BITS] |= 1 << (slot % WORD_BITS);
        enabled[slot / WORD_BITS] |= (entry as u64 & 1) << (slot % WORD_BITS);
    }
    Ok([present, enabled])
}

/// Reads the pages of a frame of slots, after their first number, and hands over each one's archetype
/// and stamps.
pub(super) fn read_slots(
    input: &mut Cursor<'_>,
    pages_left: usize,
    mut take: impl FnMut(&Cursor<'_>, u32, &[[u8; 4]; PAGE_SLOTS]) -> Result<(), LoadError>,
) -> Result<(), LoadError> {
    let count = input.index(pages_left.min(SLOT_FRAME_PAGES) + 1)?;
    let (mut run, mut archetypes) = (Run::default(), Vec::new());
    for _ in 0..count {
        archetypes.push(run.next(input)?);
    }
    input.require(count > 0 && run.left == 0, "a run does not fit its frame")?;
    for archetype in archetypes {
        let mut stamps = [[0; 4]; PAGE_SLOTS];
        for stamp in &mut stamps {
            *stamp = run.next(input)?.rotate_right(1).to_le_bytes();
        }
        take(input, archetype, &stamps)?;
    }
    input.require(run.left == 0, "a run does not fit its frame")
}

fn put_runs(out: &mut Vec<u8>, numbers: impl Iterator<Item = u32>) {
    let mut numbers = numbers.peekable();
    while let Some(number) = numbers.next() {
        let repeats = std::iter::from_fn(|| numbers.next_if_eq(&number)).count();
        out.put_varint(repeats);
        out.put_varint(number as usize);
    }
}

#[derive(Default)]
struct Run {
    number: u32,
    left: usize,
}

impl Run {
    #[inline]
    fn next(&mut self, input: &mut Cursor<'_>) -> Result<u32, LoadError> {
        match self.left.checked_sub(1) {
            Some(left) => self.left = left,
            None => (self.left, self.number) = (input.varint()?, input.varint()? as u32),
        }
        Ok(self.number)
    }
}
