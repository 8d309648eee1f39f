//! Indexes: entities by place and by key.

mod grid;
#[cfg(target_arch = "x86_64")]
mod grid_avx2;
mod grid_by_cell;
mod grid_cells;
mod grid_hits;
mod grid_nearest;
mod grid_point;
#[cfg(test)]
mod grid_tests;
mod grid_within;
mod key;
mod kind;
mod upkeep;

pub use grid::Grid;
pub use grid_point::Point;
pub use grid_within::Within;
pub use key::Matches;
pub use kind::{IndexKind, Keys};
pub(crate) use upkeep::Indexes;
