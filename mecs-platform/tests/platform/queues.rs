use std::collections::BTreeMap;

use mecs_platform::Stores;
use mecs_platform_client::protocol::{
    Code, Heartbeat, JoinMatch, MatchId, MatchReport, MatchResult, MatchState, Matched, NewMatch,
    QueueWish, Seat,
};
use mecs_platform_client::{Error, Player};

use crate::directory::join;
use crate::parties::form;
use crate::rig::{GAME, Kind, Rig, at_once, bearer, eventually, listed, refusal, tenure, until};
use crate::stores::{execute, redis_command, select};

on_both_stores!(
    a_party_plays_on_one_team_once_all_of_it_waits,
    a_party_that_outgrows_its_team_is_told,
    only_the_same_queue_and_region_meet,
    the_window_widens_until_distant_ratings_meet,
    a_result_changes_ratings_once,
    a_seat_is_kept_until_it_is_left,
    cancelling_wins_or_loses_cleanly_against_the_matcher,
    a_leaver_and_a_no_show_are_replaced_on_their_teams,
    leaving_again_and_again_holds_no_room_and_is_limited,
    players_wait_while_the_servers_are_full,
    one_address_queues_for_only_its_share,
    a_player_who_stops_asking_is_passed_over_and_then_timed_out,
    bad_wishes_are_named,
);

/// `queue` goes on from the keys of the queue `duel`.
pub fn keys(game: &str, queue: &str) -> String {
    format!(
        "matching_seconds = 0.05\n{game}\n[game.arena.queue.duel]\n{queue}
         [limits]\nrequests_per_account = 100000\nsign_ups_per_address = 1000"
    )
}

pub fn guests<const N: usize>(rig: &Rig) -> [Player; N] {
    std::array::from_fn(|index| rig.guest(index))
}

pub fn enter(player: &Player) -> Option<Matched> {
    player
        .enter_queue(GAME, &QueueWish::default().queue("duel"))
        .unwrap()
        .matched
}

#[track_caller]
pub fn matched(player: &Player) -> Matched {
    eventually(|| player.await_match().unwrap().matched)
}

/// Queues them all, and gives each one's team and ticket.
pub fn seat_all<const N: usize>(players: &[Player; N]) -> [(u32, Seat); N] {
    players.iter().for_each(|player| _ = enter(player));
    players.each_ref().map(|player| {
        let found = matched(player);
        (found.team, join(player, &found.match_id).unwrap())
    })
}

