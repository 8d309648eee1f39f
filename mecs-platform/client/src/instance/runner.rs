//! The life of one match on one server, on a thread of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use mecs_net::transport::Role;
use mecs_net::{Match, MatchStatus};
use mecs_runtime::primitives::PlayerId;

use super::access::Access;
use super::game::Game;
use super::opening::{Obstacle, open};
use super::panics::{CRASHED, guarded};
use super::report::{Arrival, Report};
use super::shared::{LOOK_INTERVAL, RETRY_INTERVAL, Shared};
use super::state::Hosted;
use super::uploader::{Halt, Uploader};
use crate::Error;
use crate::play::{MOVED, lock, profile};
use crate::protocol::{AccountId, Assignment};

/// The time between checkpoints while seats change or players' data is edited.
const URGENT_INTERVAL: Duration = Duration::from_secs(1);
const UNEDITABLE: &str =
    "this server cannot read your saved data, which may be from a later version of the game";

/// A match's thread, as the server sees it. Dropping it abandons the match.
pub(super) struct Runner<G: Game> {
    /// Takes reasons to end the match.
    endings: Sender<String>,
    progress: Arc<Progress<G>>,
}

struct Progress<G: Game> {
    /// Set once the match has started, or never will.
    hosted: OnceLock<Option<Hosted<G>>>,
    access: Mutex<Access>,
    is_done: AtomicBool,
}

impl<G: Game> Runner<G> {
    /// `notify` is called when the match has started, and when the thread is done.
    pub fn start(
        shared: &Arc<Shared<G>>,
        assignment: Assignment,
        access: Access,
        notify: impl Fn() + Send + 'static,
    ) -> Result<Self, Error> {
        let (endings, inbox) = channel();
        let progress = Arc::new(Progress {
            hosted: OnceLock::new(),
            access: Mutex::new(access),
            is_done: AtomicBool::new(false),
        });
        let runner = Self {
            endings,
            progress: progress.clone(),
        };
        let shared = shared.clone();
        let thread = thread::Builder::new().name("mecs-match".into());
        thread.spawn(move || {
            run(&shared, assignment, &inbox, &progress, &notify);
            // Whoever lets go of it last stops the host, and the process must wait for that.
            drop(shared);
            progress.is_done.store(true, Ordering::Release);
            notify();
        })?;
        Ok(runner)
    }

    /// Finishes the match with this outcome. [`MOVED`] checkpoints it for another server instead.
    pub fn end(&self, reason: &str) {
        // One that is done has nothing left to end.
        let _ = self.endings.send(reason.to_owned());
    }

    /// This takes effect at once, since the match's own thread may be in a long call.
    pub fn set_access(&self, access: Access) {
        let mut present = lock(&self.progress.access);
        if *present != access {
            *present = access;
            if let Some(hosted) = self.hosted() {
                hosted.handle.with(|game| present.enforce(game));
            }
        }
    }

    pub fn is_starting(&self) -> bool {
        self.progress.hosted.get().is_none() && !self.is_done()
    }

    pub fn is_done(&self) -> bool {
        self.progress.is_done.load(Ordering::Acquire)
    }

    /// Who has a seat, while the match admits players.
    pub fn seats(&self) -> Option<Vec<AccountId>> {
        self.hosted()?.handle.with(|game| {
            let seats = game.seats().map(|(_, account)| account.into());
            is_running(game).then(|| seats.collect())
        })
    }

    pub fn has_clients(&self) -> bool {
        let has_clients = |game: &mut Match<_>| game.clients().next().is_some();
        self.hosted().is_some_and(|it| it.handle.with(has_clients))
    }

    fn hosted(&self) -> Option<&Hosted<G>> {
        self.progress.hosted.get()?.as_ref()
    }
}

impl<G: Game> Drop for Runner<G> {
    fn drop(&mut self) {
        // The thread may be in a long call, and the players should look elsewhere at once.
        if let Some(hosted) = self.hosted() {
            hosted.end(MOVED);
        }
    }
}

