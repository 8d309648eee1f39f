//! A running match.

use super::*;
use mecs_net::{Host, Join, MatchHandle};
use mecs_runtime::replay::{RecordOptions, Replay, Tap};

fn is_tapped(game: &MatchHandle<Schema>) -> bool {
    game.with(|game| {
        let tap = Tap::open(game.world_mut(), RecordOptions::new());
        tap.map(|tap| tap.close(game.world_mut())).is_err()
    })
}

fn wait_until_untapped(game: &MatchHandle<Schema>) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while is_tapped(game) {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn ticks_later(inspector: &Inspector, game: &MatchHandle<Schema>, count: u64) -> u64 {
    let tick = game.with(|game| game.world().now().get()) + count;
    until(inspector, "status", |it| {
        it["checked"].as_u64() >= Some(tick)
    });
    tick
}

#[test]
fn a_match_records_only_while_somebody_looks() {
    let (_host, game) = Host::local(yard::world(3)).unwrap();
    let page = Inspector::of_match(game.clone()).serve(0).unwrap();
    assert!(!is_tapped(&game));
    drop(page);

    let brief = Inspector::of_match(game.clone()).linger(Duration::ZERO);
    brief.ask(json!({ "ask": "status" })).unwrap();
    wait_until_untapped(&game);

    let inspector = Inspector::of_match(game.clone());
    inspector.ask(json!({ "ask": "status" })).unwrap();
    assert!(is_tapped(&game));
    let error = refusal(&brief, json!({ "ask": "status" }));
    assert_eq!(
        error,
        "cannot follow the match: another inspector is following it"
    );
    drop(inspector);
    wait_until_untapped(&game);
}

#[test]
fn the_past_of_a_running_match_is_there_and_its_own_recording_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut world) = (folder.path().join("own.replay"), yard::world(3));
    world.record_file(&path, RecordOptions::new()).unwrap();
    let (_host, game) = Host::local(world).unwrap();
    let inspector = Inspector::of_match(game.clone());
    inspector.ask(json!({ "ask": "status" })).unwrap();
    let edited = game.with(|game| {
        game.world_mut().insert(HERO, Purse::new(77));
        game.world_mut()
            .input(PlayerId::new(1), Strike::new(RIVAL, 5));
        game.world().now().get()
    });
    // That is long enough for a hash to be checked.
    let now = ticks_later(&inspector, &game, 70);
    assert_eq!(
        inspector.ask(json!({ "ask": "status" })).unwrap()["problem"],
        Value::Null
    );
    assert_eq!(
        [edited, now].map(|tick| value(&inspector, tick, HERO, "Purse.gold")),
        [1, 77]
    );
    let change = last_change(&inspector, now, RIVAL, "Health.current")["change"].take();
    assert_eq!(
        (&change["from"], &change["causes"][0]["system"]),
        (&json!(edited), &json!("Wound"))
    );

    game.with(|game| game.world_mut().stop_recording()).unwrap();
    assert!(is_tapped(&game));
    let mut own = Replay::<Schema>::open_file(&path, &LoadOptions::new()).unwrap();
    own.play().unwrap();
    assert_eq!(own.world().get::<Purse>(HERO).unwrap().gold, 77);
}

#[test]
fn questions_are_answered_while_the_match_is_held() {
    let (_host, game) = Host::local(yard::world(3)).unwrap();
    let inspector = Inspector::of_match(game.clone());
    let tick = ticks_later(&inspector, &game, 3);
    // One that needed the match would wait here for good.
    game.with(|_| {
        for ask in ["entities", "systems", "clients", "messages", "difference"] {
            inspector.ask(json!({ "ask": ask })).unwrap();
        }
        assert_eq!(
            last_change(&inspector, tick, HERO, "Health")["is_complete"],
            true
        );
    });
}

#[test]
fn a_new_world_and_the_end_of_the_match_are_followed() {
    let (_host, game) = Host::local(yard::world(3)).unwrap();
    let inspector = Inspector::of_match(game.clone());
    until(&inspector, "census", |it| it["total"] == 6);
    game.with(|game| *game.world_mut() = yard::world(9));
    until(&inspector, "census", |it| it["total"] == 12);
    game.with(|game| game.end("closing time"));
    until(&inspector, "status", |it| {
        it["live"]["ended"] == "closing time"
    });
}

#[test]
fn what_is_over_ten_minutes_old_is_forgotten() {
    let [mut early, mut late] = [(); 2].map(|()| yard::world(0));
    yard::play(&mut early, 5_000, 30);
    yard::play(&mut late, 41_000, 30);
    let (_host, game) = Host::local(yard::world(0)).unwrap();
    let inspector = Inspector::of_match(game.clone());
    let first = ticks_later(&inspector, &game, 2);
    for world in [&early, &late] {
        assert_eq!(value(&inspector, first, HERO, "Purse.gold"), 1);
        game.with(|game| game.world_mut().clone_from(world));
        ticks_later(&inspector, &game, 2);
    }
    let status = inspector.ask(json!({ "ask": "status" })).unwrap();
    assert_eq!(
        (&status["start"], &status["problem"]),
        (&json!(5_000), &Value::Null)
    );
    assert_eq!(value(&inspector, 5_001, HERO, "Aim.target"), Value::Null);
    let gap = refusal(&inspector, json!({ "ask": "value", "tick": 40_000 }));
    assert_eq!(gap, "the recording does not have tick 40000");
}

#[test]
fn a_client_has_its_round_trip_and_the_state_its_bytes() {
    let (host, game) = Host::local(yard::world(3)).unwrap();
    let path = mecs_net::link::Conditions::default().latency(Duration::from_millis(30));
    let mut client = host.connect(Join::default().conditions(path)).unwrap();
    client.wait_until_ready(Duration::from_secs(120)).unwrap();
    let inspector = Inspector::of_match(game);
    let network = until(&inspector, "clients", |it| {
        let client = &it["network"]["clients"][0];
        client["round_trips_ms"][0].as_f64() > Some(50.0) && client["rates_down"][0].is_number()
    })["network"]
        .take();
    assert_eq!(each(&network["clients"], "player"), json!([3]));
    let bytes = |name: &str| {
        let components = network["components"].as_array().unwrap();
        components.iter().find(|it| it["name"] == name).unwrap()["bytes"].as_u64()
    };
    assert!(
        bytes("Position") > Some(0) && bytes("Motto") == Some(0),
        "{network}"
    );
}