/// Waits until a pass has seen all that was queued before this call.
pub fn let_the_matcher_look(rig: &Rig) {
    let passes = || {
        let operator = format!("Bearer {}", crate::rig::OPERATOR_TOKEN);
        let counts = rig.replicas.iter().map(|replica| {
            let answer = crate::rig::request(
                &replica.url(),
                "GET /metrics",
                &[("authorization", &operator)],
                b"",
            );
            let line = answer
                .text()
                .lines()
                .find(|it| it.starts_with("mecs_matching_seconds_count"));
            line.map_or(0, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
        });
        counts.sum::<usize>()
    };
    let before = passes();
    until(|| passes() > before + rig.replicas.len());
}

fn is_waiting(player: &Player) -> bool {
    player.queue_status().unwrap().waiting.is_some()
}

fn finish(rig: &Rig, seat: &Seat, places: &[u32]) -> Result<(), Error> {
    let result = MatchResult {
        places: places.into(),
        ..Default::default()
    };
    rig.fakes
        .at(&seat.address)
        .client
        .finish(&tenure(seat), &result)
}

fn a_party_plays_on_one_team_once_all_of_it_waits(kind: Kind) {
    let rig = Rig::new(
        kind,
        &keys("modes = ['a', 'b']", "team_size = 2\nmode = 'b'"),
    );
    let players: [_; 4] = guests(&rig);
    form(&players[1..3]);
    players[..2]
        .iter()
        .chain(&players[3..])
        .for_each(|it| _ = enter(it));
    let_the_matcher_look(&rig);
    let waiting = players[1].queue_status().unwrap().waiting.unwrap();
    assert_eq!(waiting.absent, [players[2].account().id]);
    let queue = players[0].queues(GAME).unwrap().remove(0);
    assert_eq!(
        (&*queue.name, &*queue.mode, queue.team_size, queue.players),
        ("duel", "b", 2, 3)
    );

    let seats = seat_all(&players);
    assert_eq!(seats.each_ref().map(|it| it.0), [0, 1, 1, 0]);
    let id = &seats[0].1.match_id;
    let server = rig.fakes.at(&seats[0].1.address);
    let assignment = eventually(|| server.assignments.lock().unwrap().first().cloned());
    assert_eq!(
        (
            &assignment.tenure.match_id,
            &*assignment.mode,
            assignment.players_max
        ),
        (id, "b", 4)
    );
    let roster = assignment
        .roster
        .iter()
        .map(|it| (it.account.clone(), it.team));
    let teams = seats
        .iter()
        .map(|(team, seat)| (seat.account.clone(), *team));
    assert_eq!(BTreeMap::from_iter(roster), BTreeMap::from_iter(teams));

    let stranger = rig.guest(0);
    assert!(listed(&stranger).is_empty());
    players[0].leave_match(id).unwrap();
    assert_eq!(refusal(join(&stranger, id)), Code::MatchFull);
    stranger
        .join(id, &JoinMatch::default().spectator(true))
        .unwrap();
}

fn a_party_that_outgrows_its_team_is_told(kind: Kind) {
    let rig = Rig::new(kind, &keys("", "team_size = 2"));
    let players: [_; 3] = guests(&rig);
    players.iter().for_each(|it| _ = enter(it));
    form(&players);
    assert_eq!(
        players[0].queue_status().unwrap_err().to_string(),
        "the party has 3 members, and this queue's teams have 2"
    );
    players[2].leave_party().unwrap();
    assert!(is_waiting(&players[0]));
}

fn only_the_same_queue_and_region_meet(kind: Kind) {
    let mut rig = Rig::prepare(
        kind,
        &keys("regions = ['eu', 'us']", "[game.arena.queue.other]"),
    );
    rig.settings.region = Some("us".into());
    let rig = rig.start();
    let [a, b, c] = guests(&rig);
    let wish = |queue, region| QueueWish::default().queue(queue).region(region);
    a.enter_queue(GAME, &wish("duel", "us")).unwrap();
    b.enter_queue(GAME, &QueueWish::default().queue("duel"))
        .unwrap();
    c.enter_queue(GAME, &wish("other", "us")).unwrap();
    let_the_matcher_look(&rig);
    assert_eq!([&a, &b, &c].map(is_waiting), [true; 3]);
    assert_eq!(
        b.queue_status().unwrap().waiting.unwrap().region.unwrap(),
        "eu"
    );

    b.enter_queue(GAME, &wish("other", "us")).unwrap();
    let id = matched(&b).match_id;
    assert_eq!((&matched(&c).match_id, is_waiting(&a)), (&id, true));
    join(&b, &id).unwrap();
    let info = b.match_info(&id).unwrap();
    assert_eq!(
        [info.queue, info.region, rig.instances().remove(0).region].map(Option::unwrap),
        ["other", "us", "us"]
    );
}

fn the_window_widens_until_distant_ratings_meet(kind: Kind) {
    let rig = Rig::new(
        kind,
        &keys(
            "",
            "window = 100\nwindow_per_second = 0.1\nwindow_max = 600",
        ),
    );
    let [low, middle, high] = guests(&rig);
    for (player, rating) in [(&low, 1000), (&high, 2200)] {
        let id = player.account().id;
        execute(
            &rig.settings.stores,
            &format!("INSERT INTO ratings VALUES ('{id}', 'arena', 'duel', {rating}000, 1, 1)"),
        );
    }
    let wait = |player: &Player, seconds: u32| {
        let id = player.account().id;
        let age = format!(
            "UPDATE queued SET queued_at = queued_at - {seconds}000 WHERE account = '{id}'"
        );
        execute(&rig.settings.stores, &age);
        // Asking again keeps the place.
        enter(player);
    };
    assert_eq!([&low, &middle, &high].map(enter), [None, None, None]);
    wait(&low, 3000);
    wait(&high, 90_000);
    let_the_matcher_look(&rig);
    let windows =
        [&low, &middle, &high].map(|it| it.queue_status().unwrap().waiting.unwrap().window / 10);
    assert_eq!(windows, [40, 10, 60]);
    wait(&low, 1010);
    assert_eq!(matched(&low).match_id, matched(&middle).match_id);
    assert!(is_waiting(&high));
}

fn a_result_changes_ratings_once(kind: Kind) {
    let rig = Rig::new(kind, &keys("", "window = inf"));
    let players: [_; 2] = guests(&rig);
    let ratings = || {
        players.each_ref().map(|it| {
            let rating = players[0]
                .ratings(GAME, &it.account().id)
                .unwrap()
                .remove(0);
            (
                rating.rating.round() as i32,
                rating.deviation.round() as i32,
                rating.matches,
            )
        })
    };
    let [(_, seat), _] = seat_all(&players);
    finish(&rig, &seat, &[]).unwrap();
    assert_eq!(ratings(), [(1500, 500, 0); 2]);

    let [(team, seat), _] = seat_all(&players);
    let error = finish(&rig, &seat, &[1, 2, 3]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`places` has 3 teams, and the match has 2"
    );
    // Leaving does not spare the loser.
    players[1].leave_match(&seat.match_id).unwrap();
    at_once(0..4, |_| finish(&rig, &seat, &[team, 1 - team]).unwrap());
    // OpenSkill's first win takes 25 to 27.635, and its deviation to 8.066. These are 60 times those.
    assert_eq!(ratings(), [(1658, 484, 1), (1342, 484, 1)]);
}

fn a_seat_is_kept_until_it_is_left(kind: Kind) {
    let mut rig = Rig::new(kind, &keys("", "[game.arena.queue.other]"));
    let players: [_; 2] = guests(&rig);
    let [(_, seat), _] = seat_all(&players);
    rig.restart();
    let [a, b] = players.map(|it| rig.replica(0).resume(it.login()));
    assert_eq!(enter(&a).unwrap().match_id, seat.match_id);
    assert_eq!(
        a.leave_queue().unwrap().matched.unwrap().match_id,
        seat.match_id
    );
    assert_eq!(
        refusal(a.enter_queue(GAME, &QueueWish::default().queue("other"))),
        Code::Conflict
    );
    assert_eq!(
        refusal(rig.guest(0).leave_match(&seat.match_id)),
        Code::Conflict
    );
    for _ in 0..2 {
        a.leave_match(&seat.match_id).unwrap();
    }
    assert_eq!(refusal(join(&a, &seat.match_id)), Code::MatchFull);
    assert_eq!(enter(&a), None);
    // Its server has yet to finish it.
    rig.fakes.all().iter().for_each(|it| {
        it.is_silent
            .store(true, std::sync::atomic::Ordering::SeqCst)
    });
    rig.operator().end_match(&seat.match_id).unwrap();
    enter(&b);
    assert_ne!(matched(&b).match_id, seat.match_id);
}

fn cancelling_wins_or_loses_cleanly_against_the_matcher(kind: Kind) {
    let rig = Rig::new(kind, &keys("", "").replace("0.05", "0.01"));
    let players: [_; 24] = guests(&rig);
    let seats = at_once(players.iter().zip(0..), |(player, seed)| {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..40 {
            // The second is a repeat of a request whose answer was lost.
            at_once(0..2, |replica| {
                enter(&rig.replica(replica).resume(player.login()))
            });
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..20)));
            let status = player.leave_queue().unwrap();
            assert_eq!(status.waiting, None);
            if let Some(seat) = status.matched {
                return Some(format!("{} {}", player.account().id, seat.match_id));
            }
        }
        None
    });
    let mut told = Vec::from_iter(seats.into_iter().flatten());
    let mut stored = select(
        &rig.settings.stores,
        "SELECT account || ' ' || match_id FROM rosters",
    );
    told.sort();
    stored.sort();
    assert!(told.len() >= 2 && told == stored, "{told:?} {stored:?}");
    assert_eq!(
        select(&rig.settings.stores, "SELECT id FROM matches").len() * 2,
        told.len()
    );
    assert!(select(&rig.settings.stores, "SELECT id FROM queued").is_empty());
}

