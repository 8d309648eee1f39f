//! The games that the measures play.

pub mod duel;
pub mod plain;
pub mod squad;