fn run<G: Game>(
    shared: &Shared<G>,
    mut assignment: Assignment,
    inbox: &Receiver<String>,
    progress: &Progress<G>,
    notify: &dyn Fn(),
) {
    let tenure = assignment.tenure.clone();
    let mut uploader = Uploader::new(shared, &tenure);
    let announce = |hosted| {
        let hosted = progress.hosted.get_or_init(|| hosted);
        notify();
        hosted.as_ref()
    };
    let hosted = loop {
        let access = lock(&progress.access).clone();
        match open(shared, &assignment, &access) {
            Ok(hosted) => break hosted,
            Err(Obstacle::Transient(cause)) => uploader.note_delay(&cause),
            Err(Obstacle::Permanent { cause, outcome }) => {
                uploader.log(format_args!("cannot start: {cause}"));
                announce(None);
                retry(inbox, || uploader.finish_without_result(&outcome));
                return;
            }
        }
        match inbox.recv_timeout(RETRY_INTERVAL) {
            Ok(outcome) if outcome != MOVED => assignment.end = Some(outcome),
            Err(RecvTimeoutError::Timeout) => {}
            _ => return,
        }
    };
    let hosted = announce(Some(hosted)).expect("only this thread sets it");
    // Orders may have come while it opened.
    let access = lock(&progress.access);
    hosted.handle.with(|game| access.enforce(game));
    drop(access);
    let mut running = Running {
        access: &progress.access,
        interval: Duration::from_millis(shared.registration.checkpoint_ms),
        hosted,
        uploader,
        last_checkpoint: Instant::now(),
    };
    running.play(inbox);
    running.close(inbox);
}