fn a_leaver_and_a_no_show_are_replaced_on_their_teams(kind: Kind) {
    let rig = Rig::new(
        kind,
        &keys(
            "ticket_seconds = 0.5",
            "team_size = 2\nbackfill_seconds = 600\nclaim_seconds = 600",
        ),
    );
    let players: [_; 4] = guests(&rig);
    let seats = seat_all(&players);
    let (id, server) = (
        seats[0].1.match_id.clone(),
        rig.fakes.at(&seats[0].1.address),
    );
    let connect = |players: &[&Player]| {
        let accounts = players.iter().map(|it| it.account().id).collect();
        server.seats.lock().unwrap().insert(id.clone(), accounts);
    };
    connect(&[&players[2], &players[3]]);
    let [early, late] = guests(&rig);
    players[0].leave_match(&id).unwrap();
    // Nobody is put back in a match that they have left.
    for player in [&players[0], &early, &late] {
        enter(player);
    }
    let found = matched(&early);
    assert_eq!((&found.match_id, found.team), (&id, seats[0].0));
    join(&early, &id).unwrap();
    connect(&[&players[2], &players[3], &early]);
    let_the_matcher_look(&rig);
    assert_eq!([&players[0], &late].map(is_waiting), [true; 2]);

    until(|| {
        select(
            &rig.settings.stores,
            "SELECT id FROM matches WHERE empty_since IS NULL",
        )
        .len()
            == 1
    });
    execute(&rig.settings.stores, "UPDATE matches SET changed_at = 0");
    execute(
        &rig.settings.stores,
        "UPDATE rosters SET seated_at = 0 WHERE is_backfill = 0",
    );
    let found = matched(&late);
    assert_eq!((&found.match_id, found.team), (&id, seats[1].0));
    assert_eq!(refusal(join(&players[1], &id)), Code::MatchFull);
    let mut wanted = [&players[2], &players[3], &early, &late].map(|it| it.account().id);
    wanted.sort();
    until(|| {
        let mut roster = server.assignments.lock().unwrap()[0].roster.clone();
        roster.sort_by_key(|it| it.account.clone());
        roster.iter().map(|it| &it.account).eq(&wanted)
    });

    late.leave_match(&id).unwrap();
    players[0].leave_queue().unwrap();
    execute(&rig.settings.stores, "UPDATE matches SET created_at = 0");
    let too_late = rig.guest(0);
    enter(&too_late);
    let_the_matcher_look(&rig);
    assert!(is_waiting(&too_late));
    finish(&rig, &seats[0].1, &[1, 2]).unwrap();
    let counts = [&players[0], &players[1], &early]
        .map(|it| it.ratings(GAME, &it.account().id).unwrap()[0].matches);
    assert_eq!(counts, [1, 1, 0]);
}

