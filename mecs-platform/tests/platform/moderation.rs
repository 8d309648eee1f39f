//! Bans, reset codes, exports and deletions.

use mecs_platform_client::protocol::{
    AccountFilter, AccountId, Code, Heartbeat, MatchResult, NewBan, Paging, UnappliedEdit,
};
use mecs_platform_client::{GameServer, Player};

use crate::analytics::batch;
use crate::instances::checkpoint;
use crate::parties::form;
use crate::persistence::{add, write};
use crate::queues::{enter, guests, keys, let_the_matcher_look, matched, seat_all};
use crate::rig::{GAME, Kind, Rig, at_once, bearer, refusal, tenure, until};
use crate::stores::{execute, select};

on_both_stores!(
    a_ban_holds_at_once_everywhere_and_a_guest_outlives_it,
    a_banned_player_is_neither_matched_nor_scored,
    a_reset_code_works_once,
    an_export_has_all_and_a_deletion_leaves_nothing,
    removed_scores_leave_every_replicas_ranking,
    a_deletion_that_was_cut_short_is_finished,
);

fn barred(server: &GameServer) -> Vec<AccountId> {
    server
        .heartbeat(&Heartbeat::default())
        .unwrap()
        .barred
        .into_keys()
        .collect()
}

fn board(rig: &Rig, replica: usize) -> Vec<(u64, String)> {
    let operator = rig.replica(replica).operator(crate::rig::OPERATOR_TOKEN);
    let page = operator
        .leaderboard(GAME, "wins", &Paging::default())
        .unwrap();
    page.items
        .into_iter()
        .map(|it| (it.rank, it.name))
        .collect()
}

fn a_ban_holds_at_once_everywhere_and_a_guest_outlives_it(kind: Kind) {
    let rig = Rig::new(kind, &keys("", "team_size = 2"));
    let (file, operator) = (rig.path().join("login"), rig.operator());
    let ada = rig.replica(0).kept_guest("Ada", &file).unwrap();
    let (id, (friend, _, server, _)) = (ada.account().id, rig.play());
    form(&[ada.clone(), friend.clone()]);
    enter(&ada);
    operator
        .ban(&id, &NewBan::default().reason("aim bot").seconds(3 * 3600))
        .unwrap();
    let told = "this account is banned for another 3 h: aim bot";
    for replica in 0..2 {
        let ada = rig.replica(replica).resume(ada.login());
        assert_eq!(ada.me().unwrap_err().to_string(), told);
        assert_eq!(refusal(ada.refresh()), Code::Banned);
    }
    assert_eq!(
        refusal(rig.replica(0).kept_guest("Ada", &file)),
        Code::Banned
    );
    assert_eq!(barred(&server), std::slice::from_ref(&id));
    assert_eq!(
        friend.party().unwrap().party.unwrap().members,
        [friend.account()]
    );
    assert_eq!(friend.queues(GAME).unwrap()[0].players, 0);
    let banned = || {
        operator
            .accounts(&AccountFilter::default().banned(true))
            .unwrap()
            .items
    };
    assert_eq!(banned()[0].ban.as_ref().unwrap().reason, "aim bot");

    execute(&rig.settings.stores, "UPDATE bans SET expires_at = 1");
    assert_eq!(
        rig.replica(0)
            .kept_guest("Ada", &file)
            .unwrap()
            .me()
            .unwrap()
            .id,
        id
    );
    assert!(barred(&server).is_empty() && banned().is_empty());

    let bob = rig
        .replica(0)
        .sign_up("Bob", "a password")
        .unwrap()
        .account()
        .id;
    operator.ban(&bob, &NewBan::default()).unwrap();
    let log_in = |password| rig.replica(1).log_in("bob", password);
    assert_eq!(
        log_in("a password").unwrap_err().to_string(),
        "this account is banned"
    );
    assert_eq!(refusal(log_in("a wrong one")), Code::Unauthenticated);
    operator.unban(&bob).unwrap();
    log_in("a password").unwrap();
    for ban in [
        NewBan::default().seconds(0),
        NewBan::default().reason("\u{1b}[2J"),
    ] {
        assert_eq!(refusal(operator.ban(&bob, &ban)), Code::Invalid);
    }
    assert_eq!(
        refusal(operator.ban(&"nobody".into(), &NewBan::default())),
        Code::NotFound
    );
}

