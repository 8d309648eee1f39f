//! Matches between bots.

use crate::{Failure, report};
use clap::{Args, value_parser};
use game_example::schema::{Content, MAX_TEAMS, Phase, Setup, Standing, World};
use game_example::{MAX_UNITS, bot, new_match};
use std::io::Write;
use std::path::{Path, PathBuf};

const DEFAULT_SEED: u64 = 1;
const DEFAULT_TICKS: u64 = 3600;
const DEFAULT_PLAYERS: u8 = 4;
const DEFAULT_CONTENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/content");
const UNITS_PER_PLAYER: u32 = 12;

#[derive(Args)]
pub struct Options {
    /// Where all chance in the match comes from
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// How many ticks to run, also past a victory; 60 are a second of play
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TICKS)]
    ticks: u64,
    /// How many sides play
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PLAYERS, value_parser = value_parser!(u8).range(2..=MAX_TEAMS as i64))]
    players: u8,
    /// The starting armies together; the battlefield grows with them [default: 12 a player]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=i64::from(MAX_UNITS)))]
    units: Option<u32>,
    /// The folder with the map, the units and the rules
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CONTENT)]
    content: PathBuf,
    /// How many threads may run systems
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256))]
    threads: u16,
    /// Call every system on every row in every tick
    #[arg(long)]
    no_skip: bool,
    /// Run each tick twice, and stop at a system that is not deterministic
    #[arg(long)]
    audit: bool,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<(), Failure> {
    let mut world = start(
        options.seed,
        options.players,
        options.units,
        &options.content,
    )?;
    world.set_threads(options.threads.into());
    world.set_skipping(!options.no_skip);

    let elapsed = report::stopwatch();
    for _ in 0..options.ticks {
        bot::play_all(&mut world);
        if options.audit {
            world.audit_tick()?;
        } else {
            world.tick();
        }
    }
    let elapsed = elapsed();

    report::outcome(&world, out)?;
    report::costs(&world, options.ticks, elapsed, out)?;
    Ok(report::hash(&world, out)?)
}

/// Plays a match with the default options, until it is over.
pub fn demonstrate(out: &mut impl Write) -> Result<(), Failure> {
    let mut world = start(
        DEFAULT_SEED,
        DEFAULT_PLAYERS,
        None,
        Path::new(DEFAULT_CONTENT),
    )?;
    // Edited rules may make a match that never ends.
    while world.singleton::<Standing>().phase != Phase::Over
        && world.now().get() < 10 * DEFAULT_TICKS
    {
        bot::play_all(&mut world);
        world.tick();
    }
    report::outcome(&world, out)?;
    Ok(writeln!(
        out,
        "For more, run `cargo run --release -- simulate --help`."
    )?)
}

fn start(seed: u64, players: u8, units: Option<u32>, content: &Path) -> Result<World, Failure> {
    let content = Content::from_folder(content)?;
    let units = units.unwrap_or(UNITS_PER_PLAYER * u32::from(players));
    let mut world = new_match(seed, Setup::new(players, units), content)?;
    bot::join_all(&mut world);
    Ok(world)
}
