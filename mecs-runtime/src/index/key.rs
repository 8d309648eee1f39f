//! The index from a key to the entities that have it.
//!
//! It is a hash table whose buckets are treaps ordered by key, then slot. A unique key costs one
//! probe, and a key that many entities share costs the logarithm of their number. Each node also
//! links to the next with its key, so iteration never walks the tree. All nodes live in one pool.
//!
//! A bucket mostly holds one key, so it notes its first node, and most lookups need no tree either.

use core::cmp::Ordering;
use core::fmt;
use core::iter::FusedIterator;

use twox_hash::XxHash3_64;

use super::topic::{Cell, Changes, hash};
use crate::cpu::prefetch;
use crate::primitives::{Entity, Random};

/// No node. It is past the end of any pool.
const NIL: u32 = u32::MAX;
const LEFT: usize = 0;
const RIGHT: usize = 1;

/// How many updates wait for memory together.
pub(super) const BATCH: usize = 32;
/// An index with fewer nodes is likely to be in cache.
const PREFETCHED_NODES_MIN: usize = 1 << 15;
/// The top of a deeper tree is in cache anyway, since many entities share it.
const PREFETCHED_DEPTH_MAX: usize = 8;

#[derive(Clone)]
pub(crate) struct KeyIndex {
    /// 0 if a tag holds a whole key.
    key_size: usize,
    has_entity_keys: bool,
    nodes: Vec<Node>,
    /// `key_size` bytes for each node.
    keys: Vec<u8>,
    /// Their number is a power of two, and at least that of the nodes.
    buckets: Vec<Bucket>,
    node_of_slot: Vec<u32>,
    first_free: u32,
    pub(super) changes: Changes<Cell>,
}

#[derive(Clone, Copy)]
struct Bucket {
    root: u32,
    /// The leftmost node of the tree.
    first: u32,
}

impl Bucket {
    const EMPTY: Self = Self {
        root: NIL,
        first: NIL,
    };
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Node {
    entity: Entity,
    tag: u64,
    /// No child's is higher.
    priority: u32,
    children: [u32; 2],
    /// The next node with this key or, once freed, the next free node.
    next: u32,
}

/// The key itself if it fits, and otherwise its hash.
#[inline(always)]
pub(super) fn tag_of(key: &[u8]) -> u64 {
    match key.len() {
        0..=8 => crate::reflect::unsigned(key),
        _ => XxHash3_64::oneshot(key),
    }
}

#[inline(always)]
pub(super) fn cell_of(tag: u64) -> Cell {
    [tag as i32, (tag >> 32) as i32, 0]
}

/// What a tag does not hold of its key.
#[inline(always)]
fn rest_of(key: &[u8]) -> &[u8] {
    if key.len() > size_of::<u64>() {
        key
    } else {
        &[]
    }
}

impl KeyIndex {
    pub(crate) fn new(key_size: usize) -> Self {
        Self {
            key_size: if key_size > size_of::<u64>() {
                key_size
            } else {
                0
            },
            has_entity_keys: false,
            nodes: Vec::new(),
            keys: Vec::new(),
            buckets: vec![Bucket::EMPTY],
            node_of_slot: Vec::new(),
            first_free: NIL,
            changes: Changes::NONE,
        }
    }

    /// An index whose keys are `Entity`s.
    pub(crate) fn of_entities() -> Self {
        Self {
            has_entity_keys: true,
            ..Self::new(size_of::<Entity>())
        }
    }

    /// The entities whose key has exactly these bytes.
    #[inline(always)]
    pub(crate) fn get(&self, key: &[u8]) -> Matches<'_> {
        let key = (tag_of(key), rest_of(key));
        let Bucket { root, first } = self.buckets[self.bucket(key.0)];
        if first == NIL
            || self.node(first).tag == key.0 && (key.1.is_empty() || self.key(first) == key)
        {
            self.matches_from(first)
        } else {
            self.matches_from(self.search(root, key))
        }
    }

