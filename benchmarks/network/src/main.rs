//! The network rows in MECS: a crowd's measures, `skirmish-time` and `skirmish-memory`.

#[path = "../../src/allocator.rs"]
mod allocator;
mod crowd;
mod skirmish;

use anyhow::{Result, bail};
use bench_workloads::crowd::{Measure, report};

fn main() -> Result<()> {
    match (
        Measure::from_arguments(),
        std::env::args().nth(1).as_deref(),
    ) {
        (Some(Measure::First(crowd)), _) => report(crowd::payloads(crowd, 1)),
        (Some(Measure::Bytes(crowd)), _) => report(crowd::payloads(crowd, 90).split_off(30)),
        (Some(Measure::Time(crowd)), _) => report(crowd::time(crowd)),
        (_, Some("skirmish-time")) => report([skirmish::measure()?.microseconds]),
        (_, Some("skirmish-memory")) => report([skirmish::measure()?.mebibytes]),
        _ => bail!("no such measure"),
    }
    Ok(())
}
