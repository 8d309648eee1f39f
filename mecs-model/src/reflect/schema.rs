//! The tables of a schema's declarations. Each list is sorted by name, and an id is a position.

use super::{Scalar, TypeId, TypeInfo, Types};
use crate::resource::AnyResource;

/// Everything that a schema declares.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SchemaInfo<'a> {
    /// `[schema].name`.
    pub name: &'a str,
    /// Ticks a second.
    pub tick_rate: u32,
    /// A hash of the names and layouts of everything that crosses the wire.
    pub fingerprint: u64,
    /// The layout and docs of every type.
    pub types: Types<'a>,
    /// The constants.
    pub constants: &'a [ConstantInfo<'a>],
    /// The components, then the singletons, then the resources.
    pub components: &'a [ComponentInfo<'a>],
    /// The kinds of asset.
    pub assets: &'a [AssetInfo<'a>],
    /// The messages, with those that the engine sends.
    pub messages: &'a [MessageInfo<'a>],
    /// The archetypes.
    pub archetypes: &'a [ArchetypeInfo<'a>],
    /// The queries.
    pub queries: &'a [QueryInfo<'a>],
    /// The indexes.
    pub indexes: &'a [IndexInfo<'a>],
    /// Each system's manifest.
    pub systems: &'a [SystemInfo<'a>],
    /// The tick schedule, the startup schedule, then the named ones.
    pub schedules: &'a [ScheduleInfo<'a>],
    /// The declarations and schedules that it once had, and that a save may lose.
    pub removed: &'a [&'a str],
    /// The `PlayerId` field that says whose an entity is.
    pub owner: Option<FieldPlace>,
    /// The rules that hide entities from players.
    pub visibility: &'a [VisibilityInfo<'a>],
    /// The message that says what a player was looking at, if any component has a history. It is
    /// laid out as an [input's](ComponentInfo::input), and its value is a `u32`.
    #[doc(hidden)]
    pub viewpoint: Option<MessageId>,
    /// The component that says which call spawned an entity, if a predicted system spawns. It has
    /// `source: u64` and `tick: Tick`.
    #[doc(hidden)]
    pub origin: Option<ComponentId>,
}

impl SchemaInfo<'_> {
    /// Whether clients may get different state: it has a visibility rule or an owner-only component.
    pub const fn has_secrets(&self) -> bool {
        let mut rest = self.components;
        while let [
            ComponentInfo {
                owner_only: false, ..
            },
            later @ ..,
        ] = rest
        {
            rest = later;
        }
        !(rest.is_empty() && self.visibility.is_empty())
    }

    /// Whether any system is predicted.
    pub const fn predicts(&self) -> bool {
        let mut rest = self.systems;
        while let [SystemInfo { predict: false, .. }, later @ ..] = rest {
            rest = later;
        }
        !rest.is_empty()
    }

    /// The predicted system that writes a component, if one does.
    pub fn predictor_of(&self, id: ComponentId) -> Option<&SystemInfo<'_>> {
        (self.systems.iter()).find(|system| system.predict && system.writes.contains(&id))
    }
}

macro_rules! ids {
    ($($id:ident => $table:ident: $info:ident,)*) => {$(
        #[doc = concat!("A position in [`SchemaInfo::", stringify!($table), "`]; index the schema with it.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(#[doc(hidden)] pub u32);

        impl $id {
            /// The position, from 0.
            #[inline(always)]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<'a> std::ops::Index<$id> for SchemaInfo<'a> {
            type Output = $info<'a>;

            #[inline]
            fn index(&self, id: $id) -> &Self::Output {
                &self.$table[id.index()]
            }
        }

        impl<'a> SchemaInfo<'a> {
            #[doc = concat!("The ", stringify!($table), " with their ids.")]
            pub fn $table(&self) -> impl Iterator<Item = ($id, &'a $info<'a>)> + Clone + use<'a> {
                (0..).map($id).zip(self.$table)
            }
        }
    )*};
}

ids! {
    ComponentId => components: ComponentInfo,
    AssetId => assets: AssetInfo,
    MessageId => messages: MessageInfo,
    ArchetypeId => archetypes: ArchetypeInfo,
    QueryId => queries: QueryInfo,
    IndexId => indexes: IndexInfo,
    SystemId => systems: SystemInfo,
    ScheduleId => schedules: ScheduleInfo,
}

impl ScheduleId {
    /// The schedule that runs every tick.
    pub const TICK: Self = Self(0);
    /// The schedule that runs at the start of the first tick.
    pub const STARTUP: Self = Self(1);

