//! The simulation: what the schema generates, and its systems. As wasm, it is the page's client.

pub mod schema {
    mecs_runtime::include_schema!("my_game");
}
mod systems;

#[cfg(target_family = "wasm")]
mecs_net::export_client!(schema::Schema);
