//! From a first datagram to a pair of keys.
//!
//! ```text
//! client                       server
//!   Knock                  ->
//!                          <-  Cookie   (no state is kept)
//!   Hello: cookie, Noise 1 ->
//!                          <-  Answer: Noise 2, or Reject
//! ```
//!
//! Only the client resends. The listener keeps each answer, and repeats it for a repeated hello.

mod connector;
#[cfg(any(test, feature = "fuzzing"))]
pub(super) mod fuzzing;
mod listener;
mod noise;
mod request;

pub use connector::{Connector, Credentials};
pub(crate) use listener::TicketStore;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
pub(crate) use listener::host;
pub use listener::{Arrival, Listener};
pub use request::Request;
