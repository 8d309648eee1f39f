//! Files that a game wrote, read without it.

use mecs_world_tests::tour::{Bag, Content, Score, Str, Unit, World};
use serde_json::json;

use crate::{Game, assert_has};

const SAVE: &[u8] = include_bytes!("../../../tests/world/tests/format-1/ledger.save");
const REPLAY: &[u8] = include_bytes!("../../../tests/world/tests/format-1/ledger.replay");

fn ledger() -> Game {
    let game = Game::empty();
    game.write("a.save", SAVE);
    game.write("a.replay", REPLAY);
    game.write(
        "a.bundle",
        include_bytes!("../../../tests/world/tests/format-1/ledger.bundle"),
    );
    game
}

#[test]
fn with_web_it_serves_the_page_on_two_files() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let game = ledger();
    let mut tool = Command::new(crate::TOOL);
    tool.args(["inspect", "a.replay", "a.save", "--web"]);
    let mut tool = (tool
        .current_dir(game.path(""))
        .stdout(Stdio::piped())
        .spawn())
    .unwrap();
    let printed = BufReader::new(tool.stdout.as_mut().unwrap()).lines().next();
    let answer = printed.and_then(|line| {
        let address = line.ok()?.replace("The inspector is at ", "");
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent();
        let response = agent.post(address + "ask").send(r#"{"ask":"status"}"#);
        response.ok()?.body_mut().read_to_string().ok()
    });
    tool.kill().unwrap();
    tool.wait().unwrap();
    let status: serde_json::Value = serde_json::from_str(&answer.unwrap()).unwrap();
    assert_eq!(
        [&status["kind"], &status["other"]["name"]],
        ["replay", "a.save"]
    );

    game.write("a.txt", "text");
    game.refuses("inspect a.txt --web", 1, "not a MECS save");
    game.refuses("inspect absent --web", 2, "absent");
    game.refuses("inspect a.save --web --all", 2, "cannot be used with");
    game.refuses("inspect a.save --port 7", 2, "--web");
}

#[test]
fn counts_and_memory_are_those_of_the_world() {
    let mut world = World::new(u64::MAX);
    (0..600).for_each(|_| _ = world.spawn(Unit::default()));
    let game = Game::empty();
    game.write("a.save", world.save());
    let report = game.json("inspect a.save");
    assert_eq!(report["hash"], format!("{:016x}", world.hash()));
    assert_eq!(report["seed"], u64::MAX.to_string());
    assert_eq!(report["archetypes"], json!({ "Unit": 600 }));
    let position = json!({
        "name": "Position", "storage": "dense", "count": 600, "size": 8, "bytes": 4800, "bytes_in_pages": 8192,
    });
    assert_eq!(report["memory"][3], position);
    assert_has(&game.ok("inspect a.save --entities"), "listed 20 of 600");
    assert_has(&game.ok("inspect a.save --limit 3"), "listed 3 of 600");
    assert_eq!(
        game.json("inspect a.save --all")["entities"]
            .as_array()
            .unwrap()
            .len(),
        600
    );
}

#[test]
fn an_export_has_every_type_of_value() {
    let export = ledger().json("inspect a.save --all");
    let hero = &export["entities"][0]["components"];
    let sample = json!({
        "flag": true, "tiny": -8, "short": -300, "int": i32::MIN, "long": -100, "huge": "18446744073709551615",
        "single": 0.1, "double": -0.5, "fixed": 1.5, "space": [1.0, 2.0, 3.0],
        "colour": [0.0, -0.0, 1.0, "inf"], "cell": [-1, 2], "voxel": [1, -2, 3],
        "turn": [0.0, 0.0, 0.0, 1.0], "friend": "1v1", "owner": 2,
    });
    assert_eq!(hero["Sample"], sample);
    assert_eq!(hero["Armed"], json!({ "weapon": "sword", "drops": "loot" }));
    assert_eq!(
        hero["Control"],
        json!({ "team": "Red", "buttons": ["Fire", "Crouch"] })
    );
    assert_eq!(
        (&hero["Bag"]["best"], &hero["Bag"]["slots"][1]["count"]),
        (&json!(null), &json!(250))
    );
    assert_eq!(export["entities"][1]["disabled"], json!(["Control"]));
    assert_eq!(export["singletons"]["Rules"]["speed"], 2.5);
    assert_eq!(
        ledger().json("inspect a.bundle --all")["assets"]["Weapon"]["épée"]["damage"],
        9
    );
}

