//! The services that take a MECS game from a working match to a hosted one: accounts,
//! matchmaking, game servers, assets, persistence and analytics. They know no particular game.
//!
//! `mecs-platform serve` runs them, and `docs/hosting.md` is the guide. Games use
//! `mecs-platform-client`, and need this crate only to start a platform in their tests:
//!
//! ```
//! use mecs_platform::{Config, Server, Settings};
//! use mecs_platform_client::Platform;
//!
//! let folder = tempfile::tempdir()?;
//! let mut settings = Settings::embedded(folder.path());
//! settings.config = Config::from_toml("game.arena.command = ['arena-server']", folder.path())?;
//! let server = Server::start(settings)?;
//!
//! let player = Platform::new(&server.url())?.guest("Ada")?;
//! assert_eq!(player.me()?.name, "Ada");
//! server.stop();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod app;
mod backup;
mod clock;
mod config;
mod failure;
mod hashing;
mod leases;
mod manager;
mod matchmaking;
mod metrics;
mod oidc;
mod retention;
mod room;
mod secrets;
mod server;
mod services;
mod settings;
mod store;
mod text;
mod upgrade;
mod web;

#[doc(hidden)]
pub use backup::back_up;
pub use config::Config;
pub use failure::StartError;
pub use ipnet::IpNet;
pub use server::Server;
#[doc(hidden)]
pub use services::assets::read_asset_files;
pub use settings::{Service, Settings, Stores};

/// The OpenAPI 3.1 description of every route, as JSON.
pub fn openapi() -> String {
    format!("{:#}", services::api(Service::ALL).description())
}
