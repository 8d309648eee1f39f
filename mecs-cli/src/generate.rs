//! The code that a schema generates, with the options that its build script gives.

use std::fmt;

use clap::{Args, ValueEnum};
use mecs_codegen::model::Schema;
use mecs_codegen::{Diagnostic, csharp, rust, typescript};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Failure, Result};
use crate::project::Project;
use crate::project::build_script::Call;
use crate::text::shown;

#[derive(Args, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    /// The language to generate
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    lang: Language,
    /// Rust: the module that holds the systems' functions, whatever `build.rs` says
    #[arg(long, value_name = "MODULE")]
    systems: Option<String>,
    /// Rust: leave the systems out, whatever `build.rs` says
    #[arg(long)]
    #[serde(default)]
    types_only: bool,
    /// C#: the namespace, whatever `build.rs` says
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Language {
    #[default]
    Rust,
    Csharp,
    Typescript,
}

#[derive(Serialize)]
pub struct Code {
    text: String,
    pub notes: Vec<String>,
}

impl Generate {
    pub fn run(&self, project: &Project) -> Result<Code> {
        let schema = project.valid_schema()?;
        let with_own_options = |notes| {
            Ok(Code {
                text: self.code(schema)?,
                notes,
            })
        };
        let has_options = self.systems.is_some() || self.types_only || self.namespace.is_some();
        if has_options || self.lang == Language::Typescript {
            return with_own_options(Vec::new());
        }
        let is_rust = self.lang == Language::Rust;
        let mut calls = (project.folders)
            .build_calls(|call| is_rust || call.methods.is_none() || call.has("csharp"));
        // A server's crate goes before that of a client which only views.
        if let Some((script, _)) = calls.iter().find(|(_, call)| !call.has("types_only")) {
            let script = script.clone();
            calls.retain(|(other, call)| !is_rust || *other == script || !call.has("types_only"));
        }
        let unknown = |cause: String| {
            let flags = match is_rust {
                true => "`--systems MODULE` or `--types-only`",
                false => "`--namespace NAME`",
            };
            Failure::misuse(format!(
                "cannot tell what the build generates, since {cause}; pass {flags}"
            ))
        };
        let mut found: Option<(String, String)> = None;
        for (script, call) in calls {
            let script = shown(&script);
            let computed = || unknown(format!("`{script}` computes its options as it runs"));
            let text = self.like(&call).ok_or_else(computed)?.code(schema)?;
            match &found {
                Some((first, other)) if *other != text => {
                    return Err(unknown(match *first == script {
                        true => format!("`{script}` compiles the schema in two ways"),
                        false => format!("`{first}` and `{script}` give different options"),
                    }));
                }
                _ => found = Some((script, text)),
            }
        }
        match found {
            Some((_, text)) => Ok(Code {
                text,
                notes: Vec::new(),
            }),
            None => with_own_options(vec![
                "found no build script that generates this, so it has the default options".into(),
            ]),
        }
    }

    /// The request for what this call generates, unless an option is not a literal.
    fn like(&self, call: &Call) -> Option<Self> {
        let mut request = Self {
            lang: self.lang,
            ..Self::default()
        };
        for method in call.methods.as_ref()? {
            let argument = method.argument.clone();
            match (method.name.as_str(), self.lang) {
                ("systems", Language::Rust) => {
                    (request.systems, request.types_only) = (Some(argument?), false);
                }
                ("types_only", Language::Rust) => {
                    (request.systems, request.types_only) = (None, true)
                }
                ("csharp_namespace", Language::Csharp) => request.namespace = Some(argument?),
                ("systems" | "types_only" | "csharp" | "csharp_namespace" | "typescript", _) => {}
                _ => return None,
            }
        }
        Some(request)
    }

    fn code(&self, schema: &Schema) -> Result<String> {
        let invalid = |error: Diagnostic| Failure::misuse(error.message);
        Ok(
            match (self.lang, &self.systems, self.types_only, &self.namespace) {
                (Language::Rust, None, false, None) => rust::generate(schema, &Default::default()),
                (Language::Rust, None, true, None) => {
                    rust::generate(schema, &rust::Options::types_only())
                }
                (Language::Rust, Some(module), false, None) => rust::generate(
                    schema,
                    &rust::Options::with_systems(module).map_err(invalid)?,
                ),
                (Language::Rust, Some(_), true, None) => {
                    return Err(Failure::misuse(
                        "the types alone have no systems to name a module for",
                    ));
                }
                (Language::Csharp, None, false, None) => {
                    csharp::generate(schema, &Default::default())
                }
                (Language::Csharp, None, false, Some(name)) => csharp::generate(
                    schema,
                    &csharp::Options::with_namespace(name).map_err(invalid)?,
                ),
                (Language::Typescript, None, false, None) => typescript::generate(schema),
                _ => return Err(Failure::misuse("an option is for another language")),
            },
        )
    }
}

impl Answer for Code {}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
