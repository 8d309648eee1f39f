//! A server in the test's own process, behind a proxy that can fail it.

use crate::http::StandIn;
use crate::stage::*;
use game_example::schema::*;
use mecs_net::{Client, Join, Match};
use mecs_platform_client::instance::{Arrival, Desk, Game, GameError, Instance, Report};
use mecs_platform_client::play::{Attendance, read_profile, write_profile};
use mecs_platform_client::protocol::limits::CHECKPOINT_BYTES_MAX;
use mecs_platform_client::protocol::{MatchId, NewMatch, PlayerWrite, ScoreRule, Tenure};
use mecs_platform_client::{Error, GameServer, Platform, Player};
use mecs_platform_tests::{after, later};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;

/// What a test sets and sees.
#[derive(Default)]
struct Controls {
    /// How many of the servers, from the first, cannot reach the platform.
    cut_off: AtomicUsize,
    /// The first server's checkpoints do not arrive, and these have been tried.
    loses_checkpoints: AtomicBool,
    checkpoints_lost: AtomicUsize,
    /// The writes that have taken effect once, and had their answer lost.
    unanswered: Mutex<BTreeSet<(String, Vec<u8>)>>,
    /// A new world is too large for a checkpoint.
    is_huge: AtomicBool,
    is_first_dead: AtomicBool,
    is_over: AtomicBool,
    is_stopped: AtomicBool,
    ticks: AtomicU64,
    scorer: OnceLock<String>,
    welcomed: Mutex<Vec<(String, Career)>>,
    queues: Mutex<Vec<Vec<Asset<UnitKind>>>>,
    log: Mutex<String>,
}

/// It has an event for each tick, and gives a kill on arrival and a win at the end. In the modes
/// `a` to `c` it goes wrong, and in `e` it gives a kill every 16 ticks instead. In `f` a
/// player's data is a `Base`, since that holds ids.
struct Probe {
    controls: Arc<Controls>,
    mode: String,
    newcomers: Vec<String>,
    /// Whether it is on the first server.
    is_first: bool,
}

impl Game for Probe {
    type Schema = Schema;

    fn new_world(&mut self, mut content: Content) -> Result<World, GameError> {
        if self.controls.is_huge.load(SeqCst) {
            for index in 0..=CHECKPOINT_BYTES_MAX / size_of::<Map>() {
                content.entry::<Map>(&format!("map {index}"))?;
            }
        }
        Ok(game_example::new_match(1, Setup::new(8, 0), content)?)
    }

    fn welcome(&mut self, _: &mut Match<Schema>, arrival: &Arrival<Schema>) {
        let career = arrival.profile::<Profile>().unwrap_or_default().career;
        if let Ok(base) = arrival.profile::<Base>() {
            (self.controls.queues.lock().unwrap()).push(base.barracks.queue.to_vec());
        }
        let welcomed = &self.controls.welcomed;
        (welcomed.lock().unwrap()).push((arrival.account.name.clone(), career));
        self.newcomers.push(arrival.account.id.to_string());
    }

    fn after_tick(&mut self, game: &mut Match<Schema>, desk: &mut Desk<Schema>) {
        if game.world().now().get() == 1 {
            let kind = Asset::named("archer");
            desk.event(
                &Train {
                    kind,
                    ..Default::default()
                },
                None,
            );
        }
        if self.is_first && self.controls.is_first_dead.load(SeqCst) {
            return;
        }
        for account in self.newcomers.extract_if(.., |_| self.mode == "f") {
            assert!(desk.edit_profile(&account, |it: &mut Base| it.health.current = 1));
        }
        if self.mode == "e" {
            self.newcomers.clear();
            let account = self.controls.scorer.get().unwrap();
            if game.world().now().get().is_multiple_of(16) {
                assert!(desk.edit_profile(account, |it: &mut Profile| it.career.kills += 1));
            }
        }
        if self.mode == "quick" || self.mode == "e" {
            desk.event(
                &RouteWanted::new(IVec2::new(3, 4), Default::default()),
                None,
            );
            self.controls.ticks.store(game.world().now().get(), SeqCst);
        }
        for account in self.newcomers.drain(..) {
            assert!(desk.edit_profile(&account, |it: &mut Profile| it.career.kills += 1));
            assert!(self.mode != "a", "a secret of the server");
        }
        if self.controls.is_over.load(SeqCst) {
            game.end("played\nout");
        }
    }

