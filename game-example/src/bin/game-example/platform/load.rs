//! A crowd that joins a platform's matches, and an audit of where it ends up.

use super::{GAME, cache};
use crate::Failure;
use clap::{Args, value_parser};
use game_example::schema::{Roster, Schema, Team};
use mecs_net::Client;
use mecs_platform_client::play::{Attendance, Lobby, PlayError};
use mecs_platform_client::protocol::{MatchId, QuickJoin};
use mecs_platform_client::{Platform, Player};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};

/// Those who are in only keep their connections alive.
const FRAME: Duration = Duration::from_millis(100);
/// How long the last to join has to appear in its match's roster.
const SEATING_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct LoadOptions {
    /// The platform's address. Its limits must let one address make so many guests
    #[arg(long, value_name = "URL")]
    platform: String,
    /// How many bots join. All stay until the last is in
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000))]
    bots: u32,
    /// How many of them are joining at any moment
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = value_parser!(u32).range(1..=1000))]
    at_once: u32,
}

struct Member {
    player: Player,
    client: Client<Schema>,
    attendance: Attendance<Schema>,
    /// From asking for an account to having the match's whole world.
    time_to_join: Duration,
}

pub fn load(options: &LoadOptions, out: &mut impl Write) -> Result<(), Failure> {
    let (platform, lobby) = (Platform::new(&options.platform)?, Lobby::new(GAME, cache()));
    let (start, count) = (Instant::now(), AtomicU32::new(0));
    let (mut members, elapsed) = std::thread::scope(|scope| {
        let (sender, arrivals) = channel();
        for _ in 0..options.at_once {
            let (sender, platform, lobby, count) = (sender.clone(), &platform, &lobby, &count);
            std::thread::Builder::new().spawn_scoped(scope, move || {
                let numbers = std::iter::repeat_with(|| count.fetch_add(1, Ordering::Relaxed) + 1);
                let mut numbers = numbers.take_while(|&number| number <= options.bots);
                // After a failure nobody listens, and the rest stay away.
                let _ = numbers.try_for_each(|number| {
                    sender.send(enter(platform, lobby, number)).map_err(drop)
                });
            })?;
        }
        drop(sender);
        Ok::<_, Failure>((gather(arrivals)?, start.elapsed()))
    })?;
    let deadline = Instant::now() + SEATING_TIMEOUT;
    while members.iter().any(|member| member.team().is_none()) && Instant::now() < deadline {
        keep_alive(&mut members)?;
    }

    let mut times: Vec<_> = members.iter().map(|member| member.time_to_join).collect();
    times.sort_unstable();
    let percentile = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1].as_millis();
    let mut matches: BTreeMap<&MatchId, Vec<&Member>> = BTreeMap::new();
    for member in &members {
        let id = member.attendance.match_id();
        matches.entry(id).or_default().push(member);
    }
    writeln!(
        out,
        "{} bots joined {} matches in {:.1} s, {} at once.",
        members.len(),
        matches.len(),
        elapsed.as_secs_f64(),
        options.at_once
    )?;
    let (median, tail, worst) = (percentile(50), percentile(99), percentile(100));
    writeln!(
        out,
        "Time to join: p50 {median} ms, p99 {tail} ms, at most {worst} ms."
    )?;
    audit(&matches, out)
}

fn enter(platform: &Platform, lobby: &Lobby<Schema>, number: u32) -> Result<Member, PlayError> {
    let start = Instant::now();
    let player = platform.guest(&format!("Bot {number}"))?;
    let (client, attendance) = lobby.quick_join(&player, &QuickJoin::default())?;
    Ok(Member {
        player,
        client,
        attendance,
        time_to_join: start.elapsed(),
    })
}

fn gather(arrivals: Receiver<Result<Member, PlayError>>) -> Result<Vec<Member>, Failure> {
    let mut members = Vec::new();
    loop {
        match arrivals.try_recv() {
            Ok(member) => {
                members.push(member.map_err(|error| format!("a bot cannot join: {error}"))?)
            }
            Err(TryRecvError::Empty) => keep_alive(&mut members)?,
            Err(TryRecvError::Disconnected) => return Ok(members),
        }
    }
}

fn keep_alive(members: &mut [Member]) -> Result<(), Failure> {
    std::thread::sleep(FRAME);
    for Member { client, .. } in members {
        // Not through its attendance, which would hide a lost connection by rejoining.
        (client.update()).map_err(|error| format!("a bot has lost its seat: {error}"))?;
    }
    Ok(())
}

impl Member {
    fn team(&self) -> Option<Team> {
        let roster = self.client.world().singleton::<Roster>();
        roster.team_of(self.client.player()?)
    }
}

/// Compares the sides that the game servers gave out with the seats that the directory counts.
fn audit(matches: &BTreeMap<&MatchId, Vec<&Member>>, out: &mut impl Write) -> Result<(), Failure> {
    let (mut lost, mut doubled, mut unfilled) = (0, 0, 0);
    for (id, members) in matches {
        let teams: Vec<_> = members.iter().filter_map(|it| it.team()).collect();
        let distinct: BTreeSet<_> = teams.iter().map(|team| team.index()).collect();
        let info = members[0].player.match_info(id)?;
        lost += members.len() - teams.len() + members.len().abs_diff(info.players as usize);
        doubled += teams.len() - distinct.len();
        unfilled += usize::from(info.players < info.players_max);
    }
    writeln!(
        out,
        "Seats lost: {lost}. Seats given twice: {doubled}. Matches with a free seat: {unfilled}."
    )?;
    match lost + doubled {
        0 => Ok(()),
        _ => Err("the seats do not add up: was anyone else in these matches?".into()),
    }
}
