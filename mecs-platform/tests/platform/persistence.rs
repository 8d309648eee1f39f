use mecs_platform_client::protocol::limits::{PLAYER_DATA_BYTES_MAX, REPLAY_PART_BYTES_MAX};
use mecs_platform_client::protocol::{
    AccountId, Code, MatchResult, MatchState, Paging, PlayerData, PlayerDataFields, PlayerWrite,
    Score, ScoreRule,
};

use crate::analytics::batch;
use crate::instances::{checkpoint, rejoin};
use crate::rig::{GAME, Kind, Rig, at_once, refusal, tenure, until};
use crate::stores::select;

on_both_stores!(
    player_data_is_versioned,
    one_of_two_rival_writes_wins,
    checkpoint_applies_its_writes_whole_and_once,
    result_applies_whole_and_once_and_outlives_a_restart,
    replay_grows_by_repeatable_parts_in_each_epoch,
    old_events_replays_and_matches_expire,
);

pub fn write(account: &AccountId, replaces: u64, bytes: &[u8]) -> PlayerWrite {
    PlayerWrite {
        account: account.clone(),
        replaces,
        bytes: bytes.to_vec().into(),
    }
}

pub fn add(board: &str, account: &AccountId, value: i64) -> Score {
    Score {
        board: board.to_owned(),
        account: account.clone(),
        value,
        rule: ScoreRule::Add,
    }
}

fn data(version: u64, bytes: &[u8]) -> PlayerData {
    let bytes = bytes.to_vec().into();
    PlayerDataFields { version, bytes }.into()
}

fn player_data_is_versioned(kind: Kind) {
    let rig = Rig::new(kind, "");
    let (player, seat, server, tenure) = rig.play();
    let account = &seat.account;
    let send = |replaces, bytes: &[u8]| {
        server.write_player_data(&tenure, &write(account, replaces, bytes))
    };
    assert_eq!(refusal(send(1, b"early")), Code::StaleVersion);
    assert_eq!(player.data(GAME).unwrap(), data(0, b""));
    send(0, b"\0one").unwrap();
    send(0, b"\0one").unwrap();
    assert_eq!(refusal(send(0, b"other")), Code::StaleVersion);
    assert_eq!(
        server.player_data(GAME, account).unwrap(),
        data(1, b"\0one")
    );
    let largest = vec![7; PLAYER_DATA_BYTES_MAX + 1];
    assert_eq!(refusal(send(1, &largest)), Code::TooLarge);
    send(1, &largest[1..]).unwrap();
    assert_eq!(
        rig.operator().player_data(GAME, account).unwrap(),
        data(2, &largest[1..])
    );
    assert_eq!(refusal(send(u64::MAX, b"")), Code::Invalid);
    assert_eq!(
        refusal(server.write_player_data(&tenure, &write(&"nobody".into(), 0, b""))),
        Code::NotFound
    );
}

fn one_of_two_rival_writes_wins(kind: Kind) {
    let rig = Rig::new(kind, "players_max = 1");
    let rivals = [rig.play(), rig.play()];
    let account = &rivals[0].1.account;
    for version in 0..10 {
        // Equal bytes, as when both add one to a count.
        let results = at_once(&rivals, |(_, _, server, tenure)| {
            server.write_player_data(tenure, &write(account, version, b"+1"))
        });
        let refusals: Vec<_> = results
            .into_iter()
            .filter(Result::is_err)
            .map(refusal)
            .collect();
        assert_eq!(refusals, [Code::StaleVersion]);
    }
}

fn checkpoint_applies_its_writes_whole_and_once(kind: Kind) {
    let rig = Rig::new(kind, "players_max = 1");
    let ((player, seat, server, tenure), rival) = (rig.play(), rig.play());
    let save = |sequence, replaces| {
        let mut checkpoint = checkpoint(&seat, sequence);
        checkpoint
            .players
            .push(write(&seat.account, replaces, b"+1"));
        server.save_checkpoint(&tenure, &checkpoint)
    };
    save(1, 0).unwrap();
    rival
        .2
        .write_player_data(&rival.3, &write(&seat.account, 1, b"rival"))
        .unwrap();
    // Its answer was lost, and another match has written since.
    save(1, 0).unwrap();
    assert_eq!(refusal(save(2, 1)), Code::StaleVersion);
    assert_eq!(player.data(GAME).unwrap(), data(2, b"rival"));
    assert_eq!(server.checkpoint(&tenure).unwrap().unwrap().sequence, 1);
}

