//! Keeps a copy of the generated code in the repository, where a review sees it change.

use std::{env, fs};

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/mecs/my_game.rs"));
const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/generated.snap");

#[test]
fn the_generated_code_matches_its_snapshot() {
    if env::var_os("UPDATE_SNAPSHOT").is_some() {
        fs::write(SNAPSHOT, GENERATED).unwrap();
    }
    let snapshot = fs::read_to_string(SNAPSHOT).unwrap();
    assert!(
        snapshot.lines().eq(GENERATED.lines()),
        "the generated code has changed: run `UPDATE_SNAPSHOT=1 cargo test`, then `git diff`"
    );
}
