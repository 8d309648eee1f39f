//! Compiles a MECS schema from a build script.
//!
//! ```no_run
//! // In `main` of build.rs:
//! mecs_build::compile("schema");
//! ```
//!
//! The code goes to `$OUT_DIR/mecs/<schema name>.rs`. `mecs_runtime::include_schema!` includes a copy
//! of it that works under any name of the runtime's crate. Call [`compile`] once for each schema of
//! the crate.

mod client_file;
mod outputs;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use mecs_codegen::rust::{self, Options};
use mecs_codegen::{Diagnostic, Folder, Style, csharp, typescript};
use outputs::Outputs;

/// Compiles every `*.toml` under `folder`, for systems in `crate::systems`.
///
/// A relative path starts at the crate's `Cargo.toml`. See [`Builder::compile`] for the rest.
pub fn compile(folder: impl AsRef<Path>) {
    Builder::new(folder).compile();
}

/// [`compile`] with options.
///
/// ```no_run
/// mecs_build::Builder::new("../schema").systems("crate::rules").compile();
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is generated until `compile` is called"]
pub struct Builder {
    folder: PathBuf,
    options: Result<Options, Diagnostic>,
    csharp_file: Option<PathBuf>,
    csharp_options: Result<csharp::Options, Diagnostic>,
    typescript_file: Option<PathBuf>,
}

impl Builder {
    /// Starts with the schema under `folder`, and systems in `crate::systems`.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            folder: folder.as_ref().to_owned(),
            options: Ok(Options::default()),
            csharp_file: None,
            csharp_options: Ok(csharp::Options::default()),
            typescript_file: None,
        }
    }

    /// Sets the module that holds the systems' functions.
    pub fn systems(self, module_path: &str) -> Self {
        Self {
            options: Options::with_systems(module_path),
            ..self
        }
    }

    /// Leaves the systems out, for a crate that only views.
    pub fn types_only(self) -> Self {
        Self {
            options: Ok(Options::types_only()),
            ..self
        }
    }

    /// Also writes the schema's types as C# to `file`, such as `"../Game/Assets/Arena.g.cs"`.
    ///
    /// The file is written only when it would change, and never over one that MECS did not write.
    pub fn csharp(self, file: impl AsRef<Path>) -> Self {
        Self {
            csharp_file: Some(file.as_ref().to_owned()),
            ..self
        }
    }

    /// Sets the namespace of the [`csharp`](Self::csharp) types, in place of the schema's name in
    /// PascalCase.
    pub fn csharp_namespace(self, namespace: &str) -> Self {
        Self {
            csharp_options: csharp::Options::with_namespace(namespace),
            ..self
        }
    }

    /// Also writes the schema's types as TypeScript to `file`, such as `"web/src/arena.g.ts"`, with the
    /// same care as [`csharp`](Self::csharp).
    pub fn typescript(self, file: impl AsRef<Path>) -> Self {
        Self {
            typescript_file: Some(file.as_ref().to_owned()),
            ..self
        }
    }

    /// Generates the code, and has cargo run the script again when the folder changes.
    ///
    /// Warnings become cargo's. Errors are printed, and end the process with status 1.
    pub fn compile(self) {
        if let Err(error) = self.try_compile() {
            fail(&[error]);
        }
    }

    fn try_compile(self) -> Result<(), Diagnostic> {
        static OUTPUTS: Mutex<Option<Outputs>> = Mutex::new(None);
        let mut outputs = OUTPUTS.lock().unwrap_or_else(PoisonError::into_inner);
        let outputs = match &mut *outputs {
            Some(outputs) => outputs,
            none => none.insert(Outputs::open()?),
        };

        let (options, csharp_options) = (self.options?, self.csharp_options?);
        watch(&self.folder)?;
        let checked = Folder::read(&self.folder).check();
        let Some(schema) = checked.schema else {
            fail(&checked.diagnostics);
        };
        for warning in checked.diagnostics {
            // Cargo starts each line with "warning" itself.
            for line in warning.to_string().trim_start_matches("warning: ").lines() {
                println!("cargo::warning={line}");
            }
        }
        let mut write = |file: &Path, code: String, mark, option| {
            watch(file)?;
            outputs.claim(file, &self.folder)?;
            client_file::write(file, &code, mark, option)
        };
        if let Some(file) = &self.csharp_file {
            write(
                file,
                csharp::generate(&schema, &csharp_options),
                csharp::MARK,
                "csharp",
            )?;
        }
        if let Some(file) = &self.typescript_file {
            write(
                file,
                typescript::generate(&schema),
                typescript::MARK,
                "typescript",
            )?;
        }
        let code = rust::generate(&schema, &options);
        outputs.write(&schema.name, &self.folder, &code)
    }
}

fn fail(errors: &[Diagnostic]) -> ! {
    // Cargo captures the output, so only this variable can say that colour is wanted.
    let style = match std::env::var("CARGO_TERM_COLOR").as_deref() {
        Ok("always") => Style::Colored,
        _ => Style::Plain,
    };
    for error in errors {
        eprintln!("{}\n", error.render(style));
    }
    std::process::exit(1)
}

/// Cargo watches all that is under a folder, new and deleted files too.
fn watch(folder: &Path) -> Result<(), Diagnostic> {
    let Some(path) = folder
        .to_str()
        .filter(|path| !path.contains(char::is_control))
    else {
        let error = Diagnostic::error(format!("cargo cannot watch `{}`", folder.display()));
        return Err(error.with_help("give it a Unicode name without control characters"));
    };
    println!("cargo::rerun-if-changed={path}");
    Ok(())
}
