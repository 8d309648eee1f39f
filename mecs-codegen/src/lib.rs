//! Checks a MECS schema and generates its Rust, C# and TypeScript code.
//!
//! [`check`] runs the stages parse, resolve, layout and schedule. Each reports what it finds and
//! carries on with what is sound, so one run shows all independent errors. A back end cannot fail
//! on the checked schema. What is inside that is for MECS's own tools, and may change.
//!
//! ```
//! use mecs_codegen::{Source, check, rust};
//!
//! let text = r#"
//!     schema.name = "arena"
//!     component.Health.fields = { alive = "bool", points = "u32" }
//! "#;
//! let schema = check(&[Source::new("arena.toml", text)]).schema.unwrap();
//! let code = rust::generate(&schema, &rust::Options::default());
//! assert!(code.contains("pub struct Health"));
//! ```

pub mod csharp;
mod folder;
mod graph;
mod layout;
pub mod limits;
mod lint;
#[doc(hidden)]
pub mod model;
mod names;
mod parse;
mod resolve;
mod roles;
pub mod rust;
mod schedule;
pub mod typescript;

use mecs_model::{diagnostic, report, source};

pub use folder::Folder;
pub use mecs_model::{Diagnostic, Label, Severity, Source, Style};

/// What [`check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The schema, unless there was an error.
    pub schema: Option<model::Schema>,
    /// The errors or, if there are none, the warnings; by file and line.
    pub diagnostics: Vec<Diagnostic>,
}

/// Checks the files of one schema. It reads nothing but `sources`.
pub fn check(sources: &[Source]) -> Checked {
    let mut report = report::Report::new(sources);
    let schema = parse::parse(sources, &mut report).and_then(|ast| compile(&ast, &mut report));
    Checked {
        schema,
        diagnostics: report.finish(),
    }
}

fn compile(ast: &parse::Ast, report: &mut report::Report) -> Option<model::Schema> {
    let mut resolver = resolve::Resolver::new(ast, report);
    let field_types = resolver.resolve_data();
    // Indexes and message targets point into records, so those are laid out first.
    layout::lay_out(&mut resolver, &field_types);
    resolver.resolve_world();
    resolver.resolve_systems();
    let mut schema = resolver.finish();
    schedule::order(&mut schema, ast, report);
    if report.has_errors() {
        return None;
    }
    lint::warn(&schema, ast, report);
    schema.fingerprint = mecs_model::wire::fingerprint(&schema.tables(&bumpalo::Bump::new()));
    Some(schema)
}
