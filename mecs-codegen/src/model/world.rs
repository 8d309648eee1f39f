//! What a world holds: components, singletons, assets, messages, and the ways to find entities.

use super::{
    ComponentId, MessageId, Name, QueryId, Recipient, RecordId, Storage, SystemId, TypeId,
};
use mecs_model::sort::sort_by;

/// Data that an entity may have.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Component {
    /// Its name. No two components share a [`Name::snake`], and none has `entity`.
    pub name: Name,
    /// Its fields, docs and type.
    pub record: RecordId,
    /// How it is stored.
    pub storage: Storage,
    /// Whether it can be disabled.
    pub enableable: bool,
    /// Whether clients see it.
    pub replicate: bool,
    /// Whether, of those, only the entity's owner does.
    pub owner_only: bool,
    /// The one system outside the startup schedule that writes it.
    pub writer: Option<SystemId>,
    /// Its `Added` and `Removed` messages, if a system receives either.
    pub reactions: Option<[MessageId; 2]>,
    /// Its `Input` message, if it is a held input. No system then writes it.
    pub input: Option<MessageId>,
    /// Its `history`.
    pub history: Option<History>,
    /// How far one of its vectors may move in a tick and still be blended: finite and positive.
    pub teleport: Option<f32>,
}

/// The past values that a world keeps of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct History {
    /// How many ticks they go back; at least 1.
    pub ticks: u32,
    /// The component's `Past` message.
    pub message: MessageId,
}

/// Data that a world has exactly once: a singleton, or a resource.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Singleton {
    /// Its name. Its [`Name::snake`] is unique among components, singletons, assets, messages and
    /// indexes, as is each of theirs.
    pub name: Name,
    /// Its fields, docs and type. Only a resource has no fields.
    pub record: RecordId,
    /// For a resource, the path of its Rust type, which starts with `crate::` or `::`.
    pub resource: Option<String>,
    /// Whether clients see it.
    pub replicate: bool,
    /// The one system outside the startup schedule that writes it.
    pub writer: Option<SystemId>,
}

/// A kind of read-only record, loaded from content files.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Asset {
    /// Its name.
    pub name: Name,
    /// Its fields (at least one), docs and type.
    pub record: RecordId,
    /// Whether clients get its records.
    pub replicate: bool,
}

/// Something that systems, players and the engine tell each other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// Its name.
    pub name: Name,
    /// Its fields, docs and type. It may have no fields, and so size 0.
    pub record: RecordId,
    /// Where it goes. Built-in messages go to systems.
    pub to: Recipient,
    /// How it crosses the network.
    pub delivery: Delivery,
    /// The position among its fields of the `Entity` that it is addressed to.
    pub target: Option<usize>,
    /// Which of the engine's own messages it is.
    pub built_in: Option<BuiltIn>,
    /// The systems that send it.
    pub senders: Vec<SystemId>,
    /// The systems that have it in `receives` or `receives_previous`.
    pub receivers: Vec<SystemId>,
}

/// A message's `delivery`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// Resent until it arrives.
    Reliable,
    /// Sent once.
    Unreliable,
}

/// A message that the engine sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltIn {
    /// `PlayerJoined`
    PlayerJoined,
    /// `PlayerLeft`
    PlayerLeft,
    /// `Added<T>`
    Added,
    /// `Removed<T>`
    Removed,
    /// `Input<T>`, which carries a player's held input to the next tick.
    Input,
    /// `Viewpoint<PlayerId>`, which says what a player was looking at.
    Viewpoint,
    /// `Past<T>`, which stands for a past value in a hash or a save.
    Past,
}

impl BuiltIn {
    /// Its name, given what stands for `T`.
    pub(crate) fn name_for(self, argument: &str) -> String {
        format!("{self:?}<{argument}>")
    }

    /// Whether it tells of a component's coming or going.
    pub fn is_reaction(self) -> bool {
        matches!(self, Self::Added | Self::Removed)
    }
}

/// A typed spawn bundle, whose entities are stored together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Archetype {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Its components in the order written; possibly none.
    pub components: Vec<ComponentId>,
    /// Those that it may spawn with, in the order written.
    pub optional: Vec<ComponentId>,
}

/// A set of entities, picked by their components. Every list is in the order written.
///
/// A component is in one list only, except that it may be in both `fetch` and `disabled`, or
/// in both `optional` and `any`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Required and in the row: enabled, or disabled if also in `disabled`. May hold tags.
    pub fetch: Vec<ComponentId>,
    /// In the row where present and enabled. May hold tags.
    pub optional: Vec<ComponentId>,
    /// Present and enabled.
    pub with: Vec<ComponentId>,
    /// Absent or disabled.
    pub without: Vec<ComponentId>,
    /// If not empty, at least one is present and enabled.
    pub any: Vec<ComponentId>,
    /// Present and disabled.
    pub disabled: Vec<ComponentId>,
    /// The Rust name of its read-only row: `{Query}Row`.
    pub row: String,
}

impl Query {
    /// The components in its row: `fetch`, then `optional`.
    pub fn read(&self) -> impl Iterator<Item = ComponentId> + Clone {
        self.fetch.iter().chain(&self.optional).copied()
    }

    /// Every component that it names, sorted, once each.
    pub fn named(&self) -> Vec<ComponentId> {
        let filters = [&self.with, &self.without, &self.any, &self.disabled];
        let mut named: Vec<_> = self
            .read()
            .chain(filters.into_iter().flatten().copied())
            .collect();
        sort_by(&mut named, Ord::cmp);
        named.dedup();
        named
    }
}

/// A lookup from a field's value to entities, kept by the engine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Index {
    /// Its name.
    pub name: Name,
    /// Its documentation.
    pub doc: String,
    /// Names that it had before.
    pub renamed_from: Vec<String>,
    /// Grid or key.
    pub kind: IndexKind,
    /// The component that holds the field.
    pub component: ComponentId,
    /// The names of the fields that lead from the component to the value; at least one.
    pub path: Vec<Name>,
    /// Bytes from the start of the component to the value.
    pub offset: u32,
    /// The value's type.
    pub ty: TypeId,
    /// Only entities that this matches are indexed.
    pub query: Option<QueryId>,
}

/// How an [`Index`] is searched.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum IndexKind {
    /// By distance, over a vector of two or three axes.
    Grid {
        /// The side of a cell: finite, positive and not subnormal.
        cell: f32,
    },
    /// By equality, over any type without floats.
    Key,
}
