//! Which rows wait for each topic.

use crate::primitives::{BitSet, grow_gently};

const END: u32 = u32::MAX;
/// A small table would otherwise make room after every few looks.
const SPARE_NODES_MIN: usize = 48;

/// A hash table from topics to rows. A subscription ends when it wakes its row, or that looks again.
#[derive(Default)]
pub(super) struct Topics {
    /// By bucket: its first node. Their number is a power of two, and is the most nodes that there can be.
    heads: Vec<u32>,
    nodes: Vec<Node>,
    /// By row: how often it has subscribed. If that wraps, an old node only wakes it for nothing.
    versions: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Node {
    topic: u32,
    row: u32,
    next: u32,
    /// None once it is out of its bucket.
    version: Option<u8>,
}

impl Topics {
    pub(super) fn clear(&mut self) {
        self.heads.clear();
        self.nodes.clear();
    }

    #[inline]
    fn bucket(&self, topic: u32) -> usize {
        ((u64::from(topic.wrapping_mul(0x9e37_79b1)) * self.heads.len() as u64) >> 32) as usize
    }

    /// Takes all the looks of one row's call.
    pub(super) fn replace(&mut self, looks: &[(u32, u32)]) {
        let row = looks[0].0;
        grow_gently(&mut self.versions, row as usize + 1, 0);
        let version = self.versions[row as usize].wrapping_add(1);
        self.versions[row as usize] = version;
        // A call often asks several things about one entity.
        for same in looks.chunk_by(|a, b| a == b) {
            if self.nodes.len() == self.heads.len() {
                self.make_room();
            }
            let (topic, version) = (same[0].1, Some(version));
            self.nodes.push(Node {
                topic,
                row,
                next: END,
                version,
            });
            self.link(self.nodes.len() - 1);
        }
    }

    #[inline]
    fn link(&mut self, node: usize) {
        let bucket = self.bucket(self.nodes[node].topic);
        self.nodes[node].next = std::mem::replace(&mut self.heads[bucket], node as u32);
    }

    #[cold]
    fn make_room(&mut self) {
        (self.nodes).retain(|node| node.version == Some(self.versions[node.row as usize]));
        let room = (self.nodes.len() * 3 / 2 + SPARE_NODES_MIN).next_power_of_two();
        self.nodes.reserve_exact(room - self.nodes.len());
        self.heads.clear();
        self.heads.resize(room, END);
        (0..self.nodes.len()).for_each(|node| self.link(node));
    }

    /// Wakes a topic's rows, and returns how many. It also drops the outdated nodes that it passes.
    #[inline]
    pub(super) fn take(&mut self, topic: u32, rows: &mut BitSet) -> usize {
        let (bucket, mut previous, mut count) = (self.bucket(topic), END, 0);
        let mut at = self.heads.get(bucket).copied().unwrap_or(END);
        while let Some(&node) = self.nodes.get(at as usize) {
            let is_current = node.version == Some(self.versions[node.row as usize]);
            if is_current && node.topic != topic {
                previous = at;
            } else {
                self.nodes[at as usize].version = None;
                let link = self.nodes.get_mut(previous as usize).map(|it| &mut it.next);
                *link.unwrap_or(&mut self.heads[bucket]) = node.next;
                if is_current {
                    count += usize::from(!rows.contains(node.row));
                    rows.insert(node.row);
                }
            }
            at = node.next;
        }
        count
    }
}
