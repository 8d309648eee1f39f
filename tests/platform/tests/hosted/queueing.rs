//! Queues, bans and deletions, with a real server and real connections.

use crate::stage::*;
use game_example::schema::*;
use mecs_net::{Client, Join, Match};
use mecs_platform_client::Player;
use mecs_platform_client::instance::{Arrival, Desk, Game, GameError, Instance, Report};
use mecs_platform_client::play::{Attendance, PlayError};
use mecs_platform_client::protocol::{JoinMatch, NewBan, QueueWish, ScoreRule};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

type Entry = (Client<Schema>, Attendance<Schema>);

/// Team 0 always wins.
#[derive(Clone, Default)]
struct Duel {
    teams: Arc<Mutex<BTreeMap<String, u32>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Game for Duel {
    type Schema = Schema;

    fn new_world(&mut self, content: Content) -> Result<World, GameError> {
        Ok(game_example::new_match(1, Setup::new(8, 0), content)?)
    }

    fn welcome(&mut self, _: &mut Match<Schema>, arrival: &Arrival<Schema>) {
        let mut teams = self.teams.lock().unwrap();
        teams.insert(arrival.account.id.to_string(), arrival.team.unwrap());
    }

    fn after_tick(&mut self, _: &mut Match<Schema>, _: &mut Desk<Schema>) {}

    fn conclude(&mut self, _: &Match<Schema>, report: &mut Report<Schema>) {
        report.places([1, 2]);
        for account in self.teams.lock().unwrap().keys() {
            report.score("played", account, 1, ScoreRule::Add);
            report.edit_profile(account, |it: &mut Profile| it.career.matches += 1);
        }
    }
}

struct Rig {
    stage: Stage,
    duel: Duel,
    server: Option<JoinHandle<()>>,
}

impl Rig {
    fn start() -> Self {
        let keys = "command = ['sh', '-c', 'echo $MECS_SERVER_TOKEN >> tokens; exec sleep 300']
            servers_min = 1\nstop_seconds = 0.1\nmatching_seconds = 0.05
            queue.duel = { backfill_seconds = 600, window = inf }";
        let (stage, duel) = (Stage::with(keys, |_, _| {}), Duel::default());
        let server = stage
            .platform
            .game_server(&crate::embedding::token(&stage, 0));
        let (cache, game) = (stage.cache(), duel.clone());
        let server = Some(std::thread::spawn(move || {
            let is_stopped = game.is_stopped.clone();
            let instance = Instance::new(server, "127.0.0.1:0".parse().unwrap(), cache);
            let instance = instance.stop_when(move || is_stopped.load(SeqCst));
            instance.run(move |_| Ok(game.clone())).unwrap();
        }));
        Self {
            stage,
            duel,
            server,
        }
    }

    fn guests<const N: usize>(&self) -> [Player; N] {
        [(); N].map(|()| self.stage.platform.guest("Ada").unwrap())
    }

    fn queue<const N: usize>(&self, players: [&Player; N]) -> [Entry; N] {
        let lobby = &self.stage.lobby();
        std::thread::scope(|scope| {
            let threads = players
                .map(|it| scope.spawn(move || lobby.queue(it, &QueueWish::default(), || false)));
            threads.map(|it| it.join().unwrap().unwrap())
        })
    }

    /// The team that the game was told of, which must be the queue's.
    fn team(&self, player: &Player) -> u32 {
        let id = player.account().id;
        let team = until(|| self.duel.teams.lock().unwrap().get(id.as_str()).copied());
        assert_eq!(player.queue_status().unwrap().matched.unwrap().team, team);
        team
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.duel.is_stopped.store(true, SeqCst);
        let _ = self.server.take().unwrap().join();
    }
}

fn ending((client, attendance): &mut Entry) -> String {
    until(|| attendance.update(client).err()).to_string()
}

#[test]
fn a_ban_ends_live_sessions_and_the_seat_is_filled_again() {
    let rig = Rig::start();
    let [cheat, rival, watcher, newcomer] = rig.guests();
    let [mut cheating, mut playing] = rig.queue([&cheat, &rival]);
    let (id, teams) = (
        playing.1.match_id().clone(),
        [rig.team(&cheat), rig.team(&rival)],
    );
    let watch = JoinMatch::default().spectator(true);
    let mut watching = rig.stage.lobby().join(&watcher, &id, &watch).unwrap();
    let spare = cheat.join(&id, &JoinMatch::default()).unwrap();

    for (player, entry) in [(&cheat, &mut cheating), (&watcher, &mut watching)] {
        rig.stage
            .operator
            .ban(&player.account().id, &NewBan::default().reason("rude"))
            .unwrap();
        assert!(ending(entry).ends_with("this account is banned: rude"));
    }
    let join = Join::<Schema>::default().ticket(spare.ticket.parse().unwrap());
    let refused = Client::connect(spare.address.as_str(), join)
        .and_then(|mut client| client.wait_until_ready(Duration::from_secs(60)));
    assert!(refused.unwrap_err().to_string().contains("banned"));

    let [replacing] = rig.queue([&newcomer]);
    assert_eq!(
        (replacing.1.match_id(), rig.team(&newcomer)),
        (&id, teams[0])
    );
    playing.1.update(&mut playing.0).unwrap();
}

#[test]
fn a_match_counts_without_its_deleted_player_and_its_players_queue_again() {
    let rig = Rig::start();
    let [stays, goes, next] = rig.guests();
    let [mut staying, mut going] = rig.queue([&stays, &goes]);
    let (id, team) = (staying.1.match_id().clone(), rig.team(&stays));
    rig.team(&goes);
    goes.delete_account(None).unwrap();
    assert!(ending(&mut going).contains("deleted"));
    rig.stage.operator.end_match(&id).unwrap();
    ending(&mut staying);
    assert_eq!(rig.stage.outcome(&id), "an operator ended the match");
    let account = stays.account().id;
    assert_eq!(
        stays.ratings(GAME, &account).unwrap()[0].rating > 1500.0,
        team == 0
    );
    assert_eq!(
        (
            rig.stage.career(&account).matches,
            rig.stage.board("played")
        ),
        (1, vec![(account, 1)])
    );

    let [mut again, _] = rig.queue([&stays, &next]);
    stays.leave_match(again.1.match_id()).unwrap();
    assert!(ending(&mut again).ends_with("this account has no seat in the match"));
    let is_waiting = || stays.queue_status().unwrap().waiting.is_some();
    let cancelled = rig
        .stage
        .lobby()
        .queue(&stays, &QueueWish::default(), is_waiting);
    assert!(matches!(cancelled, Err(PlayError::LeftQueue)) && !is_waiting());
}
