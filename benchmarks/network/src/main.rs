//! The network rows in MECS: a crowd's measures, `skirmish-time` and `skirmish-memory`.
//! A send rate may follow those two.

#[path = "../../src/allocator.rs"]
mod allocator;
mod crowd;
mod schemas;
mod skirmish;

use anyhow::{Result, bail};
use bench_workloads::crowd::{Crowd, Measure, Sight, report};

fn main() -> Result<()> {
    let send_rate = std::env::args()
        .nth(2)
        .and_then(|it| it.parse().ok())
        .unwrap_or(60);
    match (
        Measure::from_arguments(),
        std::env::args().nth(1).as_deref(),
    ) {
        (Some(Measure::First(crowd)), _) => report(payloads(crowd, 1)),
        (Some(Measure::Bytes(crowd)), _) => report(payloads(crowd, 90).split_off(30)),
        (Some(Measure::Time(crowd)), _) => report(serve(crowd).0),
        (Some(Measure::Memory(crowd)), _) => report([serve(crowd).1]),
        (_, Some("skirmish-time")) => report([skirmish::measure(send_rate)?.microseconds]),
        (_, Some("skirmish-memory")) => report([skirmish::measure(send_rate)?.mebibytes]),
        _ => bail!("no such measure"),
    }
    Ok(())
}

fn payloads(crowd: Crowd, ticks: usize) -> Vec<f64> {
    match crowd.sight {
        Sight::All => crowd::payloads::<schemas::crowd::Schema>(crowd, ticks),
        _ => crowd::payloads::<schemas::hidden::Schema>(crowd, ticks),
    }
}

fn serve(crowd: Crowd) -> (Vec<f64>, f64) {
    match crowd.sight {
        Sight::All => crowd::serve::<schemas::crowd::Schema>(crowd),
        _ => crowd::serve::<schemas::hidden::Schema>(crowd),
    }
}
