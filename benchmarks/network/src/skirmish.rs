//! What a Skirmish match costs its server: 8 bots and 500 units, over loopback UDP.
//!
//! Several matches take turns, so that each finds the caches as cold as on a busy host. Time is
//! virtual, and only the servers' calls are counted.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use bench_workloads::crowd::milliseconds_of;
use game_example::bot::{self, Action};
use game_example::schema::{Content, Phase, Schema, Setup, Standing};
use mecs_net::link::{Clock, Conditions, Link, UdpLink};
use mecs_net::transport::{Datagram, Entropy, ListenerConfig, Time};
use mecs_net::{Admission, Client, Join, Match, Server};

use crate::allocator::retained_bytes;
use crate::crowd::TICK;

const MATCHES: u64 = 8;
const PLAYERS: u8 = 8;
const UNITS: u32 = 500;
const SETTLING_TICKS: u32 = 60;
const MEASURED_TICKS: u32 = 900;
/// A host also wakes a match between ticks, when a connection asks for that.
const STEPS_PER_TICK: u32 = 3;

/// For one match.
pub struct Cost {
    /// A tick, on average.
    pub microseconds: f64,
    /// The heap at its largest.
    pub mebibytes: f64,
}

struct Table {
    server: Server<Schema>,
    deadline: Time,
    clients: Vec<Client<Schema>>,
}

pub fn measure(send_rate: u32) -> Result<Cost> {
    let content = Content::from_folder(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../game-example/content"
    ))?;
    let (clock, mut tables) = (Clock::manual(), Vec::new());
    let (mut bytes, mut bytes_max, mut milliseconds) = (0.0, 0.0_f64, 0.0);
    for seed in 0..MATCHES {
        let link = VirtualTime(UdpLink::loopback(0)?, clock.clone());
        let address = link.local_address();
        let (server, held) = retained_bytes(|| -> Result<_> {
            let world = game_example::new_match(seed, Setup::new(PLAYERS, UNITS), content.clone())?;
            Ok(Server::new(
                link,
                Match::from(world).send_rate(send_rate),
                ListenerConfig::new(Admission::Open),
                Entropy::default(),
            ))
        });
        bytes += held;
        let clients = (0..PLAYERS).map(|seat| {
            let latency = Duration::from_millis(10 + 6 * u64::from(seat));
            let join = Join::default().conditions(Conditions::default().latency(latency));
            Ok(Client::new(
                VirtualTime(UdpLink::loopback(0)?, clock.clone()),
                address,
                join,
            )?)
        });
        tables.push(Table {
            server: server?,
            deadline: Time::default(),
            clients: clients.collect::<Result<_>>()?,
        });
    }
    for step in 0..(SETTLING_TICKS + MEASURED_TICKS) * STEPS_PER_TICK {
        let (mut outcome, now) = (Ok(()), clock.now());
        let time = milliseconds_of(|| {
            let mut due = tables.iter_mut().filter(|table| table.deadline <= now);
            let (result, held) = retained_bytes(|| {
                due.try_for_each(|table| table.server.update().map(|next| table.deadline = next))
            });
            (outcome, bytes) = (result, bytes + held);
        });
        outcome?;
        bytes_max = bytes_max.max(bytes);
        if step >= SETTLING_TICKS * STEPS_PER_TICK {
            milliseconds += time;
        }
        if step % STEPS_PER_TICK == 0 {
            tables
                .iter_mut()
                .flat_map(|table| &mut table.clients)
                .try_for_each(play)?;
        }
        clock.advance(TICK / STEPS_PER_TICK + Duration::from_nanos(1));
    }
    for client in tables.iter().flat_map(|table| &table.clients) {
        ensure!(
            client.world().singleton::<Standing>().phase == Phase::Playing,
            "a match is not on"
        );
        ensure!(
            client.check_hash().is_some_and(|check| check.matches()),
            "a replica differs"
        );
    }
    Ok(Cost {
        microseconds: milliseconds * 1e3 / f64::from(MEASURED_TICKS) / MATCHES as f64,
        mebibytes: bytes_max / MATCHES as f64 / f64::from(1 << 20),
    })
}

fn play(client: &mut Client<Schema>) -> Result<()> {
    client.update()?;
    let Some(player) = client.player().filter(|_| client.is_ready()) else {
        return Ok(());
    };
    for action in bot::decide(client.world(), player, 0) {
        match action {
            Action::Command(command) => _ = client.send(*command)?,
            Action::Train(train) => _ = client.send(train)?,
            _ => {}
        }
    }
    Ok(())
}

/// A real socket on a virtual clock.
struct VirtualTime(UdpLink, Clock);

impl Link for VirtualTime {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        self.0.send(datagram)
    }

    fn receive(&self, datagram: &mut Datagram, _: Duration) -> io::Result<bool> {
        self.0.receive(datagram, Duration::ZERO)
    }

    fn now(&self) -> Time {
        self.1.now()
    }

    fn local_address(&self) -> SocketAddr {
        self.0.local_address()
    }
}
