//! The generated files under `OUT_DIR`.
//!
//! The code of a failed, renamed or removed schema must not be included again. No call knows that it
//! is the script's last, so the first call moves the previous run's output to another folder. A file
//! that comes out the same is moved back, which keeps its time and so spares a rebuild.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use mecs_codegen::Diagnostic;
use mecs_codegen::rust::RUNTIME_IMPORT;

pub(crate) struct Outputs {
    current: PathBuf,
    previous: PathBuf,
    /// The folder of each schema so far, by name. In lower case, as some file systems ignore case.
    written: HashMap<String, PathBuf>,
    /// The folder of each schema so far, by its C# or TypeScript file.
    client_files: HashMap<PathBuf, PathBuf>,
}

impl Outputs {
    pub fn open() -> Result<Self, Diagnostic> {
        let out_dir = std::env::var_os("OUT_DIR")
            .map(PathBuf::from)
            .ok_or_else(|| {
                Diagnostic::error("`OUT_DIR` is not set")
                    .with_help("call `mecs_build` from build.rs")
            })?;
        let (current, previous) = (out_dir.join("mecs"), out_dir.join("mecs-previous"));
        if_present(fs::remove_dir_all(&previous))
            .and_then(|()| if_present(fs::rename(&current, &previous)))
            .and_then(|()| fs::create_dir_all(&current))
            .map_err(|error| unwritable(&current, &error))?;
        Ok(Self {
            current,
            previous,
            written: HashMap::new(),
            client_files: HashMap::new(),
        })
    }

    pub fn write(&mut self, name: &str, folder: &Path, code: &str) -> Result<(), Diagnostic> {
        if let Some(first) = self.written.insert(name.to_lowercase(), folder.to_owned()) {
            let (first, second) = (first.display(), folder.display());
            let message =
                format!("the schemas in `{first}` and `{second}` are both named `{name}`");
            return Err(Diagnostic::error(message).with_help("give each its own `[schema]` name"));
        }
        self.put(&format!("{name}.rs"), code)?;
        // Only the macro knows what the crate calls the runtime, so it gets a copy without that name.
        let included = code.replacen(RUNTIME_IMPORT, "// `include_schema!` imports `__mecs`.", 1);
        self.put(&format!("{name}.included.rs"), &included)
    }

    /// Refuses a file that an earlier schema of this script was written to.
    pub fn claim(&mut self, file: &Path, folder: &Path) -> Result<(), Diagnostic> {
        let Some(first) = self.client_files.insert(file.to_owned(), folder.to_owned()) else {
            return Ok(());
        };
        let (first, second, file) = (first.display(), folder.display(), file.display());
        let message = format!("the schemas in `{first}` and `{second}` both write `{file}`");
        Err(Diagnostic::error(message).with_help("give each its own file"))
    }

    fn put(&self, file: &str, code: &str) -> Result<(), Diagnostic> {
        let (path, earlier) = (self.current.join(file), self.previous.join(file));
        let is_unchanged = fs::read(&earlier).is_ok_and(|bytes| bytes == code.as_bytes());
        let result = if is_unchanged {
            fs::rename(earlier, &path)
        } else {
            fs::write(&path, code)
        };
        result.map_err(|error| unwritable(&path, &error))
    }
}

fn if_present(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
}
