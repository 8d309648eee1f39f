//! The command line: it starts or joins a match, and hands the client to a window or a bot.

mod headless;
#[cfg(feature = "platform")]
mod platform;
#[cfg(feature = "window")]
mod window;

use std::error::Error;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, value_parser};
use mecs_net::link::{Conditions, UdpLink, WebSocketConfig, WebSocketLink};
use mecs_net::transport::ListenerConfig;
use mecs_net::{Admission, Client, Host, Join, Match, MatchHandle};
use mecs_runtime::replay::RecordOptions;
use rockets::bots;
use rockets::schema::{Schema, World};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const LOOPBACK: &str = "127.0.0.1:7777";
#[cfg(not(feature = "window"))]
const NO_WINDOW: &str = "this build has no window: use --headless";

/// A top-down shooter. Without flags, it plays against bots in this process.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// Add this many milliseconds to the round trip, half in each direction
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u16).range(..=1000))]
    latency: u16,
    /// Delay each datagram by up to this many milliseconds more
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u16).range(..=200))]
    jitter: u16,
    /// Lose this percentage of the datagrams in each direction
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = value_parser!(u8).range(..=50))]
    loss: u8,
    /// How many bots play
    #[arg(long, value_name = "COUNT", default_value_t = 3, value_parser = value_parser!(u8).range(..=15))]
    bots: u8,
    /// Let others join over UDP [default address: 127.0.0.1:7777]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = LOOPBACK)]
    host: Option<String>,
    /// Let browsers join the host too, over WebSockets [default address: 127.0.0.1:7777]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = LOOPBACK, requires = "host")]
    web: Option<SocketAddr>,
    /// A page that may join, such as https://play.example.com [default: those at localhost]
    #[arg(long, value_name = "ORIGIN", requires = "web")]
    origin: Vec<String>,
    /// Only host, until interrupted
    #[arg(long, requires = "host", conflicts_with = "headless")]
    dedicated: bool,
    /// Join a host over UDP [default address: 127.0.0.1:7777]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = LOOPBACK)]
    #[arg(conflicts_with_all = ["host", "bots", "record"])]
    join: Option<String>,
    /// Write a replay of the match
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Show a replay in the browser, or two to compare, or without a file this match as it runs
    #[cfg(feature = "inspect")]
    #[arg(long, value_name = "FILE", num_args = 0..=2, conflicts_with = "join")]
    #[cfg_attr(feature = "platform", arg(conflicts_with = "queue"))]
    inspect: Option<Vec<PathBuf>>,
    /// Open no window: let a bot play for this long, and print a report [default: 10, or a queue's whole match]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    headless: Option<Option<u32>>,
    /// Queue for a rated match: 2v2, or quick. --host and --join then give the platform's address [default: 2v2]
    #[cfg(feature = "platform")]
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "2v2")]
    #[arg(conflicts_with_all = ["web", "record"])]
    queue: Option<String>,
    /// Who you are on the platform. Each name keeps its own rating
    #[cfg(feature = "platform")]
    #[arg(long, default_value = "Player", requires = "queue")]
    name: String,
    /// Queue with a friend: without an id, print yours for them to give
    #[cfg(feature = "platform")]
    #[arg(
        long,
        value_name = "ID",
        requires = "queue",
        conflicts_with = "dedicated"
    )]
    party: Option<Option<String>>,
    /// Serve the matches of the platform that has started this process
    #[cfg(feature = "platform")]
    #[arg(long, exclusive = true)]
    managed: bool,
}

fn main() -> ExitCode {
    match run(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags) -> Result {
    #[cfg(feature = "inspect")]
    if let Some(files @ [_, ..]) = flags.inspect.as_deref() {
        return Ok(mecs_inspector::run::<Schema>(files)?);
    }
    let conditions = Conditions::default()
        .latency(Duration::from_millis(flags.latency.into()) / 2)
        .jitter(Duration::from_millis(flags.jitter.into()))
        .loss(f64::from(flags.loss) / 100.0);
    #[cfg(feature = "platform")]
    if flags.managed {
        return platform::server::run();
    } else if let Some(queue) = &flags.queue {
        return platform::run(queue, flags, conditions);
    }
    let join = Join::default().conditions(conditions);
    if let Some(address) = &flags.join {
        let joined = Client::connect(address, join).and_then(ready);
        return play(
            joined.map_err(|error| format!("cannot join `{address}`: {error}"))?,
            flags,
        );
    }
    let (host, game) = serve(flags)?;
    #[cfg(feature = "inspect")]
    let _page = match flags.inspect {
        Some(_) => Some(mecs_inspector::Inspector::of_match(game.clone()).serve(0)?),
        None => None,
    }
    .inspect(|page| println!("{page}"));
    if flags.dedicated {
        loop {
            std::thread::park();
        }
    }
    play(ready(host.connect(join)?)?, flags)?;
    Ok(game.with(|game| game.world_mut().stop_recording())?)
}

fn serve(flags: &Flags) -> Result<(Host<Schema>, MatchHandle<Schema>)> {
    let mut world = World::new(getrandom::u64()?);
    if let Some(path) = &flags.record {
        let started = world.record_file(path, RecordOptions::new());
        started.map_err(|error| format!("cannot record to `{}`: {error}", path.display()))?;
    }
    let bots = Vec::from_iter((0..flags.bots).map(|_| world.join()));
    let game = Match::new("", world).after_tick(move |game| bots::drive(game.world_mut(), &bots));
    let Some(address) = &flags.host else {
        return Ok(Host::local(game)?);
    };
    let host =
        listen(address, flags).map_err(|error| format!("cannot host on `{address}`: {error}"))?;
    let game = host.add(game)?;
    println!("hosting on {}", host.address());
    Ok((host, game))
}

fn listen(address: &str, flags: &Flags) -> Result<Host<Schema>> {
    let found = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    let udp = UdpLink::bind(found.ok_or("the name has no address")?)?;
    let config = ListenerConfig::new(Admission::Open);
    let Some(web) = flags.web else {
        return Ok(Host::start(udp, config, 1)?);
    };
    let link = WebSocketLink::new(udp, web, WebSocketConfig::for_origins(&flags.origin))?;
    println!("serving browsers on ws://{}", link.web_address());
    Ok(Host::start(link, config, 1)?)
}

fn ready(mut client: Client<Schema>) -> std::result::Result<Client<Schema>, mecs_net::ClientError> {
    client.wait_until_ready(Duration::from_secs(30))?;
    Ok(client)
}

fn play(mut client: Client<Schema>, flags: &Flags) -> Result {
    let update = |client: &mut Client<Schema>| Ok(client.update()?);
    match flags.headless {
        Some(seconds) => {
            let length = Duration::from_secs(seconds.unwrap_or(10).into());
            headless::play(&mut client, length, update)
        }
        #[cfg(feature = "window")]
        None => window::open(async move { window::frames(&mut client, update).await }),
        #[cfg(not(feature = "window"))]
        None => Err(NO_WINDOW.into()),
    }
}
