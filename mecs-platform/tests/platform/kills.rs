//! Platform processes that are killed in the middle of players' writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use mecs_platform::Stores;
use mecs_platform_client::protocol::{Code, NewBan, QueueWish};
use mecs_platform_client::{Error, Platform, Player};

use crate::command::Running;
use crate::queues::keys;
use crate::rig::{GAME, Kind, OPERATOR_TOKEN, config, refusal, until};
use crate::stores::{self, select};

on_both_stores!(no_player_is_dropped_or_matched_twice_and_no_write_is_lost);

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

    let (kills, mut random) = (AtomicUsize::new(0), fastrand::Rng::with_seed(1));
    let rounds: Vec<[Player; 4]> = std::thread::scope(|scope| {
        let play = || {
            let wanted = |count: &usize| *count < 4 || (*count < 100 && kills.load(SeqCst) < 12);
            Vec::from_iter((0..).take_while(wanted).map(|_| replicas.round()))
        };
        let threads = [(); THREADS].map(|()| scope.spawn(play));
        while kills.load(SeqCst) < 12 {
            std::thread::sleep(Duration::from_millis(random.u64(50..300)));
            let victim = random.usize(..count);
            drop(running.remove(victim));
            running.insert(victim, start());
            replicas.0.write().unwrap()[victim] = running[victim].platform.clone();
            kills.fetch_add(1, SeqCst);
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
}
