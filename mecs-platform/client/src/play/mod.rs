//! A player's way into a match: a ticket, the game's files, a connection, and a new connection
//! whenever the match moves to another server.
//!
//! ```no_run
//! use mecs_platform_client::play::Lobby;
//! use mecs_platform_client::protocol::QuickJoin;
//! use mecs_platform_client::{AssetCache, Platform};
//! # fn play<Schema: mecs_runtime::Schema>() -> Result<(), Box<dyn std::error::Error>> {
//! let player = Platform::new("http://127.0.0.1:7700")?.kept_guest("Ada", "ada.login")?;
//! let lobby = Lobby::<Schema>::new("arena", AssetCache::new("cache"));
//! let (mut client, mut attendance) = lobby.quick_join(&player, &QuickJoin::default())?;
//! loop {
//!     attendance.update(&mut client)?; // in place of `client.update()`
//! }
//! # }
//! ```

mod abi;
mod attendance;
mod error;
mod lobby;
pub(crate) mod profile;

pub use abi::open_lobby;
pub use attendance::Attendance;
pub use error::PlayError;
pub use lobby::Lobby;
pub use profile::{read_profile, write_profile};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a server tells its clients when their match goes on elsewhere.
pub(crate) const MOVED: &str = "the match is moving to another server";

/// A game's panic is reported where it is caught, and leaves what is locked here usable.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
