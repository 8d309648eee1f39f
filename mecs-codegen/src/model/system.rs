//! Systems, what they may touch, and the order they run in.

use super::{
    ArchetypeId, AssetId, ComponentId, IndexId, MessageId, Name, QueryId, ScheduleId, SingletonId,
    SystemId,
};

/// A function that the world calls. Its lists hold what it declared, not what that implies.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct System {
    /// Its name. [`Name::snake`] is its function, and is unique among systems.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// The schedule that runs it.
    pub schedule: ScheduleId,
    /// Its position in [`Schedule::order`].
    pub position: usize,
    /// Its position in [`Schedule::stages`].
    pub stage: usize,
    /// The query whose rows it is called on. Its row is `{System}Row`.
    pub each: Option<SystemQuery>,
    /// Further queries that it may iterate, sorted. The `each` query may be among them.
    pub queries: Vec<SystemQuery>,
    /// Its `reads`. A component or singleton here may be in its `writes` too.
    pub reads: Reads,
    /// The components in `reads_previous`; none is in its `reads` or `writes`.
    pub previous_components: Vec<ComponentId>,
    /// The singletons in `reads_previous`; none is in its `reads` or `writes`.
    pub previous_singletons: Vec<SingletonId>,
    /// The components in `writes`.
    pub writes_components: Vec<ComponentId>,
    /// The singletons in `writes`; none if it has `each`.
    pub writes_singletons: Vec<SingletonId>,
    /// Messages that it may send.
    pub sends: Vec<MessageId>,
    /// Messages that it takes in the run that sent them.
    pub receives: Vec<MessageId>,
    /// Messages that it takes a run later; none is in `receives`.
    pub receives_previous: Vec<MessageId>,
    /// Archetypes that it may spawn.
    pub spawns: Vec<ArchetypeId>,
    /// Whether it may despawn.
    pub despawns: bool,
    /// Queries that must match something for it to run.
    pub requires: Vec<QueryId>,
    /// Whether each client also runs it, on its player's entities.
    pub predict: bool,
    /// The Rust name of its context: `{System}Context`.
    pub context: String,
}

/// A query as one system sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SystemQuery {
    /// The query.
    pub query: QueryId,
    /// The Rust name of the row: `{System}Row` for `each`; in `queries`, `{System}{Query}Row` if
    /// `mutable`, and otherwise the query's own row.
    pub row: String,
    /// Whether the system may change a component in the row.
    pub mutable: bool,
}

/// A system's `reads`, by kind.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reads {
    /// Components, on any entity.
    pub components: Vec<ComponentId>,
    /// Singletons.
    pub singletons: Vec<SingletonId>,
    /// Assets.
    pub assets: Vec<AssetId>,
    /// Indexes.
    pub indexes: Vec<IndexId>,
}

/// Systems that run together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Schedule {
    /// Its name. For a named schedule, [`Name::rust`] is its variant of `enum Schedule`.
    pub name: Name,
    /// Its `doc`.
    pub doc: String,
    /// Its former names.
    pub renamed_from: Vec<String>,
    /// The total order: topological, with the smallest name first among those that are ready.
    pub order: Vec<SystemId>,
    /// Groups that may run side by side, each in the total order. Put end to end they are a valid
    /// order, but not always `order`, which alone orders messages and commands.
    pub stages: Vec<Vec<SystemId>>,
    /// Why one system runs before another; sorted. A pair may have several edges.
    pub edges: Vec<Edge>,
}

/// A reason for one system to run before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Edge {
    /// The system that runs first.
    pub before: SystemId,
    /// The system that waits for it.
    pub after: SystemId,
    /// The schema keys that say so.
    pub reason: Reason,
}

/// What causes an [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// `before` writes a component in the `reads` of `after`.
    ReadsComponent(ComponentId),
    /// `before` writes a singleton in the `reads` of `after`.
    ReadsSingleton(SingletonId),
    /// `before` writes a component in the row of the `each` query of `after`.
    Each(QueryId, ComponentId),
    /// `before` writes a component in the row of one of the `queries` of `after`.
    Query(QueryId, ComponentId),
    /// `before` writes the component of an index in the `reads` of `after`.
    Index(IndexId, ComponentId),
    /// `after` writes a component in the `reads_previous` of `before`.
    PreviousComponent(ComponentId),
    /// `after` writes a singleton in the `reads_previous` of `before`.
    PreviousSingleton(SingletonId),
    /// `before` sends a message in the `receives` of `after`.
    Message(MessageId),
}
