//! Carries out `on_despawn`.
//!
//! A component whose relation names a dead entity is an *orphan*. To *settle* is to deal with every
//! orphan in the world, so the result follows from the state alone. It goes in three steps, which
//! makes it the same in any order: all the despawns, then the removals, then the clearing.
//!
//! To find orphans quickly, each relation links the slots that name a slot into a list. The links
//! catch up with writes only when settling. A slot that has lost the component may stay in a list.
#![allow(unsafe_code)]

use super::{Allocator, Column, Entities, Store};
use crate::primitives::{BitSet, Bits, Entity, grow_gently, slot_at, word_and_bit};
use crate::reflect::{ComponentId, OnDespawn, SchemaInfo};
use mecs_model::sort::sort_by_key;

const NO_SLOT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Relations {
    relations: Vec<Relation>,
    /// The slots whose entities have spawned or despawned since the last settling.
    lives: BitSet,
    /// Whether nothing has been written since then, published or not.
    pub(crate) is_settled: bool,
    /// Dead slots whose lists have yet to be emptied.
    dead: Vec<u32>,
}

struct Relation {
    component: ComponentId,
    offset: usize,
    on_despawn: OnDespawn,
    /// The slots whose links may be out of date.
    written: BitSet,
    /// By slot: the first that names it.
    first: Vec<u32>,
    links: Vec<Link>,
    orphans: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Link {
    /// The slot whose list it is in.
    target: u32,
    previous: u32,
    next: u32,
}

const UNLINKED: Link = Link {
    target: NO_SLOT,
    previous: NO_SLOT,
    next: NO_SLOT,
};

impl Relations {
    pub(super) fn new(info: &SchemaInfo<'_>) -> Self {
        let relations = info.components().flat_map(|(component, info)| {
            info.relations.iter().map(move |relation| Relation {
                component,
                offset: relation.offset as usize,
                on_despawn: relation.on_despawn,
                written: BitSet::default(),
                first: Vec::new(),
                links: Vec::new(),
                orphans: Vec::new(),
            })
        });
        let mut relations: Vec<_> = relations.collect();
        sort_by_key(&mut relations, |relation| relation.on_despawn);
        Self {
            relations,
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.relations.is_empty()
    }

    /// Takes note of the touches that are about to be published.
    pub(super) fn note(&mut self, columns: &[Column], entities: &Entities) {
        for relation in &mut self.relations {
            let column = &columns[relation.component.index()];
            if column.listed {
                relation.written.union(&column.touched);
                self.is_settled = false;
            }
        }
        if entities.any_touched {
            self.lives.union(&entities.touched);
            self.is_settled = false;
        }
    }

    /// For when all values have been replaced.
    pub(super) fn forget(&mut self, columns: &[Column]) {
        for relation in &mut self.relations {
            relation.first.clear();
            relation.links.clear();
            relation
                .written
                .clone_from(&columns[relation.component.index()].present);
        }
        self.is_settled = false;
    }

    /// Frees the lists, which the next settling makes again.
    pub(crate) fn shrink(&mut self, columns: &[Column]) {
        self.dead = Vec::new();
        for it in &mut self.relations {
            (it.first, it.links, it.orphans) = Default::default();
        }
        self.forget(columns);
    }
}

impl Store {
    /// Deals with every orphan. Unless the relations are settled, all touches have been published.
    /// `despawned` is an entity that has died since.
    pub(crate) fn settle_relations(
        &mut self,
        allocator: &mut Allocator,
        despawned: Option<Entity>,
    ) {
        let mut all = std::mem::take(&mut self.relations);
        if !std::mem::replace(&mut all.is_settled, true) {
            all.relations
                .iter_mut()
                .for_each(|relation| relation.catch_up(self));
            for (word, bits) in all.lives.words() {
                let dead = Bits(bits & !self.entities.alive.word(word));
                all.dead.extend(dead.map(|bit| slot_at(word, bit)));
            }
            all.lives.clear();
        }
        all.dead.extend(despawned.map(Entity::slot));
        // Despawns come first in the list, and only they make more of the dead.
        let despawning = all
            .relations
            .partition_point(|it| it.on_despawn == OnDespawn::Despawn);
        loop {
            for relation in &mut all.relations {
                all.dead.iter().for_each(|&slot| relation.empty_list(slot));
            }
            all.dead.clear();
            for relation in &mut all.relations[..despawning] {
                for slot in relation.orphans.drain(..) {
                    if self.column(relation.component).present.contains(slot) {
                        self.despawn(self.entities.at(slot), allocator);
                        all.dead.push(slot);
                    }
                }
            }
            if all.dead.is_empty() {
                break;
            }
        }
        for relation in &mut all.relations[despawning..] {
            let field = (relation.component, relation.offset);
            for slot in relation.orphans.drain(..) {
                self.carry_out(field, relation.on_despawn, slot, allocator);
            }
        }
        self.relations = all;
    }

