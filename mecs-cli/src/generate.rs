//! The code that a schema generates.

use clap::{Args, ValueEnum};
use mecs_codegen::{csharp, rust};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::answer::{Failure, Generated, Result};
use crate::project::Project;

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    /// The language to generate
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    lang: Language,
    /// Rust: the module that holds the systems' functions, if not `crate::systems`
    #[arg(long, value_name = "MODULE")]
    systems: Option<String>,
    /// Rust: leave the systems out
    #[arg(long)]
    #[serde(default)]
    types_only: bool,
    /// C#: the namespace, if not the schema's name
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
}

#[derive(Clone, Copy, Default, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Language {
    #[default]
    Rust,
    Csharp,
}

impl Generate {
    pub fn run(&self, project: &Project) -> Result<Generated> {
        let schema = project.valid_schema()?;
        let text = match self.lang {
            Language::Rust if self.namespace.is_none() => {
                rust::generate(schema, &self.rust_options()?)
            }
            Language::Csharp if self.systems.is_none() && !self.types_only => {
                let options = self
                    .namespace
                    .as_deref()
                    .map(csharp::Options::with_namespace);
                let options = options
                    .transpose()
                    .map_err(|error| Failure::misuse(error.message))?;
                csharp::generate(schema, &options.unwrap_or_default())
            }
            _ => return Err(Failure::misuse("an option is for another language")),
        };
        Ok(Generated { text })
    }

    fn rust_options(&self) -> Result<rust::Options> {
        match &self.systems {
            Some(_) if self.types_only => Err(Failure::misuse(
                "the types alone have no systems to name a module for",
            )),
            None if self.types_only => Ok(rust::Options::types_only()),
            Some(module) => {
                rust::Options::with_systems(module).map_err(|error| Failure::misuse(error.message))
            }
            None => Ok(rust::Options::default()),
        }
    }
}
