//! What each version of the platform stored after a match of Skirmish. Every later one must open it, so the
//! samples are never written again.

use crate::stage::{OPERATOR_TOKEN as TOKEN, PROGRAM};
use game_example::schema::{Schema, UnitKind};
use mecs_platform::{Config, Server, Settings};
use mecs_platform_client::play::Lobby;
use mecs_platform_client::protocol::{EventFilter, Paging};
use mecs_platform_client::{AssetCache, Platform};
use mecs_runtime::save::Snapshot;
use std::fs;
use std::path::Path;

fn start(folder: &Path) -> (Server, Platform) {
    let mut settings = Settings::embedded(folder);
    let keys = format!(
        "[game.skirmish]\ncommand = [{PROGRAM:?}, 'instance']\nenvironment.SKIRMISH_HOME = 'home'\n[retention]\nevents_days = inf\nparties_days = inf\nlog_days = inf"
    );
    settings.config = Config::from_toml(&keys, folder).unwrap();
    settings.operator_token = Some(TOKEN.into());
    let server = Server::start(settings).unwrap();
    let platform = Platform::new(&server.url()).unwrap();
    (server, platform)
}

#[test]
fn each_database_has_its_account_score_data_events_and_assets() {
    check(include_bytes!("../format-1/platform.sqlite"));
    check(include_bytes!("../format-2/platform.sqlite"));
    check(include_bytes!("../format-3/platform.sqlite"));
    check(include_bytes!("../format-4/platform.sqlite"));
}

#[test]
fn version_4_has_its_party_rating_ban_and_log() {
    let folder = tempfile::tempdir().unwrap();
    let database = include_bytes!("../format-4/platform.sqlite");
    fs::write(folder.path().join("platform.sqlite"), database).unwrap();
    let (_server, platform) = start(folder.path());
    let export = platform
        .log_in("sample", "a sample password")
        .unwrap()
        .export()
        .unwrap();
    assert_eq!(
        (export.ratings[0].rating.round(), export.ratings[0].matches),
        (1658.0, 1)
    );
    assert_eq!(export.party.party.unwrap().members[1].name, "friend");
    let refusal = platform.log_in("cheat", "a sample password").unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "this account is banned: a sample reason"
    );
    let log = platform
        .operator(TOKEN)
        .log(&Paging::default())
        .unwrap()
        .items;
    assert!(log[0].action.ends_with("/ban") && log[0].status == Some(204));
}

fn check(database: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("platform.sqlite"), database).unwrap();
    let (server, platform) = start(folder.path());
    let player = platform.log_in("sample", "a sample password").unwrap();

    let board = player
        .leaderboard("skirmish", "kills", &Paging::default())
        .unwrap();
    assert_eq!(board.items[0].account, player.account().id);
    assert_eq!(board.items[0].score, 15);
    let data = player.data("skirmish").unwrap();
    let data = Snapshot::read(&data.bytes, 1 << 20).unwrap();
    assert_eq!(data.prefabs().count(), 1);
    let cache = AssetCache::new(folder.path().join("cache"));
    let assets = player.fetch_assets(&cache, "skirmish", None).unwrap();
    assert_eq!((assets.version(), assets.files().len()), (1, 0));
    let kills = EventFilter::default().message("Killed").limit(200);
    assert_eq!(
        platform
            .operator(TOKEN)
            .events("skirmish", &kills)
            .unwrap()
            .items
            .len(),
        84
    );

    // Only a server may read the content, so one plays with it.
    let (client, _) = Lobby::<Schema>::new("skirmish", cache)
        .quick_join(&player, &Default::default())
        .unwrap();
    assert!(
        client
            .world()
            .content()
            .assets::<UnitKind>()
            .any(|kind| kind.0 == "pikeman")
    );
    server.stop();
}

#[test]
fn the_login_file_brings_its_guest_back() {
    let folder = tempfile::tempdir().unwrap();
    let (server, platform) = start(folder.path());
    let login = platform.guest("Player").unwrap().login();
    let text = include_str!("../format-1/guest.login")
        .replace("URL", platform.url())
        .replace("ACCESS", login.access_token.reveal())
        .replace("REFRESH", login.refresh_token.reveal());
    let file = folder.path().join("guest.login");
    fs::write(&file, text).unwrap();
    let player = platform.kept_guest("Player", file).unwrap();
    assert_eq!(player.me().unwrap().id, login.account.id);
    server.stop();
}
