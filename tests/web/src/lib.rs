//! A small game with prediction, hidden information and chat, for the browser's tests.

mod systems;

/// The generated types.
pub mod schema {
    mecs_runtime::include_schema!("meadow");
}

#[cfg(target_family = "wasm")]
mecs_net::export_client!(schema::Schema);
