//! The table, the fields, the map, and one player's view of them.

use super::*;

fn found(inspector: &Inspector, mut question: Value) -> String {
    (question["ask"], question["tick"]) = (json!("entities"), json!(125));
    let rows = each(&inspector.ask(question).unwrap()["rows"], "entity");
    serde_json::from_value::<Vec<String>>(rows)
        .unwrap()
        .join(" ")
}

#[test]
fn a_search_goes_by_name_component_and_value() {
    let inspector = replay();
    for (search, expected) in [
        ("", "0v1 1v1 512v1 1024v1 1025v1 1026v1"),
        ("hero", "0v1 1v1"),
        ("åSA", "0v1"),
        ("\"the bold\"", "0v1"),
        ("longb", "0v1"),
        ("1025v1", "1025v1"),
        ("1025v2", ""),
        ("512", "512v1"),
        ("Burning", "1v1"),
        ("!Health", "512v1"),
        ("Health.current<=2", "1024v1 1025v1"),
        ("health.current > 2  !Stone", "0v1 1v1"),
        ("Health.current != 100 Hero", "1v1"),
        ("Health.share = 0.1", "0v1"),
        ("Position.value.y < -6", "512v1"),
        ("Purse = 18446744073709551614", "0v1"),
        ("Purse = 18446744073709551615", ""),
        ("Gear.weapon = LONGBOW", "0v1"),
        ("Gear.weapon = long", ""),
        ("Gear.weapon = none", "1v1"),
        ("Motto.text ~ \"<img src\"", "1v1"),
        ("Aim.target = 1v1", "0v1"),
        ("Brain.order = Go", "0v1"),
        ("Brain.order ~ \"(3.0, 4.0)\"", "0v1"),
        ("Brain.order.Go.goal.y = 4", "0v1"),
        ("Brain.route[1]", "0v1"),
        ("Brain.boost > 0", ""),
        ("Bell.has_rung = true", "0v1"),
    ] {
        assert_eq!(
            found(&inspector, json!({ "search": search })),
            expected,
            "{search}"
        );
    }
}

#[test]
fn a_search_and_a_sort_take_all_of_a_value() {
    let write = |path: &Path| {
        let mut world = yard::world(0);
        yard::play(&mut world, 125, 30);
        let long = IVec2::splat(i32::MIN);
        let brain = Brain {
            order: Order::Go {
                goal: Vec2::splat(-1.234_567_8e-37),
            }
            .into(),
            route: [long; 4][..].try_into().unwrap(),
            boost: Some(77.5).into(),
        };
        world.insert(RIVAL, brain);
        world.insert(RIVAL, Purse::new(u64::MAX));
        world.insert(RIVAL, Motto::new("GROẞ".try_into().unwrap()));
        world.insert(RIVAL, Aim::new(Entity::new(1000, 1)));
        world.insert(LANTERN, Aim::new(LANTERN));
        std::fs::write(path, world.save()).unwrap();
    };
    let inspector = of_file(write, open);
    let found = [
        json!({ "search": "Brain ~ 77.5" }),
        json!({ "search": "Motto = groß" }),
        json!({ "search": "Hero", "sort": "-Purse.gold" }),
        json!({ "sort": "Aim.target" }),
    ]
    .map(|question| found(&inspector, question));
    assert_eq!(found, ["1v1", "1v1", "1v1 0v1", "0v1 512v1 1v1"]);
}

#[test]
fn a_bad_search_says_what_is_wrong() {
    let inspector = replay();
    for (search, expected) in [
        (
            "Health.curent > 1",
            "`Health` has no field \"curent\"; it has current, share",
        ),
        (
            "Helth.current",
            "the schema has no component \"Helth\"; it has Health, ",
        ),
        (
            "Health.current <",
            "`<` needs a field before it and a value after it",
        ),
        (
            "Health.current < many",
            "`<` compares numbers, and \"many\" is not one",
        ),
        (
            "Motto > 1",
            "`>` compares numbers, and \"Motto.text\" is not one",
        ),
        ("Brain.route[4]", "`Brain.route` has the items [0] to [3]"),
        (
            "Position.value.z",
            "`Position.value` has no axis \"z\"; it has x, y",
        ),
        (
            "Score.hits = 1",
            "`Score` is a singleton, which no entity has",
        ),
        ("\"open", "a quote is not closed"),
        ("Hero !", "`!` needs a term after it"),
        (&"a ".repeat(33), "a search has at most 32 terms"),
    ] {
        let error = refusal(&inspector, json!({ "ask": "entities", "search": search }));
        assert!(error.starts_with(expected), "{search}: {error}");
    }
}

