//! What the commands print.

use game_example::schema::*;
use std::io::{self, Write};
use std::time::Duration;

/// Who won, and a row for each side.
pub fn outcome(world: &World, out: &mut impl Write) -> io::Result<()> {
    let standing = world.singleton::<Standing>();
    let (now, since) = (world.now().get(), standing.since.get());
    match (standing.phase, standing.winner.get()) {
        (Phase::Over, Some(team)) => writeln!(out, "{} wins at tick {since}.", team.name())?,
        (Phase::Over, None) => writeln!(out, "A draw at tick {since}.")?,
        _ => writeln!(out, "No winner after {now} ticks.")?,
    }
    writeln!(
        out,
        "\nside       score    kills   losses    units    bases   points"
    )?;
    for team in world.singleton::<Setup>().sides() {
        let Tally {
            score,
            kills,
            losses,
        } = world.singleton::<Scoreboard>().tallies[team.index()];
        let owner = &Owner::new(team);
        let units = world.index::<Armies>().get(team).count();
        let bases = world
            .query::<Bases>()
            .filter(|base| base.owner == owner)
            .count();
        let points = world
            .query::<CapturePoints>()
            .filter(|point| point.owner == Some(owner))
            .count();
        let name = team.name();
        writeln!(
            out,
            "{name:<7} {score:>8} {kills:>8} {losses:>8} {units:>8} {bases:>8} {points:>8}"
        )?;
    }
    writeln!(out)
}

/// A row for each system, in the order that they run in, and the time of the whole run.
pub fn costs(world: &World, ticks: u64, elapsed: Duration, out: &mut impl Write) -> io::Result<()> {
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    writeln!(
        out,
        "system           runs    skips        calls    time (ms)"
    )?;
    for system in world.statistics() {
        let time = milliseconds(system.time);
        writeln!(
            out,
            "{:<12} {:>8} {:>8} {:>12} {time:>12.2}",
            system.name, system.runs, system.skips, system.calls
        )?;
    }
    let total = milliseconds(elapsed);
    let each = total * 1e3 / ticks.max(1) as f64;
    writeln!(
        out,
        "\n{ticks} ticks in {total:.1} ms with the bots, {each:.1} µs a tick"
    )
}

/// The last line of a run. Equal lines mean equal worlds.
pub fn hash(world: &World, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "hash {:016x}", world.hash())
}

/// Starts a clock. The result tells how long it has run.
#[allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "no system sees this clock"
)]
pub fn stopwatch() -> impl Fn() -> Duration {
    let start = std::time::Instant::now();
    move || start.elapsed()
}
