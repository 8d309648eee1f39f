//! The tables that schema files hold, and the keys of each.
//!
//! The parser, the JSON Schema, the editor's forms and `mecs set` all read this file. To add a key,
//! list it here. The parser's tests then fail until the parser takes its value.

use Shape::*;

/// One kind of TOML table.
#[derive(Debug)]
pub struct Table {
    /// As in `[component.Health]`, or on the tool's command line.
    pub word: &'static str,
    /// For messages, with its article.
    pub noun: &'static str,
    pub keys: &'static [Key],
    /// The key that a bare value sets: a field's `"u8"` is short for `{ type = "u8" }`.
    pub shorthand: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
    /// The kinds of item that its value names, by their tables' words.
    pub refers_to: &'static [&'static str],
}

/// What a key takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Text,
    /// False by default.
    Bool,
    /// A `Bool` with the other default.
    TrueByDefault,
    /// One of these words. The first is the default.
    Choice(&'static [&'static str]),
    /// `true`, `false` or this word. False by default.
    BoolOr(&'static str),
    Names,
    NameOrNames,
    /// A number, or the name of a constant.
    Number,
    /// A value of some field type.
    Value,
    Fields,
    /// Variants or flags.
    Members,
    /// A prefab's values, by component.
    Components,
}

impl Table {
    pub fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys.iter().find(|key| key.name == name)
    }

    pub fn key_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.keys.iter().map(|key| key.name)
    }

    const fn with_shorthand(self, key: &'static str) -> Self {
        Self {
            shorthand: Some(key),
            ..self
        }
    }
}

impl Key {
    const fn of(self, refers_to: &'static [&'static str]) -> Self {
        Self { refers_to, ..self }
    }
}

const fn table(word: &'static str, noun: &'static str, keys: &'static [Key]) -> Table {
    Table {
        word,
        noun,
        keys,
        shorthand: None,
    }
}

const fn key(name: &'static str, shape: Shape, help: &'static str) -> Key {
    Key {
        name,
        shape,
        help,
        refers_to: &[],
    }
}

/// The tables written as `[word.Name]`. Their names share one namespace, but for the schedules'.
pub const DECLARATIONS: [&Table; 15] = [
    &CONST,
    &ENUM,
    &FLAGS,
    &STRUCT,
    &COMPONENT,
    &SINGLETON,
    &RESOURCE,
    &ASSET,
    &MESSAGE,
    &ARCHETYPE,
    &QUERY,
    &INDEX,
    &VISIBILITY,
    &SYSTEM,
    &SCHEDULE,
];

/// The table with this word, if its keys are fixed.
pub fn table_named(word: &str) -> Option<&'static Table> {
    let others = [&SCHEMA, &FIELD, &VARIANT, &FLAG, &PREFAB];
    (DECLARATIONS.into_iter().chain(others)).find(|table| table.word == word)
}

pub use tables::*;

#[rustfmt::skip]
mod tables {
    use super::*;

    const DOC: Key = key("doc", Text, "What it is, for rustdoc and the type table.");
    const RENAMED_FROM: Key = key("renamed_from", NameOrNames, "Former names, whose saved data it takes over.");
    const REMOVED: Key = key("removed", Names, "Names that are gone, and whose data an old save may lose.");
    const MAX_SIZE: Key = key("max_size", Number, "A lower cap on its size, in bytes.");
    const FIELDS: Key = key("fields", Fields, "Its fields and their types, in memory order.");
    const NAME: Key = key("name", Text, "What it is called.");

    /// A list of components.
    const fn components(name: &'static str, help: &'static str) -> Key {
        key(name, Names, help).of(&["component"])
    }

