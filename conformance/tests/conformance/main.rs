//! The generator and the runtime together, through generated code.

mod arena;
