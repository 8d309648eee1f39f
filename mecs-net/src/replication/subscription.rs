//! One client's stream of state: when a datagram is due, and what surrounds its chunks.

use super::cell_progress::CellProgress;
use super::page_progress::PageProgress;
use super::payload::{FRAME_END_BYTES_MAX, FrameEnd, PayloadHeader};
use super::publisher::Publisher;
use mecs_runtime::delta::{Reader, Viewer};
use mecs_runtime::primitives::Entity;

/// How often a second a client hears of a world at rest, to keep its clock.
const IDLE_PAYLOAD_RATE: u32 = 10;

/// The most ticks from one recorded frame to the next. A client's clock and history allow for this.
pub(crate) fn send_interval_max(tick_rate: u32) -> u64 {
    (tick_rate / IDLE_PAYLOAD_RATE).max(1).into()
}

/// One client's progress.
pub struct Subscription {
    progress: Progress,
    next_number: u64,
    ended_frame: u64,
    is_mid_frame: bool,
}

enum Progress {
    Pages(PageProgress),
    Cells(Box<CellProgress>),
}

impl Subscription {
    /// For a client that has nothing. In a schema with secrets it begins with the next frame.
    pub fn new(publisher: &Publisher, viewer: Viewer) -> Self {
        let progress = match publisher.journal.layout.has_secrets {
            true => Progress::Cells(Box::new(CellProgress::new(viewer))),
            false => Progress::Pages(PageProgress::new(publisher)),
        };
        Self {
            progress,
            next_number: 0,
            ended_frame: 0,
            is_mid_frame: true,
        }
    }

    /// Takes note of a new frame. Call it after every capture, before the world changes again.
    pub fn advance(&mut self, publisher: &mut Publisher, world: Reader<'_>) {
        if let Progress::Cells(cells) = &mut self.progress {
            cells.follow(publisher, world);
        }
        self.update_covered(publisher);
    }

    /// Takes note of acknowledgements, when no new frame has been captured.
    pub(crate) fn update_covered(&mut self, publisher: &Publisher) {
        match &mut self.progress {
            Progress::Pages(pages) => pages.advance(publisher),
            Progress::Cells(cells) => cells.update_covered(),
        }
    }

    /// The client has acknowledged every change up to this frame.
    pub fn covered(&self) -> u64 {
        match &self.progress {
            Progress::Pages(pages) => pages.covered,
            Progress::Cells(cells) => cells.covered,
        }
    }

    /// Whether that is the last one recorded.
    pub(crate) fn has_latest(&self, publisher: &Publisher) -> bool {
        self.covered() == publisher.frame
    }

    /// Whether it has a frame to send.
    pub(crate) fn has_begun(&self, publisher: &Publisher) -> bool {
        match &self.progress {
            Progress::Pages(_) => publisher.has_captured,
            Progress::Cells(cells) => cells.frame > 0,
        }
    }

    /// Whether the client has an entity, or has only just lost it.
    pub(crate) fn saw(&self, publisher: &Publisher, entity: Entity) -> bool {
        match &self.progress {
            Progress::Pages(_) => true,
            Progress::Cells(cells) => cells.interest.saw(publisher, entity),
        }
    }

    pub(crate) fn is_due(&self, publisher: &Publisher) -> bool {
        let idle_interval =
            u64::from(publisher.tick_rate.div_ceil(IDLE_PAYLOAD_RATE)) / publisher.interval();
        let has_work = match &self.progress {
            Progress::Pages(pages) => pages.has_work(),
            Progress::Cells(cells) => cells.has_work(),
        };
        self.has_begun(publisher)
            && (has_work
                || self.is_mid_frame
                || publisher.frame - self.ended_frame >= idle_interval)
    }

    /// Replaces `out` with the next datagram, of at most `capacity` bytes, if one is due.
    /// With less than `PAYLOAD_BYTES_MIN` it may have no chunk. `tag` names it to `answer`, and only ever grows.
    pub fn write(
        &mut self,
        publisher: &mut Publisher,
        out: &mut Vec<u8>,
        capacity: usize,
        tag: u64,
    ) -> bool {
        if !self.is_due(publisher) {
            return false;
        }
        let head = PayloadHeader {
            frame: publisher.frame * publisher.interval(),
            number: self.next_number,
            tick: publisher.tick,
            covered: self.covered() * publisher.interval(),
        };
        self.next_number += 1;
        out.clear();
        head.write(out);
        let has_all = match &mut self.progress {
            Progress::Pages(pages) => pages.write_chunks(publisher, out, capacity, tag),
            Progress::Cells(cells) => {
                cells.write_chunks(publisher, out, capacity, (tag, head.number))
            }
        };
        self.is_mid_frame = !has_all || out.len() + FRAME_END_BYTES_MAX > capacity;
        if !self.is_mid_frame {
            let end = match &mut self.progress {
                Progress::Pages(pages) => Some((pages.first_needed(), publisher.hash)),
                Progress::Cells(cells) => {
                    (cells.has_whole_frame()).then(|| (cells.first_needed(), cells.interest.hash))
                }
            };
            if let Some((first, hash)) = end {
                FrameEnd {
                    first: first.min(head.number),
                    hash,
                }
                .write(&head, out);
            }
            self.ended_frame = publisher.frame;
        }
        true
    }

    /// Reports whether the client decoded and kept a datagram. Only the first answer for a tag counts.
    pub fn answer(&mut self, tag: u64, is_kept: bool) {
        match &mut self.progress {
            Progress::Pages(pages) => pages.answer(tag, is_kept),
            Progress::Cells(cells) => cells.answer(tag, is_kept),
        }
    }
}
