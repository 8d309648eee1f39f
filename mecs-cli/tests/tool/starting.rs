//! `mecs new`, and cargo on what it makes.

use crate::cargo::{cargo, new_project};
use crate::{Game, assert_has, run_in};

#[test]
fn a_new_project_plays_its_match_and_its_snapshot_test_can_fail() {
    let game = Game::empty();
    let folder = &new_project(&game, "first-game");
    let (_, played) = cargo(folder, "run a.replay", &[]);
    assert_has(&played, "client 2 sees player 1 at 1.");
    assert_has(&run_in(folder, "inspect a.replay").out, "2 joins");
    let (is_served, printed) = cargo(folder, "run --features inspect --example inspect", &[]);
    assert!(!is_served);
    assert_has(&printed, "name a save or a replay");
    let test = "test --test snapshot";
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

    game.ok("new page --template web --mecs https://example.com/mecs");
    let net = r#"{ git = "https://example.com/mecs", features = ["websocket"] }"#;
    assert_has(&game.read("page/Cargo.toml"), net);
    assert_has(&game.read("page/web/package.json"), "node copy-package.js");
    assert_has(&game.read("page/web/copy-package.js"), "mecs-net");

    game.ok("new u --template unity");
    assert_has(
        &game.read("u/examples/inspect.rs"),
        "run::<mecs_game::schema::Schema>",
    );

    game.refuses("new a", 1, "is not empty");
    game.refuses("new b --mecs absent", 2, "neither a checkout");
    game.refuses("new b --template absent", 2, "console");
    for name in [
        "1st", "my·game", "test", "mecs-net", "insta", "match", "Game", "..",
    ] {
        game.refuses(&format!("new {name}"), 2, "cannot name a crate");
    }
}

/// `.ci/bevy` and `.ci/dotnet` play them.
#[test]
fn the_engines_templates_check_and_name_their_packages() {
    let game = Game::empty();
    for template in ["bevy", "unity"] {
        game.ok(&format!("new {template}-game --template {template}"));
        let checked = game.ok(&format!("check {template}-game"));
        assert_has(&checked, "content`: 0 errors, 0 warnings");
    }
    assert_has(&game.read("bevy-game/src/main.rs"), "use bevy_game::schema");
    let packages = game.read("unity-game/unity/Packages/manifest.json");
    let packages: serde_json::Value = serde_json::from_str(&packages).unwrap();
    let place = packages["dependencies"]["rs.mecs.client"].as_str().unwrap();
    let place = std::path::Path::new(place.strip_prefix("file:").unwrap());
    let package = std::fs::read_to_string(place.join("package.json")).unwrap();
    assert_has(&package, "\"name\": \"rs.mecs.client\"");
}
