//! A typed, blocking client for the MECS platform, and the [`protocol`] that both sides share.
//!
//! [`Platform`] is an address. From it come the callers, each with its own credential: a
//! [`Player`] and an [`Operator`].
//!
//! ```no_run
//! use mecs_platform_client::protocol::QuickJoin;
//! use mecs_platform_client::{AssetCache, Platform};
//!
//! let player = Platform::new("http://127.0.0.1:7700")?.guest("Ada")?;
//! let seat = player.quick_join("skirmish", &QuickJoin::default())?;
//! if let Some(version) = seat.assets {
//!     let assets = player.fetch_assets(&AssetCache::new("cache"), "skirmish", Some(version))?;
//!     let art = assets.read("units.png")?;
//! }
//! // mecs_net::Client::connect(&seat.address, Join::default().ticket(seat.ticket.parse()?))
//! # Ok::<(), mecs_platform_client::Error>(())
//! ```
//!
//! None of their calls retries by itself. [`Error::is_transient`] says when trying again may help.
//!
//! The `game` feature adds two modules: `instance` makes a game's server a managed one, and `play`
//! gets a player into a match and keeps them there.

mod assets;
mod error;
mod game_server;
mod http;
#[cfg(feature = "game")]
pub mod instance;
mod login_file;
mod matchmaking;
mod operator;
#[cfg(feature = "game")]
pub mod play;
mod player;
pub mod protocol;
mod routes;
mod sign_in;
#[cfg(feature = "tls")]
#[doc(hidden)]
pub mod tls;

pub use assets::{AssetCache, Assets};
pub use error::Error;
#[doc(hidden)]
pub use game_server::GameServer;
pub use http::Platform;
pub use operator::Operator;
pub use player::Player;
pub use sign_in::SignIn;