/// Repeats an upload until it is done or refused, or the server gives up.
fn retry(inbox: &Receiver<String>, mut upload: impl FnMut() -> Result<(), Halt>) {
    while upload() == Err(Halt::Later) {
        let until = Instant::now() + RETRY_INTERVAL;
        loop {
            match inbox.recv_timeout(until.saturating_duration_since(Instant::now())) {
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }
}

fn is_running<S: mecs_runtime::Simulation>(game: &Match<S>) -> bool {
    *game.status() == MatchStatus::Running
}

struct Running<'a, G: Game> {
    hosted: &'a Hosted<G>,
    access: &'a Mutex<Access>,
    uploader: Uploader<'a, G>,
    /// The usual time between checkpoints.
    interval: Duration,
    last_checkpoint: Instant,
}

impl<G: Game> Running<'_, G> {
    /// Returns once the match has ended, if only to move.
    fn play(&mut self, inbox: &Receiver<String>) {
        let (hosted, mut next_try) = (self.hosted, Instant::now());
        while hosted.handle.with(|game| is_running(game)) {
            match inbox.recv_timeout(LOOK_INTERVAL) {
                Ok(reason) => hosted.end(&reason),
                Err(RecvTimeoutError::Disconnected) => hosted.end(MOVED),
                Err(RecvTimeoutError::Timeout) if Instant::now() < next_try => {}
                Err(RecvTimeoutError::Timeout) => match self.do_what_is_due() {
                    Ok(()) => {}
                    Err(Halt::Later) => next_try = Instant::now() + RETRY_INTERVAL,
                    Err(Halt::Fenced) => hosted.end(MOVED),
                },
            }
        }
    }

    fn do_what_is_due(&mut self) -> Result<(), Halt> {
        let Hosted {
            handle,
            state,
            replay,
        } = self.hosted;
        let welcomed = self.welcome();
        let interval = match lock(state).desk.is_urgent {
            true => self.interval.min(URGENT_INTERVAL),
            false => self.interval,
        };
        let is_due = self.last_checkpoint.elapsed() >= interval;
        if is_due && self.uploader.checkpoint.is_none() {
            handle.with(|game| {
                if is_running(game) {
                    self.uploader.begin_checkpoint(state, game);
                }
            });
        }
        let is_saving = is_due || self.uploader.checkpoint.is_some();
        let recorded = self.uploader.send_replay(replay, is_due);
        let saved = self.uploader.send_checkpoint(state);
        if is_saving && saved.is_ok() {
            self.last_checkpoint = Instant::now();
        }
        Halt::worst([welcomed, recorded, saved])
    }

    /// Fetches the data of each seated player, and welcomes those who are new.
    fn welcome(&mut self) -> Result<(), Halt> {
        let Hosted { handle, state, .. } = self.hosted;
        let seats = handle.with(|game| lock(state).seats_of(game));
        lock(state).forget_departed(&seats);
        for seat in seats {
            if !seat.awaits_welcome && lock(state).profiles.contains_key(&seat.account) {
                continue;
            }
            let data = self.uploader.fetch_data(state, &seat.account)?;
            if !seat.awaits_welcome {
                continue;
            }
            let (player, options) = (PlayerId::new(seat.player), lock(state).options.clone());
            let access = lock(self.access).clone();
            // Their seat goes with the next tick.
            if access.refusal(&seat.account, Role::Player).is_some() {
                continue;
            }
            match data.zip(self.uploader.fetch_account(&seat.account)?) {
                Some((data, account)) => self.admit(&Arrival {
                    player,
                    account,
                    team: access.team_of(&seat.account),
                    data: data.bytes,
                    options,
                }),
                // The platform has refused, and would again.
                None => _ = lock(state).welcomed.insert(player),
            }
        }
        Ok(())
    }

    /// Sends a player away rather than let them play a match whose edits could not be stored.
    fn admit(&self, arrival: &Arrival<G::Schema>) {
        let checked = guarded(|| profile::check_editable(&arrival.data, &arrival.options));
        let checked = checked.and_then(|checked| checked.map_err(|error| error.to_string()));
        self.hosted.handle.with(|game| {
            if !is_running(game) || game.seats().all(|seat| seat.0 != arrival.player) {
                return;
            }
            let state = &mut *lock(&self.hosted.state);
            state.desk.is_urgent |= state.welcomed.insert(arrival.player);
            if let Err(cause) = checked {
                (self.uploader).log(format_args!("{} is sent away: {cause}", arrival.account.id));
                game.kick(arrival.player, UNEDITABLE);
            } else if let Err(panic) = guarded(|| state.game.welcome(game, arrival)) {
                self.uploader
                    .log(format_args!("`welcome` panicked: {panic}"));
                game.end(CRASHED);
            }
            state.spool_if_ended(game);
        });
    }

    /// Sends all that an ended match leaves: its result, or a checkpoint if it is only moving.
    fn close(mut self, inbox: &Receiver<String>) {
        let Hosted {
            handle,
            state,
            replay,
        } = self.hosted;
        let report = handle.with(|game| {
            lock(state).spool_if_ended(game);
            if let Err(error) = game.world_mut().stop_recording() {
                self.uploader
                    .log(format_args!("the replay is cut short: {error}"));
            }
            self.conclude(game)
        });
        let (uploader, spool) = (&mut self.uploader, lock(state).spool.clone());
        // This stays `Some`, so that the file is not written again after it has been removed.
        let spooled = lock(state).spooled.replace(Ok(()));
        // The file is synced only if the first try at storing fails.
        let mut unsynced = spooled.map(|written| || written.and_then(|()| spool.sync()));
        let (mut has_last_checkpoint, mut is_stored) = (false, false);
        let mut store = |uploader: &mut Uploader<G>| {
            uploader.send_checkpoint(state)?;
            if let Some(report) = &report {
                return uploader.finish(state, report);
            }
            if !std::mem::replace(&mut has_last_checkpoint, true) {
                handle.with(|game| uploader.begin_checkpoint(state, game));
            }
            uploader.send_checkpoint(state)
        };
        retry(inbox, || {
            let recorded = uploader.send_replay(replay, true);
            let stored = if is_stored { Ok(()) } else { store(uploader) };
            is_stored = stored.is_ok();
            if let Some(Err(error)) = unsynced.take_if(|_| !is_stored).map(|sync| sync()) {
                uploader.log(format_args!("cannot keep the match's end on disk: {error}"));
            }
            Halt::worst([recorded, stored])
        });
        // A last checkpoint that was too large for the platform is still of use on disk.
        let state = lock(state);
        if is_stored && (report.is_some() || state.stored_sequence == Some(state.sequence)) {
            spool.remove();
        }
    }

    /// Gives nothing for a match that is only moving.
    fn conclude(&self, game: &Match<G::Schema>) -> Option<Report<G::Schema>> {
        let report = match game.status() {
            MatchStatus::Ended(reason) if reason == MOVED => return None,
            MatchStatus::Ended(outcome) if outcome != CRASHED => guarded(|| {
                let mut report = Report::new(outcome);
                lock(&self.hosted.state).game.conclude(game, &mut report);
                report
            }),
            MatchStatus::Crashed(panic) => Err(panic.clone()),
            _ => Ok(Report::new(CRASHED)),
        };
        // From its checkpoint a deterministic match would most likely crash again, so it is finished.
        Some(report.unwrap_or_else(|panic| {
            self.uploader.log(format_args!("crashed: {panic}"));
            Report::new(CRASHED)
        }))
    }
}
