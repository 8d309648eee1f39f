//! A thread that runs some of a host's matches.

use super::{MatchHandle, SLEEP_MIN, Shared};
use crate::sync::lock;
use crate::transport::Time;
use mecs_runtime::Simulation;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const SLEEP_MAX: Duration = Duration::from_secs(1);

pub(super) struct Worker<S> {
    additions: Sender<MatchHandle<S>>,
    load: Arc<AtomicUsize>,
    thread: JoinHandle<()>,
}

impl<S: Simulation> Worker<S> {
    pub(super) fn start(shared: Arc<Shared<S>>) -> io::Result<Self> {
        let (additions, receiver) = mpsc::channel();
        let load = Arc::new(AtomicUsize::new(0));
        let thread = thread::Builder::new().name("mecs-matches".into()).spawn({
            let load = load.clone();
            move || run(&shared, &receiver, &load)
        })?;
        Ok(Self {
            additions,
            load,
            thread,
        })
    }

    /// How many matches it has.
    pub(super) fn load(&self) -> usize {
        self.load.load(Ordering::Relaxed)
    }

    pub(super) fn add(&self, game: MatchHandle<S>) {
        self.load.fetch_add(1, Ordering::Relaxed);
        // The thread outlives this sender.
        let _ = self.additions.send(game);
    }

    /// Waits until all of its matches are over.
    pub(super) fn finish(self) {
        drop(self.additions);
        let _ = self.thread.join();
    }
}

fn run<S: Simulation>(
    shared: &Shared<S>,
    additions: &Receiver<MatchHandle<S>>,
    load: &AtomicUsize,
) {
    let link = &*shared.link;
    let mut matches: Vec<(Time, MatchHandle<S>)> = Vec::new();
    loop {
        let began = link.now();
        matches.retain_mut(|(deadline, game)| {
            if *deadline > began {
                return true;
            }
            let next = game.update(link);
            *deadline = next.unwrap_or(Time::NEVER);
            if next.is_none() {
                lock(&shared.matches).remove(game.name());
                game.refuse_joins(link);
                load.fetch_sub(1, Ordering::Relaxed);
            }
            next.is_some()
        });
        let next = matches.iter().map(|&(deadline, _)| deadline).min();
        let wait = (next.unwrap_or(Time::NEVER).max(began + SLEEP_MIN) - link.now()).min(SLEEP_MAX);
        match additions.recv_timeout(wait) {
            Ok(game) => matches.push((Time::default(), game)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) if matches.is_empty() => return,
            Err(RecvTimeoutError::Disconnected) => thread::sleep(wait),
        }
    }
}