fn a_banned_player_is_neither_matched_nor_scored(kind: Kind) {
    let rig = Rig::new(kind, &keys("", ""));
    let players: [_; 4] = guests(&rig);
    let ids = players.each_ref().map(|it| it.account().id);
    // As if each had entered the queue just after their ban or deletion had emptied it.
    let marks = [
        "INSERT INTO bans VALUES ('ID', '', 0, NULL)",
        "INSERT INTO deletions VALUES ('ID', 9000000000000)",
    ];
    for (player, mark) in players.iter().zip(marks) {
        enter(player);
        let mark = mark.replace("ID", player.account().id.as_str());
        execute(&rig.settings.stores, &mark);
    }
    enter(&players[2]);
    let_the_matcher_look(&rig);
    assert_eq!(
        select(&rig.settings.stores, "SELECT id FROM matches"),
        [""; 0]
    );
    enter(&players[3]);
    let id = matched(&players[3]).match_id;
    let seat = crate::directory::join(&players[2], &id).unwrap();

    let ban = NewBan::default().remove_scores(true);
    rig.operator().ban(&ids[2], &ban).unwrap();
    let result = MatchResult {
        scores: vec![add("wins", &ids[2], 99), add("wins", &ids[3], 1)],
        ..Default::default()
    };
    let server = &rig.fakes.at(&seat.address).client;
    server.finish(&tenure(&seat), &result).unwrap();
    assert_eq!(board(&rig, 0), [(1, "guest 3".into())]);
}

fn a_reset_code_works_once(kind: Kind) {
    let rig = Rig::new(kind, "");
    let (platform, operator) = (rig.replica(0), rig.operator());
    let (ada, guest) = (
        platform.sign_up("Ada", "the old one").unwrap(),
        rig.guest(0),
    );
    let code = |player: &Player| {
        operator
            .reset_code(&player.account().id)
            .unwrap()
            .code
            .reveal()
            .to_owned()
    };
    let reset = |code: &str, name| platform.reset_password(code, name, "the new one");
    let (replaced, last) = (code(&ada), code(&ada));
    assert_eq!(refusal(reset(&replaced, "Ada")), Code::Unauthenticated);
    assert_eq!(refusal(reset(&last, "Bob")), Code::Invalid);
    assert_eq!(
        refusal(platform.reset_password(&last, "Ada", "short")),
        Code::Invalid
    );
    // A refusal does not spend it.
    operator.ban(&ada.account().id, &NewBan::default()).unwrap();
    assert_eq!(refusal(reset(&last, "Ada")), Code::Banned);
    operator.unban(&ada.account().id).unwrap();
    let typed = format!(" {}\r\n", last.to_uppercase().replace('-', " "));
    let results = at_once(0..3, |_| reset(&typed, "ada"));
    let winners = Vec::from_iter(results.into_iter().flatten().map(|it| it.me().unwrap()));
    assert_eq!(winners, [ada.account()]);
    assert_eq!(refusal(ada.me()), Code::Unauthenticated);
    assert_eq!(
        refusal(platform.log_in("Ada", "the old one")),
        Code::Unauthenticated
    );

    let (ada, unused) = (platform.log_in("Ada", "the new one").unwrap(), code(&ada));
    ada.change_password("the new one", "a third one").unwrap();
    assert_eq!(refusal(reset(&unused, "Ada")), Code::Unauthenticated);
    let expired = code(&guest);
    execute(
        &rig.settings.stores,
        "UPDATE reset_codes SET expires_at = 1",
    );
    assert_eq!(refusal(reset(&expired, "Cyd")), Code::Unauthenticated);
    // A guest who has lost their login gets the account back.
    let last = code(&guest);
    assert_eq!(refusal(reset(&last, "Ada")), Code::Conflict);
    let back = reset(&last, "Cyd").unwrap().account();
    assert_eq!(
        (back.id, &*back.name, back.is_guest),
        (guest.account().id, "Cyd", false)
    );
}

