//! A checked schema: every name resolved, every layout and order fixed. Emitting it cannot fail.
//!
//! Declarations of each kind are sorted by name, so ids depend on neither file names nor
//! declaration order. Index the schema with an id: `schema[component].storage`. Lists of ids are
//! sorted and free of duplicates unless their documentation gives another order.

mod constant;
mod data;
mod name;
mod system;
mod table;
mod tables;
mod visibility;
mod world;

pub use constant::{Constant, Value};
pub use data::{Enum, Field, Flags, Member, Record, RecordKind, Type, TypeKind};
pub use mecs_model::reflect::{OnDespawn, Primitive, Recipient, Storage};
pub use name::Name;
pub use system::{Edge, Reads, Reason, Schedule, System, SystemQuery};
pub use table::{Id, Table};
pub(crate) use tables::Tables;
pub use visibility::{Place, Rule, Visibility};
pub use world::{
    Archetype, Asset, BuiltIn, Component, Delivery, History, Index, IndexKind, Message, Query,
    Singleton,
};

/// Everything that a schema folder declares.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Schema {
    /// `[schema].name`: ASCII letters, digits, `_` and `-`, so it is safe as a file name.
    pub name: String,
    /// `[schema].doc`. Like every `doc` in the model it is as written, and empty if absent.
    pub doc: String,
    /// Ticks a second; at least 1.
    pub tick_rate: u32,
    /// A hash of the names and layouts of what crosses the wire, and of the tick rate.
    pub fingerprint: u64,
    /// Declarations and schedules that it once had, and that a save may lose.
    pub removed: Vec<String>,
    /// The `[const]` entries.
    pub constants: Table<ConstantId, Constant>,
    /// Every declared type and every type that a field uses, once each. A type comes after the
    /// types that it contains. An `Asset<T>` does not contain `T`.
    pub types: Table<TypeId, Type>,
    /// The `[enum]` declarations.
    pub enums: Table<EnumId, Enum>,
    /// The `[flags]` declarations.
    pub flags: Table<FlagsId, Flags>,
    /// The fields and docs of every struct, component, singleton, asset and message.
    pub records: Table<RecordId, Record>,
    /// The `[component]` declarations, with [`Schema::origin`] sorted among them.
    pub components: Table<ComponentId, Component>,
    /// The `[singleton]` declarations, then the `[resource]` ones.
    pub singletons: Table<SingletonId, Singleton>,
    /// The `[asset]` declarations.
    pub assets: Table<AssetId, Asset>,
    /// The `[message]` declarations, with those that the engine sends sorted among them.
    pub messages: Table<MessageId, Message>,
    /// The `[archetype]` declarations.
    pub archetypes: Table<ArchetypeId, Archetype>,
    /// The `[query]` declarations.
    pub queries: Table<QueryId, Query>,
    /// The `[index]` declarations.
    pub indexes: Table<IndexId, Index>,
    /// `[schema].owner`: a `PlayerId`, in a component that is replicated.
    pub owner: Option<Place>,
    /// The message `Viewpoint<PlayerId>`, if any component has a history.
    pub viewpoint: Option<MessageId>,
    /// The component `Origin<Entity>`, if a predicted system spawns.
    pub origin: Option<ComponentId>,
    /// The `[visibility]` declarations.
    pub visibility: Vec<Visibility>,
    /// The `[system]` declarations, by name. [`Schedule::order`] gives the order they run in.
    pub systems: Table<SystemId, System>,
    /// [`ScheduleId::TICK`], [`ScheduleId::STARTUP`], then the named schedules by name.
    pub schedules: Table<ScheduleId, Schedule>,
}

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ident,)*) => {$(
        #[doc = concat!("A position in [`Schema::", stringify!($table), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);

        impl $id {
            /// The position, from 0.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Id for $id {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Schema {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id]
            }
        }
    )*};
}

ids! {
    ConstantId => constants: Constant,
    TypeId => types: Type,
    EnumId => enums: Enum,
    FlagsId => flags: Flags,
    RecordId => records: Record,
    ComponentId => components: Component,
    SingletonId => singletons: Singleton,
    AssetId => assets: Asset,
    MessageId => messages: Message,
    ArchetypeId => archetypes: Archetype,
    QueryId => queries: Query,
    IndexId => indexes: Index,
    SystemId => systems: System,
    ScheduleId => schedules: Schedule,
}

impl TypeId {
    /// Stands for a type with an error while checking goes on. No checked schema holds it.
    pub(crate) const UNKNOWN: Self = Self(u32::MAX);

    /// The same type in the [tables](Schema::tables).
    pub const fn reflected(self) -> mecs_model::reflect::TypeId {
        mecs_model::reflect::TypeId::new(self.0)
    }

    pub(crate) fn known(self) -> Option<Self> {
        (self != Self::UNKNOWN).then_some(self)
    }
}

impl ScheduleId {
    /// The schedule that runs every tick. It exists even if empty.
    pub const TICK: Self = Self(0);
    /// The schedule that runs at the start of the first tick. It exists even if empty.
    pub const STARTUP: Self = Self(1);

    /// Whether the host runs this schedule, with its own `dt`.
    pub const fn is_named(self) -> bool {
        self.0 > Self::STARTUP.0
    }
}
