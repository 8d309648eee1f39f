//! `mecs new`, and cargo on what it makes.

use std::path::Path;
use std::process::Command;

use crate::{Game, assert_has, repository, run_in};

/// The target folder and the settings are those of the conformance tests' projects, so the generator
/// is built once for both.
pub fn cargo(folder: &Path, arguments: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let output = Command::new(env!("CARGO"))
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

#[test]
fn a_new_project_plays_its_match_and_its_snapshot_test_can_fail() {
    let game = Game::empty();
    game.ok("new first-game");
    let folder = &game.path("first-game");
    // These versions are on disk already.
    std::fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let (_, played) = cargo(folder, "run --offline", &[]);
    assert_has(&played, "client 2 sees player 1 at 1.");
    let test = "test --offline --test snapshot";
    assert_has(&cargo(folder, test, &[]).1, "1 passed");

    let added = run_in(
        folder,
        "add system Loop each=Movers --append-to src/systems.rs",
    );
    assert_eq!(added.code, 0, "{}", added.err);
    let (passed, printed) = cargo(folder, test, &[]);
    assert!(!passed);
    assert_has(&printed, "+pub struct LoopRow");
    assert!(cargo(folder, test, &[("INSTA_UPDATE", "always")]).0);
    let snapshot = game.read("first-game/tests/snapshots/snapshot__generated.snap");
    assert!(snapshot.ends_with(&run_in(folder, "generate").out));
}

#[test]
fn a_new_project_names_its_json_schema_and_its_crates() {
    let game = Game::empty();
    game.ok("new a --mecs https://example.com/\"mecs");
    assert_has(
        &game.read("a/Cargo.toml"),
        "mecs-net = { git = 'https://example.com/\"mecs' }",
    );
    assert!(
        game.read("a/schema/game.toml")
            .starts_with("#:schema ../mecs.schema.json\n")
    );
    assert_eq!(game.read("a/mecs.schema.json"), game.ok("json-schema"));
    assert_has(&game.ok("check a"), "content`: 0 errors, 0 warnings");

    game.refuses("new a", 1, "is not empty");
    game.refuses("new b --mecs absent", 2, "neither a checkout");
    for name in ["1st", "my·game", "test", "mecs-net", "match", "Game", ".."] {
        game.refuses(&format!("new {name}"), 2, "cannot name a crate");
    }
}
