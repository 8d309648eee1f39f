//! Seeking, who changed a value, messages, differences and systems.

use super::*;
use mecs_runtime::replay::RecordOptions;

#[test]
fn any_tick_is_reached_from_any_other_and_is_as_it_was() {
    let (mut states, mut random) = (Vec::new(), fastrand::Rng::with_seed(3));
    let record = |path: &Path| {
        let mut world = yard::world(3);
        world
            .record_file(path, RecordOptions::new().keyframe_interval(700))
            .unwrap();
        for _ in 0..1500 {
            states.push(world.get::<Position>(HERO).unwrap().value.x);
            world.set_input(
                PlayerId::new(1),
                Controls::new(Vec2::X * f32::from(random.i8(..))),
            );
            world.tick();
        }
    };
    let inspector = of_file(record, open);
    for round in 0..200 {
        if round == 100 {
            let status = until(&inspector, "status", |it| it["checked"] == 1500);
            assert_eq!(
                (&status["problem"], &status["is_cut"]),
                (&Value::Null, &json!(true))
            );
        }
        let tick = random.choice([0, 699, 700, 701]).filter(|_| round % 8 == 0);
        let tick = tick.unwrap_or(random.usize(..1500));
        assert_eq!(
            value(&inspector, tick as u64, HERO, "Position.value.x"),
            states[tick],
            "{tick}"
        );
    }
    let error = refusal(&inspector, json!({ "ask": "value", "tick": u64::MAX }));
    assert!(error.ends_with("the ticks run from 0 to 1500"), "{error}");
}

#[test]
fn each_kind_of_change_is_put_down_to_its_cause() {
    let inspector = replay();
    for (at, entity, field, expected) in [
        (
            200,
            RIVAL,
            "Health.current",
            json!([50, "system", "Wound", "100", "70"]),
        ),
        (
            300,
            HERO,
            "Position.value.x",
            json!([19, "system", "Walk", "4.5", "5.0"]),
        ),
        (
            300,
            HERO,
            "Controls.direction.x",
            json!([20, "input", null, "1.0", "0.0"]),
        ),
        (
            300,
            HERO,
            "Purse",
            json!([
                120,
                "host",
                null,
                "{gold: 1}",
                "{gold: 18446744073709551614}"
            ]),
        ),
        (
            200,
            RIVAL,
            "Burning",
            json!([130, "host", null, "{heat: 30}", "{heat: 30}, disabled"]),
        ),
        (
            200,
            RIVAL,
            "Burning.heat",
            json!([50, "command", "Wound", "absent", "30"]),
        ),
        (
            300,
            RIVAL,
            "Position",
            json!([
                250,
                "command",
                "Wound",
                "{value: (30.0, -5.0)}",
                "not alive"
            ]),
        ),
        (
            300,
            LANTERN,
            "Carried.by",
            json!([250, "relation", null, "1v1", "not alive"]),
        ),
        (
            300,
            HERO,
            "Aim.target",
            json!([250, "relation", null, "1v1", "none"]),
        ),
        (
            300,
            Entity::NONE,
            "Rules.speed",
            json!([150, "content", null, "0.5", "2.0"]),
        ),
        (
            251,
            Entity::NONE,
            "Score.hits",
            json!([51, "system", "Tally", "0", "1"]),
        ),
        (
            252,
            Entity::NONE,
            "Score.hits",
            json!([251, "system", "Tally", "1", "2"]),
        ),
    ] {
        let change = last_change(&inspector, at, entity, field)["change"].take();
        let [cause] = &change["causes"].as_array().unwrap()[..] else {
            panic!("{field}: {change}");
        };
        let found = json!([
            change["from"],
            cause["by"],
            cause["system"],
            cause["old"],
            cause["new"]
        ]);
        assert_eq!(found, expected, "{field}");
    }
    let never = last_change(&inspector, 300, HERO, "Position.value.y");
    assert_eq!(
        (&never["unchanged_since"], &never["is_complete"]),
        (&json!(0), &json!(true))
    );
    let held = last_change(&inspector, 15, HERO, "Controls");
    assert_eq!(held["change"]["causes"][0]["player"], 1);
}

#[test]
fn a_spawn_is_put_down_to_its_system_even_for_a_component_that_it_lacks() {
    let record = |path: &Path| {
        let mut world = yard::world(0);
        world.record_file(path, RecordOptions::new()).unwrap();
        world.input(PlayerId::new(1), Say::new("build".try_into().unwrap()));
        yard::play(&mut world, 5, 30);
    };
    let inspector = of_file(record, open);
    for (field, new) in [("Health.current", "100"), ("Purse", "absent")] {
        let cause =
            last_change(&inspector, 5, Entity::new(1024, 1), field)["change"]["causes"][0].take();
        let found = [&cause["by"], &cause["system"], &cause["old"], &cause["new"]];
        assert_eq!(found, ["command", "Judge", "not alive", new]);
        assert_eq!(cause["received"][0]["from"], "player 1");
    }
}

