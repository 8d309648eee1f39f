//! The most that a schema may hold. Anything past a limit is an error.

pub use mecs_model::limits::{DIAGNOSTICS, FILES, FOLDER_ENTRIES, NAME_LENGTH, TOML_DEPTH};

/// Bytes in all files together.
pub const SOURCE_BYTES: usize = 8 << 20;
/// Declarations of all kinds together.
pub const DECLARATIONS: usize = 16_384;
/// Fields in a declaration.
pub const FIELDS: usize = 1024;
/// Variants in an enum.
pub const VARIANTS: usize = 16_384;
/// Flags in a declaration.
pub const FLAGS: usize = 64;
/// Components that one query names.
pub const QUERY_COMPONENTS: usize = 256;
/// Levels of structs, arrays, `Opt` and `List` in a type.
pub const TYPE_DEPTH: usize = 24;
/// Bytes in any type, and so the most items in an array, list or string.
pub const TYPE_BYTES: u32 = 16 << 20;
/// Bytes in a component, a message or a replicated singleton.
pub const WIRE_BYTES: u32 = 1024;
/// Bytes in one `default`, not counting trailing zeros.
pub const DEFAULT_BYTES: usize = 64 << 10;
/// Bytes in all defaults together, not counting trailing zeros.
pub const ALL_DEFAULTS_BYTES: usize = 4 << 20;
/// Bytes in the types of all fields that have a `default`.
pub const ALL_DEFAULTED_FIELDS_BYTES: usize = 1 << 30;
/// Ordering edges between systems, in all schedules together.
pub const EDGES: usize = 1 << 18;
/// Bytes in all held inputs together.
pub const INPUT_BYTES: u32 = 256;
/// Ticks in a component's `history`.
pub const HISTORY_TICKS: u32 = 1024;
/// Ticks a second.
pub const TICK_RATE: u32 = 10_000;
