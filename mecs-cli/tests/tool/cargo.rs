//! Runs cargo on a project that `mecs new` made.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Game, repository};

/// It has the repository's versions of all crates, which are on disk already.
pub fn new_project(game: &Game, name: &str) -> PathBuf {
    game.ok(&format!("new {name}"));
    let folder = game.path(name);
    std::fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    folder
}

/// The target folder and the settings are those of the projects in `tests/world`, so the generator
/// is built once for both.
pub fn cargo(folder: &Path, arguments: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let output = Command::new(env!("CARGO"))
        .arg("--offline")
        .args(arguments.split(' '))
        .current_dir(folder)
        .env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"),
        )
        .envs([("CARGO_INCREMENTAL", "0"), ("CARGO_TERM_COLOR", "never")])
        .envs([
            ("CARGO_PROFILE_DEV_DEBUG", "0"),
            ("CARGO_PROFILE_TEST_DEBUG", "0"),
        ])
        .env("INSTA_UPDATE", "no")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert!(
        !text.lines().any(|line| line.starts_with("warning: `")),
        "{text}"
    );
    (output.status.success(), text)
}