fn result_applies_whole_and_once_and_outlives_a_restart(kind: Kind) {
    let mut rig = Rig::new(kind, "");
    let (player, seat, server, tenure) = rig.play();
    let account = &seat.account;
    server
        .save_checkpoint(&tenure, &checkpoint(&seat, 1))
        .unwrap();
    let good = MatchResult {
        places: Vec::new(),
        outcome: "Red\nwon".into(),
        scores: vec![add("wins", account, 3)],
        players: vec![write(account, 0, b"veteran")],
        unapplied: Vec::new(),
    };
    let stale = MatchResult {
        players: vec![write(account, 5, b"")],
        ..good.clone()
    };
    assert_eq!(refusal(server.finish(&tenure, &stale)), Code::StaleVersion);
    let unknown = MatchResult {
        scores: vec![add("wins", account, 3), add("wins", &"nobody".into(), 1)],
        ..good.clone()
    };
    assert_eq!(refusal(server.finish(&tenure, &unknown)), Code::NotFound);
    assert_eq!(
        player.match_info(&seat.match_id).unwrap().state,
        MatchState::Running
    );
    assert_eq!(
        (
            player.data(GAME).unwrap().version,
            player.standing(GAME, "wins", account).unwrap()
        ),
        (0, None)
    );

    let token = rig.fakes.at(&seat.address).token().to_owned();
    at_once(0..8, |index| {
        rig.replica(index)
            .game_server(&token)
            .finish(&tenure, &good)
            .unwrap()
    });
    server
        .save_checkpoint(&tenure, &checkpoint(&seat, 2))
        .unwrap();
    assert_eq!(server.checkpoint(&tenure).unwrap(), None);
    assert_eq!(
        refusal(server.write_player_data(&tenure, &write(account, 1, b""))),
        Code::MatchEnded
    );

    rig.restart();
    let player = rig.replica(1).resume(player.login());
    assert_eq!(
        player
            .standing(GAME, "wins", account)
            .unwrap()
            .unwrap()
            .score,
        3
    );
    assert_eq!(player.data(GAME).unwrap(), data(1, b"veteran"));
    assert_eq!(
        player
            .match_info(&seat.match_id)
            .unwrap()
            .outcome
            .as_deref(),
        Some("Red won")
    );
}

fn replay_grows_by_repeatable_parts_in_each_epoch(kind: Kind) {
    let rig = Rig::new(kind, "");
    let (player, seat, server, first) = rig.play();
    for (offset, part) in [(0, "abc"), (0, "abc"), (3, "de"), (3, "defg"), (7, "")] {
        server
            .append_replay(&first, offset, part.as_bytes())
            .unwrap();
    }
    assert_eq!(
        refusal(server.append_replay(&first, 8, b"gap")),
        Code::Conflict
    );
    assert_eq!(
        refusal(server.append_replay(&first, 7, &vec![0; REPLAY_PART_BYTES_MAX + 1])),
        Code::TooLarge
    );
    rig.fakes.at(&seat.address).kill();
    let moved = rejoin(&player, &seat);
    let successor = &rig.fakes.at(&moved.address).client;
    successor
        .finish(&tenure(&moved), &MatchResult::default())
        .unwrap();
    successor.append_replay(&tenure(&moved), 0, b"xy").unwrap();

    let replays = rig
        .operator()
        .replays(&seat.match_id, &Paging::default())
        .unwrap()
        .items;
    let sizes: Vec<_> = replays.iter().map(|it| (it.epoch, it.bytes)).collect();
    assert_eq!(sizes, [(1, 7), (2, 2)]);
    assert_eq!(
        [1, 2].map(|epoch| rig.operator().replay(&seat.match_id, epoch).unwrap()),
        [&b"abcdefg"[..], b"xy"]
    );
}

fn old_events_replays_and_matches_expire(kind: Kind) {
    let days = "[retention]\nevents_days = 1e-5\nreplays_days = 1e-5\nmatches_days = 1e-5";
    let rig = Rig::new(kind, &format!("players_max = 1\n{days}"));
    let (live, over) = (rig.play(), rig.play());
    for (_, seat, server, tenure) in [&live, &over] {
        server.append_replay(tenure, 0, b"replay").unwrap();
        server.send_events(tenure, &batch(0, &[1])).unwrap();
        server
            .save_checkpoint(tenure, &checkpoint(seat, 1))
            .unwrap();
    }
    let result = MatchResult {
        scores: vec![add("wins", &over.1.account, 1)],
        ..Default::default()
    };
    over.2.finish(&over.3, &result).unwrap();

    let count = |table| select(&rig.settings.stores, &format!("SELECT 'row' FROM {table}")).len();
    until(|| ["events", "replays", "chunks", "matches", "batches"].map(count) == [0, 1, 1, 1, 1]);
    assert_eq!(
        refusal(rig.operator().replay(&over.1.match_id, 1)),
        Code::NotFound
    );
    assert_eq!(
        rig.operator().replay(&live.1.match_id, 1).unwrap(),
        b"replay"
    );
    assert_eq!(count("scores"), 1);
}
