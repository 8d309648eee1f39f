//! The simulation and its bots. Nothing here opens a window, a socket or a thread.

pub mod schema {
    mecs_runtime::include_schema!("rockets");
}
mod arena;
pub mod bots;
pub mod systems;
mod teams;

#[cfg(all(feature = "net", target_family = "wasm"))]
mecs_net::export_client!(schema::Schema);