    /// Whether the host runs this schedule, with its own `dt`.
    pub const fn is_named(self) -> bool {
        self.0 > Self::STARTUP.0
    }
}

/// A constant, which content may name in place of a number.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ConstantInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// A `Bool`, an `Unsigned`, a `Signed` if negative, or an `F64`, whatever its declared type.
    pub value: Scalar<'a>,
    /// A float as it was written, before its declared type rounded it.
    #[doc(hidden)]
    pub digits: &'a str,
}

/// A component, a singleton or a resource.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ComponentInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its layout and docs.
    pub ty: TypeId,
    /// How it is stored.
    pub storage: Storage,
    /// Whether it can be disabled.
    pub enableable: bool,
    /// Whether clients see it.
    pub replicate: bool,
    /// Whether, of those, only the entity's owner does.
    pub owner_only: bool,
    /// Its fields that have an `on_despawn`.
    pub relations: &'a [RelationInfo],
    /// Its `Added` and `Removed` messages, if a system receives either.
    pub reactions: Option<[MessageId; 2]>,
    /// If it is a held input: the message that carries a player's value to the next tick. That has
    /// `player: PlayerId`, `age: u32` and `value`.
    pub input: Option<MessageId>,
    /// Its `history`.
    pub history: Option<HistoryInfo>,
    /// How far one of its vectors may move in a tick and still be blended.
    pub teleport: Option<f32>,
    /// Makes a resource's default. A build without systems has none, and keeps the saved bytes.
    #[doc(hidden)]
    pub make_resource: Option<fn() -> Box<dyn AnyResource>>,
}

/// The past values that a world keeps of a component.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HistoryInfo {
    /// How many ticks they go back.
    pub ticks: u32,
    /// The message that stands for one in a hash or a save. It has `entity: Entity`, `from: Tick`,
    /// `until: Tick` and `value`.
    pub message: MessageId,
}

impl HistoryInfo {
    #[doc(hidden)]
    pub const fn new(ticks: u32, message: MessageId) -> Self {
        Self { ticks, message }
    }
}

/// Whether a name, such as `Added<Burning>`, is that of a declaration which the engine derives from
/// the schema's own.
#[doc(hidden)]
pub const fn is_derived(name: &str) -> bool {
    matches!(name.as_bytes(), [.., b'>'])
}

/// An `Entity` field that follows the death of what it names.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RelationInfo {
    /// The field's offset in its component.
    pub offset: u32,
    /// What that death does.
    pub on_despawn: OnDespawn,
}

impl RelationInfo {
    #[doc(hidden)]
    pub const fn new(offset: u32, on_despawn: OnDespawn) -> Self {
        Self { offset, on_despawn }
    }
}

/// What becomes of a component whose field names an entity that has despawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum OnDespawn {
    /// Its own entity despawns too.
    Despawn,
    /// It is removed.
    Remove,
    /// The field becomes none.
    Clear,
}

/// How a component is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// In pages indexed by slot.
    Dense,
    /// Only where present.
    Sparse,
    /// As one bit.
    Tag,
    /// Once for the world.
    Singleton,
    /// Once for the world, as a Rust type of the game's own. Its entry in the type table is empty.
    Resource,
}

impl Storage {
    /// Whether entities have it, rather than the world.
    pub const fn is_on_entities(self) -> bool {
        matches!(self, Self::Dense | Self::Sparse | Self::Tag)
    }
}

/// A kind of read-only record.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AssetInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its layout and docs.
    pub ty: TypeId,
    /// Whether clients get its records.
    pub replicate: bool,
}

/// A message.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MessageInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its layout and docs.
    pub ty: TypeId,
    /// Where it goes.
    pub to: Recipient,
    /// Whether the network resends it until it arrives.
    pub reliable: bool,
    /// The offset of the `Entity` that it is addressed to.
    pub target_offset: Option<u32>,
}

impl MessageInfo<'_> {
    /// Whether it carries a held input or a viewpoint.
    #[doc(hidden)]
    pub fn is_held(&self) -> bool {
        self.name.starts_with("Input<") || self.name.starts_with("Viewpoint<")
    }

    /// Whether the engine sends it.
    pub const fn is_built_in(&self) -> bool {
        is_derived(self.name) || matches!(self.name.as_bytes(), b"PlayerJoined" | b"PlayerLeft")
    }
}

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipient {
    /// From systems, or the engine, to systems.
    Systems,
    /// From a player to systems. Its last field is the stamped `player`.
    Server,
    /// From systems to players, and to systems too.
    Clients,
}

