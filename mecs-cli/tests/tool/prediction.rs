//! Inputs, history and predicted systems, in each command.

use serde_json::json;

use crate::{CARDS, Game, PREDICTED, assert_has};

#[test]
fn inputs_and_predicted_systems_are_marked() {
    let game = Game::of(PREDICTED);
    let items = game.json("list")["items"].take();
    let marked = items
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| !it["role"].is_null());
    assert_eq!(
        json!(Vec::from_iter(marked.map(|it| [&it["name"], &it["role"]]))),
        json!([
            ["Aim", "input"],
            ["Controls", "input"],
            ["Shoot", "predicted"],
            ["Walk", "predicted"]
        ])
    );
    assert_has(&game.ok("list system"), "Walk (predicted)");
    assert_has(&game.ok("show Walk"), "system Walk (predicted)");
    for name in ["Controls", "Controls.walk"] {
        let shown = game.ok(&format!("show {name}"));
        assert_has(&shown, "written by  the engine, from its owner's input\n");
        assert_has(&shown, "read by     Walk (predicted), Shoot (predicted)\n");
    }
    assert_eq!(
        game.json("show Position")["systems"]["writes"],
        json!(["Walk"])
    );
}

#[test]
fn a_graph_has_the_engine_and_marks_what_is_predicted() {
    let game = Game::of(PREDICTED);
    let order = game.ok("graph");
    assert_has(&order, "s2[\"Walk (predicted)\"]");
    assert_has(&order, "s0[\"Hit\"]");
    assert!(!order.contains("engine"), "{order}");
    let data = game.ok("graph --data --lang dot");
    let node = |label: &str| {
        let line = data
            .lines()
            .find(|it| it.contains(&format!("[label=\"{label}\"")));
        line.unwrap().split_whitespace().next().unwrap()
    };
    for input in ["Aim", "Controls"] {
        assert_has(
            &data,
            &format!(
                "{} -> {} [label=\"writes\"]",
                node("the engine"),
                node(input)
            ),
        );
    }
}

#[test]
fn why_says_when_a_message_does_not_reach_the_client() {
    let game = Game::of(PREDICTED);
    game.ok("set system Shoot receives=Knockback");
    assert_has(
        &game.ok("why Hit Shoot"),
        "Shoot receives on the server only, since Hit is not predicted",
    );
    game.ok("set system Hit each=Shooters predict=true reads=Bodies");
    assert_has(
        &game.ok("why Hit Shoot"),
        "Hit sends `Knockback`, which Shoot receives\n",
    );
}

#[test]
fn an_input_goes_to_other_clients_only_if_it_is_replicated() {
    let game = Game::of(PREDICTED);
    assert_has(&game.ok("visibility"), "only the owner, who sends it");
    let to = |name: &str| game.json(&format!("show {name}"))["sent"]["to"].take();
    assert_eq!([to("Controls"), to("Aim")], ["from_owner", "everybody"]);
}

#[test]
fn no_command_shows_what_the_engine_derives() {
    let game = Game::of(PREDICTED);
    game.write("old/game.toml", "schema.name = 'predicted'");
    for line in [
        "list",
        "list --search e",
        "visibility",
        "graph --data --lang dot",
        "diff old",
        "diff schema old",
        "show Controls",
        "show Position",
    ] {
        let out = game.run(line).out;
        assert!(
            out.contains("Position") || out.contains("Controls"),
            "{line}: {out}"
        );
        assert!(!out.contains('<'), "{line}: {out}");
    }
    game.refuses("show Origin<Entity>", 2, "there is nothing called");
    game.refuses(
        "remove message Input<Controls>",
        2,
        "there is no message called",
    );
}

#[test]
fn the_keys_are_edited_and_checked() {
    let game = Game::of(PREDICTED);
    for line in [
        "add component Look fields=at:Vec3 input=true history=REWIND teleport=2.5",
        "add system Turn each=Walkers reads=Look predict=true",
        "rename const REWIND TICKS",
        "rename const JUMP LEAP",
        "rename component Look Gaze",
    ] {
        game.ok(line);
    }
    let written = game.read("schema/game.toml");
    assert_has(
        &written,
        "input = true\nhistory = \"TICKS\"\nteleport = 2.5\n",
    );
    assert_has(&written, "reads = [\"Gaze\"]\npredict = true\n");
    assert_has(&written, "teleport = \"LEAP\"");
    game.refuses(
        "set system Turn writes=Gaze",
        1,
        "cannot write the input `Gaze`",
    );
    game.refuses(
        "set system Turn reads+=Pose",
        1,
        "its client does not have `Pose`",
    );
    game.refuses(
        "set component Gaze --unset input",
        1,
        "its client does not have `Gaze`",
    );
    game.refuses("remove const LEAP", 1, "`LEAP` is not declared");
    game.ok("remove const LEAP --references");
    game.ok("remove component Gaze --references --allow-loss");
    let written = game.read("schema/game.toml");
    assert_has(&written, "removed = [\"Look\", \"Gaze\"]");
    assert!(!written.contains("teleport"), "{written}");
}

#[test]
fn diff_puts_each_key_in_its_class() {
    let cases: [(&[&str], &str); 7] = [
        (
            &["set system Shoot predict=false"],
            "safe  system `Shoot` changes `predict` from true to false\n",
        ),
        (
            &["set component Position history=8"],
            "safe  component `Position` changes `history` from 32 to 8\n",
        ),
        (
            &["set component Position --unset teleport"],
            "safe  component `Position` changes `teleport` from 4.5 to nothing\n",
        ),
        (
            &["set component Aim input=false"],
            "wire  component `Aim` changes `input` from true to false\n",
        ),
        (
            &["set component Pose --unset history"],
            "safe  component `Pose` changes `history` from 1024 to nothing\n",
        ),
        (
            &[
                "set component Pose --unset history",
                "set component Position --unset history",
            ],
            "wire  component `Pose` changes `history` from 1024 to nothing\n\
             wire  component `Position` changes `history` from 32 to nothing\n",
        ),
        (
            &["rename component Controls Keys"],
            "wire  component `Keys` was called `Controls`\n",
        ),
    ];
    for (edits, expected) in cases {
        let game = Game::of(PREDICTED);
        game.write("old/game.toml", PREDICTED);
        edits.iter().for_each(|line| _ = game.ok(line));
        let out = game.run("diff old").out;
        let summary = out
            .strip_prefix(expected)
            .unwrap_or_else(|| panic!("{out}"));
        assert!(
            summary.lines().count() == 1 && summary.ends_with("old saves load\n"),
            "{out}"
        );
    }
}

#[test]
fn a_viewer_that_becomes_an_input_reveals() {
    let reveals = |component: &str| {
        let game = Game::of(CARDS);
        game.ok("add component Eye fields=bits:u8");
        game.ok("add component Mark fields=bits:u8");
        game.ok("add visibility Marked shown=Mark.bits viewer=Eye.bits");
        game.ok(&format!("set component {component} input=true"))
            .contains("clients may see more")
    };
    assert_eq!(["Eye", "Mark"].map(reveals), [true, false]);
}
