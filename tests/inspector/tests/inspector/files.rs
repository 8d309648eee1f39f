//! Files without their game, and files that are not what they should be.

use super::*;
use mecs_runtime::replay::{Game, RecordOptions, Tap};

#[test]
fn a_replay_alone_has_its_keyframes_inputs_and_edits_and_says_what_needs_the_game() {
    let inspector = of_file(|path| yard::record(path, 30, false), alone);
    assert_eq!(
        inspector.ask(json!({ "ask": "status" })).unwrap()["stills"],
        json!([0, 100, 200, 300])
    );
    assert_eq!(
        value(&inspector, 100, HERO, "Gear"),
        json!({ "weapon": "longbow" })
    );
    let messages = inspector
        .ask(json!({ "ask": "messages", "tick": 51 }))
        .unwrap()["messages"]
        .take();
    assert_eq!(
        (each(&messages, "name"), each(&messages, "from")),
        (json!(["Strike"]), json!(["player 1"]))
    );
    let change = last_change(&inspector, 300, HERO, "Purse.gold")["change"].take();
    assert_eq!(
        [&change["from"], &change["to"], &change["host_edit_before"]],
        [100, 200, 120]
    );
    for question in [
        json!({ "ask": "value", "tick": 150 }),
        json!({ "ask": "systems" }),
        json!({ "ask": "entities", "player": 1 }),
    ] {
        assert!(inspector.ask(question).unwrap_err().needs_game());
    }
}

#[test]
fn a_replay_with_values_has_every_state_by_itself() {
    let (inspector, played) = (
        of_file(|path| yard::record(path, 30, true), alone),
        replay(),
    );
    for tick in [17, 18, 3, 0, 100, 101, 121, 120, 299, 300] {
        let question = json!({ "ask": "value", "tick": tick, "entity": "0v1" });
        assert_eq!(inspector.ask(question.clone()), played.ask(question));
    }
    let answer = last_change(&inspector, 200, RIVAL, "Health.current");
    let expected = json!({ "from": 50, "to": 51, "old": "100", "new": "70", "causes": [], "host_edit_before": null });
    assert_eq!(
        (&answer["change"], &answer["only_keyframes"]),
        (&expected, &json!(false))
    );
}

#[test]
fn saves_and_bundles_open_with_the_game_and_without() {
    let mut world = yard::world(3);
    yard::play(&mut world, 60, 30);
    for open in [open, alone] {
        let save = of_file(|path| world.save_file(path).unwrap(), open);
        assert_eq!(value(&save, 60, RIVAL, "Health.current"), 70);
        assert_eq!(value(&save, 60, HERO, "Health.share"), 0.1);
        assert_eq!(
            last_change(&save, 60, RIVAL, "Health")["unchanged_since"],
            60
        );
        let error = refusal(&save, json!({ "ask": "value", "tick": 3 }));
        assert_eq!(error, "there is no tick 3, but only tick 60");
        let bundle = of_file(
            |path| std::fs::write(path, world.content().to_bundle()).unwrap(),
            open,
        );
        let records = bundle
            .ask(json!({ "ask": "records", "asset": "Weapon" }))
            .unwrap();
        assert_eq!(each(&records["components"], "name"), json!(["longbow"]));
    }
}

#[test]
fn a_file_that_does_not_open_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let (path, save) = (folder.path().join("broken"), yard::world(0).save());
    for (bytes, cause) in [
        (&b"hello"[..], "not a MECS save"),
        (&save[..save.len() / 2], "cut short"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        for opened in [
            Inspector::read(&path),
            Inspector::open(&path, &LoadOptions::<Schema>::new()),
        ] {
            let error = opened.unwrap_err().to_string();
            assert!(error.contains("broken") && error.contains(cause), "{error}");
        }
    }
    assert!(
        Inspector::read(folder.path().join("absent"))
            .unwrap_err()
            .to_string()
            .contains("absent")
    );
}

#[test]
fn a_reel_grows_and_forgets_and_a_checkpoint_plays_on() {
    let (mut world, game) = (yard::world(3), Game::new(&LoadOptions::<Schema>::new()));
    let tap = Tap::open(&mut world, RecordOptions::new().keyframe_interval(100)).unwrap();
    let mut reel = game.reel(tap.take()).unwrap();
    let mut playback = game.start(&reel, 0, [].into_iter()).unwrap();
    for end in (10..=400).step_by(10) {
        yard::play(&mut world, end, 30);
        reel.extend(&tap.take()).unwrap();
        playback.play(&reel, end, true).unwrap();
        if end % 100 == 50 {
            let before = reel.bytes();
            reel.forget_oldest().unwrap();
            assert_eq!(reel.bytes() < before, end > 100);
            assert_eq!(reel.ticks(0..u64::MAX).next(), Some(end - 50));
            let mut anew = game.start(&reel, end, [].into_iter()).unwrap();
            anew.play(&reel, end, true).unwrap();
            assert_eq!(anew.position(), playback.position());
        }
    }
    assert_eq!(reel.hash(400), Some((world.hash(), false)));
}
