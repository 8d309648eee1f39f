//! The value layer, used from outside as generated code and systems use it.
#![forbid(unsafe_code)]

mod generated;
mod schema;
