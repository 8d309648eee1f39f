//! The crate's integration tests.

mod transport;
