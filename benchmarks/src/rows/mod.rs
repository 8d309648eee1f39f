//! Every benchmark and its targets.

mod access;
mod cost;
mod growth;
mod hierarchy;
mod movement;
mod network;
mod peak;
mod prediction;
mod saves;
mod simulation;
mod waking;

use crate::cpu_level::CpuLevel;
use crate::row::Row;

/// How many entities a row has unless its name says otherwise.
const COUNT: usize = 100_000;
/// The highest ratio that counts as "no slower": equal loops differ by this much.
const NO_SLOWER: f64 = 1.05;

/// The rows in running order. Those that need a build of their own come last.
pub fn all() -> Vec<Row> {
    let groups = [
        movement::dense(CpuLevel::Baseline),
        movement::others(),
        access::rows(),
        hierarchy::rows(),
        saves::rows(),
        simulation::rows(),
        waking::rows(),
        cost::memory(),
        peak::rows(),
        growth::rows(),
        network::rows(),
        prediction::rows(),
        movement::dense(CpuLevel::V3),
        cost::build_times(),
    ];
    groups.into_iter().flatten().collect()
}

/// Gives a row's method if the wide schemas were built, and otherwise skips the row.
macro_rules! if_wide {
    ($method:expr) => {{
        #[cfg(feature = "wide")]
        let method = crate::row::Method::from($method);
        #[cfg(not(feature = "wide"))]
        let method = crate::row::Method::Skipped("it needs the `wide` feature".into());
        method
    }};
}
use if_wide;

/// A count as row names spell it.
fn short(count: usize) -> String {
    match count {
        1_000_000.. => format!("{}m", count / 1_000_000),
        1_000.. => format!("{}k", count / 1_000),
        _ => count.to_string(),
    }
}
