//! The crate's integration tests.

mod seeds;
mod transport;
