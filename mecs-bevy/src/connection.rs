//! The client, as a resource.

use std::fmt::Display;
use std::ops::Deref;

use bevy_ecs::prelude::*;
use mecs_net::link::Conditions;
use mecs_net::{Client, InputError};
use mecs_runtime::primitives::Tick;
use mecs_runtime::{Input, Schema, ToServer};

type Update<S> = Box<dyn FnMut(&mut Client<S>) -> Result<(), String> + Send + Sync>;

/// The client whose scene is shown. It reads as that [`Client`], and the plugin updates it.
///
/// Insert it to join a match. Removing or replacing it leaves the match, and despawns the scene's entities.
#[derive(Resource)]
pub struct Connection<S: Schema> {
    client: Client<S>,
    update: Update<S>,
    /// How often the plugin has updated it.
    updates: u64,
    end_reason: Option<String>,
}

/// Sent once, when the client was refused or disconnected. Its entities stay until the [`Connection`] goes.
#[derive(Message, Clone, Debug)]
pub struct Ended {
    /// Safe to show.
    pub reason: String,
}

impl<S: Schema> Connection<S> {
    /// The client need not be ready.
    pub fn new(client: Client<S>) -> Self {
        Self::with_update(client, Client::update)
    }

    /// Calls `update` in place of [`Client::update`], as the platform's `Attendance` needs. If that
    /// replaces the client, the entities are made anew.
    pub fn with_update<E: Display>(
        client: Client<S>,
        mut update: impl FnMut(&mut Client<S>) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        // A scene gets only the messages that come after it is first asked for.
        client.scene();
        Self {
            client,
            update: Box::new(move |client| update(client).map_err(|error| error.to_string())),
            updates: 0,
            end_reason: None,
        }
    }

    /// Does [`Client::set_input`].
    ///
    /// # Errors
    /// If the client is a spectator, or a float in the value is not finite.
    pub fn set_input<T: Input<Schema = S>>(&mut self, value: T) -> Result<(), InputError> {
        self.client.set_input(value)
    }

    /// Does [`Client::send`].
    ///
    /// # Errors
    /// If the client is not in a match, only watches or has sent too much, or a float is not finite.
    pub fn send<M: ToServer<Schema = S>>(&mut self, message: M) -> Result<Tick, InputError> {
        self.client.send(message)
    }

    /// Does [`Client::set_conditions`].
    pub fn set_conditions(&mut self, conditions: Conditions) {
        self.client.set_conditions(conditions);
    }

    /// Leaves once the reliable messages have arrived, and then sends [`Ended`]. Unlike removing the
    /// resource, which may wait two seconds for that, it never holds up a frame.
    pub fn leave(&mut self) {
        self.client.leave();
    }

    /// Why the client has ended, if it has.
    pub fn end_reason(&self) -> Option<&str> {
        self.end_reason.as_deref()
    }

    /// Whether this is the first frame to show it. Its view may then lack what earlier updates brought.
    pub(crate) fn is_new(&self) -> bool {
        self.updates == 1
    }
}

impl<S: Schema> Deref for Connection<S> {
    type Target = Client<S>;

    fn deref(&self) -> &Client<S> {
        &self.client
    }
}

pub(crate) fn update<S: Schema>(
    connection: ResMut<Connection<S>>,
    mut ended: MessageWriter<Ended>,
) {
    let connection = connection.into_inner();
    connection.updates += 1;
    if let Err(reason) = (connection.update)(&mut connection.client)
        && connection.end_reason.is_none()
    {
        connection.end_reason = Some(reason.clone());
        ended.write(Ended { reason });
    }
}
