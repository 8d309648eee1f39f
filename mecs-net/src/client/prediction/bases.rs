//! Puts the server's bases together from their parts.

use crate::protocol::{BaseHeader, Columns, PART_BYTES, Snapshot, window_frames};
use crate::replication::{BitReader, Malformed, StateError};
use crate::ring::Ring;
use lz4_flex::block::decompress_into_with_dict;
use mecs_runtime::reflect::SchemaInfo;

/// Jitter mixes the parts of about this many bases at most.
const UNFINISHED_MAX: u64 = 8;

pub(in crate::client) struct BaseReceiver {
    unfinished: Ring<Unfinished>,
    /// To decompress against.
    known: Ring<Vec<u8>>,
    /// Of the newest whole base. Its frame is 0 until there is one.
    pub(in crate::client) header: BaseHeader,
    pub(super) newest: Snapshot,
}

#[derive(Default)]
struct Unfinished {
    header: BaseHeader,
    /// A bit for each part that has arrived.
    parts: u64,
    compressed: Vec<u8>,
}

impl BaseReceiver {
    pub(super) fn new(info: &SchemaInfo<'_>) -> Self {
        Self {
            unfinished: Ring::new(UNFINISHED_MAX),
            known: Ring::new(window_frames(info)),
            header: BaseHeader::default(),
            newest: Snapshot::default(),
        }
    }

    /// Reads a part, after its mark.
    pub(super) fn receive(
        &mut self,
        columns: &Columns,
        reader: &mut BitReader<'_>,
    ) -> Result<(), StateError> {
        let (header, part, bytes) = BaseHeader::read_part(reader)?;
        if header.frame <= self.header.frame {
            return Ok(());
        }
        let base = self.unfinished.put(header.frame);
        if base.header != header {
            (base.header, base.parts) = (header, 0);
            base.compressed.resize(header.compressed_size, 0);
        }
        base.compressed[part * PART_BYTES..][..bytes.len()].copy_from_slice(bytes);
        base.parts |= 1 << part;
        let dictionary = match header.dictionary {
            0 => Some(&[][..]),
            frame => self.known.get(frame).map(Vec::as_slice),
        };
        let Some(dictionary) =
            dictionary.filter(|_| base.parts.count_ones() as usize == header.part_count())
        else {
            return Ok(());
        };
        // After an error, nothing may take the snapshot for a sound one.
        self.header = BaseHeader { size: 0, ..header };
        let size = decompress_into_with_dict(
            &base.compressed,
            self.newest.resize(header.size),
            dictionary,
        );
        if size.ok() != Some(header.size) {
            return Err(Malformed("a base does not decompress").into());
        }
        if header.size > 0 {
            columns.check(&mut self.newest)?;
        }
        self.header = header;
        self.known.put(header.frame).clone_from(&self.newest.bytes);
        Ok(())
    }
}
