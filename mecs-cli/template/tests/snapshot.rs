//! Keeps a copy of the generated code in the repository, where a review sees it change.

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/mecs/my_game.rs"));

#[test]
fn the_generated_code_matches_its_snapshot() {
    insta::assert_snapshot!("generated", GENERATED);
}
