//! Skirmish, a small real-time strategy game: its simulation and its scripted players.
//!
//! Nothing here touches a clock, a file or a socket. A host makes a world with [`new_match`], lets
//! players [`join`](mecs_runtime::World::join), passes on their messages, and ticks.
#![forbid(unsafe_code)]

pub mod bot;
mod formation;
mod setup;
mod systems;
mod teams;
mod terrain;

pub use setup::{MAX_UNITS, SetupError, new_match};

/// The types that the build generates from the `schema` folder.
pub mod schema {
    mecs_runtime::include_schema!("skirmish");
}
