//! Heartbeats, and making a server's matches agree with the answers.
//!
//! One heartbeat is under way at a time, so the platform never gets an older report after a newer.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::access::Access;
use super::game::Game;
use super::runner::Runner;
use super::shared::{LOOK_INTERVAL, NO_MATCH_TIMEOUT, RETRY_INTERVAL, Shared, is_retryable};
use crate::Error;
use crate::play::MOVED;
use crate::protocol::{Heartbeat, InstanceState, MatchReport, Orders, Tenure};

/// How long a server that has matches, but no client, waits for a platform that is away.
const NO_CLIENT_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// How long a stopping server tries to send what it has.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(8);
const SIGN_OFF_TIMEOUT: Duration = Duration::from_secs(2);
/// While a match starts, heartbeats are not held back, and come this often.
const STARTING_INTERVAL: Duration = Duration::from_millis(250);

/// What wakes the thread that follows orders.
enum Wakeup {
    Answer(Result<Orders, Error>),
    /// A runner's match has started, or the runner is done.
    Progress,
}

struct Supervisor<'a, G: Game> {
    shared: &'a Arc<Shared<G>>,
    wakeups: Sender<Wakeup>,
    /// A runner that is done stays for as long as the orders name its match, so that it is not started again.
    runners: HashMap<Tenure, Runner<G>>,
    revision: Option<String>,
    /// When the next heartbeat is due, unless one is under way.
    next_heartbeat: Option<Instant>,
    away_since: Option<Instant>,
    stopping_since: Option<Instant>,
}

pub(super) fn follow<G: Game>(
    shared: &Arc<Shared<G>>,
    is_stopped: &dyn Fn() -> bool,
) -> Result<(), Error> {
    let (wakeups, inbox) = channel();
    let heartbeats = start_heartbeats(shared, wakeups.clone())?;
    let mut supervisor = Supervisor {
        shared,
        wakeups,
        runners: HashMap::new(),
        revision: None,
        next_heartbeat: Some(Instant::now()),
        away_since: None,
        stopping_since: None,
    };
    while !supervisor.has_stopped() {
        let now = Instant::now();
        if supervisor
            .next_heartbeat
            .take_if(|due| *due <= now)
            .is_some()
        {
            // This cannot fail: that thread runs until the sender is dropped.
            let _ = heartbeats.send(supervisor.heartbeat());
        }
        match inbox.recv_timeout(LOOK_INTERVAL) {
            Ok(Wakeup::Answer(Ok(orders))) => supervisor.apply(orders)?,
            Ok(Wakeup::Answer(Err(error))) => supervisor.handle_failure(error)?,
            Ok(Wakeup::Progress) => {
                supervisor.next_heartbeat = supervisor.next_heartbeat.map(|_| now);
            }
            Err(_) => {}
        }
        if is_stopped() {
            supervisor.stop();
        }
    }
    if !supervisor.runners.values().all(Runner::is_done) {
        shared.log("stopping with data that the platform did not take");
    }
    drop(supervisor);
    // If this is lost, the platform finds out by the missing heartbeats.
    let _ = shared.server.clone().timeout(SIGN_OFF_TIMEOUT).sign_off();
    shared.log("stopped");
    Ok(())
}

/// The platform holds answers back, so they are awaited on a thread that has nothing else to do.
fn start_heartbeats<G: Game>(
    shared: &Shared<G>,
    wakeups: Sender<Wakeup>,
) -> Result<Sender<Heartbeat>, Error> {
    let terms = &shared.registration;
    let timeout = Duration::from_millis(terms.heartbeat_ms.midpoint(terms.liveness_ms));
    let server = shared.server.clone().timeout(timeout);
    let (sender, heartbeats) = channel();
    let thread = thread::Builder::new().name("mecs-heartbeats".into());
    thread.spawn(move || {
        for heartbeat in heartbeats {
            let _ = wakeups.send(Wakeup::Answer(server.heartbeat(&heartbeat)));
        }
    })?;
    Ok(sender)
}

