//! The thread that keeps clients connected while their frame loops stall, and the wait when one is
//! dropped. This is all of a client that needs real time; in virtual time none of it runs.
//!
//! One thread serves all of the process's clients, and ends when the last is gone. It touches a
//! client only after that has gone without an update for a while, and never touches its world.

use super::raw::RawClient;
use crate::sync::lock;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};
use std::thread;
use std::time::{Duration, Instant};

/// A client counts as stalled after this long without an update.
const STALL_TIME: Duration = Duration::from_millis(100);
/// How often a client that is stalled, or being dropped, exchanges datagrams.
const EXCHANGE_INTERVAL: Duration = Duration::from_millis(5);
/// How long a drop waits for reliable inputs to be acknowledged, and for a successor.
const LINGER_MAX: Duration = Duration::from_secs(2);

/// The clients in real time. The thread runs exactly while this list is not empty.
static CLIENTS: Mutex<Vec<Weak<RwLock<RawClient>>>> = Mutex::new(Vec::new());

/// A client's connection, which it shares with the thread. Dropping it closes the connection.
pub(super) struct Shared {
    raw: Arc<RwLock<RawClient>>,
    is_real_time: bool,
}

impl Shared {
    pub(super) fn new(raw: RawClient) -> io::Result<Self> {
        let is_real_time = raw.link.is_real_time();
        let raw = Arc::new(RwLock::new(raw));
        if is_real_time {
            let mut clients = lock(&CLIENTS);
            if clients.is_empty() {
                thread::Builder::new()
                    .name("mecs-keep-alive".into())
                    .spawn(run)?;
            }
            clients.push(Arc::downgrade(&raw));
        }
        Ok(Self { raw, is_real_time })
    }

    #[inline]
    pub(super) fn read(&self) -> RwLockReadGuard<'_, RawClient> {
        self.raw.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn write(&self) -> RwLockWriteGuard<'_, RawClient> {
        self.raw.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether another client of this process is connecting, and may yet be given this one's seat.
    ///
    /// A client cannot read whose its ticket is, so this waits for the handshakes with tickets,
    /// which the thread carries on. After those the server knows whose seat it is.
    fn has_successor(&self, deadline: Instant) -> bool {
        let Some((server, token)) = self.read().held_seat() else {
            return false;
        };
        let clients = lock(&CLIENTS).clone();
        let is_any_connecting = |test: &dyn Fn(&RawClient) -> bool| {
            (clients.iter().filter_map(Weak::upgrade)).any(|other| {
                (other.read()).is_ok_and(|other| other.is_connecting_to(server) && test(&other))
            })
        };
        if is_any_connecting(&|other| other.resumed_token == Some(token)) {
            return true;
        }
        while is_any_connecting(&|other| other.has_ticket) {
            if Instant::now() >= deadline {
                return true;
            }
            thread::sleep(EXCHANGE_INTERVAL);
        }
        false
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let deadline = Instant::now() + LINGER_MAX;
        // The lock is free during each sleep, so that dropping another client does not wait for it.
        while self.is_real_time && self.read().has_undelivered_inputs() && Instant::now() < deadline
        {
            self.write().exchange();
            thread::sleep(EXCHANGE_INTERVAL);
        }
        let may_return = self.is_real_time && self.has_successor(deadline);
        self.write().close(may_return);
    }
}

fn run() {
    loop {
        let clients = {
            let mut clients = lock(&CLIENTS);
            clients.retain(|client| client.strong_count() > 0);
            clients.clone()
        };
        if clients.is_empty() {
            return;
        }
        let mut pause = STALL_TIME / 2;
        for raw in clients.iter().filter_map(Weak::upgrade) {
            // A panic in a link of the game's own poisons that client's lock, and spares the rest.
            let _ = catch_unwind(AssertUnwindSafe(|| {
                if let Ok(mut raw) = raw.try_write()
                    && raw.time_since_update() >= STALL_TIME
                {
                    raw.exchange();
                    if raw.ending.is_none() {
                        pause = EXCHANGE_INTERVAL;
                    }
                }
            }));
        }
        thread::sleep(pause);
    }
}
