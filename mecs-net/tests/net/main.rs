//! The crate's integration tests.

mod seeds;
mod transport;
#[cfg(feature = "websocket")]
mod websocket;
