//! Shows a MECS client's [scene](mecs_net::Client::scene) as Bevy entities.
//!
//! Add a [`MecsPlugin`] that names what to mirror, and insert a [`Connection`]. Give input in the
//! [`SendInput`] schedule. From `Update` on, each entity of the scene has a Bevy entity, with a
//! [`SceneEntity`] and its [`Replicated`] and [`Blended`] components.
//!
//! ```
//! # use archers::schema::{Controls, Position, Schema, Shot, World};
//! use bevy_app::{App, Update};
//! use bevy_ecs::prelude::*;
//! use mecs_bevy::{Blended, Connection, MecsPlugin, SendInput};
//! use mecs_net::{Host, Join};
//!
//! fn steer(mut connection: ResMut<Connection<Schema>>) -> Result {
//!     Ok(connection.set_input(Controls::new(1.0, false))?)
//! }
//!
//! fn draw(heroes: Query<&Blended<Position>>) {
//!     heroes.iter().for_each(|position| println!("{}", position.east));
//! }
//!
//! let (host, _game) = Host::local(World::new(42))?;
//! App::new()
//!     .add_plugins(MecsPlugin::<Schema>::new().blended::<Position>().message::<Shot>())
//!     .insert_resource(Connection::new(host.connect(Join::default())?))
//!     .add_systems(SendInput, steer)
//!     .add_systems(Update, draw)
//!     .update();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod connection;
mod entities;
mod plugin;
mod values;

pub use connection::{Connection, Ended};
pub use entities::{LeftSight, SceneEntities, SceneEntity};
pub use plugin::{MecsPlugin, SendInput};
pub use values::{Blended, Received, Replicated};
