//! Components and messages, copied from the scene.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use mecs_runtime::delta::Reader;
use mecs_runtime::primitives::Entity as Handle;
use mecs_runtime::{Component as MecsComponent, ToClients};

use crate::{Connection, SceneEntities, SceneEntity};

/// A component as the scene has it, in whole ticks. Bevy sees a change only when there is one.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Replicated<T: MecsComponent> {
    value: T,
    is_enabled: bool,
}

impl<T: MecsComponent> Replicated<T> {
    /// False while the component is disabled.
    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }
}

/// A component at this frame's moment, as [`interpolate_all`](mecs_net::Client::interpolate_all)
/// blends it. Bevy sees no change while it is at rest.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Blended<T: MecsComponent> {
    value: T,
}

/// A message to clients, in the frame that the scene reaches it.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Received<M: ToClients> {
    value: M,
}

macro_rules! read_as_value {
    ($($wrapper:ident: $bound:ident),*) => {$(
        impl<T: $bound> Deref for $wrapper<T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.value
            }
        }
    )*};
}

read_as_value!(Replicated: MecsComponent, Blended: MecsComponent, Received: ToClients);

pub(crate) fn replicate<T: MecsComponent>(
    connection: Res<Connection<T::Schema>>,
    entities: Res<SceneEntities<T::Schema>>,
    mut copies: Query<&mut Replicated<T>>,
    mut commands: Commands,
) {
    let (scene, view) = (connection.scene(), connection.scene().view());
    for entity in view
        .removed::<T>()
        .iter()
        .filter_map(|&it| entities.get(it))
    {
        (commands.entity(entity)).try_remove::<(Replicated<T>, Blended<T>)>();
    }
    let copy = |handle: Handle| {
        let (Some(entity), Some(&value)) = (entities.get(handle), scene.get::<T>(handle)) else {
            return;
        };
        // `is_enabled` takes only a component that can be disabled.
        let held = Reader::new(scene).held(T::ID, handle.slot());
        let is_enabled = held.is_some_and(|it| it.enabled);
        let new = Replicated { value, is_enabled };
        match copies.get_mut(entity) {
            Ok(mut old) => _ = old.set_if_neq(new),
            Err(_) => _ = commands.entity(entity).try_insert(new),
        }
    };
    let touched = view.added::<T>().iter().chain(view.changed::<T>());
    match connection.is_new() {
        true => scene.entities().for_each(copy),
        false => touched.copied().for_each(copy),
    }
}

type Blendable<T> = (
    Entity,
    &'static SceneEntity,
    &'static Replicated<T>,
    Option<&'static mut Blended<T>>,
);

pub(crate) fn blend<T: MecsComponent>(
    connection: Res<Connection<T::Schema>>,
    mut holders: Query<Blendable<T>>,
    mut commands: Commands,
) {
    for (entity, handle, replicated, old) in &mut holders {
        let value = connection.interpolate_all(handle.0);
        let value = value.unwrap_or(replicated.value);
        match old {
            Some(mut old) => _ = old.set_if_neq(Blended { value }),
            None => _ = commands.entity(entity).try_insert(Blended { value }),
        }
    }
}

pub(crate) fn receive<M: ToClients>(
    connection: Res<Connection<M::Schema>>,
    mut received: MessageWriter<Received<M>>,
) {
    let messages = connection.scene().view().messages::<M>();
    received.write_batch(messages.into_iter().map(|&value| Received { value }));
}
