//! Indexes: entities by place and by key.

mod descendants;
mod grid;
mod key;
pub(crate) mod kind;
mod topic;
mod upkeep;

pub use descendants::Descendants;
pub use grid::{Cast, Grid, Point, Within};
pub use key::Matches;
pub use kind::{IndexKind, Keys};
pub(crate) use topic::{Interest, LookLog, Woken};
pub(crate) use upkeep::{Indexes, terms_of};
