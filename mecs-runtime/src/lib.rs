//! The deterministic world behind a MECS schema.

#[doc(hidden)]
pub mod __private;
mod macros;
pub mod primitives;
pub mod reflect;

pub use {bytemuck, mint};
