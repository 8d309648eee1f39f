//! The deterministic world behind a MECS schema.

pub mod primitives;
pub mod reflect;
