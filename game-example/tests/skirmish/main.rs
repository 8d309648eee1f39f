//! Skirmish's tests, in one binary so that they link once.

mod combat;
#[cfg(feature = "cli")]
mod command_line;
mod determinism;
mod economy;
mod field;
mod orders;
mod players;
mod schema;
mod victory;
