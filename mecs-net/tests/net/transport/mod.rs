//! The transport and the links, through their public API.

mod messages;
mod pair;
mod simulation;
