//! One function for each `[system]` of the schema, in files named like the schema's.

mod combat;
mod economy;
mod motion;
mod orders;
mod players;
mod skirmish;
mod terrain;
mod victory;

pub use combat::{firing, impact, slowing, targeting, wounding};
pub use economy::{banking, capture, earning, training};
pub use motion::{movement, steering};
pub use orders::{attend, orders};
pub use players::{chat, seating};
pub use skirmish::deploy;
pub use terrain::{pathfinding, survey};
pub use victory::{referee, scoring};
