//! Platform processes that are killed in the middle of players' writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use mecs_platform::Stores;
use mecs_platform_client::protocol::{Code, FileInfo, MatchResult, NewBan, QueueWish, Tenure};
use mecs_platform_client::{Error, Platform, Player};

use crate::command::Running;
use crate::queues::{enter, guests, keys, seat_all};
use crate::rig::{GAME, Kind, OPERATOR_TOKEN, Rig, config, refusal, tenure, until};
use crate::stores::{self, execute, select};

on_both_stores!(
    no_player_is_dropped_or_matched_twice_and_no_write_is_lost,
    a_write_that_is_cut_short_leaves_no_part_of_itself
);

const THREADS: usize = 6;

/// Sends each call to any replica, again and again until one has answered.
struct Replicas(RwLock<Vec<Platform>>);

impl Replicas {
    fn call<T>(&self, call: impl Fn(&Platform) -> Result<T, Error>) -> Result<T, Error> {
        crate::rig::eventually(|| {
            let platform = fastrand::choice(&*self.0.read().unwrap()).unwrap().clone();
            Some(call(&platform)).filter(|answer| !answer.as_ref().is_err_and(Error::is_transient))
        })
    }

    fn as_player<T>(
        &self,
        player: &Player,
        call: impl Fn(Player) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.call(|platform| call(platform.resume(player.login())))
    }

    fn guest(&self) -> Player {
        self.call(|platform| platform.guest("Ada")).unwrap()
    }

    /// Queues a pair and two others, and bans, deletes and resets three more. Gives the four.
    fn round(&self) -> [Player; 4] {
        let players = [(); 4].map(|()| self.guest());
        let invited = self.as_player(&players[0], |it| {
            it.invite(players[1].account().id.as_str())
        });
        let party = invited.unwrap().party.unwrap().id;
        self.as_player(&players[1], |it| it.accept_invitation(&party))
            .unwrap();
        for player in &players {
            self.as_player(player, |it| it.enter_queue(GAME, &QueueWish::default()))
                .unwrap();
        }
        let [banned, deleted, reset] = [(); 3].map(|()| self.guest());
        let ban = |it: &Platform| {
            it.operator(OPERATOR_TOKEN)
                .ban(&banned.account().id, &NewBan::default())
        };
        self.call(ban).unwrap();
        // This caches its token, which must not outlive the reset.
        let id = self.as_player(&reset, |it| it.me()).unwrap().id;
        let code = self.call(|it| it.operator(OPERATOR_TOKEN).reset_code(&id));
        let code = code.unwrap().code;
        // A repeat of either, after a lost answer, is refused.
        let _ = self.call(|it| it.reset_password(code.reveal(), id.as_str(), "a password"));
        let _ = self.as_player(&deleted, |it| it.delete_account(None));
        assert_eq!(
            [banned, deleted, reset].map(|it| refusal(self.as_player(&it, |it| it.me()))),
            [Code::Banned, Code::Unauthenticated, Code::Unauthenticated]
        );
        players
    }
}

