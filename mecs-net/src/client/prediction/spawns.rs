//! One scene handle for each predicted spawn.
//!
//! Each run of a tick gives the entity a new *temporary* handle, and at last the server gives it its
//! own. All of those copies have the same origin, unless a late input has moved the spawn by a few ticks.

use crate::protocol::{Columns, Snapshot};
use mecs_runtime::delta::{GENERATION_MAX, Origin};
use mecs_runtime::primitives::Entity;

#[derive(Default)]
pub(in crate::client) struct Spawns {
    /// By origin.
    list: Vec<Spawn>,
    /// Each handle in the predicted world with the scene's, and the reverse; in order.
    scene_handles: Vec<(Entity, Entity)>,
    world_handles: Vec<(Entity, Entity)>,
    /// From here on, slots hold temporary handles in the predicted world, and lasting ones in the scene.
    first_slot: u32,
    slot_count: u32,
    free_slots: Vec<u32>,
    last_generation: u32,
}

struct Spawn {
    origin: Origin,
    scene: Entity,
    /// Its newest handle in the predicted world.
    world: Entity,
    /// The last frame in which it was alive, and how many rollbacks had come before.
    seen: (u64, u64),
}

impl Spawns {
    /// Forgets every spawn. No handle is given out again.
    pub(super) fn restart(&mut self, first_slot: u32) {
        *self = Self {
            first_slot,
            last_generation: self.last_generation,
            ..Self::default()
        };
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn is_temporary(&self, entity: Entity) -> bool {
        entity.slot() >= self.first_slot
    }

    /// The scene's handle for one of the server's or the predicted world's.
    #[inline]
    pub(in crate::client) fn to_scene(&self, entity: Entity) -> Entity {
        self.look_up(&self.scene_handles, entity)
    }

    /// The inverse of `to_scene`.
    #[inline]
    pub(super) fn to_world(&self, entity: Entity) -> Entity {
        self.look_up(&self.world_handles, entity)
    }

    /// The server's handle for one of the scene's, unless it has yet to confirm that spawn.
    pub(in crate::client) fn to_server(&self, entity: Entity) -> Option<Entity> {
        Some(self.to_world(entity)).filter(|&it| it.is_some() && !self.is_temporary(it))
    }

    /// A handle that has been forgotten gives none, since it means something else on the other side.
    fn look_up(&self, pairs: &[(Entity, Entity)], entity: Entity) -> Entity {
        match pairs.binary_search_by_key(&entity, |it| it.0) {
            Ok(position) => pairs[position].1,
            Err(_) if self.is_temporary(entity) => Entity::NONE,
            Err(_) => entity,
        }
    }

    /// Gives a scene handle to each spawn in the base and in the newest prediction. `now` is the
    /// latter's frame, with the number of rollbacks so far.
    pub(super) fn follow(&mut self, columns: &Columns, snapshots: [&Snapshot; 2], now: (u64, u64)) {
        let rows = snapshots.into_iter().flat_map(Snapshot::rows);
        let spawned = rows.filter_map(|row| Some((row.origin(columns)?, row.entity)));
        // Those that have not moved come first, so that none loses its handle to one that has.
        for may_have_moved in [false, true] {
            for (origin, world) in spawned.clone() {
                match self.list.binary_search_by_key(&origin, |it| it.origin) {
                    Ok(position) => {
                        (self.list[position].world, self.list[position].seen) = (world, now)
                    }
                    Err(_) if may_have_moved => self.add(columns, origin, world, now),
                    Err(_) => {}
                }
            }
        }
        // Messages on the scene's timeline may name an entity well after it has died.
        let oldest = now
            .0
            .saturating_sub(2 * crate::protocol::window_frames(columns.info));
        for gone in self.list.extract_if(.., |it| it.seen.0 < oldest) {
            (self.free_slots).extend(Some(gone.scene.slot()).filter(|&it| it >= self.first_slot));
        }
        self.scene_handles.clear();
        self.scene_handles
            .extend(self.list.iter().map(|it| (it.world, it.scene)));
        self.scene_handles.sort_unstable();
        self.world_handles.clear();
        self.world_handles
            .extend(self.list.iter().map(|it| (it.scene, it.world)));
        self.world_handles.sort_unstable();
    }

    fn add(&mut self, columns: &Columns, origin: Origin, world: Entity, seen: (u64, u64)) {
        let distance = |it: &Spawn| it.origin.tick.abs_diff(origin.tick);
        let start = self
            .list
            .partition_point(|it| it.origin.source < origin.source);
        let alike = (start..).zip(
            self.list[start..]
                .iter()
                .take_while(|it| it.origin.source == origin.source),
        );
        // One that an earlier run made, and that this run has not made in the same tick.
        let undone = alike.filter(|(_, it)| self.is_temporary(it.world) && it.seen.1 < seen.1);
        let near = undone.filter(|(_, it)| distance(it) <= super::shift_ticks_max(columns.info));
        let scene = match near.min_by_key(|(_, it)| distance(it)) {
            Some((position, _)) => self.list.remove(position).scene,
            None if self.is_temporary(world) => self.new_handle(),
            None => world,
        };
        let position = self.list.partition_point(|it| it.origin < origin);
        self.list.insert(
            position,
            Spawn {
                origin,
                scene,
                world,
                seen,
            },
        );
    }

    fn new_handle(&mut self) -> Entity {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slot_count += 1;
            self.first_slot + self.slot_count - 1
        });
        self.last_generation = self.last_generation % GENERATION_MAX + 1;
        Entity::new(slot, self.last_generation)
    }
}