    fn conclude(&mut self, game: &Match<Schema>, report: &mut Report<Schema>) {
        for (_, account) in game.seats() {
            let board = if self.mode == "b" {
                "no such name!"
            } else {
                "wins"
            };
            report.score(board, account, 1, ScoreRule::Add);
            report.edit_profile(account, |it: &mut Profile| it.career.wins += 1);
            report.edit_profile(account, |it: &mut Profile| it.career.matches += 1);
        }
        assert!(self.mode != "c", "a secret of the server");
    }
}

struct Rig {
    controls: Arc<Controls>,
    threads: Vec<JoinHandle<Result<(), Error>>>,
    /// The first server's calls, with no proxy.
    server: GameServer,
    proxies: Vec<StandIn>,
    stage: Stage,
}

impl Rig {
    fn start() -> Self {
        let keys = "command = ['sh', '-c', 'echo $MECS_SERVER_TOKEN >> tokens; exec sleep 300']
            servers_min = 1\ncheckpoint_seconds = 0.5\nstop_seconds = 0.1";
        let stage = Stage::with(keys, |_, _| {});
        let mut rig = Self {
            controls: Arc::default(),
            threads: Vec::new(),
            server: stage.platform.game_server(&token(&stage, 0)),
            proxies: Vec::new(),
            stage,
        };
        rig.start_server();
        rig
    }

    /// Runs the next server that the platform launches. Its proxy loses the first answer to every write.
    fn start_server(&mut self) {
        let (index, url) = (self.threads.len(), self.stage.platform.url().to_owned());
        let shared = self.controls.clone();
        let proxy = StandIn::start(move |request| {
            if index < shared.cut_off.load(SeqCst) {
                return Vec::new();
            }
            if index == 0
                && request.route.ends_with("point")
                && shared.loses_checkpoints.load(SeqCst)
            {
                shared.checkpoints_lost.fetch_add(1, SeqCst);
                return Vec::new();
            }
            let mut response = request.forward(&url).unwrap_or_default();
            let is_result = request.route.ends_with("/result");
            let is_write = request.route.contains("/matches/") && !request.route.starts_with("GET");
            let body = if is_result { Vec::new() } else { request.body };
            let is_first_try =
                is_write && (shared.unanswered.lock().unwrap()).insert((request.route, body));
            // The platform holds heartbeats back, so the cut may have come meanwhile.
            if is_first_try || index < shared.cut_off.load(SeqCst) {
                response.clear();
            }
            response
        });
        let server = Platform::new(&proxy.url())
            .unwrap()
            .game_server(&token(&self.stage, index));
        let (cache, shared) = (self.stage.cache(), self.controls.clone());
        self.proxies.push(proxy);
        self.threads.push(std::thread::spawn(move || {
            let [stopped, logged] = [shared.clone(), shared.clone()];
            let instance = Instance::new(server, "127.0.0.1:0".parse().unwrap(), cache)
                .stop_when(move || stopped.is_stopped.load(SeqCst))
                .log(move |line| logged.log.lock().unwrap().extend([line, "\n"]));
            instance.run(move |assignment| {
                Ok(Probe {
                    controls: shared.clone(),
                    mode: assignment.mode.clone(),
                    newcomers: Vec::new(),
                    is_first: index == 0,
                })
            })
        }));
    }

    /// To the platform it is as if the first server had died: nothing more comes from it.
    fn replace_server(&mut self) {
        self.controls.cut_off.store(1, SeqCst);
        self.controls.is_first_dead.store(true, SeqCst);
        self.server.sign_off().unwrap();
        self.start_server();
    }

