//! The generator and the runtime together, through generated code.

mod arena;
mod commands;
mod faults;
mod host;
mod huge;
mod mail;
mod sleep;
mod views;
mod worlds;
