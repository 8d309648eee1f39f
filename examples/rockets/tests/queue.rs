//! The program with `--queue`, against a real platform and its managed server.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use mecs_net::Client;
use mecs_platform_client::play::{Attendance, Lobby};
use mecs_platform_client::protocol::{Matched, QueueWish};
use mecs_platform_client::{AssetCache, Platform, Player};
use rockets::schema::*;
use tempfile::TempDir;

/// Longer than a match can last.
const PATIENCE: Duration = Duration::from_secs(240);

/// One platform's address and data.
struct Site {
    address: String,
    folder: TempDir,
}

impl Site {
    fn new() -> Self {
        let spare = TcpListener::bind("127.0.0.1:0").unwrap();
        Self {
            address: spare.local_addr().unwrap().to_string(),
            folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(),
        }
    }

    /// The address goes after the flags.
    fn run(&self, flags: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rockets"));
        command.args(flags.split_whitespace()).arg(&self.address);
        command.env("ROCKETS_DATA", self.folder.path());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let (say, lines) = mpsc::channel();
        thread::spawn(move || output.try_for_each(|line| say.send(line.unwrap())));
        Run { child, lines }
    }

    fn platform(&self) -> Platform {
        Platform::new(&format!("http://{}", self.address)).unwrap()
    }

    fn queue(&self) -> thread::JoinHandle<Guest> {
        let player = self.platform().guest("Guest").unwrap();
        let lobby = Lobby::new("rockets", AssetCache::new(self.folder.path()));
        thread::spawn(move || {
            let (client, attendance) = lobby
                .queue(&player, &QueueWish::default().queue("2v2"), || false)
                .unwrap();
            let seat = player.queue_status().unwrap().matched.unwrap();
            Guest {
                player,
                client,
                attendance,
                seat,
            }
        })
    }
}

struct Run {
    child: Child,
    lines: Receiver<String>,
}

impl Run {
    /// What follows these words in the next line that has them.
    fn after(&self, words: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let line = self.lines.recv_timeout(deadline - Instant::now());
            let line = line.unwrap_or_else(|_| panic!("it never said {words:?}"));
            println!("{line}");
            if let Some((_, rest)) = line.split_once(words) {
                return rest.to_owned();
            }
        }
    }

    /// Plays a match out, and gives the player's team and their rating before and after.
    fn result(mut self) -> (String, u32, u32) {
        self.after("rail ");
        let mut outcome = self.after("");
        while outcome.starts_with("player ") {
            outcome = self.after("");
        }
        let (winner, _) = outcome.split_once(" wins ").unwrap();
        let team = self.after("You played for ");
        let rating = self.after("Your rating went from ");
        let (before, after) = rating.split_once(" to ").unwrap();
        let (before, after) = (before.parse().unwrap(), after.parse().unwrap());
        assert_ne!(after, before);
        assert_eq!(after > before, winner == team);
        until(|| self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
        (team, before, after)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

/// A player who stands still.
struct Guest {
    player: Player,
    client: Client<Schema>,
    attendance: Attendance<Schema>,
    seat: Matched,
}

impl Guest {
    /// Waits for a match of two against two with this guest in it, on the queue's team.
    fn check_teams(&mut self) -> Teams {
        until(|| {
            self.attendance.update(&mut self.client).unwrap();
            let teams = self.client.world().singleton::<Teams>();
            teams.members.len() == 4 && teams.of(self.client.player().unwrap()).is_some()
        });
        let (world, me) = (self.client.world(), self.client.player().unwrap());
        let teams = *world.singleton::<Teams>();
        assert_eq!(teams.of(me), Some(Team::ALL[self.seat.team as usize]));
        assert_eq!(
            teams
                .members
                .iter()
                .filter(|it| it.team == Team::Red)
                .count(),
            2
        );
        assert_eq!(world.query::<Scorers>().count(), 4);
        teams
    }
}

fn until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn one_command_plays_a_rated_match_and_the_rating_lasts() {
    let site = Site::new();
    let (_, before, first) = site.run("--queue quick --headless --host").result();
    assert_eq!(before, 1500);
    let (_, before, _) = site.run("--queue quick --headless --host").result();
    assert_eq!(before, first);
}

#[test]
fn a_party_plays_on_one_team() {
    let site = Site::new();
    let host = site.run("--queue quick --bots 2 --dedicated --host");
    host.after("hosting on");
    let ada = site.run("--queue quick --headless --name Ada --party --join");
    let id = ada.after("--party ");
    let bo = site.run(&format!(
        "--queue quick --headless --name Bo --party {id} --join"
    ));
    assert_eq!(ada.result(), bo.result());
}

#[test]
fn teams_are_the_queues_and_a_leaver_is_replaced_on_the_same_team() {
    let site = Site::new();
    let host = site.run("--queue --bots 0 --dedicated --host");
    host.after("hosting on");
    let searches = [(); 3].map(|()| site.queue());
    let leaver = site.run("--queue --headless 15 --join");
    let mut guests = searches.map(|search| search.join().unwrap());
    let [teams, ..] = guests.each_mut().map(Guest::check_teams);

    let spare = site.queue();
    leaver.after("You left the match");
    let is_guest = |player| guests.iter().any(|it| it.client.player() == Some(player));
    let left = teams
        .members
        .iter()
        .find(|it| !is_guest(it.player))
        .unwrap();
    until(|| spare.is_finished());
    let mut spare = spare.join().unwrap();
    assert_eq!(spare.seat.match_id, guests[0].seat.match_id);
    let teams = spare.check_teams();
    assert_eq!(teams.of(spare.client.player().unwrap()), Some(left.team));
    assert_eq!(teams.of(left.player), None);

    // Even a game that is killed takes its platform along.
    drop(host);
    until(|| spare.player.me().is_err());
}

#[test]
fn a_wait_is_told_and_can_be_cancelled() {
    let site = Site::new();
    let host = site.run("--queue --bots 1 --dedicated --host");
    host.after("hosting on");
    let waiter = site.run("--queue --headless 5 --join");
    waiter.after("s, 2 in the queue");
    waiter.after("You left the queue");
    let queues = site.platform().guest("Guest").unwrap().queues("rockets");
    assert_eq!(queues.unwrap().iter().map(|it| it.players).sum::<u64>(), 1);
}
