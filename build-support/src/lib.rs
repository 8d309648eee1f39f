//! Compiles a MECS schema from a build script.
