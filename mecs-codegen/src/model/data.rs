//! Types and their layouts. All are little-endian, and all-zero bytes are valid for each.

use super::{
    ArchetypeId, AssetId, ComponentId, EnumId, FlagsId, MessageId, Name, OnDespawn, Primitive,
    RecordId, SingletonId, TypeId,
};

/// A type that a field can have, or that a declaration defines.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Type {
    /// What it is.
    pub kind: TypeKind,
    /// Its spelling in the schema language, with constants replaced: `List<Slot, 8>`.
    pub name: String,
    /// Its size in bytes, a multiple of `align`. Only a record without fields has size 0.
    pub size: u32,
    /// Its alignment in bytes: 1, 2, 4 or 8.
    pub align: u32,
    /// Whether any bytes are a valid value.
    pub pod: bool,
    /// Whether it holds an `f32` or `f64` at any depth.
    pub has_floats: bool,
    /// Whether its default is all zero bytes.
    pub zero_default: bool,
}

impl Type {
    /// The bytes before the first item in a `List` of this type.
    pub fn list_header_size(&self) -> u32 {
        self.align.max(4)
    }
}

/// The shape of a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    /// A built-in type without parameters.
    Primitive(Primitive),
    /// `Asset<T>`: a `u32` id, 0 for none.
    Asset(AssetId),
    /// `Prefab<A>`: a `u32` id, 0 for none.
    Prefab(ArchetypeId),
    /// A declared enum.
    Enum(EnumId),
    /// A declared enum with data: a tag as wide as its alignment, then the largest payload.
    OneOf(EnumId),
    /// Declared flags.
    Flags(FlagsId),
    /// A type with fields. A field that a schema declares can only hold a [`RecordKind::Struct`].
    Record(RecordId),
    /// `[T; N]`.
    Array(TypeId, u32),
    /// `Opt<T>`: a tag as wide as `T`'s alignment, whose first byte is 0 or 1, then `T`.
    Opt(TypeId),
    /// `List<T, N>`: a length of 4 bytes (8 if `T`'s alignment is 8), then `N` items.
    List(TypeId, u32),
    /// `Str<N>`: `N` bytes of UTF-8, filled up with zeros.
    Str(u32),
}

/// The data of a struct, component, singleton, asset or message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Fields that it once had, and that a save may lose.
    pub removed: Vec<String>,
    /// What declared it.
    pub kind: RecordKind,
    /// Its entry in the type table, which has its size and alignment.
    pub ty: TypeId,
    /// Its fields in the order written, which is their order in memory.
    pub fields: Vec<Field>,
    /// The cap on its size in bytes: its `max_size`, or the cap of its kind.
    pub max_size: u32,
}

impl Record {
    /// Whether generated Rust has a struct for it.
    pub fn has_struct(&self) -> bool {
        !matches!(self.kind, RecordKind::Payload | RecordKind::Resource(_))
            && !self.name.is_internal()
    }
}

/// The declaration behind a [`Record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RecordKind {
    /// A `[struct]`.
    Struct,
    /// A `[component]`.
    Component(ComponentId),
    /// A `[singleton]`.
    Singleton(SingletonId),
    /// An `[asset]`.
    Asset(AssetId),
    /// A `[message]`.
    Message(MessageId),
    /// The fields of a variant. Its name is like `Order.Move`.
    Payload,
    /// A `[resource]`, which has no fields.
    Resource(SingletonId),
}

/// A field of a [`Record`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Its type.
    pub ty: TypeId,
    /// Bytes from the start of the record.
    pub offset: u32,
    /// Zero bytes between it and the next field, or the end of the record.
    pub padding_after: u32,
    /// The bytes of its `default`, without trailing zeros. Without one it takes its type's default.
    pub default: Option<Vec<u8>>,
    /// Whether the engine fills it in: the `player` of a message to the server.
    pub stamped: bool,
    /// Its `on_despawn`. It is then an `Entity` of a component.
    pub on_despawn: Option<OnDespawn>,
}

/// An enum. Its variants are numbered from 0, and the first is the default.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Enum {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Variants that it once had, and that a save may lose.
    pub removed: Vec<String>,
    /// Its entry in the type table.
    pub ty: TypeId,
    /// The narrowest integer that holds the index of a variant: `u8` or `u16`.
    pub repr: Primitive,
    /// Its variants in the order written; at least one.
    pub variants: Vec<Member>,
}

impl Enum {
    /// The records of the variants that have fields.
    pub fn payloads(&self) -> impl Iterator<Item = RecordId> + Clone {
        self.variants.iter().filter_map(|variant| variant.payload)
    }

    /// Whether any variant has fields.
    pub fn has_data(&self) -> bool {
        self.payloads().next().is_some()
    }
}

/// A set of named bits. The first flag is bit 0, and the default is the empty set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flags {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Flags that it once had, and that a save may lose.
    pub removed: Vec<String>,
    /// Its entry in the type table.
    pub ty: TypeId,
    /// The integer that holds it: `u8`, `u16`, `u32` or `u64`.
    pub repr: Primitive,
    /// Its flags in the order written; at least one.
    pub flags: Vec<Member>,
}

/// A variant of an [`Enum`], or one of some [`Flags`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// A variant's fields, if it has any.
    pub payload: Option<RecordId>,
    /// Fields that a variant once had, and that a save may lose.
    pub removed: Vec<String>,
}
