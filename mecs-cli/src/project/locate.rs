//! Finds a project's folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use mecs_source::Source;
use mecs_source::diagnostic::or_list;

use crate::answer::{Failure, Result};
use crate::language::Side;
use crate::text::shown;
use crate::toml::Outline;

/// Paths are relative to the current folder where they are near it, since diagnostics show them.
#[derive(Clone, Debug)]
pub struct Folders {
    pub root: PathBuf,
    pub schema: PathBuf,
    /// It need not exist yet.
    pub content: Option<PathBuf>,
    /// The crate whose build script compiles the schema.
    pub package: Option<PathBuf>,
    /// Nothing outside the first three may be read or written, not even through a link.
    pub is_confined: bool,
}

impl Folders {
    /// `folder` is a schema folder or a project's. Without it, the search goes up from here.
    pub fn find(folder: Option<&Path>, content: Option<&Path>) -> Result<Self> {
        Ok(Self::absolute(folder, content)?.near())
    }

    /// For a confined front. It moves the process to the root, so that all paths start there.
    pub fn enter(folder: Option<&Path>, content: Option<&Path>) -> Result<Self> {
        let folders = Self::absolute(folder, content)?;
        std::env::set_current_dir(&folders.root).map_err(|error| {
            Failure::misuse(format!("cannot enter `{}`: {error}", shown(&folders.root)))
        })?;
        Ok(Self {
            is_confined: true,
            ..folders.near()
        })
    }

    fn absolute(folder: Option<&Path>, content: Option<&Path>) -> Result<Self> {
        let (schema, package) = match folder {
            Some(folder) => schema_at(folder)?,
            None => {
                let here = existing(Path::new("."))?;
                let found = here.ancestors().find_map(|it| schema_in(it).transpose());
                found.ok_or_else(|| {
                    Failure::misuse(
                        "found no schema here or above; name its folder with `--schema`, or start \
                         a project with `mecs new`",
                    )
                })??
            }
        };
        let parent = schema.parent().unwrap_or(&schema);
        let package = package.or_else(|| package_near(parent, &schema));
        let home = (schema.ends_with("schema")).then(|| parent.to_owned());
        let mut candidates = package.iter().chain(&home).map(|at| at.join("content"));
        let content = match content {
            Some(content) if schema.starts_with(existing(content)?) => {
                return Err(Failure::misuse(format!(
                    "`{}` holds the schema, so it cannot be the content folder",
                    shown(content)
                )));
            }
            Some(content) => Some(existing(content)?),
            None => (candidates.clone().find(|it| it.is_dir())).or_else(|| candidates.next()),
        };
        let mut roots = package.iter().chain(&home);
        let root = roots.find(|root| schema.starts_with(root));
        Ok(Self {
            root: root.unwrap_or(&schema).clone(),
            content: content.filter(|it| !schema.starts_with(it)),
            schema,
            package,
            is_confined: false,
        })
    }

    pub fn of(&self, side: Side) -> Option<&Path> {
        match side {
            Side::Schema => Some(&self.schema),
            Side::Content => self.content.as_deref(),
        }
    }

    fn near(self) -> Self {
        Self {
            root: near(&self.root),
            schema: near(&self.schema),
            content: self.content.as_deref().map(near),
            package: self.package.as_deref().map(near),
            ..self
        }
    }

    /// The schema of another version of the project, in a schema folder or a project's.
    pub fn other_schema(folder: &Path) -> Result<PathBuf> {
        Ok(near(&schema_at(folder)?.0))
    }
}

/// A schema folder, and the crate that is known to compile it.
type Found = (PathBuf, Option<PathBuf>);

fn schema_at(folder: &Path) -> Result<Found> {
    let folder = existing(folder)?;
    Ok(schema_in(&folder)?.unwrap_or((folder, None)))
}

/// An absolute path without `..`. Its last part may stay a link, so that its neighbours are found.
fn existing(folder: &Path) -> Result<PathBuf> {
    let absent = || Failure::misuse(format!("`{}` is not a folder", shown(folder)));
    let absolute = std::path::absolute(folder).map_err(|_| absent())?;
    let real = match (absolute.parent(), absolute.file_name()) {
        (Some(parent), Some(name)) => parent.canonicalize().map(|parent| parent.join(name)),
        _ => absolute.canonicalize(),
    };
    real.ok().filter(|real| real.is_dir()).ok_or_else(absent)
}

/// The schema that `folder` compiles, is or holds.
fn schema_in(folder: &Path) -> Result<Option<Found>> {
    let below = folder.join("schema");
    match &compiled_by(folder)[..] {
        [schema] => Ok(Some((schema.clone(), Some(folder.to_owned())))),
        [] if !folder.join("Cargo.toml").exists() && has_header(folder) => {
            Ok(Some((folder.to_owned(), None)))
        }
        _ if below.is_dir() => Ok(Some((below, None))),
        [] => Ok(None),
        several => Err(Failure::misuse(format!(
            "`{}` compiles several schemas; name {} with `--schema`",
            shown(&near(&folder.join("build.rs"))),
            or_list(several.iter().map(|it| shown(&near(it))))
        ))),
    }
}

fn has_header(folder: &Path) -> bool {
    let mut files = children(folder).into_iter().filter(|path| {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
    });
    files.any(|path| {
        let text = small_text(&path).unwrap_or_default();
        Outline::of(&text).is_some_and(|outline| outline.has(&["schema", "name"]))
    })
}

/// The folders that a crate's build script names in a literal.
fn compiled_by(package: &Path) -> Vec<PathBuf> {
    let script = small_text(&package.join("build.rs")).filter(|text| text.contains("mecs_build"));
    let script = script.unwrap_or_default();
    let calls = ["compile(\"", "Builder::new(\""].into_iter();
    let literals = calls.flat_map(|call| script.split(call).skip(1));
    let named = literals.filter_map(|rest| Some(package.join(rest.split_once('"')?.0)));
    let folders: BTreeSet<_> = named.filter_map(|folder| existing(&folder).ok()).collect();
    folders.into_iter().collect()
}

fn package_near(parent: &Path, schema: &Path) -> Option<PathBuf> {
    let mut packages = [parent.to_owned()].into_iter().chain(children(parent));
    packages.find(|package| compiled_by(package).iter().any(|it| it == schema))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let entries = entries.take(mecs_source::limits::FOLDER_ENTRIES);
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn small_text(path: &Path) -> Option<String> {
    let bytes_max = mecs_codegen::limits::SOURCE_BYTES as u64;
    (path.metadata().ok()).filter(|file| file.is_file() && file.len() <= bytes_max)?;
    let source = Source::from_bytes("", &fs::read(path).ok()?).ok()?;
    Some(source.text().to_owned())
}

/// The way from the current folder, unless that is long.
fn near(path: &Path) -> PathBuf {
    const STEPS_UP_MAX: usize = 3;
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let mut ancestors = here.ancestors().take(STEPS_UP_MAX + 1).enumerate();
    let way = ancestors.find_map(|(steps, ancestor)| {
        let rest = ancestor.parent().and(path.strip_prefix(ancestor).ok())?;
        let up = std::iter::repeat_n(Component::ParentDir, steps);
        Some(up.chain(rest.components()).collect::<PathBuf>())
    });
    match way {
        Some(way) if way.as_os_str().is_empty() => ".".into(),
        Some(way) => way,
        None => path.to_owned(),
    }
}
