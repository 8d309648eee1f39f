//! What a client and a match say to each other besides state. `docs/wire-replication.md` has the
//! format.

mod base;
mod content;
mod greeting;
mod held;
mod listing;
mod messages;
mod snapshot;

pub(crate) use base::{BASE_MARK, BaseHeader, PART_BYTES, window_frames};
pub(crate) use content::Bundle;
pub use greeting::SeatToken;
pub(crate) use greeting::{Hello, Welcome};
pub(crate) use held::{HeldHeader, InputLayout, Sample};
pub(crate) use listing::Listing;
pub(crate) use messages::{MessageCodec, Packed};
pub(crate) use snapshot::{Columns, Row, SNAPSHOT_BYTES_MAX, Snapshot};

/// The first byte of each transport message from a client.
pub(crate) mod to_server {
    /// The last bundle, or part of one, is loaded.
    pub(crate) const LOADED: u8 = 0;
    pub(crate) const INPUTS: u8 = 1;
    /// How many corrections its prediction has had.
    pub(crate) const CORRECTIONS: u8 = 2;
}

/// The first byte of each transport message from a match.
pub(crate) mod to_client {
    pub(crate) const BUNDLE: u8 = 0;
    pub(crate) const MESSAGES: u8 = 1;
    pub(crate) const SCHEMA_DIFFERS: u8 = 2;
    pub(crate) const CONTENT_DIFFERS: u8 = 3;
    /// Some of a bundle that is too large for one message. The rest follows.
    pub(crate) const BUNDLE_PART: u8 = 4;
    /// Messages after their frame, for a client that has sent a payload.
    pub(crate) const TIMED_MESSAGES: u8 = 5;
}

/// The bits of the byte before each message to a client.
pub(crate) mod message_flags {
    /// It is for this player alone.
    pub(crate) const PRIVATE: u8 = 1;
    /// A predicted system sent it from one of this player's entities.
    pub(crate) const PREDICTED: u8 = 2;
}

/// A client that closes with this reason gives up its seat.
pub(crate) const LEAVING: &str = "leaving";

/// Reliable messages and inputs are gathered into transport messages of about this size at most.
pub(crate) const BATCH_BYTES_MAX: usize = 16 << 10;
