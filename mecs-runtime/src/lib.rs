//! The deterministic world behind a MECS schema.
//!
//! A build script turns TOML into types with `mecs-build`, and [`include_schema!`] puts them in a
//! module. Start with [`World`], which a host drives, and [`Context`], which a system is given.
//!
//! ```
//! use arena::schema::*; // the module with `include_schema!`
//!
//! let mut world = World::new(42);
//! let unit = world.spawn(Unit::default());
//! let player = world.join();
//! world.input(player, Steer::new(Vec2::X));
//! world.tick();
//! assert!(world.get::<Position>(unit).unwrap().value.x > 0.0);
//! ```
//!
//! The `threads` feature, on by default, lets a world use more than one thread. The `loader`
//! feature, also on, reads [`Content`] from TOML files.

#[doc(hidden)]
pub mod __private;
mod access;
mod blend;
pub mod content;
mod context;
mod cpu;
mod declared;
#[doc(hidden)]
pub mod delta;
mod driver;
mod feed;
mod hash;
mod held;
mod history;
pub mod index;
mod macros;
mod mail;
mod origin;
pub mod prelude;
pub mod primitives;
#[doc(hidden)]
pub mod probe;
pub mod query;
pub mod replay;
mod rewind;
mod run;
pub mod save;
mod schedule;
mod sight;
mod singletons;
mod storage;
mod verify;
mod world;

pub use access::{
    Despawns, Mutates, Queries, Reads, Receives, Sees, Sends, Spawns, System, Writes,
};
pub use content::Content;
pub use context::Context;
pub use declared::{
    Added, Archetype, AssetRecord, Bundle, Component, Enableable, HasHistory, Input, Message,
    Removed, ResourceOf, Schema, Singleton, ToClients, ToServer, ToSystems, Watched, Wire,
};
pub use driver::Simulation;
pub use index::kind::Index;
pub use mail::{Received, Sent};
#[doc(inline)]
pub use mecs_model::{Resource, reflect};
pub use query::rows::Query;
pub use rewind::AsSeenBy;
pub use schedule::SystemStatistics;
pub use world::{
    ComponentRef, EntityRef, Fault, FaultKind, ScheduleName, UnknownSchedule, UnknownSystem, View,
    World,
};
pub use {bytemuck, mint};

/// Includes the code that `mecs-build` generated for the schema with this `[schema].name`.
///
/// ```ignore
/// pub mod schema {
///     mecs_runtime::include_schema!("arena");
/// }
/// ```
#[macro_export]
macro_rules! include_schema {
    ($name:literal) => {
        use $crate::__private::runtime as __mecs;
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "this crate needs a build.rs that calls `mecs_build::compile`"
            ),
            "/mecs/",
            $name,
            ".included.rs"
        ));
    };
}