    /// The tag of a slot that is held, and the entities after it that have the same key.
    #[inline]
    pub(super) fn tag_and_rest(&self, slot: u32) -> (u64, Matches<'_>) {
        let node = self.node(self.node_of_slot[slot as usize]);
        (node.tag, self.matches_from(node.next))
    }

    #[inline]
    fn matches_from(&self, next: u32) -> Matches<'_> {
        Matches {
            nodes: &self.nodes,
            next,
        }
    }

    /// The first node of a tree that has this key.
    fn search(&self, root: u32, key: (u64, &[u8])) -> u32 {
        let (mut at, mut first) = (root, NIL);
        while at != NIL {
            let order = self.compare(key, at);
            if order == Ordering::Equal {
                first = at;
            }
            at = self.node(at).children[usize::from(order == Ordering::Greater)];
        }
        first
    }

    /// Replaces whatever the entity's slot held.
    pub(crate) fn set(&mut self, entity: Entity, key: &[u8]) {
        let (key, slot) = ((tag_of(key), rest_of(key)), entity.slot() as usize);
        if self.node_of_slot.len() <= slot {
            self.node_of_slot.resize(slot + 1, NIL);
        }
        let held = self.node_of_slot[slot];
        let has_key = held != NIL && self.compare(key, held).is_eq();
        if has_key && self.node(held).entity == entity {
            return;
        }
        self.changes.push(cell_of(key.0), self.nodes.len());
        if has_key {
            self.node_mut(held).entity = entity;
            return;
        }
        self.remove(entity.slot());
        let id = self.allocate();
        let node = self.node_mut(id);
        (node.entity, node.tag) = (entity, key.0);
        self.keys[id as usize * self.key_size..][..self.key_size].copy_from_slice(key.1);
        self.node_of_slot[slot] = id;
        self.link(id);
    }

    /// Asks for the nodes that setting a batch of entries will visit. Each update alone would wait for
    /// one after another, so this takes a step of all their paths at a time.
    pub(super) fn prefetch(&self, entries: &[(Entity, &[u8])]) {
        if self.nodes.len() < PREFETCHED_NODES_MIN {
            return;
        }
        let mut paths = [(0, 0, NIL); 2 * BATCH];
        for (&(entity, key), [old, new]) in entries.iter().zip(paths.as_chunks_mut().0) {
            let held = self.node_of_slot.get(entity.slot() as usize);
            let held = held.and_then(|&id| self.nodes.get(id as usize));
            (old.0, new.0) = (held.map_or(0, |node| node.tag), tag_of(key));
            (old.1, new.1) = (entity.slot(), entity.slot());
        }
        let paths = &mut paths[..2 * entries.len()];
        paths
            .iter_mut()
            .for_each(|path| path.2 = self.buckets[self.bucket(path.0)].root);
        for _ in 0..PREFETCHED_DEPTH_MAX {
            for (tag, slot, at) in paths.iter_mut() {
                // A path that has ended stays on the last node, which spares a branch.
                let node = self.node((*at).min(self.nodes.len() as u32 - 1));
                let side = (*tag > node.tag) | (*tag == node.tag) & (*slot >= node.entity.slot());
                *at = node.children[usize::from(side)] | u32::from(*at == NIL).wrapping_neg();
                node.children
                    .iter()
                    .for_each(|&it| prefetch(self.nodes.as_ptr().wrapping_add(it as usize)));
            }
        }
    }

    /// Does nothing if the slot is not held.
    pub(crate) fn remove(&mut self, slot: u32) {
        let Some(&id) = self
            .node_of_slot
            .get(slot as usize)
            .filter(|&&id| id != NIL)
        else {
            return;
        };
        self.changes
            .push(cell_of(self.node(id).tag), self.nodes.len());
        let bucket = self.bucket(self.node(id).tag);
        self.buckets[bucket].root = self.without(self.buckets[bucket].root, id);
        let [previous, next] = self.neighbours(self.buckets[bucket].root, id);
        if previous == NIL {
            self.buckets[bucket].first = next;
        } else if self.share_key(previous, id) {
            self.node_mut(previous).next = self.node(id).next;
        }
        self.node_of_slot[slot as usize] = NIL;
        self.node_mut(id).next = self.first_free;
        self.first_free = id;
    }

    /// Removes everything, keeping the memory.
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.keys.clear();
        self.buckets.fill(Bucket::EMPTY);
        self.node_of_slot.clear();
        self.first_free = NIL;
        self.changes.forget();
    }

    fn allocate(&mut self) -> u32 {
        let free = self.first_free;
        if free != NIL {
            self.first_free = self.node(free).next;
            return free;
        }
        let id = self.nodes.len() as u32;
        if self.nodes.len() == self.buckets.len() {
            self.buckets.fill(Bucket::EMPTY);
            self.buckets.resize(2 * self.nodes.len(), Bucket::EMPTY);
            (0..id).for_each(|live| self.link(live));
        }
        let priority = Random::new(id.into()).u32();
        self.nodes.push(Node {
            entity: Entity::NONE,
            tag: 0,
            priority,
            children: [NIL; 2],
            next: NIL,
        });
        self.keys.resize(self.keys.len() + self.key_size, 0);
        id
    }

    /// Puts a node that has its entity and key into its bucket.
    fn link(&mut self, id: u32) {
        let bucket = self.bucket(self.node(id).tag);
        let [previous, next] = self.neighbours(self.buckets[bucket].root, id);
        if previous == NIL {
            self.buckets[bucket].first = id;
        } else if self.share_key(previous, id) {
            self.node_mut(previous).next = id;
        }
        let shares_key = next != NIL && self.share_key(next, id);
        let node = self.node_mut(id);
        (node.children, node.next) = ([NIL; 2], if shares_key { next } else { NIL });
        self.buckets[bucket].root = self.with(self.buckets[bucket].root, id);
    }

    /// The nodes that would come just before and after `id`, which the tree lacks.
    fn neighbours(&self, root: u32, id: u32) -> [u32; 2] {
        let (mut at, mut closest) = (root, [NIL; 2]);
        while at != NIL {
            let side = self.side(at, id);
            closest[1 - side] = at;
            at = self.node(at).children[side];
        }
        closest
    }

    /// Adds `id` to a tree, and returns the new root.
    fn with(&mut self, root: u32, id: u32) -> u32 {
        if root == NIL {
            return id;
        }
        let side = self.side(root, id);
        let child = self.with(self.node(root).children[side], id);
        if self.node(child).priority <= self.node(root).priority {
            self.node_mut(root).children[side] = child;
            return root;
        }
        self.node_mut(root).children[side] = self.node(child).children[1 - side];
        self.node_mut(child).children[1 - side] = root;
        child
    }

    /// Takes `id` out of a tree that holds it, and returns the new root.
    fn without(&mut self, root: u32, id: u32) -> u32 {
        if root == id {
            return self.join(self.node(id).children);
        }
        let side = self.side(root, id);
        self.node_mut(root).children[side] = self.without(self.node(root).children[side], id);
        root
    }

    /// Makes one tree of two, where all of `left` comes before all of `right`.
    fn join(&mut self, [left, right]: [u32; 2]) -> u32 {
        if left == NIL || right == NIL {
            left.min(right)
        } else if self.node(left).priority > self.node(right).priority {
            self.node_mut(left).children[RIGHT] =
                self.join([self.node(left).children[RIGHT], right]);
            left
        } else {
            self.node_mut(right).children[LEFT] =
                self.join([left, self.node(right).children[LEFT]]);
            right
        }
    }

    /// The side of `parent` on which `id` belongs.
    fn side(&self, parent: u32, id: u32) -> usize {
        let by_slot = self
            .node(id)
            .entity
            .slot()
            .cmp(&self.node(parent).entity.slot());
        usize::from(self.compare(self.key(id), parent).then(by_slot).is_ge())
    }

    #[inline(always)]
    fn compare(&self, key: (u64, &[u8]), id: u32) -> Ordering {
        match self.key_size {
            0 => key.0.cmp(&self.node(id).tag),
            _ => key.cmp(&self.key(id)),
        }
    }

    #[inline]
    fn share_key(&self, first: u32, second: u32) -> bool {
        self.compare(self.key(first), second).is_eq()
    }

    #[inline]
    fn bucket(&self, tag: u64) -> usize {
        let slot = u64::from(Entity::from_bits(tag).slot());
        let hash = match self.has_entity_keys {
            // Neighbouring slots get neighbouring buckets, so a walk down a hierarchy stays in the
            // cache. Each lap of the table starts elsewhere, which spreads evenly spaced slots.
            true => (slot + (slot >> self.buckets.len().trailing_zeros()) * 0x9e37_79b1) as usize,
            false => hash(cell_of(tag)),
        };
        hash & (self.buckets.len() - 1)
    }

    #[inline]
    fn key(&self, id: u32) -> (u64, &[u8]) {
        (
            self.node(id).tag,
            &self.keys[id as usize * self.key_size..][..self.key_size],
        )
    }

    #[inline]
    fn node(&self, id: u32) -> &Node {
        &self.nodes[id as usize]
    }

    fn node_mut(&mut self, id: u32) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