/// A spawn bundle, whose entities are stored together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ArchetypeInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its documentation.
    pub doc: &'a str,
    /// Names that it had before.
    pub renamed_from: &'a [&'a str],
    /// What it spawns with.
    pub components: &'a [ComponentId],
    /// What it may spawn with.
    pub optional: &'a [ComponentId],
}

/// A declared query.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct QueryInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its documentation.
    pub doc: &'a str,
    /// What it asks of each component that it names.
    pub terms: &'a [Term],
}

/// What a query asks of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// Enabled, and in the row.
    Fetch(ComponentId),
    /// Disabled, and in the row.
    FetchDisabled(ComponentId),
    /// In the row if enabled.
    Optional(ComponentId),
    /// Enabled.
    With(ComponentId),
    /// Absent or disabled.
    Without(ComponentId),
    /// At least one of the query's `Any` components is enabled.
    Any(ComponentId),
    /// Present and disabled.
    Disabled(ComponentId),
}

impl Term {
    /// The component that it names.
    #[inline]
    pub const fn component(self) -> ComponentId {
        let (Self::Fetch(id)
        | Self::FetchDisabled(id)
        | Self::Optional(id)
        | Self::With(id)
        | Self::Without(id)
        | Self::Any(id)
        | Self::Disabled(id)) = self;
        id
    }
}

/// An index over one field of a component.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndexInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its documentation.
    pub doc: &'a str,
    /// The component that holds the field.
    pub component: ComponentId,
    /// The field's offset in the component.
    pub offset: u32,
    /// The field's type.
    pub ty: TypeId,
    /// The side of a cell for a grid; `None` for a key index.
    pub cell: Option<f32>,
    /// Only what this matches is indexed.
    pub query: Option<QueryId>,
}

/// A field of a component, at any depth of structs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldPlace {
    /// The component.
    pub component: ComponentId,
    /// The field's offset in it.
    pub offset: u32,
    /// The field's type.
    pub ty: TypeId,
}

impl FieldPlace {
    #[doc(hidden)]
    pub const fn new(component: ComponentId, offset: u32, ty: TypeId) -> Self {
        Self {
            component,
            offset,
            ty,
        }
    }
}

/// A rule that hides entities from players.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VisibilityInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its documentation.
    pub doc: &'a str,
    /// Names that it had before.
    pub renamed_from: &'a [&'a str],
    /// What it asks.
    pub rule: VisibilityRule,
}

/// Which entities a rule applies to, and who passes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VisibilityRule {
    /// An entity that has `shown` goes to the players who share a bit with it.
    Bits {
        /// Flags or an unsigned integer.
        shown: FieldPlace,
        /// The same type, joined over the entities that a player owns.
        viewer: FieldPlace,
    },
    /// An entity in a grid goes to the players who are near it.
    Range {
        /// The grid.
        index: IndexId,
        /// A player's own entities that look around.
        viewer: QueryId,
        /// How near an entity must come.
        radius: f64,
    },
}

/// A system's manifest: everything that it may read and write.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SystemInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its documentation.
    pub doc: &'a str,
    /// The schedule that runs it.
    pub schedule: ScheduleId,
    /// The query whose rows it is called on.
    pub each: Option<QueryId>,
    /// Further queries that it may iterate.
    pub queries: &'a [QueryId],
    /// The components, singletons and resources in its `reads`.
    pub reads: &'a [ComponentId],
    /// The assets in its `reads`.
    pub assets: &'a [AssetId],
    /// The indexes in its `reads`.
    pub indexes: &'a [IndexId],
    /// What it reads before the writer runs.
    pub reads_previous: &'a [ComponentId],
    /// What it may change, insert, remove, enable and disable.
    pub writes: &'a [ComponentId],
    /// Messages that it may send.
    pub sends: &'a [MessageId],
    /// Messages that it takes in the run that sent them.
    pub receives: &'a [MessageId],
    /// Messages that it takes a run later.
    pub receives_previous: &'a [MessageId],
    /// Archetypes that it may spawn.
    pub spawns: &'a [ArchetypeId],
    /// Whether it may despawn.
    pub despawns: bool,
    /// Queries that must match something for it to run.
    pub requires: &'a [QueryId],
    /// Whether each client also runs it, on its player's entities.
    pub predict: bool,
}

/// Systems that run together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ScheduleInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// The order of its systems, which orders their messages and commands.
    pub order: &'a [SystemId],
    /// Groups that may run side by side.
    pub stages: &'a [&'a [SystemId]],
    /// Its former names.
    pub renamed_from: &'a [&'a str],
}

