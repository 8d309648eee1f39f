//! The simulation, and the library through which Unity plays it.

use std::error::Error;

pub mod schema {
    mecs_runtime::include_schema!("my_game");
}
mod systems;

mecs_net::export_client!(schema::Schema, host = new_world);

pub fn new_world(content_folder: &str) -> Result<schema::World, Box<dyn Error>> {
    // Whoever knows the seed can work out every random number, so players must not be able to guess it.
    let mut world = schema::World::new(getrandom::u64()?);
    world.set_content(schema::Content::from_folder(content_folder)?);
    Ok(world)
}
