//! The workloads in MECS whose schemas have hundreds of declarations.
//!
//! They are a crate of their own because they are slow to compile.

#![forbid(unsafe_code)]

#[path = "../../mecs/src/bodies.rs"]
pub mod crowded;
mod watched;

pub use watched::at_rest;

mod empty {
    mecs_runtime::include_schema!("empty");
}

/// A world of 100 component types and no entity, boxed so that its own bytes are on the heap too.
pub fn empty_world() -> Box<dyn std::any::Any> {
    let mut world = Box::new(empty::World::new(1));
    world.tick();
    world
}
