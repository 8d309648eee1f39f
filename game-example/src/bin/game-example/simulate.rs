//! Matches between bots.

use crate::start::Start;
use crate::{Failure, report};
use clap::{Args, value_parser};
use game_example::bot;
use mecs_runtime::replay::RecordOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Options {
    /// How many ticks to run, also past a victory; 60 are a second of play
    #[arg(long, value_name = "N", default_value_t = 3600)]
    ticks: u64,
    #[command(flatten)]
    start: Start,
    /// Save the world after the last tick
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Record the match, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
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
    let mut world = options.start.world()?;
    world.set_threads(options.threads.into());
    world.set_skipping(!options.no_skip);
    if let Some(path) = &options.record {
        let saves = [&options.start.load, &options.save];
        if saves
            .into_iter()
            .flatten()
            .any(|save| is_same_file(save, path))
        {
            return Err(format!("{path:?} cannot be both a save and the recording").into());
        }
        world.record_file(path, RecordOptions::new())?;
    }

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

    if let Some(path) = &options.save {
        world.save_file(path)?;
    }
    world.stop_recording()?;
    report::outcome(&world, out)?;
    report::costs(&world, options.ticks, elapsed, out)?;
    Ok(report::hash(&world, out)?)
}

/// Either file may not exist yet.
fn is_same_file(first: &Path, second: &Path) -> bool {
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path));
    matches!((resolve(first), resolve(second)), (Ok(first), Ok(second)) if first == second)
}
