//! The operations as MCP tools.

use std::path::PathBuf;

use rmcp::model::ToolAnnotations;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::questions::{FindEntities, LastChange, TickDifference, TickMessages, ValueAt};
use crate::answer::{Failure, Result};
use crate::check::Checked;
use crate::diff::Diff;
use crate::edit::{Action, Change, Edit, Edited, Input, Setting};
use crate::generate::Generate;
use crate::graph::Graph;
use crate::inspect::Inspect;
use crate::json_schema::json_schema;
use crate::language::Kind;
use crate::list::List;
use crate::project::{Folders, Project};
use crate::show::Show;
use crate::visibility::Visibility;
use crate::why::Why;

/// A result is one message, which both ends hold in memory several times.
const RESULT_BYTES_MAX: usize = 8 << 20;

pub struct Tool {
    pub description: rmcp::model::Tool,
    pub run: Box<Run>,
}

type Run = dyn Fn(Value, &Folders) -> Result<Value> + Send + Sync;

pub fn all() -> Vec<Tool> {
    let open = Project::open;
    vec![
        reader(
            "check",
            "The diagnostics of the schema and the content, without compiling.",
            move |Nothing {}, at| Ok(Checked::of(&open(at)?, false)),
        ),
        reader(
            "list",
            "Lists declarations and content, with where each is written.",
            move |it: List, at| it.run(&open(at)?),
        ),
        reader(
            "show",
            "One item: its keys, its layout, who uses it, and when it runs.",
            move |it: Show, at| it.run(&open(at)?),
        ),
        reader(
            "why",
            "Why one system runs before another.",
            move |it: Why, at| it.run(&open(at)?),
        ),
        reader(
            "visibility",
            "Which clients get each component, singleton, asset, message and archetype.",
            move |Nothing {}, at| Visibility::of(&open(at)?),
        ),
        reader(
            "graph",
            "Systems, stages and data flow, as Mermaid or DOT.",
            move |it: Graph, at| it.run(&open(at)?),
        ),
        reader(
            "generate",
            "The code that the schema generates.",
            move |it: Generate, at| it.run(&open(at)?),
        ),
        reader(
            "diff",
            "Which changes between two schemas break the wire or old saves, or show clients more.",
            |it: Diff, at| it.run(Ok(at)),
        ),
        reader(
            "inspect",
            "Reads a save, a bundle or a replay, or compares two.",
            |it: Inspect, at| {
                (it.other.iter().chain([&it.file])).try_for_each(|path| at.admit(path))?;
                it.run()
            },
        ),
        reader(
            "find_entities",
            "Finds the entities of a match at a tick, by name, component and value.",
            FindEntities::run,
        ),
        reader(
            "value_at",
            "An entity's or a singleton's value at a tick of a match.",
            ValueAt::run,
        ),
        reader(
            "last_change",
            "The last tick in which a field changed, and the system, input or host edit that changed it.",
            LastChange::run,
        ),
        reader(
            "tick_messages",
            "The messages of one tick, with their senders and receivers.",
            TickMessages::run,
        ),
        reader(
            "tick_difference",
            "Where the states at two ticks differ.",
            TickDifference::run,
        ),
        reader(
            "json_schema",
            "The JSON Schema of schema files: every key, and what it means.",
            |Nothing {}, _| Ok(json_schema()),
        ),
        writer(
            "add",
            "Adds an item. For a system, the result has its Rust function.",
            Add::run,
        ),
        writer("set", "Changes an item's keys or values.", Set::run),
        writer("remove", "Removes an item.", Remove::run),
        writer(
            "rename",
            "Renames an item and every reference, and records `renamed_from`.",
            Rename::run,
        ),
    ]
}

fn reader<Request: DeserializeOwned + JsonSchema + 'static, Answer: Serialize>(
    name: &'static str,
    description: &'static str,
    run: impl Fn(Request, &Folders) -> Result<Answer> + Send + Sync + 'static,
) -> Tool {
    let description = rmcp::model::Tool::new(name, description, input_schema::<Request>());
    Tool {
        description: description.annotate(ToolAnnotations::new().read_only(true).open_world(false)),
        run: Box::new(move |arguments, folders| {
            let request = serde_json::from_value(arguments).map_err(Failure::misuse)?;
            let answer = run(request, folders)?;
            // Writing to a full slice fails, so a huge answer is never built.
            serde_json::to_writer(&mut vec![0; RESULT_BYTES_MAX][..], &answer).map_err(
                |error| {
                    let limit = RESULT_BYTES_MAX >> 20;
                    Failure::misuse(match error.is_io() {
                        true => format!("the result is over {limit} MiB; ask for less"),
                        false => error.to_string(),
                    })
                },
            )?;
            serde_json::to_value(answer).map_err(Failure::misuse)
        }),
    }
}

