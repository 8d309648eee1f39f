//! Encodes lists of facts as chunks, and caches them until the next frame.
//!
//! Clients who see the same things, and have acknowledged the same frames, ask for the same lists.
//! A chunk follows from its list alone, so sharing it tells one client nothing of another.

use super::chunk::{Fact, Section};
use super::journal::Journal;
use super::layout::Key;
use mecs_runtime::delta::FrameList;
use std::collections::HashMap;
use std::ops::Range;

/// Facts in order, and the frame whose values are their bases.
#[derive(Default)]
pub(super) struct List {
    pub(super) base: Option<u64>,
    pub(super) facts: Vec<(Key, Fact)>,
}

impl List {
    /// Two lists seldom have the same, and then only one of them is cached.
    fn digest(&self) -> u64 {
        let mix =
            |digest: u64, (key, _): &(Key, Fact)| digest.wrapping_mul(65_599).wrapping_add(key.0);
        self.facts.iter().fold(0, mix)
    }
}

#[derive(Default)]
pub(super) struct ListCache {
    /// By a list's base and digest: where `facts` has its facts, and its chunk.
    chunks: HashMap<(Option<u64>, u64), (Range<usize>, Chunk)>,
    facts: FrameList<(Key, Fact)>,
    bytes: FrameList<u8>,
    /// The column and bits of each encoded section.
    sections: FrameList<(usize, usize)>,
    /// By column: the bits of all chunks taken.
    pub(super) sent_bits: Vec<u64>,
    scratch: Section,
}

/// Valid until the next frame.
#[derive(Clone)]
pub(super) struct Chunk {
    pub(super) bytes: Range<usize>,
    sections: Range<usize>,
}

impl ListCache {
    pub(super) fn new(journal: &Journal) -> Self {
        Self {
            sent_bits: vec![0; journal.layout.columns.len()],
            ..Self::default()
        }
    }

    pub(super) fn find(&mut self, journal: &Journal, list: &List, frame: u64) -> Chunk {
        let name = (list.base, list.digest());
        if let Some((facts, chunk)) = self.chunks.get(&name)
            && self.facts[facts.clone()] == list.facts
        {
            return chunk.clone();
        }
        let starts = (self.bytes.len(), self.sections.len());
        let report = |column, bits| self.sections.push((column, bits));
        (self.scratch).write_facts(
            journal,
            &list.facts,
            (list.base, frame),
            &mut self.bytes,
            report,
        );
        let chunk = Chunk {
            bytes: starts.0..self.bytes.len(),
            sections: starts.1..self.sections.len(),
        };
        let facts = self.facts.len()..self.facts.len() + list.facts.len();
        self.facts.extend_from_slice(&list.facts);
        self.chunks.insert(name, (facts, chunk.clone()));
        chunk
    }

    /// A chunk's bytes, which count as sent.
    pub(super) fn take(&mut self, chunk: Chunk) -> &[u8] {
        for &(column, bits) in &self.sections[chunk.sections] {
            self.sent_bits[column] += bits as u64;
        }
        &self.bytes[chunk.bytes]
    }

    pub(super) fn clear(&mut self) {
        self.chunks.clear();
        self.facts.recycle();
        self.bytes.recycle();
        self.sections.recycle();
    }
}
