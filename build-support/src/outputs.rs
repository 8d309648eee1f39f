//! The generated files under `OUT_DIR`.
//!
//! A script cannot know which of its calls is the last, so the first sets all earlier output aside.
//! A file that comes out the same is moved back, and keeps its time. What a failed, renamed or
//! removed schema left behind stays where nothing includes it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use mecs_codegen::Diagnostic;

pub(crate) struct Outputs {
    current: PathBuf,
    previous: PathBuf,
    /// The folder of each schema so far, by its name in lower case, as some file systems compare.
    written: HashMap<String, PathBuf>,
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
        })
    }

    pub fn write(&mut self, name: &str, folder: &Path, code: &str) -> Result<(), Diagnostic> {
        if let Some(first) = self.written.insert(name.to_lowercase(), folder.to_owned()) {
            let (first, second) = (first.display(), folder.display());
            let message =
                format!("the schemas in `{first}` and `{second}` are both named `{name}`");
            return Err(Diagnostic::error(message).with_help("give each its own `[schema]` name"));
        }
        let file = format!("{name}.rs");
        let (path, earlier) = (self.current.join(&file), self.previous.join(&file));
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
    result.or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
}
