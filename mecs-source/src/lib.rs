//! Reads the TOML files of MECS schemas and content, and reports errors in them.
//!
//! The generator and the runtime's content loader share this crate, so both find the same files,
//! read the same literals and print the same diagnostics. Use its types through their re-exports;
//! the hidden modules are for the MECS crates alone.

#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod folder;
pub mod limits;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod tree;

#[doc(inline)]
pub use diagnostic::{Diagnostic, Label, Severity, Style};
#[doc(inline)]
pub use source::Source;
