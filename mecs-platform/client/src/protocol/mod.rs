//! What crosses the wire. Bodies are JSON, in which bytes are base64. Moments are milliseconds
//! since the Unix epoch.
//!
//! A request starts from its default, as in `NewMatch::default().title("Duel").players_max(2)`.

#[macro_use]
mod declare;

mod accounts;
mod analytics;
mod assets;
mod directory;
mod export;
mod instances;
#[doc(hidden)]
pub mod limits;
mod matchmaking;
mod operating;
mod persistence;
mod problem;
mod values;

pub use accounts::*;
pub use analytics::*;
pub use assets::*;
pub use directory::*;
pub use export::*;
pub use instances::*;
pub use matchmaking::*;
pub use operating::*;
pub use persistence::*;
pub use problem::*;
pub use values::*;
