//! Values written in the schema: constants and defaults.

use super::{Name, Scalar};

/// A value, to be read together with its type. It is no larger than the text that declared it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An integer or a `Tick`, in its type's range.
    Int(i128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `Fixed`, as its 16.16 bits.
    Fixed(i32),
    /// A `Str<N>`.
    Str(String),
    /// An `Asset<T>` or a `Prefab<A>`.
    Asset {
        /// Its name in the content files.
        name: String,
        /// The FNV-1a hash of the name, or 1 if that is 0.
        id: u32,
    },
    /// An enum's variant, by position.
    Variant(u16),
    /// Flags, as bits.
    Flags(u64),
    /// The lanes of a vector or quaternion, or the items of an array or list.
    Items(Vec<Value>),
    /// An array with this value in every item.
    Repeat(Box<Value>),
    /// An empty `Opt<T>`, or no entity, player or asset.
    None,
    /// An `Opt<T>` that holds a value.
    Some(Box<Value>),
    /// Some fields of a struct, by rising position. The others take their own defaults.
    Fields(Vec<(usize, Value)>),
}

/// The `default` of a field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeclaredDefault {
    /// The value, with constants replaced.
    pub value: Value,
    /// Its bytes in memory, without trailing zeros.
    pub bytes: Vec<u8>,
}

/// An entry of `[const]`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constant {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// `bool`, an integer, a float or `Fixed`. `None` is a length, which is Rust's `usize` and
    /// fits 32 bits.
    pub ty: Option<Scalar>,
    /// Its value.
    pub value: Value,
}
