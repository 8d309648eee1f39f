//! The simulation: what the schema generates, and its systems.

pub mod schema {
    mecs_runtime::include_schema!("my_game");
}
mod systems;
