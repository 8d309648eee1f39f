//! The generator and the runtime together, through generated code.

mod arena;
mod chaos;
mod commands;
mod content;
mod faults;
mod generated;
mod host;
mod huge;
mod layers;
mod mail;
mod model;
mod projects;
mod seeds;
mod sizes;
mod sleep;
mod views;
mod worlds;
