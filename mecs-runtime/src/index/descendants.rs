//! Walks down a hierarchy, in an index whose keys are the parents.
//!
//! An entity has one parent, and the index holds it. So the walk needs no stack to find its way back
//! up, and the only entity that it can come to twice is the root.

use core::fmt;
use core::iter::FusedIterator;

use super::{Keys, Matches};
use crate::primitives::Entity;

/// The entities below a root, depth first: see [`Keys::descendants`](super::Keys::descendants).
#[derive(Clone)]
pub struct Descendants<'a> {
    index: Keys<'a, Entity>,
    root: Entity,
    parent: Entity,
    /// The children of `parent` that are still to come.
    children: Matches<'a>,
}

impl<'a> Descendants<'a> {
    #[inline]
    pub(super) fn new(index: Keys<'a, Entity>, root: Entity) -> Self {
        Self {
            index,
            root,
            parent: root,
            children: index.get(root),
        }
    }
}

impl Iterator for Descendants<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        loop {
            match self.children.next() {
                Some(child) if child == self.root => {}
                Some(child) => {
                    let children = self.index.get(child);
                    if !children.is_finished() {
                        (self.parent, self.children) = (child, children);
                    }
                    return Some(child);
                }
                None if self.parent == self.root => return None,
                None => {
                    let (parent, children) = self.index.index.tag_and_rest(self.parent.slot());
                    (self.parent, self.children) = (Entity::from_bits(parent), children);
                }
            }
        }
    }
}

impl FusedIterator for Descendants<'_> {}

impl fmt::Debug for Descendants<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::index::key::KeyIndex;
    use crate::primitives::bytes_of;

    /// By slot: an entity and its parent.
    type Model = BTreeMap<u32, (Entity, Entity)>;

    fn children(model: &Model, parent: Entity) -> impl Iterator<Item = Entity> {
        model
            .values()
            .filter(move |held| held.1 == parent)
            .map(|held| held.0)
    }

    fn visit(model: &Model, entity: Entity, seen: &mut Vec<Entity>) {
        if !seen.contains(&entity) {
            seen.push(entity);
            children(model, entity).for_each(|child| visit(model, child, seen));
        }
    }

    #[test]
    fn random_graphs_with_cycles_and_dead_parents_match_a_recursive_scan() {
        for seed in 0..60 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (count, stride) = (rng.u32(1..50), rng.choice([1, 1, 3, 64]).unwrap());
            let any = |rng: &mut fastrand::Rng| {
                Entity::new(rng.u32(..count) * stride, 1 + rng.u32(..8) / 7)
            };
            let (mut index, mut model) = (KeyIndex::of_entities(), Model::new());
            for step in 0..200 {
                let entity = any(&mut rng);
                let parent = match rng.u32(..20) {
                    0 => Entity::NONE,
                    1 => Entity::from_bits(u64::MAX),
                    _ => any(&mut rng),
                };
                if rng.u32(..6) == 0 {
                    index.remove(entity.slot());
                    model.remove(&entity.slot());
                } else {
                    index.set(entity, bytes_of(&parent));
                    model.insert(entity.slot(), (entity, parent));
                }
                for root in [entity, parent] {
                    let mut expected = Vec::new();
                    visit(&model, root, &mut expected);
                    let found: Vec<_> = Descendants::new(Keys::new(&index, None), root)
                        .take(100)
                        .collect();
                    assert_eq!(found, expected[1..], "seed {seed}, step {step}");
                    assert!(index.get(bytes_of(&root)).eq(children(&model, root)));
                }
            }
        }
    }

    #[test]
    fn a_ring_of_100_000_is_walked_once_without_its_root() {
        let (mut index, at) = (KeyIndex::of_entities(), |slot: u32| {
            Entity::new(slot % 100_000, 1)
        });
        (0..100_000).for_each(|slot| index.set(at(slot + 1), bytes_of(&at(slot))));
        let mut walk = Descendants::new(Keys::new(&index, None), at(7));
        assert!(walk.by_ref().eq((8..100_007).map(at)));
        assert_eq!(walk.next(), None);
    }
}