#[test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
fn redis_and_postgres_an_emptied_redis_unseats_nobody_who_plays() {
    let queue = "team_size = 2\nbackfill_seconds = 600\nclaim_seconds = 600";
    let rig = Rig::new(Kind::External, &keys("", queue));
    let stores @ Stores::External { redis, .. } = &rig.settings.stores else {
        unreachable!()
    };
    let [(_, seat), ..] = seat_all(&guests::<4>(&rig));
    let fake = rig.fakes.at(&seat.address);
    let (tenure, seats) = (tenure(&seat), vec![seat.account.clone()]);
    (fake.seats.lock().unwrap()).insert(seat.match_id.clone(), seats.clone());
    // The seat is back once the stand-in reports it.
    redis_command::<()>(redis, &["FLUSHDB"]);
    until(|| !redis_command::<Vec<String>>(redis, &["KEYS", "*seats/*"]).is_empty());
    let beat = Heartbeat {
        matches: vec![MatchReport { tenure, seats }],
        waits_on: None,
    };
    execute(stores, "UPDATE matches SET changed_at = 0");
    execute(stores, "UPDATE rosters SET seated_at = 0");
    std::thread::scope(|scope| {
        let beats = scope.spawn(|| (0..50).for_each(|_| _ = fake.client.heartbeat(&beat).unwrap()));
        while !beats.is_finished() {
            redis_command::<()>(redis, &["FLUSHDB"]);
        }
    });
    let seated = select(stores, "SELECT account FROM rosters WHERE is_seated = 1");
    assert_eq!(seated, [seat.account.as_str()]);
}

