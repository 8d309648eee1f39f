//! Each player has a hero that walks and shoots arrows, and the library predicts both.
#![forbid(unsafe_code)]

mod systems;

/// The generated types.
pub mod schema {
    mecs_runtime::include_schema!("archers");
}

mecs_net::export_client!(
    schema::Schema,
    host = |seed: &str| seed.parse().map(schema::World::new)
);
