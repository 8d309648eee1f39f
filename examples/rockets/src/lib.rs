//! The simulation and its bots. Nothing here opens a window, a socket or a thread.

pub mod schema {
    mecs_runtime::include_schema!("rockets");
}
mod arena;
pub mod bots;
pub mod systems;