/// The tables in which any row has this text.
fn tables_with(rig: &Rig, kind: Kind, text: &str) -> Vec<String> {
    let columns = match kind {
        Kind::Embedded => {
            "SELECT t.name || ' ' || c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.type = 'TEXT'"
        }
        Kind::External => {
            "SELECT CAST(table_name || ' ' || column_name AS TEXT) FROM information_schema.columns WHERE table_schema = current_schema AND data_type = 'text'"
        }
    };
    let queries = select(&rig.settings.stores, columns).into_iter().map(|it| {
        let (table, column) = it.split_once(' ').unwrap();
        format!("SELECT CAST('{table}' AS TEXT) FROM {table} WHERE LOWER({column}) LIKE LOWER('%{text}%')")
    });
    select(
        &rig.settings.stores,
        &format!("{} ORDER BY 1", Vec::from_iter(queries).join(" UNION ")),
    )
}

fn an_export_has_all_and_a_deletion_leaves_nothing(kind: Kind) {
    let mut rig = Rig::new(kind, &keys("", "window = inf"));
    let players = [
        rig.replica(0).sign_up("Zelda", "a password").unwrap(),
        rig.guest(1),
    ];
    let ids = players.each_ref().map(|it| it.account().id);
    let begin = || {
        let [(team, seat), _] = seat_all(&players);
        (team, rig.fakes.at(&seat.address).client.clone(), seat)
    };
    let events = |sequence| {
        let mut events = batch(sequence, &[7; 500]);
        events
            .events
            .iter_mut()
            .zip(ids.iter().cycle())
            .for_each(|(it, id)| it.account = Some(id.clone()));
        events
    };
    let result = |team: u32, version| MatchResult {
        places: vec![team, 1 - team],
        scores: vec![add("wins", &ids[0], 2), add("wins", &ids[1], 1)],
        players: ids.iter().map(|id| write(id, version, b"career")).collect(),
        unapplied: vec![UnappliedEdit {
            account: ids[0].clone(),
            cause: "why".into(),
            bytes: b"edit".to_vec().into(),
        }],
        ..Default::default()
    };
    let (team, server, seat) = begin();
    server.send_events(&tenure(&seat), &events(0)).unwrap();
    server.finish(&tenure(&seat), &result(team, 0)).unwrap();
    let (team, server, seat) = begin();
    server.send_events(&tenure(&seat), &events(0)).unwrap();
    server
        .save_checkpoint(&tenure(&seat), &checkpoint(&seat, 1))
        .unwrap();
    server.send_events(&tenure(&seat), &events(1)).unwrap();
    form(&players);
    players[0]
        .invite(rig.guest(2).account().id.as_str())
        .unwrap();

    let export = players[0].export().unwrap();
    assert_eq!(export, rig.operator().export(&ids[0]).unwrap());
    assert_eq!(
        (export.record.username.as_deref(), &*export.data[0].bytes),
        (Some("zelda"), &b"career"[..])
    );
    assert_eq!(
        (
            export.scores[0].score,
            export.ratings[0].matches,
            export.matches.len()
        ),
        (2, 1, 2)
    );
    assert_eq!(
        (
            &*export.unapplied_edits[0].bytes,
            export.party.party.as_ref().unwrap().members.len()
        ),
        (&b"edit"[..], 2)
    );
    assert!(
        export.events.len() == 500
            && export
                .events
                .iter()
                .all(|it| it.account.as_ref() == Some(&ids[0]))
    );
    assert!(!serde_json::to_string(&export).unwrap().contains("argon"));
    for line in [
        "GET /v1/accounts/ID/export",
        "GET /v1/accounts/ID/events",
        "POST /v1/accounts/ID/delete",
    ] {
        let answer = rig.request(
            &line.replace("ID", ids[0].as_str()),
            &[("authorization", &bearer(&players[1]))],
            b"",
        );
        assert_eq!(answer.status, 403, "{line}");
    }

    assert_eq!(board(&rig, 0), [(1, "Zelda".into()), (2, "guest 1".into())]);
    for password in [None, Some("a wrong one")] {
        assert_eq!(
            refusal(players[0].delete_account(password)),
            Code::Forbidden
        );
    }
    players[0].delete_account(Some("a password")).unwrap();
    assert_eq!(
        refusal(rig.replica(1).resume(players[0].login()).me()),
        Code::Unauthenticated
    );
    assert_eq!(refusal(players[1].account_of(&ids[0])), Code::NotFound);
    assert_eq!(board(&rig, 1), [(1, "guest 1".into())]);
    assert_eq!(tables_with(&rig, kind, "zelda"), [""; 0]);

    // The match that they were in still counts for the other player.
    server.finish(&tenure(&seat), &result(team, 1)).unwrap();
    assert_eq!(barred(&server), ids[..1]);
    let other = players[1].export().unwrap();
    assert_eq!(
        (
            other.scores[0].score,
            other.ratings[0].matches,
            other.events.len()
        ),
        (2, 2, 750)
    );
    assert_eq!(board(&rig, 0), [(1, "guest 1".into())]);
    rig.replica(0).sign_up("Zelda", "a password").unwrap();
    execute(&rig.settings.stores, "UPDATE deletions SET deleted_at = 0");
    rig.restart();
    until(|| {
        tables_with(&rig, kind, ids[0].as_str()) == ["accounts", "operator_log", "removed_scores"]
    });
}

