//! The transport and the links, through their public API.

mod allocations;
mod handshake;
mod hostile;
mod lifetime;
mod links;
mod messages;
mod pacing;
mod pair;
mod payloads;
mod simulation;
mod tickets;
mod udp;