    /// Deals with one orphan, unless it has lost the component. The field is a relation's.
    #[inline]
    pub(crate) fn carry_out(
        &mut self,
        (id, offset): (ComponentId, usize),
        on_despawn: OnDespawn,
        slot: u32,
        allocator: &mut Allocator,
    ) {
        let (shape, (word, bit)) = (self.column(id).shape, word_and_bit(slot));
        match on_despawn {
            _ if !self.column(id).present.contains(slot) => {}
            OnDespawn::Despawn => _ = self.despawn(self.entities.at(slot), allocator),
            OnDespawn::Remove => self.erase(id, shape, slot),
            _ => {
                // SAFETY: the slot is present, `verify::tables` saw that an `Entity` is at this
                // offset, and `&mut self` excludes every other reference to it.
                unsafe {
                    let field = self.column(id).value(shape, slot).add(offset);
                    field.cast::<Entity>().write_unaligned(Entity::NONE);
                }
                self.touch(id, word, bit);
            }
        }
    }
}

impl Relation {
    fn catch_up(&mut self, store: &Store) {
        let column = store.column(self.component);
        let mut written = std::mem::take(&mut self.written);
        for (word, bits) in written.words() {
            for slot in Bits(bits & column.present.word(word)).map(|bit| slot_at(word, bit)) {
                let field = &column.bytes(slot).unwrap_or_default()[self.offset..];
                let target: Entity = bytemuck::pod_read_unaligned(&field[..size_of::<Entity>()]);
                if store.entities.is_alive(target) {
                    self.link(slot, target.slot());
                } else {
                    self.unlink(slot);
                    self.orphans
                        .extend((target != Entity::NONE).then_some(slot));
                }
            }
        }
        written.clear();
        self.written = written;
    }

    fn link(&mut self, slot: u32, target: u32) {
        grow_gently(&mut self.links, slot as usize + 1, UNLINKED);
        if self.links[slot as usize].target != target {
            grow_gently(&mut self.first, target as usize + 1, NO_SLOT);
            self.unlink(slot);
            let next = std::mem::replace(&mut self.first[target as usize], slot);
            self.links[slot as usize] = Link {
                target,
                next,
                ..UNLINKED
            };
            if let Some(next) = self.links.get_mut(next as usize) {
                next.previous = slot;
            }
        }
    }

    fn unlink(&mut self, slot: u32) {
        let link = self.links.get_mut(slot as usize);
        let link = link.map_or(UNLINKED, |link| std::mem::replace(link, UNLINKED));
        if let Some(previous) = self.links.get_mut(link.previous as usize) {
            previous.next = link.next;
        } else if let Some(first) = self.first.get_mut(link.target as usize) {
            *first = link.next;
        }
        if let Some(next) = self.links.get_mut(link.next as usize) {
            next.previous = link.previous;
        }
    }

    /// Makes orphans of all that name a dead slot.
    #[inline]
    fn empty_list(&mut self, target: u32) {
        let first = self.first.get_mut(target as usize);
        let mut slot = first.map_or(NO_SLOT, |first| std::mem::replace(first, NO_SLOT));
        while let Some(link) = self.links.get_mut(slot as usize) {
            self.orphans.push(slot);
            slot = std::mem::replace(link, UNLINKED).next;
        }
    }
}
