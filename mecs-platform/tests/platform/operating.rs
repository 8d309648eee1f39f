//! The operator's subcommands, their log, and the collection of old assets.

use std::fs;
use std::process::Command;

use mecs_platform::Stores;
use mecs_platform_client::protocol::{Code, FileInfo, MatchResult, MatchState, NewMatch, Paging};
use mecs_platform_client::{AssetCache, Platform};
use serde_json::Value;

use crate::queues::{enter, keys};
use crate::rig::{GAME, Kind, OPERATOR_TOKEN, Rig, refusal, until};
use crate::stores::{execute, select};

on_both_stores!(
    servers_and_matches_are_listed_drained_and_ended,
    accounts_are_found_by_id_or_username_and_each_action_is_logged,
    a_backup_restores_what_was_acknowledged,
    versions_and_files_that_nothing_needs_are_collected,
);

/// What a subcommand prints, or its error.
fn run(rig: &Rig, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mecs-platform"));
    command
        .args(arguments)
        .current_dir(rig.path())
        .env("USER", "Zoë");
    command.env("MECS_PLATFORM_URL", rig.replica(0).url());
    let output = command
        .env("MECS_PLATFORM_OPERATOR_TOKEN", OPERATOR_TOKEN)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
    match output.status.success() {
        true => Ok(text(output.stdout)),
        false => Err(text(output.stderr)),
    }
}

/// The cells of each row of a list.
fn list(rig: &Rig, arguments: &[&str]) -> Vec<Vec<String>> {
    let table = run(rig, &[&["list"], arguments].concat()).unwrap();
    let cells = |line: &str| {
        line.split("  ")
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .map(Into::into)
            .collect()
    };
    table.lines().skip(1).map(cells).collect()
}

