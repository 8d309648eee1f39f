//! Replication beside bevy_replicon. The `network` and `replicon` crates take the measures.

use anyhow::Result;

use crate::project::output_of;
use crate::report::Reading;
use crate::row::Baseline::{Absolute, FastestPeer, Named};
use crate::row::Role::{Mecs, Peer};
use crate::row::{Bound, MECS, Method, Role, Row, Target};

/// A sixtieth of a second, shared by 70 matches.
const MATCH_MICROSECONDS_MAX: f64 = 238.0;
const SENDING_LESS: &str = "mecs/20 Hz";

/// A contender's name, role and package.
type Program = (&'static str, Role, &'static str);
const BOTH: &[Program] = &[
    (MECS, Mecs, "bench-network"),
    ("bevy_replicon", Peer, "bench-replicon"),
];

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        Row::new(
            "net-first",
            "The first full state of 10k entities",
            measured("B", "first".into(), BOTH),
        )
        .at_most(0.5, FastestPeer),
    ];
    let measures = [
        (
            "bytes",
            "B",
            "Payload a client and tick",
            [(1, 0.40), (10, 0.33), (100, 0.33)],
        ),
        (
            "time",
            "ms",
            "Server time a tick, 64 clients",
            [(0, 0.01), (10, 0.05), (100, 0.1)],
        ),
    ];
    for (measure, unit, title, targets) in measures {
        for (percent, limit) in targets {
            for motion in ["steady", "rolled"]
                .into_iter()
                .take(if percent == 0 { 1 } else { 2 })
            {
                let row = Row::new(
                    format!("net-{measure}-{percent}-{motion}"),
                    format!("{title}: {percent}% of 10k entities move, with {motion} velocities"),
                    measured(unit, format!("{measure} {percent} {motion}"), BOTH),
                );
                rows.push(row.at_most(limit, FastestPeer));
            }
        }
    }
    rows.extend(visibility());
    rows.extend([
        Row::new(
            "net-skirmish",
            "A tick of a hosted Skirmish match, 8 players and 500 units; a core holds 16,667 µs",
            Method::measured("µs", || {
                let rates = [(MECS, 60), (SENDING_LESS, 20)].into_iter();
                rates
                    .map(|(name, rate)| {
                        run(
                            (name, Mecs, "bench-network"),
                            &format!("skirmish-time {rate}"),
                        )
                    })
                    .collect()
            }),
        )
        .at_most(MATCH_MICROSECONDS_MAX, Absolute)
        .target(Target {
            subject: SENDING_LESS,
            bound: Bound::AtMost(MATCH_MICROSECONDS_MAX),
            baseline: Absolute,
        }),
        Row::new(
            "net-skirmish-memory",
            "The heap of that match",
            measured("MiB", "skirmish-memory".into(), &BOTH[..1]),
        )
        .target(Target {
            subject: MECS,
            bound: Bound::None,
            baseline: Absolute,
        }),
    ]);
    rows
}

fn visibility() -> [Row; 5] {
    const SMALLER: &str = "mecs/100k";
    let both_sizes = |unit, measure: &'static str| {
        Method::measured(unit, move || {
            let sizes = [(MECS, 10), (SMALLER, 1)].into_iter();
            sizes
                .map(|(name, scale)| {
                    run(
                        (name, Mecs, "bench-network"),
                        &format!("{measure} {scale} range"),
                    )
                })
                .collect()
        })
    };
    [
        Row::new(
            "net-teams-time",
            "Server time a tick: 10% of 10k move, and 64 clients in 8 teams each see a quarter",
            measured("ms", "time 10 teams".into(), BOTH),
        )
        .at_most(0.05, FastestPeer),
        Row::new(
            "net-teams-bytes",
            "Payload a client and tick, in the same",
            measured("B", "bytes 10 teams".into(), BOTH),
        )
        .at_most(0.33, FastestPeer),
        Row::new(
            "net-range-100k",
            "Server time a tick: 10% of 100k move, and 256 moving clients each see about 500",
            measured("ms", "time 1 range".into(), BOTH),
        )
        .at_most(0.1, FastestPeer)
        .at_most(16.6, Absolute),
        Row::new(
            "net-range-1m",
            "The same among 1m, with as many in sight and in motion",
            both_sizes("ms", "time"),
        )
        .at_most(2.0, Named(SMALLER)),
        Row::new(
            "net-range-memory",
            "What each of those clients adds to the server's heap",
            both_sizes("KiB", "memory"),
        )
        .at_most(2.0, Named(SMALLER)),
    ]
}

fn measured(unit: &'static str, arguments: String, programs: &'static [Program]) -> Method {
    Method::measured(unit, move || {
        programs
            .iter()
            .map(|&program| run(program, &arguments))
            .collect()
    })
}

/// Reads the mean of a program's samples, since some work falls on few ticks.
fn run((name, role, package): Program, arguments: &str) -> Result<Reading> {
    let samples = output_of(package, arguments)?;
    let samples = samples.lines().map(str::parse).collect::<Result<_, _>>()?;
    let reading = Reading::sampled(name, role, samples);
    Ok(Reading {
        value: reading.mean,
        ..reading
    })
}