    /// A match in the mode `e`, once it has stored an edit.
    fn score(&self) -> (Player, (MatchId, Client<Schema>, Attendance<Schema>)) {
        let ada = self.stage.platform.guest("Ada").unwrap();
        self.controls
            .scorer
            .set(ada.account().id.to_string())
            .unwrap();
        let entry = self.enter(&ada, "e");
        until(|| (self.stage.career(&ada.account().id).kills > 0).then_some(()));
        (ada, entry)
    }

    fn play_on(&self) {
        let start = self.controls.ticks.load(SeqCst);
        until(|| (self.controls.ticks.load(SeqCst) > start + 40).then_some(()));
    }

    /// Every tick of a match in the mode `e` has counted once, and so has its result.
    fn assert_counted_once(&self, id: &MatchId, player: &Player) {
        assert_eq!(self.stage.outcome(id), "played out");
        let (ticks, account) = (self.controls.ticks.load(SeqCst), player.account().id);
        let stored = until(|| {
            let events = self.stage.events("RouteWanted");
            let stored: Vec<_> = events.iter().map(|event| event.tick).collect();
            stored.contains(&(ticks - 1)).then_some(stored)
        });
        assert_eq!(stored, Vec::from_iter(0..ticks));
        assert_eq!(
            self.stage.career(&account),
            Career::new(1, 1, ticks as u32 / 16, 0)
        );
        assert_eq!(self.stage.board("wins"), [(account, 1)]);
    }

    /// Replaces a player's data, as another build would.
    fn overwrite(&self, id: &MatchId, player: &Player, bytes: Vec<u8>) {
        let (account, replaces) = (player.account().id, player.data(GAME).unwrap().version);
        let write = PlayerWrite {
            account,
            replaces,
            bytes: bytes.into(),
        };
        let tenure = Tenure {
            match_id: id.clone(),
            epoch: 1,
        };
        self.server.write_player_data(&tenure, &write).unwrap();
    }

    /// Makes a match, and waits until it has welcomed the player.
    fn enter(&self, player: &Player, mode: &str) -> (MatchId, Client<Schema>, Attendance<Schema>) {
        let new = NewMatch::default().mode(mode);
        let id = player.create_match(GAME, &new).unwrap().id;
        let count = || self.controls.welcomed.lock().unwrap().len();
        let (before, lobby) = (count(), self.stage.lobby());
        let (client, attendance) = lobby.join(player, &id, &Default::default()).unwrap();
        until(|| (count() > before).then_some(()));
        (id, client, attendance)
    }

    fn logged(&self, text: &str) -> bool {
        self.controls.log.lock().unwrap().contains(text)
    }

    fn stop(&mut self) -> Result<(), Error> {
        self.controls.is_stopped.store(true, SeqCst);
        self.controls.cut_off.store(0, SeqCst);
        let endings: Vec<_> = self
            .threads
            .drain(..)
            .map(|it| it.join().unwrap())
            .collect();
        endings.into_iter().next_back().unwrap_or(Ok(()))
    }
}

pub fn token(stage: &Stage, index: usize) -> String {
    until(|| {
        let tokens = std::fs::read_to_string(stage.path("tokens")).ok()?;
        let line = tokens.split_inclusive('\n').nth(index)?;
        line.strip_suffix('\n').map(str::to_owned)
    })
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.stop();
        eprint!("{}", self.controls.log.lock().unwrap());
    }
}