fn servers_and_matches_are_listed_drained_and_ended(kind: Kind) {
    let rig = Rig::new(kind, &keys("", ""));
    assert_eq!(
        run(&rig, &["list", "servers", GAME]).unwrap(),
        "There are none."
    );
    fs::create_dir_all(rig.path().join("art/maps")).unwrap();
    for name in [
        "art/maps/é.png",
        "art/rules.toml",
        "art/.hidden",
        "art/rules.toml~",
    ] {
        fs::write(rig.path().join(name), name).unwrap();
    }
    assert_eq!(
        run(&rig, &["publish", GAME, "art"]).unwrap(),
        "New matches use version 1. Files: 2."
    );

    let (player, seat, server, tenure) = rig.play();
    let assets = player.fetch_assets(
        &AssetCache::new(rig.path().join("cache")),
        GAME,
        seat.assets,
    );
    assert_eq!(
        assets.unwrap().read("maps/é.png").unwrap(),
        "art/maps/é.png".as_bytes()
    );
    let private = player
        .create_match(GAME, &NewMatch::default().private(true).title("ours"))
        .unwrap();
    enter(&player);
    let (id, instance) = (seat.match_id.as_str(), rig.instances().remove(0).id);
    let matches = list(&rig, &["matches", GAME]);
    assert_eq!(matches[0], [id, "running", "default", "1/8"]);
    assert_eq!(
        [&matches[1][0], &matches[1][4]],
        [private.id.as_str(), "ours"]
    );
    assert_eq!(
        list(&rig, &["queues", GAME]),
        [["duel", "default", "2", "1", "1"]]
    );
    assert_eq!(list(&rig, &["assets", GAME])[0][2], "2");
    server.append_replay(&tenure, 0, b"ticks").unwrap();
    assert_eq!(list(&rig, &["replays", id]), [["1", "5"]]);
    run(&rig, &["replay", id, "a.replay"]).unwrap();
    assert!(
        run(&rig, &["replay", id, "a.replay"])
            .unwrap_err()
            .contains("cannot write a.replay")
    );
    assert_eq!(fs::read(rig.path().join("a.replay")).unwrap(), b"ticks");

    run(&rig, &["drain", GAME]).unwrap();
    assert_eq!(
        list(&rig, &["servers", GAME])[0][..3],
        [instance.as_str(), "draining", &seat.address]
    );
    run(&rig, &["end", private.id.as_str()]).unwrap();
    until(|| player.match_info(&private.id).unwrap().state == MatchState::Ended);
    run(&rig, &["stop", instance.as_str()]).unwrap();
    until(|| player.match_info(&seat.match_id).unwrap().epoch == 2);
    let json: Value =
        serde_json::from_str(&run(&rig, &["list", "matches", GAME, "--json"]).unwrap()).unwrap();
    assert_eq!(json[0]["id"], id);

    for (arguments, cause) in [
        (
            &["publish", "typo", "art"][..],
            "error: there is no game `typo`",
        ),
        (&["publish", GAME, "missing"], "missing"),
        (&["drain", "--server", "x"], "error: there is no server `x`"),
        (&["end", "a b"], "error: `match` must be"),
        (
            &["list", "bans", "--operator-token", "wrong"],
            "error: the token is wrong",
        ),
        (&["ban", "x", "--days", "nan"], "write a number above 0"),
    ] {
        let error = run(&rig, arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

fn accounts_are_found_by_id_or_username_and_each_action_is_logged(kind: Kind) {
    let rig = Rig::new(kind, "");
    let (platform, guest) = (rig.replica(0), rig.replica(0).guest("Ada").unwrap());
    let guest_id = guest.account().id.to_string();
    assert!(
        run(&rig, &["ban", "Ada"])
            .unwrap_err()
            .contains("`list accounts NAME` also finds guests")
    );
    let ada = platform.sign_up("Ada", "a password").unwrap();
    let impostor = platform.sign_up(&guest_id, "a password").unwrap();
    assert_eq!(
        Vec::from_iter(list(&rig, &["accounts", "ADA"]).iter().map(|it| &it[2])),
        ["guest", "password"]
    );

    run(
        &rig,
        &["ban", "ada", "--days", "0.5", "--reason", "it's \"spam\""],
    )
    .unwrap();
    assert_eq!(
        ada.me().unwrap_err().to_string(),
        "this account is banned for another 12 h: it's \"spam\""
    );
    assert_eq!(list(&rig, &["bans"])[0][5], "it's \"spam\"");
    run(&rig, &["unban", "Ada", "--as", "night\u{1b}[2Jshift"]).unwrap();
    let code = run(&rig, &["reset-code", "Ada"]).unwrap();
    let ada = platform
        .reset_password(&code, "Ada", "another one")
        .unwrap();
    // A terminal may take U+009B for an escape, and JSON lets it through.
    let subject = "\u{9b}2J\u{7f}";
    let tie = format!(
        "INSERT INTO identities VALUES ('', '{subject}', '{}')",
        ada.account().id
    );
    execute(&rig.settings.stores, &tie);
    let export = run(&rig, &["export", "Ada"]).unwrap();
    assert!(
        export.is_ascii() && !export.contains('\u{7f}'),
        "{export:?}"
    );
    let export: Value = serde_json::from_str(&export).unwrap();
    assert_eq!(export["identities"][0]["subject"], subject);
    assert_eq!(export["record"]["username"], "ada");
    run(&rig, &["revoke", "Ada"]).unwrap();
    assert_eq!(refusal(ada.me()), Code::Unauthenticated);
    assert!(
        run(&rig, &["delete", &guest_id])
            .unwrap_err()
            .ends_with("add `--yes`")
    );
    run(&rig, &["delete", &guest_id, "--yes"]).unwrap();
    assert_eq!((guest.me().is_ok(), impostor.me().is_ok()), (false, true));
    run(&rig, &["end", "nothing"]).unwrap_err();

    let log = list(&rig, &["log"]);
    let brief = |row: &Vec<String>| {
        format!(
            "{} {} {}",
            row[1],
            row[3],
            row[4].rsplit('/').next().unwrap()
        )
    };
    assert_eq!(
        Vec::from_iter(log.iter().map(brief)),
        [
            "Zoë 404 end",
            "Zoë 204 delete",
            "Zoë 204 revoke",
            "Zoë 200 events",
            "Zoë 200 export",
            "Zoë 200 reset-code",
            "night [2Jshift 204 unban",
            "Zoë 204 ban"
        ]
    );
    assert!(
        log[7][5].contains("spam")
            && log[7][2] == "127.0.0.1"
            && !log.concat().concat().contains(&code)
    );
    let first = rig.operator().log(&Paging::default().limit(6)).unwrap();
    assert_eq!(
        rig.operator()
            .log(&Paging::default().after(&first.next.unwrap()))
            .unwrap()
            .items
            .len(),
        2
    );

    // What cannot be logged is not done.
    execute(
        &rig.settings.stores,
        "ALTER TABLE operator_log RENAME TO away",
    );
    run(&rig, &["ban", impostor.account().id.as_str()]).unwrap_err();
    impostor.me().unwrap();
}

fn a_backup_restores_what_was_acknowledged(kind: Kind) {
    let mut rig = Rig::prepare(kind, "");
    let source = match &mut rig.settings.stores {
        Stores::External { postgres, .. } => {
            *postgres = crate::stores::own_database(postgres);
            ["--postgres".into(), postgres.clone()]
        }
        _ => ["--data".into(), "data".to_owned()],
    };
    rig.restart();
    let player = rig.guest(0);
    let back_up = |rig: &Rig| run(rig, &["backup", "it's here", &source[0], &source[1]]);
    back_up(&rig).unwrap();
    assert_eq!(
        back_up(&rig).unwrap_err(),
        "error: it's here exists already"
    );
    assert!(
        run(&rig, &["backup", "other"])
            .unwrap_err()
            .contains("platform-data has no platform.sqlite")
    );
    assert_eq!(list(&rig, &["log"])[0][1..4], ["Zoë", "200", "backup"]);
    let (file, later) = (rig.path().join("it's here"), rig.guest(1));
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777,
        0o600
    );

    rig.stop();
    let folder = rig.path().join("restored");
    if let Stores::External { postgres, .. } = &mut rig.settings.stores {
        *postgres = crate::stores::own_database(postgres);
        let restore = Command::new("pg_restore")
            .args(["--dbname", postgres])
            .arg(&file)
            .status();
        assert!(restore.unwrap().success());
    } else {
        fs::create_dir(&folder).unwrap();
        fs::copy(&file, folder.join("platform.sqlite")).unwrap();
        rig.settings.stores = Stores::Embedded(folder);
    }
    rig.restart();
    let platform: Platform = rig.replica(0);
    assert_eq!(
        platform.resume(player.login()).me().unwrap(),
        player.account()
    );
    assert_eq!(
        refusal(platform.resume(later.login()).me()),
        Code::Unauthenticated
    );
}

fn versions_and_files_that_nothing_needs_are_collected(kind: Kind) {
    let mut rig = Rig::prepare(
        kind,
        "assets = 'art.png'\n[retention]\nassets_days = 0.000001",
    );
    fs::write(rig.path().join("art.png"), "from the file").unwrap();
    rig.restart();
    let (operator, stores) = (rig.operator(), rig.settings.stores.clone());
    let publish = |own: &str| {
        operator
            .publish(GAME, [("own", own.as_bytes()), ("shared", b"shared")])
            .unwrap()
    };
    publish("played");
    let (player, _, server, tenure) = rig.play();
    publish("skipped");
    publish("newest");
    let versions = || {
        select(
            &stores,
            "SELECT CAST(version AS TEXT) FROM releases ORDER BY version",
        )
    };
    until(|| versions() == ["1", "2", "4"]);

    let kept = |names: &[&str]| {
        let mut hashes = Vec::from_iter(names.iter().map(|it| FileInfo::of(it.as_bytes()).sha256));
        hashes.sort();
        until(|| select(&stores, "SELECT sha256 FROM files ORDER BY 1") == hashes);
        assert_eq!(
            select(&stores, "SELECT SUBSTR(owner, 6) FROM chunks ORDER BY 1"),
            hashes
        );
    };
    operator.upload(b"never published").unwrap();
    execute(&stores, "UPDATE files SET used_at = 0");
    let fresh = operator.upload(b"about to be published").unwrap();
    kept(&[
        "from the file",
        "played",
        "shared",
        "newest",
        "about to be published",
    ]);
    let cache = AssetCache::new(rig.path().join("cache"));
    assert_eq!(
        player
            .fetch_assets(&cache, GAME, Some(2))
            .unwrap()
            .read("own")
            .unwrap(),
        b"played"
    );
    assert_eq!(
        refusal(player.fetch_assets(&cache, GAME, Some(3))),
        Code::NotFound
    );

    server.finish(&tenure, &MatchResult::default()).unwrap();
    assert_eq!(
        operator
            .publish_uploaded(GAME, [("own".into(), fresh)].into())
            .unwrap()
            .version,
        5
    );
    until(|| versions() == ["1", "5"]);
    execute(&stores, "UPDATE files SET used_at = 0");
    kept(&["from the file", "about to be published"]);
    rig.restart();
    assert_eq!(versions(), ["1", "5"]);
}
