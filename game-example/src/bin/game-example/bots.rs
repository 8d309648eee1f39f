//! Bots that play as clients.

use crate::connect::Network;
use crate::start::{DEFAULT_PLAYERS, NewMatch};
use crate::{Failure, report};
use clap::{Args, value_parser};
use game_example::host::Rehearsal;
use game_example::play::{Autopilot, Session};
use game_example::schema::{Phase, Setup, Standing, Tick, Variants};
use mecs_net::{Client, HashCheck};
use std::io::Write;
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(10);
/// A check reads the whole replica, so there is one a second.
const CHECK_TICKS: u64 = 60;
/// How long a bot waits for a tick to arrive whole, once it has played its ticks.
const LAST_CHECK_TICKS_MAX: u64 = 1800;
/// Edited rules may make a match that never ends.
const DEMONSTRATION_STEPS_MAX: u64 = 36_000;

#[derive(Args)]
pub struct Options {
    /// The server's address, such as 127.0.0.1:7777
    address: String,
    /// How many bots to send; those who find no seat watch
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=64))]
    count: u8,
    /// How many of the server's ticks to stay for; 60 are a second
    #[arg(long, value_name = "T", default_value_t = 3600)]
    ticks: u64,
    #[command(flatten)]
    network: Network,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<(), Failure> {
    let mut visitors = Vec::new();
    for number in 1..=options.count {
        let client = Client::connect(options.address.as_str(), options.network.join())
            .map_err(|error| format!("cannot join {:?}: {error}", options.address))?;
        let session = Session::new(client, &format!("Bot {number}"));
        visitors.push(Visitor::new(Autopilot::new(session, number.into())));
    }
    // All stay until the last is done, so that none sees the others leave.
    while visitors.iter().any(|visitor| !visitor.is_done) {
        std::thread::sleep(FRAME);
        for (number, visitor) in (1..).zip(&mut visitors) {
            visitor
                .update(options.ticks)
                .map_err(|error| format!("bot {number} at {:?}: {error}", options.address))?;
        }
    }
    for (number, visitor) in (1..).zip(&visitors) {
        let Visitor {
            pilot,
            ticks,
            checks,
            ..
        } = visitor;
        let side = pilot.session().team().map_or("no seat", |team| team.name());
        writeln!(
            out,
            "Bot {number} ({side}): {ticks} ticks, and {checks} of {checks} hashes matched."
        )?;
    }
    Ok(())
}

/// A bot, and the audit of its replica.
struct Visitor {
    pilot: Autopilot,
    last_seen: Option<Tick>,
    /// The ticks that it has seen pass, over all rounds.
    ticks: u64,
    next_check: u64,
    checks: u64,
    is_done: bool,
}

impl Visitor {
    fn new(pilot: Autopilot) -> Self {
        Self {
            pilot,
            last_seen: None,
            ticks: 0,
            next_check: 0,
            checks: 0,
            is_done: false,
        }
    }

    fn update(&mut self, ticks_wanted: u64) -> Result<(), Failure> {
        self.pilot.update()?;
        let Some(client) = self
            .pilot
            .session()
            .client()
            .filter(|client| client.is_ready())
        else {
            return Ok(());
        };
        let now = client.world().now();
        let before = self.last_seen.replace(now).unwrap_or(now);
        self.ticks += now.get().saturating_sub(before.get());

        let is_last = self.ticks >= ticks_wanted;
        if self.is_done || (self.ticks < self.next_check && !is_last) {
            return Ok(());
        }
        match client.check_hash() {
            Some(check) if check.matches() => {
                self.checks += 1;
                self.next_check = self.ticks + CHECK_TICKS;
                self.is_done = is_last;
                Ok(())
            }
            Some(HashCheck { tick, server, replica, .. }) => {
                Err(format!("in tick {tick} its replica's hash was {replica:016x}, and the server's {server:016x}").into())
            }
            None if self.ticks > ticks_wanted.saturating_add(LAST_CHECK_TICKS_MAX) => {
                Err("no tick arrived whole, so its replica could not be checked".into())
            }
            None => Ok(()),
        }
    }
}

/// Plays one match between bot clients over the in-process link, in virtual time.
pub fn demonstrate(new: &NewMatch, network: &Network, out: &mut impl Write) -> Result<(), Failure> {
    let mut server = Rehearsal::new(new.world(DEFAULT_PLAYERS)?);
    let mut pilots = Vec::new();
    for team in server.world().singleton::<Setup>().sides() {
        let seed = server.world().seed().wrapping_add(team.index() as u64);
        pilots.push(Autopilot::new(
            server.connect(network.conditions().seed(seed), "")?,
            seed,
        ));
    }
    for _ in 0..DEMONSTRATION_STEPS_MAX {
        server.step()?;
        pilots.iter_mut().try_for_each(Autopilot::update)?;
        if server.world().singleton::<Standing>().phase == Phase::Over {
            break;
        }
    }
    report::outcome(server.world(), out)?;
    Ok(writeln!(
        out,
        "Bots played that over the in-process link. Run this in a terminal to play yourself."
    )?)
}
