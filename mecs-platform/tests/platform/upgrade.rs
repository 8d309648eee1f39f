//! A database of version 1, with what that version stored wrongly.

use std::fs;

use mecs_platform::Stores;
use mecs_platform_client::AssetCache;
use mecs_platform_client::protocol::{FileInfo, MatchResult};

use crate::analytics::batch;
use crate::rig::{GAME, Kind, Rig, bearer, eventually};
use crate::stores::{execute, holding, select};

on_both_stores!(replayed_events_are_set_aside_and_content_is_hidden);

/// SQLite's is the released sample. Postgres gets the same tables from the first migration.
fn version_1(kind: Kind) -> Rig {
    let mut rig = Rig::prepare(kind, "");
    if let Stores::Embedded(folder) = &rig.settings.stores {
        let sample = include_bytes!("../../../tests/platform/tests/format-1/platform.sqlite");
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("platform.sqlite"), sample).unwrap();
    } else {
        rig.restart();
        rig.stop();
        let later = concat!(
            include_str!("../../migrations/0002_staged_events.sql"),
            include_str!("../../migrations/0003_match_origins.sql"),
            include_str!("../../migrations/0004_matchmaking_and_accounts.sql"),
        );
        for line in later.lines().rev() {
            let undo = match Vec::from_iter(line.split(' '))[..] {
                ["CREATE", kind @ ("TABLE" | "INDEX"), name, ..] => format!("DROP {kind} {name}"),
                ["ALTER", "TABLE", table, "ADD", "COLUMN", name, ..] => {
                    format!("ALTER TABLE {table} DROP {name}")
                }
                _ => continue,
            };
            execute(&rig.settings.stores, &undo);
        }
        execute(
            &rig.settings.stores,
            "DELETE FROM _sqlx_migrations WHERE version > 1",
        );
    }
    rig
}

fn replayed_events_are_set_aside_and_content_is_hidden(kind: Kind) {
    let mut rig = version_1(kind);
    let stores = rig.settings.stores.clone();
    let mut script = String::new();
    // Each match's ticks by epoch.
    for (id, epochs) in [
        ("killed", &[&[1, 5, 7, 9][..], &[6, 7, 12], &[12]][..]),
        ("moved", &[&[1, 2, 2], &[3]]),
        ("rounds", &[&[50, 90, 2, 8], &[8]]),
        ("live", &[&[1, 4]]),
    ] {
        for (ticks, epoch) in epochs.iter().zip(1..) {
            script.extend(ticks.iter().map(|tick| {
                format!(
                    "INSERT INTO events (game, match_id, epoch, tick, message, fields, received_at)
                     VALUES ('arena', '{id}', {epoch}, {tick}, 'Echo', '{{}}', 9000000000000);"
                )
            }));
        }
    }
    script += "INSERT INTO matches (id, game, mode, title, private, players_max, seed, state, epoch, created_at, started_at, changed_at)
        VALUES ('live', 'arena', 'default', '', 0, 8, 0, 'waiting', 1, 0, 0, 0);";
    let (art, rules) = (FileInfo::of(b""), FileInfo::of(b"secret"));
    let files = serde_json::json!({ "art.png": art, "rules.toml": rules });
    script += &format!(
        "INSERT INTO files VALUES ('{}', 0), ('{}', 6); INSERT INTO releases VALUES ('arena', 1, '{{}}', 'operator', 0), ('arena', 2, '{files}', 'operator', 0);",
        art.sha256, rules.sha256
    );
    holding(&stores, &script, || ());

    rig.restart();
    let ticks = |table: &str, id: &str| {
        let query =
            format!("SELECT CAST(tick AS TEXT) FROM {table} WHERE match_id = '{id}' ORDER BY id");
        select(&stores, &query).join(" ")
    };
    let kept = ["killed", "moved", "rounds"].map(|id| ticks("events", id));
    assert_eq!(kept, ["1 5 6 7 12", "1 2 2 3", "50 90 2 8"]);
    assert_eq!(ticks("superseded_events", "killed"), "7 9 12");

    let player = rig.guest(0);
    let assets = player.fetch_assets(&AssetCache::new(rig.path().join("cache")), GAME, None);
    assert!(assets.unwrap().files().map(|file| file.0).eq(["art.png"]));
    let line = format!("GET /v1/files/{}", rules.sha256);
    assert_eq!(
        rig.request(&line, &[("authorization", &bearer(&player))], b"")
            .status,
        404
    );

    // The live match resumes from before its last event.
    let seat = eventually(|| player.join(&"live".into(), &Default::default()).ok());
    let (server, tenure) = (rig.fakes.at(&seat.address), crate::rig::tenure(&seat));
    server
        .client
        .send_events(&tenure, &batch(0, &[4, 6]))
        .unwrap();
    server
        .client
        .finish(&tenure, &MatchResult::default())
        .unwrap();
    rig.restart();
    assert_eq!(ticks("events", "live"), "1 4 6");
    // An old version is not collected just because the platform is new.
    let marked = "SELECT game FROM releases WHERE superseded_at > 0";
    assert_eq!(eventually(|| select(&stores, marked).pop()), GAME);
    assert_eq!(
        rig.operator()
            .releases(GAME, &Default::default())
            .unwrap()
            .items
            .len(),
        2
    );
}