#[test]
fn a_match_plays_out_during_an_outage_and_all_of_it_is_stored_once() {
    let mut rig = Rig::start();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    let (id, mut client, mut attendance) = rig.enter(&ada, "quick");
    until(|| rig.stage.events("RouteWanted").pop());
    rig.controls.cut_off.store(1, SeqCst);
    let start = client.world().now();
    until(|| {
        attendance.update(&mut client).unwrap();
        (client.world().now() > start + 90 && rig.logged("a heartbeat failed")).then_some(())
    });
    rig.controls.is_over.store(true, SeqCst);
    until(|| attendance.update(&mut client).err());
    assert_eq!((attendance.epoch(), rig.stage.board("wins")), (1, vec![]));

    rig.controls.cut_off.store(0, SeqCst);
    assert_eq!(rig.stage.outcome(&id), "played out");
    rig.stop().unwrap();
    let (stage, ticks) = (&rig.stage, rig.controls.ticks.load(SeqCst));
    let events = stage.events("RouteWanted");
    assert!(events.iter().map(|event| event.tick).eq(0..ticks));
    assert_eq!(stage.replayed(&id, 1).1.now().get(), ticks);
    assert_eq!(stage.board("wins"), [(ada.account().id, 1)]);
    assert_eq!(stage.career(&ada.account().id), Career::new(1, 1, 1, 0));
    let unanswered = rig.controls.unanswered.lock().unwrap();
    for write in ["/events", "/replay/", "/checkpoint", "/result"] {
        assert!(unanswered.iter().any(|(route, _)| route.contains(write)));
    }
}

#[test]
fn two_matches_that_end_together_both_count_and_the_next_is_told() {
    let rig = Rig::start();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    let both = [rig.enter(&ada, "d"), rig.enter(&ada, "d")];
    rig.controls.is_over.store(true, SeqCst);
    for (id, ..) in &both {
        rig.stage.outcome(id);
    }
    rig.controls.is_over.store(false, SeqCst);
    rig.enter(&ada, "d");
    let welcomed = rig.controls.welcomed.lock().unwrap();
    let (name, career) = &welcomed[2];
    assert_eq!((&**name, career.matches, career.wins), ("Ada", 2, 2));
}

#[test]
fn a_fault_of_the_game_ends_its_own_match_with_no_score() {
    let rig = Rig::start();
    let guest = |name| rig.stage.platform.guest(name).unwrap();
    let (ada, bob) = (guest("Ada"), guest("Bob"));
    let sound = rig.enter(&bob, "d");
    let [misnamed, unconcluded] = ["b", "c"].map(|mode| rig.enter(&ada, mode));
    let new = NewMatch::default().mode("a");
    let crashing = ada.create_match(GAME, &new).unwrap().id;
    // It may crash before its player has all of the world.
    let _entry = rig.stage.lobby().join(&ada, &crashing, &Default::default());
    assert_eq!(rig.stage.outcome(&crashing), "the match has crashed");
    assert!(rig.logged("crashed: a secret of the server"));

    rig.controls.is_over.store(true, SeqCst);
    assert_eq!(rig.stage.outcome(&unconcluded.0), "the match has crashed");
    assert!(
        rig.stage
            .outcome(&misnamed.0)
            .starts_with("the result was refused: ")
    );
    assert_eq!(rig.stage.outcome(&sound.0), "played out");
    assert_eq!(rig.stage.board("wins"), [(bob.account().id, 1)]);
    assert_eq!(rig.stage.career(&ada.account().id).matches, 0);
}

#[test]
fn events_name_their_records_however_large_the_content_is() {
    let rig = Rig::start();
    let mut content = Content::from_folder(rig.stage.path("content")).unwrap();
    for index in 0..500 {
        content.entry::<Map>(&index.to_string()).unwrap();
    }
    let bundle = content.to_bundle();
    rig.stage
        .operator
        .publish(GAME, [("all.bundle", &bundle[..])])
        .unwrap();
    let _entry = rig.enter(&rig.stage.platform.guest("Ada").unwrap(), "d");
    assert_eq!(
        until(|| rig.stage.events("Train").pop()).fields["kind"],
        "archer"
    );
}

#[test]
fn ticks_that_are_played_again_count_once() {
    let mut rig = Rig::start();
    let (ada, (id, ..)) = rig.score();
    rig.controls.loses_checkpoints.store(true, SeqCst);
    until(|| (rig.controls.checkpoints_lost.load(SeqCst) > 1).then_some(()));
    rig.replace_server();
    until(|| rig.logged("epoch 2: running").then_some(()));
    rig.play_on();
    rig.controls.is_over.store(true, SeqCst);
    rig.assert_counted_once(&id, &ada);
}

