//! What to mirror, and when in a frame.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_app::{App, MainScheduleOrder, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use mecs_runtime::{Component as MecsComponent, Schema, ToClients};

use crate::{Blended, Connection, Ended, Received, Replicated, SceneEntities};
use crate::{connection, entities, values};

/// The schedule for systems that give input. It runs after `PreUpdate`, where Bevy reads the
/// devices, and just before the client's update. So a key is sent and predicted in its own frame.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct SendInput;

/// The plugin's own schedule, so that a game's systems need no ordering against it.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct ShowScene;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    Update,
    Entities,
    Values,
    Blends,
}

/// Updates the [`Connection`] once a frame, and keeps a Bevy entity for each one in its scene.
pub struct MecsPlugin<S> {
    /// By the Bevy type that each keeps, so that naming one twice does no harm.
    additions: BTreeMap<TypeId, fn(&mut App)>,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema> MecsPlugin<S> {
    /// It mirrors no component and no message until they are named.
    pub fn new() -> Self {
        Self {
            additions: BTreeMap::new(),
            schema: PhantomData,
        }
    }

    /// Keeps a [`Replicated<T>`] on each entity that has a `T`.
    ///
    /// A component that is not replicated fails the build:
    ///
    /// ```compile_fail,E0080
    /// # use archers::schema::{Controls, Schema};
    /// mecs_bevy::MecsPlugin::<Schema>::new().component::<Controls>();
    /// ```
    #[must_use]
    pub fn component<T: MecsComponent<Schema = S>>(self) -> Self {
        const {
            assert!(
                S::INFO.components[T::ID.index()].replicate,
                "clients do not have this component: add `replicate` to it in the schema"
            );
        }
        self.with::<Replicated<T>>(|app| {
            let system = values::replicate::<T>.run_if(resource_exists::<Connection<S>>);
            app.add_systems(ShowScene, system.in_set(Step::Values));
        })
    }

    /// Keeps a [`Blended<T>`] beside the [`Replicated<T>`]. It costs a blend for each of them, in each frame.
    #[must_use]
    pub fn blended<T: MecsComponent<Schema = S>>(self) -> Self {
        self.component::<T>().with::<Blended<T>>(|app| {
            let system = values::blend::<T>.run_if(resource_exists::<Connection<S>>);
            app.add_systems(ShowScene, system.in_set(Step::Blends));
        })
    }

    /// Writes each `M` as a [`Received<M>`].
    #[must_use]
    pub fn message<M: ToClients<Schema = S>>(self) -> Self {
        self.with::<Received<M>>(|app| {
            let system = values::receive::<M>.run_if(resource_exists::<Connection<S>>);
            app.add_message::<Received<M>>();
            app.add_systems(ShowScene, system.in_set(Step::Values));
        })
    }

    fn with<Kept: 'static>(mut self, add: fn(&mut App)) -> Self {
        self.additions.insert(TypeId::of::<Kept>(), add);
        self
    }
}

impl<S: Schema> Default for MecsPlugin<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema> Plugin for MecsPlugin<S> {
    fn build(&self, app: &mut App) {
        // Plugins for several schemas share the schedules.
        if app.get_schedule(ShowScene).is_none() {
            let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
            order.insert_after(PreUpdate, SendInput);
            order.insert_after(SendInput, ShowScene);
            let steps = (Step::Update, Step::Entities, Step::Values, Step::Blends);
            app.configure_sets(ShowScene, steps.chain());
        }
        let update = connection::update::<S>.run_if(resource_exists::<Connection<S>>);
        app.add_message::<Ended>()
            .insert_resource(SceneEntities::<S>::new())
            .add_systems(ShowScene, update.in_set(Step::Update))
            .add_systems(ShowScene, entities::follow::<S>.in_set(Step::Entities));
        self.additions.values().for_each(|add| add(app));
    }
}