#[test]
fn no_search_or_path_panics() {
    let (inspector, mut random) = (replay(), fastrand::Rng::with_seed(1));
    let words =
        "Brain Position.value .order .Go .goal .route .boost .x [0] [ ] . = < ~ ! \" 1 é 0v1 NaN -";
    let words = Vec::from_iter(words.split(' ').chain([" ", " "]));
    let mut answered = 0;
    for _ in 0..1500 {
        let text =
            String::from_iter((0..random.usize(1..5)).map(|_| words[random.usize(..words.len())]));
        for question in [
            json!({ "ask": "entities", "search": text }),
            json!({ "ask": "entities", "sort": text }),
            json!({ "ask": "value", "entity": "0v1", "field": text }),
            json!({ "ask": "map", "place": "Position.value", "axes": text }),
        ] {
            answered += usize::from(inspector.ask(question).is_ok());
        }
    }
    assert!(answered > 300, "{answered}");
}

#[test]
fn rows_are_sorted_and_cut_and_those_without_the_field_come_last() {
    let inspector = replay();
    let sorted =
        |sort: &str, offset: u32| found(&inspector, json!({ "sort": sort, "offset": offset }));
    assert_eq!(
        sorted("Health.current", 0),
        "1024v1 1025v1 1026v1 1v1 0v1 512v1"
    );
    assert_eq!(sorted("-Health.current", 3), "1025v1 1024v1 512v1");
    assert_eq!(
        sorted("-Position.value", 0),
        "512v1 1v1 0v1 1026v1 1025v1 1024v1"
    );
    assert_eq!(sorted("Health.current", 99), "");
    let question =
        json!({ "ask": "entities", "search": "Gear", "columns": ["Aim.target"], "tick": 1 });
    let cells = inspector.ask(question).unwrap()["rows"][0]["cells"].take();
    assert_eq!(cells[0], json!({ "text": "1v1", "entity": "1v1" }));
    assert_eq!(cells[1], json!({ "text": "longbow", "asset": "Weapon" }));
}

#[test]
fn an_entity_has_its_children_and_those_that_name_it() {
    let inspector = replay();
    let answer = inspector
        .ask(json!({ "ask": "entity", "entity": "1v1", "tick": 1 }))
        .unwrap();
    let referrers = &answer["referrers"];
    assert_eq!(
        each(&each(referrers, "label"), "entity"),
        json!(["0v1", "512v1"])
    );
    assert_eq!(
        each(referrers, "field"),
        json!(["Aim.target", "Carried.by"])
    );
    assert_eq!(each(referrers, "is_child"), json!([false, true]));
    let gone = inspector
        .ask(json!({ "ask": "entity", "entity": "1v1" }))
        .unwrap();
    assert_eq!(gone, json!({ "absence": "dead" }));
}

#[test]
fn a_player_has_exactly_what_their_client_gets() {
    let inspector = replay();
    let seen = |player: u32, search: &str| {
        found(&inspector, json!({ "player": player, "search": search }))
    };
    assert_eq!(seen(1, "Hero"), "0v1");
    assert_eq!(seen(2, "Hero"), "0v1 1v1");
    assert_eq!(seen(0, ""), "512v1 1024v1 1025v1 1026v1");
    assert_eq!(seen(2, "Purse.gold > 0"), "1v1");
    assert_eq!(seen(2, "Brain"), "");
    let fields = |entity: Entity, player: u32| {
        let question =
            json!({ "ask": "entity", "entity": handle(entity), "player": player, "tick": 1 });
        inspector.ask(question).unwrap()
    };
    let expected = json!(["Gear", "Health", "Motto", "Owner", "Position"]);
    assert_eq!(each(&fields(HERO, 2)["components"], "name"), expected);
    assert_eq!(
        each(&fields(Entity::NONE, 2)["components"], "name"),
        json!(["Rules"])
    );
    assert_eq!(fields(RIVAL, 1), json!({ "absence": "hidden" }));
    let clients = inspector
        .ask(json!({ "ask": "clients", "tick": 1 }))
        .unwrap();
    assert_eq!(each(&clients["players"], "sees"), json!([5, 6]));
}

#[test]
fn a_map_has_points_or_for_a_crowd_their_density() {
    let inspector = of_file(|path| yard::world(30_000).save_file(path).unwrap(), open);
    let map = |place: &str, search: &str, window: Value| {
        let question = json!({ "ask": "map", "place": place, "axes": "xy", "search": search, "window": window });
        inspector.ask(question).unwrap()
    };
    let few = map("Position.value", "!Stone", Value::Null);
    let expected = json!([
        [0.0, -5.0, 0, "0v1"],
        [30.0, -5.0, 0, "1v1"],
        [31.0, -9.0, 1, "512v1"]
    ]);
    assert_eq!(
        (&few["points"], &few["legend"]),
        (&expected, &json!([["Hero", 2], ["Lantern", 1]]))
    );
    let grid = map("Nearby (grid)", "!Stone", Value::Null);
    assert_eq!((&grid["count"], &grid["cell"]), (&json!(2), &json!(4.0)));

    let counts = map("Position.value", "", Value::Null)["density"]["counts"].take();
    assert_eq!(
        serde_json::from_value::<Vec<u32>>(counts)
            .unwrap()
            .iter()
            .sum::<u32>(),
        30_003
    );
    let near = map("Position.value", "", json!([9.5, 1.5, 10.5, 2.5]));
    assert_eq!(near["points"], json!([[10.0, 2.0, 0, "3034v1"]]));
}
