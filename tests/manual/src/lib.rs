//! The game that the examples play, in the manual and in the rustdoc of `mecs-runtime` and
//! `mecs-net`.
//!
//! The manual's Rust examples are whole functions. Each page has a module here that includes them,
//! and tests that call them: one that no test calls is a dead-code warning.
#![forbid(unsafe_code)]

/// The generated code.
pub mod schema {
    mecs_runtime::include_schema!("arena");
}

/// Includes a page's Rust examples, with the imports that the manual takes for granted.
macro_rules! examples {
    ($page:literal) => {
        #[allow(unused_imports)]
        use {
            crate::schema::*,
            std::{collections::BTreeMap, error::Error, path::Path, time::Duration},
        };

        include!(concat!(env!("OUT_DIR"), "/", $page, "/examples.rs"));
    };
}

// One of its examples is a system.
#[cfg_attr(not(test), allow(dead_code))]
mod content;
#[cfg(test)]
mod inspector;
#[cfg(test)]
mod networking;
#[cfg(test)]
mod patterns;
#[cfg(test)]
mod prediction;
#[cfg(test)]
mod replays;
#[cfg(test)]
mod saves;
mod systems;
#[cfg(test)]
mod visibility;
#[cfg(test)]
mod world;

/// A world with one unit, which moves along x.
#[cfg(test)]
fn with_runner() -> (schema::World, schema::Entity) {
    let mut world = schema::World::new(42);
    let runner = world.spawn(schema::Unit {
        velocity: schema::Velocity::new(schema::Vec2::X),
        ..Default::default()
    });
    (world, runner)
}