impl<G: Game> Supervisor<'_, G> {
    /// This waits for each match's tick, so a server with a match that hangs is taken for dead.
    fn heartbeat(&self) -> Heartbeat {
        // This comes first. If a match started in between, the platform would hold this heartbeat back
        // and hear of the match late.
        let waits_on = self.revision.clone().filter(|_| !self.is_starting());
        let report = |(tenure, runner): (&Tenure, &Runner<G>)| {
            let (tenure, seats) = (tenure.clone(), runner.seats()?);
            Some(MatchReport { tenure, seats })
        };
        let matches = self.runners.iter().filter_map(report).collect();
        Heartbeat { matches, waits_on }
    }

    fn is_starting(&self) -> bool {
        self.runners.values().any(Runner::is_starting)
    }

    fn apply(&mut self, orders: Orders) -> Result<(), Error> {
        if self.away_since.take().is_some() {
            self.shared.log("the platform is back");
        }
        self.revision = Some(orders.revision);
        if orders.state == InstanceState::Stopping {
            self.stop();
        }
        self.runners.retain(|tenure, runner| {
            let is_assigned = orders.matches.iter().any(|it| it.tenure == *tenure);
            if !is_assigned {
                runner.end(MOVED);
            }
            is_assigned || !runner.is_done()
        });
        let barred = Arc::new(orders.barred);
        for assignment in orders.matches {
            let access = Access::new(&assignment, &barred);
            match self.runners.get(&assignment.tenure) {
                Some(runner) => {
                    runner.set_access(access);
                    if let Some(outcome) = assignment.end {
                        runner.end(&outcome);
                    }
                }
                None if self.stopping_since.is_some() => {}
                None => {
                    let tenure = assignment.tenure.clone();
                    let wakeups = self.wakeups.clone();
                    let notify = move || drop(wakeups.send(Wakeup::Progress));
                    let runner = Runner::start(self.shared, assignment, access, notify)?;
                    self.runners.insert(tenure, runner);
                }
            }
        }
        // A stopping server's heartbeats may be answered at once.
        let pauses = self.is_starting() || self.stopping_since.is_some();
        self.next_heartbeat = Some(Instant::now() + STARTING_INTERVAL * u32::from(pauses));
        Ok(())
    }

    fn handle_failure(&mut self, error: Error) -> Result<(), Error> {
        let away_since = *self.away_since.get_or_insert_with(|| {
            self.shared.log(format_args!("a heartbeat failed: {error}"));
            Instant::now()
        });
        let has_matches = !self.runners.values().all(Runner::is_done);
        let has_clients = || self.runners.values().any(Runner::has_clients);
        if should_give_up(away_since.elapsed(), has_matches, has_clients) || !is_retryable(&error) {
            return Err(error);
        }
        self.next_heartbeat = Some(Instant::now() + RETRY_INTERVAL);
        Ok(())
    }

    fn stop(&mut self) {
        if self.stopping_since.is_none() {
            self.stopping_since = Some(Instant::now());
            for runner in self.runners.values() {
                runner.end(MOVED);
            }
        }
    }

    fn has_stopped(&self) -> bool {
        self.stopping_since.is_some_and(|since| {
            since.elapsed() > HANDOVER_TIMEOUT || self.runners.values().all(Runner::is_done)
        })
    }
}

/// Asking for clients waits for each match's tick, so it is asked last.
fn should_give_up(away: Duration, has_matches: bool, has_clients: impl Fn() -> bool) -> bool {
    match has_matches {
        true => away > NO_CLIENT_TIMEOUT && !has_clients(),
        false => away > NO_MATCH_TIMEOUT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_gives_up_after_a_minute_with_no_match_or_fifteen_with_no_client() {
        let seconds_waited = |has_matches, has_clients| {
            let gives_up = |&seconds: &u64| {
                should_give_up(Duration::from_secs(seconds), has_matches, || has_clients)
            };
            (0..100_000).find(gives_up)
        };
        assert_eq!(seconds_waited(false, false), Some(61));
        assert_eq!(seconds_waited(true, false), Some(901));
        assert_eq!(seconds_waited(true, true), None);
    }
}
