//! Starts a project from a template.

mod origin;
mod template;

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use mecs_codegen::{Source, rust};
use serde::Serialize;

use crate::answer::{Answer, Failure, Result};
use crate::json_schema::json_schema;
use crate::text::shown;
use origin::Origin;
use template::{SCHEMA, Template};

/// What insta puts before the text of a snapshot.
const SNAPSHOT_HEAD: &str = "---\nsource: tests/snapshot.rs\nexpression: GENERATED\n---\n";

#[derive(Args)]
pub struct New {
    /// The folder to create; its last part names the crate
    name: PathBuf,
    /// What the project has for a client
    #[arg(long, value_enum, default_value_t)]
    template: Template,
    /// A checkout of MECS or its git URL [default: where this tool was installed from]
    #[arg(long, value_name = "PATH_OR_GIT_URL")]
    mecs: Option<String>,
}

#[derive(Serialize)]
pub struct Created {
    folder: String,
    files: Vec<&'static str>,
    #[serde(skip)]
    commands: Vec<(&'static str, &'static str)>,
}

impl New {
    pub fn run(&self) -> Result<Created> {
        let name = self
            .name
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default();
        let crate_name = crate_name(name)?;
        let origin = self
            .mecs
            .as_deref()
            .map_or_else(Origin::of_this_tool, Origin::named)?;
        let draft = self.template.draft(&crate_name, &origin)?;
        let manifest = draft.manifest(name);
        let (mut files, mut commands) = (draft.files, draft.commands);
        let checked = mecs_codegen::check(&[Source::new(SCHEMA, &files[SCHEMA])]);
        let unfit = Failure::misuse(format!("`{name}` cannot name a schema"));
        let schema = checked
            .schema
            .ok_or_else(|| unfit.because(checked.diagnostics))?;
        let code = rust::generate(&schema, &rust::Options::default());
        files.extend([
            ("Cargo.toml", manifest),
            (
                "tests/snapshots/snapshot__generated.snap",
                format!("{SNAPSHOT_HEAD}{code}"),
            ),
            ("mecs.schema.json", format!("{:#}\n", json_schema())),
        ]);
        let folder = shown(&self.name);
        create(&self.name, &files)
            .map_err(|error| Failure::refusal(format!("cannot create `{folder}`: {error}")))?;
        commands.extend([
            (
                "cargo test",
                "compares the generated code with its snapshot",
            ),
            (
                "mecs edit",
                "browses and changes the schema and the content",
            ),
        ]);
        let files = files.into_keys().collect();
        Ok(Created {
            folder,
            files,
            commands,
        })
    }
}

fn crate_name(name: &str) -> Result<String> {
    const TAKEN: &str = "alloc bevy build core deps examples gen getrandom incremental insta \
        mecs_bevy mecs_build mecs_codegen mecs_game mecs_inspector mecs_model mecs_net mecs_runtime proc_macro std test";
    let crate_name = name.replace('-', "_");
    let problem = if !name.starts_with(|it: char| it.is_ascii_alphabetic())
        || !crate_name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
    {
        "use ASCII letters, digits, `_` and `-`, and start with a letter"
    } else if syn::parse_str::<syn::Ident>(&crate_name).is_err()
        || TAKEN.split_whitespace().any(|taken| taken == crate_name)
    {
        "Rust, cargo or a dependency has taken that name"
    } else if name.contains(|it: char| it.is_ascii_uppercase()) {
        "use lower case, or rustc warns of it in every build"
    } else {
        return Ok(crate_name);
    };
    Err(Failure::misuse(format!(
        "`{name}` cannot name a crate: {problem}"
    )))
}

/// A folder that exists must be empty. One that did not is gone again after a failure.
fn create(folder: &Path, files: &BTreeMap<&str, String>) -> io::Result<()> {
    let existed = folder.exists();
    if existed && fs::read_dir(folder)?.next().is_some() {
        return Err(io::Error::other("it exists, and is not empty"));
    }
    let written = files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)
    });
    if written.is_err() && !existed {
        _ = fs::remove_dir_all(folder);
    }
    written
}

impl Answer for Created {}

impl fmt::Display for Created {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "created `{}`. In it:", self.folder)?;
        let lengths = self.commands.iter().map(|(command, _)| command.len());
        let width = lengths.max().unwrap_or_default();
        (self.commands.iter())
            .try_for_each(|(command, effect)| writeln!(f, "  {command:width$}    {effect}"))
    }
}
