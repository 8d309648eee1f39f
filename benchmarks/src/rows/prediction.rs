//! Prediction, in virtual time. The `prediction` and `lightyear` crates take the measures.

use anyhow::{Context, Result};

use crate::project::output_of;
use crate::report::Reading;
use crate::row::Baseline::{self, Absolute, FastestPeer, Named};
use crate::row::{Bound, MECS, Method, Role, Row, Target};

const PROGRAM: &str = "bench-prediction";
const PEER: &str = "lightyear";
/// How often the programs of a timed row take turns.
const ROUNDS: usize = 5;

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::from([0, 50, 100, 200, 300].map(|round_trip| {
        Row::new(
            format!("predict-key-{round_trip}ms"),
            format!("Key to screen at a round trip of {round_trip} ms, at worst"),
            counted("ticks", format!("key {round_trip}")),
        )
        .at_most(1.0, Absolute)
    }));
    rows.extend([
        Row::new(
            "predict-calm",
            "Corrections in 10 minutes at 200 ms",
            counted("corrections", "corrections calm"),
        )
        .at_most(0.0, Absolute),
        Row::new(
            "predict-rough",
            "The same with 20 ms of jitter and 5% loss each way, for the worst seed",
            counted("% of ticks", "corrections rough"),
        )
        .below(0.5, Absolute),
        Row::new(
            "predict-hitscan",
            "Hitscans that miss a dodging target of radius 15 cm, on that network",
            counted("%", "hitscans"),
        )
        .at_most(1.0, Absolute),
        Row::new(
            "predict-aim",
            "How close to its centre 99% of them pass",
            counted("mm", "misses"),
        )
        .target(shown(MECS, Absolute)),
        Row::new(
            "predict-rollback-10k",
            "A client's frame that runs 20 ticks again, for 50 entities among 10k",
            timed(&[
                (PROGRAM, "rollback 10000", ""),
                ("bench-lightyear", "rollback 10000", ""),
                (PROGRAM, "clone 10000", ""),
            ]),
        )
        .at_most(0.1, FastestPeer)
        .target(shown(MECS, Named("clone-and-run"))),
        Row::new(
            "predict-rollback-100k",
            "The same among 100k",
            timed(&[
                (PROGRAM, "rollback 100000", ""),
                (PROGRAM, "rollback 10000", "10k:"),
                (PROGRAM, "clone 100000", ""),
            ]),
        )
        .at_most(1.5, Named("10k:mecs"))
        .target(shown(MECS, Named("clone-and-run"))),
        Row::new(
            "predict-allocations",
            "Allocations in 10,000 steady frames of a client",
            counted("allocations", "allocations"),
        )
        .at_most(0.0, Absolute),
    ]);
    rows.extend([1, 50].map(|owned| {
        Row::new(
            format!("predict-bytes-{owned}"),
            format!("A client's traffic with {owned} of its own entities moving"),
            counted("B a second", format!("bytes {owned}")),
        )
        .target(shown("mecs/down", Named("unpredicted/down")))
        .target(shown("mecs/up", Named("unpredicted/up")))
    }));
    rows
}

fn shown(subject: &'static str, baseline: Baseline) -> Target {
    Target {
        subject,
        bound: Bound::None,
        baseline,
    }
}

/// For a measure that gives the same figures every time.
fn counted(unit: &'static str, arguments: impl Into<String>) -> Method {
    let arguments = arguments.into();
    Method::measured(unit, move || readings(&output_of(PROGRAM, &arguments)?, ""))
}

/// Runs each package with its arguments in turn, and keeps each reading's best round. The third
/// string goes before the names of that program's readings.
fn timed(programs: &'static [(&str, &str, &str)]) -> Method {
    Method::measured("µs", move || {
        let mut best = Vec::<Reading>::new();
        for (package, arguments, prefix) in (0..ROUNDS).flat_map(|_| programs) {
            for reading in readings(&output_of(package, arguments)?, prefix)? {
                match best.iter_mut().find(|it| it.name == reading.name) {
                    Some(kept) if reading.value < kept.value => *kept = reading,
                    Some(_) => {}
                    None => best.push(reading),
                }
            }
        }
        Ok(best)
    })
}

/// Reads lines of a name and a sample. Those of one name are next to each other.
fn readings(output: &str, prefix: &str) -> Result<Vec<Reading>> {
    let lines = output.lines().map(|line| {
        let (name, sample) = line.split_once(' ').context("a sample has no name")?;
        Ok((name, sample.parse()?))
    });
    let lines: Vec<(&str, f64)> = lines.collect::<Result<_>>()?;
    let readings = lines.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let name = format!("{prefix}{}", group[0].0);
        let role = match name.as_str() {
            PEER => Role::Peer,
            _ if name.starts_with(MECS) => Role::Mecs,
            _ => Role::Aside,
        };
        let samples = group.iter().map(|line| line.1).collect();
        Reading::sampled(&name, role, samples)
    });
    Ok(readings.collect())
}
