//! A Bevy entity for each one in the scene.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use mecs_runtime::Schema;
use mecs_runtime::primitives::Entity as Handle;

use crate::Connection;

/// The scene's handle for this entity, which is what `Entity` fields of components and messages hold.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct SceneEntity(pub Handle);

/// Inserted just before an entity despawns, if it only left the player's sight. So an observer of the
/// despawn can tell that from a death. One that comes back is a new Bevy entity.
#[derive(Component, Clone, Copy, Debug)]
pub struct LeftSight;

/// Finds the Bevy entity for a handle of the scene.
#[derive(Resource)]
pub struct SceneEntities<S: Schema> {
    by_handle: BTreeMap<Handle, Entity>,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema> SceneEntities<S> {
    pub(crate) fn new() -> Self {
        Self {
            by_handle: BTreeMap::new(),
            schema: PhantomData,
        }
    }

    /// `None` unless the scene has that entity.
    pub fn get(&self, handle: Handle) -> Option<Entity> {
        self.by_handle.get(&handle).copied()
    }

    fn despawn_all(&mut self, commands: &mut Commands) {
        for entity in std::mem::take(&mut self.by_handle).into_values() {
            commands.entity(entity).try_despawn();
        }
    }
}

/// Every command here and in `values` is a `try_` one, since the game may have despawned the entity.
pub(crate) fn follow<S: Schema>(
    connection: Option<Res<Connection<S>>>,
    mut entities: ResMut<SceneEntities<S>>,
    mut commands: Commands,
) {
    let Some(connection) = connection else {
        return entities.despawn_all(&mut commands);
    };
    let (scene, view) = (connection.scene(), connection.scene().view());
    if connection.is_new() {
        entities.despawn_all(&mut commands);
    }
    for entity in view.hidden().iter().filter_map(|&it| entities.get(it)) {
        commands.entity(entity).try_insert(LeftSight);
    }
    for handle in view.despawned() {
        if let Some(entity) = entities.by_handle.remove(handle) {
            commands.entity(entity).try_despawn();
        }
    }
    // If the whole scene is new, what is left here is of a client that has been replaced.
    if view.spawned().len() == scene.entity_count() {
        entities.despawn_all(&mut commands);
    }
    let spawn = |handle| {
        let entity = commands.spawn(SceneEntity(handle)).id();
        entities.by_handle.insert(handle, entity);
    };
    match connection.is_new() {
        true => scene.entities().for_each(spawn),
        false => view.spawned().iter().copied().for_each(spawn),
    }
}