#[test]
fn a_change_has_its_steps_in_order_and_the_messages_behind_them() {
    let inspector = replay();
    let causes = last_change(&inspector, 300, RIVAL, "Health.current")["change"]["causes"].take();
    assert_eq!(each(&causes, "new"), json!(["0", "not alive"]));
    assert_eq!(each(&causes[0]["received"], "from"), json!(["Judge"]));
    let late = last_change(&inspector, 300, Entity::NONE, "Score.hits");
    let hit = &late["change"]["causes"][0]["received"][0];
    assert_eq!(
        (&hit["name"], &hit["fields"][1][1]["text"]),
        (&json!("Hit"), &json!("100"))
    );
}

#[test]
fn a_plot_keeps_a_spike_of_one_tick_and_has_gaps() {
    let record = |path: &Path| {
        let mut world = yard::world(0);
        world
            .record_file(path, RecordOptions::new().hash_interval(0))
            .unwrap();
        for tick in 0..2399 {
            match tick {
                1000 | 1001 => _ = world.insert(HERO, Purse::new(if tick == 1000 { 9 } else { 1 })),
                1200 => _ = world.despawn(HERO),
                _ => {}
            }
            world.tick();
        }
    };
    let inspector = of_file(record, open);
    let plot =
        |field: &str| json!({ "ask": "plot", "from": 0, "to": 9999, "series": [["0v1", field]] });
    let answer = inspector.ask(plot("Purse.gold")).unwrap();
    assert_eq!(
        (&answer["ticks"][333], &answer["is_complete"]),
        (&json!(999), &json!(true))
    );
    assert_eq!(answer["end"], 2399);
    let buckets = [332, 333, 334, 401].map(|at| &answer["series"][0][at]);
    assert_eq!(
        json!(buckets),
        json!([[1.0, 1.0], [1.0, 9.0], [1.0, 1.0], null])
    );
    assert_eq!(
        refusal(&inspector, plot("Motto.text")),
        "`Motto.text` is not a number"
    );
}

#[test]
fn a_ticks_messages_have_their_senders_and_receivers() {
    let inspector = replay();
    let ask = |question: Value| inspector.ask(question).unwrap()["messages"].take();
    let messages = ask(json!({ "ask": "messages", "tick": 51 }));
    assert_eq!(each(&messages, "name"), json!(["Strike", "Hit"]));
    assert_eq!(each(&messages, "from"), json!(["player 1", "Judge"]));
    assert_eq!(
        each(&messages, "receivers"),
        json!([["Judge"], ["Tally", "Wound"]])
    );
    assert_eq!(
        each(
            &ask(json!({ "ask": "messages", "tick": 51, "name": "Hit" })),
            "clients"
        ),
        json!(["clients"])
    );
    assert_eq!(
        ask(json!({ "ask": "messages", "tick": 51, "entity": "0v1" })),
        json!([])
    );
    assert_eq!(ask(json!({ "ask": "messages", "tick": 0 })), json!([]));
}