/// Gives a table a hidden `new` for its required fields, and a setter for each of the others.
macro_rules! constructors {
    ($($info:ident($($required:ident: $required_type:ty),*) { $($field:ident $setter:ident: $type:ty = $default:expr,)* })*) => {$(
        #[doc(hidden)]
        impl<'a> $info<'a> {
            pub const fn new($($required: $required_type),*) -> Self {
                Self { $($required,)* $($field: $default,)* }
            }

            $(#[must_use]
            pub const fn $setter(mut self, $field: $type) -> Self {
                self.$field = $field;
                self
            })*
        }
    )*};
}

constructors! {
    SchemaInfo(name: &'a str, tick_rate: u32, fingerprint: u64, types: Types<'a>) {
        constants with_constants: &'a [ConstantInfo<'a>] = &[],
        components with_components: &'a [ComponentInfo<'a>] = &[],
        assets with_assets: &'a [AssetInfo<'a>] = &[],
        messages with_messages: &'a [MessageInfo<'a>] = &[],
        archetypes with_archetypes: &'a [ArchetypeInfo<'a>] = &[],
        queries with_queries: &'a [QueryInfo<'a>] = &[],
        indexes with_indexes: &'a [IndexInfo<'a>] = &[],
        systems with_systems: &'a [SystemInfo<'a>] = &[],
        schedules with_schedules: &'a [ScheduleInfo<'a>] = &[],
        removed with_removed: &'a [&'a str] = &[],
        owner with_owner: Option<FieldPlace> = None,
        visibility with_visibility: &'a [VisibilityInfo<'a>] = &[],
        viewpoint with_viewpoint: Option<MessageId> = None,
        origin with_origin: Option<ComponentId> = None,
    }
    ConstantInfo(name: &'a str, value: Scalar<'a>) {
        digits digits: &'a str = "",
    }
    ComponentInfo(name: &'a str, ty: TypeId, storage: Storage) {
        enableable enableable: bool = false,
        replicate replicate: bool = false,
        owner_only owner_only: bool = false,
        relations relations: &'a [RelationInfo] = &[],
        reactions reactions: Option<[MessageId; 2]> = None,
        input input: Option<MessageId> = None,
        history history: Option<HistoryInfo> = None,
        teleport teleport: Option<f32> = None,
        make_resource make_resource: Option<fn() -> Box<dyn AnyResource>> = None,
    }
    AssetInfo(name: &'a str, ty: TypeId) {
        replicate replicate: bool = true,
    }
    VisibilityInfo(name: &'a str, rule: VisibilityRule) {
        renamed_from renamed_from: &'a [&'a str] = &[],
        doc doc: &'a str = "",
    }
    MessageInfo(name: &'a str, ty: TypeId, to: Recipient) {
        reliable reliable: bool = true,
        target_offset target_offset: Option<u32> = None,
    }
    ArchetypeInfo(name: &'a str, components: &'a [ComponentId]) {
        optional optional: &'a [ComponentId] = &[],
        doc doc: &'a str = "",
        renamed_from renamed_from: &'a [&'a str] = &[],
    }
    QueryInfo(name: &'a str, terms: &'a [Term]) {
        doc doc: &'a str = "",
    }
    IndexInfo(name: &'a str, component: ComponentId, offset: u32, ty: TypeId) {
        doc doc: &'a str = "",
        cell cell: Option<f32> = None,
        query query: Option<QueryId> = None,
    }
    SystemInfo(name: &'a str, schedule: ScheduleId) {
        doc doc: &'a str = "",
        each each: Option<QueryId> = None,
        queries queries: &'a [QueryId] = &[],
        reads reads: &'a [ComponentId] = &[],
        assets assets: &'a [AssetId] = &[],
        indexes indexes: &'a [IndexId] = &[],
        reads_previous reads_previous: &'a [ComponentId] = &[],
        writes writes: &'a [ComponentId] = &[],
        sends sends: &'a [MessageId] = &[],
        receives receives: &'a [MessageId] = &[],
        receives_previous receives_previous: &'a [MessageId] = &[],
        spawns spawns: &'a [ArchetypeId] = &[],
        despawns despawns: bool = false,
        requires requires: &'a [QueryId] = &[],
        predict predict: bool = false,
    }
    ScheduleInfo(name: &'a str, order: &'a [SystemId], stages: &'a [&'a [SystemId]]) {
        renamed_from renamed_from: &'a [&'a str] = &[],
    }
}

impl<'a> std::ops::Index<TypeId> for SchemaInfo<'a> {
    type Output = TypeInfo<'a>;

    fn index(&self, id: TypeId) -> &Self::Output {
        self.types.get(id)
    }
}