#[test]
fn a_bundle_shows_nothing_of_a_world_but_is_compared_whole() {
    let game = Game::empty();
    for (file, points) in [("a.bundle", 1), ("b.bundle", 2)] {
        let mut content = Content::new();
        content.singleton_mut::<Score>().points = points;
        game.write(file, content.to_bundle());
    }
    let export = game.json("inspect a.bundle --all");
    let figures = ["kind", "tick", "hash", "singletons"].map(|it| &export[it]);
    assert_eq!(json!(figures), json!(["bundle", null, null, {}]));
    assert_eq!(game.run("inspect a.bundle b.bundle").code, 1);
}

#[test]
fn entities_are_filtered_by_component() {
    let game = ledger();
    let listed = game.ok("inspect a.save --with Position --without Health");
    assert_eq!(
        listed,
        "512v1 Ghost\n  Fuse { at = 6 }\n  Position { value = [0.0, 0.0] }\nlisted 1 of 1 that match\n"
    );
    game.refuses("inspect a.save --with Helth", 2, "try `Health`");
}

#[test]
fn a_replay_gives_its_inputs_and_its_keyframes_even_if_cut() {
    let game = ledger();
    let recording = &game.json("inspect a.replay")["replay"];
    let figures = ["start", "end", "is_finished", "joins", "inputs"].map(|it| &recording[it]);
    assert_eq!(json!(figures), json!([3, 15, true, 1, { "Order": 12 }]));
    assert_eq!(game.json("inspect a.replay --keyframe 3")["tick"], 3);
    game.refuses(
        "inspect a.replay --keyframe 4",
        2,
        "no such keyframe; try `3`",
    );
    game.refuses("inspect a.save a.save --keyframe 3", 2, "no keyframes");
    game.write("cut.replay", &REPLAY[..REPLAY.len() - 100]);
    assert_has(
        &game.ok("inspect cut.replay"),
        "ticks 3 to 15, cut off, with 2 keyframes",
    );
}

#[test]
fn two_saves_differ_by_entity_and_field_and_their_text_stays_text() {
    let (game, mut world) = (Game::empty(), World::new(1));
    let unit = world.spawn(Unit::default());
    world.set_name(unit, "\x1b[2J");
    world.insert(unit, Bag::default());
    game.write("a.save", world.save());
    world.get_mut::<Bag>(unit).unwrap().label = Str::try_from("\x1b[31m").unwrap();
    game.write("b.save", world.save());
    let ran = game.run("inspect a.save b.save");
    assert_eq!(
        (ran.code, ran.out.as_str()),
        (1, "`Bag.label` of 0v1 is \"\" against \"\\u{1b}[31m\"\n")
    );
    assert_has(&game.ok("inspect a.save a.save"), "the same state");
    assert!(!game.ok("inspect b.save --all").contains('\x1b'));
}

#[test]
fn other_and_damaged_files_are_named() {
    let game = ledger();
    game.write("cut.save", &SAVE[..200]);
    game.write("notes.txt", "hello");
    game.refuses("inspect cut.save", 1, "`cut.save`: the file is cut short");
    game.refuses("inspect notes.txt", 1, "not a MECS save, bundle or replay");
    game.refuses("inspect absent", 2, "`absent`");
    game.refuses("inspect .", 2, "not a regular file");
}

#[test]
fn long_arrays_are_printed_whole() {
    use game_example::schema::{MAP_TILES, Route, World};
    let mut world = World::new(1);
    world.spawn(Route::default());
    let game = Game::empty();
    game.write("a.save", world.save());
    let listed = game.ok("inspect a.save --entities");
    assert!(listed.matches('"').count() >= 2 * MAP_TILES * MAP_TILES);
    assert!(!listed.contains(" more]"), "{listed}");
}
