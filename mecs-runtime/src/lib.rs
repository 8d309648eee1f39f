//! The deterministic world behind a MECS schema.

#[doc(hidden)]
pub mod __private;
pub mod index;
mod macros;
pub mod primitives;
pub mod reflect;

pub use {bytemuck, mint};
