//! Decides what to do about one game's servers and matches. It has no I/O and no clock.

use std::collections::HashMap;
use std::time::Duration;

use mecs_platform_client::protocol::{InstanceState, MatchState};

use crate::clock::millis;
use crate::config::Game;
use crate::store::instances::Instance;
use crate::store::matches::Match;

/// A match that loses so many servers in a row is probably what kills them.
const FAILURES_MAX: u32 = 5;

pub(super) enum Step<'a> {
    /// Take a server for dead, for this reason.
    DeclareDead(&'a Instance, &'static str),
    Stop(&'a Instance),
    Launch,
    Place(Vec<&'a Match>, &'a Instance),
    /// Take a match from a server that is gone, or does not run it.
    Unplace(&'a Match),
    /// End a match with this outcome and no result.
    End(&'a Match, &'a str),
}

/// What one replica remembers of a game between passes.
#[derive(Default)]
pub(super) struct Timers {
    /// When the last long gap between passes ended. Deadlines count from here at the earliest, since
    /// a server cannot send heartbeats to a platform that is away.
    since: i64,
    last_pass: i64,
    idle_since: HashMap<String, i64>,
}

/// `region` is this replica's. It starts and stops only the servers of that.
pub(super) fn plan<'a>(
    game: &Game,
    region: Option<&str>,
    matches: &'a [Match],
    servers: &'a [Instance],
    timers: &mut Timers,
    now: i64,
) -> Vec<Step<'a>> {
    if now - timers.last_pass > millis(game.liveness - game.heartbeat) {
        timers.since = now;
    }
    timers.last_pass = now;
    let since = timers.since;
    let is_late = |start: i64, allowed: Duration| start.max(since) + millis(allowed) < now;

    let mut steps = Vec::new();
    let mut loads: HashMap<&str, usize> = servers
        .iter()
        .map(|server| (server.id.as_str(), 0))
        .collect();
    let mut unplaced = Vec::new();
    for row in matches {
        let is_placed = row.instance.is_some();
        let load = row.instance.as_deref().and_then(|id| loads.get_mut(id));
        let is_lost = is_placed && load.is_none();
        if let Some(load) = load {
            *load += 1;
        }
        let is_stuck =
            is_placed && row.state != MatchState::Running && is_late(row.changed_at, game.startup);
        // A match that has run needs a server even to end, since only the game knows its result.
        let is_past_concluding = row.state == MatchState::Ending
            && (is_stuck
                || !is_placed
                    && (!row.has_started
                        || row.failures >= FAILURES_MAX
                        || is_late(row.changed_at, 2 * game.startup)));
        if is_past_concluding {
            steps.push(Step::End(row, row.outcome.as_deref().unwrap_or_default()));
        } else if is_lost || is_stuck {
            steps.push(Step::Unplace(row));
        } else if is_placed {
            continue;
        } else if row.failures >= FAILURES_MAX {
            steps.push(Step::End(row, "the match lost one server after another"));
        } else if !row.has_started && is_late(row.changed_at, 2 * game.startup) {
            steps.push(Step::End(row, "no server could be started for the match"));
        } else {
            unplaced.push(row);
        }
    }

    let is_own = |server: &Instance| server.region.as_deref() == region;
    let (mut ready, mut starting) = (Vec::new(), 0);
    for server in servers {
        let load = loads[server.id.as_str()];
        match (server.state, server.seen_at) {
            (InstanceState::Stopping, _) if is_late(server.changed_at, game.stop) => {
                steps.push(Step::DeclareDead(server, "it did not stop in time"));
            }
            (InstanceState::Stopping, _) => {}
            (_, None) if is_late(server.changed_at, game.startup) => {
                steps.push(Step::DeclareDead(server, "it did not start in time"));
            }
            (_, Some(seen_at)) if is_late(seen_at, game.liveness) => {
                steps.push(Step::DeclareDead(server, "its heartbeats stopped"));
            }
            (InstanceState::Starting, _) => starting += usize::from(is_own(server)),
            (InstanceState::Ready, _) => ready.push((server, load)),
            _ if load == 0 => steps.push(Step::Stop(server)),
            _ => {}
        }
    }

    // The fullest first, so that the others empty and can stop.
    ready.sort_by_key(|(_, load)| std::cmp::Reverse(*load));
    let capacity = usize::from(game.matches_per_server);
    for (server, load) in &mut ready {
        let placed: Vec<_> = unplaced
            .extract_if(.., |row| may_run(server.region.as_deref(), row))
            .take(capacity.saturating_sub(*load))
            .collect();
        if !placed.is_empty() {
            *load += placed.len();
            steps.push(Step::Place(placed, server));
        }
    }

    ready.retain(|(server, _)| is_own(server));
    unplaced.retain(|row| may_run(region, row));
    let (min, max) = (usize::from(game.servers_min), usize::from(game.servers_max));
    let wanted = (ready.len() + unplaced.len().div_ceil(capacity)).clamp(min, max);
    steps.extend((ready.len() + starting..wanted).map(|_| Step::Launch));

    let (mut spare, was_idle) = (
        ready.len().saturating_sub(min),
        std::mem::take(&mut timers.idle_since),
    );
    for (server, _) in ready.into_iter().filter(|(_, load)| *load == 0) {
        let idle_since = was_idle.get(&server.id).copied().unwrap_or(now);
        timers.idle_since.insert(server.id.clone(), idle_since);
        if spare > 0 && is_late(idle_since, game.idle) {
            spare -= 1;
            steps.push(Step::Stop(server));
        }
    }
    steps
}

/// A match with no region runs anywhere, and a server with none runs anything.
fn may_run(region: Option<&str>, row: &Match) -> bool {
    (region.zip(row.region.as_deref())).is_none_or(|(here, wanted)| here == wanted)
}

#[cfg(test)]
mod tests;
