//! A world's replicated state, from a server to its clients. `docs/wire-replication.md` has the
//! format.
//!
//! A *frame* is the world as the server records it after a tick. A *cell* is one component
//! of one slot. Both ends remember each cell's recent values: the server in a [`journal`], and a
//! client in a [`history`]. Everything that the server sends is a fact of the form "in frame F this
//! cell held that", so a client may take datagrams in any order, any number of times, and the latest
//! fact wins.
//!
//! A [`chunk`] states those facts for part of a page: every cell that changed at all since a
//! *baseline*, a frame that the client has acknowledged for that part, as a difference from its
//! value then. It depends on no client, so the [`Publisher`] encodes it once for all who share the
//! baseline. A client's [`Subscription`] holds only frame numbers: what is acknowledged and what is
//! on its way. The [`Replica`] applies the facts to a world, and each
//! [`mirror`] to another.
//!
//! A server may record only every so many frames. It then counts only those, here and in the modules
//! below, and multiplies each number of frames as it writes it.
//!
//! In a schema with secrets, clients get different facts. Each one's [`interest`] picks out those that
//! it may have, and its [`cell_progress`] gathers them into chunks, which equal lists still share.

mod bits;
mod blocks;
mod cell_progress;
mod changed_cells;
mod chunk;
mod chunk_cache;
mod hidden;
mod history;
mod interest;
mod journal;
mod layout;
mod list_cache;
mod mirror;
mod page_progress;
mod payload;
mod publisher;
mod replica;
mod residuals;
mod spans;
mod subscription;

pub(crate) use bits::{BitReader, Malformed};
pub(crate) use history::FRAME_LIMIT;
pub use layout::ComponentTraffic;
pub(crate) use mirror::Showing;
pub use publisher::Publisher;
pub(crate) use replica::MirrorId;
pub use replica::{HashCheck, Replica, StateError};
pub use subscription::Subscription;
pub(crate) use subscription::send_interval_max;

/// The room that [`Subscription::write`] needs to make progress whatever the next chunk is.
pub const PAYLOAD_BYTES_MIN: usize = payload::HEADER_BYTES_MAX + chunk_cache::CHUNK_BYTES_MAX;