fn removed_scores_leave_every_replicas_ranking(kind: Kind) {
    let rig = Rig::new(kind, "");
    let [a, b] = guests(&rig).map(|it| it.account().id);
    let score = |scores| {
        let (_, _, server, tenure) = rig.play();
        server
            .finish(
                &tenure,
                &MatchResult {
                    scores,
                    ..Default::default()
                },
            )
            .unwrap();
    };
    let remove = |id| {
        rig.operator()
            .ban(id, &NewBan::default().remove_scores(true))
            .unwrap();
        rig.operator().unban(id).unwrap();
    };
    score(vec![add("wins", &a, 9), add("wins", &b, 5)]);
    assert_eq!(board(&rig, 0).len(), 2);
    remove(&a);
    assert_eq!(board(&rig, 1), [(1, "guest 1".into())]);
    remove(&b);
    assert_eq!(board(&rig, 0), []);
    score(vec![add("wins", &a, 1)]);
    assert_eq!(
        rig.guest(0)
            .standing(GAME, "wins", &a)
            .unwrap()
            .unwrap()
            .score,
        1
    );
    assert_eq!(board(&rig, 1), [(1, "guest 0".into())]);
}

fn a_deletion_that_was_cut_short_is_finished(kind: Kind) {
    let mut rig = Rig::new(kind, "");
    let (player, seat, server, tenure) = rig.play();
    let (scores, players) = (
        vec![add("wins", &seat.account, 1)],
        vec![write(&seat.account, 0, b"career")],
    );
    server
        .finish(
            &tenure,
            &MatchResult {
                scores,
                players,
                ..Default::default()
            },
        )
        .unwrap();
    // The removal fails after the account has been closed.
    execute(
        &rig.settings.stores,
        "ALTER TABLE removed_scores RENAME TO away",
    );
    assert!(player.delete_account(None).is_err());
    assert_eq!(refusal(player.me()), Code::Unauthenticated);
    assert!(tables_with(&rig, kind, seat.account.as_str()).contains(&"player_data".into()));
    execute(
        &rig.settings.stores,
        "ALTER TABLE away RENAME TO removed_scores",
    );
    rig.restart();
    until(|| {
        tables_with(&rig, kind, seat.account.as_str())
            == ["accounts", "deletions", "removed_scores"]
    });
}
