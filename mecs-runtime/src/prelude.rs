//! What systems and hosts commonly need. Every generated module re-exports it.

pub use crate::primitives::{Random, Variants, math};
pub use crate::{
    Context, Despawns, Mutates, Queries, Reads, Receives, Sees, Sends, Spawns, View, Wire, Writes,
};
