//! The traits that generated code implements for a schema and its data. Those of queries, indexes
//! and systems are in the modules that use them.
//!
//! Those that the runtime's `unsafe` code rests on are `unsafe` traits: their hidden items must
//! agree with the registration tables. Generated code implements them through macros that check so.
//! A wrong `impl` of any other trait here can only cause a panic.
#![allow(unsafe_code)]
#![allow(clippy::missing_safety_doc, reason = "nobody implements them by hand")]

use crate::primitives::{Value, bytes_of};
use crate::reflect::{
    ArchetypeId, AssetId, ComponentId, InvalidBytes, MessageId, SchemaInfo, Storage, TypeId,
};

/// A generated schema. The type holds its world's columns, by name, as a debugger shows them.
pub unsafe trait Schema: 'static {
    /// The tables, before `info` has checked them.
    #[doc(hidden)]
    const INFO: &'static SchemaInfo<'static>;

    /// The `&[Driver]` of a schema that has predicted systems and was generated with them. It is
    /// here so that a client can predict without asking for `Simulation`.
    #[doc(hidden)]
    const PREDICTED: &'static dyn std::any::Any = &();

    /// The registration tables.
    fn info() -> &'static SchemaInfo<'static>;
}

/// The largest component, message or replicated singleton, in bytes.
pub(crate) const WIRE_SIZE_MAX: usize = 1024;

/// A declared type with fields. Its bytes in memory are its bytes on the wire and on disk.
pub unsafe trait Wire: Value {
    /// The schema that declares it.
    type Schema: Schema;
    /// Its entry in the type table.
    const TYPE: TypeId;

    /// The value's bytes: little-endian, with padding and unused capacity zero.
    #[inline]
    fn as_wire_bytes(&self) -> &[u8] {
        bytes_of(self)
    }

    /// Checks bytes from outside and makes a value of them. For types of up to 1,024 bytes.
    ///
    /// # Errors
    /// If the length is wrong, or no value has these bytes. The error names the field.
    fn from_wire_bytes(bytes: &[u8]) -> Result<Self, InvalidBytes> {
        const {
            assert!(
                size_of::<Self>() <= WIRE_SIZE_MAX,
                "this type is too large to pass by value"
            )
        };
        Self::Schema::info().types.check(Self::TYPE, bytes)?;
        // SAFETY: the bytes were just checked against this type's table.
        Ok(unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() })
    }
}

/// A `[component]`: data that an entity may have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not declared as `[component.{Self}]`"
)]
pub unsafe trait Component: Wire {
    /// Its entry in the tables.
    const ID: ComponentId;
    #[doc(hidden)]
    const STORAGE: Storage;
    #[doc(hidden)]
    const ENABLEABLE: bool = false;
}

/// A component that can be disabled.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be enabled or disabled",
    note = "add `enableable = true` to this component in the schema"
)]
pub unsafe trait Enableable: Component {}

/// A component with `input = true`, which holds what its owner's client asks for.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a held input",
    note = "add `input = true` to this component in the schema"
)]
pub trait Input: Component {}

/// A component with `history`, or a grid of one.
#[diagnostic::on_unimplemented(
    message = "the world keeps no history of `{Self}`",
    note = "add `history = 32` to this component in the schema, or to the component of this grid"
)]
pub trait HasHistory {}

/// A `[singleton]`: data that a world has exactly once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a singleton",
    label = "not declared as `[singleton.{Self}]`"
)]
pub unsafe trait Singleton: Wire {
    /// Its entry in the tables.
    const ID: ComponentId;
}

/// An `[asset]`: a kind of read-only record.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an asset",
    label = "not declared as `[asset.{Self}]`"
)]
pub unsafe trait AssetRecord: Wire {
    /// Its entry in the tables.
    const ID: AssetId;
}

/// A `[message]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message",
    label = "not declared as `[message.{Self}]`"
)]
pub unsafe trait Message: Wire {
    /// Its entry in the tables.
    const ID: MessageId;
    #[doc(hidden)]
    const TARGETED: bool = false;
    #[doc(hidden)]
    const TO_CLIENTS: bool = false;
}

/// A message with `to = "server"`: a player's input.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a player's input",
    note = "set `to = \"server\"` on this message in the schema"
)]
pub unsafe trait ToServer: Message {}

/// A message with `to = "clients"`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not go to clients",
    note = "set `to = \"clients\"` on this message in the schema"
)]
pub unsafe trait ToClients: Message {}

/// A message with `to = "systems"`, other than those that the engine sends.
#[diagnostic::on_unimplemented(
    message = "the host cannot send `{Self}`",
    note = "only a message with `to = \"systems\"` can be sent; a player's goes through `input`"
)]
pub unsafe trait ToSystems: Message {}

/// A component whose [`Added`] or [`Removed`] some system receives.
#[diagnostic::on_unimplemented(
    message = "no system receives `Added<{Self}>` or `Removed<{Self}>`",
    note = "add the message, with the component's name and no path, to `receives` of this system in the schema"
)]
pub trait Watched: Component {
    /// See [`Added`].
    type Added: Message;
    /// See [`Removed`].
    type Removed: Message;
}

/// The message that an `entity` has gained a `T` since the last tick began.
pub type Added<T> = <T as Watched>::Added;

/// The message that an `entity` has lost its `T` since the last tick began, perhaps by despawning.
/// Unless `T` is a tag, it has the last `value`.
pub type Removed<T> = <T as Watched>::Removed;

/// The Rust type of a `[resource]` of the schema `S`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    label = "no `[resource]` of the schema has this `type`"
)]
pub trait ResourceOf<S>: mecs_model::Resource {
    /// Its entry in the tables.
    const ID: ComponentId;
}

/// What an entity is spawned from: an `[archetype]`, or `()` for a bare entity.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be spawned",
    label = "not an archetype of this schema",
    note = "spawn a type declared as `[archetype.Name]`, or `()` for a bare entity"
)]
pub trait Bundle<S: Schema> {
    #[doc(hidden)]
    const ARCHETYPE: Option<ArchetypeId>;
    #[doc(hidden)]
    fn unpack(&self, sink: &mut impl Sink<S>);
}

impl<S: Schema> Bundle<S> for () {
    const ARCHETYPE: Option<ArchetypeId> = None;
    fn unpack(&self, _: &mut impl Sink<S>) {}
}

/// An `[archetype]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    label = "not declared as `[archetype.{Self}]`"
)]
pub trait Archetype: Bundle<Self::Schema> + 'static {
    /// The schema that declares it.
    type Schema: Schema;
    /// Its entry in the tables.
    const ID: ArchetypeId = Self::ARCHETYPE.expect("only `()` has no archetype");
    #[doc(hidden)]
    fn pack(source: &impl Supply<Self::Schema>) -> Self;
}

/// Gives out the components of an archetype.
pub trait Supply<S> {
    /// One component.
    fn take<T: Component<Schema = S>>(&self) -> T;
    /// An optional one.
    fn take_optional<T: Component<Schema = S>>(&self) -> Option<T>;
}

/// Takes the components of a new entity.
pub trait Sink<S> {
    /// Adds one component.
    fn put<T: Component<Schema = S>>(&mut self, value: T);
}