fn leaving_again_and_again_holds_no_room_and_is_limited(kind: Kind) {
    let game = "servers_max = 1\nmatches_per_server = 1\nempty_seconds = 600";
    let rig = Rig::new(kind, &(keys(game, "") + "\nmatches_per_account = 2"));
    let players: [_; 2] = guests(&rig);
    for _ in 0..2 {
        let id = &seat_all(&players)[0].1.match_id;
        let outcomes = players.each_ref().map(|player| {
            player.leave_match(id).unwrap();
            player.match_info(id).unwrap().outcome
        });
        assert_eq!(outcomes, [None, Some("everyone left the match".into())]);
    }
    let id = &seat_all(&players)[0].1.match_id;
    assert_eq!(refusal(players[0].leave_match(id)), Code::Throttled);
}

fn players_wait_while_the_servers_are_full(kind: Kind) {
    let rig = Rig::new(kind, &keys("servers_max = 1\nmatches_per_server = 1", ""));
    // A match that nobody uses gives way.
    let unused = rig
        .guest(0)
        .create_match(GAME, &NewMatch::default())
        .unwrap()
        .id;
    until(|| rig.operator().match_info(&unused).unwrap().state == MatchState::Running);
    execute(&rig.settings.stores, "UPDATE matches SET started_at = 0");
    let [(_, seat), _] = seat_all(&guests::<2>(&rig));
    assert_eq!(
        rig.operator().match_info(&unused).unwrap().state,
        MatchState::Ended
    );

    let players: [_; 4] = guests(&rig);
    for player in &players {
        enter(player);
        let_the_matcher_look(&rig);
    }
    assert_eq!(players.each_ref().map(is_waiting), [true; 4]);
    finish(&rig, &seat, &[]).unwrap();
    matched(&players[0]);
    let_the_matcher_look(&rig);
    assert_eq!(players.iter().filter(|it| is_waiting(it)).count(), 2);
}

