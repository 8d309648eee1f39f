//! Checks a MECS schema and generates its Rust code.

pub mod model;
