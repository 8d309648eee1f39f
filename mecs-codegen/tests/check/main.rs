//! The compiler from the outside: schema text in, a model or diagnostics out.

mod csharp;
mod determinism;
mod diagnostics;
mod folders;
mod layout;
mod limits;
mod mutation;
mod prediction;
mod schedules;
mod typescript;
mod visibility;

use std::path::{Path, PathBuf};

use mecs_codegen::model::Schema;
use mecs_codegen::{Checked, Source, check};

const ARENA: &str = include_str!("../valid/arena.toml");

/// Checks declarations under a header of their own.
fn checked(declarations: &str) -> Checked {
    check(&[
        Source::new("header.toml", "schema.name = 'test'"),
        Source::new("test.toml", declarations),
    ])
}

#[track_caller]
fn valid(declarations: &str) -> Schema {
    accepted(checked(declarations))
}

#[track_caller]
fn accepted(checked: Checked) -> Schema {
    let Some(schema) = checked.schema else {
        panic!("{}", rendered(&checked))
    };
    schema
}

fn rendered(checked: &Checked) -> String {
    checked
        .diagnostics
        .iter()
        .map(|diagnostic| format!("{diagnostic}\n\n"))
        .collect()
}

/// The schemas in a folder of `tests`, by name. Each is a file, or a folder of files.
fn cases(folder: &str) -> Vec<(String, Vec<Source>)> {
    let list = |folder: &Path| {
        let mut paths: Vec<PathBuf> = folder
            .read_dir()
            .unwrap()
            .map(|e| e.unwrap().path())
            .collect();
        paths.sort();
        paths
    };
    let source = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        Source::new(name, &std::fs::read_to_string(path).unwrap())
    };
    let case = |path: PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let files = if path.is_dir() {
            list(&path)
        } else {
            vec![path]
        };
        (name, files.iter().map(source).collect())
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(folder);
    list(&root).into_iter().map(case).collect()
}
