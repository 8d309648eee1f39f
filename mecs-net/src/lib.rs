//! Networking for MECS games.
//!
//! [`transport`] holds the encrypted connections, as state machines with no socket or clock, and
//! [`link`] carries their datagrams over UDP or within one process.

pub mod link;
pub mod transport;
