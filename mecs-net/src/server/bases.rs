//! The bases of one client that predicts: its own entities after each tick that is sent, ahead of all other state.

use crate::protocol::{BaseHeader, SNAPSHOT_BYTES_MAX, window_frames};
use crate::ring::Ring;
use lz4_flex::block::{compress_into_with_dict, get_maximum_output_size};
use mecs_runtime::reflect::SchemaInfo;

pub(super) struct BaseSender {
    sent: Ring<Vec<u8>>,
    /// The newest that the client says that it has.
    pub(super) acknowledged: u64,
    header: BaseHeader,
    compressed: Vec<u8>,
    unsent_parts: std::ops::Range<usize>,
}

impl BaseSender {
    pub(super) fn new(info: &SchemaInfo<'_>) -> Self {
        Self {
            sent: Ring::new(window_frames(info)),
            acknowledged: 0,
            header: BaseHeader::default(),
            compressed: Vec::new(),
            unsent_parts: 0..0,
        }
    }

    /// A base that has begun is finished first, or a tight budget would let none through whole.
    pub(super) fn is_midway(&self) -> bool {
        self.unsent_parts.start > 0 && !self.unsent_parts.is_empty()
    }

    pub(super) fn set(&mut self, frame: u64, input_frame: u64, snapshot: &[u8]) {
        let snapshot = if snapshot.len() > SNAPSHOT_BYTES_MAX {
            &[]
        } else {
            snapshot
        };
        snapshot.clone_into(self.sent.put(frame));
        let dictionary = self
            .sent
            .get(self.acknowledged)
            .filter(|_| self.acknowledged < frame);
        self.compressed
            .resize(get_maximum_output_size(snapshot.len()), 0);
        let known = dictionary.map_or(&[][..], Vec::as_slice);
        let size = compress_into_with_dict(snapshot, &mut self.compressed, known);
        self.header = BaseHeader {
            frame,
            dictionary: dictionary.map_or(0, |_| self.acknowledged),
            input_frame,
            size: snapshot.len(),
            compressed_size: size.expect("the buffer has room for the worst case"),
        };
        self.unsent_parts = 0..self.header.part_count();
    }

    /// Appends the next part, if there is one.
    pub(super) fn write(&mut self, out: &mut Vec<u8>) {
        if let Some(part) = self.unsent_parts.next() {
            self.header.write_part(part, &self.compressed, out);
        }
    }
}
