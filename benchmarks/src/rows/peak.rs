//! A world of 1,000 entities that once had a million: the first of those, or a scattered thousand.

use bench_mecs::scatter::{World, cloning, recording, survivors};
use bench_workloads::Workload;

use crate::allocator::retained_bytes;
use crate::report::Reading;
use crate::row::Baseline::Named;
use crate::row::Role::Mecs;
use crate::row::{Bound, Contender, Method, Row, Target, Timed};

/// Each with its peak, and the distance between survivors.
const WORLDS: [(&str, (usize, usize)); 3] = [
    ("first", (1_000_000, 1)),
    ("scattered", (1_000_000, 1000)),
    ("fresh", (1000, 1)),
];

pub fn rows() -> Vec<Row> {
    let heap = sizes(|peak, stride| retained_bytes(|| survivors(peak, stride)).1);
    let save = sizes(|peak, stride| survivors(peak, stride).save().len() as f64);
    vec![
        row("heap", "The heap", heap, Bound::None),
        row("save", "A save", save, Bound::AtMost(2.0)),
        row("clone", "A clone", times(cloning), Bound::None),
        row("record", "A recorded tick", times(recording), Bound::None),
    ]
}

fn sizes(bytes: fn(usize, usize) -> f64) -> Method {
    let read = move |(name, (peak, stride))| Reading::single(name, Mecs, bytes(peak, stride) / 1e3);
    Method::measured("kB", move || Ok(WORLDS.map(read).into()))
}

fn times(work: fn(World) -> Box<dyn Workload>) -> Method {
    let contender = |(name, (peak, stride))| Contender {
        name,
        role: Mecs,
        group: 0,
        build: Box::new(move || work(survivors(peak, stride))),
    };
    Timed::per_step(WORLDS.map(contender).into()).into()
}

fn row(name: &str, what: &str, method: Method, bound: Bound) -> Row {
    let title = format!("{what} of 1k entities, after a peak of 1m");
    let target = |subject| Target {
        subject,
        bound,
        baseline: Named("fresh"),
    };
    let row = Row::new(format!("peak-{name}"), title, method);
    row.target(target("first")).target(target("scattered"))
}