fn one_address_queues_for_only_its_share(kind: Kind) {
    let mut rig = Rig::prepare(kind, &keys("servers_max = 1\nmatches_per_server = 4", ""));
    rig.settings.trusted_proxies = vec!["127.0.0.1/32".parse().unwrap()];
    let rig = rig.start();
    let enter_from = |player: &Player, address: &str| {
        let headers = [
            ("x-forwarded-for", address),
            ("authorization", &bearer(player)),
        ];
        assert_eq!(
            rig.request("POST /v1/games/arena/queue", &headers, b"")
                .status,
            200
        );
    };
    let (crowd, others) = (guests::<11>(&rig), guests::<2>(&rig));
    crowd.iter().for_each(|it| enter_from(it, "192.0.2.1"));
    let_the_matcher_look(&rig);
    assert_eq!(crowd.iter().filter(|it| is_waiting(it)).count(), 5);
    others.iter().for_each(|it| enter_from(it, "192.0.2.2"));
    let ids: [MatchId; 2] = others.each_ref().map(|it| matched(it).match_id);
    assert_eq!(ids[0], ids[1]);
}

fn a_player_who_stops_asking_is_passed_over_and_then_timed_out(kind: Kind) {
    let mut rig = Rig::new(kind, &keys("", ""));
    let players: [_; 3] = guests(&rig);
    enter(&players[0]);
    // The shared store forgets that they were there.
    rig.restart();
    if let Stores::External { redis, .. } = &rig.settings.stores {
        redis_command::<()>(redis, &["FLUSHDB"]);
    }
    let [gone, present, slow] = players.map(|it| rig.replica(0).resume(it.login()));
    enter(&present);
    let_the_matcher_look(&rig);
    assert!(is_waiting(&present));
    assert_eq!(matched(&gone).match_id, matched(&present).match_id);

    enter(&slow);
    execute(
        &rig.settings.stores,
        "UPDATE queued SET expires_at = queued_at",
    );
    until(|| !is_waiting(&slow));
    assert_eq!(slow.await_match().unwrap().matched, None);
}

fn bad_wishes_are_named(kind: Kind) {
    let rig = Rig::new(
        kind,
        &keys(
            "",
            "[game.arena.queue.other]\n[game.plain]\ncommand = ['sh']",
        ),
    );
    let players: [_; 2] = guests(&rig);
    form(&players);
    let wish = QueueWish::default;
    for (game, wish, cause) in [
        (GAME, wish(), "`queue` must be one of: duel, other"),
        (
            GAME,
            wish().queue("a\0"),
            "`queue` must be one of: duel, other",
        ),
        (
            GAME,
            wish().queue("duel").region("eu"),
            "the game has no `region` to choose",
        ),
        (
            GAME,
            wish().queue("duel"),
            "the party has 2 members, and this queue's teams have 1",
        ),
        ("plain", wish(), "the game has no `queue` to choose"),
    ] {
        let error = players[0].enter_queue(game, &wish).unwrap_err();
        assert_eq!(
            (error.code(), &*error.to_string()),
            (Some(Code::Invalid), cause)
        );
    }
    assert_eq!(
        refusal(players[0].ratings(GAME, &"nobody".into())),
        Code::NotFound
    );
    assert_eq!(refusal(players[0].invite("a\0")), Code::Invalid);
}

#[test]
fn mistakes_in_a_queue_are_named() {
    for (text, cause) in [
        (
            "mode = 'x'",
            "queue `duel`: `mode` must be one of the game's",
        ),
        (
            "team_size = 5",
            "must be from 1 to the game's `players_max`",
        ),
        ("teams = 0", "must be from 1 to the game's `players_max`"),
        (
            "teams = 4000000000\nteam_size = 4000000000",
            "must be from 1",
        ),
        ("window = nan", "`window` must be from 0"),
        ("window_max = 1", "`window` must be from 0"),
        ("window_per_second = inf", "`window_per_second` must be"),
        ("backfill_seconds = 0", "this must be from 0.01"),
        ("size = 2", "unknown field `size`"),
        ("[game.arena.queue.'a b']", "a queue's name must be"),
        (
            "[provider.x]\nissuer = 'http://id.example.com'\nclient_id = 'a'",
            "must start with `https://`",
        ),
    ] {
        let error = mecs_platform::Config::from_toml(&crate::rig::config(&keys("", text)), ".")
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{text}: {error}");
    }
}