#[test]
fn a_result_outlives_a_server_that_dies_during_an_outage() {
    let mut rig = Rig::start();
    let (ada, (id, mut client, _)) = rig.score();
    rig.controls.cut_off.store(1, SeqCst);
    rig.play_on();
    rig.controls.is_over.store(true, SeqCst);
    until(|| client.update().err());
    // The next server must not come to the same end by playing.
    rig.controls.is_over.store(false, SeqCst);
    rig.replace_server();
    rig.assert_counted_once(&id, &ada);
    until(|| {
        (std::fs::read_dir(rig.stage.path("cache/unsent"))
            .unwrap()
            .count()
            == 0)
            .then_some(())
    });
}

#[test]
fn edits_for_a_player_who_left_during_an_outage_outlive_the_server() {
    let mut rig = Rig::start();
    let (ada, (id, client, _)) = rig.score();
    // After a second checkpoint, the edits that wait no longer start from a new player's data.
    let kills = || rig.stage.career(&ada.account().id).kills;
    let first = kills();
    until(|| (kills() > first).then_some(()));
    rig.controls.cut_off.store(1, SeqCst);
    rig.play_on();
    drop(client);
    rig.play_on();
    rig.controls.is_over.store(true, SeqCst);
    let spooled = rig.stage.path(&format!("cache/unsent/{id}.1"));
    until(|| spooled.exists().then_some(()));
    rig.controls.is_over.store(false, SeqCst);
    rig.replace_server();
    assert_eq!(rig.stage.outcome(&id), "played out");
    let kills = rig.stage.career(&ada.account().id).kills;
    assert_eq!(u64::from(kills), rig.controls.ticks.load(SeqCst) / 16);
    assert!(rig.stage.unapplied_edits().is_empty());
}

#[test]
fn a_world_too_large_for_a_checkpoint_moves_with_all_of_its_events() {
    let mut rig = Rig::start();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    rig.controls.is_huge.store(true, SeqCst);
    let new = NewMatch::default().mode("quick");
    let id = ada.create_match(GAME, &new).unwrap().id;
    until(|| rig.logged("too large for a checkpoint").then_some(()));
    rig.server.sign_off().unwrap();
    until(|| rig.threads[0].is_finished().then_some(()));
    rig.controls.is_over.store(true, SeqCst);
    rig.start_server();
    assert_eq!(rig.stage.outcome(&id), "played out");
    let ticks = rig.controls.ticks.load(SeqCst);
    let stored = until(|| {
        let events = rig.stage.events("RouteWanted");
        (events.last()?.tick == ticks - 1).then_some(events)
    });
    assert!(stored.iter().map(|event| event.tick).eq(0..ticks));
}

#[test]
fn a_player_who_arrives_as_the_match_moves_is_welcomed_by_the_next_server() {
    let mut rig = Rig::start();
    let [ada, bob] = ["Ada", "Bob"].map(|name| rig.stage.platform.guest(name).unwrap());
    let (id, ..) = &rig.enter(&ada, "d");
    let seat = bob.join(id, &Default::default()).unwrap();
    rig.controls.cut_off.store(1, SeqCst);
    let join = Join::<Schema>::default().ticket(seat.ticket.parse().unwrap());
    let mut client = Client::connect(seat.address.as_str(), join).unwrap();
    until(|| (client.update().is_ok() && client.is_ready()).then_some(()));
    rig.server.sign_off().unwrap();
    rig.controls.cut_off.store(0, SeqCst);
    until(|| rig.threads[0].is_finished().then_some(()));
    rig.start_server();
    let names = until(|| {
        let welcomed = rig.controls.welcomed.lock().unwrap();
        (welcomed.len() > 1).then(|| Vec::from_iter(welcomed.iter().map(|it| it.0.clone())))
    });
    assert_eq!(names, ["Ada", "Bob"]);
}

