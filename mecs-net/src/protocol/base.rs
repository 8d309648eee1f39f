//! Bases on the wire. Each is compressed against the last that the client is known to have, and goes
//! in parts at the start of payloads. None is sent twice: the next frame's takes its place.

use super::snapshot::SNAPSHOT_BYTES_MAX;
use crate::replication::{BitReader, Malformed};
use crate::varint::put_varint;
use mecs_runtime::reflect::SchemaInfo;

/// No state starts with this, since frames start at 1.
pub(crate) const BASE_MARK: u8 = 0;

/// The size of every part but the last.
pub(crate) const PART_BYTES: usize = 1024;

/// How many frames a client predicts past its base at most, which caps a rollback. Both ends also
/// keep that many bases to compress against.
pub(crate) fn window_frames(info: &SchemaInfo<'_>) -> u64 {
    (u64::from(info.tick_rate) * 5 / 4).clamp(16, 256)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BaseHeader {
    pub(crate) frame: u64,
    /// The frame of the base that it is compressed against, or 0.
    pub(crate) dictionary: u64,
    /// The frame of the player's last held input that the world was given, or 0.
    pub(crate) input_frame: u64,
    /// Of the snapshot, or 0 if that is too large to send.
    pub(crate) size: usize,
    pub(crate) compressed_size: usize,
}

impl BaseHeader {
    pub(crate) fn part_count(&self) -> usize {
        self.compressed_size.div_ceil(PART_BYTES).max(1)
    }

    fn part(&self, part: usize) -> std::ops::Range<usize> {
        part * PART_BYTES..self.compressed_size.min((part + 1) * PART_BYTES)
    }

    pub(crate) fn write_part(&self, part: usize, compressed: &[u8], out: &mut Vec<u8>) {
        out.push(BASE_MARK);
        let ages = [self.dictionary, self.input_frame].map(|frame| self.frame - frame);
        let sizes = [self.size, self.compressed_size, part].map(|size| size as u64);
        for number in [self.frame].into_iter().chain(ages).chain(sizes) {
            put_varint(out, number);
        }
        out.extend_from_slice(&compressed[self.part(part)]);
    }

    /// Reads what follows the mark: the header, and a part's number and bytes.
    pub(crate) fn read_part<'a>(
        reader: &mut BitReader<'a>,
    ) -> Result<(Self, usize, &'a [u8]), Malformed> {
        let (frame, fault) = (reader.varint()?, || {
            Malformed("a base's header is out of range")
        });
        let header = Self {
            frame,
            dictionary: frame.checked_sub(reader.varint()?).ok_or_else(fault)?,
            input_frame: frame.checked_sub(reader.varint()?).ok_or_else(fault)?,
            size: reader.length()?,
            compressed_size: reader.length()?,
        };
        let part = reader.length()?;
        let is_sound = (1..crate::replication::FRAME_LIMIT).contains(&frame)
            && header.size <= SNAPSHOT_BYTES_MAX
            && header.part_count() <= u64::BITS as usize
            && part < header.part_count();
        is_sound.then_some(()).ok_or_else(fault)?;
        Ok((header, part, reader.take(header.part(part).len())?))
    }
}
