//! A typed, blocking client for the MECS platform, and the [`protocol`] that both sides share.
//!
//! [`Platform`] is an address. From it come the three kinds of caller, each with its own
//! credential: a [`Player`], a [`GameServer`] and an [`Operator`].
//!
//! ```no_run
//! use mecs_platform_client::protocol::QuickJoin;
//! use mecs_platform_client::{AssetCache, Platform};
//!
//! let player = Platform::new("http://127.0.0.1:7700")?.guest("Ada")?;
//! let seat = player.quick_join("skirmish", &QuickJoin::default())?;
//! if let Some(version) = seat.assets {
//!     let assets = player.fetch_assets(&AssetCache::new("cache"), "skirmish", Some(version))?;
//!     let rules = assets.read("rules.toml")?;
//! }
//! // mecs_net::Client::connect(&seat.address, Join::default().ticket(seat.ticket.parse()?))
//! # Ok::<(), mecs_platform_client::Error>(())
//! ```
//!
//! No call retries by itself. [`Error::is_transient`] says when trying again may help.

mod assets;
mod error;
mod game_server;
mod http;
mod operator;
mod player;
pub mod protocol;

pub use assets::{AssetCache, Assets};
pub use error::Error;
pub use game_server::GameServer;
pub use http::Platform;
pub use operator::Operator;
pub use player::Player;
