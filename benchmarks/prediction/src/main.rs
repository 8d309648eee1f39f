//! The prediction rows in MECS. It takes a measure's name, and prints a reading's name and a
//! sample on each line.

mod allocations;
#[path = "../../src/allocator.rs"]
mod allocator;
mod bytes;
mod corrections;
mod games;
mod hitscans;
mod latency;
mod rollback;
mod session;

fn main() -> Result<(), &'static str> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let number = |text: &str| text.parse().or(Err("that is not a number"));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["key", round_trip] => latency::report(number(round_trip)?),
        ["corrections", "calm"] => corrections::report_calm(),
        ["corrections", "rough"] => corrections::report_rough(),
        ["hitscans"] => hitscans::report_rates(),
        ["misses"] => hitscans::report_distances(),
        ["rollback", count] => rollback::report(number(count)?),
        ["clone", count] => rollback::report_clone(number(count)?),
        ["allocations"] => allocations::report(),
        ["bytes", owned] => bytes::report(number(owned)?),
        _ => return Err("no such measure"),
    }
    Ok(())
}
