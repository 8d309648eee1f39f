//! The kinds of thing that the files hold, and the keys of each.
//!
//! The JSON Schema, the editor's forms and the reading of `key=value` all come from this table. A
//! test holds it to the parser.

use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of declaration; `field`, `variant` or `flag` for a part of one; or content: an asset's
/// `record`, a singleton's `values`, or a `prefab`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    ValueEnum,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Kind {
    Schema,
    Const,
    Enum,
    Flags,
    Struct,
    Component,
    Singleton,
    Asset,
    Message,
    Archetype,
    Query,
    Index,
    System,
    Field,
    Variant,
    Flag,
    Record,
    Values,
    Prefab,
}

/// Which folder a file is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Schema,
    Content,
}

/// A key, and what it means.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
}

/// What a key takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Text,
    Bool,
    Choice(&'static [&'static str]),
    Names,
    NameOrNames,
    /// Or the name of a constant.
    Number,
    /// A value of some field type.
    Value,
    Fields,
    /// Variants or flags.
    Members,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::value_variants().iter().copied()
    }

    pub fn named(word: &str) -> Option<Self> {
        Self::all().find(|kind| kind.word() == word)
    }

    pub fn word(self) -> &'static str {
        #[rustfmt::skip]
        const WORDS: [&str; 19] = [
            "schema", "const", "enum", "flags", "struct", "component", "singleton", "asset",
            "message", "archetype", "query", "index", "system", "field", "variant", "flag",
            "record", "values", "prefab",
        ];
        WORDS[self as usize]
    }

    pub fn side(self) -> Side {
        match self {
            Self::Record | Self::Values | Self::Prefab => Side::Content,
            _ => Side::Schema,
        }
    }

    /// Whether it is in the namespace that all declarations share.
    pub fn is_declaration(self) -> bool {
        (Self::Const..=Self::System).contains(&self)
    }

    pub fn is_part(self) -> bool {
        matches!(self, Self::Field | Self::Variant | Self::Flag)
    }

    /// The kind of its parts, and the key that holds them.
    pub fn parts(self) -> Option<(Self, &'static str)> {
        match self {
            Self::Enum => Some((Self::Variant, "variants")),
            Self::Flags => Some((Self::Flag, "flags")),
            Self::Struct | Self::Component | Self::Singleton | Self::Asset | Self::Message => {
                Some((Self::Field, "fields"))
            }
            _ => None,
        }
    }

    /// The key that a bare value stands for: `"u8"` is short for `{ type = "u8" }`.
    pub fn shorthand(self) -> Option<&'static str> {
        match self {
            Self::Const => Some("value"),
            Self::Field => Some("type"),
            Self::Variant | Self::Flag => Some("name"),
            _ => None,
        }
    }

    pub fn key(self, name: &str) -> Option<Key> {
        self.keys().find(|key| key.name == name)
    }

    /// Records and values have the fields of their type instead.
    pub fn keys(self) -> impl Iterator<Item = Key> {
        let (own, common): (&[Key], &[Key]) = match self {
            Self::Schema => (SCHEMA, &[DOC]),
            Self::Const => (CONST, NAMED),
            Self::Enum => (&[VARIANTS, REMOVED], NAMED),
            Self::Flags => (&[FLAGS, REMOVED], NAMED),
            Self::Struct | Self::Asset => (&[FIELDS], WITH_FIELDS),
            Self::Component => (&[FIELDS, REPLICATE, STORAGE, ENABLEABLE], WITH_FIELDS),
            Self::Singleton => (&[FIELDS, REPLICATE], WITH_FIELDS),
            Self::Message => (&[FIELDS, TO, DELIVERY, TARGET], WITH_FIELDS),
            Self::Archetype => (&[COMPONENTS], NAMED),
            Self::Query => (QUERY, NAMED),
            Self::Index => (INDEX, NAMED),
            Self::System => (SYSTEM, NAMED),
            Self::Field => (FIELD, NAMED),
            Self::Variant | Self::Flag => (&[], NAMED),
            Self::Prefab => (PREFAB, &[]),
            Self::Record | Self::Values => (&[], &[]),
        };
        own.iter().chain(common).copied()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

const fn key(name: &'static str, shape: Shape, help: &'static str) -> Key {
    Key { name, shape, help }
}

#[rustfmt::skip]
mod keys {
    use super::Shape::{Bool, Choice, Fields, Members, NameOrNames, Names, Number, Text, Value};
    use super::{Key, key};

    pub const DOC: Key = key("doc", Text, "What it is, for rustdoc and the type table.");
    const RENAMED_FROM: Key = key("renamed_from", NameOrNames, "Former names, whose saved data it takes over.");
    pub const REMOVED: Key = key("removed", Names, "Names that are gone, and whose data an old save may lose.");
    const MAX_SIZE: Key = key("max_size", Number, "A lower cap on its size, in bytes.");
    pub const NAMED: &[Key] = &[DOC, RENAMED_FROM];
    pub const WITH_FIELDS: &[Key] = &[DOC, MAX_SIZE, RENAMED_FROM, REMOVED];

    pub const FIELDS: Key = key("fields", Fields, "Its fields and their types, in memory order.");
    pub const VARIANTS: Key = key("variants", Members, "Its variants. The first is the default.");
    pub const FLAGS: Key = key("flags", Members, "Its flags. The first is the lowest bit.");
    pub const REPLICATE: Key = key("replicate", Bool, "Whether clients see it.");
    pub const STORAGE: Key = key("storage", Choice(&["dense", "sparse"]), "Sparse costs memory only where it is present.");
    pub const ENABLEABLE: Key = key("enableable", Bool, "Whether it can be disabled.");
    pub const TO: Key = key("to", Choice(&["systems", "server", "clients"]), "Who gets it. A player's input goes to the server.");
    pub const DELIVERY: Key = key("delivery", Choice(&["reliable", "unreliable"]), "Whether the network resends it until it arrives.");
    pub const TARGET: Key = key("target", Text, "The `Entity` field that it is addressed to.");
    pub const COMPONENTS: Key = key("components", Names, "The components that it spawns with.");

    pub const SCHEMA: &[Key] = &[
        key("name", Text, "What `include_schema!` takes."),
        key("tick_rate", Number, "Ticks a second; 60 by default."),
        REMOVED,
    ];
    pub const CONST: &[Key] = &[
        key("value", Value, "A number, `true` or `false`."),
        key("type", Text, "`bool`, `usize`, `u8` to `u64`, `i8` to `i64`, `f32`, `f64` or `Fixed`."),
    ];
    pub const FIELD: &[Key] = &[
        key("type", Text, "Such as `u16`, `Vec2`, `Entity`, `Opt<T>`, `List<T, 8>`, `Str<16>` or `Asset<T>`."),
        key("default", Value, "Its value unless another is given."),
    ];
    pub const QUERY: &[Key] = &[
        key("fetch", Names, "Components that are present and enabled, and in the row."),
        key("optional", Names, "Components that are in the row if present and enabled."),
        key("with", Names, "Components that are present and enabled."),
        key("without", Names, "Components that are absent or disabled."),
        key("any", Names, "Components of which at least one is present and enabled."),
        key("disabled", Names, "Components that are present and disabled."),
    ];
    pub const INDEX: &[Key] = &[
        key("grid", Text, "`Component.field` of a vector, for searches by distance."),
        key("cell", Number, "The side of a grid's cell."),
        key("key", Text, "`Component.field` of a value without floats, for searches by equality."),
        key("query", Text, "Only the entities that this query matches are indexed."),
    ];
    pub const SYSTEM: &[Key] = &[
        key("each", Text, "The query on whose rows it is called. Without it, it is called once a run."),
        key("reads", Names, "Components, singletons, assets and indexes that it reads."),
        key("writes", Names, "Components and singletons that it alone may change."),
        key("queries", Names, "Further queries that it may iterate."),
        key("reads_previous", Names, "Components and singletons that it sees before their writer runs."),
        key("sends", Names, "Messages that it may send."),
        key("receives", Names, "Messages that it takes in the run that sent them."),
        key("receives_previous", Names, "Messages that it takes a run later."),
        key("spawns", Names, "Archetypes that it may spawn."),
        key("despawns", Bool, "Whether it may despawn."),
        key("requires", Names, "Queries that must match something for it to run."),
        key("schedule", Text, "`tick` by default, `startup`, or a name of your own."),
    ];
    pub const PREFAB: &[Key] = &[
        key("archetype", Text, "Where its entities are stored. By default that of `extends`."),
        key("extends", Text, "A prefab to start from."),
        key("without", Names, "Inherited components to drop."),
        key("disabled", Names, "Components that start disabled."),
        key("enabled", Names, "Undoes an inherited `disabled`."),
    ];
}
use keys::*;