/// The entities that have one key, in entity order.
#[derive(Clone)]
pub struct Matches<'a> {
    nodes: &'a [Node],
    next: u32,
}

impl Matches<'_> {
    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.next == NIL
    }
}

impl Iterator for Matches<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let node = self.nodes.get(self.next as usize)?;
        self.next = node.next;
        Some(node.entity)
    }
}

impl FusedIterator for Matches<'_> {}

impl fmt::Debug for Matches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn random_changes_match_a_scan() {
        for seed in 0..60 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let key_size = [0, 1, 2, 8, 20][seed as usize % 5];
            let (key_count, slot_count) = (1 << rng.u32(0..8), rng.u32(1..300));
            let mut index = KeyIndex::new(key_size);
            let mut model = BTreeMap::new();
            for step in 0..1000 {
                let mut key = vec![7; key_size];
                key.iter_mut()
                    .rev()
                    .take(1)
                    .for_each(|byte| *byte = rng.u8(..key_count));
                let entity = Entity::new(rng.u32(..slot_count), rng.u32(1..4));
                match rng.u32(..500) {
                    0 => {
                        index.clear();
                        model.clear();
                    }
                    1..150 => {
                        index.remove(entity.slot());
                        model.remove(&entity.slot());
                    }
                    _ => {
                        index.set(entity, &key);
                        model.insert(entity.slot(), (entity, key.clone()));
                    }
                }
                let expected = model
                    .values()
                    .filter(|held| held.1 == key)
                    .map(|held| held.0);
                assert!(index.get(&key).eq(expected), "seed {seed}, step {step}");
            }
        }
    }

    #[test]
    fn a_key_shared_by_many_keeps_a_shallow_tree_and_reuses_its_nodes() {
        fn depth(index: &KeyIndex, root: u32) -> usize {
            let Some(node) = index.nodes.get(root as usize) else {
                return 0;
            };
            1 + depth(index, node.children[LEFT]).max(depth(index, node.children[RIGHT]))
        }

        let mut index = KeyIndex::new(1);
        for key in [[0], [1]] {
            (0..20_000).for_each(|slot| index.set(Entity::new(slot, 1), &key));
            assert!(index.get(&key).map(Entity::slot).eq(0..20_000));
            assert!(depth(&index, index.buckets[index.bucket(tag_of(&key))].root) < 50);
        }
        assert_eq!(index.get(&[0]).next(), None);
        assert_eq!(index.nodes.len(), 20_000);
    }
}