fn writer<Request: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    description: &'static str,
    run: fn(Request, &Folders) -> Result<Edited>,
) -> Tool {
    let description = rmcp::model::Tool::new(name, description, input_schema::<Request>());
    let annotations = ToolAnnotations::new().read_only(false).open_world(false);
    Tool {
        description: description.annotate(annotations.destructive(name != "add")),
        run: Box::new(move |arguments, folders| {
            let request = serde_json::from_value(arguments).map_err(Failure::misuse)?;
            Ok(json!(run(request, folders)?))
        }),
    }
}

/// A request's JSON Schema, in the subset that every host passes on to its model. Some refuse an
/// object without `properties`, and others a list of types, a reference or a format that they do not know.
fn input_schema<Request: JsonSchema>() -> Map<String, Value> {
    let simplify = |schema: &mut Schema| {
        let Some(schema) = schema.as_object_mut() else {
            return;
        };
        schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "format" | "title"));
        // An optional argument is one that is not `required`, and needs no `null`.
        if let Some(Value::Array(types)) = schema.get("type") {
            schema.insert("type".into(), types[0].clone());
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        if schema.get("type").is_some_and(|it| it == "object") {
            schema.entry("properties").or_insert(json!({}));
        }
    };
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let generator = settings
        .with_transform(RecursiveTransform(simplify))
        .into_generator();
    std::mem::take(generator.into_root_schema_for::<Request>().ensure_object())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

/// Declares an edit's request, with the fields that all of them have. An attribute is for `name`.
macro_rules! request {
    ($(#[$name_attribute:meta])? $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name {
            kind: Kind,
            /// A field, variant, flag or record has its owner in front: `Health.max`, `Weapon.bow`
            $(#[$name_attribute])?
            name: String,
            $($(#[$attribute])* $field: $type,)*
            /// Only return the diff
            #[serde(default)]
            dry_run: bool,
        }

        impl $name {
            fn run(self, folders: &Folders) -> Result<Edited> {
                let (kind, name, action) = (self.kind, self.name.clone(), self.action());
                let plan = Edit { kind, name, action }.plan(&Project::open(folders)?)?;
                plan.finish(self.dry_run)
            }
        }
    };
}

request!(Add {
    /// Keys, which may have dots, and their values: `{"fields": {"max": "u16"}, "replicate": true}`
    #[serde(default)]
    values: Map<String, Value>,
    /// The file to put it in, inside the schema or content folder
    file: Option<PathBuf>,
    /// The Rust file to append a system's function to
    append_to: Option<PathBuf>,
});

// The schema has no name.
request!(#[serde(default)] Set {
    /// Keys, which may have dots, and their new values: `{"components.Health.max": 70}`
    #[serde(default)]
    values: Map<String, Value>,
    /// Items to add to lists: `{"reads": ["Terrain"]}`
    #[serde(default)]
    append: Map<String, Value>,
    /// Names to take out of lists
    #[serde(default)]
    drop: Map<String, Value>,
    /// Keys to take out
    #[serde(default)]
    unset: Vec<String>,
});

request!(Remove {
    /// Also remove the list entries and content values that name it
    #[serde(default)]
    references: bool,
    /// List it in `removed`, so that old saves load without its data
    #[serde(default)]
    allow_loss: bool,
});

request!(Rename {
    /// Without its owner in front
    new_name: String,
});

fn settings(
    values: &Map<String, Value>,
    change: fn(Input) -> Change,
) -> impl Iterator<Item = Setting> {
    (values.iter()).map(move |(key, value)| Setting::new(key, change(Input::Json(value.clone()))))
}

impl Add {
    fn action(&self) -> Action {
        Action::Add {
            settings: settings(&self.values, Change::Put).collect(),
            file: self.file.clone(),
            append_to: self.append_to.clone(),
        }
    }
}

impl Set {
    fn action(&self) -> Action {
        let all = settings(&self.values, Change::Put)
            .chain(settings(&self.append, Change::Append))
            .chain(settings(&self.drop, Change::Drop))
            .chain(
                self.unset
                    .iter()
                    .map(|key| Setting::new(key, Change::Unset)),
            );
        Action::Set(all.collect())
    }
}

impl Remove {
    fn action(&self) -> Action {
        Action::Remove {
            with_references: self.references,
            allow_loss: self.allow_loss,
        }
    }
}

impl Rename {
    fn action(&self) -> Action {
        Action::Rename(self.new_name.clone())
    }
}