    pub const SCHEMA: Table = table("schema", "`[schema]`", &[
        key("name", Text, "What `include_schema!` takes."),
        key("tick_rate", Number, "Ticks a second; 60 by default."),
        key("owner", Text, "`Component.field` of the `PlayerId` that says which player owns an entity.").of(&["component"]),
        REMOVED, DOC,
    ]);
    pub const CONST: Table = table("const", "a constant", &[
        key("value", Value, "A number, `true` or `false`."),
        key("type", Text, "`bool`, `usize`, `u8` to `u64`, `i8` to `i64`, `f32`, `f64` or `Fixed`."),
        DOC, RENAMED_FROM,
    ]).with_shorthand("value");
    pub const ENUM: Table = table("enum", "an enum", &[
        key("variants", Members, "Its variants. The first is the default."),
        REMOVED, DOC, RENAMED_FROM,
    ]);
    pub const FLAGS: Table = table("flags", "a set of flags", &[
        key("flags", Members, "Its flags. The first is the lowest bit."),
        REMOVED, DOC, RENAMED_FROM,
    ]);
    pub const VARIANT: Table = table("variant", "a variant", &[NAME, FIELDS, DOC, RENAMED_FROM, REMOVED]).with_shorthand("name");
    pub const FLAG: Table = table("flag", "a flag", &[NAME, DOC, RENAMED_FROM]).with_shorthand("name");
    pub const FIELD: Table = table("field", "a field", &[
        key("type", Text, "Such as `u16`, `Vec2`, `Entity`, `Opt<T>`, `List<T, 8>`, `Str<16>` or `Asset<T>`.")
            .of(&["enum", "flags", "struct", "asset", "archetype"]),
        key("default", Value, "Its value unless another is given."),
        key("on_despawn", Choice(&["keep", "despawn", "remove", "clear"]),
            "For a component's `Entity`: what the despawn of that entity does to the one that names it."),
        DOC, RENAMED_FROM,
    ]).with_shorthand("type");
    pub const STRUCT: Table = table("struct", "a struct", &[FIELDS, DOC, MAX_SIZE, RENAMED_FROM, REMOVED]);
    pub const ASSET: Table = table("asset", "an asset", &[
        FIELDS,
        key("replicate", TrueByDefault, "Whether clients get its records; true by default."),
        DOC, MAX_SIZE, RENAMED_FROM, REMOVED,
    ]);
    pub const COMPONENT: Table = table("component", "a component", &[
        FIELDS, key("replicate", BoolOr("owner"), "Whether clients see it. With \"owner\", only the entity's owner does."),
        key("storage", Choice(&["dense", "sparse"]), "Sparse costs memory only where it is present."),
        key("enableable", Bool, "Whether it can be disabled."),
        key("input", Bool, "Whether it holds what its owner's client asks for. The engine is then its writer."),
        key("history", Number, "How many ticks of its past values are kept for `as_seen_by`."),
        key("teleport", Number, "How far one of its vectors may move in a tick and still be blended."),
        DOC, MAX_SIZE, RENAMED_FROM, REMOVED,
    ]);
    pub const SINGLETON: Table = table("singleton", "a singleton", &[
        FIELDS, key("replicate", Bool, "Whether clients see it."), DOC, MAX_SIZE, RENAMED_FROM, REMOVED,
    ]);
    pub const RESOURCE: Table = table("resource", "a resource", &[
        key("type", Text, "The path of a Rust type that implements `Resource`, such as `crate::physics::Physics`."),
        DOC, RENAMED_FROM,
    ]);
    pub const MESSAGE: Table = table("message", "a message", &[
        FIELDS,
        key("to", Choice(&["systems", "server", "clients"]), "Who gets it. A player's input goes to the server."),
        key("delivery", Choice(&["reliable", "unreliable"]), "Whether the network resends it until it arrives."),
        key("target", Text, "The `Entity` field that it is addressed to."),
        DOC, MAX_SIZE, RENAMED_FROM, REMOVED,
    ]);
    pub const ARCHETYPE: Table = table("archetype", "an archetype", &[
        components("components", "The components that it spawns with."),
        components("optional", "Components that it may spawn with."),
        DOC, RENAMED_FROM,
    ]);
    pub const QUERY: Table = table("query", "a query", &[
        components("fetch", "Components that are present and enabled, and in the row."),
        components("optional", "Components that are in the row if present and enabled."),
        components("with", "Components that are present and enabled."),
        components("without", "Components that are absent or disabled."),
        components("any", "Components of which at least one is present and enabled."),
        components("disabled", "Components that are present and disabled."),
        DOC, RENAMED_FROM,
    ]);
    pub const INDEX: Table = table("index", "an index", &[
        key("grid", Text, "`Component.field` of a vector, for searches by distance.").of(&["component"]),
        key("cell", Number, "The side of a grid's cell."),
        key("key", Text, "`Component.field` of a value without floats, for searches by equality.").of(&["component"]),
        key("query", Text, "Only the entities that this query matches are indexed.").of(&["query"]),
        DOC, RENAMED_FROM,
    ]);
    pub const VISIBILITY: Table = table("visibility", "a visibility rule", &[
        key("shown", Text, "`Component.field` of flags or an unsigned integer: who may see an entity that has it.").of(&["component"]),
        key("index", Text, "A grid, whose entities go to the players who are near them.").of(&["index"]),
        key("viewer", Text, "With `shown`, the `Component.field` of a player's bits. With `index`, the query of their entities that look around.")
            .of(&["component", "query"]),
        key("radius", Number, "With `index`, how far a viewer sees."),
        DOC, RENAMED_FROM,
    ]);
    pub const SYSTEM: Table = table("system", "a system", &[
        key("each", Text, "The query on whose rows it is called. Without it, it is called once a run.").of(&["query"]),
        key("reads", Names, "Components, singletons, resources, assets and indexes that it reads.")
            .of(&["component", "singleton", "resource", "asset", "index"]),
        key("writes", Names, "Components, singletons and resources that it alone may change.").of(&["component", "singleton", "resource"]),
        key("queries", Names, "Further queries that it may iterate.").of(&["query"]),
        key("reads_previous", Names, "Components, singletons and resources that it sees before their writer runs.")
            .of(&["component", "singleton", "resource"]),
        key("sends", Names, "Messages that it may send.").of(&["message"]),
        key("receives", Names, "Messages that it takes in the run that sent them, and `Added<T>` or `Removed<T>`.").of(&["message"]),
        key("receives_previous", Names, "Messages that it takes a run later.").of(&["message"]),
        key("spawns", Names, "Archetypes that it may spawn.").of(&["archetype"]),
        key("despawns", Bool, "Whether it may despawn."),
        key("requires", Names, "Queries that must match something for it to run.").of(&["query"]),
        key("predict", Bool, "Whether each client also runs it, on its player's entities."),
        key("schedule", Text, "`tick` by default, `startup`, or a name of your own.").of(&["schedule"]),
        DOC, RENAMED_FROM,
    ]);
    pub const SCHEDULE: Table = table("schedule", "a schedule", &[DOC, RENAMED_FROM]);
    /// The one table of content files whose keys are fixed.
    pub const PREFAB: Table = table("prefab", "a prefab", &[
        key("archetype", Text, "Where its entities are stored. By default that of `extends`.").of(&["archetype"]),
        key("extends", Text, "A prefab to start from.").of(&["prefab"]),
        key("components", Components, "Components to add, or fields to change in those that it has."),
        components("without", "Inherited components to drop."),
        components("disabled", "Components that start disabled."),
        components("enabled", "Undoes an inherited `disabled`."),
        RENAMED_FROM,
    ]);
}