#[test]
fn a_slip_in_a_filter_is_not_answered_with_nothing() {
    let inspector = replay();
    let messages = |name| json!({ "ask": "messages", "tick": 51, "name": name });
    let difference = |topic| json!({ "ask": "difference", "from": 50, "to": 51, "topic": topic });
    assert_eq!(inspector.ask(messages("hit")).unwrap()["count"], 1);
    let differences = inspector.ask(difference("health")).unwrap()["differences"].take();
    assert_eq!(each(&differences, "field"), json!(["Health.current"]));
    for (question, expected) in [
        (messages("Hits"), "no message \"Hits\"; it has Hit, "),
        (difference("Heal"), "no topic \"Heal\"; it has Health, "),
    ] {
        let error = refusal(&inspector, question);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn two_ticks_and_two_replays_are_compared() {
    let inspector = replay().compare_with(of_file(|path| yard::record(path, 31, false), open));
    let ask = |question: Value| inspector.ask(question).unwrap()["differences"].take();
    let ticks = ask(json!({ "ask": "difference", "from": 249, "to": 300 }));
    assert_eq!(
        each(&ticks, "field"),
        json!(["Score.hits", "Aim.target", "entity", "entity"])
    );
    assert_eq!(
        each(&ticks, "new"),
        json!(["2", "none", "1v1 despawned", "512v1 despawned"])
    );

    let spawns = ask(
        json!({ "ask": "difference", "from": 0, "topic": "spawns and despawns", "entity": "512v1" }),
    );
    assert_eq!(each(&spawns, "new"), json!(["512v1 despawned"]));

    assert_eq!(
        inspector.ask(json!({ "ask": "schema" })).unwrap()["first_differing_hash"],
        51
    );
    assert_eq!(
        ask(json!({ "ask": "difference", "from": 50, "to": 50, "in_other": true })),
        json!([])
    );
    let files = ask(json!({ "ask": "difference", "from": 52, "to": 52, "in_other": true }));
    assert_eq!(
        each(&files, "field"),
        json!(["Burning.heat", "Health.current"])
    );
    assert_eq!(
        (&files[1]["new"], &files[1]["writers"]),
        (&json!("69"), &json!(["Wound"]))
    );
}

#[test]
fn a_system_says_why_it_was_awake() {
    let inspector = replay();
    let figures = |tick: u64, system: &str| {
        let answer = inspector.ask(json!({ "ask": "systems", "tick": tick + 1 }));
        answer.unwrap()["systems"][system].take()
    };
    for (tick, system, expected) in [
        (0, "Walk", json!({ "kind": "first" })),
        (
            10,
            "Walk",
            json!({ "kind": "rows", "name": "Controls", "count": 1, "by": "held input" }),
        ),
        (
            15,
            "Walk",
            json!({ "kind": "rows", "name": "Position", "count": 1, "by": "Walk" }),
        ),
        (
            150,
            "Walk",
            json!({ "kind": "read", "name": "Rules", "count": 1, "by": "new content" }),
        ),
        (
            50,
            "Wound",
            json!({ "kind": "message", "name": "Hit", "count": 1 }),
        ),
        (
            51,
            "Wound",
            json!({ "kind": "rows", "name": "Burning", "count": 1, "by": "commands of Wound" }),
        ),
        (
            130,
            "Wound",
            json!({ "kind": "rows", "name": "Burning", "count": 1, "by": "the host" }),
        ),
        (51, "Judge", json!({ "kind": "busy" })),
        (80, "Ring", json!({ "kind": "timer" })),
        (30, "Smoke", json!({ "kind": "requires", "name": "Flames" })),
    ] {
        let reasons = figures(tick, system)["reasons"].take();
        assert!(
            reasons.as_array().unwrap().contains(&expected),
            "{tick} {system}: {reasons}"
        );
    }
    let ring = figures(90, "Ring");
    let calls: Vec<u64> = serde_json::from_value(ring["calls"].clone()).unwrap();
    assert_eq!(
        (&calls[47..53], &ring["reasons"]),
        (&[0, 0, 1, 1, 0, 0][..], &json!([]))
    );

    let edges = inspector.ask(json!({ "ask": "schema" })).unwrap()["schedules"][0]["edges"].take();
    let edge = json!({ "from": "Judge", "to": "Wound", "through": ["Hit"], "is_implied": false });
    assert!(edges.as_array().unwrap().contains(&edge), "{edges}");
}

#[test]
fn a_match_that_was_rolled_back_has_the_ticks_of_its_last_pass() {
    let record = |path: &Path| {
        let mut world = yard::world(0);
        world.record_file(path, RecordOptions::new()).unwrap();
        yard::play(&mut world, 40, 30);
        let mut earlier = world.clone();
        yard::play(&mut world, 200, 30);
        earlier.insert(HERO, Purse::new(5));
        world.clone_from(&earlier);
        yard::play(&mut world, 100, 40);
    };
    let inspector = of_file(record, open);
    let status = until(&inspector, "status", |it| it["checked"] == 100);
    assert_eq!(
        (&status["end"], &status["problem"]),
        (&json!(100), &Value::Null)
    );
    assert_eq!(value(&inspector, 60, RIVAL, "Health.current"), 60);
    let change = last_change(&inspector, 100, HERO, "Purse.gold")["change"].take();
    assert_eq!(
        (&change["from"], &change["causes"][0]["by"]),
        (&json!(40), &json!("load"))
    );
}

#[test]
fn the_recording_of_a_crash_is_shown_up_to_the_crash() {
    let record = |path: &Path| {
        let mut world = yard::world(0);
        world.record_file(path, RecordOptions::new()).unwrap();
        yard::play(&mut world, 70, 30);
        world.input(PlayerId::new(1), Say::new("crash".try_into().unwrap()));
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.tick())).unwrap_err();
    };
    let inspector = of_file(record, open);
    let message = "a system panics in tick 70: told to crash";
    let problem = until(&inspector, "status", |it| !it["problem"].is_null())["problem"].take();
    assert_eq!(
        problem,
        json!({ "tick": 70, "message": message, "is_fatal": true })
    );
    assert_eq!(
        refusal(&inspector, json!({ "ask": "value", "tick": 71 })),
        message
    );
    assert_eq!(value(&inspector, 70, RIVAL, "Health.current"), 70);
}

#[test]
fn code_that_departs_from_a_recording_is_reported_and_each_keyframe_sets_it_right() {
    let record = |path: &Path| {
        yard::BENDS.store(true, std::sync::atomic::Ordering::Relaxed);
        yard::record(path, yard::BENT_DAMAGE, false);
        yard::BENDS.store(false, std::sync::atomic::Ordering::Relaxed);
    };
    let inspector = of_file(record, open);
    let problem = until(&inspector, "status", |it| it["checked"] == 300)["problem"].take();
    assert_eq!(
        (&problem["tick"], &problem["is_fatal"]),
        (&json!(50), &json!(false))
    );
    assert!(
        problem["message"]
            .as_str()
            .unwrap()
            .contains("`Health.current` of 1v1 is 86 against 87")
    );
    let health = [99, 100, 101, 240].map(|tick| value(&inspector, tick, RIVAL, "Health.current"));
    assert_eq!(health, [87, 87, 86, 86]);
}