#[test]
fn an_edit_keeps_what_a_later_build_has_added() {
    let rig = Rig::start();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    let first = rig.enter(&ada, "d");
    until(|| (rig.stage.career(&ada.account().id).kills == 1).then_some(()));
    let mut later = later::Profile::default();
    (later.career.wins, later.career.streak, later.level.value) = (70_000, 9, 4);
    rig.overwrite(&first.0, &ada, write_profile(later));
    let second = rig.enter(&ada, "d");
    assert_eq!(rig.controls.welcomed.lock().unwrap()[1].1.wins, 70_000);
    rig.controls.is_over.store(true, SeqCst);
    assert_eq!(
        [first.0, second.0].map(|id| rig.stage.outcome(&id)),
        ["played out"; 2]
    );

    (later.career.matches, later.career.wins, later.career.kills) = (2, 70_002, 1);
    let stored: later::Profile =
        read_profile(&ada.data(GAME).unwrap().bytes, &Default::default()).unwrap();
    assert_eq!((stored.career, stored.level), (later.career, later.level));
}

#[test]
fn ids_in_players_data_follow_the_contents_renames_and_unknown_ones_are_kept() {
    let rig = Rig::start();
    let mut content = Content::from_folder(rig.stage.path("content")).unwrap();
    content.rename("bowman", Asset::<UnitKind>::named("archer"));
    let bundle = content.to_bundle();
    (rig.stage
        .operator
        .publish(GAME, [("all.bundle", &bundle[..])]))
    .unwrap();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    let first = rig.enter(&ada, "d");
    until(|| (rig.stage.career(&ada.account().id).kills == 1).then_some(()));

    let [archer, bowman, unknown] = ["archer", "bowman", "of later content"].map(Asset::named);
    for (stored, seen, kept) in [(bowman, vec![archer], archer), (unknown, vec![], unknown)] {
        let mut base = Base::default();
        base.barracks.queue.push(stored).unwrap();
        rig.overwrite(&first.0, &ada, write_profile(base));
        let _entry = rig.enter(&ada, "f");
        assert_eq!(rig.controls.queues.lock().unwrap().pop(), Some(seen));
        let edited = until(|| {
            let base = read_profile::<Base>(&ada.data(GAME).unwrap().bytes, &Default::default());
            base.ok().filter(|it| it.health.current == 1)
        });
        assert_eq!(edited.barracks.queue[..], [kept]);
    }
}

#[test]
fn data_that_this_build_cannot_edit_is_left_as_it_is_and_its_player_sent_away() {
    let rig = Rig::start();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    let (account, entry) = (ada.account().id, rig.enter(&ada, "d"));
    until(|| (rig.stage.career(&account).kills == 1).then_some(()));
    let foreign = write_profile(after::Profile::default());
    rig.overwrite(&entry.0, &ada, foreign.clone());
    rig.controls.is_over.store(true, SeqCst);
    assert_eq!(rig.stage.outcome(&entry.0), "played out");
    assert_eq!(*ada.data(GAME).unwrap().bytes, foreign);
    assert_eq!(rig.stage.board("wins"), [(account, 1)]);
    let kept = rig.stage.unapplied_edits();
    let kept = kept.iter().map(|bytes| {
        read_profile::<Profile>(bytes, &Default::default())
            .unwrap()
            .career
    });
    assert!(kept.eq([Career::new(0, 1, 0, 0), Career::new(1, 0, 0, 0)]));

    rig.controls.is_over.store(false, SeqCst);
    let error = match rig.stage.lobby().quick_join(&ada, &Default::default()) {
        Ok((mut client, mut attendance)) => until(|| attendance.update(&mut client).err()),
        Err(error) => error,
    };
    assert!(
        error.to_string().contains("cannot read your saved data"),
        "{error}"
    );
}

#[test]
fn a_server_that_the_platform_disowns_sends_its_players_on_and_fails() {
    let mut rig = Rig::start();
    let ada = rig.stage.platform.guest("Ada").unwrap();
    let (_, mut client, _) = rig.enter(&ada, "d");
    rig.server.sign_off().unwrap();
    let ending = until(|| client.update().err()).to_string();
    assert!(ending.contains("moving to another server"), "{ending}");
    let error = rig.threads.remove(0).join().unwrap().unwrap_err();
    assert_eq!(error.code().map(|code| code.status()), Some(401));
}