fn no_player_is_dropped_or_matched_twice_and_no_write_is_lost(kind: Kind) {
    let folder = tempfile::tempdir().unwrap();
    // Its servers never start, so the matches only wait.
    let game = "command = ['sh', '-c', 'exit 1']\nmatches_per_server = 1024\nservers_max = 1\nstartup_seconds = 600";
    let limits = "\nsign_ups_per_address = 100000\nlogins_per_address = 100000";
    let text = config(&keys(game, "team_size = 2"))
        .replace("0.05", "0.01")
        .replace("\nsign_ups_per_address = 1000", limits);
    std::fs::write(folder.path().join("platform.toml"), text).unwrap();
    let stores = match kind {
        Kind::Embedded => Stores::Embedded(folder.path().join("platform-data")),
        Kind::External => stores::fresh(),
    };
    let (flags, count) = match &stores {
        Stores::External { redis, postgres } => (vec!["--redis", redis, "--postgres", postgres], 2),
        _ => (Vec::new(), 1),
    };
    let start = || Running::start_with(folder.path(), &flags).draining_its_log();
    let mut running = Vec::from_iter((0..count).map(|_| start()));
    let replicas = Replicas(RwLock::new(
        running.iter().map(|it| it.platform.clone()).collect(),
    ));

    let mut random = fastrand::Rng::with_seed(1);
    let mut kill = || {
        std::thread::sleep(Duration::from_millis(random.u64(50..300)));
        let victim = random.usize(..count);
        drop(running.remove(victim));
        running.insert(victim, start());
        replicas.0.write().unwrap()[victim] = running[victim].platform.clone();
    };
    let kills = AtomicUsize::new(0);
    let rounds: Vec<[Player; 4]> = std::thread::scope(|scope| {
        let play = || {
            let wanted = |count: &usize| *count < 4 || (*count < 100 && kills.load(SeqCst) < 12);
            Vec::from_iter((0..).take_while(wanted).map(|_| replicas.round()))
        };
        let threads = [(); THREADS].map(|()| scope.spawn(play));
        while kills.fetch_add(1, SeqCst) < 12 {
            kill();
        }
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    });

    let players = rounds.as_flattened();
    let mut seats = BTreeMap::new();
    until(|| {
        for player in players {
            let status = replicas.as_player(player, |it| it.queue_status()).unwrap();
            assert!(
                status.waiting.is_some() || status.matched.is_some(),
                "{player:?} was dropped"
            );
            seats.extend(
                status
                    .matched
                    .map(|seat| (player.account().id, (seat.match_id, seat.team))),
            );
        }
        seats.len() == players.len()
    });
    for [leader, member, ..] in &rounds {
        assert_eq!(seats[&leader.account().id], seats[&member.account().id]);
    }
    assert_eq!(BTreeSet::from_iter(seats.values()).len() * 2, players.len());
    let count = |table: &str| {
        select(
            &stores,
            &format!("SELECT CAST(COUNT(*) AS TEXT) FROM {table}"),
        )
        .remove(0)
    };
    let logged =
        "bans WHERE EXISTS (SELECT 1 FROM operator_log WHERE action LIKE '%' || account || '/ban')";
    let reset = "accounts WHERE username = id";
    assert_eq!(count("rosters"), players.len().to_string());
    for table in ["matches", "bans", logged, "deletions", reset] {
        assert_eq!(count(table), rounds.len().to_string(), "{table}");
    }
    assert_eq!(["queued", "reset_codes"].map(count), ["0"; 2]);

    // A server that the manager waits for is given every match, and reports each one over and over.
    let token = format!("mecs_s_{}_secret", "0".repeat(32));
    let hash = FileInfo::of(token.as_bytes()).sha256;
    let server = format!(
        "INSERT INTO instances (id, game, token_hash, ticket_key, state, changed_at)
         VALUES ('last', 'arena', '{hash}', '', 'starting', 9000000000000)"
    );
    execute(&stores, &server);
    execute(&stores, "UPDATE matches SET instance = 'last', epoch = 1");
    let result = MatchResult {
        places: vec![1, 2],
        ..Default::default()
    };
    let is_killing = AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (match_id, _) in seats.values().cloned() {
                let tenure = Tenure { match_id, epoch: 1 };
                replicas
                    .call(|it| it.game_server(&token).finish(&tenure, &result))
                    .unwrap();
            }
            is_killing.store(false, SeqCst);
        });
        (0..6)
            .take_while(|_| is_killing.load(SeqCst))
            .for_each(|_| kill());
    });
    let rated = "ratings JOIN rosters USING (account) WHERE matches = 1 AND (ratings.rating > 1500000) = (team = 0)";
    assert_eq!(count(rated), players.len().to_string());
}

/// A kill seldom falls between two given statements, so here the last one fails instead.
fn a_write_that_is_cut_short_leaves_no_part_of_itself(kind: Kind) {
    let rig = Rig::new(kind, &keys("", "window = 0\nwindow_per_second = 0"));
    let (stores, players) = (&rig.settings.stores, guests::<2>(&rig));
    let rows = |table: &str| select(stores, &format!("SELECT CAST('' AS TEXT) FROM {table}")).len();
    let without = |table: &str, work: &dyn Fn()| {
        execute(stores, &format!("ALTER TABLE {table} RENAME TO away"));
        work();
        execute(stores, &format!("ALTER TABLE away RENAME TO {table}"));
    };
    enter(&players[0]);
    execute(stores, "UPDATE queued SET rating = 0");
    enter(&players[1]);
    without("rosters", &|| {
        execute(stores, "UPDATE queued SET rating = 0");
        std::thread::sleep(Duration::from_millis(500));
        assert_eq!(["queued", "matches"].map(rows), [2, 0]);
    });

    let [(_, seat), _] = seat_all(&players);
    let server = rig.fakes.at(&seat.address).client.clone();
    let result = MatchResult {
        places: vec![1, 2],
        ..Default::default()
    };
    without("checkpoints", &|| {
        _ = server.finish(&tenure(&seat), &result).unwrap_err()
    });
    assert_eq!(rows("ratings"), 0);
    server.finish(&tenure(&seat), &result).unwrap();
    assert_eq!(rows("ratings WHERE matches = 1"), 2);
}
