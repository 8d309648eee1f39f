//! The workloads in MECS, through its public generated API, with change tracking on.
//!
//! Each module has a schema of its own, in the folder of its name under `schemas/`.

#![forbid(unsafe_code)]

pub mod batches;
pub mod battle;
pub mod bodies;
pub mod changes;
pub mod creatures;
pub mod fragmented;
pub mod heavy;
pub mod hierarchy;
pub mod lookers;
pub mod particles;
pub mod reactions;
pub mod scatter;
pub mod sparse;
